//! The models of graphs, against the four-index sum, planted structure and public labels.

mod barycenters;
mod dictionaries;
mod graphons;
mod partitions;
mod refusals;
mod storing;

use crate::gromov::{Network, Pair, square};
use crate::support::*;
use kantor::{GraphModel, Gromov, Matrix, Measure, Options, Solution, Solver, Status};

fn measures(graphs: &[Network]) -> Vec<Measure<'_>> {
    graphs.iter().map(Network::measure).collect()
}

#[track_caller]
fn fitted(method: GraphModel, options: Options, graphs: &[Network]) -> Solver<GraphModel> {
    let mut solver = solver(method, options);
    assert_eq!(solver.fit(&measures(graphs)).unwrap().status(), Status::Solved);
    solver
}

fn sized(size: usize) -> Options {
    Options::new().support_size(size)
}

fn atom(solver: &Solver<GraphModel>, s: usize) -> Network {
    let atoms = solver.atoms().unwrap();
    let weights = atoms.weights(s).unwrap().to_vec();
    let features = atoms.features(s).map_or(vec![0.0; weights.len()], by_rows);
    Network { structure: by_rows(atoms.structure(s).unwrap()), weights, features }
}

/// The fused objective, term by term.
fn objective(graph: &Network, target: &Network, plan: &[f64], alpha: f64) -> f64 {
    let pair = Pair([graph.clone(), target.clone()]);
    let linear = if alpha < 1.0 { dot(&pair.linear().cost, plan) } else { 0.0 };
    alpha * pair.sum(plan, square) + (1.0 - alpha) * linear
}

fn gw(first: &Network, second: &Network) -> f64 {
    let mut solver = solver(Gromov::new(), Options::new().restarts(10));
    Pair([first.clone(), second.clone()]).solve(&mut solver).value()
}

/// Of unequal sizes and uneven weights.
fn generic(count: usize, is_directed: bool, seed: u64) -> Vec<Network> {
    let mut random = Random::new(seed);
    (0..count).map(|_| Network::random(3 + random.below(6), is_directed, &mut random)).collect()
}

/// An undirected graph without loops.
fn drawn(n: usize, random: &mut Random, chance: impl Fn(usize, usize) -> f64) -> Network {
    let draws = random.units(n * n);
    Network::of(n, |(i, k)| f64::from(i != k && draws[i.min(k) * n + i.max(k)] < chance(i, k)))
}

fn block_chances(n: usize, blocks: usize) -> Network {
    Network::of(n, |(i, k)| if i * blocks / n == k * blocks / n { 0.9 } else { 0.1 })
}

fn block_model(n: usize, blocks: usize, random: &mut Random) -> Network {
    let chances = block_chances(n, blocks);
    drawn(n, random, |i, k| chances.at(i, k)).shuffled(random)
}

#[track_caller]
fn assert_same_groups(found: &[usize], truth: impl Fn(usize) -> usize) {
    for (i, k) in (0..found.len()).flat_map(|i| (0..i).map(move |k| (i, k))) {
        assert_eq!(found[i] == found[k], truth(i) == truth(k), "{i} and {k} in {found:?}");
    }
}

/// All but the compression, which takes one graph.
pub fn kinds() -> Vec<GraphModel> {
    let dictionaries = [
        GraphModel::gdl().sparsity(1e-3),
        GraphModel::gdl().learn_weights(true),
        GraphModel::srgw_dictionary().sparsity(1e-3),
        GraphModel::factorization(),
    ];
    let averages = [
        GraphModel::barycenter(),
        GraphModel::fused_barycenter(),
        GraphModel::kmeans(),
        GraphModel::graphon().clusters(2),
    ];
    dictionaries
        .map(|method| method.epochs(3.0).batch_size(4).clusters(2))
        .into_iter()
        .chain(averages)
        .collect()
}

pub fn outcome(solution: Solution<'_>) -> (Vec<f64>, Option<Vec<f64>>, Option<Vec<usize>>) {
    (
        solution.losses().unwrap().to_vec(),
        solution.embeddings().map(by_rows),
        solution.labels().map(<[usize]>::to_vec),
    )
}

#[test]
fn threads_reuse_and_sparse_input_change_no_bit() {
    let mut random = Random::new(0);
    let graphs: Vec<_> = (0..21).map(|k| Network::edges(6 + k % 7, false, &mut random)).collect();
    let compressed: Vec<_> = graphs.iter().map(Network::compressed).collect();
    let sparse: Vec<_> = graphs
        .iter()
        .zip(&compressed)
        .map(|(graph, (starts, columns, values))| {
            graph.measure().structure(Matrix::csr(starts, columns, values, graph.len()))
        })
        .collect();
    for method in kinds() {
        let first = fitted(method.clone(), Options::new().restarts(1), &graphs);
        let mut second =
            fitted(method, Options::new().restarts(1).threads(3), &generic(5, true, 1));
        assert_eq!(outcome(second.fit(&sparse).unwrap()), outcome(first.solution().unwrap()));
        assert_eq!(first.save(), second.save());
    }
}

#[test]
fn the_units_of_the_graphs_do_not_matter() {
    for_seeds(1, |seed| {
        let graphs = generic(8, false, seed);
        for (method, factor) in kinds()
            .into_iter()
            .flat_map(|method| [-60, 60].map(|power| (method.clone(), 2f64.powi(power))))
        {
            let large: Vec<_> = graphs
                .iter()
                .map(|graph| Network {
                    features: scaled(&graph.features, factor),
                    ..graph.mapped(|x| factor * x)
                })
                .collect();
            let method = method.sparsity(0.0);
            let [plain, other] = [&graphs, &large].map(|graphs| {
                fitted(method.clone(), Options::new(), graphs).solution().unwrap().value()
            });
            assert_close(other / (factor * factor), plain, 1e-4);
        }
    });
}

#[test]
fn one_node_no_edges_and_zero_weights_are_fitted() {
    let mut graphs = [Network::of(1, |_| 0.0), Network::of(4, |_| 0.0), Network::cycle(5)];
    graphs[2].weights = vec![0.5, 0.0, 0.25, 0.25, 0.0];
    for (method, part, size) in kinds().into_iter().flat_map(|method| {
        [(2, 1), (2, 0), (3, 0), (3, 9)].map(|(part, size)| (method.clone(), part, size))
    }) {
        let solver = fitted(method, sized(size), &graphs[..part]);
        let value = solver.solution().unwrap().value();
        assert!((-1e-3..0.3).contains(&value), "{value} by {solver:?}");
    }
}

#[test]
fn a_stop_leaves_a_usable_model() {
    let graphs = generic(9, false, 3);
    for method in kinds() {
        let mut solver = solver(method, Options::new());
        solver.set_progress(|_| std::ops::ControlFlow::Break(()));
        let stopped = solver.fit(&measures(&graphs)).unwrap();
        assert_eq!(
            (stopped.status(), stopped.labels(), stopped.plan_of(0)),
            (Status::Cancelled, None, None)
        );
        assert!(
            stopped.value().is_nan() && stopped.losses().unwrap().iter().all(|loss| loss.is_nan())
        );
        solver.clear_progress();
        assert!(solver.transform(&measures(&graphs)).unwrap().value().is_finite());
    }
    let mut endless = solver(GraphModel::gdl().epochs(1e6), Options::new().time_limit(0.3));
    let stopped = endless.fit(&measures(&graphs)).unwrap();
    assert_eq!(stopped.status(), Status::TimeLimit);
    assert_eq!(stopped.loss_history().unwrap_or_default().len() as u64, stopped.iterations());
}
