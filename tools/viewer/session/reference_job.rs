//! Path traces a view in the background, and measures our picture of it against that.

use conelight::{Comparison, Effort, Output, Picture, Result, Scene, View, reference_with};

use super::job::Job;

/// Paths per pixel. Each round starts afresh, so the early ones add a third to the time of the last.
const ROUNDS: [u32; 5] = [4, 16, 64, 256, 1024];

pub struct ReferenceJob {
    job: Job<Result<(u32, Comparison)>>,
    pub output: Output,
    /// The last finished round, by its paths per pixel.
    pub best: Option<(u32, Comparison)>,
}

impl ReferenceJob {
    pub fn start(scene: Scene, view: View, output: Output, ours: Picture) -> Self {
        let job = Job::start(move |reporter| {
            for samples in ROUNDS {
                let (progress, is_unwanted) = (|share| reporter.progress(share), || reporter.is_unwanted());
                progress(0.0);
                let truth = reference_with(
                    &scene,
                    &view,
                    ours.size(),
                    output,
                    Effort { is_unwanted: &is_unwanted, ..Effort::of(samples) },
                    &progress,
                );
                if is_unwanted() {
                    return;
                }
                reporter.deliver(truth.and_then(|truth| Ok((samples, conelight::compare(&ours, &truth)?))));
            }
        });
        Self { job, output, best: None }
    }

    /// The round that has finished since the last call.
    pub fn update(&mut self) -> Result<Option<&(u32, Comparison)>> {
        Ok(self.job.take().transpose()?.map(|round| &*self.best.insert(round)))
    }

    /// The paths per pixel of the round at work, and its finished share.
    pub fn progress(&self) -> Option<(u32, f32)> {
        let done = self.best.as_ref().map_or(0, |(samples, _)| *samples);
        Some((ROUNDS.into_iter().find(|&samples| samples > done)?, self.job.progress()))
    }
}
