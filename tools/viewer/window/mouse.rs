//! Takes the mouse for looking around, and gives it back.

use conelight::glam::Vec2;
use winit::window::{CursorGrabMode, Window};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Grip {
    #[default]
    Free,
    UntilEscape,
    WhileRightButtonIsDown,
}

#[derive(Default)]
pub struct Mouse {
    grip: Grip,
    /// In the window's pixels, while it is over the window.
    pub position: Option<Vec2>,
    /// X11 can only confine the cursor, and then reports each motion twice.
    repeats_motion: bool,
    unpaired: Option<Vec2>,
}

impl Mouse {
    pub fn grip(&self) -> Grip {
        self.grip
    }

    pub fn is_looking(&self) -> bool {
        self.grip != Grip::Free
    }

    /// Looking works even if the system refuses the grab.
    pub fn set_grip(&mut self, window: &Window, grip: Grip) {
        self.grip = grip;
        let mode = if self.is_looking() { CursorGrabMode::Locked } else { CursorGrabMode::None };
        self.repeats_motion = window.set_cursor_grab(mode).is_err()
            && self.is_looking()
            && window.set_cursor_grab(CursorGrabMode::Confined).is_ok();
        window.set_cursor_visible(!self.is_looking());
    }

    /// The part of a raw motion that turns the view.
    pub fn turn(&mut self, counts: Vec2) -> Option<Vec2> {
        let is_repeat = self.repeats_motion && self.unpaired.take() == Some(counts);
        self.unpaired = (!is_repeat).then_some(counts);
        self.unpaired.filter(|_| self.is_looking())
    }
}
