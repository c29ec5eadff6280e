//! The `conelight` command.

mod bake;
mod bench;
mod compare;
mod completions;
mod console;
mod devices;
mod flags;
mod info;
mod names;
mod outputs;
mod reference;
mod render;
mod settings;
mod viewer;

use std::process::ExitCode;

use clap::Parser;
use conelight::Error;

/// Real-time voxel cone-traced global illumination on Vulkan
#[derive(Parser)]
#[command(name = "conelight", version, args_override_self = true, after_help = EXAMPLES)]
enum Command {
    /// Walk through a scene in a window, and edit its light
    View(viewer::Args),
    /// Render without a display, to a PNG or EXR
    Render(render::Args),
    /// Path trace the same view on the CPU
    Reference(reference::Args),
    /// Print the error of one image against another, and draw where it is
    Compare(compare::Args),
    /// Precompute chunk voxels and vertex GI
    Bake(bake::Args),
    /// Time a fixed camera path
    Bench(bench::Args),
    /// Say what a scene holds, and what looks wrong in it
    Info(info::Args),
    /// List the Vulkan devices, and why one cannot be used
    Devices(devices::Args),
    /// List every setting with its default, range and meaning
    Settings(settings::Args),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Args),
}

const EXAMPLES: &str = "\
Examples:
  conelight view level.glb                                  Walk through a model
  conelight view courtyard                                  Watch a day and a night
  conelight render tower --no-bake -o tower.png             Render a built-in scene
  conelight info level.toml                                 Find out why a scene looks wrong
  conelight render level.toml --output gi -o ours.exr       Check the GI: render it,
  conelight reference level.toml --output gi -o truth.exr   path trace it,
  conelight compare ours.exr truth.exr --map error.png      and see where they differ
  conelight bench gallery --size 1920x1080 --html out.html  Time every pass
  conelight completions bash > conelight.bash               Make a script to source in your shell

Exit status: 0 done, 1 a limit was exceeded, 2 bad input or usage, 3 no usable device.";

/// How a command that ran to its end turned out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Done,
    OverLimit,
}

/// A decoder's panic becomes an error that names the file, and a crash report above that would mislead.
fn hush_caught_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !conelight::is_catching_panics() {
            report(panic);
        }
    }));
}

fn main() -> ExitCode {
    hush_caught_panics();
    let outcome = match Command::parse() {
        Command::View(args) => viewer::run(args),
        Command::Render(args) => render::run(args),
        Command::Reference(args) => reference::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Bake(args) => bake::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Info(args) => info::run(args),
        Command::Devices(args) => devices::run(args),
        Command::Settings(args) => settings::run(args),
        Command::Completions(args) => completions::run(args),
    };
    ExitCode::from(match outcome {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::OverLimit) => 1,
        Err(error) => {
            console::note(format!("error: {error}"));
            if matches!(error, Error::Device(_) | Error::OutOfMemory | Error::DeviceLimit(_)) { 3 } else { 2 }
        }
    })
}
