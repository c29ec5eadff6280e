//! The frame graph: passes run in the order they are declared, and images are pooled by name.

use std::any::{Any, TypeId};
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use ash::vk;
use rustc_hash::FxHashMap;

use super::device::Gpu;
use super::pipeline::{Pipeline, PipelineKey};
use super::resource::{Image, ImageData, ImageDesc};
use super::shader::ShaderSources;
use super::slot::{PassTime, Slot};
use crate::Result;
use crate::counters::Counters;

pub(super) const FRAMES_IN_FLIGHT: usize = 2;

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
    sources: ShaderSources,
    pipelines: FxHashMap<PipelineKey, Rc<Pipeline>>,
    pool: FxHashMap<String, Pooled>,
    named: FxHashMap<String, Weak<ImageData>>,
    /// The frame that each slot's submission belongs to.
    submitted: Vec<u64>,
    timings: Vec<(u64, Vec<PassTime>)>,
    /// The last timestamp, in ticks that do not wrap.
    clock: u64,
    waited: Duration,
}

impl Graph {
    pub fn new(gpu: &Gpu, sources: ShaderSources) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            counters: Counters::default(),
            states: FxHashMap::default(),
            slots: (0..FRAMES_IN_FLIGHT).map(|_| Slot::new(gpu)).collect::<Result<_>>()?,
            recording: false,
            keeps_uploads: false,
            scissor: None,
            frame: 0,
            sources,
            pipelines: FxHashMap::default(),
            pool: FxHashMap::default(),
            named: FxHashMap::default(),
            submitted: vec![0; FRAMES_IN_FLIGHT],
            timings: Vec::new(),
            clock: 0,
            waited: Duration::ZERO,
        })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn sources(&self) -> &ShaderSources {
        &self.sources
    }

    /// How many frames have ended.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// Lends a pass what it keeps from frame to frame. That starts as its default, and again after an error.
    pub fn with_state<S: Default + 'static, T>(
        &mut self,
        pass: impl FnOnce(&mut S, &mut Self) -> Result<T>,
    ) -> Result<T> {
        let kept = self.states.remove(&TypeId::of::<S>()).and_then(|state| state.downcast().ok());
        let mut state: Box<S> = kept.unwrap_or_default();
        let result = pass(&mut state, self)?;
        self.states.insert(TypeId::of::<S>(), state);
        Ok(result)
    }

    /// Has every pass start again, as for another scene.
    pub fn forget_states(&mut self) {
        self.states.clear();
    }

    /// A cube map that lives as long as its handles. Copies and clears are not for it.
    pub fn lasting_cube(&mut self, name: &str, format: vk::Format, side: u32) -> Result<Image> {
        Image::of_kind(&self.gpu, name, ImageDesc::flat(format, glam::UVec2::splat(side)), true)
    }

    /// An image that lives as long as its handles, with undefined contents.
    pub fn lasting_image(&mut self, name: &str, desc: ImageDesc) -> Result<Image> {
        let image = Image::new(&self.gpu, name, desc)?;
        self.named.insert(name.into(), Rc::downgrade(&image.0));
        Ok(image)
    }

    /// An image for this frame, with undefined contents. The next frame reuses it.
    pub fn image(&mut self, name: &str, desc: ImageDesc) -> Result<Image> {
        Ok(self.pooled(name, desc, 1)?.0[0].clone())
    }

    /// A pair of images that swap each frame. Ask for it once a frame.
    pub fn ping_pong(&mut self, name: &str, desc: ImageDesc) -> Result<PingPong> {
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
        (0..FRAMES_IN_FLIGHT).try_for_each(|index| self.finish(index))
    }

    /// The pass times of submissions that have finished since the last call, each with its frame.
    pub fn take_timings(&mut self) -> Vec<(u64, Vec<PassTime>)> {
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
        if !self.recording {
            self.finish(0)?;
            self.slots[0].begin()?;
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
    pub fn replace_sources(&mut self, sources: ShaderSources) -> Result<ShaderSources> {
        let mut remade = Vec::new();
        for (key, pipeline) in &self.pipelines {
            if key.files().any(|path| sources.hash(&path) != self.sources.hash(&path)) {
                remade
                    .push((key.clone(), Rc::new(Pipeline::new(&self.gpu.0, &sources, key, pipeline.glsl)?)));
            }
        }
        self.wait()?;
        self.pipelines.extend(remade);
        Ok(std::mem::replace(&mut self.sources, sources))
    }

    pub(super) fn pipeline(
        &mut self,
        key: PipelineKey,
        glsl: Option<fn() -> String>,
    ) -> Result<Rc<Pipeline>> {
        if let Some(pipeline) = self.pipelines.get(&key) {
            return Ok(pipeline.clone());
        }
        let pipeline = Rc::new(Pipeline::new(&self.gpu.0, &self.sources, &key, glsl)?);
        self.pipelines.insert(key, pipeline.clone());
        Ok(pipeline)
    }
}
