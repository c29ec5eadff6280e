//! The lightmap's coordinates, from xatlas.

use glam::{UVec2, Vec2, Vec3};
use xatlas_rs_v2::{ChartOptions, IndexData, MeshData, MeshDecl, PackOptions, Xatlas};

use crate::scene::Mesh;

/// Texels around each chart, beyond those that a bilinear filter reads.
pub const PADDING_TEXELS: u32 = 1;

pub struct Atlas {
    pub size: UVec2,
    /// Where each triangle lies, in texels from the top left. One with no area to speak of is all at zero.
    pub corners: Vec<[Vec2; 3]>,
}

impl Atlas {
    /// No chart has triangles of two `regions`.
    pub fn unwrap(mesh: &Mesh, regions: &[u32], texel_m: f32) -> Result<Self, String> {
        // xatlas drops triangles under a fixed area. In texels that is nothing, whatever the level's scale.
        let positions: Vec<Vec3> = mesh.positions.iter().map(|position| position / texel_m).collect();
        let declaration = MeshDecl {
            vertex_position_data: MeshData::Contiguous(bytemuck::cast_slice(&positions)),
            index_data: Some(IndexData::U32(mesh.triangles.as_flattened())),
            face_material_data: Some(regions),
            ..MeshDecl::default()
        };
        let mut xatlas = Xatlas::new();
        xatlas.add_mesh(&declaration).map_err(|cause| format!("cannot unwrap it: {cause:?}"))?;
        let packing = PackOptions { texels_per_unit: 1.0, padding: PADDING_TEXELS, ..PackOptions::default() };
        xatlas.generate(&ChartOptions::default(), &packing);
        if xatlas.chart_count() == 0 {
            return Err(format!("its triangles are too small for texels of {texel_m} m"));
        }
        let unwrapped = &xatlas.meshes()[0];
        // xatlas leaves no padding at the atlas's rim, where a sampler that repeats would read the far side.
        let place = |vertex: u32| match &unwrapped.vertex_array[vertex as usize] {
            vertex if vertex.chart_index < 0 => Vec2::ZERO,
            vertex => Vec2::from(vertex.uv) + PADDING_TEXELS as f32,
        };
        let corners = unwrapped.index_array.as_chunks().0.iter().map(|it: &[u32; 3]| it.map(place)).collect();
        Ok(Self { size: UVec2::new(xatlas.width(), xatlas.height()) + 2 * PADDING_TEXELS, corners })
    }

    /// The index of the texel in a column and a row, or of the nearest that there is.
    pub fn index(&self, texel: Vec2) -> usize {
        let UVec2 { x, y } = texel.as_uvec2().min(self.size - 1);
        (y * self.size.x + x) as usize
    }
}
