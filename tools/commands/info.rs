//! `conelight info`

use std::path::PathBuf;
use std::sync::Arc;

use conelight::{Quality, Result, Settings};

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
    let scene = Arc::new(crate::flags::loader().open(&args.scene)?);
    let scene = scene.under_sky_of(&Settings::for_scene(&scene, Quality::default())?)?;
    match args.json {
        true => console::print_json(&scene.info()),
        false => console::print(scene.info()),
    }
    Ok(Outcome::Done)
}
