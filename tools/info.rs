//! `conelight info`

use std::path::PathBuf;

use conelight::{Quality, Result, Scene, Settings};

use crate::{Outcome, console};

#[derive(clap::Args)]
pub struct Args {
    /// A scene file, a model or a built-in scene
    scene: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let scene = Scene::open(&args.scene)?;
    Settings::for_scene(&scene, Quality::default())?;
    match args.json {
        true => console::print_json(&scene.info()),
        false => console::print(scene.info()),
    }
    Ok(Outcome::Done)
}
