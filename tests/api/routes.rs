//! Dense, matrix-free and separable Sinkhorn are three routes to one answer.

use crate::support::*;
use kantor::faer::Mat;
use kantor::{Emd, Error, Matrix, Measure, Metric, Options, Sinkhorn, Status};

fn matrix_free() -> Options {
    Options::new().memory_limit(0.0)
}

fn variants(epsilon: f64) -> [Sinkhorn; 4] {
    let plain = Sinkhorn::new().epsilon(epsilon);
    [
        plain.clone().penalties(2.0, 0.5),
        plain.clone().penalties(INF, 3.0),
        plain.clone().mass(0.6),
        plain,
    ]
}

#[test]
fn matrix_free_is_certified_on_awkward_clouds() {
    for_seeds(60, |seed| {
        let clouds =
            Clouds::awkward(seed, if seed % 10 == 0 { 300 } else { 40 }, 1 + seed as usize % 4);
        let (power, epsilon) =
            ([2.0, 2.0, 1.0][seed as usize % 3], [1.0, 0.05, 2e-3, 1e-4][seed as usize / 3 % 4]);
        let mut solver = solver(Sinkhorn::new().epsilon(epsilon), matrix_free().power(power));
        let problem = clouds.dense(|x, y| squared(x, y).powf(0.5 * power));
        let mut answer = Answer::from(clouds.solve(&mut solver));
        // The entries are computed anew, and a cost's last bit is 1e-11 of the least epsilon.
        assert!((problem.marginal_error(&answer.plan) - answer.marginal_error).abs() < 1e-10);
        assert_close(
            answer.transport_cost + epsilon,
            problem.price(&answer.plan, |c| c) + epsilon,
            1e-10,
        );
        (answer.marginal_error, answer.transport_cost) =
            (problem.marginal_error(&answer.plan), problem.price(&answer.plan, |c| c));
        problem.certify_entropic(&answer, 1.1e-9, 1e-8);
    });
}

#[test]
fn matrix_free_gives_the_dense_plan_products_and_gradients() {
    let clouds = Clouds::random(290, 333, 3, 1);
    for (method, metric) in variants(0.1)
        .into_iter()
        .zip([Metric::Euclidean, Metric::Cosine].into_iter().cycle())
        .chain([(Sinkhorn::new(), Metric::Euclidean)])
    {
        let [dense, free] = [Options::new(), matrix_free().threads(2)].map(|options| {
            let mut solver = solver(method.clone(), options.metric(metric));
            let solution = clouds.solve(&mut solver);
            let (mut image, mut back) = (Mat::zeros(290, 3), Mat::zeros(333, 3));
            solution.plan().unwrap().apply(rows(&clouds.points[1], 3), image.as_mut()).unwrap();
            solution
                .plan()
                .unwrap()
                .apply_transpose(rows(&clouds.points[0], 3), back.as_mut())
                .unwrap();
            let products = image
                .col_iter()
                .chain(back.col_iter())
                .flat_map(|column| column.iter().copied())
                .collect();
            let scalars = vec![solution.value(), solution.transport_cost().unwrap()];
            [
                scalars,
                dense_plan(solution),
                products,
                entries(solution.source_gradient()),
                entries(solution.target_gradient()),
            ]
            .concat()
        });
        assert_all_close(&free, &dense, 2e-8);
    }
}

#[test]
fn sweeps_in_single_leave_no_trace_wherever_the_clouds_lie() {
    for_seeds(12, |seed| {
        let mut clouds = Clouds::random(411, 377, 1 + seed as usize % 5, seed);
        clouds.weights[seed as usize % 2][7] = 0.0;
        clouds.weights = clouds.weights.map(normalised);
        match seed % 4 {
            0 => clouds.points.iter_mut().flatten().for_each(|x| *x += 1e4),
            1 => clouds.points[1].iter_mut().for_each(|x| *x += 30.0),
            2 => clouds.points[0][0] = [40.0, 4000.0][seed as usize / 4 % 2],
            _ => {}
        }
        let (problem, tolerance) = (clouds.dense(squared), [1e-3, 1e-5, 1e-8][seed as usize % 3]);
        let [one, two] = [1, 2].map(|threads| {
            let options = matrix_free().tolerance(tolerance).threads(threads);
            Answer::from(clouds.solve(&mut solver(Sinkhorn::new().epsilon(0.2), options)))
        });
        let error = problem.marginal_error(&one.plan);
        assert!(error <= tolerance && (error - one.marginal_error).abs() < 1e-10 && one == two);
        assert_close(one.transport_cost, problem.price(&one.plan, |c| c), 1e-7);
    });
}

#[test]
fn a_callback_past_the_limit_keeps_its_potentials_and_has_no_plan() {
    let problem =
        Dense::clouds(200, 230, 2, 2).with_cost(|i, j, c| if (i + j) % 7 == 0 { INF } else { c });
    let entry = |i: usize, j: usize| problem.cost[i * 230 + j];
    let (dense, none, cost) = (
        problem.solve(Sinkhorn::new()).unwrap(),
        Measure::new(),
        Some(Matrix::callback(200, 230, &entry)),
    );
    let mut free = solver(Sinkhorn::new(), Options::new().memory_limit(8.0 * 200.0 * 230.0 - 1.0));
    let solution = free.solve(&none, &none, cost).unwrap();
    assert!(solution.status() == Status::Solved && solution.plan().is_none());
    assert_all_close(solution.source_potential().unwrap(), &dense.f, 1e-7);
    assert_close(solution.transport_cost().unwrap(), dense.transport_cost, 1e-8);
    let exact = solver(Emd::new(), matrix_free()).solve(&none, &none, cost).unwrap().value();
    assert_close(exact, problem.exact().value, 1e-13);
}

#[test]
fn grids_by_axes_agree_with_their_points() {
    for_seeds(12, |seed| {
        let counts: [&[usize]; 2] =
            [[&[9, 14][..], &[12, 7]], [&[5, 4, 6], &[3, 7, 4]]][seed as usize % 2];
        let (d, mut random, origin, spacing) =
            (counts[0].len(), Random::new(seed), [0.3, -1.0, 2.0], [0.7, 1.5, -1.0]);
        let weights = counts.map(|counts| {
            normalised(
                random.units(counts.iter().product()).iter().map(|x| (x - 0.4).max(0.0)).collect(),
            )
        });
        let grids = [
            Matrix::grid(counts[0], None, None),
            Matrix::grid(counts[1], Some(&origin[..d]), Some(&spacing[..d])),
        ];
        let [source, target] =
            [0, 1].map(|side| Measure::new().points(grids[side]).weights(&weights[side][..]));
        let (metric, power) =
            [(Metric::Euclidean, 2.0), (Metric::Manhattan, 1.0)][seed as usize / 2 % 2];
        for method in
            variants([3.0, 0.3, 0.03][seed as usize % 3]).into_iter().chain([Sinkhorn::new()])
        {
            let [dense, by_axes] = [Options::new(), matrix_free()].map(|options| {
                let mut solver = solver(method.clone(), options.metric(metric).power(power));
                let solution = solver.solve(&source, &target, None).unwrap();
                let (answer, plan, (n, m)) = (
                    Answer::from(solution),
                    solution.plan().unwrap(),
                    solution.plan().unwrap().shape(),
                );
                let (x, mut image, mut back) =
                    (Random::new(0).normals(2 * n.max(m), 0.0), Mat::zeros(n, 2), Mat::zeros(m, 2));
                plan.apply(rows(&x[..2 * m], 2), image.as_mut()).unwrap();
                plan.apply_transpose(rows(&x[..2 * n], 2), back.as_mut()).unwrap();
                assert!((image - rows(&answer.plan, m) * rows(&x[..2 * m], 2)).norm_max() < 1e-12);
                assert!(
                    (back - rows(&answer.plan, m).transpose() * rows(&x[..2 * n], 2)).norm_max()
                        < 1e-12
                );
                answer
            });
            assert_eq!((dense.status, by_axes.status), (Status::Solved, Status::Solved));
            assert_close(by_axes.epsilon.unwrap(), dense.epsilon.unwrap(), 1e-13);
            assert_close(by_axes.value, dense.value, 1e-8);
            assert_close(by_axes.transport_cost, dense.transport_cost, 1e-7);
            assert_all_close(&by_axes.plan, &dense.plan, 1e-8);
        }
    });
}

#[test]
fn a_large_image_moves_by_its_shift_and_refuses_a_dense_plan() {
    let (counts, origin) = ([600, 500], [3.0, -4.0]);
    let blob: Vec<f64> = (0..300_000)
        .map(|at| {
            (-squared(&[(at / 500) as f64, (at % 500) as f64], &[280.0, 260.0]) / 9000.0).exp()
        })
        .collect();
    let image =
        |origin| Measure::new().weights(&blob[..]).points(Matrix::grid(&counts, origin, None));
    let mut solver = solver(
        Sinkhorn::new().epsilon(4000.0),
        Options::new().normalize(true).threads(2).tolerance(1e-7),
    );
    assert!(solver.workspace_bytes(&image(None), &image(None), None).unwrap() < 2_300_000_000);
    // The Manhattan distance is never truncated, so its workspace is that of the axes alone.
    let by_axes = crate::support::solver(
        Sinkhorn::new(),
        Options::new().metric(Metric::Manhattan).power(1.0).threads(2),
    );
    assert!(by_axes.workspace_bytes(&image(None), &image(None), None).unwrap() < 300_000_000);
    let own = solver.solve(&image(None), &image(None), None).unwrap().value();
    let solution = solver.solve(&image(None), &image(Some(&origin[..])), None).unwrap();
    assert_close(solution.value() - own, 25.0, 1e-8);
    let mut columns = Mat::zeros(300_000, 1);
    solution.plan().unwrap().apply_transpose(&vec![1.0; 300_000][..], columns.as_mut()).unwrap();
    assert!((columns - rows(&normalised(blob.clone()), 1)).norm_l1() < 1.01e-7);
    let refusal = solution.plan().unwrap().write_to(Mat::zeros(1, 1).as_mut()).unwrap_err();
    assert!(matches!(refusal, Error::OutOfMemory { .. }));
    assert_says(&refusal.to_string(), "operator");
}

#[test]
fn a_hundred_thousand_points_take_under_110_megabytes_unless_they_may_be_truncated() {
    let cloud = Measure::new().points(Matrix::shape(100_000, 3));
    for (metric, most) in [(Metric::Manhattan, 110_000_000), (Metric::Euclidean, 800_000_000)] {
        let options = Options::new().metric(metric).memory_limit(1e9).threads(2);
        let bytes = solver(Sinkhorn::new(), options).workspace_bytes(&cloud, &cloud, None).unwrap();
        assert!(bytes < most, "{bytes}");
    }
}

#[test]
fn a_vanishing_epsilon_keeps_the_plan_and_its_cost() {
    let (a, mut b) = (Random::new(0).weights(576), vec![0.0; 576]);
    b[375] = 1.0;
    let wanted: f64 = (0..576)
        .map(|at| a[at] * squared(&[(at / 24) as f64, (at % 24) as f64], &[15.1, 15.3]))
        .sum();
    let [source, target] = [(&a, None), (&b, Some(&[0.1, 0.3][..]))].map(|(weights, origin)| {
        Measure::new().points(Matrix::grid(&[24, 24], origin, None)).weights(&weights[..])
    });
    for epsilon in [1e-3, 1e-10, 1e-16, 1e-100] {
        let (mut solver, mut sums) =
            (solver(Sinkhorn::new().epsilon(epsilon), Options::new()), Mat::zeros(576, 1));
        let solution = solver.solve(&source, &target, None).unwrap();
        solution.plan().unwrap().apply(&[1.0; 576][..], sums.as_mut()).unwrap();
        assert_close(solution.transport_cost().unwrap(), wanted, 1e-9);
        assert!((sums - rows(&a, 1)).norm_l1() < 1e-9);
    }
}
