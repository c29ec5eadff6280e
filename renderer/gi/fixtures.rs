//! Picks each frame's points for next-event estimation: on small emitters, and in the fixtures around them and around lamps.

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::occluders::occluders_in;
use super::photons::{Bulb, DEPTH_CELLS, Photons, VirtualLight};
use super::volume::{EMITTER_SAMPLES, EmitterSample, EmitterSamples};
use super::voxelizer::{CHUNK_SIDE, CellRays, ChunkKey, Voxelizer};
use super::{Lights, Objects};
use crate::color::luminance;
use crate::scene::{Bounds, Glows, Light, Mesh};
use crate::trace::rays::Rays;
use crate::trace::{EmitterPoint, Pick, pick_sources};

/// The virtual lights that all fixtures share, and the most and fewest of one.
const ALL_LIGHTS: u32 = 1 << 14;
const MAX_LIGHTS: u32 = 512;
const MIN_LIGHTS: u32 = 32;
/// The occluders of all fixtures that one frame has room for.
const ALL_OCCLUDERS: usize = 8192;
const MAX_BOXES: usize = 64;
/// A glowing piece has this many times as many points as a fixture has virtual lights.
const POINTS_PER_LIGHT: u32 = 4;
/// A virtual light stands for a patch that is about this many finest cells wide.
const PATCH_CELLS: f32 = 0.3;

/// While objects move past it, a lamp is looked around in one of so many frames.
const LOOK_FRAMES: u64 = 8;

/// A glow that moves or changes by less than this counts as the same.
const STEADY_GLOW_M: f32 = 0.1;
const STEADY_GLOW_SHARE: f32 = 0.2;

/// What is known of the surroundings of a lamp or a glowing piece.
#[derive(Default)]
struct Fixture {
    /// Where a moving object changes it. It is `None` until it has been looked at.
    bounds: Option<Bounds>,
    /// For a lamp, this and its lights are for 1 cd. It is `None` if there is no fixture.
    trapped_lumens: Option<f32>,
    lights: Vec<VirtualLight>,
    /// For a still piece that is in no fixture: points all over it, each made when it is first picked.
    points: Vec<Option<EmitterSample>>,
    /// Around its lights.
    lit: Option<Bounds>,
    occluders: Vec<[Vec3; 3]>,
    /// How many were asked for.
    count: u32,
    /// Whether it has stayed as it is since the last frame.
    is_steady: bool,
    /// Whether an object has moved near it since it was looked at.
    is_stale: bool,
}

struct Lamp {
    /// Of 1 cd, and white.
    shape: Light,
    candela: Vec3,
    /// Picks go by the brightest that it has been, so that a lamp that flickers moves no other's.
    peak_cd: f32,
    fixture: Fixture,
}

#[derive(Default)]
pub struct Fixtures {
    /// For each of the lights, if it is on and may be in a fixture.
    lamps: Vec<Option<Lamp>>,
    pieces: FxHashMap<usize, Fixture>,
    /// Those that are in one, in their order.
    pub enclosed: Vec<u32>,
    /// Whether any fixture was new or had changed in the last frame.
    is_unsteady: bool,
    /// Whether there has been a fixture. It stays set, so that shaders are not compiled back and forth.
    pub has_had_any: bool,
    /// The glows as they were when they last changed.
    glows: Vec<(Vec3, f32)>,
    /// How far each object has moved in this frame and the two before.
    steps_m: Vec<[f32; 3]>,
}

impl Fixtures {
    /// Looks around the lamps that are new, or near an object that has moved. Returns whether any light in a fixture has changed.
    pub fn update(
        &mut self,
        voxelizer: &Voxelizer,
        objects: Objects<'_>,
        lights: &dyn Lights,
        frame: u64,
    ) -> bool {
        self.steps_m.resize(objects.bounds.len(), [0.0; 3]);
        self.steps_m.iter_mut().for_each(|steps| *steps = [0.0, steps[0], steps[1]]);
        for (object, swept) in objects.moved {
            self.steps_m[*object as usize][0] =
                (swept.size() - objects.bounds[*object as usize].size()).length();
        }
        let mut has_changed = false;
        let all = (self.lamps.len() != lights.count()).then(|| Vec::from_iter(0..lights.count()));
        self.lamps.resize_with(lights.count(), || None);
        for &index in all.as_deref().unwrap_or(lights.changed()) {
            let (light, earlier) = (lights.light(index), self.lamps[index].take());
            let (shape, candela) = (
                Light { intensity: Vec3::ONE, indirect: 1.0, ..light.clone() },
                light.intensity * light.indirect,
            );
            has_changed |= earlier.as_ref().is_some_and(|lamp| lamp.fixture.trapped_lumens.is_some());
            if light.intensity != Vec3::ZERO && light.is_shadowed_bulb() {
                let known = earlier.filter(|lamp| lamp.shape == shape);
                self.is_unsteady |= known.is_none();
                let lamp =
                    known.unwrap_or(Lamp { shape, candela, peak_cd: 0.0, fixture: Fixture::default() });
                self.lamps[index] =
                    Some(Lamp { candela, peak_cd: lamp.peak_cd.max(luminance(candela)), ..lamp });
            }
        }
        let moved = objects.moved.iter().fold(Bounds::EMPTY, |all, (_, moved)| all.union(moved));
        let looks_at_lamps = std::mem::take(&mut self.is_unsteady) || !objects.moved.is_empty();
        let lamps =
            self.lamps.iter_mut().take_while(|_| looks_at_lamps).flatten().map(|lamp| &mut lamp.fixture);
        // A glowing piece may be what moves, and then its virtual lights have to keep up.
        let pieces = self.pieces.values_mut().map(|fixture| (fixture.trapped_lumens.is_some(), fixture));
        for ((is_urgent, fixture), turn) in lamps.map(|fixture| (false, fixture)).chain(pieces).zip(frame..) {
            let is_met = |bounds: Bounds| {
                moved.overlaps(&bounds) && objects.moved.iter().any(|(_, it)| it.overlaps(&bounds))
            };
            let has_met = fixture.bounds.is_none_or(is_met);
            (fixture.is_stale, fixture.is_steady) = (fixture.is_stale || has_met, !has_met);
            self.is_unsteady |= fixture.is_stale;
            if fixture.is_stale
                && (is_urgent || !has_met || fixture.bounds.is_none() || turn.is_multiple_of(LOOK_FRAMES))
            {
                let Fixture { trapped_lumens, points, .. } = std::mem::take(fixture);
                (has_changed, fixture.points) = (has_changed || trapped_lumens.is_some(), points);
            }
        }
        if self.is_unsteady {
            let new =
                Vec::from_iter(self.lamps.iter_mut().flatten().filter(|lamp| lamp.fixture.bounds.is_none()));
            let fill = |Lamp { shape, fixture, .. }: &mut Lamp| {
                fixture.fill(voxelizer, objects, Bulb::Lamp(shape), 0)
            };
            has_changed |= new.into_par_iter().with_min_len(8).map(fill).reduce(|| false, |a, b| a || b);
        }
        if has_changed || all.is_some() {
            let is_enclosed = |index: &u32| {
                self.lamps[*index as usize].as_ref().is_some_and(|it| it.fixture.trapped_lumens.is_some())
            };
            self.enclosed = (0..self.lamps.len() as u32).filter(is_enclosed).collect();
        }
        self.has_had_any |= !self.enclosed.is_empty();
        has_changed
    }

    /// Returns whether their light has changed by more than a steady stream of particles makes it.
    pub fn note_glows(&mut self, glows: &Glows<'_>) -> bool {
        let differs = |(old, new): (&(Vec3, f32), &(Vec3, f32))| {
            old.0.distance(new.0) > STEADY_GLOW_M || (old.1 - new.1).abs() > STEADY_GLOW_SHARE * old.1
        };
        let has_changed =
            self.glows.len() != glows.placed.len() || self.glows.iter().zip(&glows.placed).any(differs);
        if has_changed {
            self.glows.clone_from(&glows.placed);
        }
        has_changed
    }

    fn enclosed_lamps(&self) -> impl Iterator<Item = &Lamp> {
        self.enclosed.iter().filter_map(|&index| self.lamps[index as usize].as_ref())
    }

    /// Stratified points, more of them near `viewer`. Each `round` gives other ones. They are in the scene's coordinates.
    pub fn samples(
        &mut self,
        voxelizer: &Voxelizer,
        objects: Objects<'_>,
        glows: &Glows<'_>,
        viewer: Option<Vec3>,
        round: u32,
    ) -> EmitterSamples {
        let (Voxelizer { emitters, scene, lattice, .. }, poses) = (voxelizer, objects.poses);
        let mut sources: Vec<_> = emitters.placed(scene, poses).collect();
        let piece_count = sources.len();
        let power =
            |lamp: &Lamp| lamp.peak_cd * lamp.fixture.trapped_lumens.unwrap_or(0.0) / std::f32::consts::PI;
        sources.extend(self.enclosed_lamps().map(|lamp| (lamp.shape.position, power(lamp))));
        let most = (ALL_LIGHTS / sources.len().max(1) as u32).clamp(MIN_LIGHTS, MAX_LIGHTS);
        let first_glow = sources.len();
        sources.extend(&glows.placed);

        let (mut occluders, mut listed) = (Vec::new(), None);
        let mut sample = |pick: Pick| {
            if pick.source >= first_glow {
                let pick = Pick { source: pick.source - first_glow, ..pick };
                return EmitterSample::of_point(&EmitterPoint::of_glow(
                    voxelizer.rays(),
                    glows,
                    pick,
                    lattice.finest_m,
                ));
            }

            let glow = |index: u32, count: u32| {
                emitters.point(voxelizer.rays(), poses, pick.stratum(index, count), 0.0)
            };
            let (fixture, bulb, candela) = match pick
                .source
                .checked_sub(piece_count)
                .and_then(|lamp| self.lamps[self.enclosed[lamp] as usize].as_mut())
            {
                Some(Lamp { shape, candela, fixture, .. }) => (fixture, Bulb::Lamp(shape), *candela),
                None => (self.pieces.entry(pick.source).or_default(), Bulb::Glow(&glow), Vec3::ONE),
            };
            // One that moves gets new lights in every frame, so it needs few.
            let count = if fixture.is_steady { most } else { MIN_LIGHTS };
            if fixture.bounds.is_none() || fixture.trapped_lumens.is_some() && fixture.count < count {
                fixture.fill(voxelizer, objects, bulb, count);
            }
            if fixture.trapped_lumens.is_none() {
                let point = |pick: Pick| {
                    EmitterSample::of_point(&emitters.point(voxelizer.rays(), poses, pick, lattice.finest_m))
                };
                return match emitters.object_of(pick.source) {
                    Some(_) => point(pick),
                    None => fixture.kept_point(pick, POINTS_PER_LIGHT * most, point),
                };
            }
            // Picks of one source follow each other.
            if listed.is_none_or(|(source, _)| source != pick.source) {
                let fits = viewer.is_some() && occluders.len() + fixture.occluders.len() <= ALL_OCCLUDERS;
                listed = Some((
                    pick.source,
                    if fits { occluders.len() << 16 | fixture.occluders.len() } else { 0 },
                ));
                occluders.extend(fixture.occluders.iter().filter(|_| fits));
            }
            let light = fixture.lights.get((pick.share.min(0.9999) * fixture.lights.len() as f32) as usize);
            light.map_or_else(EmitterSample::default, |light| EmitterSample {
                position: light.position,
                softening_m2: (PATCH_CELLS * lattice.finest_m).powi(2),
                normal: light.normal,

                intensity_cd: light.intensity_cd * candela / pick.chance,
                tangent: light.tangent,
                depths: light.depths,
                occluders: listed.map_or(0, |(_, range)| range as u32),
                ..EmitterSample::default()
            })
        };
        let mut samples: Vec<_> =
            pick_sources(sources.into_iter(), viewer, (EMITTER_SAMPLES as usize, round))
                .into_iter()
                .map(|pick| {
                    let [step_m, _, earlier_m] =
                        emitters.object_of(pick.source).map_or([0.0; 3], |object| self.steps_m[object]);
                    EmitterSample { step_m, step_change_m: (step_m - earlier_m).abs(), ..sample(pick) }
                })
                .collect();
        self.has_had_any |= samples.iter().any(|sample| sample.tangent != 0);
        if self.has_had_any || glows.may_exist() {
            samples.resize(EMITTER_SAMPLES as usize, EmitterSample::default());
        }
        let boxes =
            viewer.map(|viewer| self.boxes_near(viewer, PATCH_CELLS * lattice.finest_m)).unwrap_or_default();
        EmitterSamples { samples, boxes, occluders }
    }

    fn boxes_near(&self, viewer: Vec3, margin_m: f32) -> Vec<[Vec3; 2]> {
        let all = self.enclosed_lamps().map(|lamp| &lamp.fixture).chain(self.pieces.values());
        let mut boxes: Vec<_> = all.filter_map(|fixture| fixture.lit).collect();
        boxes.sort_by(|a, b| a.distance_to(viewer).total_cmp(&b.distance_to(viewer)));
        boxes.iter().take(MAX_BOXES).map(|lit| [lit.min - margin_m, lit.max + margin_m]).collect()
    }
}

impl Fixture {
    /// The one of `count` points that stands for `pick`.
    fn kept_point(
        &mut self,
        pick: Pick,
        count: u32,
        make: impl FnOnce(Pick) -> EmitterSample,
    ) -> EmitterSample {
        if self.points.len() != count as usize {
            self.points = vec![None; count as usize];
        }
        let index = ((pick.share * count as f32) as u32).min(count - 1);
        let point = *self.points[index as usize].get_or_insert_with(|| make(pick.stratum(index, count)));
        EmitterSample { intensity_cd: point.intensity_cd / pick.chance, ..point }
    }

    /// Finds out whether the bulb is in a fixture, if that is not known, and then makes `count` lights.
    fn fill(&mut self, voxelizer: &Voxelizer, objects: Objects<'_>, bulb: Bulb<'_>, count: u32) -> bool {
        const OUTLINE_POINTS: u32 = 8;
        let Voxelizer { scene, lattice, .. } = voxelizer;
        let own = match bulb {
            Bulb::Lamp(light) => Bounds::around([light.position]),
            Bulb::Glow(point) => {
                Bounds::around((0..OUTLINE_POINTS).map(|index| point(index, OUTLINE_POINTS).position))
            }
        };
        let reach_m = (DEPTH_CELLS.y + DEPTH_CELLS.z) * lattice.finest_m;
        let bounds = Bounds { min: own.min - reach_m, max: own.max + reach_m };
        let movable = objects_in(voxelizer, objects, &bounds);
        let movable_rays = Rays::over(scene.clone(), &movable);
        let layers = [(&scene.mesh, voxelizer.rays()), (&movable, &movable_rays)];
        let at = (lattice.cells_from_scene(0, own.centre()) / f64::from(CHUNK_SIDE)).floor().as_ivec3();
        let photons =
            Photons { scene, rays: &CellRays::new(&layers, *lattice, ChunkKey { level: 0, at }), bulb };
        if self.bounds.replace(bounds).is_none() {
            self.trapped_lumens = photons.trapped_lumens();
        }
        if self.trapped_lumens.is_some() && count > 0 {
            (self.lights, self.count) = (photons.virtual_lights(count), count);
            let (lit, hop_m) = (
                Bounds::around(self.lights.iter().map(|light| light.position)),
                DEPTH_CELLS.y * lattice.finest_m,
            );
            self.lit = Some(lit).filter(|_| !self.lights.is_empty());
            self.occluders = occluders_in(
                scene,
                &layers,
                &Bounds { min: lit.min - hop_m, max: lit.max + hop_m },
                lattice.finest_m,
            );
        }
        self.trapped_lumens.is_some()
    }
}

/// The triangles of movable objects that now touch a box.
fn objects_in(voxelizer: &Voxelizer, objects: Objects<'_>, bounds: &Bounds) -> Mesh {
    let mut mesh = Mesh::default();
    let all = voxelizer.scene.objects.iter().zip(objects.poses).zip(objects.bounds);
    for ((object, pose), _) in all.filter(|(_, near)| near.overlaps(bounds)) {
        let (first, vertices) = (mesh.positions.len() as u32, 0..object.mesh.positions.len());
        mesh.positions.extend(vertices.clone().map(|vertex| object.position(vertex as u32, pose)));
        mesh.uvs.extend(&object.mesh.uvs);
        mesh.extras.extend(vertices.map(|vertex| object.mesh.extra(vertex)));
        for (triangle, material) in object.mesh.triangles.iter().zip(&object.mesh.materials) {
            let triangle = triangle.map(|vertex| first + vertex);
            if Bounds::around(triangle.map(|vertex| mesh.positions[vertex as usize])).overlaps(bounds) {
                mesh.triangles.push(triangle);
                mesh.materials.push(*material);
            }
        }
    }
    mesh
}
