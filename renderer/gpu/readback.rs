//! Small results that shaders send to the CPU, without either waiting for the other.

use std::collections::VecDeque;

use bytemuck::Pod;
use gpu_allocator::MemoryLocation;

use super::graph::Graph;
use super::resource::Buffer;
use super::slot::Uses;
use super::transfer::ON_HOST;
use crate::Result;

/// Takes one result a frame, with a `Note` that the CPU keeps beside it.
///
/// Every result takes the graph's latency, even on a device that is done sooner, so pictures are repeatable.
#[derive(Default)]
pub struct Readback<Note> {
    /// The last is the open one.
    spare: Vec<Buffer>,
    sent: VecDeque<(u64, Buffer, Note)>,
}

impl<Note> Readback<Note> {
    /// A buffer for this frame's passes to write. It must have the same size each time.
    pub fn open(&mut self, graph: &mut Graph, name: &str, bytes: u64) -> Result<Buffer> {
        while self.spare.is_empty() || self.spare.len() + self.sent.len() < graph.latency() {
            self.spare.push(Buffer::new(&graph.gpu, name, bytes, MemoryLocation::GpuToCpu)?);
        }
        Ok(self.spare[self.spare.len() - 1].clone())
    }

    /// Comes after the passes that write the open buffer.
    pub fn send(&mut self, graph: &mut Graph, note: Note) -> Result<()> {
        if let Some(buffer) = self.spare.pop().filter(|_| !graph.is_dry()) {
            graph.slot()?.synchronize(Uses { images: vec![], buffers: vec![(buffer.clone(), ON_HOST)] });
            self.sent.push_back((graph.frame(), buffer, note));
        }
        Ok(())
    }

    /// The results that are due. Recording this frame has already had to wait for the frames that sent them.
    pub fn receive<T: Pod>(&mut self, graph: &mut Graph) -> Result<Vec<(Note, Vec<T>)>> {
        if !self.sent.is_empty() {
            graph.slot()?;
        }
        let mut received = Vec::new();
        while let Some((frame, buffer, note)) =
            self.sent.pop_front_if(|(frame, ..)| *frame + graph.latency() as u64 <= graph.frame())
        {
            assert!(graph.has_finished(frame));
            received.push((note, buffer.mapped(|bytes| bytemuck::pod_collect_to_vec(bytes))));
            self.spare.push(buffer);
        }
        Ok(received)
    }
}
