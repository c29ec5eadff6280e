//! Where direct light may differ from the last frame's.

use std::rc::Rc;

use glam::Vec3;

use super::shadowed_light::{Face, Map, ShadowedLight, common};
use crate::passes::geometry::COARSE_DEPTH_SIZE;
use crate::scene::Bounds;

/// A lookup for a surfel strays this many texels from it.
const LOOKUP_TEXELS: f32 = 3.0;

#[derive(Default)]
pub struct Changes {
    /// The lights that differ themselves.
    pub lights: Vec<usize>,
    is_everywhere: bool,
    /// Those of lamps that have changed, from before and after.
    faces: Vec<Rc<Face>>,
    /// Each with the pixels and depths of its coarse depth that moved objects may shade.
    shadows: Vec<(Rc<Face>, Vec<Bounds>)>,
}

impl Changes {
    /// Adds all that a light reaches as it is now.
    pub fn add_light(&mut self, source: &ShadowedLight) {
        match source.aim.is_sun() {
            _ if !source.is_on() => {}
            true => self.is_everywhere = true,
            false => self.faces.extend(source.maps.iter().map(|map| map.face.clone())),
        }
    }

    /// Adds the shadows of the objects that have moved in a map of `tile` texels.
    pub fn add_shadows(&mut self, map: &Map, tile: u32) {
        let margin = Vec3::new(1.0, 1.0, 0.0) * (LOOKUP_TEXELS * COARSE_DEPTH_SIZE.x as f32 / tile as f32);
        let volume = |swept: &Bounds| {
            let seen = map.face.coarse_depth.projection.seen(swept);
            Bounds { min: (seen.min - margin).with_z(f32::NEG_INFINITY), max: seen.max + margin }
        };
        if !map.moved.is_empty() {
            self.shadows.push((map.face.clone(), map.moved.values().map(volume).collect()));
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.is_everywhere && self.faces.is_empty() && self.shadows.is_empty()
    }

    pub fn may_touch(&self, bounds: &Bounds, counts_shadows: bool) -> bool {
        let is_shaded = |(face, volumes): &(Rc<Face>, Vec<Bounds>)| {
            face.bounds.overlaps(bounds) && face.coarse_depth.projection.may_hold(bounds) && {
                let seen = face.coarse_depth.projection.seen(bounds);
                volumes
                    .iter()
                    .any(|volume| volume.overlaps(&seen) && face.coarse_depth.is_open(&common(volume, &seen)))
            }
        };
        self.is_everywhere
            || self.faces.iter().any(|face| face.may_see(bounds))
            || counts_shadows && self.shadows.iter().any(is_shaded)
    }
}
