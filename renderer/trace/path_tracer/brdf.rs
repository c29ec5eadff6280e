//! The reflection model that the shaders use too: Lambert plus single-scattering GGX.

use std::f32::consts::{FRAC_1_PI, PI, TAU};

use glam::{Mat3, Vec2, Vec3, Vec4};

use super::Surface;
use crate::color::luminance;
use crate::scene::decals::Coat;
use crate::scene::{DIELECTRIC_F0, Lookup, Material, Scene, Shading};
use crate::trace::sampler::{Sampler, cosine_direction};

/// A bounce strength raises no albedo beyond this.
const MAX_RAISED_ALBEDO: f32 = 0.9;
/// Below this a lamp's highlight is narrower than single precision resolves.
const MIN_ROUGHNESS: f32 = 0.045;
/// A bent normal may face away from the viewer, who is then taken to graze the surface.
const MIN_VIEW_COSINE: f32 = 1e-4;

/// A material's reflection at one point.
#[derive(Clone, Copy)]
pub struct Reflectance {
    diffuse: Vec3,
    specular: Option<Ggx>,
    bounce: f32,
}

#[derive(Clone, Copy)]
struct Ggx {
    /// The colour that it reflects head on, and in `w` the share at a grazing angle.
    fresnel: Vec4,
    alpha: f32,
}

impl Reflectance {
    pub fn new(scene: &Scene, material: &Material, at: &Lookup) -> Self {
        Self::coated(scene, material, at, None)
    }

    fn coated(scene: &Scene, material: &Material, at: &Lookup, coat: Option<&Coat>) -> Self {
        let (textures, bounce) = (&scene.textures, material.bounce);
        let base =
            coat.map_or_else(|| material.base_color_at(textures, at).truncate(), |coat| coat.base_color);
        let kept = base * (1.0 - material.transmission_at(textures, at));
        if scene.shading == Shading::Lambert {
            return Self { diffuse: kept, specular: None, bounce };
        }
        let (metallic, roughness) = coat.map_or_else(
            || material.metallic_roughness_at(textures, at),
            |coat| (coat.metallic, coat.roughness),
        );
        let dielectric = material.fresnel_at(textures, at);
        let fresnel = dielectric.lerp(base.extend(1.0), metallic);
        Self {
            diffuse: kept * (1.0 - metallic) * (1.0 - dielectric.truncate().max_element()),
            specular: (fresnel.w > 0.0).then(|| Ggx { fresnel, alpha: roughness.max(MIN_ROUGHNESS).powi(2) }),
            bounce,
        }
    }

    /// The share of evenly arriving light that bounces on, by both lobes and as the designer has it.
    pub fn albedo(&self) -> Vec3 {
        /// Single-scattering GGX loses this much at alpha 1, and nearly in proportion below that.
        const LOSS: f32 = 0.6;
        // Schlick's term averages 1/21 over a smooth surface, and rough ones hide their grazing facets.
        let specular = |Ggx { fresnel, alpha }| {
            let f0 = fresnel.truncate();
            (f0 + (fresnel.w - f0) * (1.0 - alpha) / 21.0) * (1.0 - LOSS * alpha)
        };
        let albedo = self.diffuse + self.specular.map_or(Vec3::ZERO, specular);
        // A room that bounced all of its light would never stop getting brighter.
        albedo * self.bounce.min((MAX_RAISED_ALBEDO / albedo.max_element()).max(1.0))
    }
}

/// Reflection towards one viewer.
pub struct Brdf {
    reflectance: Reflectance,
    normal: Vec3,
    to_viewer: Vec3,
}

impl Brdf {
    pub fn new(scene: &Scene, surface: &Surface, to_viewer: Vec3) -> Self {
        let normal = surface.receiver.normal;
        let raised = to_viewer + normal * (MIN_VIEW_COSINE - normal.dot(to_viewer)).max(0.0);
        let reflectance =
            Reflectance::coated(scene, surface.material, &surface.lookup, surface.coat.as_ref());
        Self { reflectance, normal, to_viewer: raised.normalize_or(normal) }
    }

    /// A white Lambert surface, whose radiance is irradiance / π.
    pub fn white(normal: Vec3) -> Self {
        Self::lambert(normal, Vec3::ONE)
    }

    pub fn lambert(normal: Vec3, albedo: Vec3) -> Self {
        Self {
            reflectance: Reflectance { diffuse: albedo, specular: None, bounce: 1.0 },
            normal,
            to_viewer: normal,
        }
    }

    pub fn without_diffuse(self) -> Self {
        Self { reflectance: Reflectance { diffuse: Vec3::ZERO, ..self.reflectance }, ..self }
    }

    /// The BRDF times the cosine, and the density per steradian with which [`Brdf::sample`] gives `to_light`.
    pub fn evaluate(&self, to_light: Vec3) -> (Vec3, f32) {
        let cos_light = self.normal.dot(to_light);
        if cos_light <= 0.0 {
            return (Vec3::ZERO, 0.0);
        }
        let lambert = cos_light * FRAC_1_PI;
        let diffuse = self.reflectance.diffuse * lambert;
        let Some(Ggx { fresnel, alpha }) = self.reflectance.specular else { return (diffuse, lambert) };

        let cos_view = self.normal.dot(self.to_viewer).max(MIN_VIEW_COSINE);
        let half = (to_light + self.to_viewer).normalize_or(self.normal);
        let alpha2 = alpha * alpha;
        // The sine comes from a cross product, since 1 − cos² cancels to nothing on polished surfaces.
        let spread = self.normal.cross(half).length_squared() + alpha2 * self.normal.dot(half).powi(2);
        let distribution = alpha2 / (PI * spread * spread);
        let smith = |cos: f32| (cos * cos * (1.0 - alpha2) + alpha2).sqrt();
        let visibility = 0.5 / (cos_light * smith(cos_view) + cos_view * smith(cos_light));
        let specular = schlick(fresnel, half.dot(to_light)) * (distribution * visibility * cos_light);
        let visible_normals = distribution / (2.0 * (cos_view + smith(cos_view)));
        let chance = self.specular_chance(fresnel);
        (diffuse + specular, lambert * (1.0 - chance) + visible_normals * chance)
    }

    /// A direction to look for light in. It may lie below the horizon, where nothing is reflected.
    pub fn sample(&self, sampler: &mut Sampler) -> Vec3 {
        let point = sampler.pair();
        let lobe =
            self.reflectance.specular.filter(|ggx| sampler.number() < self.specular_chance(ggx.fresnel));
        let Some(Ggx { alpha, .. }) = lobe else { return cosine_direction(self.normal, point) };
        // Visible normals, by the spherical caps of Dupuy and Benyoub (2023).
        let (tangent, bitangent) = self.normal.any_orthonormal_pair();
        let world_from_local = Mat3::from_cols(tangent, bitangent, self.normal);
        let stretch = Vec3::new(alpha, alpha, 1.0);
        let view = (world_from_local.transpose() * self.to_viewer * stretch).normalize();
        let z = (1.0 - point.x) * (1.0 + view.z) - view.z;
        let on_cap = (Vec2::from_angle(point.y * TAU) * (1.0 - z * z).max(0.0).sqrt()).extend(z);
        let half = (world_from_local * ((on_cap + view) * stretch)).normalize_or(self.normal);
        (-self.to_viewer).reflect(half)
    }

    fn specular_chance(&self, fresnel: Vec4) -> f32 {
        let specular = luminance(schlick(fresnel, self.normal.dot(self.to_viewer))).max(DIELECTRIC_F0);
        specular / (specular + luminance(self.reflectance.diffuse))
    }
}

pub fn schlick(fresnel: Vec4, cos: f32) -> Vec3 {
    let f0 = fresnel.truncate();
    f0 + (fresnel.w - f0) * (1.0 - cos).max(0.0).powi(5)
}
