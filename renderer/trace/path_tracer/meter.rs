//! A lux meter: how much light reaches a point, and where it comes from.

use std::collections::{BTreeMap, VecDeque};
use std::f32::consts::PI;
use std::sync::Arc;

use glam::{DVec3, IVec2, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Brdf;
use super::openings::{self, Route};
use super::paths::{Origin, Step, Tracer};
use crate::color::luminance;
use crate::scene::{Controls, LightKind, Scene, View};
use crate::trace::lights::Receiver;
use crate::trace::rays::clearance;
use crate::trace::sampler::Sampler;
use crate::{Error, Progress, Result};

/// Paths for the sources of one point's light, and for each reading of a work plane.
const SOURCE_PATHS: u32 = 16_384;
const READING_PATHS: u32 = 1024;
const MAX_READINGS: usize = 4096;

/// Path traces the illuminance in a scene, as it stands at one moment.
#[derive(Clone)]
pub struct LightMeter {
    scene: Arc<Scene>,
    time_s: f32,
    controls: Controls,
    camera: View,
}

/// Something that gives light.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Source {
    /// A light by its name, or by its kind and place if it has none.
    Light(String),
    /// The sky, without the sun.
    Sky,
    /// The glowing surfaces of the material of this name.
    Glow(String),
    /// Glowing particles and decals.
    Effects,
}

/// Where the light at a point comes from. Each list has the most light first.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LightSources {
    /// The illuminance.
    pub lux: f32,
    /// What each source gives: straight, and by bounces. They add up to `lux`.
    pub sources: Vec<(Source, [f32; 2])>,
    /// The bounced light, by the name of the material that it left last.
    pub bounces: Vec<(String, f32)>,
    /// The light of the sky and the suns, by the middle of the opening through which it comes in.
    pub openings: Vec<(DVec3, f32)>,
}

/// The illuminance at a point of a work plane.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LuxReading {
    /// In world coordinates.
    pub position: DVec3,
    /// As the `direct` and `gi` outputs split it.
    pub lux: [f32; 2],
}

impl LightMeter {
    /// With what moves as at time 0. For another moment, ask [`Renderer::light_meter`](crate::Renderer::light_meter).
    pub fn new(scene: Arc<Scene>, camera: &View) -> Self {
        Self::at(scene, 0.0, Controls::default(), camera)
    }

    pub(crate) fn at(scene: Arc<Scene>, time_s: f32, controls: Controls, camera: &View) -> Self {
        Self { camera: scene.local_view(camera), scene, time_s, controls }
    }

    fn frozen(&self) -> Scene {
        self.scene.frozen(self.time_s, &self.controls, Some(&self.camera))
    }

    /// The light on a surface, at a point in world coordinates, on the side of its unit `normal`.
    pub fn sources(&self, position: DVec3, normal: Vec3) -> LightSources {
        let scene = self.frozen();
        let (tracer, position) = (Tracer::new(&scene), (position - scene.origin).as_vec3());
        let lift_m = clearance(&[position, scene.bounds.min, scene.bounds.max]);
        let at = Receiver { origin: position + normal * lift_m, normal };
        let mut by_origin = BTreeMap::<Origin, [f32; 2]>::new();
        let (mut by_material, mut routes) = (BTreeMap::<&str, f32>::new(), Vec::new());
        for index in 0..SOURCE_PATHS {
            let (mut points, mut last_bounce) = (vec![at.origin], None);
            let mut note = |step| match step {
                Step::Bounce { triangle, at } => {
                    last_bounce.get_or_insert(triangle);
                    points.push(at);
                }
                Step::Light { origin, direction, radiance } if radiance != Vec3::ZERO => {
                    let lux = luminance(radiance) * PI / SOURCE_PATHS as f32;
                    let is_bounced = last_bounce.is_some() || matches!(origin, Origin::Fixture(_));
                    by_origin.entry(origin).or_default()[usize::from(is_bounced)] += lux;
                    if let Some(triangle) = last_bounce {
                        *by_material.entry(&scene.material_of(triangle).name).or_default() += lux;
                    }
                    let is_sun = |light: usize| scene.lights[light].kind == LightKind::Directional;
                    if origin == Origin::Sky || matches!(origin, Origin::Light(light) if is_sun(light)) {
                        routes.push(Route { points: points.clone(), direction, lux });
                    }
                }
                Step::Light { .. } => {}
            };
            let (white, sampler) = (Brdf::white(normal), &mut Sampler::new(0, index));
            tracer.follow_direct((at, false), &white, Vec3::ONE, sampler, &mut note);
            tracer.follow_indirect(at, &white, sampler, &mut note);
        }

        let (mut sources, names) = (BTreeMap::<Source, [f32; 2]>::new(), self.scene.light_names());
        for (origin, [straight, bounced]) in by_origin {
            let sum = sources.entry(source(&scene, &names, origin)).or_default();
            *sum = [sum[0] + straight, sum[1] + bounced];
        }
        let openings = openings::find(tracer.rays(), &routes).into_iter();
        LightSources {
            lux: sources.values().flatten().sum(),
            sources: most_first(sources, |[straight, bounced]| straight + bounced),
            bounces: most_first(by_material.into_iter().map(|(name, lux)| (name.into(), lux)), |lux| lux),
            openings: most_first(openings.map(|(at, lux)| (at.as_dvec3() + scene.origin, lux)), |lux| lux),
        }
    }

    /// Readings that face up, on a level grid at `height_m` over the floor under the camera.
    ///
    /// The grid spreads from the camera until it meets walls, has no floor below, or has 4,096 points.
    ///
    /// # Errors
    /// If the lengths are not positive, there is no floor, or no point of the grid is in the open.
    pub fn work_plane(
        &self,
        height_m: f32,
        spacing_m: f32,
        progress: Progress<'_>,
    ) -> Result<Vec<LuxReading>> {
        if ![height_m, spacing_m].iter().all(|length| length.is_normal() && *length > 0.0) {
            return Err(Error::Input("a work plane's height and spacing have to be above 0".into()));
        }
        let scene = self.frozen();
        let tracer = Tracer::new(&scene);
        let points = grid(&tracer, self.camera.position, height_m, spacing_m)?;
        let white = Brdf::white(Vec3::Y);
        let read = |(seed, &origin): (usize, &Vec3)| {
            let (at, mut sums) = (Receiver { origin, normal: Vec3::Y }, [Vec3::ZERO; 2]);
            for index in 0..READING_PATHS {
                let sampler = &mut Sampler::new(seed as u32, index);
                sums[0] += tracer.sample_direct(at, &white, sampler);
                sums[1] += tracer.sample_indirect(at, &white, sampler);
            }
            let lux = sums.map(|sum| luminance(sum) * PI / READING_PATHS as f32);
            LuxReading { position: origin.as_dvec3() + scene.origin, lux }
        };
        let mut readings = Vec::new();
        for batch in points.chunks(64) {
            let first = readings.len();
            readings.par_extend((first..first + batch.len()).into_par_iter().zip(batch).map(read));
            progress(readings.len() as f32 / points.len() as f32);
        }
        Ok(readings)
    }
}

/// In rows along X. Its points are multiples of the spacing in the world, so that two surveys can be compared.
fn grid(tracer: &Tracer<'_>, eye: Vec3, height_m: f32, spacing_m: f32) -> Result<Vec<Vec3>> {
    let rays = tracer.rays();
    let floor = rays.nearest(eye, Vec3::NEG_Y, f32::INFINITY);
    let floor = floor.ok_or_else(|| Error::Input("there is no floor below for a work plane".into()))?;
    let (start, origin) = (eye + Vec3::Y * (height_m - floor.distance), rays.scene().origin);
    let corner =
        (((start.as_dvec3() + origin) / spacing_m as f64).floor() * spacing_m as f64 - origin).as_vec3();
    let point =
        |cell: IVec2| corner.with_y(start.y) + Vec3::new(cell.x as f32, 0.0, cell.y as f32) * spacing_m;
    // A point on a wall would read the light of both its sides, so the way has to be free a little beyond it.
    let is_reached = |from: Vec3, to: Vec3| {
        rays.nearest(from, to - from, 1.02).is_none()
            && rays.nearest(to, Vec3::NEG_Y, 2.0 * height_m).is_some()
    };
    let around = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];
    let mut cells = Vec::from_iter(around.into_iter().filter(|&cell| is_reached(start, point(cell))));
    let (mut known, mut waiting) = (FxHashSet::from_iter(cells.clone()), VecDeque::from(cells.clone()));
    while let Some(cell) = waiting.pop_front() {
        for next in [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y].map(|step| cell + step) {
            if cells.len() < MAX_READINGS && is_reached(point(cell), point(next)) && known.insert(next) {
                cells.push(next);
                waiting.push_back(next);
            }
        }
    }
    if cells.is_empty() {
        return Err(Error::Input(format!("there is no room here for points {spacing_m} m apart")));
    }
    cells.sort_by_key(|cell| (cell.y, cell.x));
    Ok(cells.into_iter().map(point).collect())
}

fn source(scene: &Scene, names: &[&str], origin: Origin) -> Source {
    match origin {
        Origin::Sky => Source::Sky,
        Origin::Effects => Source::Effects,
        Origin::Glow(triangle) => Source::Glow(scene.material_of(triangle).name.clone()),
        Origin::Light(index) | Origin::Fixture(index) => {
            let light = &scene.lights[index];
            Source::Light(match names.get(index).filter(|name| !name.is_empty()) {
                Some(&name) => name.into(),
                None if light.kind == LightKind::Directional => "sun".into(),
                None => format!("lamp at {:.2}", light.position.as_dvec3() + scene.origin),
            })
        }
    }
}

fn most_first<K, V: Copy>(parts: impl IntoIterator<Item = (K, V)>, lux: impl Fn(V) -> f32) -> Vec<(K, V)> {
    let mut parts = Vec::from_iter(parts);
    parts.sort_by(|a, b| lux(b.1).total_cmp(&lux(a.1)));
    parts
}
