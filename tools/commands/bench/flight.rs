//! Flies a path and measures each frame.

use conelight::glam::{DVec3, UVec2};
use conelight::{
    Camera, FrameProfile, Memory, Output, PassProfile, Picture, Progress, Renderer, Result, Scene, Shot,
};
use cpu_time::ProcessTime;

use crate::flags::{self, ViewFlags};

/// The path that a scene offers for benchmarks.
const STANDARD_PATH: &str = "tour";
const FRAMES_OF_A_STILL_CAMERA: u32 = 120;
/// Outlasts the frames in which a new volume traces extra cones.
const WARMUP_FRAMES: u32 = 60;
/// Per traced pixel, its cones in red and their steps in green.
const COST_IMAGE: &str = "gi/cost";

#[derive(clap::Args, Clone, Copy)]
pub struct PathFlags {
    /// Frames to time, 1/60 s apart [default: the whole path, or 120 of a still camera]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub frames: Option<u32>,
    /// Frames to draw at the start of the path before timing begins
    #[arg(long, value_name = "N", default_value_t = WARMUP_FRAMES)]
    pub warmup: u32,
    /// Play the path this many times as fast
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = flags::not_negative)]
    pub speed: f32,
}

/// Which frames a run draws.
#[derive(Clone)]
pub struct Plan {
    pub camera_name: String,
    pub camera: Camera,
    pub size: UVec2,
    pub frames: u32,
    pub warmup_frames: u32,
    pub speed: f32,
}

/// What a run measured.
pub struct Measurements {
    pub frames: Vec<FrameProfile>,
    /// Where on the path each frame was.
    pub times_s: Vec<f64>,
    /// The CPU time of all the process's threads, per frame.
    pub process_cpu_ms: f64,
    pub memory: Memory,
    /// Device allocations during the timed frames.
    pub allocations: u64,
    /// The cones that the last frame traced from the screen and their steps, if the tier traces any.
    pub cones_and_steps: Option<(f64, f64)>,
    pub shaders: Vec<conelight::ShaderStatistics>,
    /// The last frame.
    pub picture: Picture,
}

impl Plan {
    pub fn new(scene: &Scene, view: &ViewFlags, path: &PathFlags) -> Result<Self> {
        let cameras = scene.info().cameras;
        let default = cameras.iter().find(|name| *name == STANDARD_PATH).unwrap_or(&cameras[0]);
        let camera_name = view.camera.as_ref().unwrap_or(default).clone();
        let camera = scene.camera(Some(&camera_name))?.clone();
        let length = camera.duration_s() / (path.speed * Shot::STEP_S);
        let moves = length.is_finite() && length > 0.0;
        let whole_path = if moves { (length.round() as u32).max(1) } else { FRAMES_OF_A_STILL_CAMERA };
        Ok(Self {
            camera_name,
            camera,
            size: view.size(),
            frames: path.frames.unwrap_or(whole_path),
            warmup_frames: path.warmup,
            speed: path.speed,
        })
    }

    /// The scene time of a timed frame.
    fn time_s(&self, frame: u32) -> f32 {
        frame as f32 * Shot::STEP_S * self.speed
    }

    pub fn last_shot(&self, output: Output) -> Shot {
        self.shot(self.frames - 1, output)
    }

    fn shot(&self, frame: u32, output: Output) -> Shot {
        let time_s = self.time_s(frame);
        Shot::new(self.camera.at(time_s), self.size, output).at(time_s)
    }

    fn draw(&self, renderer: &mut Renderer, frame: u32) -> Result<()> {
        renderer.follow(&self.camera, self.time_s(frame))?;
        renderer.draw(&self.shot(frame, Output::Final))
    }

    pub fn fly(&self, renderer: &mut Renderer, progress: Progress<'_>) -> Result<Measurements> {
        let all_frames = self.warmup_frames as f32 + self.frames as f32;
        for frame in 0..self.warmup_frames {
            progress(frame as f32 / all_frames);
            self.draw(renderer, 0)?;
        }
        renderer.wait()?;
        renderer.take_profiles();

        let (start, before) = (ProcessTime::now(), renderer.memory());
        let mut frames = Vec::new();
        for frame in 0..self.frames {
            progress((self.warmup_frames as f32 + frame as f32) / all_frames);
            self.draw(renderer, frame)?;
            frames.extend(renderer.take_profiles());
        }
        renderer.wait()?;
        let (process_cpu, memory) = (start.elapsed(), renderer.memory());
        frames.extend(renderer.take_profiles());

        Ok(Measurements {
            frames,
            times_s: (0..self.frames).map(|frame| self.time_s(frame).into()).collect(),
            process_cpu_ms: process_cpu.as_secs_f64() * 1e3 / f64::from(self.frames),
            memory,
            allocations: memory.allocations - before.allocations,
            cones_and_steps: cones_and_steps(renderer)?,
            shaders: renderer.shader_statistics()?,
            picture: renderer.picture()?,
        })
    }
}

fn cones_and_steps(renderer: &mut Renderer) -> Result<Option<(f64, f64)>> {
    if !renderer.intermediate_names().iter().any(|name| name == COST_IMAGE) {
        return Ok(None);
    }
    let cost = renderer.intermediate(COST_IMAGE)?;
    let sum: DVec3 = cost.pixels().iter().map(|pixel| pixel.as_dvec3()).sum();
    Ok(Some((sum.x, sum.y)))
}

/// A named value for each frame.
pub type Series = (String, Vec<f64>);

impl Measurements {
    /// The times of the whole frame, its CPU side, all its passes and those of GI.
    pub fn totals(&self) -> [Series; 4] {
        [
            self.series("frame", |frame| frame.interval_ms),
            self.series("cpu", |frame| frame.cpu_ms),
            self.series("gpu", |frame| passes_ms(frame, |_| true)),
            self.series("gi", |frame| passes_ms(frame, |pass| pass.group() == "gi")),
        ]
    }

    /// Every pass that ran, in the order of the frame.
    pub fn pass_order(&self) -> Vec<PassProfile> {
        let mut order: Vec<PassProfile> = Vec::new();
        for frame in &self.frames {
            let mut next = 0;
            for pass in &frame.passes {
                let known = order.iter().position(|known| known.name == pass.name);
                if known.is_none() {
                    order.insert(next, *pass);
                }
                next = known.unwrap_or(next) + 1;
            }
        }
        order
    }

    /// The times of those passes. One that a frame skipped took 0 ms in it.
    pub fn passes(&self) -> Vec<Series> {
        let series = |name| self.series(name, |frame| passes_ms(frame, |pass| pass.name == name));
        self.pass_order().iter().map(|pass| series(pass.name)).collect()
    }

    pub fn counters(&self) -> Vec<Series> {
        let frames: Vec<_> = self.frames.iter().map(|frame| serde_json::json!(frame.counters)).collect();
        let names = frames.first().and_then(|frame| frame.as_object()).into_iter().flat_map(|map| map.keys());
        let counts = |name: &str| frames.iter().map(|frame| frame[name].as_f64().unwrap_or(0.0)).collect();
        names.map(|name| (name.clone(), counts(name))).collect()
    }

    fn series(&self, name: &str, value: impl Fn(&FrameProfile) -> f64) -> Series {
        (name.into(), self.frames.iter().map(value).collect())
    }
}

fn passes_ms(frame: &FrameProfile, counts: impl Fn(&PassProfile) -> bool) -> f64 {
    // `sum` of nothing is -0.
    frame.passes.iter().filter(|pass| counts(pass)).fold(0.0, |sum, pass| sum + pass.ms)
}
