//! `conelight reference`

use std::path::PathBuf;

use conelight::{Effort, Quality, Result, Settings};

use crate::flags::{self, PictureFlags, ViewFlags};
use crate::outputs::FileUses;
use crate::{Outcome, console};

#[derive(clap::Args)]
pub struct Args {
    /// A scene file, a model or a built-in scene
    scene: PathBuf,
    #[command(flatten)]
    picture: PictureFlags,
    #[command(flatten)]
    view: ViewFlags,
    /// Override a setting; only `sky.hour` and `sky.weather` matter here
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Paths per pixel [default: 256]; with --noise, the most that it may take [default: 65536]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    samples: Option<u32>,
    /// Go on until the picture's own noise is at most this, such as 0.02 or 2%; exit with 1 if the paths run out first
    #[arg(long, value_name = "X", value_parser = flags::share)]
    noise: Option<f32>,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (file, output) = args.picture.destination(&args.scene)?;
    let (scene, _, files) = flags::open_scene(&args.scene, |scene| {
        let mut settings = Settings::for_scene(scene, Quality::default())?;
        flags::assign(&mut settings, &args.set).map(|()| settings)
    })?;
    FileUses::of_scene(&files).add_output(&file, "-o")?;
    let camera = scene.camera(args.view.camera.as_deref())?;
    let view = camera.at(args.picture.time);
    let scene = scene.frozen_along(camera, args.picture.time)?;
    let samples = args.samples.unwrap_or(if args.noise.is_some() { 1 << 16 } else { 256 });
    let effort = Effort { noise: args.noise, ..Effort::of(samples) };
    let picture = console::with_progress("tracing", |progress| {
        conelight::reference_with(&scene, &view, args.view.size(), output, effort, progress)
    })?;
    picture.save(&file)?;
    console::print(file.display());
    picture
        .noise()
        .filter(|&noise| noise > 0.0)
        .inspect(|noise| console::note(format!("its own noise is about {:.2}%", 100.0 * noise)));
    if args.noise.is_some_and(|limit| picture.noise().is_none_or(|noise| noise > limit)) {
        console::note(format!("{samples} paths per pixel are too few for that --noise; raise --samples"));
        return Ok(Outcome::OverLimit);
    }
    Ok(Outcome::Done)
}
