use crate::support::*;
use kantor::{Matrix, Measure, Options, Sinkhorn, SparSink, Status};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[test]
fn the_bias_falls_as_the_samples_grow_and_ends_at_sinkhorn() {
    for (clouds, penalty) in
        [(Clouds::random(400, 500, 5, 0), INF), (Clouds::random(500, 400, 5, 1), 10.0)]
    {
        let exact =
            clouds.value(Sinkhorn::new().epsilon(3.0).penalties(penalty, penalty), Options::new());
        let method = SparSink::new().epsilon(3.0).penalties(penalty, penalty);
        let error = |method: SparSink| {
            let mut solver = solver(method, Options::new());
            let found = solver.solve(&clouds.side(0), &clouds.side(1), None).unwrap();
            let error = (found.value() / exact - 1.0).abs();
            assert!(found.status() == Status::Stalled || error <= 0.02, "{error}");
            error
        };
        let errors = [3000, 48_000].map(|samples| error(method.clone().samples(samples)));
        assert!(errors[1] < errors[0].min(0.01), "{errors:?}");
        assert!(error(method.clone().samples(12_000).refine(true)) < 0.01);
        assert!(error(method.samples(200_000)) < 1e-11);
    }
}

#[test]
fn a_solved_estimate_is_within_two_percent_and_within_its_own_error() {
    for_seeds(12, |seed| {
        let clouds = Clouds::random(500, 420, [2, 5, 20][seed as usize % 3], seed);
        let relative = [0.05, 0.01][seed as usize / 3 % 2];
        let exact = clouds.value(Sinkhorn::new().relative_epsilon(relative), Options::new());
        let mut solver =
            solver(SparSink::new().relative_epsilon(relative), Options::new().seed(seed));
        let found = clouds.solve(&mut solver);
        assert_close(found.value(), exact, 0.02);
        assert!(
            (found.value() - exact).abs() <= 2.0 * found.estimated_error().unwrap() + 2e-3 * exact
        );
    });
}

#[test]
fn the_sampled_kernel_has_the_whole_one_as_its_mean() {
    // At a constant cost, T_ij / (a_i b_j exp((f_i + g_j) / epsilon)) is the entry's weight in the sample.
    let mut problem = Dense::random(12, 30, 0).with_cost(|_, _, _| 0.0);
    (problem.a, problem.b) =
        (Random::new(1).weights(12), normalised((1..=30).map(|j| f64::from(j).powi(2)).collect()));
    for refine in [false, true] {
        let mut mean = vec![0.0; 360];
        for seed in 0..1500 {
            let answer = problem
                .solve_on(&mut solver(
                    SparSink::new().epsilon(1.0).samples(140).refine(refine),
                    Options::new().seed(seed),
                ))
                .unwrap();
            for (k, mean) in mean.iter_mut().enumerate() {
                *mean += answer.plan[k]
                    / (problem.a[k / 30]
                        * problem.b[k % 30]
                        * (answer.f[k / 30] + answer.g[k % 30]).exp())
                    / 1500.0;
            }
        }
        // The lightest columns are drawn too seldom to tell.
        let heavy: Vec<f64> = (0..360).filter(|k| k % 30 > 9).map(|k| mean[k]).collect();
        assert_all_close(&heavy, &[1.0; 240], 0.3);
        assert_close(heavy.iter().sum(), 240.0, 0.01);
    }
}

#[test]
fn the_least_sample_is_repaired_and_loses_no_mass() {
    for_seeds(400, |seed| {
        let problem = Dense::awkward(seed, 40);
        let problem = problem
            .with_cost(|i, j, c| if c.abs() < 1e299 { ((i * 5 + j * 3) % 7) as f64 } else { INF });
        let method = SparSink::new()
            .samples((problem.a.len() + problem.b.len()) as u64)
            .refine(seed % 2 == 0);
        let answer = problem.solve_on(&mut solver(method, Options::new().seed(seed))).unwrap();
        // Such a sample may be a tree, on which the plan is forced and scaling can stall.
        let error = problem.marginal_error(&answer.plan);
        assert!(answer.value.is_finite() && (error - answer.marginal_error).abs() < 1e-12);
        assert!(error <= if answer.status == Status::Solved { 1.001e-6 } else { 1e-3 }, "{error}");
        assert_close(answer.transport_cost + 1.0, problem.price(&answer.plan, |c| c) + 1.0, 1e-11);
    });
}

#[test]
fn only_the_sample_and_the_rows_that_check_it_are_asked_for() {
    let (asked, none) = (AtomicUsize::new(0), Measure::new());
    let cost = |i: usize, j: usize| (asked.fetch_add(1, Relaxed), ((i * j) % 11 + 100) as f64).1;
    let mut solver = solver(SparSink::new().epsilon(20.0).samples(100_000), Options::new());
    let entries = solver
        .solve(&none, &none, Some(Matrix::callback(5000, 5000, &cost)))
        .unwrap()
        .plan()
        .unwrap()
        .nonzeros();
    let beyond = asked.load(Relaxed) - entries;
    assert!(
        beyond <= 256 * 5000 + 1000 && (99_000..=110_000).contains(&entries),
        "{beyond}, {entries}"
    );
}

#[test]
fn too_few_samples_are_refused_with_the_range() {
    assert_says(
        &Clouds::random(30, 40, 2, 0).refusal(SparSink::new().samples(69), Options::new()),
        "from 70 to 1200",
    );
    assert_says(
        &Dense::random(3, 3, 0)
            .solve_sparse(&mut solver(SparSink::new(), Options::new()))
            .unwrap_err()
            .to_string(),
        "sinkhorn takes a sparse cost",
    );
}

#[test]
fn gradients_agree_with_differences_on_a_whole_sample() {
    crate::gradients::check(
        SparSink::new().epsilon(0.5),
        Options::new(),
        &Clouds::random(11, 19, 2, 0),
        1e-5,
    );
}
