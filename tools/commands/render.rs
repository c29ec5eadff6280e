//! `conelight render`

use std::path::{Path, PathBuf};

use conelight::{Camera, Error, Picture, Result, Shot};

use crate::flags::{self, DeviceFlags, PictureFlags, SettingFlags, ViewFlags};
use crate::outputs::FileUses;
use crate::{Outcome, console};

#[derive(clap::Args)]
pub struct Args {
    /// A scene file, a model or a built-in scene
    scene: PathBuf,
    #[command(flatten)]
    picture: PictureFlags,
    #[command(flatten)]
    view: ViewFlags,
    /// Frames to draw, 1/60 s apart; the last is saved
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Go on from --time, and save this many numbered pictures a second; the number replaces #### in FILE
    #[arg(long, value_name = "N", requires = "file", value_parser = clap::value_parser!(u32).range(1..=1000))]
    fps: Option<u32>,
    /// The scene time of the last numbered picture [default: the end of the path]
    #[arg(long, value_name = "T", requires = "fps", value_parser = flags::not_negative)]
    until: Option<f32>,
    /// Also save an intermediate image of the last frame; a wrong name lists them
    #[arg(long, value_name = "NAME=FILE")]
    save: Vec<String>,
    /// Also write the last frame to a RenderDoc capture
    #[arg(long, value_name = "FILE")]
    capture: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    device: DeviceFlags,
}

pub fn run(args: Args) -> Result<Outcome> {
    if args.fps.is_some() {
        args.picture.make_folder()?;
    }
    let (file, output) = args.picture.destination(&args.scene)?;
    let intermediates = args.save.iter().map(|text| name_and_file(text)).collect::<Result<Vec<_>>>()?;
    let (scene, settings, files) = flags::open_scene(&args.scene, |scene| args.settings.settings(scene))?;
    let camera = scene.camera(args.view.camera.as_deref())?.clone();
    let film = Film::new(&args, &camera)?;
    let mut uses = FileUses::of_scene(&files);
    uses.add_shaders();
    film.add_outputs(&file, &mut uses)?;
    for (name, file) in &intermediates {
        uses.add_output(file.as_ref(), format!("--save {name}"))?;
    }
    args.capture.iter().try_for_each(|file| uses.add_output(file, "--capture"))?;
    let gpu = args.device.open(args.capture.is_some())?;
    let mut renderer = flags::renderer(&gpu, scene, settings)?;
    console::with_progress("rendering", |progress| {
        let (first, last) = (1 - i64::from(args.frames), film.last_frame());
        (first..=last).try_for_each(|frame| {
            progress((frame - first) as f32 / (1 + last - first) as f32);
            let step_s = if frame > 0 { film.step_s } else { Shot::STEP_S };
            let time_s = (args.picture.time + frame as f32 * step_s).max(0.0);
            let mut shot = Shot::new(camera.at(time_s), args.view.size(), output).at(time_s);
            shot.elapsed_s = step_s;
            renderer.follow(&camera, time_s)?;
            match args.capture.as_ref().filter(|_| frame == last) {
                Some(file) => renderer.capture(&shot, file).map(|()| console::print(file.display()))?,
                None => renderer.draw(&shot)?,
            }
            let Some(file) = film.file_of(frame, &file) else { return Ok(()) };
            renderer.picture()?.save(&file).map(|()| console::print(file.display()))
        })
    })?;
    for (name, file) in intermediates {
        renderer.intermediate(name)?.save(file)?;
        console::print(file);
    }
    console::warn(renderer.take_warnings());
    drop(renderer);
    Ok(console::validation_outcome(&gpu))
}

/// Which frames are saved. They are counted from the one at `--time`.
struct Film {
    /// `None` for a single picture.
    last_number: Option<u32>,
    /// Frames stay at most 1/60 s apart, so that light follows motion as it does at any other rate.
    frames_per_picture: u32,
    step_s: f32,
}

impl Film {
    /// Nine hours at 30 a second. It bounds the time that checking their files takes.
    const MAX_PICTURES: u32 = 1_000_000;

    fn new(args: &Args, camera: &Camera) -> Result<Self> {
        let Some(fps) = args.fps else {
            return Ok(Self { last_number: None, frames_per_picture: 1, step_s: Shot::STEP_S });
        };
        let (start_s, end_s) = (args.picture.time, args.until.unwrap_or(camera.duration_s()));
        if end_s <= start_s {
            return Err(Error::Input(format!(
                "nothing lies between {start_s} s and {end_s} s; give a path as --camera, or a later --until"
            )));
        }
        let frames_per_picture = (Shot::STEP_S.recip().round() as u32).div_ceil(fps);
        // The last picture is at the end or just after it, whatever rounding does to a whole number.
        let last_number = ((end_s - start_s) * fps as f32 - 0.01).ceil() as u32;
        if last_number >= Self::MAX_PICTURES {
            return Err(Error::Input(format!(
                "that is over {} pictures, which is the limit; give an earlier --until",
                Self::MAX_PICTURES
            )));
        }
        let step_s = ((fps * frames_per_picture) as f32).recip();
        Ok(Self { last_number: Some(last_number), frames_per_picture, step_s })
    }

    fn add_outputs(&self, pattern: &Path, uses: &mut FileUses) -> Result<()> {
        let Some(last) = self.last_number else { return uses.add_output(pattern, "-o") };
        (0..=u64::from(last)).try_for_each(|number| {
            uses.add_output(&numbered(pattern, number), format!("-o for picture {number}"))
        })
    }

    fn last_frame(&self) -> i64 {
        i64::from(self.last_number.unwrap_or(0)) * i64::from(self.frames_per_picture)
    }

    fn file_of(&self, frame: i64, pattern: &Path) -> Option<PathBuf> {
        let (frame, apart) = (u64::try_from(frame).ok()?, u64::from(self.frames_per_picture));
        let name =
            || if self.last_number.is_some() { numbered(pattern, frame / apart) } else { pattern.into() };
        frame.is_multiple_of(apart).then(name)
    }
}

/// Puts a number in place of the name's last run of `#`, or after the name if it has none.
fn numbered(pattern: &Path, number: u64) -> PathBuf {
    let [stem, extension] =
        [pattern.file_stem(), pattern.extension()].map(|part| part.unwrap_or_default().to_string_lossy());
    let stem = if stem.contains('#') { stem.into() } else { format!("{stem}-####") };
    let (head, tail) = stem.split_at(stem.rfind('#').map_or(0, |last| last + 1));
    let before = head.trim_end_matches('#');
    let digits = head.len() - before.len();
    pattern.with_file_name(format!("{before}{number:0digits$}{tail}.{extension}"))
}

fn name_and_file(text: &str) -> Result<(&str, &str)> {
    let (name, file) =
        text.split_once('=').ok_or_else(|| Error::Input(format!("--save takes NAME=FILE, not `{text}`")))?;
    Picture::check_destination(file)?;
    Ok((name, file))
}
