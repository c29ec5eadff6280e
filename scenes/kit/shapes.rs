//! Curved shapes, with texture coordinates in metres.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec2, vec3};

use super::carving::planar_uv;
use conelight::Shape;

/// Appends `columns` by `rows` quads that face `∂column × ∂row`. `vertex` gives a position, normal and UV.
fn grid(shape: &mut Shape, columns: u32, rows: u32, vertex: impl Fn(u32, u32) -> (Vec3, Vec3, Vec2)) {
    for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
        let (position, normal, uv) = vertex(column, row);
        let (here, next_row) = (shape.positions.len() as u32, shape.positions.len() as u32 + columns + 1);
        shape.positions.push(position);
        shape.normals.push(normal);
        shape.uvs.push(uv);
        if row < rows && column < columns {
            shape.triangles.extend([[here, here + 1, next_row + 1], [here, next_row + 1, next_row]]);
        }
    }
}

/// A smooth surface over the unit square that faces `∂u × ∂v`. Its texture spans `size_m`.
pub fn surface([columns, rows]: [u32; 2], size_m: [f32; 2], point: impl Fn(f32, f32) -> Vec3) -> Shape {
    const STEP: f32 = 1e-3;
    let mut shape = Shape::default();
    grid(&mut shape, columns, rows, |column, row| {
        let (u, v) = (column as f32 / columns as f32, row as f32 / rows as f32);
        let normal = (point(u + STEP, v) - point(u - STEP, v)).cross(point(u, v + STEP) - point(u, v - STEP));
        (point(u, v), normal.normalize_or_zero(), vec2(u, v) * Vec2::from(size_m))
    });
    shape
}

/// A box with rounded edges. `radius` is at most half its thickness.
pub fn rounded_box(min: Vec3, max: Vec3, radius: f32) -> Shape {
    /// Cuts each face's 45° share of an edge into two equal angles.
    const HALFWAY: f32 = 2.0 - std::f32::consts::SQRT_2;
    let (inner_min, inner_max) = (min + radius, max - radius);
    let stops = [min, min + HALFWAY * radius, inner_min, inner_max, max - HALFWAY * radius, max];
    let mut shape = Shape::default();
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]) {
        let [u, v] = [2 - side, 1 + side].map(|next| (axis + next) % 3);
        grid(&mut shape, 5, 5, |column, row| {
            let mut sharp = [min, max][side];
            (sharp[u], sharp[v]) = (stops[column as usize][u], stops[row as usize][v]);
            let inner = sharp.max(inner_min).min(inner_max);
            let normal = (sharp - inner).normalize();
            (inner + normal * radius, normal, planar_uv(sharp, axis))
        });
    }
    shape
}

/// Sweeps a profile of radii and heights around Y. Listed from the bottom up, it faces outwards.
pub fn lathe(profile: &[[f32; 2]]) -> Shape {
    let widest = profile.iter().map(|point| point[0]).fold(0.0, f32::max);
    // Sides of about 5 cm look round from across a room.
    let sides = ((widest * TAU / 0.05) as u32).clamp(10, 32);
    sweep(profile, sides, TAU, |point, (sin, cos)| vec3(point.x * sin, point.y, point.x * cos))
}

/// Sweeps a profile of radii and depths over the top of the Z axis, to make an arch.
/// Listed with increasing depth, it faces outwards.
pub fn arch(profile: &[[f32; 2]]) -> Shape {
    sweep(profile, 24, PI, |point, (sin, cos)| vec3(point.x * cos, point.x * sin, point.y))
}

fn sweep(profile: &[[f32; 2]], steps: u32, angle: f32, place: impl Fn(Vec2, (f32, f32)) -> Vec3) -> Shape {
    /// Where a profile bends by more than 40° it has a sharp edge.
    const CREASE_COSINE: f32 = 0.766;
    let points: Vec<Vec2> = profile.iter().map(|&point| point.into()).collect();
    let normals: Vec<Vec2> = points.windows(2).map(|pair| (pair[0] - pair[1]).perp().normalize()).collect();
    let girth = angle * points.iter().map(|point| point.x).fold(0.0, f32::max);
    let (mut shape, mut length) = (Shape::default(), 0.0);
    for (segment, &own) in normals.iter().enumerate() {
        let lengths = [length, length + points[segment].distance(points[segment + 1])];
        length = lengths[1];
        grid(&mut shape, steps, 1, |step, end| {
            let (share, end) = (step as f32 / steps as f32, end as usize);
            let neighbour = normals.get((segment + 2 * end).wrapping_sub(1));
            let normal = own + neighbour.filter(|other| other.dot(own) > CREASE_COSINE).unwrap_or(&own);
            let turn = (share * angle % TAU).sin_cos();
            let uv = vec2(share * girth, -lengths[end]);
            (place(points[segment + end], turn), place(normal.normalize(), turn), uv)
        });
    }
    shape
}

/// The flat face at `z` between an arch and the rectangle around it. It faces +Z.
pub fn spandrels(radius: f32, z: f32) -> Shape {
    let mut shape = Shape::default();
    grid(&mut shape, 1, 24, |outer, step| {
        let direction = Vec2::from_angle(step as f32 / 24.0 * PI);
        let point =
            (direction * radius / if outer == 1 { direction.abs().max_element() } else { 1.0 }).extend(z);
        (point, Vec3::Z, planar_uv(point, 2))
    });
    shape
}

/// A thin bar with open ends, which belong inside something else.
pub fn rod(from: Vec3, to: Vec3, radius: f32) -> Shape {
    let across = (to - from).normalize().any_orthonormal_vector() * radius;
    let around = (to - from).normalize().cross(across);
    surface([8, 1], [radius * TAU, from.distance(to)], |u, v| {
        from.lerp(to, v) + across * (u * TAU).cos() + around * (u * TAU).sin()
    })
}

/// A trefoil knot of thick tube around the origin, facing Z.
pub fn knot(radius: f32) -> Shape {
    let spine = |turn: f32| {
        let angle = turn * TAU;
        let (x, y) = (angle.sin() + 2.0 * (2.0 * angle).sin(), angle.cos() - 2.0 * (2.0 * angle).cos());
        vec3(x, y, -1.2 * (3.0 * angle).sin()) * radius / 3.0
    };
    surface([16, 160], [radius, 10.0 * radius], |u, v| {
        let along = (spine(v + 0.005) - spine(v - 0.005)).normalize();
        let across = along.cross(Vec3::Z).normalize();
        spine(v) + (across * (u * TAU).cos() + along.cross(across) * (u * TAU).sin()) * radius * 0.19
    })
}
