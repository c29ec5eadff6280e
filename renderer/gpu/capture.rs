//! Captures for RenderDoc, through its in-application API.

use std::ffi::c_void;

use ash::vk::Handle;
use renderdoc::{RenderDoc, V112};

use super::device::Gpu;
use crate::{Error, Result};

/// A capture that is under way. One that is dropped is thrown away.
pub struct Capture {
    api: RenderDoc<V112>,
    /// RenderDoc knows a device by its instance's dispatch table. It is null once the capture has ended.
    device: *const c_void,
    /// RenderDoc names the file itself, and does not write it atomically.
    folder: tempfile::TempDir,
    _gpu: Gpu,
}

impl Capture {
    /// The device must be idle.
    pub fn begin(gpu: &Gpu) -> Result<Self> {
        let mut api = RenderDoc::<V112>::new().map_err(|_| {
            Error::Device("RenderDoc is not loaded; open the device with `renderdoc` on".into())
        })?;
        let folder = tempfile::tempdir().map_err(failed)?;
        let template = folder.path().join("frame");
        api.set_capture_file_path_template(
            template.to_str().ok_or_else(|| failed("the temporary folder's name is not UTF-8"))?,
        );
        let instance = gpu.0.instance.raw.lock().handle().as_raw() as *const *const c_void;
        // SAFETY: A dispatchable handle points to the loader's dispatch table.
        let device = unsafe { *instance };
        api.start_frame_capture(device, std::ptr::null());
        Ok(Self { api, device, folder, _gpu: gpu.clone() })
    }

    /// Returns the bytes of an `.rdc` file with all that was submitted since [`Capture::begin`].
    pub fn end(mut self) -> Result<Vec<u8>> {
        self.stop();
        let file = self.folder.path().read_dir().map_err(failed)?.next();
        std::fs::read(file.ok_or_else(|| failed("it wrote no file"))?.map_err(failed)?.path()).map_err(failed)
    }

    fn stop(&mut self) {
        if !self.device.is_null() {
            self.api.end_frame_capture(std::mem::take(&mut self.device), std::ptr::null());
        }
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.stop();
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Device(format!("RenderDoc could not capture the frame: {cause}"))
}
