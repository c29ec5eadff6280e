//! A scene being viewed, and what each frame does to it. Nothing here knows of the window.

pub mod commands;
pub mod interactions;
mod job;
pub mod metering;
pub mod notices;
pub mod overrides;
mod recording;
pub mod reference_job;
pub mod screen;

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use conelight::glam::{UVec2, Vec2};
use conelight::{
    Cache, GiTier, Gpu, Output, Overlay, Quality, RayHit, Result, SceneBuilder, SceneQuery, Settings, Shot,
    Surface,
};

use crate::viewer::document::FileProblem;
use crate::viewer::document::project::{self, Level, LoadEvent, Project};
use crate::viewer::movement::{Intent, Player};
use commands::Command;
use interactions::Interactions;
use metering::Metering;
use notices::{Notices, Subject};
use overrides::Overrides;
use recording::Recording;
use reference_job::ReferenceJob;
use screen::Screen;

/// How long a key counts as held if it went down and up between two frames.
const TAP_S: f32 = 0.1;
/// How far away a door can be opened from.
const REACH_M: f32 = 3.0;

/// How the flags ask for the first scene to be shown.
pub struct Start {
    pub camera: Option<String>,
    pub output: Output,
    pub flies: bool,
    pub scale: f32,
    pub has_vsync: bool,
    pub overrides: Overrides,
    pub cache: Cache,
}

/// What waits for the user to say what becomes of their edits.
pub enum Leaving {
    Quit,
    For(Box<(Project, Level)>),
}

pub struct Session {
    pub project: Project,
    /// An empty one until the first has loaded.
    pub level: Level,
    pub is_ready: bool,
    pub loading_since: Option<Instant>,
    /// A dropped file that is still loading.
    pub opening: Option<Project>,
    pub leaving: Option<Leaving>,
    pub has_quit: bool,
    pub screen: Screen,
    pub overrides: Overrides,
    pub output: Output,
    /// Rendered pixels per window pixel, along a side.
    pub scale: f32,
    pub has_vsync: bool,
    pub player: Player,
    pub interactions: Interactions,
    /// The scene's clock. An `f32` sum of frame times would drift within the hour.
    pub clock_s: f64,
    pub is_paused: bool,
    pub recording: Option<Recording>,
    /// Whether the view follows [`Interactions::path`].
    pub is_playing: bool,
    /// The camera that was last gone to.
    pub camera: Option<String>,
    pub truth: Option<ReferenceJob>,
    pub window_size: UVec2,
    /// The window's pixel that the picker looks at, and what is there.
    pub cursor: Option<Vec2>,
    pub pick: Option<RayHit>,
    pub pinned: Option<RayHit>,
    pub metering: Metering,
    pub notices: Notices,
    shader_changes: Option<Receiver<()>>,
    flies: bool,
}

impl Session {
    /// With no level yet, it shows an empty one until the project delivers.
    pub fn new(gpu: &Gpu, project: Project, level: Option<Level>, start: Start) -> Result<Self> {
        let is_ready = level.is_some();
        let settings = match is_ready {
            true => start.overrides.settings(&project.document())?,
            false => Settings::preset(Quality::Low).tier(GiTier::Off).clone(),
        };
        let level = level.unwrap_or_else(|| {
            let scene = Arc::new(SceneBuilder::new("").build());
            Level {
                info: scene.info(),
                query: SceneQuery::new(scene, None),
                model_lights: Vec::new(),
                profiles: Default::default(),
                materials: Default::default(),
            }
        });
        let scene = level.query.scene();
        let view = scene.camera(start.camera.as_deref().filter(|_| is_ready))?.at(0.0);
        let screen = Screen::new(gpu, start.cache, scene.clone(), settings)?;
        let mut session = Self {
            shader_changes: screen.renderer.shader_folder().map(project::watch),
            screen,
            player: Player::new(view, &level.query, &level.info.bounds, !start.flies),
            project,
            level,
            is_ready,
            loading_since: (!is_ready).then(Instant::now),
            opening: None,
            leaving: None,
            has_quit: false,
            overrides: start.overrides,
            output: start.output,
            scale: start.scale,
            has_vsync: start.has_vsync,
            interactions: Interactions::default(),
            clock_s: 0.0,
            is_paused: false,
            recording: None,
            is_playing: false,
            camera: start.camera,
            truth: None,
            window_size: UVec2::ONE,
            cursor: None,
            pick: None,
            pinned: None,
            metering: Metering::default(),
            notices: Notices::default(),
            flies: start.flies,
        };
        session.interactions.connect(&session.screen.renderer, &session.level.info);
        session.screen.renderer.scene().warnings().iter().for_each(|warning| session.notices.warn(warning));
        Ok(session)
    }

    /// Starts afresh on another scene. After an error the old one still shows.
    pub fn enter(&mut self, project: Project, level: Level, camera: Option<String>) -> Result<()> {
        let Self { output, scale, has_vsync, flies, .. } = *self;
        let (overrides, cache) = (self.overrides.clone(), self.screen.cache().clone());
        let start = Start { camera, output, flies, scale, has_vsync, overrides, cache };
        *self = Self::new(self.screen.gpu(), project, Some(level), start)?;
        Ok(())
    }

    pub fn time_s(&self) -> f32 {
        self.clock_s as f32
    }

    /// Takes in what the background has finished. It fails only if the first scene cannot be shown.
    pub fn catch_up(&mut self) -> Result<()> {
        if !self.is_ready {
            let Some(level) = self.project.first_level(Duration::ZERO) else { return Ok(()) };
            let camera = self.camera.take();
            return self.enter(self.project.clone(), level?, camera);
        }
        self.take_dropped_file();
        self.take_reloads();
        self.metering.catch_up(&mut self.notices);
        self.take_settings();
        if self.shader_changes.as_ref().is_some_and(|changes| changes.try_iter().count() > 0) {
            let problem = self.screen.reload_shaders().err();
            if problem.is_none() {
                self.notices.note("reloaded the shaders");
            }
            self.notices.set_problem(Subject::Shaders, problem);
        }
        match self.screen.tend_bake() {
            Ok(true) => self.notices.note("the baked light is ready"),
            Ok(false) => {}
            Err(error) => self.notices.warn(format!("the bake is not used: {error}")),
        }
        self.screen.take_warnings().into_iter().for_each(|warning| self.notices.warn(warning));
        Ok(())
    }

    fn take_dropped_file(&mut self) {
        let Some(level) = self.opening.as_ref().and_then(|project| project.first_level(Duration::ZERO))
        else {
            return;
        };
        match (self.opening.take(), level) {
            (Some(project), Ok(level)) => self.ask_to_leave(Leaving::For(Box::new((project, level)))),
            (_, Err(error)) => self.notices.warn(error),
            (None, _) => {}
        }
    }

    fn take_reloads(&mut self) {
        let mut newest = None;
        for news in self.project.news() {
            self.loading_since = matches!(news, LoadEvent::Loading).then(Instant::now);
            match news {
                LoadEvent::Loading => {}
                LoadEvent::Loaded(level, noticed) => newest = Some((Some((level, noticed)), None)),
                LoadEvent::Failed(error) => newest = Some((newest.and_then(|(level, _)| level), Some(error))),
            }
        }
        if let Some((level, error)) = newest {
            let refusal = level.and_then(|(level, noticed)| self.replace_level(*level, noticed).err());
            self.notices.set_problem(Subject::Scene, error.or(refusal));
        }
        let document = self.project.document();
        let trouble = document.trouble.clone().map(|trouble| match trouble {
            FileProblem::Unreadable(cause) => cause,
            FileProblem::Conflict => {
                format!("{} has changed on disk in the same lines as your edits", document.source().display())
            }
        });
        self.notices.set_problem(Subject::File, trouble);
    }

    fn replace_level(&mut self, level: Level, noticed: Option<Instant>) -> Result<()> {
        let earlier = self.screen.renderer.scene().warnings().to_vec();
        self.screen.show(level.query.scene())?;
        self.level = level;
        self.interactions.connect(&self.screen.renderer, &self.level.info);
        let warnings =
            self.screen.renderer.scene().warnings().iter().filter(|warning| !earlier.contains(warning));
        warnings.for_each(|warning| self.notices.warn(warning));
        if let Some(noticed) = noticed {
            self.notices.note(format!("reloaded in {} ms", noticed.elapsed().as_millis()));
        }
        Ok(())
    }

    pub fn take_settings(&mut self) {
        let settings = self.overrides.settings(&self.project.document());
        self.notices.set_problem(Subject::Settings, settings.as_ref().err());
        if let Ok(Err(error)) = settings.map(|settings| self.screen.configure(settings)) {
            self.notices.warn(error);
        }
        if !self.screen.renderer.can_draw(self.output) {
            self.output = Output::Final;
        }
    }

    /// Moves time, the doors and the player on. `intents` are those of [`crate::viewer::window::keys::Held`].
    pub fn advance(&mut self, [with_taps, held]: [Intent; 2], elapsed_s: f32) {
        let starts_recording = self.recording.as_ref().is_some_and(Recording::is_empty);
        if !self.is_paused && !starts_recording {
            self.clock_s += f64::from(elapsed_s);
        }
        let (time_s, Level { query, info, .. }) = (self.time_s(), &mut self.level);
        self.is_playing &= !with_taps.moves();
        if let Some((path, played_s)) = self.interactions.path.as_mut().filter(|_| self.is_playing) {
            *played_s = time_s;
            self.player.put(path.at(time_s), query);
            if time_s >= path.duration_s() {
                self.is_playing = false;
                self.notices.note("the path has ended");
            }
        }
        self.interactions.advance(elapsed_s);
        self.interactions.apply(&mut self.screen.renderer);
        self.screen.renderer.pose_query(query, time_s, &self.player.view);
        for (intent, span_s) in [(with_taps, elapsed_s.min(TAP_S)), (held, (elapsed_s - TAP_S).max(0.0))] {
            if !self.player.advance(intent, query, &info.bounds, span_s) {
                self.notices.note("you fell out of the level, and are back where you last stood");
            }
        }
        self.pick = self.cursor.and_then(|pixel| self.player.pick(query, pixel, self.window_size));
        if let Some(recording) = &mut self.recording {
            recording.sample(time_s, self.player.view, &self.interactions, &self.screen.renderer);
            if time_s >= recording::MAX_DURATION_S {
                self.run(Command::Record);
            }
        }
    }

    /// The surface in the middle of the view.
    pub fn ahead(&self) -> Option<RayHit> {
        self.player.pick(&self.level.query, Vec2::splat(0.5), UVec2::ONE)
    }

    pub fn door_ahead(&self) -> Option<String> {
        self.ahead().filter(|pick| pick.distance_m <= REACH_M)?.door
    }

    pub fn shot(&self, output: Output) -> Shot {
        let size = (self.window_size.as_vec2() * self.scale).round().as_uvec2().max(UVec2::ONE);
        Shot::new(self.player.view, size, output).at(self.time_s())
    }

    pub fn draw(&mut self, overlay: &mut Overlay, surface: &mut Surface, elapsed_s: f32) -> Result<()> {
        let can_draw = self.screen.renderer.can_draw(self.output);
        let mut shot = self.shot(if can_draw { self.output } else { Output::Final });
        shot.elapsed_s = elapsed_s;
        if let Err(error) = self.screen.draw_split(&shot, &self.interactions, overlay) {
            self.notices.warn(format!("the split view has closed: {error}"));
        }
        // Always, since shading with and without a probe are two pipelines, and a new one stalls a frame.
        shot.probe = Some((self.cursor.unwrap_or_default() * self.scale).as_uvec2().min(shot.size - 1));
        surface.set_vsync(self.has_vsync);
        match self.screen.renderer.present_under(&shot, overlay, surface) {
            // The renderer has stepped down to a tier that lacks this output.
            Err(_) if !self.screen.renderer.can_draw(shot.output) => Ok(()),
            result => result,
        }
    }
}
