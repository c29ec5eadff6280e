//! The lights, and one atlas with all their shadow maps.

mod atlas;
mod changes;
mod clusters;
mod cone_lights;
mod damage;
mod drawing;
mod lights;
mod ranking;
mod reach;
mod scroll;
mod shadowed_light;
mod shelves;
mod table;
mod views;

use glam::{Mat4, UVec4, Vec2, Vec3, Vec4};

use super::geometry::COARSE_DEPTH_CELLS;
use crate::gpu::{shader_declarations, shader_struct};
use crate::scene::{PROFILE_SIZE, limits};
pub use atlas::ShadowAtlas;
pub use cone_lights::ConeLights;
pub use lights::LightTable;
use reach::Reach;

/// Every sun has at least one.
const MAX_CASCADES: usize = limits::MAX_SUNS;
/// Each cascade serves what is this near the camera, across the sun's direction. One more holds the whole scene.
const CASCADE_REACH_M: [f32; 4] = [8.0, 24.0, 72.0, 216.0];
/// Room at each side of a map for the filter, in texels. A small map has less, and a narrower filter.
const BORDER: f32 = 12.0;
/// A lamp's coarse depth is this much wider than what its map has to show. No map's border reaches farther.
const COARSE_DEPTH_MARGIN: f32 = 1.25;
/// With no more lights, culling them costs more than it saves.
const MAX_UNCULLED: usize = 3;
/// An entry of a list of lights has the light's index in its lowest bits, then this one for a rectangle, and then the
/// light's weight as a 16-bit float.
const IS_RECTANGLE: u32 = 1 << 15;
const NO_LIGHT: u32 = u32::MAX;
/// A map whose texels are wider may miss a wall, so the voxels are asked as well, for so many of its texels.
const COARSE_TEXEL_M: f32 = 0.25;
const GUARDED_TEXELS: f32 = 16.0;

const SUN: u32 = 0;
const SPOT: u32 = 1;
const CUBE: u32 = 2;
const RECTANGLE: u32 = 3;

shader_struct! {
    pub struct Light {
        /// In the scene's coordinates, until `lightAt` moves it. For a sun, the middle of a plane behind the scene, where its depth is 0.
        pub position: Vec3,
        /// For a sun, the distance from that plane to depth 1.
        pub range_m: f32,
        pub direction: Vec3,
        pub kind: u32,
        pub intensity: Vec3,
        pub tile_size: f32,
        pub right: Vec3,
        /// Of a lamp's map, one metre from the lamp.
        pub half_width: f32,
        pub cone_scale: f32,
        pub cone_offset: f32,
        /// Of a rectangle. Other lights have their radius, and the number of their profile from 1.
        pub half_size: Vec2,
        /// In 16 bits each: its six tiles on their shelf, the shelf's first row, and the number of its coarse depths,
        /// whose top bit says that it casts no shadow.
        /// In place of a sixth tile, a sun has a byte for its first cascade, and one for its last map.
        pub tiles: UVec4,
    }
}

shader_struct! {
    pub struct Shadows {
        /// The centre and half width of each, and its reach.
pub cascades: [Vec4; MAX_CASCADES],
        pub per_texel: Vec2,
        pub width: f32,
        pub softness: f32,
        pub camera: Vec3,
        /// How many lights may reach something in the camera's frustum.
        pub light_count: u32,
        /// Their entries if they are not culled, up to [`NO_LIGHT`].
        pub few: UVec4,
        /// How far the surfaces on the screen may stray from those in the maps, and how much farther for each metre.
        pub stray_m: Vec2,
        pub unused: Vec2,
    }
}

shader_struct! {
    pub struct Caster {
        pub clip_from_relative: Mat4,
        pub origin: Vec3,
        pub is_parallel: u32,
pub veil: super::materials::Veil,
    }
}

shader_declarations! {
    mod clusters;
    const SUN, SPOT, RECTANGLE, BORDER, COARSE_DEPTH_MARGIN, COARSE_DEPTH_CELLS, PROFILE_SIZE, IS_RECTANGLE, NO_LIGHT, COARSE_TEXEL_M, GUARDED_TEXELS;
    struct Light, Reach, Shadows, Caster;
}
