//! A scene as the device holds it under some settings.

use std::sync::Arc;

use crate::bake::voxels::{ChunkSource, Lattice};
use crate::bake::{BakedScene, Emitters};
use crate::gpu::Graph;
use crate::passes::camera::CameraTrack;
use crate::passes::gbuffer::{self, Finish};
use crate::passes::geometry::Geometry;
use crate::passes::gi::{self, VoxelGi};
use crate::passes::shade::Shade;
use crate::passes::shadows::ShadowAtlas;
use crate::{Bake, Cache, GiTier, Progress, Result, Scene, Settings};

pub struct Stage {
    pub scene: Arc<Scene>,
    pub settings: Settings,
    pub camera: CameraTrack,
    pub geometry: Geometry,
    pub finishes: Vec<Finish>,
    pub shadows: ShadowAtlas,
    pub gi: Option<VoxelGi>,
    pub shade: Shade,
    pub warnings: Vec<String>,
    bake: Option<Arc<Bake>>,
    cache: Cache,
}

impl Stage {
    pub fn new(
        graph: &mut Graph,
        scene: Arc<Scene>,
        settings: Settings,
        cache: &Cache,
        progress: Progress<'_>,
    ) -> Result<Self> {
        settings.check()?;
        ShadowAtlas::check(&scene)?;
        let mut warnings = Vec::new();
        let bake = bake_for(&scene, &settings, cache, progress, &mut warnings)?;
        Ok(Self {
            camera: CameraTrack::default(),
            geometry: geometry(graph, &scene, bake.as_deref())?,
            finishes: gbuffer::upload_materials(graph, &scene, &Emitters::new(&scene))?,
            shadows: ShadowAtlas::default(),
            gi: voxel_gi(graph, &scene, &settings, bake.as_ref(), cache)?,
            shade: Shade::new(graph, scene.shading)?,
            warnings,
            scene,
            settings,
            bake,
            cache: cache.clone(),
        })
    }

    /// Makes again only what the change affects. After an error the old settings still hold.
    pub fn configure(&mut self, graph: &mut Graph, settings: Settings, progress: Progress<'_>) -> Result<()> {
        settings.check()?;
        let bake_of =
            |settings: &Settings| needs_bake(&self.scene, settings).then(|| settings.bake_options());
        let volume_of = |settings: &Settings| {
            (
                bake_of(settings),
                settings.tier,
                settings.tracer,
                settings.levels,
                settings.voxel_size_m,
                settings.volume_size,
            )
        };
        if volume_of(&settings) != volume_of(&self.settings) {
            let keeps_bake = bake_of(&settings) == bake_of(&self.settings);
            let bake = match keeps_bake {
                true => self.bake.clone(),
                false => bake_for(&self.scene, &settings, &self.cache, progress, &mut self.warnings)?,
            };
            let gi = voxel_gi(graph, &self.scene, &settings, bake.as_ref(), &self.cache)?;
            if !keeps_bake {
                self.geometry = geometry(graph, &self.scene, bake.as_deref())?;
            }
            (self.gi, self.bake) = (gi, bake);
        }
        self.settings = settings;
        Ok(())
    }
}

/// A scene that the volume holds whole has no surface beyond it, so the realtime tier skips its bake.
fn needs_bake(scene: &Scene, settings: &Settings) -> bool {
    match settings.tier {
        GiTier::Realtime => settings.use_bake && !gi::holds_scene(scene, settings),
        GiTier::Hybrid | GiTier::Baked => true,
        GiTier::Off => false,
    }
}

/// The bake that the scene file names if that fits the scene, or else one from the cache.
fn bake_for(
    scene: &Scene,
    settings: &Settings,
    cache: &Cache,
    progress: Progress<'_>,
    warnings: &mut Vec<String>,
) -> Result<Option<Arc<Bake>>> {
    if !needs_bake(scene, settings) {
        return Ok(None);
    }
    if let Some(path) = &scene.bake_file {
        let shipped = path.exists().then(|| Bake::load(path, scene)).transpose()?;
        match shipped.as_ref().map_or(Some("there is no such file".into()), |bake| bake.stale_because(scene))
        {
            None => return Ok(shipped.map(Arc::new)),
            Some(cause) => warnings.push(format!(
                "{} is not used: {cause}; make it again with `conelight bake -o`",
                path.display()
            )),
        }
    }
    Ok(Some(Arc::new(Bake::load_or_make(scene, &settings.bake_options(), cache, progress))))
}

fn geometry(graph: &mut Graph, scene: &Scene, bake: Option<&Bake>) -> Result<Geometry> {
    match bake {
        Some(bake) => Geometry::new(graph, &bake.mesh, Some(&bake.vertex_light(scene.sky))),
        None => Geometry::new(graph, &scene.mesh, None),
    }
}

fn voxel_gi(
    graph: &mut Graph,
    scene: &Arc<Scene>,
    settings: &Settings,
    bake: Option<&Arc<Bake>>,
    cache: &Cache,
) -> Result<Option<VoxelGi>> {
    if !matches!(settings.tier, GiTier::Realtime | GiTier::Hybrid) {
        return Ok(None);
    }
    let baked = bake.map(|bake| BakedScene::new(scene.clone(), bake.clone()));
    let source =
        ChunkSource::new(scene.clone(), Lattice { finest_m: settings.voxel_size_m }, baked, cache.clone());
    VoxelGi::new(graph, source, settings).map(Some)
}

/// Makes the voxels of every chunk and level, and keeps them in the cache. Returns how many surface
/// elements they have. Without this, the renderer makes each chunk when the camera first nears it.
pub fn precompute_voxels(
    scene: &Arc<Scene>,
    settings: &Settings,
    cache: &Cache,
    progress: Progress<'_>,
) -> usize {
    let lattice = Lattice { finest_m: settings.voxel_size_m };
    ChunkSource::new(scene.clone(), lattice, None, cache.clone()).make_all(settings.levels, progress)
}
