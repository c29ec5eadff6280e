//! Keeps remembered light in step with a sky that changes by itself.
//!
//! Twilight fades by some percent in each frame, so a running mean would be far too bright. But light adds up:
//! each surfel and each pixel also keeps the share of its mean that comes from the sky, and that part is
//! scaled with the sky. Light from lamps is left alone.

use glam::Vec3;

use super::Volume;
use super::clipmap::Clipmap;
use super::residency::{Page, Pages};
use crate::Result;
use crate::color::differs;
use crate::gpu::{Graph, bind};

/// All surfels are scaled once the sky has changed by this share.
const SURFEL_STEP: f32 = 0.02;
/// A share is too rough to be multiplied by more. New cones bring the rest.
const MAX_FACTOR: f32 = 2.0;

#[derive(Default)]
pub struct SkyRescale {
    /// The sky's mean radiance that the pixels' and the surfels' light is for.
    skies: Option<[Vec3; 2]>,
}

impl SkyRescale {
    /// Begins a frame. Returns the factors for the sky's part of the pixels' light, and of the surfels'.
    pub fn advance(&mut self, sky: Vec3) -> [Vec3; 2] {
        let [pixel_sky, surfel_sky] = self.skies.get_or_insert([sky; 2]);
        let since = |earlier: Vec3| {
            Vec3::select(earlier.cmpgt(Vec3::ZERO), sky / earlier, Vec3::ONE).min(Vec3::splat(MAX_FACTOR))
        };
        let for_pixels = since(std::mem::replace(pixel_sky, sky));
        let is_due = differs(sky, *surfel_sky, SURFEL_STEP);
        [for_pixels, if is_due { since(std::mem::replace(surfel_sky, sky)) } else { Vec3::ONE }]
    }
}

/// Unless it `is_due`, it only has its pipeline compiled.
pub fn scale_surfels(graph: &mut Graph, volume: &Volume, clipmap: &Clipmap, is_due: bool) -> Result<()> {
    let like = Page { turn: graph.frame() as u32, ..Page::default() };
    let residents = clipmap.residency.residents.iter().take_while(|_| is_due);
    let pages = residents.flat_map(|resident| like.split(resident.key, &clipmap.windows, resident.all()));
    let pages = Pages::upload(graph, &Vec::from_iter(pages))?;
    graph.compute("gi/sky_rescale", bind![..volume, ..pages]).label("gi/drift").run(pages.invocations())
}
