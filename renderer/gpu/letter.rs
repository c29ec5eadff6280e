//! Small results that a shader sends to the CPU, without either waiting for the other.

use bytemuck::Pod;
use gpu_allocator::MemoryLocation;

use super::graph::{FRAMES_IN_FLIGHT, Graph};
use super::resource::Buffer;
use super::slot::Uses;
use super::transfer::ON_HOST;
use crate::Result;

/// A buffer that one frame writes and a later one reads. It can be used again after that.
pub struct Letter {
    buffer: Buffer,
    sent_in_frame: u64,
}

impl Letter {
    /// Every letter takes just this long, even on a device that is done sooner, so pictures are repeatable.
    pub const DELAY_FRAMES: u64 = FRAMES_IN_FLIGHT as u64;

    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    pub fn is_due(&self, graph: &Graph) -> bool {
        graph.frame() >= self.sent_in_frame + Self::DELAY_FRAMES
    }
}

impl Graph {
    pub fn letter(&mut self, name: &str, bytes: u64) -> Result<Letter> {
        Ok(Letter {
            buffer: Buffer::new(&self.gpu, name, bytes, MemoryLocation::GpuToCpu)?,
            sent_in_frame: 0,
        })
    }

    /// Comes after the pass that writes the letter.
    pub fn send(&mut self, letter: &mut Letter) -> Result<()> {
        self.slot()?.synchronize(Uses { images: vec![], buffers: vec![(letter.buffer.clone(), ON_HOST)] });
        letter.sent_in_frame = self.frame();
        Ok(())
    }

    /// Reads a letter that is due. Recording this frame has already had to wait for the one that sent it.
    pub fn receive<T: Pod>(&mut self, letter: &Letter) -> Result<Vec<T>> {
        self.slot()?;
        assert!(self.has_finished(letter.sent_in_frame));
        Ok(letter.buffer.mapped(|bytes| bytemuck::pod_collect_to_vec(bytes)))
    }
}
