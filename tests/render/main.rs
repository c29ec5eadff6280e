//! Rendering tests. They run on lavapipe with synchronization validation, and any message fails them.

mod accuracy;
mod art;
mod camera_motion;
mod crowds;
mod day;
mod decals;
mod editing;
mod fixtures;
mod fog;
mod glossy;
mod glows;
mod instances;
mod leaks;
mod lights;
mod lobes;
mod many_lamps;
mod materials;
#[path = "../scenes/model.rs"]
#[allow(dead_code)]
mod model;
mod objects;
mod openings;
#[path = "../scenes/panorama.rs"]
mod panorama;
mod particles;
mod penumbras;
mod picture;
mod reloading;
mod response;
mod scale;
mod shadowless;
mod shadows;
mod skinning;
mod sky;
mod streaming;
mod studio;
mod styles;
mod tiers;
mod transmittance;
mod transparency;
mod volume;
