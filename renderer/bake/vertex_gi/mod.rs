//! Indirect light baked into the vertices of a tessellated mesh. `docs/baking.md` gives the method.

mod baked_scene;
mod baker;
mod budget;
mod chunks;
mod face;
mod file;
mod filter;
mod fingerprint;
mod gather;
mod groups;
mod irradiance;
mod parts;
mod patches;
mod refine;
mod seams;
mod sites;
mod survey;
mod tessellate;
#[cfg(test)]
mod tests;

use glam::Vec3;

use crate::color::pack_rgbe;
use crate::scene::{Mesh, Scene};
use crate::{Cache, Settings};
pub use baked_scene::BakedScene;
use fingerprint::Fingerprint;
pub use fingerprint::{hash_materials, hash_triangle};
use irradiance::PackedIrradiance;
pub use parts::Parts;

/// Part of every cache key. Raise it when a change to the baker changes its results.
const METHOD: u32 = 8;

/// How fine and how smooth a [`Bake`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BakeOptions {
    /// The most vertices that tessellation may add to the scene's own. With `None` it is 400,000, or
    /// for a large scene three for every five triangles.
    pub vertex_budget: Option<u32>,
    /// Rays for a typical vertex. Noisy ones take more, and those of a dense mesh fewer.
    pub samples: u32,
}

impl Default for BakeOptions {
    fn default() -> Self {
        Settings::default().bake_options()
    }
}

impl Settings {
    /// The `bake.` settings.
    pub fn bake_options(&self) -> BakeOptions {
        BakeOptions { vertex_budget: self.vertex_budget, samples: self.bake_samples }
    }
}

impl BakeOptions {
    /// The budget for a scene of so many triangles.
    fn vertex_budget_for(&self, triangles: usize) -> usize {
        /// Enough to refine a few furnished rooms, in a bake of a few minutes.
        const LEAST: usize = 400_000;
        // Cuts come with the props that stand in a level, so they grow with its triangles and not with its
        // area. This share pays for the walls, the floors and the larger furniture.
        self.vertex_budget.map_or(LEAST.max(triangles * 3 / 5), |budget| budget as usize)
    }
}

/// A scene's indirect light, precomputed per vertex: bounces, the sky and glowing surfaces.
pub struct Bake {
    /// The scene's surfaces, tessellated. The pieces of each triangle follow each other in the scene's order.
    pub(crate) mesh: Mesh,
    /// The front and the back of each vertex.
    light: Vec<[PackedIrradiance; 2]>,
    fingerprint: Fingerprint,
    /// A file does not keep them, and a shipped bake is taken as it is.
    pub(crate) options: Option<BakeOptions>,
}

impl Bake {
    /// Fails if the scene is too large to bake. Each instance is lit on its own, so each counts.
    pub fn check(scene: &Scene) -> crate::Result<()> {
        let triangles = scene.mesh.triangles.len() + scene.mesh.instances.triangle_count();
        let checked = crate::scene::limits::TRIANGLES.check(triangles);
        checked.map_err(|cause| crate::Error::file(&scene.name, format!("it is too large to bake: {cause}")))
    }

    /// Takes the scene's bake from the cache, or makes it on all cores and keeps it there.
    ///
    /// The same input gives the same bytes, also when an interrupted bake is resumed. After an edit, chunks
    /// whose light has hardly changed keep what the cache has. `progress` is told the finished share.
    pub fn load_or_make(
        scene: &Scene,
        options: &BakeOptions,
        cache: &Cache,
        progress: &(dyn Fn(f32) + Sync),
    ) -> Self {
        let scene = &*scene.flattened();
        let fingerprint = Fingerprint::of(scene);
        let inputs = format!("{METHOD} {fingerprint:?} {options:?} {}", baker::sky_level(scene));
        let entry = format!("bakes/{}", blake3::hash(inputs.as_bytes()));
        let cached = cache.get(&entry).and_then(|bytes| Self::from_bytes(&bytes[..]));
        let bake = cached.filter(|bake| bake.fits_materials_of(scene)).unwrap_or_else(|| {
            let (mesh, light) = baker::bake(scene, options, cache, progress);
            let bake = Self { mesh, light, fingerprint, options: None };
            cache.put(&entry, &bake.to_bytes());
            bake
        });
        progress(1.0);
        Self { options: Some(*options), ..bake }
    }

    /// How many vertices hold light.
    pub fn vertex_count(&self) -> usize {
        self.light.len()
    }

    /// Why the bake does not fit `scene`, such as "the lights changed", or `None` if it does.
    /// A change of sky leaves it valid.
    pub fn stale_because(&self, scene: &Scene) -> Option<String> {
        self.fingerprint.difference(&Fingerprint::of(&scene.flattened()))
    }

    /// Per vertex, for the front and the back: the lamps' light and the sky's as RGBE, then their directions.
    pub(crate) fn vertex_parts(&self) -> &[[u32; 8]] {
        bytemuck::cast_slice(&self.light)
    }

    /// Per vertex, under a sky of this radiance: front and back irradiance / π as RGBE, then their directions.
    ///
    /// A direction is V / 4 as three snorm8, where V = ∫ L ω dω / ∫ L cos θ dω over that side's hemisphere.
    pub(crate) fn vertex_light(&self, sky: Vec3) -> Vec<[u32; 4]> {
        let pack = |[front, back]: &[PackedIrradiance; 2]| {
            [
                pack_rgbe(front.under(sky)),
                pack_rgbe(back.under(sky)),
                front.direction_under(sky),
                back.direction_under(sky),
            ]
        };
        self.light.iter().map(pack).collect()
    }
}

impl std::fmt::Debug for Bake {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Bake").field("vertices", &self.light.len()).finish_non_exhaustive()
    }
}
