//! A level that a program keeps editing, and the scene that it is at any moment.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{DAffine3, Vec3};

use super::limits::{self, MAX_COORDINATE_M, MAX_INTENSITY};
use super::sky::{Panorama, Photo};
use super::{
    Controls, Light, LightId, LightKind, Material, ObjectId, Scene, SceneBuilder, Shading, Shape, Space,
    Texture, TextureId,
};
use crate::{Error, Result};

/// Names a mesh, a material, an instance or a light of one [`World`].
pub struct Id<T>(pub(crate) u64, pub(crate) PhantomData<T>);

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> std::fmt::Debug for Id<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Id({})", self.0)
    }
}

/// A mesh with a material, at some place.
pub struct Instance {
    mesh: Id<Shape>,
    material: Id<Material>,
    world_from_mesh: DAffine3,
    has_moved: bool,
}

/// Things of one kind, in the order that they were added.
struct Table<T, Value = T>(BTreeMap<u64, Value>, &'static str, PhantomData<T>);

impl<T, Value> Table<T, Value> {
    fn new(kind: &'static str) -> Self {
        Self(BTreeMap::new(), kind, PhantomData)
    }

    /// No id is 0, or is ever given twice.
    fn add(&mut self, value: Value) -> Id<T> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        self.0.insert(id, value);
        Id(id, PhantomData)
    }

    fn get(&mut self, id: Id<T>) -> Result<&mut Value> {
        self.0
            .get_mut(&id.0)
            .ok_or_else(|| refusal(self.1, "it has been removed, or belongs to another world"))
    }

    fn remove(&mut self, id: Id<T>, is_in_use: bool) -> Result<()> {
        self.get(id)?;
        if is_in_use {
            return Err(refusal(self.1, "an instance still uses it"));
        }
        self.0.remove(&id.0);
        Ok(())
    }
}

fn refusal(argument: &str, cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("{argument}: {cause}"))
}

/// Meshes, materials and lights from memory, which may be added, changed and removed at any time.
///
/// [`Renderer::update`](crate::Renderer::update) and [`Gi::update`](crate::embed::Gi::update) take all edits since their last
/// call as one. A call that fails changes nothing.
///
/// | Edit | Costs |
/// |---|---|
/// | Moving an instance or changing a light, but for the first time | No more than an animation |
/// | Any other edit of lights, or of the sky | A copy of the scene |
/// | Any other edit | A pass over all triangles, and the voxels of the chunks that it touches |
pub struct World {
    shading: Shading,
    textures: BTreeMap<u32, Texture>,
    next_texture: u32,
    materials: Table<Material>,
    meshes: Table<Shape, Arc<Shape>>,
    instances: Table<Instance>,
    /// Each with whether it has ever changed.
    lights: Table<Light, (Light, bool)>,
    sky: Vec3,
    /// By directions in the world's own axes.
    sky_shape: Option<Panorama>,
    /// `None` after an edit of a surface.
    built: Option<Built>,
}

struct Built {
    space: Space,
    scene: Arc<Scene>,
    /// Of the instances that have moved.
    objects: Vec<(u64, ObjectId)>,
    /// Of the lights that have changed. `None` until the scene has its lights.
    lamps: Option<Vec<LightId>>,
}

/// A world at one moment.
#[derive(Clone)]
pub struct Snapshot {
    /// It stays the same one for as long as the rest can tell what has changed.
    pub scene: Arc<Scene>,
    pub controls: Controls,
    pub sky: Vec3,
}

impl Default for World {
    fn default() -> Self {
        Self::new(Shading::default())
    }
}

impl World {
    /// An empty one, under a black sky.
    pub fn new(shading: Shading) -> Self {
        Self {
            shading,
            textures: BTreeMap::new(),
            next_texture: 1,
            materials: Table::new("material"),
            meshes: Table::new("mesh"),
            instances: Table::new("instance"),
            lights: Table::new("light"),
            sky: Vec3::ZERO,
            sky_shape: None,
            built: None,
        }
    }

    /// Adds a texture for [`Material::textured`].
    pub fn add_texture(&mut self, texture: Texture) -> TextureId {
        self.textures.insert(self.next_texture, texture);
        self.next_texture += 1;
        TextureId(self.next_texture - 1)
    }

    /// Fails while a material uses it.
    pub fn remove_texture(&mut self, id: TextureId) -> Result<()> {
        if self.materials.0.values().any(|material| material.textures.contains(&Some(id))) {
            return Err(refusal("texture", "a material still uses it"));
        }
        self.textures.remove(&id.0).map(drop).ok_or_else(|| refusal("texture", "the world does not have it"))
    }

    /// Adds a material for instances to use.
    pub fn add_material(&mut self, material: Material) -> Result<Id<Material>> {
        self.check(&material).map(|()| self.materials.add(material))
    }

    /// Changes it on all its instances.
    pub fn set_material(&mut self, id: Id<Material>, material: Material) -> Result<()> {
        self.check(&material)?;
        if std::mem::replace(self.materials.get(id)?, material.clone()) != material {
            self.built = None;
        }
        Ok(())
    }

    /// Fails while an instance uses it.
    pub fn remove_material(&mut self, id: Id<Material>) -> Result<()> {
        self.materials.remove(id, self.instances.0.values().any(|instance| instance.material == id))
    }

    fn check(&self, material: &Material) -> Result<()> {
        match material.textures.iter().flatten().all(|id| self.textures.contains_key(&id.0)) {
            true => material.check().map_err(|cause| refusal("material", cause)),
            false => Err(refusal("material", "the world does not have one of its textures")),
        }
    }

    /// Adds triangles for instances to place.
    pub fn add_mesh(&mut self, shape: Shape) -> Result<Id<Shape>> {
        shape.check().map_err(|cause| refusal("mesh", cause))?;
        Ok(self.meshes.add(Arc::new(shape)))
    }

    /// Changes it in all its instances.
    pub fn set_mesh(&mut self, id: Id<Shape>, shape: Shape) -> Result<()> {
        shape.check().map_err(|cause| refusal("mesh", cause))?;
        *self.meshes.get(id)? = Arc::new(shape);
        self.built = None;
        Ok(())
    }

    /// Fails while an instance uses it.
    pub fn remove_mesh(&mut self, id: Id<Shape>) -> Result<()> {
        self.meshes.remove(id, self.instances.0.values().any(|instance| instance.mesh == id))
    }

    /// Places a mesh. The transform may scale, unevenly too, and mirror.
    pub fn add_instance(
        &mut self,
        mesh: Id<Shape>,
        material: Id<Material>,
        world_from_mesh: DAffine3,
    ) -> Result<Id<Instance>> {
        self.meshes.get(mesh)?;
        self.materials.get(material)?;
        check_transform(world_from_mesh)?;
        self.built = None;
        Ok(self.instances.add(Instance { mesh, material, world_from_mesh, has_moved: false }))
    }

    /// The first move makes it a movable object for good. To have that done ahead, move it to where it is.
    pub fn move_instance(&mut self, id: Id<Instance>, world_from_mesh: DAffine3) -> Result<()> {
        check_transform(world_from_mesh)?;
        let instance = self.instances.get(id)?;
        instance.world_from_mesh = world_from_mesh;
        if !std::mem::replace(&mut instance.has_moved, true) {
            self.built = None;
        }
        Ok(())
    }

    /// Its mesh and its material stay.
    pub fn remove_instance(&mut self, id: Id<Instance>) -> Result<()> {
        self.instances.remove(id, false).map(|()| self.built = None)
    }

    /// Its place and its sizes are in the world's units.
    pub fn add_light(&mut self, light: Light) -> Result<Id<Light>> {
        self.check_light(&light, None)?;
        self.forget_lights();
        Ok(self.lights.add((light, false)))
    }

    /// Moves or changes a light. It is then left out of any bake.
    pub fn set_light(&mut self, id: Id<Light>, light: Light) -> Result<()> {
        self.check_light(&light, Some(id))?;
        let is_now_sun = is_sun(&light);
        let (earlier, had_changed) = std::mem::replace(self.lights.get(id)?, (light, true));
        if !had_changed || is_sun(&earlier) != is_now_sun {
            self.forget_lights();
        }
        Ok(())
    }

    /// To switch one off for a while, it is quicker to give it no intensity.
    pub fn remove_light(&mut self, id: Id<Light>) -> Result<()> {
        self.lights.remove(id, false).map(|()| self.forget_lights())
    }

    fn check_light(&self, light: &Light, replaced: Option<Id<Light>>) -> Result<()> {
        let others =
            self.lights.0.iter().filter(|(id, _)| replaced.is_none_or(|replaced| replaced.0 != **id));
        let suns = if is_sun(light) { 1 + others.filter(|(_, (other, _))| is_sun(other)).count() } else { 0 };
        let count = self.lights.0.len() + usize::from(replaced.is_none());
        let fits = limits::LIGHTS.check(count).and(limits::SUNS.check(suns));
        fits.map_err(|cause| format!("with it in the world, {cause}"))
            .and(light.check())
            .map_err(|cause| refusal("light", cause))
    }

    fn forget_lights(&mut self) {
        self.built.iter_mut().for_each(|built| built.lamps = None);
    }

    /// Sets the sky's mean radiance in cd/m². A shape that it has been given stays.
    pub fn set_sky(&mut self, radiance: Vec3) -> Result<()> {
        check_radiance(radiance).map(|()| self.sky = radiance)
    }

    /// Sets the sky's radiance towards each unit direction. Leave the sun out, and add it as a light.
    pub fn set_sky_by_direction(&mut self, mut radiance: impl FnMut(Vec3) -> Vec3) -> Result<()> {
        const WIDTH: u32 = 512;
        let mut shape = Panorama::from_fn(WIDTH, |place| Panorama::direction_at(place).extend(0.0));
        for texel in &mut shape.texels {
            *texel = radiance(texel.truncate()).extend(0.0);
            check_radiance(texel.truncate())?;
        }
        (self.sky, self.sky_shape) = (shape.mean(), Some(shape));
        self.forget_lights();
        Ok(())
    }

    /// The world as a scene, for [`Renderer::new`](crate::Renderer::new). What moves is where it was when that was last built.
    pub fn scene(&mut self) -> Result<Arc<Scene>> {
        let sky = self.sky;
        let Built { scene, .. } = self.built_in(Space::default())?;
        if scene.sky != sky {
            Arc::make_mut(scene).sky = sky;
        }
        Ok(scene.clone())
    }

    pub(crate) fn snapshot(&mut self, space: Space) -> Result<Snapshot> {
        self.built_in(space)?;
        let (Built { scene, objects, lamps, .. }, mut controls) =
            (self.built.as_ref().expect("it has been built"), Controls::default());
        for (instance, object) in objects {
            controls.place(
                scene,
                *object,
                space.to_standard() * self.instances.0[instance].world_from_mesh,
            )?;
        }
        for (&lamp, light) in lamps.iter().flatten().zip(self.lights_in(space, true)) {
            controls.set_light(scene, lamp, light)?;
        }
        Ok(Snapshot { scene: scene.clone(), controls, sky: self.sky })
    }

    fn lights_in(&self, space: Space, are_live: bool) -> Vec<Light> {
        let lights = self.lights.0.values().filter(|(_, has_changed)| *has_changed == are_live);
        lights
            .map(|(light, _)| light.clone().resized(space.metres_per_unit as f32).moved(space.to_standard()))
            .collect()
    }

    fn built_in(&mut self, space: Space) -> Result<&mut Built> {
        let mut built =
            self.built.take().filter(|built| built.space == space).map_or_else(|| self.build(space), Ok)?;
        if built.lamps.is_none() {
            let (scene, turn) =
                (Arc::make_mut(&mut built.scene), space.to_standard().matrix3.transpose().as_mat3());
            let turned = |shape: &Panorama| {
                Panorama::from_fn(shape.size.x, |place| {
                    shape.at(Panorama::place_of((turn * Panorama::direction_at(place)).normalize()))
                })
            };
            scene.sky_map = self.sky_shape.as_ref().map(|shape| Photo::whole(turned(shape)).map);
            scene.sky = self.sky;
            built.lamps = Some(scene.set_lights(self.lights_in(space, false), self.lights_in(space, true)));
        }
        Ok(self.built.insert(built))
    }

    fn build(&self, space: Space) -> Result<Built> {
        let (mut builder, mut objects, mut materials) =
            (SceneBuilder::new("world"), Vec::new(), BTreeMap::new());
        builder.shading(self.shading);
        for (&id, instance) in &self.instances.0 {
            let material = *materials.entry(instance.material.0).or_insert_with(|| {
                let mut material = self.materials.0[&instance.material.0].clone();
                material
                    .textures
                    .iter_mut()
                    .flatten()
                    .for_each(|id| *id = builder.texture(self.textures[&id.0].clone()));
                builder.material(material)
            });
            let (shape, place) =
                (self.meshes.0[&instance.mesh.0].clone(), space.to_standard() * instance.world_from_mesh);
            match instance.has_moved {
                true => objects.push((id, builder.object("", [(shape, material)], place))),
                false => _ = builder.place(shape, material, place),
            }
        }
        builder.check_limits().map_err(|cause| refusal("world", cause))?;
        Ok(Built { space, scene: Arc::new(builder.build()), objects, lamps: None })
    }
}

fn is_sun(light: &Light) -> bool {
    light.kind == LightKind::Directional
}

fn check_transform(transform: DAffine3) -> Result<()> {
    match transform.to_cols_array().iter().all(|number| number.abs() <= MAX_COORDINATE_M) {
        true => Ok(()),
        false => Err(refusal("transform", format!("every number must be within ±{MAX_COORDINATE_M:e}"))),
    }
}

fn check_radiance(radiance: Vec3) -> Result<()> {
    match radiance.to_array().iter().all(|&value| (0.0..=MAX_INTENSITY).contains(&value.into())) {
        true => Ok(()),
        false => Err(refusal("radiance", format!("it must be from 0 to {MAX_INTENSITY:e}, not {radiance}"))),
    }
}
