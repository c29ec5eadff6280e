use glam::{UVec2, Vec3};

use super::{StrayLight, compare};
use crate::Picture;
use crate::color::luminance;

const SIZE: UVec2 = UVec2::new(48, 32);

fn draw(absolute: bool, pixel: impl Fn(u32, u32) -> Vec3) -> Picture {
    Picture::new(
        SIZE,
        (0..SIZE.element_product()).map(|at| pixel(at % SIZE.x, at / SIZE.x)).collect(),
        absolute,
    )
}

fn radiance(level: impl Fn(u32, u32) -> f32) -> Picture {
    draw(true, |x, y| Vec3::splat(level(x, y)))
}

#[test]
fn a_picture_matches_itself_at_any_size() {
    let pixel = Picture::new(UVec2::ONE, vec![Vec3::ONE], true);
    for picture in [radiance(|x, y| (x * y) as f32), radiance(|_, _| 0.0), pixel] {
        let same = compare(&picture, &picture).unwrap();
        assert_eq!((same.error, same.energy_ratio, same.flip), (0.0, 1.0, 0.0));
        assert_eq!((same.map.size(), same.map.mean()), (picture.size(), Vec3::ZERO));
    }
}

#[test]
fn scores_are_the_same_in_starlight_and_at_noon() {
    let [dim, bright] =
        [1e-4, 1e5].map(|level| compare(&radiance(|_, _| 1.22 * level), &radiance(|_, _| level)).unwrap());
    for scores in [&dim, &bright] {
        // 0.22 over the level plus a tenth of the mean.
        assert!((scores.error - 0.2).abs() < 1e-5, "{}", scores.error);
        assert!((scores.energy_ratio - 1.22).abs() < 1e-5, "{}", scores.energy_ratio);
    }
    assert!(dim.flip > 0.05 && (dim.flip - bright.flip).abs() < 1e-3, "{} and {}", dim.flip, bright.flip);
}

#[test]
fn a_leak_into_the_dark_counts_for_more_than_the_same_light_on_a_bright_wall() {
    let halves = |left, right| radiance(move |x, _| if x < SIZE.x / 2 { left } else { right });
    let truth = halves(100.0, 1.0);
    let [wall, leak] = [halves(102.0, 1.0), halves(100.0, 3.0)].map(|image| compare(&image, &truth).unwrap());
    assert_eq!(wall.energy_ratio, leak.energy_ratio);
    assert!(leak.error > 10.0 * wall.error, "{} and {}", leak.error, wall.error);
}

#[test]
fn the_map_is_black_where_right_and_lightens_with_the_error() {
    let map = compare(&radiance(|x, _| 1.0 + x as f32 / 80.0), &radiance(|_, _| 1.0)).unwrap().map;
    assert_eq!(map.at(0, 0), Vec3::ZERO);
    assert!(map.at(SIZE.x - 1, 0).abs_diff_eq(Vec3::ONE, 1e-5));
    assert!((0..SIZE.x).map(|x| luminance(map.at(x, 0))).is_sorted());
}

#[test]
fn any_light_is_wholly_wrong_where_the_truth_is_black() {
    let black = radiance(|_, _| 0.0);
    let scores = compare(&radiance(|x, y| if (x, y) == (5, 3) { 6.0 } else { 0.0 }), &black).unwrap();
    assert_eq!((scores.error, scores.energy_ratio), (1.0, f32::INFINITY));
    assert_eq!(
        scores.stray_light,
        Some(StrayLight { mean: 1.0 / 256.0, peak: 6.0, pixel: UVec2::new(5, 3) })
    );
    assert!(scores.map.at(5, 3).abs_diff_eq(Vec3::ONE, 1e-5) && scores.map.at(6, 3) == Vec3::ZERO);
    assert_eq!(compare(&black, &black).unwrap().stray_light, None);
}

#[test]
fn flip_spans_its_range_on_flat_colours() {
    let flip = |a: Vec3, b: Vec3| compare(&draw(false, |_, _| a), &draw(false, |_, _| b)).unwrap().flip;
    // Green and blue define the largest difference, 203.3. Black and white are 100 apart, which
    // gives 0.95 + 0.05 × ((100 / 203.3)^0.7 - 0.4) / 0.6.
    assert!((flip(Vec3::Y, Vec3::Z) - 1.0).abs() < 1e-3);
    assert!((flip(Vec3::ZERO, Vec3::ONE) - 0.9674).abs() < 1e-3);
}

#[test]
fn flip_forgives_fine_noise_more_than_blotches() {
    let truth = radiance(|_, _| 1.0);
    let [fine, coarse] = [1, 8].map(|side| {
        compare(&radiance(|x, y| [0.8, 1.2][((x / side + y / side) % 2) as usize]), &truth).unwrap()
    });
    assert!((fine.error - coarse.error).abs() < 1e-6);
    assert!(coarse.flip > 2.0 * fine.flip, "{} and {}", coarse.flip, fine.flip);
}

#[test]
fn other_sizes_and_broken_pixels_are_refused() {
    let good = radiance(|_, _| 1.0);
    let refusal = |image, truth| compare(image, truth).unwrap_err().to_string();
    let small = Picture::new(UVec2::new(2, 1), vec![Vec3::ONE; 2], true);
    assert!(refusal(&small, &good).contains("is 2x1 but the reference is 48x32"));
    let broken = radiance(|x, y| if (x, y) == (5, 3) { f32::NAN } else { 1.0 });
    assert!(
        refusal(&broken, &good).contains("image has a pixel that is NaN or infinite, at column 5 of row 3")
    );
    assert!(refusal(&good, &broken).contains("reference has a pixel"));
}
