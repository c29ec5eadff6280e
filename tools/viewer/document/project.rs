//! Keeps a scene loaded in the background as its document and its files change.
//!
//! Files are polled. That costs microseconds, and unlike change events it works on network drives,
//! through links and renames, and for files that do not exist yet.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use conelight::{Error, ModelLight, Opened, Result, SceneInfo, SceneLoader, SceneQuery, Stamp};

use super::{Document, FileProblem};

/// A file is read once it has not changed for this long, which outlasts the gaps in most writes.
const POLL: Duration = Duration::from_millis(50);

/// A scene with all that the viewer derives from it.
pub struct Level {
    pub query: SceneQuery,
    pub info: SceneInfo,
    pub model_lights: Vec<ModelLight>,
    pub materials: BTreeMap<String, bool>,
    pub profiles: BTreeMap<String, Arc<conelight::Profile>>,
}

pub enum LoadEvent {
    Loading,
    /// With the time at which a change of its files was noticed, if that was the cause.
    Loaded(Box<Level>, Option<Instant>),
    Failed(Error),
}

#[derive(Clone)]
pub struct Project {
    document: Arc<Mutex<Document>>,
    news: Rc<Receiver<LoadEvent>>,
    worker: Thread,
}

impl Project {
    pub fn open(source: &Path) -> Self {
        let document = Arc::new(Mutex::new(Document::new(source)));
        let (sender, news) = mpsc::channel();
        let shared = Arc::downgrade(&document);
        let loader = crate::flags::loader();
        let worker = thread::spawn(move || Worker { loader, ..Worker::default() }.run(&shared, &sender))
            .thread()
            .clone();
        Self { document, news: Rc::new(news), worker }
    }

    pub fn document(&self) -> MutexGuard<'_, Document> {
        lock(&self.document)
    }

    /// Has the edits since `revision` loaded now, and not at the next poll.
    pub fn hurry(&self, revision: u64) {
        if self.document().revision() != revision {
            self.worker.unpark();
        }
    }

    pub fn news(&self) -> impl Iterator<Item = LoadEvent> {
        self.news.try_iter()
    }

    /// The outcome of the first load, if it comes within this time.
    pub fn first_level(&self, patience: Duration) -> Option<Result<Level>> {
        loop {
            return match self.news.recv_timeout(patience) {
                Ok(LoadEvent::Loading) => continue,
                Ok(LoadEvent::Loaded(level, _)) => Some(Ok(*level)),
                Ok(LoadEvent::Failed(error)) => Some(Err(error)),
                Err(mpsc::RecvTimeoutError::Timeout) => None,
                Err(_) => Some(Err(Error::file(self.document().source(), "loading it stopped unexpectedly"))),
            };
        }
    }
}

fn lock(document: &Mutex<Document>) -> MutexGuard<'_, Document> {
    document.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
struct Worker {
    loader: SceneLoader,
    scene_file: Option<Stamp>,
    /// That of the document at the last attempt.
    revision: Option<u64>,
    query: Option<SceneQuery>,
}

impl Worker {
    /// Ends with its project.
    fn run(mut self, document: &Weak<Mutex<Document>>, news: &Sender<LoadEvent>) -> Option<()> {
        loop {
            let document = document.upgrade()?;
            let noticed = Instant::now();
            let file_has_changed = self.refresh(&document);
            let files = self.loader.files().into_iter();
            let models_have_changed = has_changed(&Vec::from_iter(files.map(|file| file.stamp)));
            let (revision, trouble) = {
                let document = lock(&document);
                (document.revision(), document.trouble.clone())
            };
            if let (None, Some(FileProblem::Unreadable(cause))) = (self.revision, trouble) {
                return news.send(LoadEvent::Failed(Error::Input(cause))).ok();
            }
            if models_have_changed || self.revision != Some(revision) {
                let noticed = (file_has_changed || models_have_changed).then_some(noticed);
                news.send(LoadEvent::Loading).ok()?;
                let level = self.load(&document);
                news.send(
                    level.map_or_else(LoadEvent::Failed, |level| LoadEvent::Loaded(level.into(), noticed)),
                )
                .ok()?;
            } else {
                thread::park_timeout(POLL);
            }
        }
    }

    /// Returns whether the scene file has changed.
    fn refresh(&mut self, document: &Mutex<Document>) -> bool {
        let source = lock(document).source().to_owned();
        if !SceneLoader::is_scene_file(&source) || self.scene_file == Some(Stamp::of(&source)) {
            return false;
        }
        has_changed(self.scene_file.as_slice());
        self.scene_file = Some(Stamp::of(&source));
        lock(document).refresh();
        true
    }

    fn load(&mut self, document: &Mutex<Document>) -> Result<Level> {
        let (source, text) = {
            let document = lock(document);
            self.revision = Some(document.revision());
            let has_own_text = document.is_file() || document.is_edited();
            (document.source().to_owned(), has_own_text.then(|| document.text().to_owned()))
        };
        let Opened { scene, model_lights, materials, profiles, .. } = match text {
            Some(text) => self.loader.load(&source, &text)?,
            // Opened as every other command opens it, so that it finds the same bake.
            None => {
                let (opened, text) = self.loader.load_bare(&source)?;
                lock(document).stand_in(&text);
                opened
            }
        };
        let (info, scene) = (scene.info(), Arc::new(scene));
        let kept = SceneQuery::new(scene.clone(), self.query.as_ref());
        Ok(Level {
            query: SceneQuery::new(scene, Some(self.query.insert(kept))),
            info,
            model_lights,
            materials,
            profiles,
        })
    }
}

/// If any of the files has changed, this first waits until they have come to rest.
fn has_changed(stamps: &[Stamp]) -> bool {
    let now = || stamps.iter().map(Stamp::renewed).collect::<Vec<_>>();
    let mut last = now();
    let has_changed = last != stamps;
    while has_changed && {
        thread::sleep(POLL);
        std::mem::replace(&mut last, now()) != last
    } {}
    has_changed
}

/// Gives a message whenever a file under the folder has changed.
pub fn watch(folder: PathBuf) -> Receiver<()> {
    fn stamps(path: &Path) -> Vec<Stamp> {
        match std::fs::read_dir(path) {
            Ok(entries) => entries.flatten().flat_map(|entry| stamps(&entry.path())).collect(),
            Err(_) => vec![Stamp::of(path)],
        }
    }
    let (sender, changes) = mpsc::channel();
    let mut known = stamps(&folder);
    thread::spawn(move || {
        loop {
            thread::sleep(4 * POLL);
            if has_changed(&known) {
                known = stamps(&folder);
                if sender.send(()).is_err() {
                    return;
                }
            }
        }
    });
    changes
}
