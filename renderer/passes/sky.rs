//! The sky on the device, for `sky.glsl`.
//!
//! A photograph is read as it is. A day's sky is a blend of plates, which is rendered into cube maps whenever it changes.

use std::sync::Arc;

use glam::{Mat4, UVec3, Vec3, Vec4};
use half::f16;
use half::slice::HalfFloatSliceExt;

use crate::color::luminance;
use crate::gi;
use crate::gpu::{
    Buffer, Format, Graph, Image, ImageDesc, Push, Sampled, Sampler, bind, bind_group, shader_declarations,
    shader_struct,
};
use crate::scene::sky::{
    DISC_RADIUS, Daylight, HIDING_OPACITY, Plate, STAR_CELLS, STAR_RADII, STARS, SkyMap,
};
use crate::scene::{Light, Scene};
use crate::{Error, Result};

const NAMES: [&str; 3] = ["sky_sharp", "sky_soft", "sky_diffuse"];
const FORMAT: Format = Format::R16G16B16A16_SFLOAT;
const AROUND: Sampler = Sampler::Material { wrap: [(true, false), (false, false)], is_blocky: false };

shader_struct! {
    pub struct SkyBlend {
        pub weights: [Vec4; SkyMap::MAX_LAYERS],
        pub turns: Vec4,
        pub even: Vec4,
    }
}

shader_struct! {
    /// See [`crate::scene::sky::Bodies`].
    pub struct SkyBodies {
        pub stars_from_scene: Mat4,
        pub sun: Vec3, pub pixel_angle: f32,
        pub sun_radiance: Vec3, pub star_radius: f32,
        pub moon: Vec3, pub unused_0: f32,
        pub moon_radiance: Vec3, pub unused_1: f32,
        pub star_gain: Vec3, pub unused_2: f32,
        pub air_depth: Vec3, pub unused_3: f32,
    }
}

shader_declarations!(const DISC_RADIUS, HIDING_OPACITY, STAR_CELLS; struct SkyBlend, SkyBodies;);

/// The sky of one frame.
pub struct SkyState {
    pub mean: Vec3,
    map: Option<Arc<SkyMap>>,
    /// A sun or moon that moves, with its place among the lights.
    light: Option<(usize, Light)>,
    /// Whether it has darkened so fast that all remembered light has to go: a running mean would take hundreds of
    /// frames to bring noon down to the level of the night.
    pub has_plunged: bool,
}

impl SkyState {
    pub fn place_sun(&self, lights: &mut [Light]) {
        self.light.iter().for_each(|(slot, sun)| lights[*slot] = sun.clone());
    }

    pub fn with<'a>(&self, maps: &'a SkyMaps) -> gi::Sky<'a> {
        gi::Sky { mean: self.mean, has_plunged: self.has_plunged, maps }
    }
}

/// What `sky.glsl` reads. An even sky has nothing.
#[derive(Default)]
pub struct SkyMaps {
    /// Sharp, soft and diffuse.
    maps: [Option<Sampled>; 3],
    /// Of a day: the sun and the moon, and the stars.
    bodies: [Option<Buffer>; 2],
}

bind_group!(
    SkyMaps,
    |it| sky_sharp = it.maps[0],
    sky_soft = it.maps[1],
    sky_diffuse = it.maps[2],
    sky_bodies = it.bodies[0],
    sky_stars = it.bodies[1],
    SKY_IS_PHOTO = it.maps[0].is_some() && it.bodies[0].is_none(),
    SKY_IS_DAY = it.bodies[0].is_some(),
);

struct Cubes {
    images: [Image; 3],
    /// Of the map that they show.
    hash: Option<blake3::Hash>,
    bodies: Buffer,
    stars: Buffer,
}

#[derive(Default)]
pub struct SkyPass {
    /// The plates in use, by their hashes.
    plates: Vec<(blake3::Hash, [Image; 3])>,
    cubes: Option<Cubes>,
    /// Of a running day.
    last: Option<Daylight>,
    has_warned: bool,
    /// The luminance that running means may still remember.
    remembered: f32,
}

impl SkyPass {
    /// Should a pre-rendered sky turn out to be damaged while the day runs, the last good one stays.
    pub fn advance(&mut self, scene: &Scene, time_s: f32, warnings: &mut Vec<String>) -> Result<SkyState> {
        let Some((day, slot)) = scene.running_day() else {
            return Ok(self.without_day(scene, scene.sky));
        };
        let now = day.at(day.hour_at(time_s));
        let has_warned = std::mem::replace(&mut self.has_warned, now.is_err());
        let now = now.or_else(|cause| {
            let last = self.last.take().ok_or_else(|| Error::file(scene.name(), &cause))?;
            warnings.extend((!has_warned).then(|| format!("the sky stands still: {cause}")));
            Ok::<_, Error>(last)
        })?;
        let Daylight { mean, map, light } = self.last.insert(now).clone();
        Ok(SkyState { mean, map: Some(map), light: Some((slot, light)), has_plunged: self.has_plunged(mean) })
    }

    /// The scene's sky at a `mean` radiance.
    pub fn without_day(&mut self, scene: &Scene, mean: Vec3) -> SkyState {
        self.last = None;
        SkyState { mean, map: scene.sky_map.clone(), light: None, has_plunged: self.has_plunged(mean) }
    }

    fn has_plunged(&mut self, mean: Vec3) -> bool {
        /// About what a running mean keeps in a frame while the light changes.
        const KEPT: f32 = 0.93;
        const PLUNGE: f32 = 8.0;
        let (now, before) = (luminance(mean), self.remembered * KEPT);
        let has_plunged = before > PLUNGE * now;
        self.remembered = if has_plunged { now } else { before.max(now) };
        has_plunged
    }

    /// Uploads and renders what is new. It comes before the frame's other uploads.
    pub fn render(&mut self, graph: &mut Graph, sky_state: &SkyState, pixel_angle: f32) -> Result<SkyMaps> {
        let layers = sky_state.map.as_ref().map_or(&[][..], |map| &map.layers);
        self.plates.retain(|(hash, _)| layers.iter().any(|layer| layer.plate.hash == *hash));
        let mut plates = Vec::new();
        for layer in layers {
            let known = self.plates.iter().position(|(hash, _)| *hash == layer.plate.hash);
            if known.is_none() {
                self.plates.push((layer.plate.hash, upload(graph, &layer.plate)?));
            }
            plates.push(self.plates[known.unwrap_or(self.plates.len() - 1)].1.clone());
        }
        let sampled =
            |images: &[Image; 3], sampler| images.clone().map(|image| Some(Sampled(image, sampler)));
        let Some((map, bodies)) = sky_state.map.as_ref().and_then(|map| Some((map, map.bodies?))) else {
            self.cubes = None;
            let maps = plates.first().map(|plate| sampled(plate, AROUND)).unwrap_or_default();
            return Ok(SkyMaps { maps, ..SkyMaps::default() });
        };
        let cubes = self.render_cubes(graph, map, &plates)?;
        let [narrowest, widest] = STAR_RADII;
        let bodies = SkyBodies {
            stars_from_scene: Mat4::from_mat3(bodies.stars_from_scene),
            sun: bodies.sun,
            pixel_angle: pixel_angle.max(narrowest),
            sun_radiance: bodies.sun_radiance,
            // Stars that are narrower than this twinkle as they cross the pixels.
            star_radius: (0.5 * pixel_angle).clamp(narrowest, widest),
            moon: bodies.moon,
            moon_radiance: bodies.moon_radiance,
            star_gain: bodies.star_gain,
            air_depth: bodies.air_depth,
            ..SkyBodies::default()
        };
        graph.write("sky/bodies", &cubes.bodies, &[(0, &[bodies][..])])?;
        Ok(SkyMaps {
            maps: sampled(&cubes.images, Sampler::Linear),
            bodies: [&cubes.bodies, &cubes.stars].map(|it| Some(it.clone())),
        })
    }

    fn render_cubes(&mut self, graph: &mut Graph, map: &SkyMap, plates: &[[Image; 3]]) -> Result<&Cubes> {
        // The middle of a face then has about the texels that a plate has at its horizon.
        let side = |kind: usize| plates.iter().map(|plate| plate[kind].size().x * 5 / 16).max().unwrap_or(1);
        let cubes = match self.cubes.take().filter(|cubes| cubes.images[0].size().x == side(0)) {
            Some(cubes) => self.cubes.insert(cubes),
            None => {
                let mut cube = |kind: usize| graph.lasting_cube(NAMES[kind], FORMAT, side(kind));
                let images = [cube(0)?, cube(1)?, cube(2)?];
                let table = Vec::from_iter(
                    STARS.iter().map(|star| [star.direction, star.lux].map(|part| part.extend(0.0))),
                );
                let stars = graph.buffer_of("sky/stars", &table)?;
                let bodies = graph.empty_buffer("sky/bodies", size_of::<SkyBodies>() as u64)?;
                self.cubes.insert(Cubes { images, hash: None, bodies, stars })
            }
        };
        let is_first = cubes.hash.is_none();
        if cubes.hash.replace(map.hash) == Some(map.hash) {
            return Ok(cubes);
        }
        let mut blend = SkyBlend { even: map.even.extend(0.0), ..SkyBlend::default() };
        for (index, layer) in map.layers.iter().enumerate() {
            (blend.weights[index], blend.turns[index]) = (layer.weight, layer.turn);
        }
        let mut draw = |kind: usize, count: usize, side: u32| {
            let plate = |index: usize| {
                plates.iter().cycle().take(count).nth(index).map(|plate| Sampled(plate[kind].clone(), AROUND))
            };
            let bind = bind![
                cube = cubes.images[kind],
                blend = Push(blend),
                PLATES = count as u32,
                plate_0 = plate(0),
                plate_1 = plate(1),
                plate_2 = plate(2),
                plate_3 = plate(3)
            ];
            graph.compute("sky/cube", bind).run(UVec3::new(side, side, 6))
        };
        (0..NAMES.len()).try_for_each(|kind| draw(kind, plates.len(), side(kind)))?;
        // Other hours blend other numbers of plates. With no size, this only has their pipelines compiled.
        (1..=blend.weights.len()).filter(|_| is_first).try_for_each(|count| draw(0, count, 0))?;
        Ok(cubes)
    }
}

fn upload(graph: &mut Graph, plate: &Plate) -> Result<[Image; 3]> {
    let mut one = |name: &str, panorama: &crate::scene::sky::Panorama| {
        let image = graph.lasting_image(name, ImageDesc::flat(FORMAT, panorama.size))?;
        let mut narrowed = vec![f16::ZERO; 4 * panorama.texels.len()];
        narrowed.convert_from_f32_slice(bytemuck::cast_slice(&panorama.texels));
        narrowed.iter_mut().filter(|value| value.is_infinite()).for_each(|value| *value = f16::MAX);
        graph.fill("sky/upload", &image, &narrowed).map(|()| image)
    };
    Ok([one(NAMES[0], &plate.sharp)?, one(NAMES[1], &plate.soft)?, one(NAMES[2], &plate.diffuse)?])
}
