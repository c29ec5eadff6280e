//! Paints decals into the G-buffer, before anything lights it.

use std::sync::{Arc, Weak};

use glam::{UVec4, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::FrameContext;
use super::gbuffer::Surfaces;
use super::textures::upload_texture;
use crate::gpu::{
    Buffer, Format, Glsl, Graph, ImageDesc, Push, Sampled, Sampler, bind, bind_group, shader_declarations,
    shader_struct,
};
use crate::scene::Atlas;
use crate::scene::decals::{Blend, DECAL_DEPTH_FADE, Decal, MAX_DECALS};
use crate::scene::{Bounds, Shading, Texture};
use crate::{Result, Scene};

/// The side in pixels of the tiles that decals are culled for.
const DECAL_TILE: i32 = 8;
/// The other bits of an entry in a tile's list number such a group.
const DECALS_PER_ENTRY: u32 = 24;
const _: () = assert!(MAX_DECALS <= (DECALS_PER_ENTRY << (32 - DECALS_PER_ENTRY)) as usize);
const NO_SHEET: u32 = u32::MAX;
/// Each atlas takes at most 256 MiB.
const MAX_ATLAS_SIDE: u32 = 8192;

shader_struct! {
    pub struct DecalBox {
        /// From the camera.
        pub centre: Vec3, pub opacity: f32,
        /// The rows of the matrix that takes an offset from there into the decal's coordinates.
        pub to_right: Vec3, pub gone_cosine: f32,
        pub to_top: Vec3, pub per_cosine: f32,
        pub to_front: Vec3, pub feather_m: f32,
        pub half_size: Vec3, pub is_round: u32,
        /// Roughness and metalness are negative where the surface keeps its own.
        pub color: Vec3, pub roughness: f32,
        pub emission: Vec3, pub metallic: f32,
        pub border_share: Vec4,
        pub border_m: Vec4,
        /// The first sheet of each of its maps.
        pub maps: UVec4,
        pub normal_scale: f32,
        pub multiplies: u32,
        pub is_on_objects: u32,
        pub unused: u32,
    }
}

shader_declarations!(const DECAL_TILE, DECALS_PER_ENTRY, NO_SHEET, DECAL_DEPTH_FADE; struct DecalBox;);

#[derive(Default)]
struct Decals {
    /// What the rest was made from.
    scene: Weak<Scene>,
    boxes: Vec<(Bounds, DecalBox)>,
    maps: Maps,
    /// Whether any decal has a map of each kind, in the order of [`Decal::maps`].
    has_maps: [bool; 4],
    /// The workgroups that paint, and the tiles that they have. Only a scene with decals has it.
    work: Option<Buffer>,
}

pub fn paint(graph: &mut Graph, context: &FrameContext<'_>, surfaces: &Surfaces) -> Result<()> {
    graph.with_state(|decals: &mut Decals, graph| decals.paint(graph, context, surfaces))
}

impl Decals {
    fn paint(&mut self, graph: &mut Graph, context: &FrameContext<'_>, surfaces: &Surfaces) -> Result<()> {
        let (FrameContext { scene, shot, camera, visible, .. }, gbuffer) = (context, &surfaces.gbuffer);
        if self.scene.as_ptr() != Arc::as_ptr(scene) {
            self.prepare(graph, scene)?;
        }
        let seen =
            scene.dressing.decals.all().iter().zip(&self.boxes).filter_map(|(decal, (bounds, at_rest))| {
                let opacity = decal.opacity_at(shot.time_s);
                (opacity > 0.0 && visible.may_hold(bounds) || graph.is_rehearsing()).then(|| DecalBox {
                    centre: at_rest.centre - camera.frame.camera,
                    opacity,
                    ..*at_rest
                })
            });
        let seen: Vec<_> = seen.collect();
        graph.counters.decals = seen.len() as u64;
        let Some(work) = self.work.as_ref().filter(|_| !seen.is_empty()) else { return Ok(()) };
        let tiles = gbuffer.size().map(|side| side.div_ceil(DECAL_TILE as u32));
        let entries = (self.boxes.len() as u32).div_ceil(DECALS_PER_ENTRY) + 1;
        let tile_lists =
            graph.image("decals/lists", ImageDesc::volume(Format::R32_UINT, tiles.extend(entries)))?;
        let busy_tiles = graph.image("decals/busy", ImageDesc::flat(Format::R32_UINT, tiles))?;
        let (decals, count, glsl) = (graph.upload(&seen)?, Push(seen.len() as u32), Glsl(glsl));
        graph.write("decals/cull", work, &[(0, &[UVec4::Z][..])])?;
        let bindings =
            bind![..camera, ..gbuffer, decals, tile_lists, busy_tiles, paint_groups = work, count, glsl];
        graph.compute("decals/cull", bindings).cover(&busy_tiles)?;
        let [colors, normals, roughness, emission] = self.has_maps;
        let bindings = bind![
            ..camera,
            ..gbuffer,
            ..self.maps,
            decals,
            tile_lists,
            busy_tiles,
            paint_groups = work,
            glsl,
            COLOR_MAPS = colors,
            NORMAL_MAPS = normals,
            ROUGHNESS_MAPS = roughness,
            EMISSION_MAPS = emission,
            PBR = scene.shading == Shading::Pbr,
        ];
        graph.compute("decals/paint", bindings).run_indirect(work, 0)
    }

    fn prepare(&mut self, graph: &mut Graph, scene: &Arc<Scene>) -> Result<()> {
        let (decals, maps) = (scene.dressing.decals.all(), scene.dressing.decals.maps());
        // Dragging a decal makes a new scene in every frame, but no new maps.
        if !self.maps.holds_just(&maps) {
            self.maps = Maps::new(graph, &maps)?;
        }
        self.boxes = decals.iter().map(|decal| (decal.bounds(), self.maps.describe(decal))).collect();
        self.has_maps = std::array::from_fn(|kind| decals.iter().any(|decal| decal.maps()[kind].is_some()));
        if decals.is_empty() {
            self.work = None;
        } else if self.work.is_none() {
            self.work = Some(graph.empty_buffer("decals/work", size_of::<UVec4>() as u64)?);
        }
        self.scene = Arc::downgrade(scene);
        Ok(())
    }
}

/// The decals' maps on the device: an atlas of colours, and one of normals and roughness.
#[derive(Default)]
struct Maps {
    atlases: [Option<Sampled>; 2],
    sheets: Option<Buffer>,
    first_sheets: FxHashMap<blake3::Hash, u32>,
}

bind_group!(Maps, |it| color_atlas = it.atlases[0], data_atlas = it.atlases[1], sheets = it.sheets);

impl Maps {
    fn new(graph: &mut Graph, all: &[&Texture]) -> Result<Self> {
        let (mut atlases, mut first_sheets, mut sheets) = ([None, None], FxHashMap::default(), Vec::new());
        for (name, srgb) in [("color_atlas", true), ("data_atlas", false)] {
            let maps: Vec<_> = all.iter().filter(|map| map.srgb == srgb).collect();
            if maps.is_empty() {
                continue;
            }
            let filtered = maps.iter().map(|&&map| if srgb { map.premultiplied() } else { map.clone() });
            let atlas =
                Atlas::new(filtered.collect(), srgb, MAX_ATLAS_SIDE.min(graph.gpu().max_image_side()));
            for (map, mips) in maps.iter().zip(&atlas.sheets) {
                first_sheets.insert(map.hash, sheets.len() as u32);
                sheets.extend(mips.iter().map(|sheet| sheet.as_vec4()));
            }
            let Sampled(image, _) = upload_texture(graph, &format!("decals/{name}"), &atlas.texture)?;
            atlases[usize::from(!srgb)] = Some(Sampled(image, Sampler::Linear));
        }
        let sheets = (!sheets.is_empty()).then(|| graph.buffer_of("decals/sheets", &sheets)).transpose()?;
        Ok(Self { atlases, sheets, first_sheets })
    }

    fn holds_just(&self, maps: &[&Texture]) -> bool {
        maps.len() == self.first_sheets.len()
            && maps.iter().all(|map| self.first_sheets.contains_key(&map.hash))
    }

    /// Its centre is in the scene's coordinates.
    fn describe(&self, decal: &Decal) -> DecalBox {
        let (rows, border) = (decal.decal_from_offset().transpose(), decal.fitted_border());
        let (gone_cosine, per_cosine) = decal.angle_ramp();
        DecalBox {
            centre: decal.centre(),
            opacity: decal.opacity,
            to_right: rows.x_axis,
            gone_cosine,
            to_top: rows.y_axis,
            per_cosine,
            to_front: rows.z_axis,
            feather_m: decal.feather_m,
            half_size: decal.size_m / 2.0,
            is_round: decal.is_round.into(),
            color: decal.color,
            roughness: decal.painted_roughness().unwrap_or(-1.0),
            emission: decal.emission,
            metallic: decal.painted_metallic().unwrap_or(-1.0),
            border_share: border.share,
            border_m: border.width_m,
            maps: decal.maps().map(|map| map.map_or(NO_SHEET, |map| self.first_sheets[&map.hash])).into(),
            normal_scale: decal.normal_scale,
            multiplies: (decal.blend == Blend::Multiply).into(),
            is_on_objects: decal.is_on_objects.into(),
            unused: 0,
        }
    }
}
