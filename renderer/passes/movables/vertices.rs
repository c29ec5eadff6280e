//! The objects' vertices on the device: as modelled, and as posed for this frame.

use std::ops::Range;

use bytemuck::Pod;
use glam::{UVec2, UVec3, UVec4, Vec3, Vec4};

use crate::gpu::{Bind, Buffer, Graph, shader_constants, shader_struct};
use crate::scene::{Object, ObjectPose, Scene};
use crate::{Error, Result};

/// One group of a pass handles this many vertices.
const RUN_VERTICES: u32 = 64;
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

shader_constants!(constants: u32 = RUN_VERTICES);

pub fn glsl() -> String {
    constants() + &RestVertex::glsl() + &VertexRun::glsl()
}

/// Where an object lies in the buffers.
struct Place {
    vertices: Range<u32>,
    first_offset: u32,
    /// The indices of each material.
    parts: Vec<(u32, Range<u32>)>,
}

pub struct Vertices {
    /// What a vertex shader reads.
    pub attributes: Bind,
    pub indices: Buffer,
    modelled: Bind,
    places: Vec<Place>,
}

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
        let mut attributes = Bind::new().buffer("uvs", &filled(graph, "movables/uvs", &uvs)?);
        if scene.reads_extras() {
            let meshes = scene.objects.iter().map(|object| &object.mesh);
            let extras: Vec<_> =
                meshes.flat_map(|mesh| (0..mesh.positions.len()).map(|at| mesh.extra(at))).collect();
            attributes = attributes.buffer("extras", &filled(graph, "movables/extras", &extras)?);
        }
        for (name, bytes) in [("positions", 12), ("normals", 12), ("motions", 16), ("vertex_light", 16)] {
            let zeros = vec![0_u8; rest.len() * bytes];
            attributes = attributes.buffer(name, &filled(graph, &format!("movables/{name}"), &zeros)?);
        }
        let modelled = Bind::new()
            .buffer("rest_vertices", &filled(graph, "movables/rest", &rest)?)
            .buffer("morph_offsets", &filled(graph, "movables/morphs", &offsets)?);
        Ok(Self { attributes, indices: filled(graph, "movables/indices", &indices)?, modelled, places })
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

    /// Runs a shader that includes `runs.glsl`.
    pub fn run(&self, graph: &mut Graph, name: &'static str, bind: Bind, runs: &[VertexRun]) -> Result<()> {
        const MAX_IN_A_ROW: u32 = 32_768;
        let (count, rows) = (runs.len() as u32, (runs.len() as u32).div_ceil(MAX_IN_A_ROW));
        let bind = bind.with(&self.attributes).buffer("runs", &graph.upload(runs)?);
        graph.compute(name, bind).run(UVec3::new(count.div_ceil(rows) * RUN_VERTICES, rows, 1))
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
        let bind = (self.modelled.clone().push(UVec2::new(runs.len() as u32, is_first.into())))
            .define("SKINNED", scene.objects.iter().any(|object| !object.skin.is_empty()))
            .buffer("joints", &graph.upload(&joints)?)
            .buffer("morph_weights", &graph.upload(&weights)?);
        self.run(graph, "movables/pose", bind, &runs)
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

/// A buffer that holds `items`. It may submit.
pub fn filled<T: Pod>(graph: &mut Graph, name: &str, items: &[T]) -> Result<Buffer> {
    let buffer = graph.buffer_of(name, items)?;
    graph.make_room()?;
    Ok(buffer)
}
