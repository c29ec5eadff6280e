//! The baked light that comes into the volume through its six sides.

use std::sync::Arc;

use glam::{IVec3, UVec2};
use rustc_hash::FxHashMap;

use super::clipmap::Clipmap;
use super::voxelizer::{CHUNK_SIDE, Voxelizer};
use crate::Result;
use crate::bake::{BakedScene, Parts, trace_portal};
use crate::color::pack_rgbe;
use crate::gpu::{Format, Graph, Image, ImageDesc};
use crate::grid::{box_of, link_direction};
use crate::prefetch::Prefetcher;

/// What a cone sees that leaves through one side of a cell: RGBE radiance for each quadrant of
/// directions. A quadrant's number has a bit for each of the two following axes that it goes down.
pub type Portal = [u32; 4];

/// One side of a chunk: the link that leads out through it, and the chunk.
type Face = (u32, IVec3);

/// The portals of a cube of chunks at one level. It keeps their faces, so a scroll needs only the new ones.
pub struct Rim {
    /// Six squares, one below the other. If it follows the sky they are without its light, and six more have its part.
    pub portals: Image,
    /// The cube's first chunk when they were filled.
    filled_at: Option<IVec3>,
    has_bake: bool,
    chunks: i32,
    /// 2 if the sky's part is kept apart, or else 1.
    parts: i32,
    faces: FxHashMap<Face, Arc<Vec<[Portal; 2]>>>,
    loader: Prefetcher<Face, Vec<[Portal; 2]>>,
}

impl Rim {
    /// The cube is a window of `side` cells. Without a bake, the portals are never filled or read.
    pub fn new(graph: &mut Graph, voxelizer: Arc<Voxelizer>, level: u32, side: u32) -> Result<Self> {
        let has_bake = voxelizer.baked.is_some();
        let parts = 1 + i32::from(has_bake && voxelizer.scene.day.is_some());
        let desc = ImageDesc::flat(Format::R32G32B32A32_UINT, UVec2::new(side, 6 * parts as u32 * side));
        let trace = move |(link, chunk)| {
            voxelizer
                .baked
                .iter()
                .flat_map(|baked| trace_face(&voxelizer, baked, level, link, chunk))
                .collect()
        };
        Ok(Self {
            portals: graph.lasting_image("gi/portals", desc)?,
            filled_at: None,
            has_bake,
            chunks: side as i32 / CHUNK_SIDE,
            parts,
            faces: FxHashMap::default(),
            loader: Prefetcher::new("rim loader", trace),
        })
    }

    pub fn follows_sky(&self) -> bool {
        self.parts == 2
    }

    /// Fills the portals of the clipmap's last window, and has those of its next place traced in the background.
    pub fn follow(&mut self, graph: &mut Graph, clipmap: &Clipmap) -> Result<()> {
        let Some(top) = clipmap.windows.last().filter(|top| self.has_bake && !top.holds_scene()) else {
            return Ok(());
        };
        if self.filled_at.replace(top.first_chunk) != Some(top.first_chunk) {
            let portals = self.portals_from(top.first_chunk);
            graph.fill("gi/portals", &self.portals, &portals)?;
        }
        if let Some(soon) = clipmap.coming.last() {
            self.loader.expect(
                self.faces_from(soon.first_chunk).into_iter().filter(|face| !self.faces.contains_key(face)),
            );
        }
        Ok(())
    }

    fn faces_from(&self, first: IVec3) -> Vec<Face> {
        let on_side = |link: u32| {
            let outwards = link_direction(link) * (self.chunks - 1);
            box_of(first + outwards.max(IVec3::ZERO), first + self.chunks - 1 + outwards.min(IVec3::ZERO))
        };
        (0..6).flat_map(|link| on_side(link).map(move |chunk| (link, chunk))).collect()
    }

    fn portals_from(&mut self, first: IVec3) -> Vec<Portal> {
        let (mut missing, mut known) = (self.faces_from(first), std::mem::take(&mut self.faces));
        missing.retain(|face| known.remove(face).map(|portals| self.faces.insert(*face, portals)).is_none());
        self.faces.extend(missing.iter().copied().zip(self.loader.take(&missing)));

        let side = self.chunks * CHUNK_SIDE;
        let mut portals = vec![[0; 4]; (6 * self.parts * side * side) as usize];
        for (&(link, chunk), face) in &self.faces {
            let [u, v] = across(link).map(|axis| (chunk - first)[axis] * CHUNK_SIDE);
            for (row, cells) in (0..).zip(face.chunks(CHUNK_SIDE as usize)) {
                for part in 0..self.parts {
                    let start = (((6 * part + link as i32) * side + v + row) * side + u) as usize;
                    portals[start..]
                        .iter_mut()
                        .zip(cells)
                        .for_each(|(portal, cell)| *portal = cell[part as usize]);
                }
            }
        }
        portals
    }
}

fn across(link: u32) -> [usize; 2] {
    [1, 2].map(|next| (link as usize / 2 + next) % 3)
}

/// Rays start at cell centres, so they see just what a cone that ends in that cell may see.
fn trace_face(
    voxelizer: &Voxelizer,
    baked: &BakedScene,
    level: u32,
    link: u32,
    chunk: IVec3,
) -> Vec<[Portal; 2]> {
    let outwards = link_direction(link);
    let [u, v] = across(link).map(|axis| IVec3::AXES[axis]);
    let [first, last] = voxelizer.lattice.cells_around(level, &voxelizer.scene.bounds);
    let scene = &voxelizer.scene;
    let pack = |quadrants: [Parts; 4]| match scene.day {
        Some(_) => [0, 1].map(|part| quadrants.map(|light| light.packed()[part])),
        None => [quadrants.map(|light| pack_rgbe(light.under(scene.sky))), [0; 4]],
    };
    let portal = |index: i32| {
        let on_face = u * (index % CHUNK_SIDE) + v * (index / CHUNK_SIDE);
        let cell = chunk * CHUNK_SIDE + outwards.max(IVec3::ZERO) * (CHUNK_SIDE - 1) + on_face;
        let is_outside = cell.cmplt(first).any() || cell.cmpgt(last).any();
        let centre = (!is_outside).then(|| voxelizer.lattice.scene_from_cells(level, cell.as_dvec3() + 0.5));
        let seed = cell.wrapping_mul(IVec3::new(73_856_093, 19_349_663, 83_492_791)).to_array();
        let axes = [u, v, outwards].map(|axis| axis.as_vec3());
        pack(trace_portal(baked, centre, axes, (seed[0] ^ seed[1] ^ seed[2]) as u32))
    };
    (0..CHUNK_SIDE * CHUNK_SIDE).map(portal).collect()
}
