//! Summaries of a value that is measured once a frame.

use serde::{Deserialize, Serialize};

/// The run is cut into this many stretches to estimate its noise.
const STRETCHES: usize = 10;

/// Percentiles are by nearest rank, so each is a time that some frame took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    pub mean: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

impl Stats {
    pub const NAMES: [&str; 5] = ["mean", "p50", "p95", "p99", "max"];

    pub fn of(values: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let Some(&max) = sorted.last() else { return Self::default() };
        let at = |percent: usize| sorted[(percent * sorted.len()).div_ceil(100) - 1];
        Self { mean: mean(values).min(max), p50: at(50), p95: at(95), p99: at(99), max }
    }

    pub fn values(&self) -> [f64; 5] {
        [self.mean, self.p50, self.p95, self.p99, self.max]
    }
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// The standard error of the mean.
///
/// Neighbouring frames share whatever disturbs the machine, so it is taken from the means of long
/// stretches. Only the steps between successive stretches count: a slow rise along the path is the
/// scene's doing, and comes again in the next run.
pub fn noise(values: &[f64]) -> f64 {
    let means: Vec<f64> = values.chunks(values.len().div_ceil(STRETCHES).max(1)).map(mean).collect();
    let squared_steps: Vec<f64> = means.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).collect();
    if squared_steps.is_empty() { 0.0 } else { (mean(&squared_steps) / 2.0 / means.len() as f64).sqrt() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_rank() {
        let values: Vec<f64> = (1..=200).rev().map(f64::from).collect();
        assert_eq!(Stats::of(&values).values(), [100.5, 100.0, 190.0, 198.0, 200.0]);
        assert_eq!(Stats::of(&[3.0]).values(), [3.0; 5]);
    }

    #[test]
    fn long_disturbances_count_as_noise_where_flicker_and_a_trend_hardly_do() {
        let noise_of = |value: fn(u32) -> f64| noise(&(0..200).map(value).collect::<Vec<_>>());
        let spells = noise_of(|frame| f64::from(frame / 20 % 2));
        assert!(spells > 0.2);
        assert!(noise_of(|frame| f64::from(frame % 2)) < spells / 100.0);
        assert!(noise_of(|frame| f64::from(frame) / 200.0) < spells / 5.0);
    }
}
