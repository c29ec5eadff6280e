//! Imports Wavefront OBJ with its MTL materials. Errors give the cause; the caller adds the file.
//!
//! The parser is our own because `tobj` gives no line numbers, checks no limits and only fans polygons.

mod library;
mod material;
mod mtl;
mod outline;
mod parse;
mod polygon;
mod sequence;
mod shapes;
mod text;

use std::path::Path;
use std::sync::Arc;

use glam::DAffine3;

use super::limits::MAX_MODEL_BYTES;
use super::source_files::Files;
use super::{Result, input};
use crate::scene::motion::{Anchor, Body, Node, Piece};
use crate::scene::{SceneBuilder, Shading};
use library::Library;
pub use sequence::Sequence;
use shapes::Shaper;

/// Each object and group becomes a node.
pub fn load(path: &Path, shading: Shading, files: &Files) -> Result<SceneBuilder> {
    let mut document = read_document(path)?;
    let mut scene = SceneBuilder::default();
    scene.shading(shading).warnings.append(&mut document.warnings);
    let library = Library::read(path, &document, files, &mut scene)?;
    let looks = material::add_all(&library, &document, &mut scene)?;

    let mut shaper = Shaper::new(&document);
    scene.draft.add_node(Node::new("", Anchor::fixed(DAffine3::from_translation(shaper.origin))));
    for (parent, name) in &document.outline.nodes[1..] {
        scene.draft.add_node(Node::new(name, Anchor::at(*parent)));
    }
    for (&(node, material), faces) in &document.parts {
        let look = &looks[material];
        let shape = shaper.shape(faces, look.takes_vertex_colors);
        let piece = Piece::rigid((Arc::new(shape), look.material, DAffine3::IDENTITY));
        scene.draft.bodies.push(Body { node, pieces: vec![piece], ..Body::default() });
    }
    Ok(scene)
}

fn read_document(path: &Path) -> Result<parse::Document> {
    parse::parse(&text::decode(&input::read(path, MAX_MODEL_BYTES)?)?)
}
