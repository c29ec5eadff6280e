//! Picks one of many lights, in proportion to a guess at what it gives to a point.

use std::ops::Range;

use glam::{Vec3, Vec3A};

use crate::scene::Bounds;

/// Up to this many lights are weighed one by one, which sees their cones and facing.
const LEAF_SIZE: usize = 8;
const ALMOST_ONE: f32 = 1.0 - f32::EPSILON;

/// A light as the tree sees it.
pub trait Source {
    fn bounds(&self) -> Bounds;
    /// Luminous intensity in its brightest direction.
    fn candela(&self) -> f32;
    /// A guess at the illuminance of a surface. It may be zero only where the truth is.
    fn weight(&self, point: Vec3, normal: Vec3) -> f32;
}

struct Node {
    centre: Vec3A,
    half_size: Vec3A,
    candela: f32,
    sources: Range<usize>,
    children: Option<[usize; 2]>,
}

impl Node {
    /// A guess at what its lights give to a surface.
    #[inline(always)]
    fn weight(&self, point: Vec3A, normal: Vec3A) -> f32 {
        let Self { centre, half_size, candela, .. } = *self;
        let above_horizon = (centre - point).dot(normal) + half_size.dot(normal.abs()) > 0.0;
        // Distance to the box counts most: a cluster is as important as its nearest light might be.
        let gap = ((centre - point).abs() - half_size).max(Vec3A::ZERO);
        let spread = gap.length_squared() + half_size.length_squared() / 4.0;
        if above_horizon { candela / spread.max(1e-8) } else { 0.0 }
    }
}

pub struct LightTree<T> {
    sources: Vec<T>,
    /// The root is the last.
    nodes: Vec<Node>,
}

impl<T: Source> LightTree<T> {
    pub fn new(sources: Vec<T>) -> Self {
        let mut tree = Self { sources, nodes: Vec::new() };
        if !tree.sources.is_empty() {
            tree.build(0..tree.sources.len());
        }
        tree
    }

    /// The lights, in the tree's own order.
    pub fn sources(&self) -> &[T] {
        &self.sources
    }

    /// The light that `choice`, in 0..1, selects, and the chance of selecting it.
    pub fn pick(&self, point: Vec3, normal: Vec3, mut choice: f32) -> Option<(&T, f32)> {
        let (mut node, mut chance) = (self.nodes.last()?, 1.0);
        while let Some(children) = node.children {
            let first = self.chance_of_first(children, point, normal)?;
            let (child, start, share) =
                if choice < first { (0, 0.0, first) } else { (1, first, 1.0 - first) };
            choice = ((choice - start) / share).min(ALMOST_ONE);
            chance *= share;
            node = &self.nodes[children[child]];
        }
        let (weights, total) = self.leaf_weights(node, point, normal);
        let mut sum = 0.0;
        let slot = weights.iter().position(|weight| {
            sum += weight;
            sum > choice * total
        })?;
        Some((&self.sources[node.sources.start + slot], chance * weights[slot] / total))
    }

    /// The chance that [`LightTree::pick`] selects the light at `index`.
    pub fn chance(&self, index: usize, point: Vec3, normal: Vec3) -> f32 {
        let (mut node, mut chance) = (&self.nodes[self.nodes.len() - 1], 1.0);
        while let Some(children) = node.children {
            let Some(first) = self.chance_of_first(children, point, normal) else { return 0.0 };
            let in_first = self.nodes[children[0]].sources.contains(&index);
            chance *= if in_first { first } else { 1.0 - first };
            node = &self.nodes[children[usize::from(!in_first)]];
        }
        let (weights, total) = self.leaf_weights(node, point, normal);
        if total > 0.0 { chance * weights[index - node.sources.start] / total } else { 0.0 }
    }

    fn leaf_weights(&self, leaf: &Node, point: Vec3, normal: Vec3) -> ([f32; LEAF_SIZE], f32) {
        let mut weights = [0.0; LEAF_SIZE];
        for (weight, source) in weights.iter_mut().zip(&self.sources[leaf.sources.clone()]) {
            *weight = source.weight(point, normal);
        }
        (weights, weights.iter().sum())
    }

    #[inline(always)]
    fn chance_of_first(&self, children: [usize; 2], point: Vec3, normal: Vec3) -> Option<f32> {
        let (point, normal) = (Vec3A::from(point), Vec3A::from(normal));
        let first = self.nodes[children[0]].weight(point, normal);
        let second = self.nodes[children[1]].weight(point, normal);
        (first + second > 0.0).then(|| first / (first + second))
    }

    fn build(&mut self, range: Range<usize>) -> usize {
        let sources = &mut self.sources[range.clone()];
        let bounds =
            Bounds::around(sources.iter().map(T::bounds).flat_map(|bounds| [bounds.min, bounds.max]));
        let candela = sources.iter().map(T::candela).sum();
        let axis = bounds.size().max_position();
        sources.sort_by(|a, b| a.bounds().centre()[axis].total_cmp(&b.bounds().centre()[axis]));
        let middle = range.start.midpoint(range.end);
        let children = (range.len() > LEAF_SIZE)
            .then(|| [self.build(range.start..middle), self.build(middle..range.end)]);
        let (centre, half_size) = (bounds.centre().into(), (bounds.size() / 2.0).into());
        self.nodes.push(Node { centre, half_size, candela, sources: range, children });
        self.nodes.len() - 1
    }
}
