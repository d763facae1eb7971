//! Finds whether one measure is the other with its nodes in another order, by colour refinement.
//!
//! Classes of nodes that look alike are split until each is one node. Where that stalls, one pair is
//! matched at will. Only the first such choice is ever taken back, so a few graphs are missed.

use super::Loss;
use super::problem::QuadraticProblem;
use crate::runtime::{Allocator, Buffer, Result, Team};

/// The search gives up once it has read each row this many times over.
const PATIENCE: usize = 256;

#[derive(Default)]
pub struct Relabelling {
    /// As far as it gets without a choice, and after choices.
    forced: Partition,
    chosen: Partition,
}

#[derive(Default)]
struct Partition {
    /// The nodes of the rows and of the columns, class by class. Both have the same classes.
    order: [Buffer<u32>; 2],
    /// By node, a hash of all that is known of it.
    keys: [Buffer<u64>; 2],
    /// By position in the order: where its class begins, and whether that is news to the others.
    classes: Buffer<u32>,
    is_news: Buffer<bool>,
}

impl Relabelling {
    pub fn reserve(&mut self, allocator: &mut Allocator, [n, m]: [usize; 2]) -> Result<()> {
        self.forced.reserve(allocator, n.min(m))?;
        self.chosen.reserve(allocator, n.min(m))
    }

    /// The pairs of a row and a column that are the same node.
    pub fn find<'s>(
        &'s mut self,
        problem: &QuadraticProblem,
        spare: &mut [f64],
        team: Team<'_>,
    ) -> Option<impl Iterator<Item = (usize, usize)> + use<'s>> {
        let has_given_cost = problem.method.is_fused && problem.features.d == 0;
        if problem.n != problem.m || has_given_cost {
            return None;
        }
        let (Self { forced, chosen }, mut budget) = (self, PATIENCE * problem.n);
        let mut refine = |partition: &mut Partition| {
            while let news @ 1.. = partition.is_news.iter().filter(|&&is_news| is_news).count() {
                budget = budget.saturating_sub(news);
                if budget == 0 || team.poll().is_some() {
                    return None;
                }
                partition.spread_news(problem, spare);
                partition.split()?;
            }
            Some(())
        };
        forced.read_nodes(problem);
        forced.classes.fill(0);
        forced.split()?;
        forced.is_news.fill(true);
        refine(forced)?;
        let last = forced.last_undecided().unwrap_or(0);
        (forced.classes[last] as usize..=last).rev().find_map(|partner| {
            chosen.copy_from(forced);
            chosen.order[1].swap(partner, last);
            while let Some(at) = chosen.last_undecided() {
                (chosen.classes[at], chosen.is_news[at]) = (at as u32, true);
                refine(chosen)?;
            }
            Some(())
        })?;
        let [rows, columns] = &chosen.order;
        Some(rows.iter().zip(&**columns).map(|(&i, &j)| (i as usize, j as usize)))
    }
}

impl Partition {
    fn reserve(&mut self, allocator: &mut Allocator, len: usize) -> Result<()> {
        let [rows, columns] = &mut self.order;
        allocator.reserve_each([rows, columns, &mut self.classes], len)?;
        allocator.reserve_each(self.keys.each_mut(), len)?;
        allocator.reserve(&mut self.is_news, len)
    }

    fn copy_from(&mut self, other: &Self) {
        for axis in [0, 1] {
            self.order[axis].copy_from_slice(&other.order[axis]);
            self.keys[axis].copy_from_slice(&other.keys[axis]);
        }
        self.classes.copy_from_slice(&other.classes);
        self.is_news.copy_from_slice(&other.is_news);
    }

    /// The last position in a class of several nodes.
    fn last_undecided(&self) -> Option<usize> {
        (1..self.classes.len()).rfind(|&at| self.classes[at] as usize != at)
    }

    fn read_nodes(&mut self, problem: &QuadraticProblem) {
        for (axis, weights) in problem.marginals().into_iter().enumerate() {
            for (i, (key, &weight)) in self.keys[axis].iter_mut().zip(weights).enumerate() {
                *key = mix(0, weight);
                if problem.method.is_fused {
                    let features = problem.features.coordinates(i, i);
                    *key = features.map(|(x, y)| [x, y][problem.side(axis)]).fold(*key, mix);
                }
            }
            self.order[axis].iter_mut().zip(0..).for_each(|(node, i)| *node = i);
        }
    }

    /// Adds to each key the entries that join its node with those whose class is news.
    fn spread_news(&mut self, problem: &QuadraticProblem, spare: &mut [f64]) {
        let is_directed = problem.structures.iter().any(|structure| !structure.is_symmetric);
        for (axis, keys) in self.keys.iter_mut().enumerate() {
            // The target of the KL loss is held as logarithms.
            let takes_log = problem.method.loss == Loss::Kl && axis == 0;
            for at in (0..problem.n).filter(|&at| self.is_news[at]) {
                for way in 0..=u64::from(is_directed) {
                    let node = self.order[axis][at] as usize;
                    let row = problem.structure(axis).row(node, way == 1, spare);
                    let salt = mix(way, self.classes[at].into());
                    for (k, (key, &x)) in keys.iter_mut().zip(row).enumerate() {
                        let salt = salt.wrapping_add(u64::from(k == node) << 62);
                        *key = key
                            .wrapping_add(mix(salt, if takes_log { problem.log_of(x) } else { x }));
                    }
                }
            }
        }
    }

    /// Splits each class by its keys, unless the two sides differ. The largest part is no news,
    /// since the others imply it, and so a node is news only log n times.
    fn split(&mut self) -> Option<()> {
        let Self { order, keys, classes, is_news } = self;
        let mut start = 0;
        while start < classes.len() {
            let end = start + classes[start..].partition_point(|&class| class as usize == start);
            for (order, keys) in order.iter_mut().zip(&*keys) {
                order[start..end].sort_unstable_by_key(|&node| (keys[node as usize], node));
            }
            let key = |axis: usize, at: usize| keys[axis][order[axis][at] as usize];
            let (mut part, mut largest) = (start, start..start);
            for at in start..end {
                if key(0, at) != key(1, at) {
                    return None;
                }
                part = if key(0, at) == key(0, part) { part } else { at };
                (classes[at], is_news[at]) = (part as u32, true);
                largest = if at + 1 - part > largest.len() { part..at + 1 } else { largest };
            }
            is_news[largest].fill(false);
            start = end;
        }
        Some(())
    }
}

/// Hashes the leading 28 bits of `x` into `key`, so that rounding seldom tells two numbers apart.
#[inline]
fn mix(key: u64, x: f64) -> u64 {
    let rounded = (x + 0.0).to_bits().wrapping_add(1 << 23) >> 24;
    let spread = (key ^ rounded ^ 1 << 63).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (spread ^ spread >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93).rotate_left(29)
}
