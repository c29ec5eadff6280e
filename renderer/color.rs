//! Colour encodings. All colours are linear Rec. 709 unless a name says otherwise.

use glam::Vec3;

/// What Blender's glTF exporter makes of the watts of its lamps.
pub const LUMENS_PER_WATT: f32 = 683.0;

pub fn luminance(color: Vec3) -> f32 {
    color.dot(Vec3::new(0.2126, 0.7152, 0.0722))
}

/// Whether any channel is off that of `from` by more than a share of it.
pub fn differs(color: Vec3, from: Vec3, share: f32) -> bool {
    (color - from).abs().cmpgt(from * share).any()
}

pub fn linear_from_srgb(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

pub fn srgb_from_linear(value: f32) -> f32 {
    if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}

/// Exposure goes by the pixels between these shares, from dark to bright. The darkest are left out
/// so that shade stays shade, and the brightest so that lamps may burn out.
pub const METERED_FROM: f32 = 0.5;
pub const METERED_TO: f32 = 0.98;
/// The exposed level that a display shows as it is.
pub const FILM_GREY: f32 = 0.18;
/// The slope of the curve in the shadows, on a log-log plot.
pub const FILM_CONTRAST: f32 = 1.3;
/// The share of luminance in each channel, which lets very bright colours go to white as they do on film.
pub const FILM_CROSSTALK: f32 = 0.08;

/// Maps exposed light to the 0..1 of a display with a sigmoid. `tonemap.comp` has its twin.
pub fn filmic(color: Vec3) -> Vec3 {
    let color = color.clamp(Vec3::ZERO, Vec3::splat(1e9));
    let mixed = (color.lerp(Vec3::splat(luminance(color)), FILM_CROSSTALK) / FILM_GREY).powf(FILM_CONTRAST);
    mixed / (mixed + (1.0 / FILM_GREY - 1.0))
}

/// Packs three 8-bit mantissas under a shared 8-bit exponent, rounding to nearest.
///
/// It spans starlight to the sun with no pre-exposure. `packRgbe` in `packing.glsl` is its twin.
pub fn pack_rgbe(color: Vec3) -> u32 {
    let color = color.clamp(Vec3::ZERO, Vec3::splat(1e30));
    // Half a step is added first, so that the largest mantissa cannot round up to 256.
    let exponent = ((color.max_element() * (1.0 + 1.0 / 500.0)).to_bits() >> 23).max(8);
    let mantissas = (color * f32::from_bits((261 - exponent) << 23) + 0.5).as_uvec3();
    mantissas.x | mantissas.y << 8 | mantissas.z << 16 | exponent << 24
}

pub fn unpack_rgbe(packed: u32) -> Vec3 {
    let [r, g, b, exponent] = packed.to_le_bytes();
    Vec3::new(r.into(), g.into(), b.into()) * f32::from_bits((u32::from(exponent).max(8) - 7) << 23)
}

/// The colour of a black body, with a luminance of 1. The eye's response is the fit of Wyman, Sloan and Shirley (2013).
pub fn black_body(kelvins: f32) -> Vec3 {
    /// Planck's second constant, in nanometres times kelvins.
    const C2: f64 = 1.438_777e7;
    let response = |nm: f64| {
        let lobe = |peak: f64, below: f64, above: f64| {
            (-0.5 * ((nm - peak) / if nm < peak { below } else { above }).powi(2)).exp()
        };
        glam::DVec3::new(
            1.056 * lobe(599.8, 37.9, 31.0) + 0.362 * lobe(442.0, 16.0, 26.7)
                - 0.065 * lobe(501.1, 20.4, 26.2),
            0.821 * lobe(568.8, 46.9, 40.5) + 0.286 * lobe(530.9, 16.3, 31.1),
            1.217 * lobe(437.0, 11.8, 36.0) + 0.681 * lobe(459.0, 26.0, 13.8),
        ) / (nm.powi(5) * (C2 / (nm * f64::from(kelvins.clamp(500.0, 1e6)))).exp_m1())
    };
    let xyz: glam::DVec3 = (380..=780).step_by(5).map(|nm| response(nm.into())).sum();
    let rows = [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]];
    let color = Vec3::from(rows.map(|row| (glam::DVec3::from(row).dot(xyz) / xyz.y).max(0.0) as f32));
    color / luminance(color)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rgbe_keeps_every_magnitude_within_half_a_step() {
        for step in -2000..3000 {
            let color = Vec3::new(1.0, 0.37, 0.02) * 1.0071_f32.powi(step);
            let error = (unpack_rgbe(pack_rgbe(color)) - color).abs().max_element();
            assert!(error <= color.x / 254.0, "{color} is off by {error}");
        }
        assert_eq!(unpack_rgbe(pack_rgbe(Vec3::ZERO)), Vec3::ZERO);
        assert_eq!(unpack_rgbe(0), Vec3::ZERO);
    }
}
