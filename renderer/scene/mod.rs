//! What a level is: geometry, materials, lights and cameras. Nothing here uses Vulkan or reads a file.

mod atlas;
mod builder;
mod bulk;
mod camera;
pub(crate) mod crowds;
pub(crate) mod decals;
mod dressing;
mod enclosure;
mod glows;
mod info;
pub(crate) mod instances;
mod light;
pub(crate) mod limits;
mod lobes;
mod lookup;
mod material;
mod mesh;
mod mistakes;
pub(crate) mod motion;
pub(crate) mod particles;
mod profile;
pub(crate) mod sky;
mod space;
pub(crate) mod texture;
mod volume;
mod world;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use glam::{DVec3, Vec3};

pub(crate) use atlas::Atlas;
pub use builder::{MaterialId, SceneBuilder};
pub use camera::{Camera, CameraKey, View};

pub use info::{SceneInfo, WorldBounds};
pub use light::{Light, LightKind};

pub use glows::{GlowPoint, Glows};
pub use lobes::Lobes;
pub use lookup::{Extra, Lookup, Lookups, Mapping};
pub use material::{
    Alpha, DEFAULT_IOR, DIELECTRIC_F0, FAINTEST_ALPHA, MEAN_FRESNEL_COSINE, Material, OPAQUE_ALPHA, Shading,
    Slot, TextureId, schlick,
};
pub use mesh::{Bounds, Mesh, Shape, intersect};
pub use motion::{Controls, Hinge, LightId, Object, ObjectId, ObjectPose};
pub use profile::{PROFILE_SIZE, Profile};

pub use space::{Space, Up};
pub use texture::{Texture, Wrap};
pub use volume::AmbientVolume;
pub use world::{Id, Instance, Snapshot, World};

use crate::error::unknown;
use crate::settings::MAX_LEVELS;
use crate::{Error, GiTier, Quality, Result, Settings};

/// A level, ready to render.
///
/// Positions inside it are relative to a point near its middle, so that a level 10 km from the
/// world's origin keeps the precision of one at the origin.
#[derive(Clone, Debug)]
pub struct Scene {
    pub(crate) name: String,
    /// The world position that all other positions are relative to.
    pub(crate) origin: DVec3,
    /// All that never moves. It alone is baked.
    pub(crate) mesh: Mesh,
    /// Runs of the mesh: the end of each in its triangles, and the name of the node that it came from.
    node_names: Vec<(usize, String)>,
    pub(crate) objects: Vec<Object>,
    pub(crate) motion: motion::Motion,
    /// Around the mesh, and the objects wherever their animations take them.
    pub(crate) bounds: Bounds,
    pub(crate) materials: Vec<Material>,
    pub(crate) textures: Vec<Texture>,
    pub(crate) shading: Shading,
    /// Those that nothing in the scene changes. They alone are baked; [`Scene::pose`] has all.
    pub(crate) lights: Vec<Light>,
    /// The sky's mean radiance in cd/m².
    pub(crate) sky: Vec3,
    /// Without one the sky is the same in every direction.
    pub(crate) sky_map: Option<Arc<sky::SkyMap>>,
    /// What makes the sky and its lights at any hour, if they follow the clock.
    pub(crate) day: Option<sky::Day>,
    pub(crate) dressing: dressing::Dressing,
    pub(crate) volumes: Vec<AmbientVolume>,
    /// Never empty. The first is the default.
    pub(crate) cameras: Vec<Camera>,
    /// Settings that the scene file overrides.
    pub(crate) settings: Vec<SettingOverride>,
    /// The bake that the scene file names. It need not exist yet.
    pub(crate) bake_file: Option<PathBuf>,
    pub(crate) warnings: Vec<String>,
    surface_hash: OnceLock<blake3::Hash>,
}

/// A setting of the scene file, as `--set` would take it.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct SettingOverride {
    pub line: usize,
    pub key: String,
    pub value: String,
}

impl Settings {
    /// The defaults at a quality, with what the scene file overrides.
    pub fn for_scene(scene: &Scene, quality: Quality) -> Result<Self> {
        let mut settings = Self::preset(quality);
        for entry in &scene.settings {
            let at_line = |cause| Error::file(&scene.name, format!("line {}: {cause}", entry.line));
            settings.set(&entry.key, &entry.value).map_err(at_line)?;
        }
        Ok(settings)
    }

    /// With what `gi.fit_voxels` and `gi.fit_levels` give. Both go in octaves, so that an edit seldom changes them.
    pub(crate) fn fitted_to(&self, scene: &Scene) -> Self {
        /// The presets are made for a room of this size, or anything larger.
        const ROOM_M: f32 = 3.0;
        const MAX_HALVINGS: u32 = 8;
        /// The levels lie in one image, and desktop devices all take one that is this deep.
        const MAX_VOLUME_DEPTH: u32 = 2048;
        /// A level holds a box that is this many cells smaller than it, wherever that lies between its chunks.
        const SPARE_CELLS: u32 = 18;
        let held_cells = (self.volume_size - SPARE_CELLS) as f32;
        let has_live_sun = || {
            scene.which_lights_are_suns()[scene.lights.len()..].contains(&true)
                || scene.running_day().is_some()
        };
        let adds_levels = self.fits_levels
            && (!self.use_bake
                || has_live_sun()
                || self.tier == GiTier::Realtime && scene.bake_file.is_none());
        if !self.fits_voxels && !adds_levels {
            return self.clone();
        }
        let (size_m, octaves) =
            (scene.bulk().bounds.size().max_element(), |ratio: f32| ratio.log2().ceil() as u32);
        let halvings =
            if self.fits_voxels && size_m > 0.0 { octaves(ROOM_M / size_m).min(MAX_HALVINGS) } else { 0 };
        let [voxel_size_m, object_size_m] =
            [self.voxel_size_m, self.object_size_m].map(|size_m| size_m / (1 << halvings) as f32);
        let most = MAX_LEVELS.min(MAX_VOLUME_DEPTH / self.volume_size);
        let needed = (1 + octaves(scene.bounds.size().max_element() / (held_cells * voxel_size_m))).min(most);
        let levels = if adds_levels { self.levels.max(needed) } else { self.levels };
        Self { voxel_size_m, object_size_m, levels, fits_voxels: false, fits_levels: false, ..self.clone() }
    }
}

impl Scene {
    /// The file name or built-in name that the scene came from.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What looked wrong while loading, one sentence each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The camera or path called `name`, or the default one.
    pub fn camera(&self, name: Option<&str>) -> Result<&Camera> {
        let Some(name) = name else { return Ok(&self.cameras[0]) };
        self.cameras.iter().find(|camera| camera.name == name).ok_or_else(|| {
            Error::file(&self.name, unknown("camera", name, self.cameras.iter().map(|camera| &*camera.name)))
        })
    }

    /// Moves a view from world coordinates into the scene's own.
    pub(crate) fn local_view(&self, view: &View) -> View {
        View { position: (view.position.as_dvec3() - self.origin).as_vec3(), ..*view }
    }

    pub(crate) fn material_of(&self, triangle: usize) -> &Material {
        &self.materials[self.mesh.material(triangle) as usize]
    }

    /// Empty if the triangle's node has no name.
    pub(crate) fn node_name_of(&self, triangle: usize) -> &str {
        if let (.., Some(instance)) = self.mesh.locate(triangle) {
            return &instance.name;
        }
        let run = self.node_names.partition_point(|(end, _)| *end <= triangle);
        self.node_names.get(run).map_or("", |(_, name)| name)
    }

    /// Changes whenever geometry, a material or a texture does.
    pub(crate) fn surface_hash(&self) -> blake3::Hash {
        *self.surface_hash.get_or_init(|| {
            let mut hasher = blake3::Hasher::new();
            hasher.update(format!("{:?} {:?}", self.shading, self.materials).as_bytes());
            self.mesh.hash_into(&mut hasher);
            hasher
                .update(bytemuck::cast_slice(&self.mesh.materials))
                .update(self.mesh.instances.hash().as_bytes());
            for texture in &self.textures {
                hasher.update(texture.hash.as_bytes());
            }
            hasher.finalize()
        })
    }

    /// The same with a copy of its shape for each instance, as the bake needs it.
    pub(crate) fn flattened(&self) -> Cow<'_, Self> {
        if self.mesh.instances.all.is_empty() {
            return Cow::Borrowed(self);
        }
        let (mesh, node_names, surface_hash) = (self.mesh.flattened(), Vec::new(), OnceLock::new());
        Cow::Owned(Self { mesh, node_names, surface_hash, ..self.clone() })
    }

    /// Whether both have the same surfaces in the same place, still or movable.
    pub(crate) fn has_surfaces_of(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Object, &Object)| {
            (&a.mesh, &a.skin, &a.morphs, a.blocks_gi) == (&b.mesh, &b.skin, &b.morphs, b.blocks_gi)
        };
        (self.origin, self.bounds, self.objects.len()) == (other.origin, other.bounds, other.objects.len())
            && self.objects.iter().zip(&other.objects).all(is_same)
            && self.surface_hash() == other.surface_hash()
    }

    /// Whether any surface is not part of the mesh.
    pub(crate) fn has_movers(&self) -> bool {
        !self.objects.is_empty() || !self.dressing.crowds.is_empty()
    }

    /// Whether shaders need the [`Extra`] of any vertex.
    pub(crate) fn reads_extras(&self) -> bool {
        self.materials.iter().any(Material::reads_extras)
    }

    /// Whether a light or a material bounces more or less than it would.
    pub(crate) fn has_altered_bounces(&self) -> bool {
        let mut lights = self.lights.iter().chain(self.motion.lamps.iter().map(|lamp| &lamp.light));
        lights.any(|light| light.indirect != 1.0)
            || self.materials.iter().any(|material| material.bounce != 1.0)
    }
}
