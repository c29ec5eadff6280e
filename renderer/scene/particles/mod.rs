//! Emitters of particles and ribbons, and the effects that group them with decals and lights.
//!
//! A particle is a closed-form function of its emitter, its serial number and the scene time.

mod births;
mod effect;
mod flight;
mod glow;

use glam::{DAffine3, DVec3, Mat3, Vec3};

use super::limits::Limit;
use super::texture::TextureSet;
use super::{Bounds, SceneBuilder, Texture};
use crate::Error;
use crate::schema::{choice, declare};
pub use births::Timing;
pub use effect::{Effect, Pulse};
pub use glow::LifeStage;

/// Alive at once in a scene, with one for each segment of a ribbon. Each takes 200 bytes on the device.
const QUADS: Limit = Limit::new(1_000_000, "particles and ribbon segments alive at once");
const EMITTERS: Limit = Limit::new(10_000, "emitters");
/// They share one atlas.
const PICTURES: Limit = Limit::new(64, "textures for particles");
/// In a curve over a particle's life.
pub const MAX_CURVE_KEYS: usize = 8;

choice! {
    /// What particles are born in, evenly.
    pub enum EmitterShape {
        /// Or an ellipsoid
        Sphere = "sphere",
        /// Along its axes
        Box = "box",
        /// It stands along Y
        Cylinder = "cylinder",
    }
}

/// What a particle looks like.
#[derive(Clone, Debug)]
pub enum Sprite {
    /// A generated cloud. As a ribbon it is a dot.
    Puff,
    /// Its opacity is (1 - r²)² at the share r of its radius.
    Dot,
    /// In sRGB.
    Picture(Texture),
}

declare! {
    /// A ribbon along the way that a particle has come.
    #[derive(Copy)]
    pub struct Trail {
        /// Draws it as a ribbon along the last so many seconds of its way.
        "trail" length_s: f32 = 0.0, Number(0.0..=3600.0);
        /// Of each ribbon.
        "segments" segments: u32 = 8, Whole(1..=64, 1), needs: "trail";
    }
}

declare! {
    /// A source of particles. It emits nothing until it has a rate or a burst.
    ///
    /// Each pair is a range that particles draw from evenly. Each `Vec` is a curve of 1 to 8 keys, evenly
    /// spaced over a particle's life.
    pub struct Emitter {
        /// Particles a second. It needs this or a `burst`.
        "rate" rate_hz: f32 = 0.0, Number(0.0..=1e9);
        /// Particles at each start.
        "burst" burst: u32 = 0, Whole(0..=QUADS.max as u32, 1);
        /// Of each particle.
        "life" life_s: [f32; 2] = [1.0; 2], Span(0.001..=3600.0);
        /// What particles are born in. A cylinder stands along Y.
        "shape" shape: EmitterShape = EmitterShape::Sphere, Choice(EmitterShape::NAMES);
        /// The shape's widths.
        "extent" extent_m: Vec3 = Vec3::ZERO, Numbers(&Number(0.0..=1e4), &[1, 3], THREE);
        /// The way that particles leave.
        "direction" direction: Vec3 = Vec3::Y, Direction;
        /// The widest angle from `direction`.
        "spread" spread_deg: f32 = 0.0, Number(0.0..=180.0);
        /// At birth, in m/s.
        "speed" speed: [f32; 2] = [0.0; 2], Span(0.0..=1e4);
        /// In m/s², downwards. A stone has 9.8, and smoke less than 0.
        "gravity" gravity: f32 = 0.0, Number(-1e4..=1e4);
        /// The rate at which the velocity nears the wind's.
        "drag" drag_hz: f32 = 0.0, Number(0.0..=1000.0);
        /// In m/s. It acts through `drag`.
        "wind" wind: Vec3 = Vec3::ZERO, Numbers(&Number(-1e4..=1e4), &[3], THREE);
        /// How far a particle may wander from its path along each axis.
        "swirl" swirl_m: f32 = 0.0, Number(0.0..=1e4);
        /// About how often it swings.
        "swirl_rate" swirl_hz: f32 = 0.3, Number(0.0..=1000.0);
        /// The diameter, or a ribbon's width.
        "size" size_m: [f32; 2] = [0.1; 2], Span(0.0..=1e4);
        /// Multiplies the size.
        "growth" growth: Vec<f32> = vec![1.0], Curve(&Number(0.0..=1000.0), MAX_CURVE_KEYS);
        /// How much it hides.
        "opacity" opacity: Vec<f32> = vec![1.0], Curve(&SHARE, MAX_CURVE_KEYS);
        /// Its albedo. An emitter that is all black skips lighting.
        "color" color: Vec<Vec3> = vec![Vec3::ONE], Curve(&Color(1.0), MAX_CURVE_KEYS),
            absence: Means("white, or black with `emission`");
        /// Its glow in cd/m². A flame that shows in sunlight needs about 10,000.
        "emission" emission: Vec<Vec3> = vec![Vec3::ZERO], Curve(&RADIANCE, MAX_CURVE_KEYS);
        /// Multiplies `color` and `emission`.
        "brightness" brightness: [f32; 2] = [1.0; 2], Span(0.0..=1.0);
        /// Whether it only adds light, and hides nothing.
        "additive" is_additive: bool = false, Switch;
        /// At birth, anticlockwise.
        "angle" angle_deg: [f32; 2] = [0.0, 360.0], Span(-3600.0..=3600.0), absence: Means("any, or 0 with a `texture`");
        /// In degrees a second.
        "spin" spin: [f32; 2] = [0.0; 2], Span(-3600.0..=3600.0);
        /// It fades out over this distance before a surface.
        "softness" softness_m: Option<f32>, Number(0.0..=1e4), absence: Means("its radius");
        /// Emitters with the same seed draw the same numbers.
        "seed" seed: Option<u32>, SEED, absence: Means("its own");
    } with {
        /// When it emits.
        timing: Timing;
    } also {
        /// The middle of its shape.
        position: DVec3;
        /// Those of its shape.
        axes: Mat3;
        /// What each particle shows.
        look: Sprite = Sprite::Puff;
        /// Draws each as a ribbon.
        trail: Option<Trail>;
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
    pub(crate) fn is_lit(&self) -> bool {
        self.color.iter().any(|color| *color != Vec3::ZERO)
    }

    pub(crate) fn quads_each(&self) -> u32 {
        self.trail.map_or(1, |trail| trail.segments)
    }

    /// The most quads that it has at any time.
    pub(crate) fn most_quads(&self) -> u64 {
        let particles = self.trains().map(|train| train.most_alive()).fold(0, u64::saturating_add);
        particles.saturating_mul(self.quads_each().into())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Particles {
    emitters: Vec<Emitter>,
    pictures: TextureSet,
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
        if let Sprite::Picture(picture) = &emitter.look {
            self.pictures.add(picture);
        }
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
        self.pictures.iter().collect()
    }

    pub fn check_limits(&self) -> Result<(), String> {
        EMITTERS
            .check(self.emitters.len())
            .and(QUADS.check(self.most_quads))
            .and(PICTURES.check(self.pictures.iter().len()))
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

impl SceneBuilder {
    /// Adds an emitter. It fails if a curve has no keys or too many, or the scene then has too many particles.
    pub fn emitter(&mut self, emitter: Emitter) -> crate::Result<()> {
        let curves =
            [emitter.growth.len(), emitter.opacity.len(), emitter.color.len(), emitter.emission.len()];
        if curves.iter().any(|keys| !(1..=MAX_CURVE_KEYS).contains(keys)) || emitter.quads_each() == 0 {
            return Err(Error::Input(format!(
                "an emitter's curves need 1 to {MAX_CURVE_KEYS} keys, and a trail a segment"
            )));
        }
        self.dressing.particles.push(emitter);
        self.dressing.particles.check_limits().map_err(Error::Input)
    }
}
