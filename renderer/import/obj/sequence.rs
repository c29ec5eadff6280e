//! Reads OBJ files that are the frames of one animation.

use std::path::Path;

use super::parse::Document;
use super::shapes::Shaper;
use super::{Result, read_document};
use crate::scene::motion::Piece;
use crate::scene::{SceneBuilder, Shape};

pub struct Sequence<'a> {
    /// The first frame as a model: one for each part of its document.
    pieces: Vec<&'a Piece>,
    last: Option<Document>,
}

impl<'a> Sequence<'a> {
    /// `first` is what [`super::load`] has made of the first frame.
    pub fn new(first: &'a SceneBuilder) -> Self {
        Self { pieces: first.draft.bodies.iter().flat_map(|body| &body.pieces).collect(), last: None }
    }

    /// The next frame's shapes, each with the index of its material. Exporters number the normals anew in
    /// each frame, so every corner of a face gets its own vertex.
    pub fn read(&mut self, path: &Path) -> Result<Vec<(Shape, u32)>> {
        let mut document = read_document(path)?;
        if let Some(last) = self.last.take() {
            let (count, expected) = (document.positions.len(), last.positions.len());
            if count != expected {
                return Err(format!(
                    "it has {count} vertices, but the frames before it have {expected}; all need the same mesh"
                ));
            }
            let order = |document: &Document| Vec::from_iter(document.corners.iter().map(|at| at.position));
            if order(&document) != order(&last) {
                return Err("its faces differ from those of the frames before it; export every frame with \
                            the same vertex order, and without triangulating"
                    .into());
            }
            document.parts = last.parts;
        }
        if document.parts.len() != self.pieces.len() {
            return Err("it changed while it was being read".into());
        }
        let mut shaper = Shaper::new(&document).unshared();
        let shapes = document.parts.values().zip(&self.pieces).map(|(faces, piece)| {
            let mut shape = shaper.shape(faces, !piece.shape.extras.is_empty());
            shape.positions.iter_mut().for_each(|position| *position += shaper.origin.as_vec3());
            (shape, piece.material.0)
        });
        let shapes = shapes.collect();
        self.last = Some(document);
        Ok(shapes)
    }
}
