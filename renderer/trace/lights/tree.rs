//! Picks one of many lights, in proportion to a guess at what it gives to a point.

use std::cmp::Ordering;
use std::ops::Range;

use glam::{Vec3, Vec4};

use super::shares::Shares;
use crate::scene::Bounds;

/// Up to this many lights are weighed one by one, which sees their cones and facing.
const LEAF_SIZE: usize = 8;
/// A larger cluster that is this many of its diagonals away is not opened. Its lights are then about
/// equally far, and one is picked by its intensity alone.
const DISTANT_DIAGONALS: f32 = 2.0;
const ALMOST_ONE: f32 = 1.0 - f32::EPSILON;

/// A light as the tree sees it.
pub trait LightSource {
    fn bounds(&self) -> Bounds;
    /// Luminous intensity in its brightest direction.
    fn candela(&self) -> f32;
    /// A guess at the illuminance of a surface. It may be zero only where the truth is.
    fn weight(&self, point: Vec3, normal: Vec3) -> f32;
}

/// Some lights that follow each other, and the node that divides them unless they are a leaf.
#[derive(Clone, Default)]
struct Cluster {
    sources: Range<u32>,
    node: Option<u32>,
    centre: Vec3,
    /// The square of the distance from there within which the node is opened.
    nearness: f32,
}

impl Cluster {
    fn range(&self) -> Range<usize> {
        self.sources.start as usize..self.sources.end as usize
    }
}

/// Up to four clusters, one to a lane. Unused lanes give no light.
#[derive(Default)]
struct Node {
    /// By axis.
    centres: [Vec4; 3],
    half_sizes: [Vec4; 3],
    /// The square of a distance that a cluster is taken to be away even from within.
    spreads: Vec4,
    candelas: Vec4,
    clusters: [Cluster; 4],
}

impl Node {
    /// Guesses at what each cluster gives to a surface.
    #[inline(always)]
    fn weights(&self, point: Vec3, normal: Vec3) -> [f32; 4] {
        let (mut height, mut spread) = (Vec4::ZERO, self.spreads);
        for axis in 0..3 {
            let (offset, half_size) = (self.centres[axis] - point[axis], self.half_sizes[axis]);
            height += offset * normal[axis] + half_size * normal[axis].abs();
            // Distance to the box counts most: a cluster is as important as its nearest light might be.
            let gap = (offset.abs() - half_size).max(Vec4::ZERO);
            spread += gap * gap;
        }
        Vec4::select(height.cmpgt(Vec4::ZERO), self.candelas / spread, Vec4::ZERO).to_array()
    }
}

pub struct LightTree<T> {
    sources: Vec<T>,
    candelas: Shares,
    nodes: Vec<Node>,
    root: Cluster,
}

impl<T: LightSource> LightTree<T> {
    pub fn new(sources: Vec<T>) -> Self {
        let mut tree =
            Self { sources, candelas: Shares::default(), nodes: Vec::new(), root: Cluster::default() };
        tree.root = tree.build(0..tree.sources.len());
        tree.candelas = Shares::new(tree.sources.iter().map(T::candela));
        tree
    }

    /// The lights, in the tree's own order.
    pub fn sources(&self) -> &[T] {
        &self.sources
    }

    /// The light that `choice`, in 0..1, selects, and the chance of selecting it.
    pub fn pick(&self, point: Vec3, normal: Vec3, mut choice: f32) -> Option<(&T, f32)> {
        let (mut cluster, mut chance) = (&self.root, 1.0);
        while let Some(node) = self.opened(cluster, point) {
            let (lane, share) = draw(node.weights(point, normal), &mut choice)?;
            (cluster, chance) = (&node.clusters[lane], chance * share);
        }
        if cluster.node.is_some() {
            let (index, share) = self.candelas.draw(cluster.range(), choice)?;
            return Some((&self.sources[index], chance * share));
        }
        let (slot, share) = draw(self.leaf_weights(cluster, point, normal), &mut choice)?;
        Some((&self.sources[cluster.sources.start as usize + slot], chance * share))
    }

    /// The chance that [`LightTree::pick`] selects the light at `index`.
    pub fn chance(&self, index: usize, point: Vec3, normal: Vec3) -> f32 {
        let share = |weights: &[f32], slot: usize| match weights[slot] > 0.0 {
            true => weights[slot] / weights.iter().sum::<f32>(),
            false => 0.0,
        };
        let (mut cluster, mut chance) = (&self.root, 1.0);
        while let Some(node) = self.opened(cluster, point) {
            let lane = node.clusters.iter().take_while(|part| part.sources.end as usize <= index).count();
            (cluster, chance) = (&node.clusters[lane], chance * share(&node.weights(point, normal), lane));
        }
        let slot = index - cluster.sources.start as usize;
        match cluster.node {
            Some(_) => chance * self.candelas.share(cluster.range(), index),
            None => chance * share(&self.leaf_weights(cluster, point, normal), slot),
        }
    }

    fn opened(&self, cluster: &Cluster, point: Vec3) -> Option<&Node> {
        let node = cluster.node.filter(|_| point.distance_squared(cluster.centre) < cluster.nearness)?;
        Some(&self.nodes[node as usize])
    }

    #[inline(always)]
    fn leaf_weights(&self, cluster: &Cluster, point: Vec3, normal: Vec3) -> [f32; LEAF_SIZE] {
        let mut weights = [0.0; LEAF_SIZE];
        for (weight, source) in weights.iter_mut().zip(&self.sources[cluster.range()]) {
            *weight = source.weight(point, normal);
        }
        weights
    }

    fn build(&mut self, range: Range<usize>) -> Cluster {
        let sources = range.start as u32..range.end as u32;
        if range.len() <= LEAF_SIZE {
            return Cluster { sources, ..Cluster::default() };
        }
        let bounds = self.bounds(range.clone());
        let (centre, nearness) = (bounds.centre(), (bounds.size() * DISTANT_DIAGONALS).length_squared());
        let quarters = Vec::from_iter(self.halve(range).into_iter().flat_map(|half| self.halve(half)));
        let mut node = Node { spreads: Vec4::ONE, ..Node::default() };
        for (lane, quarter) in quarters.into_iter().enumerate() {
            let bounds = self.bounds(quarter.clone());
            for axis in 0..3 {
                node.centres[axis][lane] = bounds.centre()[axis];
                node.half_sizes[axis][lane] = bounds.size()[axis] / 2.0;
            }
            node.spreads[lane] = (bounds.size().length_squared() / 16.0).max(1e-8);
            node.candelas[lane] = self.sources[quarter.clone()].iter().map(T::candela).sum();
            node.clusters[lane] = self.build(quarter);
        }
        self.nodes.push(node);
        Cluster { sources, node: Some(self.nodes.len() as u32 - 1), centre, nearness }
    }

    /// Cuts across the longest side, where the parts come out smallest: between two fixtures, and not
    /// through one. A leaf stays whole.
    fn halve(&mut self, range: Range<usize>) -> Vec<Range<usize>> {
        if range.len() <= LEAF_SIZE {
            return vec![range];
        }
        let axis = self.bounds(range.clone()).size().max_position();
        let place = |source: &T| source.bounds().centre()[axis];
        self.sources[range.clone()].sort_by(|a, b| place(a).total_cmp(&place(b)));
        let sources = &self.sources[range.clone()];
        let (before, after) = (growing_costs(sources.iter()), growing_costs(sources.iter().rev()));
        // Each part gets at least an eighth, which bounds the depth.
        let (count, least) = (sources.len(), sources.len().div_ceil(8));
        let cost = |cut: usize| (before[cut - 1] + after[count - cut - 1], cut.abs_diff(count / 2));
        let cut =
            (least..=count - least).min_by(|&a, &b| cost(a).partial_cmp(&cost(b)).unwrap_or(Ordering::Equal));
        let middle = range.start + cut.unwrap_or(count / 2);
        vec![range.start..middle, middle..range.end]
    }

    fn bounds(&self, range: Range<usize>) -> Bounds {
        self.sources[range].iter().fold(Bounds::EMPTY, |all, source| all.union(&source.bounds()))
    }
}

/// For the first source, the first two and so on: their number times the diagonal of their box.
fn growing_costs<'a, T: LightSource + 'a>(sources: impl Iterator<Item = &'a T>) -> Vec<f32> {
    let mut bounds = Bounds::EMPTY;
    let cost = |(index, source): (usize, &T)| {
        bounds = bounds.union(&source.bounds());
        (index + 1) as f32 * bounds.size().length()
    };
    sources.enumerate().map(cost).collect()
}

/// The slot that `choice` falls in, and its share of the weights. What is left of `choice` is stretched
/// over 0..1 again.
#[inline(always)]
fn draw<const N: usize>(weights: [f32; N], choice: &mut f32) -> Option<(usize, f32)> {
    let (mut starts, mut total) = ([0.0; N], 0.0);
    for slot in 0..N {
        (starts[slot], total) = (total, total + weights[slot]);
    }
    // Counting takes no branch, and a random one would be mispredicted.
    let place = *choice * total;
    let slot = starts[1..].iter().map(|&start| usize::from(start <= place)).sum::<usize>();
    *choice = ((place - starts[slot]) / weights[slot]).min(ALMOST_ONE);
    (weights[slot] > 0.0).then(|| (slot, weights[slot] / total))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Light;
    use crate::trace::lights::local::LocalLight;
    use crate::trace::sampler::Sampler;

    #[test]
    fn lights_are_picked_as_often_as_the_tree_says_and_none_that_shines_is_left_out() {
        const PICKS: usize = 100_000;
        let lamp = |index: u32| {
            let mut sampler = Sampler::new(3, index);
            let position = sampler.pair().extend(sampler.number()) * 10.0;
            // Every third lamp is in a fixture, which is far enough away to stay closed.
            let position = if index.is_multiple_of(3) { position * 0.02 + 9.0 } else { position };
            LocalLight::new((0, Light::point(position, Vec3::splat(1.0 + sampler.number()))))
        };
        let (point, normal) = (Vec3::new(4.0, 3.0, 6.0), Vec3::Y);
        assert!(LightTree::<LocalLight>::new(Vec::new()).pick(point, normal, 0.5).is_none());
        for count in [2, 8, 9, 17, 33, 200] {
            let tree = LightTree::new((0..count).map(lamp).collect());
            let mut picks = vec![0.0; count as usize];
            for choice in (0..PICKS).map(|pick| pick as f32 / PICKS as f32) {
                let Some((light, chance)) = tree.pick(point, normal, choice) else { continue };
                let index = tree.sources().iter().position(|other| std::ptr::eq(other, light)).unwrap();
                assert_eq!(chance, tree.chance(index, point, normal));
                picks[index] += 1.0 / PICKS as f32;
            }
            for (index, LocalLight { light, .. }) in tree.sources().iter().enumerate() {
                let chance = tree.chance(index, point, normal);
                assert_eq!(chance > 0.0, light.position.y > point.y, "{count}, {index}");
                assert!(
                    (picks[index] - chance).abs() <= 2e-5 + 0.002 * chance,
                    "{} for {chance}",
                    picks[index]
                );
            }
        }
    }
}
