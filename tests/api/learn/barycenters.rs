use super::*;
use crate::gromov::real_data::tu_graphs;
use crate::real_data::data_folder;
use kantor::Hold;

#[test]
fn a_barycenter_has_its_value_and_no_entry_can_lower_it() {
    for_seeds(12, |seed| {
        let (graphs, mut random, alpha) =
            (generic(4, seed % 2 == 1, seed), Random::new(seed), [0.3, 1.0][seed as usize / 2 % 2]);
        let (shares, weights) = (random.weights(4), random.weights(5));
        let options = Options::new()
            .tolerance(1e-12)
            .measure_weights(&shares[..])
            .unwrap()
            .support_weights(&weights[..])
            .unwrap();
        let solver = fitted(GraphModel::fused_barycenter().alpha(alpha), options, &graphs);
        let (solution, centre) = (solver.solution().unwrap(), atom(&solver, 0));
        let plans: Vec<_> = (0..4).map(|k| by_rows(solution.plan_of(k).unwrap())).collect();
        let value = |centre: &Network| {
            (0..4).map(|k| shares[k] * objective(&graphs[k], centre, &plans[k], alpha)).sum::<f64>()
        };
        assert_close(solution.value(), value(&centre), 1e-10);
        for (graph, plan) in graphs.iter().zip(&plans) {
            assert!(Dense::new(&graph.weights, &weights, plan).marginal_error(plan) < 1e-12);
        }
        for step in [-1e-4, 1e-4].repeat(20) {
            let mut moved = centre.clone();
            moved.structure[random.below(25)] += step;
            moved.features[random.below(5)] += step;
            assert!(value(&moved) >= value(&centre) - 1e-13);
        }
        assert!(
            solution
                .loss_history()
                .unwrap()
                .is_sorted_by(|before, after| after <= &(before + 1e-14))
        );
    });
}

#[test]
fn scaled_copies_average_to_their_mean() {
    for_seeds(1, |seed| {
        let mut random = Random::new(seed);
        let graph = Network { weights: uniform(7), ..Network::random(7, true, &mut random) };
        let copies = [1.0, 3.0].map(|factor| graph.mapped(|x| factor * x).shuffled(&mut random));
        let solver = fitted(
            GraphModel::fused_barycenter(),
            Options::new().measure_weights(&[3.0, 1.0][..]).unwrap(),
            &copies,
        );
        assert!(gw(&atom(&solver, 0), &graph.mapped(|x| 1.5 * x)) < 1e-20);
    });
}

#[test]
fn a_held_part_stays_and_the_other_is_found() {
    for_seeds(1, |seed| {
        let mut random = Random::new(seed);
        let graph = Network { weights: uniform(6), ..Network::random(6, false, &mut random) };
        let copies = [(); 3].map(|()| graph.shuffled(&mut random));
        let fused = GraphModel::fused_barycenter;
        for method in [
            fused().initial_structure(rows(&graph.structure, 6)).unwrap().hold(Hold::Structure),
            fused().initial_features(rows(&graph.features, 2)).unwrap().hold(Hold::Features),
        ] {
            let found = atom(&fitted(method.clone(), Options::new(), &copies), 0);
            assert_all_close(&found.structure, &graph.structure, 1e-14);
            assert_all_close(&found.features, &graph.features, 1e-14);
            let other = atom(&fitted(method, Options::new(), &generic(3, false, seed)), 0);
            assert!((other.structure == graph.structure) != (other.features == graph.features));
        }
    });
}

#[test]
fn two_small_graphs_meet_halfway_along_their_best_matching() {
    let graphs = ["01 03 12 13 23 24", "01 02 04 12 13 14 34"].map(|edges| {
        Network::of(5, |(i, k)| f64::from(edges.contains(&format!("{}{}", i.min(k), i.max(k)))))
    });
    assert_close(
        fitted(GraphModel::barycenter(), sized(5), &graphs).solution().unwrap().value(),
        0.02,
        1e-9,
    );
}

#[test]
fn weights_are_sorted_resampled_and_averaged() {
    let graphs = [vec![0.25, 0.75], vec![0.1, 0.4, 0.2, 0.3]]
        .map(|weights| Network { weights: weights.clone(), ..Network::cycle(weights.len()) });
    let solver = fitted(GraphModel::barycenter().resample_weights(true), sized(2), &graphs);
    assert_all_close(&atom(&solver, 0).weights, &[0.725, 0.275], 1e-15);
}

#[test]
fn the_iteration_limit_is_reported() {
    let mut solver = solver(GraphModel::barycenter(), Options::new().max_iterations(1));
    let solution = solver.fit(&measures(&generic(9, false, 0))).unwrap();
    assert_eq!((solution.status(), solution.iterations()), (Status::IterationLimit, 1));
}

#[test]
fn compression_finds_blocks_of_unequal_sizes() {
    for_seeds(1, |seed| {
        let block = |i: usize| usize::from(i >= 60) + usize::from(i >= 150);
        let chances = [[0.8, 0.1, 0.4], [0.1, 0.2, 0.7], [0.4, 0.7, 0.3]];
        let graph = drawn(300, &mut Random::new(seed), |i, k| chances[block(i)][block(k)]);
        let (starts, columns, values) = graph.compressed();
        for structure in
            [rows(&graph.structure, 300).into(), Matrix::csr(&starts, &columns, &values, 300)]
        {
            let mut solver = solver(GraphModel::compression(), sized(3));
            let labels = solver
                .fit(&[Measure::new().structure(structure)])
                .unwrap()
                .labels()
                .unwrap()
                .to_vec();
            assert_same_groups(&labels, block);
            let (found, nodes) = (atom(&solver, 0), [0, 60, 150].map(|i| labels[i]));
            assert_all_close(&nodes.map(|j| found.weights[j]), &[0.2, 0.3, 0.5], 1e-12);
            assert_all_close(
                nodes.map(|j| nodes.map(|l| found.at(j, l))).as_flattened(),
                chances.as_flattened(),
                0.04,
            );
        }
    });
}

#[test]
fn kmeans_tells_block_models_apart_and_labels_new_ones() {
    for_seeds(1, |seed| {
        let mut random = Random::new(seed);
        let graphs: Vec<_> = (0..36)
            .map(|k| block_model(24 + 6 * random.below(3), 1 + k % 3, &mut random))
            .collect();
        let mut solver = fitted(
            GraphModel::kmeans().clusters(3).alpha(1.0),
            sized(6).restarts(2),
            &graphs[..24],
        );
        let mut labels = solver.solution().unwrap().labels().unwrap().to_vec();
        labels.extend(solver.transform(&measures(&graphs[24..])).unwrap().labels().unwrap());
        assert_same_groups(&labels, |k| k % 3);
    });
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn a_barycenter_of_molecules_is_as_good_as_that_of_pot() {
    let data = data_folder();
    let solver = fitted(
        GraphModel::fused_barycenter(),
        sized(35),
        &tu_graphs(&data, "BZR", "node_attributes", 50),
    );
    // POT's mean over five seeds is 0.371.
    assert!((0.3..0.38).contains(&solver.solution().unwrap().value()));
}
