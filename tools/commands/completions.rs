//! `conelight completions`

use clap::CommandFactory;
use clap_complete::Shell;
use conelight::Result;

use super::Command;
use crate::{Outcome, console};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write a script for
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(args: Args) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Command::command(), "conelight", &mut script);
    console::print(String::from_utf8_lossy(&script).trim_end());
    Ok(Outcome::Done)
}
