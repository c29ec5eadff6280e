//! Voxel cone-traced indirect light. `docs/frame.md` walks through the stages.

mod clipmap;
mod lighting;
mod objects;
mod patches;
mod residency;
mod rim;
mod screen;
mod sky_rescale;
mod temporal_gradient;
mod token_bucket;
mod uniforms;
pub(crate) mod voxelizer;
mod wide;
mod window;

use std::sync::Arc;

use glam::{IVec3, UVec2, Vec3};

use crate::gpu::{Bind, Format, Graph, Image, ImageDesc, shader_constants};
use crate::passes::Counters;
use crate::passes::movables::Movables;
use crate::passes::shadows::Lights;
use crate::scene::decals::Decal;
use crate::scene::{Bounds, Scene, Shading};
use crate::settings::Tracer;
use crate::trace::EmitterPoint;
use crate::{GiTier, Output, Result, Settings};
use clipmap::{Arrival, Clipmap, POOL_WIDTH, run_pages};
use lighting::Lighting;
use objects::{Changes, MAX_LAG_CELLS, ObjectVoxels};
use patches::{CellPatch, FencedChunk, IS_PATCHED};
use residency::{PAGE_SURFELS, Page};
use rim::Rim;
pub use screen::Canvas;
use screen::{DIFFUSE_LIST, FRESH_LIST, GLOSSY_LIST, LIST_COUNT, LIST_ROW, Screen};
use sky_rescale::SkyRescale;
use temporal_gradient::{Invalidation, STEADY_CELLS, TemporalGradient};
use token_bucket::TokenBucket;
use uniforms::{EMITTER_SAMPLES, EmitterSample, Level, Volume};
use voxelizer::{
    CASTS_NO_SHADOW, CHUNK_SIDE, CUT_BITS, EMPTY_CELL, FREE_SPACE_SHIFT, IS_EMITTER, SEES_PARENT,
};
use voxelizer::{Lattice, Voxelizer};
use wide::DenseVolume;
use window::{FADE_CELLS, Window};

/// Rougher surfaces trace no glossy cone, unless they are more metallic than the second.
const ROUGHEST_GLOSSY: f32 = 0.55;
const MIN_METAL: f32 = 0.5;
/// A volume that starts dark traces this many times the usual bounce cones, and slows down over so many frames.
const FRESH_RATE: f32 = 8.0;
const FRESH_FRAMES: f32 = 48.0;
/// Surfels trace at least one cone for this many traced pixels, since a GPU that has time for a
/// large picture has time for them.
const PIXELS_PER_BOUNCE_CONE: u32 = 8;
/// Where light changes, surfels trace up to this many more budgets of cones in a frame. They are
/// saved up: one in every so many frames, and so many at most.
const MAX_SPARE_BUDGETS: u32 = 3;
const FRAMES_PER_SPARE_BUDGET: u32 = 4;
const SAVED_BUDGETS: u32 = 64;
/// One surfel is lit again for this many traced pixels, if that is more than `gi.relight`.
const PIXELS_PER_RELIGHT: u32 = 4;
/// Bounds what a quick turn of the camera can add to a frame's time.
const PIXELS_PER_SPARE_CONE: u32 = 6;
/// After this many frames of history, a pixel traces in every other frame.
const SETTLED_FRAMES: u32 = 24;
/// No pixel settles in a volume younger than this, or it would remember the dimmer light for longer.
const BUILDING_FRAMES: u32 = 96;

shader_constants!(constants:
    u32 = CUT_BITS, u32 = SEES_PARENT, u32 = FREE_SPACE_SHIFT, u32 = EMPTY_CELL, u32 = IS_EMITTER, i32 = CHUNK_SIDE,
    u32 = POOL_WIDTH, u32 = PAGE_SURFELS, u32 = EMITTER_SAMPLES, f32 = FADE_CELLS, f32 = ROUGHEST_GLOSSY, f32 = MIN_METAL,
    u32 = DIFFUSE_LIST, u32 = FRESH_LIST, u32 = GLOSSY_LIST, u32 = LIST_COUNT, u32 = LIST_ROW,
    u32 = IS_PATCHED, u32 = CASTS_NO_SHADOW, i32 = STEADY_CELLS, f32 = MAX_LAG_CELLS,
);

pub fn glsl() -> String {
    let volume =
        [constants(), Page::glsl(), Arrival::glsl(), Level::glsl(), Volume::glsl(), EmitterSample::glsl()];
    volume.concat() + &CellPatch::glsl() + &FencedChunk::glsl() + &Invalidation::glsl()
}

/// Whether the volume's last level holds all of the scene, wherever the camera is.
pub fn holds_scene(scene: &Scene, settings: &Settings) -> bool {
    let lattice = Lattice { finest_m: settings.voxel_size_m };
    Window::around(Vec3::ZERO, lattice, settings.levels - 1, settings.volume_size, &scene.bounds)
        .holds_scene()
}

pub struct VoxelGi {
    clipmap: Clipmap,
    /// Only in a scene that has movable objects.
    objects: Option<ObjectVoxels>,
    lighting: Lighting,
    /// For the extra cones of chunks whose light has changed.
    spare_cones: TokenBucket,
    watch: TemporalGradient,
    /// The points on lamps that the watch aims at, which stay the same until a lamp moves.
    gradient_emitters: Vec<EmitterPoint>,
    dense: Option<DenseVolume>,
    screen: Screen,
    /// Only with a bake.
    rim: Option<Rim>,
    portals: Image,
    /// The last level's first chunk when the portals were filled.
    portals_at: Option<IVec3>,
    has_glossy_surfaces: bool,
    sky: Vec3,
    /// Only under a running day.
    drift: Option<SkyRescale>,
    /// Whether the screen's colours are what bounces. If a designer has altered bounces, they are not.
    trusts_screen: bool,
    /// Where the windows are centred, which is at the camera unless they are frozen.
    centre: Option<Vec3>,
    /// Frames since most of the volume was new.
    age: u32,
    forgets_light: bool,
}

impl VoxelGi {
    pub fn new(graph: &mut Graph, source: Voxelizer, settings: &Settings) -> Result<Self> {
        let (levels, side) = (settings.levels, settings.volume_size);
        let source = Arc::new(source);
        let rim =
            source.baked.is_some().then(|| Rim::new(source.clone(), levels - 1, side as i32 / CHUNK_SIDE));
        let squares = rim.as_ref().map_or(6, Rim::squares);
        let portals = ImageDesc::flat(Format::R32G32B32A32_UINT, UVec2::new(side, squares * side));
        let objects = &source.scene.objects;
        Ok(Self {
            has_glossy_surfaces: has_glossy_surfaces(&source.scene),
            sky: source.scene.sky,
            drift: source.scene.running_day().map(|_| SkyRescale::new(source.scene.sky)),
            trusts_screen: !source.scene.has_altered_bounces(),
            centre: None,
            objects: (!objects.is_empty())
                .then(|| ObjectVoxels::new(graph, objects, levels, settings.object_size_m))
                .transpose()?,
            lighting: Lighting::default(),
            spare_cones: TokenBucket::default(),
            watch: TemporalGradient::new(graph, levels, side)?,
            gradient_emitters: Vec::new(),
            dense: (settings.tracer == Tracer::Wide)
                .then(|| DenseVolume::new(graph, &source.scene, levels, side))
                .transpose()?,
            clipmap: Clipmap::new(graph, source, levels, side)?,
            screen: Screen::new(graph)?,
            rim,
            portals: graph.lasting_image("gi/portals", portals)?,
            portals_at: None,
            age: 0,
            forgets_light: false,
        })
    }

    /// Lights every surfel again, for a scene with the same surfaces.
    pub fn relight(&mut self, scene: &Scene, frame: u64) {
        (self.sky, self.trusts_screen) = (scene.sky, !scene.has_altered_bounces());
        self.has_glossy_surfaces = has_glossy_surfaces(scene);
        self.dense.iter_mut().for_each(|dense| dense.unit = DenseVolume::unit(scene));
        Lighting::mark_all_stale(&mut self.clipmap, frame);
        self.watch.advance(true, false);
    }

    /// Has the next frame light the volume as if it were new.
    pub fn forget_light(&mut self) {
        self.forgets_light = self.centre.is_some();
    }

    /// Takes the sky's mean radiance, for a sky that changes by itself.
    pub fn follow_sky(&mut self, sky: Vec3) {
        if self.centre.is_none() {
            self.drift.iter_mut().for_each(|drift| *drift = SkyRescale::new(sky));
        }
        if std::mem::replace(&mut self.sky, sky) != sky && self.age > 0 {
            self.watch.advance(true, false);
        }
    }

    /// Stages 1 to 3: scatters, lights and mipmaps. Returns the volume for [`VoxelGi::gather`].
    pub fn update(
        &mut self,
        graph: &mut Graph,
        settings: &Settings,
        (camera, size): (Vec3, UVec2),
        (lights, movables): (&Lights<'_>, &Movables),
        sky: &Bind,
        counters: &mut Counters,
    ) -> Result<Bind> {
        self.clipmap.extend_to(movables.extent());
        let centre = *self.centre.insert(self.centre.filter(|_| settings.is_frozen).unwrap_or(camera));
        let forgets = std::mem::take(&mut self.forgets_light);
        if forgets {
            self.clipmap.forget_light(graph, settings.tier == GiTier::Realtime)?;
        }
        let arrivals = self.clipmap.scroll(graph, centre)?;
        let is_fresh = forgets || 2 * arrivals.surfel_count() > self.clipmap.residency.surfel_count(|_| true);
        self.age = if is_fresh { 0 } else { self.age.saturating_add(1) };
        self.fill_portals(graph)?;
        let changes = match &mut self.objects {
            Some(objects) => objects.plan(graph, &mut self.clipmap, movables, &arrivals)?,
            None => Changes::default(),
        };
        let emitters = &self.clipmap.source.emitters;
        let has_lamp_moved = movables.moved().iter().any(|(object, _)| emitters.moves_with(*object as usize));
        if has_lamp_moved || self.gradient_emitters.is_empty() {
            self.gradient_emitters = self.lamp_points(movables, None, 0);
        }
        let has_changed = Lighting::mark_stale(&mut self.clipmap, lights, graph.frame())
            || changes.has_moved
            || has_lamp_moved;
        self.watch.advance(has_changed && !is_fresh, !arrivals.keys.is_empty());

        let traced_pixels = size.element_product() / settings.pixel_block.pow(2);
        let drifts = self.drift.as_mut().map_or([Vec3::ONE; 2], |drift| drift.advance(self.sky));
        let volume = self.bind(graph, settings, camera, traced_pixels, drifts)?.with(sky);
        let lamps = self.lamp_points(movables, Some(camera), graph.frame() as u32);
        let watched = with_lamps(graph, &volume, &self.gradient_emitters, camera)?;
        let volume = with_lamps(graph, &volume, &lamps, camera)?;

        self.clipmap.scatter(graph, &volume, &arrivals, counters)?;
        if let Some(objects) = &self.objects {
            objects.write(graph, &volume, &self.clipmap, &changes, counters)?;
        }
        let budget = settings.relight.max(traced_pixels / PIXELS_PER_RELIGHT);
        counters.voxels_lit += self.lighting.run(graph, &mut self.clipmap, &volume, lights, budget)?;
        if drifts[1] != Vec3::ONE {
            SkyRescale::scale_surfels(graph, &volume, &self.clipmap)?;
        }
        self.watch(graph, &watched, &changes.invalidations)?;
        let budget = self.at_fresh_rate(settings.bounce_cones.max(traced_pixels / PIXELS_PER_BOUNCE_CONE));
        self.bounce_and_filter(graph, &volume, settings.tier, budget, counters)?;
        if let Some(dense) = &mut self.dense {
            dense.fill(graph, &volume, self.clipmap.source.lattice, &self.clipmap.windows)?;
        }
        Ok(volume)
    }

    fn watch(&mut self, graph: &mut Graph, volume: &Bind, invalidations: &[Invalidation]) -> Result<()> {
        let Clipmap { residency, windows, .. } = &mut self.clipmap;
        residency.hurry(&self.watch.dirty(graph)?, graph.frame());
        let budget = self.watch.take_budget(self.age < BUILDING_FRAMES);
        let watched = residency.next_gradients(windows, graph.frame(), budget);
        self.watch.run(graph, volume, watched, invalidations)
    }

    fn bounce_and_filter(
        &mut self,
        graph: &mut Graph,
        volume: &Bind,
        tier: GiTier,
        budget: u32,
        counters: &mut Counters,
    ) -> Result<()> {
        let Clipmap { residency, windows, .. } = &mut self.clipmap;
        self.spare_cones.earn(budget / FRAMES_PER_SPARE_BUDGET, SAVED_BUDGETS * FRAMES_PER_SPARE_BUDGET);
        let spare =
            residency.dirty_count(graph.frame()).min(MAX_SPARE_BUDGETS * budget).min(self.spare_cones.left());
        self.spare_cones.spend(spare);
        let budget = budget + spare + residency.untraced_count();
        // The bake has no light for objects, so even the hybrid tier traces from them.
        let pages = residency.next_traced(windows, graph.frame(), budget, tier != GiTier::Realtime);
        counters.voxels_relit += run_pages(graph, "gi/bounce", volume, &pages)?;
        run_pages(graph, "gi/publish", volume, &pages)?;
        let mut pages = residency.next_filtered(windows, graph.frame(), budget);
        pages.sort_by_key(Page::level);
        for of_level in pages.chunk_by(|a, b| a.level() == b.level()) {
            counters.voxels_filtered += run_pages(graph, "gi/mipmap", volume, of_level)?;
        }
        Ok(())
    }

    /// Whether a surface in the box may take some of its light from beyond the volume.
    pub fn fades_in(&self, camera: Vec3, bounds: &Bounds) -> bool {
        let top = self.clipmap.top_window(self.centre.unwrap_or(camera));
        let inner_m = top.reach_m - FADE_CELLS * self.clipmap.source.lattice.cell_m(top.level);
        ((bounds.centre() - top.centre).abs() + bounds.size() / 2.0).cmpgt(inner_m).any()
    }

    fn lamp_points(&self, movables: &Movables, viewer: Option<Vec3>, round: u32) -> Vec<EmitterPoint> {
        let source = &self.clipmap.source;
        if !source.emitters.has_any() {
            return Vec::new();
        }
        let points = (EMITTER_SAMPLES as usize, round);
        source.emitters.sample(source.rays(), movables.poses(), viewer, points, source.lattice.finest_m)
    }

    /// RenderScene 4. `inputs` are the volume, the G-buffer and the last frame's radiance.
    pub fn gather(
        &self,
        graph: &mut Graph,
        settings: &Settings,
        inputs: &Bind,
        canvas: Canvas,
    ) -> Result<Image> {
        let is_glossy = settings.reflections && self.has_glossy_surfaces;
        let inputs = &inputs
            .clone()
            .define("CONTACT", settings.contact && self.trusts_screen && canvas.layer.is_none());
        self.screen.gather(graph, settings, inputs, canvas, self.dense.as_ref(), is_glossy)
    }

    /// Draws one of the outputs that show the volume into `target`.
    pub fn inspect(
        graph: &mut Graph,
        settings: &Settings,
        inputs: &Bind,
        output: Output,
        target: &Image,
    ) -> Result<()> {
        let cost = Canvas { size: target.size(), layer: None }.cost(graph, settings)?;
        let bind = inputs
            .clone()
            .define("INSPECT", output as u32)
            .define("IS_LAYER", false)
            .image("cost", &cost)
            .image("inspected", target);
        graph.compute("gi/inspect", bind.push(settings.shown_level)).cover(target)
    }

    fn at_fresh_rate(&self, cones: u32) -> u32 {
        (cones as f32 * (1.0 + (FRESH_RATE - 1.0) * (1.0 - self.age as f32 / FRESH_FRAMES).max(0.0))) as u32
    }

    fn bind(
        &self,
        graph: &mut Graph,
        settings: &Settings,
        camera: Vec3,
        traced_pixels: u32,
        [pixel_sky_scale, surfel_sky_scale]: [Vec3; 2],
    ) -> Result<Bind> {
        let (source, windows) = (&self.clipmap.source, &self.clipmap.windows);
        let mut volume = Volume {
            sky: self.sky,
            finest_m: settings.voxel_size_m,
            spread: 2.0 * (settings.cone_angle_deg.to_radians() / 2.0).tan(),
            cones: settings.cones,
            // While the bounces build up, pixels remember only the later half of what they saw.
            history_cones: ((self.age / 2 + 4).min(settings.history_frames) * settings.cones) as f32,
            settled_cones: if self.age < BUILDING_FRAMES {
                f32::MAX
            } else {
                (SETTLED_FRAMES * settings.cones) as f32
            },
            spare_cones: self.at_fresh_rate(traced_pixels / PIXELS_PER_SPARE_CONE),
            dense_unit: self.dense.as_ref().map_or(1.0, |dense| dense.unit),
            clock: TemporalGradient::clock(graph),
            has_recent_change: self.watch.has_recent_change().into(),
            pixel_sky_scale,
            surfel_sky_scale,
            ..Volume::default()
        };
        for (level, window) in windows.iter().enumerate() {
            let corner =
                self.dense.as_ref().map_or(IVec3::ZERO, |dense| dense.corner(source.lattice, window));
            volume.levels[level] = Level::new(
                (source.lattice, &self.clipmap.extent),
                window,
                windows.get(level + 1).unwrap_or(window),
                camera,
                corner,
            );
        }
        let bind = (self.clipmap.images().clone())
            .buffer("volume", &graph.upload(&[volume])?)
            .image("portals", &self.portals)
            .image("steady_since", self.watch.grid())
            .define("BLOCK", settings.pixel_block)
            .define("FOLLOWS_SKY", self.rim.is_some() && source.scene.day.is_some())
            .define("HAS_EMITTERS", source.emitters.has_any())
            .define("HAS_OBJECTS", self.objects.is_some());
        Ok(self.objects.iter().fold(bind, |bind, objects| bind.image("patches", objects.table())))
    }

    fn fill_portals(&mut self, graph: &mut Graph) -> Result<()> {
        let top = self.clipmap.windows.last().filter(|top| !top.holds_scene());
        let (Some(rim), Some(top)) = (&mut self.rim, top) else { return Ok(()) };
        if self.portals_at.replace(top.first_chunk) != Some(top.first_chunk) {
            graph.fill("gi/portals", &self.portals, &rim.portals(top.first_chunk))?;
        }
        self.clipmap.coming.last().iter().for_each(|soon| rim.expect(soon.first_chunk));
        Ok(())
    }
}

fn with_lamps(graph: &mut Graph, volume: &Bind, points: &[EmitterPoint], camera: Vec3) -> Result<Bind> {
    let samples: Vec<_> = points.iter().map(|point| EmitterSample::new(point, camera)).collect();
    Ok(volume.clone().buffer("emitter_samples", &graph.upload(&samples)?))
}

fn has_glossy_surfaces(scene: &Scene) -> bool {
    let is_glossy = |material: &crate::Material| {
        let texels = material
            .texture(crate::Slot::MetallicRoughness)
            .map_or(&[[255; 4]][..], |id| &scene.textures[id.0 as usize].mips[0]);
        let share = |code: u8| f32::from(code) / 255.0;
        texels.iter().any(|texel| {
            material.roughness * share(texel[1]) < ROUGHEST_GLOSSY
                || material.metallic * share(texel[2]) > MIN_METAL
        })
    };
    let paints_gloss = |decal: &Decal| {
        decal.roughness_map.is_some()
            || decal.roughness.is_some_and(|roughness| roughness < ROUGHEST_GLOSSY)
            || decal.metallic.is_some_and(|metallic| metallic > MIN_METAL)
    };
    scene.shading == Shading::Pbr
        && (scene.materials.iter().any(is_glossy) || scene.dressing.decals.all().iter().any(paints_gloss))
}
