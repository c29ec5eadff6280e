//! Emitters of particles and ribbons, and the effects that group them with decals and lights.
//!
//! A particle is a closed-form function of its emitter, its serial number and the scene time.

mod births;
mod effect;
mod flight;

use glam::{DAffine3, DVec3, Mat3, Vec3};

use super::limits::MAX_ENTRIES;
use super::{Bounds, Texture};
pub use births::Timing;
pub use effect::{Effect, Pulse};

/// Alive at once in a scene, with one for each segment of a ribbon. Each takes 200 bytes on the device.
pub const MAX_PARTICLES: u64 = 1_000_000;
/// They share one atlas.
pub const MAX_PARTICLE_PICTURES: usize = 64;
/// In a curve over a particle's life.
pub const MAX_CURVE_KEYS: usize = 8;

/// The least and the most. Each particle draws its own value evenly between them.
pub type Span = [f32; 2];

/// What particles are born in, evenly. A cylinder stands along Y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Sphere,
    Box,
    Cylinder,
}

#[derive(Clone, Debug)]
pub enum Look {
    /// A generated cloud. As a ribbon it is a dot.
    Puff,
    /// Its opacity is (1 - r²)² at the share r of its radius.
    Dot,
    /// In sRGB.
    Picture(Texture),
}

/// A ribbon along the way that a particle has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trail {
    pub length_s: f32,
    pub segments: u32,
}

/// Each `Vec` is a curve over a particle's life: 1 to [`MAX_CURVE_KEYS`] keys, evenly spaced.
#[derive(Clone, Debug)]
pub struct Emitter {
    pub position: DVec3,
    pub source: Source,
    /// The source's widths along its `axes`.
    pub extent_m: Vec3,
    pub axes: Mat3,
    pub timing: Timing,
    /// Particles a second.
    pub rate_hz: f32,
    /// Particles at each start.
    pub burst: u32,
    pub life_s: Span,
    /// A unit vector.
    pub direction: Vec3,
    /// The widest angle from `direction` at which a particle leaves.
    pub spread_deg: f32,
    /// In m/s.
    pub speed: Span,
    /// In m/s², downwards.
    pub gravity: f32,
    /// The velocity nears that of the wind at this rate.
    pub drag_hz: f32,
    /// In m/s. Like gravity, it does not turn with the emitter.
    pub wind: Vec3,
    /// How far a particle may wander from its path along each axis, and about how often it turns back.
    pub swirl_m: f32,
    pub swirl_hz: f32,
    /// The diameter, or a ribbon's width.
    pub size_m: Span,
    /// Multiplies the size.
    pub growth: Vec<f32>,
    /// The share of the light on it that it scatters.
    pub color: Vec<Vec3>,
    pub opacity: Vec<f32>,
    /// In cd/m².
    pub emission: Vec<Vec3>,
    /// Multiplies `color` and `emission`.
    pub brightness: Span,
    /// Whether it only adds light, and hides nothing.
    pub is_additive: bool,
    pub look: Look,
    pub angle_deg: Span,
    /// In degrees a second.
    pub spin: Span,
    /// It fades out over this distance before a surface. Without one, over its own radius.
    pub softness_m: Option<f32>,
    pub trail: Option<Trail>,
    /// Without one, each emitter of a scene gets another.
    pub seed: Option<u32>,
}

impl Default for Emitter {
    /// It emits nothing until it has a rate or a burst.
    fn default() -> Self {
        Self {
            position: DVec3::ZERO,
            source: Source::Sphere,
            extent_m: Vec3::ZERO,
            axes: Mat3::IDENTITY,
            timing: Timing::ALWAYS,
            rate_hz: 0.0,
            burst: 0,
            life_s: [1.0; 2],
            direction: Vec3::Y,
            spread_deg: 0.0,
            speed: [0.0; 2],
            gravity: 0.0,
            drag_hz: 0.0,
            wind: Vec3::ZERO,
            swirl_m: 0.0,
            swirl_hz: 0.3,
            size_m: [0.1; 2],
            growth: vec![1.0],
            color: vec![Vec3::ONE],
            opacity: vec![1.0],
            emission: vec![Vec3::ZERO],
            brightness: [1.0; 2],
            is_additive: false,
            look: Look::Puff,
            angle_deg: [0.0, 360.0],
            spin: [0.0; 2],
            softness_m: None,
            trail: None,
            seed: None,
        }
    }
}

impl Emitter {
    /// Moves, turns or scales it with what it is part of.
    pub fn placed(self, world_from_part: DAffine3) -> Self {
        let turn = world_from_part.matrix3.as_mat3();
        let stretch = world_from_part.matrix3.determinant().abs().cbrt() as f32;
        Self {
            position: world_from_part.transform_point3(self.position),
            axes: turn * self.axes,
            direction: (turn * self.direction).normalize_or(Vec3::Y),
            speed: self.speed.map(|speed| speed * stretch),
            gravity: self.gravity * stretch,
            wind: self.wind * stretch,
            swirl_m: self.swirl_m * stretch,
            size_m: self.size_m.map(|size_m| size_m * stretch),
            softness_m: self.softness_m.map(|softness_m| softness_m * stretch),
            ..self
        }
    }

    /// Whether it scatters any light, and so has to be lit.
    pub fn is_lit(&self) -> bool {
        self.color.iter().any(|color| *color != Vec3::ZERO)
    }

    pub fn quads_each(&self) -> u32 {
        self.trail.map_or(1, |trail| trail.segments)
    }

    /// The most quads that it has at any time.
    pub fn most_quads(&self) -> u64 {
        let particles = self.trains().map(|train| train.most_alive()).fold(0, u64::saturating_add);
        particles.saturating_mul(self.quads_each().into())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Particles {
    emitters: Vec<Emitter>,
    /// Of each emitter.
    bounds: Vec<Bounds>,
    most_quads: u64,
    /// The time at which a frozen scene stands.
    frozen_s: Option<f32>,
}

impl Particles {
    pub fn push(&mut self, mut emitter: Emitter) {
        emitter.seed.get_or_insert(!(self.emitters.len() as u32));
        self.most_quads = self.most_quads.saturating_add(emitter.most_quads());
        self.bounds.push(emitter.bounds());
        self.emitters.push(emitter);
    }

    pub fn emitters(&self) -> &[Emitter] {
        &self.emitters
    }

    /// Each emitter, with a box around all that it draws.
    pub fn bounded(&self) -> impl Iterator<Item = (&Emitter, &Bounds)> {
        self.emitters.iter().zip(&self.bounds)
    }

    pub fn most_quads(&self) -> u64 {
        self.most_quads
    }

    /// The time that the particles show at a scene time.
    pub fn clock(&self, time_s: f32) -> f32 {
        self.frozen_s.unwrap_or(time_s)
    }

    /// Each different picture once.
    pub fn pictures(&self) -> Vec<&Texture> {
        let pictures = self.emitters.iter().filter_map(|emitter| match &emitter.look {
            Look::Picture(picture) => Some(picture),
            _ => None,
        });
        let mut pictures: Vec<_> = pictures.collect();
        pictures.sort_by_key(|picture| *picture.hash.as_bytes());
        pictures.dedup_by_key(|picture| picture.hash);
        pictures
    }

    /// The limits that are quick to check.
    pub fn check_counts(&self) -> Result<(), String> {
        check(self.emitters.len() as u64, MAX_ENTRIES as u64, "emitters")?;
        check(self.most_quads, MAX_PARTICLES, "particles and ribbon segments alive at once")
    }

    pub fn check_limits(&self) -> Result<(), String> {
        self.check_counts()?;
        check(self.pictures().len() as u64, MAX_PARTICLE_PICTURES as u64, "textures for particles")
    }

    pub fn absorb(&mut self, model: Self, world_from_model: DAffine3) {
        model.emitters.into_iter().for_each(|emitter| self.push(emitter.placed(world_from_model)));
    }

    pub fn make_local(&mut self, origin: DVec3) {
        self.emitters.iter_mut().for_each(|emitter| emitter.position -= origin);
        self.bounds = self.emitters.iter().map(Emitter::bounds).collect();
    }

    pub fn is_empty(&self) -> bool {
        self.emitters.is_empty()
    }

    pub fn frozen_at(&self, time_s: f32) -> Self {
        Self { frozen_s: Some(self.clock(time_s)), ..self.clone() }
    }
}

fn check(count: u64, limit: u64, what: &str) -> Result<(), String> {
    if count > limit { Err(format!("it has {count} {what}; the limit is {limit}")) } else { Ok(()) }
}
