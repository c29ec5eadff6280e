//! Shows frames in a window.

use std::sync::Arc;

use ash::khr;
use ash::vk::{self, PipelineStageFlags2 as Stages};
use glam::UVec2;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use super::device::Gpu;
use super::graph::Graph;
use super::hazards::{State, Use};
use super::lock::Guarded;
use super::resource::{Image, ImageDesc};
use super::slot::Uses;
use super::transfer::{SOURCE, TARGET, layers};
use crate::{Error, Result};

/// A window that frames can be shown in.
pub struct Surface {
    gpu: Gpu,
    surfaces: Guarded<khr::surface::Instance>,
    swapchains: Guarded<khr::swapchain::Device>,
    surface: vk::SurfaceKHR,
    swapchain: vk::SwapchainKHR,
    /// Each with the semaphore that says it has been drawn.
    images: Vec<(Image, vk::Semaphore)>,
    /// The frame size that the swapchain was made for, unless it has gone out of date.
    made_for: Option<UVec2>,
    /// What the last present said of the swapchain.
    is_suboptimal: bool,
    has_vsync: bool,
    /// Whether the swapchain does, which it may without `has_vsync`.
    waits_for_display: bool,
    pre_present: Box<dyn Fn()>,
    /// The window must outlive its surface.
    _window: Arc<dyn std::any::Any>,
}

impl Surface {
    /// Connects a window to a device.
    pub fn new<W: HasWindowHandle + HasDisplayHandle + 'static>(gpu: &Gpu, window: Arc<W>) -> Result<Self> {
        let device = &gpu.0;
        let cannot_present =
            || Error::Device(format!("{} cannot draw to this display", device.adapter.info.name));
        let (Ok(display), Ok(handle), true) =
            (window.display_handle(), window.window_handle(), device.adapter.has(khr::swapchain::NAME))
        else {
            return Err(cannot_present());
        };
        let instance = &device.instance;
        // SAFETY: The surface keeps the window alive.
        let surface = unsafe {
            ash_window::create_surface(
                &instance.entry,
                &instance.raw.lock(),
                display.as_raw(),
                handle.as_raw(),
                None,
            )
        }?;
        let made = Self {
            gpu: gpu.clone(),
            surfaces: instance.raw.beside(|raw| khr::surface::Instance::new(&instance.entry, raw)),
            swapchains: instance.raw.beside(|raw| khr::swapchain::Device::new(raw, &device.raw.lock())),
            surface,
            swapchain: vk::SwapchainKHR::null(),
            images: Vec::new(),
            made_for: None,
            is_suboptimal: false,
            has_vsync: true,
            waits_for_display: true,
            pre_present: Box::new(|| ()),
            _window: window,
        };
        // SAFETY: The adapter and the surface are of the same instance.
        let supported = unsafe {
            made.surfaces.lock().get_physical_device_surface_support(
                device.adapter.handle,
                device.adapter.queue_family(),
                surface,
            )
        }?;
        if supported { Ok(made) } else { Err(cannot_present()) }
    }

    /// Chooses whether frames wait for the display, as they do at first. Some displays always make them wait.
    pub fn set_vsync(&mut self, has_vsync: bool) {
        if std::mem::replace(&mut self.has_vsync, has_vsync) != has_vsync {
            self.made_for = None;
        }
    }

    /// Has `notify` called just before each frame that is shown and waits for the display, and at no other time.
    /// Give it winit's `pre_present_notify`, which on Wayland holds all redraws back until such a frame is shown.
    pub fn on_pre_present(&mut self, notify: impl Fn() + 'static) {
        self.pre_present = Box::new(notify);
    }

    fn recreate(&mut self, wanted: UVec2) -> Result<()> {
        self.destroy_swapchain();
        let device = &self.gpu.0;
        // SAFETY: The adapter and the surface are of the same instance.
        let (limits, formats, modes) = unsafe {
            let surfaces = self.surfaces.lock();
            (
                surfaces.get_physical_device_surface_capabilities(device.adapter.handle, self.surface)?,
                surfaces.get_physical_device_surface_formats(device.adapter.handle, self.surface)?,
                surfaces.get_physical_device_surface_present_modes(device.adapter.handle, self.surface)?,
            )
        };
        let [least, most] = [limits.min_image_extent, limits.max_image_extent]
            .map(|extent| UVec2::new(extent.width, extent.height));
        let size = wanted.max(least).min(most);
        if size.min_element() == 0 {
            return Ok(());
        }
        // Frames are already sRGB-encoded, so the window must not encode them again.
        let plain = [vk::Format::B8G8R8A8_UNORM, vk::Format::R8G8B8A8_UNORM];
        let is_plain = |offered: &&vk::SurfaceFormatKHR| {
            plain.contains(&offered.format) && offered.color_space == vk::ColorSpaceKHR::SRGB_NONLINEAR
        };
        let is_target = limits.supported_usage_flags.contains(vk::ImageUsageFlags::TRANSFER_DST);
        let format = (formats.iter().find(is_plain).filter(|_| is_target))
            .ok_or_else(|| Error::Device("the display takes no copy of an 8-bit sRGB picture".into()))?;
        // The lowest bit is OPAQUE where that is offered. Frames have an alpha of 1, so any mode will do.
        let alpha = 1 << limits.supported_composite_alpha.as_raw().trailing_zeros();
        let unsynchronized = [vk::PresentModeKHR::IMMEDIATE, vk::PresentModeKHR::MAILBOX];
        let mode = unsynchronized.into_iter().find(|mode| !self.has_vsync && modes.contains(mode));
        let max_images = if limits.max_image_count == 0 { u32::MAX } else { limits.max_image_count };
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(self.surface)
            .min_image_count((limits.min_image_count + 1).min(max_images))
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_extent(vk::Extent2D { width: size.x, height: size.y })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST | vk::ImageUsageFlags::COLOR_ATTACHMENT)
            .pre_transform(limits.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(alpha))
            .present_mode(mode.unwrap_or(vk::PresentModeKHR::FIFO))
            .clipped(true);
        // SAFETY: The surface has no other swapchain, and the request is within its capabilities.
        unsafe {
            self.swapchain = self.swapchains.lock().create_swapchain(&info, None)?;
            for raw in self.swapchains.lock().get_swapchain_images(self.swapchain)? {
                let image = Image::of_swapchain(device, ImageDesc::flat(format.format, size), raw);
                self.images.push((image, device.raw.lock().create_semaphore(&Default::default(), None)?));
            }
        }
        (self.made_for, self.waits_for_display) = (Some(wanted), mode.is_none());
        Ok(())
    }

    fn destroy_swapchain(&mut self) {
        self.gpu.0.wait_idle();
        self.made_for = None;
        // SAFETY: The device is idle. A null swapchain is ignored.
        unsafe {
            for (_, drawn) in self.images.drain(..) {
                self.gpu.0.raw.lock().destroy_semaphore(drawn, None);
            }
            self.swapchains.lock().destroy_swapchain(std::mem::take(&mut self.swapchain), None);
        }
    }

    /// Notes a swapchain that no longer fits its window. That is no error.
    fn check<T>(&mut self, result: ash::prelude::VkResult<T>) -> Result<Option<T>> {
        if matches!(result, Err(vk::Result::ERROR_OUT_OF_DATE_KHR)) {
            self.made_for = None;
            return Ok(None);
        }
        Ok(Some(result?))
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        self.destroy_swapchain();
        // SAFETY: The surface has no swapchain left.
        unsafe { self.surfaces.lock().destroy_surface(self.surface, None) };
    }
}

impl Graph {
    /// Submits the frame's passes, and shows `picture` in the window after them.
    pub fn present(&mut self, surface: &mut Surface, picture: &Image) -> Result<()> {
        if !std::rc::Rc::ptr_eq(&surface.gpu.0, &self.gpu.0) {
            return Err(Error::Input("the window belongs to another device than the renderer".into()));
        }
        // A window that has been told of a frame must get one, even if its swapchain has just gone out of date.
        if !self.try_present(surface, picture)? {
            self.try_present(surface, picture)?;
        }
        Ok(())
    }

    /// Returns false if the swapchain was out of date.
    fn try_present(&mut self, surface: &mut Surface, picture: &Image) -> Result<bool> {
        if surface.made_for != Some(picture.size()) {
            surface.recreate(picture.size())?;
        }
        if surface.images.is_empty() {
            return Ok(true);
        }
        let slot = self.slot()?;
        // SAFETY: The slot's last submission has finished, so its semaphore is free.
        let acquired = unsafe {
            surface.swapchains.lock().acquire_next_image(
                surface.swapchain,
                u64::MAX,
                slot.acquired,
                vk::Fence::null(),
            )
        };
        let Some((index, _)) = surface.check(acquired)? else { return Ok(false) };
        let (target, drawn) = surface.images[index as usize].clone();
        // Only the blit waits for the image, so the frame's copies and clears need not.
        target.0.state.set(State::busy_until(Stages::BLIT));

        let span = |image: &Image| {
            [
                vk::Offset3D::default(),
                vk::Offset3D { x: image.size().x as i32, y: image.size().y as i32, z: 1 },
            ]
        };
        let whole = layers(&picture.desc(), 0);
        let blit = vk::ImageBlit {
            src_subresource: whole,
            src_offsets: span(picture),
            dst_subresource: whole,
            dst_offsets: span(&target),
        };
        let uses = Uses {
            images: vec![(picture.clone(), SOURCE), (target.clone(), Use { stages: Stages::BLIT, ..TARGET })],
            buffers: vec![],
        };
        // SAFETY: Both images are in the layouts given, and the blit covers exactly them.
        slot.record("present", uses, |device, commands| unsafe {
            device.cmd_blit_image(
                commands,
                picture.0.raw,
                SOURCE.layout,
                target.0.raw,
                TARGET.layout,
                &[blit],
                vk::Filter::NEAREST,
            );
        })?;
        let shown =
            Use { stages: Stages::ALL_COMMANDS, layout: vk::ImageLayout::PRESENT_SRC_KHR, ..Use::default() };
        slot.synchronize(Uses { images: vec![(target, shown)], buffers: vec![] });
        self.submit(Some(drawn))?;

        let (drawn, swapchains, indices) = ([drawn], [surface.swapchain], [index]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&drawn)
            .swapchains(&swapchains)
            .image_indices(&indices);
        if surface.waits_for_display {
            (surface.pre_present)();
        }
        // SAFETY: The image was acquired, and the submission above signals the semaphore.
        let presented = unsafe { surface.swapchains.lock().queue_present(self.gpu.0.queue, &info) };
        // A swapchain that no longer suits its window is made again, unless that has already been tried.
        let Some(is_suboptimal) = surface.check(presented)? else { return Ok(false) };
        if is_suboptimal && !surface.is_suboptimal {
            surface.made_for = None;
        }
        surface.is_suboptimal = is_suboptimal;
        Ok(true)
    }
}
