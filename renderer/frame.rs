//! The frame, from top to bottom.

use crate::gi::{Canvas, VoxelGi};
use crate::gpu::{Bind, Graph, Image};
use crate::passes::gbuffer::{InView, Surfaces};
use crate::passes::geometry::{CullView, Viewer};
use crate::passes::particles::Surroundings;
use crate::passes::shade::{self, Indirect};
use crate::passes::shadows::Casters;
use crate::passes::{Counters, ambience, gbuffer, post};
use crate::profile::Zone;
use crate::render_scene::RenderScene;
use crate::{GiTier, Output, Result, Shot};

/// Declares every pass of one frame. Returns an sRGB image if `for_display` or for the `final`
/// output, and a linear one otherwise.
pub fn record(
    graph: &mut Graph,
    stage: &mut RenderScene,
    shot: &Shot,
    for_display: bool,
    counters: &mut Counters,
) -> Result<Image> {
    let sky_state = stage.sky_state(shot.time_s)?;
    let RenderScene {
        scene,
        controls,
        settings,
        camera,
        geometry,
        movables,
        crowds,
        materials,
        shadows,
        gi,
        probes,
        sky,
        ..
    } = stage;
    let Shot { size, output, .. } = *shot;
    let jitters = output == Output::Final && settings.antialiasing;
    let view = scene.local_view(&shot.view);
    let mut pose = scene.pose(shot.time_s, controls, &view);
    sky_state.light.iter().for_each(|(slot, sun)| pose.lights[*slot] = sun.clone());
    let mut frame = camera.advance(view, size, sky_state.mean, graph.frame() as u32, jitters);
    frame.probe = shot.probe.unwrap_or_default().as_ivec2();
    let sky = sky.bind(graph, &sky_state, frame.pixel_angle)?;

    let mut zone = Zone::new("culling");
    geometry.preload_around(frame.camera);
    let visible = geometry.culling.visible(CullView {
        view: frame.viewpoint(),
        eye: frame.camera,
        viewer: Viewer::Camera,
    });
    zone.next("movables");
    movables.update(graph, &pose.objects, counters)?;
    if let Some(probes) = probes {
        probes.update(graph, movables, |bounds| {
            gi.as_ref().is_none_or(|gi| gi.fades_in(frame.camera, bounds)) && visible.may_see(bounds)
        })?;
    }
    let indirect = (gi.as_ref(), probes.as_ref());
    crowds.update(graph, (scene, shot.time_s), (&frame, &visible), indirect, counters)?;
    zone.next("shadows");
    let casters = Casters { geometry, movables, crowds, materials };
    shadows.update(graph, settings, &pose.lights, (&frame, &visible), casters, counters)?;
    zone.next("wait for a free frame");
    graph.write("camera", &stage.uniforms, &[(0, &[frame][..])])?;
    let lens =
        Bind::new().buffer("frame", &stage.uniforms).define("PARALLEL", frame.viewpoint().is_parallel());
    let camera = (&lens, size);
    zone.next("gbuffer");
    let mut in_view = InView { objects: movables.find(|bounds| visible.may_see(bounds)), mesh: visible };
    let opaque = gbuffer::draw(graph, camera, stage.casters(), &in_view, None, counters)?;
    stage.decals.paint(graph, (&stage.scene, shot.time_s), (&frame, &in_view.mesh), &opaque, counters)?;
    graph.keep_uploads();

    zone.next("gi/volume");
    let hdr = shade::hdr(graph, size)?;
    let meters = stage.meters.begin(graph, shot.probe.is_some())?;
    let may_see = |bounds: &_| in_view.mesh.may_see(bounds);
    let ambience =
        ambience::bind(graph, (&stage.scene, sky_state.mean), &stage.settings, frame.camera, may_see)?;
    let ambience = ambience.with(&meters).with(&sky);
    let mut volume = Bind::new().image("previous_hdr", &hdr.previous);
    if let Some(gi) = &mut stage.gi {
        let changing = (&stage.shadows.lights(&stage.geometry, &stage.movables), &stage.movables);
        volume = volume.with(&gi.update(
            graph,
            &stage.settings,
            (frame.camera, size),
            changing,
            &sky,
            counters,
        )?);
    }
    zone.next("gi/screen and shade");
    let mut linear = light(graph, stage, (&volume, &ambience), &opaque, &hdr.current, output)?;
    if output.needs_volume() {
        linear = shade::inspected(graph, size)?;
        VoxelGi::inspect(graph, &stage.settings, &volume.clone().with(&opaque.bind), output, &linear)?;
    }

    zone.next("transparency");
    let (is_radiance, mut inputs) =
        (matches!(output, Output::Final | Output::Hdr), opaque.bind.clone().with(&ambience));
    if is_radiance {
        linear = ambience::fog(graph, &stage.settings, &inputs, linear)?;
    }
    if is_radiance && in_view.keep_see_through(stage.casters()) {
        let stack = stage.transparency.begin(graph, &linear, stage.settings.layers)?;
        let (mut layer, radiance) = (opaque.clone(), stack.radiance(graph)?);
        let unprobed = ambience.clone().define("PROBED", false);
        for index in 0..stack.count {
            layer = gbuffer::draw(graph, camera, stage.casters(), &in_view, Some(&layer), counters)?;
            light(graph, stage, (&volume, &unprobed), &layer, &radiance, Output::Hdr)?;
            stack.blend(graph, index, &layer.bind.clone().with(&ambience), &radiance)?;
        }
        linear = stage.transparency.end(graph, stack)?;
    }
    if is_radiance {
        zone.next("particles");
        let around = Surroundings {
            scene: &stage.scene,
            settings: &stage.settings,
            frame: &frame,
            visible: &in_view.mesh,
            surfaces: &inputs,
            lights: stage.shadows.lights(&stage.geometry, &stage.movables),
            volume: stage.gi.as_ref().map(|gi| (gi, &volume)),
            probes: stage.probes.as_ref(),
        };
        let (covered, unsteady) = stage.particles.draw(graph, around, shot.time_s, linear, counters)?;
        (linear, inputs) = (covered, inputs.with(&unsteady));
    }
    if for_display || output == Output::Final {
        zone.next("post");
        linear =
            post::develop(graph, &inputs, (&stage.settings, &stage.scene), &linear, output, shot.elapsed_s)?;
    }
    stage.meters.end(graph)?;
    Ok(linear)
}

/// Gathers indirect light for a G-buffer and shades it into `hdr`. Returns the image that holds `output`.
fn light(
    graph: &mut Graph,
    stage: &RenderScene,
    (volume, ambience): (&Bind, &Bind),
    surfaces: &Surfaces,
    hdr: &Image,
    output: Output,
) -> Result<Image> {
    let canvas = Canvas { size: surfaces.size(), layer: surfaces.layer() };
    let indirect = match &stage.gi {
        Some(gi) => Indirect::Traced(gi.gather(
            graph,
            &stage.settings,
            &volume.clone().with(&surfaces.bind),
            canvas,
        )?),
        None if stage.settings.tier == GiTier::Baked => Indirect::Baked,
        None => Indirect::None,
    };
    let lights = stage.shadows.lights(&stage.geometry, &stage.movables);
    let lit = lights.on_screen(graph, surfaces.bind.clone(), canvas.size)?;
    stage.shade.run(graph, lit.with(ambience), indirect, hdr, output)
}
