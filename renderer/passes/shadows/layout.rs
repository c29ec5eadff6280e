//! Where each shadow map looks, and where it lies in the atlas. `lights.glsl` does the lookups to match.

use glam::{Mat3, Mat4, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::{CUBE, Light, MAX_CASCADES, SPOT, SUN};
use crate::gpu::Region;
use crate::passes::camera::NEAR_M;
use crate::passes::geometry::Viewpoint;
use crate::scene::{self, Bounds, LightKind};

/// Each cascade serves what is this near the camera, across the sun's direction.
const CASCADE_REACH_M: [f32; 4] = [8.0, 24.0, 72.0, 216.0];
/// A cascade is this much wider than its reach, and stays put until the camera has used that up.
const CASCADE_SLACK: f32 = 1.25;
/// Room at each side of a map for the filter, in texels.
const BORDER: f32 = 12.0;
/// A spot that is wider than this would spend most of one map on its edge.
const WIDEST_SPOT: f32 = 62.0_f32.to_radians();
/// Maps of any size are culled at this one. The filter closes slits that are narrower than its pixels.
const CULLING_SIZE: UVec2 = UVec2::splat(768);

/// One shadow map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Map {
    pub region: Region,
    pub view: Viewpoint,
    /// A point on the light's side of everything in the map.
    pub eye: Vec3,
    /// The index of its light.
    pub light: usize,
}

/// A grid of equal tiles.
#[derive(Clone, Copy)]
struct Shelf {
    tile: u32,
    width: u32,
    first_row: u32,
    rows: u32,
}

impl Shelf {
    /// Tiles are halved until `count` of them fit in a square.
    fn new(width: u32, mut tile: u32, count: u32, first_row: u32) -> Self {
        while tile > 1 && (width / tile).pow(2) < count {
            tile /= 2;
        }
        Self { tile, width, first_row, rows: count.div_ceil(width / tile) * tile }
    }

    fn region(&self, index: u32) -> Region {
        let columns = self.width / self.tile;
        let corner = UVec2::new(index % columns, index / columns) * self.tile + UVec2::Y * self.first_row;
        Region { corner, size: UVec2::splat(self.tile) }
    }

    /// How much wider than what it has to show a tile must be.
    fn with_border(&self) -> f32 {
        1.0 / (1.0 - 2.0 * BORDER / self.tile as f32).max(0.5)
    }
}

pub struct Layout {
    /// Positions are in the scene's coordinates.
    pub lights: Vec<Light>,
    /// Each cascade's centre across its sun, and its half width.
    pub cascades: Vec<Vec4>,
    pub maps: Vec<Map>,
    pub atlas_size: UVec2,
    pub first_lamp_row: u32,
}

impl Layout {
    /// The atlas's size and each map's place in it do not depend on `camera`.
    pub fn new(lights: &[scene::Light], bounds: &Bounds, cascade_size: u32, camera: Vec3) -> Self {
        let is_sun = |light: &&scene::Light| light.kind == LightKind::Directional;
        let most_cascades = (MAX_CASCADES as usize / lights.iter().filter(is_sun).count().max(1)).min(4);
        let lit = lights.iter().filter(|light| light.intensity != Vec3::ZERO);
        let mut planned: Vec<_> = lit.map(|light| plan(light, bounds, most_cascades)).collect();
        let [mut cascades, mut faces] = [0, 0];
        for (light, _) in &mut planned {
            let count = if light.kind == SUN { &mut cascades } else { &mut faces };
            light.first_tile = *count;
            *count += light.tile_count;
        }
        let suns = Shelf::new(2 * cascade_size, cascade_size, cascades, 0);
        let lamps = Shelf::new(2 * cascade_size, cascade_size / 2, faces, suns.rows);
        let mut layout = Self {
            lights: Vec::new(),
            cascades: Vec::new(),
            maps: Vec::new(),
            atlas_size: UVec2::new(suns.width, (suns.rows + lamps.rows).max(1)),
            first_lamp_row: suns.rows,
        };
        for (mut light, scene_half_m) in planned {
            match light.kind {
                SUN => layout.add_sun(&mut light, scene_half_m, &suns, camera),
                _ => layout.add_lamp(&mut light, &lamps),
            }
            layout.lights.push(light);
        }
        layout
    }

    fn add_sun(&mut self, light: &mut Light, scene_half_m: f32, shelf: &Shelf, camera: Vec3) {
        light.tile_size = shelf.tile as f32;
        let axes = axes(light);
        for index in 0..light.tile_count {
            let reach_m = light.cascade_reach_m[index as usize];
            let holds_scene = reach_m == f32::INFINITY;
            let half_m =
                shelf.with_border() * if holds_scene { scene_half_m } else { reach_m * CASCADE_SLACK };
            // Steps of whole texels keep the shadow edges where they are.
            let texel_m = 2.0 * half_m / light.tile_size;
            let step_m = (2.0 * reach_m * (CASCADE_SLACK - 1.0) / texel_m).floor() * texel_m;
            let aside = (axes.transpose() * (camera - light.position)).truncate();
            let centre = if holds_scene { Vec2::ZERO } else { (aside / step_m).round() * step_m };
            self.cascades.push(centre.extend(half_m).extend(0.0));
            let [x, y] = [0, 1].map(|axis| axes.col(axis).extend(-centre[axis]) / half_m);
            let depth = (-light.direction / light.range_m).extend(0.0);
            let rows = Mat4::from_cols(x, y, depth, Vec4::W);
            self.add_map(light, shelf.region(light.first_tile + index), rows);
        }
    }

    fn add_map(&mut self, light: &Light, region: Region, rows: Mat4) {
        let (reach_m, eye) = match light.kind {
            SUN => (f32::INFINITY, light.position - light.direction * 4.0 * light.range_m),
            _ => (light.range_m, light.position),
        };
        let view = Viewpoint {
            origin: light.position,
            clip_from_relative: rows.transpose(),
            size: CULLING_SIZE,
            reach_m,
        };
        self.maps.push(Map { region, view, eye, light: self.lights.len() });
    }

    fn add_lamp(&mut self, light: &mut Light, shelf: &Shelf) {
        light.tile_size = shelf.tile as f32;
        light.half_width *= shelf.with_border();
        let axes = axes(light);
        // A spot that is no wider than a hemisphere sends nothing through the face behind it.
        let is_dark = |face: u32| face == 1 && light.cone_offset < 0.5 * light.cone_scale;
        for face in (0..light.tile_count).filter(|&face| !is_dark(face)) {
            let [x, y, z] = [0, 1, 2].map(|axis| axes.col((axis + face as usize / 2) % 3).extend(0.0));
            let forward = if face % 2 == 0 { z } else { -z };
            let rows = Mat4::from_cols(x / light.half_width, y / light.half_width, Vec4::W * NEAR_M, forward);
            self.add_map(light, shelf.region(light.first_tile + face), rows);
        }
    }
}

fn axes(light: &Light) -> Mat3 {
    Mat3::from_cols(light.right, light.direction.cross(light.right), light.direction)
}

/// A light with its number of maps, and for a sun half the scene's width across it.
fn plan(source: &scene::Light, bounds: &Bounds, most_cascades: usize) -> (Light, f32) {
    let (cone_scale, cone_offset) = source.cone_scale_offset();
    let mut light = Light {
        position: source.position,
        range_m: source.range_m,
        direction: source.direction,
        kind: CUBE,
        intensity: source.intensity,
        right: Vec3::X
            .reject_from_normalized(source.direction)
            .try_normalize()
            .filter(|_| source.direction.x.abs() < 0.9)
            .unwrap_or_else(|| source.direction.any_orthonormal_vector()),
        tile_count: 6,
        cone_scale,
        cone_offset,
        half_width: 1.0,
        ..Light::default()
    };
    match source.kind {
        LightKind::Spot { outer, .. } if outer <= WIDEST_SPOT => {
            (Light { kind: SPOT, tile_count: 1, half_width: outer.tan().max(1e-3), ..light }, 0.0)
        }
        LightKind::Directional => {
            let across = axes(&light).transpose().abs() * (bounds.size() / 2.0)
                + 0.01 * (bounds.size().length() + 1e-3);
            // Depth runs from a plane behind the scene to one in front of it.
            (light.kind, light.position, light.range_m) =
                (SUN, bounds.centre() + light.direction * across.z, 2.0 * across.z);
            let half_m = across.xy().max_element();
            light.cascade_reach_m = Vec4::from(CASCADE_REACH_M)
                .map(|reach_m| if half_m <= 2.0 * reach_m { f32::INFINITY } else { reach_m });
            let partial =
                light.cascade_reach_m.to_array().iter().filter(|reach_m| reach_m.is_finite()).count();
            light.tile_count = (partial + 1).min(most_cascades) as u32;
            (light, half_m)
        }
        _ => (light, 0.0),
    }
}
