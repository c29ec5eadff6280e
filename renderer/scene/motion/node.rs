//! The tree of transforms that objects and lights hang from.

use glam::{DAffine3, DQuat, DVec3};

use super::Track;

/// Coordinates that are fixed to a node, or to the world.
#[derive(Clone, Copy, Debug, Default)]
pub struct Anchor {
    pub node: Option<usize>,
    pub node_from_anchor: DAffine3,
}

impl Anchor {
    pub fn at(node: usize) -> Self {
        Self { node: Some(node), node_from_anchor: DAffine3::IDENTITY }
    }

    pub fn fixed(world_from_anchor: DAffine3) -> Self {
        Self { node: None, node_from_anchor: world_from_anchor }
    }

    pub fn then(self, anchor_from_inner: DAffine3) -> Self {
        Self { node_from_anchor: self.node_from_anchor * anchor_from_inner, ..self }
    }

    /// Its transform to the world, given those of the nodes.
    pub fn world(&self, nodes: &[DAffine3]) -> DAffine3 {
        self.node.map_or(self.node_from_anchor, |node| nodes[node] * self.node_from_anchor)
    }
}

/// The line that a door turns about, in world coordinates while the scene is as it was modelled.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hinge {
    /// A point on the line.
    pub position: DVec3,
    /// Of unit length. Angles are anticlockwise as seen from its tip, and 0 is the door as modelled.
    pub axis: DVec3,
    /// The angle at which the door is fully open.
    pub open_deg: f32,
}

impl Hinge {
    pub(crate) fn moved(self, transform: DAffine3) -> Self {
        // A mirror reverses the sense of a turn.
        let sense = transform.matrix3.determinant().signum();
        let axis = transform.transform_vector3(self.axis).normalize_or(DVec3::Y) * sense;
        Self { position: transform.transform_point3(self.position), axis, ..self }
    }
}

/// A hinge as a node holds it.
#[derive(Clone, Debug)]
pub struct Swing {
    pub hinge: Hinge,
    pub angle_deg: Track,
    /// Where the node stood when the hinge was measured.
    world_from_node: DAffine3,
}

impl Swing {
    /// The same swing in a model that is moved, scaled or mirrored.
    pub fn move_by(&mut self, transform: DAffine3) {
        self.hinge = self.hinge.moved(transform);
        self.world_from_node = transform * self.world_from_node;
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    /// May be empty.
    pub name: String,
    pub parent: Anchor,
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
    /// What replaces the translation, the rotation and the scale.
    pub tracks: [Option<Track>; 3],
    pub swing: Option<Swing>,
    /// Whether it moves even with no track: by its hinge, its morph weights or the program.
    pub is_movable: bool,
    /// Holds for all that is below it, unless a nearer node says otherwise.
    pub blocks_gi: Option<bool>,
}

impl Node {
    pub fn new(name: &str, parent: Anchor) -> Self {
        Self {
            name: name.into(),
            parent,
            translation: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            scale: DVec3::ONE,
            tracks: Default::default(),
            swing: None,
            is_movable: false,
            blocks_gi: None,
        }
    }

    pub fn moves(&self) -> bool {
        self.is_movable || self.tracks.iter().any(Option::is_some)
    }

    pub fn all_tracks(&self) -> impl Iterator<Item = &Track> {
        self.tracks.iter().flatten().chain(self.swing.as_ref().map(|swing| &swing.angle_deg))
    }

    /// Makes it a door. `world_from_node` is where it stands now.
    pub fn hang(&mut self, hinge: Hinge, angle_deg: Track, world_from_node: DAffine3) {
        self.swing = Some(Swing { hinge, angle_deg, world_from_node });
        self.is_movable = true;
    }

    /// Its transform to its parent, without the swing.
    pub fn local(&self, time_s: f32) -> DAffine3 {
        let [translation, rotation, scale] = self.tracks.each_ref().map(Option::as_ref);
        DAffine3::from_scale_rotation_translation(
            scale.map_or(self.scale, |track| track.vector(time_s)),
            rotation.map_or(self.rotation, |track| track.rotation(time_s)),
            translation.map_or(self.translation, |track| track.vector(time_s)),
        )
    }

    /// Turns a door by `angle_deg`, or else by its own angle at that time.
    pub fn swung(&self, shut: DAffine3, time_s: f32, angle_deg: Option<f32>) -> DAffine3 {
        let Some(Swing { hinge, angle_deg: keys, world_from_node }) = &self.swing else { return shut };
        let angle_deg = angle_deg.or_else(|| keys.numbers(time_s).next()).unwrap_or(0.0);
        // Turning in the world's coordinates keeps an unevenly scaled door rigid.
        let turn = DAffine3::from_translation(hinge.position)
            * DAffine3::from_axis_angle(hinge.axis, f64::from(angle_deg).to_radians())
            * DAffine3::from_translation(-hinge.position);
        shut * world_from_node.inverse() * turn * *world_from_node
    }
}
