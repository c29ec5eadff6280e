//! The reflection model that the shaders use too: Lambert and GGX, under any sheen and clearcoat.

use std::f32::consts::FRAC_1_PI;

use glam::{Mat3, Vec3, Vec4};

use super::Surface;
use super::microfacet::{self, Ggx, directional_albedos, multiple_scattering, under_film};
use crate::color::luminance;
use crate::scene::decals::Coat;
use crate::scene::{DIELECTRIC_F0, Lobes, Lookup, Material, Scene, Shading, schlick};
use crate::trace::sampler::{Sampler, cosine_direction};

/// A bounce strength raises no albedo beyond this.
const MAX_RAISED_ALBEDO: f32 = 0.9;
/// A bent normal may face away from the viewer, who is then taken to graze the surface.
const MIN_VIEW_COSINE: f32 = 1e-4;
const CLEARCOAT_FRESNEL: Vec4 = Vec4::new(DIELECTRIC_F0, DIELECTRIC_F0, DIELECTRIC_F0, 1.0);

/// What a material does with light at one point.
#[derive(Clone, Copy, Default)]
pub struct Reflectance {
    diffuse: Vec3,
    /// The share that scatters out of the other side.
    pub transmitted: Vec3,
    /// The colour that it reflects head on, and in `w` the share at a grazing angle. With 0 there it has no specular lobe.
    fresnel: Vec4,
    roughness: f32,
    bounce: f32,
}

impl Reflectance {
    pub fn new(scene: &Scene, material: &Material, at: &Lookup) -> Self {
        Self::coated(scene, material, at, None, |fresnel| fresnel)
    }

    /// `film` changes the Fresnel term of a metal, and that of a non-metal.
    fn coated(
        scene: &Scene,
        material: &Material,
        at: &Lookup,
        coat: Option<&Coat>,
        film: impl Fn(Vec4) -> Vec4,
    ) -> Self {
        let (textures, bounce) = (&scene.textures, material.bounce);
        let base =
            coat.map_or_else(|| material.base_color_at(textures, at).truncate(), |coat| coat.base_color);
        let (kept, (share, color)) =
            (1.0 - material.transmission_at(textures, at), material.diffuse_transmission_at(textures, at));
        let (diffuse, transmitted) = (base * (kept * (1.0 - share)), color * (kept * share));
        if scene.shading == Shading::Lambert {
            return Self { diffuse, transmitted, bounce, ..Self::default() };
        }
        let (metallic, roughness) = coat.map_or_else(
            || material.metallic_roughness_at(textures, at),
            |coat| (coat.metallic, coat.roughness),
        );
        let dielectric = film(material.fresnel_at(textures, at));
        let (fresnel, below) = (
            dielectric.lerp(film(base.extend(1.0)), metallic),
            (1.0 - metallic) * (1.0 - dielectric.truncate().max_element()),
        );
        Self { diffuse: diffuse * below, transmitted: transmitted * below, fresnel, roughness, bounce }
    }

    /// The share of evenly arriving light that bounces back, by both lobes and as the designer has it.
    pub fn albedo(&self) -> Vec3 {
        /// One bounce off GGX loses this much at alpha 1, and nearly in proportion below that.
        const LOSS: f32 = 0.6;
        let (f0, alpha) = (self.fresnel.truncate(), self.roughness.powi(2));
        // Schlick's term averages 1/21 over a smooth surface, and rough ones hide their grazing facets.
        let (mean, once) = (f0 + (self.fresnel.w - f0) * (1.0 - alpha) / 21.0, 1.0 - LOSS * alpha);
        let albedo = self.diffuse + mean * once * multiple_scattering(f0, once);
        // A room that bounced all of its light would never stop getting brighter.
        albedo * self.bounce.min((MAX_RAISED_ALBEDO / albedo.max_element()).max(1.0))
    }

    /// Decides at random whether a path goes on from the other side, and weighs its `throughput` to match.
    pub fn picks_behind(&self, throughput: &mut Vec3, sampler: &mut Sampler) -> bool {
        if self.transmitted == Vec3::ZERO {
            return false;
        }
        let chance = luminance(self.transmitted) / luminance(self.transmitted + self.albedo());
        let is_behind = sampler.number() < chance;
        *throughput /= if is_behind { chance } else { 1.0 - chance };
        is_behind
    }
}

/// Reflection towards one viewer.
#[derive(Clone, Copy)]
pub struct Brdf {
    pub reflectance: Reflectance,
    /// The third is the normal, and the first runs along the highlight.
    axes: Mat3,
    smooth_normal: Vec3,
    to_viewer: Vec3,
    ggx: Ggx,
    /// What multiplies that lobe.
    gain: Vec3,
    lobes: Lobes,
    /// What the clearcoat reflects, and what it and the sheen leave to the base.
    coat_share: f32,
    base_share: f32,
}

impl Brdf {
    pub fn new(scene: &Scene, surface: &Surface, to_viewer: Vec3) -> Self {
        let Surface { material, ref lookup, grain, smooth_normal, .. } = *surface;
        let raised = |normal: Vec3| {
            (to_viewer + normal * (MIN_VIEW_COSINE - normal.dot(to_viewer)).max(0.0)).normalize_or(normal)
        };
        let (normal, is_plain) = (
            surface.receiver.normal,
            scene.shading == Shading::Lambert || material.lobes == Lobes::default(),
        );
        let lobes = if is_plain { Lobes::default() } else { material.lobes_at(&scene.textures, lookup) };
        let cos_view = normal.dot(raised(normal)).clamp(MIN_VIEW_COSINE, 1.0);
        let film = |fresnel: Vec4| match lobes.iridescence > 0.0 {
            true => fresnel.lerp(
                under_film(fresnel, lobes.film_ior, lobes.film_nm.x, cos_view).extend(fresnel.w),
                lobes.iridescence,
            ),
            false => fresnel,
        };
        let reflectance = Reflectance::coated(scene, material, lookup, surface.coat.as_ref(), film);
        let plain = Self { reflectance, smooth_normal, to_viewer: raised(normal), ..Self::white(normal) };
        if scene.shading == Shading::Lambert {
            return plain;
        }
        let ggx = Ggx::new(reflectance.roughness, grain.length());
        let gain = multiple_scattering(
            reflectance.fresnel.truncate(),
            directional_albedos(cos_view, ggx.roughness()).x,
        );
        if is_plain {
            return Self { ggx, gain, ..plain };
        }
        let along = grain.reject_from_normalized(normal).normalize_or(plain.axes.x_axis);
        let coat_share =
            lobes.clearcoat * schlick(CLEARCOAT_FRESNEL, smooth_normal.dot(raised(smooth_normal))).x;
        let base_share = (1.0 - coat_share)
            * (1.0 - lobes.sheen.max_element() * directional_albedos(cos_view, lobes.sheen_roughness).y);
        Self {
            axes: Mat3::from_cols(along, normal.cross(along), normal),
            ggx,
            gain,
            lobes,
            coat_share,
            base_share,
            ..plain
        }
    }

    /// A white Lambert surface, whose radiance is irradiance / π.
    pub fn white(normal: Vec3) -> Self {
        Self::lambert(normal, Vec3::ONE)
    }

    pub fn lambert(normal: Vec3, albedo: Vec3) -> Self {
        Self {
            reflectance: Reflectance { diffuse: albedo, bounce: 1.0, ..Reflectance::default() },
            axes: axes_around(normal),
            smooth_normal: normal,
            to_viewer: normal,
            ggx: Ggx::new(1.0, 0.0),
            gain: Vec3::ONE,
            lobes: Lobes::default(),
            coat_share: 0.0,
            base_share: 1.0,
        }
    }

    /// What sends the other side's light to the same viewer.
    pub fn behind(&self) -> Self {
        Self::lambert(-self.smooth_normal, self.reflectance.transmitted)
    }

    pub fn without_diffuse(self) -> Self {
        Self { reflectance: Reflectance { diffuse: Vec3::ZERO, ..self.reflectance }, ..self }
    }

    /// The BRDF times the cosine, and the density per steradian with which [`Brdf::sample`] gives `to_light`.
    pub fn evaluate(&self, to_light: Vec3) -> (Vec3, f32) {
        let lambert = self.axes.z_axis.dot(to_light) * FRAC_1_PI;
        if lambert <= 0.0 {
            return (Vec3::ZERO, 0.0);
        }
        let (Reflectance { diffuse, fresnel, .. }, Lobes { sheen, sheen_roughness, .. }) =
            (self.reflectance, self.lobes);
        if fresnel.w == 0.0 && !self.lobes.has_any() {
            return (diffuse * lambert, lambert);
        }
        let ([view, light], [glossy_chance, coat_chance]) =
            (self.in_axes(self.axes, to_light), self.chances());
        let (glossy, glossy_density) = self.ggx.evaluate(view, light);
        let cos_half = (light + view).normalize_or(Vec3::Z).dot(light);
        let mut sum = (diffuse * lambert + schlick(fresnel, cos_half) * self.gain * glossy) * self.base_share;
        let mut density = lambert * (1.0 - glossy_chance - coat_chance) + glossy_density * glossy_chance;
        if sheen != Vec3::ZERO {
            sum += sheen * (microfacet::sheen(sheen_roughness, view, light) * (1.0 - self.coat_share));
        }
        if self.coat_share > 0.0 {
            let [view, light] = self.in_axes(axes_around(self.smooth_normal), to_light);
            let (coat, coat_density) = Ggx::new(self.lobes.clearcoat_roughness, 0.0).evaluate(view, light);
            (sum, density) = (sum + coat * self.coat_share, density + coat_density * coat_chance);
        }
        (sum, density)
    }

    /// A direction to look for light in. It may lie below the horizon, where nothing is reflected.
    pub fn sample(&self, sampler: &mut Sampler) -> Vec3 {
        let (point, [glossy_chance, coat_chance]) = (sampler.pair(), self.chances());
        let choice = if glossy_chance + coat_chance > 0.0 { sampler.number() } else { 1.0 };
        let (axes, ggx) = match choice {
            _ if choice < glossy_chance => (self.axes, self.ggx),
            _ if choice < glossy_chance + coat_chance => {
                (axes_around(self.smooth_normal), Ggx::new(self.lobes.clearcoat_roughness, 0.0))
            }
            _ => return cosine_direction(self.axes.z_axis, point),
        };
        let [view, _] = self.in_axes(axes, Vec3::Z);
        axes * (-view).reflect(ggx.facet(view, point))
    }

    /// A facet of the specular lobe that the viewer sees.
    pub fn facet(&self, sampler: &mut Sampler) -> Vec3 {
        self.axes * self.ggx.facet(self.in_axes(self.axes, Vec3::Z)[0], sampler.pair())
    }

    /// The ways to the viewer and to a light.
    fn in_axes(&self, axes: Mat3, to_light: Vec3) -> [Vec3; 2] {
        let [view, light] = [self.to_viewer, to_light].map(|way| axes.transpose() * way);
        [view.with_z(view.z.max(MIN_VIEW_COSINE)), light]
    }

    /// Of sampling the specular lobe, and the clearcoat.
    fn chances(&self) -> [f32; 2] {
        let Reflectance { diffuse, fresnel, .. } = self.reflectance;
        let specular = if fresnel.w > 0.0 {
            luminance(schlick(fresnel, self.axes.z_axis.dot(self.to_viewer))).max(DIELECTRIC_F0)
        } else {
            0.0
        };
        let total = (specular + self.coat_share + luminance(diffuse + self.lobes.sheen)).max(1e-9);
        [specular / total, self.coat_share / total]
    }
}

fn axes_around(normal: Vec3) -> Mat3 {
    let (tangent, bitangent) = normal.any_orthonormal_pair();
    Mat3::from_cols(tangent, bitangent, normal)
}
