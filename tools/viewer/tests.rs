//! What no X server's tool can bring about: a slow first load, a dropped file, an end without a question.

use conelight::{Gpu, GpuOptions, Quality};

use super::*;
use crate::viewer::session::commands::Command;

/// It starts with no level, as it does when loading is slow.
fn session(source: &std::path::Path) -> Session {
    let mut options = GpuOptions::default();
    options.device = Some("llvmpipe".into());
    let overrides = Overrides::new(Quality::Low, vec![("gi.tier".into(), "off".into())]);
    let (output, cache) = (Output::Final, Cache::none());
    let start = Start { camera: None, output, flies: false, scale: 1.0, has_vsync: true, overrides, cache };
    let mut session = Session::new(&Gpu::new(&options).unwrap(), Project::open(source), None, start).unwrap();
    until(&mut session, |session| session.is_ready);
    session
}

#[track_caller]
fn until(session: &mut Session, is_done: impl Fn(&Session) -> bool) {
    let deadline = std::time::Instant::now() + Duration::from_secs(120);
    while !is_done(session) {
        assert!(std::time::Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(10));
        session.catch_up().unwrap();
    }
}

#[test]
fn a_dropped_file_opens_once_the_edits_are_dealt_with_and_edits_outlive_a_sudden_end() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["first", "second"].map(|name| {
        let (path, camera) =
            (folder.path().join(format!("{name}.toml")), "position = [1, 2, 3]\ntarget = [0, 0, 0]");
        std::fs::write(&path, format!("version = 1\n[[camera]]\nname = '{name}'\n{camera}\n")).unwrap();
        path
    });
    let mut session = session(&first);
    session.run(Command::Bookmark);
    session.run(Command::Open(folder.path().join("missing.glb")));
    until(&mut session, |session| session.notices.passing().any(|(_, text)| text.contains("missing.glb")));
    assert!(session.leaving.is_none());

    session.run(Command::Open(second));
    until(&mut session, |session| session.leaving.is_some());
    assert_eq!(session.level.info.cameras[0], "first");
    session.run(Command::Save);
    assert_eq!(session.level.info.cameras, ["second"]);
    assert_eq!(Scene::open(first).unwrap().info().cameras, ["first", "view-1"]);

    session.run(Command::Bookmark);
    drop(App::new(session, Window::default_attributes(), None));
    assert_eq!(
        Scene::open(folder.path().join("second-2.toml")).unwrap().info().cameras,
        ["second", "view-1"]
    );
}
