//! What one frame in flight owns: commands, descriptors, uploads and timestamps.

use std::any::Any;
use std::ffi::CString;
use std::rc::Rc;

use ash::vk;
use gpu_allocator::MemoryLocation;

use super::device::Gpu;
use super::hazards::Use;
use super::resource::{Buffer, Image};
use super::transfer::{ON_HOST, SOURCE_BUFFER, TARGET_BUFFER};
use crate::Result;

const MAX_TIMED_PASSES: u32 = 1024;
const SETS_PER_POOL: u32 = 512;
/// Holds a frame's uploads, even when every clipmap level scrolls.
pub const UPLOAD_BLOCK_BYTES: u64 = 16 << 20;
/// The largest offset alignment that a device may ask for.
const UPLOAD_ALIGNMENT: u64 = 256;

/// When a pass ran, on the device's clock.
#[derive(Clone, Copy, Debug)]
pub struct PassTime {
    pub name: &'static str,
    pub start_ns: u64,
    pub end_ns: u64,
}

/// What is known of a submission once it is done.
pub struct Finished {
    pub times: Vec<PassTime>,
    /// The draws and the triangles that shaders have counted.
    pub tally: [u32; 2],
}

/// The resources that a pass uses, and how.
#[derive(Default)]
pub struct Uses {
    pub images: Vec<(Image, Use)>,
    pub buffers: Vec<(Buffer, Use)>,
}

pub struct Slot {
    gpu: Gpu,
    pub commands: vk::CommandBuffer,
    /// Signalled when the swapchain has given this frame its image.
    pub acquired: vk::Semaphore,
    command_pool: vk::CommandPool,
    fence: vk::Fence,
    queries: vk::QueryPool,
    descriptor_pools: Vec<vk::DescriptorPool>,
    sets_used: u32,
    upload_blocks: Vec<Buffer>,
    /// How much of the last block is taken.
    upload_used: u64,
    passes: Vec<&'static str>,
    held: Vec<Rc<dyn Any>>,
    /// On the device, and its copy for the CPU.
    tally: [Buffer; 2],
    has_tally: bool,
    /// Changes whenever its descriptor sets are freed, and is never the same as another slot's.
    pub serial: u64,
    pub in_flight: bool,
}

impl Slot {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let device = gpu.0.raw.lock();
        let upload_blocks = vec![Buffer::new(gpu, "uploads", UPLOAD_BLOCK_BYTES, MemoryLocation::CpuToGpu)?];
        let [own, copy] = [MemoryLocation::GpuOnly, MemoryLocation::GpuToCpu]
            .map(|location| Buffer::new(gpu, "tally", 16, location));
        let tally = [own?, copy?];
        let mut slot = Self {
            gpu: gpu.clone(),
            commands: vk::CommandBuffer::null(),
            acquired: vk::Semaphore::null(),
            command_pool: vk::CommandPool::null(),
            fence: vk::Fence::null(),
            queries: vk::QueryPool::null(),
            descriptor_pools: Vec::new(),
            sets_used: 0,
            upload_blocks,
            upload_used: 0,
            passes: Vec::new(),
            held: Vec::new(),
            tally,
            has_tally: false,
            serial: 0,
            in_flight: false,
        };
        if slot.is_hosted() {
            return Ok(slot);
        }
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.0.adapter.queue_family());
        let queries = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(2 * MAX_TIMED_PASSES);
        // SAFETY: These only create objects on a live device.
        unsafe {
            slot.command_pool = device.create_command_pool(&pool, None)?;
            let commands = vk::CommandBufferAllocateInfo::default()
                .command_pool(slot.command_pool)
                .command_buffer_count(1);
            slot.commands = device.allocate_command_buffers(&commands)?[0];
            slot.acquired = device.create_semaphore(&Default::default(), None)?;
            slot.fence = device.create_fence(&Default::default(), None)?;
            slot.queries = device.create_query_pool(&queries, None)?;
        }
        Ok(slot)
    }

    /// Whether a host brings the commands, submits them and waits for them.
    fn is_hosted(&self) -> bool {
        self.gpu.0.instance.is_borrowed
    }

    /// Waits for the slot's last submission, lets go of what it used, and returns its timings. `clock` is the
    /// last timestamp so far.
    pub fn finish(&mut self, clock: &mut u64) -> Result<Option<Finished>> {
        if !std::mem::take(&mut self.in_flight) || self.is_hosted() {
            self.held.clear();
            return Ok(None);
        }
        let device = &self.gpu.0;
        let mut ticks = vec![0_u64; 2 * self.passes.len()];
        // SAFETY: The fence belongs to a submission, which wrote two timestamps for each pass.
        unsafe {
            device.raw.lock().wait_for_fences(&[self.fence], true, u64::MAX)?;
            device.raw.lock().reset_fences(&[self.fence])?;
            if !ticks.is_empty() {
                device.raw.lock().get_query_pool_results(
                    self.queries,
                    0,
                    &mut ticks,
                    vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT,
                )?;
            }
        }
        self.held.clear();
        let ns = |ticks: u64| (ticks as f64 * f64::from(device.adapter.limits.timestamp_period)) as u64;
        // A clock may have as few as 36 bits, and then wraps around within the hour.
        let valid = u64::MAX >> (u64::BITS - device.adapter.queue.map_or(u64::BITS, |(_, bits)| bits));
        for tick in &mut ticks {
            *clock = clock.wrapping_add(tick.wrapping_sub(*clock) & valid);
            *tick = *clock;
        }
        let times = self.passes.drain(..).zip(ticks.chunks(2));
        let times =
            times.map(|(name, ticks)| PassTime { name, start_ns: ns(ticks[0]), end_ns: ns(ticks[1]) });
        let read = |bytes: &mut [u8]| bytemuck::pod_read_unaligned(&bytes[..8]);
        let tally = if self.has_tally { self.tally[1].mapped(read) } else { [0; 2] };
        Ok(Some(Finished { times: times.collect(), tally }))
    }

    /// The buffer, and whether this is its first use in these commands.
    pub fn tally(&mut self) -> (Buffer, bool) {
        (self.tally[0].clone(), !std::mem::replace(&mut self.has_tally, true))
    }

    /// Starts recording. The slot must be finished.
    pub fn begin(&mut self, serial: u64) -> Result<()> {
        assert!(!self.in_flight);
        let device = self.gpu.0.raw.lock();
        let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: Nothing of this slot is in flight.
        unsafe {
            for &pool in &self.descriptor_pools {
                device.reset_descriptor_pool(pool, Default::default())?;
            }
            if !self.is_hosted() {
                device.reset_command_pool(self.command_pool, Default::default())?;
                device.begin_command_buffer(self.commands, &once)?;
                device.cmd_reset_query_pool(self.commands, self.queries, 0, 2 * MAX_TIMED_PASSES);
            }
        }
        self.upload_blocks.truncate(1);
        self.passes.clear();
        (self.sets_used, self.upload_used, self.has_tally, self.serial) = (0, 0, false, serial);
        Ok(())
    }

    /// Submits the commands. With `present`, they wait for `acquired` and then signal that semaphore.
    pub fn submit(&mut self, present: Option<vk::Semaphore>) -> Result<()> {
        if self.is_hosted() {
            self.in_flight = true;
            return Ok(());
        }
        if self.has_tally {
            let [own, copy] = self.tally.clone();
            let (from, to, whole) = (own.data.raw, copy.data.raw, vk::BufferCopy::default().size(16));
            self.synchronize(Uses {
                images: vec![],
                buffers: vec![(own, SOURCE_BUFFER), (copy.clone(), TARGET_BUFFER)],
            });
            // SAFETY: The commands are being recorded, and both buffers have this size.
            unsafe { self.gpu.0.raw.lock().cmd_copy_buffer(self.commands, from, to, &[whole]) };
            self.synchronize(Uses { images: vec![], buffers: vec![(copy, ON_HOST)] });
        }
        let device = &self.gpu.0;
        let at =
            |semaphore, stages| vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(stages);
        let wait = present.map(|_| at(self.acquired, vk::PipelineStageFlags2::BLIT));
        let signal = present.map(|semaphore| at(semaphore, vk::PipelineStageFlags2::ALL_COMMANDS));
        let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(self.commands)];
        let info = vk::SubmitInfo2::default().command_buffer_infos(&commands);
        let info = info.wait_semaphore_infos(wait.as_slice()).signal_semaphore_infos(signal.as_slice());

        // SAFETY: The commands are being recorded, and `held` keeps all they use until `finish`.
        unsafe {
            device.raw.lock().end_command_buffer(self.commands)?;
            device.raw.lock().queue_submit2(device.queue, &[info], self.fence)?;
        }
        self.in_flight = true;
        Ok(())
    }

    /// Copies `bytes` to where this frame's commands can read them.
    pub fn upload(&mut self, bytes: &[u8]) -> Result<Buffer> {
        let size = (bytes.len() as u64).max(16);
        if self.upload_blocks.last().is_none_or(|block| self.upload_used + size > block.bytes) {
            self.upload_blocks.push(Buffer::new(
                &self.gpu,
                "uploads",
                size.max(UPLOAD_BLOCK_BYTES),
                MemoryLocation::CpuToGpu,
            )?);
            self.upload_used = 0;
        }
        let range = self.upload_blocks[self.upload_blocks.len() - 1].range(self.upload_used, size);
        range.mapped(|target| target[..bytes.len()].copy_from_slice(bytes));
        self.upload_used += size.next_multiple_of(UPLOAD_ALIGNMENT);
        Ok(range)
    }

    /// Whether uploads or passes have piled up, as they do while a scene loads.
    pub fn is_crowded(&self) -> bool {
        !self.is_hosted()
            && (self.upload_blocks.len() > 2 || self.passes.len() > MAX_TIMED_PASSES as usize / 2)
    }

    pub fn descriptor_set(&mut self, layout: vk::DescriptorSetLayout) -> Result<vk::DescriptorSet> {
        use vk::DescriptorType as Kind;
        let device = self.gpu.0.raw.lock();
        let index = (self.sets_used / SETS_PER_POOL) as usize;
        if index == self.descriptor_pools.len() {
            let sizes = [
                Kind::COMBINED_IMAGE_SAMPLER,
                Kind::STORAGE_IMAGE,
                Kind::UNIFORM_BUFFER,
                Kind::STORAGE_BUFFER,
            ]
            .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 16 * SETS_PER_POOL });
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(SETS_PER_POOL).pool_sizes(&sizes);
            // SAFETY: This only creates an object on a live device.
            self.descriptor_pools.push(unsafe { device.create_descriptor_pool(&info, None) }?);
        }
        self.sets_used += 1;
        let layouts = [layout];
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.descriptor_pools[index])
            .set_layouts(&layouts);
        // SAFETY: The pool and the layout are alive.
        Ok(unsafe { device.allocate_descriptor_sets(&info) }?[0])
    }

    /// Records one labelled, timed pass, after the barriers that `uses` call for.
    pub fn record(
        &mut self,
        name: &'static str,
        uses: Uses,
        commands: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<()> {
        let query = Some(2 * self.passes.len() as u32)
            .filter(|&query| query < 2 * MAX_TIMED_PASSES && !self.is_hosted());
        self.passes.extend(query.map(|_| name));
        let device = self.gpu.0.clone();
        let label = CString::new(name).unwrap_or_default();
        // SAFETY: The commands are being recorded, and both queries were reset by `begin`.
        unsafe {
            if let Some(debug) = &device.compiler.debug {
                debug.lock().cmd_begin_debug_utils_label(
                    self.commands,
                    &vk::DebugUtilsLabelEXT::default().label_name(&label),
                );
            }
            let (buffer, stages) = (self.commands, vk::PipelineStageFlags2::ALL_COMMANDS);
            query.inspect(|&start| {
                device.raw.lock().cmd_write_timestamp2(buffer, stages, self.queries, start)
            });
            self.synchronize(uses);
            commands(&device.raw.lock(), buffer);
            query.inspect(|&start| {
                device.raw.lock().cmd_write_timestamp2(buffer, stages, self.queries, start + 1)
            });
            if let Some(debug) = &device.compiler.debug {
                debug.lock().cmd_end_debug_utils_label(self.commands);
            }
        }
        Ok(())
    }

    /// Records the barriers for `uses` in one call, and holds the resources until the frame is done.
    pub fn synchronize(&mut self, uses: Uses) {
        let (mut images, mut memory) = (Vec::new(), vk::MemoryBarrier2::default());
        for (Image(image), next) in uses.images {
            let mut state = image.state.get();
            if let Some(barrier) = state.advance(next) {
                images.push(vk::ImageMemoryBarrier2 {
                    src_stage_mask: barrier.before.stages,
                    src_access_mask: barrier.before.access,
                    dst_stage_mask: barrier.after.stages,
                    dst_access_mask: barrier.after.access,
                    old_layout: barrier.before.layout,
                    new_layout: barrier.after.layout,
                    image: image.raw,
                    subresource_range: image.desc.whole(),
                    ..Default::default()
                });
            }
            image.state.set(state);
            self.held.push(image);
        }
        for (buffer, next) in uses.buffers {
            let mut state = buffer.data.state.get();
            if let Some(barrier) = state.advance(next) {
                memory.src_stage_mask |= barrier.before.stages;
                memory.src_access_mask |= barrier.before.access;
                memory.dst_stage_mask |= barrier.after.stages;
                memory.dst_access_mask |= barrier.after.access;
            }
            buffer.data.state.set(state);
            self.held.push(buffer.data);
        }
        let memory = (!memory.dst_stage_mask.is_empty()).then_some(memory);
        if memory.is_some() || !images.is_empty() {
            let info = vk::DependencyInfo::default()
                .image_memory_barriers(&images)
                .memory_barriers(memory.as_slice());
            // SAFETY: The commands are being recorded, and the images are held.
            unsafe { self.gpu.0.raw.lock().cmd_pipeline_barrier2(self.commands, &info) };
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let device = &self.gpu.0;
        device.wait_idle();
        // SAFETY: The device is idle, or the host has waited for it. Null handles are ignored.
        unsafe {
            for &pool in &self.descriptor_pools {
                device.raw.lock().destroy_descriptor_pool(pool, None);
            }
            device.raw.lock().destroy_query_pool(self.queries, None);
            device.raw.lock().destroy_fence(self.fence, None);
            device.raw.lock().destroy_semaphore(self.acquired, None);
            device.raw.lock().destroy_command_pool(self.command_pool, None);
        }
    }
}
