//! Cuts triangles or meshlets into compact groups, under a tree of boxes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use glam::Vec3;

use crate::scene::Bounds;

/// A leaf of many triangles is no wider than a room, or it would show from the next ones too.
pub const ROOM_M: f32 = 2.5;

enum Node {
    Leaf(u32),
    Fork(Bounds, Box<[Node; 2]>),
}

pub struct Leaf {
    pub bounds: Bounds,
    items: Range<usize>,
}

pub struct Tree {
    root: Option<Node>,
    pub leaves: Vec<Leaf>,
    order: Vec<u32>,
}

impl Tree {
    /// A leaf has at most `leaf_size` items, and fewer where they lie over `widest_m` apart.
    pub fn new(
        items: impl Iterator<Item = usize>,
        bounds_of: impl Fn(usize) -> Bounds,
        leaf_size: usize,
        widest_m: f32,
    ) -> Self {
        let (mut centres, mut long) = (Vec::new(), Vec::new());
        for (item, bounds) in items.map(|item| (item as u32, bounds_of(item))) {
            // Long ones get a branch of their own, so that they do not stretch the boxes of the rest.
            let is_short = bounds.size().max_element() <= 1.5 * widest_m;
            if is_short { &mut centres } else { &mut long }.push((item, bounds.centre()));
        }
        let [few, few_long] = [(centres.len() / 65_536).max(16), (long.len() / 4096).max(2)];
        let halves = (
            Split::new(&mut centres, few, leaf_size, widest_m),
            Split::new(&mut long, few_long, leaf_size, widest_m),
        );
        let split = match (centres.len(), long.len()) {
            (_, 0) => halves.0,
            (0, _) => halves.1,
            (count, _) => Split::At(count, Box::new(halves)),
        };
        centres.extend(long);
        let order: Vec<_> = centres.into_iter().map(|(item, _)| item).collect();
        let mut tree = Self { root: None, leaves: Vec::new(), order };
        tree.root = (!tree.order.is_empty()).then(|| tree.grow(&bounds_of, 0..tree.order.len(), split));
        tree
    }

    fn grow(&mut self, bounds_of: &impl Fn(usize) -> Bounds, items: Range<usize>, split: Split) -> Node {
        let Split::At(count, halves) = split else {
            let boxes = self.order[items.clone()].iter().map(|&item| bounds_of(item as usize));
            self.leaves.push(Leaf { bounds: boxes.fold(Bounds::EMPTY, |all, one| all.union(&one)), items });
            return Node::Leaf(self.leaves.len() as u32 - 1);
        };
        let (middle, (low, high)) = (items.start + count, *halves);
        let halves =
            [self.grow(bounds_of, items.start..middle, low), self.grow(bounds_of, middle..items.end, high)];
        Node::Fork(self.bounds(&halves[0]).union(self.bounds(&halves[1])), Box::new(halves))
    }

    fn bounds<'a>(&'a self, node: &'a Node) -> &'a Bounds {
        match node {
            Node::Leaf(leaf) => &self.leaves[*leaf as usize].bounds,
            Node::Fork(bounds, _) => bounds,
        }
    }

    pub fn items(&self, leaf: u32) -> &[u32] {
        &self.order[self.leaves[leaf as usize].items.clone()]
    }

    /// Goes through the tree, the parts nearest to `eye` first. `enter` is asked about each box,
    /// with its leaf if it is one, and says whether to look inside.
    pub fn walk(&self, eye: Vec3, mut enter: impl FnMut(&Bounds, Option<u32>) -> bool) {
        let (mut met, mut open) =
            (Vec::from_iter(&self.root), BinaryHeap::from_iter(self.root.iter().map(|_| Reverse((0, 0)))));
        while let Some(Reverse((_, index))) = open.pop() {
            match met[index] {
                node @ Node::Leaf(leaf) => drop(enter(self.bounds(node), Some(*leaf))),
                Node::Fork(bounds, halves) if enter(bounds, None) => {
                    for half in &**halves {
                        // Floats that are not negative sort as their bits do.
                        open.push(Reverse((self.bounds(half).distance_to(eye).to_bits(), met.len())));
                        met.push(half);
                    }
                }
                Node::Fork(..) => {}
            }
        }
    }

    /// The leaves whose boxes pass `test`, which every box around them must pass too.
    pub fn find(&self, eye: Vec3, test: impl Fn(&Bounds) -> bool) -> Vec<u32> {
        let mut found = Vec::new();
        self.walk(eye, |bounds, leaf| {
            let passes = test(bounds);
            found.extend(leaf.filter(|_| passes));
            passes
        });
        found
    }
}

/// How a run of items is divided.
enum Split {
    None,
    At(usize, Box<(Split, Split)>),
}

impl Split {
    /// Cuts across the middle of the longest side, which parts dense props from the sparse walls around them.
    /// Up to `few` items stay together however far apart, which bounds the number of leaves.
    fn new(centres: &mut [(u32, Vec3)], few: usize, leaf_size: usize, widest_m: f32) -> Self {
        let bounds = Bounds::around(centres.iter().map(|&(_, centre)| centre));
        if centres.len() <= few.min(leaf_size)
            || (centres.len() <= leaf_size && bounds.size().max_element() <= widest_m)
        {
            return Self::None;
        }
        let (axis, least) = (bounds.size().max_position(), centres.len().div_ceil(16));
        let below = centres.iter().filter(|(_, centre)| centre[axis] < bounds.centre()[axis]).count();
        // Each side gets at least a sixteenth, which bounds the depth.
        let count = below.clamp(least, centres.len() - least);
        centres.select_nth_unstable_by(count, |a, b| a.1[axis].total_cmp(&b.1[axis]));
        let (low, high) = centres.split_at_mut(count);
        Self::At(
            count,
            Box::new(rayon::join(
                || Self::new(low, few, leaf_size, widest_m),
                || Self::new(high, few, leaf_size, widest_m),
            )),
        )
    }
}
