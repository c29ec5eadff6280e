//! The crowds of the Effects tab.

use egui::Ui;

use super::State;
use super::gizmos::Gizmo;
use crate::viewer::document::Document;
use crate::viewer::session::Session;

pub fn show(_ui: &mut Ui, _session: &mut Session, _state: &mut State) {}

pub fn gizmos(_document: &mut Document) -> Vec<Gizmo> {
    Vec::new()
}
