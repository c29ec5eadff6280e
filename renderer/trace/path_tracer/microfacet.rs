//! The lobes that materials are made of. `brdf.glsl` and `lobes.glsl` are their twins. Directions are in axes whose third is the normal.

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};

use crate::scene::schlick;
use crate::trace::sampler::{Sampler, cosine_direction};

/// Below this a lamp's highlight is narrower than single precision resolves.
const MIN_ROUGHNESS: f32 = 0.045;
const MIN_SHEEN_ROUGHNESS: f32 = 0.2;
const TABLE_SIDE: usize = 32;

/// The GGX distribution, with height-correlated Smith shadowing.
#[derive(Clone, Copy)]
pub struct Ggx {
    alpha: Vec2,
}

impl Ggx {
    /// `anisotropy` stretches it along the first axis.
    pub fn new(roughness: f32, anisotropy: f32) -> Self {
        let alpha = roughness.max(MIN_ROUGHNESS).powi(2);
        Self { alpha: Vec2::new(alpha + (1.0 - alpha) * anisotropy * anisotropy, alpha) }
    }

    /// That of the round lobe which is most like it.
    pub fn roughness(self) -> f32 {
        (self.alpha.length_squared() / 2.0).powf(0.25)
    }

    /// The BRDF times the cosine, before Fresnel, and the density with which [`Ggx::facet`] mirrors the viewer into the light.
    pub fn evaluate(self, to_viewer: Vec3, to_light: Vec3) -> (f32, f32) {
        let (half, stretch) = ((to_light + to_viewer).normalize_or(Vec3::Z), self.alpha.extend(1.0));
        let distribution =
            (PI * self.alpha.element_product() * (half / stretch).length_squared().powi(2)).recip();
        let ([view, light], cos_light) =
            ([to_viewer, to_light].map(|way| (way * stretch).length()), to_light.z.max(0.0));
        (
            distribution * 0.5 * cos_light / (cos_light * view + to_viewer.z * light),
            distribution / (2.0 * (to_viewer.z + view)),
        )
    }

    /// A visible normal, by the spherical caps of Dupuy and Benyoub (2023).
    pub fn facet(self, to_viewer: Vec3, point: Vec2) -> Vec3 {
        let stretch = self.alpha.extend(1.0);
        let view = (to_viewer * stretch).normalize();
        let z = (1.0 - point.x) * (1.0 + view.z) - view.z;
        let on_cap = (Vec2::from_angle(point.y * TAU) * (1.0 - z * z).max(0.0).sqrt()).extend(z);
        ((on_cap + view) * stretch).normalize_or(Vec3::Z)
    }
}

/// The "Charlie" distribution with Ashikhmin's visibility, times the cosine.
pub fn sheen(roughness: f32, to_viewer: Vec3, to_light: Vec3) -> f32 {
    let (sharpness, sine) = (
        roughness.max(MIN_SHEEN_ROUGHNESS).powi(-2),
        (to_light + to_viewer).normalize_or(Vec3::Z).xy().length(),
    );
    (2.0 + sharpness) * sine.powf(sharpness) / TAU * to_light.z
        / (4.0 * (to_light.z + to_viewer.z - to_light.z * to_viewer.z))
}

/// The share of even light that one bounce off white GGX reflects, and that white sheen does.
pub fn directional_albedos(cos_view: f32, roughness: f32) -> Vec2 {
    static TABLE: LazyLock<Vec<Vec2>> = LazyLock::new(|| {
        const SAMPLES: u32 = 512;
        let entry = |index: usize| {
            let [cos, roughness] = [index % TABLE_SIDE, index / TABLE_SIDE]
                .map(|at| (at as f32 / (TABLE_SIDE - 1) as f32).max(1e-3));
            let (to_viewer, ggx) = (Vec3::new((1.0 - cos * cos).sqrt(), 0.0, cos), Ggx::new(roughness, 0.0));
            let sample = |index: u32| {
                let point = Sampler::new(0, index).pair();
                let (mirrored, density) =
                    ggx.evaluate(to_viewer, (-to_viewer).reflect(ggx.facet(to_viewer, point)));
                let diffuse = cosine_direction(Vec3::Z, point);
                Vec2::new(mirrored / density, sheen(roughness, to_viewer, diffuse) * PI / diffuse.z.max(1e-6))
            };
            ((0..SAMPLES).map(sample).sum::<Vec2>() / SAMPLES as f32).min(Vec2::ONE)
        };
        (0..TABLE_SIDE * TABLE_SIDE).map(entry).collect()
    });
    let at = (Vec2::new(cos_view, roughness) * (TABLE_SIDE - 1) as f32)
        .clamp(Vec2::ZERO, Vec2::splat(TABLE_SIDE as f32 - 1.001));
    let row = |first: usize| TABLE[first].lerp(TABLE[first + 1], at.x.fract());
    let first = at.x as usize + TABLE_SIDE * at.y as usize;
    row(first).lerp(row(first + TABLE_SIDE), at.y.fract())
}

/// What further bounces between the facets multiply a lobe by, whose first reflects `albedo` of white light.
pub fn multiple_scattering(f0: Vec3, albedo: f32) -> Vec3 {
    1.0 + f0 * (albedo.recip() - 1.0)
}

/// The head-on colour with which Schlick's term gives, at this cosine, what a thin film over `fresnel` reflects.
///
/// It is Airy's sum in each channel's band of wavelengths. A band is wide, so a thick film's fringes fade.
pub fn under_film(fresnel: Vec4, film_ior: f32, thickness_nm: f32, cos: f32) -> Vec3 {
    const BANDS_NM: Vec3 = Vec3::new(612.0, 549.0, 465.0);
    const BAND_WIDTH: f32 = 0.05;
    let root = fresnel.truncate().clamp(Vec3::ZERO, Vec3::splat(0.99)).map(f32::sqrt);
    let (base_ior, cos_inside) =
        ((1.0 + root) / (1.0 - root), (1.0 - (1.0 - cos * cos) / film_ior.powi(2)).max(0.0).sqrt());
    let outer = schlick(Vec3::splat(((film_ior - 1.0) / (film_ior + 1.0)).powi(2)).extend(1.0), cos);
    let inner = schlick(((base_ior - film_ior) / (base_ior + film_ior)).powf(2.0).extend(1.0), cos_inside);
    let (phase, echo) =
        (2.0 * TAU * film_ior * thickness_nm * cos_inside / BANDS_NM, (outer * inner).min(Vec3::splat(0.99)));
    let (through, turn) = (
        (1.0 - outer).powf(2.0) * inner / (1.0 - echo),
        echo.map(f32::sqrt) * (film_ior - base_ior).signum(),
    );
    let fringe = |order: f32| {
        (phase * order).map(|phase| 2.0 * phase.cos() * (-0.5 * (BAND_WIDTH * phase).powi(2)).exp())
    };
    let reflected = outer + through + (through - 1.0 + outer) * turn * (fringe(1.0) + turn * fringe(2.0));
    let grazing = (1.0 - cos).powi(5).min(0.999);
    ((reflected - fresnel.w * grazing) / (1.0 - grazing)).clamp(Vec3::ZERO, Vec3::ONE)
}
