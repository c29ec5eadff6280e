//! `conelight export`

use std::path::PathBuf;

use conelight::{Cache, Error, Export, ExportOptions, Result};

use crate::flags::{self, SettingFlags};
use crate::outputs::FileUses;
use crate::{Outcome, console};

#[derive(clap::Args)]
pub struct Args {
    /// A scene file, a model or a built-in scene
    scene: PathBuf,
    /// The .glb to write. Lightmaps and probes go beside it, and are named after it
    #[arg(short = 'o', long = "out", value_name = "FILE")]
    file: PathBuf,
    /// Put the light in a lightmap with a second UV set, instead of the attribute _IRRADIANCE
    #[arg(long)]
    lightmap: bool,
    /// The width of the lightmap's texels in metres [default: 0.1, or more for a large level]
    #[arg(long, value_name = "M", requires = "lightmap", value_parser = length, allow_negative_numbers = true)]
    texel: Option<f32>,
    /// Also write a grid of probes for what moves, this many metres apart
    #[arg(long, value_name = "M", value_parser = length, allow_negative_numbers = true)]
    probes: Option<f32>,
    #[command(flatten)]
    settings: SettingFlags,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (scene, settings, files) = flags::open_scene(&args.scene, |scene| args.settings.settings(scene))?;
    if !settings.uses_bake() {
        return Err(Error::file(&args.file, "with --no-bake there is no baked light to write"));
    }
    let mut options = ExportOptions::default();
    (options.has_lightmap, options.texel_m, options.probe_spacing_m) =
        (args.lightmap, args.texel, args.probes);
    let export = Export::new(scene, &args.file, &options)?;
    let (mut uses, outputs) = (FileUses::of_scene(&files), export.files());
    uses.add_output(&args.file, "-o")?;
    for file in outputs.iter().filter(|&file| *file != args.file) {
        uses.add_output(file, format!("-o for {}", file.file_name().unwrap_or_default().display()))?;
    }

    console::warn(console::with_progress("baking", |progress| {
        export.write(&settings, &Cache::user(), progress)
    })?);
    outputs.iter().for_each(|file| console::print(file.display()));
    Ok(Outcome::Done)
}

fn length(text: &str) -> std::result::Result<f32, String> {
    flags::not_negative(text).ok().filter(|metres| metres.is_normal()).ok_or("give a number above 0".into())
}
