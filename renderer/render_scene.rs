//! A scene as the device holds it under some settings.

use std::sync::Arc;

use crate::bake::{BakedScene, Probes};
use crate::baking::Baking;
use crate::gi::VoxelGi;
use crate::gi::voxelizer::{Lattice, Voxelizer};
use crate::gpu::{Buffer, Graph};
use crate::passes::camera::{CameraTrack, Frame};
use crate::passes::crowds::Crowds;
use crate::passes::decals::Decals;
use crate::passes::geometry::Geometry;
use crate::passes::materials::{self, GpuMaterial};
use crate::passes::meters::Meters;
use crate::passes::movables::{Movables, ProbeLight};
use crate::passes::particles::Particles;
use crate::passes::shade::Shade;
use crate::passes::shadows::{Casters, ShadowAtlas};
use crate::passes::sky::{Sky, SkyState};
use crate::passes::transparency::Transparency;
use crate::scene::Controls;
use crate::trace::Emitters;
use crate::{Bake, Cache, GiTier, Progress, Result, Scene, Settings};

pub struct RenderScene {
    pub scene: Arc<Scene>,
    pub controls: Controls,
    /// What was asked for.
    pub wanted: Settings,
    /// The same, but with the realtime tier standing in for one whose bake is not there yet.
    pub settings: Settings,
    pub camera: CameraTrack,
    /// The camera as shaders see it. It outlasts the submissions that streaming makes.
    pub uniforms: Buffer,
    pub geometry: Geometry,
    pub movables: Movables,
    pub crowds: Crowds,
    pub decals: Decals,
    pub particles: Particles,
    /// Only with a bake, and objects, crowds or particles.
    pub probes: Option<ProbeLight>,
    pub materials: Vec<GpuMaterial>,
    pub shadows: ShadowAtlas,
    pub gi: Option<VoxelGi>,
    pub shade: Shade,
    pub sky: Sky,
    pub transparency: Transparency,
    pub meters: Meters,
    pub warnings: Vec<String>,
    emitters: Arc<Emitters>,
    pub baking: Baking,
}

impl RenderScene {
    pub fn new(
        graph: &mut Graph,
        scene: Arc<Scene>,
        wanted: Settings,
        mut baking: Baking,
        progress: Progress<'_>,
    ) -> Result<Self> {
        wanted.check()?;
        let scene = scene.under_sky_of(&wanted)?;
        ShadowAtlas::check(&scene)?;
        let mut warnings = Vec::from_iter(misses_the_sun(&scene, &wanted));
        baking.provide(&scene, &wanted, progress, &mut warnings)?;
        let (settings, emitters) = (baking.in_force(&scene, &wanted), Arc::new(Emitters::new(&scene)));
        let (gi, probes) = indirect_light(graph, &scene, &emitters, &settings, &baking)?;
        Ok(Self {
            controls: Controls::default(),
            camera: CameraTrack::default(),
            uniforms: graph.empty_buffer("camera", size_of::<Frame>() as u64)?,
            geometry: Geometry::new(graph, &scene, baking.bake(), &settings)?,
            movables: Movables::new(graph, &scene)?,
            crowds: Crowds::default(),
            decals: Decals::default(),
            particles: Particles::default(),
            probes,
            materials: materials::upload(graph, &scene, &emitters)?,
            shadows: ShadowAtlas::default(),
            gi,
            emitters,
            shade: Shade::new(graph, scene.shading)?,
            sky: Sky::default(),
            transparency: Transparency::default(),
            meters: Meters::default(),
            warnings,
            scene,
            wanted,
            settings,
            baking,
        })
    }

    pub fn configure(&mut self, graph: &mut Graph, wanted: Settings, progress: Progress<'_>) -> Result<()> {
        match self.scene.under_sky_of(&wanted)? {
            same if Arc::ptr_eq(&same, &self.scene) => {
                self.change(graph, same, wanted, self.baking.clone(), progress)
            }
            scene => self.relight(graph, scene, wanted, progress),
        }
    }

    pub fn set_bake(&mut self, graph: &mut Graph, bake: Arc<Bake>) -> Result<()> {
        let baking = self.baking.clone().with(bake, &self.scene);
        self.change(graph, self.scene.clone(), self.wanted.clone(), baking, &|_| ())
    }

    /// After an error the old scene is still there.
    pub fn replace_scene(&mut self, graph: &mut Graph, scene: Arc<Scene>) -> Result<()> {
        if !scene.has_surfaces_of(&self.scene) {
            let stage = Self::new(graph, scene, self.wanted.clone(), self.baking.emptied(), &|_| ())?;
            let earlier = std::mem::replace(self, stage);
            self.meters = earlier.meters;
            return Ok(());
        }
        self.relight(graph, scene.under_sky_of(&self.wanted)?, self.wanted.clone(), &|_| ())?;
        self.controls = Controls::default();
        Ok(())
    }

    /// As [`RenderScene::change`], for a scene whose lights and sky may differ.
    fn relight(
        &mut self,
        graph: &mut Graph,
        scene: Arc<Scene>,
        wanted: Settings,
        progress: Progress<'_>,
    ) -> Result<()> {
        ShadowAtlas::check(&scene)?;
        let (earlier, baking) = (self.scene.clone(), self.baking.clone().checked_against(&scene));
        self.change(graph, scene, wanted, baking, progress)?;
        if earlier.which_lights_are_suns() != self.scene.which_lights_are_suns()
            || earlier.has_movers() != self.scene.has_movers()
        {
            self.shadows = ShadowAtlas::default();
        }
        self.gi.iter_mut().for_each(|gi| gi.relight(&self.scene, graph.frame()));
        Ok(())
    }

    /// Makes again only what the change affects. `scene` has the same surfaces as the present one.
    /// After an error all is as it was.
    fn change(
        &mut self,
        graph: &mut Graph,
        scene: Arc<Scene>,
        wanted: Settings,
        mut baking: Baking,
        progress: Progress<'_>,
    ) -> Result<()> {
        wanted.check()?;
        baking.provide(&scene, &wanted, progress, &mut self.warnings)?;
        let settings = baking.in_force(&scene, &wanted);
        // Unless the sky follows the clock, baked light goes to the device with the sky multiplied in.
        let fixed_sky = |scene: &Scene| scene.day.is_none().then_some(scene.sky);
        // The hybrid tier's voxels always keep the sky that they were first lit under.
        let keeps_bake = match (baking.bake(), self.baking.bake()) {
            (Some(new), Some(old)) => {
                Arc::ptr_eq(new, old)
                    && fixed_sky(&scene) == fixed_sky(&self.scene)
                    && (settings.tier != GiTier::Hybrid || scene.sky == self.scene.sky)
            }
            (new, old) => new.is_none() && old.is_none(),
        };
        let keeps_volume = keeps_bake
            && scene.running_day().is_some() == self.scene.running_day().is_some()
            && needs_probes(&scene) == needs_probes(&self.scene)
            && settings.volume_part() == self.settings.volume_part();
        let gi = (!keeps_volume).then(|| indirect_light(graph, &scene, &self.emitters, &settings, &baking));
        let gi = gi.transpose()?;
        if !keeps_bake || settings.geometry_part() != self.settings.geometry_part() {
            self.geometry = Geometry::new(graph, &scene, baking.bake(), &settings)?;
            // A new atlas cannot tell which lights have changed since the last frame.
            self.shadows = ShadowAtlas::default();
            self.gi.iter_mut().for_each(|gi| gi.relight(&scene, graph.frame()));
        }
        if let Some(gi) = gi {
            (self.gi, self.probes) = gi;
        }
        let warning = misses_the_sun(&scene, &wanted);
        self.warnings
            .extend(warning.filter(|now| Some(now) != misses_the_sun(&self.scene, &self.wanted).as_ref()));
        (self.scene, self.wanted, self.settings, self.baking) = (scene, wanted, settings, baking);
        Ok(())
    }

    /// The sky at a scene time. All baked light follows it from here on.
    pub fn sky_state(&mut self, time_s: f32) -> Result<SkyState> {
        let sky_state = self.sky.at(&self.scene, time_s, &mut self.warnings)?;
        if self.sky.has_plunged(sky_state.mean) {
            self.camera.cut();
            self.gi.iter_mut().for_each(VoxelGi::forget_light);
        }
        self.geometry.sky = sky_state.mean;
        self.gi.iter_mut().for_each(|gi| gi.follow_sky(sky_state.mean));
        self.probes.iter_mut().for_each(|probes| probes.follow_sky(sky_state.mean));
        Ok(sky_state)
    }

    pub fn casters(&mut self) -> Casters<'_> {
        Casters {
            geometry: &mut self.geometry,
            movables: &self.movables,
            crowds: &self.crowds,
            materials: &self.materials,
        }
    }

    /// Frees the volume and the shadow maps. There is no GI until [`RenderScene::configure`] brings it back.
    pub fn shed(&mut self) {
        (self.gi, self.shadows, self.settings.tier) = (None, ShadowAtlas::default(), GiTier::Off);
        self.camera.cut();
        self.movables.forget();
        self.sky = Sky::default();
        (self.crowds, self.decals, self.particles) = Default::default();
    }
}

fn misses_the_sun(scene: &Scene, wanted: &Settings) -> Option<String> {
    let effect = match wanted.tier {
        GiTier::Hybrid => "the realtime tier stands in for the hybrid one",
        GiTier::Baked => "its light does not bounce in the baked tier",
        GiTier::Realtime | GiTier::Off => return None,
    };
    scene
        .running_day()
        .map(|_| format!("a sun that moves cannot be baked, so {effect}; `sky.hour` holds it still"))
}

fn needs_probes(scene: &Scene) -> bool {
    scene.has_movers() || !scene.dressing.particles.is_empty()
}

/// The volume and the probes, as far as the tier and the scene have use for them.
fn indirect_light(
    graph: &mut Graph,
    scene: &Arc<Scene>,
    emitters: &Arc<Emitters>,
    settings: &Settings,
    baking: &Baking,
) -> Result<(Option<VoxelGi>, Option<ProbeLight>)> {
    let (has_volume, has_objects) =
        (matches!(settings.tier, GiTier::Realtime | GiTier::Hybrid), needs_probes(scene));
    let baked = baking
        .bake()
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
            Voxelizer::new(scene.clone(), emitters.clone(), lattice, baked, baking.cache.clone()),
            settings,
        )
    });
    Ok((volume.transpose()?, probes))
}

/// Makes the voxels of every chunk and level, and keeps them in the cache. Returns how many surface
/// surfels they have. Without this, the renderer makes each chunk when the camera first nears it.
pub fn precompute_voxels(
    scene: &Arc<Scene>,
    settings: &Settings,
    cache: &Cache,
    progress: Progress<'_>,
) -> usize {
    let lattice = Lattice { finest_m: settings.voxel_size_m };
    let emitters = Arc::new(Emitters::new(scene));
    Voxelizer::new(scene.clone(), emitters, lattice, None, cache.clone()).make_all(settings.levels, progress)
}
