//! `--csv`: a row for each frame.

use std::collections::HashMap;

use super::Run;
use super::flight::Series;

pub fn encode(runs: &[Run]) -> csv::Result<Vec<u8>> {
    let series: Vec<Vec<Series>> = runs.iter().map(series).collect();
    let mut columns: Vec<&str> = Vec::new();
    for (name, _) in series.iter().flatten() {
        if !columns.contains(&&**name) {
            columns.push(name);
        }
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["frame", "run", "camera"].iter().chain(&columns))?;
    for (run, series) in runs.iter().zip(&series) {
        let series: HashMap<_, _> = series.iter().map(|(name, values)| (&**name, values)).collect();
        let setup = &run.report.setup;
        for frame in 0..run.flight.frames.len() {
            let numbers = columns.iter().map(|name| series.get(name).map_or(0.0, |values| values[frame]));
            let numbers = numbers.map(|number| ((number * 1e6).round() / 1e6).to_string());
            let labels = [frame.to_string(), text(&setup.name), text(&setup.camera)];
            writer.write_record(labels.into_iter().chain(numbers))?;
        }
    }
    writer.into_inner().map_err(|failure| failure.into_error().into())
}

fn series(Run { flight, .. }: &Run) -> Vec<Series> {
    let times = flight.totals().into_iter().chain(flight.passes()).map(|(name, ms)| (name + "_ms", ms));
    [("time_s".into(), flight.times_s.clone())].into_iter().chain(times).chain(flight.counters()).collect()
}

/// An apostrophe keeps a spreadsheet from taking a name for a formula.
fn text(name: &str) -> String {
    if name.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name.into() }
}
