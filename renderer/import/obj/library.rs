//! Finds the MTL files of a model, the materials in them and the images that those name.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Result;
use super::mtl::{self, Entry, Map};
use super::parse::Document;
use super::text::{self, before_comment, unquoted};
use crate::import::examples::{Examples, quoted};
use crate::import::input::{self, folder};
use crate::import::limits::{self, MAX_MTL_BYTES};
use crate::import::source_files::{FileRole, Files};
use crate::scene::SceneBuilder;

pub struct Library<'a> {
    model: &'a Path,
    files: &'a Files,
    entries: Vec<Entry>,
    by_name: FxHashMap<String, usize>,
    /// In lower case, and without what may be a comment.
    by_loose_name: FxHashMap<String, usize>,
    paths: FxHashSet<PathBuf>,
    ignored_keys: Examples,
}

impl<'a> Library<'a> {
    pub fn read(
        model: &'a Path,
        document: &Document,
        files: &'a Files,
        scene: &mut SceneBuilder,
    ) -> Result<Self> {
        let mut library = Self {
            model,
            files,
            entries: Vec::new(),
            by_name: FxHashMap::default(),
            by_loose_name: FxHashMap::default(),
            paths: FxHashSet::default(),
            ignored_keys: Examples::default(),
        };
        let mut missing = Examples::default();
        for (line, names) in &document.libraries {
            library.add_named(names, &mut missing).map_err(|cause| format!("line {line}: {cause}"))?;
        }
        let named = || document.materials.iter().filter(|name| !name.is_empty());
        // Renaming both files leaves `mtllib` pointing at the old name.
        if library.paths.is_empty() && named().next().is_some() {
            let twin = model.with_extension("mtl");
            let twin = twin.file_name().unwrap_or_default().to_string_lossy();
            if let Some(path) = library.find(&[folder(model)], &twin, FileRole::MaterialLibrary)? {
                library.add(path)?;
                missing = Examples::default();
            }
        }
        let mut undefined = Examples::default();
        // Blender's names for no material.
        let meant = named().filter(|name| !matches!(name.as_str(), "(null)" | "None"));
        meant.filter(|name| library.entry(name).is_none()).for_each(|name| undefined.add(name));
        match (missing.list(), undefined.list()) {
            (Some(list), _) => {
                scene.warn(format!("material library {list} is missing; plain grey stands in"))
            }
            (None, Some(list)) => scene.warn(format!("no MTL file defines {list}; plain grey stands in")),
            (None, None) => {}
        }
        if let Some(list) = library.ignored_keys.list() {
            scene.warn(format!("these MTL keys are ignored: {list}"));
        }
        Ok(library)
    }

    /// The first definition of a material.
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        let loose = name.to_lowercase();
        let found = (self.by_name.get(name))
            .or_else(|| self.by_loose_name.get(&loose))
            .or_else(|| self.by_name.get(before_comment(name)));
        found.map(|&index| &self.entries[index])
    }

    /// `None` if there is no such file.
    pub fn image(&self, entry: &Entry, map: &Map) -> Result<Option<PathBuf>> {
        let beside = folder(&entry.library);
        self.find(
            &[beside, folder(self.model), &input::locate(beside, "textures")?],
            &map.file,
            FileRole::Texture,
        )
    }

    /// A material's images belong to the model even if nothing reads them, as under Lambert shading.
    pub fn note_images(&self, entry: &Entry) {
        // A bad path is an error only if its image is needed.
        entry.maps().for_each(|map| drop(self.image(entry, map)));
    }

    /// Where in its library a map is named, to go before a problem with it.
    pub fn place(&self, entry: &Entry, map: &Map) -> String {
        format!("{}: line {}", self.label(&entry.library), map.line)
    }

    /// `names` is one name, with or without spaces, or several.
    fn add_named(&mut self, names: &str, missing: &mut Examples) -> Result<()> {
        let folders = [folder(self.model)];
        if let Some(path) = self.find(&folders, unquoted(names), FileRole::MaterialLibrary)? {
            return self.add(path);
        }
        let lower = names.to_ascii_lowercase();
        let ends = lower.match_indices(".mtl").map(|(at, suffix)| at + suffix.len());
        let ends = ends.filter(|&end| names[end..].starts_with([' ', '\t', '"']));
        let mut start = 0;
        for end in ends.chain([names.len()]) {
            let name = names[std::mem::replace(&mut start, end)..end].trim_matches([' ', '\t', '"']);
            if !before_comment(name).is_empty() {
                match self.find(&folders, name, FileRole::MaterialLibrary)? {
                    Some(path) => self.add(path)?,
                    None => missing.add(name),
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, path: PathBuf) -> Result<()> {
        if !self.paths.insert(path.clone()) {
            return Ok(());
        }
        let label = self.label(&path);
        let mut read = || {
            // An exporter with no materials to write may still make the file.
            if path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0) {
                return Ok(());
            }
            mtl::parse(&text::decode(&input::read(&path, MAX_MTL_BYTES)?)?, &mut self.ignored_keys, |entry| {
                let (index, loose) = (self.entries.len(), entry.name.to_lowercase());
                self.by_name.entry(entry.name.clone()).or_insert(index);
                self.by_loose_name.entry(before_comment(&loose).into()).or_insert(index);
                self.by_loose_name.entry(loose).or_insert(index);
                self.entries.push(Entry { library: path.clone(), ..entry });
                limits::PARTS.check(self.entries.len())
            })
        };
        read().map_err(|cause| format!("{label}: {cause}"))
    }

    fn find(&self, folders: &[&Path], name: &str, role: FileRole) -> Result<Option<PathBuf>> {
        self.files.find(folders, &[name, before_comment(name), input::last_part(name)], role)
    }

    fn label(&self, path: &Path) -> String {
        quoted(&path.strip_prefix(folder(self.model)).unwrap_or(path).to_string_lossy())
    }
}
