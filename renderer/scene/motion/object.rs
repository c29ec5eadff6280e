//! A mesh that moves: whole, by a skin, or by morph targets.

use glam::{Affine3A, DAffine3, Mat3A, UVec4, Vec3, Vec3A, Vec4};

use super::{Anchor, Track};
use crate::scene::{Bounds, Mesh};

/// The joints that carry a vertex. A joint with no weight is still a valid index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Influence {
    pub joints: UVec4,
    /// They sum to 1.
    pub weights: Vec4,
}

impl Influence {
    pub const RIGID: Self = Self { joints: UVec4::ZERO, weights: Vec4::X };

    fn pairs(self) -> impl Iterator<Item = (usize, f32)> {
        let joints = self.joints.to_array().map(|joint| joint as usize);
        joints.into_iter().zip(self.weights.to_array()).filter(|&(_, weight)| weight > 0.0)
    }
}

/// What a morph target adds to each vertex at a weight of 1, before skinning.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Morph {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
}

/// How far each morph target is applied.
#[derive(Clone, Debug, Default)]
pub struct Weights {
    pub resting: Vec<f32>,
    pub track: Option<Track>,
}

#[derive(Clone, Debug, Default)]
pub struct Object {
    pub name: String,
    /// In the object's own coordinates, sorted by material, and never empty.
    pub mesh: Mesh,
    /// One per vertex, or empty.
    pub skin: Vec<Influence>,
    pub morphs: Vec<Morph>,
    /// Overrides the size under which an object only receives GI.
    pub blocks_gi: Option<bool>,
    /// Where each joint puts the object's coordinates.
    pub(super) joints: Vec<Anchor>,
    pub(super) weights: Weights,
    /// Around the vertices that each joint carries. `None` if it carries none.
    pub(super) joint_boxes: Vec<Option<Bounds>>,
    /// Around each morph target's offsets.
    pub(super) morph_boxes: Vec<Bounds>,
}

/// An object at one moment. While the object rests it stays the same, bit for bit.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectPose {
    /// `scene_from_object` for each joint, or just one if there is no skin. All are finite, but
    /// they may mirror or be singular.
    pub joints: Vec<Affine3A>,
    /// One per morph target.
    pub weights: Vec<f32>,
}

impl Object {
    /// Where a vertex is, in the scene's coordinates.
    pub fn position(&self, vertex: u32, pose: &ObjectPose) -> Vec3 {
        let offsets = self.morphs.iter().zip(&pose.weights);
        let offset: Vec3 = offsets.map(|(morph, &weight)| morph.positions[vertex as usize] * weight).sum();
        self.scene_from_vertex(vertex, pose).transform_point3(self.mesh.positions[vertex as usize] + offset)
    }

    /// A vertex's unit normal in the scene, or zero where the pose flattens it.
    pub fn normal(&self, vertex: u32, pose: &ObjectPose) -> Vec3 {
        let offsets = self.morphs.iter().zip(&pose.weights);
        let offset: Vec3 = offsets.map(|(morph, &weight)| morph.normals[vertex as usize] * weight).sum();
        let matrix = self.scene_from_vertex(vertex, pose).matrix3;
        (matrix.inverse().transpose() * (self.mesh.normals[vertex as usize] + offset)).normalize_or_zero()
    }

    /// The blend of the joints that carry a vertex.
    pub fn scene_from_vertex(&self, vertex: u32, pose: &ObjectPose) -> Affine3A {
        let Some(influence) = self.skin.get(vertex as usize) else { return pose.joints[0] };
        let (mut matrix3, mut translation) = (Mat3A::ZERO, Vec3A::ZERO);
        for (joint, weight) in influence.pairs() {
            matrix3 += pose.joints[joint].matrix3 * weight;
            translation += pose.joints[joint].translation * weight;
        }
        Affine3A { matrix3, translation }
    }

    /// Whether the pose turns the triangles at a vertex inside out.
    pub fn is_mirrored(&self, vertex: u32, pose: &ObjectPose) -> bool {
        self.scene_from_vertex(vertex, pose).matrix3.determinant() < 0.0
    }

    /// A box around the posed object. A skinned vertex is a mean of points that each lie in one
    /// joint's box, so it lies in the box around them all.
    pub fn bounds(&self, pose: &ObjectPose) -> Bounds {
        let (mut shift, mut growth) = (Vec3::ZERO, Vec3::ZERO);
        for (offsets, &weight) in self.morph_boxes.iter().zip(&pose.weights) {
            shift += offsets.centre() * weight;
            growth += offsets.size() * weight.abs();
        }
        let boxes = self.joint_boxes.iter().zip(&pose.joints).filter_map(|(carried, joint)| {
            let carried = carried.as_ref()?;
            let centre = joint.transform_point3(carried.centre() + shift);
            let half = joint.matrix3.abs() * ((carried.size() + growth) / 2.0);
            Some([centre - half, centre + half])
        });
        Bounds::around(boxes.flatten())
    }

    /// Makes the boxes that [`Object::bounds`] works from.
    pub(super) fn measure(&mut self) {
        self.joint_boxes = vec![None; self.joints.len()];
        for (vertex, &position) in self.mesh.positions.iter().enumerate() {
            for (joint, _) in self.skin.get(vertex).unwrap_or(&Influence::RIGID).pairs() {
                let carried = self.joint_boxes[joint].get_or_insert(Bounds::EMPTY);
                *carried = Bounds { min: carried.min.min(position), max: carried.max.max(position) };
            }
        }
        self.morph_boxes =
            self.morphs.iter().map(|morph| Bounds::around(morph.positions.iter().copied())).collect();
    }

    pub(super) fn pose(&self, time_s: f32, scene_from_world: DAffine3, nodes: &[DAffine3]) -> ObjectPose {
        let joints = self.joints.iter().map(|joint| (scene_from_world * joint.world(nodes)).as_affine3a());
        // Scales that are each fine can overflow together. Such a joint shrinks to a point.
        let joints = joints.map(|joint| if joint.is_finite() { joint } else { Affine3A::ZERO });
        let Weights { resting, track } = &self.weights;
        let weights = track.as_ref().map_or_else(|| resting.clone(), |track| track.numbers(time_s).collect());
        ObjectPose { joints: joints.collect(), weights }
    }

    /// Adds the posed triangles to a mesh in the scene's coordinates.
    pub(super) fn add_posed(&self, pose: &ObjectPose, mesh: &mut Mesh) {
        let (first, vertices) = (mesh.positions.len() as u32, 0..self.mesh.positions.len() as u32);
        mesh.positions.extend(vertices.clone().map(|vertex| self.position(vertex, pose)));
        mesh.normals.extend(vertices.map(|vertex| self.normal(vertex, pose)));
        mesh.uvs.extend(&self.mesh.uvs);
        mesh.add_extras(self.mesh.positions.len(), self.mesh.extras.iter().copied());
        for (&[a, b, c], &material) in self.mesh.triangles.iter().zip(&self.mesh.materials) {
            let is_mirrored = self.is_mirrored(a, pose);
            let triangle = if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|vertex| first + vertex);
            let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize]);
            let Some(face_normal) = (b - a).cross(c - a).try_normalize() else { continue };
            for vertex in triangle {
                let normal = &mut mesh.normals[vertex as usize];
                *normal = normal.normalize_or(face_normal);
            }
            mesh.triangles.push(triangle);
            mesh.materials.push(material);
        }
        // Those of triangles that the pose flattens are unused, but must be of unit length too.
        mesh.normals[first as usize..]
            .iter_mut()
            .filter(|normal| **normal == Vec3::ZERO)
            .for_each(|normal| *normal = Vec3::Y);
    }
}
