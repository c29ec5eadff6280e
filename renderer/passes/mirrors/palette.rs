//! The materials as a mirror shows them, with their colour and emission maps in one atlas.

use std::collections::BTreeMap;

use glam::{UVec2, Vec2, Vec3, Vec4};

use crate::Result;
use crate::gpu::{Buffer, Graph, Sampled, Sampler, bind_group, shader_declarations, shader_struct};
use crate::passes::textures::upload_texture;
use crate::scene::{Alpha, Atlas, Material, Scene, Slot, Texture, Wrap};

/// Larger maps are halved until all fit.
const MAX_ATLAS_SIDE: u32 = 4096;

shader_struct! {
    pub struct MirroredMap {
        pub along_u: Vec2,
        pub along_v: Vec2,
        pub offset: Vec2,
        /// For each axis: 0 clamps, 1 repeats and 2 mirrors.
        pub wrap: Vec2,
        /// That of its largest mip, and how many it has. With none it is white.
        pub first_sheet: u32,
        pub mips: u32,
        pub is_second: u32,
        pub is_blocky: u32,
    }
}

shader_struct! {
    pub struct MirroredMaterial {
        /// Of the base colour, then of the emission.
        pub maps: [MirroredMap; 2],
        pub base_color: Vec4,
        pub emission: Vec3,
        pub glows_behind: u32,
        /// What the base colour is multiplied by for the light that goes through.
        pub tint: Vec3,
        pub transmission: f32,
        /// Negative for a material that blends.
        pub alpha_cutoff: f32,
        /// These two are means over its map.
        pub metallic: f32,
        pub roughness: f32,
        /// What a non-metal reflects head on.
        pub reflectance: f32,
    }
}

shader_declarations!(struct MirroredMap, MirroredMaterial;);

pub struct Palette {
    materials: Buffer,
    /// The atlas, with a corner and a size for each mip in it.
    maps: Option<(Sampled, Buffer)>,
}

bind_group!(
    Palette,
    |it| mirrored_materials = it.materials,
    mirrored_atlas = it.maps.as_ref().map(|maps| &maps.0),
    sheets = it.maps.as_ref().map(|maps| &maps.1),
    HAS_MAPS = it.maps.is_some()
);

const SLOTS: [Slot; 2] = [Slot::BaseColor, Slot::Emission];

impl Palette {
    pub fn new(graph: &mut Graph, scene: &Scene) -> Result<Self> {
        let ids = scene.materials.iter().flat_map(|it| SLOTS.map(|slot| it.texture(slot))).flatten();
        let mut runs = BTreeMap::from_iter(ids.map(|id| (id.0, UVec2::ZERO)));
        let maps = runs.keys().map(|&id| in_srgb(&scene.textures[id as usize]));
        let Atlas { texture, sheets } = Atlas::new(maps.collect(), true, MAX_ATLAS_SIDE);
        let mut end = 0;
        for (run, mips) in runs.values_mut().zip(&sheets) {
            *run = UVec2::new(end, mips.len() as u32);
            end += run.y;
        }
        let maps = (end > 0).then(|| -> Result<_> {
            let atlas = Sampled(upload_texture(graph, "gi/mirror_atlas", &texture)?.0, Sampler::Linear);
            let sheets = Vec::from_iter(sheets.iter().flatten().map(|sheet| sheet.as_vec4()));
            Ok((atlas, graph.buffer_of("gi/mirror_sheets", &sheets)?))
        });
        let materials = Vec::from_iter(scene.materials.iter().map(|it| mirrored(it, &scene.textures, &runs)));
        Ok(Self { maps: maps.transpose()?, materials: graph.buffer_of("gi/mirror_materials", &materials)? })
    }
}

fn in_srgb(texture: &Texture) -> Texture {
    if texture.srgb {
        return texture.clone();
    }
    let texel = |at: UVec2| texture.sample((at.as_vec2() + 0.5) / texture.size.as_vec2(), 0.0);
    Texture::from_fn(texture.size, true, Wrap::Clamp, texel)
}

/// `runs` has each texture's first sheet and their count.
fn mirrored(material: &Material, textures: &[Texture], runs: &BTreeMap<u32, UVec2>) -> MirroredMaterial {
    let map = |slot: Slot| {
        let (id, mapping) = (material.texture(slot)?.0, material.mappings[slot as usize]);
        let (texture, place) = (&textures[id as usize], mapping.texture_from_uv);
        let code = |wrap: Wrap| f32::from(wrap != Wrap::Clamp) + f32::from(wrap == Wrap::Mirror);
        Some(MirroredMap {
            along_u: place.x_axis,
            along_v: place.y_axis,
            offset: place.translation,
            wrap: texture.wrap.map(code).into(),
            first_sheet: runs[&id].x,
            mips: runs[&id].y,
            is_second: mapping.is_second.into(),
            is_blocky: texture.is_blocky.into(),
        })
    };
    let finish = material.texture(Slot::MetallicRoughness);
    let mean = finish.map_or(Vec4::ONE, |id| textures[id.0 as usize].sample(Vec2::splat(0.5), 1.0));
    MirroredMaterial {
        maps: SLOTS.map(|slot| map(slot).unwrap_or_default()),
        base_color: material.base_color,
        emission: material.emission,
        glows_behind: material.glows_on(false).into(),
        tint: material.attenuation.map(f32::sqrt) * material.transmission,
        transmission: material.transmission,
        alpha_cutoff: match material.alpha {
            Alpha::Opaque => 0.0,
            Alpha::Mask(cutoff) => cutoff,
            Alpha::Blend => -1.0,
        },
        metallic: material.metallic * mean.z,
        roughness: material.roughness * mean.y,
        reflectance: material.reflectance.max_element().min(1.0) * material.specular,
    }
}
