//! Puts a scene together from shapes, materials, lights and cameras.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3, Vec3};

use super::instances::{self, Placement};
use super::limits;
use super::motion::{Anchor, Body, Draft, Hinge, Lamp, LightId, Node, ObjectId, Piece, Track};
use super::sky::{Day, PlateCache};
use super::texture::{SCALED_DOWN, halvings_to_fit};
use super::{
    AmbientVolume, Bounds, Camera, CameraKey, Light, Material, Mesh, Scene, Shading, Shape, Texture,
    TextureId, View,
};
use crate::{Error, Result};

/// The scene's origin is a multiple of this, so a level near the world's origin keeps its coordinates.
const ORIGIN_STEP_M: f64 = 1000.0;

/// A material of the scene being built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MaterialId(pub(crate) u32);

/// Collects the parts of a [`Scene`]. All positions are in world coordinates.
#[derive(Clone, Debug, Default)]
pub struct SceneBuilder {
    name: String,
    pub(crate) instances: Vec<Placement>,
    pub(crate) materials: Vec<Material>,
    pub(crate) textures: Vec<Texture>,
    pub(crate) shading: Shading,
    pub(crate) lights: Vec<Light>,
    pub(crate) draft: Draft,
    pub(crate) sky: Vec3,
    pub(crate) sky_map: Option<Arc<super::sky::SkyMap>>,
    pub(crate) day: Option<Day>,
    pub(crate) dressing: super::dressing::Dressing,
    pub(crate) volumes: Vec<AmbientVolume>,
    pub(crate) cameras: Vec<Camera>,
    pub(crate) settings: Vec<super::SettingOverride>,
    pub(crate) bake_file: Option<PathBuf>,
    pub(crate) warnings: Vec<String>,
    /// What a model's glow has to be multiplied by to agree with its lamps, if its exporter scales only those.
    pub(crate) glow_to_lamps: Option<f32>,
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

    /// Gives it the physical sky, with its sun and moon, from a solar hour on. `weather` is from clear at 0 to
    /// overcast at 1.
    pub fn day(&mut self, hour: f64, hours_per_second: f64, weather: f32) -> &mut Self {
        self.day = Some(Day {
            hour,
            hours_per_second,
            weather: weather.clamp(0.0, 1.0),
            ..Day::new(PlateCache::new(Day::HAZE))
        });
        self
    }

    /// Adds a light that never changes, and so is part of the bake.
    pub fn light(&mut self, light: Light) -> &mut Self {
        self.lights.push(light);
        self
    }

    /// Adds a light for [`crate::Renderer::set_light`] to move or change. It is left out of the bake.
    pub fn movable_light(&mut self, name: &str, light: Light) -> LightId {
        self.lamp(Lamp { is_movable: true, ..Lamp::new(name, light) })
    }

    /// Adds a light with a name. One that flickers or pulses is left out of the bake.
    pub fn lamp(&mut self, lamp: Lamp) -> LightId {
        self.draft.add_lamp(lamp)
    }

    /// Takes out all lights so far, which leaves their ids with no meaning.
    pub fn take_lights(&mut self) -> Vec<Light> {
        self.lights.drain(..).chain(self.draft.lamps.drain(..).map(|lamp| lamp.light)).collect()
    }

    /// Adds shapes that [`crate::Renderer::place`] moves as one. They are left out of the bake.
    pub fn object<S: Into<Arc<Shape>>>(
        &mut self,
        name: &str,
        shapes: impl IntoIterator<Item = (S, MaterialId)>,
        world_from_object: DAffine3,
    ) -> ObjectId {
        let shapes =
            shapes.into_iter().filter_map(|(shape, material)| Some((self.checked(shape)?, material)));
        let pieces =
            shapes.map(|(shape, material)| Piece::rigid((shape, material, DAffine3::IDENTITY))).collect();
        self.draft.add_object(Node::new(name, Anchor::fixed(world_from_object)), pieces)
    }

    /// Makes an object a door that turns about an `axis` of its own, through its origin. The track has one
    /// number a key.
    pub fn hinge(&mut self, object: ObjectId, axis: DVec3, open_deg: f32, angle_deg: Track) -> Result<()> {
        let node = self.node_for(object, angle_deg.has_keys_of(1))?;
        let world_from_door = node.parent.node_from_anchor;
        node.hang(
            Hinge { position: DVec3::ZERO, axis, open_deg }.moved(world_from_door),
            angle_deg,
            world_from_door,
        );
        Ok(())
    }

    /// Moves an object from where it was put, by tracks of a position and of a quaternion.
    pub fn animate(&mut self, object: ObjectId, translation: Track, rotation: Track) -> Result<()> {
        let node = self.node_for(object, translation.has_keys_of(3) && rotation.has_keys_of(4))?;
        node.tracks = [Some(translation), Some(rotation), None];
        Ok(())
    }

    fn node_for(&mut self, object: ObjectId, tracks_fit: bool) -> Result<&mut Node> {
        match self.draft.node_mut(object) {
            Some(node) if tracks_fit => Ok(node),
            Some(node) => {
                Err(Error::Input(format!("a track of `{}` has no keys, or keys of another size", node.name)))
            }
            None => Err(Error::file(&self.name, "that object belongs to another scene")),
        }
    }

    fn checked(&mut self, shape: impl Into<Arc<Shape>>) -> Option<Arc<Shape>> {
        let sound = Some(shape.into()).filter(|shape| shape.is_sound());
        if sound.is_none() {
            self.warn("a shape names a vertex that it does not have, and is left out");
        }
        sound
    }

    /// Says whether an object blocks and bounces indirect light or only receives it, whatever its size.
    pub fn blocks_gi(&mut self, object: ObjectId, blocks: bool) -> &mut Self {
        match self.draft.node_mut(object) {
            Some(node) => node.blocks_gi = Some(blocks),
            None => self.warn("`blocks_gi` was given an object of another scene, and did nothing"),
        }
        self
    }

    /// Adds a still camera. The first is the default.
    pub fn camera(&mut self, name: &str, view: View) -> &mut Self {
        self.cameras.push(Camera::still(name, view));
        self
    }

    /// Adds a path from keys of a time in seconds, a position and a target.
    pub fn path(&mut self, name: &str, fov_deg: f32, keys: &[(f32, (Vec3, Vec3))]) -> &mut Self {
        let key = |&(time_s, (from, to)): &(f32, _)| CameraKey {
            time_s,
            view: View::looking_at(from, to, fov_deg),
        };
        if keys.is_empty() || !keys.is_sorted_by(|a, b| a.0 < b.0) {
            self.warn(format!("the path `{name}` needs keys whose times increase, and is left out"));
        } else {
            self.cameras.push(Camera {
                name: name.into(),
                keys: keys.iter().map(key).collect(),
                loops: false,
                cues: Vec::new(),
            });
        }
        self
    }

    /// Adds a model's camera, numbered if its name is taken.
    pub(crate) fn camera_under_free_name(&mut self, mut camera: Camera) {
        if self.cameras.iter().any(|taken| taken.name == camera.name) {
            let number_of = |taken: &Camera| {
                taken.name.strip_prefix(&camera.name)?.strip_prefix('.')?.parse::<u32>().ok()
            };
            let last = self.cameras.iter().filter_map(number_of).max().unwrap_or(1);
            camera.name = format!("{}.{}", camera.name, u64::from(last) + 1);
        }
        self.cameras.push(camera);
    }

    /// Adds a warning, unless the scene already has it.
    pub(crate) fn warn(&mut self, warning: impl Into<String>) {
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

    /// Adds a texture for materials to use. Equal ones are kept once.
    pub fn texture(&mut self, texture: Texture) -> TextureId {
        let known = self.textures.iter().position(|known| known.hash == texture.hash);
        TextureId(known.unwrap_or_else(|| {
            self.textures.push(texture);
            self.textures.len() - 1
        }) as u32)
    }

    /// Scales the largest textures down until all fit. Models that each fit may not do so together.
    pub(crate) fn fit_textures(&mut self, budget_bytes: u64) {
        let halvings = halvings_to_fit(self.textures.iter().map(|texture| texture.size), budget_bytes);
        if halvings.iter().any(|&count| count > 0)
            && !self.warnings.iter().any(|given| given.ends_with(SCALED_DOWN))
        {
            self.warn(SCALED_DOWN);
        }
        self.textures.iter_mut().zip(halvings).for_each(|(texture, count)| texture.shrink(count));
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
        let shape = self.checked(shape);
        self.instances.extend(shape.map(|shape| (shape, material, world_from_object)));
        self
    }

    /// Moves a model's materials and textures here. Returns the new index of its first material.
    pub(crate) fn take_materials(&mut self, model: &mut Self) -> u32 {
        let textures: Vec<_> = model.textures.drain(..).map(|texture| self.texture(texture)).collect();
        let first_material = self.materials.len() as u32;
        for mut material in model.materials.drain(..) {
            material.textures.iter_mut().flatten().for_each(|id| *id = textures[id.0 as usize]);
            self.materials.push(material);
        }
        first_material
    }

    /// Adds a model's shapes, lights and cameras, under a node called `name`. Its sky, shading and
    /// settings stay behind.
    pub(crate) fn absorb(&mut self, mut model: Self, name: &str, world_from_model: DAffine3) {
        let stretch = world_from_model.matrix3.determinant().abs().cbrt() as f32;
        model.materials.iter_mut().for_each(|material| material.thickness_m *= stretch);
        let first_material = self.take_materials(&mut model);
        self.dressing.absorb(model.dressing, world_from_model, first_material);
        let pieces = model.instances.into_iter().map(Piece::rigid).collect();
        let node = model.draft.add_node(Node::new("", Anchor::default()));
        model.draft.bodies.push(Body { node, pieces, ..Body::default() });
        let pieces = model.draft.bodies.iter_mut().flat_map(|body| &mut body.pieces);
        pieces.for_each(|piece| piece.material.0 += first_material);
        model.draft.lamps.extend(model.lights.into_iter().map(|light| Lamp::new("", light)));
        model.draft.lamps.iter_mut().for_each(|lamp| lamp.light.scale_range(world_from_model));
        let root = self.draft.add_node(Node::new(name, Anchor::fixed(world_from_model)));
        self.draft.absorb(model.draft, root, world_from_model);
        for mut camera in model.cameras {
            camera.keys.iter_mut().for_each(|key| key.view = key.view.moved(world_from_model));
            self.camera_under_free_name(camera);
        }
        model.warnings.into_iter().for_each(|warning| self.warn(warning));
    }

    /// Multiplies what its lights give, and what its materials glow with.
    pub(crate) fn scale_light(
        &mut self,
        of_lights: f32,
        of_emission: f32,
    ) -> std::result::Result<(), String> {
        let lights = self.lights.iter_mut().chain(self.draft.lamps.iter_mut().map(|lamp| &mut lamp.light));
        let glows = self.materials.iter_mut().map(|material| (&mut material.emission, of_emission));
        for (strength, scale) in lights.map(|light| (&mut light.intensity, of_lights)).chain(glows) {
            *strength *= scale;
            if f64::from(strength.max_element()) > limits::MAX_INTENSITY {
                return Err(format!("a scale takes its light to {strength}, which is over the limit"));
            }
        }
        Ok(())
    }

    /// Applies `glow_to_lamps` to all materials but the named ones.
    pub(crate) fn match_glow_to_lamps(&mut self, except: &[&str]) -> std::result::Result<(), String> {
        let Some(scale) = self.glow_to_lamps.take() else { return Ok(()) };
        let materials = self.materials.iter_mut().filter(|material| !except.contains(&&*material.name));
        materials.for_each(|material| material.emission *= scale);
        // This checks the limit.
        self.scale_light(1.0, 1.0)
    }

    /// Every shape, still or movable, and about where it is at time 0.
    pub(crate) fn shapes(&self) -> impl Iterator<Item = (&Shape, DAffine3)> {
        self.instances.iter().map(|(shape, _, placement)| (&**shape, *placement)).chain(self.draft.shapes())
    }

    pub(crate) fn triangle_count(&self) -> u64 {
        self.shapes().map(|(shape, _)| shape.triangles.len() as u64).sum()
    }

    /// Those that take memory: a shape that is instanced counts once.
    pub(crate) fn stored_triangle_count(&self) -> u64 {
        let (still, moving) = self.draft.placements();
        let still = [&self.instances[..], &still].concat();
        moving + instances::stored_triangles(&still, &instances::choose(&still, &self.materials))
    }

    pub(crate) fn check_limits(&self) -> std::result::Result<(), String> {
        limits::PLACED_TRIANGLES.check(self.triangle_count())?;
        limits::TRIANGLES.check(self.stored_triangle_count())?;
        limits::LIGHTS.check(self.light_count())?;
        let mut outlines = Outlines::default();
        let vertices =
            self.shapes().flat_map(|(shape, world_from_object)| outlines.corners(shape, world_from_object));
        let cameras = self.cameras.iter().flat_map(|camera| &camera.keys).map(|key| key.view.position);
        limits::check_points(vertices.chain(cameras.map(|point| point.as_dvec3())))
    }

    pub(crate) fn light_count(&self) -> usize {
        self.lights.len() + self.draft.lamps.len()
    }

    /// Joins the still shapes into one mesh, in which those that are placed many times stay instances. A scene with no camera gets one that shows all but
    /// what lies far from the rest.
    pub fn build(mut self) -> Scene {
        let mut assembly = self.draft.assemble(&mut self.lights);
        let names = vec![String::new(); self.instances.len()]
            .into_iter()
            .chain(std::mem::take(&mut assembly.still_names));
        self.instances.append(&mut assembly.still_shapes);
        let is_instanced = instances::choose(&self.instances, &self.materials);
        let mut outlines = Outlines::default();
        let points =
            self.instances.iter().flat_map(|(shape, _, placement)| outlines.corners(shape, *placement));
        let points = points.map(|point| point.as_vec3());
        // Objects count only if they are all there is, so that adding one leaves the bake valid.
        let [frozen, objects] = assembly.centres();
        let still = Bounds::around(points.chain(frozen));
        let movers = Vec::from_iter(objects.into_iter().chain(self.dressing.crowds.corners()));
        let centre = if still == Bounds::EMPTY { Bounds::around(movers) } else { still }.centre().as_dvec3();
        let origin =
            if centre.is_finite() { (centre / ORIGIN_STEP_M).round() * ORIGIN_STEP_M } else { DVec3::ZERO };

        let (mut mesh, mut node_names) = (Mesh::default(), Vec::new());
        for (((shape, material, world_from_object), name), is_instanced) in
            self.instances.iter().zip(names).zip(is_instanced)
        {
            let scene_from_object = DAffine3::from_translation(-origin) * *world_from_object;
            if is_instanced {
                mesh.add_instance(&(shape.clone(), *material, scene_from_object), name);
            } else {
                mesh.append(shape, material.0, scene_from_object);
                node_names.push((mesh.triangles.len(), name));
            }
        }
        assembly.add_frozen(origin, &mut mesh);
        let bounds = Bounds::around((0..mesh.triangles.len()).flat_map(|triangle| mesh.corners(triangle)));
        let bounds = mesh.instances.all.iter().fold(bounds, |all, instance| all.union(&instance.bounds));
        for volume in &mut self.volumes {
            volume.centre = (volume.centre.as_dvec3() - origin).as_vec3();
        }
        self.dressing.make_local(origin);
        for light in &mut self.lights {
            light.position = (light.position.as_dvec3() - origin).as_vec3();
        }
        let prototypes = mesh.instances.prototypes.iter().map(|prototype| &prototype.mesh);
        for mesh in
            [&mesh].into_iter().chain(prototypes).chain(assembly.objects.iter().map(|object| &object.mesh))
        {
            note_vertex_colors(mesh, &mut self.materials);
        }
        for look in self.dressing.crowds.looks() {
            for (slot, indices) in &look.clip.levels[0].parts {
                let material = &mut self.materials[look.material(*slot) as usize];
                indices
                    .iter()
                    .for_each(|&at| material.note_vertex_color(look.clip.extras[at as usize].color()));
            }
        }
        let mut scene = Scene {
            name: self.name,
            origin,
            mesh,
            node_names,
            objects: assembly.objects,
            motion: assembly.motion,
            bounds,
            materials: self.materials,
            textures: self.textures,
            shading: self.shading,
            lights: self.lights,
            sky: self.sky,
            sky_map: self.sky_map,
            day: self.day,
            dressing: self.dressing,
            volumes: self.volumes,
            cameras: self.cameras,
            settings: self.settings,
            bake_file: self.bake_file,
            warnings: self.warnings,
            surface_hash: OnceLock::new(),
        };
        let crowds = Bounds::around(scene.dressing.crowds.corners());
        scene.bounds =
            scene.bounds_of_objects().iter().fold(bounds.union(&crowds), |all, one| all.union(one));
        if scene.bounds == Bounds::EMPTY {
            scene.bounds = Bounds::around([Vec3::ZERO]);
        }
        if scene.cameras.is_empty() {
            scene.cameras.push(Camera::still("overview", overview(&scene.bulk().bounds, origin.as_vec3())));
        }
        scene
    }
}

/// Gives the box around placed shapes, in a time that does not grow with the vertices of one that is placed very often.
#[derive(Default)]
struct Outlines(rustc_hash::FxHashMap<*const Shape, (Bounds, usize)>);

impl Outlines {
    /// After so many of a shape's vertices, its own box stands for them.
    const MAX_EXACT_VERTICES: usize = 1 << 20;

    /// The lowest and the highest corner, which are not finite if any point is not. An empty shape has none.
    pub fn corners(&mut self, shape: &Shape, placement: DAffine3) -> impl Iterator<Item = DVec3> + use<> {
        let (bounds, done) =
            self.0.entry(shape).or_insert_with(|| (Bounds::around(shape.positions.iter().copied()), 0));
        let points = if *done < Self::MAX_EXACT_VERTICES { &shape.positions[..] } else { &bounds.corners() };
        *done += points.len();
        let placed = points.iter().map(|point| [placement.transform_point3(point.as_dvec3()); 2]);
        let join = |all: [DVec3; 2], new: [DVec3; 2]| match (all[0].is_finite(), new[0].is_finite()) {
            (true, true) => [all[0].min(new[0]), all[1].max(new[1])],
            (true, false) => new,
            _ => all,
        };
        placed.reduce(join).into_iter().flatten()
    }
}

fn note_vertex_colors(mesh: &Mesh, materials: &mut [Material]) {
    for (triangle, &material) in mesh.triangles.iter().zip(&mesh.materials) {
        for extra in triangle.iter().filter_map(|&vertex| mesh.extras.get(vertex as usize)) {
            materials[material as usize].note_vertex_color(extra.color());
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn textures_over_the_budget_are_scaled_down_with_one_warning() {
        let mut builder = SceneBuilder::new("stripes");
        let stripes = (0..64).map(|texel| [if texel % 2 == 0 { 0 } else { 254 }; 4]).collect();
        builder.texture(Texture::new(glam::UVec2::splat(8), stripes, false, [crate::scene::Wrap::Repeat; 2]));
        builder.fit_textures(340);
        assert_eq!((builder.textures[0].size.x, builder.warnings.len()), (8, 0));
        builder.fit_textures(339);
        builder.fit_textures(20);
        assert_eq!(*builder.textures[0].mips, [vec![[127; 4]; 4], vec![[127; 4]]]);
        assert_eq!(builder.warnings, [SCALED_DOWN]);
    }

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
