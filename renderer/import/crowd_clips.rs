//! Bakes clips from an animated model or from numbered OBJ files, and keeps them until their files change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Mat3, Vec3};

use super::assets::Assets;
use super::gltf::{Playing, Selection};
use super::input::{self, extension};
use super::source_files::FileRole;
use super::{Result, obj};
use crate::scene::crowds::{Clip, ClipBuilder, MAX_FRAMES};
use crate::scene::motion::{Controls, Track};
use crate::scene::{Mesh, SceneBuilder, Shading, View};

/// What to bake.
#[derive(Clone, Copy, Debug)]
pub struct ClipRequest<'a> {
    /// A run of `#` in the file's name stands for the number of a frame.
    pub path: &'a str,
    pub animation: Option<&'a str>,
    pub frames_per_s: f32,
    pub clip_from_model: Mat3,
}

impl ClipRequest<'_> {
    /// The clip, and the model whose materials its slots stand for.
    pub fn load(
        &self,
        folder: &Path,
        shading: Shading,
        assets: &mut Assets,
    ) -> Result<(Arc<Clip>, SceneBuilder)> {
        let frames = numbered_files(folder, self.path, assets)?;
        let stamps = Vec::from_iter(frames.iter().map(|path| assets.files.note(path, FileRole::Model)));
        let path = frames.first().cloned().map_or_else(|| input::locate(folder, self.path), Ok)?;
        let named = |cause: String| format!("{}: {cause}", path.display());
        if frames.is_empty() && extension(&path) == "obj" {
            return Err(named("one OBJ file has no animation; name a sequence, as in `walk_###.obj`".into()));
        }
        let playing = self.animation.map_or(Playing::All, Playing::Preferring);
        let model = assets
            .model(&path, shading, Selection { playing, ..Selection::default() })
            .map_err(|cause| cause.to_string())?;
        let piece = model.draft.bodies.iter().flat_map(|body| &body.pieces).next();
        let shape = piece.ok_or_else(|| named("it has no triangles".into()))?.shape.clone();

        // A model that was read again has other shapes. The clip keeps this one, so no other gets its address.
        let request = format!("clip {self:?} {stamps:?} {:p}", Arc::as_ptr(&shape));
        let (clip, _) = assets.keep(request, || {
            let clip = if frames.is_empty() {
                self.sample(model.clone()).map_err(named)
            } else {
                self.read_frames(&frames, &model)
            };
            clip.map(|clip| (Arc::new(clip), shape))
        })?;
        Ok((clip, model))
    }

    /// Poses a model at even steps through its longest animation, just as an object of the scene is posed.
    fn sample(&self, model: SceneBuilder) -> Result<Clip> {
        let weights = model.draft.bodies.iter().filter_map(|body| body.weight_track.as_ref());
        let tracks = model.draft.nodes.iter().flat_map(|node| node.all_tracks()).chain(weights);
        let duration_s = tracks.map(Track::duration_s).fold(0.0, f32::max);
        let scene = model.build();
        if duration_s <= 0.0 || scene.objects.is_empty() {
            return Err("it has no animation that moves a mesh".into());
        }
        // Rounding must not add a step to a clip whose keys lie on the frames.
        let steps = (duration_s * self.frames_per_s - 1e-3).ceil().max(1.0);
        if steps > MAX_FRAMES as f32 {
            return Err(format!(
                "its {duration_s} s are {steps} frames; the limit is {MAX_FRAMES}, so lower `frame_rate`"
            ));
        }
        let poses_at = |time_s: f32| scene.pose(time_s, &Controls::default(), &View::at_origin()).objects;
        let mut mesh: Mesh = scene.mesh.clone();
        for (object, pose) in scene.objects.iter().zip(poses_at(0.0)) {
            let first = mesh.positions.len() as u32;
            mesh.positions.extend(&object.mesh.positions);
            mesh.uvs.extend(&object.mesh.uvs);
            mesh.add_extras(object.mesh.positions.len(), object.mesh.extras.iter().copied());
            mesh.materials.extend(&object.mesh.materials);
            mesh.triangles.extend(object.mesh.triangles.iter().map(|&[a, b, c]| {
                if object.is_mirrored(a, &pose) { [a, c, b] } else { [a, b, c] }.map(|at| first + at)
            }));
        }
        let mut builder = ClipBuilder::of(mesh)?;
        for step in 0..=steps as u32 {
            // At its very end a loop is already back at its start.
            let poses = poses_at((duration_s * (step as f32 / steps)).min(duration_s.next_down()));
            let still = scene.mesh.positions.iter().copied().zip(scene.mesh.normals.iter().copied());
            let moving = scene.objects.iter().zip(&poses).flat_map(|(object, pose)| {
                (0..object.mesh.positions.len() as u32)
                    .map(move |vertex| (object.position(vertex, pose), object.normal(vertex, pose)))
            });
            let upright = |(position, normal): (Vec3, Vec3)| {
                (self.clip_from_model * (position + scene.origin.as_vec3()), self.clip_from_model * normal)
            };
            builder.add(&Vec::from_iter(still.chain(moving).map(upright)))?;
        }
        builder.finish(duration_s)
    }

    /// `first` is the first of the files as a model.
    fn read_frames(&self, paths: &[PathBuf], first: &SceneBuilder) -> Result<Clip> {
        let (mut sequence, mut builder) = (obj::Sequence::new(first), ClipBuilder::default());
        for path in paths {
            let mut add = || {
                let mut shapes = sequence.read(path)?;
                for (shape, _) in &mut shapes {
                    let vectors = shape.positions.iter_mut().chain(&mut shape.normals);
                    vectors.for_each(|vector| *vector = self.clip_from_model * *vector);
                }
                builder.add_shapes(&shapes)
            };
            add().map_err(|cause| format!("{}: {cause}", path.display()))?;
        }
        builder.close_loop();
        let clip = builder.finish(paths.len() as f32 / self.frames_per_s);
        clip.map_err(|cause| format!("{}: {cause}", paths[0].display()))
    }
}

/// The frames that a path with `#` means, in order, or none for any other path. The places where a frame
/// may yet turn up are watched.
fn numbered_files(folder: &Path, pattern: &str, assets: &mut Assets) -> Result<Vec<PathBuf>> {
    let (parent, name) = pattern.split_at(pattern.rfind(['/', '\\']).map_or(0, |at| at + 1));
    let Some((prefix, rest)) = name.split_once('#').filter(|_| extension(Path::new(name)) == "obj") else {
        return Ok(Vec::new());
    };
    let (folder, suffix) = (input::locate(folder, parent)?, rest.trim_start_matches('#'));
    let digits = name.len() - prefix.len() - suffix.len();
    let path_of = |number: u64| folder.join(format!("{prefix}{number:0digits$}{suffix}"));
    let named = |cause: String| format!("{}: {cause}", folder.join(name).display());
    let mut found = BTreeMap::new();
    for entry in std::fs::read_dir(folder.join(".")).into_iter().flatten().flatten() {
        let own = entry.file_name().to_string_lossy().to_lowercase();
        let middle =
            own.strip_prefix(&prefix.to_lowercase()).and_then(|it| it.strip_suffix(&suffix.to_lowercase()));
        let number = middle.filter(|it| it.bytes().all(|byte| byte.is_ascii_digit())).map(str::parse::<u32>);
        let Some(Ok(number)) = number else { continue };
        if found.insert(u64::from(number), folder.join(entry.file_name())).is_some() {
            return Err(named(format!("two files have the number {number}")));
        } else if found.len() > MAX_FRAMES {
            return Err(named(format!("it has over {MAX_FRAMES} frames, which is the limit")));
        }
    }
    let first = found.keys().next().copied().unwrap_or(1);
    let missing = (first..).find(|number| !found.contains_key(number)).unwrap_or(first);
    for number in first.checked_sub(1).into_iter().chain([missing]) {
        assets.files.note(&path_of(number), FileRole::Model);
    }
    match found.len() {
        0 => Err(named("no file has that name with a number in it".into())),
        1 => Err(named("only one file has that name, and an animation needs two".into())),
        count if count as u64 > missing - first => Err(named(format!("frame {missing} is missing"))),
        _ => Ok(found.into_values().collect()),
    }
}
