//! The View tab: what the picture shows, what it is compared with, and how the window shows it.

use conelight::{Choice, GiTier, Output};
use egui::Ui;

use super::settings;
use super::style::{self, heading, row};
use crate::viewer::SCALES;
use crate::viewer::session::Session;
use crate::viewer::session::commands::Command;
use crate::viewer::session::metering::Metering;
use crate::viewer::session::overrides::value_of;
use crate::viewer::session::screen::{SPLIT_SETTINGS, SplitSetting};

pub fn show(ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
    heading(ui, "Output");
    ui.horizontal_wrapped(|ui| {
        for &output in Output::ALL {
            let button = egui::Button::new(output.name()).selected(output == session.output);
            let button = ui.add_enabled(session.screen.renderer.can_draw(output), button);
            if button
                .on_hover_text(output.help())
                .on_disabled_hover_text("Needs the realtime or hybrid tier")
                .clicked()
            {
                session.output = output;
            }
        }
    });
    ui.label(style::faint(session.output.help()).small());
    settings::rows(ui, session, |key| key.starts_with("debug."));

    heading(ui, "Compare");
    let tiers: Vec<_> = GiTier::ALL.iter().map(|tier| tier.name().to_owned()).collect();
    row(ui, "GI tier", "Keys 1 to 4. To save a tier, set it under Settings", |ui| {
        let tier = style::choice(ui, &value_of(&session.screen.settings, "gi.tier"), &tiers, String::clone);
        commands.extend(tier.map(|tier| Command::TryOut("gi.tier", tier)));
    });
    row(ui, "Split view", "Another tier or tracer on the right, at the same exposure. X", |ui| {
        let (now, all) = (
            session.screen.split_setting(),
            Vec::from_iter([None].into_iter().chain(SPLIT_SETTINGS.map(Some))),
        );
        let list = egui::ComboBox::from_id_salt("split").selected_text(split_name(&now));
        let chosen = list.show_ui(ui, |ui| style::choice(ui, &now, &all, split_name));
        commands.extend(chosen.inner.flatten().map(Command::Split));
    });
    row(ui, "Path tracer", "Traces this view on the CPU, and measures the picture against it. P", |ui| {
        let label = if session.truth.is_some() { "Close" } else { "Trace this view" };
        commands.extend(ui.button(label).clicked().then_some(Command::Trace));
    });

    heading(ui, "Work plane");
    let Metering { height_m, spacing_m, .. } = &mut session.metering;
    for (label, help, length_m) in
        [("Height", "Over the floor under you", height_m), ("Spacing", "Between readings", spacing_m)]
    {
        row(ui, label, help, |ui| {
            ui.add(egui::DragValue::new(length_m).range(0.01..=10.0).speed(0.01).suffix(" m"))
        });
    }
    row(ui, "Readings", "Path traces the lux on a grid that spreads from you to the walls. G", |ui| {
        commands.extend(ui.button("Save CSV").clicked().then_some(Command::WorkPlane));
    });

    heading(ui, "Window");
    row(ui, "Render scale", "Rendered pixels per window pixel. The overlay stays sharp", |ui| {
        ui.add(egui::Slider::new(&mut session.scale, SCALES).step_by(0.05).update_while_editing(false));
    });
    row(ui, "Vsync", "Off shows each frame as soon as it is drawn", |ui| {
        ui.checkbox(&mut session.has_vsync, "")
    });
    row(ui, "Overlay size", "On top of the system's own scale", |ui| {
        let zoom = style::choice(ui, &ui.ctx().zoom_factor(), &[0.8, 1.0, 1.25, 1.5], |zoom| {
            format!("{:.0}%", zoom * 100.0)
        });
        zoom.inspect(|&zoom| ui.ctx().set_zoom_factor(zoom));
    });
    ui.horizontal(|ui| {
        let buttons = [
            ("Fullscreen", "F11", Command::Fullscreen),
            ("Save PNG", "The picture without the overlay. F12", Command::Screenshot { as_exr: false }),
            ("Save EXR", "In absolute units. Shift+F12", Command::Screenshot { as_exr: true }),
            ("Keys", "F1", Command::Help),
        ];
        for (label, help, command) in buttons {
            commands.extend(ui.button(label).on_hover_text(help).clicked().then_some(command));
        }
    });
}

fn split_name(split_setting: &Option<SplitSetting>) -> String {
    split_setting.map_or("none".into(), |(key, value)| format!("{}: {value}", key.trim_start_matches("gi.")))
}
