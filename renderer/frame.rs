//! The frame, from top to bottom.

use crate::gpu::{Bind, Graph, Image};
use crate::passes::gi::VoxelGi;
use crate::passes::shade::{self, Indirect};
use crate::passes::shadows::Casters;
use crate::passes::{Counters, gbuffer, post};
use crate::profile::Zone;
use crate::stage::Stage;
use crate::{GiTier, Output, Result, Shot};

/// Declares every pass of one frame. Returns an sRGB image if `for_display` or for the `final`
/// output, and a linear one otherwise.
pub fn record(
    graph: &mut Graph,
    stage: &mut Stage,
    shot: &Shot,
    for_display: bool,
    counters: &mut Counters,
) -> Result<Image> {
    let Stage { scene, controls, settings, camera, uniforms, geometry, movables, finishes, .. } = stage;
    let (shadows, gi, probes, shade) = (&mut stage.shadows, &mut stage.gi, &mut stage.probes, &stage.shade);
    let Shot { size, output, .. } = *shot;
    let jitters = output == Output::Final && settings.antialiasing;
    let view = scene.local_view(&shot.view);
    let pose = scene.pose(shot.time_s, controls, &view);
    let frame = camera.advance(view, size, scene.sky, graph.frame() as u32, jitters);

    let mut zone = Zone::new("culling");
    geometry.preload_around(frame.camera);
    let visible = geometry.visible(frame.viewpoint(), frame.camera);
    zone.next("movables");
    movables.update(graph, &pose.objects, counters)?;
    if let Some(probes) = probes {
        probes.update(graph, movables, |bounds| {
            gi.as_ref().is_none_or(|gi| gi.fades_in(frame.camera, bounds))
        })?;
    }
    zone.next("shadows");
    let casters = Casters { geometry, movables, finishes };
    shadows.update(graph, settings, &pose.lights, (&frame, &visible), casters, counters)?;
    zone.next("wait for a free frame");
    graph.write("camera", uniforms, &[(0, &[frame][..])])?;
    let camera = Bind::new().buffer("frame", uniforms);
    zone.next("gbuffer");
    let surfaces = gbuffer::draw(graph, &camera, size, (geometry, movables), &visible, finishes, counters)?;
    let lights = shadows.lights(geometry, movables);
    let hdr = shade::hdr(graph, size)?;

    let mut inspected = None;
    let indirect = match gi {
        Some(gi) => {
            zone.next("gi/volume");
            let volume = gi.update(graph, settings, (frame.camera, size), (&lights, movables), counters)?;
            zone.next("gi/screen");
            let inputs = volume.with(&surfaces).image("previous_hdr", &hdr.previous);
            let gathered = gi.gather(graph, settings, &inputs, size)?;
            if output.needs_volume() {
                let target = inspected.insert(shade::inspected(graph, size)?);
                VoxelGi::inspect(graph, settings, &inputs, output, target)?;
            }
            Indirect::Traced(gathered)
        }
        None if settings.tier == GiTier::Baked => Indirect::Baked,
        None => Indirect::None,
    };

    zone.next("shade");
    let lit = lights.on_screen(graph, surfaces.clone(), size)?;
    let shaded = shade.run(graph, lit, indirect, &hdr.current, output)?;
    let linear = inspected.unwrap_or(shaded);
    if for_display || output == Output::Final {
        zone.next("post");
        return post::develop(graph, &surfaces, settings, &linear, output, shot.elapsed_s);
    }
    Ok(linear)
}
