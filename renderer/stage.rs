//! A scene as the device holds it under some settings.

use std::sync::Arc;

use crate::bake::voxels::{ChunkSource, Lattice};
use crate::bake::{BakedScene, Emitters, Probes};
use crate::gpu::{Buffer, Graph};
use crate::passes::camera::{CameraTrack, Frame};
use crate::passes::gbuffer::{self, Finish};
use crate::passes::geometry::Geometry;
use crate::passes::gi::{self, VoxelGi};
use crate::passes::movables::{Movables, ProbeLight};
use crate::passes::shade::Shade;
use crate::passes::shadows::{Casters, ShadowAtlas};
use crate::passes::transparency::Transparency;
use crate::scene::Controls;
use crate::{Bake, BakeOptions, Cache, GiTier, Progress, Result, Scene, Settings};

pub struct Stage {
    pub scene: Arc<Scene>,
    pub controls: Controls,
    pub settings: Settings,
    pub camera: CameraTrack,
    /// The camera as shaders see it. It outlasts the submissions that streaming makes.
    pub uniforms: Buffer,
    pub geometry: Geometry,
    pub movables: Movables,
    /// Only with a bake and movable objects.
    pub probes: Option<ProbeLight>,
    pub finishes: Vec<Finish>,
    pub shadows: ShadowAtlas,
    pub gi: Option<VoxelGi>,
    pub shade: Shade,
    pub transparency: Transparency,
    pub warnings: Vec<String>,
    emitters: Arc<Emitters>,
    bake: Option<Arc<Bake>>,
    bake_options: Option<BakeOptions>,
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
        let emitters = Arc::new(Emitters::new(&scene));
        let (gi, probes) = indirect_light(graph, &scene, &emitters, &settings, bake.as_ref(), cache)?;
        Ok(Self {
            controls: Controls::default(),
            camera: CameraTrack::default(),
            uniforms: graph.empty_buffer("camera", size_of::<Frame>() as u64)?,
            geometry: Geometry::new(graph, &scene, bake.as_ref(), &settings)?,
            movables: Movables::new(graph, &scene)?,
            probes,
            finishes: gbuffer::upload_materials(graph, &scene, &emitters)?,
            shadows: ShadowAtlas::default(),
            gi,
            emitters,
            shade: Shade::new(graph, scene.shading)?,
            transparency: Transparency::default(),
            warnings,
            bake_options: needed_bake(&scene, &settings),
            scene,
            settings,
            bake,
            cache: cache.clone(),
        })
    }

    /// Makes again only what the change affects. After an error the old settings still hold.
    pub fn configure(&mut self, graph: &mut Graph, settings: Settings, progress: Progress<'_>) -> Result<()> {
        settings.check()?;
        let bake_options = needed_bake(&self.scene, &settings);
        let keeps_bake = bake_options == self.bake_options;
        let bake = match keeps_bake {
            true => self.bake.clone(),
            false => bake_for(&self.scene, &settings, &self.cache, progress, &mut self.warnings)?,
        };
        let keeps_volume = keeps_bake && settings.volume_part() == self.settings.volume_part();
        let gi = (!keeps_volume).then(|| {
            indirect_light(graph, &self.scene, &self.emitters, &settings, bake.as_ref(), &self.cache)
        });
        let gi = gi.transpose()?;
        if !keeps_bake || settings.geometry_part() != self.settings.geometry_part() {
            self.geometry = Geometry::new(graph, &self.scene, bake.as_ref(), &settings)?;
            self.shadows = ShadowAtlas::default();
        }
        if let Some(gi) = gi {
            (self.gi, self.probes) = gi;
        }
        (self.settings, self.bake, self.bake_options) = (settings, bake, bake_options);
        Ok(())
    }

    pub fn casters(&mut self) -> Casters<'_> {
        Casters { geometry: &mut self.geometry, movables: &self.movables, finishes: &self.finishes }
    }

    /// Frees the volume and the shadow maps. There is no GI until [`Stage::configure`] brings it back.
    pub fn shed(&mut self) {
        (self.gi, self.shadows, self.settings.tier) = (None, ShadowAtlas::default(), GiTier::Off);
        self.camera.cut();
        self.movables.forget();
    }
}

/// A scene that the volume holds whole has no surface beyond it, so the realtime tier skips its bake.
fn needed_bake(scene: &Scene, settings: &Settings) -> Option<BakeOptions> {
    let is_needed = match settings.tier {
        GiTier::Realtime => settings.use_bake && !gi::holds_scene(scene, settings),
        GiTier::Hybrid | GiTier::Baked => true,
        GiTier::Off => false,
    };
    is_needed.then(|| settings.bake_options())
}

/// The bake that the scene file names if that fits the scene, or else one from the cache.
fn bake_for(
    scene: &Scene,
    settings: &Settings,
    cache: &Cache,
    progress: Progress<'_>,
    warnings: &mut Vec<String>,
) -> Result<Option<Arc<Bake>>> {
    let Some(options) = needed_bake(scene, settings) else { return Ok(None) };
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
    Ok(Some(Arc::new(Bake::load_or_make(scene, &options, cache, progress))))
}

/// The volume and the probes, as far as the tier and the scene have use for them.
fn indirect_light(
    graph: &mut Graph,
    scene: &Arc<Scene>,
    emitters: &Arc<Emitters>,
    settings: &Settings,
    bake: Option<&Arc<Bake>>,
    cache: &Cache,
) -> Result<(Option<VoxelGi>, Option<ProbeLight>)> {
    let (has_volume, has_objects) =
        (matches!(settings.tier, GiTier::Realtime | GiTier::Hybrid), !scene.objects.is_empty());
    let baked = bake
        .filter(|_| has_volume || has_objects)
        .map(|bake| Arc::new(BakedScene::new(scene.clone(), bake.clone())));
    let probes = baked
        .clone()
        .filter(|_| has_objects)
        .map(|baked| ProbeLight::new(Probes::new(baked, emitters.clone())));
    let volume = has_volume.then(|| {
        let lattice = Lattice { finest_m: settings.voxel_size_m };
        VoxelGi::new(
            graph,
            ChunkSource::new(scene.clone(), emitters.clone(), lattice, baked, cache.clone()),
            settings,
        )
    });
    Ok((volume.transpose()?, probes))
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
    let emitters = Arc::new(Emitters::new(scene));
    ChunkSource::new(scene.clone(), emitters, lattice, None, cache.clone())
        .make_all(settings.levels, progress)
}
