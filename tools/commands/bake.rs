//! `conelight bake`

use std::path::PathBuf;
use std::time::Instant;

use conelight::{Bake, Cache, Error, FileRole, Result};

use crate::flags::{self, SettingFlags};
use crate::outputs::{self, FileUses};
use crate::{Outcome, console};

#[derive(clap::Args)]
pub struct Args {
    /// A scene file, a model or a built-in scene
    scene: PathBuf,
    /// Also write the vertex GI to a file that a scene file can name with `bake = "FILE"`
    #[arg(short = 'o', long = "out", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Instead, render the physical sky through a day and three weathers into a folder, for `set` in `[sky]`
    #[arg(long, value_name = "FOLDER", conflicts_with = "file")]
    skies: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingFlags,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (scene, settings, files) = flags::open_scene(&args.scene, |scene| args.settings.settings(scene))?;
    let cache = Cache::user();
    if let Some(folder) = &args.skies {
        outputs::make_folder(folder)?;
        let mut uses = FileUses::of_scene(&files);
        for file in scene.baked_sky_files(folder) {
            uses.add_output(
                &file,
                format!("--skies for {}", file.file_name().unwrap_or_default().display()),
            )?;
        }
        let list = console::with_progress("skies", |progress| {
            scene.bake_skies(folder, args.settings.quality, progress)
        })?;
        console::print(list.display());
        return Ok(Outcome::Done);
    }
    if let Some(file) = &args.file {
        if !settings.uses_bake() {
            return Err(Error::file(file, "with --no-bake there is no vertex GI to write"));
        }
        // The scene's own bake is there to be made again.
        FileUses::of_scene(files.iter().filter(|it| it.role != FileRole::Bake)).add_output(file, "-o")?;
    }

    if settings.uses_bake() {
        Bake::check(&scene)?;
    }

    let start = Instant::now();
    let surfels = console::with_progress("voxels", |progress| {
        conelight::precompute_voxels(&scene, &settings, &cache, progress)
    });
    console::print(format!("voxels     {surfels} surfels in {:.1} s", start.elapsed().as_secs_f32()));
    if settings.uses_bake() {
        let start = Instant::now();
        let bake = console::with_progress("baking", |progress| {
            Bake::load_or_make(&scene, &settings.bake_options(), &cache, progress)
        });
        console::print(format!(
            "vertex GI  {} vertices in {:.1} s",
            bake.vertex_count(),
            start.elapsed().as_secs_f32()
        ));
        if let Some(file) = &args.file {
            bake.save(file)?;
            console::print(file.display());
        }
    }
    Ok(Outcome::Done)
}
