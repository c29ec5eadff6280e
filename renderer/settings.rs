//! Every setting, declared once with its default, range and help.

use glam::Vec3;

use crate::error::unknown;
use crate::schema::Values::{self, Color, Number, OrAuto, Switch, Whole};
use crate::schema::{Choice, choice, json};
use crate::{Error, Result};

choice! {
    /// A trade of speed against accuracy, which sets the defaults of other settings.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Quality {
        /// 25 cm voxels, and a cone for every ninth pixel
        Low = "low",
        /// 12.5 cm voxels, and a cone for every fourth pixel
        #[default]
        Medium = "medium",
        /// 6.25 cm voxels, and a cone for every pixel
        High = "high",
    }
}

choice! {
    /// Where indirect light comes from.
    #[non_exhaustive]
    pub enum GiTier {
        /// Every bounce is live inside the volume
        Realtime = "realtime",
        /// One live bounce, and the rest from the bake
        Hybrid = "hybrid",
        /// The bake alone, with no voxel work
        Baked = "baked",
        /// No indirect light
        Off = "off",
    }
}

choice! {
    pub(crate) enum Tracer {
        /// Narrow cones that no wall lets through
        Guarded = "guarded",
        /// The classic wide ones
        Wide = "wide",
    }
}

pub(crate) const MAX_LEVELS: u32 = 16;

/// One setting, as `conelight settings` lists it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setting {
    /// The name that `--set` and the scene file use.
    pub key: &'static str,
    /// Its present value.
    pub value: serde_json::Value,
    /// The values that it may take.
    pub range: String,
    /// What it does.
    pub help: &'static str,
    /// The same, for an editor to pick a widget by.
    pub values: Values,
}

fn parse<T: serde::de::DeserializeOwned>(values: &Values, text: &str) -> std::result::Result<T, String> {
    serde_json::from_value(values.parse(text.trim())?).map_err(|cause| cause.to_string())
}

macro_rules! settings {
    ($(#[doc = $help:literal] $key:literal $field:ident: $type:ty = $default:expr, $values:expr;)*) => {
        /// All that can be tuned, by key. See `docs/settings.md`.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $(#[doc = $help] pub(crate) $field: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Settings {
            /// Sets `key` from text, as `--set` does.
            pub fn set(&mut self, key: &str, text: &str) -> Result<&mut Self> {
                let refuse = |cause: String| Error::Input(format!("{key}: {cause}"));
                match &*key.trim().to_lowercase() {
                    $($key => self.$field = parse(&const { $values }, text).map_err(refuse)?,)*
                    _ => return Err(Error::Input(unknown("setting", key, [$($key),*]))),
                }
                self.fits_voxels &= !key.trim().eq_ignore_ascii_case("gi.voxel_size");
                self.fits_levels &= !key.trim().eq_ignore_ascii_case("gi.levels");
                Ok(self)
            }

            /// Every setting with its value.
            pub fn list(&self) -> Vec<Setting> {
                vec![$(Setting {
                    key: $key,
                    value: Some(json(&self.$field)).filter(|value| !value.is_null()).unwrap_or("auto".into()),
                    range: const { $values }.to_string(),
                    help: $help.trim(),
                    values: const { $values },
                }),*]
            }
        }
    };
}

settings! {
    /// Where indirect light comes from; `--gi` sets it
    "gi.tier" tier: GiTier = GiTier::Realtime, Values::Choice(GiTier::NAMES);
    /// Use baked light beyond the volume; `--no-bake` turns it off
    "gi.bake" use_bake: bool = true, Switch;
    /// Narrow cones that no wall lets through, or the classic wide ones
    "gi.tracer" tracer: Tracer = Tracer::Guarded, Values::Choice(Tracer::NAMES);
    /// Clipmap levels, each twice as wide as the last
    "gi.levels" levels: u32 = 5, Whole(1..=MAX_LEVELS, 1);
    /// Width of the finest voxels in metres
    "gi.voxel_size" voxel_size_m: f32 = 0.125, Number(0.001..=16.0);
    /// Shrink the voxels and `gi.object_size` for a scene under 3 m; setting `gi.voxel_size` turns it off
    "gi.fit_voxels" fits_voxels: bool = true, Switch;
    /// Add levels until the last holds the scene, unless a bake lights what lies beyond; setting `gi.levels` turns it off
    "gi.fit_levels" fits_levels: bool = true, Switch;
    /// Voxels along each side of a level
    "gi.volume_size" volume_size: u32 = 96, Whole(48..=256, 16);
    /// Screen pixels along each side of a traced pixel
    "gi.resolution" pixel_block: u32 = 2, Whole(1..=4, 1);
    /// Guarded cones per traced pixel and frame
    "gi.cones" cones: u32 = 1, Whole(1..=16, 1);
    /// Full angle of a guarded cone in degrees; wider ones reach coarse levels sooner
    "gi.cone_angle" cone_angle_deg: f32 = 4.0, Number(0.1..=45.0);
    /// Cones that voxels trace each frame for further bounces; large pictures trace more
    "gi.bounce_cones" bounce_cones: u32 = 12_288, Whole(1024..=1_048_576, 1);
    /// Voxels times lights that are lit again each frame while lights or shadows change; large pictures light more
    "gi.relight" relight: u32 = 12_288, Whole(1024..=16_777_216, 1);
    /// Movable objects that are smaller than this many metres only receive GI
    "gi.object_size" object_size_m: f32 = 0.2, Number(0.0..=1000.0);
    /// The most frames that a pixel's light is averaged over
    "gi.history" history_frames: u32 = 96, Whole(1..=1024, 1);
    /// Trace the first two voxels of each cone on the screen too, for contact detail
    "gi.contact" contact: bool = true, Switch;
    /// Trace glossy cones; without them, smooth surfaces reflect their diffuse light
    "gi.reflections" reflections: bool = true, Switch;
    /// Light the voxels with shadows that cones cast, as in another engine, in place of the shadow maps
    "gi.cone_shadows" has_cone_shadows: bool = false, Switch;
    /// The most vertices that tessellation may add for the bake; `auto` grows with the scene
    "bake.vertex_budget" vertex_budget: Option<u32> = None, OrAuto(&Whole(0..=20_000_000, 1));
    /// Rays for a typical baked vertex
    "bake.samples" bake_samples: u32 = 256, Whole(1..=65_536, 1);
    /// The most MiB for geometry and its baked light, which get up to a third of the device; a larger level is streamed
    "stream.memory" geometry_mib: u32 = 16_384, Whole(1..=16_384, 1);
    /// Pixels or texels that a simplified mesh may stray by; 0 draws every triangle
    "stream.simplify" simplify_px: f32 = 0.25, Number(0.0..=16.0);
    /// Keep textures as BC5 and BC7 on the device; `auto` does so on all but software devices, which read them slowly
    "stream.compress" compresses_textures: Option<bool> = None, OrAuto(&Switch);
    /// Draw nothing that walls hide
    "stream.occlusion" occlusion_culling: bool = true, Switch;
    /// Texels along a sun cascade; a lamp's maps get up to half of it
    "shadow.size" shadow_size: u32 = 2048, Whole(256..=4096, 256);
    /// Radius of the shadow filter in texels
    "shadow.softness" shadow_softness: f32 = 2.0, Number(0.0..=6.0);
    /// Lamp maps a frame that may grow, and again that may catch up with objects off the screen
    "shadow.budget" shadow_budget: u32 = 12, Whole(1..=4096, 1);
    /// The most see-through surfaces that are drawn behind each other; farther ones are left out
    "transparency.layers" layers: u32 = 6, Whole(1..=16, 1);
    /// Holds the sky at this solar hour; a scene with no day gets the physical sky in place of its own sky and suns
    "sky.hour" hour: Option<f32> = None, OrAuto(&Number(0.0..=24.0));
    /// From clear to overcast, in place of the scene's own weather
    "sky.weather" weather: Option<f32> = None, OrAuto(&Number(0.0..=1.0));
    /// Measure the exposure from the picture; otherwise `exposure.ev100` sets it
    "exposure.auto" auto_exposure: bool = true, Switch;
    /// Manual exposure value at ISO 100: 15 for noon, 7 for a lit room, -6 for starlight
    "exposure.ev100" ev100: f32 = 12.0, Number(-20.0..=30.0);
    /// Stops to brighten the picture by, in either mode
    "exposure.compensation" compensation_ev: f32 = 0.0, Number(-16.0..=16.0);
    /// How much dim light is left to look dark and blue, as to the eye; `auto` is 1 under a day's sky, and else 0
    "exposure.night" night: Option<f32> = None, OrAuto(&Number(0.0..=1.0));
    /// Seconds that automatic exposure takes to go about two thirds of the way
    "exposure.adapt_time" adapt_time_s: f32 = 0.6, Number(0.0..=60.0);
    /// The share of each pixel's light that is spread around it
    "bloom.strength" bloom: f32 = 0.04, Number(0.0..=1.0);
    /// Temporal anti-aliasing of the `final` output
    "post.antialiasing" antialiasing: bool = true, Switch;
    /// The share of a frame's time that the shutter is open for; 0 is no motion blur, and film has 0.5
    "post.motion_blur" shutter: f32 = 0.0, Number(0.0..=1.0);
    /// The share of light that fog takes per metre; 0.002 is a haze outdoors, and 0.02 a mist that hides the sky
    "fog.density" fog_density: f32 = 0.0, Number(0.0..=10.0);
    /// Multiplies the fog's light, which is what it scatters plus `fog.glow`
    "fog.color" fog_color: Vec3 = Vec3::ONE, Color(10.0);
    /// The fog's own light in cd/m²
    "fog.glow" fog_glow: f32 = 0.0, Number(0.0..=100_000.0);
    /// The height in metres above which the fog thins out
    "fog.top" fog_top_m: f32 = 0.0, Number(-10_000.0..=10_000.0);
    /// Metres over which it then thins to about a third
    "fog.fade" fog_fade_m: f32 = 100.0, Number(0.01..=100_000.0);
    /// Stops to raise red and lower blue by
    "grade.warmth" warmth_ev: f32 = 0.0, Number(-2.0..=2.0);
    /// Multiplies the picture's colours
    "grade.filter" color_filter: Vec3 = Vec3::ONE, Color(4.0);
    /// From grey at 0 through unchanged at 1
    "grade.saturation" saturation: f32 = 1.0, Number(0.0..=3.0);
    /// Stretches the picture's stops about middle grey
    "grade.contrast" contrast: f32 = 1.0, Number(0.25..=3.0);
    /// The finest level that the outputs `voxels`, `voxel-albedo` and `links` show
    "debug.level" shown_level: u32 = 0, Whole(0..=MAX_LEVELS - 1, 1);
    /// Leave the volume where it is while the camera moves on
    "debug.freeze" is_frozen: bool = false, Switch;
}

impl Settings {
    /// The defaults at a quality.
    pub fn preset(quality: Quality) -> Self {
        let medium = Self::default();
        match quality {
            Quality::Low => Self {
                levels: 4,
                voxel_size_m: 0.25,
                volume_size: 64,
                pixel_block: 3,
                cone_angle_deg: 6.0,
                bounce_cones: 6144,
                relight: 6144,
                shadow_size: 1024,
                ..medium
            },
            Quality::Medium => medium,
            Quality::High => Self {
                levels: 6,
                voxel_size_m: 0.0625,
                volume_size: 128,
                pixel_block: 1,
                cone_angle_deg: 2.0,
                bounce_cones: 49_152,
                relight: 49_152,
                ..medium
            },
        }
    }

    /// Chooses where indirect light comes from.
    pub fn tier(&mut self, tier: GiTier) -> &mut Self {
        self.tier = tier;
        self
    }

    /// A change of these makes the volume start again.
    pub(crate) fn volume_part(&self) -> impl PartialEq + use<> {
        (self.tier, self.tracer, self.levels, self.voxel_size_m, self.volume_size, self.object_size_m)
    }

    /// A change of these makes the geometry stream in again.
    pub(crate) fn geometry_part(&self) -> impl PartialEq + use<> {
        (self.geometry_mib, self.occlusion_culling, self.simplify_px)
    }

    /// The next settings that need less device memory, and what has changed in them.
    pub(crate) fn stepped_down(&self) -> Option<(Self, &'static str)> {
        let low = Self::preset(Quality::Low);
        let smaller = Self {
            levels: self.levels.min(low.levels),
            voxel_size_m: self.voxel_size_m * self.volume_size as f32
                / self.volume_size.min(low.volume_size) as f32,
            volume_size: self.volume_size.min(low.volume_size),
            pixel_block: self.pixel_block.max(low.pixel_block),
            shadow_size: self.shadow_size.min(low.shadow_size),
            ..*self
        };
        let size_of = |settings: &Self| {
            (settings.levels, settings.volume_size, settings.pixel_block, settings.shadow_size)
        };
        match self.tier {
            _ if size_of(&smaller) != size_of(self) => {
                Some((smaller, "the volume and shadow maps of low quality"))
            }
            GiTier::Realtime | GiTier::Hybrid if self.use_bake => {
                Some((Self { tier: GiTier::Baked, ..*self }, "the baked tier"))
            }
            _ => None,
        }
    }

    /// Whether baked light may be used.
    pub fn uses_bake(&self) -> bool {
        self.use_bake
    }

    /// Fails if settings contradict each other.
    pub fn check(&self) -> Result<()> {
        if !self.use_bake && matches!(self.tier, GiTier::Hybrid | GiTier::Baked) {
            return Err(Error::Input("the hybrid and baked tiers need baked light; drop --no-bake".into()));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_value_can_be_set_again() {
        for quality in Quality::ALL {
            let (preset, mut copy) = (Settings::preset(*quality), Settings::default());
            for setting in preset.list() {
                copy.set(setting.key, setting.value.to_string().trim_matches('"')).unwrap();
            }
            assert_eq!(copy, preset);
        }
    }

    #[test]
    fn a_refusal_says_what_would_do() {
        let refusal = |key, value| Settings::default().set(key, value).unwrap_err().to_string();
        assert!(refusal("gi.level", "2").contains("did you mean `gi.levels`"));
        assert!(refusal("gi.volume_size", "100").contains("48 to 256 in steps of 16"));
        assert!(refusal("gi.voxel_size", "NaN").contains("0.001 to 16"));
        assert!(refusal("gi.tracer", "fast").contains("guarded, wide"));
    }
}
