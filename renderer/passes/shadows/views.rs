//! Where each of a light's maps looks. `lights.glsl` does the lookups to match.

use std::f32::consts::{FRAC_PI_2, PI, SQRT_2};

use glam::{Mat3, Mat4, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::{BORDER, CASCADE_REACH_M, COARSE_DEPTH_MARGIN, CUBE, Light, RECTANGLE, SPOT, SUN};
use crate::gi::NEAR_M;
use crate::passes::geometry::{
    COARSE_DEPTH_CELLS, COARSE_DEPTH_SIZE, CoarseDepth, CullView, Viewer, Viewpoint,
};
use crate::scene::{self, Bounds, LightKind};

/// A cascade is this much wider than its reach, and stays put until the camera has used that up.
const CASCADE_SLACK: f32 = 1.25;

/// A spot that is wider than this would spend most of one map on its edge.
const WIDEST_SPOT: f32 = 62.0_f32.to_radians();
/// The faces that reach to the sides of a cube cover this angle from its axis, with room for the filter.
const WIDEST_OPEN_CUBE: f32 = 120.0_f32.to_radians();
/// Stands in for the distance to nothing, and keeps boxes finite.
const ENDLESS_M: f32 = 1e9;

/// All that decides a light's maps, apart from the camera. Positions are in the scene's coordinates.
#[derive(Clone, Copy, PartialEq)]
pub struct LightProjection {
    kind: u32,
    position: Vec3,
    range_m: f32,
    axes: Mat3,
    /// From a lamp's axis to the edge of its light.
    widest: f32,
    /// Of what a lamp's map must show one metre away, or of the scene across a sun.
    half_width: f32,
    pub map_count: usize,
    /// If not, its maps stay empty.
    pub casts_shadow: bool,
}

impl LightProjection {
    pub fn new(light: &scene::Light, extent: &Bounds, max_cascades: usize) -> Self {
        // A point light that only turns keeps its maps.
        let direction = if light.kind == LightKind::Point && light.profile.is_none() {
            Vec3::NEG_Y
        } else {
            light.direction
        };
        let right = match light.kind {
            LightKind::Rectangle { right, .. } => right,
            _ if light.profile.is_some() => light.profile_axis,
            _ if direction.x.abs() < 0.9 => Vec3::X.reject_from_normalized(direction).normalize(),
            _ => direction.any_orthonormal_vector(),
        };
        let axes = Mat3::from_cols(right, direction.cross(right), direction);
        let cube = |kind: u32, widest: f32| Self {
            kind,
            position: light.position,
            range_m: light.range_m,
            axes,
            widest,
            half_width: 1.0,
            map_count: if widest < WIDEST_OPEN_CUBE { 5 } else { 6 },
            casts_shadow: light.casts_shadow,
        };
        match light.kind {
            LightKind::Point => cube(CUBE, PI),
            LightKind::Rectangle { .. } => cube(RECTANGLE, FRAC_PI_2),
            LightKind::Spot { outer, .. } if outer > WIDEST_SPOT => cube(CUBE, outer),
            LightKind::Spot { outer, .. } => {
                Self { half_width: outer.tan().max(1e-3), map_count: 1, ..cube(SPOT, outer) }
            }
            LightKind::Directional => {
                let across =
                    axes.transpose().abs() * (extent.size() / 2.0) + 0.01 * (extent.size().length() + 1e-3);
                // Depth runs from a plane behind the scene to one in front of it.
                let sun = Self {
                    position: extent.centre() + direction * across.z,
                    range_m: 2.0 * across.z,
                    half_width: across.xy().max_element(),
                    ..cube(SUN, PI)
                };
                let partial =
                    CASCADE_REACH_M.iter().filter(|&reach_m| sun.half_width > 2.0 * reach_m).count();
                Self { map_count: (partial + 1).min(max_cascades), ..sun }
            }
        }
    }

    pub fn is_sun(&self) -> bool {
        self.kind == SUN
    }

    /// How many cascades follow the camera. The last holds the whole scene instead.
    fn partial_cascades(&self) -> usize {
        self.map_count - 1
    }

    /// The last that follows the camera goes at least halfway to the whole scene, in octaves.
    fn reach_m(&self, map: usize) -> f32 {
        let halfway_m = (CASCADE_REACH_M[map] / 3.0 * self.half_width).sqrt();
        let is_stretched = map + 1 == self.partial_cascades() && self.half_width > 9.0 * CASCADE_REACH_M[map];
        if is_stretched { halfway_m } else { CASCADE_REACH_M[map] }
    }

    /// The side of the cube that a map shows. A cube of five has none behind it.
    pub fn side(&self, map: usize) -> usize {
        map + usize::from(self.map_count == 5 && map > 0 && !self.is_sun())
    }

    /// The light for shaders, without its tiles.
    pub fn light(&self, source: &scene::Light, tile: u32) -> Light {
        let (half_size, (cone_scale, cone_offset)) = match source.kind {
            LightKind::Rectangle { half_size, .. } => (half_size, (1.0, 0.0)),
            _ => (Vec2::X * source.radius, source.cone_scale_offset()),
        };
        Light {
            position: self.position,
            range_m: self.range_m,
            direction: self.axes.z_axis,
            kind: self.kind,
            intensity: source.intensity,
            tile_size: tile as f32,
            right: self.axes.x_axis,
            half_width: self.half_width * with_border(tile),
            cone_scale,
            cone_offset,
            half_size,
            ..Light::default()
        }
    }

    /// A cascade's centre across its sun, its half width and its reach.
    pub fn cascade(&self, map: usize, tile: u32, camera: Vec3) -> Vec4 {
        if map >= self.partial_cascades() {
            return Vec4::new(0.0, 0.0, self.half_width * with_border(tile), f32::MAX);
        }
        let (half_m, step_m) = cascade_measures(self.reach_m(map), tile);
        ((self.aside(camera) / step_m).round() * step_m).extend(half_m).extend(self.reach_m(map))
    }

    fn aside(&self, camera: Vec3) -> Vec2 {
        (self.axes.transpose() * (camera - self.position)).truncate()
    }

    /// What a map of `tile` texels shows.
    pub fn view(&self, map: usize, tile: u32, camera: Vec3) -> Viewpoint {
        let rows = if self.is_sun() {
            let cascade = self.cascade(map, tile, camera);
            let [x, y] = [0, 1].map(|axis| self.axes.col(axis).extend(-cascade[axis]) / cascade.z);
            [x, y, (-self.axes.z_axis / self.range_m).extend(0.0), Vec4::W]
        } else {
            self.face_rows(map, with_border(tile))
        };
        self.viewpoint(rows, UVec2::splat(tile))
    }

    /// What a map is culled for. A lamp's holds a map of any size.
    pub fn cull_view(&self, map: usize, tile: u32, camera: Vec3) -> CullView {
        let viewer = if self.casts_shadow { Viewer::Light } else { Viewer::Unhindered };
        if self.is_sun() {
            let eye = self.position - self.axes.z_axis * 4.0 * self.range_m;
            return CullView {
                view: Viewpoint { size: COARSE_DEPTH_SIZE, ..self.view(map, tile, camera) },
                eye,
                viewer,
            };
        }
        CullView {
            view: self.viewpoint(self.face_rows(map, COARSE_DEPTH_MARGIN), COARSE_DEPTH_SIZE),
            eye: self.position,
            viewer,
        }
    }

    /// Blinds the cells that lie outside a lamp's cone. Returns a box around all that the rest may see.
    pub fn narrow(&self, map: usize, coarse_depth: &mut CoarseDepth) -> Bounds {
        if self.is_sun() {
            return Bounds { min: Vec3::splat(-ENDLESS_M), max: Vec3::splat(ENDLESS_M) };
        }
        let half_width = self.half_width * COARSE_DEPTH_MARGIN;
        let (axes, half_cell) = (self.face_axes(map), half_width / COARSE_DEPTH_CELLS as f32);
        let min_cosine = (self.widest + SQRT_2 * half_cell).min(PI).cos() - 1e-6;
        let (spread, mut seen) =
            (axes.abs() * Vec3::new(half_cell, half_cell, 0.0), Bounds::around([Vec3::ZERO]));
        coarse_depth.retain(|centre, depth| {
            let ray = axes * (centre * half_width).extend(1.0);
            let is_lit = ray.normalize().dot(self.axes.z_axis) >= min_cosine;
            // A little farther, so that the box holds the walls that end the coarse depth.
            let far_m = if is_lit { 1.001 * (NEAR_M / depth).min(self.range_m).min(ENDLESS_M) } else { 0.0 };
            seen = Bounds::around([seen.min, seen.max, (ray - spread) * far_m, (ray + spread) * far_m]);
            is_lit
        });
        Bounds { min: self.position + seen.min, max: self.position + seen.max }
    }

    /// The faces of a cube are the same axes in turn, forwards and backwards.
    fn face_axes(&self, map: usize) -> Mat3 {
        let side = self.side(map);
        let [x, y, z] = [0, 1, 2].map(|axis| self.axes.col((axis + side / 2) % 3));
        Mat3::from_cols(x, y, if side.is_multiple_of(2) { z } else { -z })
    }

    fn face_rows(&self, map: usize, widening: f32) -> [Vec4; 4] {
        let [x, y, forward] = [0, 1, 2].map(|axis| self.face_axes(map).col(axis).extend(0.0));
        [x / (self.half_width * widening), y / (self.half_width * widening), Vec4::W * NEAR_M, forward]
    }

    fn viewpoint(&self, [x, y, z, w]: [Vec4; 4], size: UVec2) -> Viewpoint {
        let reach_m = if self.is_sun() { f32::INFINITY } else { self.range_m };
        Viewpoint {
            origin: self.position,
            clip_from_relative: Mat4::from_cols(x, y, z, w).transpose(),
            size,
            reach_m,
        }
    }
}

/// The half width of a cascade that follows the camera, and the steps in which it does.
fn cascade_measures(reach_m: f32, tile: u32) -> (f32, f32) {
    let half_m = reach_m * CASCADE_SLACK * with_border(tile);
    // Steps of whole texels keep the shadow edges where they are.
    let texel_m = 2.0 * half_m / tile as f32;
    (half_m, (2.0 * reach_m * (CASCADE_SLACK - 1.0) / texel_m).floor() * texel_m)
}

/// How much wider than what it has to show a map of `tile` texels is. `borderOf` is its twin.
fn with_border(tile: u32) -> f32 {
    1.0 / (1.0 - 2.0 * BORDER / tile as f32).max(1.0 / COARSE_DEPTH_MARGIN)
}
