//! Skins and blend shapes.

use std::sync::Arc;

use glam::{DAffine3, Vec3};
use ufbx::{BlendChannel, Mesh, SkinDeformer};

use super::{Result, convert, node};
use crate::import::limits::MAX_COORDINATE_M;
use crate::scene::motion::{Anchor, Influence, Morph};

/// The first one, if it has any bones.
pub fn skin(mesh: &Mesh) -> Option<&SkinDeformer> {
    mesh.skin_deformers.iter().map(|skin| &**skin).find(|skin| !skin.clusters.is_empty())
}

/// Where each bone puts the mesh, and last `own`, for the vertices that no bone holds.
pub fn joints(skin: &SkinDeformer, geometry_from_shape: DAffine3, own: Anchor) -> Result<Vec<Anchor>> {
    let joint = |cluster: &ufbx::SkinCluster| {
        let bone = cluster.bone_node.as_deref().ok_or("a part of its skin has no bone")?;
        match convert::affine(&cluster.geometry_to_bone) * geometry_from_shape {
            matrix if matrix.is_finite() => Ok(Anchor::at(node::place(bone)).then(matrix)),
            _ => Err("a bind matrix is NaN or infinite".into()),
        }
    };
    skin.clusters.iter().map(|cluster| joint(cluster)).chain([Ok(own)]).collect()
}

/// The four strongest influences on each of `vertices`. ufbx lists the strongest first.
pub fn influences(skin: &SkinDeformer, vertices: &[u32]) -> Arc<[Influence]> {
    let unheld = Influence { joints: glam::uvec4(skin.clusters.count as u32, 0, 0, 0), ..Influence::RIGID };
    let strongest = |&vertex: &u32| {
        let given = skin.vertices.get(vertex as usize).and_then(|vertex| {
            skin.weights.get(vertex.weight_begin as usize..)?.get(..vertex.num_weights as usize)
        });
        let mut influence = Influence { weights: glam::Vec4::ZERO, ..Influence::RIGID };
        for (rank, given) in given.unwrap_or_default().iter().take(4).enumerate() {
            (influence.joints[rank], influence.weights[rank]) =
                (given.cluster_index, (given.weight as f32).max(0.0));
        }
        match influence.weights.element_sum() {
            sum if sum.is_normal() => Influence { weights: influence.weights / sum, ..influence },
            _ => unheld,
        }
    };
    vertices.iter().map(strongest).collect()
}

/// Each is one morph target.
pub fn channels(mesh: &Mesh) -> impl Iterator<Item = &BlendChannel> {
    mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels)
}

pub fn resting_weights(mesh: &Mesh) -> Result<Vec<f32>> {
    let weight = |channel: &BlendChannel| match channel.weight {
        weight if weight.abs() <= MAX_COORDINATE_M => Ok(weight as f32),
        weight => Err(format!("a blend shape's weight cannot be {weight:e}")),
    };
    channels(mesh).map(weight).collect()
}

/// The offsets of `vertices` in the full shape of each channel.
pub fn morphs(mesh: &Mesh, vertices: &[u32]) -> Result<Arc<[Morph]>> {
    let morph = |channel: &BlendChannel| {
        let Some(shape) = channel.target_shape.as_deref() else { return Ok(Morph::default()) };
        let offsets = |given: &[ufbx::Vec3]| {
            let offset = |&vertex: &u32| {
                let offset = given.get(ufbx::get_blend_shape_offset_index(shape, vertex as usize) as usize);
                Some(offset.map_or(Vec3::ZERO, |&offset| convert::vector(offset).as_vec3()))
                    .filter(|offset| offset.length() <= MAX_COORDINATE_M as f32)
            };
            let offsets: Option<Vec<_>> = vertices.iter().map(offset).collect();
            offsets.ok_or("a blend shape has an offset that is NaN or far too large")
        };
        Ok(Morph { positions: offsets(&shape.position_offsets)?, normals: offsets(&shape.normal_offsets)? })
    };
    channels(mesh).map(morph).collect()
}
