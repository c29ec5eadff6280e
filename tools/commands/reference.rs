//! `conelight reference`

use std::path::PathBuf;

use conelight::{Quality, Result, Settings};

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
    /// Paths per pixel
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..))]
    samples: u32,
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
    let picture = console::with_progress("tracing", |progress| {
        conelight::reference(&scene, &view, args.view.size(), output, args.samples, progress)
    })?;
    picture.save(&file)?;
    console::print(file.display());
    Ok(Outcome::Done)
}
