//! Small glowing surfaces, which are sampled by next-event estimation because cones and voxels would miss them.

use std::ops::Deref;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::path_tracer::Surface;
use super::rays::{Rays, clearance};
use crate::color::luminance;
use crate::scene::{Bounds, GlowPoint, Glows, Mesh, Object, ObjectPose, Scene};

/// A material is sampled if none of its connected pieces is larger. Cones find larger ones well enough.
const MAX_PIECE_M2: f32 = 4.0;
/// Pieces within about this distance of the viewer share the samples by their power alone.
const NEARBY_M: f32 = 5.0;

/// A connected piece of glowing surface.
struct Piece {
    /// The movable object that it is part of. The rest is then in that object's coordinates.
    object: Option<usize>,
    material: u32,
    centre: Vec3,
    area_m2: f32,
    /// How many of its sides light the scene.
    sides: f32,
    /// Each triangle, with the area up to and including it.
    triangles: Vec<(f32, u32)>,
}

/// A point on a piece that stands for all pieces.
#[derive(Clone, Copy, Debug)]
pub struct EmitterPoint {
    pub position: Vec3,
    pub normal: Vec3,
    /// Radiance over the density per square metre with which the point was picked.
    pub intensity_cd: Vec3,
    pub piece_area_m2: f32,
    /// Half the distance to whatever lies in front of the point, up to the limit asked for.
    pub clear_m: f32,
    pub is_movable: bool,
}

/// One of several sources of light, and the numbers that choose a point of it.
#[derive(Clone, Copy)]
pub struct Pick {
    pub source: usize,
    pub chance: f32,
    /// From 0 to 1, stratified over the picks of one source.
    pub share: f32,
    pub serial: u32,
}

impl Pick {
    /// The middle of one of `count` equal parts of the same source, if that were the only one.
    pub fn stratum(self, index: u32, count: u32) -> Self {
        Self { chance: 1.0, share: (index as f32 + 0.5) / count as f32, serial: index, ..self }
    }
}

pub struct Emitters {
    pieces: Vec<Piece>,
    is_sampled: Vec<bool>,
}

impl Emitters {
    /// An object's pieces count with the size that they have at the start.
    pub fn new(scene: &Scene) -> Self {
        let mut is_sampled: Vec<_> =
            scene.materials.iter().map(|material| luminance(material.emission) > 0.0).collect();
        let objects = scene.objects.iter().enumerate().map(|(index, object)| (Some(index), &object.mesh));
        let mut pieces = Vec::new();
        for (object, mesh) in [(None, &scene.mesh)].into_iter().chain(objects) {
            pieces.extend(
                connected_pieces(scene, mesh).into_iter().map(|piece| Piece::new(scene, object, mesh, piece)),
            );
        }
        let poses = scene.first_poses();
        for large in pieces.iter().filter(|piece| piece.placed(scene, &poses).1 > MAX_PIECE_M2) {
            is_sampled[large.material as usize] = false;
        }
        pieces.retain(|piece| is_sampled[piece.material as usize] && piece.area_m2 > 0.0);
        Self { pieces, is_sampled }
    }

    pub fn is_sampled_emitter(&self, material: u32) -> bool {
        self.is_sampled[material as usize]
    }

    pub fn has_any(&self) -> bool {
        !self.pieces.is_empty()
    }

    /// Where each piece is now, and its power as luminance times area.
    pub fn placed(&self, scene: &Scene, poses: &[ObjectPose]) -> impl Iterator<Item = (Vec3, f32)> {
        self.pieces.iter().map(move |piece| {
            let (centre, area_m2) = piece.placed(scene, poses);
            (centre, luminance(scene.materials[piece.material as usize].emission) * area_m2 * piece.sides)
        })
    }

    /// `count` stratified points, more of them on pieces near `viewer`. Each `round` gives other ones.
    pub fn sample<S: Deref<Target = Scene>>(
        &self,
        rays: &Rays<S>,
        poses: &[ObjectPose],
        viewer: Option<Vec3>,
        (count, round): (usize, u32),
        max_clear_m: f32,
    ) -> Vec<EmitterPoint> {
        let picks = pick_sources(self.placed(rays.scene(), poses), viewer, (count, round));
        picks.into_iter().map(|pick| self.point(rays, poses, pick, max_clear_m)).collect()
    }

    /// The point of a piece that stands for it.
    pub fn point<S: Deref<Target = Scene>>(
        &self,
        rays: &Rays<S>,
        poses: &[ObjectPose],
        pick: Pick,
        max_clear_m: f32,
    ) -> EmitterPoint {
        let (scene, piece) = (rays.scene(), &self.pieces[pick.source]);
        let place = piece.triangles.partition_point(|&(up_to, _)| up_to < pick.share * piece.area_m2);
        let triangle = piece.triangles[place.min(piece.triangles.len() - 1)].1 as usize;
        let (outwards, across) = (spread(pick.serial, 0xc13f_a9a9).sqrt(), spread(pick.serial, 0x91e1_0da5));
        let shares = Vec3::new(1.0 - outwards, outwards * across, outwards * (1.0 - across));

        let (mesh, corners, area_normal) = piece.triangle(scene, poses, triangle);
        let (material, lookup) = (&scene.materials[piece.material as usize], mesh.lookup(triangle, shares));
        let coverage = material.coverage_at(&scene.textures, &lookup);
        let radiance = material.emission_at(&scene.textures, &lookup) * coverage;
        let area_m2 = piece.area_m2 * area_normal.length() / mesh.area_normal(triangle).length();
        let is_behind = spread(pick.serial, 0x6a09_e667) * piece.sides > 1.0;
        let normal = area_normal.normalize_or(Vec3::Y) * if is_behind { -1.0 } else { 1.0 };
        let position = corners[0] * shares.x
            + corners[1] * shares.y
            + corners[2] * shares.z
            + normal * clearance(&corners);
        EmitterPoint {
            position,
            normal,
            intensity_cd: radiance * (area_m2 * piece.sides / pick.chance),
            piece_area_m2: area_m2,
            clear_m: rays
                .nearest(position, normal, 2.0 * max_clear_m)
                .map_or(max_clear_m, |hit| hit.distance / 2.0),
            is_movable: piece.object.is_some(),
        }
    }

    /// The movable object that a piece is part of.
    pub fn object_of(&self, piece: usize) -> Option<usize> {
        self.pieces.get(piece)?.object
    }

    /// Whether a piece is part of the object.
    pub fn moves_with(&self, object: usize) -> bool {
        self.pieces.iter().any(|piece| piece.object == Some(object))
    }
}

impl EmitterPoint {
    pub fn of_glow<S: Deref<Target = Scene>>(
        rays: &Rays<S>,
        glows: &Glows<'_>,
        pick: Pick,
        max_clear_m: f32,
    ) -> Self {
        let cast = |origin: Vec3, way: Vec3| {
            let hit = rays.nearest_solid(origin, way, 1.0)?;
            let surface = Surface::new(rays.scene(), &rays.scene().mesh, &hit, way.normalize());
            Some((surface.receiver.origin, surface.face))
        };
        let GlowPoint { position, normal, intensity_cd, area_m2 } =
            glows.point(pick.source, pick.serial, cast);
        let normal = normal.normalize_or(Vec3::Y);
        let clear_m =
            rays.nearest(position, normal, 2.0 * max_clear_m).map_or(max_clear_m, |hit| hit.distance / 2.0);
        Self {
            position,
            normal,
            intensity_cd: intensity_cd / pick.chance,
            piece_area_m2: area_m2,
            clear_m,
            is_movable: true,
        }
    }
}

/// Multiples of an irrational number spread evenly, from any start.
fn spread(index: u32, step: u32) -> f32 {
    index.wrapping_mul(step) as f32 / u32::MAX as f32
}

/// `count` stratified picks among sources, each with its place and power. Those near `viewer` get more.
pub fn pick_sources(
    sources: impl Iterator<Item = (Vec3, f32)>,
    viewer: Option<Vec3>,
    (count, round): (usize, u32),
) -> Vec<Pick> {
    let weight = |(centre, power): (Vec3, f32)| {
        let distance2 = viewer.map_or(0.0, |viewer| centre.distance_squared(viewer));
        (power / (distance2 + NEARBY_M * NEARBY_M)).max(1e-20)
    };
    let weights: Vec<f32> = sources.map(weight).collect();
    let (total, mut source, mut before) = (weights.iter().sum::<f32>(), 0, 0.0);
    let pick = |stratum: usize| {
        let target = (stratum as f32 + spread(round, 0x9e37_79b9)) / count as f32 * total;
        while source + 1 < weights.len() && before + weights[source] < target {
            before += weights[source];
            source += 1;
        }
        let serial = round.wrapping_mul(count as u32 + 1).wrapping_add(stratum as u32);
        Pick { source, chance: weights[source] / total, share: (target - before) / weights[source], serial }
    };
    (0..if weights.is_empty() { 0 } else { count }).map(pick).collect()
}

impl Piece {
    fn new(scene: &Scene, object: Option<usize>, mesh: &Mesh, triangles: Vec<u32>) -> Self {
        let corners = triangles.iter().flat_map(|&triangle| mesh.corners(triangle as usize));
        let (centre, material) = (Bounds::around(corners).centre(), mesh.materials[triangles[0] as usize]);
        let own = &scene.materials[material as usize];
        let has_open_back = || !own.is_opaque() || !is_solid(mesh, &triangles, centre);
        let (mut area_m2, sides) = (0.0, if own.glows_on(false) && has_open_back() { 2.0 } else { 1.0 });
        let add = |triangle: u32| {
            area_m2 += mesh.area_normal(triangle as usize).length();
            (area_m2, triangle)
        };
        let triangles = triangles.into_iter().map(add).collect();
        Self { object, material, centre, area_m2, sides, triangles }
    }

    /// Its mesh, and where a triangle's corners and its front are now.
    fn triangle<'a>(
        &self,
        scene: &'a Scene,
        poses: &[ObjectPose],
        triangle: usize,
    ) -> (&'a Mesh, [Vec3; 3], Vec3) {
        let Some(index) = self.object else {
            return (&scene.mesh, scene.mesh.corners(triangle), scene.mesh.area_normal(triangle));
        };
        let (object, pose): (&Object, _) = (&scene.objects[index], &poses[index]);
        let vertices = object.mesh.triangles[triangle];
        let [a, b, c] = vertices.map(|vertex| object.position(vertex, pose));
        let side = if object.is_mirrored(vertices[0], pose) { -0.5 } else { 0.5 };
        (&object.mesh, [a, b, c], (b - a).cross(c - a) * side)
    }

    /// Its centre and its area now. For an object they are judged by a few of its triangles.
    fn placed(&self, scene: &Scene, poses: &[ObjectPose]) -> (Vec3, f32) {
        const MAX_TRIANGLES: usize = 16;
        if self.object.is_none() {
            return (self.centre, self.area_m2);
        }
        let (mut centre, mut areas) = (Vec3::ZERO, [0.0; 2]);
        for &(_, triangle) in self.triangles.iter().step_by(self.triangles.len().div_ceil(MAX_TRIANGLES)) {
            let (mesh, corners, area_normal) = self.triangle(scene, poses, triangle as usize);
            centre = corners[0];
            areas =
                [areas[0] + area_normal.length(), areas[1] + mesh.area_normal(triangle as usize).length()];
        }
        (centre, self.area_m2 * areas[0] / areas[1])
    }
}

/// Whether triangles are closed and face outwards, as a bulb's do.
fn is_solid(mesh: &Mesh, triangles: &[u32], centre: Vec3) -> bool {
    let (mut edges, mut volume) = (FxHashMap::<_, i32>::default(), 0.0);
    for &triangle in triangles {
        let corners = mesh.corners(triangle as usize);
        volume += (corners[0] - centre).dot(mesh.area_normal(triangle as usize));
        let [a, b, c] = corners.map(|corner| (corner + 0.0).to_array().map(f32::to_bits));
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *edges.entry((from.min(to), from.max(to))).or_default() += from.cmp(&to) as i32;
        }
    }
    volume > 0.0 && edges.values().all(|&balance| balance == 0)
}

/// Groups glowing triangles that are of one material and share corners.
fn connected_pieces(scene: &Scene, mesh: &Mesh) -> Vec<Vec<u32>> {
    let material_of = |triangle: u32| mesh.materials[triangle as usize];
    let glows = |triangle: &u32| scene.materials[material_of(*triangle) as usize].emission != Vec3::ZERO;
    let glowing: Vec<u32> = (0..mesh.triangles.len() as u32).filter(glows).collect();
    let corners = |triangle: u32| {
        mesh.corners(triangle as usize)
            .map(|corner| (material_of(triangle), corner.to_array().map(f32::to_bits)))
    };
    let mut at_corner = FxHashMap::<_, Vec<u32>>::default();
    for &triangle in &glowing {
        corners(triangle).into_iter().for_each(|corner| at_corner.entry(corner).or_default().push(triangle));
    }
    let mut pieces = Vec::new();
    for &triangle in &glowing {
        let (mut piece, mut open) = (Vec::new(), vec![triangle]);
        while let Some(next) = open.pop() {
            for touching in corners(next).iter().filter_map(|corner| at_corner.remove(corner)) {
                piece.extend(&touching);
                open.extend(touching);
            }
        }
        piece.sort_unstable();
        piece.dedup();
        pieces.extend((!piece.is_empty()).then_some(piece));
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{Material, SceneBuilder, Shape};

    #[test]
    fn samples_carry_the_power_of_small_emitters_and_leave_out_large_ones() {
        let mut scene = SceneBuilder::new("lamps");
        let [small, large] =
            [10.0, 3.0].map(|glow| scene.material(Material::new(Vec3::ZERO).emission(Vec3::splat(glow))));
        scene.add(Shape::cuboid(Vec3::ZERO, Vec3::splat(0.5)), small);
        scene.add(Shape::quad(Vec3::X * 8.0, Vec3::X, Vec3::Y), small);
        scene.add(Shape::cuboid(Vec3::splat(3.0), Vec3::splat(4.0)), large);
        let scene = scene.build();
        let emitters = Emitters::new(&scene);
        assert_eq!([emitters.is_sampled_emitter(0), emitters.is_sampled_emitter(1)], [true, false]);
        let points = emitters.sample(&Rays::new(&scene), &[], Some(Vec3::ZERO), (1000, 7), 0.1);
        let mean = points.iter().map(|point| point.intensity_cd.x).sum::<f32>() / 1000.0;
        assert!((mean / (10.0 * (1.5 + 1.0)) - 1.0).abs() < 0.01, "{mean}");
    }
}
