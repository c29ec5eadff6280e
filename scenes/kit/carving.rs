//! Buildings as solid boxes with rooms hollowed out of them.
//!
//! Only the boundary between solid and air becomes triangles. So walls have real thickness and no
//! buried or overlapping faces, and since all faces lie on one grid, they meet without cracks.

use glam::{IVec3, Vec2, Vec3};

use super::{Finish, Kit, Point};
use conelight::Shape;

/// Coordinates are whole millimetres, so that two sums that differ by rounding make one cut.
const STEPS_PER_METRE: f32 = 1000.0;

/// The finishes of a room's six sides: by axis, then the low side and the high one.
#[derive(Clone, Copy)]
pub struct Lining(pub [[Finish; 2]; 3]);

impl Lining {
    pub fn new(floor: Finish, walls: Finish, ceiling: Finish) -> Self {
        Self([[walls; 2], [floor, ceiling], [walls; 2]])
    }

    /// Gives one wall a finish of its own.
    pub fn with_wall(mut self, axis: usize, side: usize, finish: Finish) -> Self {
        self.0[axis][side] = finish;
        self
    }
}

#[derive(Clone, Copy)]
enum Fill {
    /// The finish shows where the air has no lining.
    Solid(Finish),
    Air(Option<Lining>),
}

/// Boxes in order: each replaces whatever it overlaps.
#[derive(Default)]
pub struct Carving {
    boxes: Vec<([IVec3; 2], Fill)>,
}

impl Carving {
    pub fn solid(&mut self, from: Point, to: Point, finish: Finish) -> &mut Self {
        self.fill(from, to, Fill::Solid(finish))
    }

    pub fn room(&mut self, from: Point, to: Point, lining: Lining) -> &mut Self {
        self.fill(from, to, Fill::Air(Some(lining)))
    }

    /// An opening that shows the solid's own finish.
    pub fn hole(&mut self, from: Point, to: Point) -> &mut Self {
        self.fill(from, to, Fill::Air(None))
    }

    fn fill(&mut self, from: Point, to: Point, fill: Fill) -> &mut Self {
        let [from, to] = [from, to].map(|point| (Vec3::from(point) * STEPS_PER_METRE).round().as_ivec3());
        self.boxes.push(([from.min(to), from.max(to)], fill));
        self
    }

    pub fn add_to(&self, kit: &mut Kit) {
        let cuts = [0, 1, 2].map(|axis| {
            let all = self.boxes.iter().flat_map(|(corners, _)| corners.map(|corner| corner[axis]));
            Vec::from_iter(all.collect::<std::collections::BTreeSet<_>>())
        });
        // Cell `i` lies below cut `i`, which leaves a layer of air all around.
        let size = IVec3::from(cuts.each_ref().map(|cuts| cuts.len() as i32 + 1));
        let index = |cell: IVec3| ((cell.y * size.z + cell.z) * size.x + cell.x) as usize;
        let mut grid = vec![&Fill::Air(None); size.element_product() as usize];
        for (corners, fill) in &self.boxes {
            let above =
                |at: IVec3| [0, 1, 2].map(|axis| cuts[axis].partition_point(|&cut| cut <= at[axis]) as i32);
            box_of(above(corners[0]).into(), IVec3::from(above(corners[1])) - 1)
                .for_each(|cell| grid[index(cell)] = fill);
        }
        let corner = |cell: IVec3| {
            Vec3::from([0, 1, 2].map(|axis| cuts[axis][cell[axis] as usize - 1] as f32)) / STEPS_PER_METRE
        };
        let mut shapes: Vec<(Finish, Shape)> = Vec::new();
        for (cell, axis) in box_of(IVec3::ONE, size - 1).flat_map(|cell| [0, 1, 2].map(|axis| (cell, axis))) {
            let (side, finish, lining) = match (grid[index(cell - IVec3::AXES[axis])], grid[index(cell)]) {
                (Fill::Solid(finish), Fill::Air(lining)) => (0, finish, lining),
                (Fill::Air(lining), Fill::Solid(finish)) => (1, finish, lining),
                _ => continue,
            };
            let finish = lining.map_or(*finish, |lining| lining.0[axis][side]);
            let slot = shapes.iter().position(|(known, _)| *known == finish).unwrap_or_else(|| {
                shapes.push((finish, Shape::default()));
                shapes.len() - 1
            });
            let [u, v] = [1 + side, 2 - side].map(|next| IVec3::AXES[(axis + next) % 3]);
            add_face(&mut shapes[slot].1, [cell, cell + u, cell + u + v, cell + v].map(corner), axis);
        }
        shapes.into_iter().for_each(|(finish, shape)| kit.add(shape, finish));
    }
}

/// Every cell from `first` to `last`, X fastest.
fn box_of(first: IVec3, last: IVec3) -> impl Iterator<Item = IVec3> {
    let rows = (first.z..=last.z).flat_map(move |z| (first.y..=last.y).map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| (first.x..=last.x).map(move |x| IVec3::new(x, y, z)))
}

fn add_face(shape: &mut Shape, corners: [Vec3; 4], axis: usize) {
    let first = shape.positions.len() as u32;
    shape.positions.extend(corners);
    shape.normals.extend([(corners[1] - corners[0]).cross(corners[3] - corners[0]).normalize(); 4]);
    shape.uvs.extend(corners.map(|corner| planar_uv(corner, axis)));
    shape.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
}

/// Texture coordinates in metres for a face across `axis`, upright on walls.
pub fn planar_uv(point: Vec3, axis: usize) -> Vec2 {
    [(point.z, -point.y), (point.x, point.z), (point.x, -point.y)][axis].into()
}
