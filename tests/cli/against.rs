//! `bench --against`. The earlier report is edited so far that the machine's speed cannot decide.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::{Folder, SMALL};

const HOUR_MS: f64 = 3.6e6;
const INSTANT_MS: f64 = 1e-9;

/// One frame has no noise of its own to allow for.
fn bench() -> String {
    format!("bench cornell {SMALL} --gi off --frames 1 --warmup 1")
}

fn stats(ms: f64) -> Value {
    json!({ "mean": ms, "p50": ms, "p95": ms, "p99": ms, "max": ms })
}

/// A folder whose `old.json` is a real report with every time set to `ms`, and then edited.
fn with_report(ms: f64, edit: impl FnOnce(&mut Value)) -> Folder {
    static REPORT: LazyLock<Value> = LazyLock::new(|| {
        let folder = Folder::new();
        folder.run(&format!("{} --json r.json", bench()));
        folder.json("r.json")
    });
    let (folder, mut report) = (Folder::new(), REPORT.clone());
    ["frame_ms", "cpu_ms", "gpu_ms"].into_iter().for_each(|key| report[key] = stats(ms));
    report["passes"].as_array_mut().unwrap().iter_mut().for_each(|pass| pass["ms"] = stats(ms));
    edit(&mut report);
    folder.write("old.json", report.to_string());
    folder
}

fn verdict<'a>(table: &'a str, name: &str) -> &'a str {
    let row = table.lines().rfind(|line| line.split_whitespace().next() == Some(name));
    row.unwrap().split_whitespace().last().unwrap()
}

#[test]
fn a_faster_run_passes_whatever_passes_and_settings_the_versions_have() {
    let folder = with_report(HOUR_MS, |report| {
        let passes = report["passes"].as_array_mut().unwrap();
        passes.iter_mut().find(|pass| pass["name"] == "shade").unwrap()["name"] = "lighting".into();
        report["version"] = "0.0.1".into();
        report["settings"]["retired"] = 1.into();
    });
    let table = folder.run(&format!("{} --against old.json", bench())).out;
    let verdicts = ["gpu", "gbuffer", "shade", "lighting"].map(|name| verdict(&table, name));
    assert_eq!(verdicts, ["faster", "faster", "new", "gone"]);
}

#[test]
fn a_regression_exits_with_1_names_the_passes_and_still_writes_the_report() {
    let folder = with_report(INSTANT_MS, |report| report["noise_ms"]["shade"] = HOUR_MS.into());
    let bench = format!("{} --against old.json --json new.json --html new.html", bench());
    let printed = folder.assert_fails(1, &bench, &["regression", "gbuffer", "gpu"]);
    assert_eq!(verdict(&printed.out, "gbuffer"), "SLOWER");
    assert!(!printed.err.contains("shade,"), "its noise should excuse it: {}", printed.err);
    assert_eq!(folder.json("new.json")["frames"], 1);
    assert!(folder.text("new.html").contains("<td>SLOWER</td>"));
    folder.run(&format!("{bench} --tolerance 1e20"));
}

#[test]
fn unlike_runs_are_refused_with_the_reason() {
    for (key, value, cause) in [
        ("/device", json!("Other"), "the device was Other"),
        ("/driver", json!("Other"), "the driver was Other"),
        ("/scene_hash", json!("abc"), "the scene was cornell (abc)"),
        ("/camera_hash", json!("abc"), "the camera was tour (abc)"),
        ("/size", json!([64, 48]), "the size was 64x48 and is now 32x24"),
        ("/frames", json!(7), "frames was 7 and is now 1"),
        ("/validation", json!(true), "validation was on"),
        ("/settings/gi.cones", json!(9), "the setting gi.cones was 9"),
        ("/format", json!(99), "its format is 99"),
        ("/gpu_ms", json!("fast"), "not a report"),
    ] {
        let folder = with_report(HOUR_MS, |report| *report.pointer_mut(key).unwrap() = value);
        folder.assert_fails(2, &format!("{} --against old.json", bench()), &["old.json", cause]);
    }
}

#[test]
fn a_file_that_is_no_report_is_refused() {
    let (folder, bench) = (Folder::new(), format!("{} --against old.json", bench()));
    folder.assert_fails(2, &bench, &["old.json"]);
    for (text, cause) in
        [("{\"format\":", "not a report"), ("[]", "not a report"), ("{\"runs\":[]}", "was 0")]
    {
        folder.write("old.json", text);
        folder.assert_fails(2, &bench, &["old.json", cause]);
    }
}
