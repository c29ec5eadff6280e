//! Keeps measured light per chunk of space, so that a bake resumes and an edit redoes only what it affects.
//!
//! Light can come from anywhere, so no hash of nearby things can vouch for a chunk. Each chunk also keeps
//! *witnesses*: a few paths with fixed random numbers. They give exactly what they gave before unless they
//! meet something that changed, and they cost about a hundredth of the chunk.

use std::ops::Range;
use std::sync::{LazyLock, Mutex};

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fingerprint::hash_words;
use super::gather::{Bounce, Estimate, Gatherer};
use super::sites::{Cover, SiteMesh};
use crate::Cache;
use crate::scene::{Bounds, Scene};
use crate::trace::lights::Receiver;
use crate::trace::rays::Rays;

/// The largest chunk's edge, in spacings of the mesh.
const CHUNK_SPACINGS: f32 = 16.0;
/// A chunk with more sites is cut in eight, up to so many times. Open ground then takes few files, and a
/// furnished room does not share its chunks with many others.
const MAX_SITES: usize = 4096;
const MAX_CUTS: i32 = 3;
/// Any change this near to a chunk, in metres, redoes it: witnesses are too few to find a contact shadow.
const MARGIN_M: f32 = 0.5;
/// Witnesses for each size of chunk, from the largest down.
const WITNESS_SITES: [usize; MAX_CUTS as usize + 1] = [32, 24, 12, 6];
const WITNESS_PATHS: u32 = 8;
/// A chunk is kept while its witnesses have changed by less than this on average.
const TOLERANCE: f32 = 0.02;

/// A cell of the grid whose cells are the largest chunk cut `cuts` times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Chunk {
    cuts: i32,
    cell: [i32; 3],
}

impl Chunk {
    /// The larger cell that holds this one.
    fn within(self, cuts: i32) -> Self {
        Self { cuts, cell: (IVec3::from(self.cell) >> (self.cuts - cuts)).to_array() }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Record {
    key: [u32; 2],
    estimate: Estimate,
}

pub struct Chunks<'a> {
    cache: &'a Cache,
    gatherer: &'a Gatherer<'a>,
    size_m: f32,
    /// The cells that are cut into smaller chunks.
    crowded: FxHashSet<Chunk>,
    /// The start of the cache keys for each chunk's current contents.
    prefixes: FxHashMap<Chunk, String>,
}

impl<'a> Chunks<'a> {
    /// Questions the witnesses of every chunk that holds one of the mesh's sites. `context` tells bakes apart
    /// that must not share anything, and `triangles` has the box and the hash of each of the scene's.
    pub fn new(
        cache: &'a Cache,
        gatherer: &'a Gatherer<'a>,
        rays: &Rays<&Scene>,
        triangles: &[(Bounds, u64)],
        SiteMesh { sites, covers, .. }: &SiteMesh,
        spacing_m: f32,
        context: &str,
    ) -> Self {
        let (size_m, crowded) = (spacing_m * CHUNK_SPACINGS, FxHashSet::default());
        let mut chunks = Self { cache, gatherer, size_m, crowded, prefixes: FxHashMap::default() };
        let mut counts = FxHashMap::default();
        chunks.runs(sites).for_each(|(finest, run)| *counts.entry(finest).or_insert(0) += run.len());
        let mut totals = FxHashMap::<Chunk, usize>::default();
        for (finest, count) in counts {
            (0..MAX_CUTS).for_each(|cuts| *totals.entry(finest.within(cuts)).or_insert(0) += count);
        }
        chunks
            .crowded
            .extend(totals.into_iter().filter(|&(_, total)| total > MAX_SITES).map(|(chunk, _)| chunk));
        let prefix = |(chunk, members): (Chunk, Vec<u32>)| {
            let size_m = chunks.size_m(chunk.cuts);
            let min = Vec3::from(chunk.cell.map(|cell| cell as f32)) * size_m;
            let surfaces =
                hash_surfaces(rays, triangles, &Bounds { min: min - MARGIN_M, max: min + size_m + MARGIN_M });
            let place = blake3::hash(format!("{context} {spacing_m} {chunk:?} {surfaces}").as_bytes());
            let place = format!("light/{}", &place.to_hex()[..32]);
            // A site inside a solid would witness nothing.
            let rank = |site: usize| (covers[site] == Cover::Buried, hash_site(&sites[site]), site);
            let mut ranked: Vec<_> = members.iter().map(|&site| rank(site as usize)).collect();
            let count = WITNESS_SITES[chunk.cuts as usize].min(ranked.len());
            ranked.select_nth_unstable(count - 1);
            ranked[..count].sort_unstable();
            let testimony = chunks.question(&place, ranked[..count].iter().map(|&(.., site)| &sites[site]));
            (chunk, format!("{place}-{}", &blake3::hash(&testimony).to_hex()[..16]))
        };
        let prefixes: Vec<_> = chunks.sort(sites).into_par_iter().map(prefix).collect();
        chunks.prefixes.extend(prefixes);
        chunks
    }

    /// Takes so many `samples` at each of `sites`, or recalls them, and adds the results to `estimates`.
    /// Each chunk is stored as soon as it is done.
    pub fn measure(
        &self,
        pass: usize,
        (sites, samples): (&[Receiver], &[u32]),
        bounces: Option<&[Bounce]>,
        estimates: &mut Vec<Estimate>,
        progress: &(dyn Fn(f32) + Sync),
    ) {
        let (first, total) = (estimates.len(), samples.iter().copied().map(u64::from).sum::<u64>());
        estimates.reserve_exact(sites.len());
        estimates.par_extend(rayon::iter::repeat_n(Estimate::default(), sites.len()));
        let done = Mutex::new((0, &mut estimates[first..]));
        self.sort(sites).into_par_iter().for_each(|(chunk, members)| {
            // Refining can put a site in a chunk that had none, and so has no witnesses to vouch for it.
            let entry = self.prefixes.get(&chunk).map(|prefix| format!("{prefix}-{pass}"));
            let stored = entry.as_ref().and_then(|entry| self.cache.get(entry)).unwrap_or_default();
            let (stored_records, read) =
                (stored.as_chunks::<{ size_of::<Record>() }>().0, bytemuck::cast::<_, Record>);
            // A chunk that the edit left alone has its sites in the same order, and needs no table.
            let by_key = LazyLock::new(|| -> FxHashMap<_, _> {
                stored_records.iter().copied().map(read).map(|record| (record.key, record)).collect()
            });
            let record = |(index, &member): (usize, &u32)| {
                let (site, samples) = (sites[member as usize], samples[member as usize]);
                let key: [u32; 2] = bytemuck::cast(hash_site(&site));
                let in_place =
                    stored_records.get(index).copied().map(read).filter(|record| record.key == key);
                let known = in_place.or_else(|| by_key.get(&key).copied()).map(|record| record.estimate);
                let known = known.filter(|estimate| estimate.samples == samples);
                let seed = key[0].wrapping_add(pass as u32);
                Record {
                    key,
                    estimate: known.unwrap_or_else(|| self.gatherer.estimate(site, seed, samples, bounces)),
                }
            };
            let records: Vec<Record> = members.par_iter().enumerate().map(record).collect();
            if let Some(entry) = entry.filter(|_| bytemuck::cast_slice::<_, u8>(&records) != stored) {
                self.cache.put(&entry, bytemuck::cast_slice(&records));
            }
            if let Ok(mut done) = done.lock() {
                for (member, record) in members.into_iter().zip(records) {
                    done.0 += u64::from(record.estimate.samples);
                    done.1[member as usize] = record.estimate;
                }
                progress(done.0 as f32 / total as f32);
            }
        });
    }

    fn size_m(&self, cuts: i32) -> f32 {
        self.size_m / (1 << cuts) as f32
    }

    fn finest_at(&self, point: Vec3) -> Chunk {
        Chunk { cuts: MAX_CUTS, cell: (point / self.size_m(MAX_CUTS)).floor().as_ivec3().to_array() }
    }

    fn chunk_around(&self, finest: Chunk) -> Chunk {
        (0..MAX_CUTS)
            .map(|cuts| finest.within(cuts))
            .find(|chunk| !self.crowded.contains(chunk))
            .unwrap_or(finest)
    }

    /// The stretches of sites that follow each other in one finest cell.
    fn runs(&self, sites: &[Receiver]) -> impl Iterator<Item = (Chunk, Range<u32>)> {
        let mut cells = sites.iter().map(|site| self.finest_at(site.origin)).zip(0..).peekable();
        std::iter::from_fn(move || {
            let (cell, first) = cells.next()?;
            let more = std::iter::from_fn(|| cells.next_if(|&(next, _)| next == cell)).count();
            Some((cell, first..first + 1 + more as u32))
        })
    }

    /// The indices of the sites in each chunk, in an order that keeps neighbours together.
    fn sort(&self, sites: &[Receiver]) -> Vec<(Chunk, Vec<u32>)> {
        let mut members: FxHashMap<Chunk, Vec<u32>> = FxHashMap::default();
        for (finest, run) in self.runs(sites) {
            members.entry(self.chunk_around(finest)).or_default().extend(run);
        }
        let mut chunks: Vec<_> = members.into_iter().collect();
        chunks.sort_by_key(|&(chunk, _)| chunk);
        chunks
    }

    /// The stored testimony if the witnesses still agree with it, or else the new one. The stored one is
    /// not updated by agreement, so that many small edits cannot add up unnoticed.
    fn question<'s>(&self, place: &str, sites: impl Iterator<Item = &'s Receiver>) -> Vec<u8> {
        let witness = |site: &Receiver| {
            let light =
                self.gatherer.estimate(*site, (hash_site(site) >> 32) as u32, WITNESS_PATHS, None).light;
            [light.lamps, light.sky]
        };
        let now: Vec<Vec3> = sites.flat_map(witness).collect();
        let (entry, bytes) = (format!("{place}-witnesses"), bytemuck::cast_slice::<_, u8>(&now));
        let stored = self.cache.get(&entry).filter(|stored| stored.len() == bytes.len());
        stored.filter(|stored| agree(&bytemuck::pod_collect_to_vec(stored), &now)).unwrap_or_else(|| {
            self.cache.put(&entry, bytes);
            bytes.to_vec()
        })
    }
}

/// Each witness is compared with itself, so that a dark room counts beside a sunlit roof.
fn agree(before: &[Vec3], now: &[Vec3]) -> bool {
    let changes = before.iter().zip(now).filter(|&(&a, &b)| a + b != Vec3::ZERO);
    let changes: Vec<f32> =
        changes.map(|(&a, &b)| (a - b).abs().element_sum() / a.max(b).element_sum()).collect();
    changes.iter().sum::<f32>() <= TOLERANCE * changes.len() as f32
}

/// Changes when a triangle that touches `bounds` does, whatever order the triangles are in.
fn hash_surfaces(rays: &Rays<&Scene>, triangles: &[(Bounds, u64)], bounds: &Bounds) -> u64 {
    let mut sum = 0_u64;
    rays.triangles_near(bounds, |triangle| {
        let (around, hash) = &triangles[triangle];
        if around.overlaps(bounds) {
            sum = sum.wrapping_add(*hash);
        }
    });
    sum
}

fn hash_site(site: &Receiver) -> u64 {
    hash_words(bytemuck::cast_slice(&[site.origin, site.normal]))
}
