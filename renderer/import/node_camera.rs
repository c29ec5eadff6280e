//! Turns a camera on a model's node into a camera of the scene.

use glam::DAffine3;

use super::Result;
use crate::scene::motion::{Draft, Track};
use crate::scene::{Camera, CameraKey, SceneBuilder, View};

/// An animated camera becomes a path with a key for each frame of `render`, for up to ten minutes.
/// A longer one has its keys further apart.
const CAMERA_KEYS_PER_S: f32 = 60.0;
const MAX_CAMERA_KEYS: f32 = 36_000.0;

/// `lens` is its view in the coordinates of the node that is at `place` in the draft.
pub fn add(scene: &mut SceneBuilder, name: &str, place: usize, lens: View) -> Result<()> {
    let keys = camera_keys(&mut scene.draft, place, lens)?;
    scene.camera_under_free_name(Camera { name: name.into(), keys, loops: true, cues: Vec::new() });
    Ok(())
}

/// One key if nothing moves the node, and otherwise a loop of the longest animation that does.
fn camera_keys(draft: &mut Draft, place: usize, lens: View) -> Result<Vec<CameraKey>> {
    let chain: Vec<_> = std::iter::successors(Some(place), |&node| draft.nodes[node].parent.node).collect();
    let tracks = chain.iter().flat_map(|&node| draft.nodes[node].all_tracks());
    let duration_s = tracks.map(Track::duration_s).fold(0.0, f32::max);
    let steps = (duration_s * CAMERA_KEYS_PER_S).ceil().min(MAX_CAMERA_KEYS) as u32;
    // Counting each node of the chain bounds the time that this takes, as well as the memory.
    draft.reserve_numbers(
        (u64::from(steps) + 1) * (chain.len() * size_of::<CameraKey>() / size_of::<f32>()) as u64,
    )?;
    let key = |step: u32| {
        let time_s = duration_s * (step as f32 / steps.max(1) as f32);
        // At its very end a loop is already back at its start.
        let sampled_s = time_s.min(duration_s.next_down()).max(0.0);
        let nodes = chain.iter().rev().map(|&node| &draft.nodes[node]);
        let model_from_node = nodes
            .map(|node| node.parent.node_from_anchor * node.local(sampled_s))
            .fold(DAffine3::IDENTITY, |outer, inner| outer * inner);
        // A camera ignores the scale of its node.
        let View { position, rotation, .. } = lens.moved(model_from_node);
        CameraKey { time_s, view: View { position, rotation, ..lens } }
    };
    Ok((0..=steps).map(key).collect())
}
