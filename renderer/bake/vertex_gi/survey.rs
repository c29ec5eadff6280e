//! Keeps the answers to the millions of small questions that cutting and placing sites ask of the geometry,
//! so that after an edit only those that the edit can reach are traced again.
//!
//! A survey lists the triangles that it was made from, so it knows which places have changed since. An answer
//! that is taken over is the one that tracing would give, unless the edit swapped the order of two triangles
//! that lie in each other, between which a ray's choice is arbitrary anyway.

use std::ops::Range;
use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fingerprint::hash_words;
use crate::Cache;
use crate::scene::Bounds;
use crate::trace::Bvh;

/// How many questions to put at once. An edit shifts the ends of such a list, and loses the batches there.
pub const QUESTIONS_AT_ONCE: usize = 8192;
/// Lists of triangles and of questions are cut after each item whose hash is a multiple of these. Unlike cuts
/// at even steps, those stay where they are when items come or go before them.
const USUAL_RUN: u64 = 32;
const USUAL_BATCH: u64 = 64;

/// Triangles that follow and touch each other.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Run {
    key: u64,
    min: Vec3,
    max: Vec3,
}

/// Questions that follow each other. Only their hash is kept.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Batch {
    key: u64,
    length: u64,
}

#[derive(Default)]
struct Record {
    runs: Vec<Run>,
    batches: Vec<Batch>,
    /// A byte for each question of each batch.
    answers: Vec<u8>,
}

pub struct Survey {
    /// Around the runs that only one of the two scenes has.
    changes: Bvh,
    earlier_batches: FxHashMap<u64, Range<usize>>,
    earlier_answers: Vec<u8>,
    record: Mutex<Record>,
}

impl Survey {
    /// Follows the survey that is kept under `entry`. `triangles` has each triangle's box and hash.
    pub fn new(cache: &Cache, entry: &str, triangles: &[(Bounds, u64)]) -> Self {
        let earlier = cache.get(entry).and_then(|bytes| Record::from_bytes(&bytes)).unwrap_or_default();
        let run = |members: &[(Bounds, u64)]| {
            let Bounds { min, max } =
                Bounds::around(members.iter().flat_map(|(around, _)| [around.min, around.max]));
            Run { key: hash_list(members.iter().map(|&(_, hash)| hash)), min, max }
        };
        let runs: Vec<Run> = triangles
            .chunk_by(|a, b| !a.1.is_multiple_of(USUAL_RUN) && a.0.overlaps(&b.0))
            .map(run)
            .collect();
        let mut changes = Vec::new();
        for (these, others) in [(&runs, &earlier.runs), (&earlier.runs, &runs)] {
            let others: FxHashSet<u64> = others.iter().map(|run| run.key).collect();
            let changed =
                these.iter().filter(|run| !earlier.batches.is_empty() && !others.contains(&run.key));
            changes.extend(changed.map(|&Run { min, max, .. }| Bounds { min, max }));
        }
        let mut end = 0;
        let place = |batch: &Batch| {
            end += batch.length as usize;
            (batch.key, end - batch.length as usize..end)
        };
        Self {
            changes: Bvh::new(changes.into_iter()).0,
            earlier_batches: earlier.batches.iter().map(place).collect(),
            earlier_answers: earlier.answers,
            record: Mutex::new(Record { runs, ..Record::default() }),
        }
    }

    /// What `answer` gives for each question, or gave before if that `still_holds`.
    /// `hash` has to cover all that `answer` depends on, other than the scene.
    pub fn ask<Q>(
        &self,
        questions: &[Q],
        hash: impl Fn(&Q) -> u64,
        still_holds: impl Fn(&Q, u8) -> bool,
        mut answer: impl FnMut(&Q) -> u8,
    ) -> Vec<u8> {
        let hashes: Vec<u64> = questions.iter().map(hash).collect();
        let (mut batches, mut answers) = (Vec::new(), Vec::with_capacity(questions.len()));
        for hashes in hashes.split_inclusive(|hash| hash.is_multiple_of(USUAL_BATCH)) {
            let key = hash_list(hashes.iter().copied());
            let earlier =
                self.earlier_batches.get(&key).map_or(&[][..], |at| &self.earlier_answers[at.clone()]);
            for (index, question) in questions[answers.len()..][..hashes.len()].iter().enumerate() {
                let earlier = earlier.get(index).copied().filter(|&earlier| still_holds(question, earlier));
                answers.push(earlier.unwrap_or_else(|| answer(question)));
            }
            batches.push(Batch { key, length: hashes.len() as u64 });
        }
        if let Ok(mut record) = self.record.lock() {
            record.batches.extend(batches);
            record.answers.extend(&answers);
        }
        answers
    }

    /// Whether the edit left everything within `margin_m` of the box around `points` alone.
    #[inline]
    pub fn is_same_around<const N: usize>(&self, points: [Vec3; N], margin_m: f32) -> bool {
        let (Bounds { min, max }, mut is_same) = (Bounds::around(points), true);
        self.changes.within(&Bounds { min: min - margin_m, max: max + margin_m }, |_| is_same = false);
        is_same
    }

    /// Whether the edit left everything along an endless ray alone.
    pub fn is_same_along(&self, origin: Vec3, direction: Vec3) -> bool {
        let mut is_same = true;
        self.changes.along(origin, direction, f32::INFINITY, |_, _| {
            is_same = false;
            -1.0
        });
        is_same
    }

    /// Keeps what was asked of this scene for the next.
    pub fn store(self, cache: &Cache, entry: &str) {
        if let Ok(record) = self.record.into_inner() {
            cache.put(entry, &record.to_bytes());
        }
    }
}

impl Record {
    fn to_bytes(&self) -> Vec<u8> {
        let counts = [self.runs.len() as u32, self.batches.len() as u32];
        let parts: [&[u8]; 4] = [
            bytemuck::cast_slice(&counts),
            bytemuck::cast_slice(&self.runs),
            bytemuck::cast_slice(&self.batches),
            &self.answers,
        ];
        parts.concat()
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (counts, rest) = bytes.split_first_chunk::<8>()?;
        let [runs, batches] = bytemuck::cast::<_, [u32; 2]>(*counts);
        let (runs, rest) = rest.split_at_checked(runs as usize * size_of::<Run>())?;
        let (batches, answers) = rest.split_at_checked(batches as usize * size_of::<Batch>())?;
        let batches: Vec<Batch> = bytemuck::pod_collect_to_vec(batches);
        let asked = batches.iter().try_fold(0_u64, |sum, batch| sum.checked_add(batch.length))?;
        (asked == answers.len() as u64).then(|| Self {
            runs: bytemuck::pod_collect_to_vec(runs),
            batches,
            answers: answers.to_vec(),
        })
    }
}

fn hash_list(hashes: impl Iterator<Item = u64>) -> u64 {
    hashes.fold(0, |list, item| hash_words(&bytemuck::cast::<_, [u32; 2]>(list.rotate_left(1) ^ item)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_questions_and_those_near_an_edit_are_asked_again() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path());
        let point = |place: u32| Vec3::X * place as f32;
        let asked = |props: &[u32], questions: Range<u32>| {
            let prop = |&place: &u32| (Bounds::around([point(place)]), hash_words(&[place]));
            let survey = Survey::new(&cache, "survey", &props.iter().map(prop).collect::<Vec<_>>());
            let (questions, mut asked): (Vec<u32>, _) = (questions.collect(), Vec::new());
            let still_holds = |&place: &u32, _| survey.is_same_around([point(place)], 0.5);
            let answers = survey.ask(
                &questions,
                |&place| hash_words(&[place]),
                still_holds,
                |place| {
                    asked.push(*place);
                    props.contains(place).into()
                },
            );
            assert!(questions.iter().map(|place| u8::from(props.contains(place))).eq(answers));
            survey.store(&cache, "survey");
            asked
        };
        assert_eq!(asked(&[10, 3000], 5..5000).len(), 4995);
        assert!(asked(&[10, 3000], 5..5000).is_empty());
        assert_eq!(asked(&[10, 3001], 5..5000), [3000, 3001]);
        assert!((5..500).contains(&asked(&[10, 3001], 0..5000).len()));
        cache.put("survey", b"not a survey");
        assert_eq!(asked(&[10, 3001], 0..5000).len(), 5000);
    }
}
