//! A small deferred renderer on plain ash, with its own device, G-buffer and sun, and conelight's GI.
//!
//! `cargo run --release --example own_engine -- room.png`
//!
//! `engine/mod.rs` has every call to conelight, and `engine/vulkan.rs` the plumbing that any engine has.
#![allow(unsafe_code)]

mod engine;

use conelight::embed::Conventions;
use conelight::glam::uvec2;
use engine::{Engine, Level, Shown};

fn main() -> engine::Result<()> {
    let file = std::env::args_os().nth(1).ok_or("name the PNG to write")?;
    let mut engine = Engine::new(Level::room(true), Conventions::default(), uvec2(640, 360), false)?;
    for _ in 0..90 {
        engine.draw(Shown::Picture)?;
    }
    Ok(engine.picture()?.save(file)?)
}
