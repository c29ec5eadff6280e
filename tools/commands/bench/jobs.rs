//! The runs that the flags ask for: one, a sweep over a setting, or the standard set.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use conelight::{Error, Result, Scene, Settings, SourceFile};
use serde::Deserialize;

use super::Args;
use super::flight::{PathFlags, Plan};
use crate::flags;

pub struct Benchmark {
    pub name: String,
    pub scene: Arc<Scene>,
    pub settings: Settings,
    pub plan: Plan,
}

/// Also gives the files of its scene.
pub fn single(args: &Args, source: &Path) -> Result<(Benchmark, Vec<SourceFile>)> {
    let (scene, settings, files) = flags::open_scene(source, |scene| args.settings.settings(scene))?;
    let plan = Plan::new(&scene, &args.view, &args.path)?;
    Ok((Benchmark { name: scene.name().into(), scene, settings, plan }, files))
}

/// A run like the single one for each value in `KEY=A,B,C`.
pub fn sweep(args: &Args, Benchmark { scene, plan, .. }: Benchmark, sweep: &str) -> Result<Vec<Benchmark>> {
    let malformed = || Error::Input(format!("--sweep takes KEY=A,B,C, not `{sweep}`"));
    let (key, values) = sweep.split_once('=').ok_or_else(malformed)?;
    let job = |value: &str| {
        let (key, value) = (key.trim(), value.trim());
        let settings = args.settings.overridden(key, value)?.settings(&scene)?;
        Ok(Benchmark { name: format!("{key}={value}"), scene: scene.clone(), settings, plan: plan.clone() })
    };
    values.split(',').map(job).collect()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StandardSet {
    pub version: u32,
    run: Vec<StandardRun>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StandardRun {
    name: String,
    scene: String,
    speed: f32,
    #[serde(default)]
    set: Vec<String>,
}

impl StandardSet {
    pub fn load() -> Result<Self> {
        toml::from_str(include_str!("../../../benches/standard.toml"))
            .map_err(|cause| Error::file("benches/standard.toml", cause))
    }

    /// The flags apply to every run, and win over its own settings.
    pub fn jobs(&self, args: &Args) -> Result<Vec<Benchmark>> {
        let mut scenes = HashMap::new();
        let mut jobs = Vec::new();
        for run in &self.run {
            if !scenes.contains_key(&run.scene) {
                scenes.insert(&run.scene, Arc::new(crate::flags::loader().open(run.scene.as_ref())?));
            }
            let scene = scenes[&run.scene].clone();
            jobs.push(Benchmark {
                name: run.name.clone(),
                settings: args.settings.settings_over(&scene, &run.set)?,
                plan: Plan::new(&scene, &args.view, &PathFlags { speed: run.speed, ..args.path })?,
                scene,
            });
        }
        Ok(jobs)
    }
}
