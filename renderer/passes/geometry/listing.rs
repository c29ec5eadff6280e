//! Draws meshlets from lists that the CPU makes: while streaming, and for the many maps of a level's lamps at once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::MeshStream;
use super::culling::Batch;
use super::projection::Viewpoint;
use crate::Result;
use crate::gpu::{DrawCommand, DrawLists, Graph};
use crate::scene::Bounds;

/// The placed meshlets that a view has yet to draw, each with its state.
pub type List = Vec<(u32, u32)>;

impl MeshStream {
    /// Roughly from near to far. The boxes around a meshlet pass `may_see` if its own does.
    pub(super) fn list(
        &self,
        view: &Viewpoint,
        may_see: impl Fn(&Bounds) -> bool,
        state: impl Fn(u32) -> Option<u32>,
    ) -> List {
        let near = self.tree.find(view.origin, &may_see).into_iter().flat_map(|leaf| self.tree.items(leaf));
        let stated = near.filter_map(|&at| Some((at, state(self.source.meshlet_of(at as usize).material)?)));
        stated.filter(|&(at, _)| may_see(&self.source.bounds_of(at as usize))).collect()
    }

    /// Streams in as much of the lists as fits, and takes that off them.
    pub(super) fn next_round(
        &mut self,
        graph: &mut Graph,
        lists: &mut [(Viewpoint, List)],
    ) -> Result<Vec<Batch>> {
        if !self.pool.fits_all {
            let (mut met, all) = (FxHashSet::default(), lists.iter().flat_map(|(_, list)| list));
            let chunks = all.map(|&(at, _)| self.source.meshlet_of(at as usize).chunk);
            let missing = self.load(graph, &Vec::from_iter(chunks.filter(|&chunk| met.insert(chunk))))?;
            graph.counters.chunks_streamed += missing as u64;
        }
        let (mut commands, mut runs) = (Vec::new(), Vec::new());
        for (index, (view, list)) in lists.iter_mut().enumerate() {
            let (mut states, mut by_state) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
            list.retain(|&(at, state)| {
                let Some(command) = self.command(view, at as usize) else { return true };
                by_state
                    .entry(state)
                    .or_insert_with(|| {
                        states.push(state);
                        Vec::new()
                    })
                    .push(command);
                false
            });
            for (state, part) in states.iter().flat_map(|state| {
                by_state[state].chunks(DrawLists::MAX_COMMANDS as usize).map(|part| (*state, part))
            }) {
                runs.push((index, state, commands.len() as u32..(commands.len() + part.len()) as u32));
                commands.extend_from_slice(part);
            }
        }
        graph.counters.draws += commands.len() as u64;
        graph.counters.triangles +=
            commands.iter().map(|command| u64::from(command.index_count / 3)).sum::<u64>();
        let commands = graph.upload(&commands)?;
        let batch = |(view, state, run)| Batch {
            view,
            state,
            lists: DrawLists { commands: commands.clone(), counts: None, lists: vec![(run, 0)] },
        };
        Ok(runs.into_iter().map(batch).collect())
    }

    /// `None` if its chunk is not in the pool.
    fn command(&self, view: &Viewpoint, at: usize) -> Option<DrawCommand> {
        let (placed, error_m) = (self.source.placed[at], view.pixel_m() * self.simplify_px);
        let error_m = error_m.x + error_m.y * self.source.bounds_of(at).distance_to(view.origin);
        let stretch = self.source.instance_of(placed).map_or(1.0, |instance| instance.stretch());
        let (first_index, index_count) =
            self.pool.levels(self.source.locate(placed.meshlet))?.within(error_m / stretch);
        Some(DrawCommand {
            index_count,
            instance_count: 1,
            first_index,
            vertex_offset: 0,
            first_instance: placed.instance,
        })
    }
}
