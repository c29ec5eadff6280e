//! Holds a run to an earlier report.

use std::path::Path;

use conelight::{Error, Result};
use serde_json::Value;

use super::report::{FORMAT, Report, Setup};
use super::stats::Stats;
use super::table::{Table, ms};

/// A change has to be this many standard errors wide, on top of the tolerance.
const STANDARD_ERRORS: f64 = 2.0;
/// A change under this share of the frame's time is too small to matter, whatever it is to its pass.
const MIN_SHARE_OF_FRAME: f64 = 0.02;
const MAX_REPORT_BYTES: u64 = 64 << 20;

/// Reads the runs of a report, and refuses them unless they are like those about to be made.
pub fn load(path: &Path, setups: &[Setup]) -> Result<Vec<Report>> {
    let no_report = |cause| Error::file(path, format!("it is not a report from `bench --json`: {cause}"));
    let text = conelight::read_text(path, MAX_REPORT_BYTES)?;
    let mut json: Value = serde_json::from_str(&text).map_err(no_report)?;
    if let Some(format) = json.get("format").filter(|format| **format != FORMAT) {
        return Err(Error::file(path, format!("its format is {format}, and this program reads {FORMAT}")));
    }
    let runs = json.get_mut("runs").map(Value::take).unwrap_or_else(|| vec![json].into());
    let reports: Vec<Report> = serde_json::from_value(runs).map_err(no_report)?;
    let unlike = |cause| Err(Error::file(path, format!("the runs cannot be compared: {cause}")));
    if reports.len() != setups.len() {
        return unlike(format!("their number was {} and is now {}", reports.len(), setups.len()));
    }
    for (old, new) in reports.iter().zip(setups) {
        let differences = differences(&old.setup, new).join("; ");
        if !differences.is_empty() {
            return unlike(if setups.len() > 1 {
                format!("in {}, {differences}", new.name)
            } else {
                differences
            });
        }
    }
    Ok(reports)
}

/// Only the program's version may differ, with any settings that it has gained or lost.
fn differences(old: &Setup, new: &Setup) -> Vec<String> {
    let facts = |setup: &Setup| {
        let file_name = setup.scene.rsplit(['/', '\\']).next().unwrap_or_default();
        [
            ("the device", setup.device.clone()),
            ("the driver", setup.driver.clone()),
            ("the build", if setup.debug_build { "debug" } else { "release" }.into()),
            ("validation", if setup.validation { "on" } else { "off" }.into()),
            ("Tracy", if setup.tracy { "on" } else { "off" }.into()),
            ("RenderDoc", if setup.renderdoc { "on" } else { "off" }.into()),
            ("the scene", format!("{file_name} ({:.12})", setup.scene_hash)),
            ("the camera", format!("{} ({:.12})", setup.camera, setup.camera_hash)),
            ("the speed", setup.speed.to_string()),
            ("the size", format!("{}x{}", setup.size[0], setup.size[1])),
            ("the number of frames", setup.frames.to_string()),
            ("the warm-up", setup.warmup_frames.to_string()),
        ]
    };
    let changed = |name: &str, old: &dyn std::fmt::Display, new: &dyn std::fmt::Display| {
        format!("{name} was {old} and is now {new}")
    };
    let facts = facts(old).into_iter().zip(facts(new)).filter(|(old, new)| old != new);
    let settings = new.settings.iter().filter_map(|(key, new)| {
        let is_same = |old: &Value| old == new || old.is_number() && old.as_f64() == new.as_f64();
        let old = old.settings.get(key).filter(|old| !is_same(old))?;
        Some(changed(&format!("the setting {key}"), old, new))
    });
    facts.map(|((name, old), (_, new))| changed(name, &old, &new)).chain(settings).collect()
}

/// How each time has changed.
pub struct Changes {
    pub table: Table,
    /// The passes and totals that have become slower.
    pub regressions: Vec<String>,
}

impl Changes {
    /// `tolerance` is the share by which the machine itself may have drifted between the runs.
    pub fn new(old: &Report, new: &Report, tolerance: f64) -> Self {
        let mut table = Table::new(["against (mean ms)", "old", "new", "change", "allowed", ""]);
        let mut regressions = Vec::new();
        let time_in = |report: &Report, name: &str| {
            report.pass_times().chain(report.totals()).find(|time| time.0 == name).map(|time| time.1)
        };
        let gone = old.pass_times().filter(|(name, _)| time_in(new, name).is_none());
        for (name, _) in new.pass_times().chain(gone).chain(new.totals()) {
            let (before, after) = (time_in(old, name), time_in(new, name));
            let means = [before, after].map(|stats| stats.map_or(String::new(), |stats| ms(stats.mean)));
            let (Some(before), Some(after)) = (before, after) else {
                // It may only have been renamed. The totals tell what it costs.
                let verdict = if before.is_none() { "new" } else { "gone" };
                table.row(name, means.into_iter().chain(["", "", verdict].map(Into::into)));
                continue;
            };
            let noise = |report: &Report| report.noise_ms.get(name).copied().unwrap_or(0.0);
            let margin_ms =
                (STANDARD_ERRORS * noise(old).hypot(noise(new))).max(MIN_SHARE_OF_FRAME * old.frame_ms.mean);
            let verdict = if exceeds(after, before, tolerance, margin_ms) {
                regressions.push(name.into());
                "SLOWER"
            } else if exceeds(before, after, tolerance, margin_ms) {
                "faster"
            } else {
                ""
            };
            let shares = [after.mean - before.mean, tolerance * before.mean + margin_ms].map(|change_ms| {
                if before.mean > 0.0 {
                    format!("{:+.0}%", 100.0 * change_ms / before.mean)
                } else {
                    String::new()
                }
            });
            table.row(name, means.into_iter().chain(shares).chain([verdict.into()]));
        }
        Self { table, regressions }
    }
}

/// The median has to agree with the mean, which one stalled frame can raise by itself.
fn exceeds(high: Stats, low: Stats, tolerance: f64, margin_ms: f64) -> bool {
    high.mean > (1.0 + tolerance) * low.mean + margin_ms && high.p50 >= (1.0 + tolerance) * low.p50
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drift_noise_and_one_stall_are_no_regression() {
        let old = Stats::of(&[10.0; 9]);
        assert!(exceeds(Stats::of(&[14.5; 9]), old, 0.3, 1.0));
        assert!(!exceeds(Stats::of(&[13.5; 9]), old, 0.3, 1.0));
        assert!(!exceeds(Stats::of(&[14.5; 9]), old, 0.3, 2.0));
        assert!(!exceeds(Stats::of(&[10.0, 10.0, 500.0]), old, 0.3, 1.0));
    }

    #[test]
    fn a_pass_that_seldom_runs_is_judged_by_its_mean() {
        assert!(exceeds(Stats::of(&[0.0, 0.0, 30.0]), Stats::of(&[0.0, 0.0, 3.0]), 0.3, 1.0));
    }
}
