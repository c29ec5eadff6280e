//! Measures with exact rays what passes one link.

use glam::{IVec3, Vec2, Vec3};

use super::cell_rays::{CellRays, Struck, centre_of, is_in_margin};
use super::draft::APERTURE_BINS;
use super::edge_grid::EdgeGrid;
use super::edges::Opening;
use super::link_direction;
use crate::gpu::shader_declarations;
use crate::trace::sampler::Sampler;

/// A ray is followed until it has left the edges behind, but through no more cells along any axis than this.
pub const RUN_CELLS: i32 = 3;
/// Along each axis across a link, half of all rays have a smaller sine than this. It divides the bins.
pub const MEDIAN_SINE: f32 = 0.404;
/// Rays from a cell with edges start on a square this wide around its centre, and not on its face.
const INNER_SQUARE_CELLS: f32 = 0.3;

shader_declarations!(const RUN_CELLS, MEDIAN_SINE;);

/// The rays of one bin.
#[derive(Default)]
pub struct Measured<'a> {
    pub open: f32,
    pub jump: IVec3,
    /// What the panes on that jump take.
    pub absorbed: Vec3,
    /// Some of those that were stopped.
    pub hits: Vec<Struck<'a>>,
}

pub struct LinkRays<'a> {
    pub rays: &'a CellRays<'a>,
    pub edges: &'a EdgeGrid,
    pub cell: IVec3,
    pub link: u32,
    pub seed: u32,
    /// Whether a surface may lie between the cell's centre and its faces.
    pub is_near_surface: bool,
    /// For each bin.
    pub max_hits: usize,
}

/// The square on which rays start: its middle, and its two sides.
struct Square(Vec3, [Vec3; 2]);

/// The places on a square from which parallel rays pass through a slit: `slope · place` lies within `middle ± half`.
struct Strip {
    slope: Vec2,
    middle: f32,
    half: f32,
}

impl Strip {
    fn new(Square(origin, sides): &Square, slit: &Opening, direction: Vec3) -> Self {
        let normal = slit.along.cross(direction);
        let slope = Vec2::from(sides.map(|side| side.dot(normal)));
        let scale = slope.abs().max_element().max(1e-9).recip();
        let half = slit.width / 2.0 * slit.across.dot(normal).abs();
        Self { slope: slope * scale, middle: (slit.middle - origin).dot(normal) * scale, half: half * scale }
    }

    /// Moves a place into it along its steeper axis. It may then be off the square.
    fn aim(&self, mut place: Vec2) -> Vec2 {
        let axis = self.slope.abs().max_position();
        let wanted = self.middle + 2.0 * self.half * place[axis];
        place[axis] += (wanted - self.slope.dot(place)) * self.slope[axis];
        place
    }

    /// How much likelier an aimed ray starts at a place than one that is not aimed.
    fn density_at(&self, place: Vec2) -> f32 {
        if (self.slope.dot(place) - self.middle).abs() <= self.half { 0.5 / self.half } else { 0.0 }
    }
}

impl<'a> LinkRays<'a> {
    /// Each bin gets `spread` rays from anywhere, and `aimed` more for each slit. They are weighed by the balance heuristic.
    pub fn measure(
        &self,
        spread: u32,
        slits: &[Opening],
        aimed: u32,
    ) -> [Measured<'a>; APERTURE_BINS as usize] {
        let Self { rays, edges, cell, link, seed, .. } = *self;
        let [forward, u, v] =
            [link, (link / 2 + 1) % 3 * 2, (link / 2 + 2) % 3 * 2].map(|link| link_direction(link).as_vec3());
        let square = match edges.has_edge(cell) {
            true => Square(centre_of(cell), [u, v].map(|side| side * INNER_SQUARE_CELLS)),
            false => Square(centre_of(cell) + 0.5 * forward, [u, v]),
        };
        let mut passages = Vec::new();
        std::array::from_fn(|bin| {
            let (mut open, mut hits) = (0.0, Vec::new());
            passages.clear();
            let aimed_at = slits.iter().zip(1..).flat_map(|(slit, stream)| {
                (0..aimed).map(move |at| (Some(slit), stream, bin as u32 * aimed + at))
            });
            for (slit, stream, index) in
                (0..spread).map(|at| (None, 0_u32, bin as u32 * spread + at)).chain(aimed_at)
            {
                let mut sampler = Sampler::new(seed ^ stream << 24, index);
                let (place, aside) = (sampler.pair() - 0.5, sines_in(bin, &mut sampler));
                let direction = u * aside.x + v * aside.y + forward * (1.0 - aside.length_squared()).sqrt();
                let place = slit.map_or(place, |slit| Strip::new(&square, slit, direction).aim(place));
                if place.abs().max_element() > 0.5 {
                    continue;
                }
                let wants_hit = hits.len() < if slit.is_none() { self.max_hits } else { 1 };
                let (mut density, mut scattering) = (0.0, 1.0_f32);
                for slit in slits {
                    let own = Strip::new(&square, slit, direction).density_at(place);
                    (density, scattering) =
                        (density + own, scattering.max(if own > 0.0 { slit.scattering } else { 1.0 }));
                }
                let start =
                    match self.start(square.0 + square.1[0] * place.x + square.1[1] * place.y, direction) {
                        Ok(start) => start,
                        Err(wall) => {
                            hits.extend(wants_hit.then_some(wall));
                            continue;
                        }
                    };
                // A bin has one jump. Rays beside a slit go on to its wall, so that they do not take it from those that pass.
                let is_beside_slit = !slits.is_empty() && density == 0.0;
                let end = run_end(cell, start, direction, |cell| is_beside_slit || edges.has_edge(cell));
                let is_blocked = if wants_hit {
                    rays.first_hit(start, end).inspect(|hit| hits.push(*hit)).is_some()
                } else {
                    !rays.is_clear(start, end)
                };
                if !is_blocked {
                    open += scattering / (spread as f32 + aimed as f32 * density);
                    passages.push((start, end, direction));
                }
            }
            match (self.jump(&passages), hits.is_empty()) {
                (Some((jump, absorbed)), true) => Measured { open: 1.0, jump, absorbed, hits },
                (Some((jump, absorbed)), false) => Measured { open: open.min(0.99), jump, absorbed, hits },
                (None, true) => {
                    Measured { hits: Vec::from_iter(self.detour(&passages)), ..Measured::default() }
                }
                (None, false) => Measured { hits, ..Measured::default() },
            }
        })
    }

    /// A surface may lie between a cell's centre and a point. If it has no edge, a ray that is behind it has either been
    /// stopped by it or starts on it.
    fn start(&self, point: Vec3, direction: Vec3) -> Result<Vec3, Struck<'a>> {
        let (centre, is_inner) = (centre_of(self.cell), self.edges.has_edge(self.cell));
        match (is_inner || self.is_near_surface).then(|| self.rays.first_hit(centre, point)).flatten() {
            None => Ok(point),
            Some(_) if is_inner => Ok(centre),
            Some(wall) if wall.normal.dot(direction) < 0.0 => Err(wall),
            Some(wall) => Ok(wall.position),
        }
    }

    /// One chain of free lines is what lets a cone jump, so it is checked from centre to centre.
    fn jump(&self, passages: &[(Vec3, Vec3, Vec3)]) -> Option<(IVec3, Vec3)> {
        let is_checked = self.is_near_surface || self.edges.has_edge(self.cell);
        passages.iter().find_map(|&(start, end, direction)| {
            let landing = self.rays.visible_cell(end, end.floor().as_ivec3())?;
            let jump = (landing - self.cell) * direction.signum().as_ivec3();
            (jump.max_element() > 0 && (is_checked || self.rays.is_clear(centre_of(self.cell), start)))
                .then(|| (jump, 1.0 - self.tint([centre_of(self.cell), start, end, centre_of(landing)])))
        })
    }

    /// A chain that crosses a pane and comes back has not passed it.
    fn tint(&self, chain: [Vec3; 4]) -> Vec3 {
        let tints = chain.windows(2).map(|ends| self.rays.tint(ends[0], ends[1]));
        tints.fold(Vec3::ONE, |sum, tint| {
            if sum == Vec3::ONE {
                tint
            } else if tint == Vec3::ONE {
                sum
            } else {
                Vec3::ONE
            }
        })
    }

    /// What has kept rays that are free from being such a chain.
    fn detour(&self, passages: &[(Vec3, Vec3, Vec3)]) -> Option<Struck<'a>> {
        passages.iter().find_map(|&(start, end, _)| {
            let before = self.rays.first_hit(centre_of(self.cell), start);
            before.or_else(|| self.rays.first_hit(end, centre_of(end.floor().as_ivec3())))
        })
    }
}

/// The middle of a ray's way through the first cell after `first` in which it need not go on, or through the last in reach.
pub fn run_end(first: IVec3, start: Vec3, direction: Vec3, goes_on: impl Fn(IVec3) -> bool) -> Vec3 {
    let (signs, per_run) = (direction.signum(), direction.abs().max(Vec3::splat(1e-9)).recip());
    let mut exits = ((centre_of(first) - start) * signs + 0.5) * per_run;
    let (mut cell, mut entry) = (first, 0.0);
    loop {
        let (axis, exit) = (exits.min_position(), exits.min_element());
        let next = cell + IVec3::AXES[axis] * signs.as_ivec3();
        let is_last = (next - first)[axis].abs() > RUN_CELLS || !is_in_margin(next);
        if is_last || cell != first && !goes_on(cell) {
            return start + direction * (entry + exit) / 2.0;
        }
        (cell, entry) = (next, exit);
        exits[axis] += per_run[axis];
    }
}

/// The sines across a link of a direction in a bin, with the density of the rays that cross its face.
/// `binOf` in `aperture.glsl` is its inverse.
fn sines_in(bin: usize, sampler: &mut Sampler) -> Vec2 {
    let bits = |first: usize| Vec2::new((bin >> first & 1) as f32, (bin >> (first + 1) & 1) as f32);
    let (low, signs) = (bits(2) * MEDIAN_SINE, 1.0 - 2.0 * bits(0));
    let size = Vec2::splat(MEDIAN_SINE) + bits(2) * (1.0 - 2.0 * MEDIAN_SINE);
    loop {
        let sines = low + size * sampler.pair();
        if sines.length_squared() < 0.9999 {
            return sines * signs;
        }
    }
}
