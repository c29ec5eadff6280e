//! `conelight view`

mod flight;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::ValueEnum;
use conelight::glam::{UVec2, Vec2, Vec3};
use conelight::{Error, GiTier, Gpu, Output, Renderer, Result, Scene, Shot, Surface};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{DeviceEvent, DeviceId, ElementState, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{CursorGrabMode, Window, WindowId};

use crate::flags::{self, DeviceFlags, SettingFlags, ViewFlags};
use crate::{Outcome, console};
use flight::Flight;

const KEYS: &str = "Click to look around, Esc to free the mouse. WASD flies, Q and E go down and up, Shift and the \
    wheel change the speed.\n1 to 4 pick the GI tier, O the next output. Ctrl+Q quits.";
/// After a longer stall the camera goes on from where it was, and does not leap.
const LONGEST_STEP_S: f32 = 1.0;

#[derive(clap::Args)]
#[command(after_help = KEYS)]
pub struct Args {
    /// A scene file, a model or a built-in scene
    #[arg(default_value = Scene::BUILT_IN[0])]
    scene: PathBuf,
    #[command(flatten)]
    view: ViewFlags,
    /// What the pixels hold
    #[arg(long, value_name = "NAME", default_value = "final", ignore_case = true)]
    output: Output,
    /// Close after this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    device: DeviceFlags,
}

pub fn run(args: Args) -> Result<Outcome> {
    let scene = flags::open_scene(&args.scene)?;
    let view = scene.camera(args.view.camera.as_deref())?.at(0.0);
    let settings = args.settings.settings(&scene)?;
    let bounds = scene.info().bounds;
    let speed_m_s = (Vec3::from(bounds.max).distance(bounds.min.into()) / 3.0).clamp(0.01, 3.0);
    let no_display =
        |cause| Error::Device(format!("cannot open a window; `conelight render` needs none ({cause})"));
    let events = EventLoop::new().map_err(no_display)?;
    let gpu = args.device.open()?;
    let mut viewer = Viewer {
        renderer: flags::renderer(&gpu, scene, settings)?,
        gpu: gpu.clone(),
        window: None,
        flight: Flight::new(view, speed_m_s),
        first_size: args.view.size,
        output: args.output,
        frames_left: args.frames,
        last_frame: Instant::now(),
        time_s: 0.0,
        is_looking: false,
        is_hidden: false,
        result: Ok(()),
    };
    console::note(KEYS);
    events.run_app(&mut viewer).map_err(no_display)?;
    std::mem::replace(&mut viewer.result, Ok(()))?;
    drop(viewer);
    Ok(console::validation_outcome(&gpu))
}

struct Viewer {
    gpu: Gpu,
    renderer: Renderer,
    window: Option<(Arc<Window>, Surface)>,
    flight: Flight,
    first_size: UVec2,
    output: Output,
    frames_left: Option<u32>,
    last_frame: Instant,
    /// The scene's clock. An `f32` sum of frame times would drift within the hour.
    time_s: f64,
    is_looking: bool,
    is_hidden: bool,
    result: Result<()>,
}

impl Viewer {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let attributes = Window::default_attributes()
            .with_title(format!("conelight: {}", self.renderer.scene().name()))
            .with_inner_size(PhysicalSize::new(self.first_size.x, self.first_size.y));
        let window = events
            .create_window(attributes)
            .map_err(|cause| Error::Device(format!("cannot open a window: {cause}")))?;
        let window = Arc::new(window);
        self.window = Some((window.clone(), Surface::new(&self.gpu, window)?));
        Ok(())
    }

    fn draw(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let Some((window, surface)) = &mut self.window else { return Ok(()) };
        let size = UVec2::from(<[u32; 2]>::from(window.inner_size()));
        // A hidden window asks for no next frame, and so costs nothing until it is shown again.
        if size.min_element() == 0 || self.is_hidden || window.is_minimized() == Some(true) {
            return Ok(());
        }
        let elapsed_s = std::mem::replace(&mut self.last_frame, Instant::now())
            .elapsed()
            .as_secs_f32()
            .min(LONGEST_STEP_S);
        self.flight.advance(elapsed_s);
        self.time_s += f64::from(elapsed_s);
        let mut shot = Shot::new(self.flight.view, size, self.output).at(self.time_s as f32);
        shot.elapsed_s = elapsed_s;
        match self.renderer.present(&shot, surface) {
            // The renderer has stepped down to a tier that lacks this output.
            Err(Error::Input(_)) if !self.renderer.can_draw(self.output) => self.output = Output::Final,
            result => result?,
        }
        console::warn(self.renderer.take_warnings());
        window.request_redraw();
        self.frames_left = self.frames_left.map(|frames| frames.saturating_sub(1));
        if self.frames_left == Some(0) {
            events.exit();
        }
        Ok(())
    }

    fn press(&mut self, events: &ActiveEventLoop, key: KeyCode) {
        let has_control =
            [KeyCode::ControlLeft, KeyCode::ControlRight].iter().any(|key| self.flight.keys.contains(key));
        match key {
            KeyCode::KeyQ if has_control => events.exit(),
            KeyCode::Escape => self.set_looking(false),
            KeyCode::Digit1 => self.set_tier(GiTier::Realtime),
            KeyCode::Digit2 => self.set_tier(GiTier::Hybrid),
            KeyCode::Digit3 => self.set_tier(GiTier::Baked),
            KeyCode::Digit4 => self.set_tier(GiTier::Off),
            KeyCode::KeyO => {
                let outputs =
                    Output::value_variants().iter().cycle().skip_while(|&&output| output != self.output);
                self.output = outputs
                    .skip(1)
                    .copied()
                    .find(|&output| self.renderer.can_draw(output))
                    .unwrap_or(Output::Final);
                console::note(format!("output: {:?}", self.output).to_lowercase());
            }
            _ => drop(self.flight.keys.insert(key)),
        }
    }

    fn set_tier(&mut self, tier: GiTier) {
        let mut settings = self.renderer.settings().clone();
        settings.tier(tier);
        match console::with_progress("baking", |progress| self.renderer.configure(settings, progress)) {
            Ok(()) => console::note(format!("tier: {tier:?}").to_lowercase()),
            Err(error) => console::warn([error]),
        }
        if !self.renderer.can_draw(self.output) {
            self.output = Output::Final;
        }
    }

    fn set_looking(&mut self, is_looking: bool) {
        let Some((window, _)) = &self.window else { return };
        // X11 cannot lock the cursor, and macOS cannot confine it. Looking works without either.
        let _ = match is_looking {
            true => window
                .set_cursor_grab(CursorGrabMode::Locked)
                .or_else(|_| window.set_cursor_grab(CursorGrabMode::Confined)),
            false => window.set_cursor_grab(CursorGrabMode::None),
        };
        window.set_cursor_visible(!is_looking);
        self.is_looking = is_looking;
    }

    fn check(&mut self, events: &ActiveEventLoop, result: Result<()>) {
        if result.is_err() {
            self.result = result;
            events.exit();
        }
    }
}

impl ApplicationHandler for Viewer {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.window.is_none() {
            let result = self.open(events);
            self.check(events, result);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::RedrawRequested if !events.exiting() => {
                let result = self.draw(events);
                self.check(events, result);
            }
            WindowEvent::Occluded(_) | WindowEvent::Resized(_) | WindowEvent::Focused(true) => {
                self.is_hidden = event == WindowEvent::Occluded(true);
                self.window.iter().for_each(|(window, _)| window.request_redraw());
            }
            WindowEvent::Focused(false) => {
                self.flight.keys.clear();
                self.set_looking(false);
            }
            WindowEvent::KeyboardInput { event, .. } => match (event.physical_key, event.state) {
                (PhysicalKey::Code(key), ElementState::Pressed) if !event.repeat => self.press(events, key),
                (PhysicalKey::Code(key), ElementState::Released) => drop(self.flight.keys.remove(&key)),
                _ => {}
            },
            WindowEvent::MouseInput { state: ElementState::Pressed, .. } => self.set_looking(true),
            WindowEvent::MouseWheel { delta, .. } => self.flight.change_speed(match delta {
                MouseScrollDelta::LineDelta(_, lines) => lines,
                MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / 40.0,
            }),
            _ => {}
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let (DeviceEvent::MouseMotion { delta: (x, y) }, true) = (event, self.is_looking) {
            self.flight.look(Vec2::new(x as f32, y as f32));
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface has to go while the connection to the display is still open.
        self.window = None;
    }
}
