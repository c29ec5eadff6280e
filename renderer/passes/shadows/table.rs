//! The lights as shaders read them.

use std::sync::Arc;

use glam::{UVec4, Vec2, Vec3};

use super::reach::Reach;
use super::shadowed_light::ShadowedLight;
use super::shelves::Shelves;
use super::{IS_RECTANGLE, Light, MAX_UNCULLED, NO_LIGHT, Shadows};
use crate::Result;
use crate::gpu::{Buffer, Graph, bind_group};
use crate::passes::geometry::{COARSE_DEPTH_CELLS, CoarseDepth};
use crate::scene::{LightKind, Profile};

const FACE_CELLS: usize = COARSE_DEPTH_CELLS.pow(2) as usize;
/// Maps with no more texels a side get coarse within a level.
const COARSE_TILE: u32 = 128;

/// Each buffer but `shadows` and `in_view` has the lights in the scene's order.
pub struct Table {
    lights: Buffer,
    reaches: Buffer,
    /// Six faces for each light.
    coarse_depths: Buffer,
    shadows: Buffer,
    /// The entries of the lights that may reach something in the camera's frustum, with the rectangles last.
    in_view: Buffer,
    has_few: bool,
    pub has_coarse_maps: bool,
    /// Once set it stays, so that a light that changes its kind does not keep swapping shaders.
    has_rectangles: bool,
    has_sizes: bool,
    /// Those that lights have had, and their values one after the other.
    profiles: (Vec<Arc<Profile>>, Option<Buffer>),
    written: (Shadows, Vec<u32>),
}

bind_group!(
    Table,
    |it| lights = it.lights,
    reaches = it.reaches,
    shadows = it.shadows,
    lights_in_view = it.in_view,
    coarse_depths = it.coarse_depths,
    HAS_FEW_LIGHTS = it.has_few,
    HAS_COARSE_MAPS = it.has_coarse_maps,
    HAS_RECTANGLES = it.has_rectangles,
    HAS_SIZES = it.has_sizes,
    profiles = it.profiles.1,
    HAS_PROFILES = it.profiles.1.is_some()
);

/// As `lightOf` takes it.
pub fn entry(index: u32, reach: &Reach, weight: f32) -> u32 {
    let weight = half::f16::from_f32(weight.min(half::f16::MAX.into()));
    index | (reach.is_rectangle * IS_RECTANGLE) | u32::from(weight.to_bits()) << 16
}

impl Table {
    pub fn new(graph: &mut Graph, light_count: usize) -> Result<Self> {
        let room = light_count.max(MAX_UNCULLED);
        let mut buffer = |name: &str, bytes: usize| graph.empty_buffer(name, bytes as u64);
        Ok(Self {
            lights: buffer("lights", room * size_of::<Light>())?,
            reaches: buffer("lights/reaches", room * size_of::<Reach>())?,
            coarse_depths: buffer("lights/sights", light_count * 6 * size_of::<[u16; FACE_CELLS]>())?,
            shadows: buffer("lights/shadows", size_of::<Shadows>())?,
            in_view: buffer("lights/in_view", room * size_of::<u32>())?,
            has_few: light_count <= MAX_UNCULLED,
            has_coarse_maps: false,
            has_rectangles: false,
            has_sizes: false,
            profiles: Default::default(),
            written: Default::default(),
        })
    }

    /// Uploads what the faces of the lamps at `indices` see.
    pub fn write_coarse_depths(
        &self,
        graph: &mut Graph,
        sources: &[ShadowedLight],
        indices: &[usize],
    ) -> Result<()> {
        let cube = |&index: &usize| {
            let mut cube = [[CoarseDepth::BLIND; FACE_CELLS]; 6];
            for (number, map) in sources[index].maps.iter().enumerate() {
                cube[sources[index].aim.side(number)] = map.face.coarse_depth.cells;
            }
            (index * 6 * FACE_CELLS, cube)
        };
        let cubes: Vec<_> = indices.iter().filter(|&&index| !sources[index].aim.is_sun()).map(cube).collect();
        let runs: Vec<_> = cubes.iter().map(|(first, cube)| (*first, cube.as_flattened())).collect();
        graph.write("lights/upload", &self.coarse_depths, &runs)
    }

    /// Uploads the lights at `indices`, which are in order. All `suns` have to be among them if one is.
    pub fn write_lights(
        &mut self,
        graph: &mut Graph,
        (sources, reaches, suns): (&[ShadowedLight], &[Reach], &[usize]),
        shelves: &Shelves,
        indices: &[usize],
    ) -> Result<()> {
        self.has_coarse_maps |= shelves.shelves[shelves.smallest()].tile <= COARSE_TILE && !self.has_few;
        let known = self.profiles.0.len();
        for light in indices.iter().map(|&index| &sources[index].light) {
            self.has_rectangles |= matches!(light.kind, LightKind::Rectangle { .. });
            self.has_sizes |= light.has_size();
            let new = light.profile.clone().filter(|profile| !self.profiles.0.contains(profile));
            self.profiles.0.extend(new);
        }
        if self.profiles.0.len() > known {
            let values = Vec::from_iter(self.profiles.0.iter().flat_map(|profile| profile.shares()).copied());
            self.profiles.1 = Some(graph.buffer_of("lights/profiles", &values)?);
        }
        let describe = |&index: &usize| {
            let earlier_suns = suns.iter().take_while(|&&sun| sun < index);
            self.describe(
                index,
                &sources[index],
                shelves,
                earlier_suns.map(|&sun| sources[sun].aim.map_count).sum(),
            )
        };
        let runs = Vec::from_iter(indices.chunk_by(|a, b| a + 1 == *b));
        let lights = Vec::from_iter(runs.iter().map(|run| Vec::from_iter(run.iter().map(describe))));
        let lights = Vec::from_iter(runs.iter().zip(&lights).map(|(run, lights)| (run[0], &lights[..])));
        graph.write("lights/upload", &self.lights, &lights)?;
        let reaches = Vec::from_iter(runs.iter().map(|run| (run[0], &reaches[run[0]..][..run.len()])));
        graph.write("lights/upload", &self.reaches, &reaches)
    }

    fn describe(
        &self,
        index: usize,
        source: &ShadowedLight,
        shelves: &Shelves,
        first_cascade: usize,
    ) -> Light {
        let (aim, seat) = (&source.aim, source.seat());
        let shelf = &shelves.shelves[seat.shelf];
        let mut tiles =
            [0, 0, 0, shelf.first_row | (index as u32) << 16 | u32::from(!aim.casts_shadow) << 31];
        for (map, tile) in seat.tiles.iter().enumerate() {
            tiles[aim.side(map) / 2] |= tile << (16 * (aim.side(map) % 2));
        }
        if aim.is_sun() {
            tiles[2] |= (first_cascade << 16 | (aim.map_count - 1) << 24) as u32;
        }
        let mut light = Light { tiles: UVec4::from(tiles), ..aim.light(&source.light, shelf.tile) };
        if let Some(profile) =
            self.profiles.0.iter().position(|known| source.light.profile.as_ref() == Some(known))
        {
            light.half_size.y = profile as f32 + 1.0;
        }
        light
    }

    /// Uploads all that follows the camera, as far as it has changed. `in_view` has entries.
    pub fn write_view(
        &mut self,
        graph: &mut Graph,
        suns: impl Iterator<Item = super::views::LightProjection>,
        shelves: &Shelves,
        (camera, stray_m, softness): (Vec3, Vec2, f32),
        in_view: Vec<u32>,
    ) -> Result<()> {
        let (size, tile) = (shelves.size.as_vec2(), shelves.shelves[Shelves::SUNS].tile);
        let mut shadows = Shadows {
            per_texel: size.recip(),
            width: size.x,
            softness,
            camera,
            light_count: in_view.len() as u32,
            few: UVec4::from_array(std::array::from_fn(|at| in_view.get(at).copied().unwrap_or(NO_LIGHT))),
            stray_m,
            ..Shadows::default()
        };
        let cascades = suns.flat_map(|aim| (0..aim.map_count).map(move |map| aim.cascade(map, tile, camera)));
        shadows.cascades.iter_mut().zip(cascades).for_each(|(place, cascade)| *place = cascade);
        if shadows != self.written.0 {
            graph.write("lights/upload", &self.shadows, &[(0, &[shadows][..])])?;
        }
        if in_view != self.written.1 {
            graph.write("lights/upload", &self.in_view, &[(0, &in_view[..])])?;
        }
        self.written = (shadows, in_view);
        Ok(())
    }
}
