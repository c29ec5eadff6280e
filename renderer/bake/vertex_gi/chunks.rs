//! Keeps measured light per chunk of space, so that a bake resumes and an edit redoes only what it affects.
//!
//! Light can come from anywhere, so no hash of nearby things can vouch for a chunk. Each chunk also keeps
//! *witnesses*: a few paths with fixed random numbers. They give exactly what they gave before unless they
//! meet something that changed, and they cost about a hundredth of the chunk.

use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::gather::{Estimate, Gatherer};
use super::irradiance::Irradiance;
use super::sites::{Cover, SiteMesh};
use crate::Cache;
use crate::bake::lights::Receiver;
use crate::bake::rays::Rays;
use crate::scene::{Bounds, Scene};

/// The largest chunk's edge, in spacings of the mesh.
const CHUNK_SPACINGS: f32 = 16.0;
/// A chunk with more sites is cut in eight, up to so many times. Open ground then takes few files, and a
/// furnished room does not share its chunks with many others.
const MOST_SITES: usize = 4096;
const MOST_CUTS: i32 = 3;
/// Any change this near to a chunk, in metres, redoes it: witnesses are too few to find a contact shadow.
const MARGIN_M: f32 = 0.5;
/// Witnesses for each size of chunk, from the largest down.
const WITNESS_SITES: [usize; MOST_CUTS as usize + 1] = [32, 24, 12, 6];
const WITNESS_PATHS: u32 = 8;
/// A chunk is kept while its witnesses have changed by less than this on average.
const TOLERANCE: f32 = 0.02;

/// A site to measure, and how many samples to take.
pub type Request = (Receiver, u32);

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
    /// that must not share anything.
    pub fn new(
        cache: &'a Cache,
        gatherer: &'a Gatherer<'a>,
        rays: &Rays<&Scene>,
        SiteMesh { sites, covers, .. }: &SiteMesh,
        spacing_m: f32,
        context: &str,
    ) -> Self {
        let (size_m, crowded) = (spacing_m * CHUNK_SPACINGS, FxHashSet::default());
        let mut chunks = Self { cache, gatherer, size_m, crowded, prefixes: FxHashMap::default() };
        let mut counts = FxHashMap::default();
        sites.iter().for_each(|site| *counts.entry(chunks.finest_at(site.origin)).or_insert(0) += 1);
        let mut totals = FxHashMap::<Chunk, usize>::default();
        for (finest, count) in counts {
            (0..MOST_CUTS).for_each(|cuts| *totals.entry(finest.within(cuts)).or_insert(0) += count);
        }
        chunks
            .crowded
            .extend(totals.into_iter().filter(|&(_, total)| total > MOST_SITES).map(|(chunk, _)| chunk));
        let materials: Vec<u64> = (super::fingerprint::materials(rays.scene()).iter())
            .map(|material| hash_words(&bytemuck::pod_read_unaligned::<[u32; 8]>(material.as_bytes())))
            .collect();
        let prefix = |(chunk, mut members): (Chunk, Vec<usize>)| {
            let size_m = chunks.size_m(chunk.cuts);
            let min = Vec3::from(chunk.cell.map(|cell| cell as f32)) * size_m;
            let surfaces = hash_surfaces(
                rays,
                &materials,
                &Bounds { min: min - MARGIN_M, max: min + size_m + MARGIN_M },
            );
            let place = blake3::hash(format!("{context} {spacing_m} {chunk:?} {surfaces}").as_bytes());
            let place = format!("light/{}", &place.to_hex()[..32]);
            // A site inside a solid would witness nothing.
            members.sort_by_cached_key(|&site| (covers[site] == Cover::Buried, hash_site(&sites[site])));
            members.truncate(WITNESS_SITES[chunk.cuts as usize]);
            let testimony = chunks.question(&place, members.iter().map(|&site| &sites[site]));
            (chunk, format!("{place}-{}", &blake3::hash(&testimony).to_hex()[..16]))
        };
        let prefixes: Vec<_> = chunks.sort(sites.iter()).into_par_iter().map(prefix).collect();
        chunks.prefixes.extend(prefixes);
        chunks
    }

    /// Measures the requested sites, or recalls them. Each chunk is stored as soon as it is done.
    pub fn measure(
        &self,
        pass: usize,
        requests: &[Request],
        bounces: Option<&[Irradiance]>,
        progress: &(dyn Fn(f32) + Sync),
    ) -> Vec<Estimate> {
        let total: u64 = requests.iter().map(|&(_, samples)| u64::from(samples)).sum();
        let done = Mutex::new((0, vec![Estimate::default(); requests.len()]));
        self.sort(requests.iter().map(|(site, _)| site)).into_par_iter().for_each(|(chunk, members)| {
            // Refining can put a site in a chunk that had none, and so has no witnesses to vouch for it.
            let entry = self.prefixes.get(&chunk).map(|prefix| format!("{prefix}-{pass}"));
            let stored = entry.as_ref().and_then(|entry| self.cache.get(entry)).unwrap_or_default();
            let known: FxHashMap<[u32; 2], Estimate> = (stored.chunks_exact(size_of::<Record>()))
                .map(bytemuck::pod_read_unaligned)
                .map(|Record { key, estimate }| (key, estimate))
                .collect();
            let record = |&member: &usize| {
                let (site, samples) = requests[member];
                let key: [u32; 2] = bytemuck::cast(hash_site(&site));
                let known = known.get(&key).copied().filter(|estimate| estimate.samples == samples);
                let seed = key[0].wrapping_add(pass as u32);
                Record {
                    key,
                    estimate: known.unwrap_or_else(|| self.gatherer.estimate(site, seed, samples, bounces)),
                }
            };
            let records: Vec<Record> = members.par_iter().map(record).collect();
            if let Some(entry) = entry.filter(|_| bytemuck::cast_slice::<_, u8>(&records) != stored) {
                self.cache.put(&entry, bytemuck::cast_slice(&records));
            }
            if let Ok(mut done) = done.lock() {
                for (member, record) in members.into_iter().zip(records) {
                    done.0 += u64::from(record.estimate.samples);
                    done.1[member] = record.estimate;
                }
                progress(done.0 as f32 / total as f32);
            }
        });
        done.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner()).1
    }

    fn size_m(&self, cuts: i32) -> f32 {
        self.size_m / (1 << cuts) as f32
    }

    fn finest_at(&self, point: Vec3) -> Chunk {
        Chunk { cuts: MOST_CUTS, cell: (point / self.size_m(MOST_CUTS)).floor().as_ivec3().to_array() }
    }

    fn chunk_at(&self, point: Vec3) -> Chunk {
        let finest = self.finest_at(point);
        (0..MOST_CUTS)
            .map(|cuts| finest.within(cuts))
            .find(|chunk| !self.crowded.contains(chunk))
            .unwrap_or(finest)
    }

    /// The indices of the sites in each chunk, in an order that keeps neighbours together.
    fn sort<'s>(&self, sites: impl Iterator<Item = &'s Receiver>) -> Vec<(Chunk, Vec<usize>)> {
        let mut members: FxHashMap<Chunk, Vec<usize>> = FxHashMap::default();
        for (index, site) in sites.enumerate() {
            members.entry(self.chunk_at(site.origin)).or_default().push(index);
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
fn hash_surfaces(rays: &Rays<&Scene>, materials: &[u64], bounds: &Bounds) -> u64 {
    let (mesh, mut sum) = (&rays.scene().mesh, 0_u64);
    rays.triangles_near(bounds, |triangle| {
        if Bounds::around(mesh.corners(triangle)).overlaps(bounds) {
            let vertices = mesh.triangles[triangle].map(|vertex| {
                let (vertex, uv) = (vertex as usize, mesh.uvs[vertex as usize]);
                [mesh.positions[vertex], mesh.normals[vertex], uv.extend(0.0)]
            });
            sum = sum.wrapping_add(
                hash_words(bytemuck::cast_slice(&vertices)) ^ materials[mesh.materials[triangle] as usize],
            );
        }
    });
    sum
}

fn hash_site(site: &Receiver) -> u64 {
    hash_words(bytemuck::cast_slice(&[site.origin, site.normal]))
}

/// A quick hash that stays the same between releases, as the random numbers drawn from it have to.
fn hash_words(words: &[u32]) -> u64 {
    words.iter().fold(0x243f_6a88_85a3_08d3, |hash: u64, &word| {
        let product = u128::from(hash ^ u64::from(word)) * 0x9e37_79b9_7f4a_7c15;
        (product ^ product >> 64) as u64
    })
}
