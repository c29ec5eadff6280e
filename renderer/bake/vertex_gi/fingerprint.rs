//! What a bake was made from, so that it can say why it no longer fits a scene.
//!
//! Users keep bakes and benchmark reports, so these hashes must stay the same between releases. A new property may add to
//! them only where it differs from its default.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3};
use rayon::prelude::*;

use crate::scene::{Alpha, Bounds, Extra, Light, LightKind, Material, Mesh, Scene, Shading, Slot, View};

/// The sky's map counts as a light. Its colour is no part of it, since a bake follows any.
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
        let mut lights = blake3::Hasher::new();
        lights.update(bytemuck::cast_slice(&Vec::from_iter(scene.lights.iter().flat_map(numbers_of))));
        if let Some(map) = &scene.sky_map {
            lights.update(map.hash.as_bytes());
        }
        Self {
            geometry: geometry.finalize().into(),
            materials: blake3::hash(baked_materials(scene).as_flattened()).into(),
            lights: lights.finalize().into(),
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

impl Scene {
    /// A hash in hexadecimal of the surfaces, the lights and the sky, and of how things move at a few
    /// moments. It stays the same between releases.
    pub fn digest(&self) -> String {
        /// More would take seconds and gigabytes.
        const MAX_FLATTENED_TRIANGLES: usize = 8_000_000;
        const MOMENTS_S: [f32; 4] = [0.0, 0.7, 3.1, 17.3];
        let (mut hasher, mut numbers) = (blake3::Hasher::new(), self.sky.to_array().to_vec());
        if self.mesh.instances.triangle_count() <= MAX_FLATTENED_TRIANGLES {
            hasher.update(bytemuck::bytes_of(&Fingerprint::of(&self.flattened())));
        } else {
            hasher
                .update(bytemuck::bytes_of(&Fingerprint::of(self)))
                .update(self.mesh.instances.hash().as_bytes());
        }
        for texture in &self.textures {
            hasher.update(texture.hash.as_bytes());
        }
        for object in &self.objects {
            hasher.update(bytemuck::cast_slice(&object.mesh.positions));
        }
        for decal in self.dressing.decals.all() {
            numbers.extend([decal.centre(), decal.size_m].iter().flat_map(Vec3::to_array));
        }
        for emitter in self.dressing.particles.emitters() {
            numbers.extend(emitter.position.as_vec3().to_array());
            numbers.extend([emitter.most_quads() as f32, emitter.size_m[1]]);
        }
        numbers.extend(self.running_day().map(|(day, _)| day.hours_per_second as f32));
        for look in self.dressing.crowds.looks() {
            hasher.update(bytemuck::cast_slice(&look.clip.texels));
        }
        for time_s in MOMENTS_S {
            let pose = self.pose(time_s, &Default::default(), &View::at_origin());
            numbers.extend(pose.lights.iter().flat_map(numbers_of));
            for crowd in &self.dressing.crowds.all {
                let stances = crowd.members.iter().map(|member| crowd.stance(member, time_s));
                numbers.extend(stances.flat_map(|stance| stance.position.extend(stance.frame).to_array()));
            }
            for object in &pose.objects {
                numbers.extend(object.joints.iter().flat_map(Affine3A::to_cols_array));
                numbers.extend(&object.weights);
            }
        }
        hasher.update(bytemuck::cast_slice(&numbers)).finalize().to_string()
    }
}

fn numbers_of(light: &Light) -> Vec<f32> {
    let mut numbers = match light.kind {
        LightKind::Point => vec![0.0],
        LightKind::Spot { inner, outer } => vec![1.0, inner, outer],
        LightKind::Directional => vec![2.0],
        LightKind::Rectangle { half_size, right } => {
            vec![3.0, half_size.x, half_size.y, right.x, right.y, right.z]
        }
    };
    numbers.extend([light.position, light.direction, light.intensity].iter().flat_map(Vec3::to_array));
    numbers.extend([light.range_m, light.indirect]);
    numbers.extend((!light.casts_shadow).then_some(-1.0));
    numbers.extend((light.radius > 0.0).then_some(light.radius));
    if let Some(profile) = &light.profile {
        numbers.extend(light.profile_axis.to_array().into_iter().chain(profile.hash().map(f32::from)));
    }
    numbers
}

/// Those of [`materials`] that are not a crowd's alone.
fn baked_materials(scene: &Scene) -> Vec<[u8; 32]> {
    let mut counts = vec![true; scene.materials.len()];
    for material in scene.dressing.crowds.looks().flat_map(|look| &look.materials) {
        counts[material.0 as usize] = false;
    }
    scene.mesh.materials.iter().for_each(|&material| counts[material as usize] = true);
    materials(scene).into_iter().zip(counts).filter_map(|(hash, counts)| counts.then_some(hash)).collect()
}

/// A hash of each material's effect on bounced light. Textures count by their contents.
fn materials(scene: &Scene) -> Vec<[u8; 32]> {
    const SLOTS: [Slot; 8] = [
        Slot::BaseColor,
        Slot::Emission,
        Slot::MetallicRoughness,
        Slot::Specular,
        Slot::SpecularColor,
        Slot::Transmission,
        Slot::DiffuseTransmission,
        Slot::DiffuseTransmissionColor,
    ];
    let hash = |material: &Material| {
        let alpha = match material.alpha {
            Alpha::Opaque => [0.0; 2],
            Alpha::Mask(cutoff) => [1.0, cutoff],
            Alpha::Blend => [2.0, 0.0],
        };
        let numbers: [&[f32]; 5] = [
            &material.base_color.to_array(),
            &material.emission.to_array(),
            &material.reflectance.to_array(),
            &[
                material.metallic,
                material.roughness,
                material.specular,
                material.transmission,
                material.bounce,
            ],
            &alpha,
        ];
        let switches = [
            scene.shading == Shading::Pbr,
            material.has_gloss_in_alpha,
            material.is_unlit,
            material.glows_on(false),
        ];
        let mut hasher = blake3::Hasher::new();
        hasher.update(bytemuck::cast_slice(&numbers.concat())).update(&switches.map(u8::from));
        if !material.casts_shadow {
            hasher.update(b"casts no shadow");
        }
        if material.diffuse_transmission > 0.0 || material.attenuation != Vec3::ONE {
            let color = material.diffuse_transmission_color.extend(material.diffuse_transmission);
            hasher.update(bytemuck::bytes_of(&color)).update(bytemuck::bytes_of(&material.attenuation));
        }
        for (tag, slot) in (0..).zip(SLOTS) {
            let (Some(texture), mapping) = (material.texture(slot), material.mappings[slot as usize]) else {
                continue;
            };
            hasher
                .update(&[tag, mapping.is_second.into()])
                .update(scene.textures[texture.0 as usize].hash.as_bytes());
            hasher.update(bytemuck::cast_slice(&mapping.texture_from_uv.to_cols_array()));
        }
        hasher.finalize().into()
    };
    scene.materials.iter().map(hash).collect()
}

/// Each triangle's box, and a hash of its vertices and its material.
pub fn hash_triangles(scene: &Scene) -> Vec<(Bounds, u64)> {
    let (mesh, materials) = (&scene.mesh, hash_materials(scene));
    let hash = |triangle| (Bounds::around(mesh.corners(triangle)), hash_triangle(mesh, &materials, triangle));
    (0..mesh.triangles.len()).into_par_iter().map(hash).collect()
}

/// For [`hash_triangle`].
pub fn hash_materials(scene: &Scene) -> Vec<u64> {
    let short = |hash: &[u8; 32]| hash_words(&bytemuck::pod_read_unaligned::<[u32; 8]>(hash));
    materials(scene).iter().map(short).collect()
}

pub fn hash_triangle(mesh: &Mesh, materials: &[u64], triangle: usize) -> u64 {
    let [a, b, c] = mesh.triangles[triangle].map(|at| at as usize);
    let vertex = |at: usize| [mesh.positions[at], mesh.normals[at], mesh.uvs[at].extend(0.0)];
    let extras = [a, b, c].map(|at| mesh.extra(at).bits());
    let paint = if extras == [Extra::NONE.bits(); 3] { 0 } else { hash_words(extras.as_flattened()) };
    let vertices = [vertex(a), vertex(b), vertex(c)];
    hash_words(bytemuck::cast_slice(&vertices)) ^ materials[mesh.materials[triangle] as usize] ^ paint
}

/// A quick hash that stays the same between releases, as the random numbers drawn from it have to.
#[inline]
pub fn hash_words(words: &[u32]) -> u64 {
    words.iter().fold(0x243f_6a88_85a3_08d3, |hash: u64, &word| {
        let product = u128::from(hash ^ u64::from(word)) * 0x9e37_79b9_7f4a_7c15;
        (product ^ product >> 64) as u64
    })
}
