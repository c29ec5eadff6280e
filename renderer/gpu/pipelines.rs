//! All pipelines of a graph. Those that are foreseen are compiled on another thread, and the driver's work is kept on disk.

use std::sync::{Arc, OnceLock, Weak, mpsc};
use std::thread::JoinHandle;

use ash::vk;
use rustc_hash::FxHashMap;

use super::device::{Compiler, Gpu};
use super::pipeline::{Pipeline, PipelineKey};
use super::shader::ShaderSources;
use crate::Result;

/// The stored cache gathers every edit of a shader. It starts again at this size.
const MAX_STORED_BYTES: usize = 64 << 20;

/// All that goes into a pipeline, and the result: `None` if it has failed.
struct Order {
    key: PipelineKey,
    glsl: Option<fn() -> String>,
    sources: Arc<ShaderSources>,
    made: OnceLock<Option<Arc<Pipeline>>>,
}

impl Order {
    fn compile(&self, compiler: &Arc<Compiler>, cache: vk::PipelineCache) -> Result<Arc<Pipeline>> {
        Pipeline::new(compiler, cache, &self.sources, &self.key, self.glsl).map(Arc::new)
    }
}

pub struct Pipelines {
    pub sources: Arc<ShaderSources>,
    orders: FxHashMap<PipelineKey, Arc<Order>>,
    worker: Option<(mpsc::Sender<Weak<Order>>, JoinHandle<()>)>,
    cache: vk::PipelineCache,
    stored_bytes: usize,
    gpu: Gpu,
}

impl Pipelines {
    pub fn new(gpu: &Gpu, sources: ShaderSources) -> Result<Self> {
        let stored = sources.cache().get(&cache_entry(gpu)).filter(|bytes| bytes.len() < MAX_STORED_BYTES);
        let stored = stored.unwrap_or_default();
        let info = vk::PipelineCacheCreateInfo::default().initial_data(&stored);
        // SAFETY: The bytes came from this driver and device, and have passed their checksum.
        let cache = unsafe { gpu.0.raw.lock().create_pipeline_cache(&info, None) }?;
        let ((sender, queue), compiler) = (mpsc::channel::<Weak<Order>>(), gpu.0.compiler.clone());
        let work = move || {
            for order in queue.into_iter().filter_map(|order| order.upgrade()) {
                order.made.get_or_init(|| order.compile(&compiler, cache).ok());
            }
        };
        // Should the thread fail to start, each pipeline is compiled when it is first used.
        let thread = std::thread::Builder::new().name("pipeline compiler".into()).spawn(work).ok();
        Ok(Self {
            sources: Arc::new(sources),
            orders: FxHashMap::default(),
            worker: thread.map(|thread| (sender, thread)),
            cache,
            stored_bytes: stored.len(),
            gpu: gpu.clone(),
        })
    }

    pub fn is_known(&self, key: &PipelineKey) -> bool {
        self.orders.contains_key(key)
    }

    fn order(&mut self, key: PipelineKey, glsl: Option<fn() -> String>) -> Arc<Order> {
        let new = |key: &PipelineKey| {
            Arc::new(Order { key: key.clone(), glsl, sources: self.sources.clone(), made: OnceLock::new() })
        };
        self.orders.entry(key).or_insert_with_key(new).clone()
    }

    pub fn foresee(&mut self, key: PipelineKey, glsl: Option<fn() -> String>) {
        if !self.is_known(&key) {
            let order = Arc::downgrade(&self.order(key, glsl));
            self.worker.iter().for_each(|(sender, _)| drop(sender.send(order.clone())));
        }
    }

    /// Waits for it, or compiles it here if the other thread has not got to it.
    pub fn get(&mut self, key: PipelineKey, glsl: Option<fn() -> String>) -> Result<Arc<Pipeline>> {
        let order = self.order(key, glsl);
        let compile = || order.compile(&self.gpu.0.compiler, self.cache);
        // One that has failed is tried again, which gives the cause.
        order.made.get_or_init(|| compile().ok()).clone().map(Ok).unwrap_or_else(|| {
            let again = compile()?;
            let (key, sources) = (order.key.clone(), order.sources.clone());
            self.orders.insert(
                key.clone(),
                Arc::new(Order { key, glsl, sources, made: Some(again.clone()).into() }),
            );
            Ok(again)
        })
    }

    /// Those that have been used or foreseen. It waits for the latter.
    pub fn all(&self) -> impl Iterator<Item = (&PipelineKey, &Pipeline)> {
        self.orders.iter().filter_map(|(key, order)| {
            let made = order.made.get_or_init(|| order.compile(&self.gpu.0.compiler, self.cache).ok());
            Some((key, made.as_deref()?))
        })
    }

    /// Compiles the pipelines again whose shaders differ, and returns the sources that they had. If one does not compile,
    /// nothing changes. The device must be idle.
    pub fn replace_sources(&mut self, sources: Arc<ShaderSources>) -> Result<Arc<ShaderSources>> {
        let mut orders = FxHashMap::default();
        for (key, old) in &self.orders {
            if key.files().all(|path| sources.hash(&path) == old.sources.hash(&path)) {
                orders.insert(key.clone(), old.clone());
                continue;
            }
            let new =
                Order { key: key.clone(), glsl: old.glsl, sources: sources.clone(), made: OnceLock::new() };
            let made = match old.made.get() {
                Some(Some(_)) => Some(new.compile(&self.gpu.0.compiler, self.cache)?).into(),
                _ => OnceLock::new(),
            };
            orders.insert(key.clone(), Arc::new(Order { made, ..new }));
        }
        self.orders = orders;
        Ok(std::mem::replace(&mut self.sources, sources))
    }
}

fn cache_entry(gpu: &Gpu) -> String {
    format!("pipelines/{}", gpu.0.adapter.pipeline_cache_id)
}

impl Drop for Pipelines {
    fn drop(&mut self) {
        self.orders.clear();
        if let Some((sender, thread)) = self.worker.take() {
            drop(sender);
            let _ = thread.join();
        }
        // SAFETY: The device is alive, and no other thread uses the cache any more.
        let bytes = unsafe {
            let bytes = self.gpu.0.raw.lock().get_pipeline_cache_data(self.cache);
            self.gpu.0.raw.lock().destroy_pipeline_cache(self.cache, None);
            bytes
        };
        if let Some(bytes) = bytes.ok().filter(|bytes| bytes.len() != self.stored_bytes) {
            self.sources.cache().put(&cache_entry(&self.gpu), &bytes);
        }
    }
}
