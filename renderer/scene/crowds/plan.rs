//! Turns the description of a crowd into its members.
//!
//! Walkers keep to lanes, and all in a lane have one speed. So those who start apart stay apart.

use std::f32::consts::PI;

use glam::{IVec2, UVec2, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::walk::{Route, WalkPath};
use super::{Look, MAX_MEMBERS, MAX_USUAL_MEMBER_M, Member};
use crate::noise::Random;
use crate::schema::{Values, declare, usual};

/// Scattering gives up after this many places in a row that were taken.
const MAX_MISSES: u32 = 2000;

/// A crowd's own coordinates have 32 bits, which is 1 mm at this distance.
pub const CROWD_POINT: Values = Values::Numbers(&Values::Number(-1e4..=1e4), &[3], usual::THREE);

declare! {
    /// A member of a crowd that is placed by hand. What it lacks is drawn from the plan's ranges.
    #[derive(Copy)]
    pub struct ListedMember {
        /// In the crowd's coordinates.
        "position" position: Vec3, CROWD_POINT, absence: Required;
        /// In place of the crowd's.
        "heading" heading_deg: Option<f32>, ANGLE;
        /// Likewise.
        "scale" scale: Option<f32>, Number(1e-6..=1e6);
        /// Likewise.
        "speed" speed: Option<f32>, GAIN;
        /// Likewise.
        "offset" offset_s: Option<f32>, Number(-MAX_TIME_S..=MAX_TIME_S);
    }
}

/// Where the members are, in the crowd's coordinates. Sizes are along X and Z, around the origin.
#[derive(Clone, Debug)]
pub enum CrowdLayout {
    /// One by one.
    Listed {
        /// All of them.
        members: Vec<ListedMember>,
        /// If they walk, they wrap around after this.
        length_m: f32,
    },
    /// Scattered over a rectangle.
    Area {
        /// Of members.
        count: usize,
        /// Of the rectangle.
        size_m: Vec2,
    },
    /// In columns and rows.
    Grid(UVec2),
    /// Along a closed loop with rounded corners.
    Route {
        /// Of members.
        count: usize,
        /// Three or more.
        waypoints: Vec<Vec3>,
        /// It is filled with lanes.
        width_m: f32,
    },
}

declare! {
    /// Describes the members of a crowd. Each pair is a range that they draw from evenly.
    pub struct CrowdPlan {
        /// The least distance between two members, and the width of a lane.
        "spacing" spacing_m: Option<f32>, Number(0.0..=1000.0), absence: Means("so that none can touch");
        /// Along the route, or else along +Z.
        "velocity" velocity_m_s: f32, Number(0.0..=1000.0), absence: Means("0, or 1.3 on a route");
        /// Whether the lanes on the left go the other way.
        "two_way" is_two_way: bool = false, Switch;
        /// Anticlockwise from +Z, or from the way that a member walks.
        "heading" heading_deg: Option<[f32; 2]>, Span(-3600.0..=3600.0),
            absence: Means("0, or any if scattered and standing");
        /// Larger walkers take slower steps, so that their feet keep to the ground.
        "scale" scale: [f32; 2] = [1.0; 2], Span(1e-6..=1e6);
        /// Multiplies the velocity and the pace of the animation. All in a lane share one, so they never collide.
        "speed" speed: [f32; 2] = [1.0; 2], Span(0.0..=100.0);
        /// A member shows its animation at time × `speed` + `offset`.
        "offset" offset_s: Option<[f32; 2]>, Span(-MAX_TIME_S..=MAX_TIME_S), absence: Means("anywhere in the loop");
        /// Another gives another crowd.
        "seed" seed: u32 = 0, SEED;
        /// How many pixels a level of detail may stray by. 0 draws every triangle.
        "simplify" simplify_px: f32 = 1.0, Number(0.0..=100.0);
    } also {
        /// Where they are.
        layout: CrowdLayout = CrowdLayout::Grid(UVec2::ONE);
    }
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
type Spot = (ListedMember, usize);

impl CrowdPlan {
    /// Members who stand, each at its own moment of the animation.
    pub fn new(layout: CrowdLayout) -> Self {
        Self { layout, ..Self::default() }
    }

    pub(super) fn place_members(&self, looks: &[Look]) -> Result<(WalkPath, Vec<Member>), String> {
        let count = match &self.layout {
            CrowdLayout::Listed { members, .. } => members.len() as u64,
            CrowdLayout::Area { count, .. } | CrowdLayout::Route { count, .. } => *count as u64,
            CrowdLayout::Grid(sides) => sides.as_u64vec2().element_product(),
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

    fn spots(&self, spacing_m: f32) -> Result<(WalkPath, Vec<Spot>), String> {
        let straight =
            |length_m: f32| if self.walks() { WalkPath::Wrapping(length_m) } else { WalkPath::Standing };
        Ok(match self.layout {
            CrowdLayout::Listed { ref members, length_m } => {
                (straight(length_m), members.iter().copied().zip(0..).collect())
            }
            CrowdLayout::Grid(sides) => {
                let spot = |index: u32| {
                    let cell = UVec2::new(index % sides.x, index / sides.x);
                    let at = (cell.as_vec2() + 0.5 - sides.as_vec2() / 2.0) * spacing_m;
                    (placed(at), cell.x as usize)
                };
                (straight(sides.y as f32 * spacing_m), (0..sides.element_product()).map(spot).collect())
            }
            CrowdLayout::Area { count, size_m } if self.walks() => {
                let lanes = lanes(size_m.x, spacing_m, count);
                (straight(size_m.y), self.fill_lanes(count, &lanes, |_| size_m.y, spacing_m)?)
            }
            CrowdLayout::Area { count, size_m } => {
                (WalkPath::Standing, self.scatter(count, size_m, spacing_m)?)
            }
            CrowdLayout::Route { count, ref waypoints, width_m } => {
                let lanes = lanes(width_m, spacing_m, count);
                let route = Route::new(waypoints, lanes[0].abs())?;
                let spots = self.fill_lanes(count, &lanes, |left_m| route.length_m(left_m), spacing_m)?;
                (WalkPath::Route(route), spots)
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
        let faces_any_way = matches!(self.layout, CrowdLayout::Area { .. }) && !self.walks();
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
        Random::at(u64::from(self.seed) << 32 ^ (draw as u64) << 29 ^ index as u64).between(low, high)
    }
}

fn placed(at: Vec2) -> ListedMember {
    ListedMember { position: Vec3::new(at.x, 0.0, at.y), ..ListedMember::default() }
}

/// How far to the left of the middle each lane lies.
fn lanes(width_m: f32, spacing_m: f32, members: usize) -> Vec<f32> {
    let count = ((width_m / spacing_m) as usize).clamp(1, members);
    (0..count).map(|lane| (2.0 * lane as f32 + 1.0 - count as f32) / (2 * count) as f32 * width_m).collect()
}

fn too_many(count: usize, fitting: usize, spacing_m: f32) -> String {
    let fix = match spacing_m > MAX_USUAL_MEMBER_M {
        true => "if its model is in centimetres, give it `scale = 0.01`",
        false => "give it more room, or lower `count`, `spacing` or `scale`",
    };
    format!("only {fitting} of its {count} members fit {spacing_m:.2} m apart; {fix}")
}
