//! What is legal in a scene but probably not meant, each with its fix.

use std::f32::consts::PI;

use glam::Vec3;
use rayon::prelude::*;

use super::motion::Carrier;
use super::{Bounds, LightKind, Scene, intersect};
use crate::color::luminance;

impl Scene {
    /// `has_no_unit` if neither its format nor a scene file says that it is in metres.
    pub(super) fn likely_mistakes(&self, has_no_unit: bool) -> Vec<String> {
        let found = [
            self.is_empty(),
            self.is_dark(),
            self.has_a_second_sun(),
            self.is_huge(has_no_unit),
            self.lies_on_its_back(),
            self.drowns_its_glow(),
            self.drowns_its_unlit(),
        ];
        found.into_iter().flatten().chain(self.buried_cameras()).collect()
    }

    fn is_empty(&self) -> Option<String> {
        (self.meshes().all(|mesh| mesh.triangles.is_empty()) && self.dressing.crowds.is_empty())
            .then(|| "the scene has no triangles; check that its meshes were exported".into())
    }

    fn is_dark(&self) -> Option<String> {
        let has_lamp = self.lights_at_full_strength().iter().any(|light| light.intensity != Vec3::ZERO);
        (!has_lamp && self.sky == Vec3::ZERO && self.glowing_triangle_count() == 0)
            .then(|| "the scene has no light, so it will be black; add a [sky] or a [[light]]".into())
    }

    fn has_a_second_sun(&self) -> Option<String> {
        let suns = self.which_lights_are_suns().into_iter().filter(|&is_sun| is_sun).count();
        (self.day.is_some() && suns > 1)
            .then(|| "the sky's day brings its own sun, and another shines day and night; remove the directional light".into())
    }

    fn is_huge(&self, has_no_unit: bool) -> Option<String> {
        /// Few levels are this wide, and a room modelled in millimetres always is.
        const SUSPICIOUSLY_LARGE_M: f32 = 2000.0;
        /// The same room in centimetres.
        const LARGE_WITH_NO_UNIT_M: f32 = SUSPICIOUSLY_LARGE_M / 10.0;
        let width_m = self.bounds.size().max_element();
        (width_m > if has_no_unit { LARGE_WITH_NO_UNIT_M } else { SUSPICIOUSLY_LARGE_M }).then(|| {
            format!(
                "the scene is {width_m:.0} m across; if a model is in millimetres, give it `scale = 0.001` \
                 in a scene file, or 0.01 for centimetres"
            )
        })
    }

    /// A level is wider than it is high, has more floor than any one kind of wall, and stands at about height 0.
    fn lies_on_its_back(&self) -> Option<String> {
        const LOWEST_ROOM_M: f32 = 2.0;
        let (size, lowest) = (self.bounds.size(), (self.bounds.min.as_dvec3() + self.origin).as_vec3().abs());
        let is_flat_along_z =
            size.z > LOWEST_ROOM_M && size.z < size.x.min(size.y) && lowest.z < 0.15 * size.z;
        let facing = || {
            (0..self.mesh.triangles.len()).map(|triangle| self.mesh.area_normal(triangle).abs()).sum::<Vec3>()
        };
        (is_flat_along_z && size.y > 1.5 * size.z && facing().max_position() == 2)
            .then(|| "the scene seems to have Z up; if it lies on its back, give its model `up = \"z\"` in a scene file".into())
    }

    /// By default Blender multiplies its lamps by 683 lm/W, but not its glowing materials.
    fn drowns_its_glow(&self) -> Option<String> {
        /// Blender's 20 W, and brighter than a room's lamp.
        const LEAST_CANDELA: f32 = 1000.0;
        const TO_A_WALL_M: f32 = 3.0;
        // A flashlight is meant to outshine things.
        let placed = self.motion.lamps.iter().filter(|lamp| !matches!(lamp.carrier, Carrier::Camera));
        let lights = self.lights.iter().chain(placed.map(|lamp| &lamp.light));
        let lamps = lights.filter(|light| light.kind != LightKind::Directional);
        let candela = lamps.map(|light| luminance(light.intensity)).fold(0.0, f32::max);
        let glow = self.materials.iter().map(|material| luminance(material.emission)).fold(0.0, f32::max);
        let wall = candela / (PI * TO_A_WALL_M * TO_A_WALL_M);
        (candela > LEAST_CANDELA && glow > 0.0 && glow < wall / 10.0).then(|| {
            format!(
                "lamps of up to {candela:.0} cd drown materials that glow with at most {glow:.1} cd/m²; if the model \
                 is from Blender, give it `light_scale = 0.001464` (1 / 683) or `emission_scale = 683` in a scene file"
            )
        })
    }

    /// An unlit surface glows with 1 cd/m² unless it is scaled, which is black in daylight.
    fn drowns_its_unlit(&self) -> Option<String> {
        let unlit = self.materials.iter().filter(|material| material.is_unlit);
        let glow = unlit.map(|material| luminance(material.emission)).fold(0.0, f32::max);
        let lights = self.lights_at_full_strength();
        let suns = lights.iter().filter(|light| light.kind == LightKind::Directional);
        let white = luminance(self.sky) + suns.map(|sun| luminance(sun.intensity)).sum::<f32>() / PI;
        (glow > 0.0 && glow < white / 100.0).then(|| {
            format!(
                "unlit materials glow with {glow:.1} cd/m² and look black beside a white surface with {white:.0}; \
                 give their model `emission_scale = {white:.0}` in a scene file"
            )
        })
    }

    /// A camera is in a wall if, along some axis, the nearest surface each way shows it its back.
    fn buried_cameras(&self) -> Vec<String> {
        const THICKEST_WALL_M: f32 = 1.0;
        const MOST_CAMERAS: usize = 64;
        let cameras: Vec<_> = self.cameras.iter().take(MOST_CAMERAS).collect();
        let eyes: Vec<_> = cameras.iter().map(|camera| self.local_view(&camera.at(0.0)).position).collect();
        let is_near = |&triangle: &usize| {
            let bounds = Bounds::around(self.mesh.corners(triangle));
            self.material_of(triangle).is_opaque()
                && eyes.iter().any(|&eye| bounds.distance_to(eye) < THICKEST_WALL_M)
        };
        let near: Vec<usize> = (0..self.mesh.triangles.len()).into_par_iter().filter(is_near).collect();
        let back_along = |eye: Vec3, way: Vec3| {
            let hits = near.iter().filter_map(|&triangle| {
                Some((intersect(eye, way, self.mesh.corners(triangle))?.0, triangle))
            });
            let (distance_m, triangle) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
            (self.mesh.area_normal(triangle).dot(way) > 0.0).then_some(distance_m)
        };
        let is_buried = |eye: Vec3| {
            let thickness_m = |axis: Vec3| Some(back_along(eye, axis)? + back_along(eye, -axis)?);
            Vec3::AXES.into_iter().filter_map(thickness_m).any(|thickness_m| thickness_m < THICKEST_WALL_M)
        };
        let buried = cameras.iter().zip(eyes.iter()).filter(|(_, eye)| is_buried(**eye));
        buried
            .map(|(camera, _)| {
                format!("the camera `{}` is inside a wall or a solid; move its `position` out", camera.name)
            })
            .collect()
    }
}
