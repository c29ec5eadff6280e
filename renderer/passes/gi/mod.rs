//! Voxel cone-traced indirect light. `docs/frame.md` walks through the stages.

mod clipmap;
mod residency;
mod screen;
mod uniforms;
mod wide;
mod window;

use std::sync::Arc;

use glam::{IVec3, UVec2, Vec3};

use super::Counters;
use super::shadows::Lights;
use crate::bake::Rim;
use crate::bake::voxels::{self, ChunkSource, Lattice};
use crate::gpu::{Bind, Format, Graph, Image, ImageDesc, shader_constants};
use crate::scene::{Scene, Shading};
use crate::settings::Tracer;
use crate::{GiTier, Output, Result, Settings};
use clipmap::{Arrival, Clipmap, POOL_WIDTH, run_pages};
use residency::{PAGE_ELEMENTS, Page, Resident};
use screen::{DIFFUSE_LIST, FRESH_LIST, GLOSSY_LIST, LIST_COUNT, LIST_ROW, Screen};
use uniforms::{LAMP_SAMPLES, LampSample, Level, Volume};
use voxels::{CHUNK_SIDE, CUT_BITS, EMPTY_CELL, FREE_SPACE_SHIFT, IS_LAMP, SEES_PARENT};
use wide::DenseVolume;
use window::{FADE_CELLS, Window};

/// Rougher surfaces trace no glossy cone, unless they are more metallic than the second.
const ROUGHEST_GLOSSY: f32 = 0.55;
const LEAST_METAL: f32 = 0.5;
/// A volume that starts dark traces this many times the usual bounce cones, and slows down over so many frames.
const FRESH_HASTE: f32 = 8.0;
const FRESH_FRAMES: f32 = 48.0;
/// Elements trace at least one cone for this many traced pixels, since a GPU that has time for a
/// large picture has time for them.
const PIXELS_PER_BOUNCE_CONE: u32 = 8;
/// Bounds what a quick turn of the camera can add to a frame's time.
const PIXELS_PER_SPARE_CONE: u32 = 6;
/// After this many frames of history, a pixel traces in every other frame.
const SETTLED_FRAMES: u32 = 24;
/// No pixel settles in a volume younger than this, or it would remember the dimmer light for longer.
const BUILDING_FRAMES: u32 = 96;

shader_constants!(constants:
    u32 = CUT_BITS, u32 = SEES_PARENT, u32 = FREE_SPACE_SHIFT, u32 = EMPTY_CELL, u32 = IS_LAMP, i32 = CHUNK_SIDE,
    u32 = POOL_WIDTH, u32 = PAGE_ELEMENTS, u32 = LAMP_SAMPLES, f32 = FADE_CELLS, f32 = ROUGHEST_GLOSSY, f32 = LEAST_METAL,
    u32 = DIFFUSE_LIST, u32 = FRESH_LIST, u32 = GLOSSY_LIST, u32 = LIST_COUNT, u32 = LIST_ROW,
);

pub fn glsl() -> String {
    [constants(), Page::glsl(), Arrival::glsl(), Level::glsl(), Volume::glsl(), LampSample::glsl()].concat()
}

/// Whether the volume's last level holds all of the scene, wherever the camera is.
pub fn holds_scene(scene: &Scene, settings: &Settings) -> bool {
    let lattice = Lattice { finest_m: settings.voxel_size_m };
    Window::around(Vec3::ZERO, lattice, settings.levels - 1, settings.volume_size, &scene.bounds)
        .holds_scene()
}

pub struct VoxelGi {
    clipmap: Clipmap,
    dense: Option<DenseVolume>,
    screen: Screen,
    /// Only where cones can leave the volume for baked light.
    rim: Option<Rim>,
    portals: Image,
    /// The last level's first chunk when the portals were filled.
    portals_at: Option<IVec3>,
    has_glossy_surfaces: bool,
    /// Frames since most of the volume was new.
    age: u32,
}

impl VoxelGi {
    pub fn new(graph: &mut Graph, source: ChunkSource, settings: &Settings) -> Result<Self> {
        let (levels, side) = (settings.levels, settings.volume_size);
        let portals = ImageDesc::flat(Format::R32G32B32A32_UINT, UVec2::new(side, 6 * side));
        let source = Arc::new(source);
        let has_rim = source.baked.is_some() && !holds_scene(&source.scene, settings);
        let rim = has_rim.then(|| Rim::new(source.clone(), levels - 1, side as i32 / CHUNK_SIDE));
        Ok(Self {
            has_glossy_surfaces: has_glossy_surfaces(&source.scene),
            clipmap: Clipmap::new(graph, source, levels, side)?,
            dense: (settings.tracer == Tracer::Wide)
                .then(|| DenseVolume::new(graph, levels, side))
                .transpose()?,
            screen: Screen::new(graph)?,
            rim,
            portals: graph.lasting_image("gi/portals", portals)?,
            portals_at: None,
            age: 0,
        })
    }

    /// Stages 1 to 3: scatters, lights and mipmaps. Returns the volume for [`VoxelGi::gather`].
    pub fn update(
        &mut self,
        graph: &mut Graph,
        settings: &Settings,
        (camera, size): (Vec3, UVec2),
        lights: &Lights<'_>,
        counters: &mut Counters,
    ) -> Result<Bind> {
        let arrivals = self.clipmap.scroll(graph, camera)?;
        let is_fresh = 2 * arrivals.element_count() > self.clipmap.residency.element_count();
        self.age = if is_fresh { 0 } else { self.age.saturating_add(1) };
        self.fill_portals(graph)?;
        let traced_pixels = size.element_product() / settings.pixel_block.pow(2);
        let volume = self.bind(graph, settings, camera, traced_pixels)?;

        self.clipmap.scatter(graph, &volume, &arrivals, counters)?;
        counters.voxels_lit += self.light(graph, &volume, lights, self.clipmap.arrived(&arrivals))?;

        let budget = self.hastened(settings.bounce_cones.max(traced_pixels / PIXELS_PER_BOUNCE_CONE));
        let Clipmap { residency, windows, source, .. } = &mut self.clipmap;
        if settings.tier == GiTier::Realtime {
            let pages = residency.next_traced(windows, graph.frame(), budget);
            counters.voxels_relit += run_pages(graph, "gi/bounce", &volume, &pages)?;
            run_pages(graph, "gi/publish", &volume, &pages)?;
        }
        let pages = residency.next_filtered(windows, graph.frame(), budget);
        for level in 1..settings.levels {
            let of_level: Vec<_> = pages.iter().filter(|page| page.place >> 24 == level).copied().collect();
            counters.voxels_filtered += run_pages(graph, "gi/mipmap", &volume, &of_level)?;
        }
        if let Some(dense) = &mut self.dense {
            dense.fill(graph, &volume, source.lattice, windows)?;
        }
        Ok(volume)
    }

    /// Lights new chunks, the coarsest first, since the finer ones start from their bounced light.
    fn light(
        &self,
        graph: &mut Graph,
        volume: &Bind,
        lights: &Lights<'_>,
        chunks: &[Resident],
    ) -> Result<u64> {
        let Clipmap { source, windows, .. } = &self.clipmap;
        let mut lit = 0;
        for level in (0..windows.len() as u32).rev() {
            // For each chunk, the number of lights that may reach it and then their indices.
            let (mut pages, mut lists) = (Vec::new(), Vec::new());
            for chunk in chunks.iter().filter(|chunk| chunk.key.level == level) {
                pages.extend(chunk.pages(windows, chunk.all(), lists.len() as u32));
                let reaching = lights.reaching(&chunk.key.bounds(source.lattice));
                lists.push(reaching.len() as u32);
                lists.extend(reaching);
            }
            if !pages.is_empty() {
                let bind = volume.clone().with(&lights.bind).buffer("light_lists", &graph.upload(&lists)?);
                lit += run_pages(graph, "gi/light", &bind, &pages)?;
            }
        }
        Ok(lit)
    }

    /// Stage 4. `inputs` are the volume, the G-buffer and the last frame's radiance.
    pub fn gather(
        &self,
        graph: &mut Graph,
        settings: &Settings,
        inputs: &Bind,
        size: UVec2,
    ) -> Result<Image> {
        let is_glossy = settings.reflections && self.has_glossy_surfaces;
        self.screen.gather(graph, settings, inputs, size, self.dense.as_ref(), is_glossy)
    }

    /// Draws one of the outputs that show the volume into `target`.
    pub fn inspect(
        graph: &mut Graph,
        settings: &Settings,
        inputs: &Bind,
        output: Output,
        target: &Image,
    ) -> Result<()> {
        let cost = screen::cost(graph, settings, target.size())?;
        let bind =
            inputs.clone().define("INSPECT", output as u32).image("cost", &cost).image("inspected", target);
        graph.compute("gi/inspect", bind).cover(target)
    }

    fn hastened(&self, cones: u32) -> u32 {
        (cones as f32 * (1.0 + (FRESH_HASTE - 1.0) * (1.0 - self.age as f32 / FRESH_FRAMES).max(0.0))) as u32
    }

    fn bind(&self, graph: &mut Graph, settings: &Settings, camera: Vec3, traced_pixels: u32) -> Result<Bind> {
        let (source, windows) = (&self.clipmap.source, &self.clipmap.windows);
        let mut volume = Volume {
            sky: source.scene.sky,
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
            spare_cones: self.hastened(traced_pixels / PIXELS_PER_SPARE_CONE),
            dense_unit: DenseVolume::unit(&source.scene),
            ..Volume::default()
        };
        for (level, window) in windows.iter().enumerate() {
            let corner =
                self.dense.as_ref().map_or(IVec3::ZERO, |dense| dense.corner(source.lattice, window));
            volume.levels[level] =
                Level::new(source, window, windows.get(level + 1).unwrap_or(window), camera, corner);
        }
        let mut bind = (self.clipmap.images().clone())
            .buffer("volume", &graph.upload(&[volume])?)
            .image("portals", &self.portals)
            .define("BLOCK", settings.pixel_block)
            .define("HAS_LAMPS", source.emitters.has_lamps());
        if source.emitters.has_lamps() {
            let (count, round) = (LAMP_SAMPLES as usize, graph.frame() as u32);
            let points = source.emitters.sample(source.rays(), camera, count, round, settings.voxel_size_m);
            let samples: Vec<_> = points.iter().map(|point| LampSample::new(point, camera)).collect();
            bind = bind.buffer("lamp_samples", &graph.upload(&samples)?);
        }
        Ok(bind)
    }

    fn fill_portals(&mut self, graph: &mut Graph) -> Result<()> {
        let (Some(rim), Some(top)) = (&mut self.rim, self.clipmap.windows.last()) else { return Ok(()) };
        if self.portals_at.replace(top.first_chunk) != Some(top.first_chunk) {
            graph.fill("gi/portals", &self.portals, &rim.portals(top.first_chunk))?;
        }
        self.clipmap.coming.last().iter().for_each(|soon| rim.expect(soon.first_chunk));
        Ok(())
    }
}

fn has_glossy_surfaces(scene: &Scene) -> bool {
    let is_glossy = |material: &crate::Material| {
        let texels = material
            .metallic_roughness_texture
            .map_or(&[[255; 4]][..], |id| &scene.textures[id.0 as usize].mips[0]);
        let share = |code: u8| f32::from(code) / 255.0;
        texels.iter().any(|texel| {
            material.roughness * share(texel[1]) < ROUGHEST_GLOSSY
                || material.metallic * share(texel[2]) > LEAST_METAL
        })
    };
    scene.shading == Shading::Pbr && scene.materials.iter().any(is_glossy)
}
