//! The light that gets through a slit by bouncing between its sides.

use glam::Vec3;

use super::cell_rays::CellRays;
use super::edges::Opening;
use crate::color::luminance;
use crate::trace::path_tracer::Reflectance;

/// Each side is solved in so many strips.
const STRIPS: usize = 16;
const BOUNCES: usize = 24;
/// Strips would be too wide for a slit that is deeper than this many widths. There the bounces' share falls with the depth.
const MAX_SOLVED_DEPTH: f32 = 8.0;
/// The depth is sought in steps of this ratio, from half the width on.
const DEPTH_STEP: f32 = 1.3;
const DEPTH_STEPS: usize = 20;

/// The opening with its [`Opening::scattering`], if it is a slit.
pub fn with_scattering(rays: &CellRays<'_>, slit: Opening) -> Opening {
    let side_at = |depth: f32| {
        let at = rays.clip(slit.middle, slit.across.cross(slit.along) * (depth * slit.width));
        rays.first_hit(at, at + slit.across * slit.width)
    };
    let inside =
        [0.5, -0.5].into_iter().filter(|_| slit.is_slit()).find_map(|depth| Some((depth, side_at(depth)?)));
    let Some((first, side)) = inside else { return slit };
    let depths = std::iter::successors(Some(first), |depth| Some(depth * DEPTH_STEP)).take(DEPTH_STEPS);
    let depth = depths.take_while(|&depth| side_at(depth).is_some()).last().unwrap_or(first).abs()
        * DEPTH_STEP.sqrt();
    let (scene, seen) = (rays.layers[0].1.scene(), side.sighting);
    let material = &scene.materials[seen.mesh.material(seen.triangle) as usize];
    let albedo = Reflectance::new(scene, material, &seen.mesh.lookup(seen.triangle, seen.weights)).albedo();
    Opening { scattering: scattering(depth, luminance(albedo.min(Vec3::ONE))), ..slit }
}

/// By radiosity in the cross-section of a slit of width 1, with form factors from Hottel's crossed strings.
fn scattering(depth: f32, albedo: f32) -> f32 {
    let (solved, string) = (depth.min(MAX_SOLVED_DEPTH), |along: f32| along.hypot(1.0));
    let step = solved / STRIPS as f32;
    let at = |index: usize| index as f32 * step;
    let to_mouth: [f32; STRIPS] =
        std::array::from_fn(|strip| (step + string(at(strip)) - string(at(strip + 1))) / (2.0 * step));
    let to_strip: [f32; STRIPS] = std::array::from_fn(|apart| {
        (string(at(apart) + step) + string(at(apart) - step) - 2.0 * string(at(apart))) / (2.0 * step)
    });
    let bounce = |last: [f32; STRIPS], _| {
        std::array::from_fn(|own| {
            albedo
                * (to_mouth[own]
                    + (0..STRIPS).map(|other| last[other] * to_strip[own.abs_diff(other)]).sum::<f32>())
        })
    };
    let radiosity = (0..BOUNCES).fold([0.0; STRIPS], bounce);
    let bounced = 2.0
        * step
        * radiosity.iter().zip(to_mouth.iter().rev()).map(|(light, share)| light * share).sum::<f32>();
    1.0 + bounced / (string(solved) - solved) * (solved / depth)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_white_slit_passes_what_a_tube_of_its_shape_passes_of_a_thin_gas() {
        // Clausing's transmission probabilities for a long slit, which is the same problem.
        for (depth, passed) in [(1.0_f32, 0.684), (2.0, 0.542)] {
            let direct = depth.hypot(1.0) - depth;
            assert!(
                (scattering(depth, 1.0) * direct - passed).abs() < 0.005,
                "{}",
                scattering(depth, 1.0) * direct
            );
        }
        assert_eq!(scattering(3.0, 0.0), 1.0);
    }
}
