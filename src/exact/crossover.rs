//! A basis from any feasible plan, at no greater cost.

use super::basis::Basis;
use super::flow::{Flow, Units};
use super::pivot::Exchange;

impl Basis {
    /// The weights are the sums of `plan`, whose prices are costs. Each tree of it hangs under the root
    /// by an arc without flow, at the potential `f` of one of its sources.
    pub fn plant(&mut self, plan: &mut [Flow], units: Units, f: &[f64]) {
        self.set_supplies(plan, units);
        self.uproot();
        self.flow.fill(0);
        let forest = self.set_cycles_aside(plan);
        self.hang_forest(&plan[..forest]);
        self.close(|source| f[source]);
        self.cycle.forget();
        plan[forest..].iter().for_each(|entry| self.cancel(entry));
    }

    fn ends(&self, entry: &Flow) -> [usize; 2] {
        [entry.source as usize, self.n + entry.target as usize]
    }

    /// Moves a spanning forest to the front, and returns its length. The first scratch array then
    /// holds its own index only at each tree's first node, which is a source.
    fn set_cycles_aside(&mut self, plan: &mut [Flow]) -> usize {
        let (n, [leaders, ..]) = (self.n, self.cycle.scratch());
        leaders.iter_mut().zip(0..).for_each(|(leader, node)| *leader = node);
        let mut forest = 0;
        for at in 0..plan.len() {
            let [p, q] =
                [plan[at].source as usize, n + plan[at].target as usize].map(|mut node| {
                    while leaders[node] as usize != node {
                        leaders[node] = leaders[leaders[node] as usize];
                        node = leaders[node] as usize;
                    }
                    node
                });
            if p != q {
                leaders[p.max(q)] = p.min(q) as u32;
                plan.swap(forest, at);
                forest += 1;
            }
        }
        forest
    }

    /// Hangs leaves one by one. The exclusive or of a leaf's entries is the one that it has left.
    fn hang_forest(&mut self, forest: &[Flow]) {
        let mut cycle = std::mem::take(&mut self.cycle);
        let [leaders, degrees, entries] = cycle.scratch();
        degrees.fill(0);
        entries.fill(0);
        for (entry, at) in forest.iter().zip(0..) {
            for node in self.ends(entry) {
                (degrees[node], entries[node]) = (degrees[node] + 1, entries[node] ^ at);
            }
        }
        for mut node in 0..self.root() {
            while degrees[node] == 1 && leaders[node] as usize != node {
                let (entry, at) = (&forest[entries[node] as usize], entries[node]);
                let [source, target] = self.ends(entry);
                let parent = source + target - node;
                self.flow[node] = entry.amount;
                self.attach(node, parent, entry.price);
                (degrees[node], degrees[parent]) = (0, degrees[parent] - 1);
                entries[parent] ^= at;
                node = parent;
            }
        }
        self.cycle = cycle;
    }

    /// Sends flow round the cycle of an entry outside the tree, the cheaper way, until an arc is empty.
    fn cancel(&mut self, entry: &Flow) {
        let [source, target] = self.ends(entry);
        self.cycle.trace(&self.parent, [source, target]);
        let [below_source, below_target] = self.cycle.paths().map(|path| {
            let rise = |&node: &u32| self.shift_of(node as usize, self.cost[node as usize]);
            path.iter().map(rise).sum::<f64>()
        });
        let is_cheap = entry.price + below_target < below_source;
        let ends = if is_cheap { [source, target] } else { [target, source] };
        if !is_cheap {
            self.cycle.trace(&self.parent, ends);
        }
        let exchange = self.block(ends, entry.price);
        // From the join, the entry comes after the way down and before the way up.
        let outlasts = entry.amount + i128::from(exchange.inner == ends[1]) > exchange.flow;
        if is_cheap || outlasts {
            self.push_flow(ends, exchange.flow);
            let flow = entry.amount + if is_cheap { exchange.flow } else { -exchange.flow };
            self.exchange(Exchange { flow, ..exchange });
        } else {
            self.push_flow(ends, entry.amount);
        }
    }
}
