//! The classic wide-cone tracer, kept as the baseline to measure against.

use std::f32::consts::PI;

use glam::{IVec3, UVec3};

use super::Volume;
use super::clipmap::Clipmap;
use super::voxelizer::Lattice;
use super::window::Window;
use crate::Result;
use crate::gpu::{Format, Graph, Image, ImageDesc, Push, Sampled, Sampler, bind, bind_group};
use crate::scene::{LightKind, Scene};

/// Wide cones leave a level within a few cells, so they need only the middle of each window.
const MAX_DENSE_SIDE: u32 = 64;

/// Radiance and coverage for six directions, side by side along X, in a texture that can be filtered.
pub struct DenseVolume {
    image: Image,
    side: u32,
    /// The radiance that is 1 in it.
    pub unit: f32,
    /// The first cell of each level, in the world.
    filled: Vec<Option<IVec3>>,
}

bind_group!(DenseVolume, |it| dense = Sampled(it.image.clone(), Sampler::Linear), DENSE_SIDE = it.side);

impl DenseVolume {
    pub fn new(graph: &mut Graph, scene: &Scene, levels: u32, window_side: u32) -> Result<Self> {
        let side = window_side.min(MAX_DENSE_SIDE);
        let desc = ImageDesc::volume(Format::R16G16B16A16_SFLOAT, UVec3::new(6, 1, levels) * side);
        Ok(Self {
            image: graph.lasting_image("gi/dense", desc)?,
            side,
            unit: Self::unit(scene),
            filled: vec![None; levels as usize],
        })
    }

    /// A thousandth of the brightest radiance to expect, which centres it in the range of 16-bit floats.
    pub fn unit(scene: &Scene) -> f32 {
        /// A white surface is taken to be no nearer to a lamp than this.
        const NEAREST_M: f32 = 0.3;
        let lights =
            scene.lights.iter().chain(scene.motion.lamps.iter().map(|lamp| &lamp.light)).map(|light| {
                match light.kind {
                    LightKind::Directional => light.intensity / PI,
                    _ => light.intensity / (PI * NEAREST_M * NEAREST_M),
                }
            });
        let noon = scene.running_day().map(|(day, _)| day.color * (crate::scene::sky::SUN_LUX / PI));
        let sources = lights
            .chain(scene.materials.iter().map(|material| material.emission))
            .chain([scene.sky])
            .chain(noon);
        sources.fold(1e-20_f32, |most, radiance| most.max(radiance.max_element())) / 1000.0
    }

    /// The first cell of its part of a window.
    pub fn corner(&self, lattice: Lattice, window: &Window) -> IVec3 {
        let centre = lattice.cells_from_scene(window.level, window.centre).as_ivec3() - window.first_cell();
        let room = window.side() - self.side as i32;
        ((centre - self.side as i32 / 2 + 2) & !3).clamp(IVec3::ZERO, IVec3::splat(room))
    }

    /// Refills the levels that have moved, and one more in turn.
    pub fn fill(&mut self, graph: &mut Graph, volume: &Volume, clipmap: &Clipmap) -> Result<()> {
        let (lattice, windows) = (clipmap.voxelizer.lattice, &clipmap.windows);
        for (level, window) in windows.iter().enumerate() {
            let first = Some(window.first_cell() + self.corner(lattice, window));
            let has_turn = graph.frame() as usize % windows.len() == level;
            if std::mem::replace(&mut self.filled[level], first) != first || has_turn {
                graph
                    .compute("gi/wide_fill", bind![..volume, ..*self, level = Push(level as i32)])
                    .run(UVec3::splat(self.side))?;
            }
        }
        Ok(())
    }
}
