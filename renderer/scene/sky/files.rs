//! Reads a sky from one equirectangular picture or six faces, and keeps it until they change.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3, Vec4};

use super::sun::Sun;
use super::{Panorama, Plate, SkyMap, Store};
use crate::color::linear_from_srgb;
use crate::scene::Stamp;
use crate::scene::image_file::{self, ImageFile};
use crate::scene::limits::{MAX_INTENSITY, MAX_TEXTURE_SIDE};

/// The width that a map is worked on with. The least has several texels across a sun's surroundings.
const MIN_WIDTH: u32 = 512;
const MAX_WIDTH: u32 = 4096;
const MAX_FACE_SIDE: u32 = 4096;

/// A sky from a picture, which may have the sun in it.
#[derive(Clone)]
pub struct Photo {
    pub map: Arc<SkyMap>,
    /// In the file's units.
    pub mean: Vec3,
    pub sun: Option<Sun>,
}

impl Photo {
    fn new(mut radiance: Panorama) -> Self {
        let hash = radiance.hash();
        let sun = Sun::take_from(&mut radiance);
        let mean = radiance.mean();
        Self { map: Arc::new(SkyMap::of_photo(Plate::new(radiance, mean, hash))), mean, sun }
    }
}

#[derive(Default)]
pub struct SkyFiles {
    read: Option<(Vec<Stamp>, Panorama)>,
    /// With its rotation.
    made: Option<(f64, Photo)>,
    store: Option<Arc<Store>>,
}

impl SkyFiles {
    /// `stamps` are those of the one or six `paths`.
    pub fn photo(&mut self, paths: &[PathBuf], stamps: &[Stamp], degrees: f64) -> Result<Photo, String> {
        let (_, radiance) = match self.read.take().filter(|(known, _)| known == stamps) {
            Some(read) => self.read.insert(read),
            None => {
                self.made = None;
                self.read.insert((stamps.into(), read(paths, true)?))
            }
        };
        self.made.take_if(|(known, _)| *known != degrees);
        let (_, photo) = self.made.get_or_insert_with(|| {
            let mut turned = radiance.clone();
            turned.turn(degrees);
            (degrees, Photo::new(turned))
        });
        Ok(photo.clone())
    }

    pub fn store(&mut self, haze_depth: f32) -> Arc<Store> {
        self.store.take_if(|store| store.air.haze_depth != haze_depth);
        self.store.get_or_insert_with(|| Store::new(haze_depth)).clone()
    }
}

/// One panorama or six faces. Whole numbers in them are `srgb`, or else linear data.
pub fn read(paths: &[PathBuf], srgb: bool) -> Result<Panorama, String> {
    if let [path] = paths { equirectangular(path, srgb) } else { cube(paths, srgb) }
}

fn equirectangular(path: &Path, srgb: bool) -> Result<Panorama, String> {
    let whole = decode(path, srgb, |size| match size.x.abs_diff(2 * size.y) {
        _ if size.x > MAX_TEXTURE_SIDE => Err(format!("the limit is {MAX_TEXTURE_SIDE} along a side")),
        0 | 1 => Ok(()),
        _ => Err("a panorama is twice as wide as it is high, and a cube needs a list of six files".into()),
    })?;
    Ok(match whole.size.x {
        ..MIN_WIDTH => Panorama::from_fn(MIN_WIDTH, |place| whole.at(place)),
        MIN_WIDTH..=MAX_WIDTH => whole,
        _ => whole.shrunk(MAX_WIDTH),
    })
}

fn cube(paths: &[PathBuf], srgb: bool) -> Result<Panorama, String> {
    /// Where each face lies, and the ways right and down in its picture.
    const FACES: [[Vec3; 3]; 6] = [
        [Vec3::X, Vec3::Z, Vec3::NEG_Y],
        [Vec3::NEG_X, Vec3::NEG_Z, Vec3::NEG_Y],
        [Vec3::Y, Vec3::X, Vec3::NEG_Z],
        [Vec3::NEG_Y, Vec3::X, Vec3::Z],
        [Vec3::NEG_Z, Vec3::X, Vec3::NEG_Y],
        [Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y],
    ];
    const SAMPLES: u32 = 3;
    let check = |size: UVec2| match size.x == size.y && size.x <= MAX_FACE_SIDE {
        true => Ok(()),
        false => Err(format!("a cube's face is square, and at most {MAX_FACE_SIDE} along a side")),
    };
    let faces = paths.iter().map(|path| decode(path, srgb, check)).collect::<Result<Vec<_>, _>>()?;
    let towards = |direction: Vec3| {
        let axis = direction.abs().max_position();
        let index = FACES.iter().position(|[ahead, ..]| ahead[axis] * direction[axis] > 0.0).unwrap_or(0);
        let ([ahead, right, down], Panorama { size, texels }) = (FACES[index], &faces[index]);
        let place = Vec2::new(direction.dot(right), direction.dot(down)) / direction.dot(ahead) * 0.5 + 0.5;
        let texel = (place * size.as_vec2()).as_uvec2().min(size - 1);
        texels[(texel.y * size.x + texel.x) as usize]
    };
    let width = (4 * faces[0].size.x).clamp(MIN_WIDTH, MAX_WIDTH);
    let step = Vec2::new(1.0, 2.0) / (width * SAMPLES) as f32;
    Ok(Panorama::from_fn(width, |place| {
        let offset =
            |index: u32| UVec2::new(index % SAMPLES, index / SAMPLES).as_vec2() - (SAMPLES / 2) as f32;
        let samples = (0..SAMPLES.pow(2)).map(|index| Panorama::direction_at(place + offset(index) * step));
        samples.map(towards).sum::<Vec4>() / SAMPLES.pow(2) as f32
    }))
}

/// Linear texels, whatever their projection. `check` sees the size before any is unpacked.
fn decode(path: &Path, srgb: bool, check: impl Fn(UVec2) -> Result<(), String>) -> Result<Panorama, String> {
    let ImageFile { rgb, is_hdr } =
        image_file::read(path, check).map_err(|cause| format!("{}: {cause}", path.display()))?;
    let radiance = |value: f32| match value {
        _ if srgb && !is_hdr => linear_from_srgb(value),
        // A sun that was too bright for a 16-bit float.
        f32::INFINITY => half::f16::MAX.to_f32(),
        0.0.. => value.min(MAX_INTENSITY as f32),
        _ => 0.0,
    };
    let texels = rgb.pixels().map(|pixel| Vec3::from(pixel.0.map(radiance)).extend(0.0)).collect();
    Ok(Panorama { size: rgb.dimensions().into(), texels })
}
