//! The crowds around the camera as a haze, which darkens the cones that pass through it.

use glam::{UVec2, Vec2, Vec3Swizzles, Vec4};

use super::Crowds;
use crate::color::pack_rgbe;
use crate::gi::Thicket;
use crate::gpu::{Format, Graph, ImageDesc};
use crate::passes::FrameContext;
use crate::{GiTier, Result};

const SIDE: u32 = 128;
const TEXEL_M: f32 = 0.75;

impl Crowds {
    /// `None` if there is no crowd, or no cone.
    pub fn thicket(&self, graph: &mut Graph, context: &FrameContext<'_>) -> Result<Option<Thicket>> {
        if self.is_empty() || matches!(context.settings.tier, GiTier::Off | GiTier::Baked) {
            return Ok(None);
        }
        let camera = context.camera.frame.camera;
        let corner = ((camera.xz() / TEXEL_M).round() - SIDE as f32 / 2.0) * TEXEL_M;
        // The albedo times the area that members show, and that area; and the heights that they span.
        let mut sums = vec![(Vec4::ZERO, f32::MAX, f32::MIN); (SIDE * SIDE) as usize];
        for instances in &self.crowds {
            let describe = |look: &crate::scene::crowds::Look| {
                (look.cross_section(context.scene), look.clip.bounds.size().y)
            };
            let looks =
                instances.cross_sections.get_or_init(|| instances.crowd.looks.iter().map(describe).collect());
            for (member, placed) in instances.crowd.members.iter().zip(&instances.placed) {
                let (((area, albedo), height), bounds) = (looks[member.look], placed.bounds);
                let (at, area_m2) = (
                    (bounds.centre().xz() - corner) / TEXEL_M - 0.5,
                    area * (bounds.size().y / height.max(1e-9)).powi(2),
                );
                if at.min_element() < 0.0 || at.max_element() >= SIDE as f32 - 1.0 {
                    continue;
                }
                for side in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE] {
                    let (sum, low, high) =
                        &mut sums[(at + side).as_uvec2().dot(UVec2::new(1, SIDE)) as usize];
                    *sum +=
                        albedo.extend(1.0) * (area_m2 * (1.0 - (side - at.fract()).abs()).element_product());
                    (*low, *high) = (low.min(bounds.min.y), high.max(bounds.max.y));
                }
            }
        }
        let column = |&(sum, low, high): &(Vec4, f32, f32)| match sum.w > 0.0 && high > low {
            true => {
                let [density, low, high] =
                    [sum.w / (TEXEL_M * TEXEL_M * (high - low)), low - camera.y, high - camera.y]
                        .map(f32::to_bits);
                [density, low, high, pack_rgbe(sum.truncate() / sum.w)]
            }
            false => [0; 4],
        };
        let columns =
            graph.image("crowds/thicket", ImageDesc::flat(Format::R32G32B32A32_UINT, UVec2::splat(SIDE)))?;
        graph.fill("crowds/thicket", &columns, &Vec::from_iter(sums.iter().map(column)))?;
        Ok(Some(Thicket {
            columns,
            placement: graph.upload(&[(corner - camera.xz()).extend(TEXEL_M.recip()).extend(0.0)])?,
        }))
    }
}
