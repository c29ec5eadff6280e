//! One light over time: what its maps see, and which of them are out of date.

use std::rc::Rc;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::shelves::Tiles;
use super::views::LightProjection;
use crate::passes::geometry::{CoarseDepth, CullView, MeshStream, Viewpoint};
use crate::scene::{self, Bounds};

/// A lamp is ranked by the brightest that it has been in about this many frames, so flicker moves no map.
const PEAK_FRAMES: u64 = 120;

/// What one map's view sees of the static scene.
pub struct Face {
    pub coarse_depth: CoarseDepth,
    /// Around all that the coarse depth may see.
    pub bounds: Bounds,
    /// Roughly from near to far. The light reaches no other chunk through this map.
    pub chunks: Vec<u32>,
}

impl Face {
    pub fn may_see(&self, bounds: &Bounds) -> bool {
        self.bounds.overlaps(bounds) && self.coarse_depth.may_see(bounds)
    }
}

pub struct Map {
    pub face: Rc<Face>,
    /// Whether its tile holds the static scene.
    pub is_drawn: bool,
    /// If not: the place that the cascade has just left, whose map the tile still holds.
    pub earlier: Option<Viewpoint>,
    /// The objects that have moved in it since it was drawn, each with a box around all its places.
    pub moved: FxHashMap<u32, Bounds>,
    /// The frame in which the first of them did.
    pub stale_since: u64,
}

pub struct ShadowedLight {
    pub light: scene::Light,
    pub aim: LightProjection,
    pub seat: Option<Tiles>,
    /// Empty until the light is on with this aim.
    pub maps: Vec<Map>,
    /// Whether it would reach something on the screen, on or not.
    pub is_in_view: bool,
    pub peak_intensity: f32,
    peak_frame: u64,
}

impl ShadowedLight {
    /// It starts switched off.
    pub fn new(light: &scene::Light, aim: LightProjection) -> Self {
        let light = scene::Light { intensity: Vec3::ZERO, ..light.clone() };
        Self {
            light,
            aim,
            seat: None,
            maps: Vec::new(),
            is_in_view: false,
            peak_intensity: 0.0,
            peak_frame: 0,
        }
    }

    pub fn is_on(&self) -> bool {
        self.light.intensity != Vec3::ZERO
    }

    pub fn is_on_screen(&self) -> bool {
        self.is_on() && self.is_in_view
    }

    /// Whether it may reach any point of a box.
    pub fn may_light(&self, bounds: &Bounds) -> bool {
        self.aim.is_sun() || self.maps.iter().any(|map| map.face.may_see(bounds))
    }

    pub fn seat(&self) -> &Tiles {
        self.seat.as_ref().expect("every light is seated before its maps are used")
    }

    /// Gives up the tiles, and with them what was drawn.
    pub fn unseat(&mut self) -> Option<Tiles> {
        self.maps.iter_mut().for_each(|map| (map.is_drawn, map.earlier) = (false, None));
        self.seat.take()
    }

    pub fn note_peak(&mut self, frame: u64) {
        let intensity = self.light.intensity.element_sum();
        if intensity >= self.peak_intensity || frame > self.peak_frame + PEAK_FRAMES {
            (self.peak_intensity, self.peak_frame) = (intensity, frame);
        }
    }

    /// The maps that have to be culled.
    pub fn unculled(&self, tile: u32, camera: Vec3) -> impl Iterator<Item = (usize, CullView)> {
        let may_differ = self.is_on() && (self.maps.is_empty() || self.aim.is_sun());
        (0..if may_differ { self.aim.map_count } else { 0 })
            .map(move |map| (map, self.aim.cull_view(map, tile, camera)))
            .filter(|(map, cull_view)| {
                self.maps.get(*map).is_none_or(|map| map.face.coarse_depth.projection.view != cull_view.view)
            })
    }

    /// Takes the answers for [`ShadowedLight::unculled`], in its order.
    pub fn set_face(
        &mut self,
        index: usize,
        (mut chunks, mut coarse_depth): (Vec<u32>, CoarseDepth),
        geometry: &MeshStream,
    ) {
        let bounds = self.aim.narrow(index, &mut coarse_depth);
        if !self.aim.is_sun() {
            chunks.retain(|&chunk| coarse_depth.may_see(geometry.bounds(chunk)));
        }
        let face = Rc::new(Face { coarse_depth, bounds, chunks });
        match self.maps.get_mut(index) {
            Some(map) => {
                map.earlier = map.is_drawn.then_some(map.face.coarse_depth.projection.view);
                (map.face, map.is_drawn) = (face, false);
            }
            None => {
                let moved = FxHashMap::default();
                self.maps.push(Map { face, is_drawn: false, earlier: None, moved, stale_since: 0 });
            }
        }
    }

    pub fn note_moved(&mut self, moved: &[(u32, Bounds)], frame: u64) {
        for map in self.maps.iter_mut().filter(|_| self.aim.casts_shadow) {
            for &(object, swept) in moved.iter().filter(|(_, swept)| map.face.may_see(swept)) {
                if map.moved.is_empty() {
                    map.stale_since = frame;
                }
                map.moved.entry(object).and_modify(|all| *all = all.union(&swept)).or_insert(swept);
            }
        }
    }

    /// Whether the light may reach one of the chunks that are `marked` and pass `test`, or one of the
    /// boxes of `objects`. `test` gets the part of a chunk's box that the light may see.
    pub fn reaches(
        &self,
        geometry: &MeshStream,
        (marked, objects): (&[bool], &[Bounds]),
        test: impl Fn(&Face, &Bounds) -> bool,
    ) -> bool {
        let is_reached = |face: &Face| {
            let mut chunks = face.chunks.iter().filter(|&&chunk| marked[chunk as usize]);
            chunks.any(|&chunk| test(face, &common(geometry.bounds(chunk), &face.bounds)))
                || objects.iter().any(|object| face.may_see(object))
        };
        self.aim.is_sun() || self.maps.iter().any(|map| is_reached(&map.face))
    }
}

/// The part that two boxes share. It is inside out if they do not overlap.
pub fn common(a: &Bounds, b: &Bounds) -> Bounds {
    Bounds { min: a.min.max(b.min), max: a.max.min(b.max) }
}

/// For each chunk of the mesh, whether it is one of `chunks`.
pub fn marks(geometry: &MeshStream, chunks: &[u32]) -> Vec<bool> {
    let mut marked = vec![false; geometry.chunk_count()];
    chunks.iter().for_each(|&chunk| marked[chunk as usize] = true);
    marked
}
