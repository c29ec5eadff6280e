//! The lines that show a selected entry's reach in the picture.

use std::f64::consts::TAU;

use conelight::Decal;
use conelight::glam::{BVec3, DVec3};

use super::entries;
use crate::viewer::document::{Entry, Place};

type Line = [DVec3; 2];

/// From its position.
pub fn of(entry: &mut Entry) -> Vec<Line> {
    let (rotation, direction) = (entry.rotation(), entry.get::<DVec3>("direction").normalize_or_zero());
    let turned = |lines: Vec<Line>| lines.into_iter().map(|line| line.map(|point| rotation * point));
    match entry.place.kind {
        "volume" if entry.has("size") => turned(edges(entry.get("size"))).collect(),
        "volume" => (0..3).flat_map(|axis| circle(DVec3::AXES[axis], entry.get("radius"))).collect(),
        "decal" => {
            let axes =
                Decal::default().projected(DVec3::ZERO, direction).rolled(entry.get("roll")).world_from_decal;
            edges(entry.get("size"))
                .into_iter()
                .map(|line| line.map(|point| axes.transform_point3(point)))
                .collect()
        }
        "emitter" => {
            // The cone of its directions, half a metre long.
            let (sin, cos) = entry.get::<f64>("spread").to_radians().sin_cos();
            let rim = circle(direction.normalize_or(DVec3::Y), sin).step_by(6);
            let cone = rim.map(|[aside, _]| [DVec3::ZERO, (direction * cos + aside) / 2.0]);
            turned(edges(entry.get("extent"))).chain(cone).collect()
        }
        "crowd" => turned(crowd(entry)).collect(),
        _ => Vec::from_iter(entries::takes(entry, "direction").then_some([DVec3::ZERO, direction])),
    }
}

fn edges(size: DVec3) -> Vec<Line> {
    let corner =
        |bits: u8| DVec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), size, -size) / 2.0;
    let pairs = (0..8).flat_map(|from| [1, 2, 4].map(|axis| [from, from | axis]));
    pairs.filter(|[from, to]| from != to).map(|pair| pair.map(corner)).collect()
}

fn circle(axis: DVec3, radius: f64) -> impl Iterator<Item = Line> {
    const SIDES: u8 = 48;
    let (right, up) = axis.any_orthonormal_pair();
    let point = move |(sin, cos): (f64, f64)| (right * cos + up * sin) * radius;
    (0..SIDES)
        .map(move |side| [side, side + 1].map(|at| point((TAU * f64::from(at) / f64::from(SIDES)).sin_cos())))
}

/// Its area or its route, and a post at each waypoint or listed member.
fn crowd(entry: &mut Entry) -> Vec<Line> {
    /// What is assumed where the model decides.
    const SPACING_M: f64 = 1.0;
    const HEIGHT_M: f64 = 1.8;
    const MAX_POSTS: usize = 200;
    let mut points: Vec<DVec3> = entry.get("route");
    let mut lines = Vec::from_iter(points.iter().zip(points.iter().cycle().skip(1)).map(|(a, b)| [*a, *b]));
    let members = Place::all(entry.document, Some(&entry.place), "members").into_iter().take(MAX_POSTS);
    points.extend(members.map(|member| entry.document.entry(&member).get::<DVec3>("position")));
    lines.extend(points.into_iter().take(MAX_POSTS).map(|point| [point, point + DVec3::Y * HEIGHT_M]));
    let spacing_m = entry.get::<Option<f64>>("spacing").unwrap_or(SPACING_M);
    let grid = entry.get::<Option<[f64; 2]>>("grid").map(|sides| sides.map(|side| side * spacing_m));
    if let Some([x, z]) = entry.get::<Option<_>>("size").or(grid) {
        lines.extend(edges(DVec3::new(x, 0.0, z)));
        let (tip, barb) = (DVec3::Z * z / 2.0, 0.1 * x.min(z));
        lines.extend([-barb, barb].map(|aside| [tip, tip + DVec3::new(aside, 0.0, -barb)]));
    }
    lines
}
