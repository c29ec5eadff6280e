//! What a designer adds to the light: volumes that darken, tint or fill it, and fog.

use glam::{Mat3, Vec3};

use super::{FrameContext, fog};
use crate::Result;
use crate::gpu::{Buffer, Graph, Image, bind_group, shader_declarations, shader_struct};
use crate::scene::limits;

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
        pub color: Vec3,
        /// Per metre, where it is densest.
        pub density: f32,
        pub glow: f32,
/// The share of its light that comes from the last frame.
pub kept: f32,
        /// The camera's height over the top of the densest fog.
        pub camera_height_m: f32,
        /// Above that, the density falls by e for each 1 / this.
        pub thinning: f32,
    }
}

shader_declarations!(mod fog; const MAX_VOLUMES; struct AmbientBox, Fog;);

/// What `ambience.glsl` reads.
#[derive(Default)]
pub struct Ambience {
    boxes: Option<Buffer>,
    pub fog: Option<Buffer>,
    /// What the fog scatters, once that is known.
    pub fog_light: Option<Image>,
}

bind_group!(
    Ambience,
    |it| ambient_boxes = it.boxes,
    HAS_VOLUMES = it.boxes.is_some(),
    fog = it.fog,
    fog_light = it.fog_light,
    HAS_FOG = it.fog.is_some()
);

pub fn upload(graph: &mut Graph, context: &FrameContext<'_>) -> Result<Ambience> {
    let FrameContext { scene, settings, visible, .. } = context;
    let (camera, mut ambience) = (context.camera.frame.camera, Ambience::default());
    if !scene.volumes.is_empty() {
        let seen = scene.volumes.iter().filter(|volume| visible.may_hold(&volume.bounds())).map(|volume| {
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
        ambience.boxes = Some(graph.upload(&boxes)?);
    }
    if settings.fog_density > 0.0 {
        let fog = Fog {
            color: settings.fog_color,
            glow: settings.fog_glow,
            kept: fog::kept_share(graph, context)?,
            density: settings.fog_density,
            camera_height_m: (f64::from(camera.y) + scene.origin.y - f64::from(settings.fog_top_m)) as f32,
            thinning: settings.fog_fade_m.recip(),
        };
        ambience.fog = Some(graph.upload(&[fog])?);
    }
    Ok(ambience)
}
