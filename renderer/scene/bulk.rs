//! Tells a level from what lies far beyond it: a backdrop, an endless ground, a node that has gone astray.
//!
//! Sorted by how far they reach from the middle, a level's parts follow each other closely. What
//! comes after a wide gap, with most of the parts or triangles before it, is far.

use glam::Vec3;

use super::{Bounds, Scene};

/// Nothing nearer than this is far, however small the rest is.
const MIN_FAR_M: f32 = 100.0;
/// How many times further than the bulk a far part reaches.
const GAP_BETWEEN_PARTS: f32 = 4.0;
/// Wider, since one fine ornament can have most of a room's triangles.
const GAP_BETWEEN_TRIANGLES: f32 = 10.0;
/// Fewer parts than this, with a lesser share of the triangles, are props in a level that is one mesh.
const MIN_PARTS: usize = 5;
const MIN_TRIANGLE_SHARE: f32 = 0.01;
const MAX_SAMPLED_TRIANGLES: usize = 100_000;

/// A node's shape of one material, a movable object over all its motion, or a crowd.
pub struct Part<'a> {
    /// Empty if it has none.
    pub name: &'a str,
    pub bounds: Bounds,
    triangles: usize,
}

/// Where most of a scene's geometry is.
pub struct Bulk<'a> {
    /// Those of the whole scene if nothing is far.
    pub bounds: Bounds,
    /// The farthest comes first.
    pub far: Vec<Part<'a>>,
    /// The longest side of the median part.
    pub part_size_m: f32,
}

impl Bulk<'_> {
    /// How far a part reaches from the middle of the bulk.
    pub fn reach_m(&self, part: &Part) -> f32 {
        reach_m(self.bounds.centre(), &part.bounds)
    }
}

impl Scene {
    pub(crate) fn bulk(&self) -> Bulk<'_> {
        let mut parts = self.parts();
        let part_size_m = median(parts.iter().map(|part| part.bounds.size().max_element()));
        let Some(bounds) = self.bulk_by_parts(&parts).or_else(|| self.bulk_by_triangles(&parts)) else {
            return Bulk { bounds: self.bounds, far: Vec::new(), part_size_m };
        };
        let reach_m = |other: &Bounds| reach_m(bounds.centre(), other);
        parts.retain(|part| reach_m(&part.bounds) > 2.0 * reach_m(&bounds));
        parts.sort_by(|a, b| reach_m(&b.bounds).total_cmp(&reach_m(&a.bounds)));
        Bulk { bounds, far: parts, part_size_m }
    }

    fn parts(&self) -> Vec<Part<'_>> {
        // Skinned meshes that never move follow the named runs.
        let runs = self.node_names.iter().map(|(end, name)| (*end, name.as_str()));
        let mut start = 0;
        let still = runs.chain([(self.mesh.triangles.len(), "")]).map(|(end, name)| {
            let run = std::mem::replace(&mut start, end)..end;
            let bounds = Bounds::around(run.clone().flat_map(|triangle| self.mesh.corners(triangle)));
            Part { name, bounds, triangles: run.len() }
        });
        still.filter(|part| part.triangles > 0).chain(self.separate_parts()).collect()
    }

    /// Instances, objects and crowds.
    fn separate_parts(&self) -> impl Iterator<Item = Part<'_>> {
        let instances = self.mesh.instances.all.iter().map(|it| Part {
            name: &it.name,
            bounds: it.bounds,
            triangles: self.mesh.instances.prototype_of(it).mesh.triangles.len(),
        });
        let objects = self.objects.iter().zip(self.bounds_of_objects());
        let objects = objects.map(|(object, bounds)| Part {
            name: &object.name,
            bounds,
            triangles: object.mesh.triangles.len(),
        });
        let crowds = self.dressing.crowds.all.iter().filter(|crowd| !crowd.members.is_empty());
        instances.chain(objects).chain(crowds.map(|crowd| Part {
            name: "",
            bounds: crowd.bounds(),
            triangles: crowd.members.len(),
        }))
    }

    fn bulk_by_parts(&self, parts: &[Part]) -> Option<Bounds> {
        let bounds =
            before_gap(parts.iter().map(|part| part.bounds).collect(), &self.bounds, GAP_BETWEEN_PARTS)?;
        let inside = || parts.iter().filter(|part| bounds.union(&part.bounds) == bounds);
        let share = inside().map(|part| part.triangles).sum::<usize>() as f32 / triangle_count(parts) as f32;
        (inside().count() >= MIN_PARTS || share >= MIN_TRIANGLE_SHARE).then_some(bounds)
    }

    /// For a level that is one mesh, or has fewer parts than its scenery.
    fn bulk_by_triangles(&self, parts: &[Part]) -> Option<Bounds> {
        let step = triangle_count(parts).div_ceil(MAX_SAMPLED_TRIANGLES).max(1);
        let still =
            (0..self.mesh.triangles.len()).step_by(step).map(|at| Bounds::around(self.mesh.corners(at)));
        let moving = self
            .separate_parts()
            .flat_map(|part| std::iter::repeat_n(part.bounds, part.triangles.div_ceil(step)));
        before_gap(still.chain(moving).collect(), &self.bounds, GAP_BETWEEN_TRIANGLES)
    }
}

fn triangle_count(parts: &[Part]) -> usize {
    parts.iter().map(|part| part.triangles).sum()
}

/// The bounds of the nearest boxes, half of them at least, if the next one reaches `gap` times as far.
/// They may be a sample, so the `whole` comes after the last.
fn before_gap(mut boxes: Vec<Bounds>, whole: &Bounds, gap: f32) -> Option<Bounds> {
    // Of two nested boxes this is the middle of the inner one, and of two apart it lies between them.
    let middle = Vec3::from_array(std::array::from_fn(|axis| {
        (median(boxes.iter().map(|it| it.max[axis])) - median(boxes.iter().map(|it| -it.min[axis]))) / 2.0
    }));
    let reach_m = |bounds: &Bounds| reach_m(middle, bounds);
    boxes.sort_by(|a, b| reach_m(a).total_cmp(&reach_m(b)));
    let count = (boxes.len().div_ceil(2).max(1)..=boxes.len()).find(|&count| {
        reach_m(boxes.get(count).unwrap_or(whole)) > (gap * reach_m(&boxes[count - 1])).max(MIN_FAR_M)
    })?;
    Some(boxes[..count].iter().fold(Bounds::EMPTY, |all, bounds| all.union(bounds)))
}

/// Along any one axis.
fn reach_m(middle: Vec3, bounds: &Bounds) -> f32 {
    (bounds.max - middle).max(middle - bounds.min).max_element()
}

/// The lesser of two that tie, and 0 of none.
fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values = Vec::from_iter(values);
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by(last / 2, f32::total_cmp).1
}
