//! Mirrors: each smooth pixel traces a ray through the scene's triangles, where a glossy cone would show voxels.
//!
//! The hit has its own textures and shadows, and takes its indirect light from the surfels.

mod palette;
mod tree;

use glam::{UVec4, Vec3};

use super::movables::Movables;
use crate::gi::{IndirectLight, Lights, ScreenInputs};
use crate::gpu::{Buffer, Format, Glsl, Graph, ImageDesc, Push, bind, shader_declarations};
use crate::noise::Random;
use crate::scene::{Material, Shading, Slot};
use crate::{Result, Scene};
use palette::Palette;
use tree::Tree;

/// Between these two, a reflection fades from the ray's to the glossy cone's.
const SHARP_ROUGHNESS: f32 = 0.05;
const MAX_MIRROR_ROUGHNESS: f32 = 0.2;
/// A surface with a smaller share of smooth spots has sparkles, and no mirror.
const MIN_SMOOTH_SHARE: f32 = 1.0 / 16.0;
/// Of more lights than this, or with no shadow maps, a hit takes the direct light that its surfels have.
const MAX_MIRRORED_LIGHTS: usize = 32;
/// The list of pixels is dispatched in rows of this many.
const MIRROR_ROW: u32 = 1024;
/// They run only with GI, so its time counts them.
const LABEL: &str = "gi/mirrors";
const TOO_LARGE: &str = "the scene has too many triangles for its mirrors to trace, so they show voxels";

shader_declarations!(mod palette, tree; const SHARP_ROUGHNESS, MAX_MIRROR_ROUGHNESS, MIRROR_ROW;);

pub struct Mirrors {
    tree: Tree,
    palette: Palette,
    /// The groups of the list's dispatch, and then its length.
    list_length: Buffer,
}

impl Mirrors {
    /// `None` if the scene has no use for them.
    pub fn new(graph: &mut Graph, scene: &Scene, warnings: &mut Vec<String>) -> Result<Option<Self>> {
        if !has_mirrors(scene) {
            return Ok(None);
        }
        let Some(tree) = Tree::new(graph, scene)? else {
            warnings.push(TOO_LARGE.into());
            return Ok(None);
        };
        let list_length = graph.empty_buffer("gi/mirror_list_length", size_of::<UVec4>() as u64)?;
        Ok(Some(Self { tree, palette: Palette::new(graph, scene)?, list_length }))
    }

    pub fn follow(&self, graph: &mut Graph, movables: &Movables) -> Result<()> {
        self.tree.refit(graph, movables)
    }

    /// Puts what the smooth pixels show in the place of their glossy light.
    pub fn trace(
        &self,
        graph: &mut Graph,
        scene: &Scene,
        ScreenInputs { camera, gbuffer, volume, sky, previous_hdr, .. }: ScreenInputs<'_>,
        lights: &dyn Lights,
        IndirectLight(indirect): &IndirectLight,
    ) -> Result<()> {
        let mut image =
            |name: &str, format: Format| graph.image(name, ImageDesc::flat(format, gbuffer.size()));
        let (listed, met) = (
            image("gi/mirror_listed", Format::R32_UINT)?,
            image("gi/mirror_met", Format::R32G32B32A32_UINT)?,
        );
        let (parts, mirrored) =
            (image("gi/mirror_parts", Format::R32G32_UINT)?, image("gi/mirror_mirrored", Format::R32_UINT)?);
        let list_length = &self.list_length;
        graph.write(LABEL, list_length, &[(0, &[UVec4::new(MIRROR_ROW / 64, 0, 1, 0)][..])])?;
        graph.clear(LABEL, &met)?;
        graph.compute("mirrors/list", bind![..gbuffer, listed, list_length]).label(LABEL).cover(&listed)?;
        let is_exact = lights.has_shadow_maps() && lights.count() <= MAX_MIRRORED_LIGHTS;
        let brdf_table = super::shade::brdf_table(graph)?;
        // Neither has triangles in the tree, so they show where the screen shows them.
        let is_dressed = !scene.dressing.crowds.is_empty() || !scene.dressing.decals.all().is_empty();
        let previous_hdr = (is_dressed && gbuffer.layer.is_none()).then_some(previous_hdr);
        let bindings = bind![
            ..camera,
            ..gbuffer,
            ..volume,
            ..sky,
            ..lights,
            ..self.tree,
            ..self.palette,
            brdf_table,
            glsl = Glsl(super::shade::glsl),
            listed,
            list_length,
            indirect,
            met,
            parts,
            previous_hdr,
            USES_SCREEN = previous_hdr.is_some(),
            exact_lights = Push([
                if is_exact { lights.count() as u32 } else { 0 },
                (!scene.has_altered_bounces()).into()
            ]),
        ];
        graph.compute("mirrors/trace", bindings).label(LABEL).run_indirect(list_length, 0)?;
        let bindings = bind![..camera, listed, list_length, met, parts, mirrored];
        graph.compute("mirrors/smooth", bindings).label(LABEL).run_indirect(list_length, 0)?;
        let bindings = bind![..camera, ..gbuffer, listed, list_length, met, mirrored, indirect];
        graph.compute("mirrors/blend", bindings).label(LABEL).run_indirect(list_length, 0)
    }
}

/// A roughness map counts where its triangles show it, since its unused texels are often black.
pub fn has_mirrors(scene: &Scene) -> bool {
    let is_plainly_smooth = |it: &Material| {
        it.roughness < MAX_MIRROR_ROUGHNESS
            || it.lobes.clearcoat > 0.0 && it.lobes.clearcoat_roughness < MAX_MIRROR_ROUGHNESS
    };
    let mut painted = scene.dressing.decals.all().iter().filter_map(|decal| decal.roughness);
    scene.shading == Shading::Pbr
        && (scene.materials.iter().any(is_plainly_smooth)
            || painted.any(|roughness| roughness < MAX_MIRROR_ROUGHNESS)
            || smooth_areas(scene).iter().any(|[smooth, all]| *smooth > MIN_SMOOTH_SHARE * all))
}

/// For each material with a roughness map, a sample of the area that is mostly mirror, and of all its area.
fn smooth_areas(scene: &Scene) -> Vec<[f32; 2]> {
    const POINTS_PER_TRIANGLE: usize = 64;
    const MAX_POINTS: usize = 1 << 16;
    let (mut areas, mut random) = (vec![[0.0; 2]; scene.materials.len()], Random::new(&[0]));
    for mesh in tree::meshes(scene) {
        let points = MAX_POINTS.min(POINTS_PER_TRIANGLE * mesh.triangles.len());
        for triangle in (0..points).map(|point| point * mesh.triangles.len() / points) {
            let (index, root) = (mesh.materials[triangle] as usize, random.between(0.0, 1.0).sqrt());
            let (material, second) = (&scene.materials[index], random.between(0.0, root));
            if material.texture(Slot::MetallicRoughness).is_some() {
                let at = mesh.lookup(triangle, Vec3::new(1.0 - root, second, root - second));
                let is_smooth = material.metallic_roughness_at(&scene.textures, &at).1
                    < SHARP_ROUGHNESS.midpoint(MAX_MIRROR_ROUGHNESS)
                    && material.is_present_at(&scene.textures, &at);
                let area = mesh.area_normal(triangle).length() * mesh.triangles.len() as f32 / points as f32;
                areas[index] = [areas[index][0] + area * f32::from(is_smooth), areas[index][1] + area];
            }
        }
    }
    areas
}
