//! Numbers that a frame measures for the program: its exposure, and the light on one pixel.

use crate::Result;
use crate::gpu::{Buffer, Graph, Readback};

/// What was measured in a recent frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// The `exposure.ev100` that gives the exposure of the last exposed picture.
    pub ev100: f32,
    /// The direct and the indirect illuminance on the opaque surface at [`crate::Shot::probe`].
    /// It is `None` without a probe, and on the sky.
    pub lux: Option<[f32; 2]>,
}

pub struct MeterReport(pub Buffer);

#[derive(Default)]
pub struct Meters {
    reports: Readback<()>,
    pub reading: Reading,
}

impl Meters {
    /// Takes what has arrived, and returns the report for `meters.glsl`. A pass that does not run leaves its part as it is.
    pub fn begin(&mut self, graph: &mut Graph) -> Result<MeterReport> {
        if let Some(((), numbers)) = self.reports.receive::<f32>(graph)?.pop() {
            self.reading.lux = (numbers[0] >= 0.0).then_some([numbers[0], numbers[1]]);
            self.reading.ev100 = if numbers[2].is_finite() { numbers[2] } else { self.reading.ev100 };
        }
        let report = self.reports.open(graph, "meters", 16)?;
        graph.write("camera", &report, &[(0, &[-1.0, -1.0, f32::NAN][..])])?;
        Ok(MeterReport(report))
    }

    pub fn end(&mut self, graph: &mut Graph) -> Result<()> {
        self.reports.send(graph, ())
    }
}
