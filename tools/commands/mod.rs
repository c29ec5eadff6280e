//! The subcommands. Each has a module with its arguments and its `run`.

mod addon;
mod bake;
mod bench;
mod compare;
mod completions;
mod devices;
mod export;
mod info;
mod reference;
mod render;
mod settings;
mod shaders;

use clap::Parser;

use crate::{Outcome, viewer};

/// Real-time voxel cone-traced global illumination on Vulkan
#[derive(Parser)]
#[command(name = "conelight", version, args_override_self = true, after_help = EXAMPLES)]
pub enum Command {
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
    /// Write the baked level as glTF, with its light in the vertices or in a lightmap
    Export(export::Args),
    /// Time a fixed camera path
    Bench(bench::Args),
    /// Say what a scene holds, and what looks wrong in it
    Info(info::Args),
    /// Write the Blender add-on, which walks the open scene with one button
    Addon(addon::Args),
    /// List the Vulkan devices, and why one cannot be used
    Devices(devices::Args),
    /// Print each shader's registers, spills, scratch memory and occupancy, as the driver has compiled it
    Shaders(shaders::Args),
    /// List every setting with its default, range and meaning
    Settings,
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Args),
}

const EXAMPLES: &str = "\
Examples:
  conelight view level.blend                                Walk through a Blender file or a model
  conelight view courtyard                                  Watch a day and a night
  conelight render tower --no-bake -o tower.png             Render a built-in scene
  conelight info level.toml                                 Find out why a scene looks wrong
  conelight render level.toml --output gi -o ours.exr       Check the GI: render it,
  conelight reference level.toml --output gi -o truth.exr   path trace it,
  conelight compare ours.exr truth.exr --map error.png      and see where they differ
  conelight bench gallery --size 1920x1080 --html out.html  Time every pass
  conelight completions bash > conelight.bash               Make a script to source in your shell

Exit status: 0 done, 1 a limit was exceeded, 2 bad input or usage, 3 no usable device.";

impl Command {
    pub fn run(self) -> conelight::Result<Outcome> {
        match self {
            Self::View(args) => viewer::run(args),
            Self::Render(args) => render::run(args),
            Self::Reference(args) => reference::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Bake(args) => bake::run(args),
            Self::Export(args) => export::run(args),
            Self::Bench(args) => bench::run(args),
            Self::Info(args) => info::run(args),
            Self::Addon(args) => addon::run(args),
            Self::Devices(args) => devices::run(args),
            Self::Shaders(args) => shaders::run(args),
            Self::Settings => settings::run(),
            Self::Completions(args) => completions::run(args),
        }
    }
}
