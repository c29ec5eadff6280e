//! What a bake was made from, so that it can say why it no longer fits a scene.

use bytemuck::{Pod, Zeroable};

use crate::scene::{Material, Scene};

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
        geometry.update(bytemuck::cast_slice(&mesh.materials));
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
pub fn materials(scene: &Scene) -> Vec<blake3::Hash> {
    let hash = |material: &Material| {
        let Material { base_color, metallic, roughness, emission, alpha_cutoff, .. } = material;
        let textures =
            [material.base_color_texture, material.metallic_roughness_texture, material.emission_texture]
                .map(|texture| texture.map(|texture| scene.textures[texture.0 as usize].hash));
        let text = format!(
            "{:?} {base_color} {metallic} {roughness} {emission} {alpha_cutoff:?} {textures:?}",
            scene.shading
        );
        blake3::hash(text.as_bytes())
    };
    scene.materials.iter().map(hash).collect()
}
