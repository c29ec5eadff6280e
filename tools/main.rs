//! The `conelight` command.

mod commands;
mod console;
mod flags;
mod names;
mod outputs;
mod viewer;

use std::process::ExitCode;

use clap::Parser;
use conelight::Error;

/// A frame with moving objects makes thousands of small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
    let outcome = commands::Command::parse().run();
    ExitCode::from(match outcome {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::OverLimit) => 1,
        Err(error) => {
            console::note(format!("error: {error}"));
            if matches!(error, Error::Device(_) | Error::OutOfMemory | Error::DeviceLimit(_)) { 3 } else { 2 }
        }
    })
}
