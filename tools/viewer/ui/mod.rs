//! The overlay: a panel of tabs at the right, and cards over the picture.

mod art;
mod cameras;
mod comparing;
mod dialogs;
mod entries;
mod fields;
mod gizmos;
mod hud;
mod lights;
mod outlines;
mod painter;
mod profile;
mod profile_plot;
mod settings;
mod sources;
mod style;
mod view;
mod widgets;

use conelight::Overlay;
use conelight::glam::Vec2;
use egui::{Align, Align2, Context, Layout, Rect, RichText, Ui};
use winit::event::WindowEvent;
use winit::window::Window;

use super::session::Session;
use super::session::commands::Command;
use crate::viewer::document::Place;
use painter::OverlayBuilder;
use style::MARGIN;

const PANEL_WIDTH: f32 = 382.0;
/// In points. A narrower window starts without the panel.
const ROOMY_WIDTH: f32 = 900.0;
/// A smaller window shows only the picture, unless it is asked for more.
const MIN_HUD_SIZE: egui::Vec2 = egui::vec2(320.0, 200.0);
/// Every Vulkan device takes textures this wide.
const MAX_TEXTURE_SIDE: usize = 4096;

#[derive(Clone, Copy, Default, PartialEq, Debug)]
enum Tab {
    #[default]
    Lights,
    Art,
    Effects,
    View,
    Settings,
    Cameras,
    Profile,
}

pub struct Interface {
    input: egui_winit::State,
    painter: OverlayBuilder,
    pub shows_panel: bool,
    pub shows_help: bool,
    state: State,
}

/// What the overlay's parts remember, and ask for.
#[derive(Default)]
struct State {
    tab: Tab,
    /// The entry whose fields are open.
    selected: Option<Place>,
    scrolls_to_top: bool,
    /// Tells a newly pinned surface from the last.
    last_pinned: Option<conelight::glam::DVec3>,
    search: settings::Search,
    history: profile::History,
    comparing: comparing::State,
    commands: Vec<Command>,
}

impl Interface {
    pub fn new(window: &Window) -> Self {
        let (context, scale) = (Context::default(), window.scale_factor() as f32);
        style::install(&context);
        let root = egui::ViewportId::ROOT;
        Self {
            input: egui_winit::State::new(context, root, window, Some(scale), None, Some(MAX_TEXTURE_SIDE)),
            painter: OverlayBuilder::default(),
            shows_panel: window.inner_size().width as f32 / scale >= ROOMY_WIDTH,
            shows_help: false,
            state: State::default(),
        }
    }

    pub fn overlay(&mut self) -> &mut Overlay {
        &mut self.painter.overlay
    }

    pub fn handle(&mut self, window: &Window, event: &WindowEvent) {
        // The window has already decided whose event it is, and draws every frame anyway.
        let _ = self.input.on_window_event(window, event);
    }

    /// Whether a click on this pixel is the overlay's.
    pub fn covers(&self, pixel: Vec2) -> bool {
        let context = self.input.egui_ctx();
        let layer = context.layer_id_at(egui::pos2(pixel.x, pixel.y) / context.pixels_per_point());
        layer.is_some_and(|layer| layer.order != egui::Order::Background)
            || context.egui_is_using_pointer()
            || context.any_popup_open()
    }

    pub fn has_keyboard(&self) -> bool {
        let context = self.input.egui_ctx();
        context.egui_wants_keyboard_input() || context.any_popup_open() || self.state.search.wants_focus
    }

    /// Gives up the keyboard and the pointer.
    pub fn let_go(&mut self) {
        self.input.egui_input_mut().events.push(egui::Event::PointerGone);
        self.finish_typing();
    }

    /// Has the next frame take a half-typed value, and leave no widget with the keyboard.
    fn finish_typing(&mut self) {
        let key =
            if self.input.egui_ctx().text_edit_focused() { egui::Key::Enter } else { egui::Key::Escape };
        self.input.egui_input_mut().events.extend([true, false].map(|pressed| egui::Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers: egui::Modifiers::NONE,
        }));
    }

    pub fn find_setting(&mut self) {
        (self.state.tab, self.state.search.wants_focus) = (Tab::Settings, true);
    }

    /// For a command that has to wait until what has been typed is in the document.
    pub fn after_next_frame(&mut self, command: Command) {
        self.finish_typing();
        self.state.commands.push(command);
    }

    /// Lays out one frame. Edits go straight to the session, and the rest is returned.
    pub fn run(&mut self, window: &Window, session: &mut Session, is_looking: bool) -> Vec<Command> {
        let (context, input) = (self.input.egui_ctx().clone(), self.input.take_egui_input(window));
        self.state.history.take_in(&mut session.screen.renderer);
        let output = context.run_ui(input, |ui| self.show(ui.ctx(), session, is_looking));
        if !context.egui_is_using_pointer() {
            session.project.document().end_gesture();
        }
        // egui would show the cursor again.
        if !is_looking {
            self.input.handle_platform_output(window, output.platform_output);
        }
        let primitives = context.tessellate(output.shapes, output.pixels_per_point);
        self.painter.paint(primitives, output.textures_delta, output.pixels_per_point);
        std::mem::take(&mut self.state.commands)
    }

    fn show(&mut self, context: &Context, session: &mut Session, is_looking: bool) {
        let (window, state) = (context.content_rect(), &mut self.state);
        if let Some(pinned) = &session.pinned
            && state.last_pinned.replace(pinned.position) != Some(pinned.position)
        {
            (state.tab, state.scrolls_to_top) = (Tab::Art, true);
        }
        let mut room = window.shrink(MARGIN);
        if self.shows_panel && session.is_ready {
            room.max.x = panel(context, room, session, state).left() - MARGIN;
            if !is_looking {
                gizmos::show(context, room, session, state);
            }
        }
        state.search.wants_focus &= session.is_ready;
        comparing::show(context, room, session, &mut state.comparing);
        if window.size().x >= MIN_HUD_SIZE.x && window.size().y >= MIN_HUD_SIZE.y {
            hud::show(context, room, session, state, is_looking);
            sources::show(context, room, session);
        }
        if self.shows_help {
            dialogs::help(context);
        }
        if session.leaving.is_some() {
            dialogs::unsaved_edits(context, session, &mut state.commands);
        }
    }
}

fn panel(context: &Context, room: Rect, session: &mut Session, state: &mut State) -> Rect {
    let area = style::floating("panel", Align2::RIGHT_TOP, room).interactable(true);
    let shown = area.default_size([PANEL_WIDTH, room.height()]).show(context, |ui| {
        style::card().show(ui, |ui| {
            ui.set_width(PANEL_WIDTH);
            ui.set_height((room.height() - style::card().total_margin().sum().y).max(0.0));
            header(ui, session, &mut state.commands);
            let tabs =
                [Tab::Lights, Tab::Art, Tab::Effects, Tab::View, Tab::Settings, Tab::Cameras, Tab::Profile];
            let tab =
                ui.horizontal(|ui| style::choice(ui, &state.tab, &tabs, |tab| format!(" {tab:?} "))).inner;
            state.tab = tab.unwrap_or(state.tab);
            ui.separator();
            let mut body = egui::ScrollArea::vertical().id_salt(state.tab as u8).auto_shrink(false);
            if std::mem::take(&mut state.scrolls_to_top) {
                body = body.vertical_scroll_offset(0.0);
            }
            body.show(ui, |ui| match state.tab {
                Tab::Lights => lights::show(ui, session, state),
                Tab::Art => art::show(ui, session, state),
                Tab::Effects => entries::effect_kinds()
                    .into_iter()
                    .for_each(|kind| entries::section(ui, session, state, kind)),
                Tab::View => view::show(ui, session, &mut state.commands),
                Tab::Settings => settings::show(ui, session, &mut state.search),
                Tab::Cameras => cameras::show(ui, session, &mut state.commands),
                Tab::Profile => profile::show(ui, session, &state.history),
            });
        })
    });
    shown.response.rect
}

fn header(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let document = session.project.document();
    let size = egui::vec2(ui.available_width(), 24.0);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        let help = if document.is_file() {
            "Ctrl+S"
        } else {
            "Writes a new scene file that names this model. Ctrl+S"
        };
        let save = egui::Button::new("Save").selected(document.is_edited());
        let buttons = [
            (ui.add_enabled(document.is_edited() || !document.is_file(), save), help, Command::Save),
            (ui.add_enabled(document.can_redo(), egui::Button::new("Redo")), "Ctrl+Y", Command::Redo),
            (ui.add_enabled(document.can_undo(), egui::Button::new("Undo")), "Ctrl+Z", Command::Undo),
        ];
        for (button, help, command) in buttons {
            commands.extend(button.on_hover_text(help).clicked().then_some(command));
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let name = document.source().file_name().unwrap_or_default().to_string_lossy();
            ui.add(egui::Label::new(RichText::new(name).heading()).truncate());
        });
    });
}
