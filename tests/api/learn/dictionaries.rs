use super::*;
use crate::gromov::real_data::tu_graphs;
use crate::real_data::data_folder;
use kantor::faer::MatRef;

fn mixture(solver: &Solver<GraphModel>, shares: &[f64], weight_shares: &[f64]) -> Network {
    let atoms: Vec<_> = (0..shares.len()).map(|s| atom(solver, s)).collect();
    let mix = |part: fn(&Network) -> &Vec<f64>, shares: &[f64]| {
        (0..part(&atoms[0]).len())
            .map(|at| atoms.iter().zip(shares).map(|(atom, share)| share * part(atom)[at]).sum())
            .collect()
    };
    Network {
        structure: mix(|atom| &atom.structure, shares),
        features: mix(|atom| &atom.features, shares),
        weights: mix(|atom| &atom.weights, weight_shares),
    }
}

fn row(matrix: MatRef<'_, f64>, k: usize) -> Vec<f64> {
    by_rows(matrix.subrows(k, 1))
}

#[test]
fn each_loss_is_that_of_its_plan_and_embedding() {
    for_seeds(8, |seed| {
        let (graphs, sparsity, learns) =
            (generic(6, seed & 1 > 0, seed), 0.01 * (seed & 2) as f64, seed & 4 > 0);
        let solver = fitted(
            GraphModel::gdl()
                .atoms(3)
                .alpha(0.7)
                .sparsity(sparsity)
                .learn_weights(learns)
                .epochs(10.0),
            sized(4),
            &graphs,
        );
        let solution = solver.solution().unwrap();
        for (k, graph) in graphs.iter().enumerate() {
            let (shares, plan) =
                (row(solution.embeddings().unwrap(), k), by_rows(solution.plan_of(k).unwrap()));
            let model = mixture(
                &solver,
                &shares,
                &solution.weight_embeddings().map_or(vec![1.0], |all| row(all, k)),
            );
            assert!(
                shares.iter().all(|&share| share >= 0.0)
                    && (shares.iter().sum::<f64>() - 1.0).abs() < 1e-12
            );
            assert!(
                Dense::new(&graph.weights, &model.weights, &plan).marginal_error(&plan) < 1e-12
            );
            assert_close(
                solution.losses().unwrap()[k],
                objective(graph, &model, &plan, 0.7) - sparsity * dot(&shares, &shares),
                1e-9,
            );
        }
        let solver = fitted(
            GraphModel::srgw_dictionary().sparsity(sparsity).epochs(10.0),
            sized(4),
            &graphs,
        );
        let solution = solver.solution().unwrap();
        for (k, graph) in graphs.iter().enumerate() {
            let (weights, plan) =
                (row(solution.embeddings().unwrap(), k), by_rows(solution.plan_of(k).unwrap()));
            assert!(Dense::new(&graph.weights, &weights, &plan).marginal_error(&plan) < 1e-12);
            let penalty = sparsity * weights.iter().map(|weight| weight.sqrt()).sum::<f64>();
            assert_close(
                solution.losses().unwrap()[k],
                objective(graph, &atom(&solver, 0), &plan, 0.5) + penalty,
                1e-9,
            );
        }
    });
}

/// A dictionary of these atoms, as they are.
fn given(method: GraphModel, atoms: &[Network], graphs: &[Network]) -> Solver<GraphModel> {
    let stacked =
        |part: fn(&Network) -> &Vec<f64>| atoms.iter().flat_map(part).copied().collect::<Vec<_>>();
    let method =
        method.initial_structure(rows(&stacked(|atom| &atom.structure), atoms[0].len())).unwrap();
    let method = method.initial_features(rows(&stacked(|atom| &atom.features), 2)).unwrap();
    fitted(method.epochs(0.0), Options::new().tolerance(1e-13), graphs)
}

#[test]
fn a_mixture_of_the_atoms_is_unmixed() {
    for_seeds(1, |seed| {
        let mut random = Random::new(seed);
        let atoms = [(); 3].map(|()| Network::random(8, false, &mut random));
        let mut solver = given(GraphModel::gdl().atoms(3), &atoms, &atoms);
        let graph = mixture(&solver, &[0.2, 0.5, 0.3], &[1.0]).shuffled(&mut random);
        let solution = solver.transform(&[graph.measure()]).unwrap();
        assert_all_close(&by_rows(solution.embeddings().unwrap()), &[0.2, 0.5, 0.3], 1e-6);
    });
}

#[test]
fn a_step_follows_the_slopes_of_finite_differences() {
    let methods = [
        (GraphModel::gdl().atoms(2), 2),
        (GraphModel::srgw_dictionary(), 1),
        (GraphModel::factorization().atoms(2), 2),
    ];
    for (method, count) in methods {
        let (graphs, mut random) = (generic(5, true, 0), Random::new(9));
        let atoms: Vec<_> = (0..count)
            .map(|_| Network::random(3, true, &mut random).mapped(|x| 0.2 + 0.6 * x))
            .collect();
        let mut solver = given(method.clone().learning_rate(1e-3), &atoms, &graphs);
        solver.update(&measures(&graphs)).unwrap();
        for (s, at) in (0..count).flat_map(|s| (0..15).map(move |at| (s, at))) {
            let entry =
                |atom: &Network| *atom.structure.iter().chain(&atom.features).nth(at).unwrap();
            let [below, above] = [-1e-6, 1e-6].map(|step| {
                let mut moved = atoms.clone();
                let Network { structure, features, .. } = &mut moved[s];
                *structure.iter_mut().chain(features).nth(at).unwrap() += step;
                given(method.clone(), &moved, &graphs).solution().unwrap().value()
            });
            let change = entry(&atom(&solver, s)) - entry(&atoms[s]);
            assert!(
                change * (above - below) < 0.0,
                "{method:?}, atom {s}, entry {at}: {change:e}, {:e}",
                above - below
            );
        }
    }
}

fn block_models(
    count: usize,
    blocks: impl Fn(usize) -> usize,
    random: &mut Random,
) -> Vec<Network> {
    (0..count).map(|k| block_model(24 + 6 * random.below(4), blocks(k), random)).collect()
}

#[test]
fn block_models_give_their_three_atoms() {
    for_most_seeds(3, |seed| {
        let graphs = block_models(45, |k| 1 + k % 3, &mut Random::new(seed));
        let solver = fitted(
            GraphModel::gdl().atoms(3).alpha(1.0).sparsity(0.01).clusters(3),
            sized(6).seed(seed),
            &graphs,
        );
        for blocks in 1..=3 {
            // The three lie 0.2 and more apart. Graphs without loops thin the diagonal.
            let nearest = (0..3)
                .map(|s| gw(&atom(&solver, s), &block_chances(6, blocks)))
                .fold(INF, f64::min);
            assert!(nearest < 0.035, "seed {seed}, {blocks} blocks: {nearest}");
        }
        assert_same_groups(solver.solution().unwrap().labels().unwrap(), |k| k % 3);
    });
}

#[test]
fn every_dictionary_lowers_its_loss_and_clusters_block_models() {
    let check = |method: GraphModel, seed| {
        let graphs = block_models(20, |k| 1 + 2 * (k % 2), &mut Random::new(seed));
        let method = method.alpha(1.0).clusters(2);
        let [before, after] =
            [0.0, 30.0].map(|epochs| fitted(method.clone().epochs(epochs), sized(6), &graphs));
        assert!(
            after.solution().unwrap().value() < before.solution().unwrap().value(),
            "{method:?}"
        );
        assert_same_groups(after.solution().unwrap().labels().unwrap(), |k| k % 2);
    };
    for_seeds(1, |seed| check(GraphModel::gdl().atoms(2), seed));
    for_seeds(1, |seed| check(GraphModel::factorization().atoms(2), seed));
    // Its plans are local optima, from which a third of such draws gain nothing.
    check(GraphModel::srgw_dictionary(), 0);
}

#[test]
fn the_mahalanobis_distance_bounds_gromov_wasserstein() {
    for_seeds(1, |seed| {
        let (solver, mut random) = (
            fitted(GraphModel::gdl().epochs(20.0), sized(6), &generic(12, false, seed)),
            Random::new(seed),
        );
        let metric = solver.atoms().unwrap().mahalanobis().unwrap();
        for _ in 0..30 {
            let [w, v] = [(); 2].map(|()| random.weights(4));
            let bound: f64 = (0..16)
                .map(|at| {
                    (w[at / 4] - v[at / 4]) * metric[(at / 4, at % 4)] * (w[at % 4] - v[at % 4])
                })
                .sum();
            let pair = Pair([&w, &v].map(|shares| mixture(&solver, shares, &[1.0])));
            let identity = Network::of(6, |(j, l)| f64::from(j == l) / 6.0).structure;
            assert_close(objective(&pair.0[0], &pair.0[1], &identity, 0.5), bound, 1e-9);
            assert!(pair.solved(Gromov::new().fused(0.5)).0 <= bound * (1.0 + 1e-9));
        }
    });
}

#[test]
fn atoms_of_weights_follow_blocks_of_changing_sizes() {
    let split = |first: usize| Network::of(20, move |(i, k)| f64::from(i < first && k < first));
    let graphs: Vec<_> = (3..18).map(split).collect();
    let [fixed, learned] = [false, true].map(|learns| {
        fitted(GraphModel::gdl().atoms(2).alpha(1.0).learn_weights(learns), sized(2), &graphs)
            .solution()
            .unwrap()
            .value()
    });
    assert!(learned < 0.3 * fixed, "{learned} against {fixed}");
}

/// The loss of a dictionary of one class, long after its stream has changed to another.
fn recovered_loss(random: &mut Random) -> f64 {
    let mut solver =
        fitted(GraphModel::gdl().atoms(2).alpha(1.0), sized(6), &block_models(16, |_| 1, random));
    let mut stream = |blocks: usize| {
        solver.update(&measures(&block_models(4, |_| blocks, random))).unwrap().value()
    };
    let (before, changed) = (stream(1), stream(3));
    assert!(before < 0.13 && changed > 0.25, "{before}, {changed}");
    (0..80).map(|_| stream(3)).last().unwrap()
}

#[test]
fn the_loss_of_a_stream_rises_at_a_new_class_and_recovers() {
    for_most_seeds(1, |seed| {
        let mut random = Random::new(seed);
        let mut losses = [(); 3].map(|()| recovered_loss(&mut random));
        losses.sort_by(f64::total_cmp);
        // Edges that are drawn with the chances 0.9 and 0.1 leave a loss of about 0.1. One stream
        // in ten settles in a local optimum of 0.15.
        assert!(losses[1] < 0.13 && losses[2] < 0.17, "{losses:?}");
    });
}

/// Hides the edges and features of some nodes.
fn hidden(graph: &Network, is_hidden: impl Fn(usize) -> bool) -> Network {
    let features = graph
        .features
        .iter()
        .enumerate()
        .map(
            |(at, &x)| {
                if is_hidden(at * graph.len() / graph.features.len()) { f64::NAN } else { x }
            },
        )
        .collect();
    Network {
        features,
        ..Network::of(graph.len(), |(i, k)| {
            if is_hidden(i) || is_hidden(k) { f64::NAN } else { graph.at(i, k) }
        })
    }
}

#[test]
fn unknown_entries_come_from_the_atom() {
    for_seeds(1, |seed| {
        let graph = Network {
            features: vec![0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0],
            ..Network::random(4, false, &mut Random::new(seed))
        };
        let mut solver = given(
            GraphModel::srgw_dictionary().complete(true),
            std::slice::from_ref(&graph),
            std::slice::from_ref(&graph),
        );
        let mut partial = graph.clone();
        (partial.structure[1], partial.structure[4], partial.features[7]) =
            (f64::NAN, f64::NAN, f64::NAN);
        let solution = solver.transform(&[partial.measure()]).unwrap();
        assert_all_close(&by_rows(solution.completed(0).unwrap()), &graph.structure, 1e-6);
        assert_all_close(&by_rows(solution.completed_features(0).unwrap()), &graph.features, 1e-6);
        assert!(
            solver.transform(&[hidden(&graph, |_| true).measure()]).unwrap().value().is_finite()
        );
    });
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn completion_of_actors_beats_the_majority() {
    let data = data_folder();
    let (all, mut random) =
        (tu_graphs(&data, "IMDB-BINARY", "graph_indicator", 1000), Random::new(0));
    let (tested, known): (Vec<_>, Vec<_>) = all
        .iter()
        .map(|graph| graph.shuffled(&mut random))
        .enumerate()
        .partition(|(k, _)| k % 3 == 0);
    let [tested, known] =
        [tested, known].map(|part| part.into_iter().map(|(_, graph)| graph).collect::<Vec<_>>());
    let mut solver = fitted(
        GraphModel::srgw_dictionary().alpha(1.0).complete(true).threshold(0.5),
        Options::new(),
        &known,
    );
    let partial: Vec<_> =
        tested.iter().map(|graph| hidden(graph, |i| i < graph.len() / 5)).collect();
    let (solution, mut hits) = (solver.transform(&measures(&partial)).unwrap(), [0.0; 3]);
    for (k, (truth, given)) in tested.iter().zip(&partial).enumerate() {
        let found = by_rows(solution.completed(k).unwrap());
        let asked: Vec<_> = (0..found.len())
            .filter(|at| given.structure[*at].is_nan() && at % (truth.len() + 1) > 0)
            .collect();
        assert!(
            (0..found.len())
                .all(|at| given.structure[at].is_nan() || found[at] == truth.structure[at])
        );
        for &at in &asked {
            for (hits, guess) in hits.iter_mut().zip([found[at], 0.0, 1.0]) {
                *hits +=
                    f64::from(guess == truth.structure[at]) / (asked.len() * tested.len()) as f64;
            }
        }
    }
    assert!(hits[0] > hits[1].max(hits[2]) + 0.08, "{hits:?}");
}
