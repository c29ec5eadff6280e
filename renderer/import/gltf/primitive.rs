//! Turns a glTF primitive into a shape.

use glam::{Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::accessor::Accessor;
use super::container::Container;
use super::material::UvSets;
use super::schema::Primitive;
use super::{Result, item};
use crate::scene::{Extra, Shape};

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
pub fn read(container: &Container, primitive: &Primitive, sets: UvSets) -> Result<(Shape, Vec<u32>)> {
    let attribute = |name: &str| primitive.attributes.get(name).copied();
    let Some(positions) = attribute("POSITION") else { return Ok(Default::default()) };
    let positions = Accessor::<3>::new(container, positions)?;
    let normals = attribute("NORMAL").map(|index| Accessor::<3>::new(container, index)).transpose()?;
    let set = |set: Option<u32>| {
        let index = set.and_then(|set| attribute(&format!("TEXCOORD_{set}")));
        index.map(|index| Accessor::<2>::new(container, index)).transpose()
    };
    let (uvs, second_uvs) = (set(Some(sets.first))?, set(sets.second)?);
    let colors = attribute("COLOR_0").map(|index| Colors::new(container, index)).transpose()?;
    let counts = [&uvs, &second_uvs].into_iter().flatten().map(|uvs| uvs.count);
    if counts.chain(normals.as_ref().map(|normals| normals.count)).any(|count| count < positions.count) {
        return Err("it has fewer normals or texture coordinates than positions".into());
    }
    if colors.as_ref().is_some_and(|colors| colors.count() < positions.count) {
        return Err("it has fewer colours than positions".into());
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
            shape.uvs.extend(uv_at(&uvs, vertex));
            if colors.is_some() || second_uvs.is_some() {
                let color = colors.as_ref().map_or(Vec4::ONE, |colors| colors.get(vertex));
                shape.extras.push(Extra::new(uv_at(&second_uvs, vertex).unwrap_or_default(), color));
            }
            shape.positions.len() as u32 - 1
        });
    }
    if !shape.positions.iter().all(|position| position.is_finite()) {
        return Err("a vertex position is NaN or infinite".into());
    }
    // Some exporters give every mesh white vertices.
    if shape.extras.iter().all(|extra| *extra == Extra::NONE) {
        shape.extras = Vec::new();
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

fn uv_at(uvs: &Option<Accessor<2>>, vertex: u32) -> Option<Vec2> {
    let uv = Vec2::from(uvs.as_ref()?.get(vertex));
    Some(if uv.is_finite() { uv } else { Vec2::ZERO })
}

enum Colors<'a> {
    Rgb(Accessor<'a, 3>),
    Rgba(Accessor<'a, 4>),
}

impl<'a> Colors<'a> {
    /// Integers run from black to white even where an exporter has not marked them as normalised.
    fn new(container: &'a Container, index: usize) -> Result<Self> {
        match item(&container.document.accessors, index, "accessor")?.kind.eq_ignore_ascii_case("VEC3") {
            true => Ok(Self::Rgb(Accessor::new(container, index)?.normalized())),
            false => Ok(Self::Rgba(Accessor::new(container, index)?.normalized())),
        }
    }

    fn count(&self) -> u32 {
        match self {
            Self::Rgb(colors) => colors.count,
            Self::Rgba(colors) => colors.count,
        }
    }

    fn get(&self, vertex: u32) -> Vec4 {
        let color = match self {
            Self::Rgb(colors) => Vec3::from(colors.get(vertex)).extend(1.0),
            Self::Rgba(colors) => colors.get(vertex).into(),
        };
        if color.is_finite() { color } else { Vec4::ONE }
    }
}
