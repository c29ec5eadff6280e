//! Picks from any stretch of a list of weights, in about constant time.

use std::ops::Range;

#[derive(Default)]
pub struct Shares {
    /// The sum of the weights before each, and last of all of them.
    sums: Vec<f64>,
    /// The total is cut into as many equal buckets as there are weights. For each bucket, and one more:
    /// how many sums fall in earlier ones.
    before_bucket: Vec<u32>,
    buckets_per_weight: f64,
}

impl Shares {
    pub fn new(weights: impl Iterator<Item = f32>) -> Self {
        let mut total = 0.0;
        let sums = Vec::from_iter(std::iter::once(0.0).chain(weights).map(|weight| {
            total += f64::from(weight);
            total
        }));
        let mut shares = Self { buckets_per_weight: sums.len() as f64 / total, sums, ..Self::default() };
        let before = |bucket: usize| shares.sums.partition_point(|&sum| shares.bucket(sum) < bucket) as u32;
        shares.before_bucket = (0..=shares.sums.len()).map(before).collect();
        shares
    }

    /// The index within `range` that `choice`, in 0..1, selects, and the chance of that.
    pub fn draw(&self, range: Range<usize>, choice: f32) -> Option<(usize, f32)> {
        let (start, end) = (self.sums[range.start], self.sums[range.end]);
        let place = start + f64::from(choice) * (end - start);
        let [first, last] = [0, 1].map(|next| self.before_bucket[self.bucket(place) + next] as usize);
        let passed = first + self.sums[first..last].partition_point(|&sum| sum <= place);
        let index = passed.clamp(range.start + 1, range.end) - 1;
        Some((index, self.share(range, index))).filter(|&(_, share)| share > 0.0)
    }

    /// The chance that [`Shares::draw`] selects `index`.
    pub fn share(&self, range: Range<usize>, index: usize) -> f32 {
        let all = self.sums[range.end] - self.sums[range.start];
        ((self.sums[index + 1] - self.sums[index]) / all.max(f64::MIN_POSITIVE)) as f32
    }

    fn bucket(&self, sum: f64) -> usize {
        ((sum * self.buckets_per_weight) as usize).min(self.sums.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stretch_is_drawn_from_in_proportion_to_its_weights() {
        const DRAWS: usize = 1000;
        let weights = [0.0, 0.0, 3.0, 1e-3, 2e-3, 0.0, 5000.0, 1.0, 1.0, 0.0];
        let shares = Shares::new(weights.into_iter());
        for range in (0..10).flat_map(|start| (start + 1..=10).map(move |end| start..end)) {
            let (total, mut drawn) = (weights[range.clone()].iter().sum::<f32>(), [0.0; 10]);
            for choice in (0..DRAWS).map(|draw| draw as f32 / DRAWS as f32) {
                let answer = shares.draw(range.clone(), choice);
                assert_eq!(answer.is_some(), total > 0.0);
                let Some((index, share)) = answer else { continue };
                assert!(range.contains(&index) && (share * total / weights[index] - 1.0).abs() < 1e-5);
                drawn[index] += total / DRAWS as f32;
            }
            assert!(
                range.into_iter().all(|at| (drawn[at] - weights[at]).abs() <= 2.0 * total / DRAWS as f32)
            );
        }
        assert!(Shares::new([0.0; 3].into_iter()).draw(0..3, 0.5).is_none());
    }
}
