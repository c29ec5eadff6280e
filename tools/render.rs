//! `conelight render`

use std::path::PathBuf;

use conelight::{Error, Picture, Result, Shot};

use crate::flags::{self, DeviceFlags, PictureFlags, SettingFlags, ViewFlags};
use crate::{Outcome, console};

#[derive(clap::Args)]
pub struct Args {
    /// A scene file, a model or a built-in scene
    scene: PathBuf,
    #[command(flatten)]
    picture: PictureFlags,
    #[command(flatten)]
    view: ViewFlags,
    /// Frames to draw, 1/60 s apart; the last is saved
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Also save an intermediate image of the last frame; a wrong name lists them
    #[arg(long, value_name = "NAME=FILE")]
    save: Vec<String>,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    device: DeviceFlags,
}

pub fn run(args: Args) -> Result<Outcome> {
    let output = args.picture.output()?;
    let intermediates = args.save.iter().map(|text| name_and_file(text)).collect::<Result<Vec<_>>>()?;
    let scene = flags::open_scene(&args.scene)?;
    let camera = scene.camera(args.view.camera.as_deref())?.clone();
    let settings = args.settings.settings(&scene)?;
    let gpu = args.device.open()?;
    let mut renderer = flags::renderer(&gpu, scene, settings)?;
    console::with_progress("rendering", |progress| {
        (1..=args.frames).try_for_each(|frame| {
            let time_s = (args.picture.time - (args.frames - frame) as f32 * Shot::STEP_S).max(0.0);
            progress((frame - 1) as f32 / args.frames as f32);
            renderer.draw(&Shot::new(camera.at(time_s), args.view.size, output).at(time_s))
        })
    })?;
    renderer.picture()?.save(&args.picture.file)?;
    console::print(args.picture.file.display());
    for (name, file) in intermediates {
        renderer.intermediate(name)?.save(file)?;
        console::print(file);
    }
    console::warn(renderer.take_warnings());
    drop(renderer);
    Ok(console::validation_outcome(&gpu))
}

fn name_and_file(text: &str) -> Result<(&str, &str)> {
    let (name, file) =
        text.split_once('=').ok_or_else(|| Error::Input(format!("--save takes NAME=FILE, not `{text}`")))?;
    Picture::check_destination(file)?;
    Ok((name, file))
}
