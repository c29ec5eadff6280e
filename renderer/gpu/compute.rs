//! Compute passes.

use glam::{UVec3, Vec2, Vec3Swizzles};

use super::bindings::Bindings;
use super::graph::Graph;
use super::prepared::{INDIRECT, Prepared, foresee};
use super::resource::{Buffer, Image};
use super::slot::Uses;
use crate::{Error, Result};

/// A compute pass that has yet to be given its size.
#[must_use]
pub struct Compute<'a> {
    graph: &'a mut Graph,
    shader: &'static str,
    label: &'static str,
    bindings: Bindings,
}

impl Graph {
    /// Declares a pass that runs `shaders/{shader}.comp`. That name also labels it in profilers and reports.
    pub fn compute(&mut self, shader: &'static str, bindings: Bindings) -> Compute<'_> {
        Compute { graph: self, shader, label: shader, bindings }
    }

    /// Has the `passes` [cover](Compute::cover) little more of their images than lies between two corners, from 0 to 1.
    pub fn within<T>(&mut self, corners: [Vec2; 2], passes: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scissor.replace(corners);
        let result = passes(self);
        self.scissor = outer;
        result
    }
}

impl Compute<'_> {
    /// Gives it another name than its shader's in profilers and reports.
    pub fn label(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    /// Runs one invocation for each texel of `image`.
    pub fn cover(self, image: &Image) -> Result<()> {
        let [first, end] = self.corners_in(image);
        self.run_between(first, end, false)
    }

    /// Runs one workgroup for each.
    pub fn cover_with_groups(self, image: &Image) -> Result<()> {
        let [first, end] = self.corners_in(image);
        self.run_between(first, end, true)
    }

    fn corners_in(&self, image: &Image) -> [UVec3; 2] {
        let (size, [low, high]) = (image.desc().size, self.graph.scissor.unwrap_or([Vec2::ZERO, Vec2::ONE]));
        // An image of a fraction of the screen's size is rounded up.
        let [first, end] = [low * size.xy().as_vec2() - 1.0, high * size.xy().as_vec2() + 1.0]
            .map(|at| at.as_uvec2().min(size.xy()));
        [first.extend(0), end.extend(size.z)]
    }

    /// Runs at least this many invocations: whole groups of the size that the shader declares.
    pub fn run(self, invocations: UVec3) -> Result<()> {
        self.run_between(UVec3::ZERO, invocations, false)
    }

    fn run_between(self, first: UVec3, invocations: UVec3, counts_groups: bool) -> Result<()> {
        let Self { graph, shader, label, bindings } = self;
        if invocations.min_element() == 0 || graph.is_dry() {
            foresee(graph, shader, None, &bindings);
            return Ok(());
        }
        let mut uses = Uses::default();
        let prepared = Prepared::new(graph, shader, None, bindings, &mut uses)?;
        let each = if counts_groups { UVec3::ONE } else { prepared.pipeline.group_size };
        let groups = (invocations + each - 1) / each;
        let limits = graph.gpu.0.adapter.limits.max_compute_work_group_count;
        for (count, limit) in groups.to_array().into_iter().zip(limits) {
            Error::check_limit(format_args!("the workgroups of {shader}"), count, limit)?;
        }
        let base = first / each;
        let groups = groups - base;
        graph.record(label, uses, |device, commands| {
            prepared.record(device, commands, None);
            // SAFETY: A compute pipeline is bound with all it uses, and the count is within limits.
            unsafe {
                device.cmd_dispatch_base(commands, base.x, base.y, base.z, groups.x, groups.y, groups.z)
            };
        })
    }

    /// Runs as many groups as an earlier pass has written to `counts`: X, Y and Z in its `index`th 16 bytes.
    pub fn run_indirect(self, counts: &Buffer, index: u32) -> Result<()> {
        let Self { graph, shader, label, bindings } = self;
        let (raw, offset) = (counts.data.raw, counts.range(16 * u64::from(index), 16).offset);
        if graph.is_dry() {
            foresee(graph, shader, None, &bindings);
            return Ok(());
        }
        let mut uses = Uses { images: vec![], buffers: vec![(counts.clone(), INDIRECT)] };
        let prepared = Prepared::new(graph, shader, None, bindings, &mut uses)?;
        let may_have_base = graph.scissor.is_some();
        graph.record(label, uses, |device, commands| {
            prepared.record(device, commands, None);
            // SAFETY: A compute pipeline is bound with all it uses, and the counts lie in the buffer.
            unsafe {
                // Lavapipe 22 would start from the base of the last direct dispatch.
                if may_have_base {
                    device.cmd_dispatch(commands, 0, 0, 0);
                }
                device.cmd_dispatch_indirect(commands, raw, offset);
            }
        })
    }
}

/// Invocations for `count` groups of `size` each, in rows, since one row holds only 65,535. The last row may have
/// groups to spare.
pub fn in_rows(count: u32, size: u32) -> UVec3 {
    const MAX_IN_A_ROW: u32 = 32_768;
    let rows = count.div_ceil(MAX_IN_A_ROW);
    UVec3::new(count.div_ceil(rows.max(1)) * size, rows, 1)
}

/// Splits work into passes. There is one even for no work, so that its pipeline is compiled ahead.
pub fn in_passes<T>(work: &[T], most: usize) -> impl Iterator<Item = &[T]> {
    work.chunks(most).chain(work.is_empty().then_some(work))
}
