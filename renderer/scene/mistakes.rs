//! What is legal in a scene but probably not meant, each with its fix.

use std::collections::HashSet;
use std::f32::consts::PI;

use glam::Vec3;
use rayon::prelude::*;

use super::bulk::Bulk;
use super::crowds::MAX_USUAL_MEMBER_M;
use super::motion::Carrier;
use super::sky::MAP_SUN;
use super::{Bounds, Light, LightKind, Scene, intersect};
use crate::color::luminance;
use crate::error::shortened;

impl Scene {
    /// `has_no_unit` if neither its format nor a scene file says that it is in metres.
    pub(crate) fn likely_mistakes(&self, has_no_unit: bool) -> Vec<String> {
        let bulk = self.bulk();
        let found = [
            self.is_empty(),
            is_huge(&bulk, has_no_unit),
            has_far_parts(&bulk),
            self.has_giants(),
            self.lies_on_its_back(&bulk.bounds),
            self.drowns_its_glow(),
            self.has_wind_without_drag(),
            self.has_a_stray_decal(),
        ];
        found
            .into_iter()
            .flatten()
            .chain(self.mistakes_under_the_sky())
            .chain(self.buried_cameras())
            .chain(self.enclosed_lamps())
            .collect()
    }

    /// Those that another sky may end or bring.
    pub(crate) fn mistakes_under_the_sky(&self) -> Vec<String> {
        let lights = self.lights_at_full_strength();
        let shining = Vec::from_iter(lights.iter().enumerate().filter(|(_, it)| it.intensity != Vec3::ZERO));
        let suns = shining.iter().filter(|(_, light)| light.kind == LightKind::Directional);
        let white =
            luminance(self.sky) + suns.clone().map(|(_, sun)| luminance(sun.intensity)).sum::<f32>() / PI;
        let of_day = self.day.as_ref().and_then(|day| day.light);
        let own_suns = Vec::from_iter(suns.filter(|(slot, _)| Some(*slot) != of_day).map(|(_, sun)| *sun));
        let found = [
            self.is_dark(!shining.is_empty()),
            self.has_a_second_sun(own_suns.len()),
            shines_upwards(&own_suns),
            self.drowns_its_unlit(white),
            self.drowns_its_flames(white),
        ];
        found.into_iter().flatten().collect()
    }

    fn is_empty(&self) -> Option<String> {
        let is_dressed = !self.dressing.crowds.is_empty() || !self.dressing.particles.is_empty();
        (self.meshes().all(|mesh| mesh.triangles.is_empty() && mesh.instances.all.is_empty()) && !is_dressed)
            .then(|| "the scene has no triangles; check that its meshes were exported".into())
    }

    fn is_dark(&self, has_lamp: bool) -> Option<String> {
        (!has_lamp && self.sky == Vec3::ZERO && self.glowing_triangle_count() == 0).then(|| {
            "the scene has no light, so its surfaces will be black; add a [sky] or a [[light]]".into()
        })
    }

    /// `suns` leaves out that of a day.
    fn has_a_second_sun(&self, suns: usize) -> Option<String> {
        let (sky, has_another) = match self.day {
            Some(_) => ("day", suns > 0),
            None => ("map", suns > 1 && self.light(MAP_SUN).is_ok()),
        };
        has_another.then(|| {
            format!(
                "the sky's {sky} brings its own sun, and the scene has another; remove the directional light"
            )
        })
    }

    fn has_giants(&self) -> Option<String> {
        let sizes_m = self.dressing.crowds.all.iter().filter_map(|crowd| {
            let member = crowd.members.first()?;
            let size =
                crowd.looks[member.look].clip.bounds.moved(crowd.scene_from_crowd.as_affine3a()).size();
            Some(size.max_element() * member.scale)
        });
        let size_m = sizes_m.fold(0.0, f32::max);
        (size_m > MAX_USUAL_MEMBER_M).then(|| {
            format!("a crowd's members are {size_m:.0} m across; if its model is in centimetres, give it `scale = 0.01`")
        })
    }

    fn has_wind_without_drag(&self) -> Option<String> {
        (self.dressing.particles.emitters().iter())
            .any(|emitter| emitter.wind != Vec3::ZERO && emitter.drag_hz == 0.0)
            .then(|| "an emitter's `wind` moves nothing without `drag`; try `drag = 1`".into())
    }

    fn has_a_stray_decal(&self) -> Option<String> {
        const MAX_DECALS: usize = 64;
        let decals = self.dressing.decals.all().iter().filter(|decal| !decal.is_on_objects);
        let decals = Vec::from_iter(decals.take(MAX_DECALS).map(|decal| (decal, decal.bounds())));
        let painters = |triangle: usize| {
            let corners = self.mesh.corners(triangle);
            let bounds = Bounds::around(corners);
            let painting = (0..decals.len())
                .filter(|&at| decals[at].1.overlaps(&bounds) && decals[at].0.may_paint(corners));
            painting.fold(0_u64, |bits, at| bits | 1 << at)
        };
        let is_near = |bounds: &Bounds| decals.iter().any(|(_, decal)| decal.overlaps(bounds));
        let triangles = if decals.is_empty() { Vec::new() } else { self.mesh.triangles_where(is_near) };
        let painting = triangles.into_par_iter().map(painters).reduce(|| 0, |a, b| a | b);
        let (stray, _) = decals.get(painting.trailing_ones() as usize)?;
        let [x, y, z] = (stray.world_from_decal.translation + self.origin).to_array();
        Some(format!(
            "the decal at [{x:.2}, {y:.2}, {z:.2}] paints nothing; put its `position` on a surface and point its \
             `direction` into that, or give it `on_objects = true` for one that can move"
        ))
    }

    /// A level is wider than it is high, has more floor than any one kind of wall, and stands at about height 0.
    fn lies_on_its_back(&self, bulk: &Bounds) -> Option<String> {
        const MIN_ROOM_HEIGHT_M: f32 = 2.0;
        let (size, lowest) = (bulk.size(), (bulk.min.as_dvec3() + self.origin).as_vec3().abs());
        let is_flat_along_z =
            size.z > MIN_ROOM_HEIGHT_M && size.z < size.x.min(size.y) && lowest.z < 0.15 * size.z;
        let facing = || {
            let is_inside = |&at: &usize| bulk.union(&Bounds::around(self.mesh.corners(at))) == *bulk;
            let triangles = (0..self.mesh.triangles.len()).filter(is_inside);
            triangles.map(|triangle| self.mesh.area_normal(triangle).abs()).sum::<Vec3>()
        };
        (is_flat_along_z && size.y > 1.5 * size.z && facing().max_position() == 2)
            .then(|| "the scene seems to have Z up; if it lies on its back, give its model `up = \"z\"` in a scene file".into())
    }

    /// By default Blender multiplies its lamps by 683 lm/W, but not its glowing materials.
    fn drowns_its_glow(&self) -> Option<String> {
        /// Blender's 20 W, and brighter than a room's lamp.
        const MIN_CANDELA: f32 = 1000.0;
        const TO_A_WALL_M: f32 = 3.0;
        // A flashlight is meant to outshine things.
        let placed = self.motion.lamps.iter().filter(|lamp| !matches!(lamp.carrier, Carrier::Camera));
        let lights = self.lights.iter().chain(placed.map(|lamp| &lamp.light));
        let lamps = lights.filter(|light| light.kind != LightKind::Directional);
        let candela = lamps.map(|light| luminance(light.intensity)).fold(0.0, f32::max);
        let glow = self.materials.iter().map(|material| luminance(material.emission)).fold(0.0, f32::max);
        let wall = candela / (PI * TO_A_WALL_M * TO_A_WALL_M);
        (candela > MIN_CANDELA && glow > 0.0 && glow < wall / 10.0).then(|| {
            format!(
                "lamps of up to {candela:.0} cd drown materials that glow with at most {glow:.1} cd/m²; if the model \
                 is from Blender, give it `light_scale = 0.001464` (1 / 683) or `emission_scale = 683` in a scene file"
            )
        })
    }

    /// An unlit surface glows with 1 cd/m² unless it is scaled, which is black in daylight.
    fn drowns_its_unlit(&self, white: f32) -> Option<String> {
        let unlit = self.materials.iter().filter(|material| material.is_unlit);
        let glow = unlit.map(|material| luminance(material.emission)).fold(0.0, f32::max);
        (glow > 0.0 && glow < white / 100.0).then(|| {
            format!(
                "unlit materials glow with {glow:.1} cd/m² and look black beside a white surface with {white:.0}; \
                 give their model `emission_scale = {white:.0}` in a scene file"
            )
        })
    }

    /// Particles that scatter nothing and hide what is behind them are soot, unless they outshine it.
    fn drowns_its_flames(&self, white: f32) -> Option<String> {
        let flames = self.dressing.particles.emitters().iter().filter(|it| !it.is_lit() && !it.is_additive);
        let glows = flames.map(|flame| flame.emission.iter().copied().map(luminance).fold(0.0, f32::max));
        let glow = glows.filter(|&glow| glow > 0.0).fold(f32::INFINITY, f32::min);
        (glow < white / 100.0).then(|| {
            format!(
                "particles glow with {glow:.0} cd/m² and look black beside a white surface with {white:.0}; \
                 raise their `emission`, or give them `additive = true`"
            )
        })
    }

    /// A camera is in a wall if, along some axis, the nearest surface each way shows it its back.
    fn buried_cameras(&self) -> Vec<String> {
        const MAX_WALL_M: f32 = 1.0;
        const MAX_CAMERAS: usize = 64;
        let cameras: Vec<_> = self.cameras.iter().take(MAX_CAMERAS).collect();
        let eyes: Vec<_> = cameras.iter().map(|camera| self.local_view(&camera.at(0.0)).position).collect();
        let is_near = |bounds: &Bounds| eyes.iter().any(|&eye| bounds.distance_to(eye) < MAX_WALL_M);
        let is_wall =
            |&at: &usize| self.material_of(at).is_opaque() && is_near(&Bounds::around(self.mesh.corners(at)));
        let near: Vec<usize> = self.mesh.triangles_where(is_near).into_par_iter().filter(is_wall).collect();
        let back_along = |eye: Vec3, way: Vec3| {
            let hits = near.iter().filter_map(|&triangle| {
                Some((intersect(eye, way, self.mesh.corners(triangle))?.0, triangle))
            });
            let (distance_m, triangle) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
            (self.mesh.area_normal(triangle).dot(way) > 0.0).then_some(distance_m)
        };
        let is_buried = |eye: Vec3| {
            let thickness_m = |axis: Vec3| Some(back_along(eye, axis)? + back_along(eye, -axis)?);
            Vec3::AXES.into_iter().filter_map(thickness_m).any(|thickness_m| thickness_m < MAX_WALL_M)
        };
        let buried = cameras.iter().zip(eyes.iter()).filter(|(_, eye)| is_buried(**eye));
        buried
            .map(|(camera, _)| {
                format!("the camera `{}` is inside a wall or a solid; move its `position` out", camera.name)
            })
            .collect()
    }
}

fn is_huge(bulk: &Bulk, has_no_unit: bool) -> Option<String> {
    /// Few levels are this wide, and a room modelled in millimetres always is.
    const SUSPICIOUSLY_LARGE_M: f32 = 2000.0;
    /// Few levels are made of parts this large, and few rooms of parts under 5 cm.
    const SUSPICIOUS_PART_M: f32 = 50.0;
    // With no unit, the same room may be in centimetres.
    let scale = if has_no_unit { 10.0 } else { 1.0 };
    let width_m = bulk.bounds.size().max_element();
    (scale * width_m > SUSPICIOUSLY_LARGE_M && scale * bulk.part_size_m > SUSPICIOUS_PART_M).then(|| {
        format!(
            "the scene is {width_m:.0} m across; if a model is in millimetres, give it `scale = 0.001` \
             in a scene file, or 0.01 for centimetres"
        )
    })
}

fn has_far_parts(bulk: &Bulk) -> Option<String> {
    /// A ground or a backdrop around the level is too usual to mention unless it reaches further.
    const MAX_USUAL_REACH_M: f32 = 500.0;
    const MAX_NAMED: usize = 3;
    let mut seen = HashSet::new();
    let parts = Vec::from_iter(bulk.far.iter().filter(|part| {
        (bulk.reach_m(part) > MAX_USUAL_REACH_M || !part.bounds.overlaps(&bulk.bounds))
            && seen.insert(part.name)
    }));
    let (reach_m, width_m) = (bulk.reach_m(parts.first()?), bulk.bounds.size().max_element());
    let names = parts.iter().take(MAX_NAMED).map(|part| match part.name {
        "" => "a mesh with no name".into(),
        name => format!("`{}`", shortened(name)),
    });
    let rest = match parts.len() {
        1 => "reaches".into(),
        ..=MAX_NAMED => "reach up to".into(),
        count => format!("and {} more reach up to", count - MAX_NAMED),
    };
    Some(format!(
        "{} {rest} {reach_m:.0} m from the middle of the rest, which is {width_m:.0} m across; \
         move or delete what is not meant as far scenery",
        Vec::from_iter(names).join(", ")
    ))
}

/// A sun's direction is easily taken for the way to it.
fn shines_upwards(suns: &[&Light]) -> Option<String> {
    /// That of a sun just under the horizon, which is surely meant.
    const MAX_RISE: f32 = 0.1;
    let brightest = suns.iter().max_by(|a, b| luminance(a.intensity).total_cmp(&luminance(b.intensity)))?;
    (brightest.direction.y > MAX_RISE).then(|| {
        "the sun shines upwards; its `direction` is the way that the light travels, so negate it".into()
    })
}
