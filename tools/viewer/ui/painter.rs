//! Turns egui's output into the renderer's overlay.

use std::collections::HashMap;

use conelight::glam::{UVec2, Vec2, Vec4};
use conelight::{Overlay, OverlayMesh};
use egui::epaint::{ImageDelta, Primitive};
use egui::{ClippedPrimitive, ColorImage, ImageData, TextureId, TexturesDelta};

#[derive(Default)]
pub struct OverlayBuilder {
    pub overlay: Overlay,
    /// egui patches its textures as it meets new letters, and the overlay takes whole ones.
    copies: HashMap<TextureId, ColorImage>,
    /// Those that the last frame was the last to use.
    unused: Vec<TextureId>,
}

impl OverlayBuilder {
    pub fn paint(
        &mut self,
        primitives: Vec<ClippedPrimitive>,
        mut textures: TexturesDelta,
        pixels_per_point: f32,
    ) {
        for id in std::mem::replace(&mut self.unused, textures.free.drain().collect()) {
            self.copies.remove(&id);
            self.overlay.free_texture(number(id));
        }
        for (id, deltas) in textures.set.drain() {
            let copy = self.copies.entry(id).or_default();
            deltas.into_iter().for_each(|delta| patch(copy, delta));
            let size = UVec2::from(copy.size.map(|side| side as u32));
            self.overlay.set_texture(
                number(id),
                size,
                copy.pixels.iter().map(|texel| texel.to_array()).collect(),
            );
        }
        let pixel = |point: egui::Pos2| Vec2::new(point.x, point.y) * pixels_per_point;
        let meshes = primitives.into_iter().filter_map(|ClippedPrimitive { clip_rect, primitive }| {
            let Primitive::Mesh(mesh) = primitive else { return None };
            let color = |color: egui::Color32| Vec4::from(color.to_array().map(f32::from)) / 255.0;
            Some(OverlayMesh {
                texture: number(mesh.texture_id),
                clip: [clip_rect.min, clip_rect.max].map(|corner| pixel(corner).round().as_uvec2()),
                positions: mesh.vertices.iter().map(|vertex| pixel(vertex.pos)).collect(),
                uvs: mesh.vertices.iter().map(|vertex| Vec2::new(vertex.uv.x, vertex.uv.y)).collect(),
                colors: mesh.vertices.iter().map(|vertex| color(vertex.color)).collect(),
                indices: mesh.indices,
            })
        });
        self.overlay.meshes = meshes.collect();
    }
}

/// egui counts its own textures up from 0, and the viewer's are at the far end.
fn number(id: TextureId) -> u64 {
    let (TextureId::Managed(number) | TextureId::User(number)) = id;
    number
}

fn patch(copy: &mut ColorImage, ImageDelta { image: ImageData::Color(image), pos, .. }: ImageDelta) {
    let Some([left, top]) = pos else { return copy.clone_from(&image) };
    for (row, texels) in (top..).zip(image.pixels.chunks(image.width().max(1))) {
        let start = row * copy.width() + left;
        copy.pixels[start..][..texels.len()].copy_from_slice(texels);
    }
}
