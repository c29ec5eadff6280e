//! Asks the light meter in the background: where a point's light comes from, and the lux on a work plane.

use std::path::PathBuf;

use conelight::{Error, LightMeter, LightSources, LuxReading, RayHit, Result, Source, write_atomically};

use super::job::Job;
use super::notices::Notices;
use crate::names::free_path;

/// Less of a point's light than this is not listed.
const MIN_SHARE: f32 = 0.02;
const MAX_ROWS: usize = 5;

pub struct Metering {
    /// The surface that was asked about, and the answer once it is there.
    pub asked: Option<(RayHit, Option<LightSources>)>,
    pub height_m: f32,
    pub spacing_m: f32,
    sources_job: Option<Job<LightSources>>,
    plane_job: Option<Job<Result<String>>>,
}

impl Default for Metering {
    fn default() -> Self {
        Self { asked: None, height_m: 0.75, spacing_m: 0.5, sources_job: None, plane_job: None }
    }
}

impl Metering {
    /// With no surface, it forgets the last answer.
    pub fn ask(&mut self, meter: LightMeter, surface: Option<RayHit>) {
        self.sources_job = surface.as_ref().map(|&RayHit { position, normal, .. }| {
            Job::start(move |reporter| reporter.deliver(meter.sources(position, normal)))
        });
        self.asked = surface.map(|surface| (surface, None));
    }

    /// Writes `stem.csv` into a folder, unless a survey is at work already.
    pub fn survey(&mut self, meter: LightMeter, folder: PathBuf, stem: String) {
        let (height_m, spacing_m) = (self.height_m, self.spacing_m);
        self.plane_job.get_or_insert_with(|| {
            Job::start(move |reporter| {
                let readings = meter.work_plane(height_m, spacing_m, &|share| reporter.progress(share));
                reporter
                    .deliver(readings.and_then(|readings| save(&readings, free_path(&folder, &stem, "csv"))));
            })
        });
    }

    pub fn survey_progress(&self) -> Option<f32> {
        self.plane_job.as_ref().map(Job::progress)
    }

    /// Takes in what has finished.
    pub fn catch_up(&mut self, notices: &mut Notices) {
        if let Some((light, (_, answer))) =
            self.sources_job.as_ref().and_then(Job::take).zip(self.asked.as_mut())
        {
            let rows = sections(&light).into_iter().map(|(title, rows)| {
                let rows = rows.iter().map(|(name, share)| format!("{name} {:.0}%", 100.0 * share));
                format!("; {}: {}", title.to_lowercase(), rows.collect::<Vec<_>>().join(", "))
            });
            crate::console::note(format!("{} lx{}", lux_text(light.lux), rows.collect::<String>()));
            *answer = Some(light);
        }
        if let Some(result) = self.plane_job.as_ref().and_then(Job::take) {
            self.plane_job = None;
            match result {
                Ok(summary) => notices.note(summary),
                Err(error) => notices.warn(error),
            }
        }
    }
}

pub fn lux_text(lux: f32) -> String {
    if lux < 10.0 { format!("{lux:.2}") } else { format!("{lux:.0}") }
}

/// The main parts of a point's light under their titles, each with its share of all.
pub fn sections(light: &LightSources) -> Vec<(&'static str, Vec<(String, f32)>)> {
    let named = |name: &str| if name.is_empty() { "unnamed" } else { name }.to_owned();
    let by_source = |way: usize| {
        let name = |source: &Source| match source {
            Source::Light(name) => name.clone(),
            Source::Sky => "sky".into(),
            Source::Glow(material) => format!("glowing {}", named(material)),
            _ => "effects".into(),
        };
        light.sources.iter().map(|(source, lux)| (name(source), lux[way])).collect()
    };
    let mut sections: Vec<(_, Vec<_>)> = vec![
        ("Straight from", by_source(0)),
        ("Bounced from", by_source(1)),
        ("Last bounce off", light.bounces.iter().map(|(name, lux)| (named(name), *lux)).collect()),
        (
            "Through the opening",
            listed_openings(light).map(|(at, lux)| (format!("at {at:.1}"), *lux)).collect(),
        ),
    ];
    for (_, rows) in &mut sections {
        rows.iter_mut().for_each(|(_, lux)| *lux /= light.lux);
        rows.retain(|(_, share)| *share >= MIN_SHARE);
        rows.sort_by(|a, b| b.1.total_cmp(&a.1));
        rows.truncate(MAX_ROWS);
    }
    sections.retain(|(_, rows)| !rows.is_empty());
    sections
}

pub fn listed_openings(light: &LightSources) -> impl Iterator<Item = &(conelight::glam::DVec3, f32)> {
    light.openings.iter().filter(|(_, lux)| *lux >= MIN_SHARE * light.lux).take(MAX_ROWS)
}

/// Returns a line that sums the readings up.
fn save(readings: &[LuxReading], path: PathBuf) -> Result<String> {
    let encode = || -> csv::Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(["x", "y", "z", "lux", "direct_lux", "indirect_lux"])?;
        for &LuxReading { position, lux: [direct, indirect], .. } in readings {
            let numbers =
                position.to_array().into_iter().chain([direct + indirect, direct, indirect].map(f64::from));
            writer.write_record(numbers.map(|number| format!("{number:.3}")))?;
        }
        Ok(writer.into_inner().map_err(|error| error.into_error())?)
    };
    write_atomically(&path, &encode().map_err(|cause| Error::file(&path, cause))?)?;
    let lux = || readings.iter().map(|reading| reading.lux[0] + reading.lux[1]);
    let [mean, least, most] = [
        lux().sum::<f32>() / readings.len() as f32,
        lux().fold(f32::MAX, f32::min),
        lux().fold(0.0, f32::max),
    ]
    .map(lux_text);
    Ok(format!(
        "saved {}: {} readings, {mean} lx on average, from {least} to {most}",
        path.display(),
        readings.len()
    ))
}
