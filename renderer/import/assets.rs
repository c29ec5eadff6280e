//! Loads the models and pictures that a scene names, and keeps them until their files change.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::blender::Blender;
use super::gltf::Selection;
use super::source_files::{FileRole, Files, SourceFile};
use super::textures::{Encoded, FORMATS, Sampling};
use super::{Result, ies, input, limits, models};
use crate::Error;
use crate::scene::{Profile, SceneBuilder, Shading, Texture, Wrap};

const MAX_PICTURE_BYTES: u64 = 1 << 30;

type Model = (Vec<SourceFile>, SceneBuilder);

/// What is placed many times is read once.
#[derive(Default)]
pub struct Assets {
    /// By request, each with whether the scene being loaded has asked for it.
    kept: HashMap<String, (Box<dyn Any + Send>, bool)>,
    /// What that scene has come from, those that failed included.
    pub files: Files,
    /// About its pictures.
    pub warnings: Vec<String>,
    /// Those of its lights, by their paths as it spells them.
    pub profiles: BTreeMap<String, Arc<Profile>>,
    pub blender: Blender,
}

impl Assets {
    /// Starts on a scene.
    pub fn begin(&mut self) {
        (self.files, self.warnings, self.profiles) = Default::default();
        self.kept.values_mut().for_each(|(_, is_used)| *is_used = false);
    }

    /// Drops what the scene has not asked for.
    pub fn end(&mut self) {
        self.kept.retain(|_, (_, is_used)| *is_used);
    }

    /// Calls `make` unless its result is kept. `request` has to tell all that this depends on.
    pub fn keep<T, E>(&mut self, request: String, make: impl FnOnce() -> Result<T, E>) -> Result<T, E>
    where
        T: Clone + Send + 'static,
    {
        let kept = self.kept.remove(&request).and_then(|(kept, _)| kept.downcast().ok());
        let value = kept.map_or_else(|| make().map(Box::new), Ok)?;
        self.kept.insert(request, (Box::new(T::clone(&value)), true));
        Ok(*value)
    }

    fn in_use<T: 'static>(&self) -> impl Iterator<Item = &T> {
        self.kept.values().filter(|(_, is_used)| *is_used).filter_map(|(kept, _)| kept.downcast_ref())
    }

    /// A picture that no model holds, and that does not repeat. Its colours are `srgb`, or else linear data.
    /// One that is missing gives a warning and `None`.
    pub fn picture(&mut self, path: &Path, srgb: bool) -> Result<Option<Texture>> {
        let (stamp, label) =
            (self.files.note(path, FileRole::Texture), format!("image `{}`", path.display()));
        if !path.exists() {
            self.warnings.push(format!("{label} is missing; a plain one stands in"));
            return Ok(None);
        }
        let picture = self.keep(format!("picture {stamp:?} {srgb}"), || {
            let bytes = input::read(path, MAX_PICTURE_BYTES).map_err(|cause| format!("{label}: {cause}"))?;
            let encoded = Encoded::new(&label, bytes.into())?;
            let encoded = encoded.ok_or_else(|| format!("{label} is not {FORMATS}"))?;
            encoded.texture(Sampling { srgb, wrap: [Wrap::Clamp; 2], is_blocky: false }, 0)
        })?;
        check_decoded(self.in_use()).map(|()| Some(picture))
    }

    /// An IES file.
    pub fn profile(&mut self, path: &Path) -> Result<Arc<Profile>> {
        let stamp = self.files.note(path, FileRole::Profile);
        let read = || ies::parse(&input::text(&input::read(path, ies::MAX_BYTES)?)).map(Arc::new);
        self.keep(format!("profile {stamp:?}"), read)
            .map_err(|cause| format!("profile `{}`: {cause}", path.display()))
    }

    /// A model file or a built-in scene.
    pub fn model(
        &mut self,
        source: &Path,
        shading: Shading,
        selection: Selection,
    ) -> crate::Result<SceneBuilder> {
        let load = |files: &Files| models::load(source, shading, selection, files);
        self.model_made_by(source, format!("{shading:?} {selection:?}"), load)
    }

    /// Calls `load` unless its result for these `options` is kept, and none of the files that it noted has changed.
    pub fn model_made_by(
        &mut self,
        source: &Path,
        options: String,
        load: impl FnOnce(&Files) -> crate::Result<SceneBuilder>,
    ) -> crate::Result<SceneBuilder> {
        let request = format!("model {source:?} {options}");
        // Its files are only known once it has been read, so the request cannot name them.
        let is_stale = |(files, _): &Model| files.iter().any(|file| file.stamp.renewed() != file.stamp);
        if matches!(self.kept.get(&request), Some((kept, false)) if kept.downcast_ref().is_some_and(is_stale))
        {
            self.kept.remove(&request);
        }
        let read = Files::default();
        let load = || load(&read).map(|model| (read.all(), model));
        let (files, model) = self.keep(request, load).inspect_err(|_| self.files.add(read.all()))?;
        self.files.add(files);
        check_decoded(self.in_use().flat_map(|(_, model): &Model| &model.textures))
            .map_err(|cause| Error::file(source, format!("with the models before it, {cause}")))?;
        Ok(model)
    }
}

fn check_decoded<'a>(textures: impl Iterator<Item = &'a Texture>) -> Result<()> {
    limits::TEXTURE_BYTES.check(textures.map(|texture| size_of_val(&texture.mips[0][..])).sum::<usize>())
}
