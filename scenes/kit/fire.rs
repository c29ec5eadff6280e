//! Smoke, fire and fireworks. Each starts at the origin.

use glam::{DAffine3, DVec3, Vec3, vec3};

use super::{Kit, Point};
use conelight::{
    Effect, Emitter, EmitterShape, Flicker, FlickerStyle, Lamp, Light, Pulse, Result, Sprite, Timing, Trail,
};

impl Kit {
    pub fn emitter(&mut self, at: Point, emitter: Emitter) -> Result<()> {
        self.at(at, 0.0, |kit| kit.scene.emitter(emitter.placed(kit.world_from_local)))
    }

    pub fn effect(&mut self, at: Point, start_s: Option<f32>, effect: &Effect) -> Result<()> {
        self.at(at, 0.0, |kit| kit.scene.effect(effect, kit.world_from_local, start_s))
    }
}

/// A plume about 3 m tall, times `scale`.
pub fn smoke(scale: f32, opacity: f32, albedo: f32) -> Emitter {
    let plume = Emitter {
        rate_hz: 12.0,
        life_s: [3.5, 5.0],
        extent_m: Vec3::splat(0.1),
        speed: [0.5, 0.8],
        spread_deg: 10.0,
        gravity: -0.4,
        drag_hz: 0.7,
        wind: vec3(0.2, 0.0, 0.05),
        swirl_m: 0.22,
        size_m: [0.25, 0.4],
        growth: vec![0.5, 1.8, 2.8, 3.4],
        opacity: [0.0, 1.0, 0.72, 0.48, 0.3, 0.16, 0.06, 0.0].map(|share| share * opacity).into(),
        color: vec![Vec3::splat(albedo)],
        brightness: [0.75, 1.0],
        spin: [-25.0, 25.0],
        ..Emitter::default()
    };
    plume.placed(DAffine3::from_scale(DVec3::splat(scale.into())))
}

/// Glowing coals with low flames, sparks and smoke. Its light is about that of a dozen candles.
pub fn embers() -> Effect {
    let flames = Emitter {
        rate_hz: 90.0,
        life_s: [0.4, 0.7],
        shape: EmitterShape::Cylinder,
        extent_m: vec3(0.36, 0.04, 0.36),
        speed: [0.2, 0.4],
        spread_deg: 10.0,
        gravity: -2.0,
        drag_hz: 0.8,
        swirl_m: 0.06,
        swirl_hz: 1.2,
        size_m: [0.16, 0.28],
        growth: vec![0.7, 1.0, 0.7, 0.25],
        opacity: vec![0.0, 0.8, 0.6, 0.3, 0.0],
        color: vec![Vec3::ZERO],
        emission: vec![vec3(10.0, 3.6, 0.5), vec3(7.0, 1.5, 0.12), vec3(3.0, 0.3, 0.02)],
        is_additive: true,
        spin: [-120.0, 120.0],
        ..Emitter::default()
    };
    let sparks = Emitter {
        rate_hz: 14.0,
        life_s: [0.8, 2.0],
        extent_m: Vec3::splat(0.3),
        speed: [1.0, 2.2],
        spread_deg: 26.0,
        gravity: -0.6,
        drag_hz: 1.0,
        swirl_m: 0.2,
        swirl_hz: 0.7,
        ..streak(0.008, 0.08, vec![vec3(20.0, 7.0, 1.0), vec3(8.0, 1.2, 0.05)])
    };
    let smoke = Emitter { position: DVec3::Y * 0.4, ..smoke(1.0, 0.22, 0.6) };
    let flicker = Flicker { style: FlickerStyle::Flame, depth: 0.3, rate_hz: 8.0, seed: 0 };
    let glow = Lamp::new("", Light::point(Vec3::Y * 0.3, vec3(12.0, 5.5, 1.6))).flickering(flicker);
    Effect { emitters: vec![flames, sparks, smoke], lamps: vec![glow], ..Effect::default() }
}

/// A ribbon that glows, and fades at the end of its life.
fn streak(width_m: f32, length_s: f32, emission: Vec<Vec3>) -> Emitter {
    Emitter {
        size_m: [width_m; 2],
        opacity: vec![1.0, 1.0, 0.7, 0.0],
        color: vec![Vec3::ZERO],
        emission,
        is_additive: true,
        look: Sprite::Dot,
        trail: Some(Trail { length_s, segments: 2 + (length_s * 8.0) as u32 }),
        ..Emitter::default()
    }
}

/// A rocket, and after it a burst of stars with their flash.
pub fn firework(color: Vec3, repeat_s: f32) -> Effect {
    const CLIMB_S: f32 = 1.6;
    const LAUNCH_M_S: f32 = 20.0;
    const GRAVITY: f32 = 9.8;
    let top = Vec3::Y * (LAUNCH_M_S - GRAVITY * CLIMB_S / 2.0) * CLIMB_S;
    let timing = Timing { start_s: Some(CLIMB_S), duration_s: 2.0, repeat_s: 0.0 };
    let rocket = Emitter {
        burst: 1,
        life_s: [CLIMB_S; 2],
        speed: [LAUNCH_M_S; 2],
        gravity: GRAVITY,
        ..streak(0.1, 0.35, vec![vec3(4.0, 2.0, 0.5)])
    };
    let stars = Emitter {
        position: top.as_dvec3(),
        timing,
        burst: 200,
        life_s: [1.6, 2.4],
        speed: [10.0, 12.0],
        spread_deg: 180.0,
        gravity: 2.5,
        drag_hz: 2.0,
        ..streak(0.07, 0.45, vec![1.0 + 3.0 * color, 2.0 * color, 0.7 * color])
    };
    let pulse = Pulse { timing, strength: vec![1.0, 0.35, 0.12, 0.0] };
    let flash = Lamp::new("", Light::point(top, 250.0 * color)).pulsing(pulse);
    Effect { emitters: vec![rocket, stars], lamps: vec![flash], repeat_s, ..Effect::default() }
}
