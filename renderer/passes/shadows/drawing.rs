//! Draws maps into the atlas. Where there are objects or crowds, the static scene's depth is kept apart, so that
//! a moved object costs a copy of the texels that it covered.

use glam::{UVec2, Vec2};

use super::Caster;
use super::damage::Damage;
use super::scroll::Scroll;
use super::shadowed_light::Map;
use crate::Result;
use crate::gpu::{DepthTest, DrawState, Format, Graph, Image, ImageDesc, Push, Region, Target, bind};
use crate::passes::Drawables;
use crate::passes::geometry::{MapView, Projection, States, Viewpoint};
use crate::passes::materials::GpuMaterial;
use crate::passes::movables::Movables;
use crate::scene::Bounds;

/// The group of all materials that need no texture to cast a shadow.
const SOLID: u32 = u32::MAX;

/// A pass for each map would put a barrier between any two. One for all would pile up a whole scene's uploads.
const MAPS_PER_PASS: usize = 256;

/// A map to bring up to date.
pub struct Job<'a> {
    pub map: &'a Map,
    pub view: Viewpoint,
    pub region: Region,
    /// If not, the map is only cleared.
    pub casts_shadow: bool,
}

pub struct Depths {
    pub atlas: Image,
    /// The same maps without the objects and crowds, if the scene has any.
    still: Option<Image>,
    /// If the scene has see-through surfaces: the share of light that they take before the atlas's depth, and how near
    /// the first of them is.
    pub tints: Option<Image>,
}

impl Depths {
    pub fn new(graph: &mut Graph, size: UVec2, drawables: &Drawables) -> Result<Self> {
        let has_movers = !drawables.movables.bounds().is_empty() || !drawables.crowds.is_empty();
        let has_tints = drawables.materials.iter().any(|material| material.tints_shadow);
        let desc = ImageDesc::flat(Format::D32_SFLOAT, size);
        Ok(Self {
            atlas: graph.lasting_image("shadows/atlas", desc)?,
            still: has_movers.then(|| graph.lasting_image("shadows/still", desc)).transpose()?,
            tints: has_tints
                .then(|| graph.lasting_image("shadows/tints", ImageDesc::flat(Format::R8G8B8A8_UNORM, size)))
                .transpose()?,
        })
    }

    /// It may submit.
    pub fn draw(&self, graph: &mut Graph, jobs: &[Job<'_>], drawables: &mut Drawables) -> Result<()> {
        self.draw_depths(graph, jobs, drawables)?;
        let Some(tints) = &self.tints else { return Ok(()) };
        let Drawables { geometry, movables, materials, .. } = drawables;
        let (colors, group) = ([tints], tinting(materials));
        let mut objects = movables.find(|_| true);
        objects.retain(|&object| movables.has_material(object, |index| group(index).is_some()));
        let is_due = |job: &&Job<'_>| {
            let may_see = |bounds: &Bounds| job.map.face.may_see(bounds);
            !job.map.is_drawn || !objects.is_empty() || geometry.has_see_through(may_see)
        };
        for maps in Vec::from_iter(jobs.iter().filter(is_due).map(Job::whole)).chunks(MAPS_PER_PASS) {
            let state = |group: u32, map: usize| draw_state(materials, group, &maps[map].view, true);
            geometry.draw_maps(
                graph,
                self.of_tints(&colors),
                maps,
                States { group: &group, state: &state },
            )?;
            if !objects.is_empty() {
                let mut pass = graph.raster(self.of_tints(&colors));
                for (index, map) in maps.iter().enumerate().filter(|(_, map)| map.coarse_depth.is_some()) {
                    pass.set_viewport(map.region, false);
                    movables.draw(&mut pass, &objects, &group, |group| state(group, index))?;
                }
                pass.finish(false)?;
            }
            graph.make_room()?;
        }
        Ok(())
    }

    fn of_tints<'a>(&'a self, colors: &'a [&'a Image]) -> Target<'a> {
        Target { shader: "shadows", colors, depth: Some((&self.atlas, DepthTest::Absorbing)) }
    }

    pub fn rehearse(&self, graph: &mut Graph, drawables: &mut Drawables) -> Result<()> {
        let Drawables { geometry, movables, crowds, materials, .. } = drawables;
        let view = crate::gi::Frame::default().viewpoint();
        let (colors, casting, tinting) =
            (Vec::from_iter(&self.tints), casting(materials), tinting(materials));
        let tinted =
            self.tints.as_ref().map(|_| (self.of_tints(&colors), &tinting as &dyn Fn(u32) -> Option<u32>));
        for (target, group) in [(of_depths(&self.atlas), &casting as _)].into_iter().chain(tinted) {
            let state = |group: u32| draw_state(materials, group, &view, !target.colors.is_empty());
            geometry.draw_maps(graph, target, &[], States { group, state: &|group, _| state(group) })?;
            let batch = crowds.in_view(graph)?.filter(|_| target.colors.is_empty());
            let mut pass = graph.raster(target);
            movables.draw(&mut pass, &movables.find(|_| true), group, state)?;
            batch
                .iter()
                .try_for_each(|batch| crowds.draw(&mut pass, batch, group, |group, _| state(group)))?;
            pass.finish(false)?;
        }
        Ok(())
    }

    fn draw_depths(&self, graph: &mut Graph, jobs: &[Job<'_>], drawables: &mut Drawables) -> Result<()> {
        let Drawables { geometry, movables, crowds, materials, .. } = drawables;
        let group = &casting(materials);
        let undrawn: Vec<_> = jobs.iter().filter(|job| !job.map.is_drawn).collect();
        graph.counters.shadow_maps += undrawn.len() as u64;
        for jobs in undrawn.chunks(MAPS_PER_PASS) {
            let depth = self.still.as_ref().unwrap_or(&self.atlas);
            let mut maps = Vec::new();
            for job in jobs {
                match job.map.earlier.and_then(|old| Scroll::between(&old, &job.view, job.region.size)) {
                    Some(scroll) => {
                        graph.shift("shadows/scroll", depth, job.region, scroll.shift)?;
                        maps.extend(scroll.uncovered().map(|part| job.part(part)));
                    }
                    None => maps.push(job.whole()),
                }
            }
            let state = |group: u32, map: usize| draw_state(materials, group, &maps[map].view, false);
            geometry.draw_maps(graph, of_depths(depth), &maps, States { group, state: &state })?;
            graph.make_room()?;
        }
        let Some(still) = &self.still else { return Ok(()) };

        let damages: Vec<_> = jobs.iter().map(Job::damage).collect();
        let patches: Vec<_> = damages.iter().flat_map(Damage::patches).collect();
        graph.copy_regions("shadows/restore", still, &self.atlas, &patches)?;
        graph.counters.shadow_patches += (jobs.len() - undrawn.len()) as u64;
        let with_objects =
            jobs.iter().zip(&damages).map(|(job, damage)| (job, job.objects_in(damage, movables)));
        let with_objects: Vec<_> = with_objects.filter(|(_, objects)| !objects.is_empty()).collect();
        for jobs in with_objects.chunks(MAPS_PER_PASS) {
            let mut pass = graph.raster(of_depths(&self.atlas));
            for (job, objects) in jobs {
                pass.set_viewport(job.region, false);
                movables.draw(&mut pass, objects, group, |group| {
                    draw_state(materials, group, &job.view, false)
                })?;
            }
            pass.finish(false)?;
            graph.make_room()?;
        }
        for (jobs, damages) in jobs.chunks(MAPS_PER_PASS).zip(damages.chunks(MAPS_PER_PASS)) {
            let mut batches = Vec::new();
            for (job, damage) in jobs.iter().zip(damages) {
                let projection = Projection::new(job.view);
                let batch =
                    crowds.in_map(graph, &projection, |bounds| job.meets(&projection, damage, bounds))?;
                batches.extend(batch.map(|batch| (job, batch)));
            }
            if batches.is_empty() {
                continue;
            }
            let mut pass = graph.raster(of_depths(&self.atlas)).label("crowds/shadows");
            for (job, batch) in &batches {
                pass.set_viewport(job.region, false);
                crowds.draw(&mut pass, batch, group, |group, _| {
                    draw_state(materials, group, &job.view, false)
                })?;
            }
            pass.finish(false)?;
            graph.make_room()?;
        }
        Ok(())
    }
}

impl<'a> Job<'a> {
    fn whole(&self) -> MapView<'a> {
        let coarse_depth = self.casts_shadow.then_some(&self.map.face.coarse_depth);
        MapView { region: self.region, view: self.view, coarse_depth }
    }

    /// `part` counts from the map's corner.
    fn part(&self, part: Region) -> MapView<'a> {
        let region = Region { corner: self.region.corner + part.corner, ..part };
        MapView { region, view: self.view.part(part), ..self.whole() }
    }

    /// The part of the map to restore.
    fn damage(&self) -> Damage {
        let (projection, mut damage) = (Projection::new(self.view), Damage::none(self.region));
        match self.map.is_drawn {
            true => {
                let parts = self.map.moved.values().filter_map(|swept| self.covered(&projection, swept));
                parts.for_each(|part| damage.add(part));
            }
            false => damage.add(self.region),
        }
        damage
    }

    fn objects_in(&self, damage: &Damage, movables: &Movables) -> Vec<u32> {
        let projection = Projection::new(self.view);
        movables.find(|bounds| self.meets(&projection, damage, bounds))
    }

    /// Whether what is in a box has to be drawn again. Outside the damage it is drawn over itself, which
    /// changes nothing.
    fn meets(&self, projection: &Projection, damage: &Damage, bounds: &Bounds) -> bool {
        self.casts_shadow
            && self.map.face.may_see(bounds)
            && self.covered(projection, bounds).is_some_and(|own| damage.meets(own))
    }

    /// The texels of the atlas that something in a box may cover.
    fn covered(&self, projection: &Projection, bounds: &Bounds) -> Option<Region> {
        let seen = projection.seen(bounds);
        let [start, end] = [seen.min.truncate() - 1.0, seen.max.truncate() + 2.0]
            .map(|corner| corner.clamp(Vec2::ZERO, self.region.size.as_vec2()).as_uvec2());
        start.cmplt(end).all().then(|| Region { corner: self.region.corner + start, size: end - start })
    }
}

fn of_depths(depth: &Image) -> Target<'_> {
    Target { shader: "shadows", colors: &[], depth: Some((depth, DepthTest::SlopeBiased)) }
}

/// The group of a material that casts full shadows.
fn casting(materials: &[GpuMaterial]) -> impl Fn(u32) -> Option<u32> {
    |index| {
        Some(&materials[index as usize])
            .filter(|it| it.casts_shadow)
            .map(|it| if it.is_solid { SOLID } else { index })
    }
}

/// That of one that casts tinted ones.
fn tinting(materials: &[GpuMaterial]) -> impl Fn(u32) -> Option<u32> {
    |index| materials[index as usize].tints_shadow.then_some(index)
}

fn draw_state(materials: &[GpuMaterial], group: u32, view: &Viewpoint, tints: bool) -> DrawState {
    let (masked, &Viewpoint { clip_from_relative, origin, .. }) = (materials.get(group as usize), view);
    let veil = masked.map(|material| material.veil).unwrap_or_default();
    let caster = Push(Caster { clip_from_relative, origin, is_parallel: view.is_parallel().into(), veil });
    bind![caster, ..masked.map(|material| &material.maps), MASKED = masked.is_some(), TINTS = tints].into()
}
