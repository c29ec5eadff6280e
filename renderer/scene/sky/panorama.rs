//! A value for every direction, as an equirectangular picture. Its middle lies along +X, as in Blender.

use std::f32::consts::{PI, TAU};

use glam::{UVec2, Vec2, Vec3, Vec4, uvec2};
use rayon::prelude::*;

#[derive(Clone)]
pub struct Panorama {
    pub size: UVec2,
    /// Rows from the zenith down.
    pub texels: Vec<Vec4>,
}

impl Panorama {
    /// `value` gets the place of each texel's centre, from 0 to 1.
    pub fn from_fn(width: u32, value: impl Fn(Vec2) -> Vec4 + Sync) -> Self {
        let size = uvec2(width, width / 2);
        let place = |index: u32| (uvec2(index % width, index / width).as_vec2() + 0.5) / size.as_vec2();
        let texels = (0..size.element_product()).into_par_iter().map(|index| value(place(index))).collect();
        Self { size, texels }
    }

    pub fn direction_at(place: Vec2) -> Vec3 {
        let (around, down) = (Vec2::from_angle((place.x - 0.5) * TAU), Vec2::from_angle(place.y * PI));
        Vec3::new(around.x * down.y, down.x, around.y * down.y)
    }

    /// A texel's direction and solid angle.
    pub fn patch(&self, index: usize) -> (Vec3, f32) {
        let (x, y) = (index as u32 % self.size.x, index as u32 / self.size.x);
        (Self::direction_at((uvec2(x, y).as_vec2() + 0.5) / self.size.as_vec2()), self.solid_angle(y))
    }

    /// That of each texel in a row.
    fn solid_angle(&self, row: u32) -> f32 {
        let step = PI / self.size.y as f32;
        2.0 * ((row as f32 + 0.5) * step).sin() * (step / 2.0).sin() * TAU / self.size.x as f32
    }

    /// `sky.glsl` has its twin.
    pub fn place_of(direction: Vec3) -> Vec2 {
        Vec2::new(direction.z.atan2(direction.x) / TAU + 0.5, direction.y.clamp(-1.0, 1.0).acos() / PI)
    }

    pub fn at(&self, place: Vec2) -> Vec4 {
        let (point, size) = (place * self.size.as_vec2() - 0.5, self.size.as_ivec2());
        let (first, share) = (point.floor().as_ivec2(), point - point.floor());
        let texel =
            |x: i32, y: i32| self.texels[(y.clamp(0, size.y - 1) * size.x + x.rem_euclid(size.x)) as usize];
        let row = |y| texel(first.x, y).lerp(texel(first.x + 1, y), share.x);
        row(first.y).lerp(row(first.y + 1), share.y)
    }

    pub fn hash(&self) -> blake3::Hash {
        blake3::hash(bytemuck::cast_slice(&self.texels))
    }

    /// The integral over all directions of the values times a weight, which gets a direction's Y.
    fn integral(&self, weight: impl Fn(f32) -> f32) -> Vec3 {
        let rows = self.texels.chunks(self.size.x as usize).zip(0..);
        let rise = |y: u32| ((y as f32 + 0.5) / self.size.y as f32 * PI).cos();
        rows.map(|(row, y)| row.iter().sum::<Vec4>() * (self.solid_angle(y) * weight(rise(y))))
            .sum::<Vec4>()
            .truncate()
    }

    /// The mean over all directions.
    pub fn mean(&self) -> Vec3 {
        self.integral(|_| 1.0) / (4.0 * PI)
    }

    pub fn mean_of_upper_half(&self) -> Vec3 {
        self.integral(|rise| f32::from(rise > 0.0)) / TAU
    }

    pub fn irradiance_from_above(&self) -> Vec3 {
        self.integral(|rise| rise.max(0.0))
    }

    /// A smaller one, in which each texel is the mean of what it covers.
    pub fn shrunk(&self, width: u32) -> Self {
        let scale = self.size.as_vec2() / uvec2(width, width / 2).as_vec2();
        Self::from_fn(width, |place| {
            let [start, end] = [-0.5, 0.5].map(|side| place * self.size.as_vec2() + scale * side);
            let covered = |axis: usize| {
                let cells = start[axis] as u32..(end[axis].ceil() as u32).min(self.size[axis]);
                cells.map(move |at| (at, end[axis].min(at as f32 + 1.0) - start[axis].max(at as f32)))
            };
            let (mut sum, mut total) = (Vec4::ZERO, 0.0);
            for (y, height) in covered(1) {
                let weight = height * self.solid_angle(y);
                for (x, share) in covered(0) {
                    sum += self.texels[(y * self.size.x + x) as usize] * (weight * share);
                    total += weight * share;
                }
            }
            sum / total
        })
    }

    /// Irradiance / π on a surface that faces each way.
    pub fn diffused(&self, width: u32) -> Self {
        let patches = Vec::from_iter((0..self.texels.len()).map(|index| self.patch(index)));
        Self::from_fn(width, |place| {
            let normal = Self::direction_at(place);
            let weights = patches.iter().map(|(direction, angle)| direction.dot(normal).max(0.0) * angle);
            self.texels.iter().zip(weights).map(|(texel, weight)| *texel * weight).sum::<Vec4>() / PI
        })
    }

    /// Turns it anticlockwise as seen from above, to the nearest texel.
    pub fn turn(&mut self, degrees: f64) {
        let width = self.size.x as usize;
        let shift = ((degrees / 360.0).rem_euclid(1.0) * width as f64).round() as usize % width;
        self.texels.chunks_mut(width).for_each(|row| row.rotate_left(shift));
    }
}
