//! The lights as shaders read them.

use std::sync::Arc;

use glam::{UVec4, Vec3};

use super::shadowed_light::ShadowedLight;
use super::shelves::Shelves;
use super::{Light, MAX_LIGHTS, Shadows};
use crate::Result;
use crate::gpu::{Buffer, Graph, UNIFORM_BYTES, bind_group};
use crate::passes::geometry::{COARSE_DEPTH_CELLS, CoarseDepth};
use crate::scene::{LightKind, Profile};

const FACE_CELLS: usize = COARSE_DEPTH_CELLS.pow(2) as usize;
const _: () = assert!(MAX_LIGHTS as usize * size_of::<Light>() <= UNIFORM_BYTES as usize);

pub struct Table {
    lights: Buffer,
    shadows: Buffer,
    /// Six faces for each light, in the scene's order.
    coarse_depths: Buffer,
    /// Each light's place in the shader's array.
    pub places: Vec<u32>,
    /// Once set it stays, so that a light that changes its kind does not keep swapping shaders.
    has_rectangles: bool,
    has_sizes: bool,
    /// Those that lights have had, and their values one after the other.
    profiles: (Vec<Arc<Profile>>, Option<Buffer>),
}

bind_group!(
    Table,
    |it| lights = it.lights,
    shadows = it.shadows,
    coarse_depths = it.coarse_depths,
    HAS_RECTANGLES = it.has_rectangles,
    HAS_SIZES = it.has_sizes,
    profiles = it.profiles.1,
    HAS_PROFILES = it.profiles.1.is_some()
);

impl Table {
    pub fn new(graph: &mut Graph, light_count: usize) -> Result<Self> {
        Ok(Self {
            lights: graph.empty_buffer("lights", u64::from(MAX_LIGHTS) * size_of::<Light>() as u64)?,
            shadows: graph.empty_buffer("lights/shadows", size_of::<Shadows>() as u64)?,
            coarse_depths: graph
                .empty_buffer("lights/sights", (light_count * 6 * size_of::<[u16; FACE_CELLS]>()) as u64)?,
            places: vec![0; light_count],
            has_rectangles: false,
            has_sizes: false,
            profiles: Default::default(),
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
        let cubes: Vec<_> = indices.iter().map(cube).collect();
        let runs: Vec<_> = cubes.iter().map(|(first, cube)| (*first, cube.as_flattened())).collect();
        graph.write("lights/upload", &self.coarse_depths, &runs)
    }

    /// Uploads the lights that are on. Those that may reach the screen come first, with the rectangles last among them.
    pub fn write(
        &mut self,
        graph: &mut Graph,
        sources: &[ShadowedLight],
        shelves: &Shelves,
        camera: Vec3,
        softness: f32,
    ) -> Result<()> {
        let is_rectangle = |source: &ShadowedLight| matches!(source.light.kind, LightKind::Rectangle { .. });
        self.has_rectangles |= sources.iter().any(is_rectangle);
        self.has_sizes |= sources.iter().any(|source| source.light.has_size());
        let used = || sources.iter().filter_map(|source| source.light.profile.as_ref());
        if used().any(|profile| !self.profiles.0.contains(profile)) {
            let mut all = Vec::new();
            used().for_each(|profile| all.extend((!all.contains(profile)).then(|| profile.clone())));
            let values = Vec::from_iter(all.iter().flat_map(|profile| profile.shares()).copied());
            self.profiles = (all, Some(graph.buffer_of("lights/profiles", &values)?));
        }
        let mut order: Vec<_> = sources.iter().enumerate().filter(|(_, source)| source.is_on()).collect();
        order.sort_by_key(|(_, source)| (!source.is_in_view, is_rectangle(source)));

        let size = shelves.size.as_vec2();
        let mut shadows = Shadows { per_texel: size.recip(), width: size.x, softness, ..Shadows::default() };
        let (mut lights, mut cascade_count) = (Vec::new(), 0);
        for (index, source) in order {
            let (aim, seat) = (&source.aim, source.seat());
            let shelf = &shelves.shelves[seat.shelf];
            let mut tiles =
                [0, 0, 0, shelf.first_row | (index as u32) << 16 | u32::from(!aim.casts_shadow) << 31];
            for (map, tile) in seat.tiles.iter().enumerate() {
                tiles[aim.side(map) / 2] |= tile << (16 * (aim.side(map) % 2));
            }
            if aim.is_sun() {
                tiles[2] |= (cascade_count << 16 | (aim.map_count - 1) << 24) as u32;
                for map in 0..aim.map_count {
                    shadows.cascades[cascade_count + map] = aim.cascade(map, shelf.tile, camera);
                }
                cascade_count += aim.map_count;
            }
            shadows.light_count += u32::from(source.is_in_view);
            shadows.first_rectangle += u32::from(source.is_in_view && !is_rectangle(source));
            self.places[index] = lights.len() as u32;
            let mut light =
                Light { tiles: UVec4::from(tiles), ..aim.light(&source.light, shelf.tile, camera) };
            if let Some(profile) =
                self.profiles.0.iter().position(|known| source.light.profile.as_ref() == Some(known))
            {
                light.half_size.y = profile as f32 + 1.0;
            }
            lights.push(light);
        }
        graph.write("lights/upload", &self.lights, &[(0, &lights[..])])?;
        graph.write("lights/upload", &self.shadows, &[(0, &[shadows][..])])
    }
}
