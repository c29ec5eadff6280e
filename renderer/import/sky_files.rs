//! Reads a sky from one equirectangular picture or six faces.

use std::path::{Path, PathBuf};

use glam::{UVec2, Vec2, Vec3, Vec4};

use super::image_file::{self, ImageFile};
use super::limits::{MAX_INTENSITY, MAX_TEXTURE_SIDE};
use crate::color::linear_from_srgb;
use crate::scene::sky::Panorama;

/// The width that a map is worked on with. The least has several texels across a sun's surroundings.
const MIN_WIDTH: u32 = 512;
const MAX_WIDTH: u32 = 4096;
const MAX_FACE_SIDE: u32 = 4096;

/// A map times a colour, with the cloud of a mask in `w`. The mask may have no files.
pub fn masked(map: &[PathBuf], mask: &[PathBuf], color: Vec3) -> Result<Panorama, String> {
    let (map, mask) = (read(map, true)?, (!mask.is_empty()).then(|| read(mask, false)).transpose()?);
    Ok(Panorama::from_fn(map.size.x, |place| {
        let cloud = mask.as_ref().map_or(0.0, |mask| mask.at(place).y.min(1.0));
        (map.at(place).truncate() * color).min(Vec3::splat(MAX_INTENSITY as f32)).extend(cloud)
    }))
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
    let ImageFile { rgb, is_hdr, .. } =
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
