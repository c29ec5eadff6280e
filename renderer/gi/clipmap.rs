//! The clipmap's textures, and the passes that scatter chunks into them.

use std::sync::Arc;

use glam::{IVec3, UVec2, UVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::residency::{Owner, PAGE_SURFELS, Page, Pages, Residency, Resident};
use super::volume::Volume;
use super::voxelizer::{CHUNK_CELLS, CHUNK_SIDE, Chunk, ChunkKey, Surfel, Voxelizer};
use super::window::Window;
use crate::Result;
use crate::gpu::{
    BindGroup, Bindings, Buffer, Format, Graph, Image, ImageDesc, bind, shader_declarations, shader_struct,
};
use crate::prefetch::Prefetcher;
use crate::scene::Bounds;

pub const POOL_WIDTH: u32 = 2048;
const SCATTER_LABEL: &str = "gi/scatter_elements";
/// Keeps each upload well within what a device lets a shader bind.
const CHUNKS_PER_PASS: usize = 256;
/// Chunks are loaded in the background once the camera is heading for them and this near.
const LOOK_AHEAD_CELLS: f32 = 12.0;
/// At its present speed it must also get there in so many frames. It has often turned away by then.
const LOOK_AHEAD_FRAMES: f32 = 45.0;

shader_struct! {
    /// A chunk that has scrolled in.
    pub struct Arrival {
        /// Where its first cell goes, packed as [`Window::packed_texel`] does it.
        pub texel: u32,
        pub has_cells: u32,
        pub first_cell: u32,
        pub first_surfel: u32,
    }
}

shader_declarations!(const POOL_WIDTH; struct Arrival;);

/// The images of the pool, which have a texel for each surfel: the name in `volume.glsl`, that in captures, and
/// the format. The last two are only for a sky that changes by itself.
const POOL: [(&str, &str, Format); 7] = [
    ("surfels", "gi/elements", Format::R32G32B32A32_UINT),
    ("direct_light", "gi/direct_light", Format::R32_UINT),
    ("bounced_light", "gi/bounced_light", Format::R32G32B32A32_SFLOAT),
    ("radiance", "gi/radiance", Format::R32G32_UINT),
    ("gradient_samples", "gi/gradient_samples", Format::R32_SFLOAT),
    ("bounced_shares", "gi/bounced_shares", Format::R32_SFLOAT),
    ("radiance_shares", "gi/radiance_shares", Format::R32_SFLOAT),
];
const BOUNCED_LIGHT: usize = 2;

#[derive(Clone)]
pub struct ClipmapImages {
    cells: Image,
    first_surfels: Image,
    /// As [`POOL`] lists them. There are none before the first scroll.
    pool: Vec<Image>,
    /// There is none until a surfel has detail.
    details: Option<Buffer>,
    levels: u32,
    side: u32,
    sky_changes: bool,
    has_bake: bool,
    pub has_panes: bool,
}

impl BindGroup for ClipmapImages {
    fn add_to(&self, all: &mut Bindings) {
        let Self { cells, first_surfels, pool, details, levels, side, sky_changes, has_bake, has_panes } =
            self;
        bind!(@ all cells,
            first_surfels,
            details,
            HAS_DETAILS = details.is_some(),
            HAS_PANES = *has_panes && details.is_some(),
            LEVELS = levels,
            SIDE = side,
            SKY_CHANGES = sky_changes,
            HAS_BAKE = has_bake);
        POOL.iter().zip(pool).for_each(|((name, ..), image)| all.add(name, image));
    }
}

pub struct Clipmap {
    pub voxelizer: Arc<Voxelizer>,
    loader: Prefetcher<ChunkKey, Chunk>,
    /// From the finest level on. Empty before the first scroll.
    pub windows: Vec<Window>,
    /// Where they will be if the camera keeps its heading. Empty until it has moved.
    pub coming: Vec<Window>,
    pub residency: Residency,
    /// The bounds of all that the windows have to hold.
    pub extent: Bounds,
    /// The chunks in the windows, each with its first surfel.
    held: FxHashMap<ChunkKey, (Arc<Chunk>, u32)>,
    /// Those that the next scroll has to write again, each with whether an edit has changed it.
    outdated: Vec<(ChunkKey, bool)>,
    camera: Option<Vec3>,
    pub images: ClipmapImages,
}

/// What a scroll brought in.
pub struct Arrivals {
    pub keys: Vec<ChunkKey>,
    chunks: Vec<(Arc<Chunk>, Room)>,
    /// Those of them that an edit has changed.
    pub edited: Vec<ChunkKey>,
    /// What those that have not scrolled in were before, each with its first surfel.
    replaced: FxHashMap<ChunkKey, (Arc<Chunk>, u32)>,
}

/// Where some surfels start in the pool, and where their details do.
#[derive(Clone, Copy)]
pub struct Room {
    pub surfels: u32,
    details: u32,
}

/// Surfels that an object has in a chunk, and where they go in the pool.
pub struct NewSurfels {
    pub key: ChunkKey,
    pub room: Room,
    pub surfels: Vec<Surfel>,
    pub details: Vec<u32>,
}

impl Arrivals {
    /// Of those that have scrolled in.
    pub fn surfel_count(&self) -> u32 {
        let new = self.keys.iter().zip(&self.chunks).filter(|(key, _)| !self.replaced.contains_key(key));
        new.map(|(_, (chunk, _))| chunk.surfels.len() as u32).sum()
    }

    /// For each surfel of a chunk, where the pool has one at the same place whose light it can start from, or `u32::MAX`.
    fn forerunners(&self, key: &ChunkKey, chunk: &Chunk) -> Vec<u32> {
        let earlier =
            self.replaced.get(key).into_iter().flat_map(|(chunk, first)| chunk.surfels.iter().zip(*first..));
        let places =
            FxHashMap::from_iter(earlier.map(|(surfel, index)| ((surfel.place, surfel.normal), index)));
        chunk
            .surfels
            .iter()
            .map(|surfel| places.get(&(surfel.place, surfel.normal)).copied().unwrap_or(u32::MAX))
            .collect()
    }
}

fn loader_of(voxelizer: Arc<Voxelizer>) -> Prefetcher<ChunkKey, Chunk> {
    Prefetcher::new("voxel loader", move |key| voxelizer.chunk(key))
}

fn has_panes(voxelizer: &Voxelizer) -> bool {
    voxelizer.scene.materials.iter().any(crate::Material::is_translucent)
}

impl Clipmap {
    pub fn new(graph: &mut Graph, voxelizer: Arc<Voxelizer>, levels: u32, side: u32) -> Result<Self> {
        let desc = ImageDesc::volume(Format::R32_UINT, UVec3::new(side, side, side * levels));
        let images = ClipmapImages {
            cells: graph.lasting_image("gi/cells", desc)?,
            first_surfels: graph.lasting_image("gi/first_elements", desc)?,
            pool: Vec::new(),
            details: None,
            levels,
            side,
            sky_changes: voxelizer.scene.running_day().is_some(),
            has_bake: voxelizer.baked.is_some(),
            has_panes: has_panes(&voxelizer),
        };
        Ok(Self {
            extent: voxelizer.scene.bounds,
            held: FxHashMap::default(),
            outdated: Vec::new(),
            loader: loader_of(voxelizer.clone()),
            voxelizer,
            windows: Vec::new(),
            coming: Vec::new(),
            residency: Residency::new(),
            camera: None,
            images,
        })
    }

    /// Takes the voxels of an edited scene. The next scroll writes the chunks that differ, and those that objects have `patched`.
    pub fn replace_voxelizer(&mut self, voxelizer: Arc<Voxelizer>, patched: impl Fn(&ChunkKey) -> bool) {
        let (earlier, keys) =
            (&self.voxelizer, Vec::from_iter(self.windows.iter().flat_map(|window| window.keys())));
        let differs: Vec<_> = keys.par_iter().map(|&key| !voxelizer.agrees_on(earlier, key)).collect();
        let waiting = FxHashMap::from_iter(self.outdated.drain(..));
        for (key, differs) in keys.into_iter().zip(differs) {
            let is_due = differs || patched(&key) || waiting.contains_key(&key);
            self.outdated.extend(is_due.then(|| (key, differs || waiting.get(&key) == Some(&true))));
        }
        self.residency.evict(|resident| resident.owner.is_some());
        (self.extent, self.images.has_panes) = (voxelizer.scene.bounds, has_panes(&voxelizer));
        (self.loader, self.voxelizer) = (loader_of(voxelizer.clone()), voxelizer);
    }

    fn window(&self, camera: Vec3, level: u32) -> Window {
        Window::around(camera, self.voxelizer.lattice, level, self.images.side, &self.extent)
    }

    /// Follows objects out of the scene's bounds, unless that would cost a scene with no bake its far parts.
    pub fn extend_to(&mut self, extent: &Bounds) {
        let holds = |bounds| {
            Window::around(
                Vec3::ZERO,
                self.voxelizer.lattice,
                self.images.levels - 1,
                self.images.side,
                bounds,
            )
            .holds_scene()
        };
        if self.voxelizer.baked.is_some() || holds(extent) || !holds(&self.extent) {
            self.extent = *extent;
        }
    }

    /// Has all surfels lit again at once. With `bounces`, their bounced light starts from nothing.
    pub fn forget_light(&mut self, graph: &mut Graph, bounces: bool) -> Result<()> {
        self.residency.residents.iter_mut().for_each(Resident::forget_light);
        self.images
            .pool
            .get(BOUNCED_LIGHT)
            .filter(|_| bounces)
            .map_or(Ok(()), |image| graph.clear("gi/forget", image))
    }

    pub fn top_window(&self, camera: Vec3) -> Window {
        self.window(camera, self.images.levels - 1)
    }

    /// Moves the windows to the camera, and finds room for the chunks that this uncovers.
    pub fn scroll(&mut self, graph: &mut Graph, camera: Vec3) -> Result<Arrivals> {
        let windows: Vec<_> = (0..self.images.levels).map(|level| self.window(camera, level)).collect();
        let earlier = std::mem::replace(&mut self.windows, windows);
        let is_held = |key: &ChunkKey| self.windows[key.level as usize].contains(key.at);
        self.residency.evict(|resident| !is_held(&resident.key));
        self.held.retain(|key, _| is_held(key));
        let has_moved = |new: &&Window| {
            earlier.get(new.level as usize).is_none_or(|old| old.first_chunk != new.first_chunk)
        };
        let is_new = |key: &ChunkKey| earlier.get(key.level as usize).is_none_or(|old| !old.contains(key.at));
        let mut keys: Vec<_> =
            self.windows.iter().filter(has_moved).flat_map(|window| window.keys()).filter(is_new).collect();
        let outdated = self.outdated.drain(..).filter(|(key, _)| is_held(key));
        let (edited, restored): (Vec<_>, Vec<_>) = outdated.partition(|&(_, is_edited)| is_edited);
        let [edited, restored] =
            [edited, restored].map(|keys| Vec::from_iter(keys.into_iter().map(|(key, _)| key)));
        let replaced =
            FxHashMap::from_iter(edited.iter().chain(&restored).map(|key| (*key, self.held[key].clone())));
        keys.extend(&edited);
        let mut loaded = self.loader.take(&keys);
        loaded.extend(restored.iter().map(|key| replaced[key].0.clone()));
        keys.extend(restored);
        let needed: u32 =
            loaded.iter().map(|chunk| (chunk.surfels.len() as u32).next_multiple_of(PAGE_SURFELS)).sum();
        if self.images.pool.is_empty() {
            // A volume that can scroll needs room for busier places than its first.
            let can_scroll = !self.windows[0].holds_scene();
            self.grow_pool(
                graph,
                if can_scroll { (needed + needed / 2).max(self.images.side.pow(3) / 2) } else { needed },
            )?;
        }
        let words: u32 = loaded.iter().map(|chunk| chunk.details.len() as u32).sum();
        // Growing takes an allocation, and the first detail other shaders.
        let expects_more = earlier.is_empty()
            && (!self.windows[0].holds_scene() && words > 0 || !self.top_window(camera).holds_scene());
        self.reserve_details(
            graph,
            if expects_more { (2 * words).max(self.images.side.pow(3)) } else { words },
        )?;
        if earlier.is_empty() && !self.windows[0].holds_scene() {
            // The first chunk that is not in the cache would keep a frame waiting for these.
            let voxelizer = self.voxelizer.clone();
            let _ =
                std::thread::Builder::new().name("edge finder".into()).spawn(move || _ = voxelizer.edges());
        }
        let mut chunks = Vec::new();
        for (key, chunk) in keys.iter().zip(loaded) {
            let room = self.admit(graph, *key, None, &chunk.surfels, chunk.details.len())?;
            self.held.insert(*key, (chunk.clone(), room.surfels));
            chunks.push((chunk, room));
        }
        // Only now, since the new surfels take their light from these.
        self.residency.evict(|resident| {
            replaced
                .get(&resident.key)
                .is_some_and(|(chunk, first)| !chunk.surfels.is_empty() && *first == resident.all().start)
        });
        self.look_ahead(camera);
        Ok(Arrivals { keys, chunks, edited, replaced })
    }

    /// Finds room in the pool, which grows if it must.
    pub fn admit(
        &mut self,
        graph: &mut Graph,
        key: ChunkKey,
        owner: Option<Owner>,
        surfels: &[Surfel],
        detail_words: usize,
    ) -> Result<Room> {
        let mut details = 0..0;
        while details.len() < detail_words {
            match self.residency.details.allocate_range(detail_words as u32) {
                Ok(range) => details = range,
                Err(_) => self.grow_details(graph, detail_words as u32)?,
            }
        }
        loop {
            match self.residency.admit(key, owner, surfels, details.clone(), graph.frame()) {
                Some(first) => return Ok(Room { surfels: first, details: details.start }),
                None => self.grow_pool(graph, (surfels.len() as u32).max(self.residency.capacity() / 2))?,
            }
        }
    }

    fn reserve_details(&mut self, graph: &mut Graph, words: u32) -> Result<()> {
        let missing = words.saturating_sub(self.residency.details.total_available());
        if missing > 0 { self.grow_details(graph, missing) } else { Ok(()) }
    }

    /// Adds room for at least `words`. Those that are there keep their places.
    fn grow_details(&mut self, graph: &mut Graph, words: u32) -> Result<()> {
        let earlier = self.residency.details.initial_range().end;
        let capacity = earlier + words.max(earlier / 2);
        let larger = graph.empty_buffer("gi/details", 4 * u64::from(capacity))?;
        if let Some(smaller) = self.images.details.replace(larger.clone()) {
            graph.copy_buffer("gi/grow", &smaller, &larger)?;
        }
        self.residency.details.grow_to(capacity);
        Ok(())
    }

    /// A chunk that is in its window, and its first surfel.
    pub fn held(&self, key: &ChunkKey) -> (&Chunk, u32) {
        (&self.held[key].0, self.held[key].1)
    }

    /// Adds room for `more` surfels. Those in the pool keep their places and their light.
    fn grow_pool(&mut self, graph: &mut Graph, more: u32) -> Result<()> {
        let size = UVec2::new(POOL_WIDTH, (self.residency.capacity() + more).div_ceil(POOL_WIDTH));
        let mut smaller = std::mem::take(&mut self.images.pool).into_iter();
        for (_, name, format) in &POOL[..POOL.len() - if self.images.sky_changes { 0 } else { 2 }] {
            let image = graph.lasting_image(name, ImageDesc::flat(*format, size))?;
            smaller.next().map(|smaller| graph.copy("gi/grow", &smaller, &image)).transpose()?;
            self.images.pool.push(image);
        }
        self.residency.grow_to(size.element_product());
        Ok(())
    }

    fn look_ahead(&mut self, camera: Vec3) {
        let Some(step) =
            self.camera.replace(camera).map(|last| camera - last).filter(|step| *step != Vec3::ZERO)
        else {
            return;
        };
        // A camera seldom goes through a wall.
        let wall = self.voxelizer.rays().nearest_solid(camera, step, LOOK_AHEAD_FRAMES);
        let way = step * wall.map_or(LOOK_AHEAD_FRAMES, |hit| hit.distance / 2.0);
        let soon = |level: u32| {
            let way = way.clamp_length_max(LOOK_AHEAD_CELLS * self.voxelizer.lattice.cell_m(level));
            self.window(camera + way, level)
        };
        self.coming = (0..self.images.levels).map(soon).collect();
        let pairs =
            self.coming.iter().zip(&self.windows).filter(|(soon, now)| soon.first_chunk != now.first_chunk);
        self.loader.expect(pairs.flat_map(|(soon, now)| soon.keys().filter(|key| !now.contains(key.at))));
    }

    /// Writes the chunks that have scrolled in, and nothing else.
    pub fn scatter(&self, graph: &mut Graph, volume: &Volume, arrivals: &Arrivals) -> Result<()> {
        for (keys, chunks) in
            arrivals.keys.chunks(CHUNKS_PER_PASS).zip(arrivals.chunks.chunks(CHUNKS_PER_PASS))
        {
            let (mut places, mut cells, mut surfels, mut baked, mut pages) =
                (vec![], vec![], vec![], vec![], vec![]);
            for (key, (chunk, room)) in keys.iter().zip(chunks) {
                places.push(Arrival {
                    texel: self.windows[key.level as usize].packed_texel(key.at, IVec3::ZERO),
                    has_cells: chunk.cells.len() as u32,
                    first_cell: cells.len() as u32,
                    first_surfel: room.surfels,
                });
                pages.extend(self.uploaded(*key, room.surfels, chunk.surfels.len(), surfels.len()));
                cells.extend_from_slice(&chunk.cells);
                surfels.extend(chunk.surfels.iter().map(|surfel| surfel.with_details_at(room.details)));
                baked.extend_from_slice(&chunk.baked);
            }
            self.write_details(graph, chunks.iter().map(|(chunk, room)| (room, &chunk.details)))?;
            graph.counters.voxels_scattered += (keys.len() * CHUNK_CELLS) as u64;
            let bindings =
                bind![..volume, arrivals = graph.upload(&places)?, new_cells = graph.upload(&cells)?];
            graph
                .compute("gi/scatter_cells", bindings)
                .run(UVec3::new(1, 1, keys.len() as u32) * CHUNK_SIDE as u32)?;
            let new_baked = self.images.has_bake.then(|| graph.upload(&baked)).transpose()?;
            let (new_surfels, pages) = (graph.upload(&surfels)?, Pages::upload(graph, &pages)?);
            let forerunners =
                keys.iter().zip(chunks).flat_map(|(key, (chunk, _))| arrivals.forerunners(key, chunk));
            let forerunners = (!arrivals.replaced.is_empty())
                .then(|| graph.upload(&Vec::from_iter(forerunners)))
                .transpose()?;
            let bindings = bind![
                ..volume,
                ..pages,
                new_surfels,
                new_baked,
                forerunners,
                IS_EDIT = forerunners.is_some(),
                OF_OBJECTS = false
            ];
            graph.compute("gi/scatter_surfels", bindings).label(SCATTER_LABEL).run(pages.invocations())?;
        }
        Ok(())
    }

    /// Writes the surfels of movable objects.
    pub fn scatter_of_objects(&self, graph: &mut Graph, volume: &Volume, new: &[NewSurfels]) -> Result<()> {
        let (mut all, mut pages) = (Vec::new(), Vec::new());
        for NewSurfels { key, room, surfels, .. } in new {
            pages.extend(self.uploaded(*key, room.surfels, surfels.len(), all.len()));
            all.extend(surfels.iter().map(|surfel| surfel.with_details_at(room.details)));
        }
        self.write_details(graph, new.iter().map(|new| (&new.room, &new.details)))?;
        let (new_surfels, pages) = (graph.upload(&all)?, Pages::upload(graph, &pages)?);
        let bindings = bind![..volume, ..pages, new_surfels, OF_OBJECTS = true];
        graph.compute("gi/scatter_surfels", bindings).label(SCATTER_LABEL).run(pages.invocations())
    }

    fn write_details<'a>(
        &self,
        graph: &mut Graph,
        runs: impl Iterator<Item = (&'a Room, &'a Vec<u32>)>,
    ) -> Result<()> {
        let runs: Vec<_> = runs.map(|(room, words)| (room.details as usize, &words[..])).collect();
        self.images.details.iter().try_for_each(|details| graph.write(SCATTER_LABEL, details, &runs))
    }

    /// The pages of `count` surfels that go to `first` in the pool from `source` in an upload.
    fn uploaded(&self, key: ChunkKey, first: u32, count: usize, source: usize) -> impl Iterator<Item = Page> {
        let pages = Page::default().split(key, &self.windows, first..first + count as u32);
        pages.map(move |page| Page { source: source as u32 + page.first - first, ..page })
    }
}
