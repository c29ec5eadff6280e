//! A four-wide bounding volume hierarchy, so that one SIMD test covers a node's children.

use std::time::Duration;

use glam::{Vec3, Vec4};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::{Bvh2, builder::build_bvh2};

use crate::scene::Bounds;

/// Marks a child that is a leaf. The other bits are the leaf's index.
const LEAF: u32 = 1 << 31;
/// Boxes grow by this share of their coordinates, and rays by this share of their length, so that
/// rounding in the box test never hides a triangle that the exact test would hit.
const SLACK: f32 = 1e-6;
/// Deep enough for any tree that real geometry gives. A deeper one gets its stack from the heap.
const USUAL_STACK: usize = 96;

struct Node {
    /// The minima along x, y and z, then the maxima. Each lane is a child.
    planes: [Vec4; 6],
    children: [u32; 4],
}

/// Boxes over items that the caller tests, up to four to a leaf.
pub struct Bvh {
    nodes: Vec<Node>,
    stack_size: usize,
}

impl Bvh {
    /// Returns the tree and each leaf's items. A leaf with fewer than four repeats its last.
    pub fn new(boxes: impl Iterator<Item = Bounds>) -> (Self, Vec<[u32; 4]>) {
        let boxes: Vec<Aabb> = boxes.map(|item| Aabb::new(item.min.into(), item.max.into())).collect();
        let (mut bvh, mut leaves) = (Self { nodes: Vec::new(), stack_size: 0 }, Vec::new());
        if boxes.is_empty() {
            return (bvh, leaves);
        }
        // Four triangles are tested for the price of one, so leaves should be as full as they can be.
        let params = BvhBuildParams {
            max_prims_per_leaf: 4,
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
                    leaves.push(std::array::from_fn(|slot| binary.primitive_indices[item(slot) as usize]));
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
        let mut stack = Vec::with_capacity(self.stack_size);
        stack.extend(self.nodes.first());
        while let Some(node) = stack.pop() {
            let lanes = (0..3).fold(0b1111, |lanes, axis| {
                lanes
                    & node.planes[axis].cmple(Vec4::splat(bounds.max[axis])).bitmask()
                    & node.planes[axis + 3].cmpge(Vec4::splat(bounds.min[axis])).bitmask()
            });
            for link in (0..4).filter(|lane| lanes >> lane & 1 != 0).map(|lane| node.children[lane]) {
                match link & LEAF {
                    0 => stack.push(&self.nodes[link as usize]),
                    _ => visit((link & !LEAF) as usize),
                }
            }
        }
    }
}

impl Node {
    /// Unused lanes are inside-out boxes that nothing hits. They link to a leaf, so that even a ray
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
