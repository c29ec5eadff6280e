//! Turns a glTF primitive into a shape.

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::Result;
use super::accessor::Accessor;
use super::container::Container;
use super::material::Mapping;
use super::schema::Primitive;
use crate::scene::Shape;

const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

impl Primitive {
    /// Whether it is more than points or lines.
    pub fn has_faces(&self) -> bool {
        self.mode.unwrap_or(TRIANGLES) >= TRIANGLES
    }

    /// How many triangles it makes of this many corners.
    pub fn triangles_of(&self, corners: u32) -> Result<u32> {
        match self.mode.unwrap_or(TRIANGLES) {
            TRIANGLES => Ok(corners / 3),
            STRIP | FAN => Ok(corners.saturating_sub(2)),
            mode => Err(format!("{mode} is no primitive mode")),
        }
    }
}

/// How many triangles [`read`] gives, without decoding them. Points and lines have `None`.
pub fn triangle_count(container: &Container, primitive: &Primitive) -> Result<Option<u32>> {
    let corners = match (primitive.indices, primitive.attributes.get("POSITION")) {
        _ if !primitive.has_faces() => return Ok(None),
        (_, None) => 0,
        (Some(indices), _) => Accessor::<1>::new(container, indices)?.count,
        (None, Some(&positions)) => Accessor::<3>::new(container, positions)?.count,
    };
    primitive.triangles_of(corners).map(Some)
}

/// The primitive's triangles, with only the vertices that they use, and which those are in the file.
pub fn read(container: &Container, primitive: &Primitive, mapping: Mapping) -> Result<(Shape, Vec<u32>)> {
    let attribute = |name: &str| primitive.attributes.get(name).copied();
    let Some(positions) = attribute("POSITION") else { return Ok(Default::default()) };
    let positions = Accessor::<3>::new(container, positions)?;
    let normals = attribute("NORMAL").map(|index| Accessor::<3>::new(container, index)).transpose()?;
    let uvs = attribute(&format!("TEXCOORD_{}", mapping.set));
    let uvs = uvs.map(|index| Accessor::<2>::new(container, index)).transpose()?;
    let counts = [normals.as_ref().map(|normals| normals.count), uvs.as_ref().map(|uvs| uvs.count)];
    if counts.into_iter().flatten().any(|count| count < positions.count) {
        return Err("it has fewer normals or texture coordinates than positions".into());
    }
    let mut corners = match primitive.indices {
        Some(indices) => Accessor::<1>::new(container, indices)?.indices()?,
        None => (0..positions.count).collect(),
    };

    let (mut shape, mut vertices) = (Shape::default(), Vec::new());
    let mut renumbered = FxHashMap::default();
    for corner in &mut corners {
        let vertex = *corner;
        if vertex >= positions.count {
            return Err(format!("index {vertex} is out of range: there are {} vertices", positions.count));
        }
        *corner = *renumbered.entry(vertex).or_insert_with(|| {
            vertices.push(vertex);
            shape.positions.push(Vec3::from(positions.get(vertex)));
            // The builder gives the face's normal to a vertex whose own is zero or not a number.
            shape.normals.extend(normals.as_ref().map(|normals| Vec3::from(normals.get(vertex))));
            let uv = uvs.as_ref().map(|uvs| mapping.transform.transform_point2(uvs.get(vertex).into()));
            shape.uvs.extend(uv.map(|uv| if uv.is_finite() { uv } else { Vec2::ZERO }));
            shape.positions.len() as u32 - 1
        });
    }
    if !shape.positions.iter().all(|position| position.is_finite()) {
        return Err("a vertex position is NaN or infinite".into());
    }
    let runs = corners.windows(3);
    shape.triangles = match primitive.mode {
        // Every second triangle of a strip winds the other way.
        Some(STRIP) => runs.enumerate().map(|(at, run)| [run[0], run[1 + at % 2], run[2 - at % 2]]).collect(),
        Some(FAN) => runs.map(|run| [run[1], run[2], corners[0]]).collect(),
        _ => corners.as_chunks().0.to_vec(),
    };
    Ok((shape, vertices))
}
