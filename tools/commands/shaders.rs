//! `conelight shaders`

use std::path::PathBuf;

use conelight::{Cache, Error, Output, Renderer, Result, ShaderStatistics, Shot};

use crate::flags::{self, DeviceFlags, SettingFlags, ViewFlags};
use crate::{Outcome, console};

/// Some passes run only once there is a frame to build on.
const FRAMES: u32 = 4;
/// The figures that the table has, by a part of their names. Drivers do not agree on those.
const SHOWN: [&str; 7] = ["vgprs", "sgprs", "register", "spill", "scratch", "subgroups", "local memory"];

#[derive(clap::Args)]
pub struct Args {
    /// A scene file, a model or a built-in scene, which decides the shaders and their variants
    #[arg(default_value = "courtyard")]
    scene: PathBuf,
    /// Print JSON, with all that the driver says
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    view: ViewFlags,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    device: DeviceFlags,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (scene, settings, _) = flags::open_scene(&args.scene, |scene| args.settings.settings(scene))?;
    let (camera, gpu) = (
        scene.camera(args.view.camera.as_deref())?.clone(),
        args.device.open_with(|options| options.compiles_only = true)?,
    );
    let mut renderer = Renderer::start(&gpu, scene, settings, &Cache::user())?;
    for time_s in (0..FRAMES).map(|frame| frame as f32 * Shot::STEP_S) {
        renderer.draw(&Shot::new(camera.at(time_s), args.view.size(), Output::Final).at(time_s))?;
    }
    let all = renderer.shader_statistics()?;
    if all.is_empty() {
        let name = &gpu.info().name;
        return Err(Error::Device(format!(
            "{name} gives no shader statistics; they need VK_KHR_pipeline_executable_properties"
        )));
    }
    if args.json {
        console::print_json(&all)
    } else {
        console::print(table(&all))
    }
    drop(renderer);
    Ok(console::validation_outcome(&gpu))
}

fn table(all: &[ShaderStatistics]) -> String {
    let is_shown = |name: &&String| {
        SHOWN.iter().any(|part| name.to_lowercase().contains(part)) && !name.starts_with("Pre-")
    };
    let names =
        std::collections::BTreeSet::from_iter(all.iter().flat_map(|it| it.figures.keys()).filter(is_shown));
    let row = |shader: &str, stage: &str, cell: &dyn Fn(&String) -> String| {
        let cells = String::from_iter(names.iter().map(|name| format!("  {:>1$}", cell(name), name.len())));
        format!("{shader:22} {stage:16}{cells}")
    };
    let rows = all.iter().map(|it| {
        row(it.shader, &it.stage, &|name| it.figures.get(name).map(f64::to_string).unwrap_or_default())
    });
    Vec::from_iter([row("shader", "stage", &String::clone)].into_iter().chain(rows)).join("\n")
}
