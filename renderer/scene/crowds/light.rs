//! The light that members give to the scene, and how much they stand in the way of.

use glam::{Affine3A, Vec3};

use super::{Crowd, Look, Stance};
use crate::color::luminance;
use crate::noise::Random;
use crate::scene::{GlowPoint, Lookups, Material, Scene};

impl Look {
    /// Each triangle of the materials that count at a level of detail, with its material and its area in the first frame.
    fn triangles<'a>(
        &'a self,
        level: usize,
        materials: &'a [Material],
        counts: fn(&Material) -> bool,
    ) -> impl Iterator<Item = ([u32; 3], &'a Material, f32)> {
        let parts = self
            .clip
            .level(level)
            .parts
            .iter()
            .map(|(slot, indices)| (&materials[self.material(*slot) as usize], indices));
        parts.filter(move |(material, _)| counts(material)).flat_map(move |(material, indices)| {
            indices.as_chunks().0.iter().map(move |&corners: &[u32; 3]| {
                let [a, b, c] = corners.map(|vertex| self.clip.texels[vertex as usize].position);
                (corners, material, (b - a).cross(c - a).length() / 2.0)
            })
        })
    }

    fn glowing<'a>(
        &'a self,
        materials: &'a [Material],
    ) -> impl Iterator<Item = ([u32; 3], &'a Material, f32)> {
        self.triangles(0, materials, |material| material.emission != Vec3::ZERO)
    }

    /// Luminance times area, before textures.
    pub(crate) fn glow_power(&self, materials: &[Material]) -> f32 {
        self.glowing(materials).map(|(_, material, area)| luminance(material.emission) * area).sum()
    }

    /// The area that it shows on average, which is a quarter of its own, and its mean colour.
    pub(crate) fn cross_section(&self, scene: &Scene) -> (f32, Vec3) {
        let add = |(total, color): (f32, Vec3), (corners, material, area): ([u32; 3], &Material, f32)| {
            let at = self.lookups(corners).at(Vec3::splat(1.0 / 3.0));
            (total + area, color + material.base_color_at(&scene.textures, &at).truncate() * area)
        };
        let (area, color) = self.triangles(0, &scene.materials, |_| true).fold((0.0, Vec3::ZERO), add);
        (area / 4.0, color / area.max(f32::MIN_POSITIVE))
    }

    fn lookups(&self, corners: [u32; 3]) -> Lookups {
        Lookups {
            uvs: corners.map(|at| self.clip.uvs[at as usize]),
            extras: Some(corners.map(|at| self.clip.extras[at as usize])),
        }
    }
}

impl Crowd {
    pub fn scene_from_clip(&self, stance: &Stance) -> Affine3A {
        self.scene_from_crowd.as_affine3a() * stance.crowd_from_clip()
    }

    pub(crate) fn glow_point(
        &self,
        scene: &Scene,
        member: usize,
        time_s: f32,
        random: &mut Random,
    ) -> GlowPoint {
        let (look, stance) =
            (&self.looks[self.members[member].look], self.stance(&self.members[member], time_s));
        let total = look.glow_power(&scene.materials);
        let mut left = random.between(0.0, total);
        let Some((corners, material, own_area)) =
            look.glowing(&scene.materials).find(|(_, material, area)| {
                left -= luminance(material.emission) * area;
                left < 0.0
            })
        else {
            return GlowPoint::default();
        };
        let (root, across, pose) =
            (random.between(0.0, 1.0).sqrt(), random.between(0.0, 1.0), self.scene_from_clip(&stance));
        let weights = Vec3::new(1.0 - root, root * across, root * (1.0 - across));
        let [a, b, c] =
            corners.map(|vertex| pose.transform_point3(look.clip.vertex_at(vertex, stance.frame).0));
        let (normal, twice_m2) =
            ((b - a).cross(c - a) * pose.matrix3.determinant().signum()).normalize_and_length();
        let area_m2 = twice_m2 / 2.0 * total / (luminance(material.emission) * own_area);
        let radiance = material.emission_at(&scene.textures, &look.lookups(corners).at(weights));
        GlowPoint {
            position: a * weights.x + b * weights.y + c * weights.z,
            normal,
            intensity_cd: radiance * area_m2,
            area_m2,
        }
    }
}
