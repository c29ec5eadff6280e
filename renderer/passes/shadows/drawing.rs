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
use crate::passes::geometry::{MeshStream, Projection, Viewpoint, Visible};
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

/// Texels of the atlas to draw the static scene into.
struct Part {
    region: Region,
    view: Viewpoint,
    visible: Visible,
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
        let group = |index: u32| materials[index as usize].tints_shadow.then_some(index);
        let (colors, objects) = ([tints], movables.find(|_| true));
        let objects = Vec::from_iter(
            objects
                .into_iter()
                .filter(|&object| movables.has_material(object, |index| group(index).is_some())),
        );
        let target =
            Target { shader: "shadows", colors: &colors, depth: Some((&self.atlas, DepthTest::Absorbing)) };
        let part_of = |job: &Job<'_>| {
            let mut part = job.whole();
            part.visible.chunks.retain(|&chunk| geometry.see_through_bounds(chunk).is_some());
            let is_due = !job.map.is_drawn || !part.visible.chunks.is_empty() || !objects.is_empty();
            is_due.then_some((part, job.casts_shadow))
        };
        for parts in Vec::from_iter(jobs.iter().filter_map(part_of)).chunks(MAPS_PER_PASS) {
            let views: Vec<_> = parts.iter().map(|(part, _)| (part.region, &part.visible)).collect();
            geometry.draw(graph, target, &views, group, |part, group| {
                draw_state(materials, group, &parts[part].0.view, true)
            })?;
            if !objects.is_empty() {
                let mut pass = graph.raster(target);
                for (part, _) in parts.iter().filter(|(_, casts_shadow)| *casts_shadow) {
                    pass.set_viewport(part.region, false);
                    movables.draw(&mut pass, &objects, group, |group| {
                        draw_state(materials, group, &part.view, true)
                    })?;
                }
                pass.finish(false)?;
            }
            graph.make_room()?;
        }
        Ok(())
    }

    fn draw_depths(&self, graph: &mut Graph, jobs: &[Job<'_>], drawables: &mut Drawables) -> Result<()> {
        let Drawables { geometry, movables, crowds, materials, .. } = drawables;
        let group = |index: u32| {
            let material = &materials[index as usize];
            material.casts_shadow.then_some(if material.is_solid { SOLID } else { index })
        };
        let into =
            |depth| Target { shader: "shadows", colors: &[], depth: Some((depth, DepthTest::SlopeBiased)) };
        let undrawn: Vec<_> = jobs.iter().filter(|job| !job.map.is_drawn).collect();
        graph.counters.shadow_maps += undrawn.len() as u64;
        for jobs in undrawn.chunks(MAPS_PER_PASS) {
            let depth = self.still.as_ref().unwrap_or(&self.atlas);
            let mut parts = Vec::new();
            for job in jobs {
                match job.map.earlier.and_then(|old| Scroll::between(&old, &job.view, job.region.size)) {
                    Some(scroll) => {
                        graph.shift("shadows/scroll", depth, job.region, scroll.shift)?;
                        parts.extend(scroll.uncovered().map(|part| job.part(part, geometry)));
                    }
                    None => parts.push(job.whole()),
                }
            }
            let views: Vec<_> = parts.iter().map(|part| (part.region, &part.visible)).collect();
            let state = |part: usize, group: u32| draw_state(materials, group, &parts[part].view, false);
            geometry.draw(graph, into(depth), &views, group, state)?;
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
            let mut pass = graph.raster(into(&self.atlas));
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
            let mut pass = graph.raster(into(&self.atlas)).label("crowds/shadows");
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

impl Job<'_> {
    fn whole(&self) -> Part {
        let chunks = if self.casts_shadow { self.map.face.chunks.clone() } else { Vec::new() };
        let visible = Visible::recalled(chunks, &self.map.face.coarse_depth);
        Part { region: self.region, view: self.view, visible }
    }

    /// `part` counts from the map's corner.
    fn part(&self, part: Region, geometry: &MeshStream) -> Part {
        let (projection, Part { mut visible, .. }) = (Projection::new(self.view.part(part)), self.whole());
        visible.chunks.retain(|&chunk| projection.may_hold(geometry.bounds(chunk)));
        let region = Region { corner: self.region.corner + part.corner, ..part };
        Part { region, view: projection.view, visible }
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

fn draw_state(materials: &[GpuMaterial], group: u32, view: &Viewpoint, tints: bool) -> DrawState {
    let (masked, &Viewpoint { clip_from_relative, origin, .. }) = (materials.get(group as usize), view);
    let veil = masked.map(|material| material.veil).unwrap_or_default();
    let caster = Push(Caster { clip_from_relative, origin, is_parallel: view.is_parallel().into(), veil });
    bind![caster, ..masked.map(|material| &material.maps), MASKED = masked.is_some(), TINTS = tints].into()
}
