//! The objects' vertices on the device: as modelled, and as posed for this frame.

use std::ops::Range;

use glam::{UVec2, UVec4, Vec3, Vec4};

use crate::gpu::{Buffer, Graph, Push, bind, bind_group, in_rows, shader_declarations, shader_struct};
use crate::scene::{Object, ObjectPose, Scene};
use crate::{Error, Result};

/// One group of a pass handles this many vertices.
pub const RUN_VERTICES: u32 = 64;
/// Every device lets a shader bind this much.
const MAX_BUFFER_BYTES: usize = 128 << 20;

shader_struct! {
    pub struct RestVertex {
        pub position: Vec3,
        pub unused_0: f32,
        pub normal: Vec3,
        pub unused_1: f32,
        pub joints: UVec4,
        pub weights: Vec4,
    }
}

shader_struct! {
    /// Up to [`RUN_VERTICES`] vertices of one object.
    pub struct VertexRun {
        pub first: u32,
        pub count: u32,
        /// Where the object's joints start, or its probes.
        pub source: u32,
        pub first_weight: u32,
        pub morph_count: u32,
        /// The first vertex's offsets in the first morph. Those in the next lie `morph_stride` on.
        pub first_offset: u32,
        pub morph_stride: u32,
        pub unused: u32,
    }
}

shader_declarations!(const RUN_VERTICES; struct RestVertex, VertexRun;);

/// Where an object lies in the buffers.
struct Place {
    vertices: Range<u32>,
    first_offset: u32,
    /// The indices of each material.
    parts: Vec<(u32, Range<u32>)>,
}

pub struct Vertices {
    uvs: Buffer,
    extras: Option<Buffer>,
    /// Positions, normals, motion vectors and baked light.
    posed: [Buffer; 4],
    pub indices: Buffer,
    rest_vertices: Buffer,
    morph_offsets: Buffer,
    places: Vec<Place>,
}

bind_group!(
    Vertices,
    |it| uvs = it.uvs,
    extras = it.extras,
    positions = it.posed[0],
    normals = it.posed[1],
    motions = it.posed[2],
    vertex_light = it.posed[3]
);

impl Vertices {
    pub fn new(graph: &mut Graph, scene: &Scene) -> Result<Self> {
        check(scene)?;
        let (mut rest, mut offsets, mut uvs, mut indices) = (vec![], vec![], vec![], vec![]);
        let mut places = Vec::new();
        for object in &scene.objects {
            let (mesh, first, first_offset) = (&object.mesh, rest.len() as u32, offsets.len() as u32);
            rest.extend((0..mesh.positions.len()).map(|vertex| rest_vertex(object, vertex)));
            uvs.extend_from_slice(&mesh.uvs);
            for morph in &object.morphs {
                offsets.extend(morph.positions.iter().zip(&morph.normals).map(|(at, normal)| [*at, *normal]));
            }
            let mut end = indices.len() as u32;
            let parts = mesh.materials.chunk_by(|a, b| a == b).map(|same| {
                end += 3 * same.len() as u32;
                (same[0], end - 3 * same.len() as u32..end)
            });
            places.push(Place { vertices: first..rest.len() as u32, first_offset, parts: parts.collect() });
            indices.extend(mesh.triangles.iter().flatten().map(|vertex| first + vertex));
        }
        let meshes = scene.objects.iter().map(|object| &object.mesh);
        let extras = meshes.flat_map(|mesh| (0..mesh.positions.len()).map(|at| mesh.extra(at)));
        let extras =
            scene.reads_extras().then(|| graph.buffer_of("movables/extras", &Vec::from_iter(extras)));
        let mut zeros = |name: &str, bytes: usize| {
            graph.buffer_of(&format!("movables/{name}"), &vec![0_u8; rest.len() * bytes])
        };
        Ok(Self {
            posed: [
                zeros("positions", 12)?,
                zeros("normals", 12)?,
                zeros("motions", 16)?,
                zeros("vertex_light", 16)?,
            ],
            uvs: graph.buffer_of("movables/uvs", &uvs)?,
            extras: extras.transpose()?,
            indices: graph.buffer_of("movables/indices", &indices)?,
            rest_vertices: graph.buffer_of("movables/rest", &rest)?,
            morph_offsets: graph.buffer_of("movables/morphs", &offsets)?,
            places,
        })
    }

    pub fn parts(&self, object: u32) -> &[(u32, Range<u32>)] {
        &self.places[object as usize].parts
    }

    /// Splits an object's vertices into runs that are otherwise like `run`.
    pub fn runs(&self, object: u32, run: VertexRun) -> impl Iterator<Item = VertexRun> {
        let Place { vertices, first_offset, .. } = &self.places[object as usize];
        vertices.clone().step_by(RUN_VERTICES as usize).map(move |first| VertexRun {
            first,
            count: (vertices.end - first).min(RUN_VERTICES),
            first_offset: first_offset + first - vertices.start,
            morph_stride: vertices.len() as u32,
            ..run
        })
    }

    /// With `is_first`, the objects are taken to have been at rest there.
    pub fn pose(
        &self,
        graph: &mut Graph,
        scene: &Scene,
        poses: &[ObjectPose],
        objects: &[u32],
        is_first: bool,
    ) -> Result<()> {
        if objects.is_empty() {
            return Ok(());
        }
        let (mut runs, mut joints, mut weights) = (Vec::new(), Vec::new(), Vec::<f32>::new());
        for &object in objects {
            let pose = &poses[object as usize];
            let run = VertexRun {
                source: joints.len() as u32,
                first_weight: weights.len() as u32,
                morph_count: scene.objects[object as usize].morphs.len() as u32,
                ..VertexRun::default()
            };
            runs.extend(self.runs(object, run));
            joints.extend(pose.joints.iter().map(|&joint| {
                let rows = glam::Mat4::from(joint).transpose();
                [rows.x_axis, rows.y_axis, rows.z_axis]
            }));
            weights.extend(&pose.weights);
        }
        let bindings = bind![
            ..*self,
            rest_vertices = self.rest_vertices,
            morph_offsets = self.morph_offsets,
            runs = graph.upload(&runs)?,
            joints = graph.upload(&joints)?,
            morph_weights = graph.upload(&weights)?,
            counts = Push(UVec2::new(runs.len() as u32, is_first.into())),
            SKINNED = scene.objects.iter().any(|object| !object.skin.is_empty()),
        ];
        graph.compute("movables/pose", bindings).run(in_rows(runs.len() as u32, RUN_VERTICES))
    }
}

fn check(scene: &Scene) -> Result<()> {
    let count = |per_vertex: fn(&Object) -> usize| -> usize {
        scene.objects.iter().map(|object| object.mesh.positions.len() * per_vertex(object)).sum()
    };
    for (what, count, most) in [
        ("vertices", count(|_| 1), MAX_BUFFER_BYTES / size_of::<RestVertex>()),
        ("morph offsets", count(|object| object.morphs.len()), MAX_BUFFER_BYTES / size_of::<[Vec3; 2]>()),
    ] {
        if count > most {
            let cause = format!("its movable objects have {count} {what}, and at most {most} are allowed");
            return Err(Error::file(&scene.name, cause));
        }
    }
    Ok(())
}

fn rest_vertex(object: &Object, vertex: usize) -> RestVertex {
    let (joints, weights) =
        object.skin.get(vertex).map_or((UVec4::ZERO, Vec4::X), |skin| (skin.joints, skin.weights));
    let (position, normal) = (object.mesh.positions[vertex], object.mesh.normals[vertex]);
    RestVertex { position, normal, joints, weights, ..RestVertex::default() }
}
