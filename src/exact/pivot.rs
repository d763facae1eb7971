//! Exchanges of arcs in the basis.

use super::basis::{Arc, Basis};
use super::tuning::SMALL_SUBTREE;

/// An arc from `inner` to `outer` takes the place of the one above `blocked`, which is above `inner`.
#[derive(Clone, Copy)]
pub struct Exchange {
    pub inner: usize,
    pub outer: usize,
    pub blocked: usize,
    pub flow: i128,
    pub cost: f64,
}

impl Basis {
    /// Brings `arc`, whose reduced cost is negative, into the tree.
    pub fn pivot(&mut self, arc: Arc, reduced_cost: f64) {
        let exchange = self.send_round(arc).0;
        self.shift_potentials(exchange.blocked, self.shift_of(exchange.inner, reduced_cost));
        self.exchange(exchange);
    }

    /// Of the potentials on the side of `inner`.
    pub fn shift_of(&self, inner: usize, reduced_cost: f64) -> f64 {
        if inner < self.n { reduced_cost } else { -reduced_cost }
    }

    /// Sends all that can go along `arc` and back through the tree. Also returns the nodes that it visited.
    #[inline]
    pub fn send_round(&mut self, arc: Arc) -> (Exchange, usize) {
        let (source, target) = (arc.source as usize, arc.target as usize);
        // Most pivots of an assignment are blocked by the source's own arc, and need no cycle.
        if self.flow[source] == 0 && self.is_surely_outside(target, source) {
            let (inner, outer, blocked) = (source, target, source);
            return (Exchange { inner, outer, blocked, flow: 0, cost: arc.cost }, 0);
        }
        self.cycle.trace(&self.parent, [source, target]);
        let exchange = self.block([source, target], arc.cost);
        self.push_flow([source, target], exchange.flow);
        (exchange, self.cycle.paths().iter().map(|path| path.len()).sum())
    }

    fn is_surely_outside(&self, node: usize, top: usize) -> bool {
        let end = self.last[top] as usize;
        let mut nodes = self.subtree(top).take(SMALL_SUBTREE);
        end != node && nodes.find(|&below| below == node || below == end) == Some(end)
    }

    /// The most that can go from one end of the traced cycle to the other, and the arc that it empties.
    /// Ties go to the last such arc met from the join, which keeps the tree strongly feasible.
    #[inline]
    pub fn block(&self, [from, to]: [usize; 2], cost: f64) -> Exchange {
        let ([down, up], flow) = (self.cycle.paths(), &*self.flow);
        let (mut least_down, mut least_up) = ((i128::MAX, 0), (i128::MAX, 0));
        for &node in down.iter().skip((from >= self.n).into()).step_by(2) {
            if flow[node as usize] < least_down.0 {
                least_down = (flow[node as usize], node as usize);
            }
        }
        for &node in up.iter().skip((to < self.n).into()).step_by(2) {
            if flow[node as usize] <= least_up.0 {
                least_up = (flow[node as usize], node as usize);
            }
        }
        let ((flow, blocked), inner, outer) =
            if least_down.0 < least_up.0 { (least_down, from, to) } else { (least_up, to, from) };
        Exchange { inner, outer, blocked, flow, cost }
    }

    /// Along the traced cycle, as if `amount` went straight from one end to the other.
    #[inline]
    pub fn push_flow(&mut self, ends: [usize; 2], amount: i128) {
        let (flow, upward) = (&mut *self.flow, [-amount, amount]);
        for (side, path) in self.cycle.paths().into_iter().enumerate().filter(|_| amount > 0) {
            let mut change = if ends[side] < self.n { upward[side] } else { -upward[side] };
            for &node in path {
                flow[node as usize] += change;
                change = -change;
            }
        }
    }

    /// Changes the tree, and no potential.
    pub fn exchange(&mut self, Exchange { inner, outer, blocked, flow, cost }: Exchange) {
        self.cut(blocked);
        self.reroot(inner, blocked, outer, (flow, cost));
        self.graft(inner, outer);
    }

    /// Exchanges the real arcs that the plan leaves out for arcs at the root, and forgets their
    /// flow and the penalty.
    pub fn prune(&mut self) {
        let root = self.root();
        for node in 0..root {
            if (self.parent[node] as usize) < root && self.carries_round_off(node) {
                self.cut(node);
                // An arc that points down must have flow.
                (self.parent[node], self.flow[node]) = (root as u32, (node >= self.n).into());
                self.graft(node, root);
            }
            if self.parent[node] as usize == root {
                self.cost[node] = 0.0;
            }
        }
        self.centre_subtrees();
    }

    /// Takes the subtree of `top` out of the ring.
    fn cut(&mut self, top: usize) {
        let (before, end) = (self.reverse_thread[top], self.last[top]);
        self.link(before as usize, self.thread[end as usize] as usize);
        self.replace_last(self.parent[top] as usize, end, before);
    }

    /// Makes `inner` the top of the subtree that was cut at `old_top`, by reversing the path
    /// between them. Each node of the path follows what was its child, with the rest of its subtree.
    fn reroot(&mut self, inner: usize, old_top: usize, outer: usize, entering: (i128, f64)) {
        let ends = |basis: &Self, node: usize| {
            (basis.reverse_thread[node] as usize, basis.last[node] as usize)
        };
        let (mut child_before, mut child_end) = ends(self, inner);
        let mut child_after = self.thread[child_end] as usize;
        let (mut node, mut tail) = (inner, child_end);
        let (mut new_parent, mut arc) = (outer, entering);
        loop {
            let old_parent = std::mem::replace(&mut self.parent[node], new_parent as u32) as usize;
            arc = (
                std::mem::replace(&mut self.flow[node], arc.0),
                std::mem::replace(&mut self.cost[node], arc.1),
            );
            if node == old_top {
                break;
            }
            (new_parent, node) = (node, old_parent);
            let (before, end) = ends(self, node);
            let after = if end == child_end { child_after } else { self.thread[end] as usize };
            self.link(tail, node);
            tail = child_before;
            if end != child_end {
                self.link(tail, child_after);
                tail = end;
            }
            (child_before, child_end, child_after) = (before, end, after);
        }
        while node != outer {
            self.last[node] = tail as u32;
            node = self.parent[node] as usize;
        }
    }

    /// Puts the subtree of `top` back into the ring, as the first child of `parent`.
    fn graft(&mut self, top: usize, parent: usize) {
        let end = self.last[top];
        self.link(end as usize, self.thread[parent] as usize);
        self.link(parent, top);
        self.replace_last(parent, parent as u32, end);
    }

    /// In the subtrees from `node` upward that end at `old`.
    fn replace_last(&mut self, mut node: usize, old: u32, new: u32) {
        let (parent, last) = (&*self.parent, &mut *self.last);
        while last.get(node) == Some(&old) {
            last[node] = new;
            node = parent[node] as usize;
        }
    }

    fn shift_potentials(&mut self, top: usize, shift: f64) {
        let (thread, reverse_thread, potential) =
            (&*self.thread, &*self.reverse_thread, &mut *self.potential);
        // From both ends at once: the two chains of loads overlap.
        let (mut front, mut back) = (top, self.last[top] as usize);
        while front != back {
            potential[front] += shift;
            potential[back] += shift;
            front = thread[front] as usize;
            if front == back {
                return;
            }
            back = reverse_thread[back] as usize;
        }
        potential[front] += shift;
    }
}
