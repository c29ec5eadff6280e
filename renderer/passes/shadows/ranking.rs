//! Chooses the lamps that get large maps.

use glam::{UVec2, Vec3};

use super::shadowed_light::ShadowedLight;
use crate::gi::Frame;
use crate::passes::geometry::Walls;
use crate::scene::{self, Bounds};

/// Lamps are judged at places along this many rays from the camera.
const RAYS: UVec2 = UVec2::new(8, 5);
/// How far along each ray they lie, on the way to a wall that is known only roughly.
const STOPS: [f32; 2] = [0.4, 0.85];
/// Where no wall is known, a ray ends here at the latest.
const FARTHEST_M: f32 = 30.0;
/// A lamp loses a shelf only to one that matters this many times as much.
const HYSTERESIS: f32 = 2.0;
/// If it is on the screen, the other must also be ahead by all the light of this many places. Weights that
/// are smaller change by chance from frame to frame.
const MIN_GAIN: f32 = 1.0;

/// A lamp's bid for large maps.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    /// At 0 it keeps what it has while there is room, and gets no more.
    pub weight: f32,
    pub faces: u32,
    /// Counted from the shelf with the largest maps.
    pub rank: usize,
}

/// How much each lamp matters on the screen: its shares of all lamps' light at places in view, summed.
/// Only the first `count` may matter.
pub fn weights(
    lamps: &[&ShadowedLight],
    count: usize,
    frame: &Frame,
    walls: &Walls,
    extent: &Bounds,
) -> Vec<f32> {
    let at_peak = |lamp: &ShadowedLight| scene::Light {
        intensity: Vec3::X * lamp.peak_intensity,
        ..lamp.light.clone()
    };
    let in_view: Vec<_> = (lamps[..count].iter().enumerate())
        .filter(|(_, lamp)| lamp.maps.iter().any(|map| !walls.hide(&map.face.bounds)))
        .filter(|(_, lamp)| lamp.aim.casts_shadow && lamp.peak_intensity > 0.0)
        .map(|(index, lamp)| (index, at_peak(lamp)))
        .collect();
    let mut weights = vec![0.0; lamps.len()];
    // A lamp that lights none of the places may still light something between them.
    for (index, light) in &in_view {
        weights[*index] = 1e-3 / (1.0 + light.position.distance_squared(frame.camera));
    }
    for place in places(frame, walls, extent) {
        let point = Bounds { min: place, max: place };
        let lit =
            in_view.iter().filter(|(index, _)| lamps[*index].maps.iter().any(|map| map.face.may_see(&point)));
        let lux: Vec<_> = lit.map(|(index, light)| (*index, light.arriving_at(place).2.x)).collect();
        let total = lux.iter().map(|(_, lux)| lux).sum::<f32>().max(f32::MIN_POSITIVE);
        lux.into_iter().for_each(|(index, lux)| weights[index] += lux / total);
    }
    weights
}

fn places(frame: &Frame, walls: &Walls, extent: &Bounds) -> impl Iterator<Item = Vec3> {
    (0..RAYS.element_product()).flat_map(move |index| {
        let place = (UVec2::new(index % RAYS.x, index / RAYS.x).as_vec2() + 0.5) / RAYS.as_vec2();
        let (origin, ray) = frame.ray_through(place * frame.size.as_vec2());
        let [a, b] = [extent.min, extent.max].map(|corner| (corner - origin) / ray);
        let start_m = a.min(b).max_element().max(0.0);
        let end_m = a
            .max(b)
            .min_element()
            .min(frame.metres_from_clip(walls.depth_at(place)))
            .min(start_m + FARTHEST_M);
        let stops = STOPS.into_iter().filter(move |_| start_m <= end_m);
        stops.map(move |share| origin + ray * (start_m + (end_m - start_m) * share))
    })
}

/// Each claim's new rank, and whether those are final. A rank of `capacities.len()` has room for all.
/// Lamps with about `budget` faces rise, the weightiest first, and those that they displace sink.
pub fn assign(claims: &[Claim], capacities: &[u32], budget: u32) -> (Vec<usize>, bool) {
    let wanted = fill(claims, capacities, |index| claims[index].weight > 0.0);
    let mut rising: Vec<_> = (0..claims.len()).filter(|&index| wanted[index] < claims[index].rank).collect();
    rising.sort_by(|&a, &b| claims[b].weight.total_cmp(&claims[a].weight));
    let mut spent = 0;
    let has_budget = |&&index: &&usize| {
        spent += claims[index].faces;
        spent - claims[index].faces < budget
    };
    let allowed = rising.iter().take_while(has_budget).count();
    if allowed == rising.len() {
        return (wanted, true);
    }
    (fill(claims, capacities, |index| rising[..allowed].contains(&index)), false)
}

fn fill(claims: &[Claim], capacities: &[u32], may_rise: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut ranks = vec![capacities.len(); claims.len()];
    for (rank, mut room) in capacities.iter().copied().enumerate() {
        let is_held = |index: usize| claims[index].rank <= rank;
        let bid = |index: usize| match claims[index].weight {
            weight if weight > 0.0 && is_held(index) => weight * HYSTERESIS + MIN_GAIN,
            weight => weight,
        };
        // A lamp that does not matter is not worth drawing again at a middle size.
        let is_bidding = |&index: &usize| match claims[index].weight > 0.0 {
            true => ranks[index] > rank && (is_held(index) || may_rise(index)),
            false => claims[index].rank == rank,
        };
        let mut bidding: Vec<_> = (0..claims.len()).filter(is_bidding).collect();
        bidding.sort_by(|&a, &b| bid(b).total_cmp(&bid(a)));
        for index in bidding {
            if let Some(left) = room.checked_sub(claims[index].faces) {
                (ranks[index], room) = (rank, left);
            }
        }
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cubes(bids: &[(f32, usize)]) -> Vec<Claim> {
        bids.iter().map(|&(weight, rank)| Claim { weight, faces: 6, rank }).collect()
    }

    #[test]
    fn a_shelf_changes_hands_only_for_a_clear_gain() {
        assert_eq!(assign(&cubes(&[(1.0, 0), (2.9, 1), (0.1, 2)]), &[6, 6], 99), (vec![0, 1, 2], true));
        assert_eq!(assign(&cubes(&[(1.0, 0), (3.1, 1), (0.1, 2)]), &[6, 6], 99), (vec![1, 0, 2], true));
        assert_eq!(assign(&cubes(&[(0.0, 0), (0.0, 2), (0.0, 2)]), &[6, 6], 99), (vec![0, 2, 2], true));
    }

    #[test]
    fn lamps_rise_within_the_budget_and_the_weightiest_first() {
        let claims = cubes(&[(1.0, 2), (3.0, 2), (2.0, 2), (0.0, 0)]);
        assert_eq!(assign(&claims, &[12, 6], 6), (vec![2, 0, 2, 0], false));
        assert_eq!(assign(&claims, &[12, 6], 18), (vec![1, 0, 0, 2], true));
    }
}
