//! The scene file as it is being edited: its text, the way back, and how it stands to the file on disk.
//!
//! A model or a built-in scene gets a stand-in text that names it, and becomes a file when first saved.

mod entry;
mod order;
pub mod project;
pub mod tables;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use conelight::{Error, Result, SceneLoader, write_atomically};
use toml_edit::{DocumentMut, Table, Value};

use crate::names::{self, free_path};
pub use entry::{Entry, Place, Which};

const MAX_UNDOS: usize = 100;

/// Why the file on disk is not what the edits are based on.
#[derive(Clone, Debug, PartialEq)]
pub enum FileProblem {
    Unreadable(String),
    /// It has changed in the same lines as the edits.
    Conflict,
}

#[derive(Default)]
pub struct Document {
    source: PathBuf,
    toml: DocumentMut,
    /// What `toml` prints as. This and the other texts have Unix line ends.
    text: String,
    /// Whether printing has to be followed by [`order::restored`].
    has_own_order: bool,
    /// The text without the edits.
    saved: String,
    has_crlf: bool,
    undos: Vec<String>,
    redos: Vec<String>,
    /// While it lasts, edits are one step to undo.
    is_in_gesture: bool,
    revision: u64,
    has_late_edit: bool,
    pub trouble: Option<FileProblem>,
}

impl Document {
    /// It is empty until [`Document::refresh`] or [`Document::stand_in`].
    pub fn new(source: &Path) -> Self {
        Self { source: source.into(), ..Self::default() }
    }

    /// The scene file, or else the model or built-in scene.
    pub fn source(&self) -> &Path {
        &self.source
    }

    pub fn is_file(&self) -> bool {
        SceneLoader::is_scene_file(&self.source)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> &Table {
        &self.toml
    }

    pub fn is_edited(&self) -> bool {
        self.text != self.saved
    }

    /// Changes whenever the scene has to be loaded again.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Table)) {
        self.revision += u64::from(self.change(change));
    }

    /// For an edit that takes too long to load for every frame of a drag. It shows when the gesture ends.
    pub fn edit_late(&mut self, change: impl FnOnce(&mut Table)) {
        self.has_late_edit |= self.change(change);
    }

    /// With no value, removes it. The viewer reads settings from here, so this needs no new scene.
    pub fn set_setting(&mut self, key: &str, value: Option<Value>) {
        self.change(|root| {
            if let Some(settings) = tables::section(root, "settings", false) {
                tables::set_dotted(settings, key, value);
                if settings.is_empty() {
                    tables::remove(root, "settings");
                }
            }
        });
    }

    pub fn settings(&self) -> Vec<(String, String)> {
        tables::entries(self.root(), "settings").into_iter().flat_map(tables::flattened).collect()
    }

    fn change(&mut self, change: impl FnOnce(&mut Table)) -> bool {
        change(&mut self.toml);
        let printed = self.toml.to_string();
        let text = if self.has_own_order { order::restored(printed, &self.text) } else { printed };
        let before = std::mem::replace(&mut self.text, text);
        let has_changed = before != self.text;
        if has_changed && !std::mem::replace(&mut self.is_in_gesture, true) {
            self.remember(before);
        }
        has_changed
    }

    /// The next edit is a step of its own.
    pub fn end_gesture(&mut self) {
        self.is_in_gesture = false;
        self.revision += u64::from(std::mem::take(&mut self.has_late_edit));
    }

    fn remember(&mut self, text: String) {
        self.undos.drain(..self.undos.len().saturating_sub(MAX_UNDOS - 1));
        self.undos.push(text);
        self.redos.clear();
    }

    pub fn can_undo(&self) -> bool {
        !self.undos.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redos.is_empty()
    }

    /// Returns whether there was a step to take back.
    pub fn undo(&mut self) -> bool {
        let Some(text) = self.undos.pop() else { return false };
        self.redos.push(self.text.clone());
        self.show(&text)
    }

    pub fn redo(&mut self) -> bool {
        let Some(text) = self.redos.pop() else { return false };
        self.undos.push(self.text.clone());
        self.show(&text)
    }

    /// Returns `false`, and changes nothing, if the text is not TOML.
    fn show(&mut self, text: &str) -> bool {
        let Ok(toml) = text.parse::<DocumentMut>() else { return false };
        let printed = toml.to_string();
        self.has_own_order = printed != text;
        let text = if self.has_own_order { order::restored(printed, text) } else { printed };
        let before = std::mem::replace(&mut self.text, text);
        self.revision += u64::from(before != self.text);
        (self.toml, self.is_in_gesture) = (toml, false);
        true
    }

    /// Takes the text that describes a model as it is now, unless there are edits.
    pub fn stand_in(&mut self, text: &str) {
        let revision = self.revision;
        if !self.is_file() && !self.is_edited() && self.show(text) {
            (self.saved, self.revision) = (self.text.clone(), revision);
        }
    }

    /// Takes in what has changed on disk, and keeps the edits on top of it.
    pub fn refresh(&mut self) {
        let merge = |this: &mut Self, theirs: String| {
            let before = this.text.clone();
            let merged = diffy::merge(&this.saved, &before, &theirs);
            let is_merged = merged.is_ok_and(|merged| this.show(&merged));
            if is_merged {
                if !this.saved.is_empty() && before != this.text {
                    this.remember(before);
                }
                this.saved = theirs;
            }
            (!is_merged).then_some(FileProblem::Conflict)
        };
        self.trouble = match self.read() {
            Ok(theirs) if theirs == self.saved => None,
            Ok(theirs) => merge(self, theirs),
            Err(error) => Some(FileProblem::Unreadable(error.to_string())),
        };
    }

    /// Drops the edits for what is on disk. Undo brings them back.
    pub fn revert(&mut self) -> Result<()> {
        self.saved = self.read()?;
        self.remember(self.text.clone());
        self.show(&self.saved.clone());
        self.trouble = None;
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let text = SceneLoader::read(&self.source)?;
        self.has_crlf = text.contains("\r\n");
        let text = text.replace("\r\n", "\n");
        let toml = text.parse::<DocumentMut>().map_err(|cause| Error::file(&self.source, cause))?;
        Ok(order::restored(toml.to_string(), &text))
    }

    /// Writes the scene file, with any change on disk merged in first. It fails rather than lose one.
    pub fn save(&mut self) -> Result<()> {
        if !self.is_file() {
            return self.save_as_new();
        }
        let source = self.source.clone();
        if !source.exists() {
            return self.write(&source);
        }
        self.refresh();
        let refuse = |cause| Err(Error::file(&source, format!("not saved, because {cause}")));
        match self.trouble {
            Some(FileProblem::Conflict) => refuse("it has changed on disk in the same lines as your edits"),
            Some(FileProblem::Unreadable(_)) => refuse("it has changed on disk and cannot be read"),
            None if !self.is_edited() => Ok(()),
            None => self.write(&source),
        }
    }

    /// Writes a file that did not exist beside the source, where the paths in it still hold, and
    /// goes on with that one.
    pub fn save_as_new(&mut self) -> Result<()> {
        let path = free_path(self.source.parent().unwrap_or(Path::new("")), &self.stem(), "toml");
        self.write(&path)?;
        self.source = path;
        Ok(())
    }

    /// The source's name without its extension or options.
    pub fn stem(&self) -> String {
        names::stem(&self.source)
    }

    fn write(&mut self, path: &Path) -> Result<()> {
        write_atomically(
            path,
            self.text.replace('\n', if self.has_crlf { "\r\n" } else { "\n" }).as_bytes(),
        )?;
        (self.saved, self.trouble, self.is_in_gesture) = (self.text.clone(), None, false);
        Ok(())
    }
}

/// `stem-1`, or the first such name that is not taken.
pub fn free_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    (1_u32..).map(|number| format!("{stem}-{number}")).find(|name| !is_taken(name)).unwrap_or_default()
}
