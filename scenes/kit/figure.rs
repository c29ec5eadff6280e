//! A stylised person, 1.75 m tall, for crowds. It faces +Z, so +X is its left.

use std::f32::consts::{PI, TAU};
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Quat, Vec3, vec3};

use super::gait::{Gait, Limb, Skeleton};
use super::{Finish, Kit};
use conelight::{Clip, CrowdPlan, Look, Result, Shape};

const FRAMES: u32 = 32;

/// The cut of its clothes and hair.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Short sleeves, trousers and short hair.
    Shirt,
    /// A blouse, a skirt to the knee and long hair.
    Skirt,
    /// A long coat over trousers, and a hat in their material.
    Coat,
}

/// The figure has no texture coordinates, so plain finishes suit it.
#[derive(Clone, Copy)]
pub struct Outfit {
    pub style: Style,
    pub skin: Finish,
    pub hair: Finish,
    pub top: Finish,
    pub bottom: Finish,
    pub shoes: Finish,
}

const SKIN: u32 = 0;
const HAIR: u32 = 1;
const TOP: u32 = 2;
const BOTTOM: u32 = 3;
const SHOES: u32 = 4;

impl Kit {
    /// Adds a crowd whose members each wear one of `outfits`. Errors say what is wrong with the plan.
    pub fn people(&mut self, gait: Gait, outfits: &[Outfit], plan: &CrowdPlan) -> Result<()> {
        let look = |outfit: &Outfit| {
            let finishes = [outfit.skin, outfit.hair, outfit.top, outfit.bottom, outfit.shoes];
            Look { clip: clip(outfit.style, gait), materials: finishes.map(|finish| finish.material).into() }
        };
        let plan = CrowdPlan { velocity_m_s: gait.velocity_m_s(), ..plan.clone() };
        self.scene.crowd(outfits.iter().map(look).collect(), &plan, self.world_from_local)
    }
}

fn clip(style: Style, gait: Gait) -> Arc<Clip> {
    static CLIPS: [[OnceLock<Arc<Clip>>; 2]; 3] = [const { [const { OnceLock::new() }; 2] }; 3];
    let bake = || {
        let frames = (0..FRAMES).map(|frame| dress(style, &gait.skeleton(frame as f32 / FRAMES as f32)));
        Arc::new(Clip::from_frames(frames, gait.duration_s()).expect("every frame has the same few vertices"))
    };
    CLIPS[style as usize][gait as usize].get_or_init(bake).clone()
}

fn dress(style: Style, skeleton: &Skeleton) -> Vec<(Shape, u32)> {
    let mut shapes = trunk(style, skeleton);
    shapes.extend(head(style, skeleton.head));
    for side in 0..2 {
        shapes.extend(arm(style, &skeleton.arms[side]));
        shapes.extend(leg(style, &skeleton.legs[side], skeleton.feet[side]));
    }
    shapes
}

fn trunk(style: Style, skeleton: &Skeleton) -> Vec<(Shape, u32)> {
    const SIDES: u32 = 10;
    let spine = |[height, wide, deep]: [f32; 3]| ring(skeleton.spine(height), Vec3::ZERO, wide, deep);
    // Cloth that hangs round both thighs, a share of the way to the knees.
    let hem = |share: f32, wide: f32, loose: f32| {
        let [left, right] = skeleton.legs.each_ref().map(|leg| leg.root.lerp(leg.joint, share));
        ring(Affine3A::IDENTITY, left.midpoint(right), wide, loose + 0.62 * (left.z - right.z).abs())
    };
    let top: &[[f32; 3]] = match style {
        Style::Shirt => &[[0.05, 0.176, 0.122], [0.2, 0.16, 0.112], [0.38, 0.178, 0.122], [0.5, 0.19, 0.098]],
        Style::Skirt => {
            &[[0.15, 0.136, 0.098], [0.24, 0.132, 0.098], [0.37, 0.162, 0.126], [0.5, 0.178, 0.088]]
        }
        Style::Coat => &[[0.02, 0.19, 0.134], [0.2, 0.168, 0.122], [0.38, 0.186, 0.13], [0.5, 0.198, 0.104]],
    };
    let tails = (style == Style::Coat).then(|| [hem(0.78, 0.22, 0.125), hem(0.35, 0.208, 0.132)]);
    let collar = [[0.55, 0.125, 0.076], [0.575, 0.06, 0.058]];
    let top = tails.into_iter().flatten().chain(top.iter().copied().chain(collar).map(spine));
    let neck = [[0.54, 0.048, 0.048], [0.66, 0.043, 0.045]].map(spine);
    let mut shapes = vec![(loft(top, SIDES), TOP), (loft(neck, 6), SKIN)];
    shapes.extend(match style {
        Style::Shirt => Some((
            loft([[-0.09, 0.11, 0.07], [-0.01, 0.166, 0.11], [0.1, 0.155, 0.105]].map(spine), SIDES),
            BOTTOM,
        )),
        Style::Skirt => {
            let waist = [[0.04, 0.178, 0.126], [0.17, 0.14, 0.102]].map(spine);
            Some((
                loft([hem(1.0, 0.235, 0.135), hem(0.45, 0.208, 0.132)].into_iter().chain(waist), SIDES),
                BOTTOM,
            ))
        }
        Style::Coat => None,
    });
    shapes
}

/// `head` leads from its middle.
fn head(style: Style, head: Affine3A) -> Vec<(Shape, u32)> {
    // Each ring is a height, how far it lies ahead, and its two radii.
    let rings = |frame: Affine3A, sides: u32, rings: &[[f32; 4]]| {
        loft(rings.iter().map(|&[y, z, wide, deep]| ring(frame, vec3(0.0, y, z), wide, deep)), sides)
    };
    let skull = [
        [-0.118, 0.034, 0.036, 0.038],
        [-0.085, 0.016, 0.07, 0.078],
        [-0.025, 0.004, 0.089, 0.1],
        [0.04, 0.0, 0.091, 0.102],
        [0.095, -0.002, 0.064, 0.074],
    ];
    let nose = [[-0.046, 0.101, 0.016, 0.02], [-0.034, 0.104, 0.014, 0.02], [0.008, 0.098, 0.006, 0.006]];
    let mut shapes = vec![(rings(head, 10, &skull), SKIN), (rings(head, 4, &nose), SKIN)];
    for side in [-1.0, 1.0] {
        let eye = head * Affine3A::from_translation(vec3(0.037 * side, 0.012, 0.089));
        shapes.push((rings(eye, 4, &[[-0.008, 0.0, 0.01, 0.008], [0.008, 0.0, 0.01, 0.008]]), SHOES));
    }
    // The hairline runs from the brow down to the nape.
    let tilted = head * Affine3A::from_rotation_x(-0.55);
    let cap = [
        [-0.004, 0.0, 0.097, 0.112],
        [0.045, 0.006, 0.101, 0.116],
        [0.095, 0.014, 0.08, 0.094],
        [0.124, 0.022, 0.04, 0.05],
    ];
    shapes.push((rings(tilted, 10, &cap), HAIR));
    if style == Style::Skirt {
        let fall = [[-0.2, -0.078, 0.085, 0.04], [-0.1, -0.05, 0.112, 0.074], [0.04, -0.026, 0.104, 0.09]];
        shapes.push((rings(head, 8, &fall), HAIR));
    } else if style == Style::Coat {
        let hat = head * Affine3A::from_rotation_x(-0.1);
        shapes.push((rings(hat, 12, &[[0.056, 0.004, 0.16, 0.176], [0.074, 0.004, 0.11, 0.124]]), BOTTOM));
        let crown = [[0.06, 0.002, 0.106, 0.122], [0.14, 0.002, 0.096, 0.11], [0.162, 0.002, 0.07, 0.084]];
        shapes.push((rings(hat, 10, &crown), BOTTOM));
    }
    shapes
}

fn arm(style: Style, arm: &Limb) -> Vec<(Shape, u32)> {
    let hand = [[2.58, 0.011, 0.024], [2.35, 0.021, 0.04], [2.1, 0.023, 0.034], [1.96, 0.025, 0.027]];
    let bare = [[1.35, 0.038, 0.04], [1.0, 0.037, 0.039], [0.4, 0.043, 0.046]];
    let shoulder = [[0.12, 0.058, 0.062], [-0.05, 0.046, 0.054], [-0.12, 0.022, 0.03]];
    let (skin, sleeve): (&[[f32; 3]], &[[f32; 3]]) = match style {
        Style::Shirt => (&bare, &[[0.6, 0.054, 0.057]]),
        Style::Skirt => (&bare[..1], &[[1.4, 0.043, 0.045], [1.0, 0.043, 0.046], [0.5, 0.047, 0.05]]),
        Style::Coat => (&[], &[[1.98, 0.04, 0.042], [1.0, 0.052, 0.055]]),
    };
    vec![(tube(arm, hand.iter().chain(skin), 6), SKIN), (tube(arm, sleeve.iter().chain(&shoulder), 7), TOP)]
}

/// `foot` leads from the ankle.
fn leg(style: Style, leg: &Limb, foot: Affine3A) -> [(Shape, u32); 2] {
    let bare = [
        [2.04, 0.03, 0.034],
        [1.75, 0.033, 0.037],
        [1.32, 0.051, 0.056],
        [1.0, 0.048, 0.051],
        [0.7, 0.055, 0.058],
    ];
    let trousers = [
        [1.98, 0.047, 0.052],
        [1.35, 0.058, 0.064],
        [1.0, 0.06, 0.065],
        [0.45, 0.076, 0.084],
        [0.0, 0.08, 0.095],
    ];
    let leg = match style {
        Style::Shirt => (tube(leg, &trousers, 7), BOTTOM),
        Style::Skirt => (tube(leg, &bare, 7), SKIN),
        Style::Coat => (tube(leg, &trousers[..4], 7), BOTTOM),
    };
    // From the heel to the toe: how far ahead, half the width and half the height. The sole is flat.
    let shoe = [
        [-0.062, 0.03, 0.032],
        [-0.02, 0.044, 0.052],
        [0.05, 0.048, 0.044],
        [0.125, 0.048, 0.028],
        [0.17, 0.028, 0.017],
    ];
    let lying = foot * Affine3A::from_rotation_x(PI / 2.0);
    let shoe =
        shoe.map(|[ahead, wide, high]| ring(lying, vec3(0.0, ahead, Skeleton::ANKLE_M - high), wide, high));
    [leg, (loft(shoe, 6), SHOES)]
}

/// Leads from the unit circle around Y to an ellipse in a frame.
fn ring(frame: Affine3A, centre: Vec3, wide: f32, deep: f32) -> Affine3A {
    frame * Affine3A::from_scale_rotation_translation(vec3(wide, 1.0, deep), Quat::IDENTITY, centre)
}

/// Each ring is a place on the limb, as [`Limb::frame`] takes it, and two radii. They run towards its root.
fn tube<'a>(limb: &Limb, rings: impl IntoIterator<Item = &'a [f32; 3]>, sides: u32) -> Shape {
    loft(rings.into_iter().map(|&[along, wide, deep]| ring(limb.frame(along), Vec3::ZERO, wide, deep)), sides)
}

/// A smooth skin over rings that follow each other along their own Y, closed at both ends.
fn loft(rings: impl IntoIterator<Item = Affine3A>, sides: u32) -> Shape {
    let (rings, mut shape) = (Vec::from_iter(rings), Shape::default());
    for ring in &rings {
        let around = (0..sides).map(|side| (side as f32 / sides as f32 * TAU).sin_cos());
        shape.positions.extend(around.map(|(sin, cos)| ring.transform_point3(vec3(sin, 0.0, cos))));
    }
    let count = shape.positions.len() as u32;
    let next = |vertex: u32| vertex - vertex % sides + (vertex + 1) % sides;
    for low in 0..count - sides {
        shape.triangles.extend([[low, next(low), next(low) + sides], [low, next(low) + sides, low + sides]]);
    }
    shape.normals = vec![Vec3::ZERO; count as usize];
    for triangle in &shape.triangles {
        let [a, b, c] = triangle.map(|vertex| shape.positions[vertex as usize]);
        triangle.iter().for_each(|&vertex| shape.normals[vertex as usize] += (b - a).cross(c - a));
    }
    // The lids have their own vertices, so that a hem keeps its edge.
    for (first, is_top) in [(0, false), (count - sides, true)] {
        let (lid, up) =
            (shape.positions.len() as u32, rings[(first / sides) as usize].transform_vector3(Vec3::Y));
        shape.positions.extend_from_within(first as usize..(first + sides) as usize);
        shape.normals.extend((0..sides).map(|_| if is_top { up } else { -up }));
        let fan =
            (lid + 1..lid + sides - 1).map(|at| if is_top { [lid, at, at + 1] } else { [lid, at + 1, at] });
        shape.triangles.extend(fan);
    }
    shape
}
