//! GPU zones, frame marks and plots for the Tracy profiler. All of it does nothing until [`start_tracy`].

use tracy_client::{Client, GpuContext, GpuContextType, PlotConfiguration, PlotFormat, plot_name};

use super::Memory;
use crate::Gpu;
use crate::gpu::PassTime;
use crate::zone::connected;

/// Lets Tracy 0.13 connect, over loopback only, until the process ends. Call it before making a renderer.
///
/// Without this call no socket is opened. Nothing is recorded while no profiler is connected.
pub fn start_tracy() {
    Client::start();
}

/// The device's row of zones.
pub(super) struct Timeline(GpuContext);

impl Timeline {
    /// `now_ns` is the device's clock at this moment. Returns nothing unless Tracy has been started.
    pub fn new(gpu: &Gpu, now_ns: u64) -> Option<Self> {
        let name = Some(&*gpu.info().name);
        Client::running()?.new_gpu_context(name, GpuContextType::Vulkan, now_ns as i64, 1.0).ok().map(Self)
    }

    pub fn add(&self, times: &[PassTime]) {
        for time in times.iter().take_while(|_| Client::is_connected()) {
            if let Ok(mut zone) = self.0.span_alloc(time.name, time.name, "", 0) {
                zone.end_zone();
                zone.upload_timestamp_start(time.start_ns as i64);
                zone.upload_timestamp_end(time.end_ns as i64);
            }
        }
    }
}

pub(super) fn end_frame(gpu: &Gpu) {
    let Some(client) = connected() else { return };
    let Memory { total_bytes, gi_bytes, allocations } = Memory::of(gpu);
    for (name, format, value) in [
        (plot_name!("device memory"), PlotFormat::Memory, total_bytes),
        (plot_name!("GI memory"), PlotFormat::Memory, gi_bytes),
        (plot_name!("device allocations"), PlotFormat::Number, allocations),
    ] {
        // The profiler may have connected since the last frame, and so not know the format.
        client.plot_config(name, PlotConfiguration::default().format(format));
        client.plot(name, value as f64);
    }
    client.frame_mark();
}
