//! `[[light]]`

use std::ops::Range;

use glam::{DVec3, Vec2, Vec3};

use super::context::{Context, check_times};
use super::objects::find_node;
use super::reader::{At, Lines};
use crate::import::Result;
use crate::import::limits::MAX_INTENSITY;
use crate::scene::Light;
use crate::scene::motion::{Anchor, Carrier, Draft, Flicker, FlickerStyle, Lamp, Schedule};
use crate::schema::declare;

const SPOT: &[&str] = &["spot"];
const RECTANGLE: &[&str] = &["rectangle"];
const BULBS: &[&str] = &["point", "spot"];
const PLACED: &[&str] = &["point", "spot", "rectangle"];
const AIMED: &[&str] = &["spot", "rectangle", "directional"];

declare! {
    /// What the lights of a scene and those of an effect share.
    pub struct LightKeys {
        /// What paths and programs look it up by. No two may be the same.
        "name" name: String, Name;
        /// A rectangle shines evenly from one side, and casts soft shadows.
        "type" kind: String, Choice(&["point", "spot", "rectangle", "directional"]), absence: Required;
        /// Candela, or lux if directional. A bare 800 lm bulb has 64 cd, and the noon sun gives 100,000 lx.
        "intensity" intensity: f64, INTENSITY, absence: Alternative;
        /// All that it gives off, in place of `intensity`. With neither, a `profile` has its own strength.
        "lumens" lumens: f32, INTENSITY, absence: Alternative, only_for: PLACED;
        /// Multiplies `intensity`.
        "color" color: DVec3 = DVec3::ONE, RADIANCE;
        /// Tints it as a black body, and keeps its brightness. A bulb has 2,700 K, and daylight 6,500.
        "temperature" kelvins: Option<f32> = Some(6500.0), Number(1000.0..=40_000.0), absence: Means("white");
        /// An IES file. Its 0° lies along a spot's `direction`, or straight down, and `intensity` is then that of its strongest direction.
        "profile" profile: Option<String>, Text, only_for: BULBS;
        /// Of the ball that it shines from. A larger one casts softer shadows.
        "radius" radius_m: f32 = 0.0, Number(0.0..=100.0), only_for: BULBS;
        /// Its width in the sky, which softens its shadows. The sun has 0.53.
        "angle" angle_deg: f32 = 0.0, Number(0.0..=90.0), only_for: &["directional"][..];
        /// Its centre.
        "position" position_m: Vec3 = Vec3::ZERO, POINT, absence: RequiredIf("unless carried"), only_for: PLACED;
        /// The way that the light travels.
        "direction" direction: Vec3 = Vec3::NEG_Z, Direction, absence: RequiredIf("unless carried"), only_for: AIMED;
        /// From the axis to where it ends.
        "outer_angle" outer_deg: f64 = 45.0, Number(0.01..=90.0), only_for: SPOT;
        /// From the axis to where it starts to fade.
        "inner_angle" inner_deg: f64 = 0.0, Number(0.0..=90.0), only_for: SPOT;
        /// Width and height.
        "size" size_m: Vec2, Numbers(&Number(0.001..=MAX_COORDINATE_M), &[2], "a width and a height, as in [1.2, 0.6]"),
            absence: Required, only_for: RECTANGLE;
        /// The direction of its width, or of its profile's first plane.
        "width_along" width_along: Option<Vec3>, Direction, absence: Means("level, or X"), only_for: PLACED;
        /// The distance at which it has faded out.
        "range" range_m: f32 = f32::INFINITY, Number(0.001..=MAX_COORDINATE_M), only_for: PLACED;
        /// Makes it live.
        "flicker" flicker: Option<At<Flicker>>, Table(Flicker::keys);
    } with { art: LightArt; }
}

declare! {
    /// Where a light departs from physics.
    pub struct LightArt {
        /// Multiplies what bounces of it.
        "indirect" indirect: f32 = 1.0, GAIN;
        /// With `false` it shines through everything, walls too.
        "casts_shadow" casts_shadow: bool = true, Switch;
    }
}

declare! {
    pub struct LightEntry {} with { light: LightKeys; motion: LightMotion; switch: Schedule; }
}

declare! {
    pub struct LightMotion {
        /// `camera`, or a node that carries it. On a node that never moves, it is still baked.
        "attach" carrier: Option<String>, Text;
        /// Makes it live, for a program to change.
        "movable" is_movable: bool = false, Switch;
    }
}

/// Returns their places among the scene's lamps.
pub fn add(entries: &[At<LightEntry>], to: &mut Context) -> Result<Range<usize>> {
    let first = to.scene.draft.lamps.len();
    for entry in entries {
        let lamp = entry.light.lamp(&entry.at, entry.motion.carrier.is_some(), to)?;
        let scene = &mut to.scene;
        if !lamp.name.is_empty() && scene.draft.lamps.iter().any(|earlier| earlier.name == lamp.name) {
            return Err(entry.at.error(format!("another light is already called `{}`", lamp.name)));
        }
        scene.lamp(Lamp {
            is_movable: entry.motion.is_movable,
            switch: checked_switch(&entry.switch, &entry.at)?,
            ..lamp
        });
    }
    Ok(first..first + entries.len())
}

/// Puts the lamps from `first` on onto their carriers, once the models have brought those.
pub fn attach(entries: &[At<LightEntry>], first: usize, draft: &mut Draft) -> Result<()> {
    for (entry, lamp) in entries.iter().zip(&mut draft.lamps[first..]) {
        let node = |name| find_node(&draft.nodes, name).map_err(|cause| entry.at.error_in("attach", cause));
        lamp.carrier = match &entry.motion.carrier {
            Some(name) if name.trim().eq_ignore_ascii_case("camera") => Carrier::Camera,
            Some(name) => Carrier::Anchor(Anchor::at(node(name)?)),
            None => continue,
        };
    }
    Ok(())
}

pub fn checked_switch(switch: &Schedule, at: &Lines) -> Result<Schedule> {
    check_times(at, switch.period_s, "toggles", switch.toggles_s.iter().map(|&time_s| (at, time_s)))?;
    Ok(switch.clone())
}

impl LightKeys {
    /// A carried light needs no place of its own: it sits at its carrier's origin and looks where that does.
    pub fn lamp(&self, at: &Lines, is_carried: bool, to: &mut Context) -> Result<Lamp> {
        let (&Self { position_m: position, direction, range_m, .. }, kind) = (self, &*self.kind);
        let path = self
            .profile
            .as_deref()
            .filter(|_| BULBS.contains(&kind))
            .map(|path| to.locate(at, "profile", path))
            .transpose()?;
        let profile = path
            .map(|path| to.assets.profile(&path).map_err(|cause| at.error_in("profile", cause)))
            .transpose()?;
        to.assets
            .profiles
            .extend(self.profile.as_deref().map(|path| path.trim().into()).zip(profile.clone()));
        let has_lumens = at.has("lumens") && PLACED.contains(&kind);
        let strength = match &profile {
            _ if has_lumens && at.has("intensity") => {
                return Err(at.error_in("lumens", "give either `intensity` or `lumens`, not both"));
            }
            _ if has_lumens => 1.0,
            Some(profile) if !at.has("intensity") => profile.peak_candela().into(),
            _ => at.require("intensity").map(|()| self.intensity)?,
        };
        let tint =
            self.kelvins.filter(|_| at.has("temperature")).map_or(Vec3::ONE, Light::color_of_temperature);
        let intensity = self.color * tint.as_dvec3() * strength;
        if intensity.max_element() > MAX_INTENSITY {
            return Err(at.error(format!("`color` times `intensity` is over the limit of {MAX_INTENSITY:e}")));
        }
        let placing = [("position", PLACED), ("direction", AIMED)].into_iter();
        placing
            .filter(|(_, kinds)| !is_carried && kinds.contains(&kind))
            .try_for_each(|(key, _)| at.require(key))?;
        at.limit("inner_angle", self.inner_deg, self.outer_deg)?;
        let intensity = intensity.as_vec3();
        let mut light = match kind {
            "point" => Light::point(position, intensity),
            "spot" => {
                Light::spot(position, direction, intensity, self.inner_deg as f32, self.outer_deg as f32)
            }
            "rectangle" => Light::rectangle(position, direction, self.size_m, intensity),
            _ => Light::directional(direction, intensity),
        };
        light = light.radius(self.radius_m).angle(self.angle_deg);
        if let Some(profile) = profile {
            let axis = if kind == "point" && !is_carried { Vec3::NEG_Y } else { direction };
            light = light.profiled(profile, axis);
        }
        if has_lumens {
            light = light.with_lumens(self.lumens);
            light.check().map_err(|cause| at.error_in("lumens", cause))?;
        }
        if let Some(axis) = self.width_along.filter(|_| kind == "rectangle" || light.profile.is_some()) {
            if axis.cross(light.direction).length() < 1e-4 {
                return Err(at.error_in("width_along", "`width_along` must not be parallel to `direction`"));
            }
            light = light.width_along(axis);
        }
        let flicker = self.flicker.as_ref().map(|flicker| match flicker.style {
            FlickerStyle::Failing if !flicker.at.has("depth") => Flicker { depth: 1.0, ..**flicker },
            _ => **flicker,
        });
        let LightArt { indirect, casts_shadow } = self.art;
        Ok(Lamp { flicker, ..Lamp::new(&self.name, Light { range_m, indirect, casts_shadow, ..light }) })
    }
}
