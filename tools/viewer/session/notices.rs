//! What the viewer tells the user. All of it goes to standard error too.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::{Duration, Instant};

use crate::console;

const MAX_SHOWN: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Note,
    Warning,
}

/// What a lasting error is about. Each stays until that part works again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    File,
    Scene,
    Settings,
    Shaders,
}

#[derive(Default)]
pub struct Notices {
    passing: Vec<(Tone, String, Instant)>,
    pub problems: BTreeMap<Subject, String>,
}

impl Notices {
    pub fn note(&mut self, text: impl Display) {
        console::note(&text);
        self.add(Tone::Note, text.to_string(), Duration::from_secs(4));
    }

    pub fn warn(&mut self, text: impl Display) {
        console::warn([&text]);
        self.add(Tone::Warning, text.to_string(), Duration::from_secs(10));
    }

    fn add(&mut self, tone: Tone, text: String, time: Duration) {
        self.passing.retain(|(_, earlier, _)| *earlier != text);
        self.passing.drain(..self.passing.len().saturating_sub(MAX_SHOWN - 1));
        self.passing.push((tone, text, Instant::now() + time));
    }

    pub fn set_problem(&mut self, part: Subject, problem: Option<impl Display>) {
        match problem.map(|problem| problem.to_string()) {
            Some(text) if self.problems.get(&part) != Some(&text) => {
                console::note(format!("error: {text}"));
                self.problems.insert(part, text);
            }
            Some(_) => {}
            None => _ = self.problems.remove(&part),
        }
    }

    /// Oldest first.
    pub fn passing(&self) -> impl Iterator<Item = (Tone, &str)> {
        self.passing.iter().filter(|(.., end)| *end > Instant::now()).map(|(tone, text, _)| (*tone, &**text))
    }
}
