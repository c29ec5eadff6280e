//! One light over time: what its maps see, and which of them are out of date.

use std::rc::Rc;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::shelves::Tiles;
use super::views::LightProjection;
use crate::passes::geometry::{CoarseDepth, CullView, Viewpoint};
use crate::scene::{self, Bounds};

/// A lamp is ranked by the brightest that it has been in about this many frames, so flicker moves no map.
const PEAK_FRAMES: u64 = 120;

/// What one map's view sees of the static scene.
pub struct Face {
    pub coarse_depth: CoarseDepth,
    /// Around all that the coarse depth may see.
    pub bounds: Bounds,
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
    pub peak_intensity: f32,
    peak_frame: u64,
}

impl ShadowedLight {
    /// It starts switched off.
    pub fn new(light: &scene::Light, aim: LightProjection) -> Self {
        let light = scene::Light { intensity: Vec3::ZERO, ..light.clone() };
        Self { light, aim, seat: None, maps: Vec::new(), peak_intensity: 0.0, peak_frame: 0 }
    }

    pub fn is_on(&self) -> bool {
        self.light.intensity != Vec3::ZERO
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
    pub fn set_face(&mut self, index: usize, mut coarse_depth: CoarseDepth) {
        let face = Rc::new(Face { bounds: self.aim.narrow(index, &mut coarse_depth), coarse_depth });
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

    /// Returns whether any of them is in a map.
    pub fn note_moved<'a>(&mut self, moved: impl Iterator<Item = &'a (u32, Bounds)>, frame: u64) -> bool {
        let mut has_any = false;
        for &(object, swept) in moved.filter(|_| self.aim.casts_shadow) {
            for map in self.maps.iter_mut().filter(|map| map.face.may_see(&swept)) {
                if map.moved.is_empty() {
                    map.stale_since = frame;
                }
                map.moved.entry(object).and_modify(|all| *all = all.union(&swept)).or_insert(swept);
                has_any = true;
            }
        }
        has_any
    }
}

/// The part that two boxes share. It is inside out if they do not overlap.
pub fn common(a: &Bounds, b: &Bounds) -> Bounds {
    Bounds { min: a.min.max(b.min), max: a.max.min(b.max) }
}
