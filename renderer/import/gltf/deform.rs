//! Skins and morph targets.

use std::sync::Arc;

use glam::{DAffine3, Mat4, UVec4, Vec3, Vec4};

use super::accessor::Accessor;
use super::container::Container;
use super::schema::Primitive;
use super::{Result, item};
use crate::import::limits::MAX_COORDINATE_M;
use crate::scene::motion::{Anchor, Influence, Morph};

/// Each set holds four influences. No exporter writes nearly this many.
const MAX_INFLUENCE_SETS: usize = 16;

/// Where each joint of a skin puts the mesh. `places` has each node's index in the draft.
pub fn joints(container: &Container, skin: usize, places: &[Option<usize>]) -> Result<Vec<Anchor>> {
    let skin = item(&container.document.skins, skin, "skin")?;
    let matrices =
        skin.inverse_bind_matrices.map(|index| Accessor::<16>::new(container, index)).transpose()?;
    if skin.joints.is_empty() {
        return Err("its skin has no joints".into());
    }
    if matrices.as_ref().is_some_and(|matrices| (matrices.count as usize) < skin.joints.len()) {
        return Err("its skin has fewer inverse bind matrices than joints".into());
    }
    let anchor = |(&node, joint): (&usize, u32)| {
        let place = item(places, node, "node")?
            .ok_or_else(|| format!("its joint, node {node}, is not in the scene"))?;
        let matrix = matrices.as_ref().map_or(Mat4::IDENTITY, |all| Mat4::from_cols_array(&all.get(joint)));
        match matrix.is_finite() {
            true => Ok(Anchor::at(place).then(DAffine3::from_mat4(matrix.as_dmat4()))),
            false => Err("an inverse bind matrix is NaN or infinite".into()),
        }
    };
    skin.joints.iter().zip(0..).map(anchor).collect()
}

/// The four strongest influences on each of `vertices`, or nothing if the primitive has no joints.
pub fn influences(
    container: &Container,
    primitive: &Primitive,
    vertices: &[u32],
) -> Result<Arc<[Influence]>> {
    let mut sets = Vec::new();
    for set in 0..MAX_INFLUENCE_SETS {
        let Some(&joints) = primitive.attributes.get(&format!("JOINTS_{set}")) else { break };
        let weights = primitive.attributes.get(&format!("WEIGHTS_{set}"));
        let weights = *weights.ok_or_else(|| format!("it has JOINTS_{set} but no WEIGHTS_{set}"))?;
        sets.push((
            covering::<4>(container, joints, vertices)?,
            covering::<4>(container, weights, vertices)?,
        ));
    }
    if sets.is_empty() {
        return Ok(Arc::default());
    }
    let mut pairs = Vec::new();
    let strongest = |&vertex: &u32| {
        pairs.clear();
        pairs.extend(
            sets.iter().flat_map(|(joints, weights)| joints.get(vertex).into_iter().zip(weights.get(vertex))),
        );
        if !pairs.iter().all(|(_, weight)| weight.is_finite()) {
            return Err("a joint's weight is NaN or infinite".into());
        }
        pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
        let weights = Vec4::from([0, 1, 2, 3].map(|rank| pairs[rank].1.max(0.0)));
        if !weights.element_sum().is_normal() {
            return Ok(Influence::RIGID);
        }
        // Exporters leave any number in a slot that has no weight.
        let joints =
            UVec4::from([0, 1, 2, 3].map(|rank| if weights[rank] > 0.0 { pairs[rank].0 as u32 } else { 0 }));
        Ok(Influence { joints, weights: weights / weights.element_sum() })
    };
    vertices.iter().map(strongest).collect()
}

/// The offsets of `vertices` in each of the mesh's `count` targets.
pub fn morphs(
    container: &Container,
    primitive: &Primitive,
    vertices: &[u32],
    count: usize,
) -> Result<Arc<[Morph]>> {
    let offsets = |target: usize, attribute: &str| -> Result<Vec<Vec3>> {
        let Some(&index) = primitive.targets.get(target).and_then(|target| target.get(attribute)) else {
            return Ok(Vec::new());
        };
        let accessor = covering::<3>(container, index, vertices)?;
        let offsets: Vec<_> = vertices.iter().map(|&vertex| Vec3::from(accessor.get(vertex))).collect();
        match offsets.iter().all(|offset| offset.length() <= MAX_COORDINATE_M as f32) {
            true => Ok(offsets),
            false => Err(format!("morph target {target} has an offset that is NaN or far too large")),
        }
    };
    (0..count)
        .map(|target| {
            Ok(Morph { positions: offsets(target, "POSITION")?, normals: offsets(target, "NORMAL")? })
        })
        .collect()
}

fn covering<'a, const N: usize>(
    container: &'a Container,
    index: usize,
    vertices: &[u32],
) -> Result<Accessor<'a, N>> {
    let accessor = Accessor::new(container, index)?;
    match vertices.iter().all(|&vertex| vertex < accessor.count) {
        true => Ok(accessor),
        false => Err(format!("accessor {index} has fewer elements than there are positions")),
    }
}
