//! The window: it hands events to the overlay or the session, and draws the frames.

pub mod keys;
mod mouse;

use std::sync::Arc;
use std::time::Instant;

use conelight::glam::{UVec2, Vec2};
use conelight::{Error, Result, Surface};
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{KeyCode, ModifiersState, PhysicalKey};
use winit::window::{Fullscreen, Window, WindowAttributes, WindowId};

use crate::viewer::session::Session;
use crate::viewer::session::commands::Command;
use crate::viewer::ui::Interface;
use keys::Held;
use mouse::{Grip, Mouse};

/// After a longer stall the camera goes on from where it was, and does not leap.
const MAX_STEP_S: f32 = 1.0;
/// What a touchpad scrolls for one notch of a wheel.
const PIXELS_PER_NOTCH: f32 = 40.0;

pub struct App {
    session: Session,
    attributes: WindowAttributes,
    open: Option<Open>,
    frames_left: Option<u32>,
    result: Result<()>,
}

/// All that needs the connection to the display.
struct Open {
    interface: Interface,
    surface: Surface,
    window: Arc<Window>,
    title: String,
    mouse: Mouse,
    held: Held,
    modifiers: ModifiersState,
    last_frame: Instant,
    is_hidden: bool,
}

impl App {
    pub fn new(session: Session, attributes: WindowAttributes, frames: Option<u32>) -> Self {
        Self { session, attributes, open: None, frames_left: frames, result: Ok(()) }
    }

    /// Says why the window has closed, if it was not asked to.
    pub fn finish(mut self) -> Result<()> {
        std::mem::replace(&mut self.result, Ok(()))
    }

    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let title = title(&self.session);
        let window = events.create_window(self.attributes.clone().with_title(&title));
        let window =
            Arc::new(window.map_err(|cause| Error::Device(format!("cannot open a window: {cause}")))?);
        let (mut surface, notified) =
            (Surface::new(self.session.screen.gpu(), window.clone())?, window.clone());
        surface.on_pre_present(move || notified.pre_present_notify());
        self.open = Some(Open {
            interface: Interface::new(&window),
            surface,
            window,
            title,
            mouse: Mouse::default(),
            held: Held::default(),
            modifiers: ModifiersState::empty(),
            last_frame: Instant::now(),
            is_hidden: false,
        });
        Ok(())
    }

    fn check(&mut self, events: &ActiveEventLoop, result: Result<()>) {
        if result.is_err() || self.session.has_quit || self.frames_left == Some(0) {
            self.result = result;
            events.exit();
        }
    }
}

/// However the viewer ends, with a lost device or a panic too, the edits are kept.
impl Drop for App {
    fn drop(&mut self) {
        self.session.rescue_edits();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.open.is_none() {
            let result = self.open(events);
            self.check(events, result);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = self.open.as_mut().filter(|_| !events.exiting()) else { return };
        let mut result = Ok(());
        match event {
            WindowEvent::Destroyed => events.exit(),
            // A hidden window asks for no next frame, and so costs nothing until it is shown again.
            WindowEvent::RedrawRequested if !open.is_visible() => {}
            WindowEvent::RedrawRequested => {
                result = open.draw(&mut self.session);
                self.frames_left = self.frames_left.map(|left| left - u32::from(self.session.is_ready));
            }
            event => open.handle(&mut self.session, &event),
        }
        self.check(events, result);
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let (DeviceEvent::MouseMotion { delta: (x, y) }, Some(open)) = (event, &mut self.open)
            && let Some(counts) = open.mouse.turn(Vec2::new(x as f32, y as f32))
        {
            self.session.player.look(counts);
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.open = None;
    }
}

impl Open {
    fn size(&self) -> UVec2 {
        <[u32; 2]>::from(self.window.inner_size()).into()
    }

    fn is_visible(&self) -> bool {
        self.size().min_element() > 0 && !self.is_hidden && self.window.is_minimized() != Some(true)
    }

    fn draw(&mut self, session: &mut Session) -> Result<()> {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let elapsed_s = elapsed.as_secs_f32().min(MAX_STEP_S);
        session.catch_up()?;
        if session.leaving.is_some() && self.mouse.is_looking() {
            self.mouse.set_grip(&self.window, Grip::Free);
        }
        let size = self.size().max(UVec2::ONE);
        session.window_size = size;
        // A window can be told of a cursor that is outside it.
        let is_inside = |pixel: Vec2| pixel.min_element() >= 0.0 && pixel.cmplt(size.as_vec2()).all();
        session.cursor = match self.mouse.is_looking() {
            true => Some(size.as_vec2() / 2.0),
            false => self.mouse.position.filter(|&pixel| is_inside(pixel) && !self.interface.covers(pixel)),
        };
        session.advance(self.held.take_intents(), elapsed_s);
        let revision = session.project.document().revision();
        for command in self.interface.run(&self.window, session, self.mouse.is_looking()) {
            self.run(session, command);
        }
        session.project.hurry(revision);
        // A command may have opened another scene.
        session.window_size = size;
        self.interface.overlay().size = size;
        session.draw(self.interface.overlay(), &mut self.surface, elapsed_s)?;
        let title = title(session);
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
        self.window.request_redraw();
        Ok(())
    }

    fn run(&mut self, session: &mut Session, command: Command) {
        match command {
            Command::Fullscreen => {
                let is_windowed = self.window.fullscreen().is_none();
                self.window.set_fullscreen(is_windowed.then_some(Fullscreen::Borderless(None)));
            }
            Command::Help => self.interface.shows_help ^= true,
            Command::Panel | Command::FindSetting => {
                self.interface.shows_panel = command == Command::FindSetting || !self.interface.shows_panel;
                if command == Command::FindSetting {
                    self.interface.find_setting();
                }
                if self.interface.shows_panel {
                    self.mouse.set_grip(&self.window, Grip::Free);
                }
            }
            command => session.run(command),
        }
    }

    fn handle(&mut self, session: &mut Session, event: &WindowEvent) {
        let is_key = matches!(event, WindowEvent::KeyboardInput { event, .. } if event.state.is_pressed());
        let is_pointer = matches!(
            event,
            WindowEvent::CursorMoved { .. } | WindowEvent::MouseInput { .. } | WindowEvent::MouseWheel { .. }
        );
        let is_over_overlay =
            !self.mouse.is_looking() && self.mouse.position.is_some_and(|pixel| self.interface.covers(pixel));
        match event {
            WindowEvent::CloseRequested => {
                session.run(Command::Quit);
                self.window.set_minimized(false);
            }
            WindowEvent::DroppedFile(path) => session.run(Command::Open(path.clone())),
            WindowEvent::Occluded(_) | WindowEvent::Resized(_) | WindowEvent::Focused(true) => {
                self.is_hidden = *event == WindowEvent::Occluded(true);
                self.window.request_redraw();
            }
            WindowEvent::Focused(false) => {
                self.held = Held::default();
                self.mouse.set_grip(&self.window, Grip::Free);
            }
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            // Keys that are already down when the window gets the focus were meant for another.
            WindowEvent::KeyboardInput { event, is_synthetic, .. }
                if !(*is_synthetic && event.state.is_pressed()) =>
            {
                self.key(session, event);
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.mouse.position = Some(Vec2::new(position.x as f32, position.y as f32));
            }
            WindowEvent::CursorLeft { .. } => self.mouse.position = None,
            WindowEvent::MouseInput { state, button, .. }
                if !is_over_overlay && session.leaving.is_none() =>
            {
                self.button(session, *button, state.is_pressed());
            }
            WindowEvent::MouseWheel { delta, .. } if !is_over_overlay => {
                session.player.change_speed(match delta {
                    MouseScrollDelta::LineDelta(_, lines) => *lines,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / PIXELS_PER_NOTCH,
                });
            }
            _ => {}
        }
        let is_for_session =
            is_key && !self.interface.has_keyboard() || is_pointer && self.mouse.is_looking();
        if !is_for_session {
            self.interface.handle(&self.window, event);
        }
    }

    fn button(&mut self, session: &mut Session, button: MouseButton, is_pressed: bool) {
        let grip = match (self.mouse.grip(), button, is_pressed) {
            (Grip::Free, MouseButton::Left, true) => Grip::UntilEscape,
            (Grip::Free, MouseButton::Right, true) => Grip::WhileRightButtonIsDown,
            (Grip::WhileRightButtonIsDown, MouseButton::Right, false) => Grip::Free,
            (_, MouseButton::Left, true) => return session.run(Command::Click),
            _ => return,
        };
        self.interface.let_go();
        self.mouse.set_grip(&self.window, grip);
    }

    fn key(&mut self, session: &mut Session, event: &KeyEvent) {
        let PhysicalKey::Code(key) = event.physical_key else { return };
        if !event.state.is_pressed() {
            return self.held.release(key);
        }
        let command = keys::command(key, &event.logical_key, self.modifiers);
        match key {
            _ if event.repeat => {}
            KeyCode::Escape if session.leaving.is_some() => session.leaving = None,
            KeyCode::Enter | KeyCode::NumpadEnter if session.leaving.is_some() => session.run(Command::Save),
            // Not while Ctrl is still down from Ctrl+Q.
            _ if session.leaving.is_some() => match event.logical_key.to_text() {
                Some("d" | "D") if !self.modifiers.control_key() => session.run(Command::LeaveUnsaved),
                _ => {}
            },
            _ if self.interface.has_keyboard() => {
                if let Some(command @ (Command::Quit | Command::Save | Command::FindSetting)) = command {
                    self.interface.after_next_frame(command);
                }
            }
            KeyCode::Escape => {
                (self.interface.shows_help, session.is_playing) = (false, false);
                self.mouse.set_grip(&self.window, Grip::Free);
            }
            KeyCode::KeyE if session.player.is_walking() => session.run(Command::UseDoor),
            _ => match command {
                Some(command) => self.run(session, command),
                None if self.modifiers.control_key() => {}
                None => self.held.press(key),
            },
        }
    }
}

fn title(session: &Session) -> String {
    let document = session.project.document();
    format!(
        "conelight: {}{}",
        document.source().display(),
        if document.is_edited() { " (edited)" } else { "" }
    )
}
