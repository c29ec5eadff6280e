//! The light that an emitter's particles give to the scene.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec4};

use super::{Emitter, EmitterShape, Sprite};
use crate::noise::Random;
use crate::scene::GlowPoint;

/// The longest life is divided into so many.
const STAGES: usize = 8;
/// The mean opacity over the circle of a dot, which a puff has about as much of.
const DOT_OPACITY: f32 = 1.0 / 3.0;

/// The particles whose ages lie in a range.
#[derive(Clone, Copy)]
pub struct LifeStage {
    pub ages_s: [f32; 2],
    /// Of all of them, in any direction.
    pub intensity_cd: Vec3,
    /// That they show.
    area_m2: f32,
}

impl Emitter {
    pub(crate) fn glows(&self) -> bool {
        self.emission.iter().any(|emission| *emission != Vec3::ZERO)
    }

    pub(crate) fn glowing_stages(&self, time_s: f32) -> impl Iterator<Item = LifeStage> {
        let (runs, step_s) = (
            Vec::from_iter(self.trains().flat_map(|train| train.runs(time_s))),
            self.life_s[1] / STAGES as f32,
        );
        (0..STAGES).filter_map(move |stage| {
            // How many there are, times 1 and times the first and the last of their ages.
            let within = |run: &super::births::Run| {
                let span_s = (run.count as f32 * run.step_s).max(1e-4 * step_s);
                let ends = Vec2::new((run.age_s - span_s).max(0.0), run.age_s.max(span_s));
                let ends =
                    ends.clamp(Vec2::splat(stage as f32 * step_s), Vec2::splat((stage + 1) as f32 * step_s));
                Vec3::new(1.0, ends.x, ends.y) * (run.count as f32 * (ends.y - ends.x) / span_s)
            };
            let sums: Vec3 = runs.iter().map(within).sum();
            (sums.x > 0.0).then(|| self.stage(sums.x, [sums.y / sums.x, sums.z / sums.x]))
        })
    }

    fn stage(&self, count: f32, ages_s: [f32; 2]) -> LifeStage {
        let (age_s, [shortest_s, longest_s]) = (ages_s[0].midpoint(ages_s[1]), self.life_s);
        let alive =
            if age_s <= shortest_s { 1.0 } else { (longest_s - age_s) / (longest_s - shortest_s).max(1e-6) };
        let (share, [small_m, large_m]) = (age_s / age_s.max(shortest_s).midpoint(longest_s), self.size_m);
        let growth = along(&self.growth, share);
        let width2_m2 = (small_m * small_m + small_m * large_m + large_m * large_m) / 3.0 * growth * growth;
        let mean = match &self.look {
            Sprite::Picture(picture) => {
                let mean = picture.sample(Vec2::splat(0.5), 1.0);
                (mean * mean.w).with_w(mean.w)
            }
            _ => Vec4::splat(DOT_OPACITY * PI / 4.0),
        };
        // A ribbon fades along its length, and is seen at a slant.
        let trail_m = self.trail.map_or(0.0, |trail| {
            self.mean_place(age_s).distance(self.mean_place((age_s - trail.length_s).max(0.0)))
        });
        let each_m2 = width2_m2 + PI / 4.0 * trail_m * small_m.midpoint(large_m) * growth;
        let area_m2 = count * alive * each_m2 * along(&self.opacity, share);
        // Those in front hide those behind.
        let cloud_m = self.bounds_between([0.0, longest_s]).size() + large_m * growth;
        let depth = STAGES as f32 * area_m2 * mean.w
            / (0.5 * cloud_m.dot(Vec3::new(cloud_m.y, cloud_m.z, cloud_m.x))).max(1e-12);
        let shown =
            if self.is_additive || count <= 1.0 || depth < 1e-4 { 1.0 } else { -(-depth).exp_m1() / depth };
        let brightness = self.brightness[0].midpoint(self.brightness[1]);
        LifeStage {
            ages_s,
            intensity_cd: along(&self.emission, share) * mean.truncate() * (area_m2 * brightness * shown),
            area_m2,
        }
    }

    /// Of a particle that starts along the direction at the mean speed, from the middle.
    fn mean_place(&self, age_s: f32) -> Vec3 {
        let [coasted, pulled] = self.flown(age_s);
        self.direction * (self.speed[0].midpoint(self.speed[1]) * coasted) + self.pull() * pulled
    }

    /// `launch` in `flight.glsl` draws its particles in the same way.
    pub(crate) fn glow_point(&self, stage: LifeStage, random: &mut Random) -> GlowPoint {
        let around_z = |cos: f32, turns: f32| {
            (Vec2::from_angle(turns * TAU) * (1.0 - cos * cos).max(0.0).sqrt()).extend(cos)
        };
        let [place, way, facing] = [(); 3].map(|()| Vec3::from([(); 3].map(|()| random.between(0.0, 1.0))));
        let disc = Vec2::from_angle(place.y * TAU) * place.z.sqrt();
        let local = match self.shape {
            EmitterShape::Box => 2.0 * place - 1.0,
            EmitterShape::Cylinder => Vec3::new(disc.x, 2.0 * place.x - 1.0, disc.y),
            EmitterShape::Sphere => around_z(2.0 * place.x - 1.0, place.y) * place.z.cbrt(),
        };
        let (aside, (u, v)) = (
            around_z(1.0 - way.x * (1.0 - self.spread_deg.to_radians().cos()), way.y),
            self.direction.any_orthonormal_pair(),
        );
        let velocity = (u * aside.x + v * aside.y + self.direction * aside.z)
            * random.between(self.speed[0], self.speed[1]);
        let [coasted, pulled] = self.flown(random.between(stage.ages_s[0], stage.ages_s[1]));
        GlowPoint {
            position: self.position.as_vec3()
                + self.half_axes() * local
                + velocity * coasted
                + self.pull() * pulled,
            normal: around_z(2.0 * facing.x - 1.0, facing.y),
            // The cosine to a random normal has a mean of a quarter.
            intensity_cd: 4.0 * stage.intensity_cd,
            area_m2: stage.area_m2,
        }
    }
}

/// A curve's value at a share of its length.
fn along<T: Copy + std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>>(keys: &[T], share: f32) -> T {
    let at = share.clamp(0.0, 1.0) * (keys.len() - 1) as f32;
    keys[at as usize] * (1.0 - at.fract()) + keys[at.ceil() as usize] * at.fract()
}
