//! Puts a scene together from shapes, materials, lights and cameras.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3, Vec2, Vec3};

use super::{
    Bounds, Camera, CameraKey, Light, Material, Mesh, Scene, Shading, Shape, Texture, TextureId, View,
};

/// The scene's origin is a multiple of this, so a level near the world's origin keeps its coordinates.
const ORIGIN_STEP_M: f64 = 1000.0;

/// A material of the scene being built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MaterialId(pub(super) u32);

/// Collects the parts of a [`Scene`]. All positions are in world coordinates.
#[derive(Debug, Default)]
pub struct SceneBuilder {
    name: String,
    pub(super) instances: Vec<(Arc<Shape>, MaterialId, DAffine3)>,
    pub(crate) materials: Vec<Material>,
    pub(super) textures: Vec<Texture>,
    pub(super) shading: Shading,
    pub(crate) lights: Vec<Light>,
    sky: Vec3,
    pub(crate) cameras: Vec<Camera>,
    pub(crate) settings: Vec<(String, String)>,
    pub(super) bake_file: Option<PathBuf>,
    pub(crate) warnings: Vec<String>,
}

impl SceneBuilder {
    /// An empty scene under a black sky.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Chooses how all surfaces reflect.
    pub fn shading(&mut self, shading: Shading) -> &mut Self {
        self.shading = shading;
        self
    }

    /// Sets the sky's radiance in cd/m².
    pub fn sky(&mut self, radiance: Vec3) -> &mut Self {
        self.sky = radiance;
        self
    }

    /// Adds a light.
    pub fn light(&mut self, light: Light) -> &mut Self {
        self.lights.push(light);
        self
    }

    /// Adds a still camera. The first is the default.
    pub fn camera(&mut self, name: &str, view: View) -> &mut Self {
        self.cameras.push(Camera::still(name, view));
        self
    }

    /// Adds a path from keys of a time in seconds, a position and a target.
    pub(super) fn path(&mut self, name: &str, fov_deg: f32, keys: &[(f32, (Vec3, Vec3))]) {
        let keys = keys.iter().map(|&(time_s, (position, target))| CameraKey {
            time_s,
            view: View::looking_at(position, target, fov_deg),
        });
        self.cameras.push(Camera { name: name.into(), keys: keys.collect() });
    }

    /// Adds a model's camera, numbered if its name is taken.
    pub(super) fn camera_under_free_name(&mut self, mut camera: Camera) {
        while self.cameras.iter().any(|taken| taken.name == camera.name) {
            camera.name = format!("{}.{}", camera.name, self.cameras.len() + 1);
        }
        self.cameras.push(camera);
    }

    /// Adds a warning, unless the scene already has it.
    pub(super) fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Adds a material for shapes to use.
    pub fn material(&mut self, material: Material) -> MaterialId {
        self.materials.push(material);
        MaterialId(self.materials.len() as u32 - 1)
    }

    pub(crate) fn texture(&mut self, texture: Texture) -> TextureId {
        let known = self.textures.iter().position(|known| known.hash == texture.hash);
        TextureId(known.unwrap_or_else(|| {
            self.textures.push(texture);
            self.textures.len() - 1
        }) as u32)
    }

    /// Adds a shape where it stands.
    pub fn add(&mut self, shape: Shape, material: MaterialId) -> &mut Self {
        self.place(shape, material, DAffine3::IDENTITY)
    }

    /// Adds a moved, turned, scaled or mirrored copy of a shape.
    pub fn place(
        &mut self,
        shape: impl Into<Arc<Shape>>,
        material: MaterialId,
        world_from_object: DAffine3,
    ) -> &mut Self {
        self.instances.push((shape.into(), material, world_from_object));
        self
    }

    /// Adds a model's shapes, lights and cameras. Its sky, shading and settings stay behind.
    pub(super) fn absorb(&mut self, model: Self, world_from_model: DAffine3) {
        let textures: Vec<_> = model.textures.into_iter().map(|texture| self.texture(texture)).collect();
        let first_material = self.materials.len() as u32;
        for mut material in model.materials {
            material.textures_mut().for_each(|id| *id = textures[id.0 as usize]);
            self.materials.push(material);
        }
        for (shape, material, model_from_object) in model.instances {
            self.place(shape, MaterialId(first_material + material.0), world_from_model * model_from_object);
        }
        // A scale is a change of unit, so ranges follow it.
        let stretch = world_from_model.matrix3.determinant().abs().cbrt() as f32;
        for light in model.lights {
            let range_m = (light.range_m * stretch).max(f32::MIN_POSITIVE);
            self.light(Light { range_m, ..light.moved(world_from_model) });
        }
        for mut camera in model.cameras {
            camera.keys.iter_mut().for_each(|key| key.view = key.view.moved(world_from_model));
            self.camera_under_free_name(camera);
        }
        model.warnings.into_iter().for_each(|warning| self.warn(warning));
    }

    pub(super) fn triangle_count(&self) -> u64 {
        self.instances.iter().map(|(shape, ..)| shape.triangles.len() as u64).sum()
    }

    /// Flattens all shapes into one mesh. A scene with no camera gets one that shows all of it.
    pub fn build(mut self) -> Scene {
        let points = self.instances.iter().flat_map(|(shape, _, world_from_object)| {
            shape.positions.iter().map(|point| world_from_object.transform_point3(point.as_dvec3()).as_vec3())
        });
        let centre = Bounds::around(points).centre().as_dvec3();
        let origin =
            if centre.is_finite() { (centre / ORIGIN_STEP_M).round() * ORIGIN_STEP_M } else { DVec3::ZERO };

        let mut mesh = Mesh::default();
        for (shape, material, world_from_object) in &self.instances {
            append(&mut mesh, shape, *material, DAffine3::from_translation(-origin) * *world_from_object);
        }
        let bounds = match mesh.triangles.len() {
            0 => Bounds { min: Vec3::ZERO, max: Vec3::ZERO },
            count => Bounds::around((0..count).flat_map(|triangle| mesh.corners(triangle))),
        };
        for light in &mut self.lights {
            light.position = (light.position.as_dvec3() - origin).as_vec3();
        }
        if self.cameras.is_empty() {
            self.cameras.push(Camera::still("overview", overview(&bounds, origin.as_vec3())));
        }
        Scene {
            name: self.name,
            origin,
            mesh,
            bounds,
            materials: self.materials,
            textures: self.textures,
            shading: self.shading,
            lights: self.lights,
            sky: self.sky,
            cameras: self.cameras,
            settings: self.settings,
            bake_file: self.bake_file,
            warnings: self.warnings,
            surface_hash: OnceLock::new(),
        }
    }
}

/// A view from the front, right and above that just holds the bounding sphere.
fn overview(bounds: &Bounds, origin: Vec3) -> View {
    const FOV_DEG: f32 = 45.0;
    let radius = (bounds.size().length() / 2.0).max(1e-3);
    let distance = radius / (FOV_DEG.to_radians() / 2.0).sin();
    let target = bounds.centre() + origin;
    View::looking_at(target + Vec3::new(0.45, 0.35, 1.0).normalize() * distance, target, FOV_DEG)
}

fn append(mesh: &mut Mesh, shape: &Shape, material: MaterialId, scene_from_object: DAffine3) {
    let position = |vertex: u32| {
        scene_from_object.transform_point3(shape.positions[vertex as usize].as_dvec3()).as_vec3()
    };
    let normal_matrix = scene_from_object.matrix3.inverse().transpose();
    let mirrored = scene_from_object.matrix3.determinant() < 0.0;
    let mut shared: Vec<Option<u32>> = vec![None; shape.positions.len()];
    for &[a, b, c] in &shape.triangles {
        let triangle = if mirrored { [a, c, b] } else { [a, b, c] };
        let [a, b, c] = triangle.map(position);
        let Some(face_normal) = (b - a).cross(c - a).try_normalize() else { continue };
        let indices = triangle.map(|vertex| {
            shared[vertex as usize].unwrap_or_else(|| {
                let index = mesh.positions.len() as u32;
                let normal = shape
                    .normals
                    .get(vertex as usize)
                    .and_then(|n| (normal_matrix * n.as_dvec3()).try_normalize());
                // A vertex with no normal of its own takes each face's, so it cannot be shared.
                shared[vertex as usize] = normal.map(|_| index);
                mesh.positions.push(position(vertex));
                mesh.normals.push(normal.map_or(face_normal, |normal| normal.as_vec3()));
                mesh.uvs.push(shape.uvs.get(vertex as usize).copied().unwrap_or(Vec2::ZERO));
                index
            })
        });
        mesh.triangles.push(indices);
        mesh.materials.push(material.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_face_outwards_even_when_mirrored() {
        for shape in [Shape::cuboid(-Vec3::ONE, Vec3::ONE), Shape::sphere(Vec3::ZERO, 1.0)] {
            for scale in [DVec3::ONE, DVec3::new(-2.0, 1.0, 0.5)] {
                let mut builder = SceneBuilder::new("shape");
                let material = builder.material(Material::new(Vec3::ONE));
                builder.place(shape.clone(), material, DAffine3::from_scale(scale));
                let mesh = builder.build().mesh;
                for (triangle, vertices) in mesh.triangles.iter().enumerate() {
                    assert!(mesh.area_normal(triangle).dot(mesh.corners(triangle)[0]) > 0.0);
                    assert!(mesh.area_normal(triangle).dot(mesh.normals[vertices[0] as usize]) > 0.0);
                }
            }
        }
    }
}
