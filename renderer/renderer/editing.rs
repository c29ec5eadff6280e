//! What an editor needs of the renderer: overlays, and the state of doors and lights.

use super::{Renderer, Shot};
use crate::passes::overlay::Overlay;
use crate::zone::Zone;
use crate::{LightId, ObjectId, Result, SceneQuery, Surface, View};

impl Renderer {
    /// As [`Renderer::present`], with an overlay on top.
    pub fn present_under(&mut self, shot: &Shot, overlay: &mut Overlay, surface: &mut Surface) -> Result<()> {
        let picture = self.record(shot, true)?;
        let zone = Zone::new("present");
        let window = overlay.draw(&mut self.graph, &picture)?;
        self.graph.present(surface, &window)?;
        drop(zone);
        self.end_frame()
    }

    /// Draws a frame as a texture of an overlay, which another renderer on the same device then shows.
    pub fn draw_into(&mut self, shot: &Shot, overlay: &mut Overlay, texture: u64) -> Result<()> {
        overlay.images.insert(texture, self.record(shot, true)?);
        self.end_frame()
    }

    /// Puts the movable objects of `query`, which is of this scene, where a frame at this time has them.
    pub fn pose_query(&self, query: &mut SceneQuery, time_s: f32, view: &View) {
        let (scene, controls) = (self.scene(), &self.render_scene.controls);
        query.pose(scene.pose(time_s, controls, &scene.local_view(view)).objects);
    }

    /// Where a door stands in a frame at this time.
    pub fn door_angle_deg(&self, door: ObjectId, time_s: f32) -> Option<f32> {
        self.render_scene.controls.door_angle_deg(self.scene(), door, time_s)
    }

    /// Whether a light is switched on in a frame at this time.
    pub fn is_on(&self, light: LightId, time_s: f32) -> Option<bool> {
        self.render_scene.controls.is_on(self.scene(), light, time_s)
    }

    /// Hands all doors, objects and lights back to the scene.
    pub fn release_controls(&mut self) {
        self.render_scene.controls = Default::default();
    }
}
