//! Flat, textured triangles over the picture: a user interface, at the window's own resolution.

use glam::{UVec2, Vec2, Vec4};
use rustc_hash::FxHashMap;

use crate::gpu::{
    Buffer, Format, Graph, Image, ImageDesc, Push, Region, Sampled, Sampler, Target, Triangles, bind,
    bind_group,
};
use crate::{Error, Result};

/// Triangles of one texture. Colours and texels are sRGB with premultiplied alpha, and are blended as such.
#[derive(Clone, Debug, Default)]
pub struct OverlayMesh {
    /// As given to [`Overlay::set_texture`].
    pub texture: u64,
    /// The least and the greatest corner of the pixels that it may cover.
    pub clip: [UVec2; 2],
    /// In pixels from the top left.
    pub positions: Vec<Vec2>,
    /// One for each position.
    pub uvs: Vec<Vec2>,
    /// One for each position, to multiply the texture by.
    pub colors: Vec<Vec4>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
}

/// What is drawn over a frame.
#[derive(Default)]
pub struct Overlay {
    /// The window's, which the frame is stretched to.
    pub size: UVec2,
    /// From back to front. One whose texture is missing is left out.
    pub meshes: Vec<OverlayMesh>,
    pub(crate) images: FxHashMap<u64, Image>,
    uploads: FxHashMap<u64, (UVec2, Vec<[u8; 4]>)>,
}

impl Overlay {
    /// Adds or replaces a texture. `texels` are rows from the top.
    pub fn set_texture(&mut self, id: u64, size: UVec2, texels: Vec<[u8; 4]>) {
        assert_eq!(texels.len(), size.element_product() as usize);
        self.uploads.insert(id, (size, texels));
    }

    /// Forgets a texture, if there is one with this `id`.
    pub fn free_texture(&mut self, id: u64) {
        self.images.remove(&id);
        self.uploads.remove(&id);
    }

    /// Returns `picture` with the meshes over it.
    pub(crate) fn draw(&mut self, graph: &mut Graph, picture: &Image) -> Result<Image> {
        for (&id, (size, texels)) in &self.uploads {
            let desc = ImageDesc::flat(Format::R8G8B8A8_UNORM, *size);
            let image = graph.lasting_image(&format!("overlay/texture{id}"), desc)?;
            graph.fill("overlay/upload", &image, texels)?;
            self.images.insert(id, image);
        }
        self.uploads.clear();
        let whole = vec![Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
        let backdrop = OverlayMesh {
            texture: 0,
            clip: [UVec2::ZERO, self.size],
            positions: whole.iter().map(|corner| corner * self.size.as_vec2()).collect(),
            uvs: whole,
            colors: vec![Vec4::ONE; 4],
            indices: vec![0, 1, 2, 0, 2, 3],
        };
        let meshes = self.meshes.iter().filter_map(|mesh| Some((mesh, self.images.get(&mesh.texture)?)));
        let mut draws = Vec::new();
        for (mesh, texture) in std::iter::once((&backdrop, picture)).chain(meshes) {
            draws.extend(upload(graph, mesh, self.size)?.map(|mesh| (mesh, texture.clone())));
        }
        let window = graph.image("overlay/window", ImageDesc::flat(Format::R8G8B8A8_UNORM, self.size))?;
        let colors = [&window];
        let mut pass = graph.raster(Target { shader: "overlay", colors: &colors, depth: None });
        for (mesh, texture) in draws {
            pass.set_scissor(mesh.clip);
            let bindings =
                bind![texels = Sampled(texture, Sampler::Linear), size = Push(self.size.as_vec2())];
            pass.draw(bindings, Triangles::first(mesh.index_count, &mesh.indices, &mesh))?;
        }
        pass.finish(true)?;
        Ok(window)
    }
}

struct Uploaded {
    attributes: [Buffer; 3],
    indices: Buffer,
    index_count: u32,
    clip: Region,
}

bind_group!(Uploaded, |it| position = it.attributes[0], uv = it.attributes[1], color = it.attributes[2]);

/// `None` if the mesh covers nothing.
fn upload(graph: &mut Graph, mesh: &OverlayMesh, size: UVec2) -> Result<Option<Uploaded>> {
    let vertices = mesh.positions.len().min(mesh.uvs.len()).min(mesh.colors.len());
    if mesh.indices.iter().any(|&index| index as usize >= vertices) {
        return Err(Error::Input("an overlay's mesh names a vertex that it does not have".into()));
    }
    let [corner, end] = mesh.clip.map(|corner| corner.min(size));
    if mesh.indices.is_empty() || corner.cmpge(end).any() {
        return Ok(None);
    }
    Ok(Some(Uploaded {
        attributes: [graph.upload(&mesh.positions)?, graph.upload(&mesh.uvs)?, graph.upload(&mesh.colors)?],
        indices: graph.upload(&mesh.indices)?,
        index_count: mesh.indices.len() as u32,
        clip: Region { corner, size: end - corner },
    }))
}
