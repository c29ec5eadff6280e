//! `--html`: one page with no script, which needs no other file.

use base64::prelude::{BASE64_STANDARD, Engine};
use conelight::Result;

use super::flight::Series;
use super::table::{self, Table};
use super::{Run, chart, stats};

const STYLE: &str = "
body { font: 15px/1.4 sans-serif; color: #222; background: #fff; max-width: 900px; margin: 2em auto; padding: 0 1em }
h1, td { overflow-wrap: anywhere }
img { display: block; width: 100%; max-height: 70vh; object-fit: contain }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums }
th, td { padding: 2px 12px; border-bottom: 1px solid #e4e4e4; text-align: left }
.numbers tr > * + * { text-align: right }
.warning { background: #fdf0d0; padding: 8px 12px }
";

pub fn page(runs: &[Run]) -> Result<String> {
    let mut body = String::new();
    if runs.len() > 1 {
        body += "<h1>All runs</h1>\n";
        body += &html_table(&table::summary(runs.iter().map(|run| &run.report)));
    }
    let reports = runs.iter().map(|run| &run.report);
    let points: Vec<_> = reports
        .filter_map(|report| {
            Some((&*report.setup.name, report.gpu_ms.mean, 100.0 * report.error.as_ref()?.relative))
        })
        .collect();
    if !points.is_empty() {
        body += "<h2>Time against error</h2>\n";
        body += &chart::time_against_error(&points);
    }
    for run in runs {
        body += &section(run)?;
    }
    Ok(format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>conelight bench</title>\n\
         <style>{STYLE}</style>\n</head>\n<body>\n{body}</body>\n</html>\n"
    ))
}

fn section(Run { report, flight, changes }: &Run) -> Result<String> {
    let [passes, totals, counters, memory] = table::results(report).map(|table| html_table(&table));
    let mut html = format!("<h1>{}</h1>\n", escape(&report.setup.name));
    for warning in &report.warnings {
        html += &format!("<p class=\"warning\">Warning: {}</p>\n", escape(warning));
    }
    html += &html_table(&table::setup(&report.setup));
    let png = BASE64_STANDARD.encode(flight.picture.to_png()?);
    html += &format!("<img alt=\"The last frame\" src=\"data:image/png;base64,{png}\">\n");
    html += &format!("<h2>Frame time</h2>\n{}{totals}", chart::lines(&flight.totals()));
    html += &format!("<h2>Passes</h2>\n{}{passes}", chart::stack(&costliest(flight.passes())));
    if let Some(changes) = changes {
        html += &format!("<h2>Against the earlier report</h2>\n{}", html_table(&changes.table));
    }
    html += &format!("<h2>Counters and memory</h2>\n{counters}{memory}");
    let mut settings = Table::default();
    for (key, value) in &report.setup.settings {
        settings.row(key, [value.as_str().map_or_else(|| value.to_string(), Into::into)]);
    }
    Ok(html + &format!("<details><summary>Settings</summary>\n{}</details>\n", html_table(&settings)))
}

/// As many passes as a chart has colours for, the costliest first, and the sum of the others.
fn costliest(mut passes: Vec<Series>) -> Vec<Series> {
    passes.sort_by(|a, b| stats::mean(&b.1).total_cmp(&stats::mean(&a.1)));
    if passes.len() > chart::COLORS.len() {
        let others = passes.split_off(chart::COLORS.len() - 1);
        let sums = (0..others[0].1.len()).map(|frame| others.iter().map(|(_, ms)| ms[frame]).sum());
        passes.push(("others".into(), sums.collect()));
    }
    passes
}

fn html_table(Table { head, rows }: &Table) -> String {
    let row = |cells: &[String], tag: &str| {
        let cells: String = cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escape(cell))).collect();
        format!("<tr>{cells}</tr>\n")
    };
    let start = match head.is_empty() {
        true => "<table>\n".into(),
        false => format!("<table class=\"numbers\">\n{}", row(head, "th")),
    };
    start + &rows.iter().map(|cells| row(cells, "td")).collect::<String>() + "</table>\n"
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
