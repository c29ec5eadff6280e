//! The unbiased CPU path tracer that the renderer is measured against.

mod brdf;
mod paths;
mod surface;
#[cfg(test)]
mod tests;

use std::sync::Mutex;

use glam::{DVec3, UVec2, Vec2, Vec3};
use rayon::prelude::*;

use super::sampler::Sampler;
use crate::color::{filmic, luminance};
use crate::scene::{Controls, Scene, View};
use crate::{Error, Output, Picture, Result};
use brdf::Brdf;
pub(crate) use brdf::Reflectance;
pub(crate) use paths::survives;
use paths::{Sender, Tracer};
pub(crate) use surface::Surface;

/// A picture of 16384 x 16384, which takes 3 GiB.
const MAX_PIXELS: u64 = 1 << 28;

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
    reference_until(scene, view, size, output, samples, progress, &|| false)
}

/// As [`reference()`], but the rows that are left once `is_unwanted` stay black.
pub fn reference_until(
    scene: &Scene,
    view: &View,
    size: UVec2,
    output: Output,
    samples: u32,
    progress: &(dyn Fn(f32) + Sync),
    is_unwanted: &(dyn Fn() -> bool + Sync),
) -> Result<Picture> {
    if output.needs_volume() {
        return Err(Error::Input(
            "the path tracer uses no voxels, so it has none of the outputs that show them".into(),
        ));
    }
    if samples == 0 {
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
    let film = Film { scene, tracer: Tracer::new(scene), view, size, samples };
    let mut pixels = vec![Vec3::ZERO; size.element_product() as usize];
    let rows_done = Mutex::new(0);
    pixels.par_chunks_mut(size.x as usize).enumerate().with_max_len(1).for_each(|(y, row)| {
        for (x, pixel) in row.iter_mut().enumerate().take_while(|_| !is_unwanted()) {
            let at = UVec2::new(x as u32, y as u32);
            *pixel = if output == Output::Final { film.over_area(at) } else { film.at_centre(at, output) };
        }
        // Reporting under the lock keeps the shares in order.
        if let Ok(mut rows) = rows_done.lock() {
            *rows += 1;
            progress(*rows as f32 / size.y as f32);
        }
    });
    if output == Output::Final {
        let radiance = Picture::new(size, pixels, true);
        let exposure = radiance.metered_exposure();
        return Ok(Picture::new(
            size,
            radiance.pixels().iter().map(|&pixel| filmic(pixel * exposure)).collect(),
            false,
        ));
    }
    Ok(Picture::new(size, pixels, output.is_absolute()))
}

struct Film<'a> {
    scene: &'a Scene,
    tracer: Tracer<'a>,
    view: View,
    size: UVec2,
    samples: u32,
}

impl Film<'_> {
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
        let indirect =
            |brdf: &Brdf| self.mean(pixel, |sampler| self.tracer.sample_indirect(at, brdf, sampler));
        let direct = |brdf: &Brdf| {
            let rectangles = || self.mean(pixel, |sampler| self.tracer.sample_rectangles(at, brdf, sampler));
            self.tracer.direct(at, brdf)
                + if self.tracer.has_rectangles() { rectangles() } else { Vec3::ZERO }
        };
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
            _ => surface.emission(self.scene) + reflected(Brdf::new(self.scene, surface, -direction)),
        }
    }

    /// Radiance averaged over the whole pixel.
    fn over_area(&self, pixel: UVec2) -> Vec3 {
        self.mean(pixel, |sampler| {
            let (camera, direction) = self.ray_through(pixel.as_vec2() + sampler.pair());
            let mut weight = Vec3::ONE;
            let Some((_, surface)) = self.tracer.pick(camera, direction, &mut weight, sampler) else {
                return weight * self.scene.sky_seen(direction);
            };
            let brdf = Brdf::new(self.scene, &surface, -direction);
            let reflected = self.tracer.sample_direct(surface.receiver, &brdf, sampler)
                + self.tracer.sample_indirect(surface.receiver, &brdf, sampler);
            weight * (surface.emission(self.scene) + reflected)
        })
    }

    fn mean(&self, pixel: UVec2, sample: impl Fn(&mut Sampler) -> Vec3) -> Vec3 {
        let seed = pixel.y * self.size.x + pixel.x;
        let sum: DVec3 =
            (0..self.samples).map(|index| sample(&mut Sampler::new(seed, index)).as_dvec3()).sum();
        // Samples can be negative where a decal hides a glow.
        (sum / f64::from(self.samples)).as_vec3().max(Vec3::ZERO)
    }
}
