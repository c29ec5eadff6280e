//! Decodes Draco primitives into plain accessors, so that the rest of the importer need not know of them.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder};
use rayon::prelude::*;

use super::container::Container;
use super::schema::{Accessor, Draco, Primitive};
use super::{Result, item};
use crate::import::guard::guarded;
use crate::import::limits;

/// Some exporters give the counts from before Draco split vertices at seams, so a stream may hold more than
/// its accessors say: up to this many times as much.
const SLACK: u64 = 4;
/// Room for small attributes that a stream has and its primitive does not name.
const UNNAMED_BYTES: u64 = 64 << 10;

/// A primitive to decode, and what its accessors say it holds.
struct Stream<'a> {
    mesh: usize,
    place: usize,
    packed: &'a Draco,
    attributes: Vec<(&'a str, u32, &'a Accessor)>,
    triangles: u64,
    vertices: u64,
}

/// An attribute, or with no name the indices.
struct Array {
    name: Option<String>,
    kind: String,
    count: u32,
    bytes: Vec<u8>,
}

/// Gives each Draco primitive accessors of its own, which replace any fallback.
pub fn unpack_all(container: &mut Container) -> Result<()> {
    let mut jobs = Vec::new();
    for (mesh, source) in container.document.meshes.iter().enumerate() {
        for (place, primitive) in source.primitives.iter().enumerate() {
            let job = Stream::new(container, (mesh, place), primitive);
            jobs.extend(job.map_err(|cause| format!("mesh {mesh}: {cause}"))?);
        }
    }
    limits::TRIANGLES.check(jobs.iter().map(|job| job.triangles).sum::<u64>())?;
    limits::UNPACKED_BYTES.check(jobs.iter().map(Stream::bytes).fold(0, u64::saturating_add))?;
    let decode = |job: &Stream| {
        let arrays = container.view(job.packed.buffer_view).and_then(|(bytes, _)| job.decode(bytes));
        Ok((job.mesh, job.place, arrays.map_err(|cause| format!("mesh {}: {cause}", job.mesh))?))
    };
    let decoded: Vec<Result<_>> = jobs.par_iter().map(decode).collect();
    for outcome in decoded {
        let (mesh, place, arrays) = outcome?;
        for Array { name, kind, count, bytes } in arrays {
            const U32: u32 = 5125;
            const F32: u32 = 5126;
            let accessor = Accessor {
                buffer_view: Some(container.add_view(bytes)),
                byte_offset: 0,
                component_type: if name.is_some() { F32 } else { U32 },
                normalized: false,
                count,
                kind,
                sparse: None,
            };
            let document = &mut container.document;
            let (index, primitive) = (document.accessors.len(), &mut document.meshes[mesh].primitives[place]);
            document.accessors.push(accessor);
            match name {
                Some(name) => drop(primitive.attributes.insert(name, index)),
                // Even a strip comes out as a list.
                None => (primitive.indices, primitive.mode) = (Some(index), None),
            }
        }
    }
    Ok(())
}

impl<'a> Stream<'a> {
    /// `None` unless the primitive has triangles in Draco.
    fn new(
        container: &'a Container,
        (mesh, place): (usize, usize),
        primitive: &'a Primitive,
    ) -> Result<Option<Self>> {
        let Some(packed) = primitive.extensions.draco.as_ref().filter(|_| primitive.has_faces()) else {
            return Ok(None);
        };
        let accessor = |index: usize| item(&container.document.accessors, index, "accessor");
        let mut attributes = Vec::new();
        for (name, &id) in &packed.attributes {
            if let Some(&index) = primitive.attributes.get(name) {
                attributes.push((&**name, id, accessor(index)?));
            }
        }
        let vertices = attributes.iter().map(|(.., accessor)| accessor.count).max().unwrap_or(0);
        let corners = primitive.indices.map(accessor).transpose()?.map_or(vertices, |indices| indices.count);
        let triangles = primitive.triangles_of(corners)?.into();
        Ok(Some(Self { mesh, place, packed, attributes, triangles, vertices: vertices.into() }))
    }

    /// What its attributes take as `f32`.
    fn bytes(&self) -> u64 {
        let numbers: usize = self.attributes.iter().map(|(.., accessor)| components(accessor)).sum();
        self.vertices * 4 * numbers as u64
    }

    fn decode(&self, bytes: &[u8]) -> Result<Vec<Array>> {
        const TOO_MUCH: &str = "it holds far more than its accessors say";
        let ceiling = DecodeLimits::default()
            .with_max_faces(SLACK * self.triangles)
            .with_max_decoded_bytes(SLACK * self.bytes() + UNNAMED_BYTES);
        let decode = || {
            let mut mesh = Mesh::new();
            let outcome =
                MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes).with_limits(ceiling), &mut mesh);
            match outcome {
                Err(cause) if cause.kind() == ErrorKind::LimitExceeded => Err(TOO_MUCH.into()),
                Err(cause) => Err(cause.message().into()),
                Ok(()) if mesh.num_points() as u64 > SLACK * self.vertices => Err(TOO_MUCH.into()),
                Ok(()) => self.arrays(&mesh),
            }
        };
        guarded(decode).map_err(|cause| format!("its Draco data is damaged: {cause}"))
    }

    fn arrays(&self, mesh: &Mesh) -> Result<Vec<Array>> {
        let corners = mesh.faces().as_flattened();
        let bytes = corners.iter().flat_map(|corner| corner.0.to_le_bytes()).collect();
        let mut arrays =
            vec![Array { name: None, kind: "SCALAR".into(), count: corners.len() as u32, bytes }];
        for &(name, id, accessor) in &self.attributes {
            let stored = mesh.attribute_by_unique_id(id).ok_or_else(|| format!("it has no {name}"))?;
            let unit: Option<f32> = match stored.data_type() {
                DataType::Int8 => Some(i8::MAX.into()),
                DataType::Uint8 => Some(u8::MAX.into()),
                DataType::Int16 => Some(i16::MAX.into()),
                DataType::Uint16 => Some(u16::MAX.into()),
                _ => None,
            };
            let unit = unit.filter(|_| accessor.normalized);
            let values = stored.read_f32s(mesh.num_points(), components(accessor)).into_iter();
            let values = values.map(|value| unit.map_or(value, |unit| (value / unit).max(-1.0)));
            arrays.push(Array {
                name: Some(name.into()),
                kind: accessor.kind.clone(),
                count: mesh.num_points() as u32,
                bytes: values.flat_map(f32::to_le_bytes).collect(),
            });
        }
        Ok(arrays)
    }
}

/// An attribute of another kind is never read.
fn components(accessor: &Accessor) -> usize {
    ["VEC2", "VEC3", "VEC4"]
        .iter()
        .position(|kind| accessor.kind.eq_ignore_ascii_case(kind))
        .map_or(1, |at| at + 2)
}
