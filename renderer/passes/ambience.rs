//! What a designer adds to the light: volumes that darken, tint or fill it, and fog.

use glam::{Mat3, Vec3};

use crate::gpu::{Bind, Graph, Image, shader_constants, shader_struct};
use crate::scene::{Bounds, Scene, limits};
use crate::{Result, Settings};

const MAX_VOLUMES: u32 = limits::MAX_VOLUMES as u32;

shader_struct! {
    pub struct AmbientBox {
        /// From the camera.
        pub centre: Vec3, pub radius_m: f32,
        pub right: Vec3, pub per_fade: f32,
        pub up: Vec3, pub is_last: u32,
        pub half_size: Vec3, pub unused_0: f32,
        pub tint: Vec3, pub unused_1: f32,
        pub ambient: Vec3, pub unused_2: f32,
    }
}

shader_struct! {
    pub struct Fog {
        pub radiance: Vec3,
        /// Per metre, where it is densest.
        pub density: f32,
        pub unused: glam::Vec2,
        /// The camera's height over the top of the densest fog.
        pub camera_height_m: f32,
        /// Above that, the density falls by e for each 1 / this.
        pub thinning: f32,
    }
}

shader_constants!(constants: u32 = MAX_VOLUMES);

pub fn glsl() -> String {
    constants() + &AmbientBox::glsl() + &Fog::glsl()
}

/// What `ambience.glsl` needs. `sky` is its mean radiance, and `may_see` culls the volumes.
pub fn bind(
    graph: &mut Graph,
    (scene, sky): (&Scene, Vec3),
    settings: &Settings,
    camera: Vec3,
    may_see: impl Fn(&Bounds) -> bool,
) -> Result<Bind> {
    let mut bind =
        Bind::new().define("HAS_VOLUMES", !scene.volumes.is_empty()).define("HAS_FOG", has_fog(settings));
    if !scene.volumes.is_empty() {
        let seen = scene.volumes.iter().filter(|volume| may_see(&volume.bounds())).map(|volume| {
            let axes = Mat3::from_quat(volume.rotation);
            AmbientBox {
                centre: volume.centre - camera,
                radius_m: volume.radius_m,
                right: axes.x_axis,
                per_fade: volume.fade_m.max(1e-4).recip(),
                up: axes.y_axis,
                half_size: volume.half_size,
                tint: volume.tint,
                ambient: volume.ambient,
                ..AmbientBox::default()
            }
        });
        let mut boxes: Vec<_> = seen.collect();
        boxes.resize(MAX_VOLUMES as usize + 1, AmbientBox { is_last: 1, ..AmbientBox::default() });
        bind = bind.buffer("ambient_boxes", &graph.upload(&boxes)?);
    }
    if has_fog(settings) {
        let fog = Fog {
            radiance: settings.fog_color * (sky + settings.fog_glow),
            density: settings.fog_density,
            camera_height_m: (f64::from(camera.y) + scene.origin.y - f64::from(settings.fog_top_m)) as f32,
            thinning: settings.fog_fade_m.recip(),
            ..Fog::default()
        };
        bind = bind.buffer("fog", &graph.upload(&[fog])?);
    }
    Ok(bind)
}

fn has_fog(settings: &Settings) -> bool {
    settings.fog_density > 0.0
}

/// Returns `hdr` behind the fog. `inputs` are the camera and what [`bind`] gave.
pub fn fog(graph: &mut Graph, settings: &Settings, inputs: &Bind, hdr: Image) -> Result<Image> {
    if !has_fog(settings) {
        return Ok(hdr);
    }
    let fogged = graph.image("fog/hdr", hdr.desc())?;
    graph.compute("fog", inputs.clone().image("source", &hdr).image("fogged", &fogged)).cover(&fogged)?;
    Ok(fogged)
}
