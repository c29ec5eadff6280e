//! The unbiased CPU path tracer that the renderer is measured against.

mod brdf;
mod meter;
mod microfacet;
mod openings;
mod paths;
mod surface;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Mutex;

use glam::{DVec3, UVec2, Vec2, Vec3};
use rayon::prelude::*;

use super::lights::Receiver;
use super::sampler::Sampler;
use crate::color::{filmic, luminance};
use crate::compare::mean_error;
use crate::scene::{Controls, Scene, View};
use crate::{Error, Output, Picture, Result};
pub(crate) use brdf::{Brdf, Reflectance};
pub use meter::{LightMeter, LightSources, LuxReading, Source};
pub(crate) use paths::survives;
use paths::{Sender, Tracer};
pub(crate) use surface::Surface;

/// A picture of 16384 x 16384, which takes 12 GiB.
const MAX_PIXELS: u64 = 1 << 28;

/// With a noise limit, the first round has this many paths per pixel. Fewer would miss rare light, and look clean.
const FIRST_SAMPLES: u32 = 64;

/// How long [`reference_with`] goes on.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    /// The most paths per pixel.
    pub samples: u32,
    /// Paths are doubled until [`Picture::noise`] is at most this.
    pub noise: Option<f32>,
    /// Once it says so, the rows that are left stay black.
    pub is_unwanted: &'a (dyn Fn() -> bool + Sync),
}

impl Effort<'_> {
    /// So many paths per pixel.
    pub fn of(samples: u32) -> Self {
        Self { samples, noise: None, is_unwanted: &|| false }
    }
}

/// Path traces a view of the scene on all cores, with `samples` paths per pixel and no limit on bounces.
///
/// The same arguments give the same picture. Every output but [`Output::Final`] is taken at pixel
/// centres. `progress` is told the finished share, from 0 to 1.
///
/// What moves is taken at time 0. For another time, pass [`Scene::frozen_at`].
///
/// # Errors
/// If `size` or `samples` is zero, the picture is too large, or `output` shows the voxel volume.
pub fn reference(
    scene: &Scene,
    view: &View,
    size: UVec2,
    output: Output,
    samples: u32,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<Picture> {
    reference_with(scene, view, size, output, Effort::of(samples), progress)
}

/// As [`reference()`], but it can stop at a level of noise, or on request.
pub fn reference_with(
    scene: &Scene,
    view: &View,
    size: UVec2,
    output: Output,
    effort: Effort<'_>,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<Picture> {
    if output.needs_volume() {
        return Err(Error::Input(
            "the path tracer uses no voxels, so it has none of the outputs that show them".into(),
        ));
    }
    if effort.samples == 0 {
        return Err(Error::Input("the path tracer needs at least one sample per pixel".into()));
    }
    if !(1..=MAX_PIXELS).contains(&size.as_u64vec2().element_product()) {
        let (width, height) = size.into();
        return Err(Error::Input(format!(
            "cannot trace {width}x{height}: a picture has 1 to {MAX_PIXELS} pixels"
        )));
    }
    let view = scene.local_view(view);
    let frozen = (!scene.is_still()).then(|| scene.frozen(0.0, &Controls::default(), Some(&view)));
    let scene = frozen.as_ref().unwrap_or(scene);
    let tracer = Tracer::new(scene);
    // Two halves with numbers of their own differ only by their noise.
    let mut halves = [(); 2].map(|()| vec![Vec3::ZERO; size.element_product() as usize]);
    let (mut done, mut samples) =
        (0_u32, effort.noise.map_or(effort.samples, |_| FIRST_SAMPLES.min(effort.samples)));
    loop {
        let counts = |samples: u32| [samples.div_ceil(2), samples / 2];
        for (half, pixels) in halves.iter_mut().enumerate() {
            let indices = counts(done)[half]..counts(samples)[half];
            let film = Film { scene, tracer: &tracer, view, size, output, half: half as u32, indices };
            let share = |rows: f32| {
                (done as f32 + (samples - done) as f32 * (half as f32 + rows) / 2.0) / effort.samples as f32
            };
            film.add_to(pixels, effort.is_unwanted, &|rows| progress(share(rows)));
        }
        let picture = develop(&halves, counts(samples), size, output);
        let is_clean = effort.noise.zip(picture.noise()).is_some_and(|(limit, noise)| noise <= limit);
        if is_clean || samples == effort.samples || (effort.is_unwanted)() {
            progress(1.0);
            return Ok(picture);
        }
        (done, samples) = (samples, samples.saturating_mul(2).min(effort.samples));
    }
}

/// The picture of two halves that have so many paths per pixel, with its noise.
fn develop([first, second]: &[Vec<Vec3>; 2], counts: [u32; 2], size: UVec2, output: Output) -> Picture {
    let share = counts[1] as f32 / (counts[0] as f32 + counts[1] as f32);
    // Samples can be negative where a decal hides a glow.
    let mean = first.iter().zip(second).map(|(first, second)| first.lerp(*second, share).max(Vec3::ZERO));
    let radiance = Picture::new(size, mean.collect(), output.is_absolute());
    let exposure = (output == Output::Final).then(|| radiance.metered_exposure());
    let shown = |pixel: Vec3| exposure.map_or(pixel, |exposure| filmic(pixel * exposure));
    let picture =
        Picture::new(size, radiance.pixels().iter().copied().map(shown).collect(), output.is_absolute());
    // A half is as far from the mean of both as that is from the truth.
    let noise = (counts[1] > 0)
        .then(|| mean_error(first.iter().map(|pixel| shown(pixel.max(Vec3::ZERO))), picture.pixels()));
    picture.with_noise(noise)
}

struct Film<'a> {
    scene: &'a Scene,
    tracer: &'a Tracer<'a>,
    view: View,
    size: UVec2,
    output: Output,
    half: u32,
    /// Of the paths that it adds to each pixel.
    indices: Range<u32>,
}

impl Film<'_> {
    /// `pixels` hold the mean of the paths before its own.
    fn add_to(
        &self,
        pixels: &mut [Vec3],
        is_unwanted: &(dyn Fn() -> bool + Sync),
        progress: &(dyn Fn(f32) + Sync),
    ) {
        let (&Self { size, output, .. }, rows_done) = (self, Mutex::new(0));
        let share = self.indices.len() as f32 / self.indices.end as f32;
        pixels.par_chunks_mut(size.x as usize).enumerate().with_max_len(1).for_each(|(y, row)| {
            for (x, pixel) in
                row.iter_mut().enumerate().take_while(|_| !self.indices.is_empty() && !is_unwanted())
            {
                let at = UVec2::new(x as u32, y as u32);
                let new =
                    if output == Output::Final { self.over_area(at) } else { self.at_centre(at, output) };
                *pixel += (new - *pixel) * share;
            }
            // Reporting under the lock keeps the shares in order.
            if let Ok(mut rows) = rows_done.lock() {
                *rows += 1;
                progress(*rows as f32 / size.y as f32);
            }
        });
    }

    fn ray_through(&self, pixel: Vec2) -> (Sender, Vec3) {
        let (origin, way) = self.view.ray_through(pixel, self.size);
        (Sender::Camera(origin), way.normalize())
    }

    /// `hdr` shows see-through surfaces, and every other output the first opaque one behind them.
    fn at_centre(&self, pixel: UVec2, output: Output) -> Vec3 {
        let (camera, direction) = self.ray_through(pixel.as_vec2() + 0.5);
        let (mut sum, mut passed) = (Vec3::ZERO, Vec3::ONE);
        for (_, surface) in self.tracer.layers(camera, direction) {
            let coverage = surface.coverage(self.scene);
            if output == Output::Hdr {
                sum += passed * coverage * self.shown(pixel, &surface, direction, output);
                passed *= surface.transmittance(self.scene, direction);
                if surface.material.bends_view(self.scene.shading) && passed != Vec3::ZERO {
                    let behind = |sampler: &mut Sampler| {
                        let (origin, direction) = surface.refract(self.scene, direction, sampler);
                        self.tracer.sample_view(Sender::Surface(origin), direction, sampler)
                    };
                    return sum + passed * self.mean(pixel, behind);
                }
            } else if surface.is_opaque(self.scene) {
                return self.shown(pixel, &surface, direction, output);
            }
            if passed == Vec3::ZERO {
                break;
            }
        }
        if output == Output::Hdr { sum + passed * self.scene.sky_seen(direction) } else { Vec3::ZERO }
    }

    fn shown(&self, pixel: UVec2, surface: &Surface, direction: Vec3, output: Output) -> Vec3 {
        let at = surface.receiver;
        let indirect_at = |at: Receiver, brdf: &Brdf| {
            self.mean(pixel, |sampler| self.tracer.sample_indirect(at, brdf, sampler))
        };
        let direct_at = |at: Receiver, brdf: &Brdf| {
            let sized = || self.mean(pixel, |sampler| self.tracer.sample_sized(at, brdf, sampler));
            self.tracer.direct(at, brdf) + if self.tracer.has_sized_lights() { sized() } else { Vec3::ZERO }
        };
        let (direct, indirect) = (|brdf: &Brdf| direct_at(at, brdf), |brdf: &Brdf| indirect_at(at, brdf));
        let reflected = |brdf: Brdf| direct(&brdf) + indirect(&brdf);
        match output {
            Output::Direct => direct(&Brdf::white(at.normal)),
            Output::Gi => indirect(&Brdf::white(at.normal)),
            Output::Albedo => surface.base_color(self.scene),
            Output::Lux => {
                let white = Brdf::white(at.normal);
                Output::color_of_lux(luminance(direct(&white) + indirect(&white)) * std::f32::consts::PI)
            }
            Output::Normal => at.normal * 0.5 + 0.5,
            Output::Depth => {
                Vec3::splat((surface.position - self.view.position).dot(self.view.rotation * Vec3::NEG_Z))
            }
            Output::Specular => reflected(Brdf::new(self.scene, surface, -direction).without_diffuse()),
            _ => {
                let brdf = Brdf::new(self.scene, surface, -direction);
                let behind =
                    (brdf.reflectance.transmitted != Vec3::ZERO).then(|| (surface.behind(), brdf.behind()));
                surface.emission(self.scene)
                    + behind.map_or(Vec3::ZERO, |(at, brdf)| direct_at(at, &brdf) + indirect_at(at, &brdf))
                    + reflected(brdf)
            }
        }
    }

    /// Radiance averaged over the whole pixel.
    fn over_area(&self, pixel: UVec2) -> Vec3 {
        self.mean(pixel, |sampler| {
            let (camera, direction) = self.ray_through(pixel.as_vec2() + sampler.pair());
            self.tracer.sample_view(camera, direction, sampler)
        })
    }

    fn mean(&self, pixel: UVec2, sample: impl Fn(&mut Sampler) -> Vec3) -> Vec3 {
        let seed = 2 * (pixel.y * self.size.x + pixel.x) + self.half;
        let sum: DVec3 =
            self.indices.clone().map(|index| sample(&mut Sampler::new(seed, index)).as_dvec3()).sum();
        (sum / self.indices.len() as f64).as_vec3()
    }
}
