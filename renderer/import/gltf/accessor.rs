//! Typed arrays in a glTF buffer: strided, sparse or quantised.

use super::container::Container;
use super::{Result, item, schema};

#[derive(Clone, Copy, PartialEq)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn from_code(code: u32) -> Result<Self> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(format!("{code} is no component type")),
        })
    }

    fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The value that stands for 1 when normalised.
    fn unit(self) -> f64 {
        match self {
            Self::I8 => i8::MAX.into(),
            Self::U8 => u8::MAX.into(),
            Self::I16 => i16::MAX.into(),
            Self::U16 => u16::MAX.into(),
            Self::U32 => u32::MAX.into(),
            Self::F32 => 1.0,
        }
    }

    /// An `f64` holds every type exactly.
    fn read(self, b: &[u8]) -> f64 {
        match self {
            Self::I8 => b[0].cast_signed().into(),
            Self::U8 => b[0].into(),
            Self::I16 => i16::from_le_bytes([b[0], b[1]]).into(),
            Self::U16 => u16::from_le_bytes([b[0], b[1]]).into(),
            Self::U32 => u32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(),
            Self::F32 => f32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(),
        }
    }
}

/// Elements that are known to lie inside their buffer view.
struct Elements<'a> {
    bytes: &'a [u8],
    stride: usize,
}

impl<'a> Elements<'a> {
    fn new(container: &'a Container, view: usize, offset: usize, count: u32, size: usize) -> Result<Self> {
        let (bytes, stride) = container.view(view)?;
        let stride = stride.unwrap_or(size);
        if stride < size {
            return Err(format!("its elements have {size} bytes but lie {stride} apart"));
        }
        let needed =
            (count as usize).checked_sub(1).map_or(0, |n| n.saturating_mul(stride).saturating_add(size));
        let bytes = bytes.get(offset..).and_then(|rest| rest.get(..needed));
        let bytes =
            bytes.ok_or_else(|| format!("its {count} elements reach past the end of buffer view {view}"))?;
        Ok(Self { bytes, stride })
    }

    fn at(&self, index: usize) -> &'a [u8] {
        &self.bytes[index * self.stride..]
    }
}

/// An array of `N`-component elements. They are decoded on demand, since many primitives may
/// each use a small part of one huge array.
pub struct Accessor<'a, const N: usize> {
    pub count: u32,
    component: Component,
    normalized: bool,
    /// With none, elements are zero.
    dense: Option<Elements<'a>>,
    /// The indices that are replaced, in increasing order, and their values.
    sparse: Option<(Vec<u32>, Elements<'a>)>,
}

impl<'a, const N: usize> Accessor<'a, N> {
    pub fn new(container: &'a Container, index: usize) -> Result<Self> {
        let accessor = item(&container.document.accessors, index, "accessor")?;
        Self::check(container, accessor).map_err(|cause| format!("accessor {index}: {cause}"))
    }

    fn check(container: &'a Container, accessor: &schema::Accessor) -> Result<Self> {
        let expected = ["SCALAR", "VEC2", "VEC3", "VEC4"].get(N - 1).unwrap_or(&"MAT4");
        if !accessor.kind.eq_ignore_ascii_case(expected) {
            return Err(format!("it holds {} where {expected} is needed", accessor.kind));
        }
        let (component, count) = (Component::from_code(accessor.component_type)?, accessor.count);
        let size = N * component.bytes();
        let dense = match accessor.buffer_view {
            Some(view) => Some(Elements::new(container, view, accessor.byte_offset, count, size)?),
            None if u64::from(count) > container.buffer_bytes() => {
                return Err(format!("it claims {count} elements, more than the file can hold"));
            }
            None => None,
        };
        let sparse = accessor.sparse.as_ref().map(|sparse| -> Result<_> {
            let part = |part: &schema::SparsePart, size| {
                Elements::new(container, part.buffer_view, part.byte_offset, sparse.count, size)
            };
            let index_type = Component::from_code(sparse.indices.component_type)?;
            let stored = part(&sparse.indices, index_type.bytes())?;
            let indices: Vec<u32> =
                (0..sparse.count as usize).map(|at| index_type.read(stored.at(at)) as u32).collect();
            if !indices.is_sorted() || indices.last().is_some_and(|&last| last >= count) {
                return Err("its sparse indices are out of order or out of range".into());
            }
            Ok((indices, part(&sparse.values, size)?))
        });
        Ok(Self { count, component, normalized: accessor.normalized, dense, sparse: sparse.transpose()? })
    }

    /// Makes the largest integer stand for 1.
    pub fn normalized(self) -> Self {
        Self { normalized: true, ..self }
    }

    /// The element at `index`, which must be below `count`.
    pub fn get(&self, index: u32) -> [f32; N] {
        let scaled = self.normalized && self.component != Component::F32;
        self.stored(index)
            .map(|value| if scaled { (value / self.component.unit()).max(-1.0) } else { value } as f32)
    }

    fn stored(&self, index: u32) -> [f64; N] {
        let replaced = self
            .sparse
            .as_ref()
            .and_then(|(indices, values)| Some(values.at(indices.binary_search(&index).ok()?)));
        match replaced.or_else(|| Some(self.dense.as_ref()?.at(index as usize))) {
            Some(bytes) => {
                std::array::from_fn(|axis| self.component.read(&bytes[axis * self.component.bytes()..]))
            }
            None => [0.0; N],
        }
    }
}

impl Accessor<'_, 1> {
    pub fn indices(&self) -> Result<Vec<u32>> {
        if !matches!(self.component, Component::U8 | Component::U16 | Component::U32) {
            return Err("its indices are not unsigned integers".into());
        }
        Ok((0..self.count).map(|index| self.stored(index)[0] as u32).collect())
    }
}
