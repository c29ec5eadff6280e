//! The lights with no shadow map, for a GI that casts their shadows with cones.

use std::sync::Arc;

use glam::Vec3;

use super::lights::CHUNK_LAMPS;
use super::reach::{self, Reach};
use super::views::LightProjection;
use super::{Light, Shadows};
use crate::Result;
use crate::color::luminance;
use crate::gi::{self, Objects};
use crate::gpu::{BindGroup, Bindings, Buffer, Graph, bind};
use crate::scene::{self, Bounds, LightKind, Profile};

/// No light reaches farther.
const ENDLESS_M: f32 = 1e9;

#[derive(Default)]
pub struct ConeLights {
    sources: Vec<scene::Light>,
    reaches: Vec<Reach>,
    changed: Vec<usize>,
    /// What they reached before, and reach now.
    changed_reaches: Vec<Bounds>,
    /// Around the objects that have moved in this frame, and in the last. Their voxels come to rest a frame after them.
    moved: [Vec<Bounds>; 2],
    extent_m: f32,
    /// Once set it stays, so that shaders are not compiled back and forth.
    has_rectangles: bool,
    /// The lights, their reaches, and any profiles.
    tables: Option<([Buffer; 2], Option<Buffer>)>,
    /// It holds only the camera.
    shadows: Option<Buffer>,
}

impl BindGroup for ConeLights {
    fn add_to(&self, all: &mut Bindings) {
        if let Some(([lights, reaches], profiles)) = &self.tables {
            bind!(@ all lights, reaches, profiles, HAS_PROFILES = profiles.is_some());
        }
        bind!(@ all shadows = self.shadows, HAS_RECTANGLES = self.has_rectangles, CONE_SHADOWS = true);
    }
}

impl ConeLights {
    /// It must not be followed by a submission within the frame.
    pub fn update(
        &mut self,
        graph: &mut Graph,
        lights: &[scene::Light],
        camera: Vec3,
        objects: Objects<'_>,
    ) -> Result<()> {
        let differs = |index: &usize| self.sources.get(*index) != lights.get(*index);
        self.changed = (0..lights.len().max(self.sources.len())).filter(differs).collect();
        self.changed_reaches.clear();
        self.moved =
            [objects.moved.iter().map(|(_, swept)| *swept).collect(), std::mem::take(&mut self.moved[0])];
        self.extent_m = objects.extent.size().length();
        if !self.changed.is_empty() || self.tables.is_none() {
            let earlier = std::mem::replace(&mut self.reaches, lights.iter().map(reach_of).collect());
            let both = self.changed.iter().flat_map(|&index| [earlier.get(index), self.reaches.get(index)]);
            self.changed_reaches.extend(both.flatten().filter(|it| it.candela > 0.0).map(Reach::bounds));
            self.changed.retain(|&index| index < lights.len());
            self.write(graph, lights, objects.extent)?;
        }
        self.shadows = Some(graph.upload(&[Shadows { camera, ..Shadows::default() }])?);
        Ok(())
    }

    fn write(&mut self, graph: &mut Graph, lights: &[scene::Light], extent: &Bounds) -> Result<()> {
        /// Any size does, since there are no maps.
        const TILE: u32 = 256;
        let mut profiles = Vec::<&Arc<Profile>>::new();
        let mut described = Vec::new();
        for source in lights {
            let mut light = LightProjection::new(source, extent, 1).light(source, TILE);
            light.tiles.w = u32::from(!source.casts_shadow) << 31;
            if let Some(profile) = &source.profile {
                profiles.extend((!profiles.contains(&profile)).then_some(profile));
                light.half_size.y =
                    profiles.iter().take_while(|known| **known != profile).count() as f32 + 1.0;
            }
            described.push(light);
        }
        let ([table, reaches], mut shares) = match self
            .tables
            .take()
            .filter(|_| lights.len() == self.sources.len())
        {
            Some(tables) => tables,
            None => {
                let mut table =
                    |name: &str, bytes: usize| graph.empty_buffer(name, (bytes * lights.len().max(1)) as u64);
                ([table("gi/lights", size_of::<Light>())?, table("gi/reaches", size_of::<Reach>())?], None)
            }
        };
        let has_same_profiles =
            self.sources.iter().map(|it| &it.profile).eq(lights.iter().map(|it| &it.profile));
        if !profiles.is_empty() && (shares.is_none() || !has_same_profiles) {
            let values = Vec::from_iter(profiles.iter().flat_map(|profile| profile.shares()).copied());
            shares = Some(graph.buffer_of("gi/profiles", &values)?);
        }
        graph.write("gi/light", &table, &[(0, &described[..])])?;
        graph.write("gi/light", &reaches, &[(0, &self.reaches[..])])?;
        self.has_rectangles |= self.reaches.iter().any(|reach| reach.is_rectangle != 0);
        (self.tables, self.sources) = (Some(([table, reaches], shares)), lights.into());
        Ok(())
    }

    /// Whether something in `moved` may stand between a light and `bounds`.
    fn may_shade(&self, light: &scene::Light, moved: &Bounds, bounds: &Bounds) -> bool {
        let (from, slack) = (bounds.centre(), bounds.size() / 2.0);
        let way = if light.kind == LightKind::Directional {
            -light.direction * self.extent_m
        } else {
            light.position - from
        };
        let [a, b] = [moved.min - slack, moved.max + slack].map(|corner| (corner - from) / way);
        light.casts_shadow && a.min(b).max_element().max(0.0) <= a.max(b).min_element().min(1.0)
    }
}

fn reach_of(light: &scene::Light) -> Reach {
    let is_sun = light.kind == LightKind::Directional;
    let reach_m = if is_sun { ENDLESS_M } else { light.range_m.min(ENDLESS_M) };
    Reach {
        position: light.position,
        candela: if light.intensity == Vec3::ZERO {
            0.0
        } else {
            luminance(light.intensity).max(f32::MIN_POSITIVE)
        },
        low: light.position - reach_m,
        is_sun: is_sun.into(),
        high: light.position + reach_m,
        is_rectangle: matches!(light.kind, LightKind::Rectangle { .. }).into(),
    }
}

impl gi::Lights for ConeLights {
    fn reaching(&self, bounds: &Bounds) -> Vec<(u32, f32)> {
        let picked = reach::sample(&self.reaches, bounds, CHUNK_LAMPS).into_iter();
        picked.map(|(index, weight)| (index, weight * self.sources[index as usize].indirect)).collect()
    }

    fn has_shadow_maps(&self) -> bool {
        false
    }

    fn count(&self) -> usize {
        self.sources.len()
    }

    fn light(&self, index: usize) -> &scene::Light {
        &self.sources[index]
    }

    fn changed(&self) -> &[usize] {
        &self.changed
    }

    fn has_changed(&self) -> bool {
        !self.changed_reaches.is_empty() || self.moved.iter().any(|moved| !moved.is_empty())
    }

    fn has_changed_in(&self, bounds: &Bounds, counts_shadows: bool) -> bool {
        let mut reaching = self
            .sources
            .iter()
            .zip(&self.reaches)
            .filter(|(_, it)| it.candela > 0.0 && it.bounds().overlaps(bounds));
        self.changed_reaches.iter().any(|reach| reach.overlaps(bounds))
            || counts_shadows
                && reaching.any(|(light, _)| {
                    self.moved.iter().flatten().any(|moved| self.may_shade(light, moved, bounds))
                })
    }
}
