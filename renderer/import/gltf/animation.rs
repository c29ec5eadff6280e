//! Chooses which of a file's animations play, and decodes their keys.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::accessor::Accessor;
use super::container::Container;
use super::schema::{Animation, Channel, Document};
use super::{Result, index_of, item, names_of};
use crate::import::limits::MAX_COORDINATE_M;
use crate::scene::motion::{Draft, Interpolation, Track};

/// What a channel can drive, in the order of [`Tracks`].
const PATHS: [&str; 4] = ["translation", "rotation", "scale", "weights"];

/// A node's translation, rotation, scale and morph weights.
pub type Tracks = [Option<Track>; 4];

/// Which animations are asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Playing<'a> {
    /// In the file's order, each one whose nodes no earlier one drives.
    #[default]
    All,
    /// The same, but this one comes first.
    Preferring(&'a str),
    None,
}

impl Playing<'_> {
    /// The animations that may play, by their place in `names`. An earlier one has the first claim to a node.
    pub fn order(self, names: &[String]) -> Result<Vec<usize>> {
        let mut order = Vec::from_iter(0..names.len());
        match self {
            Self::All => {}
            Self::Preferring(name) => order[..=index_of(name, names, "animation")?].rotate_right(1),
            Self::None => order.clear(),
        }
        Ok(order)
    }
}

/// The tracks of each node that is animated. The names of the animations go into `draft`.
pub fn read(container: &Container, playing: Playing, draft: &mut Draft) -> Result<FxHashMap<usize, Tracks>> {
    let document = &container.document;
    let names = names_of(document.animations.iter().map(|clip| &clip.name));
    let mut decoder =
        Decoder { container, draft, decoded: FxHashMap::default(), ordered: FxHashSet::default() };
    let mut tracks = FxHashMap::default();
    for index in playing.order(&names)? {
        let clip = &document.animations[index];
        let is_free = channels(clip).all(|(_, node, _)| !tracks.contains_key(&node));
        if is_free && channels(clip).next().is_some() {
            decoder
                .clip(clip, &mut tracks)
                .map_err(|cause| format!("animation `{}`: {cause}", names[index]))?;
            decoder.draft.animations.push(names[index].clone());
        } else {
            decoder.draft.idle_animations.push(names[index].clone());
        }
    }
    Ok(tracks)
}

/// With their node and their place in [`PATHS`]. Extensions may add channels that drive other things.
fn channels(clip: &Animation) -> impl Iterator<Item = (&Channel, usize, usize)> {
    clip.channels.iter().filter_map(|channel| {
        let path = PATHS.iter().position(|path| path.eq_ignore_ascii_case(&channel.target.path))?;
        Some((channel, channel.target.node?, path))
    })
}

fn morph_count(document: &Document, node: usize) -> Result<usize> {
    let Some(mesh) = item(&document.nodes, node, "node")?.mesh else { return Ok(0) };
    Ok(item(&document.meshes, mesh, "mesh")?.morph_count())
}

struct Decoder<'a> {
    container: &'a Container,
    draft: &'a mut Draft,
    /// By accessor, since thousands of channels may share one.
    decoded: FxHashMap<usize, Arc<[f32]>>,
    /// The accessors that are known to hold times in order.
    ordered: FxHashSet<usize>,
}

impl Decoder<'_> {
    fn clip(&mut self, clip: &Animation, tracks: &mut FxHashMap<usize, Tracks>) -> Result<()> {
        let mut found = Vec::new();
        for (channel, node, path) in channels(clip) {
            let width = [3, 4, 3, morph_count(&self.container.document, node)?][path];
            if width > 0 {
                let track = self.track(clip, channel.sampler, path, width);
                found.push((
                    node,
                    path,
                    track.map_err(|cause| format!("the {} of node {node}: {cause}", PATHS[path]))?,
                ));
            }
        }
        // A clip loops as a whole, so its shorter tracks wait for its longest.
        let period_s = found.iter().map(|(.., track)| track.duration_s()).fold(0.0, f32::max);
        for (node, path, track) in found {
            tracks.entry(node).or_default()[path] = Some(Track { period_s, ..track });
        }
        Ok(())
    }

    fn track(&mut self, clip: &Animation, sampler: usize, path: usize, width: usize) -> Result<Track> {
        let sampler = item(&clip.samplers, sampler, "sampler")?;
        let (interpolation, rows) =
            match &*sampler.interpolation.as_deref().unwrap_or("LINEAR").to_uppercase() {
                "STEP" => (Interpolation::Step, 1),
                "LINEAR" => (Interpolation::Linear, 1),
                "CUBICSPLINE" => (Interpolation::Cubic, 3),
                other => return Err(format!("`{other}` is no interpolation")),
            };
        let times_s = self.numbers::<1>(sampler.input)?;
        if times_s.is_empty() {
            return Err("it has no keys".into());
        }
        if self.ordered.insert(sampler.input) && !times_s.is_sorted() {
            return Err("its key times are out of order".into());
        }
        let values = match PATHS[path] {
            "rotation" => self.numbers::<4>(sampler.output),
            "weights" => self.numbers::<1>(sampler.output),
            _ => self.numbers::<3>(sampler.output),
        }?;
        let (keys, needed) = (times_s.len(), times_s.len() * rows * width);
        if values.len() != needed {
            return Err(format!("its {keys} keys need {needed} numbers, but it has {}", values.len()));
        }
        Ok(Track { times_s, values, interpolation, period_s: 0.0 })
    }

    fn numbers<const N: usize>(&mut self, index: usize) -> Result<Arc<[f32]>> {
        let accessor = Accessor::<N>::new(self.container, index)?;
        if let Some(known) = self.decoded.get(&index) {
            return Ok(known.clone());
        }
        self.draft.reserve_numbers(u64::from(accessor.count) * N as u64)?;
        let numbers: Arc<[f32]> = (0..accessor.count).flat_map(|element| accessor.get(element)).collect();
        if let Some(bad) =
            numbers.iter().find(|number| number.is_nan() || number.abs() > MAX_COORDINATE_M as f32)
        {
            return Err(format!("accessor {index} holds {bad:e}; keys must be within ±{MAX_COORDINATE_M:e}"));
        }
        self.decoded.insert(index, numbers.clone());
        Ok(numbers)
    }
}
