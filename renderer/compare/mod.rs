//! Measures how far a picture is from the truth.

mod flip;
#[cfg(test)]
mod tests;

use glam::{UVec2, Vec3, vec3};

use crate::color::linear_from_srgb;
use crate::{Error, Picture, Result};

/// This share of the mean level is added to each pixel's own, so that nearly black pixels do not decide the error.
const DARK_FLOOR: f64 = 0.1;
/// The heat map's colours in sRGB, evenly spaced. Each is lighter than the last, so it reads in grey too.
const HEAT: [Vec3; 5] =
    [Vec3::ZERO, vec3(0.25, 0.05, 0.5), vec3(0.8, 0.15, 0.3), vec3(1.0, 0.65, 0.1), Vec3::ONE];
const WHITE_HOT_ERROR: f32 = 0.5;

/// How a picture differs from the truth.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The mean relative error, where 0.1 is 10%. Dark corners count as much as bright walls.
    ///
    /// A pixel's error is its absolute difference over the truth's level there plus a tenth of the
    /// truth's mean level, each summed over R, G and B. If the truth is all black, any
    /// [`stray_light`](Self::stray_light) makes the whole error 1, however few pixels have it.
    pub error: f32,
    /// The error that the pictures' own [noise](Picture::noise) would give if both were right, as far as they say.
    pub noise: Option<f32>,
    /// The picture's total light over the truth's: 1 if both are black, infinite if only the truth is.
    pub energy_ratio: f32,
    /// The mean FLIP score, from 0 (looks the same) to 1, with both exposed as a PNG of the truth would be.
    pub flip: f32,
    /// The picture's light, if it has any where the truth is all black.
    pub stray_light: Option<StrayLight>,
    /// Each pixel's relative error, from black through violet, red and amber to white at 50%.
    pub map: Picture,
    /// The picture, the truth and the map, side by side. The first two are exposed alike.
    pub sheet: Picture,
}

/// Light where there should be none. A pixel's level is the mean size of its R, G and B, in the picture's units.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct StrayLight {
    /// The mean level of all pixels.
    pub mean: f32,
    /// The level of the brightest.
    pub peak: f32,
    /// Its column and row.
    pub pixel: UVec2,
}

/// Compares `image` with `truth`. Fails if their sizes differ, or a pixel is NaN or infinite.
pub fn compare(image: &Picture, truth: &Picture) -> Result<Comparison> {
    let size = truth.size();
    if image.size() != size {
        let (ours, theirs) = (image.size(), size);
        return Err(Error::Input(format!(
            "the image is {}x{} but the reference is {}x{}; render both at one size",
            ours.x, ours.y, theirs.x, theirs.y
        )));
    }
    check_finite(image, "image")?;
    check_finite(truth, "reference")?;

    let errors = relative_errors(image.pixels().iter().copied(), truth.pixels()).collect::<Vec<_>>();
    let mean_error = errors.iter().sum::<f64>() / errors.len() as f64;
    let stray_light = stray_light(image, truth);
    let [energy, true_energy] = [image, truth].map(|picture| picture.mean().as_dvec3().element_sum());
    let exposure = truth.exposure().min(f32::MAX);
    let [shown, shown_truth] = [image, truth].map(|picture| {
        let exposed = Picture::new(size, picture.pixels().to_vec(), truth.is_absolute()).exposed(exposure);
        // A value that overflows while being exposed comes out as NaN, and `min` makes that white.
        exposed.pixels().iter().map(|pixel| pixel.map(|value| value.min(1.0))).collect::<Vec<_>>()
    });
    let map: Vec<_> = errors.iter().map(|&error| heat(error as f32)).collect();
    let width = size.x as usize;
    let rows = (0..size.y as usize)
        .flat_map(|y| [&shown, &shown_truth, &map].map(|pixels| &pixels[y * width..][..width]));
    Ok(Comparison {
        sheet: Picture::new(size.with_x(3 * size.x), rows.flatten().copied().collect(), false),
        error: if stray_light.is_some() { 1.0 } else { mean_error as f32 },
        stray_light,
        noise: [image, truth].into_iter().filter_map(Picture::noise).reduce(f32::hypot),
        energy_ratio: if energy == true_energy { 1.0 } else { (energy / true_energy) as f32 },
        flip: flip::mean(&shown, &shown_truth, size.x as usize),
        map: Picture::new(size, map, false),
    })
}

impl Comparison {
    /// What is left of the error without the noise. The two are independent, so they add as squares.
    pub fn error_beyond_noise(&self) -> Option<f32> {
        self.noise.map(|noise| (self.error.powi(2) - noise.powi(2)).max(0.0).sqrt())
    }
}

fn check_finite(picture: &Picture, role: &str) -> Result<()> {
    let width = picture.size().x as usize;
    match picture.pixels().iter().position(|pixel| !pixel.is_finite()) {
        Some(at) => Err(Error::Input(format!(
            "the {role} has a pixel that is NaN or infinite, at column {} of row {}",
            at % width,
            at / width
        ))),
        None => Ok(()),
    }
}

/// The sum of R, G and B.
fn level(pixel: &Vec3) -> f64 {
    pixel.as_dvec3().abs().element_sum()
}

fn stray_light(image: &Picture, truth: &Picture) -> Option<StrayLight> {
    if truth.pixels().iter().any(|&pixel| pixel != Vec3::ZERO) {
        return None;
    }
    let (levels, width) = (image.pixels().iter().map(|pixel| level(pixel) / 3.0), image.size().x);
    let (peak, at) = levels.clone().zip(0_u32..).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (peak > 0.0).then(|| StrayLight {
        mean: (levels.sum::<f64>() / image.pixels().len() as f64) as f32,
        peak: peak as f32,
        pixel: UVec2::new(at % width, at / width),
    })
}

pub(crate) fn mean_error(image: impl Iterator<Item = Vec3>, truth: &[Vec3]) -> f32 {
    (relative_errors(image, truth).sum::<f64>() / truth.len() as f64) as f32
}

fn relative_errors(image: impl Iterator<Item = Vec3>, truth: &[Vec3]) -> impl Iterator<Item = f64> {
    let floor = DARK_FLOOR * truth.iter().map(level).sum::<f64>() / truth.len() as f64;
    let error = move |(ours, theirs): (Vec3, &Vec3)| {
        let difference = (ours.as_dvec3() - theirs.as_dvec3()).abs().element_sum();
        if floor > 0.0 { difference / (level(theirs) + floor) } else { f64::from(difference > 0.0) }
    };
    image.zip(truth).map(error)
}

fn heat(error: f32) -> Vec3 {
    let position = (error / WHITE_HOT_ERROR).min(1.0) * (HEAT.len() - 1) as f32;
    let step = (position as usize).min(HEAT.len() - 2);
    HEAT[step].lerp(HEAT[step + 1], position - step as f32).map(linear_from_srgb)
}
