//! A stable radix sort of 16-bit keys, in two rounds of three dispatches.

use glam::{UVec2, UVec3};

use crate::Result;
use crate::gpu::{Buffer, Glsl, Graph, Push, bind, shader_declarations};

/// The values of a digit, and also the entries of a group.
const SORT_DIGITS: u32 = 256;
/// The invocations that add up one digit's counts.
const SCAN_LANES: u32 = 32;

shader_declarations!(const SORT_DIGITS, SCAN_LANES;);

pub struct Sorter {
    /// Each entry is a key and a value. The second buffer holds them between the rounds.
    entries: [Buffer; 2],
    /// For each digit of each group: how many entries have it, and then where the first of them goes.
    places: Buffer,
    /// For each digit of each round, over all groups.
    totals: Buffer,
}

impl Sorter {
    pub fn new(graph: &mut Graph, room: u32) -> Result<Self> {
        let mut words = |count: u32| graph.empty_buffer("particles/order", 4 * u64::from(count));
        Ok(Self {
            entries: [words(2 * room)?, words(2 * room)?],
            places: words(room.next_multiple_of(SORT_DIGITS))?,
            totals: words(2 * SORT_DIGITS)?,
        })
    }

    /// What is sorted, in place.
    pub fn entries(&self) -> &Buffer {
        &self.entries[0]
    }

    pub fn sort(&self, graph: &mut Graph, count: u32) -> Result<()> {
        graph.write("particles/upload", &self.totals, &[(0, &[0_u32; 2 * SORT_DIGITS as usize][..])])?;
        for round in 0..2 {
            let (unsorted, sorted, Self { places, totals, .. }) =
                (&self.entries[round], &self.entries[1 - round], self);
            let (round, glsl, each_entry) =
                (Push(UVec2::new(count, round as u32)), Glsl(glsl), UVec3::new(count, 1, 1));
            graph
                .compute("particles/sort_count", bind![unsorted, places, totals, round, glsl])
                .run(each_entry)?;
            graph.compute("particles/sort_scan", bind![places, totals, round, glsl]).run(UVec3::new(
                SCAN_LANES,
                SORT_DIGITS,
                1,
            ))?;
            graph
                .compute("particles/sort_move", bind![unsorted, places, sorted, round, glsl])
                .run(each_entry)?;
        }
        Ok(())
    }
}
