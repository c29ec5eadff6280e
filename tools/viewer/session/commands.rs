//! What keys and buttons ask of a session.

use std::path::{Path, PathBuf};

use conelight::{Choice, Error, GiTier, Output, Picture, Result};

use super::overrides::value_of;
use super::recording::{self, Recording};
use super::reference_job::ReferenceJob;
use super::screen::{SPLIT_SETTINGS, SplitSetting};
use super::{Leaving, Session};
use crate::names::free_path;
use crate::viewer::document::project::Project;
use crate::viewer::document::{free_name, tables};

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    WalkOrFly,
    UseDoor,
    /// The light of this name.
    Switch(String),
    Tier(GiTier),
    /// A setting and its value, which are not saved.
    TryOut(&'static str, String),
    NextOutput {
        backwards: bool,
    },
    FalseColor,
    Freeze,
    Split(Option<SplitSetting>),
    SplitOrJoin,
    Trace,
    Pin,
    /// Uses the door ahead, or else says where the light ahead comes from.
    Click,
    WorkPlane,
    Bookmark,
    NextCamera,
    /// Goes to a camera, or plays a path.
    GoTo(String),
    Record,
    PlayLast,
    Screenshot {
        as_exr: bool,
    },
    Undo,
    Redo,
    /// These two also answer the question about unsaved edits.
    Save,
    SaveAsNew,
    /// Takes the file on disk in place of the edits.
    Revert,
    Open(PathBuf),
    Quit,
    LeaveUnsaved,
    /// The window deals with these.
    Panel,
    Help,
    FindSetting,
    Fullscreen,
}

impl Session {
    /// What goes wrong becomes a notice.
    pub fn run(&mut self, command: Command) {
        if (self.is_ready || command == Command::Quit)
            && let Err(error) = self.try_to_run(command)
        {
            self.notices.warn(error);
        }
    }

    fn try_to_run(&mut self, command: Command) -> Result<()> {
        let (time_s, renderer) = (self.time_s(), &self.screen.renderer);
        match command {
            Command::WalkOrFly => {
                self.is_playing = false;
                if !self.player.switch_between_walking_and_flying(&self.level.query, &self.level.info.bounds)
                {
                    return refuse("there is no floor below to walk on");
                }
                self.notices.note(if self.player.is_walking() { "walking" } else { "flying" });
            }
            Command::UseDoor => {
                if let Some(door) = self.door_ahead() {
                    self.interactions.use_door(&door, renderer, time_s);
                }
            }
            Command::Switch(light) => match self.interactions.switch(&light, renderer, time_s) {
                Some(is_on) => self.notices.note(format!("{light}: {}", if is_on { "on" } else { "off" })),
                None => return refuse(format!("the scene has no light called `{light}`")),
            },
            Command::Tier(tier) => self.try_out("gi.tier", tier.name())?,
            Command::TryOut(key, value) => self.try_out(key, &value)?,
            Command::NextOutput { backwards } => {
                let mut all = Output::ALL.to_vec();
                all.retain(|&output| renderer.can_draw(output));
                let now = all.iter().position(|&output| output == self.output).unwrap_or(0);
                self.output = all[(now + if backwards { all.len() - 1 } else { 1 }) % all.len()];
                self.notices.note(format!("output: {}", self.output.name()));
            }
            Command::FalseColor => {
                self.output = if self.output == Output::Lux { Output::Final } else { Output::Lux };
            }
            Command::Freeze => {
                let is_frozen = value_of(&self.screen.settings, "debug.freeze") == "true";
                self.try_out("debug.freeze", &(!is_frozen).to_string())?;
            }
            Command::Split(split_setting) => self.split(split_setting)?,
            Command::SplitOrJoin => {
                let differs = |(key, value): &SplitSetting| value_of(&self.screen.settings, key) != *value;
                let has_tracer = renderer.can_draw(Output::Voxels);
                let mut choices =
                    SPLIT_SETTINGS.into_iter().filter(|(key, _)| has_tracer || *key == "gi.tier");
                self.split(choices.find(differs).filter(|_| self.screen.split_setting().is_none()))?;
            }
            Command::Trace => self.trace()?,
            Command::Pin => self.pin(),
            Command::Click if self.door_ahead().is_some() => self.try_to_run(Command::UseDoor)?,
            Command::Click => self.metering.ask(renderer.light_meter(&self.player.view), self.ahead()),
            Command::WorkPlane => {
                let (folder, stem) =
                    (std::env::current_dir().unwrap_or_default(), self.project.document().stem());
                self.metering.survey(renderer.light_meter(&self.player.view), folder, format!("{stem}-lux"));
            }
            Command::Bookmark => {
                let name = self.free_camera_name("view");
                self.add_entry("camera", recording::bookmark(&name, &self.player.view));
                self.notices.note(format!("bookmarked `{name}`"));
            }
            Command::NextCamera => {
                let info = &self.level.info;
                let stills: Vec<_> = info.cameras.iter().filter(|name| !info.paths.contains(name)).collect();
                let now = self.camera.as_ref().unwrap_or(&info.cameras[0]);
                let next = stills.iter().skip_while(|name| **name != now).nth(1).or(stills.first());
                self.go_to(next.map_or(&info.cameras[0], |name| name).clone())?;
            }
            Command::GoTo(name) => self.go_to(name)?,
            Command::Record => self.record(),
            Command::PlayLast => self.play_last()?,
            Command::Screenshot { as_exr } => self.screenshot(as_exr)?,
            Command::Undo if !self.project.document().undo() => return refuse("there is nothing to undo"),
            Command::Redo if !self.project.document().redo() => return refuse("there is nothing to redo"),
            Command::Undo | Command::Redo => {}
            Command::Save => self.save(false)?,
            Command::SaveAsNew => self.save(true)?,
            Command::Revert => self.project.document().revert()?,
            Command::Open(source) => self.opening = Some(Project::open(&source)),
            Command::Quit => self.ask_to_leave(Leaving::Quit),
            Command::LeaveUnsaved => self.leave(),
            Command::Panel | Command::Help | Command::FindSetting | Command::Fullscreen => {}
        }
        Ok(())
    }

    fn try_out(&mut self, key: &str, value: &str) -> Result<()> {
        self.overrides.try_out(key, value, &self.project.document())?;
        self.take_settings();
        self.notices.note(format!("{key}: {value}"));
        Ok(())
    }

    fn split(&mut self, split_setting: Option<SplitSetting>) -> Result<()> {
        self.screen.split(split_setting)?;
        split_setting
            .inspect(|(key, value)| self.notices.note(format!("the right side has {key} = {value}")));
        Ok(())
    }

    /// Draws the view once more, unexposed. `hdr` stands in for `final`, and unless `any_output` for debug views.
    fn linear_picture(&mut self, any_output: bool) -> Result<(Picture, Output)> {
        let is_light = matches!(self.output, Output::Direct | Output::Gi | Output::Specular);
        let output =
            if is_light || any_output && self.output != Output::Final { self.output } else { Output::Hdr };
        self.screen.renderer.draw(&self.shot(output))?;
        Ok((self.screen.renderer.picture()?, output))
    }

    fn trace(&mut self) -> Result<()> {
        if self.truth.take().is_none() {
            let (ours, output) = self.linear_picture(false)?;
            self.truth = Some(ReferenceJob::start(
                self.screen.renderer.frozen_scene(),
                self.player.view,
                output,
                ours,
            ));
        }
        Ok(())
    }

    fn pin(&mut self) {
        self.pinned = self.pick.clone().or_else(|| self.ahead());
        self.metering.ask(self.screen.renderer.light_meter(&self.player.view), self.pinned.clone());
        let seen = self.pinned.as_ref().map_or("the sky".into(), |pick| {
            format!("`{}`, of material `{}`, at {:.3}", pick.object, pick.material, pick.position)
        });
        self.notices.note(format!("from {:.3} you see {seen}", self.player.view.position));
    }

    fn screenshot(&mut self, as_exr: bool) -> Result<()> {
        let picture = if as_exr { self.linear_picture(true)?.0 } else { self.screen.renderer.picture()? };
        let folder = std::env::current_dir().unwrap_or_default();
        let stem = format!("{}-screenshot", self.project.document().stem());
        let file = free_path(&folder, &stem, if as_exr { "exr" } else { "png" });
        picture.save(&file)?;
        self.notices.note(format!("saved {}", file.display()));
        Ok(())
    }

    /// The names of the document's entries of a kind. It may be ahead of the scene.
    fn entry_names(&self, kind: &str) -> Vec<String> {
        let document = self.project.document();
        let entries = tables::entries(document.root(), kind).into_iter();
        entries.filter_map(tables::name).map(Into::into).collect()
    }

    fn free_camera_name(&self, stem: &str) -> String {
        let taken = [self.entry_names("camera"), self.entry_names("path"), self.level.info.cameras.clone()];
        free_name(stem, |name| taken.iter().flatten().any(|taken| taken == name))
    }

    fn add_entry(&mut self, kind: &str, entry: toml_edit::Table) {
        let mut document = self.project.document();
        document.edit(|root| tables::push(root, kind, entry));
        document.end_gesture();
    }

    fn go_to(&mut self, name: String) -> Result<()> {
        let camera = self.level.query.scene().camera(Some(&name))?.clone();
        self.is_playing = camera.duration_s() > 0.0;
        self.player.put(camera.at(0.0), &self.level.query);
        if self.is_playing {
            self.stop_recording();
            self.interactions.reset();
            (self.interactions.path, self.clock_s, self.is_paused) = (Some((camera, 0.0)), 0.0, false);
        }
        self.notices.note(format!("{} `{name}`", if self.is_playing { "playing" } else { "at" }));
        self.camera = Some(name);
        Ok(())
    }

    fn play_last(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_playing) {
            return Ok(());
        }
        let paths = &self.level.info.paths;
        let recorded = self.entry_names("path").into_iter().rfind(|name| paths.contains(name));
        match recorded.or(paths.first().cloned()) {
            Some(name) => self.go_to(name),
            None => refuse("the scene has no path; record one with R"),
        }
    }

    /// A replay starts at scene time 0, so a recording does too.
    fn record(&mut self) {
        if self.recording.is_some() {
            return self.stop_recording();
        }
        (self.clock_s, self.is_paused, self.is_playing, self.interactions.path) = (0.0, false, false, None);
        self.recording = Some(Recording::default());
        self.notices.note("recording; R stops");
    }

    pub fn stop_recording(&mut self) {
        let Some(recording) = self.recording.take() else { return };
        let (name, duration_s) = (self.free_camera_name("walk"), recording.duration_s());
        if let Some(path) = recording.finish(&name, &self.interactions) {
            self.add_entry("path", path);
            self.notices.note(format!("recorded `{name}`, {duration_s:.4} s long"));
        }
    }

    fn save(&mut self, as_new: bool) -> Result<()> {
        let file = {
            let mut document = self.project.document();
            if as_new { document.save_as_new() } else { document.save() }?;
            absolute(document.source())
        };
        self.notices.note(format!("saved {}", file.display()));
        self.leave();
        Ok(())
    }

    pub fn ask_to_leave(&mut self, leaving: Leaving) {
        self.stop_recording();
        self.leaving = Some(leaving);
        if self.project.document().is_edited() {
            crate::console::note("there are unsaved edits: Enter saves them, D discards them, Esc stays");
        } else {
            self.leave();
        }
    }

    fn leave(&mut self) {
        match self.leaving.take() {
            Some(Leaving::Quit) => self.has_quit = true,
            Some(Leaving::For(next)) => {
                self.enter(next.0, next.1, None).unwrap_or_else(|error| self.notices.warn(error));
            }
            None => {}
        }
    }

    /// Keeps the edits in a new file, for when the viewer has to close without asking.
    pub fn rescue_edits(&mut self) {
        self.stop_recording();
        let mut document = self.project.document();
        if document.is_edited() && !self.has_quit {
            match document.save_as_new() {
                Ok(()) => {
                    self.notices.note(format!("your edits are in {}", absolute(document.source()).display()))
                }
                Err(error) => {
                    self.notices.warn(format!("{error}; the edited scene was:\n{}", document.text()))
                }
            }
        }
    }
}

fn refuse(cause: impl Into<String>) -> Result<()> {
    Err(Error::Input(cause.into()))
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}
