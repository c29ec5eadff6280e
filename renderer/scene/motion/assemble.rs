//! Sorts what hangs from a tree of nodes into the still and the movable.
//!
//! Importers hand over whole trees, since a scene file may yet make any node movable. All that
//! moves rigidly with one node becomes one object, so a door keeps its handle.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use super::object::Weights;
use super::{
    Anchor, Carrier, Controls, Influence, Lamp, LightId, Morph, Motion, Node, Object, ObjectId, Owner, Track,
};
use crate::scene::{Light, MaterialId, Mesh, Shape, limits};

/// A shape of one material in a [`Body`].
#[derive(Clone, Debug)]
pub struct Piece {
    pub shape: Arc<Shape>,
    pub material: MaterialId,
    /// The identity if it has a skin or morph targets.
    pub node_from_shape: DAffine3,
    /// One per position if the body has joints.
    pub skin: Arc<[Influence]>,
    /// As many as the body has weights. A target's list is empty where it changes nothing.
    pub morphs: Arc<[Morph]>,
}

impl Piece {
    pub fn rigid((shape, material, node_from_shape): (Arc<Shape>, MaterialId, DAffine3)) -> Self {
        Self { shape, material, node_from_shape, skin: Arc::default(), morphs: Arc::default() }
    }
}

/// The shapes on one node.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub node: usize,
    pub pieces: Vec<Piece>,
    /// If there are any, they place the body, and its node does not.
    pub joints: Vec<Anchor>,
    pub weights: Vec<f32>,
    pub weight_track: Option<Track>,
}

/// Nodes and what hangs from them, while a scene is being built.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    owner: Owner,
    /// Parents first.
    pub nodes: Vec<Node>,
    pub bodies: Vec<Body>,
    pub lamps: Vec<Lamp>,
    pub animations: Vec<String>,
    pub idle_animations: Vec<String>,
    /// What keys and morph targets take, and how many joints all bodies have.
    numbers: u64,
    joints: u64,
}

/// A draft's parts, all still in world coordinates.
pub struct Assembly {
    pub motion: Motion,
    pub objects: Vec<Object>,
    pub still_shapes: Vec<(Arc<Shape>, MaterialId, DAffine3)>,
    /// The name of the node of each of them.
    pub still_names: Vec<String>,
    /// Skinned or morphed, but by nothing that moves.
    frozen: Vec<Object>,
}

impl Draft {
    /// Counts keys or morph offsets against their limit, before they are decoded.
    pub fn reserve_numbers(&mut self, count: u64) -> Result<(), String> {
        self.numbers = self.numbers.saturating_add(count);
        limits::ANIMATION_BYTES.check(self.numbers.saturating_mul(size_of::<f32>() as u64))
    }

    pub fn reserve_joints(&mut self, count: u64) -> Result<(), String> {
        self.joints += count;
        limits::JOINTS.check(self.joints)
    }

    /// Whether the models so far are within those limits together.
    pub fn check_limits(&mut self) -> Result<(), String> {
        self.reserve_numbers(0).and(self.reserve_joints(0))
    }

    pub fn add_node(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn add_object(&mut self, node: Node, pieces: Vec<Piece>) -> ObjectId {
        let node = self.add_node(Node { is_movable: true, ..node });
        self.bodies.push(Body { node, pieces, ..Body::default() });
        ObjectId { owner: self.owner, node }
    }

    pub fn add_lamp(&mut self, lamp: Lamp) -> LightId {
        self.lamps.push(lamp);
        LightId { owner: self.owner, lamp: self.lamps.len() - 1 }
    }

    /// `None` for an object of another scene.
    pub fn node_mut(&mut self, id: ObjectId) -> Option<&mut Node> {
        self.nodes.get_mut(id.node).filter(|_| id.owner == self.owner)
    }

    /// Where every node is at time 0, with every door as it was modelled.
    pub fn world_from_nodes(&self) -> Vec<DAffine3> {
        let mut placed = Vec::with_capacity(self.nodes.len());
        self.nodes.iter().for_each(|node| placed.push(node.parent.world(&placed) * node.local(0.0)));
        placed
    }

    /// Every shape, and about where it is at time 0.
    pub fn shapes(&self) -> impl Iterator<Item = (&Shape, DAffine3)> {
        let nodes = self.world_from_nodes();
        self.bodies.iter().flat_map(move |body| {
            let world_from_body = body.joints.first().map_or(nodes[body.node], |joint| joint.world(&nodes));
            body.pieces.iter().map(move |piece| (&*piece.shape, world_from_body * piece.node_from_shape))
        })
    }

    /// The shapes that nothing moves or bends, and the number of triangles in all others.
    pub fn placements(&self) -> (Vec<(Arc<Shape>, MaterialId, DAffine3)>, u64) {
        let (nodes, mut moves) = (self.world_from_nodes(), Vec::<bool>::new());
        self.nodes
            .iter()
            .for_each(|node| moves.push(node.moves() || node.parent.node.is_some_and(|at| moves[at])));
        let (mut still, mut others) = (Vec::new(), 0);
        for Body { node, pieces, joints, weights, .. } in &self.bodies {
            if moves[*node] || !joints.is_empty() || !weights.is_empty() {
                others += pieces.iter().map(|piece| piece.shape.triangles.len() as u64).sum::<u64>();
            } else {
                still.extend(
                    pieces
                        .iter()
                        .map(|it| (it.shape.clone(), it.material, nodes[*node] * it.node_from_shape)),
                );
            }
        }
        (still, others)
    }

    /// Hangs a model's tree from the node `root`, which stands at `world_from_model`.
    pub fn absorb(&mut self, model: Self, root: usize, world_from_model: DAffine3) {
        let first = self.nodes.len();
        let adopt = |anchor: &mut Anchor| anchor.node = Some(anchor.node.map_or(root, |node| first + node));
        for mut node in model.nodes {
            adopt(&mut node.parent);
            node.swing.iter_mut().for_each(|swing| swing.move_by(world_from_model));
            self.nodes.push(node);
        }
        for mut body in model.bodies {
            body.node += first;
            body.joints.iter_mut().for_each(adopt);
            self.bodies.push(body);
        }
        for mut lamp in model.lamps {
            if let Carrier::Anchor(anchor) = &mut lamp.carrier {
                adopt(anchor);
            }
            self.lamps.push(lamp);
        }
        self.animations.extend(model.animations);
        self.idle_animations.extend(model.idle_animations);
        (self.numbers, self.joints) = (self.numbers + model.numbers, self.joints + model.joints);
    }

    /// The lamps that never change are added to `still_lights`.
    pub fn assemble(self, still_lights: &mut Vec<Light>) -> Assembly {
        let mut motion = Motion {
            owner: self.owner,
            animations: self.animations,
            idle_animations: self.idle_animations,
            ..Motion::default()
        };
        // Each node as seen from the nearest one, at or above it, that moves.
        let mut anchors: Vec<Anchor> = Vec::with_capacity(self.nodes.len());
        let resolve = |anchors: &[Anchor], anchor: Anchor| {
            anchor.node.map_or(anchor, |node| anchors[node].then(anchor.node_from_anchor))
        };
        for (index, node) in self.nodes.iter().enumerate() {
            let parent = resolve(&anchors, node.parent);
            if node.moves() {
                let blocks_gi = node.blocks_gi.or_else(|| motion.nodes[parent.node?].blocks_gi);
                anchors.push(Anchor::at(motion.nodes.len()));
                motion.nodes.push(Node { parent, blocks_gi, ..node.clone() });
                motion.draft_indices.push(index);
            } else {
                anchors.push(parent.then(node.local(0.0)));
            }
        }
        for mut lamp in self.lamps {
            if let Carrier::Anchor(anchor) = &mut lamp.carrier {
                *anchor = resolve(&anchors, *anchor);
                if anchor.node.is_none() {
                    lamp.light = lamp.light.moved(std::mem::take(anchor).node_from_anchor);
                    if lamp.is_steady() && !lamp.is_movable {
                        lamp.baked_as = Some(still_lights.len());
                        still_lights.push(lamp.light.clone());
                    }
                }
            }
            motion.lamps.push(lamp);
        }

        let (mut objects, mut frozen, mut still_shapes) = (Vec::new(), Vec::new(), Vec::new());
        let mut still_names = Vec::new();
        let mut rigid: BTreeMap<usize, Vec<Piece>> = BTreeMap::new();
        for body in self.bodies {
            let anchor = anchors[body.node];
            if body.joints.is_empty() && body.weights.is_empty() {
                let pieces = body.pieces.into_iter();
                let pieces = pieces.map(|piece| {
                    (piece.shape, piece.material, anchor.node_from_anchor * piece.node_from_shape)
                });
                match anchor.node {
                    Some(node) => rigid.entry(node).or_default().extend(pieces.map(Piece::rigid)),
                    None => still_shapes.extend(pieces),
                }
                still_names.resize(still_shapes.len(), self.nodes[body.node].name.clone());
                continue;
            }
            let joints = match body.joints.is_empty() {
                true => vec![anchor],
                false => body.joints.iter().map(|&joint| resolve(&anchors, joint)).collect(),
            };
            let movers = || anchor.node.into_iter().chain(joints.iter().filter_map(|joint| joint.node));
            let list = if movers().next().is_some() { &mut objects } else { &mut frozen };
            let bare = Object {
                name: self.nodes[body.node].name.clone(),
                blocks_gi: movers().find_map(|node| motion.nodes[node].blocks_gi),
                weights: Weights { resting: body.weights, track: body.weight_track },
                joints,
                ..Object::default()
            };
            list.extend(with_pieces(bare, body.pieces, !body.joints.is_empty()));
        }
        for (node, pieces) in rigid {
            let Node { name, blocks_gi, .. } = &motion.nodes[node];
            let joints = vec![Anchor::at(node)];
            let bare = Object { name: name.clone(), blocks_gi: *blocks_gi, joints, ..Object::default() };
            objects.extend(with_pieces(bare, pieces, false));
        }
        Assembly { motion, objects, still_shapes, still_names, frozen }
    }
}

impl Assembly {
    /// The world position of the middle of each frozen object, and then of each object at time 0.
    pub fn centres(&self) -> [Vec<Vec3>; 2] {
        let nodes = self.motion.world_from_nodes(0.0, &Controls::default());
        let centre = |object: &Object| object.bounds(&object.pose(0.0, DAffine3::IDENTITY, &nodes)).centre();
        [&self.frozen, &self.objects].map(|objects| objects.iter().map(centre).collect())
    }

    pub fn add_frozen(&self, origin: DVec3, mesh: &mut Mesh) {
        for frozen_object in &self.frozen {
            frozen_object.add_posed(&frozen_object.pose(0.0, DAffine3::from_translation(-origin), &[]), mesh);
        }
    }
}

/// Gives an object its triangles. `None` if none has any area.
fn with_pieces(mut object: Object, mut pieces: Vec<Piece>, is_skinned: bool) -> Option<Object> {
    pieces.sort_by_key(|piece| piece.material.0);
    object.morphs = vec![Morph::default(); object.weights.resting.len()];
    for Piece { shape, material, node_from_shape, skin, morphs } in pieces {
        let first_triangle = object.mesh.triangles.len();
        let sources = object.mesh.append(&shape, material.0, node_from_shape);
        if is_skinned {
            object.skin.extend(sources.iter().map(|&source| skin[source as usize]));
        }
        for (morph, given) in object.morphs.iter_mut().zip(&*morphs) {
            for (all, given) in
                [(&mut morph.positions, &given.positions), (&mut morph.normals, &given.normals)]
            {
                all.extend(sources.iter().map(|&source| given.get(source as usize).unwrap_or(&Vec3::ZERO)));
            }
            if shape.normals.is_empty() {
                turn_flat_normals(morph, &object.mesh, first_triangle);
            }
        }
    }
    object.measure();
    (!object.mesh.triangles.is_empty()).then_some(object)
}

/// Makes flat faces, whose vertices are their own, stay flat when a target tilts them.
fn turn_flat_normals(morph: &mut Morph, mesh: &Mesh, first_triangle: usize) {
    for triangle in &mesh.triangles[first_triangle..] {
        let vertices = triangle.map(|vertex| vertex as usize);
        let [a, b, c] = vertices.map(|vertex| mesh.positions[vertex] + morph.positions[vertex]);
        let resting = mesh.normals[vertices[0]];
        let offset = (b - a).cross(c - a).normalize_or(resting) - resting;
        vertices.into_iter().for_each(|vertex| morph.normals[vertex] = offset);
    }
}
