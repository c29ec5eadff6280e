//! `conelight view`

mod document;
mod movement;
mod session;
#[cfg(test)]
mod tests;
mod ui;
mod window;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use conelight::{Cache, Error, Output, Result, Scene};
use winit::event_loop::EventLoop;
use winit::window::{Fullscreen, Window};

use crate::flags::{DeviceFlags, SettingFlags, ViewFlags};
use crate::{Outcome, console};
use document::project::Project;
use session::overrides::Overrides;
use session::{Session, Start};
use window::{App, keys};

/// A scene that loads within this time is in the window from its first frame.
const PATIENCE: Duration = Duration::from_millis(500);
const SCALES: RangeInclusive<f32> = 0.25..=2.0;

#[derive(clap::Args)]
#[command(after_help = keys::help_text())]
pub struct Args {
    /// A scene file, a model or a built-in scene
    #[arg(default_value = Scene::BUILT_IN[0])]
    scene: PathBuf,
    #[command(flatten)]
    view: ViewFlags,
    /// What the pixels hold
    #[arg(long, value_name = "NAME", default_value = "final", ignore_case = true, value_parser = crate::flags::choice::<Output>())]
    output: Output,
    /// Close after this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    /// Start in flight, even where there is a floor to walk on
    #[arg(long)]
    fly: bool,
    /// Fill the screen
    #[arg(long)]
    fullscreen: bool,
    /// Show each frame as soon as it is drawn
    #[arg(long)]
    no_vsync: bool,
    /// Rendered pixels per window pixel along a side, from 0.25 to 2
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = scale)]
    scale: f32,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    device: DeviceFlags,
}

pub fn run(args: Args) -> Result<Outcome> {
    let overrides = Overrides::new(args.settings.quality, args.settings.overrides()?);
    let project = Project::open(&conelight::SceneLoader::locate(&args.scene)?);
    let no_display =
        |cause| Error::Device(format!("cannot open a window; `conelight render` needs none ({cause})"));
    let platform =
        EventLoop::new().map_err(no_display).and_then(|events| Ok((events, args.device.open(false)?)));
    // Bad input is reported before a missing display or device, as by the other commands.
    let level = project.first_level(if platform.is_ok() { PATIENCE } else { Duration::MAX }).transpose()?;
    if let Some(level) = &level {
        level.query.scene().camera(args.view.camera.as_deref())?;
        overrides.settings(&project.document())?;
    }
    let (events, gpu) = platform?;

    let Args { output, fly: flies, scale, .. } = args;
    let start = Start {
        camera: args.view.camera.clone(),
        output,
        flies,
        scale,
        has_vsync: !args.no_vsync,
        overrides,
        cache: Cache::user(),
    };
    let attributes = Window::default_attributes()
        .with_inner_size(args.view.window_size())
        .with_fullscreen(args.fullscreen.then_some(Fullscreen::Borderless(None)));
    let mut app = App::new(Session::new(&gpu, project, level, start)?, attributes, args.frames);
    console::note("Click to look around, and walk with W, A, S and D. F1 lists the keys.");
    let ended = events.run_app(&mut app);
    app.finish()?;
    ended.map_err(|cause| Error::Device(format!("the display has gone: {cause}")))?;
    Ok(console::validation_outcome(&gpu))
}

fn scale(text: &str) -> std::result::Result<f32, String> {
    let scale = crate::flags::share(text).ok().filter(|scale| SCALES.contains(scale));
    scale.ok_or_else(|| format!("give a number from {} to {}", SCALES.start(), SCALES.end()))
}
