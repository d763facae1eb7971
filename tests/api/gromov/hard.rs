//! Inputs on which a careless solver is silently wrong, and those that must be refused.

use super::*;
use kantor::{CancelToken, Loss, Matrix};

#[test]
fn a_bipartite_graph_folds_onto_one_edge() {
    let pair =
        Pair([4, 1].map(|half| Network::of(2 * half, |(i, k)| f64::from(i / half != k / half))));
    assert_eq!(pair.solved(Gromov::new().semi_relaxed()).0, 0.0);
    assert_eq!(Pair([Network::cycle(5), Network::cycle(5)]).solved(Gromov::new()).0, 0.0);
}

#[test]
fn the_value_follows_the_units_of_the_structures_and_weights() {
    for_most_seeds(8, |seed| {
        let pair = Pair::generic(seed, 12);
        for (method, _) in algorithms() {
            let value = |pair: &Pair| {
                pair.solve(&mut solver(method.clone(), Options::new().tolerance(1e-13))).value()
            };
            let wanted = value(&pair);
            for (factor, offset, mass) in [
                (1e-5, 0.0, 1.0),
                (30.0, 0.0, 1.0),
                (1e-100, 0.0, 1e20),
                (1e100, 0.0, 1e-20),
                (1.0, 1e6, 1.0),
            ] {
                let other = Pair(pair.0.each_ref().map(|side| Network {
                    weights: scaled(&side.weights, mass),
                    ..side.mapped(|x| factor * x + offset)
                }));
                assert_close(value(&other), wanted * (factor * mass).powi(2), 1e-6);
            }
        }
    });
}

#[test]
fn one_node_no_edges_and_nodes_without_weight() {
    let (one, empty, ring) = (Network::of(1, |_| 2.0), Network::of(4, |_| 0.0), Network::cycle(8));
    let half = Network { weights: vec![0.5, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0, 0.0], ..ring.clone() };
    let cases = [
        ([&one, &one], 0.0),
        ([&ring, &one], 0.25 + 0.75 * 4.0),
        ([&one, &empty], 4.0),
        ([&empty, &empty], 0.0),
        ([&ring, &empty], 0.25),
        ([&half, &empty], 0.0),
        ([&empty, &half], 0.0),
    ];
    for ((sides, wanted), (method, _)) in
        cases.into_iter().flat_map(|case| algorithms().map(|method| (case, method)))
    {
        let (value, plan) = Pair(sides.map(Network::clone)).solved(method.clone());
        assert!((value - wanted).abs() < 1e-12, "{method:?} {sides:?}: {value}");
        assert_close(plan.iter().sum(), 1.0, 1e-14);
    }
}

#[test]
fn weights_of_any_size_give_a_true_value() {
    for_seeds(40, |seed| {
        let (mut pair, mut random) = (Pair::random(seed, 10), Random::new(!seed));
        for side in &mut pair.0 {
            side.weights[1..]
                .iter_mut()
                .for_each(|w| *w *= [1.0, 1.0, 0.0, 1e-9, 1e-200][random.below(5)]);
            side.weights = normalised(side.weights.clone());
        }
        for (method, _) in algorithms() {
            let mut solver = solver(method, Options::new().max_iterations(50));
            let solution = pair.solve(&mut solver);
            assert_all_close(
                &[solution.value()],
                &[pair.sum(&dense_plan(solution), square)],
                1e-13,
            );
            assert!(solution.marginal_error().unwrap() < 1e-14);
        }
    });
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let (ring, plain) = (Network::cycle(5), Gromov::new);
    let with =
        |x: f64| Pair([ring.clone(), Network::of(3, |at| if at == (1, 2) { x } else { 1.0 })]);
    assert_says(&with(INF).refusal(plain()), "disconnected");
    assert_says(&with(f64::NAN).refusal(plain()), "target.structure[1, 2] is NaN");
    assert_says(&with(1e200).refusal(plain()), "scale it");
    assert_says(&with(-1.0).refusal(plain().loss(Loss::Kl)), "target.structure[1, 2] is -1.0");
    assert_says(&with(1.0).refusal(plain().fused(1.5)), "alpha");
    assert_says(&with(1.0).refusal(plain().sparsity(0.1)), "sparsity");
    assert_says(&with(1.0).refusal(plain().algorithm(GromovAlgorithm::MirrorDescent)), "algorithm");
    let large = Pair([Network::cycle(100), Network::cycle(101)]);
    assert_says(&large.refusal(plain().loss(Loss::Absolute)), "at most 10000");

    let (good, bare) = (ring.measure(), Measure::new().structure(rows(&ring.structure, 5)));
    let refusal = |method, target: Measure<'_>, cost: Option<Matrix<'_>>| {
        solver(method, Options::new()).solve(&good, &target, cost).unwrap_err().to_string()
    };
    assert_says(&refusal(plain(), bare.structure(rows(&[0.0; 6], 2)), None), "must be square");
    assert_says(&refusal(plain(), bare.weights(&[0.5, 0.5][..]), None), "target.weights is for 2");
    assert_says(&refusal(plain(), Measure::new(), None), "both absent");
    assert_says(&refusal(plain(), good, Some(rows(&[0.0; 25], 5).into())), "only the fused");
    assert_says(&refusal(plain().fused(0.5), bare, None), "target.features is absent");
    assert_says(
        &refusal(plain().fused(0.5), bare, Some(rows(&[INF; 25], 5).into())),
        "cannot forbid",
    );
}

#[test]
fn a_cancelled_solve_says_so_and_holds_a_true_value() {
    let pair = Pair::generic(0, 12);
    for (method, _) in algorithms() {
        let (mut solver, token) = (solver(method, Options::new()), CancelToken::new());
        solver.set_cancel(Some(token.clone()));
        token.cancel();
        let solution = pair.solve(&mut solver);
        assert_eq!(solution.status(), Status::Cancelled);
        assert_close(solution.value(), pair.sum(&dense_plan(solution), square), 1e-12);
        assert!(solution.marginal_error().unwrap() < 1e-14);
    }
}
