//! Chooses which of a file's takes play, and samples them into tracks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use ufbx::{AnimStack, BakedAnim, BakedNode};

use super::{Result, cause_of, convert, deform, limited_allocator};
use crate::import::examples::quoted;
use crate::import::gltf::Playing;
use crate::import::limits::{self, MAX_COORDINATE_M};
use crate::scene::motion::{Draft, Interpolation, Track};

/// A blend channel's weight, from 0 to 100.
const WEIGHT_PROPERTY: &str = "DeformPercent";

/// The blend shapes' weights of each mesh that has them animated, by its index in the file.
pub type WeightTracks = FxHashMap<u32, Track>;

/// Gives the draft's nodes their tracks. Exporters key still nodes too, so a value that never changes
/// is only a pose, and leaves its node in the bake.
pub fn add_all(file: &ufbx::Scene, playing: Playing, draft: &mut Draft) -> Result<WeightTracks> {
    limits::TAKES.check(file.anim_stacks.count)?;
    let name = |(stack, index): (&AnimStack, usize)| match &*stack.element.name {
        "" => index.to_string(),
        name => name.into(),
    };
    let names = Vec::from_iter((&file.anim_stacks).into_iter().zip(0..).map(name));
    let mut player = Player::new(file, draft);
    for index in playing.order(&names)? {
        let name = &names[index];
        let plays = player.play(&file.anim_stacks[index], playing == Playing::Preferring(name));
        match plays.map_err(|cause| format!("animation {}: {cause}", quoted(name)))? {
            true => player.draft.animations.push(name.clone()),
            false => player.draft.idle_animations.push(name.clone()),
        }
    }
    Ok(player.weights)
}

struct Player<'a> {
    file: &'a ufbx::Scene,
    draft: &'a mut Draft,
    /// The meshes of each blend channel, by its element's id.
    channel_meshes: FxHashMap<u32, Vec<u32>>,
    /// The nodes that an earlier take has placed.
    posed: FxHashSet<u32>,
    weights: WeightTracks,
}

/// The part of the file's time that a take plays.
#[derive(Clone, Copy)]
struct Range {
    start_s: f64,
    period_s: f32,
}

impl<'a> Player<'a> {
    fn new(file: &'a ufbx::Scene, draft: &'a mut Draft) -> Self {
        let mut channel_meshes = FxHashMap::<_, Vec<_>>::default();
        for mesh in &file.meshes {
            for channel in deform::channels(mesh) {
                channel_meshes.entry(channel.element.element_id).or_default().push(mesh.element.typed_id);
            }
        }
        Self { file, draft, channel_meshes, posed: Default::default(), weights: Default::default() }
    }

    /// Plays it unless an earlier take moves any of the same things. One that moves nothing must be asked for.
    fn play(&mut self, stack: &AnimStack, is_asked_for: bool) -> Result<bool> {
        let options = ufbx::BakeOpts {
            temp_allocator: limited_allocator(),
            result_allocator: limited_allocator(),
            ..Default::default()
        };
        let baked = ufbx::bake_anim(self.file, &stack.anim, options).map_err(|error| cause_of(&error))?;
        // Idle takes count too, which bounds the time that sampling them takes.
        let numbers = |node: &BakedNode| {
            4 * (node.translation_keys.count + node.scale_keys.count) + 5 * node.rotation_keys.count
        };
        self.draft.reserve_numbers(baked.nodes.iter().map(numbers).sum::<usize>() as u64)?;

        let morphed = self.morph_times(&baked)?;
        let is_still =
            |node: &&BakedNode| node.constant_translation && node.constant_rotation && node.constant_scale;
        let moved = Vec::from_iter(baked.nodes.iter().filter(|node| !is_still(node)));
        let is_free = moved.iter().all(|node| !self.draft.nodes[node.typed_id as usize].moves())
            && morphed.keys().all(|mesh| !self.weights.contains_key(mesh));
        if !is_free || moved.is_empty() && morphed.is_empty() && !is_asked_for {
            return Ok(false);
        }
        let (start_s, end_s) = match stack.time_end > stack.time_begin {
            true => (stack.time_begin, stack.time_end),
            false => (baked.key_time_min, baked.key_time_max),
        };
        let range = Range { start_s, period_s: (end_s - start_s).max(0.0) as f32 };
        for node in &baked.nodes {
            if self.posed.insert(node.typed_id) || !is_still(&node) {
                self.drive(node, range)?;
            }
        }
        for (mesh, times_s) in morphed {
            let channels = Vec::from_iter(deform::channels(&self.file.meshes[mesh as usize]));
            self.draft.reserve_numbers(times_s.len() as u64 * channels.len() as u64)?;
            let weights = times_s.iter().flat_map(|&time_s| {
                channels.iter().map(move |channel| channel.evaluate_blend_weight(&stack.anim, time_s))
            });
            self.weights.insert(mesh, track(times_s.iter().copied(), weights, range)?);
        }
        Ok(true)
    }

    /// For each mesh whose weights change, the times at which any of them has a key.
    fn morph_times(&mut self, baked: &BakedAnim) -> Result<BTreeMap<u32, Vec<f64>>> {
        let mut times = BTreeMap::<_, Vec<_>>::new();
        for element in &baked.elements {
            let changing =
                element.props.iter().find(|prop| prop.name == WEIGHT_PROPERTY && !prop.constant_value);
            let (Some(prop), Some(meshes)) = (changing, self.channel_meshes.get(&element.element_id)) else {
                continue;
            };
            for &mesh in BTreeSet::from_iter(meshes) {
                self.draft.reserve_numbers(prop.keys.count as u64)?;
                times.entry(mesh).or_default().extend(prop.keys.iter().map(|key| key.time));
            }
        }
        for times_s in times.values_mut() {
            times_s.sort_by(f64::total_cmp);
            times_s.dedup();
        }
        Ok(times)
    }

    fn drive(&mut self, baked: &BakedNode, range: Range) -> Result<()> {
        let vectors = |keys: &[ufbx::BakedVec3]| {
            let values = keys.iter().flat_map(|key| convert::vector(key.value).to_array());
            track(keys.iter().map(|key| key.time), values, range)
        };
        let turns = &baked.rotation_keys;
        let values = turns.iter().flat_map(|key| convert::rotation(key.value).to_array());
        let rotation = track(turns.iter().map(|key| key.time), values, range)?;
        let (translation, scale) = (vectors(&baked.translation_keys)?, vectors(&baked.scale_keys)?);
        let node = &mut self.draft.nodes[baked.typed_id as usize];
        node.translation = convert::vector(baked.translation_keys[0].value);
        node.rotation = convert::rotation(turns[0].value);
        node.scale = convert::vector(baked.scale_keys[0].value);
        node.tracks = [
            (!baked.constant_translation).then_some(translation),
            (!baked.constant_rotation).then_some(rotation),
            (!baked.constant_scale).then_some(scale),
        ];
        Ok(())
    }
}

fn track(
    times_s: impl Iterator<Item = f64>,
    values: impl Iterator<Item = f64>,
    range: Range,
) -> Result<Track> {
    /// Keys are in the file's unit, which may be as small as a millimetre.
    const MAX_VALUE: f32 = MAX_COORDINATE_M as f32 * 1000.0;
    let times_s: Arc<[f32]> = times_s.map(|time_s| (time_s - range.start_s) as f32).collect();
    let values: Arc<[f32]> = values.map(|value| value as f32).collect();
    if times_s.is_empty() || !times_s.is_sorted() {
        return Err("its key times are missing or out of order".into());
    }
    match values.iter().chain(&*times_s).find(|number| number.is_nan() || number.abs() > MAX_VALUE) {
        Some(bad) => Err(format!("a key holds {bad:e}; keys must be within ±{MAX_VALUE:e}")),
        None => Ok(Track { times_s, values, interpolation: Interpolation::Linear, period_s: range.period_s }),
    }
}
