//! Every key with what it does. The F1 card and `--help` are printed from here.

use std::collections::HashSet;

use conelight::glam::Vec3;
use conelight::{FLASHLIGHT, GiTier};
use winit::keyboard::KeyCode::{self, *};
use winit::keyboard::{Key, ModifiersState};

use crate::viewer::movement::Intent;
use crate::viewer::session::commands::Command;

/// Headings, each with its keys and their meanings.
pub const HELP: [(&str, &[(&str, &str)]); 4] = [
    (
        "Move",
        &[
            ("Click, Esc", "Take the mouse to look around; free it"),
            ("Right button", "Look around while it is held"),
            ("W A S D", "Walk or fly"),
            ("Shift, wheel", "Hurry; change the speed"),
            ("Space, C", "Jump; crouch"),
            ("V", "Switch between walking and flying"),
            ("Q, E", "Fly down; up"),
            ("E, click", "Open or shut the door ahead"),
            ("F", "Flashlight"),
        ],
    ),
    (
        "See the light",
        &[
            ("1 2 3 4", "Realtime, hybrid, baked or no GI"),
            ("O, Shift+O", "Next output; the one before"),
            ("L", "False colour in lux"),
            ("Z", "Freeze the volume where it is"),
            ("X", "Split view"),
            ("P", "Path trace this view"),
            ("I", "Pin what is under the cursor"),
            ("Click, I", "Where its light comes from"),
            ("G", "Lux on a work plane, to a CSV"),
        ],
    ),
    (
        "Keep",
        &[
            ("Ctrl+S", "Save the scene file"),
            ("Ctrl+Z, Ctrl+Y", "Undo; redo"),
            ("B, N", "Bookmark the view; go to the next"),
            ("R, T", "Record a walk; play the last one"),
            ("F12, Shift+F12", "Screenshot as PNG; as EXR"),
        ],
    ),
    (
        "Window",
        &[
            ("Tab", "Show or hide the panel"),
            ("Ctrl+F", "Find a setting"),
            ("F1", "These keys"),
            ("F11", "Fullscreen"),
            ("Ctrl+Q", "Quit"),
        ],
    ),
];

pub fn help_text() -> String {
    let rows =
        HELP.iter().flat_map(|(_, rows)| *rows).map(|(keys, meaning)| format!("\n  {keys:16}{meaning}"));
    format!("Keys:{}", rows.collect::<String>())
}

/// Plain keys go by position, and those with Ctrl by their letter, as in other programs.
pub fn command(key: KeyCode, letter: &Key, modifiers: ModifiersState) -> Option<Command> {
    let shift = modifiers.shift_key();
    if modifiers.control_key() || modifiers.super_key() {
        let latin = letter.to_text().filter(|text| text.is_ascii()).map(str::to_lowercase);
        let by_position = [(KeyQ, "q"), (KeyS, "s"), (KeyZ, "z"), (KeyY, "y"), (KeyF, "f")];
        let fallback = by_position.into_iter().find(|(known, _)| *known == key).map(|(_, letter)| letter);
        return Some(match latin.as_deref().or(fallback)? {
            "q" => Command::Quit,
            "s" => Command::Save,
            "z" if !shift => Command::Undo,
            "z" | "y" => Command::Redo,
            "f" => Command::FindSetting,
            _ => return None,
        });
    }
    Some(match key {
        _ if modifiers.alt_key() => return None,
        KeyV => Command::WalkOrFly,
        KeyF => Command::Switch(FLASHLIGHT.into()),
        Digit1 => Command::Tier(GiTier::Realtime),
        Digit2 => Command::Tier(GiTier::Hybrid),
        Digit3 => Command::Tier(GiTier::Baked),
        Digit4 => Command::Tier(GiTier::Off),
        KeyO => Command::NextOutput { backwards: shift },
        KeyL => Command::FalseColor,
        KeyZ => Command::Freeze,
        KeyX => Command::SplitOrJoin,
        KeyP => Command::Trace,
        KeyI => Command::Pin,
        KeyG => Command::WorkPlane,
        KeyB => Command::Bookmark,
        KeyN => Command::NextCamera,
        KeyR => Command::Record,
        KeyT => Command::PlayLast,
        F12 => Command::Screenshot { as_exr: shift },
        Tab => Command::Panel,
        F1 => Command::Help,
        F11 => Command::Fullscreen,
        _ => return None,
    })
}

/// The keys that move the player, by position.
#[derive(Default)]
pub struct Held {
    down: HashSet<KeyCode>,
    /// Since the last frame. A slow frame may outlast a tap.
    pressed: HashSet<KeyCode>,
}

impl Held {
    pub fn press(&mut self, key: KeyCode) {
        self.down.insert(key);
        self.pressed.insert(key);
    }

    pub fn release(&mut self, key: KeyCode) {
        self.down.remove(&key);
    }

    /// What the keys ask for with the taps since the last call, and without them.
    pub fn take_intents(&mut self) -> [Intent; 2] {
        self.pressed.extend(&self.down);
        [intent(&std::mem::take(&mut self.pressed)), intent(&self.down)]
    }
}

fn intent(keys: &HashSet<KeyCode>) -> Intent {
    let held = |key| keys.contains(&key);
    let axis = |less, more| f32::from(held(more)) - f32::from(held(less));
    Intent {
        way: Vec3::new(axis(KeyA, KeyD), axis(KeyQ, KeyE), axis(KeyW, KeyS)),
        hurries: held(ShiftLeft) || held(ShiftRight),
        jumps: held(Space),
        crouches: held(KeyC),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortcuts_follow_the_letter_unless_the_layout_has_no_latin_one() {
        let with_ctrl =
            |key, letter: &str| command(key, &Key::Character(letter.into()), ModifiersState::CONTROL);
        assert_eq!(with_ctrl(KeyA, "q"), Some(Command::Quit));
        assert_eq!(with_ctrl(KeyQ, "a"), None);
        assert_eq!(with_ctrl(KeyS, "ы"), Some(Command::Save));
    }

    #[test]
    fn the_manual_lists_every_key() {
        let manual = include_str!("../../../docs/viewer.md");
        for (keys, meaning) in HELP.iter().flat_map(|(_, rows)| *rows) {
            assert!(manual.contains(&format!("| {keys} | {meaning}")), "{keys}");
        }
    }
}
