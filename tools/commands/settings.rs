//! `conelight settings`

use conelight::{Quality, Result, Settings};

use crate::{Outcome, console};

/// Prints the table of `docs/settings.md`.
pub fn run() -> Result<Outcome> {
    let [low, medium, high] =
        [Quality::Low, Quality::Medium, Quality::High].map(|quality| Settings::preset(quality).list());
    console::print("| Key | Default (low / medium / high) | Values | Meaning |\n|---|---|---|---|");
    for (index, setting) in medium.iter().enumerate() {
        let values = [&low, &medium, &high].map(|list| list[index].value.to_string().replace('"', ""));
        let default = if values.iter().all(|value| *value == values[0]) {
            values[0].clone()
        } else {
            values.join(" / ")
        };
        console::print(format!("| `{}` | {default} | {} | {} |", setting.key, setting.range, setting.help));
    }
    Ok(Outcome::Done)
}
