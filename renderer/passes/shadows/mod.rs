//! The lights, and one atlas with all their shadow maps.

mod culling;
mod layout;

use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

use super::Counters;
use super::gbuffer::Finish;
use super::geometry::{Geometry, Target};
use crate::gpu::{
    Bind, DepthTest, Format, Graph, Image, ImageDesc, Sampler, shader_constants, shader_struct,
};
use crate::scene::{Bounds, LightKind, Scene};
use crate::{Error, Result, Settings};
use culling::{LIGHT_TILE, SHADOW_BLOCK};
use layout::{Layout, Map};

/// As many as fit in the 64 KiB that desktop devices allow a uniform buffer.
const MAX_LIGHTS: u32 = 680;
const MAX_CASCADES: u32 = 32;
const SUN: u32 = 0;
const SPOT: u32 = 1;
const CUBE: u32 = 2;

shader_struct! {
    pub struct Light {
        /// For a sun, the middle of a plane behind the scene, where its depth is 0.
        pub position: Vec3,
        /// For a sun, the distance from that plane to depth 1.
        pub range_m: f32,
        pub direction: Vec3,
        pub kind: u32,
        pub intensity: Vec3,
        pub first_tile: u32,
        pub right: Vec3,
        pub tile_count: u32,
        pub cascade_reach_m: Vec4,
        pub cone_scale: f32,
        pub cone_offset: f32,
        /// Of a lamp's map, one metre from the lamp.
        pub half_width: f32,
        pub tile_size: f32,
    }
}

shader_struct! {
    pub struct Shadows {
        pub cascades: [Vec4; MAX_CASCADES as usize],
        pub per_texel: Vec2,
        pub width: f32,
        pub first_lamp_row: f32,
        pub softness: f32,
        /// The lights that may reach something on the screen come first. This counts them.
        pub light_count: u32,
        pub unused: Vec2,
    }
}

shader_struct! {
    pub struct Caster {
        pub clip_from_relative: Mat4,
        pub origin: Vec3,
        pub alpha_cutoff: f32,
    }
}

shader_constants!(constants: u32 = MAX_LIGHTS, u32 = SUN, i32 = LIGHT_TILE, i32 = SHADOW_BLOCK);

pub fn glsl() -> String {
    constants() + &Light::glsl() + &Shadows::glsl() + &Caster::glsl()
}

impl Light {
    /// Whether this is a point light, or a spot whose cone meets the ball around `bounds`.
    fn is_lamp_facing(&self, bounds: &Bounds) -> bool {
        let (offset, radius_m) = (bounds.centre() - self.position, bounds.size().length() / 2.0);
        let widest = (-self.cone_offset / self.cone_scale).clamp(-1.0, 1.0).acos();
        let is_inside = offset.length() <= radius_m;
        self.kind != SUN
            && (is_inside
                || offset.angle_between(self.direction) <= widest + (radius_m / offset.length()).asin())
    }
}

#[derive(Default)]
pub struct ShadowAtlas {
    atlas: Option<Image>,
    /// What the atlas holds, and the layout that goes with it.
    layout: Option<Layout>,
    /// For each chunk of the mesh, the lamps whose maps it shows in. No other lamp can light it.
    lamps_of_chunk: Vec<Vec<u32>>,
    /// Only where there are enough lamps to cull.
    farthest: Option<Image>,
}

/// The lights of one frame.
pub struct Lights<'a> {
    /// What `lights.glsl` needs.
    pub bind: Bind,
    atlas: &'a ShadowAtlas,
    geometry: &'a Geometry,
    /// Each light's place in the shader's array.
    places: Vec<u32>,
}

impl Lights<'_> {
    /// Whether direct light may differ anywhere from that of the last frame.
    pub fn has_changed(&self) -> bool {
        false
    }

    /// The same for the surfaces in `bounds`.
    pub fn has_changed_in(&self, _bounds: &Bounds) -> bool {
        self.has_changed()
    }

    /// Adds the lights to the G-buffer's `surfaces`, with those marked that may reach each tile.
    pub fn on_screen(&self, graph: &mut Graph, surfaces: Bind, size: UVec2) -> Result<Bind> {
        let inputs = surfaces.with(&self.bind).define("CULLED", self.atlas.farthest.is_some());
        let Some(farthest) = &self.atlas.farthest else { return Ok(inputs) };
        let masks = culling::masks(graph, &inputs, farthest, size)?;
        Ok(inputs.image("light_masks", &masks))
    }

    /// The lights that may reach a surface in `bounds`, by their places in the shader's array.
    pub fn reaching(&self, bounds: &Bounds) -> Vec<u32> {
        let reaches = self.atlas.reaching(&self.geometry.touching(bounds));
        self.places.iter().zip(reaches).filter(|(_, reaches)| *reaches).map(|(place, _)| *place).collect()
    }
}

impl ShadowAtlas {
    pub fn check(scene: &Scene) -> Result<()> {
        let suns = scene.lights.iter().filter(|light| light.kind == LightKind::Directional).count();
        if scene.lights.len() > MAX_LIGHTS as usize || suns > MAX_CASCADES as usize {
            let limits =
                format!("a scene may have {MAX_LIGHTS} lights, of which {MAX_CASCADES} may be directional");
            return Err(Error::file(&scene.name, limits));
        }
        Ok(())
    }

    /// Draws the maps that have changed. It may submit, so it comes before the frame's uploads.
    pub fn update(
        &mut self,
        graph: &mut Graph,
        scene: &Scene,
        settings: &Settings,
        camera: Vec3,
        (geometry, finishes): (&mut Geometry, &[Finish]),
        counters: &mut Counters,
    ) -> Result<()> {
        let cascade_size = settings.shadow_size.min(graph.gpu().max_image_side() / 4);
        let layout = Layout::new(&scene.lights, &scene.bounds, cascade_size, camera);
        let drawn = self.layout.take().filter(|drawn| drawn.atlas_size == layout.atlas_size);
        let atlas = match self.atlas.take().filter(|_| drawn.is_some()) {
            Some(atlas) => atlas,
            None => {
                self.lamps_of_chunk = vec![Vec::new(); geometry.chunk_count()];
                graph
                    .lasting_image("shadows/atlas", ImageDesc::flat(Format::D32_SFLOAT, layout.atlas_size))?
            }
        };
        for (index, map) in layout.maps.iter().enumerate() {
            if drawn.as_ref().is_none_or(|drawn| drawn.maps.get(index) != Some(map)) {
                let chunks = draw(graph, &atlas, map, geometry, finishes, counters)?;
                for chunk in chunks
                    .into_iter()
                    .filter(|&chunk| layout.lights[map.light].is_lamp_facing(geometry.bounds(chunk)))
                {
                    self.lamps_of_chunk[chunk as usize].push(map.light as u32);
                }
                graph.make_room()?;
            }
        }
        if drawn.is_none() {
            let has_many =
                layout.lights.iter().filter(|light| light.kind != SUN).count() >= culling::LEAST_LAMPS;
            self.farthest =
                has_many.then(|| culling::farthest(graph, &atlas, layout.first_lamp_row)).transpose()?;
        }
        (self.atlas, self.layout) = (Some(atlas), Some(layout));
        Ok(())
    }

    /// For each light, whether it may reach any of the chunks.
    fn reaching(&self, chunks: &[u32]) -> Vec<bool> {
        let mut reaches: Vec<_> =
            self.layout.iter().flat_map(|layout| &layout.lights).map(|light| light.kind == SUN).collect();
        for &lamp in chunks.iter().flat_map(|&chunk| &self.lamps_of_chunk[chunk as usize]) {
            reaches[lamp as usize] = true;
        }
        reaches
    }

    /// Uploads the lights, with those first that may reach the chunks on the screen.
    pub fn lights<'a>(
        &'a self,
        graph: &mut Graph,
        settings: &Settings,
        camera: Vec3,
        (geometry, on_screen): (&'a Geometry, &[u32]),
        counters: &mut Counters,
    ) -> Result<Lights<'a>> {
        let (atlas, layout) =
            self.atlas.as_ref().zip(self.layout.as_ref()).expect("the atlas is updated first");
        let shows = self.reaching(on_screen);
        let mut order: Vec<usize> = (0..shows.len()).collect();
        order.sort_by_key(|&index| !shows[index]);
        let (mut lights, mut places) = (vec![Light::default(); MAX_LIGHTS as usize], vec![0; order.len()]);
        for (place, index) in order.into_iter().enumerate() {
            lights[place] =
                Light { position: layout.lights[index].position - camera, ..layout.lights[index] };
            places[index] = place as u32;
        }
        let mut shadows = Shadows {
            per_texel: atlas.size().as_vec2().recip(),
            width: atlas.size().x as f32,
            first_lamp_row: layout.first_lamp_row as f32,
            softness: settings.shadow_softness,
            light_count: shows.iter().filter(|&&shows| shows).count() as u32,
            ..Shadows::default()
        };
        shadows.cascades[..layout.cascades.len()].copy_from_slice(&layout.cascades);
        counters.lights = shadows.light_count.into();
        let bind = Bind::new()
            .buffer("lights", &graph.upload(&lights)?)
            .buffer("shadows", &graph.upload(&[shadows])?)
            .sample("shadow_atlas", atlas, Sampler::Shadow);
        Ok(Lights { bind, atlas: self, geometry, places })
    }
}

/// Returns the chunks that may show in the map.
fn draw(
    graph: &mut Graph,
    atlas: &Image,
    map: &Map,
    geometry: &mut Geometry,
    finishes: &[Finish],
    counters: &mut Counters,
) -> Result<Vec<u32>> {
    const SOLID: u32 = u32::MAX;
    counters.shadow_maps += 1;
    let visible = geometry.visible(map.view, map.eye);
    let target = Target {
        pass: "shadows",
        colors: &[],
        depth: atlas,
        depth_test: DepthTest::SlopeBiased,
        region: map.region,
    };
    let group = |material: u32| finishes[material as usize].texture_cutoff.map_or(SOLID, |_| material);
    let bind = |group: u32| {
        let finish = finishes.get(group as usize);
        let alpha_cutoff = finish.and_then(|finish| finish.texture_cutoff).unwrap_or(0.0);
        let caster =
            Caster { clip_from_relative: map.view.clip_from_relative, origin: map.view.origin, alpha_cutoff };
        finish.map_or_else(|| Bind::new().define("MASKED", false), |finish| finish.bind.clone()).push(caster)
    };
    geometry.draw(graph, &target, &visible, group, bind, counters)?;
    Ok(visible.chunks)
}
