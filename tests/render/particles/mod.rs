//! Particles, ribbons and effects.

mod drawing;
mod lighting;

use std::fmt::Write;

use conelight::glam::{DVec3, Vec2, Vec3, vec2};
use conelight::{Output, Picture, Scene, Shot, View};

use crate::studio::*;

/// One dot that stays where it is for long.
const DOT: &str = "burst = 1\nlife = 1000\nlook = 'dot'\n";
/// A crumb far below, for scenes that need nothing but particles.
const NOTHING: [[[f32; 3]; 2]; 1] = [[[0.0, -50.0, 0.0], [0.01, -49.99, 0.01]]];

/// A scene file with boxes of albedo 0.5, each given by two corners. They stand at `offset`.
fn boxes_at(offset: DVec3, boxes: &[[[f32; 3]; 2]], text: &str) -> Scene {
    let mut model = String::from("mtllib boxes.mtl\nusemtl grey\n");
    for corners in boxes {
        for bits in 0..8 {
            let [x, y, z] = [0, 1, 2].map(|axis| corners[bits >> axis & 1][axis]);
            writeln!(model, "v {x} {y} {z}").unwrap();
        }
        model += "f -8 -6 -5 -7\nf -4 -3 -1 -2\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -4 -2 -6\nf -7 -5 -1 -3\n";
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("boxes.obj"), model).unwrap();
    std::fs::write(folder.path().join("boxes.mtl"), "newmtl grey\nKd 0.5 0.5 0.5\n").unwrap();
    scene_file(&format!(
        "{text}\n[[model]]\npath = '{}/boxes.obj'\nposition = {offset}",
        folder.path().display()
    ))
}

fn boxes(boxes: &[[[f32; 3]; 2]], text: &str) -> Scene {
    boxes_at(DVec3::ZERO, boxes, text)
}

/// Along -Z from 20 m away, with parallel rays.
fn front(height_m: f32) -> View {
    parallel(height_m, Vec3::Z * 20.0)
}

/// Along Z, towards the plane where that is 0.
fn parallel(height_m: f32, position: Vec3) -> View {
    let mut view = look(position, position.with_z(0.0));
    view.orthographic_height_m = Some(height_m);
    view
}

impl Studio {
    fn show(&mut self, scene: Scene) -> &mut Self {
        self.renderer.replace_scene(scene).unwrap();
        self
    }

    fn hdr_at(&mut self, view: View, time_s: f32) -> Picture {
        self.at(view, Output::Hdr, time_s)
    }
}

/// Of a picture with an odd size.
fn middle(picture: &Picture) -> Vec3 {
    picture.at(picture.size().x / 2, picture.size().y / 2)
}

/// For a picture of [`front`]: each pixel's place in metres, and its red.
fn reds(picture: &Picture, height_m: f32) -> impl Iterator<Item = (Vec2, f32)> {
    let size = picture.size();
    (0..size.element_product()).map(move |index| {
        let (x, y) = (index % size.x, index / size.x);
        let pixel = vec2(x as f32, y as f32) + 0.5 - size.as_vec2() / 2.0;
        (pixel * vec2(height_m, -height_m) / size.y as f32, picture.at(x, y).x)
    })
}

#[track_caller]
fn assert_color(ours: Vec3, truth: impl Into<Vec3>, share: f32) {
    let truth = truth.into();
    println!("{ours} for {truth}");
    assert!((ours - truth).abs().max_element() <= share * truth.max_element(), "{ours} is not {truth}");
}
