//! Derives barriers from how each pass uses a resource. It is plain data and needs no device.

use ash::vk::{AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stages};

const WRITES: Access = Access::from_raw(
    Access::SHADER_STORAGE_WRITE.as_raw()
        | Access::TRANSFER_WRITE.as_raw()
        | Access::COLOR_ATTACHMENT_WRITE.as_raw()
        | Access::DEPTH_STENCIL_ATTACHMENT_WRITE.as_raw(),
);

/// One pass's use of a resource. A buffer's layout is always `UNDEFINED`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Use {
    pub stages: Stages,
    pub access: Access,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Barrier {
    pub before: Use,
    pub after: Use,
}

/// What a resource has been through since it was last written.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    /// The last write or change of layout.
    write: Use,
    /// All reads since, which already see that write.
    reads: Use,
}

impl State {
    /// A resource that something outside the graph uses until `stages`.
    pub fn busy_until(stages: Stages) -> Self {
        Self { write: Use { stages, ..Use::default() }, reads: Use::default() }
    }

    /// A new image. Its memory may have been another's, whose uses Debian 12's validation layer can
    /// remember beyond their fence.
    pub fn of_reused_memory() -> Self {
        let write = Use { stages: Stages::ALL_COMMANDS, access: Access::MEMORY_WRITE, ..Use::default() };
        Self { write, reads: Use::default() }
    }

    /// Records `next`, and returns the barrier that must come before it.
    pub fn advance(&mut self, next: Use) -> Option<Barrier> {
        let writes = next.access.intersects(WRITES);
        if writes || next.layout != self.write.layout {
            let before = Use { stages: self.write.stages | self.reads.stages, ..self.write };
            self.write = Use { access: next.access & WRITES, ..next };
            self.reads = if writes { Use::default() } else { next };
            let is_first_use = before.stages.is_empty() && before.layout == next.layout;
            return (!is_first_use).then_some(Barrier { before, after: next });
        }
        let seen = self.reads.stages.contains(next.stages) && self.reads.access.contains(next.access);
        // The barrier covers all reads so far, so that any pairing of their stages and accesses is safe.
        self.reads =
            Use { stages: self.reads.stages | next.stages, access: self.reads.access | next.access, ..next };
        (!seen && !self.write.stages.is_empty()).then_some(Barrier { before: self.write, after: self.reads })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn using(stages: Stages, access: Access, layout: Layout) -> Use {
        Use { stages, access, layout }
    }
    const WRITE: Use = using(Stages::COMPUTE_SHADER, Access::SHADER_STORAGE_WRITE, Layout::UNDEFINED);
    const READ: Use = using(Stages::COMPUTE_SHADER, Access::SHADER_STORAGE_READ, Layout::UNDEFINED);
    const DRAW: Use = using(Stages::VERTEX_INPUT, Access::VERTEX_ATTRIBUTE_READ, Layout::UNDEFINED);

    #[test]
    fn a_read_waits_for_a_write_once() {
        let mut state = State::default();
        assert_eq!(state.advance(WRITE), None);
        assert_eq!(state.advance(READ), Some(Barrier { before: WRITE, after: READ }));
        assert_eq!(state.advance(READ), None);
        assert!(state.advance(DRAW).unwrap().after.access.contains(DRAW.access));
    }

    #[test]
    fn a_write_waits_for_a_write() {
        let mut state = State::default();
        state.advance(WRITE);
        assert_eq!(state.advance(WRITE), Some(Barrier { before: WRITE, after: WRITE }));
    }

    #[test]
    fn a_write_waits_for_every_read() {
        let mut state = State::default();
        assert_eq!([READ, DRAW].map(|read| state.advance(read)), [None, None]);
        assert_eq!(state.advance(WRITE).unwrap().before.stages, READ.stages | DRAW.stages);
    }

    #[test]
    fn a_change_of_layout_counts_as_a_write() {
        let sampled =
            using(Stages::COMPUTE_SHADER, Access::SHADER_SAMPLED_READ, Layout::SHADER_READ_ONLY_OPTIMAL);
        let mut state = State::default();
        assert_eq!(state.advance(sampled).unwrap().before.layout, Layout::UNDEFINED);
        assert_eq!(state.advance(sampled), None);
        let in_fragments = state.advance(Use { stages: Stages::FRAGMENT_SHADER, ..sampled });
        assert_eq!(in_fragments.unwrap().before.stages, Stages::COMPUTE_SHADER);
    }
}
