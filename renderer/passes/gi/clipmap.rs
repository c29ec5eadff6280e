//! The clipmap's textures, and the passes that scatter chunks into them.

use std::sync::Arc;

use glam::{UVec2, UVec3, Vec3};

use super::residency::{PAGE_ELEMENTS, Page, Residency, Resident};
use super::window::Window;
use crate::Result;
use crate::bake::Loader;
use crate::bake::voxels::{CHUNK_CELLS, CHUNK_SIDE, Chunk, ChunkKey, ChunkSource};
use crate::gpu::{Bind, Format, Graph, Image, ImageDesc, shader_struct};
use crate::passes::Counters;

pub const POOL_WIDTH: u32 = 2048;
/// Keeps each upload well within what a device lets a shader bind.
const CHUNKS_PER_PASS: usize = 256;
/// Chunks are loaded in the background once the camera is heading for them and this near.
const LOOK_AHEAD_CELLS: f32 = 12.0;

shader_struct! {
    /// A chunk that has scrolled in.
    pub struct Arrival {
        /// Where its first cell goes: a byte for X, a byte for Y, and two for Z.
        pub texel: u32,
        pub has_cells: u32,
        pub first_cell: u32,
        pub first_element: u32,
    }
}

pub struct Clipmap {
    pub source: Arc<ChunkSource>,
    loader: Loader<ChunkKey, Chunk>,
    /// From the finest level on. Empty before the first scroll.
    pub windows: Vec<Window>,
    /// Where they will be if the camera keeps its heading. Empty until it has moved.
    pub coming: Vec<Window>,
    pub residency: Residency,
    pool: Vec<Image>,
    levels: u32,
    side: u32,
    camera: Option<Vec3>,
    /// Every image of `volume.glsl`.
    images: Bind,
}

/// What a scroll brought in.
pub struct Arrivals {
    keys: Vec<ChunkKey>,
    chunks: Vec<(Arc<Chunk>, u32)>,
    /// The residents from this one on are new.
    first_resident: usize,
}

impl Arrivals {
    pub fn element_count(&self) -> u32 {
        self.chunks.iter().map(|(chunk, _)| chunk.elements.len() as u32).sum()
    }
}

impl Clipmap {
    pub fn new(graph: &mut Graph, source: Arc<ChunkSource>, levels: u32, side: u32) -> Result<Self> {
        let desc = ImageDesc::volume(Format::R32_UINT, UVec3::new(side, side, side * levels));
        let images = Bind::new()
            .image("cells", &graph.lasting_image("gi/cells", desc)?)
            .image("first_elements", &graph.lasting_image("gi/first_elements", desc)?)
            .define("SIDE", side)
            .define("LEVELS", levels)
            .define("HAS_BAKE", source.baked.is_some());
        let shared = source.clone();
        let loader = Loader::new("voxel loader", move |key| shared.chunk(key));
        Ok(Self {
            source,
            loader,
            windows: Vec::new(),
            coming: Vec::new(),
            residency: Residency::new(),
            pool: Vec::new(),
            levels,
            side,
            camera: None,
            images,
        })
    }

    pub fn images(&self) -> &Bind {
        &self.images
    }

    fn window(&self, camera: Vec3, level: u32) -> Window {
        Window::around(camera, self.source.lattice, level, self.side, &self.source.scene.bounds)
    }

    /// Moves the windows to the camera, and finds room for the chunks that this uncovers.
    pub fn scroll(&mut self, graph: &mut Graph, camera: Vec3) -> Result<Arrivals> {
        let windows: Vec<_> = (0..self.levels).map(|level| self.window(camera, level)).collect();
        let earlier = std::mem::replace(&mut self.windows, windows);
        self.residency.evict_outside(&self.windows);
        let has_moved = |new: &&Window| {
            earlier.get(new.level as usize).is_none_or(|old| old.first_chunk != new.first_chunk)
        };
        let is_new = |key: &ChunkKey| earlier.get(key.level as usize).is_none_or(|old| !old.contains(key.at));
        let keys: Vec<_> =
            self.windows.iter().filter(has_moved).flat_map(|window| window.keys()).filter(is_new).collect();
        let loaded = self.loader.take(&keys);
        let needed: u32 =
            loaded.iter().map(|chunk| (chunk.elements.len() as u32).next_multiple_of(PAGE_ELEMENTS)).sum();
        if self.pool.is_empty() {
            // A volume that can scroll needs room for busier places than its first.
            let can_scroll = !self.windows[0].holds_scene();
            self.grow_pool(
                graph,
                if can_scroll { (needed + needed / 2).max(self.side.pow(3) / 2) } else { needed },
            )?;
        }
        let (first_resident, mut chunks) = (self.residency.residents.len(), Vec::new());
        for (key, chunk) in keys.iter().zip(loaded) {
            let first = loop {
                match self.residency.admit(*key, &chunk) {
                    Some(first) => break first,
                    None => self.grow_pool(graph, needed.max(self.residency.capacity() / 2))?,
                }
            };
            chunks.push((chunk, first));
        }
        self.look_ahead(camera);
        Ok(Arrivals { keys, chunks, first_resident })
    }

    /// Adds room for `more` elements. Those in the pool keep their places and their light.
    fn grow_pool(&mut self, graph: &mut Graph, more: u32) -> Result<()> {
        let size = UVec2::new(POOL_WIDTH, (self.residency.capacity() + more).div_ceil(POOL_WIDTH));
        let mut smaller = std::mem::take(&mut self.pool).into_iter();
        for (name, format) in [
            ("elements", Format::R32G32B32A32_UINT),
            ("direct_light", Format::R32_UINT),
            ("bounced_light", Format::R32G32B32A32_SFLOAT),
            ("radiance", Format::R32G32_UINT),
        ] {
            let image = graph.lasting_image(&format!("gi/{name}"), ImageDesc::flat(format, size))?;
            smaller.next().map(|smaller| graph.copy("gi/grow", &smaller, &image)).transpose()?;
            self.images = std::mem::take(&mut self.images).image(name, &image);
            self.pool.push(image);
        }
        self.residency.grow_to(size.element_product());
        Ok(())
    }

    fn look_ahead(&mut self, camera: Vec3) {
        let Some(heading) = self.camera.replace(camera).and_then(|last| (camera - last).try_normalize())
        else {
            return;
        };
        let soon = |level: u32| {
            self.window(camera + heading * LOOK_AHEAD_CELLS * self.source.lattice.cell_m(level), level)
        };
        self.coming = (0..self.levels).map(soon).collect();
        let pairs =
            self.coming.iter().zip(&self.windows).filter(|(soon, now)| soon.first_chunk != now.first_chunk);
        self.loader.expect(pairs.flat_map(|(soon, now)| soon.keys().filter(|key| !now.contains(key.at))));
    }

    /// The chunks with elements that a scroll brought in.
    pub fn arrived(&self, arrivals: &Arrivals) -> &[Resident] {
        &self.residency.residents[arrivals.first_resident..]
    }

    /// Writes the chunks that have scrolled in, and nothing else.
    pub fn scatter(
        &self,
        graph: &mut Graph,
        volume: &Bind,
        arrivals: &Arrivals,
        counters: &mut Counters,
    ) -> Result<()> {
        let mut residents = self.arrived(arrivals).iter().peekable();
        for (keys, chunks) in
            arrivals.keys.chunks(CHUNKS_PER_PASS).zip(arrivals.chunks.chunks(CHUNKS_PER_PASS))
        {
            let (mut places, mut cells, mut elements, mut baked, mut pages) =
                (vec![], vec![], vec![], vec![], vec![]);
            for (key, (chunk, first_element)) in keys.iter().zip(chunks) {
                let texel = self.windows[key.level as usize].texel_of(key.at).as_uvec3();
                places.push(Arrival {
                    texel: texel.x | texel.y << 8 | (texel.z + key.level * self.side) << 16,
                    has_cells: chunk.cells.len() as u32,
                    first_cell: cells.len() as u32,
                    first_element: *first_element,
                });
                if let Some(resident) = residents.next_if(|resident| resident.key == *key) {
                    for page in resident.pages(&self.windows, resident.all(), 0) {
                        pages.push(Page { turn: elements.len() as u32 + page.first - first_element, ..page });
                    }
                }
                cells.extend_from_slice(&chunk.cells);
                elements.extend_from_slice(&chunk.elements);
                baked.extend_from_slice(&chunk.baked);
            }
            counters.voxels_scattered += (keys.len() * CHUNK_CELLS) as u64;
            let bind = (volume.clone())
                .buffer("arrivals", &graph.upload(&places)?)
                .buffer("new_cells", &graph.upload(&cells)?)
                .buffer("new_elements", &graph.upload(&elements)?)
                .buffer("new_baked", &graph.upload(&baked)?);
            let extent = UVec3::new(1, 1, keys.len() as u32) * CHUNK_SIDE as u32;
            graph.compute("gi/scatter_cells", bind.clone()).run(extent)?;
            run_pages(graph, "gi/scatter_elements", &bind, &pages)?;
        }
        Ok(())
    }
}

/// Runs a shader that includes `element.glsl`. Returns how many elements the pages have.
pub fn run_pages(graph: &mut Graph, name: &'static str, bind: &Bind, pages: &[Page]) -> Result<u64> {
    const MOST_IN_A_ROW: u32 = 32_768;
    let count = pages.len() as u32;
    if count > 0 {
        let rows = count.div_ceil(MOST_IN_A_ROW);
        let bind = bind.clone().buffer("pages", &graph.upload(pages)?).push(count);
        graph.compute(name, bind).run(UVec3::new(count.div_ceil(rows) * PAGE_ELEMENTS, rows, 1))?;
    }
    Ok(pages.iter().map(|page| u64::from(page.count)).sum())
}
