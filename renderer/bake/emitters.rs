//! Small glowing surfaces, which are sampled as lamps because cones and voxels would miss them.

use std::ops::Deref;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::rays::{Rays, clearance};
use crate::color::luminance;
use crate::scene::{Bounds, Scene};

/// A material is a lamp if none of its connected pieces is larger. Cones find larger ones well enough.
const LARGEST_LAMP_M2: f32 = 4.0;
/// Lamps within about this distance of the viewer share the samples by their power alone.
const NEARBY_M: f32 = 5.0;

/// A connected piece of glowing surface.
struct Lamp {
    centre: Vec3,
    area_m2: f32,
    power: f32,
    /// Each triangle, with the area up to and including it.
    triangles: Vec<(f32, u32)>,
}

/// A point on a lamp that stands for all lamps.
#[derive(Clone, Copy, Debug)]
pub struct LampPoint {
    pub position: Vec3,
    pub normal: Vec3,
    /// Radiance over the density per square metre with which the point was picked.
    pub intensity_cd: Vec3,
    pub lamp_area_m2: f32,
    /// Half the distance to whatever lies in front of the point, up to the limit asked for.
    pub clear_m: f32,
}

pub struct Emitters {
    lamps: Vec<Lamp>,
    lamp_materials: Vec<bool>,
}

impl Emitters {
    pub fn new(scene: &Scene) -> Self {
        let mut lamp_materials: Vec<_> =
            scene.materials.iter().map(|material| material.emission != Vec3::ZERO).collect();
        let material_of = |lamp: &Lamp| scene.mesh.materials[lamp.triangles[0].1 as usize] as usize;
        let mut lamps: Vec<_> =
            pieces(scene).into_iter().map(|triangles| Lamp::new(scene, triangles)).collect();
        for large in lamps.iter().filter(|lamp| lamp.area_m2 > LARGEST_LAMP_M2) {
            lamp_materials[material_of(large)] = false;
        }
        lamps.retain(|lamp| lamp_materials[material_of(lamp)] && lamp.power > 0.0);
        Self { lamps, lamp_materials }
    }

    pub fn is_lamp(&self, material: u32) -> bool {
        self.lamp_materials[material as usize]
    }

    pub fn has_lamps(&self) -> bool {
        !self.lamps.is_empty()
    }

    /// `count` stratified points, more of them on lamps near `viewer`. Each `round` gives other ones.
    pub fn sample<S: Deref<Target = Scene>>(
        &self,
        rays: &Rays<S>,
        viewer: Vec3,
        count: usize,
        round: u32,
        most_clear_m: f32,
    ) -> Vec<LampPoint> {
        let (scene, mesh) = (rays.scene(), &rays.scene().mesh);
        let weight = |lamp: &Lamp| lamp.power / (lamp.centre.distance_squared(viewer) + NEARBY_M * NEARBY_M);
        let total: f32 = self.lamps.iter().map(weight).sum();
        // Multiples of an irrational number spread evenly, from any start.
        let spread = |index: u32, step: u32| index.wrapping_mul(step) as f32 / u32::MAX as f32;
        let (mut index, mut before) = (0, 0.0);
        let point = |stratum: usize| {
            let target = (stratum as f32 + spread(round, 0x9e37_79b9)) / count as f32 * total;
            while index + 1 < self.lamps.len() && before + weight(&self.lamps[index]) < target {
                before += weight(&self.lamps[index]);
                index += 1;
            }
            let lamp = &self.lamps[index];
            let area = (target - before) / weight(lamp) * lamp.area_m2;
            let place = lamp.triangles.partition_point(|&(up_to, _)| up_to < area);
            let triangle = lamp.triangles[place.min(lamp.triangles.len() - 1)].1 as usize;
            let serial = round.wrapping_mul(count as u32 + 1).wrapping_add(stratum as u32);
            let (outwards, across) = (spread(serial, 0xc13f_a9a9).sqrt(), spread(serial, 0x91e1_0da5));
            let weights = Vec3::new(1.0 - outwards, outwards * across, outwards * (1.0 - across));

            let (material, uv) = (scene.material_of(triangle), mesh.blend(&mesh.uvs, triangle, weights));
            let is_solid = f32::from(material.is_solid_at(&scene.textures, uv));
            let radiance = material.emission_at(&scene.textures, uv, 0.0) * is_solid;
            let position = mesh.blend(&mesh.positions, triangle, weights);
            let normal = mesh.area_normal(triangle).normalize_or_zero();
            let ahead = rays.nearest(
                position + normal * clearance(&mesh.corners(triangle)),
                normal,
                2.0 * most_clear_m,
            );
            LampPoint {
                position,
                normal,
                intensity_cd: radiance * (lamp.area_m2 * total / weight(lamp)),
                lamp_area_m2: lamp.area_m2,
                clear_m: ahead.map_or(most_clear_m, |hit| hit.distance / 2.0),
            }
        };
        (0..count).map(point).collect()
    }
}

impl Lamp {
    fn new(scene: &Scene, triangles: Vec<u32>) -> Self {
        let corners = triangles.iter().flat_map(|&triangle| scene.mesh.corners(triangle as usize));
        let centre = Bounds::around(corners).centre();
        let radiance = luminance(scene.material_of(triangles[0] as usize).emission);
        let mut area_m2 = 0.0;
        let add = |triangle: u32| {
            area_m2 += scene.mesh.area_normal(triangle as usize).length();
            (area_m2, triangle)
        };
        let triangles = triangles.into_iter().map(add).collect();
        Self { centre, area_m2, power: radiance * area_m2, triangles }
    }
}

/// Groups glowing triangles that are of one material and share corners.
fn pieces(scene: &Scene) -> Vec<Vec<u32>> {
    let glows = |triangle: &u32| scene.material_of(*triangle as usize).emission != Vec3::ZERO;
    let glowing: Vec<u32> = (0..scene.mesh.triangles.len() as u32).filter(glows).collect();
    let corners = |triangle: u32| {
        let material = scene.mesh.materials[triangle as usize];
        scene.mesh.corners(triangle as usize).map(|corner| (material, corner.to_array().map(f32::to_bits)))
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
        assert_eq!([emitters.is_lamp(0), emitters.is_lamp(1)], [true, false]);
        let points = emitters.sample(&Rays::new(&scene), Vec3::ZERO, 1000, 7, 0.1);
        let mean = points.iter().map(|point| point.intensity_cd.x).sum::<f32>() / 1000.0;
        assert!((mean / (10.0 * (1.5 + 1.0)) - 1.0).abs() < 0.01, "{mean}");
    }
}
