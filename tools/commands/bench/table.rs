//! The tables of a report, which the console and the HTML page both show.

use std::fmt;

use super::report::{Report, Setup};
use super::stats::Stats;

/// A column of names, then columns of numbers. Without a head, both columns are text.
#[derive(Default)]
pub struct Table {
    pub head: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<'a>(head: impl IntoIterator<Item = &'a str>) -> Self {
        Self { head: head.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    pub fn row(&mut self, name: &str, cells: impl IntoIterator<Item = String>) {
        self.rows.push(std::iter::once(name.into()).chain(cells).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows: Vec<_> =
            std::iter::once(&self.head).chain(&self.rows).filter(|row| !row.is_empty()).collect();
        let width = |column: usize| {
            rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
        };
        for row in &rows {
            let cells =
                row.iter().enumerate().map(|(column, cell)| match column == 0 || self.head.is_empty() {
                    true => format!("{cell:<0$}", width(column)),
                    false => format!("{cell:>0$}", width(column)),
                });
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}

pub fn ms(value: f64) -> String {
    format!("{value:.3}")
}

pub fn mib(bytes: u64) -> String {
    format!("{:.1}", bytes as f64 / f64::from(1 << 20))
}

pub fn setup(setup: &Setup) -> Table {
    let Setup { scene, camera, speed, size: [width, height], frames, warmup_frames, .. } = setup;
    let mut table = Table::default();
    table.row("scene", [format!("{scene} ({:.12})", setup.scene_hash)]);
    table.row("camera", [format!("{camera} at speed {speed}, {width}x{height}")]);
    table.row("frames", [format!("{frames} after a warm-up of {warmup_frames}")]);
    table.rows.extend(machine(setup).rows);
    table
}

pub fn machine(setup: &Setup) -> Table {
    let mut table = Table::default();
    table.row("device", [format!("{}, {}", setup.device, setup.driver)]);
    table.row("version", [setup.version.clone()]);
    table
}

/// A row for each run, with its error if that was measured.
pub fn summary<'a>(reports: impl Iterator<Item = &'a Report>) -> Table {
    let head = ["run (mean ms)", "frame", "frame p99", "gpu", "gi", "process cpu", "gi MiB"];
    let mut table = Table::new(head);
    for report in reports {
        let Report { frame_ms, gpu_ms, gi_ms, process_cpu_ms, .. } = report;
        let mut cells =
            [frame_ms.mean, frame_ms.p99, gpu_ms.mean, gi_ms.mean, *process_cpu_ms].map(ms).to_vec();
        cells.push(mib(report.memory.gi_bytes));
        if let Some(error) = &report.error {
            table.head.splice(head.len().., [format!("{} error", error.output), "FLIP".into()]);
            cells.extend([format!("{:.2}%", 100.0 * error.relative), format!("{:.4}", error.flip)]);
        }
        table.row(&report.setup.name, cells);
    }
    table
}

/// The passes, the totals, the counters and the memory.
pub fn results(report: &Report) -> [Table; 4] {
    let mut totals = times("total (ms)", report.totals());
    totals.row("process cpu", [ms(report.process_cpu_ms)]);
    let mut counters = Table::new(["per frame", "mean", "max"]);
    for (name, count) in &report.counters {
        counters.row(name, [count.mean, count.max].map(|value| format!("{value:.1}")));
    }
    let mut memory = Table::new(["memory", ""]);
    memory.row("total (MiB)", [mib(report.memory.total_bytes)]);
    memory.row("gi (MiB)", [mib(report.memory.gi_bytes)]);
    memory.row("allocations while timed", [report.memory.allocations.to_string()]);
    [times("pass (ms)", report.pass_times()), totals, counters, memory]
}

fn times<'a>(title: &str, rows: impl IntoIterator<Item = (&'a str, Stats)>) -> Table {
    let mut table = Table::new([title].into_iter().chain(Stats::NAMES));
    rows.into_iter().for_each(|(name, stats)| table.row(name, stats.values().map(ms)));
    table
}
