//! Exchanges of arcs in the basis.

use super::basis::{Arc, Basis};

/// The cycle that an arc closes with the tree.
struct Cycle {
    join: usize,
    /// The node whose arc leaves the tree.
    blocked: usize,
    on_source_side: bool,
    flow: i128,
}

impl Basis {
    /// Brings `arc`, whose reduced cost is negative, into the tree.
    pub fn pivot(&mut self, arc: Arc, reduced_cost: f64) {
        let (source, target) = (arc.source as usize, arc.target as usize);
        let cycle = self.trace_cycle(source, target);
        let (inner, outer, shift) = if cycle.on_source_side {
            (source, target, reduced_cost)
        } else {
            (target, source, -reduced_cost)
        };
        if cycle.flow > 0 {
            self.push_flow(source, cycle.join, -cycle.flow);
            self.push_flow(target, cycle.join, cycle.flow);
        }
        self.cut(cycle.blocked, cycle.join);
        self.reroot(inner, cycle.blocked, outer, (cycle.flow, arc.cost));
        self.graft(inner, outer, cycle.join);
        self.shift_potentials(inner, shift);
    }

    /// Exchanges the real arcs that the plan leaves out for arcs at the root, and forgets their
    /// flow and the penalty.
    pub fn prune(&mut self) {
        let root = self.root();
        for node in 0..root {
            if (self.parent[node] as usize) < root && self.carries_round_off(node) {
                self.cut(node, root);
                // An arc that points down must have flow.
                (self.parent[node], self.flow[node]) = (root as u32, (node >= self.n).into());
                self.graft(node, root, root);
            }
            if self.parent[node] as usize == root {
                self.cost[node] = 0.0;
            }
        }
        self.centre_subtrees();
    }

    /// Ties go to the last blocking arc met from the join, which keeps the tree strongly feasible.
    fn trace_cycle(&self, source: usize, target: usize) -> Cycle {
        let (parent, size, flow) = (&*self.parent, &*self.size, &*self.flow);
        let (mut left, mut right) = (source, target);
        let (mut left_least, mut right_least) = ((i128::MAX, 0), (i128::MAX, 0));
        while left != right {
            if size[left] < size[right] {
                if left < self.n && flow[left] < left_least.0 {
                    left_least = (flow[left], left);
                }
                left = parent[left] as usize;
            } else {
                if right >= self.n && flow[right] <= right_least.0 {
                    right_least = (flow[right], right);
                }
                right = parent[right] as usize;
            }
        }
        let on_source_side = left_least.0 < right_least.0;
        let (flow, blocked) = if on_source_side { left_least } else { right_least };
        Cycle { join: left, blocked, on_source_side, flow }
    }

    /// Sends `upward` from `node` to its ancestor `join`.
    fn push_flow(&mut self, mut node: usize, join: usize, upward: i128) {
        let (parent, flow) = (&*self.parent, &mut *self.flow);
        while node != join {
            flow[node] += if node < self.n { upward } else { -upward };
            node = parent[node] as usize;
        }
    }

    /// Takes the subtree of `top` out of the ring.
    fn cut(&mut self, top: usize, join: usize) {
        let (before, end, count) = (self.reverse_thread[top], self.last[top], self.size[top]);
        self.link(before as usize, self.thread[end as usize] as usize);
        self.update_ancestors(self.parent[top] as usize, join, count.wrapping_neg(), (end, before));
    }

    /// Makes `inner` the top of the subtree that was cut at `old_top`, by reversing the path
    /// between them. Each node of the path follows what was its child, with the rest of its subtree.
    fn reroot(&mut self, inner: usize, old_top: usize, outer: usize, entering: (i128, f64)) {
        let count = self.size[old_top];
        let ends = |basis: &Self, node: usize| {
            (basis.reverse_thread[node] as usize, basis.last[node] as usize)
        };
        let (mut child_before, mut child_end) = ends(self, inner);
        let mut child_after = self.thread[child_end] as usize;
        let (mut node, mut tail) = (inner, child_end);
        let (mut new_parent, mut new_size, mut arc) = (outer, count, entering);
        loop {
            let old_parent = std::mem::replace(&mut self.parent[node], new_parent as u32) as usize;
            new_size = count - std::mem::replace(&mut self.size[node], new_size);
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
    fn graft(&mut self, top: usize, parent: usize, join: usize) {
        let end = self.last[top];
        self.link(end as usize, self.thread[parent] as usize);
        self.link(parent, top);
        self.update_ancestors(parent, join, self.size[top], (parent as u32, end));
    }

    /// From `start` upward: adds to the sizes below `join`, and replaces a subtree's last node.
    fn update_ancestors(&mut self, start: usize, join: usize, added: u32, (old, new): (u32, u32)) {
        let (parent, size, last) = (&*self.parent, &mut *self.size, &mut *self.last);
        let mut node = start;
        while node != join {
            size[node] = size[node].wrapping_add(added);
            node = parent[node] as usize;
        }
        node = start;
        while last.get(node) == Some(&old) {
            last[node] = new;
            node = parent[node] as usize;
        }
    }

    /// Only differences of potential matter, so the smaller of the subtree and the rest is moved.
    fn shift_potentials(&mut self, top: usize, shift: f64) {
        let (inside, all) = (self.size[top], self.size[self.root()]);
        let (thread, reverse_thread, potential) =
            (&*self.thread, &*self.reverse_thread, &mut *self.potential);
        let end = self.last[top] as usize;
        let (mut front, mut back, count, shift) = if 2 * inside <= all {
            (top, end, inside, shift)
        } else {
            (thread[end] as usize, reverse_thread[top] as usize, all - inside, -shift)
        };
        // From both ends at once: the two chains of loads overlap.
        for _ in 0..count / 2 {
            potential[front] += shift;
            potential[back] += shift;
            (front, back) = (thread[front] as usize, reverse_thread[back] as usize);
        }
        if count % 2 == 1 {
            potential[front] += shift;
        }
    }
}
