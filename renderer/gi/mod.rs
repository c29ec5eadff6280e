//! Voxel cone-traced global illumination. `docs/gi.md` explains the method.
//!
//! It knows the renderer around it only through the types of `inputs.rs` and `camera.rs`. In each frame,
//! [`VoxelGi::update`] brings the [`Volume`] up to date, and [`VoxelGi::gather`] traces it from a G-buffer.

mod bounce;
mod camera;
mod clipmap;
mod demand;
mod denoise;
mod fixtures;
mod guide;
mod inputs;
mod lighting;
mod objects;
mod occluders;
mod patches;
mod photons;
mod residency;
mod rim;
mod screen;
mod sky_rescale;
mod temporal_gradient;
mod token_bucket;
mod volume;
mod voxelizer;
mod wide;
mod window;

use std::sync::Arc;

use glam::{UVec2, Vec3};

use crate::gpu::{Graph, Image, Push, bind, shader_declarations};
use crate::scene::{Bounds, Scene};
use crate::settings::Tracer;
use crate::{Cache, GiTier, Output, Progress, Result, Settings};
use bounce::Bounce;
pub use camera::{Frame, FrameCamera, Lens, NEAR_M};
use clipmap::Clipmap;
use demand::Demand;
use fixtures::Fixtures;
use guide::Guides;
pub use inputs::*;
use lighting::Lighting;
use objects::{Changes, MAX_LAG_CELLS, ObjectVoxels};
use rim::Rim;
use screen::Screen;
pub use screen::ScreenInputs;
use sky_rescale::SkyRescale;
use temporal_gradient::{Invalidation, TemporalGradient};
pub use volume::Volume;
use volume::{EmitterSamples, Level, VolumeUniforms};

use voxelizer::{ChunkKey, Lattice, Voxelizer};
use wide::DenseVolume;
use window::{FADE_CELLS, Window};

/// A volume that starts dark traces this many times the usual cones, and slows down over so many frames.
const FRESH_RATE: f32 = 8.0;
const FRESH_FRAMES: f32 = 48.0;
/// Surfels trace at least one cone for this many traced pixels, since a GPU that has time for a
/// large picture has time for them.
const PIXELS_PER_BOUNCE_CONE: u32 = 8;
/// One surfel is lit again for this many traced pixels, if that is more than `gi.relight`.
const PIXELS_PER_RELIGHT: u32 = 4;
/// After this many frames of history, a pixel traces in every other frame.
const SETTLED_FRAMES: u32 = 24;
/// No pixel settles in a volume younger than this, or it would remember the dimmer light for longer.
const BUILDING_FRAMES: u32 = 96;
/// The history that is left in a chunk which an edit has changed, and for how many frames. A mean that grew at once
/// would keep some of the old light for seconds, and new surfels have no earlier cone for the gradient to tell that by.
const EDITED_FRAMES: f32 = 2.0;
const SETTLING_FRAMES: u64 = 10;

shader_declarations! {
    mod camera, voxelizer, residency, clipmap, guide, lighting, objects, occluders, patches, photons, temporal_gradient, volume, screen;
    const FADE_CELLS, MAX_LAG_CELLS, MAX_GLOSSY_ROUGHNESS, MIN_GLOSSY_METALLIC;
}

/// Whether the volume's last level holds all that is in `bounds`, wherever the camera is.
pub fn holds(bounds: &Bounds, settings: &Settings) -> bool {
    let lattice = Lattice { finest_m: settings.voxel_size_m };
    Window::around(Vec3::ZERO, lattice, settings.levels - 1, settings.volume_size, bounds).holds_scene()
}

/// Makes the voxels of every chunk and level, and keeps them in the cache. Returns how many surfels
/// they have. Without this, the renderer makes each chunk when the camera first nears it.
pub fn precompute_voxels(
    scene: &Arc<Scene>,
    settings: &Settings,
    cache: &Cache,
    progress: Progress<'_>,
) -> usize {
    let settings = settings.fitted_to(scene);
    let geometry = Geometry {
        scene: scene.clone(),
        emitters: Arc::new(crate::trace::Emitters::new(scene)),
        baked: None,
    };
    Voxelizer::new(geometry, Lattice { finest_m: settings.voxel_size_m }, cache.clone())
        .make_all(settings.levels, progress)
}

pub struct VoxelGi {
    clipmap: Clipmap,
    /// Only for geometry with movable objects.
    objects: Option<ObjectVoxels>,
    lighting: Lighting,
    bounce: Bounce,
    demand: Demand,
    guides: Guides,
    gradient: TemporalGradient,
    /// The points on emitters that the gradient's cones aim at, which stay the same until an emitter moves.
    gradient_emitters: EmitterSamples,
    fixtures: Fixtures,
    /// Only for the wide tracer.
    dense: Option<DenseVolume>,
    screen: Screen,
    rim: Rim,
    /// The sky's mean radiance.
    sky: Vec3,
    /// Only under a sky that changes by itself.
    sky_rescale: Option<SkyRescale>,
    /// Whether the screen's colours are what bounces. If a designer has altered bounces, they are not.
    trusts_screen: bool,
    /// Where the windows are centred, which is at the camera unless they are frozen.
    centre: Option<Vec3>,
    /// Frames since most of the volume was new.
    age: u32,
    /// The chunks that edits have changed lately, and in which frames.
    edited: Vec<(ChunkKey, u64)>,
}

impl VoxelGi {
    pub fn new(graph: &mut Graph, geometry: Geometry, settings: &Settings, cache: &Cache) -> Result<Self> {
        let (levels, side, scene) = (settings.levels, settings.volume_size, geometry.scene.clone());
        let (voxelizer, objects, rim) = voxels_of(graph, geometry, settings, cache)?;
        Ok(Self {
            objects,
            lighting: Lighting::default(),
            bounce: Bounce::default(),
            demand: Demand::new(graph, levels, side)?,
            guides: Guides::new(graph, levels)?,
            gradient: TemporalGradient::new(graph, levels, side)?,
            gradient_emitters: EmitterSamples::default(),
            fixtures: Fixtures::default(),
            dense: (settings.tracer == Tracer::Wide)
                .then(|| DenseVolume::new(graph, &scene, levels, side))
                .transpose()?,
            screen: Screen::new(graph)?,
            rim,
            clipmap: Clipmap::new(graph, voxelizer, levels, side)?,
            sky: scene.sky,
            sky_rescale: scene.running_day().map(|_| SkyRescale::default()),
            trusts_screen: !scene.has_altered_bounces(),
            centre: None,
            age: 0,
            edited: Vec::new(),
        })
    }

    /// Whether [`VoxelGi::edit`] can take it to a scene with no bake, under settings with the same volume.
    pub fn can_follow(&self, scene: &Scene) -> bool {
        let Voxelizer { scene: own, baked, .. } = &*self.clipmap.voxelizer;
        baked.is_none()
            && own.origin == scene.origin
            && own.running_day().is_some() == scene.running_day().is_some()
            && own.dressing.decals.paint_as(&scene.dressing.decals)
    }

    /// Takes other surfaces. Only the chunks that differ are made again, and all light stays for new cones to correct.
    /// After an error all is as it was.
    pub fn edit(
        &mut self,
        graph: &mut Graph,
        geometry: Geometry,
        settings: &Settings,
        cache: &Cache,
    ) -> Result<()> {
        let (voxelizer, objects, rim) = voxels_of(graph, geometry, settings, cache)?;
        let earlier = std::mem::replace(&mut self.objects, objects);
        self.clipmap.replace_voxelizer(voxelizer.clone(), |key| {
            earlier.as_ref().is_some_and(|it| it.has_patched(key))
        });
        (self.rim, self.fixtures, self.gradient_emitters) =
            (rim, Fixtures::default(), EmitterSamples::default());
        self.relight(&voxelizer.scene, graph.frame());
        Ok(())
    }

    /// Lights every surfel again, for a scene with the same surfaces.
    pub fn relight(&mut self, scene: &Scene, frame: u64) {
        (self.sky, self.trusts_screen) = (scene.sky, !scene.has_altered_bounces());
        self.dense.iter_mut().for_each(|dense| dense.unit = DenseVolume::unit(scene));
        Lighting::mark_all_stale(&mut self.clipmap, frame);
        self.gradient.advance(true, false);
    }

    /// Scrolls the clipmap to the camera, voxelizes what has moved, and lights the surfels.
    pub fn update(
        &mut self,
        graph: &mut Graph,
        settings: &Settings,
        frame: &Frame,
        (objects, Dressing { glows, thicket }): (Objects<'_>, Dressing<'_>),
        lights: &dyn Lights,
        sky: Sky<'_>,
    ) -> Result<Volume> {
        if std::mem::replace(&mut self.sky, sky.mean) != sky.mean
            && self.age > 0
            && self.sky_rescale.is_none()
        {
            self.gradient.advance(true, false);
        }
        let forgets = sky.has_plunged && self.centre.is_some();
        if forgets {
            self.clipmap.forget_light(graph, settings.tier == GiTier::Realtime)?;
        }
        self.demand.prioritise(graph, &mut self.clipmap)?;
        self.clipmap.extend_to(objects.extent);
        let centre = *self.centre.insert(self.centre.filter(|_| settings.is_frozen).unwrap_or(frame.camera));
        let arrivals = self.clipmap.scroll(graph, centre)?;
        let is_fresh = forgets || 2 * arrivals.surfel_count() > self.clipmap.residency.surfel_count(|_| true);
        self.age = if is_fresh { 0 } else { self.age.saturating_add(1) };
        self.rim.follow(graph, &self.clipmap)?;
        let mut changes = match &mut self.objects {
            Some(voxels) => voxels.plan(graph, &mut self.clipmap, objects, frame.camera, &arrivals)?,
            None => Changes::default(),
        };
        let voxelizer = self.clipmap.voxelizer.clone();
        self.clipmap.residency.mark_dirty(&arrivals.edited, graph.frame());
        self.edited.retain(|(_, since)| graph.frame() < since + SETTLING_FRAMES);
        self.edited.extend(arrivals.edited.iter().map(|key| (*key, graph.frame())));
        changes.invalidations.extend(self.edited.iter().filter_map(|(key, _)| {
            let window = &self.clipmap.windows[key.level as usize];
            Invalidation::new(&key.bounds(voxelizer.lattice), EDITED_FRAMES, voxelizer.lattice, window)
        }));
        let has_emitter_moved = self.fixtures.note_glows(glows)
            | self.fixtures.update(&voxelizer, objects, lights, graph.frame())
            || objects.moved.iter().any(|(object, _)| voxelizer.emitters.moves_with(*object as usize));
        if has_emitter_moved || self.gradient_emitters.samples.is_empty() {
            self.gradient_emitters = self.fixtures.samples(&voxelizer, objects, glows, None, 0);
        }
        let is_stale = Lighting::mark_stale(&mut self.clipmap, lights, graph.frame());
        let has_changed = is_stale || changes.has_moved || has_emitter_moved;
        self.gradient.advance(has_changed && !is_fresh, !arrivals.keys.is_empty());

        let traced_pixels = frame.size.element_product() as u32 / settings.pixel_block.pow(2);
        let sky_scales = self.sky_rescale.as_mut().map_or([Vec3::ONE; 2], |it| it.advance(sky.mean));
        let uniforms = self.uniforms(graph, settings, frame.camera, traced_pixels, sky_scales);
        let points =
            self.fixtures.samples(&voxelizer, objects, glows, Some(frame.camera), graph.frame() as u32);
        let volume =
            Volume { thicket: thicket.cloned(), ..self.volume(graph, uniforms, &points, frame.camera)? };

        self.guides.refresh(graph)?;
        self.clipmap.scatter(graph, &volume, &arrivals)?;
        self.objects.iter().try_for_each(|voxels| voxels.write(graph, &volume, &self.clipmap, &changes))?;
        let budget = settings.relight.max(traced_pixels / PIXELS_PER_RELIGHT);
        self.lighting.run(graph, &mut self.clipmap, &volume, (lights, &self.fixtures), budget)?;
        if self.sky_rescale.is_some() {
            sky_rescale::scale_surfels(graph, &volume, &self.clipmap, sky_scales[1] != Vec3::ONE)?;
        }
        let emitters = self.gradient_emitters.upload(graph, frame.camera)?;
        let repeatable = Volume { emitters, ..volume.clone() };
        if self.objects.is_some() || !self.edited.is_empty() {
            temporal_gradient::invalidate(graph, &volume, &changes.invalidations)?;
        }
        self.gradient.measure(graph, &mut self.clipmap, &repeatable, sky, self.age < BUILDING_FRAMES)?;
        let budget = self.at_fresh_rate(settings.bounce_cones.max(traced_pixels / PIXELS_PER_BOUNCE_CONE));
        let has_moving_emitter = points.samples.iter().any(|sample| sample.step_m > 0.0);
        self.bounce.run(
            graph,
            &mut self.clipmap,
            &volume,
            sky,
            settings.tier,
            (budget, has_moving_emitter),
        )?;
        self.dense.iter_mut().try_for_each(|dense| dense.fill(graph, &volume, &self.clipmap))?;
        Ok(volume)
    }

    /// Traces cones from the surfaces of a G-buffer, and denoises what they see.
    pub fn gather(&self, graph: &mut Graph, inputs: ScreenInputs<'_>) -> Result<IndirectLight> {
        self.screen.gather(graph, inputs, self.dense.as_ref(), self.trusts_screen)
    }

    /// Whether a surface in the box may take some of its light from beyond the volume.
    pub fn fades_in(&self, camera: Vec3, bounds: &Bounds) -> bool {
        let top = self.clipmap.top_window(self.centre.unwrap_or(camera));
        let inner = top.unfaded(self.clipmap.voxelizer.lattice);
        inner.union(bounds) != inner
    }

    fn at_fresh_rate(&self, cones: u32) -> u32 {
        (cones as f32 * (1.0 + (FRESH_RATE - 1.0) * (1.0 - self.age as f32 / FRESH_FRAMES).max(0.0))) as u32
    }

    fn uniforms(
        &self,
        graph: &Graph,
        settings: &Settings,
        camera: Vec3,
        traced_pixels: u32,
        [pixel_sky_scale, surfel_sky_scale]: [Vec3; 2],
    ) -> VolumeUniforms {
        let is_building_up = self.age < BUILDING_FRAMES;
        let mut uniforms = VolumeUniforms {
            sky: self.sky,
            finest_m: settings.voxel_size_m,
            spread: 2.0 * (settings.cone_angle_deg.to_radians() / 2.0).tan(),
            cones: settings.cones,
            // While the bounces build up, pixels remember only the later half of what they saw.
            history_cones: ((self.age / 2 + 4).min(settings.history_frames) * settings.cones) as f32,
            settled_cones: if is_building_up { f32::MAX } else { (SETTLED_FRAMES * settings.cones) as f32 },
            // A quick turn of the camera at most doubles the cones.
            spare_cones: traced_pixels,
            dense_unit: self.dense.as_ref().map_or(1.0, |dense| dense.unit),
            clock: TemporalGradient::clock(graph),
            has_recent_change: self.gradient.has_recent_change().into(),
            pixel_sky_scale,
            keeps_bake: (settings.tier == GiTier::Hybrid).into(),
            surfel_sky_scale,
            ..VolumeUniforms::default()
        };
        for (level, window) in uniforms.levels.iter_mut().zip(&self.clipmap.windows) {
            let corner =
                self.dense.as_ref().map(|dense| dense.corner(self.clipmap.voxelizer.lattice, window));
            *level = Level::new(&self.clipmap, window, camera, corner.unwrap_or_default());
        }
        uniforms
    }

    fn volume(
        &self,
        graph: &mut Graph,
        uniforms: VolumeUniforms,
        points: &EmitterSamples,
        camera: Vec3,
    ) -> Result<Volume> {
        Ok(Volume {
            uniforms: graph
                .upload(&[VolumeUniforms { fixture_boxes: points.boxes.len() as u32, ..uniforms }])?,
            emitters: points.upload(graph, camera)?,
            clipmap: self.clipmap.images.clone(),
            objects: self
                .objects
                .as_ref()
                .map(|objects| objects.bindings(graph, &self.clipmap))
                .transpose()?,
            thicket: None,
            guides: self.guides.clone(),
            portals: self.rim.portals.clone(),
            steady_since: self.gradient.steady_since.clone(),
            follows_sky: self.rim.follows_sky(),
            has_emitters: !points.samples.is_empty(),
            has_fixtures: self.fixtures.has_had_any,
            demand: self.demand.counts.clone(),
        })
    }
}

/// All that follows from the surfaces.
fn voxels_of(
    graph: &mut Graph,
    geometry: Geometry,
    settings: &Settings,
    cache: &Cache,
) -> Result<(Arc<Voxelizer>, Option<ObjectVoxels>, Rim)> {
    let voxelizer =
        Arc::new(Voxelizer::new(geometry, Lattice { finest_m: settings.voxel_size_m }, cache.clone()));
    let objects = &voxelizer.scene.objects;
    let objects = (!objects.is_empty())
        .then(|| ObjectVoxels::new(graph, objects, settings.levels, settings.object_size_m));
    let rim = Rim::new(graph, voxelizer.clone(), settings.levels - 1, settings.volume_size)?;
    Ok((voxelizer.clone(), objects.transpose()?, rim))
}

/// About the device memory that it takes for a picture of `size`, in a furnished level.
pub fn usual_bytes(settings: &Settings, size: UVec2) -> u64 {
    const CELL_BYTES: u64 = 8;
    /// Such a level has about a surfel for each cell of one of its levels, with a word of detail.
    const SURFEL_BYTES: u64 = 52;
    const TRACED_PIXEL_BYTES: u64 = 11 * 16;
    let (cells, pixels) = (u64::from(settings.volume_size).pow(3), size.as_u64vec2().element_product());
    u64::from(settings.levels) * (cells * CELL_BYTES + guide::LEVEL_BYTES)
        + cells * SURFEL_BYTES
        + pixels * TRACED_PIXEL_BYTES / u64::from(settings.pixel_block.pow(2))
}

/// Draws one of the outputs that show the volume into `inspected`. It comes after [`VoxelGi::gather`].
pub fn inspect(graph: &mut Graph, inputs: ScreenInputs<'_>, output: Output, inspected: &Image) -> Result<()> {
    let ScreenInputs { settings, camera, gbuffer, volume, sky, .. } = inputs;
    let grid = screen::Grid::new(settings, gbuffer);
    let cost = (output == Output::Steps).then(|| grid.cost(graph)).transpose()?;
    let level = (!matches!(output, Output::Steps | Output::Levels)).then_some(Push(settings.shown_level));
    let bindings =
        bind![..camera, ..gbuffer, ..volume, ..sky, ..grid, cost, inspected, level, INSPECT = output as u32];
    graph.compute("gi/inspect", bindings).cover(inspected)
}
