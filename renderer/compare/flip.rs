//! FLIP: how different two displayed images look to someone who flips between them.
//!
//! The method and its constants are those of Andersson et al., "FLIP: A Difference Evaluator for
//! Alternating Images" (2020). A colour difference after the eye's blur is raised towards 1
//! wherever edges or points differ.

use std::f32::consts::{PI, SQRT_2};

use glam::{Mat3, Vec3, vec3};
use rayon::prelude::*;

/// The method's standard viewer: a 4K monitor 0.7 m wide, seen from 0.7 m.
const PIXELS_PER_DEGREE: f32 = 3840.0 * PI / 180.0;
/// The eye's blur in the grey, red-green and blue-yellow channels, as Gaussians of weight `a` and spread `b`.
const CONTRAST_SENSITIVITY: [&[(f32, f32)]; 3] =
    [&[(1.0, 0.0047)], &[(1.0, 0.0053)], &[(34.1, 0.04), (13.5, 0.025)]];
const WIDEST_SPREAD: f32 = 0.04;
/// The width of the eye's edge detectors.
const FEATURE_WIDTH_DEG: f32 = 0.082;
const COLOR_EXPONENT: f32 = 0.7;
/// Large colour differences all look alike: this share of the largest one already scores `KNEE_SCORE`.
const KNEE: f32 = 0.4;
const KNEE_SCORE: f32 = 0.95;

/// CIE XYZ over that of D65 white, so that white is 1 in every component.
const XYZ_FROM_RGB: Mat3 = Mat3::from_cols(
    vec3(0.433_89, 0.212_64, 0.017_75),
    vec3(0.376_23, 0.715_17, 0.109_45),
    vec3(0.189_88, 0.072_19, 0.872_80),
);

/// The mean difference, from 0 to 1, of two linear images with values from 0 to 1.
pub fn mean(image: &[Vec3], truth: &[Vec3], width: usize) -> f32 {
    let largest = hybrid_distance(hunt_lab(Vec3::Y), hunt_lab(Vec3::Z)).powf(COLOR_EXPONENT);
    let scores = perceive(image, width).into_iter().zip(perceive(truth, width)).map(|(a, b)| {
        let share = hybrid_distance(a.color, b.color).powf(COLOR_EXPONENT) / largest;
        let color = match share < KNEE {
            true => share / KNEE * KNEE_SCORE,
            false => KNEE_SCORE + (share - KNEE) / (1.0 - KNEE) * (1.0 - KNEE_SCORE),
        };
        let feature = ((a.edge - b.edge).abs().max((a.point - b.point).abs()) / SQRT_2).sqrt();
        f64::from(color.powf(1.0 - feature).min(1.0))
    });
    (scores.sum::<f64>() / image.len() as f64) as f32
}

/// What the eye makes of one pixel.
struct Percept {
    color: Vec3,
    edge: f32,
    point: f32,
}

fn perceive(pixels: &[Vec3], width: usize) -> Vec<Percept> {
    // The opponent channels of YCxCz, without its scales and offset, which a blur does not notice.
    let opponent = |rgb: Vec3| {
        let xyz = XYZ_FROM_RGB * rgb;
        [xyz.y, xyz.x - xyz.y, xyz.y - xyz.z]
    };
    let planes =
        [0, 1, 2].map(|channel| pixels.iter().map(|&rgb| opponent(rgb)[channel]).collect::<Vec<_>>());
    let [grey, red_green, blue_yellow] =
        [0, 1, 2].map(|channel| blur(&planes[channel], width, CONTRAST_SENSITIVITY[channel]));

    let sigma = FEATURE_WIDTH_DEG * PIXELS_PER_DEGREE / 2.0;
    let gaussian = |x: f32| (-x * x / (2.0 * sigma * sigma)).exp();
    let smooth = balanced(taps(3.0 * sigma, gaussian));
    let strength = |derivative: Vec<f32>| -> Vec<f32> {
        let across = convolve(&planes[0], width, &derivative, &smooth);
        let down = convolve(&planes[0], width, &smooth, &derivative);
        across.into_iter().zip(down).map(|(x, y)| x.hypot(y)).collect()
    };
    let edges = strength(balanced(taps(3.0 * sigma, |x| -x * gaussian(x))));
    let points = strength(balanced(taps(3.0 * sigma, |x| (x * x / (sigma * sigma) - 1.0) * gaussian(x))));

    let rgb_from_xyz = XYZ_FROM_RGB.inverse();
    let percept = |at: usize| {
        let rgb = rgb_from_xyz * vec3(grey[at] + red_green[at], grey[at], grey[at] - blue_yellow[at]);
        Percept { color: hunt_lab(rgb.clamp(Vec3::ZERO, Vec3::ONE)), edge: edges[at], point: points[at] }
    };
    (0..pixels.len()).into_par_iter().map(percept).collect()
}

/// A sum of Gaussians is not separable, but each of them is.
fn blur(plane: &[f32], width: usize, gaussians: &[(f32, f32)]) -> Vec<f32> {
    let reach = 3.0 * (WIDEST_SPREAD / (2.0 * PI * PI)).sqrt() * PIXELS_PER_DEGREE;
    let (mut sum, mut total_weight) = (vec![0.0; plane.len()], 0.0);
    for &(a, b) in gaussians {
        let kernel = taps(reach, |x| (-(PI * x / PIXELS_PER_DEGREE).powi(2) / b).exp());
        let weight = a * (PI / b).sqrt();
        total_weight += weight * kernel.iter().sum::<f32>().powi(2);
        sum.iter_mut()
            .zip(convolve(plane, width, &kernel, &kernel))
            .for_each(|(sum, part)| *sum += weight * part);
    }
    sum.into_iter().map(|sum| sum / total_weight).collect()
}

fn taps(reach: f32, weight: impl Fn(f32) -> f32) -> Vec<f32> {
    let radius = reach.ceil() as i32;
    (-radius..=radius).map(|offset| weight(offset as f32)).collect()
}

/// Scales the positive taps to sum to 1, and the negative ones to -1.
fn balanced(kernel: Vec<f32>) -> Vec<f32> {
    let same_sign = |tap: f32| kernel.iter().filter(|other| other.signum() == tap.signum()).sum::<f32>();
    kernel.iter().map(|&tap| tap / same_sign(tap).abs()).collect()
}

/// Filters rows, then columns. The border's pixels continue outwards.
fn convolve(plane: &[f32], width: usize, across: &[f32], down: &[f32]) -> Vec<f32> {
    let pass = |from: &[f32], kernel: &[f32], stride: usize, length: usize| -> Vec<f32> {
        let filtered = |at: usize| {
            let along = at / stride % length;
            let neighbour = |tap: usize| (along + tap).saturating_sub(kernel.len() / 2).min(length - 1);
            let term = |(tap, weight)| weight * from[at - along * stride + neighbour(tap) * stride];
            kernel.iter().enumerate().map(term).sum()
        };
        (0..from.len()).into_par_iter().map(filtered).collect()
    };
    pass(&pass(plane, across, 1, width), down, width, plane.len() / width)
}

/// CIE L*a*b*, with chroma scaled by lightness: dark colours are harder to tell apart.
fn hunt_lab(rgb: Vec3) -> Vec3 {
    const DELTA: f32 = 6.0 / 29.0;
    let f = (XYZ_FROM_RGB * rgb)
        .map(|t| if t > DELTA.powi(3) { t.cbrt() } else { t / (3.0 * DELTA * DELTA) + 4.0 / 29.0 });
    let lightness = 116.0 * f.y - 16.0;
    lightness * vec3(1.0, 5.0 * (f.x - f.y), 2.0 * (f.y - f.z))
}

/// The HyAB distance, which holds up for large differences where the Euclidean one does not.
fn hybrid_distance(a: Vec3, b: Vec3) -> f32 {
    let difference = a - b;
    difference.x.abs() + difference.y.hypot(difference.z)
}
