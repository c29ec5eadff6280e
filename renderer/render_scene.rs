//! A scene as the device holds it under some settings.

use std::sync::Arc;

use crate::bake::{BakedScene, Probes};
use crate::baking::Baking;
use crate::gi::{Geometry, VoxelGi};
use crate::gpu::{Graph, Sampled};
use crate::passes::camera::CameraTrack;
use crate::passes::geometry::MeshStream;
use crate::passes::materials::{self, has_glossy_surfaces};
use crate::passes::meters::Meters;
use crate::passes::mirrors::{Mirrors, has_mirrors};
use crate::passes::movables::ProbeLight;
use crate::passes::shadows::{ConeLights, ShadowAtlas};
use crate::passes::sky::SkyPass;
use crate::passes::{Drawables, textures};
use crate::scene::Controls;
use crate::trace::Emitters;
use crate::{Bake, GiTier, Progress, Result, Scene, Settings};

pub struct RenderScene {
    pub scene: Arc<Scene>,
    pub controls: Controls,
    /// What was asked for.
    pub wanted: Settings,
    /// The same, but with the realtime tier standing in for one whose bake is not there yet.
    pub settings: Settings,
    pub camera: CameraTrack,
    pub drawables: Drawables,
    /// Only with a bake, and objects, crowds or particles.
    pub probes: Option<ProbeLight>,
    pub shadows: ShadowAtlas,
    /// They light the surfels in place of the atlas's, if the settings say so.
    pub cone_lights: ConeLights,
    pub gi: Option<VoxelGi>,
    /// Only if a surface is smooth enough.
    pub mirrors: Option<Mirrors>,
    pub sky: SkyPass,
    pub meters: Meters,
    pub warnings: Vec<String>,
    emitters: Arc<Emitters>,
    textures: Vec<Sampled>,
    pub baking: Baking,
}

impl RenderScene {
    pub fn new(
        graph: &mut Graph,
        scene: Arc<Scene>,
        wanted: Settings,
        baking: Baking,
        progress: Progress<'_>,
    ) -> Result<Self> {
        Self::after(None, graph, scene, wanted, baking, progress)
    }

    /// It takes over what it can of an `earlier` one, which is left as it was after an error.
    fn after(
        mut earlier: Option<&mut Self>,
        graph: &mut Graph,
        scene: Arc<Scene>,
        wanted: Settings,
        mut baking: Baking,
        progress: Progress<'_>,
    ) -> Result<Self> {
        wanted.check()?;
        let scene = scene.under_sky_of(&wanted)?;
        ShadowAtlas::check(&scene)?;
        scene.day.iter().for_each(|day| day.plates.keep_in(&baking.cache));
        let mut warnings = Vec::from_iter(misses_the_sun(&scene, &wanted));
        baking.provide(&scene, &wanted, progress, &mut warnings)?;
        let (settings, emitters) = (baking.in_force(&scene, &wanted), Arc::new(Emitters::new(&scene)));
        let geometry = MeshStream::new(graph, &scene, baking.bake(), &settings)?;
        let textures = match earlier.as_ref().filter(|earlier| textures::are_alike(&earlier.scene, &scene)) {
            Some(earlier) => earlier.textures.clone(),
            None => textures::upload_all(graph, &scene, &settings, &baking.cache, &mut warnings)?,
        };
        let materials = materials::upload(graph, &scene, &emitters, &textures)?;
        let mirrors = Mirrors::new(graph, &scene, &mut warnings)?;
        let (drawables, mut camera) =
            (Drawables::new(graph, &scene, geometry, materials)?, CameraTrack::new(graph)?);
        earlier.take_if(|earlier| {
            baking.bake().is_some() || earlier.settings.volume_part() != settings.volume_part()
        });
        let (gi, probes) = match earlier {
            Some(Self { gi: kept, camera: last_camera, .. })
                if kept.as_ref().is_some_and(|gi| gi.can_follow(&scene)) =>
            {
                let geometry = Geometry { scene: scene.clone(), emitters: emitters.clone(), baked: None };
                kept.iter_mut()
                    .try_for_each(|gi| gi.edit(graph, geometry.clone(), &settings, &baking.cache))?;
                std::mem::swap(&mut camera, last_camera);
                (kept.take(), None)
            }
            _ => indirect_light(graph, &scene, &emitters, &settings, &baking)?,
        };
        graph.forget_states();
        Ok(Self {
            mirrors,
            controls: Controls::default(),
            camera,
            drawables,
            textures,
            cone_lights: ConeLights::default(),
            probes,
            shadows: ShadowAtlas::default(),
            gi,
            emitters,
            sky: SkyPass::default(),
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
            let (wanted, baking) = (self.wanted.clone(), self.baking.emptied());
            let new = Self::after(Some(self), graph, scene, wanted, baking, &|_| ())?;
            let earlier = std::mem::replace(self, new);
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
        self.drawables.is_glossy = has_glossy_surfaces(&self.scene);
        if has_mirrors(&self.scene) != has_mirrors(&earlier) {
            self.mirrors = Mirrors::new(graph, &self.scene, &mut self.warnings)?;
            self.drawables.movables.forget();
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
            && scene.dressing.decals.paint_as(&self.scene.dressing.decals)
            && needs_probes(&scene) == needs_probes(&self.scene)
            && settings.volume_part() == self.settings.volume_part();
        let gi = (!keeps_volume).then(|| indirect_light(graph, &scene, &self.emitters, &settings, &baking));
        let gi = gi.transpose()?;
        if settings.compresses_textures != self.settings.compresses_textures {
            let textures = textures::upload_all(graph, &scene, &settings, &baking.cache, &mut self.warnings)?;
            self.drawables.materials = materials::upload(graph, &scene, &self.emitters, &textures)?;
            self.textures = textures;
        }
        if !keeps_bake || settings.geometry_part() != self.settings.geometry_part() {
            self.drawables.geometry = MeshStream::new(graph, &scene, baking.bake(), &settings)?;
            // A new atlas cannot tell which lights have changed since the last frame.
            self.shadows = ShadowAtlas::default();
            self.gi.iter_mut().for_each(|gi| gi.relight(&scene, graph.frame()));
        }
        if settings.has_cone_shadows != self.settings.has_cone_shadows {
            self.gi.iter_mut().for_each(|gi| gi.relight(&scene, graph.frame()));
        }
        if let Some(gi) = gi {
            graph.expect_other_passes();
            (self.gi, self.probes) = gi;
        }
        let warning = misses_the_sun(&scene, &wanted);
        self.warnings
            .extend(warning.filter(|now| Some(now) != misses_the_sun(&self.scene, &self.wanted).as_ref()));
        (self.scene, self.wanted, self.settings, self.baking) = (scene, wanted, settings, baking);
        Ok(())
    }

    /// Frees the volume and the shadow maps. There is no GI until [`RenderScene::configure`] brings it back.
    pub fn shed(&mut self) {
        (self.gi, self.shadows, self.settings.tier) = (None, ShadowAtlas::default(), GiTier::Off);
        self.camera.cut();
        self.drawables.movables.forget();
        self.sky = SkyPass::default();
        self.drawables.crowds = Default::default();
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
    let geometry = Geometry { scene: scene.clone(), emitters: emitters.clone(), baked };
    Ok((has_volume.then(|| VoxelGi::new(graph, geometry, settings, &baking.cache)).transpose()?, probes))
}
