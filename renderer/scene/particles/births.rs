//! When particles are born, and so which are alive at a scene time.

use super::Emitter;
use crate::schema::declare;

declare! {
    /// When something is active.
    #[derive(Copy)]
    pub struct Timing {
        /// How long it goes on after each start.
        "duration" duration_s: f32 = f32::INFINITY, PERIOD, absence: Means("for ever");
        /// The time from one start to the next.
        "repeat" repeat_s: f32, PERIOD, absence: Means("never");
    } also {
        /// Without one it starts at 0, but what never ends has always been going.
        start_s: Option<f32>;
    }
}

impl Timing {
    /// For a part of an effect, whose own start is its delay.
    pub(crate) fn within(self, start_s: Option<f32>, repeat_s: f32) -> Self {
        Self {
            start_s: start_s.into_iter().chain(self.start_s).reduce(|start_s, delay_s| start_s + delay_s),
            repeat_s: if repeat_s > 0.0 { repeat_s } else { self.repeat_s },
            ..self
        }
    }

    /// How much of its duration has passed, from 0 to 1, if it is active.
    pub(crate) fn share_at(&self, time_s: f32) -> Option<f32> {
        let since_s = time_s - self.start_s.unwrap_or(0.0);
        if self.duration_s.is_infinite() {
            return (self.start_s.is_none() || since_s >= 0.0).then_some(0.0);
        }
        let age_s = if self.repeat_s > 0.0 { since_s % self.repeat_s } else { since_s };
        (since_s >= 0.0 && age_s < self.duration_s).then_some(age_s / self.duration_s)
    }
}

/// Births at even steps, in rounds that may repeat. A burst is a sequence whose step is 0.
#[derive(Clone, Copy, Debug)]
pub struct BirthSequence {
    /// Tells an emitter's sequences apart.
    pub number: u32,
    start_s: f64,
    /// The numbers of a round's first and last birth. Either may be infinite if it does not repeat.
    first: f64,
    last: f64,
    step_s: f64,
    repeat_s: f64,
    /// The longest.
    life_s: f64,
}

/// Particles of one round, from the oldest on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    /// Of the first. It counts through all rounds of the sequence.
    pub serial: i64,
    pub count: u32,
    pub age_s: f32,
    /// Each is this much younger than the last.
    pub step_s: f32,
}

impl Emitter {
    /// Its burst and its stream, as far as it has them.
    pub(crate) fn trains(&self) -> impl Iterator<Item = BirthSequence> + use<> {
        let Timing { start_s, duration_s, repeat_s } = self.timing;
        let burst = BirthSequence {
            number: 0,
            start_s: start_s.unwrap_or(0.0).into(),
            first: 0.0,
            last: f64::from(self.burst) - 1.0,
            step_s: 0.0,
            repeat_s: repeat_s.into(),
            life_s: self.life_s[1].into(),
        };
        let stream = BirthSequence { number: 1, step_s: f64::from(self.rate_hz).recip(), ..burst };
        let stream = if duration_s.is_infinite() {
            let first = if start_s.is_some() { 0.0 } else { f64::NEG_INFINITY };
            BirthSequence { first, last: f64::INFINITY, repeat_s: 0.0, ..stream }
        } else {
            let round_s = if repeat_s > 0.0 { duration_s.min(repeat_s) } else { duration_s };
            // Multiplied as `f32`, so that 10 a second for 0.3 s are three and not a little more.
            BirthSequence { last: f64::from((round_s * self.rate_hz).ceil()) - 1.0, ..stream }
        };
        let all = [(self.burst > 0, burst), (self.rate_hz > 0.0 && stream.last >= 0.0, stream)];
        all.into_iter().filter_map(|(exists, train)| exists.then_some(train))
    }
}

impl BirthSequence {
    /// No more than this many are ever younger than the longest life.
    pub fn most_alive(&self) -> u64 {
        let in_round = self.last - self.first + 1.0;
        let born_within = |span_s: f64| {
            if self.step_s > 0.0 { in_round.min((span_s / self.step_s).floor() + 2.0) } else { in_round }
        };
        let most = match self.repeat_s > 0.0 {
            true => {
                let rounds = (self.life_s / self.repeat_s).floor();
                rounds * in_round + born_within(self.life_s - rounds * self.repeat_s)
            }
            false => born_within(self.life_s),
        };
        most as u64
    }

    /// The particles that are younger than the longest life, from the oldest on.
    pub fn runs(self, time_s: f32) -> impl Iterator<Item = Run> {
        let since_s = f64::from(time_s) - self.start_s;
        let (latest, earlier) = match self.repeat_s > 0.0 {
            true => ((since_s / self.repeat_s).floor(), (self.life_s / self.repeat_s) as u32 + 1),
            false => (0.0, 0),
        };
        let rounds = (0..=earlier).rev().map(move |back| latest - f64::from(back));
        // At a time so late that its rounding is longer than a life, the sums above mean nothing.
        let mut room = self.most_alive() as f64;
        rounds.filter(|&round| round >= 0.0).filter_map(move |round| {
            let round_s = since_s - round * self.repeat_s;
            let [oldest, youngest] = match self.step_s > 0.0 {
                true => [
                    self.first.max(((round_s - self.life_s) / self.step_s).floor() + 1.0),
                    self.last.min((round_s / self.step_s).floor()),
                ],
                false if (0.0..self.life_s).contains(&round_s) => [self.first, self.last],
                false => return None,
            };
            let count = (youngest - oldest + 1.0).clamp(0.0, room);
            room -= count;
            let before = if round > 0.0 { round * (self.last + 1.0) } else { 0.0 };
            (count > 0.0).then_some(Run {
                serial: (before + oldest) as i64,
                count: count as u32,
                age_s: (round_s - oldest * self.step_s) as f32,
                step_s: self.step_s.min(self.life_s) as f32,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Serial numbers and ages in milliseconds.
    fn alive(emitter: &Emitter, time_s: f32) -> Vec<(i64, i32)> {
        let each = |run: Run| {
            let age_ms = move |at: u32| (1e3 * (run.age_s - at as f32 * run.step_s)).round() as i32;
            (0..run.count).map(move |at| (run.serial + i64::from(at), age_ms(at)))
        };
        emitter.trains().flat_map(|train| train.runs(time_s)).flat_map(each).collect()
    }

    #[test]
    fn a_stream_with_no_start_has_always_been_going() {
        let mut emitter = Emitter { rate_hz: 2.0, ..Emitter::default() };
        assert_eq!(alive(&emitter, 0.25), [(-1, 750), (0, 250)]);
        assert_eq!(alive(&emitter, 86_000.25), [(171_999, 750), (172_000, 250)]);
        emitter.timing.start_s = Some(0.0);
        assert_eq!(alive(&emitter, 0.25), [(0, 250)]);
        assert_eq!(alive(&emitter, -0.25), []);
    }

    #[test]
    fn rounds_overlap_and_number_their_particles_through() {
        let timing = Timing { start_s: Some(1.0), duration_s: 0.5, repeat_s: 2.0 };
        let stream = Emitter { rate_hz: 4.0, life_s: [2.5; 2], timing, ..Emitter::default() };
        assert_eq!(alive(&stream, 0.9), []);
        assert_eq!(alive(&stream, 3.6), [(1, 2350), (2, 600), (3, 350)]);
        let bursts = Emitter { rate_hz: 0.0, burst: 2, ..stream };
        assert_eq!(alive(&bursts, 3.25), [(0, 2250), (1, 2250), (2, 250), (3, 250)]);
        assert_eq!(alive(&bursts, 3.5), [(2, 500), (3, 500)]);
    }

    #[test]
    fn the_room_that_is_kept_holds_every_birth_within_a_life() {
        for (duration_s, repeat_s, life_s) in
            [(0.55, 0.7, 3.1), (0.7, 0.7, 1.4), (0.1, 2.0, 0.5), (0.33, 0.4, 0.39)]
        {
            let timing = Timing { start_s: None, duration_s, repeat_s };
            let emitter = Emitter { rate_hz: 23.0, life_s: [life_s; 2], timing, ..Emitter::default() };
            let in_round = (23.0 * duration_s).ceil() as u16;
            let births = (0..40_u16).flat_map(|round| {
                (0..in_round).map(move |at| f64::from(round) * f64::from(repeat_s) + f64::from(at) / 23.0)
            });
            for time_s in (0..1000_u16).map(|step| 0.0031 + f32::from(step) * 0.01013) {
                let is_alive = |birth_s: &f64| (0.0..life_s.into()).contains(&(f64::from(time_s) - birth_s));
                assert_eq!(alive(&emitter, time_s).len(), births.clone().filter(is_alive).count());
            }
            assert!(alive(&emitter, f32::MAX).len() as u64 <= emitter.most_quads());
        }
    }
}
