//! What a run was and what it cost: the contents of `--json`.

use std::collections::BTreeMap;

use conelight::Gpu;
use serde::{Deserialize, Serialize};

use super::Args;
use super::flight::Measurements;
use super::jobs::Benchmark;
use super::stats::{self, Stats};

/// Raise it when a key goes or changes its meaning. New keys leave it as it is.
pub const FORMAT: u32 = 1;

/// What was run, and on what.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    pub format: u32,
    /// What tells this run from the others of a sweep or a set.
    #[serde(default)]
    pub name: String,
    pub version: String,
    pub device: String,
    pub driver: String,
    pub debug_build: bool,
    pub validation: bool,
    #[serde(default)]
    pub tracy: bool,
    #[serde(default)]
    pub renderdoc: bool,
    /// Of the GLSL that ran. It is empty until the run has begun.
    #[serde(default)]
    pub shader_hash: String,
    pub scene: String,
    pub scene_hash: String,
    pub camera: String,
    pub camera_hash: String,
    pub speed: f64,
    pub settings: serde_json::Map<String, serde_json::Value>,
    pub size: [u32; 2],
    pub frames: u32,
    pub warmup_frames: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub setup: Setup,
    pub warnings: Vec<String>,
    pub frame_ms: Stats,
    pub cpu_ms: Stats,
    pub gpu_ms: Stats,
    pub gi_ms: Stats,
    pub process_cpu_ms: f64,
    pub passes: Vec<Pass>,
    /// The standard error of each mean, by the names of [`Report::totals`] and of the passes.
    pub noise_ms: BTreeMap<String, f64>,
    pub counters: BTreeMap<String, Count>,
    pub memory: MemoryUse,
    /// As `conelight shaders --json` gives them, if the driver has any.
    #[serde(default, skip_serializing_if = "Vec::is_empty", skip_deserializing)]
    pub shaders: Vec<conelight::ShaderStatistics>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Accuracy>,
}

/// The runs of a sweep or of the standard set.
#[derive(Serialize)]
pub struct Collection<'a> {
    pub format: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standard_set: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sweep: Option<&'a str>,
    pub runs: Vec<&'a Report>,
}

/// How far the last frame is from the path tracer's picture.
#[derive(Serialize, Deserialize)]
pub struct Accuracy {
    pub output: String,
    pub samples: u32,
    pub relative: f64,
    pub flip: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Pass {
    pub name: String,
    pub group: String,
    pub ms: Stats,
}

/// Per frame.
#[derive(Serialize, Deserialize)]
pub struct Count {
    pub mean: f64,
    pub max: f64,
}

#[derive(Serialize, Deserialize)]
pub struct MemoryUse {
    pub total_bytes: u64,
    pub gi_bytes: u64,
    /// Made during the timed frames.
    pub allocations: u64,
}

impl Setup {
    pub fn new(gpu: &Gpu, args: &Args, Benchmark { name, scene, settings, plan }: &Benchmark) -> Self {
        Self {
            format: FORMAT,
            name: name.clone(),
            version: env!("CARGO_PKG_VERSION").into(),
            device: gpu.info().name.clone(),
            driver: gpu.info().driver.clone(),
            debug_build: cfg!(debug_assertions),
            validation: args.device.validate,
            tracy: args.device.tracy,
            renderdoc: args.capture.is_some(),
            shader_hash: String::new(),
            scene: scene.name().into(),
            scene_hash: scene.digest(),
            camera: plan.camera_name.clone(),
            camera_hash: camera_hash(&plan.camera),
            // Going through text keeps 0.1 from becoming 0.10000000149.
            speed: plan.speed.to_string().parse().unwrap_or_default(),
            settings: settings
                .list()
                .into_iter()
                .map(|setting| (setting.key.into(), setting.value))
                .collect(),
            size: plan.size.into(),
            frames: plan.frames,
            warmup_frames: plan.warmup_frames,
        }
    }

    /// Why the times are not those that a user would get.
    pub fn warnings(&self) -> Vec<String> {
        let doubts = [
            (self.debug_build, "this is a debug build; time one made with --release"),
            (self.tracy, "Tracy is on, and adds to the CPU times"),
            (self.renderdoc, "RenderDoc is loaded, and slows every frame"),
            (self.validation, "validation is on, and slows every frame"),
            (
                self.warmup_frames == 0,
                "with no warm-up, the times include compiling shaders and filling the volume",
            ),
        ];
        doubts.into_iter().filter(|(holds, _)| *holds).map(|(_, warning)| warning.into()).collect()
    }
}

impl Report {
    pub fn new(setup: Setup, flight: &Measurements) -> Self {
        let (totals, passes) = (flight.totals(), flight.passes());
        let [frame_ms, cpu_ms, gpu_ms, gi_ms] = totals.each_ref().map(|(_, ms)| Stats::of(ms));
        let mut counters = flight.counters();
        if let Some((cones, steps)) = flight.cones_and_steps {
            counters.push(("cones".into(), vec![cones]));
            counters.push(("steps_per_cone".into(), vec![steps / cones.max(1.0)]));
        }
        let count = |Stats { mean, max, .. }| Count { mean, max };
        Self {
            warnings: setup.warnings(),
            setup,
            error: None,
            shaders: flight.shaders.clone(),
            frame_ms,
            cpu_ms,
            gpu_ms,
            gi_ms,
            process_cpu_ms: flight.process_cpu_ms,
            noise_ms: totals
                .iter()
                .chain(&passes)
                .map(|(name, ms)| (name.clone(), stats::noise(ms)))
                .collect(),
            passes: (passes.into_iter().zip(flight.pass_order()))
                .map(|((name, ms), pass)| Pass { name, group: pass.group().into(), ms: Stats::of(&ms) })
                .collect(),
            counters: counters.into_iter().map(|(name, values)| (name, count(Stats::of(&values)))).collect(),
            memory: MemoryUse {
                total_bytes: flight.memory.total_bytes,
                gi_bytes: flight.memory.gi_bytes,
                allocations: flight.allocations,
            },
        }
    }

    pub fn totals(&self) -> [(&str, Stats); 4] {
        [("frame", self.frame_ms), ("cpu", self.cpu_ms), ("gpu", self.gpu_ms), ("gi", self.gi_ms)]
    }

    pub fn pass_times(&self) -> impl Iterator<Item = (&str, Stats)> {
        self.passes.iter().map(|pass| (&*pass.name, pass.ms))
    }
}

/// It goes by the views along the way, so that it stays the same between releases.
fn camera_hash(camera: &conelight::Camera) -> String {
    const STEPS: u16 = 256;
    let (mut hasher, duration_s) = (blake3::Hasher::new(), camera.duration_s());
    for step in 0..=STEPS {
        let view = camera.at(duration_s * f32::from(step) / f32::from(STEPS));
        hasher
            .update(bytemuck::bytes_of(&view.position))
            .update(bytemuck::cast_slice(&view.rotation.to_array()));
        hasher.update(bytemuck::cast_slice(&[
            view.fov_deg,
            view.orthographic_height_m.unwrap_or(0.0),
            duration_s,
        ]));
    }
    hasher.finalize().to_string()
}
