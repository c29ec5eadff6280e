//! The GI alone, in another engine: on its device, in its command buffer, from its G-buffer.
//!
//! Ask [`Requirements::of`] before making the device. Then make a [`Gi`], and in each frame call [`Gi::update`] and
//! [`Gi::record`]. `docs/embedding.md` walks through it, and `examples/own_engine.rs` is a whole renderer.
#![allow(unsafe_code)]

mod camera;
mod conventions;
mod frame;
mod passes;
mod requirements;

use std::sync::Arc;

use ash::vk;

use crate::gi::{self, Dressing, FrameCamera, GBuffer, Geometry, ScreenInputs, Volume, VoxelGi};
pub use crate::gpu::{Allocator, Host, MemoryBlock, MemoryRequest, MemoryUsage, SampledImage};
use crate::gpu::{Format, Graph, Image, ImageDesc};
use crate::passes::mirrors::Mirrors;
use crate::passes::movables::Movables;
use crate::passes::shadows::ConeLights;
use crate::passes::sky::{SkyMaps, SkyPass, SkyState};
use crate::scene::{Glows, Snapshot};
use crate::trace::Emitters;
use crate::{Cache, Error, GiTier, Gpu, Output, Result, Scene, Settings, View, World};
use camera::Lenses;
pub use conventions::{Conventions, NormalPacking, RoughnessPacking};
pub use frame::{Camera, Frame, Lighting};
pub use requirements::Requirements;

/// The text of `include/conelight.glsl`, with which forward and see-through surfaces look the GI up.
pub const GLSL: &str = include_str!("../../include/conelight.glsl");

/// Global illumination for a host's frames.
///
/// It never submits, waits or touches a queue. Drop it only when the device has finished all that it has recorded.
pub struct Gi {
    conventions: Conventions,
    wanted: Settings,
    cache: Cache,
    world: Snapshot,
    /// `None` before the first frame, and after one that has failed.
    lit: Option<Lit>,
    last: Option<Recorded>,
    lenses: Lenses,
    graph: Graph,
}

/// A scene on the device.
struct Lit {
    scene: Arc<Scene>,
    settings: Settings,
    gi: VoxelGi,
    movables: Movables,
    mirrors: Option<Mirrors>,
    lights: ConeLights,
    sky: SkyPass,
}

/// What the passes of a frame have read.
struct Recorded {
    camera: FrameCamera,
    gbuffer: GBuffer,
    previous_hdr: Image,
    volume: Volume,
    sky: (SkyState, SkyMaps),
    exposure: f32,
}

impl Recorded {
    fn inputs<'a>(&'a self, settings: &'a Settings) -> ScreenInputs<'a> {
        let Self { camera, gbuffer, previous_hdr, volume, sky: (sky, maps), .. } = self;
        ScreenInputs { settings, camera, gbuffer, volume, sky: sky.with(maps), previous_hdr }
    }
}

impl Gi {
    /// It lights an empty world until the first [`Gi::update`]. Of the settings only the `gi.` ones matter, and there is no bake.
    ///
    /// # Safety
    /// The host's objects must be valid, meet the [`Requirements`], and outlive it.
    pub unsafe fn new(
        host: Host<'_>,
        conventions: Conventions,
        settings: &Settings,
        cache: &Cache,
    ) -> Result<Self> {
        if let Some(problem) = conventions.problem() {
            return Err(Error::Input(format!("conventions.{problem}")));
        }
        if settings.tier != GiTier::Realtime {
            return Err(Error::Input("settings: only the realtime tier runs in another engine".into()));
        }
        // SAFETY: The caller has promised it.
        let gpu = unsafe { Gpu::of_host(host) }?;
        log::info!("GI runs on {}, {}", gpu.info().name, gpu.info().driver);
        let sources = crate::passes::shader_sources(None, cache)?;
        Ok(Self {
            graph: Graph::with_frames_in_flight(&gpu, sources, conventions.frames_in_flight as usize)?,
            wanted: Settings { use_bake: false, ..settings.clone() },
            cache: cache.clone(),
            world: World::default().snapshot(conventions.space)?,
            conventions,
            lit: None,
            last: None,
            lenses: Lenses::default(),
        })
    }

    /// Lights a world as it is now, from the next frame on. It is in the space of the [`Conventions`].
    pub fn update(&mut self, world: &mut World) -> Result<()> {
        world.snapshot(self.conventions.space).map(|snapshot| self.world = snapshot)
    }

    /// Records a frame's GI. It binds compute pipelines and their descriptor sets, and pushes constants.
    ///
    /// An [`Error::Input`] has recorded nothing. After any other error, submit the commands all the same; the light starts again.
    ///
    /// # Safety
    /// - `commands` is recording, outside a render pass, for a queue that can compute. It is submitted once, to the same queue
    ///   as all others, and in the order of these calls.
    /// - The commands of the call that lies [`Conventions::frames_in_flight`] back have finished.
    /// - The frame's images are as they say, and a barrier has made them visible to sampled reads in compute shaders.
    pub unsafe fn record(&mut self, commands: vk::CommandBuffer, frame: &Frame) -> Result<Lighting> {
        if commands == vk::CommandBuffer::null() {
            return Err(Error::Input("commands: it is null".into()));
        }
        frame.check(&self.conventions)?;
        let Snapshot { scene, controls, sky } = &self.world;
        let lens = camera::Projection::new(&frame.camera, frame.depth.size, &self.conventions, scene.origin)?;
        let graph = &mut self.graph;
        // SAFETY: The caller has promised it.
        unsafe { graph.begin_in(commands) }?;
        let last_exposure = self.last.take().map(|last| last.exposure);
        let (mut lit, is_new) = Lit::of(self.lit.take(), graph, scene, &self.wanted, &self.cache)?;
        let Lit { settings, gi, movables, mirrors, lights, sky: sky_pass, .. } = &mut lit;

        let sky = sky_pass.without_day(scene, *sky);
        let is_cut = frame.camera.is_cut || is_new || sky.has_plunged;
        let camera = self.lenses.advance(graph, &lens, sky.mean, is_cut)?;
        let sky_maps = sky_pass.render(graph, &sky, camera.frame.pixel_angle)?;
        let pose = scene.pose(0.0, controls, &View::at_origin());
        movables.update(graph, &pose.objects, |bounds| lens.may_show(bounds))?;
        if let Some(mirrors) = mirrors.as_ref().filter(|_| !movables.moved().is_empty()) {
            mirrors.follow(graph, movables)?;
        }
        lights.update(graph, &pose.lights, camera.frame.camera, movables.objects())?;
        // SAFETY: The caller has promised it.
        let (gbuffer, previous_hdr) =
            unsafe { passes::import(graph, &self.conventions, frame, &lens, &camera) }?;

        let dressing = Dressing { glows: &Glows::at(scene, 0.0), thicket: None };
        let volume = gi.update(
            graph,
            settings,
            &camera.frame,
            (movables.objects(), dressing),
            lights,
            sky.with(&sky_maps),
        )?;
        let recorded = Recorded {
            camera,
            gbuffer,
            previous_hdr,
            volume,
            sky: (sky, sky_maps),
            exposure: frame.exposure,
        };
        let settings =
            Settings { contact: settings.contact && frame.previous_color.is_some(), ..settings.clone() };
        let inputs = recorded.inputs(&settings);
        let indirect = gi.gather(graph, inputs)?;
        if let Some(mirrors) = mirrors.as_ref().filter(|_| settings.reflections && inputs.gbuffer.is_glossy) {
            mirrors.trace(graph, scene, inputs, lights, &indirect)?;
        }
        let [diffuse, glossy] = passes::export(graph, inputs, &indirect, frame.exposure)?;
        let exposures = [frame.exposure, last_exposure.unwrap_or(frame.exposure)];
        let froxels =
            frame.wants_froxels.then(|| passes::froxels(graph, inputs, self.conventions.space, exposures));
        let lighting = Lighting {
            diffuse: graph.lend(&diffuse)?,
            glossy: graph.lend(&glossy)?,
            froxels: froxels.map(|froxels| graph.lend(&froxels?)).transpose()?,
            sampler: graph.gpu().linear_sampler()?,
        };
        (self.lit, self.last) = (Some(lit), Some(recorded));
        Ok(lighting)
    }

    /// Records a picture of the volume, as `voxels`, `voxel-albedo`, `links`, `levels` or `steps` show it. It is 32-bit RGBA,
    /// with no exposure.
    ///
    /// # Safety
    /// The command buffer of the last [`Gi::record`] must still be recording, outside a render pass.
    pub unsafe fn record_debug_view(&mut self, output: Output) -> Result<SampledImage> {
        let Some((last, lit)) = self.last.as_ref().zip(self.lit.as_ref()) else {
            return Err(Error::Input("a debug view has to follow a frame".into()));
        };
        if !output.needs_volume() {
            return Err(Error::Input(
                "output: choose from voxels, voxel-albedo, links, levels and steps".into(),
            ));
        }
        let image = self
            .graph
            .image("gi/debug_view", ImageDesc::flat(Format::R32G32B32A32_SFLOAT, last.gbuffer.size()))?;
        gi::inspect(&mut self.graph, last.inputs(&lit.settings), output, &image)?;
        self.graph.lend(&image)
    }

    /// The memory that it holds on the device, uploads included.
    pub fn memory_bytes(&self) -> u64 {
        self.graph.gpu().memory().bytes("")
    }
}

impl Lit {
    /// Keeps what it can of an `earlier` one. Also returns whether its light starts from nothing.
    fn of(
        earlier: Option<Self>,
        graph: &mut Graph,
        scene: &Arc<Scene>,
        wanted: &Settings,
        cache: &Cache,
    ) -> Result<(Self, bool)> {
        let earlier = match earlier {
            Some(same) if Arc::ptr_eq(&same.scene, scene) => return Ok((same, false)),
            Some(mut relit) if scene.has_surfaces_of(&relit.scene) => {
                relit.gi.relight(scene, graph.frame());
                return Ok((Self { scene: scene.clone(), ..relit }, false));
            }
            other => other,
        };
        let (settings, mut warnings) = (wanted.fitted_to(scene), Vec::new());
        let geometry =
            Geometry { scene: scene.clone(), emitters: Arc::new(Emitters::new(scene)), baked: None };
        let kept = earlier
            .filter(|it| it.settings.volume_part() == settings.volume_part() && it.gi.can_follow(scene));
        let is_new = kept.is_none();
        let (gi, sky) = match kept {
            Some(Self { mut gi, sky, .. }) => {
                gi.edit(graph, geometry, &settings, cache).map(|()| (gi, sky))?
            }
            None => (VoxelGi::new(graph, geometry, &settings, cache)?, SkyPass::default()),
        };
        let (movables, mirrors) = (Movables::new(graph, scene)?, Mirrors::new(graph, scene, &mut warnings)?);
        warnings.iter().chain(scene.warnings()).for_each(|warning| log::warn!("{warning}"));
        log::debug!("the volume has {} levels of {} m voxels and up", settings.levels, settings.voxel_size_m);
        Ok((
            Self {
                scene: scene.clone(),
                settings,
                gi,
                movables,
                mirrors,
                lights: ConeLights::default(),
                sky,
            },
            is_new,
        ))
    }
}
