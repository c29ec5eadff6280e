//! `bench` and its reports. No test depends on how long a frame takes.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::{Folder, SMALL, cornell_with};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn csv_column(folder: &Folder, file: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(folder.path(file)).unwrap();
    let column = reader.headers().unwrap().iter().position(|head| head == name).expect(name);
    reader.records().map(|row| row.unwrap()[column].into()).collect()
}

fn csv_numbers(folder: &Folder, file: &str, name: &str) -> Vec<f64> {
    csv_column(folder, file, name).iter().map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn the_table_the_json_the_csv_and_the_page_tell_of_one_run() {
    let folder = Folder::new();
    let files = "--json r.json --csv r.csv --html r.html";
    let printed = folder.run(&format!("bench cornell {SMALL} --frames 5 --warmup 3 --speed 2 {files}"));
    let (report, page) = (folder.json("r.json"), folder.text("r.html"));
    let setup = json!({
        "format": 1, "version": env!("CARGO_PKG_VERSION"), "scene": "cornell", "camera": "tour",
        "size": [32, 24], "frames": 5, "warmup_frames": 3, "speed": 2.0,
    });
    setup.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(report[key], *value, "{key}"));
    assert!(report["device"].as_str().unwrap().contains("llvmpipe"));
    assert!(report["driver"].as_str().unwrap().contains("Mesa"));
    assert_eq!(report["settings"]["shadow.size"], 256);

    let passes = report["passes"].as_array().unwrap();
    let totals = ["frame", "cpu", "gpu", "gi"].map(|name| (name, &report[format!("{name}_ms")]));
    for (name, stats) in passes.iter().map(|pass| (pass["name"].as_str().unwrap(), &pass["ms"])).chain(totals)
    {
        let [mean, p50, p95, p99, max] = ["mean", "p50", "p95", "p99", "max"].map(|key| number(&stats[key]));
        assert!([0.0, p50, p95, p99, max].is_sorted() && mean > 0.0 && mean <= max, "{name}: {stats}");
        let frames = csv_numbers(&folder, "r.csv", &format!("{name}_ms"));
        assert!(frames.len() == 5 && (frames.iter().sum::<f64>() / 5.0 - mean).abs() < 1e-5, "{name}");
        let mean = format!("{mean:.3}");
        assert!(printed.out.lines().any(|line| line.split_whitespace().take(2).eq([name, &mean])), "{name}");
        assert!(page.contains(&format!("<td>{name}</td><td>{mean}</td>")), "{name}");
    }
    let sum = |group: Option<&str>| -> f64 {
        let counted = passes.iter().filter(|pass| group.is_none_or(|group| pass["group"] == group));
        counted.map(|pass| number(&pass["ms"]["mean"])).sum()
    };
    assert!((sum(None) - number(&report["gpu_ms"]["mean"])).abs() < 1e-6);
    assert!((sum(Some("gi")) - number(&report["gi_ms"]["mean"])).abs() < 1e-6);
    assert!(number(&report["frame_ms"]["mean"]) >= sum(None) && number(&report["process_cpu_ms"]) > 0.0);
    assert!((csv_numbers(&folder, "r.csv", "time_s")[3] - 0.1).abs() < 1e-5);

    let (memory, counters) = (&report["memory"], &report["counters"]);
    assert!(
        0.0 < number(&memory["gi_bytes"]) && number(&memory["gi_bytes"]) < number(&memory["total_bytes"])
    );
    assert_eq!(memory["allocations"], 0);
    for counter in ["cones", "steps_per_cone", "draws", "voxels_relit"] {
        assert!(number(&counters[counter]["mean"]) >= 1.0, "{counter}");
    }

    assert_eq!(page.matches("<svg").count(), 2);
    assert!(["NaN", "http", "href", "<script"].iter().all(|text| !without_pictures(&page).contains(text)));
    let png = page.split("base64,").nth(1).unwrap().split('"').next().unwrap();
    folder.write("shown.png", BASE64_STANDARD.decode(png).unwrap());
    let shown = folder.picture("shown.png");
    assert!(shown.size().to_array() == [32, 24] && shown.mean().min_element() > 0.01);
}

fn without_pictures(page: &str) -> String {
    page.lines().filter(|line| !line.starts_with("<img")).collect()
}

#[test]
fn a_run_lasts_as_long_as_its_path_and_with_gi_off_has_none_of_it() {
    let folder = Folder::new();
    let bench = format!("bench cornell {SMALL} --gi off --json r.json");
    folder.run(&format!("{bench} --speed 60"));
    let report = folder.json("r.json");
    assert_eq!([&report["frames"], &report["warmup_frames"]], [6, 60]);
    assert_eq!([number(&report["gi_ms"]["max"]), number(&report["memory"]["gi_bytes"])], [0.0; 2]);
    assert!(report["passes"].as_array().unwrap().iter().all(|pass| pass["group"] != "gi"));
    assert_eq!(report["counters"].get("cones"), None);

    let printed = folder.run(&format!("{bench} --camera inside --warmup 0 --validate"));
    let report = folder.json("r.json");
    assert_eq!(report["frames"], 120);
    assert!(number(&report["memory"]["allocations"]) > 0.0);
    for doubt in ["validation is on", "no warm-up"] {
        assert!(printed.err.contains(doubt) && report["warnings"].to_string().contains(doubt), "{doubt}");
    }
}

#[test]
fn names_stay_text_in_the_page_and_in_a_spreadsheet() {
    let (folder, name) = (Folder::new(), "=SUM(1,2)&\"<b>x</b>\"");
    let camera = format!("[[camera]]\nname = '{name}'\nposition = [0, 1, 4]\ntarget = [0, 1, 0]");
    folder.write("@a&b.toml", cornell_with(&camera));
    folder.run(&format!(
        "bench @a&b.toml {SMALL} --gi off --frames 1 --warmup 1 --camera {name} --csv r.csv --html r.html"
    ));
    assert_eq!(csv_column(&folder, "r.csv", "camera"), [format!("'{name}")]);
    assert_eq!(csv_column(&folder, "r.csv", "run"), ["'@a&b.toml"]);
    let page = folder.text("r.html");
    assert!(
        page.contains("=SUM(1,2)&amp;&quot;&lt;b&gt;x&lt;/b&gt;&quot;") && page.contains("@a&amp;b.toml")
    );
    assert!(!page.contains("<b>") && !page.contains("a&b"));
}

#[test]
fn a_sweep_sets_each_value_and_measures_its_error() {
    let folder = Folder::new();
    let view = "--camera inside --set gi.resolution=1";
    let bench = format!("bench cornell {SMALL} {view} --frames 2 --warmup 30 --samples 64 --json r.json");
    let printed =
        folder.run(&format!("{bench} --sweep gi.tier=off,realtime --error-of gi --html r.html --csv r.csv"));
    let runs = folder.json("r.json")["runs"].take();
    assert_eq!([0, 1].map(|run| &runs[run]["settings"]["gi.tier"]), ["off", "realtime"]);
    let [off, realtime] = [0, 1].map(|run| number(&runs[run]["error"]["relative"]));
    assert!(realtime > 0.0 && realtime < off / 2.0, "{realtime} against {off}");
    assert!(printed.out.contains("gi error") && printed.out.contains(&format!("{:.2}%", 100.0 * realtime)));
    assert_eq!(folder.text("r.html").matches("<circle").count(), 2);
    assert_eq!(csv_column(&folder, "r.csv", "run")[1..3], ["gi.tier=off", "gi.tier=realtime"]);

    folder.run(&format!("{bench} --gi off --sweep quality=low,high"));
    let runs = folder.json("r.json")["runs"].take();
    let [low, high] = [0, 1].map(|run| number(&runs[run]["settings"]["gi.voxel_size"]));
    assert!(high < low);
}

#[test]
fn the_standard_set_makes_one_report() {
    let folder = Folder::new();
    let bench = format!("bench --standard {SMALL} --gi off --frames 1 --warmup 0");
    let printed = folder.run(&format!("{bench} --json r.json --html r.html"));
    let (report, page) = (folder.json("r.json"), folder.text("r.html"));
    assert!(report["standard_set"].is_u64());
    let runs = report["runs"].as_array().unwrap();
    // The set is fixed, and is older than the loft.
    for scene in conelight::Scene::BUILT_IN.iter().filter(|name| **name != "loft") {
        assert!(runs.iter().any(|run| run["scene"] == *scene && run["camera"] == "tour"), "{scene}");
    }
    for name in runs.iter().map(|run| run["name"].as_str().unwrap()) {
        assert!(printed.out.contains(name) && page.contains(&format!("<h1>{name}</h1>")), "{name}");
    }
    folder.assert_fails(
        2,
        &format!("{bench} --frames 2 --against r.json"),
        &["in gallery, the number of frames"],
    );
}

#[test]
fn mistakes_are_refused_before_anything_is_timed() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("--frames 0", "--frames"),
        ("--speed nan", "--speed"),
        ("--html nowhere/r.html", "nowhere/r.html: its folder does not exist"),
        ("--sweep gi.cones", "KEY=A,B,C"),
        ("--sweep gi.cone=1,2", "did you mean `gi.cones`"),
        ("--sweep gi.cones=1,0", "gi.cones: `0`"),
        ("--sweep quality=low,best", "unknown quality `best`"),
        ("--sweep gi.cones=1,2 --error-of voxels", "uses no voxels"),
        ("--standard", "--standard"),
    ] {
        let printed =
            folder.assert_fails(2, &format!("bench cornell {SMALL} --json r.json {flags}"), &[cause]);
        assert!(printed.out.is_empty() && !folder.path("r.json").exists());
    }
    folder.assert_fails(2, "bench", &["SCENE"]);
}
