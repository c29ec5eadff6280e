//! A four-wide bounding volume hierarchy, so that one SIMD test covers a node's children.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use glam::{Vec3, Vec4};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::{Bvh2, builder::build_bvh2};

use crate::scene::Bounds;

/// Marks a child that is a leaf. The other bits are the leaf's index.
pub const LEAF: u32 = 1 << 31;
/// Boxes grow by this share of their coordinates, and rays by this share of their length, so that
/// rounding in the box test never hides a triangle that the exact test would hit.
const SLACK: f32 = 1e-6;
/// Deep enough for any tree that real geometry gives. A deeper one gets its stack from the heap.
const USUAL_STACK: usize = 96;
/// More items than this are halved until they are fewer. The parts are built side by side, and the builder's
/// scratch memory, which is several times the tree's, is only needed for one part on each thread.
const MAX_IN_A_PART: usize = 1 << 17;

/// An item's index and its box.
type Item = (u32, Bounds);

pub struct Node {
    /// The minima along x, y and z, then the maxima. Each lane is a child.
    pub planes: [Vec4; 6],
    pub children: [u32; 4],
}

/// Boxes over items that the caller tests, up to four to a leaf.
pub struct Bvh {
    nodes: Vec<Node>,
    stack_size: usize,
}

impl Bvh {
    /// Returns the tree and each leaf's items. A leaf with fewer than four repeats its last.
    pub fn new(boxes: impl Iterator<Item = Bounds>) -> (Self, Vec<[u32; 4]>) {
        Self::in_parts((0..).zip(boxes).collect(), MAX_IN_A_PART)
    }

    /// The same with one item in each leaf.
    pub fn of_single_items(boxes: impl Iterator<Item = Bounds>) -> (Self, Vec<[u32; 4]>) {
        Self::whole(&Vec::from_iter((0..).zip(boxes)), 1)
    }

    /// The root is first, and children come after their parents.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    fn in_parts(mut items: Vec<Item>, max_in_a_part: usize) -> (Self, Vec<[u32; 4]>) {
        if items.len() <= max_in_a_part {
            return Self::whole(&items, 4);
        }
        let parts =
            side_by_side(&divide(&mut items, max_in_a_part), |part| (bounds_of(part), Self::whole(part, 4)));
        drop(items);
        let (mut bvh, top_leaves) =
            Self::whole(&(0..).zip(parts.iter().map(|part| part.0)).collect::<Vec<_>>(), 1);
        bvh.stack_size += parts.iter().map(|(_, (part, _))| part.stack_size).max().unwrap_or(0);
        bvh.nodes.reserve_exact(parts.iter().map(|(_, (part, _))| part.nodes.len()).sum());
        let (mut leaves, mut roots) = (Vec::new(), Vec::new());
        for (_, (part, part_leaves)) in parts {
            let (first_node, first_leaf) = (bvh.nodes.len() as u32, leaves.len() as u32);
            let moved = |link: u32| link + if link & LEAF == 0 { first_node } else { first_leaf };
            bvh.nodes.extend(
                part.nodes.into_iter().map(|node| Node { children: node.children.map(moved), ..node }),
            );
            leaves.extend(part_leaves);
            roots.push(first_node);
        }
        let top_links = bvh.nodes[..roots[0] as usize].iter_mut().flat_map(|node| &mut node.children);
        for link in top_links.filter(|link| **link & LEAF != 0) {
            *link = roots[top_leaves[(*link & !LEAF) as usize][0] as usize];
        }
        (bvh, leaves)
    }

    fn whole(items: &[Item], max_in_a_leaf: u32) -> (Self, Vec<[u32; 4]>) {
        let boxes: Vec<Aabb> =
            items.iter().map(|(_, item)| Aabb::new(item.min.into(), item.max.into())).collect();
        let (mut bvh, mut leaves) = (Self { nodes: Vec::new(), stack_size: 0 }, Vec::new());
        if boxes.is_empty() {
            return (bvh, leaves);
        }
        // Four triangles are tested for the price of one, so leaves should be as full as they can be.
        let params = BvhBuildParams {
            max_prims_per_leaf: max_in_a_leaf,
            collapse_traversal_cost: 8.0,
            ..BvhBuildParams::fast_build()
        };
        let binary = build_bvh2(&boxes, params, &mut Duration::default());
        bvh.nodes.push(Node::EMPTY);
        let mut pending = vec![(0, 0, 1)];
        while let Some((index, source, depth)) = pending.pop() {
            bvh.stack_size = bvh.stack_size.max(3 * depth + 1);
            for (lane, child) in widen(&binary, source).into_iter().enumerate() {
                let node = &binary.nodes[child];
                let link = if node.is_leaf() {
                    let item = |slot: usize| node.first_index + (slot as u32).min(node.prim_count - 1);
                    leaves.push(std::array::from_fn(|slot| {
                        items[binary.primitive_indices[item(slot) as usize] as usize].0
                    }));
                    LEAF | (leaves.len() as u32 - 1)
                } else {
                    pending.push((bvh.nodes.len(), child, depth + 1));
                    bvh.nodes.push(Node::EMPTY);
                    bvh.nodes.len() as u32 - 1
                };
                bvh.nodes[index].set(lane, node.aabb(), link);
            }
        }
        (bvh, leaves)
    }

    /// Calls `visit(leaf, reach)` for the leaves along a ray, near ones first. It returns how far the
    /// ray still reaches; a negative reach ends the walk.
    #[inline(always)]
    pub fn along(
        &self,
        origin: Vec3,
        direction: Vec3,
        mut reach: f32,
        mut visit: impl FnMut(usize, f32) -> f32,
    ) {
        if self.nodes.is_empty() {
            return;
        }
        let (mut usual, mut deep) = ([(0, 0.0); USUAL_STACK], Vec::new());
        let stack: &mut [(u32, f32)] = if self.stack_size <= USUAL_STACK {
            &mut usual
        } else {
            deep.resize(self.stack_size, (0, 0.0));
            &mut deep
        };
        // A finite inverse keeps 0 × ∞ out of the slab test.
        let inverse = direction.recip().clamp(Vec3::splat(-1e20), Vec3::splat(1e20)).to_array();
        let entry = [0, 1, 2].map(|axis| if inverse[axis] < 0.0 { axis + 3 } else { axis });
        let exit = [0, 1, 2].map(|axis| if inverse[axis] < 0.0 { axis } else { axis + 3 });
        let (origin, inverse) = (origin.to_array().map(Vec4::splat), inverse.map(Vec4::splat));
        let mut height = 1;
        while height > 0 {
            height -= 1;
            let (link, distance) = stack[height];
            if distance > reach * (1.0 + SLACK) {
                continue;
            }
            if link & LEAF != 0 {
                reach = visit((link & !LEAF) as usize, reach);
                if reach < 0.0 {
                    return;
                }
                continue;
            }
            let node = &self.nodes[link as usize];
            let cross =
                |planes: &[usize; 3], axis: usize| (node.planes[planes[axis]] - origin[axis]) * inverse[axis];
            let near = cross(&entry, 0).max(cross(&entry, 1)).max(cross(&entry, 2).max(Vec4::ZERO));
            let far = cross(&exit, 0).min(cross(&exit, 1)).min(cross(&exit, 2).min(Vec4::splat(reach)));
            let mut lanes = near.cmple(far * (1.0 + SLACK)).bitmask();
            let (floor, near) = (height, near.to_array());
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize & 3;
                lanes &= lanes - 1;
                let mut slot = height;
                while slot > floor && stack[slot - 1].1 < near[lane] {
                    stack[slot] = stack[slot - 1];
                    slot -= 1;
                }
                stack[slot] = (node.children[lane], near[lane]);
                height += 1;
            }
        }
    }

    /// Calls `visit` with every leaf whose box touches `bounds`.
    pub fn within(&self, bounds: &Bounds, mut visit: impl FnMut(usize)) {
        if self.nodes.is_empty() {
            return;
        }
        let (min, max) = (bounds.min, bounds.max);
        let planes = [min.x, min.y, min.z, max.x, max.y, max.z].map(Vec4::splat);
        let (mut usual, mut deep) = ([0; USUAL_STACK], Vec::new());
        let stack: &mut [u32] = if self.stack_size <= USUAL_STACK {
            &mut usual
        } else {
            deep.resize(self.stack_size, 0);
            &mut deep
        };
        let mut height = 1;
        while height > 0 {
            height -= 1;
            let node = &self.nodes[stack[height] as usize];
            let overlaps = |axis: usize| {
                node.planes[axis].cmple(planes[axis + 3]) & node.planes[axis + 3].cmpge(planes[axis])
            };
            let mut lanes = (overlaps(0) & overlaps(1) & overlaps(2)).bitmask();
            while lanes != 0 {
                let link = node.children[lanes.trailing_zeros() as usize & 3];
                lanes &= lanes - 1;
                if link & LEAF == 0 {
                    stack[height] = link;
                    height += 1;
                } else {
                    visit((link & !LEAF) as usize);
                }
            }
        }
    }
}

/// For each child of each node, the wrapping sum of some value over its leaves.
pub struct Sums(Vec<[u64; 4]>);

impl Bvh {
    pub fn sums(&self, of_leaf: impl Fn(usize) -> u64) -> Sums {
        let mut sums = vec![[0_u64; 4]; self.nodes.len()];
        // Children come after their parents.
        for (index, node) in self.nodes.iter().enumerate().rev() {
            sums[index] = std::array::from_fn(|lane| match node.children[lane] {
                _ if node.planes[0][lane] > node.planes[3][lane] => 0,
                link if link & LEAF == 0 => sums[link as usize].into_iter().fold(0, u64::wrapping_add),
                link => of_leaf((link & !LEAF) as usize),
            });
        }
        Sums(sums)
    }

    /// Returns the sum over the children that lie wholly in `bounds`, if there are any, and calls `visit` with each
    /// other leaf that touches it.
    pub fn sum_within(
        &self,
        bounds: &Bounds,
        Sums(sums): &Sums,
        mut visit: impl FnMut(usize),
    ) -> Option<u64> {
        let [low, high] = [bounds.min, bounds.max].map(|corner| corner.to_array().map(Vec4::splat));
        let (mut sum, mut open) = (None, Vec::from_iter(self.nodes.first().map(|_| 0)));
        while let Some(index) = open.pop() {
            let Node { planes, children } = &self.nodes[index];
            let overlaps = |axis: usize| planes[axis].cmple(high[axis]) & planes[axis + 3].cmpge(low[axis]);
            let is_inside = |axis: usize| planes[axis].cmpge(low[axis]) & planes[axis + 3].cmple(high[axis]);
            let (touching, inside) =
                (overlaps(0) & overlaps(1) & overlaps(2), is_inside(0) & is_inside(1) & is_inside(2));
            for lane in (0..4).filter(|&lane| touching.test(lane)) {
                match children[lane] {
                    _ if inside.test(lane) => sum = Some(sums[index][lane].wrapping_add(sum.unwrap_or(0))),
                    link if link & LEAF == 0 => open.push(link as usize),
                    link => visit((link & !LEAF) as usize),
                }
            }
        }
        sum
    }
}

impl Node {
    /// Unused lanes are inside-out boxes that nothing hits. They never link upwards, so that even a ray
    /// that is not a number cannot loop.
    const EMPTY: Self = {
        let (min, max) = (Vec4::INFINITY, Vec4::NEG_INFINITY);
        Self { planes: [min, min, min, max, max, max], children: [LEAF; 4] }
    };

    fn set(&mut self, lane: usize, aabb: &Aabb, link: u32) {
        let margin = aabb.min.abs().max(aabb.max.abs()).max_element() * SLACK;
        for axis in 0..3 {
            self.planes[axis][lane] = aabb.min[axis] - margin;
            self.planes[axis + 3][lane] = aabb.max[axis] + margin;
        }
        self.children[lane] = link;
    }
}

fn bounds_of(items: &[Item]) -> Bounds {
    Bounds::around(items.iter().flat_map(|(_, item)| [item.min, item.max]))
}

/// Halves the items across their longest axis until no part has more than `most`.
fn divide(items: &mut [Item], most: usize) -> Vec<&[Item]> {
    if items.len() <= most {
        return vec![items];
    }
    let axis = Bounds::around(items.iter().map(|(_, item)| item.min + item.max)).size().max_position();
    let (middle, place) = (items.len() / 2, |(_, item): &Item| item.min[axis] + item.max[axis]);
    items.select_nth_unstable_by(middle, |a, b| place(a).total_cmp(&place(b)));
    let (low, high) = items.split_at_mut(middle);
    [divide(low, most), divide(high, most)].concat()
}

/// Maps on threads of its own. Trees are built on first use, inside a `OnceLock` on which all of rayon's
/// threads may be waiting, so work that was handed to those would never be done.
fn side_by_side<T: Sync, R: Send + Sync>(inputs: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (results, next): (Vec<OnceLock<R>>, _) =
        (inputs.iter().map(|_| OnceLock::new()).collect(), AtomicUsize::new(0));
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in indices.take_while(|&index| index < inputs.len()) {
            results[index].get_or_init(|| work(&inputs[index]));
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..rayon::current_num_threads().min(inputs.len()) {
            // Should a thread fail to start, the others do its share.
            let _ = std::thread::Builder::new().spawn_scoped(scope, worker);
        }
        worker();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// Up to four nodes that cover `root`, found by opening the largest box first.
fn widen(binary: &Bvh2, root: usize) -> Vec<usize> {
    let mut children = vec![root];
    while children.len() < 4 {
        let area = |slot: usize| binary.nodes[children[slot]].aabb().half_area();
        let inner = (0..children.len()).filter(|&slot| !binary.nodes[children[slot]].is_leaf());
        let Some(largest) = inner.max_by(|&a, &b| area(a).total_cmp(&area(b))) else { break };
        let first = binary.nodes[children[largest]].first_index as usize;
        children[largest] = first;
        children.push(first + 1);
    }
    children
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::trace::sampler::Sampler;

    #[test]
    fn a_tree_built_in_parts_finds_every_box() {
        let scattered = |index: u32| {
            let mut sampler = Sampler::new(1, index);
            let min = sampler.pair().extend(sampler.number()) * 10.0;
            Bounds { min, max: min + 2.0 * sampler.number() }
        };
        let items: Vec<Item> = (0..500).map(|index| (index, scattered(index))).collect();
        for max_in_a_part in [1, 7, 100, 499, 500] {
            let (bvh, leaves) = Bvh::in_parts(items.clone(), max_in_a_part);
            for probe in (500..540).map(scattered) {
                let (mut near, mut crossed) = (BTreeSet::new(), BTreeSet::new());
                bvh.within(&probe, |leaf| near.extend(leaves[leaf]));
                bvh.along(probe.min, Vec3::X, 20.0, |leaf, reach| {
                    crossed.extend(leaves[leaf]);
                    reach
                });
                let ray = Bounds { min: probe.min, max: probe.min + Vec3::X * 20.0 };
                for (index, item) in &items {
                    assert!(near.contains(index) || !item.overlaps(&probe));
                    assert!(crossed.contains(index) || !item.overlaps(&ray));
                }
                assert!(near.len() + crossed.len() < items.len() / 2);
            }
        }
    }
}
