//! A cascade moves in whole texels and keeps its depths, so most of its new map is the old one, shifted.

use glam::{IVec2, UVec2, Vec4Swizzles};

use crate::gpu::Region;
use crate::passes::geometry::Viewpoint;

/// How the map of one view becomes that of another.
pub struct Scroll {
    /// What both show lies this many texels farther on in the second.
    pub shift: IVec2,
    size: UVec2,
}

impl Scroll {
    /// For two places of one cascade, in a map of `size`. It is `None` if they share no texel.
    pub fn between(old: &Viewpoint, new: &Viewpoint, size: UVec2) -> Option<Self> {
        let in_clip = (new.clip_from_relative.w_axis - old.clip_from_relative.w_axis).xy();
        let shift = (in_clip * size.as_vec2() / 2.0).round();
        shift.abs().cmplt(size.as_vec2()).all().then_some(Self { shift: shift.as_ivec2(), size })
    }

    /// The parts of the new map that the old one does not have. They do not overlap.
    pub fn uncovered(&self) -> impl Iterator<Item = Region> + use<> {
        let (width, kept_from) = (self.shift.abs().as_uvec2(), self.shift.max(IVec2::ZERO).as_uvec2());
        let from = UVec2::select(self.shift.cmpgt(IVec2::ZERO), UVec2::ZERO, self.size - width);
        let columns = Region { corner: from.with_y(0), size: self.size.with_x(width.x) };
        let rows = Region { corner: from.with_x(kept_from.x), size: width.with_x(self.size.x - width.x) };
        [columns, rows].into_iter().filter(|part| part.size.min_element() > 0)
    }
}

#[cfg(test)]
mod tests {
    use glam::{ivec2, uvec2};

    use super::*;

    #[test]
    fn each_texel_is_either_kept_or_uncovered_once() {
        let size = uvec2(7, 5);
        for shift in (-6..=6).flat_map(|x| (-4..=4).map(move |y| ivec2(x, y))) {
            let parts = Vec::from_iter(Scroll { shift, size }.uncovered());
            assert!(parts.iter().all(|part| (part.corner + part.size).cmple(size).all()));
            for texel in (0..35).map(|index| uvec2(index % 7, index / 7)) {
                let from = texel.as_ivec2() - shift;
                let is_kept = from.min_element() >= 0 && from.cmplt(size.as_ivec2()).all();
                let holds = |part: &&Region| (texel.wrapping_sub(part.corner)).cmplt(part.size).all();
                assert_eq!(parts.iter().filter(holds).count(), usize::from(!is_kept), "{shift}, {texel}");
            }
        }
    }
}
