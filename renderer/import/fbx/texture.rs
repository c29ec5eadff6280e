//! Finds the images of FBX textures, in the file or beside it.

use std::path::{Path, PathBuf};

use glam::{Affine2, Vec3};
use rustc_hash::FxHashMap;
use ufbx::{MaterialMap, Texture, WrapMode};

use super::{Result, convert};
use crate::import::input;
use crate::import::maps::{FLIP_V, ImageUse, Maps, Origin, Request};
use crate::import::source_files::{FileRole, Files};
use crate::import::texels::Channel;
use crate::import::textures::Sampling;
use crate::scene::Wrap;

pub struct Images<'a> {
    files: &'a Files,
    /// The model's own, `textures` in it, and the one that Autodesk's tools unpack embedded images into.
    folders: Vec<PathBuf>,
    /// What was found for each texture, by its index in the file.
    found: FxHashMap<u32, Result<Option<Origin<'a>>>>,
    pub maps: Maps<'a>,
}

impl<'a> Images<'a> {
    pub fn new(model: &Path, files: &'a Files) -> Self {
        let beside = input::folder(model);
        let textures = input::locate(beside, "textures").ok();
        let folders =
            [beside.into()].into_iter().chain(textures).chain([model.with_extension("fbm")]).collect();
        Self { files, folders, found: FxHashMap::default(), maps: Maps::default() }
    }

    /// A material's images belong to the model even if nothing reads them, as under Lambert shading.
    pub fn note_all(&mut self, material: &'a ufbx::Material) {
        // A bad path is an error only if its image is needed.
        let images = material.textures.iter().filter_map(|given| given.texture.file_textures.first());
        images.for_each(|texture| drop(self.find(texture)));
    }

    /// `None`, and a warning in the end, if the image is missing or of a kind that is not read.
    pub fn source(
        &mut self,
        texture: &'a Texture,
        place: &str,
        srgb: bool,
        channel: Option<Channel>,
    ) -> Result<Option<ImageUse>> {
        let origin = self.find(texture).map_err(|cause| format!("{place}: {cause}"))?;
        let wrap = [texture.wrap_u, texture.wrap_v]
            .map(|mode| if mode == WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat });
        let name = paths(texture).into_iter().next().unwrap_or_else(|| texture.element.name.to_string());
        let sampling = Sampling { srgb, wrap, is_blocky: false };
        self.maps.source(Request { origin, name: &name, place, sampling, channel })
    }

    fn find(&mut self, texture: &'a Texture) -> Result<Option<Origin<'a>>> {
        let search = || {
            if !texture.content.is_empty() {
                return Ok(Some(Origin::Embedded(&texture.content)));
            }
            let paths = paths(texture);
            let names =
                paths.iter().map(String::as_str).chain(paths.iter().map(|path| input::last_part(path)));
            let folders = Vec::from_iter(self.folders.iter().map(PathBuf::as_path));
            Ok(self.files.find(&folders, &Vec::from_iter(names), FileRole::Texture)?.map(Origin::File))
        };
        self.found.entry(texture.element.typed_id).or_insert_with(search).clone()
    }
}

/// The relative one first. They are in the code page of the exporter's system.
fn paths(texture: &Texture) -> Vec<String> {
    let own = [&texture.raw_relative_filename, &texture.raw_absolute_filename];
    let clip =
        texture.video.iter().flat_map(|video| [&video.raw_relative_filename, &video.raw_absolute_filename]);
    own.into_iter().chain(clip).filter(|path| !path.is_empty()).map(|path| input::text(path).into()).collect()
}

/// The image that feeds a property. Of layers or a shader's network, it is the first.
pub fn of(map: &MaterialMap) -> Option<&Texture> {
    map.texture.as_deref().filter(|_| map.texture_enabled)?.file_textures.first().map(|texture| &**texture)
}

/// A texture's scale is how often it repeats, and its translation is added to the coordinates.
pub fn texture_from_uv(texture: &Texture, is_from_blender: bool) -> Affine2 {
    let given = |name, default| {
        texture.element.props.find_prop(name).map_or(default, |prop| convert::rgb(prop.value_vec4))
    };
    let placed = if is_from_blender {
        // Of its Mapping node, Blender writes the scale's inverse, and the angle negated and in radians.
        let (scale, angle) = (given("Scaling", Vec3::ONE).recip(), -given("Rotation", Vec3::ZERO).z);
        Affine2::from_scale_angle_translation(
            scale.truncate(),
            angle,
            given("Translation", Vec3::ZERO).truncate(),
        )
    } else {
        let m = &texture.texture_to_uv;
        Affine2::from_cols_array(&[m.m00, m.m10, m.m01, m.m11, m.m03, m.m13].map(|number| number as f32))
    };
    Some(FLIP_V * placed * FLIP_V).filter(Affine2::is_finite).unwrap_or_default()
}
