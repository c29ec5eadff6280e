//! Path guiding: a world-space cache of where the light comes from, which every cone adds to and draws its direction from.
//!
//! Each block of cells has a histogram of directions for each of the six ways that a surface can face. A wrong one adds
//! noise, but no light. Sums are integers, so the order of the cones changes nothing.

use glam::{UVec2, UVec3};

use crate::Result;
use crate::gpu::{Buffer, Graph, Push, bind, bind_group, shader_declarations};

/// Along each side of a level.
const GUIDE_BLOCKS: u32 = 12;
const GUIDES_PER_LEVEL: u32 = 6 * GUIDE_BLOCKS.pow(3);
/// Eight sectors of eight rings, and a word that says whether a cone has added to them.
const GUIDE_SUMS: u32 = 65;
/// The cumulative shares of the sectors, then of each one's rings, in eight bytes each.
const GUIDE_ROWS: u32 = 9;
pub const LEVEL_BYTES: u64 = (4 * GUIDES_PER_LEVEL * (GUIDE_SUMS + 2 * GUIDE_ROWS)) as u64;
/// Each byte is where a bin starts, in 256ths. A row is stored as its difference from this one, so that zeros steer nothing.
const EVEN_SHARES: UVec2 = UVec2::new(0x6040_2000, 0xe0c0_a080);
/// What a cone of the mean brightness adds to its bin.
const GUIDE_UNIT: f32 = 16.0;
/// Each histogram is turned into shares in one frame of so many.
const REFRESH_FRAMES: u32 = 4;

shader_declarations!(const GUIDE_BLOCKS, GUIDE_SUMS, GUIDE_ROWS, EVEN_SHARES, GUIDE_UNIT;);

#[derive(Clone)]
pub struct Guides {
    sums: Buffer,
    shares: Buffer,
    count: u32,
}

bind_group!(Guides, |it| guide_sums = it.sums, guide_shares = it.shares);

impl Guides {
    pub fn new(graph: &mut Graph, levels: u32) -> Result<Self> {
        let count = levels * GUIDES_PER_LEVEL;
        let mut zeros =
            |name: &str, words: u32| graph.buffer_of(name, &vec![0_u32; (count * words) as usize]);
        Ok(Self {
            sums: zeros("gi/guide_sums", GUIDE_SUMS)?,
            shares: zeros("gi/guide_shares", 2 * GUIDE_ROWS)?,
            count,
        })
    }

    /// Turns what cones have found into shares, for the guides whose turn it is.
    pub fn refresh(&self, graph: &mut Graph) -> Result<()> {
        const { assert!(GUIDES_PER_LEVEL.is_multiple_of(32 * REFRESH_FRAMES)) };
        let each = self.count / REFRESH_FRAMES;
        let first = Push(graph.frame() as u32 % REFRESH_FRAMES * each);
        graph.compute("gi/guide", bind![..self, first]).run(UVec3::new(each, 1, 1))
    }
}
