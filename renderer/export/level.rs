//! The baked mesh, with its light under the scene's sky.

use std::sync::Arc;

use glam::Vec3;

use crate::bake::BakedScene;
use crate::color::unpack_rgbe;
use crate::scene::Mesh;
use crate::{Bake, Scene};

/// Irradiance / π on the front and on the back.
pub type Sides = [Vec3; 2];

pub struct Level<'a> {
    pub scene: &'a Arc<Scene>,
    pub mesh: &'a Mesh,
    /// One per vertex. If no back is ever seen, all backs are black.
    pub light: Vec<Sides>,
    bake: &'a Arc<Bake>,
}

impl<'a> Level<'a> {
    pub fn new(scene: &'a Arc<Scene>, bake: &'a Arc<Bake>) -> Self {
        let has_backs = side_count(scene) == 2;
        let unpack = |[front, back, ..]: [u32; 4]| [front, if has_backs { back } else { 0 }].map(unpack_rgbe);
        let light = bake.vertex_light(scene.sky).into_iter().map(unpack).collect();
        Self { scene, mesh: &bake.mesh, light, bake }
    }

    /// Builds the tree that rays need.
    pub fn traceable(&self) -> BakedScene {
        BakedScene::new(self.scene.clone(), self.bake.clone())
    }

    pub fn light_at(&self, triangle: usize, weights: Vec3) -> Sides {
        let [a, b, c] = self.mesh.triangles[triangle].map(|vertex| self.light[vertex as usize]);
        [0, 1].map(|side| a[side] * weights.x + b[side] * weights.y + c[side] * weights.z)
    }
}

/// 2 if any material is seen from behind, and else 1.
pub fn side_count(scene: &Scene) -> usize {
    if scene.materials.iter().all(|material| material.is_one_sided) { 1 } else { 2 }
}
