//! What is kept of a view's occlusion buffer: small enough to have one for every face of every lamp.

use glam::{UVec2, Vec2};

use super::occlusion::{SLACK, TILE};
use super::projection::{Projection, Viewpoint};
use crate::scene::Bounds;

/// Cells along each side.
pub const COARSE_DEPTH_CELLS: u32 = 24;
/// The size that such a view is culled at. A shadow filter closes slits that are narrower than its pixels.
pub const COARSE_DEPTH_SIZE: UVec2 = UVec2::splat(COARSE_DEPTH_CELLS * TILE.x);

/// For each cell of a view, a depth beyond which it sees nothing.
pub struct CoarseDepth {
    pub projection: Projection,
    /// The upper halves of floats, row by row. Dropping the rest moves a reversed depth away, which is safe.
    pub cells: [u16; COARSE_DEPTH_CELLS.pow(2) as usize],
}

impl CoarseDepth {
    /// A cell that sees nothing at all: the largest float.
    pub const BLIND: u16 = 0x7f7f;

    /// One that nothing covers.
    pub(super) fn open(view: Viewpoint) -> Self {
        Self { projection: Projection::new(view), cells: [0; _] }
    }

    /// `depth_at` gives what covers a pixel of the view.
    pub(super) fn new(view: Viewpoint, depth_at: impl Fn(UVec2) -> f32) -> Self {
        let cells = std::array::from_fn(|index| {
            let corner = cell(index) * TILE.x;
            let rows = (0..TILE.x).step_by(TILE.y as usize);
            let depth = rows.map(|row| depth_at(corner + UVec2::Y * row)).fold(f32::MAX, f32::min);
            (depth.to_bits() >> 16) as u16
        });
        Self { projection: Projection::new(view), cells }
    }

    pub(super) fn depths(&self) -> impl Iterator<Item = f32> {
        self.cells.iter().copied().map(depth)
    }

    /// Offers each cell's centre in clip space and its depth, and blinds those that `keep` refuses.
    pub fn retain(&mut self, mut keep: impl FnMut(Vec2, f32) -> bool) {
        for (index, bits) in self.cells.iter_mut().enumerate() {
            if !keep((cell(index).as_vec2() + 0.5) * (2.0 / COARSE_DEPTH_CELLS as f32) - 1.0, depth(*bits)) {
                *bits = Self::BLIND;
            }
        }
    }

    pub fn may_see(&self, bounds: &Bounds) -> bool {
        self.projection.may_hold(bounds) && self.is_open(&self.projection.seen(bounds))
    }

    /// Whether anything in a box of pixels and depths may be nearer than what covers it.
    pub fn is_open(&self, seen: &Bounds) -> bool {
        let [first, last] = [seen.min, seen.max].map(|corner| {
            (corner.truncate() / TILE.x as f32).as_uvec2().min(UVec2::splat(COARSE_DEPTH_CELLS - 1))
        });
        let is_open = |x: u32, y: u32| {
            let bits = self.cells[(y * COARSE_DEPTH_CELLS + x) as usize];
            bits != Self::BLIND && depth(bits) <= seen.max.z * SLACK
        };
        (first.y..=last.y).any(|y| (first.x..=last.x).any(|x| is_open(x, y)))
    }
}

fn cell(index: usize) -> UVec2 {
    UVec2::new(index as u32 % COARSE_DEPTH_CELLS, index as u32 / COARSE_DEPTH_CELLS)
}

fn depth(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}
