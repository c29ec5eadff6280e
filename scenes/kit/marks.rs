//! Decals with generated pictures. Each lies at the origin of a wall that faces +Z, or of a floor.

use glam::{DVec3, UVec2, Vec2, Vec3, Vec4, vec2, vec3};

use super::{Kit, Point};
use conelight::noise::{fbm, smoothstep, value_noise};
use conelight::{Blend, Border, Decal, Result, Texture, Wrap};

const SIDE: u32 = 128;
const DEPTH_M: f32 = 0.2;

#[derive(Clone, Copy)]
pub enum On {
    Floor,
    Wall,
    Ceiling,
}

impl Kit {
    pub fn decal(&mut self, at: Point, decal: Decal) -> Result<()> {
        self.at(at, 0.0, |kit| kit.scene.decal(decal.placed(kit.world_from_local)))
    }
}

fn blank(on: On, [width, height]: [f32; 2]) -> Decal {
    let direction = [DVec3::NEG_Y, DVec3::NEG_Z, DVec3::Y][on as usize];
    Decal { size_m: vec3(width, height, DEPTH_M), ..Decal::default() }.projected(DVec3::ZERO, direction)
}

fn picture(srgb: bool, texel: impl Fn(Vec2) -> Vec4 + Sync) -> Option<Texture> {
    Some(Texture::from_fn(UVec2::splat(SIDE), srgb, Wrap::Clamp, |at| {
        texel((at.as_vec2() + 0.5) / SIDE as f32)
    }))
}

/// A blot that has dried with a darker rim.
pub fn stain(on: On, size_m: [f32; 2], color: Point) -> Decal {
    let map = picture(true, |uv| {
        let inside = 1.0 - 2.0 * uv.distance(Vec2::splat(0.5)) - 0.9 * (fbm(uv, [4, 4]) - 0.2).max(0.05);
        let rim = smoothstep(0.12, 0.03, inside);
        Vec3::ONE.extend(smoothstep(0.0, 0.03, inside) * (0.35 + 0.4 * fbm(uv, [6, 6]) + 0.25 * rim))
    });
    Decal { blend: Blend::Multiply, color: color.into(), map, ..blank(on, size_m) }
}

/// Water that has run down a wall from its top edge.
pub fn streaks(size_m: [f32; 2], color: Point) -> Decal {
    let map = picture(true, |uv| {
        let length = 0.15
            + 0.85
                * (0.6 * value_noise(uv.with_y(0.0), [7, 1]) + 0.4 * value_noise(uv.with_y(0.0), [29, 1]))
                    .powi(2);
        Vec3::ONE.extend(smoothstep(length, 0.0, uv.y) * smoothstep(0.5, 0.35, (uv.x - 0.5).abs()))
    });
    Decal { blend: Blend::Multiply, color: color.into(), map, ..blank(On::Wall, size_m) }
}

/// Dark, level and smooth, so that it mirrors.
pub fn puddle(size_m: [f32; 2]) -> Decal {
    let map = picture(true, |uv| {
        let inside = 1.0 - 2.0 * uv.distance(Vec2::splat(0.5)) - 0.9 * (fbm(uv, [3, 3]) - 0.2).max(0.05);
        Vec3::ONE.extend(smoothstep(0.0, 0.12, inside))
    });
    let normal_map = picture(false, |_| Vec4::new(0.5, 0.5, 1.0, 1.0));
    Decal { map, normal_map, roughness: Some(0.08), ..stain(On::Floor, size_m, [0.5, 0.5, 0.52]) }
}

/// A panel of glazed tile in a raised frame, which is as wide at any size.
pub fn panel(size_m: [f32; 2]) -> Decal {
    const FRAME: f32 = 0.25;
    const FRAME_M: f32 = 0.16;
    // From 0 at the outline to 1 inside the frame.
    let inset = |uv: Vec2| (0.5 - (uv - 0.5).abs().max_element()) / FRAME;
    let map = picture(true, |uv| {
        let is_line = (0.62..0.72).contains(&inset(uv)) || (0.9..1.0).contains(&inset(uv));
        let glaze = if is_line { vec3(0.75, 0.55, 0.15) } else { vec3(0.03, 0.12, 0.35) };
        vec3(0.8, 0.76, 0.68).lerp(glaze, smoothstep(0.48, 0.52, inset(uv))).extend(1.0)
    });
    let height = |uv: Vec2| smoothstep(0.0, 0.2, inset(uv)) - smoothstep(0.3, 0.5, inset(uv));
    let normal_map = picture(false, |uv| {
        let rise = |step: Vec2| height(uv + step / SIDE as f32) - height(uv - step / SIDE as f32);
        (vec3(-rise(Vec2::X), rise(Vec2::Y), 0.5).normalize() * 0.5 + 0.5).extend(1.0)
    });
    let border = Some(Border { share: Vec4::splat(FRAME), width_m: Vec4::splat(FRAME_M) });
    Decal { map, normal_map, border, roughness: Some(0.6), ..blank(On::Wall, size_m) }
}

/// A crescent of paint that glows with `radiance`.
pub fn crescent(size_m: f32, radiance: Vec3) -> Decal {
    let map = picture(true, |uv| {
        let within =
            |centre: Vec2, radius: f32| smoothstep(radius + 0.01, radius - 0.01, uv.distance(centre));
        vec3(0.8, 0.8, 0.7).extend(within(Vec2::splat(0.5), 0.46) * (1.0 - within(vec2(0.68, 0.42), 0.38)))
    });
    Decal { map, emission: radiance, ..blank(On::Wall, [size_m; 2]) }
}

pub fn soot(on: On, size_m: f32) -> Decal {
    let color = vec3(0.3, 0.28, 0.26);
    Decal { blend: Blend::Multiply, color, is_round: true, feather_m: size_m / 2.0, ..blank(on, [size_m; 2]) }
}
