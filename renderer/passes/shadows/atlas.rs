//! Keeps the shadow maps up to date from frame to frame, and redoes only what a change affects.

use glam::Vec3;

use super::changes::Changes;
use super::drawing::{Depths, Job};
use super::ranking::{self, Claim};
use super::shadowed_light::{ShadowedLight, marks};
use super::shelves::{Demand, Shelves};
use super::table::Table;
use super::views::LightProjection;
use super::{CASCADE_REACH_M, LightTable, MAX_CASCADES};
use crate::gi::Frame;
use crate::gpu::Graph;
use crate::passes::geometry::{MeshStream, Visible};
use crate::passes::{Drawables, FrameContext};
use crate::scene::{self, Bounds, LightKind, Scene, limits};
use crate::zone::Zone;
use crate::{Error, Result, Settings};

#[derive(Default)]
pub struct ShadowAtlas {
    /// One for each of the scene's lights, from the first frame on.
    sources: Vec<ShadowedLight>,
    extent: Option<Bounds>,
    store: Option<(Shelves, Depths)>,
    table: Option<Table>,
    screen: Option<Screen>,
    softness: f32,
    /// Whether every lamp has the size of map that its rank asks for.
    is_ranked: bool,
    changes: Changes,
}

/// What the camera shows, leaving out its jitter.
#[derive(PartialEq)]
struct Screen {
    pose: [Vec3; 3],
    size: glam::IVec2,
    chunks: Vec<u32>,
}

impl ShadowAtlas {
    /// Scenes that are built in code have met no limit yet.
    pub fn check(scene: &Scene) -> Result<()> {
        let checked =
            limits::LIGHTS.check(scene.lights.len()).and(limits::SUNS.check(sun_count(&scene.lights)));
        checked.map_err(|cause| Error::file(&scene.name, cause))
    }

    /// Takes this frame's `lights`, and draws the maps that have changed. It may submit, so it comes
    /// before the frame's uploads.
    pub fn update(
        &mut self,
        graph: &mut Graph,
        context: &FrameContext<'_>,
        lights: &[scene::Light],
        drawables: &mut Drawables,
    ) -> Result<()> {
        let (_zone, FrameContext { settings, visible, .. }) = (Zone::new("shadows"), *context);
        let (frame, movables, crowds) = (&context.camera.frame, &drawables.movables, &drawables.crowds);
        let moved = [movables.moved(), crowds.moved()].concat();
        self.changes = Changes::default();
        let changed = self.follow(lights, movables.extent());
        let is_reseated = self.seat(graph, settings, drawables)?;
        let table = self.table.take().map_or_else(|| Table::new(graph, lights.len()), Ok)?;
        let culled = self.cull(&mut drawables.geometry, frame.camera);
        table.write_coarse_depths(graph, &self.sources, &culled)?;
        changed.iter().for_each(|&index| self.changes.add_light(&self.sources[index]));
        for source in &mut self.sources {
            source.note_peak(graph.frame());
            source.note_moved(&moved, graph.frame());
        }

        let pose = [frame.camera, frame.lens.per_column, frame.lens.per_row];
        let screen = Some(Screen { pose, size: frame.size, chunks: visible.chunks.clone() });
        let has_moved = screen != self.screen || !culled.is_empty() || !moved.is_empty();
        // A picture with no history does not wait for a budget.
        let is_fresh = frame.has_history == 0 || self.screen.is_none();
        let budget = if is_fresh { u32::MAX } else { settings.shadow_budget };
        self.screen = screen;
        if has_moved || !changed.is_empty() {
            self.find_in_view(&drawables.geometry, movables.bounds().iter().chain(crowds.bounds()), visible);
        }
        let needs_ranking = has_moved || is_reseated || !self.is_ranked;
        if needs_ranking {
            self.rank((frame, visible), movables.extent(), budget, is_fresh);
        }
        self.draw(graph, frame.camera, budget, drawables)?;

        let (table, (shelves, _)) = (self.table.insert(table), self.store.as_ref().expect(SEATED));
        if needs_ranking || !changed.is_empty() || self.softness != settings.shadow_softness {
            self.softness = settings.shadow_softness;
            table.write(graph, &self.sources, shelves, frame.camera, self.softness)?;
        }
        graph.counters.lights = self.sources.iter().filter(|source| source.is_on_screen()).count() as u64;
        Ok(())
    }

    /// The lights as [`ShadowAtlas::update`] has left them.
    pub fn lights<'a>(&'a self, drawables: &'a Drawables) -> LightTable<'a> {
        let (table, (_, depths)) = self.table.as_ref().zip(self.store.as_ref()).expect("it is updated first");
        LightTable { table, depths, sources: &self.sources, changes: &self.changes, drawables }
    }

    /// Returns the lights that differ from the last frame's. Those with a new aim lose their maps.
    fn follow(&mut self, lights: &[scene::Light], extent: &Bounds) -> Vec<usize> {
        let is_same = self.sources.iter().map(|source| &source.light).eq(lights);
        if self.extent == Some(*extent) && is_same {
            return Vec::new();
        }
        let suns = sun_count(lights);
        self.extent = Some(*extent);
        let mut changed = Vec::new();
        for (index, light) in lights.iter().enumerate() {
            let aim = LightProjection::new(
                light,
                extent,
                (MAX_CASCADES / suns.max(1)).min(CASCADE_REACH_M.len() + 1),
            );
            if index == self.sources.len() {
                self.sources.push(ShadowedLight::new(light, aim));
            }
            let source = &mut self.sources[index];
            let is_changed = source.light != *light;
            // What it reaches from now on is added once its maps have been culled.
            if is_changed && (source.aim != aim || light.intensity == Vec3::ZERO) {
                self.changes.add_light(source);
            }
            changed.extend(is_changed.then_some(index));
            if source.aim != aim {
                source.maps.clear();
            }
            (source.light, source.aim) = (light.clone(), aim);
        }
        changed
    }

    /// Gives every light its tiles, in a new atlas if it must. Returns whether any has got new ones.
    fn seat(&mut self, graph: &mut Graph, settings: &Settings, drawables: &Drawables) -> Result<bool> {
        let max_rows = graph.gpu().max_target_side();
        let page = settings.shadow_size.min(max_rows / 4);
        let maps = |of_suns: bool| {
            let sources = self.sources.iter().filter(|source| source.aim.is_sun() == of_suns);
            sources.map(|source| source.aim.map_count as u32).sum::<u32>()
        };
        // The atlas does not shrink, so that a sun that turns to and fro does not keep making it anew.
        let held = self.store.as_ref().map_or_else(Demand::default, |(shelves, _)| shelves.capacity());
        let demand = Demand { cascades: maps(true).max(held.cascades), faces: maps(false).max(held.faces) };
        let kept = self.store.take().filter(|(shelves, _)| shelves.page == page && demand == held);
        let is_new = kept.is_none();
        let (shelves, _) = self.store.insert(match kept {
            Some(store) => store,
            None => {
                self.sources.iter_mut().for_each(|source| drop(source.unseat()));
                self.screen = None;
                let shelves = Shelves::new(page, demand, max_rows);
                let depths = Depths::new(graph, shelves.size, drawables)?;
                (shelves, depths)
            }
        });
        for source in &mut self.sources {
            if source.seat.as_ref().is_some_and(|seat| seat.tiles.len() != source.aim.map_count) {
                source.unseat().into_iter().for_each(|seat| shelves.release(seat));
            }
        }
        let mut is_reseated = is_new;
        for source in self.sources.iter_mut().filter(|source| source.seat.is_none()) {
            let shelf = if source.aim.is_sun() { Shelves::SUNS } else { shelves.smallest() };
            (source.seat, is_reseated) = (Some(shelves.take(shelf, source.aim.map_count)), true);
        }
        Ok(is_reseated)
    }

    /// Finds what each map that has a new view sees. Returns the lights that have such maps.
    /// The views that cascades will take next are culled in the background.
    fn cull(&mut self, geometry: &mut MeshStream, camera: Vec3) -> Vec<usize> {
        let tile = self.store.as_ref().expect(SEATED).0.shelves[Shelves::SUNS].tile;
        // A sun that has just turned has no maps. It would have turned again by the time that it got there.
        let resting = self.sources.iter().filter(|source| source.is_on() && !source.maps.is_empty());
        let ahead = Vec::from_iter(resting.flat_map(|source| source.aim.next_cascades(tile, camera)));
        let (maps, views): (Vec<_>, Vec<_>) = (self.sources.iter().enumerate())
            .flat_map(|(index, source)| {
                source.unculled(tile, camera).map(move |(map, view)| ((index, map), view))
            })
            .unzip();
        for (&(index, map), seen) in maps.iter().zip(geometry.culling.coarse_depths(&views)) {
            self.sources[index].set_face(map, seen, geometry);
        }
        geometry.culling.expect(&ahead);
        maps.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0).collect()
    }

    fn find_in_view<'a>(
        &mut self,
        geometry: &MeshStream,
        movers: impl Iterator<Item = &'a Bounds>,
        visible: &Visible,
    ) {
        let marked = marks(geometry, &visible.chunks);
        let objects: Vec<_> = movers.filter(|bounds| visible.may_see(bounds)).copied().collect();
        for source in &mut self.sources {
            source.is_in_view =
                source.reaches(geometry, (&marked, &objects), |_, part| visible.may_see(part));
        }
    }

    /// Moves lamps between shelves. With `is_fresh`, what they had before counts for nothing.
    fn rank(&mut self, (frame, visible): (&Frame, &Visible), extent: &Bounds, budget: u32, is_fresh: bool) {
        let shelves = &mut self.store.as_mut().expect(SEATED).0;
        let first = Shelves::SUNS + 1;
        let capacities: Vec<_> =
            shelves.shelves[first..shelves.smallest()].iter().map(|shelf| shelf.capacity).collect();
        self.is_ranked = true;
        if capacities.is_empty() {
            return;
        }
        let mut lamps: Vec<_> = self.sources.iter_mut().filter(|source| !source.aim.is_sun()).collect();
        let claim = |(lamp, weight): (&&mut ShadowedLight, f32)| {
            let rank = if is_fresh && weight > 0.0 { capacities.len() } else { lamp.seat().shelf - first };
            Claim { weight, faces: lamp.aim.map_count as u32, rank }
        };
        let claims: Vec<_> =
            lamps.iter().zip(ranking::weights(&lamps, frame, visible, extent)).map(claim).collect();
        let ranks;
        (ranks, self.is_ranked) = ranking::assign(&claims, &capacities, budget);
        for (lamp, rank) in lamps.iter_mut().zip(&ranks) {
            if lamp.seat().shelf != first + rank {
                lamp.unseat().into_iter().for_each(|seat| shelves.release(seat));
            }
        }
        for (lamp, rank) in lamps.into_iter().zip(ranks).filter(|(lamp, _)| lamp.seat.is_none()) {
            lamp.seat = Some(shelves.take(first + rank, lamp.aim.map_count));
        }
    }

    /// Objects that have moved are drawn at once for the lights on the screen, and into `budget` other maps.
    fn draw(
        &mut self,
        graph: &mut Graph,
        camera: Vec3,
        budget: u32,
        drawables: &mut Drawables,
    ) -> Result<()> {
        let (mut due, mut waiting) = (Vec::new(), Vec::new());
        for (index, source) in self.sources.iter().enumerate().filter(|(_, source)| source.is_on()) {
            for (number, map) in source.maps.iter().enumerate() {
                match map.moved.is_empty() {
                    true if map.is_drawn => {}
                    false if map.is_drawn && !source.is_in_view => {
                        waiting.push((map.stale_since, (index, number)))
                    }
                    _ => due.push((index, number)),
                }
            }
        }
        waiting.sort_unstable();
        due.extend(waiting.into_iter().take(budget as usize).map(|(_, map)| map));

        let (shelves, depths) = self.store.as_ref().expect(SEATED);
        let job = |&(index, number): &(usize, usize)| {
            let source = &self.sources[index];
            let region = shelves.region(source.seat(), number);
            let view = source.aim.view(number, region.size.x, camera);
            Job { map: &source.maps[number], view, region, casts_shadow: source.aim.casts_shadow }
        };
        let jobs: Vec<_> = due.iter().map(job).collect();
        depths.draw(graph, &jobs, drawables)?;
        jobs.iter().for_each(|job| self.changes.add_shadows(job.map, job.region.size.x));
        for (index, number) in due {
            let map = &mut self.sources[index].maps[number];
            (map.is_drawn, map.earlier) = (true, None);
            map.moved.clear();
        }
        Ok(())
    }
}

const SEATED: &str = "the lights are seated first";

fn sun_count(lights: &[scene::Light]) -> usize {
    lights.iter().filter(|light| light.kind == LightKind::Directional).count()
}
