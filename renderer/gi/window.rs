//! Which part of the world each level of the clipmap holds. It is plain data and needs no device.

use glam::{BVec3, IVec3, Vec3};

use super::voxelizer::{CHUNK_SIDE, ChunkKey, Lattice, box_of};
use crate::scene::Bounds;

/// A level fades into the next over this many of its cells.
pub const FADE_CELLS: f32 = 8.0;
/// Cells that a window always has beyond its fade, for cones that start there.
const MARGIN_CELLS: f32 = 2.0;

/// A cube of chunks at one level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub level: u32,
    pub first_chunk: IVec3,
    pub chunks: i32,
    /// The window jumps by whole chunks, but always holds this box, which glides with the camera.
    pub centre: Vec3,
    /// Infinite along an axis on which the window holds the whole scene.
    pub reach_m: Vec3,
}

impl Window {
    /// The window follows the camera only as far as there is scene to hold.
    pub fn around(camera: Vec3, lattice: Lattice, level: u32, side: u32, scene: &Bounds) -> Self {
        let chunks = side as i32 / CHUNK_SIDE;
        let [first, last] =
            lattice.cells_around(level, scene).map(|cell| cell.div_euclid(IVec3::splat(CHUNK_SIDE)));
        let holds_scene = (last - first).cmplt(IVec3::splat(chunks));

        let reach_m = ((side as i32 - CHUNK_SIDE) as f32 / 2.0 - MARGIN_CELLS) * lattice.cell_m(level);
        let slack_m = (scene.size() / 2.0 - reach_m + FADE_CELLS * lattice.cell_m(level)).max(Vec3::ZERO);
        let centre = camera.clamp(scene.centre() - slack_m, scene.centre() + slack_m);
        let corner =
            (lattice.cells_from_scene(level, centre) - f64::from(side) / 2.0) / f64::from(CHUNK_SIDE);
        let following = corner.round().clamp(first.as_dvec3() - 1e3, last.as_dvec3() + 1e3).as_ivec3();
        Self {
            level,
            first_chunk: IVec3::select(holds_scene, (first + last + 1 - chunks) >> 1_i32, following),
            chunks,
            centre: Vec3::select(holds_scene, scene.centre(), centre),
            reach_m: Vec3::select(holds_scene, Vec3::INFINITY, Vec3::splat(reach_m)),
        }
    }

    pub fn holds_scene(&self) -> bool {
        self.reach_m.is_finite_mask() == BVec3::FALSE
    }

    pub fn first_cell(&self) -> IVec3 {
        self.first_chunk * CHUNK_SIDE
    }

    /// In cells.
    pub fn side(&self) -> i32 {
        self.chunks * CHUNK_SIDE
    }

    /// Holds every surface that can cut one of its links.
    pub fn bounds(&self, lattice: Lattice) -> Bounds {
        let [first, last] = [self.first_chunk, self.first_chunk + self.chunks - 1];
        let [first, last] = [first, last].map(|at| ChunkKey { level: self.level, at }.bounds(lattice));
        Bounds { min: first.min, max: last.max }
    }

    /// Where none of the next level shows.
    pub fn unfaded(&self, lattice: Lattice) -> Bounds {
        let inner_m = self.reach_m - FADE_CELLS * lattice.cell_m(self.level);
        Bounds { min: self.centre - inner_m, max: self.centre + inner_m }
    }

    pub fn contains(&self, chunk: IVec3) -> bool {
        chunk.cmpge(self.first_chunk).all() && chunk.cmplt(self.first_chunk + self.chunks).all()
    }

    /// A bit for each eighth of a chunk of the next level that it holds.
    pub fn octants_of(&self, parent: IVec3) -> u32 {
        let holds = |child: IVec3| {
            (child.cmpge(self.first_chunk) & child.cmplt(self.first_chunk + self.chunks)).bitmask()
        };
        let [low, high] = [parent * 2, parent * 2 + 1].map(holds);
        let along = |axis: u32, lows: u32| ((low >> axis & 1) * lows) | ((high >> axis & 1) * (lows ^ 0xff));
        along(0, 0x55) & along(1, 0x33) & along(2, 0x0f)
    }

    pub fn keys(self) -> impl Iterator<Item = ChunkKey> {
        box_of(self.first_chunk, self.first_chunk + self.chunks - 1)
            .map(move |at| ChunkKey { level: self.level, at })
    }

    /// Where a chunk's first cell lies in its level's part of the texture.
    pub fn texel_of(&self, chunk: IVec3) -> IVec3 {
        chunk.rem_euclid(IVec3::splat(self.chunks)) * CHUNK_SIDE
    }

    /// Where a cell of a chunk lies in the whole texture: a byte for X, a byte for Y, and two for Z.
    pub fn packed_texel(&self, chunk: IVec3, cell: IVec3) -> u32 {
        let texel = self.texel_of(chunk) + cell + IVec3::Z * self.level as i32 * self.side();
        texel.dot(IVec3::new(1, 1 << 8, 1 << 16)) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LATTICE: Lattice = Lattice { finest_m: 0.125 };

    #[test]
    fn a_window_holds_its_gliding_box_and_the_scene_near_the_camera() {
        let scene = Bounds { min: Vec3::new(-70.0, -0.2, -9.0), max: Vec3::new(33.0, 4.0, 8.0) };
        for step in 0..500 {
            let (level, side) = (step % 4, 48 + 16 * (step % 5));
            let camera = Vec3::new(0.377, 0.0091, -0.061) * step as f32 - Vec3::new(100.0, 0.0, -12.0);
            let window = Window::around(camera, LATTICE, level, side, &scene);
            for corner in [
                (window.centre - window.reach_m).max(scene.min),
                (window.centre + window.reach_m).min(scene.max),
            ] {
                let cell = LATTICE.cells_from_scene(level, corner).floor().as_ivec3();
                assert!(
                    window.contains(cell.div_euclid(IVec3::splat(CHUNK_SIDE))),
                    "{window:?} lacks {corner}"
                );
            }
            let nearest = camera.clamp(scene.min, scene.max);
            let inside_m = (window.reach_m - (nearest - window.centre).abs()).min_element();
            assert!(inside_m >= 0.999 * FADE_CELLS * LATTICE.cell_m(level), "{window:?} fades at {nearest}");
        }
    }

    #[test]
    fn a_window_that_holds_the_scene_never_moves() {
        let room = Bounds { min: Vec3::splat(-3.0), max: Vec3::splat(4.0) };
        let [here, there] =
            [Vec3::ZERO, Vec3::splat(500.0)].map(|camera| Window::around(camera, LATTICE, 0, 96, &room));
        assert!(here.holds_scene());
        assert_eq!(here, there);
    }
}
