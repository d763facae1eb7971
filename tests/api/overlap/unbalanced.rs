//! The unbalanced `lowrank` and `barycenter`.

use super::*;
use kantor::{Barycenter, LowRank, Measure, Options, Sinkhorn, Solver, Status};

#[test]
fn low_rank_nears_the_unbalanced_optimum_and_the_balanced_answer() {
    let mut clouds = Clouds::random(60, 50, 2, 0);
    (clouds.points[0][0], clouds.weights[1]) = (300.0, scaled(&clouds.weights[1], 2.0));
    for (power, [source, target]) in [(2.0, [2.0, 2.0]), (1.5, [1.0, 4.0]), (2.0, [2.0, INF])] {
        let (problem, options) =
            (clouds.dense(|x, y| squared(x, y).powf(0.5 * power)), || Options::new().power(power));
        let own = &mut solver(LowRank::new().rank(50).penalties(source, target), options());
        let found = clouds.solve(own);
        let (plan, [rows, columns]) = (dense_plan(found), sums(&dense_plan(found), 50));
        let paid = source * divergence(&rows, &problem.a)
            + target.min(1.0 / f64::from(target == INF)) * divergence(&columns, &problem.b);
        assert_close(found.value(), dot(&plan, &problem.cost) + paid, 1e-8);
        let sharp =
            clouds.value(Sinkhorn::new().penalties(source, target).epsilon(1e-4), options());
        assert!(
            rows[0] < 1e-9 && (0.995..1.1).contains(&(found.value() / sharp)),
            "{} {sharp}",
            found.value()
        );
    }
    let clouds = Clouds::random(200, 150, 2, 1);
    let [got, wanted] = [1e9, INF]
        .map(|penalty| clouds.value(LowRank::new().penalties(penalty, penalty), Options::new()));
    assert_close(got, wanted, 0.01);
}

#[test]
fn masses_of_1_and_4_have_a_barycenter_of_two_and_a_quarter() {
    let measures = [&[1.0], &[4.0]].map(|mass| cloud(&[0.0], 1).weights(&mass[..]));
    let own = &mut solver(Barycenter::new().penalty(1.0).epsilon(1e-7), Options::new());
    let found = own.fit(&measures).unwrap();
    assert_eq!(found.status(), Status::Solved);
    assert_all_close(&[found.weights().unwrap()[0], found.value()], &[2.25, 0.25], 1e-5);
    let refusal = Solver::new(Barycenter::new().penalty(1.0).debiased(true), Options::new())
        .unwrap()
        .fit(&measures)
        .unwrap_err();
    assert_says(&refusal.to_string(), "debiased is set together with penalty");
}

#[test]
fn the_barycenter_is_that_of_plain_scalings() {
    for_seeds(4, |seed| {
        let (random, m, shares, [penalty, epsilon]) =
            (&mut Random::new(seed), 12, [0.5, 0.2, 0.3], [0.3 + seed as f64, 0.5]);
        let (points, weights) = (
            random.normals(2 * m, 0.0),
            [1.0, 3.0, 0.2].map(|mass| scaled(&random.weights(m), mass)),
        );
        let (cost, damping) =
            (between(&points, &points, 2, squared), penalty / (penalty + epsilon));
        let kernel = |k: usize, i: usize, j: usize| {
            weights[k][i] / m as f64 * (-cost[i * m + j] / epsilon).exp()
        };
        let (mut u, mut v, mut b) = ([[1.0; 12]; 3], [[1.0; 12]; 3], [0.0; 12]);
        for _ in 0..400 {
            u = [0, 1, 2].map(|k| {
                std::array::from_fn(|i| {
                    (weights[k][i] / total((0..m).map(|j| kernel(k, i, j) * v[k][j]))).powf(damping)
                })
            });
            let pulls: [[f64; 12]; 3] = [0, 1, 2]
                .map(|k| std::array::from_fn(|j| total((0..m).map(|i| kernel(k, i, j) * u[k][i]))));
            b = std::array::from_fn(|j| {
                total((0..3).map(|k| shares[k] * pulls[k][j].powf(1.0 - damping)))
                    .powf(1.0 / (1.0 - damping))
            });
            v = pulls.map(|pull| std::array::from_fn(|j| (b[j] / pull[j]).powf(damping)));
        }
        let value = total((0..3).map(|k| {
            let plan: Vec<f64> = (0..m * m)
                .map(|at| u[k][at / m] * kernel(k, at / m, at % m) * v[k][at % m])
                .collect();
            let ([rows, columns], prior) =
                (sums(&plan, m), between(&weights[k], &uniform(m), 1, |x, y| x[0] * y[0]));
            shares[k]
                * (dot(&plan, &cost)
                    + epsilon * divergence(&plan, &prior)
                    + penalty * (divergence(&rows, &weights[k]) + divergence(&columns, &b)))
        }));
        let options = Options::new().tolerance(1e-11).measure_weights(&shares[..]).unwrap();
        let own = &mut solver(Barycenter::new().penalty(penalty).epsilon(epsilon), options);
        let found = own
            .fit(&weights.each_ref().map(|weights| cloud(&points, 2).weights(&weights[..])))
            .unwrap();
        assert_all_close(found.weights().unwrap(), &b, 1e-9);
        assert_close(found.value(), value, 1e-9);
    });
}

#[test]
fn a_large_penalty_gives_the_balanced_barycenter() {
    let (random, points) = (&mut Random::new(5), (0..40).map(f64::from).collect::<Vec<_>>());
    let weights = [(); 3].map(|()| random.weights(40));
    let measures: [Measure<'_>; 3] =
        weights.each_ref().map(|weights| cloud(&points, 1).weights(&weights[..]));
    let [got, wanted] = [1e10, INF].map(|penalty| {
        let own = &mut solver(Barycenter::new().penalty(penalty), Options::new());
        let found = own.fit(&measures).unwrap();
        assert_eq!(found.status(), Status::Solved);
        [found.weights().unwrap(), &[found.value()]].concat()
    });
    assert_all_close(&got, &wanted, 1e-5);
}
