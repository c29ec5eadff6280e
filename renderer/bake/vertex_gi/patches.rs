//! The connected patches of sites. No light passes between them, so they are filtered a few at a time: the
//! filter's many steps then run in the processor's cache, and need no memory that grows with the scene.

use std::sync::Mutex;

use rayon::prelude::*;

use super::filter::{MIN_TASK, Neighbours};
use super::gather::Estimate;
use super::groups::Groups;
use super::sites::SiteMesh;

pub struct Patches {
    /// For each side of each triangle, a bit for each edge whose sites are joined.
    joined: Vec<u8>,
    /// The patch of each site.
    patch_of: Vec<u32>,
    count: usize,
}

/// Some whole patches.
pub struct Batch<'a> {
    /// The mesh's indices of the sites. The other fields number them in this order.
    pub sites: &'a [u32],
    pub neighbours: Neighbours,
    pub estimates: Vec<Estimate>,
}

impl Patches {
    /// Connects along those edges whose sites `may_join`.
    pub fn new(mesh: &SiteMesh, may_join: impl Fn(usize, usize) -> bool) -> Self {
        let mut groups = Groups::new(mesh.sites.len());
        let join = |face: usize| {
            let [a, b, c] = mesh.sites_at(face / 2, face % 2);
            let joined = [may_join(a, b), may_join(b, c), may_join(c, a)];
            if joined[0] {
                groups.join(a, b);
            }
            if joined[1] {
                groups.join(b, c);
            }
            if joined[2] && !(joined[0] && joined[1]) {
                groups.join(c, a);
            }
            u8::from(joined[0]) | u8::from(joined[1]) << 1 | u8::from(joined[2]) << 2
        };
        let joined = (0..mesh.sources.len() * 2).map(join).collect();
        let (patch_of, count) = groups.into_numbers();
        Self { joined, patch_of, count }
    }

    /// Each site's share of the area of its patch.
    pub fn shares(&self, areas: &[f32]) -> Vec<f32> {
        let (mut totals, sites) = (vec![f32::MIN_POSITIVE; self.count], self.patch_of.iter().zip(areas));
        sites.clone().for_each(|(&patch, area)| totals[patch as usize] += area);
        sites.map(|(&patch, area)| area / totals[patch as usize]).collect()
    }

    /// Gathers what `work` gives for each site of each batch. Given the `wanted` sites, it skips the patches
    /// that have none, and leaves their results at the default.
    pub fn filter<T: Clone + Default + Send>(
        &self,
        mesh: &SiteMesh,
        estimates: &[Estimate],
        wanted: Option<&[bool]>,
        work: impl Fn(&Batch) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let (batch_of, batch_count) = self.batches(wanted);
        let batch_at = |site: usize| batch_of[self.patch_of[site] as usize] as usize;
        let list_sites = || {
            let mut lists = vec![Vec::new(); batch_count];
            let list = |site: usize| {
                let Some(list) = lists.get_mut(batch_at(site)) else { return 0 };
                list.push(site as u32);
                list.len() as u32 - 1
            };
            let index_in_batch: Vec<u32> = (0..estimates.len()).map(list).collect();
            (lists, index_in_batch)
        };
        let list_faces = || {
            let mut lists = vec![Vec::new(); batch_count];
            for (face, joined) in self.joined.iter().enumerate().filter(|&(_, &joined)| joined != 0) {
                // Any two edges of a triangle meet, so the joined ones are all in one patch.
                let site = mesh.sites_at(face / 2, face % 2)[joined.trailing_zeros() as usize];
                if let Some(list) = lists.get_mut(batch_at(site)) {
                    list.push(face as u32);
                }
            }
            lists
        };
        let ((sites, index_in_batch), faces) = rayon::join(list_sites, list_faces);

        let results = Mutex::new(vec![T::default(); estimates.len()]);
        sites.into_par_iter().zip(faces).for_each(|(sites, faces)| {
            let mut edges = Vec::with_capacity(faces.len() * 3);
            for face in faces.into_iter().map(|face| face as usize) {
                let corners = mesh.sites_at(face / 2, face % 2);
                for corner in (0..3).filter(|corner| self.joined[face] >> corner & 1 != 0) {
                    edges.push([index_in_batch[corners[corner]], index_in_batch[corners[(corner + 1) % 3]]]);
                }
            }
            let neighbours = Neighbours::new(sites.len(), &edges);
            drop(edges);
            let estimates = sites.iter().map(|&site| estimates[site as usize]).collect();
            let found = work(&Batch { sites: &sites, neighbours, estimates });
            if let Ok(mut results) = results.lock() {
                sites.iter().zip(found).for_each(|(&site, result)| results[site as usize] = result);
            }
        });
        results.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    /// The batch of each patch, or `u32::MAX` if it is not wanted, and the number of batches.
    fn batches(&self, wanted: Option<&[bool]>) -> (Vec<u32>, usize) {
        let mut patches = vec![(0_u32, wanted.is_none()); self.count];
        for (site, &patch) in self.patch_of.iter().enumerate() {
            let (size, is_wanted) = &mut patches[patch as usize];
            *size += 1;
            *is_wanted |= wanted.is_some_and(|wanted| wanted[site]);
        }
        let (mut count, mut filled) = (0, MIN_TASK);
        let batch = |(size, is_wanted): (u32, bool)| {
            if !is_wanted {
                return u32::MAX;
            }
            if filled >= MIN_TASK {
                (count, filled) = (count + 1, 0);
            }
            filled += size as usize;
            count - 1
        };
        (patches.into_iter().map(batch).collect(), count as usize)
    }
}
