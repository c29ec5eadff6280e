//! What a designer adds to the light: volumes that darken, tint or fill it, and fog.

use glam::{Mat3, Vec3};

use super::FrameContext;
use crate::Result;
use crate::gpu::{Buffer, Graph, Image, bind, bind_group, shader_declarations, shader_struct};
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

shader_declarations!(const MAX_VOLUMES; struct AmbientBox, Fog;);

/// What `ambience.glsl` reads.
#[derive(Default)]
pub struct Ambience {
    boxes: Option<Buffer>,
    fog: Option<Buffer>,
}

bind_group!(
    Ambience,
    |it| ambient_boxes = it.boxes,
    HAS_VOLUMES = it.boxes.is_some(),
    fog = it.fog,
    HAS_FOG = it.fog.is_some()
);

pub fn upload(graph: &mut Graph, context: &FrameContext<'_>) -> Result<Ambience> {
    let FrameContext { scene, settings, visible, .. } = context;
    let (camera, sky, mut ambience) =
        (context.camera.frame.camera, context.camera.frame.sky, Ambience::default());
    if !scene.volumes.is_empty() {
        let seen = scene.volumes.iter().filter(|volume| visible.may_see(&volume.bounds())).map(|volume| {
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
            radiance: settings.fog_color * (sky + settings.fog_glow),
            density: settings.fog_density,
            camera_height_m: (f64::from(camera.y) + scene.origin.y - f64::from(settings.fog_top_m)) as f32,
            thinning: settings.fog_fade_m.recip(),
            ..Fog::default()
        };
        ambience.fog = Some(graph.upload(&[fog])?);
    }
    Ok(ambience)
}

/// Returns the radiance of `source` behind the fog.
pub fn fog(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    ambience: &Ambience,
    source: Image,
) -> Result<Image> {
    let Some(fog) = &ambience.fog else { return Ok(source) };
    let fogged = graph.image("fog/hdr", source.desc())?;
    graph.compute("fog", bind![..context.camera, fog, source, fogged]).cover(&fogged)?;
    Ok(fogged)
}
