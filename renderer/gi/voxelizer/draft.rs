//! Surfels that can still be added to, and how they are packed with their details.

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::surfel::{HAS_BINS, HAS_DETAIL, HAS_TINTS, Surfel, pack_bits};
use crate::gpu::shader_declarations;

/// An aperture has a word for each bin of directions: the cube root of its open share in the low byte, then three bits for each axis of
/// the jump, counted from -1 along the ray, then the surfel that stops the rest, counted from the aperture's own.
pub const APERTURE_BINS: u32 = 16;
pub const JUMP_SHIFT: u32 = 8;
pub const SURFEL_SHIFT: u32 = 17;
/// A loose surfel has three words for its position. With this bit, the next has a bit for each axis that the ray goes
/// down, and the offset of the surfel that it meets.
pub const SEES_SURFEL: u32 = 1;
/// With this one, it has the one cone that it traces: four signed bits for each axis of the step to its first
/// cell, then six for each of its direction.
pub const SEES_CONE: u32 = 2;
pub const DIRECTION_SHIFT: u32 = 14;
/// With both, it only holds the mean of other surfels. Their number is in the rest of the word, and their offsets follow.
pub const SEES_MEAN: u32 = SEES_SURFEL | SEES_CONE;
/// Offsets between surfels have 15 bits with their sign.
pub const MAX_SURFELS: usize = 1 << 14;

shader_declarations!(const APERTURE_BINS, JUMP_SHIFT, SURFEL_SHIFT, SEES_SURFEL, SEES_CONE, SEES_MEAN, DIRECTION_SHIFT;);

/// A surfel's place in a [`Draft`].
pub type SurfelId = usize;

/// What becomes of the rays that take a link in some of its directions.
#[derive(Clone, Copy, Default)]
pub struct Bin {
    pub open: f32,
    /// To the cell in which those that pass go on, in cells along each axis of their direction.
    pub jump: IVec3,
    pub absorbed: Vec3,
    pub blocker: Option<SurfelId>,
}

/// What the surfaces on a link let through, if none of them is opaque.
#[derive(Clone, Copy)]
pub struct Pane {
    pub straight: Vec3,
    /// The share of the irradiance on the link's other side that its surfel gives off.
    pub scattered: Vec3,
}

/// Where a loose surfel gets its bounced light from.
pub enum Sees {
    Mean(Vec<SurfelId>),
    /// Cones from its cell, as other surfels do.
    Hemisphere,
    Surfel {
        other: SurfelId,
        direction: Vec3,
    },
    Cone {
        cell: IVec3,
        direction: Vec3,
    },
}

pub enum Detail {
    Aperture(Box<[Bin; APERTURE_BINS as usize]>),
    Loose { position: Vec3, sees: Sees },
}

#[derive(Default)]
pub struct Draft {
    pub surfels: Vec<Surfel>,
    pub details: FxHashMap<SurfelId, Detail>,
    pub panes: FxHashMap<SurfelId, Pane>,
}

impl Draft {
    pub fn add(&mut self, surfel: Surfel) -> SurfelId {
        self.surfels.push(surfel);
        self.surfels.len() - 1
    }

    /// The surfels in Morton order of their cells and then by link, with the loose ones last, and their details.
    pub fn pack(self) -> (Vec<Surfel>, Vec<u32>) {
        let mut order: Vec<SurfelId> = (0..self.surfels.len()).collect();
        order.sort_by_cached_key(|&id| {
            let surfel = &self.surfels[id];
            u32::from(surfel.is_loose()) << 15 | morton(surfel.cell()) << 3 | surfel.link()
        });
        let mut places = vec![0; order.len()];
        order.iter().zip(0_u32..).for_each(|(&id, place)| places[id] = place);

        let (mut surfels, mut words) = (Vec::with_capacity(order.len()), Vec::new());
        for id in order {
            let mut surfel = self.surfels[id];
            let offset_of = |other: SurfelId| places[other].wrapping_sub(places[id]) << SURFEL_SHIFT;
            let (detail, pane) = (self.details.get(&id), self.panes.get(&id));
            if detail.is_some() || pane.is_some() {
                surfel.normal |= HAS_DETAIL;
                let first = words.len() as u32;
                words.push(std::mem::replace(&mut surfel.emission, first));
            }
            if let Some(detail) = detail {
                match detail {
                    Detail::Aperture(bins) => words.extend(bins.iter().map(|bin| {
                        (bin.open.cbrt() * 255.0).round() as u32
                            | pack_bits((bin.jump + 1).as_vec3(), 3) << JUMP_SHIFT
                            | bin.blocker.map_or(0, offset_of)
                    })),
                    Detail::Loose { position, sees } => {
                        words.extend(position.to_array().map(f32::to_bits));
                        words.push(match *sees {
                            Sees::Hemisphere => 0,
                            Sees::Mean(ref others) => SEES_MEAN | (others.len() as u32) << 2,
                            Sees::Surfel { other, direction } => {
                                SEES_SURFEL | direction.is_negative_bitmask() << 2 | offset_of(other)
                            }
                            Sees::Cone { cell, direction } => {
                                let step = pack_bits((cell - surfel.cell()).as_vec3(), 4);
                                let direction =
                                    pack_bits(direction * (31.0 / direction.abs().max_element()), 6);
                                SEES_CONE | step << 2 | direction << DIRECTION_SHIFT
                            }
                        });
                        if let Sees::Mean(others) = sees {
                            words.extend(others.iter().copied().map(offset_of));
                        }
                    }
                }
            }
            let bins = if let Some(Detail::Aperture(bins)) = detail { &bins[..] } else { &[] };
            surfel.place |= if bins.is_empty() { 0 } else { HAS_BINS };
            if pane.is_some() || bins.iter().any(|bin| bin.absorbed != Vec3::ZERO) {
                surfel.place |= HAS_TINTS;
                let own = pane.map_or([Vec3::ZERO; 2], |pane| [pane.straight, pane.scattered]);
                let tints = own.into_iter().chain(bins.iter().map(|bin| 1.0 - bin.absorbed));
                words.extend(tints.map(|tint| pack_bits(tint * 1023.0, 10)));
            }
            surfels.push(surfel);
        }
        (surfels, words)
    }
}

pub fn morton(cell: IVec3) -> u32 {
    let spread = (cell | cell << 4_i32) & 0b1100_0011;
    ((spread | spread << 2_i32) & 0b10_0100_1001).dot(IVec3::new(1, 2, 4)) as u32
}
