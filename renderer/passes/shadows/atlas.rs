//! Keeps the shadow maps up to date from frame to frame, and redoes only what a change affects.

use std::collections::BTreeSet;

use glam::Vec3;

use super::changes::Changes;
use super::drawing::{Depths, Job};
use super::ranking::{self, Claim};
use super::reach::Reach;
use super::shadowed_light::ShadowedLight;
use super::shelves::{Demand, Shelves};
use super::table::{Table, entry};
use super::views::LightProjection;
use super::{CASCADE_REACH_M, LightTable, MAX_CASCADES};
use crate::gi::Frame;
use crate::gpu::Graph;
use crate::passes::crowds::is_crowd;
use crate::passes::geometry::{CullView, Occluders, Projection, Viewer, Walls};
use crate::passes::{Drawables, FrameContext};
use crate::scene::{self, Bounds, LightKind, Scene, limits};
use crate::zone::Zone;
use crate::{Error, Result, Settings};

/// Lamps are weighed in every so many frames.
const RANKING_FRAMES: u64 = 8;
/// How far a crowd's member goes in a frame, as a rule. A cascade takes crowds up again when that makes a texel.
const MEMBER_STEP_M: f32 = 0.025;
const MAX_RESTING_FRAMES: u64 = 8;
/// Only so many of those in view may rise, the nearest by their strength.
const MAX_RIVALS: usize = 256;

/// A frame's work grows with the lights that change, but for a few passes over the scene's lights and their boxes.
#[derive(Default)]
pub struct ShadowAtlas {
    /// These three have one for each of the scene's lights, from the first frame on.
    sources: Vec<ShadowedLight>,
    reaches: Vec<Reach>,
    /// Whether it may reach something in the camera's frustum, on or not.
    is_in_view: Vec<bool>,
    suns: Vec<usize>,
    extent: Option<Bounds>,
    store: Option<(Shelves, Depths)>,
    table: Option<Table>,
    /// What the camera showed when the lamps were last ranked, leaving out its jitter.
    ranked_for: Option<([Vec3; 3], glam::IVec2)>,
    /// Whether nothing that their weights depend on has changed since.
    is_ranked: bool,
    /// The lamps of the last ranking with their weights, if it has left some to wait.
    rising: Vec<(usize, f32)>,
    /// The lights whose entries in the table are out of date, and those that may have maps to draw.
    unwritten: BTreeSet<usize>,
    undrawn: BTreeSet<usize>,
    changes: Changes,
    lists: super::lights::Lists,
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
        let (frame, extent) = (&context.camera.frame, *drawables.movables.extent());
        self.changes = Changes::default();
        let (turned, needs_seats) = self.follow(lights, &extent);
        self.seat(graph, settings, drawables, needs_seats)?;
        let mut table = self.table.take().map_or_else(|| Table::new(graph, lights.len()), Ok)?;
        let culled = self.cull(&drawables.geometry.occluders, frame.camera, &turned);
        table.write_coarse_depths(graph, &self.sources, &culled)?;
        for &index in self.changes.lights.clone().iter().chain(&culled) {
            self.sources[index].note_peak(graph.frame());
            let earlier = std::mem::replace(&mut self.reaches[index], Reach::of(&self.sources[index]));
            if (earlier.candela > 0.0) != self.sources[index].is_on()
                || earlier.is_sun == 0 && culled.binary_search(&index).is_ok()
            {
                self.lists.get_mut().clear();
            }
            self.undrawn.insert(index);
        }
        for index in self.changes.lights.clone() {
            self.changes.add_light(&self.sources[index]);
            self.unwritten.insert(index);
        }
        self.note_moved(&[drawables.movables.moved(), drawables.crowds.moved()].concat(), graph.frame());
        let in_view = self.find_in_view(visible);
        graph.counters.lights = in_view.len() as u64;

        // A picture with no history does not wait for a budget.
        let is_fresh = frame.has_history == 0 || self.ranked_for.is_none();
        let budget = if is_fresh { u32::MAX } else { settings.shadow_budget };
        let screen = Some(([frame.camera, frame.lens.per_column, frame.lens.per_row], frame.size));
        self.is_ranked &= screen == self.ranked_for && culled.iter().all(|index| self.suns.contains(index));
        if is_fresh || !self.is_ranked && graph.frame().is_multiple_of(RANKING_FRAMES) {
            (self.ranked_for, self.is_ranked) = (screen, true);
            self.rising = self.weigh((frame, graph.frame()), &drawables.geometry.walls, &extent);
        }
        self.rank(budget, is_fresh);
        self.draw(graph, (frame.camera, visible), (budget, is_fresh), drawables)?;

        let (shelves, _) = self.store.as_ref().expect(SEATED);
        self.unwritten.extend(self.suns.iter().filter(|_| needs_seats));
        let unwritten = Vec::from_iter(std::mem::take(&mut self.unwritten));
        table.write_lights(graph, (&self.sources, &self.reaches, &self.suns), shelves, &unwritten)?;
        let suns = self.suns.iter().map(|&index| self.sources[index].aim);
        let stray_m = visible.view.pixel_m() * drawables.geometry.simplify_px;
        self.table.insert(table).write_view(
            graph,
            suns,
            shelves,
            (frame.camera, stray_m, settings.shadow_softness),
            in_view,
        )
    }

    /// The lights as [`ShadowAtlas::update`] has left them.
    pub fn lights(&self) -> LightTable<'_> {
        let (table, (_, depths)) = self.table.as_ref().zip(self.store.as_ref()).expect("it is updated first");
        LightTable {
            table,
            depths,
            sources: &self.sources,
            reaches: &self.reaches,
            changes: &self.changes,
            lists: &self.lists,
        }
    }

    /// Draws all that may ever be in a map, in a rehearsal.
    pub fn rehearse(&self, graph: &mut Graph, drawables: &mut Drawables) -> Result<()> {
        self.store.iter().try_for_each(|(_, depths)| depths.rehearse(graph, drawables))
    }

    /// Notes the lights that differ from the last frame's. Those with a new aim lose their maps. Returns the suns that
    /// have turned, and whether any light needs other tiles.
    fn follow(&mut self, lights: &[scene::Light], extent: &Bounds) -> (Vec<usize>, bool) {
        let mut changed = Vec::from_iter(
            (0..lights.len()).filter(|&at| self.sources.get(at).is_none_or(|it| it.light != lights[at])),
        );
        let is_sun = |index: &usize| lights[*index].kind == LightKind::Directional;
        let has_other_suns = changed.iter().any(|index| is_sun(index) != self.suns.contains(index));
        if has_other_suns {
            self.suns = (0..lights.len()).filter(is_sun).collect();
        }
        if self.extent.replace(*extent) != Some(*extent) || has_other_suns {
            changed = BTreeSet::from_iter(changed.into_iter().chain(self.suns.clone())).into_iter().collect();
        }
        let max_cascades = (MAX_CASCADES / self.suns.len().max(1)).min(CASCADE_REACH_M.len() + 1);
        let (mut turned, mut needs_seats) = (Vec::new(), self.sources.len() < lights.len() || has_other_suns);
        for index in changed {
            let (light, aim) = (&lights[index], LightProjection::new(&lights[index], extent, max_cascades));
            let is_new = index == self.sources.len();
            if is_new {
                self.sources.push(ShadowedLight::new(light, aim));
                self.reaches.push(Reach::default());
            }
            let source = &mut self.sources[index];
            // What it reaches from now on is added once its maps have been culled.
            if source.light != *light && (source.aim != aim || light.intensity == Vec3::ZERO) {
                self.changes.add_light(source);
            }
            self.changes.lights.extend((is_new || source.light != *light).then_some(index));
            if source.aim != aim {
                turned.extend((aim.is_sun() && source.light.direction != light.direction).then_some(index));
                needs_seats |= source.aim.map_count != aim.map_count;
                source.maps.clear();
                self.unwritten.insert(index);
            }
            (source.light, source.aim) = (light.clone(), aim);
        }
        (turned, needs_seats)
    }

    /// Gives every light its tiles, in a new atlas if it must.
    fn seat(
        &mut self,
        graph: &mut Graph,
        settings: &Settings,
        drawables: &Drawables,
        is_needed: bool,
    ) -> Result<()> {
        let max_rows = graph.gpu().max_target_side();
        let page = settings.shadow_size.min(max_rows / 4);
        if !is_needed && self.store.as_ref().is_some_and(|(shelves, _)| shelves.page == page) {
            return Ok(());
        }
        let maps = |of_suns: bool| {
            let sources = self.sources.iter().filter(|source| source.aim.is_sun() == of_suns);
            sources.map(|source| source.aim.map_count as u32).sum::<u32>()
        };
        // The atlas does not shrink, so that a sun that turns to and fro does not keep making it anew.
        let held = self.store.as_ref().map_or_else(Demand::default, |(shelves, _)| shelves.capacity());
        let demand = Demand { cascades: maps(true).max(held.cascades), faces: maps(false).max(held.faces) };
        let kept = self.store.take().filter(|(shelves, _)| shelves.page == page && demand == held);
        let (shelves, _) = self.store.insert(match kept {
            Some(store) => store,
            None => {
                self.sources.iter_mut().for_each(|source| drop(source.unseat()));
                self.ranked_for = None;
                let shelves = Shelves::new(page, demand, max_rows);
                let depths = Depths::new(graph, shelves.size, drawables)?;
                (shelves, depths)
            }
        });
        for source in &mut self.sources {
            let is_wrong = |seat: &super::shelves::Tiles| {
                seat.tiles.len() != source.aim.map_count
                    || (seat.shelf == Shelves::SUNS) != source.aim.is_sun()
            };
            if source.seat.as_ref().is_some_and(is_wrong) {
                source.unseat().into_iter().for_each(|seat| shelves.release(seat));
            }
        }
        for (index, source) in self.sources.iter_mut().enumerate().filter(|(_, source)| source.seat.is_none())
        {
            let shelf = if source.aim.is_sun() { Shelves::SUNS } else { shelves.smallest() };
            (source.seat, self.is_ranked) = (Some(shelves.take(shelf, source.aim.map_count)), false);
            self.unwritten.insert(index);
            self.undrawn.insert(index);
            self.rising.clear();
        }
        Ok(())
    }

    /// Finds what each map that has a new view sees. Returns the lights that have such maps.
    fn cull(&mut self, occluders: &Occluders, camera: Vec3, turned: &[usize]) -> Vec<usize> {
        let tile = self.store.as_ref().expect(SEATED).0.shelves[Shelves::SUNS].tile;
        let (mut maps, mut views) = (Vec::new(), Vec::new());
        for index in BTreeSet::from_iter(self.changes.lights.iter().chain(&self.suns).copied()) {
            for (map, view) in self.sources[index].unculled(tile, camera) {
                maps.push((index, map));
                // Its walls would have to be rasterised again in every frame.
                views.push(if turned.contains(&index) {
                    CullView { viewer: Viewer::Unhindered, ..view }
                } else {
                    view
                });
            }
        }
        for (&(index, map), coarse_depth) in maps.iter().zip(occluders.coarse_depths(&views)) {
            self.sources[index].set_face(map, coarse_depth);
        }

        maps.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0).collect()
    }

    fn note_moved(&mut self, moved: &[(u32, Bounds)], frame: u64) {
        let all = moved.iter().fold(Bounds::EMPTY, |all, (_, swept)| all.union(swept));
        let near = self.reaches.iter().map(Reach::bounds).enumerate().take_while(|_| !moved.is_empty());
        for (index, reach) in near.filter(|(_, reach)| reach.overlaps(&all)) {
            if self.sources[index].note_moved(moved.iter().filter(|(_, swept)| swept.overlaps(&reach)), frame)
            {
                self.undrawn.insert(index);
            }
        }
    }

    /// Returns the entries of those that are on, with the rectangles last.
    fn find_in_view(&mut self, frustum: &Projection) -> Vec<u32> {
        self.is_in_view.clear();
        self.is_in_view
            .extend(self.reaches.iter().map(|it| it.low.x <= it.high.x && frustum.may_hold(&it.bounds())));
        let (mut entries, mut rectangles) = (Vec::new(), Vec::new());
        let one = entry(0, &Reach::default(), 1.0);
        for ((index, reach), _) in (0..)
            .zip(&self.reaches)
            .zip(&self.is_in_view)
            .filter(|((_, it), seen)| **seen && it.candela > 0.0)
        {
            match reach.is_rectangle {
                0 => entries.push(one | index),
                _ => rectangles.push(entry(index, reach, 1.0)),
            }
        }
        entries.extend(rectangles);
        entries
    }

    /// How much the lamps matter that are in view or have large maps. There are none if all maps have one size.
    fn weigh(&mut self, (frame, number): (&Frame, u64), walls: &Walls, extent: &Bounds) -> Vec<(usize, f32)> {
        let high_shelves = Shelves::SUNS + 1..self.store.as_ref().expect(SEATED).0.smallest();
        if high_shelves.is_empty() {
            return Vec::new();
        }
        let mut lamps = Vec::from_iter(
            (0..self.sources.len()).filter(|&at| self.is_in_view[at] && self.reaches[at].is_sun == 0),
        );
        if lamps.len() > MAX_RIVALS {
            let faintness = |at: usize| {
                self.reaches[at].position.distance_squared(frame.camera) / self.sources[at].peak_intensity
            };
            let mut keyed = Vec::from_iter(lamps.iter().map(|&at| (faintness(at).to_bits(), at)));
            keyed.select_nth_unstable(MAX_RIVALS);
            lamps = keyed[..MAX_RIVALS].iter().map(|&(_, at)| at).collect();
            lamps.sort_unstable();
        }
        let rivals = lamps.len();
        let is_high = |at: &usize| high_shelves.contains(&self.sources[*at].seat().shelf);
        lamps.extend(Vec::from_iter(
            (0..self.sources.len()).filter(|at| is_high(at) && lamps.binary_search(at).is_err()),
        ));
        lamps.iter().for_each(|&at| self.sources[at].note_peak(number));

        let sources = Vec::from_iter(lamps.iter().map(|&at| &self.sources[at]));
        lamps.iter().copied().zip(ranking::weights(&sources, rivals, frame, walls, extent)).collect()
    }

    /// Moves lamps between shelves. With `is_fresh`, what they had before counts for nothing.
    fn rank(&mut self, budget: u32, is_fresh: bool) {
        if self.rising.is_empty() {
            return;
        }
        let (shelves, first) = (&mut self.store.as_mut().expect(SEATED).0, Shelves::SUNS + 1);
        let capacities: Vec<_> =
            shelves.shelves[first..shelves.smallest()].iter().map(|shelf| shelf.capacity).collect();
        let claim = |&(index, weight): &(usize, f32)| {
            let lamp = &self.sources[index];
            let rank = if is_fresh && weight > 0.0 { capacities.len() } else { lamp.seat().shelf - first };
            Claim { weight, faces: lamp.aim.map_count as u32, rank }
        };
        let (ranks, is_final) =
            ranking::assign(&Vec::from_iter(self.rising.iter().map(claim)), &capacities, budget);
        let lamps = self.rising.iter().map(|&(index, _)| index).zip(ranks);
        let moving =
            Vec::from_iter(lamps.filter(|&(at, rank)| self.sources[at].seat().shelf != first + rank));
        self.rising.retain(|_| !is_final);
        moving.iter().filter_map(|&(at, _)| self.sources[at].unseat()).for_each(|seat| shelves.release(seat));
        for (index, rank) in moving {
            self.sources[index].seat = Some(shelves.take(first + rank, self.sources[index].aim.map_count));
            self.unwritten.insert(index);
            self.undrawn.insert(index);
        }
    }

    /// Objects that have moved are drawn at once for the maps on the screen, and into `budget` other maps.
    fn draw(
        &mut self,
        graph: &mut Graph,
        (camera, frustum): (Vec3, &Projection),
        (budget, is_fresh): (u32, bool),
        drawables: &mut Drawables,
    ) -> Result<()> {
        let (mut due, mut waiting, mut resting) = (Vec::new(), Vec::new(), Vec::new());
        let (shelves, depths) = self.store.as_ref().expect(SEATED);
        for (index, source) in
            self.undrawn.iter().map(|&index| (index, &self.sources[index])).filter(|(_, it)| it.is_on())
        {
            for (number, map) in source.maps.iter().enumerate() {
                let may_show =
                    || frustum.may_hold(&map.face.bounds) && !drawables.geometry.walls.hide(&map.face.bounds);
                let can_rest = || {
                    let texel_m = source
                        .aim
                        .view(number, shelves.region(source.seat(), number).size.x, camera)
                        .pixel_m()
                        .x;
                    let frames = ((texel_m / MEMBER_STEP_M) as u64).min(MAX_RESTING_FRAMES);
                    map.moved.keys().all(|&mover| is_crowd(mover))
                        && graph.frame() + 1 < map.stale_since + frames
                };
                match map.moved.is_empty() {
                    _ if !map.is_drawn => due.push((index, number)),
                    true => {}
                    false if !is_fresh && source.aim.is_sun() && can_rest() => resting.push(index),
                    false if source.aim.is_sun() || may_show() => due.push((index, number)),
                    false => waiting.push((map.stale_since, (index, number))),
                }
            }
        }
        waiting.sort_unstable();
        self.undrawn =
            waiting.iter().skip(budget as usize).map(|(_, (index, _))| *index).chain(resting).collect();
        due.extend(waiting.into_iter().take(budget as usize).map(|(_, map)| map));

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
