//! The frame graph: passes run in the order they are declared, and images are pooled by name.

use std::any::{Any, TypeId};
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk;
use rustc_hash::FxHashMap;

use super::device::Gpu;
use super::pipelines::Pipelines;
use super::prepared::Plans;
use super::resource::{Buffer, Image, ImageData, ImageDesc};
use super::shader::ShaderSources;
use super::slot::{Finished, Slot, Uses};
use crate::counters::Counters;
use crate::{Error, Result};

const FRAMES_IN_FLIGHT: usize = 2;

/// An image that this frame writes, with what the last frame wrote to it.
pub struct PingPong {
    /// All zeros if there was no last frame.
    pub previous: Image,
    pub current: Image,
}

struct Pooled {
    /// One for a transient image. A history has this frame's, then the last frame's.
    images: Vec<Image>,
    last_frame: u64,
}

pub struct Graph {
    pub(super) gpu: Gpu,
    /// Of the frame being recorded.
    pub counters: Counters,
    states: FxHashMap<TypeId, Box<dyn Any>>,
    /// Declared before the pipelines, since dropping a slot waits for the device.
    slots: Vec<Slot>,
    /// The first slot is the one being recorded, once this is set.
    recording: bool,
    /// Whether this frame has uploads that later passes still need.
    pub(super) keeps_uploads: bool,
    /// The corners of the part of an image that compute passes cover, from 0 to 1.
    pub(super) scissor: Option<[glam::Vec2; 2]>,
    frame: u64,
    /// Whether passes only have their pipelines compiled.
    is_rehearsing: bool,
    /// Whether the rehearsal since the passes last started again is still to come.
    needs_rehearsal: bool,
    pub(super) plans: Plans,
    pub(super) pipelines: Pipelines,
    pool: FxHashMap<String, Pooled>,
    named: FxHashMap<String, Weak<ImageData>>,
    /// The frame that each slot's submission belongs to.
    submitted: Vec<u64>,
    timings: Vec<(u64, Finished)>,
    /// The last timestamp, in ticks that do not wrap.
    clock: u64,
    waited: Duration,
}

impl Graph {
    pub fn new(gpu: &Gpu, sources: ShaderSources) -> Result<Self> {
        Self::with_frames_in_flight(gpu, sources, FRAMES_IN_FLIGHT)
    }

    pub fn with_frames_in_flight(gpu: &Gpu, sources: ShaderSources, frames: usize) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            counters: Counters::default(),
            states: FxHashMap::default(),
            slots: (0..frames)
                .filter(|_| !gpu.0.compiles_only)
                .map(|_| Slot::new(gpu))
                .collect::<Result<_>>()?,
            recording: false,
            keeps_uploads: false,
            scissor: None,
            frame: 0,
            is_rehearsing: false,
            needs_rehearsal: true,

            plans: Plans::default(),
            pipelines: Pipelines::new(gpu, sources)?,
            pool: FxHashMap::default(),
            named: FxHashMap::default(),
            submitted: vec![0; frames],
            timings: Vec::new(),
            clock: 0,
            waited: Duration::ZERO,
        })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn sources(&self) -> &ShaderSources {
        &self.pipelines.sources
    }

    /// How many frames have ended.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// After so many frames, one is sure to have finished.
    pub(super) fn latency(&self) -> usize {
        self.slots.len().max(FRAMES_IN_FLIGHT)
    }

    pub(super) fn is_recording(&self) -> bool {
        self.recording
    }

    /// Lends a pass what it keeps from frame to frame. That starts as its default, and again after an error.
    pub fn with_state<S: Default + 'static, T>(
        &mut self,
        pass: impl FnOnce(&mut S, &mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.is_rehearsing {
            return pass(&mut S::default(), self);
        }
        let kept = self.states.remove(&TypeId::of::<S>()).and_then(|state| state.downcast().ok());
        let mut state: Box<S> = kept.unwrap_or_default();
        let result = pass(&mut state, self)?;
        self.states.insert(TypeId::of::<S>(), state);
        Ok(result)
    }

    /// Has every pass start again, as for another scene.
    pub fn forget_states(&mut self) {
        self.states.clear();
        self.needs_rehearsal = true;
    }

    /// Has [`Graph::rehearse`] run its passes once more, since they may need other pipelines now.
    pub fn expect_other_passes(&mut self) {
        self.needs_rehearsal = true;
    }

    /// Once for a scene, has the pipelines of `passes` compiled in the background. They record nothing, and
    /// have states and images of their own. What fails here will fail again when it matters.
    pub fn rehearse(&mut self, passes: impl FnOnce(&mut Self) -> Result<()>) {
        if std::mem::take(&mut self.needs_rehearsal) {
            let counters = self.counters;
            self.is_rehearsing = true;
            let _ = passes(self);
            (self.is_rehearsing, self.counters) = (false, counters);
        }
    }

    pub fn is_rehearsing(&self) -> bool {
        self.is_rehearsing
    }

    /// Whether passes record no commands.
    pub(super) fn is_dry(&self) -> bool {
        self.is_rehearsing || self.slots.is_empty()
    }

    /// Two words that shaders add the draws and the triangles to that they have let pass.
    pub fn tally(&mut self) -> Result<Buffer> {
        if self.is_dry() {
            return Ok(Buffer::stand_in(&self.gpu, 16));
        }
        let (tally, is_new) = self.slot()?.tally();
        if is_new {
            self.write("cull", &tally, &[(0, &[0_u32; 4][..])])?;
        }
        Ok(tally)
    }

    /// As [`Slot::record`].
    pub(super) fn record(
        &mut self,
        name: &'static str,
        uses: Uses,
        commands: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<()> {
        if self.is_dry() { Ok(()) } else { self.slot()?.record(name, uses, commands) }
    }

    /// A cube map that lives as long as its handles. Copies and clears are not for it.
    pub fn lasting_cube(&mut self, name: &str, format: vk::Format, side: u32) -> Result<Image> {
        Image::of_kind(&self.gpu, name, ImageDesc::flat(format, glam::UVec2::splat(side)), true)
    }

    /// An image that lives as long as its handles, with undefined contents.
    pub fn lasting_image(&mut self, name: &str, desc: ImageDesc) -> Result<Image> {
        if self.is_rehearsing {
            return Ok(Image::stand_in(&self.gpu, desc));
        }
        let image = Image::new(&self.gpu, name, desc)?;
        self.named.insert(name.into(), Rc::downgrade(&image.0));
        Ok(image)
    }

    /// An image for this frame, with undefined contents. The next frame reuses it.
    pub fn image(&mut self, name: &str, desc: ImageDesc) -> Result<Image> {
        if self.is_rehearsing {
            return self.lasting_image(name, desc);
        }
        Ok(self.pooled(name, desc, 1)?.0[0].clone())
    }

    /// A pair of images that swap each frame. Ask for it once a frame.
    pub fn ping_pong(&mut self, name: &str, desc: ImageDesc) -> Result<PingPong> {
        if self.is_rehearsing {
            return Ok(PingPong { previous: self.image(name, desc)?, current: self.image(name, desc)? });
        }
        let (images, is_new) = self.pooled(name, desc, 2)?;
        images.swap(0, 1);
        let history = PingPong { current: images[0].clone(), previous: images[1].clone() };
        self.named.insert(name.into(), Rc::downgrade(&history.current.0));
        if is_new {
            self.clear("clear", &history.previous)?;
        }
        Ok(history)
    }

    fn pooled(&mut self, name: &str, desc: ImageDesc, count: usize) -> Result<(&mut Vec<Image>, bool)> {
        let is_new = self
            .pool
            .get(name)
            .is_none_or(|pooled| pooled.images[0].desc() != desc || pooled.images.len() != count);
        if is_new {
            let images = (0..count).map(|_| self.lasting_image(name, desc)).collect::<Result<_>>()?;
            self.pool.insert(name.into(), Pooled { images, last_frame: 0 });
        }
        let pooled = self.pool.get_mut(name).expect("it was there or has been inserted");
        pooled.last_frame = self.frame;
        Ok((&mut pooled.images, is_new))
    }

    /// Every live image that a pass has made, sorted by name.
    pub fn images(&self) -> Vec<(&str, Image)> {
        let mut live: Vec<_> =
            self.named.iter().filter_map(|(name, image)| Some((&**name, Image(image.upgrade()?)))).collect();
        live.sort_by_key(|(name, _)| *name);
        live
    }

    /// Submits the frame, and frees the pooled images that it did not use.
    pub fn end_frame(&mut self) -> Result<()> {
        self.submit(None)?;
        self.pool.retain(|_, pooled| pooled.last_frame == self.frame);
        self.frame += 1;
        Ok(())
    }

    /// Gives up on the frame being recorded, and frees every pooled image and all state of passes.
    pub fn abandon_frame(&mut self) -> Result<()> {
        self.forget_states();
        self.pool.clear();
        self.wait()
    }

    /// Submits what has been recorded, and waits until the device has done all of it.
    pub fn wait(&mut self) -> Result<()> {
        self.submit(None)?;
        (0..self.slots.len()).try_for_each(|index| self.finish(index))
    }

    /// The pass times of submissions that have finished since the last call, each with its frame.
    pub fn take_timings(&mut self) -> Vec<(u64, Finished)> {
        std::mem::take(&mut self.timings)
    }

    /// Whether all submissions of an ended frame are known to be done.
    pub fn has_finished(&self, frame: u64) -> bool {
        let is_pending = |(slot, &submitted): (&Slot, &u64)| slot.in_flight && submitted <= frame;
        frame < self.frame && !self.slots.iter().zip(&self.submitted).any(is_pending)
    }

    /// How long the CPU has waited for the device in all.
    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// The slot being recorded. The first use after a submission waits for the older frame in flight.
    pub(super) fn slot(&mut self) -> Result<&mut Slot> {
        if self.slots.is_empty() {
            return Err(Error::Input("this device was opened only to compile shaders".into()));
        }
        if !self.recording {
            self.finish(0)?;
            let serial = self.slots.iter().map(|slot| slot.serial + 1).max().unwrap_or_default();
            self.slots[0].begin(serial)?;
            self.recording = true;
        }
        Ok(&mut self.slots[0])
    }

    pub(super) fn submit(&mut self, present: Option<vk::Semaphore>) -> Result<()> {
        self.keeps_uploads = false;
        if std::mem::take(&mut self.recording) {
            self.slots[0].submit(present)?;
            self.submitted[0] = self.frame;
            self.slots.rotate_left(1);
            self.submitted.rotate_left(1);
        }
        Ok(())
    }

    fn finish(&mut self, index: usize) -> Result<()> {
        let start = Instant::now();
        if let Some(times) = self.slots[index].finish(&mut self.clock)? {
            self.timings.push((self.submitted[index], times));
        }
        self.waited += start.elapsed();
        Ok(())
    }

    /// Makes the pipelines again whose shaders differ, and returns the sources that they had. If one
    /// does not compile, nothing changes. It must not be called within a frame.
    pub fn replace_sources(&mut self, sources: Arc<ShaderSources>) -> Result<Arc<ShaderSources>> {
        self.wait()?;
        self.plans = Plans::default();
        self.pipelines.replace_sources(sources)
    }
}
