//! What a bake was made from, so that it can say why it no longer fits a scene.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use crate::scene::{Bounds, Extra, Material, Scene};

/// The sky is not part of it, since a bake follows any sky.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Fingerprint {
    geometry: [u8; 32],
    materials: [u8; 32],
    lights: [u8; 32],
}

impl Fingerprint {
    pub fn of(scene: &Scene) -> Self {
        let (mesh, mut geometry) = (&scene.mesh, blake3::Hasher::new());
        geometry.update(format!("{} {}", mesh.positions.len(), mesh.triangles.len()).as_bytes());
        geometry.update(bytemuck::cast_slice(&mesh.positions)).update(bytemuck::cast_slice(&mesh.normals));
        geometry.update(bytemuck::cast_slice(&mesh.uvs)).update(bytemuck::cast_slice(&mesh.triangles));
        geometry.update(bytemuck::cast_slice(&mesh.materials)).update(bytemuck::cast_slice(&mesh.extras));
        Self {
            geometry: geometry.finalize().into(),
            materials: blake3::hash(format!("{:?}", materials(scene)).as_bytes()).into(),
            lights: blake3::hash(format!("{:?}", scene.lights).as_bytes()).into(),
        }
    }

    /// Names what differs, in a phrase such as "the geometry and the lights changed".
    pub fn difference(&self, other: &Self) -> Option<String> {
        let parts = [
            ("the geometry", self.geometry != other.geometry),
            ("the materials", self.materials != other.materials),
            ("the lights", self.lights != other.lights),
        ];
        let changed: Vec<&str> =
            parts.into_iter().filter_map(|(name, differs)| differs.then_some(name)).collect();
        match changed.split_last()? {
            (only, []) => Some(format!("{only} changed")),
            (last, others) => Some(format!("{} and {last} changed", others.join(", "))),
        }
    }
}

/// A hash of each material's effect on bounced light. Textures count by their contents.
fn materials(scene: &Scene) -> Vec<blake3::Hash> {
    let hash = |material: &Material| {
        let Material { base_color, metallic, roughness, emission, alpha, transmission, bounce, .. } =
            material;
        let textures =
            [material.base_color_texture, material.metallic_roughness_texture, material.emission_texture]
                .map(|texture| texture.map(|texture| scene.textures[texture.0 as usize].hash));
        let text = format!(
            "{:?} {base_color} {metallic} {roughness} {emission} {alpha:?} {transmission} {bounce} {textures:?}",
            scene.shading
        );
        blake3::hash((text + &rare_properties(scene, material)).as_bytes())
    };
    scene.materials.iter().map(hash).collect()
}

/// Empty for a material that has none.
fn rare_properties(scene: &Scene, material: &Material) -> String {
    let of = |material: &Material| {
        let textures =
            [material.specular_texture, material.specular_color_texture, material.transmission_texture]
                .map(|texture| texture.map(|texture| scene.textures[texture.0 as usize].hash));
        let switches = [material.has_gloss_in_alpha, material.is_unlit, material.glows_on(false)];
        (material.reflectance, material.specular, material.mappings, switches, textures)
    };
    let own = of(material);
    if own == of(&Material::new(glam::Vec3::ONE)) { String::new() } else { format!("{own:?}") }
}

/// Each triangle's box, and a hash of its vertices and its material.
pub fn hash_triangles(scene: &Scene) -> Vec<(Bounds, u64)> {
    let materials: Vec<u64> = (materials(scene).iter())
        .map(|material| hash_words(&bytemuck::pod_read_unaligned::<[u32; 8]>(material.as_bytes())))
        .collect();
    let mesh = &scene.mesh;
    let hash = |(&[a, b, c], &material): (&[u32; 3], &u32)| {
        let vertex = |at: usize| [mesh.positions[at], mesh.normals[at], mesh.uvs[at].extend(0.0)];
        let extras = [a, b, c].map(|at| mesh.extra(at as usize).bits());
        let paint = if extras == [Extra::NONE.bits(); 3] { 0 } else { hash_words(extras.as_flattened()) };
        let vertices @ [a, b, c] = [vertex(a as usize), vertex(b as usize), vertex(c as usize)];
        let hash = hash_words(bytemuck::cast_slice(&vertices)) ^ materials[material as usize] ^ paint;
        (Bounds::around([a[0], b[0], c[0]]), hash)
    };
    mesh.triangles.par_iter().zip(&mesh.materials).map(hash).collect()
}

/// A quick hash that stays the same between releases, as the random numbers drawn from it have to.
#[inline]
pub fn hash_words(words: &[u32]) -> u64 {
    words.iter().fold(0x243f_6a88_85a3_08d3, |hash: u64, &word| {
        let product = u128::from(hash ^ u64::from(word)) * 0x9e37_79b9_7f4a_7c15;
        (product ^ product >> 64) as u64
    })
}
