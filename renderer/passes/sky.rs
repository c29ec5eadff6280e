//! The sky on the device, for `sky.glsl`.
//!
//! A photograph is read as it is. A day's sky is a blend of plates, which is rendered into cube maps whenever it changes.

use std::sync::Arc;

use glam::{Mat4, UVec3, Vec3, Vec4};
use half::f16;
use half::slice::HalfFloatSliceExt;

use crate::color::luminance;
use crate::gpu::{Bind, Buffer, Format, Graph, Image, ImageDesc, Sampler, shader_constants, shader_struct};
use crate::scene::sky::{
    DISC_RADIUS, Daylight, HIDING_OPACITY, Plate, STAR_CELLS, STAR_RADII, STARS, SkyMap,
};
use crate::scene::{Light, Scene};
use crate::{Error, Result};

const SKY_EVEN: u32 = 0;
const SKY_PHOTO: u32 = 1;
const SKY_DAY: u32 = 2;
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

shader_constants!(constants: f32 = DISC_RADIUS, f32 = HIDING_OPACITY, u32 = STAR_CELLS);

pub fn glsl() -> String {
    let kinds = format!("#define SKY_PHOTO {SKY_PHOTO}\n#define SKY_DAY {SKY_DAY}\n");
    kinds + &constants() + &SkyBlend::glsl() + &SkyBodies::glsl()
}

/// The sky of one frame.
pub struct SkyState {
    pub mean: Vec3,
    map: Option<Arc<SkyMap>>,
    /// A sun or moon that moves, with its place among the lights.
    pub light: Option<(usize, Light)>,
}

struct Cubes {
    images: [Image; 3],
    /// Of the map that they show.
    hash: Option<blake3::Hash>,
    bodies: Buffer,
    stars: Buffer,
}

#[derive(Default)]
pub struct Sky {
    /// The plates in use, by their hashes.
    plates: Vec<(blake3::Hash, [Image; 3])>,
    cubes: Option<Cubes>,
    /// Of a running day.
    last: Option<Daylight>,
    has_warned: bool,
    /// The luminance that running means may still remember.
    remembered: f32,
}

impl Sky {
    /// Should a pre-rendered sky turn out to be damaged while the day runs, the last good one stays.
    pub fn at(&mut self, scene: &Scene, time_s: f32, warnings: &mut Vec<String>) -> Result<SkyState> {
        let Some((day, slot)) = scene.running_day() else {
            self.last = None;
            return Ok(SkyState { mean: scene.sky, map: scene.sky_map.clone(), light: None });
        };
        let now = day.at(day.hour_at(time_s));
        let has_warned = std::mem::replace(&mut self.has_warned, now.is_err());
        let now = now.or_else(|cause| {
            let last = self.last.take().ok_or_else(|| Error::file(scene.name(), &cause))?;
            warnings.extend((!has_warned).then(|| format!("the sky stands still: {cause}")));
            Ok::<_, Error>(last)
        })?;
        let Daylight { mean, map, light } = self.last.insert(now).clone();
        Ok(SkyState { mean, map: Some(map), light: Some((slot, light)) })
    }

    /// Call it once a frame. Whether the sky has darkened so fast that all remembered light has to go: a running
    /// mean would take hundreds of frames to bring noon down to the level of the night.
    pub fn has_plunged(&mut self, mean: Vec3) -> bool {
        /// About what a running mean keeps in a frame while the light changes.
        const KEPT: f32 = 0.93;
        const PLUNGE: f32 = 8.0;
        let (now, before) = (luminance(mean), self.remembered * KEPT);
        let has_plunged = before > PLUNGE * now;
        self.remembered = if has_plunged { now } else { before.max(now) };
        has_plunged
    }

    /// Uploads and renders what is new. It comes before the frame's other uploads.
    pub fn bind(&mut self, graph: &mut Graph, sky_state: &SkyState, pixel_angle: f32) -> Result<Bind> {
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
        let with = |kind: u32, images: &[Image], sampler: Sampler| {
            let bind = Bind::new().define("SKY", kind);
            NAMES.into_iter().zip(images).fold(bind, |bind, (name, image)| bind.sample(name, image, sampler))
        };
        let Some((map, bodies)) = sky_state.map.as_ref().and_then(|map| Some((map, map.bodies?))) else {
            self.cubes = None;
            return Ok(plates
                .first()
                .map_or(with(SKY_EVEN, &[], AROUND), |plate| with(SKY_PHOTO, plate, AROUND)));
        };
        let cubes = self.render(graph, map, &plates)?;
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
        Ok(with(SKY_DAY, &cubes.images, Sampler::Linear)
            .buffer("sky_bodies", &cubes.bodies)
            .buffer("sky_stars", &cubes.stars))
    }

    fn render(&mut self, graph: &mut Graph, map: &SkyMap, plates: &[[Image; 3]]) -> Result<&Cubes> {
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
        if cubes.hash.replace(map.hash) == Some(map.hash) {
            return Ok(cubes);
        }
        let mut blend = SkyBlend { even: map.even.extend(0.0), ..SkyBlend::default() };
        for (index, layer) in map.layers.iter().enumerate() {
            (blend.weights[index], blend.turns[index]) = (layer.weight, layer.turn);
        }
        for (kind, cube) in cubes.images.iter().enumerate() {
            let inputs = ["plate_0", "plate_1", "plate_2", "plate_3"].into_iter().zip(plates);
            let bind =
                inputs.fold(Bind::new(), |bind, (name, plate)| bind.sample(name, &plate[kind], AROUND));
            let bind = bind.define("PLATES", plates.len() as u32).image("cube", cube).push(blend);
            graph.compute("sky/cube", bind).run(UVec3::new(side(kind), side(kind), 6))?;
        }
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
