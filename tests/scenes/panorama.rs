//! Skies with known radiance, and their files.

use std::f32::consts::{PI, TAU};
use std::path::Path;

use conelight::glam::{Vec3, vec3};
use image::{Rgb, Rgb32FImage};

pub const SUN: Vec3 = vec3(0.48, 0.64, 0.6);
pub const SUN_LUX: Vec3 = vec3(90.0, 80.0, 70.0);

/// Red grows along X, green along Y and blue along Z.
pub fn hazy(towards: Vec3) -> Vec3 {
    4.0 + 3.0 * towards
}

/// The same with a sun, which is a bell of 1°.
pub fn sunny(towards: Vec3) -> Vec3 {
    let variance = 1_f32.to_radians().powi(2);
    hazy(towards) + SUN_LUX * (-towards.distance_squared(SUN) / (2.0 * variance)).exp() / (TAU * variance)
}

/// An equirectangular picture, in the format of its extension.
pub fn write(path: &Path, width: u32, radiance: impl Fn(Vec3) -> Vec3) {
    let texel = |x: u32, y: u32| {
        let [around, down] = [x, y].map(|texel| (texel as f32 + 0.5) / width as f32 * TAU);
        let towards = vec3((around - PI).cos() * down.sin(), down.cos(), (around - PI).sin() * down.sin());
        Rgb(radiance(towards).to_array())
    };
    Rgb32FImage::from_fn(width, width / 2, texel).save(path).unwrap();
}
