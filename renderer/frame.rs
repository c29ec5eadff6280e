//! The frame, from top to bottom.

use crate::gi::{Dressing, Lights};
use crate::gpu::{Graph, Image};
use crate::passes::shade::{self, Illumination};
use crate::passes::{FrameContext, ambience, decals, fog, gbuffer, particles, post, rehearsal, transparency};
use crate::render_scene::RenderScene;
use crate::scene::Glows;
use crate::{Output, Result, Shot};

/// Returns an sRGB image if `for_display` or for the `final` output, and a linear one otherwise.
pub fn record(graph: &mut Graph, it: &mut RenderScene, shot: &Shot, for_display: bool) -> Result<Image> {
    let RenderScene { scene, settings, drawables, shadows, cone_lights, gi, probes, mirrors, .. } = it;
    let view = scene.local_view(&shot.view);
    let daylight = it.sky.advance(scene, shot.time_s, &mut it.warnings)?;
    let mut pose = scene.pose(shot.time_s, &it.controls, &view);
    daylight.place_sun(&mut pose.lights);
    let camera = it.camera.advance(graph, view, shot, settings, &daylight);
    let sky_maps = it.sky.render(graph, &daylight, camera.frame.pixel_angle)?;
    let sky = daylight.with(&sky_maps);

    let visible = drawables.geometry.follow(&camera.frame);
    let frame = &FrameContext { scene, settings, shot, camera: &camera, visible: &visible };
    drawables.update(graph, frame, &pose.objects, gi.as_ref(), probes.as_mut())?;
    if let Some(mirrors) = mirrors.as_ref().filter(|_| !drawables.movables.moved().is_empty()) {
        mirrors.follow(graph, &drawables.movables)?;
    }
    shadows.update(graph, frame, &pose.lights, drawables)?;
    let surfaces = gbuffer::draw_opaque(graph, frame, drawables)?;
    decals::paint(graph, frame, &surfaces)?;
    graph.keep_uploads();

    let (glows, thicket) = (Glows::at(scene, shot.time_s), drawables.crowds.thicket(graph, frame)?);
    let objects = (drawables.movables.objects(), Dressing { glows: &glows, thicket: thicket.as_ref() });
    let lights = shadows.lights();
    if settings.has_cone_shadows {
        cone_lights.update(graph, &pose.lights, camera.frame.camera, objects.0)?;
    }
    let gi_lights: &dyn Lights = if settings.has_cone_shadows { cone_lights } else { &lights };
    let volume = gi.as_mut().map(|gi| gi.update(graph, settings, &camera.frame, objects, gi_lights, sky));
    let (hdr, meters) = (shade::hdr(graph, shot.size)?, it.meters.begin(graph)?);
    let illumination = &mut Illumination {
        shadows,
        sky,
        gi: gi.as_ref().zip(volume.transpose()?),
        probes: probes.as_ref(),
        mirrors: mirrors.as_ref().filter(|_| settings.reflections),
        ambience: ambience::upload(graph, frame)?,
        previous_hdr: &hdr.previous,
    };
    let mut picture = shade::opaque(graph, frame, illumination, &lights, &surfaces, &hdr.current, &meters)?;

    let mut unsteady = None;
    if matches!(shot.output, Output::Final | Output::Hdr) {
        picture = fog::draw(graph, frame, illumination, &lights, &surfaces, picture)?;
        let blended = transparency::draw(graph, frame, illumination, drawables, &surfaces, picture)?;
        (picture, unsteady) = particles::draw(graph, frame, illumination, &surfaces, blended)?;
    }
    rehearsal::run(graph, frame, illumination, drawables, &surfaces, &hdr.current);
    if for_display || shot.output == Output::Final {
        picture = post::develop(graph, frame, &surfaces.gbuffer, &picture, unsteady.as_ref(), &meters)?;
    }
    it.meters.end(graph).map(|()| picture)
}
