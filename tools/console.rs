//! Results go to standard output, and progress and warnings to standard error.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use conelight::{Gpu, Progress};
use indicatif::{ProgressBar, ProgressStyle};

use crate::Outcome;

/// Prints a result. Unlike `println!`, it does not panic when the reader has gone, as `head` does.
pub fn print(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

pub fn print_json(value: &impl serde::Serialize) {
    print(serde_json::to_string_pretty(value).unwrap_or_default());
}

pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

pub fn warn(warnings: impl IntoIterator<Item = impl Display>) {
    warnings.into_iter().for_each(|warning| note(format!("warning: {warning}")));
}

/// Runs a job under a progress bar, which appears only if the job takes a while. A log gets a line
/// for every tenth instead.
pub fn with_progress<T>(label: &'static str, job: impl FnOnce(Progress<'_>) -> T) -> T {
    const STEPS: u64 = 1000;
    const PATIENCE: Duration = Duration::from_secs(1);
    let style = ProgressStyle::with_template("{msg} [{bar:32}] {percent}%, {eta} left");
    let bar = ProgressBar::new(STEPS).with_message(label);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "));
    let logged_tenths = AtomicU64::new(0);
    let result = job(&|share| {
        if bar.elapsed() < PATIENCE {
            return;
        }
        bar.set_position((share * STEPS as f32) as u64);
        let tenths = (share * 10.0) as u64;
        if !std::io::stderr().is_terminal() && logged_tenths.fetch_max(tenths, Ordering::Relaxed) < tenths {
            let left_s = bar.elapsed().as_secs_f32() * (1.0 - share) / share;
            note(format!("{label}: {}%, {left_s:.0} s left", 10 * tenths));
        }
    });
    bar.finish_and_clear();
    result
}

/// Prints what the validation layer has found. Any message fails the run.
pub fn validation_outcome(gpu: &Gpu) -> Outcome {
    let messages = gpu.take_validation_messages();
    messages.iter().for_each(|message| note(format!("validation: {message}")));
    if messages.is_empty() { Outcome::Done } else { Outcome::OverLimit }
}
