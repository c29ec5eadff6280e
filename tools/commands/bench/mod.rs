//! `conelight bench`

mod against;
mod chart;
mod csv;
mod flight;
mod html;
mod jobs;
mod report;
mod stats;
mod table;

use std::path::PathBuf;

use conelight::{Cache, Error, Gpu, Output, Picture, Renderer, Result, SourceFile, write_atomically};

use crate::flags::{self, DeviceFlags, SettingFlags, ViewFlags};
use crate::outputs::FileUses;
use crate::{Outcome, console};
use against::Changes;
use flight::{Measurements, PathFlags};
use jobs::{Benchmark, StandardSet};
use report::{Accuracy, Collection, FORMAT, Report, Setup};

#[derive(clap::Args)]
#[command(mut_arg("camera", |flag| flag.help("A camera or path of the scene [default: `tour`, or else the first]")))]
pub struct Args {
    /// A scene file, a model or a built-in scene
    #[arg(required_unless_present = "standard")]
    scene: Option<PathBuf>,
    /// Run the standard set of built-in scenes, and report on all of it
    #[arg(long, conflicts_with_all = ["scene", "camera", "speed", "sweep"])]
    standard: bool,
    #[command(flatten)]
    view: ViewFlags,
    #[command(flatten)]
    path: PathFlags,
    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a row for each frame
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write a page with charts, which needs no other file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Draw the last frame once more, into a RenderDoc capture
    #[arg(long, value_name = "FILE", conflicts_with_all = ["standard", "sweep", "against"])]
    capture: Option<PathBuf>,
    /// Compare with the JSON of an earlier run, and exit with 1 if something is slower
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// How much slower than the earlier run a time may be, beyond its noise
    #[arg(long, value_name = "X", default_value = "30%", value_parser = flags::share, requires = "against")]
    tolerance: f32,
    /// Run once for each value of a setting or of `quality`, and measure the error of each
    #[arg(long, value_name = "KEY=A,B,C")]
    sweep: Option<String>,
    /// The output that a sweep holds to the path tracer's
    #[arg(long, value_name = "NAME", default_value = "hdr", ignore_case = true, requires = "sweep")]
    #[arg(value_parser = flags::choice::<Output>())]
    error_of: Output,
    /// Paths per pixel of a sweep's reference
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(requires = "sweep")]
    samples: u32,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    device: DeviceFlags,
}

/// A finished job.
struct Run {
    report: Report,
    flight: Measurements,
    changes: Option<Changes>,
}

pub fn run(args: Args) -> Result<Outcome> {
    let standard = StandardSet::load()?;
    let (single, scene_files) =
        args.scene.as_ref().map(|scene| jobs::single(&args, scene)).transpose()?.unzip();
    check_outputs(&args, &scene_files.unwrap_or_default())?;
    let jobs = match (single, &args.sweep) {
        (Some(single), None) => vec![single],
        (Some(single), Some(sweep)) => jobs::sweep(&args, single, sweep)?,
        (None, _) => standard.jobs(&args)?,
    };
    let gpu = args.device.open(args.capture.is_some())?;
    let setups: Vec<_> = jobs.iter().map(|job| Setup::new(&gpu, &args, job)).collect();
    let earlier = args.against.as_ref().map(|path| against::load(path, &setups)).transpose()?;
    console::warn(setups[0].warnings());
    let truth = args.sweep.is_some().then(|| trace_last_view(&args, &jobs[0])).transpose()?;

    let is_single = !args.standard && args.sweep.is_none();
    let mut runs = Vec::new();
    for (index, (job, setup)) in jobs.iter().zip(setups).enumerate() {
        if !is_single {
            console::note(format!("run {} of {}: {}", index + 1, jobs.len(), job.name));
        }
        let mut run = measure(&args, &gpu, job, setup, truth.as_ref())?;
        run.changes =
            earlier.as_ref().map(|earlier| Changes::new(&earlier[index], &run.report, args.tolerance.into()));
        runs.push(run);
    }

    let reports: Vec<_> = runs.iter().map(|run| &run.report).collect();
    let json = if is_single {
        console::print(table::setup(&reports[0].setup));
        table::results(reports[0]).iter().for_each(console::print);
        serde_json::json!(reports[0])
    } else {
        console::print(table::machine(&reports[0].setup));
        console::print(table::summary(reports.iter().copied()));
        let standard_set = args.standard.then_some(standard.version);
        serde_json::json!(Collection {
            format: FORMAT,
            standard_set,
            sweep: args.sweep.as_deref(),
            runs: reports
        })
    };
    let has_regressed = print_changes(&runs);
    write_files(&args, &json, &runs)?;
    let validation = console::validation_outcome(&gpu);
    Ok(if has_regressed { Outcome::OverLimit } else { validation })
}

fn check_outputs(args: &Args, scene_files: &[SourceFile]) -> Result<()> {
    let mut uses = FileUses::of_scene(scene_files);
    uses.add_shaders();
    args.json.iter().try_for_each(|path| uses.add_output(path, "--json"))?;
    // After `--json`, since a new report may take the place of the one that it is held to.
    args.against.iter().for_each(|path| uses.add_input(path, "the report of --against"));
    args.capture.iter().try_for_each(|path| uses.add_output(path, "--capture"))?;
    args.csv.iter().try_for_each(|path| uses.add_output(path, "--csv"))?;
    args.html.iter().try_for_each(|path| uses.add_output(path, "--html"))
}

fn trace_last_view(args: &Args, Benchmark { scene, plan, settings, .. }: &Benchmark) -> Result<Picture> {
    let conelight::Shot { view, time_s, .. } = plan.last_shot(args.error_of);
    let scene = &scene.under_sky_of(settings)?.frozen_along(&plan.camera, time_s)?;
    console::with_progress("tracing", |progress| {
        conelight::reference(scene, &view, plan.size, args.error_of, args.samples, progress)
    })
}

fn measure(args: &Args, gpu: &Gpu, job: &Benchmark, setup: Setup, truth: Option<&Picture>) -> Result<Run> {
    let mut renderer = flags::renderer(gpu, job.scene.clone(), job.settings.clone())?;
    // A machine's first report has to be like its later ones, so no timed frame may have to voxelize.
    if args.standard && renderer.can_draw(Output::Voxels) {
        console::with_progress("voxels", |progress| {
            conelight::precompute_voxels(&job.scene, &job.settings, &Cache::user(), progress)
        });
    }
    let flight = console::with_progress("timing", |progress| job.plan.fly(&mut renderer, progress))?;
    let mut report = Report::new(Setup { shader_hash: renderer.shader_digest(), ..setup }, &flight);
    args.capture.iter().try_for_each(|path| renderer.capture(&job.plan.last_shot(Output::Final), path))?;
    report.error = truth.map(|truth| accuracy(args, &mut renderer, job, truth)).transpose()?;
    let warnings = renderer.take_warnings();
    console::warn(&warnings);
    report.warnings.extend(warnings);
    Ok(Run { report, flight, changes: None })
}

/// Draws the last view once more, so the light is what a moving camera arrives with.
fn accuracy(args: &Args, renderer: &mut Renderer, job: &Benchmark, truth: &Picture) -> Result<Accuracy> {
    renderer.draw(&job.plan.last_shot(args.error_of))?;
    let comparison = conelight::compare(&renderer.picture()?, truth)?;
    Ok(Accuracy {
        output: format!("{:?}", args.error_of).to_lowercase(),
        samples: args.samples,
        relative: comparison.error.into(),
        flip: comparison.flip.into(),
    })
}

/// Returns whether anything has become slower.
fn print_changes(runs: &[Run]) -> bool {
    let mut has_regressed = false;
    for run in runs {
        let (name, Some(changes)) = (&run.report.setup.name, &run.changes) else { continue };
        console::print(format!("{name}\n{}", changes.table));
        if !changes.regressions.is_empty() {
            console::note(format!("regression in {name}: {}", changes.regressions.join(", ")));
            has_regressed = true;
        }
    }
    has_regressed
}

fn write_files(args: &Args, json: &serde_json::Value, runs: &[Run]) -> Result<()> {
    if let Some(path) = &args.json {
        write_atomically(path, format!("{json:#}\n").as_bytes())?;
    }
    if let Some(path) = &args.csv {
        write_atomically(path, &csv::encode(runs).map_err(|cause| Error::file(path, cause))?)?;
    }
    if let Some(path) = &args.html {
        write_atomically(path, html::page(runs)?.as_bytes())?;
    }
    Ok(())
}
