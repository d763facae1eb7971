//! Where the descent begins, and what it finds from there.

use super::*;
use kantor::{GromovStart, Loss, Matrix};

#[test]
fn a_relabelled_graph_gives_zero() {
    for_seeds(60, |seed| {
        let (mut random, n) = (Random::new(seed), [20, 20, 20, 20, 200][seed as usize % 5]);
        let chords = |(i, k): (usize, usize)| f64::from(i ^ k == n / 2 || i.abs_diff(k) == 3);
        let first = match seed % 6 {
            0 => Network::cycle(n),
            1 => Network::of(n, chords),
            2 => Network::random(n, true, &mut random),
            kind => Network::edges(n, kind == 3, &mut random),
        };
        let pair = Pair([first.shuffled(&mut random), first]);
        let compressed = pair.0[1].compressed();
        let sparse = pair.0[1].measure().structure(Matrix::csr(
            &compressed.0,
            &compressed.1,
            &compressed.2,
            n,
        ));
        for method in [Gromov::new(), Gromov::new().fused(0.5), Gromov::new().semi_relaxed()] {
            let mut solver = solver(method, Options::new());
            let solution = solver.solve(&pair.0[0].measure(), &sparse, None).unwrap();
            let matching = solution.matching().unwrap();
            assert_eq!((solution.value(), solution.status()), (0.0, Status::Solved));
            assert_eq!(
                Network::of(n, |(i, k)| pair.0[1].at(matching[i], matching[k])).structure,
                pair.0[0].structure
            );
        }
        let positive = Pair(pair.0.map(|side| side.mapped(|x| x + 0.5)));
        assert!(positive.solved(Gromov::new().loss(Loss::Kl)).0 < 1e-14);
    });
}

#[test]
fn a_regular_graph_without_symmetry_is_matched() {
    // Frucht's graph: every degree is 3, and no two nodes are interchangeable.
    let jumps = [7, 10, 8, 2, 5, 10, 2, 5, 10, 7, 4, 2];
    let frucht = Network::of(12, |(i, k)| {
        Network::cycle(12).at(i, k).max(((i + jumps[i]) % 12 == k).into())
    });
    assert!(frucht.structure.chunks(12).all(|row| row.iter().sum::<f64>() == 3.0));
    for_seeds(20, |seed| {
        let pair = Pair([frucht.shuffled(&mut Random::new(seed)), frucht.clone()]);
        assert_eq!(pair.solved(Gromov::new()).0, 0.0);
    });
}

#[test]
fn each_informed_start_matches_a_noisy_copy() {
    use GromovStart::{Auto, Degree, Eccentricity, Spectral};
    let mut random = Random::new(2);
    let points: Vec<f64> = random
        .units(3 * 80)
        .iter()
        .zip([1.0, 2.0, 4.0].iter().cycle())
        .map(|(x, scale)| scale * x * x)
        .collect();
    let first =
        Network::of(80, |(i, k)| squared(&points[3 * i..][..3], &points[3 * k..][..3]).sqrt());
    let pair =
        Pair([first.shuffled(&mut random).mapped(|x| x * (1.0 + 1e-4 * (50.0 * x).sin())), first]);
    for start in [Auto, Spectral, Degree, Eccentricity] {
        assert!(pair.solved(Gromov::new().start(start)).0 < 1e-7, "{start:?}");
    }
}

#[test]
fn the_default_leaves_a_stationary_product_plan() {
    let pair = Pair([Network::cycle(6), Network::cycle(12)]);
    let product = pair.sum(&uniform(72), square);
    let mut still = solver(
        Gromov::new().algorithm(GromovAlgorithm::Entropic).start(GromovStart::Product),
        Options::new(),
    );
    assert_close(pair.solve(&mut still).value(), product, 1e-9);
    for (method, _) in algorithms() {
        assert!(pair.solved(method.clone()).0 < 0.8 * product, "{method:?}");
    }
}

#[test]
fn restarts_keep_the_best_and_follow_the_seed() {
    let mut random = Random::new(0);
    let pair = Pair([15, 18].map(|n| Network::edges(n, false, &mut random)));
    let value = |restarts, seed| {
        let method = Gromov::new().start(GromovStart::Random);
        let mut solver = solver(method, Options::new().restarts(restarts).seed(seed));
        let solution = pair.solve(&mut solver);
        assert_close(solution.value(), pair.sum(&dense_plan(solution), square), 1e-12);
        solution.value()
    };
    let values: Vec<f64> = (0..20).map(|restarts| value(restarts, 1)).collect();
    assert!(values.windows(2).all(|two| two[1] <= two[0] + 1e-15) && values[19] < values[0]);
    assert!(value(0, 1) == values[0] && value(0, 2) != values[0]);
}

#[test]
fn a_given_plan_is_used_or_refused_by_name() {
    // Each turn of a ring is optimal, so the descent stays at the one that it is given.
    let pair = Pair([Network::cycle(7), Network::cycle(7)]);
    for turn in 0..7 {
        let plan = Network::of(7, |(i, j)| f64::from((i + turn) % 7 == j) / 7.0).structure;
        let single: Vec<f32> = plan.iter().map(|&mass| mass as f32).collect();
        let given =
            Gromov::new().initial_plan(kantor::faer::MatRef::from_row_major_slice(&single, 7, 7));
        assert_all_close(&pair.solved(given.unwrap()).1, &plan, 1e-15);
    }
    let refusal =
        |plan: &[f64], m| pair.refusal(Gromov::new().initial_plan(rows(plan, m)).unwrap());
    assert_says(&refusal(&[1.0; 49], 7), "initial_plan is infeasible");
    assert_says(&refusal(&uniform(42), 6), "initial_plan");
    let negative = Gromov::new().initial_plan(rows(&[0.0, -1.0], 2)).unwrap_err();
    assert_says(&negative.to_string(), "initial_plan[0, 1]");
}

#[test]
fn a_warm_start_goes_on_from_the_last_plan() {
    let pair = Pair::generic(3, 40);
    let mut solver = solver(Gromov::new(), Options::new().warm_start(true));
    let first = pair.solve(&mut solver);
    let (value, steps) = (first.value(), first.iterations());
    let second = pair.solve(&mut solver);
    assert!(second.warm_started() && second.iterations() <= 1 && steps > 1);
    assert_close(second.value(), value, 1e-8);
}
