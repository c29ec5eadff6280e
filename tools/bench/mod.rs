//! `conelight bench`

mod flight;
mod report;
mod stats;
mod table;

use std::path::PathBuf;

use conelight::{Error, Result};

use crate::flags::{self, DeviceFlags, SettingFlags, ViewFlags};
use crate::{Outcome, console};
use flight::{PathFlags, Plan};
use report::{Report, Setup};

#[derive(clap::Args)]
#[command(mut_arg("camera", |flag| flag.help("A camera or path of the scene [default: `tour`, or else the first]")))]
pub struct Args {
    /// A scene file, a model or a built-in scene
    scene: PathBuf,
    #[command(flatten)]
    view: ViewFlags,
    #[command(flatten)]
    path: PathFlags,
    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    device: DeviceFlags,
}

pub fn run(args: Args) -> Result<Outcome> {
    args.json.iter().try_for_each(conelight::check_folder_of)?;
    let scene = flags::open_scene(&args.scene)?;
    let plan = Plan::new(&scene, &args.view, &args.path)?;
    let settings = args.settings.settings(&scene)?;
    let gpu = args.device.open()?;
    let setup = Setup::new(&gpu, args.device.validate, &scene, &settings, &plan);
    console::warn(setup.warnings());
    let mut renderer = flags::renderer(&gpu, scene, settings)?;
    let flight = console::with_progress("timing", |progress| plan.fly(&mut renderer, progress))?;
    console::warn(renderer.take_warnings());
    drop(renderer);
    let report = Report::new(setup, &flight);
    console::print(table::setup(&report.setup));
    table::results(&report).iter().for_each(console::print);
    if let Some(path) = &args.json {
        let json = serde_json::to_vec_pretty(&report).map_err(|cause| Error::file(path, cause))?;
        conelight::write_atomically(path, &json)?;
    }
    Ok(console::validation_outcome(&gpu))
}
