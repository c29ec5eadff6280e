//! What each frame cost.

mod tracy;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::gpu::{Finished, Graph, PassTime};
use crate::{Counters, Gpu, Result};
use tracy::Timeline;
pub use tracy::start_tracy;

/// Profiles that nobody takes are dropped beyond this many.
const MAX_KEPT: usize = 1000;

/// One frame's work.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FrameProfile {
    /// Counted from the renderer's first.
    pub frame: u64,
    /// From the end of the last frame's device work to the end of this one's: what a display would wait.
    pub interval_ms: f64,
    /// The time that the CPU took to prepare it, leaving out waits for the device.
    pub cpu_ms: f64,
    /// All its device work, in the order of first use. Runs of one pass are added up.
    pub passes: Vec<PassProfile>,
    /// What it did.
    pub counters: Counters,
}

/// The device's time for one pass.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassProfile {
    /// Also its label in RenderDoc and Tracy, and the path of its shader.
    pub name: &'static str,
    /// From the timestamps around it, its barrier included.
    pub ms: f64,
}

impl PassProfile {
    /// The part of the name before the slash. Every pass that GI adds is in the group `gi`.
    pub fn group(&self) -> &'static str {
        self.name.split('/').next().unwrap_or(self.name)
    }
}

/// Device memory, as the allocator has handed it out.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Memory {
    /// All images and buffers.
    pub total_bytes: u64,
    /// Those that GI adds.
    pub gi_bytes: u64,
    /// How many have ever been made. It stands still in a steady frame.
    pub allocations: u64,
}

impl Memory {
    pub(crate) fn of(gpu: &Gpu) -> Self {
        Self {
            total_bytes: gpu.memory().bytes(""),
            gi_bytes: gpu.memory().bytes("gi/"),
            allocations: gpu.memory().allocation_count(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Profiler {
    /// When the frame began, and how long the CPU had waited by then.
    began: Option<(Instant, Duration)>,
    /// When the last timed work ended, on the device's clock.
    device_ns: Option<u64>,
    in_flight: VecDeque<FrameProfile>,
    finished: VecDeque<FrameProfile>,
    timeline: Option<Timeline>,
}

impl Profiler {
    /// Waits for the scene's uploads, which belong to no frame. Their end sets Tracy's device clock.
    pub fn new(graph: &mut Graph) -> Result<Self> {
        graph.wait()?;
        let now_ns =
            graph.take_timings().into_iter().flat_map(|(_, it)| it.times).map(|time| time.end_ns).max();
        Ok(Self { timeline: now_ns.and_then(|now_ns| Timeline::new(graph.gpu(), now_ns)), ..Self::default() })
    }

    pub fn begin(&mut self, graph: &Graph) {
        self.began = Some((Instant::now(), graph.waited()));
    }

    pub fn recorded(&mut self, graph: &Graph) {
        let Some((start, waited)) = self.began.take() else { return };
        let cpu_ms = start.elapsed().saturating_sub(graph.waited() - waited).as_secs_f64() * 1e3;
        self.in_flight.push_back(FrameProfile {
            frame: graph.frame(),
            interval_ms: 0.0,
            cpu_ms,
            passes: Vec::new(),
            counters: graph.counters,
        });
    }

    pub fn end_frame(&mut self, graph: &mut Graph) {
        self.collect(graph);
        tracy::end_frame(graph.gpu());
    }

    /// Takes in the timestamps of what the device has finished.
    pub fn collect(&mut self, graph: &mut Graph) {
        for (frame, Finished { times, tally: [draws, triangles] }) in graph.take_timings() {
            self.timeline.iter().for_each(|timeline| timeline.add(&times));
            let (Some(first), Some(last)) = (times.first(), times.last()) else { continue };
            let since_ns = self.device_ns.replace(last.end_ns).unwrap_or(first.start_ns);
            if let Some(profile) = self.in_flight.iter_mut().find(|profile| profile.frame == frame) {
                profile.interval_ms += last.end_ns.saturating_sub(since_ns) as f64 / 1e6;
                times.iter().for_each(|time| profile.add(time));
                profile.counters.draws += u64::from(draws);
                profile.counters.triangles += u64::from(triangles);
            }
        }
        while let Some(profile) = self.in_flight.pop_front_if(|profile| graph.has_finished(profile.frame)) {
            if self.finished.len() == MAX_KEPT {
                self.finished.pop_front();
            }
            self.finished.push_back(profile);
        }
    }

    pub fn take(&mut self) -> Vec<FrameProfile> {
        self.finished.drain(..).collect()
    }
}

impl FrameProfile {
    fn add(&mut self, &PassTime { name, start_ns, end_ns }: &PassTime) {
        let ms = end_ns.saturating_sub(start_ns) as f64 / 1e6;
        match self.passes.iter_mut().find(|pass| pass.name == name) {
            Some(pass) => pass.ms += ms,
            None => self.passes.push(PassProfile { name, ms }),
        }
    }
}
