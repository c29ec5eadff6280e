//! An animation as a position and a normal for every vertex in every frame.

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, UVec3, Vec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use super::levels::{self, Lod};
use crate::Error;
use crate::scene::limits::MAX_COORDINATE_M;
use crate::scene::{Bounds, Extra, Mesh, Shape};

/// Over two minutes at 30 frames a second.
pub const MAX_FRAMES: usize = 4096;
/// Vertices times frames: a texture of 4096 x 4096, which every device takes.
pub const MAX_TEXELS: usize = 1 << 24;
/// Before equal ones are merged. It bounds the time that the levels of detail take.
const MAX_VERTICES: usize = 1_000_000;

/// A vertex in one frame. Shaders read it as a `uvec4`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Texel {
    pub position: Vec3,
    /// As `packSigned` makes it, with 10 bits each.
    normal: u32,
}

impl Texel {
    const MAX_CODE: f32 = 511.0;

    fn new(position: Vec3, normal: Vec3) -> Self {
        let codes = (normal.normalize_or_zero() * Self::MAX_CODE).round().as_ivec3().as_uvec3() & 1023;
        Self { position, normal: codes.dot(UVec3::new(1, 1 << 10, 1 << 20)) }
    }

    pub fn normal(&self) -> Vec3 {
        let codes: IVec3 = (IVec3::splat(self.normal as i32) << IVec3::new(22, 12, 2)) >> 22;
        codes.as_vec3() / Self::MAX_CODE
    }
}

/// An animation for crowds, baked to a vertex animation texture.
///
/// It stands on the plane Y = 0 and faces +Z. Its lengths are in the model's own unit.
#[derive(Debug)]
pub struct Clip {
    /// Frame by frame, at even steps. The last is where the loop ends, so there are at least two.
    pub(crate) texels: Vec<Texel>,
    /// One for each vertex.
    pub(crate) uvs: Vec<Vec2>,
    /// One for each vertex.
    pub(crate) extras: Vec<Extra>,
    pub(crate) duration_s: f32,
    /// From the model itself to the coarsest.
    pub(crate) levels: Vec<Lod>,
    /// Around all frames.
    pub(crate) bounds: Bounds,
    /// How far any vertex gets from the Y axis.
    pub(crate) radius: f32,
}

impl Clip {
    /// A loop through `frames`, from the last of which it goes on to the first. Each has the same
    /// shapes with the same vertices, and with normals. A shape's number is its material's slot.
    pub fn from_frames(
        frames: impl IntoIterator<Item = Vec<(Shape, u32)>>,
        duration_s: f32,
    ) -> crate::Result<Self> {
        let mut builder = ClipBuilder::default();
        frames.into_iter().try_for_each(|shapes| builder.add_shapes(&shapes)).map_err(Error::Input)?;
        builder.close_loop();
        builder.finish(duration_s).map_err(Error::Input)
    }

    pub(crate) fn vertex_count(&self) -> usize {
        self.uvs.len()
    }

    /// The steps from its first frame to its last.
    pub(crate) fn step_count(&self) -> usize {
        self.texels.len() / self.vertex_count() - 1
    }

    /// The coarsest stands in for those that it lacks.
    pub(crate) fn level(&self, level: usize) -> &Lod {
        &self.levels[level.min(self.levels.len() - 1)]
    }

    /// The coarsest level that strays from the model by less than `error`.
    pub(crate) fn level_within(&self, error: f32) -> usize {
        self.levels[1..].partition_point(|level| level.error < error)
    }

    pub(super) fn frame_at(&self, time_s: f64) -> f32 {
        let loops = time_s / f64::from(self.duration_s);
        ((loops - loops.floor()) * self.step_count() as f64) as f32
    }

    /// A position and a normal. `vertexAt` in `member.glsl` is its twin.
    pub(super) fn vertex_at(&self, vertex: u32, frame: f32) -> (Vec3, Vec3) {
        let first = (frame as usize).min(self.step_count() - 1);
        let [from, to] =
            [first, first + 1].map(|at| &self.texels[at * self.vertex_count() + vertex as usize]);
        let share = frame - first as f32;
        (from.position.lerp(to.position, share), from.normal().lerp(to.normal(), share))
    }

    /// For each slot of a level, the vertices that it uses, and a shape of them that has yet to be posed.
    pub(super) fn shapes(&self, level: usize) -> Vec<(u32, Vec<u32>, Shape)> {
        let has_extras = self.extras.iter().any(|extra| *extra != Extra::NONE);
        let shape = |(slot, indices): &(u32, Vec<u32>)| {
            let mut vertices = indices.clone();
            vertices.sort_unstable();
            vertices.dedup();
            let renumbered = |vertex: u32| vertices.partition_point(|&other| other < vertex) as u32;
            let shape = Shape {
                uvs: vertices.iter().map(|&vertex| self.uvs[vertex as usize]).collect(),
                extras: vertices.iter().filter(|_| has_extras).map(|&at| self.extras[at as usize]).collect(),
                triangles: indices.as_chunks().0.iter().map(|triangle| triangle.map(renumbered)).collect(),
                ..Shape::default()
            };
            (*slot, vertices, shape)
        };
        self.level(level).parts.iter().map(shape).collect()
    }
}

/// Collects a clip frame by frame, and merges the vertices that are equal in all of them.
#[derive(Default)]
pub struct ClipBuilder {
    /// Only its triangles, slots, texture coordinates and extras count.
    mesh: Mesh,
    /// For each of the mesh's vertices, the group of those that have been equal to it so far.
    groups: Vec<u32>,
    /// For each group in each frame, the group of the frame before that it was part of, and its texel.
    frames: Vec<Vec<(u32, Texel)>>,
    is_closed: bool,
}

impl ClipBuilder {
    pub fn of(mesh: Mesh) -> Result<Self, String> {
        if mesh.uvs.len() > MAX_VERTICES {
            return Err(format!(
                "it has {} vertices; the limit in a crowd is {MAX_VERTICES}",
                mesh.uvs.len()
            ));
        }
        let mut slots = vec![0; mesh.uvs.len()];
        for (triangle, &slot) in mesh.triangles.iter().zip(&mesh.materials) {
            triangle.iter().for_each(|&vertex| slots[vertex as usize] = slot);
        }
        let mut known = FxHashMap::default();
        let group = |(vertex, slot): (usize, u32)| {
            let key = (slot, mesh.uvs[vertex].to_array().map(f32::to_bits), mesh.extra(vertex).bits());
            let next = known.len() as u32;
            *known.entry(key).or_insert(next)
        };
        let groups = slots.into_iter().enumerate().map(group).collect();
        Ok(Self { mesh, groups, ..Self::default() })
    }

    /// The first frame's shapes give the mesh.
    pub fn add_shapes(&mut self, shapes: &[(Shape, u32)]) -> Result<(), String> {
        if !shapes.iter().all(|(shape, _)| shape.is_sound()) {
            return Err("a shape names a vertex that it does not have".into());
        } else if self.frames.is_empty() {
            let mut mesh = Mesh::default();
            for (shape, slot) in shapes {
                let (first, count) = (mesh.positions.len() as u32, shape.positions.len());
                mesh.positions.extend(&shape.positions);
                mesh.uvs.extend(shape.uvs.iter().chain(std::iter::repeat(&Vec2::ZERO)).take(count));
                mesh.add_extras(count, shape.extras.iter().copied());
                mesh.triangles.extend(shape.triangles.iter().map(|corners| corners.map(|at| first + at)));
                mesh.materials.resize(mesh.triangles.len(), *slot);
            }
            *self = Self::of(mesh)?;
        }
        let vertices = shapes.iter().flat_map(|(shape, _)| shape.positions.iter().zip(&shape.normals));
        self.add(&Vec::from_iter(vertices.map(|(position, normal)| (*position, *normal))))
    }

    /// Takes a position and a normal for each of the mesh's vertices.
    pub fn add(&mut self, vertices: &[(Vec3, Vec3)]) -> Result<(), String> {
        if vertices.len() != self.groups.len() {
            return Err(format!(
                "it has {} vertices, and the first frame {}",
                vertices.len(),
                self.groups.len()
            ));
        }
        let is_sound = |position: Vec3| position.abs().cmple(Vec3::splat(MAX_COORDINATE_M as f32)).all();
        if let Some((position, _)) = vertices.iter().find(|(position, _)| !is_sound(*position)) {
            return Err(format!("a vertex gets to {position}, which is too far from its origin"));
        }
        let (mut known, mut frame) = (FxHashMap::<(u32, [u32; 4]), u32>::default(), Vec::new());
        for (group, &(position, normal)) in self.groups.iter_mut().zip(vertices) {
            let texel = Texel::new(position, normal);
            *group = *known.entry((*group, bytemuck::cast(texel))).or_insert_with(|| {
                frame.push((*group, texel));
                frame.len() as u32 - 1
            });
        }
        // One more frame may close the loop.
        if frame.len() * (self.frames.len() + 2) > MAX_TEXELS {
            return Err(format!(
                "it has {} vertices, which leave room for {} frames; use fewer of either",
                frame.len(),
                MAX_TEXELS / frame.len() - 1
            ));
        }
        self.frames.push(frame);
        Ok(())
    }

    /// Makes the clip end on its first frame again.
    pub fn close_loop(&mut self) {
        self.is_closed = true;
    }

    pub fn finish(self, duration_s: f32) -> Result<Clip, String> {
        let count = self.frames.last().map_or(0, Vec::len);
        let mut texels = vec![Texel::zeroed(); count * self.frames.len()];
        let mut groups = Vec::from_iter(0..count as u32);
        for (index, frame) in self.frames.iter().enumerate().rev() {
            for (vertex, group) in groups.iter_mut().enumerate() {
                (*group, texels[index * count + vertex]) = frame[*group as usize];
            }
        }
        if self.is_closed {
            texels.extend_from_within(..count);
        }
        let (mut uvs, mut extras) = (vec![Vec2::ZERO; count], vec![Extra::NONE; count]);
        for (source, &vertex) in self.groups.iter().enumerate() {
            (uvs[vertex as usize], extras[vertex as usize]) =
                (self.mesh.uvs[source], self.mesh.extra(source));
        }
        let mut parts = std::collections::BTreeMap::<u32, Vec<u32>>::new();
        for (triangle, &slot) in self.mesh.triangles.iter().zip(&self.mesh.materials) {
            let [a, b, c] = triangle.map(|source| self.groups[source as usize]);
            if a != b && b != c && c != a {
                parts.entry(slot).or_default().extend([a, b, c]);
            }
        }
        if parts.is_empty() {
            return Err("it has no triangles".into());
        }
        let bounds = Bounds::around(texels.iter().map(|texel| texel.position));
        let radius = texels.iter().map(|texel| texel.position.xz().length()).fold(0.0, f32::max);
        let mut clip = Clip { texels, uvs, extras, duration_s, levels: Vec::new(), bounds, radius };
        clip.levels = levels::make(&clip, parts.into_iter().collect());
        Ok(clip)
    }
}
