//! The Gromov-Wasserstein methods, against the four-index sum itself.

mod gradients;
mod hard;
mod lean;
mod lowrank;
mod planted;
pub mod real_data;
mod starts;
mod values;

use crate::support::*;
use kantor::{Gromov, GromovAlgorithm, Measure, Options, Solution, Solver, Status};

#[derive(Clone, Debug)]
pub struct Network {
    pub structure: Vec<f64>,
    pub weights: Vec<f64>,
    pub features: Vec<f64>,
}

impl Network {
    pub fn of(n: usize, entry: impl FnMut((usize, usize)) -> f64) -> Self {
        let structure = (0..n * n).map(|at| (at / n, at % n)).map(entry).collect();
        Self { structure, weights: uniform(n), features: vec![0.0; n] }
    }

    /// Positive entries, uneven weights and two features.
    pub fn random(n: usize, is_directed: bool, random: &mut Random) -> Self {
        let values = random.units(n * n);
        let entry = |(i, k): (usize, usize)| {
            0.1 + values[if is_directed { i * n + k } else { i.min(k) * n + i.max(k) }]
        };
        Self { weights: random.weights(n), features: random.units(2 * n), ..Self::of(n, entry) }
    }

    /// An adjacency matrix of mean degree about 3, with labels of 0 and 1.
    pub fn edges(n: usize, is_directed: bool, random: &mut Random) -> Self {
        let dense = Self::random(n, is_directed, random);
        let features = dense.features.iter().map(|x| x.round()).collect();
        Self { features, ..Self::of(n, |(i, k)| f64::from(dense.at(i, k) < 0.1 + 3.0 / n as f64)) }
    }

    pub fn cycle(n: usize) -> Self {
        Self::of(n, |(i, k)| f64::from((i + 1) % n == k || (k + 1) % n == i))
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    pub fn at(&self, i: usize, k: usize) -> f64 {
        self.structure[i * self.len() + k]
    }

    fn feature_rows(&self) -> std::slice::Chunks<'_, f64> {
        self.features.chunks(self.features.len() / self.len())
    }

    pub fn measure(&self) -> Measure<'_> {
        let features = rows(&self.features, self.features.len() / self.len());
        Measure::new()
            .weights(&self.weights[..])
            .structure(rows(&self.structure, self.len()))
            .features(features)
    }

    pub fn mapped(&self, change: impl Fn(f64) -> f64) -> Self {
        Self { structure: self.structure.iter().map(|&x| change(x)).collect(), ..self.clone() }
    }

    pub fn shuffled(&self, random: &mut Random) -> Self {
        let mut order: Vec<usize> = (0..self.len()).collect();
        (0..order.len()).for_each(|i| order.swap(i, random.below(i + 1)));
        Self {
            weights: order.iter().map(|&i| self.weights[i]).collect(),
            features: order
                .iter()
                .flat_map(|&i| self.feature_rows().nth(i).unwrap().to_vec())
                .collect(),
            ..Self::of(self.len(), |(i, k)| self.at(order[i], order[k]))
        }
    }

    /// The row starts, columns and values of the entries that are not zero.
    pub fn compressed(&self) -> (Vec<usize>, Vec<usize>, Vec<f64>) {
        let stored: Vec<usize> =
            (0..self.structure.len()).filter(|&at| self.structure[at] != 0.0).collect();
        (
            (0..=self.len()).map(|i| stored.partition_point(|&at| at < i * self.len())).collect(),
            stored.iter().map(|at| at % self.len()).collect(),
            stored.iter().map(|&at| self.structure[at]).collect(),
        )
    }
}

#[derive(Clone, Debug)]
pub struct Pair(pub [Network; 2]);

impl Pair {
    /// By the seed: dense or sparse, and none, one or both of them directed.
    pub fn random(seed: u64, largest: usize) -> Self {
        let (mut random, make) =
            (Random::new(seed), [Network::random, Network::edges][seed as usize / 4 % 2]);
        Self(
            [seed & 1, seed & 2]
                .map(|bit| make(2 + random.below(largest - 1), bit > 0, &mut random)),
        )
    }

    /// Dense and uneven, so that the optimum is not tied.
    pub fn generic(seed: u64, largest: usize) -> Self {
        Self::random(seed / 4 * 8 + seed % 4, largest)
    }

    pub fn solve<'s>(&self, solver: &'s mut Solver<Gromov>) -> Solution<'s> {
        solver.solve(&self.0[0].measure(), &self.0[1].measure(), None).unwrap()
    }

    /// The value and the plan of a solve that must succeed.
    #[track_caller]
    pub fn solved(&self, method: Gromov) -> (f64, Vec<f64>) {
        let mut solver = solver(method, Options::new());
        let solution = self.solve(&mut solver);
        assert_eq!(solution.status(), Status::Solved);
        (solution.value(), dense_plan(solution))
    }

    pub fn refusal(&self, method: Gromov) -> String {
        let [source, target] = self.0.each_ref().map(Network::measure);
        let solve = |mut solver: Solver<Gromov>| solver.solve(&source, &target, None).map(|_| ());
        Solver::new(method, Options::new()).and_then(solve).unwrap_err().to_string()
    }

    /// The linear problem on the features.
    pub fn linear(&self) -> Dense {
        let [source, target] = &self.0;
        let cost = between(
            &source.features,
            &target.features,
            source.features.len() / source.len(),
            squared,
        );
        Dense::new(&source.weights, &target.weights, &cost)
    }

    /// The derivative of the four-index sum by each entry of the plan.
    pub fn slopes(&self, plan: &[f64], loss: impl Fn(f64, f64) -> f64) -> Vec<f64> {
        let [a, b] = &self.0;
        let cells = || (0..plan.len()).map(|at| (at / b.len(), at % b.len()));
        let term = |(i, j), (k, l)| loss(a.at(i, k), b.at(j, l)) + loss(a.at(k, i), b.at(l, j));
        cells()
            .map(|own| cells().zip(plan).map(|(other, mass)| mass * term(own, other)).sum())
            .collect()
    }

    pub fn sum(&self, plan: &[f64], loss: impl Fn(f64, f64) -> f64) -> f64 {
        0.5 * dot(&self.slopes(plan, loss), plan)
    }
}

pub fn square(a: f64, b: f64) -> f64 {
    (a - b) * (a - b)
}

/// Each algorithm, and whether it is semi-relaxed.
pub fn algorithms() -> [(Gromov, bool); 6] {
    use GromovAlgorithm::*;
    let balanced = |algorithm| (Gromov::new().algorithm(algorithm), false);
    let relaxed = |algorithm| (Gromov::new().semi_relaxed().algorithm(algorithm), true);
    [
        balanced(ConditionalGradient),
        balanced(Entropic),
        balanced(Proximal),
        balanced(Badmm),
        relaxed(ConditionalGradient),
        relaxed(MirrorDescent),
    ]
}
