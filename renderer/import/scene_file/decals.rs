//! `[[decal]]` and `[[effect.decal]]`

use glam::{DVec3, Vec4, Vec4Swizzles};

use super::context::Context;
use super::reader::{At, Lines};
use crate::import::Result;
use crate::import::limits::MAX_TEXTURE_SIDE;
use crate::scene::decals::{Blend, Border, Decal, FADE_ANGLES};
use crate::schema::declare;

const SIDES: &str = "one number, or [left, top, right, bottom]";

declare! {
    /// Beside those of a [`Decal`]: how it is turned, and its files.
    pub struct DecalKeys {
        /// A label.
        "name" _name: String, Name;
        /// Where it is projected. The picture stands upright; on a floor its top is towards -Z.
        "direction" direction: DVec3 = DVec3::NEG_Y, Direction;
        /// Turns the picture anticlockwise.
        "roll" roll_deg: f64 = 0.0, ANGLE;
        /// An sRGB picture that multiplies `color`. Its alpha cuts out all that the decal does.
        "map" map: Option<String>, Text;
        /// Replaces the surface's. Green is up, as in glTF.
        "normal_map" normal_map: Option<String>, Text;
        /// Its green multiplies `roughness`.
        "roughness_map" roughness_map: Option<String>, Text;
        /// An sRGB picture that multiplies `emission`.
        "emission_map" emission_map: Option<String>, Text, absence: Means("`map`"), needs: "emission";
        /// Nine-slice: the widths at left, top, right and bottom that do not stretch. Borders that would overlap shrink.
        "border" border_m: Vec4 = Vec4::splat(0.05), Numbers(&Number(0.0..=1e4), &[1, 4], SIDES), absence: Means("none");
        /// The same borders in texels of its first map.
        "slice" slice: Vec4 = Vec4::ZERO, Numbers(&Number(0.0..=MAX_TEXTURE_SIDE as f64), &[1, 4], SIDES),
            absence: RequiredIf(""), needs: "border";
    } with { decal: Decal; }
}

declare! {
    pub struct DecalEntry {
        /// The box's centre. Put it on the surface.
        "position" position_m: DVec3, POINT, absence: Required;
        /// The scene time at which it appears.
        "start" start_s: f32 = 0.0, TIME;
    } with { rest: DecalKeys; }
}

pub fn add(entry: &At<DecalEntry>, to: &mut Context) -> Result<()> {
    let decal = entry.rest.decal(&entry.at, entry.position_m, entry.start_s, to)?;
    to.scene.decal(decal).map_err(|cause| entry.at.error(cause))
}

impl DecalKeys {
    pub fn decal(&self, at: &Lines, position: DVec3, start_s: f32, to: &mut Context) -> Result<Decal> {
        if self.decal.fade_deg.x > self.decal.fade_deg.y {
            return Err(at.error_in("fade_angles", format!("`fade_angles` must be {FADE_ANGLES}")));
        }
        let has_color = at.has("color") || at.has("map");
        let mut decal = Decal {
            blend: if at.has("blend") || has_color { self.decal.blend } else { Blend::Multiply },
            map: to.picture(at, "map", &self.map, true)?,
            normal_map: to.picture(at, "normal_map", &self.normal_map, false)?,
            roughness_map: to.picture(at, "roughness_map", &self.roughness_map, false)?,
            emission_map: to.picture(at, "emission_map", &self.emission_map, true)?,
            ..self.decal.clone().projected(position, self.direction).rolled(self.roll_deg)
        };
        decal.life.start_s = start_s;
        decal.border = if at.has("border") { self.border(at, &decal)? } else { None };
        Ok(decal)
    }

    fn border(&self, at: &Lines, decal: &Decal) -> Result<Option<Border>> {
        let Some(size) = decal.maps().into_iter().flatten().next().map(|map| map.size.as_vec2()) else {
            let is_named =
                [&self.map, &self.normal_map, &self.roughness_map, &self.emission_map] != [&None; 4];
            return if is_named {
                Ok(None)
            } else {
                Err(at.error_in("border", "`border` needs a map to cut"))
            };
        };
        at.require("slice")?;
        if (self.slice.xy() + self.slice.zw()).cmpgt(size).any() {
            return Err(at.error_in(
                "slice",
                format!("`slice` takes more than the map's {}x{} texels", size.x, size.y),
            ));
        }
        Ok(Some(Border { share: self.slice / Vec4::from((size, size)), width_m: self.border_m }))
    }
}
