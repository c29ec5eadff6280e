//! Turns the description of a crowd into its members.
//!
//! Walkers keep to lanes, and all in a lane have one speed. So those who start apart stay apart.

use std::f32::consts::PI;

use glam::{IVec2, UVec2, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::LARGEST_USUAL_MEMBER_M;
use super::walk::{Route, Way};
use super::{Look, MAX_MEMBERS, Member};

/// Scattering gives up after this many places in a row that were taken.
const MAX_MISSES: u32 = 2000;

/// A member that is placed by hand. What it lacks is drawn from the plan's ranges.
#[derive(Clone, Copy, Debug, Default)]
pub struct Listed {
    pub position: Vec3,
    pub heading_deg: Option<f32>,
    pub scale: Option<f32>,
    pub speed: Option<f32>,
    pub offset_s: Option<f32>,
}

/// Where the members are, in the crowd's coordinates. Sizes are along X and Z, around the origin.
#[derive(Clone, Debug)]
pub enum Layout {
    /// If they walk, they wrap around after `length_m`.
    Listed {
        members: Vec<Listed>,
        length_m: f32,
    },
    Area {
        count: usize,
        size_m: Vec2,
    },
    /// Columns and rows.
    Grid(UVec2),
    Route {
        count: usize,
        waypoints: Vec<Vec3>,
        width_m: f32,
    },
}

/// Each pair is a range that members draw from evenly.
#[derive(Clone, Debug)]
pub struct Plan {
    pub layout: Layout,
    /// The least distance between two members. Without it, they just cannot touch.
    pub spacing_m: Option<f32>,
    /// Along the route or +Z, at a speed of 1.
    pub velocity_m_s: f32,
    /// Whether the lanes on the left go the other way.
    pub is_two_way: bool,
    /// Without it, those who stand in an area face any way, and all others straight ahead.
    pub heading_deg: Option<[f32; 2]>,
    pub scale: [f32; 2],
    /// Multiplies the velocity and the pace of the animation.
    pub speed: [f32; 2],
    /// Without it, anywhere in the loop.
    pub offset_s: Option<[f32; 2]>,
    pub seed: u32,
    pub simplify_px: f32,
}

/// What a random number is for. Each has its own stream, so that changing one range leaves the rest alone.
#[derive(Clone, Copy)]
enum Draw {
    Look,
    Heading,
    Scale,
    Speed,
    Offset,
    Across,
    Along,
    LaneStart,
}

/// A member's place, and the number by which it draws its speed.
type Spot = (Listed, usize);

impl Plan {
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            spacing_m: None,
            velocity_m_s: 0.0,
            is_two_way: false,
            heading_deg: None,
            scale: [1.0; 2],
            speed: [1.0; 2],
            offset_s: None,
            seed: 0,
            simplify_px: 1.0,
        }
    }

    pub(super) fn carry_out(&self, looks: &[Look]) -> Result<(Way, Vec<Member>), String> {
        let count = match &self.layout {
            Layout::Listed { members, .. } => members.len() as u64,
            Layout::Area { count, .. } | Layout::Route { count, .. } => *count as u64,
            Layout::Grid(sides) => sides.as_u64vec2().element_product(),
        };
        if !(1..=MAX_MEMBERS as u64).contains(&count) {
            return Err(format!("a crowd has from 1 to {MAX_MEMBERS} members, not {count}"));
        }
        let widest = looks.iter().map(|look| 2.0 * look.clip.radius).fold(0.0, f32::max);
        let (way, spots) = self.spots(self.spacing_m.unwrap_or(widest * self.scale[1]).max(1e-3))?;
        let member = |(index, spot)| self.member(index, spot, looks);
        Ok((way, spots.into_iter().enumerate().map(member).collect()))
    }

    fn walks(&self) -> bool {
        self.velocity_m_s > 0.0
    }

    fn spots(&self, spacing_m: f32) -> Result<(Way, Vec<Spot>), String> {
        let straight = |length_m: f32| if self.walks() { Way::Wrapping(length_m) } else { Way::Standing };
        Ok(match self.layout {
            Layout::Listed { ref members, length_m } => {
                (straight(length_m), members.iter().copied().zip(0..).collect())
            }
            Layout::Grid(sides) => {
                let spot = |index: u32| {
                    let cell = UVec2::new(index % sides.x, index / sides.x);
                    let at = (cell.as_vec2() + 0.5 - sides.as_vec2() / 2.0) * spacing_m;
                    (placed(at), cell.x as usize)
                };
                (straight(sides.y as f32 * spacing_m), (0..sides.element_product()).map(spot).collect())
            }
            Layout::Area { count, size_m } if self.walks() => {
                let lanes = lanes(size_m.x, spacing_m, count);
                (straight(size_m.y), self.fill_lanes(count, &lanes, |_| size_m.y, spacing_m)?)
            }
            Layout::Area { count, size_m } => (Way::Standing, self.scatter(count, size_m, spacing_m)?),
            Layout::Route { count, ref waypoints, width_m } => {
                let lanes = lanes(width_m, spacing_m, count);
                let route = Route::new(waypoints, lanes[0].abs())?;
                let spots = self.fill_lanes(count, &lanes, |left_m| route.length_m(left_m), spacing_m)?;
                (Way::Route(route), spots)
            }
        })
    }

    /// Throws darts, and keeps those that are far enough from all others.
    fn scatter(&self, count: usize, size_m: Vec2, spacing_m: f32) -> Result<Vec<Spot>, String> {
        let (mut spots, mut cells) = (Vec::new(), FxHashMap::<IVec2, Vec<Vec2>>::default());
        let (room_m, mut misses) = ((size_m - spacing_m).max(Vec2::ZERO), 0);
        for dart in 0.. {
            if spots.len() == count {
                break;
            } else if misses == MAX_MISSES {
                return Err(too_many(count, spots.len(), spacing_m));
            }
            let at = Vec2::from([Draw::Across, Draw::Along].map(|draw| self.draw(draw, dart, [-0.5, 0.5])))
                * room_m;
            let cell = (at / spacing_m).floor().as_ivec2();
            let around =
                (0..9).filter_map(|at| cells.get(&cell.saturating_add(IVec2::new(at % 3, at / 3) - 1)));
            if around.flatten().any(|other| other.distance(at) < spacing_m) {
                misses += 1;
            } else {
                misses = 0;
                cells.entry(cell).or_default().push(at);
                spots.push((placed(at), 0));
            }
        }
        Ok(spots)
    }

    /// Each lane gets its share of the members, with random gaps between them.
    fn fill_lanes(
        &self,
        count: usize,
        lanes: &[f32],
        length_m: impl Fn(f32) -> f32,
        spacing_m: f32,
    ) -> Result<Vec<Spot>, String> {
        let room = |left_m: f32| ((length_m(left_m) / spacing_m) as usize).min(MAX_MEMBERS);
        let total: usize = lanes.iter().map(|&left_m| room(left_m)).sum();
        if total < count {
            return Err(too_many(count, total, spacing_m));
        }
        let (mut spots, mut room_so_far) = (Vec::new(), 0);
        for (lane, &left_m) in lanes.iter().enumerate() {
            room_so_far += room(left_m);
            let own = spots.len()..room_so_far * count / total;
            let slack_m = length_m(left_m) - own.len() as f32 * spacing_m;
            let mut gaps = Vec::from_iter(own.map(|index| self.draw(Draw::Along, index, [0.0, slack_m])));
            gaps.sort_by(f32::total_cmp);
            let start_m = self.draw(Draw::LaneStart, lane, [0.0, length_m(left_m)]);
            spots.extend(gaps.iter().enumerate().map(|(rank, gap_m)| {
                (placed(Vec2::new(left_m, start_m + gap_m + rank as f32 * spacing_m)), lane)
            }));
        }
        Ok(spots)
    }

    fn member(&self, index: usize, (listed, lane): Spot, looks: &[Look]) -> Member {
        let look = (self.draw(Draw::Look, index, [0.0, looks.len() as f32]) as usize).min(looks.len() - 1);
        let faces_any_way = matches!(self.layout, Layout::Area { .. }) && !self.walks();
        let headings_deg = self.heading_deg.unwrap_or([0.0, if faces_any_way { 360.0 } else { 0.0 }]);
        let offsets_s = self.offset_s.unwrap_or([0.0, looks[look].clip.duration_s]);
        let heading_deg = listed.heading_deg.unwrap_or(self.draw(Draw::Heading, index, headings_deg));
        let drawn_scale = self.draw(Draw::Scale, index, self.scale);
        let speed = self.draw(Draw::Speed, if self.walks() { lane } else { index }, self.speed);
        let speed = listed.speed.unwrap_or(speed);
        // Longer legs take fewer steps over the same ground.
        let has_stride = self.walks() && listed.scale.is_none();
        let stride = if has_stride { drawn_scale / self.scale[0].midpoint(self.scale[1]) } else { 1.0 };
        let goes_back = self.is_two_way && listed.position.x > 0.0;
        Member {
            look,
            start: listed.position,
            heading_rad: heading_deg.to_radians() + if goes_back { PI } else { 0.0 },
            scale: listed.scale.unwrap_or(drawn_scale),
            velocity_m_s: self.velocity_m_s * if goes_back { -speed } else { speed },
            rate: speed / stride,
            offset_s: listed.offset_s.unwrap_or(self.draw(Draw::Offset, index, offsets_s)),
        }
    }

    fn draw(&self, draw: Draw, index: usize, [low, high]: [f32; 2]) -> f32 {
        let key = (u64::from(self.seed) << 32 ^ (draw as u64) << 29 ^ index as u64).wrapping_add(1);
        // SplitMix64.
        let bits = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        low + (high - low) * ((bits >> 40) as f32 / (1 << 24) as f32)
    }
}

fn placed(at: Vec2) -> Listed {
    Listed { position: Vec3::new(at.x, 0.0, at.y), ..Listed::default() }
}

/// How far to the left of the middle each lane lies.
fn lanes(width_m: f32, spacing_m: f32, members: usize) -> Vec<f32> {
    let count = ((width_m / spacing_m) as usize).clamp(1, members);
    (0..count).map(|lane| (2.0 * lane as f32 + 1.0 - count as f32) / (2 * count) as f32 * width_m).collect()
}

fn too_many(count: usize, fitting: usize, spacing_m: f32) -> String {
    let fix = match spacing_m > LARGEST_USUAL_MEMBER_M {
        true => "if its model is in centimetres, give it `scale = 0.01`",
        false => "give it more room, or lower `count`, `spacing` or `scale`",
    };
    format!("only {fitting} of its {count} members fit {spacing_m:.2} m apart; {fix}")
}
