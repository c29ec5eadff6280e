//! The lights, and one atlas with all their shadow maps.

mod layout;

use glam::{Mat4, Vec2, Vec3, Vec4};

use super::Counters;
use super::gbuffer::Finish;
use super::geometry::{Frustum, Geometry};
use crate::gpu::{
    Bind, DepthTest, Format, Graph, Image, ImageDesc, Sampler, shader_constants, shader_struct,
};
use crate::scene::{LightKind, Scene};
use crate::{Error, Result, Settings};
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

shader_constants!(constants: u32 = MAX_LIGHTS, u32 = SUN);

pub fn glsl() -> String {
    constants() + &Light::glsl() + &Shadows::glsl() + &Caster::glsl()
}

#[derive(Default)]
pub struct ShadowAtlas {
    atlas: Option<Image>,
    /// What the atlas holds.
    drawn: Vec<Map>,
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

    /// Draws the maps that have changed. Returns what `lights.glsl` needs.
    pub fn update(
        &mut self,
        graph: &mut Graph,
        scene: &Scene,
        settings: &Settings,
        camera: Vec3,
        (geometry, finishes): (&Geometry, &[Finish]),
        counters: &mut Counters,
    ) -> Result<Bind> {
        let cascade_size = settings.shadow_size.min(graph.gpu().max_image_side() / 4);
        let mut layout = Layout::new(&scene.lights, &scene.bounds, cascade_size, camera);
        let atlas = match self.atlas.take().filter(|atlas| atlas.size() == layout.atlas_size) {
            Some(atlas) => atlas,
            None => {
                self.drawn.clear();
                graph
                    .lasting_image("shadows/atlas", ImageDesc::flat(Format::D32_SFLOAT, layout.atlas_size))?
            }
        };
        let changed =
            layout.maps.iter().enumerate().filter(|&(index, map)| self.drawn.get(index) != Some(map));
        draw(graph, &atlas, changed.map(|(_, map)| map).collect(), geometry, finishes, counters)?;

        let mut shadows = Shadows {
            per_texel: atlas.size().as_vec2().recip(),
            width: atlas.size().x as f32,
            first_lamp_row: layout.first_lamp_row as f32,
            softness: settings.shadow_softness,
            light_count: layout.lights.len() as u32,
            ..Shadows::default()
        };
        shadows.cascades[..layout.cascades.len()].copy_from_slice(&layout.cascades);
        layout.lights.iter_mut().for_each(|light| light.position -= camera);
        layout.lights.resize(MAX_LIGHTS as usize, Light::default());
        let bind = Bind::new()
            .buffer("lights", &graph.upload(&layout.lights)?)
            .buffer("shadows", &graph.upload(&[shadows])?)
            .sample("shadow_atlas", &atlas, Sampler::Shadow);
        (self.atlas, self.drawn) = (Some(atlas), layout.maps);
        Ok(bind)
    }
}

fn draw(
    graph: &mut Graph,
    atlas: &Image,
    maps: Vec<&Map>,
    geometry: &Geometry,
    finishes: &[Finish],
    counters: &mut Counters,
) -> Result<()> {
    if maps.is_empty() {
        return Ok(());
    }
    counters.shadow_maps += maps.len() as u64;
    let mut pass = graph.raster("shadows", &[], atlas, DepthTest::SlopeBiased);
    for &Map { region, origin, clip_from_relative, reach_m } in maps {
        pass.region(region);
        let frustum = Frustum::new(clip_from_relative, origin, reach_m);
        let caster = |alpha_cutoff| Caster { clip_from_relative, origin, alpha_cutoff };
        let mut solid = Vec::new();
        for batch in geometry.batches.iter().filter(|batch| !finishes[batch.material].is_invisible) {
            let (finish, ranges) = (&finishes[batch.material], batch.visible(&frustum, counters));
            match finish.texture_cutoff.filter(|_| !ranges.is_empty()) {
                Some(cutoff) => {
                    let bind = finish.bind.clone().with(&geometry.attributes).push(caster(cutoff));
                    pass.draw(&bind, &geometry.indices, ranges)?;
                }
                None => solid.extend(ranges),
            }
        }
        pass.draw(
            &geometry.attributes.clone().define("MASKED", false).push(caster(0.0)),
            &geometry.indices,
            solid,
        )?;
    }
    pass.finish()
}
