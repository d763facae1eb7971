//! `emd` with prices, and the bottleneck distance, against the padded assignment problem.

use crate::gradients;
use crate::support::*;
use kantor::{Emd, Error, Matrix, Measure, Metric, Options, Solution, Solver, Status};

fn priced(source: &[f64], target: &[f64]) -> Emd {
    Emd::new().source_price(source).unwrap().target_price(target).unwrap()
}

/// The square cost in which each point may also go to a copy of its own.
fn padded(cost: &[f64], [p, q]: [&[f64]; 2]) -> Vec<f64> {
    let (n, m) = (p.len(), q.len());
    let entry = |i: usize, j: usize| match (i < n, j < m) {
        (true, true) => cost[i * m + j],
        (true, false) => p[i],
        (false, true) => q[j],
        _ => 0.0,
    };
    (0..(n + m) * (n + m)).map(|k| entry(k / (n + m), k % (n + m))).collect()
}

/// The least, over all permutations, of the costs folded by `join`.
fn best_assignment(cost: &[f64], join: fn(f64, f64) -> f64) -> f64 {
    let len = cost.len().isqrt();
    let mut best = vec![0.0; 1 << len];
    for set in 1..best.len() {
        let (i, taken) = (set.count_ones() as usize - 1, (0..len).filter(|j| set >> j & 1 == 1));
        best[set] = taken.map(|j| join(best[set ^ 1 << j], cost[i * len + j])).fold(INF, f64::min);
    }
    best[best.len() - 1]
}

/// The potentials are feasible, and worth as much as the plan.
#[track_caller]
fn certify(found: Solution<'_>, problem: &Dense, [p, q]: [&[f64]; 2]) {
    let (answer, m) = (Answer::from(found), q.len());
    let ((rows, columns), moved) =
        (problem.sums(&answer.plan), problem.price(&answer.plan, |cost| cost));
    let mut value = moved;
    for (sums, weights, prices, potential) in
        [(rows, &problem.a, p, &answer.f), (columns, &problem.b, q, &answer.g)]
    {
        assert!(
            (0..sums.len())
                .all(|k| sums[k] <= weights[k] + 1e-13 && potential[k] <= prices[k] + 1e-12)
        );
        value += total(
            (0..sums.len())
                .filter(|&k| prices[k] < INF)
                .map(|k| (weights[k] - sums[k]) * prices[k]),
        );
    }
    assert!(
        problem
            .cost
            .iter()
            .enumerate()
            .all(|(k, cost)| answer.f[k / m] + answer.g[k % m] <= cost + 1e-12)
    );
    assert_eq!(answer.status, Status::Solved);
    let lower = dot(&answer.f, &problem.a) + dot(&answer.g, &problem.b);
    assert_all_close(
        &[answer.value, lower, answer.transport_cost, found.mass().unwrap()],
        &[value, value, moved, total(&answer.plan)],
        1e-11,
    );
}

#[test]
fn diagrams_of_any_size_get_the_best_assignment() {
    for_seeds(60, |seed| {
        let random = &mut Random::new(seed);
        let [n, m] = [random.below(6), random.below(6)];
        let ([x, y], [p, q], ones) = (
            [n, m].map(|len| random.units(2 * len)),
            [n, m].map(|len| scaled(&random.units(len), 0.5)),
            [1.0; 6],
        );
        let [source, target] = [(&x, &p), (&y, &q)].map(|(points, prices)| {
            cloud(points, 2).weights(&ones[..prices.len()]).prices(&prices[..])
        });
        let cost = padded(
            &between(&x, &y, 2, |x, y| (x[0] - y[0]).abs().max((x[1] - y[1]).abs())),
            [&p, &q],
        );
        for (power, join) in [(1.0, std::ops::Add::add as fn(f64, f64) -> f64), (INF, f64::max)] {
            let own =
                &mut solver(Emd::new(), Options::new().metric(Metric::Chebyshev).power(power));
            let wanted = best_assignment(&cost, join);
            assert_close(
                own.solve(&source, &target, None).unwrap().distance().unwrap(),
                wanted,
                1e-14,
            );
            let all = own.pairwise(&[source, target], None).unwrap();
            assert_all_close(all.values(), &[0.0, wanted, wanted, 0.0], 1e-14);
        }
    });
}

#[test]
fn weighted_problems_are_certified_on_every_route_and_warm() {
    for (n, m, price, route) in [
        (9, 14, 0.4, "network simplex"),
        (150, 90, 9.0, "network simplex"),
        (150, 90, 0.1, "network simplex on the useful pairs"),
        (1600, 1400, 0.004, "network simplex on the useful pairs"),
    ] {
        let (mut clouds, random) = (Clouds::random(n, m, 2, 1), &mut Random::new(2));
        clouds.weights[1] = scaled(&clouds.weights[1], 1.7);
        clouds.weights[0][3] = 0.0;
        let (mut p, q) = (scaled(&random.units(n), price), vec![price; m]);
        p[5] = INF;
        let own = &mut solver(priced(&p, &q[..1]), Options::new().warm_start(true));
        for _ in 0..2 {
            certify(clouds.solve(own), &clouds.dense(squared), [&p, &q]);
            assert_eq!(own.report().unwrap().route(), Some(route));
            clouds = clouds.mapped(|point| vec![point[0] + 0.01 * point[1], point[1]]);
        }
        let problem =
            clouds.dense(squared).with_cost(|i, j, cost| if (i + j) % 3 == 0 { INF } else { cost });
        let dense = problem.solve_on(own).unwrap().value;
        certify(own.solution().unwrap(), &problem, [&p, &q]);
        assert_close(problem.solve_sparse(own).unwrap().value, dense, 1e-12);
    }
}

#[test]
fn a_high_price_gives_the_balanced_answer_and_no_price_forbids_leaving() {
    let (clouds, options) = (Clouds::random(20, 30, 2, 3), Options::new);
    assert_close(
        clouds.value(priced(&[1e3], &[1e3]), options()),
        clouds.value(Emd::new(), options()),
        1e-11,
    );
    let heavier =
        Clouds { weights: [clouds.weights[0].clone(), scaled(&clouds.weights[1], 2.0)], ..clouds };
    let free = || Emd::new().target_price(&[0.0][..]).unwrap();
    assert_close(
        heavier.value(free(), options()),
        heavier.value(Emd::new().mass(1.0), options()),
        1e-12,
    );
    assert_says(
        &heavier.refusal(Emd::new().source_price(&[1.0][..]).unwrap(), options()),
        "give both measures prices",
    );
}

#[test]
fn gradients_follow_the_value() {
    let clouds = Clouds::random(7, 9, 2, 4);
    gradients::check(priced(&[0.4], &[0.7]), Options::new(), &clouds, 1e-6);
    gradients::check(Emd::new(), Options::new().power(INF), &clouds, 1e-6);
}

#[test]
fn the_bottleneck_is_that_of_sorted_points_and_of_any_form_of_cost() {
    for_seeds(20, |seed| {
        let (clouds, widest) = (Clouds::awkward(seed, 40, 1), || Options::new().power(INF));
        let wanted = clouds.value(kantor::Wasserstein1d::new(), widest());
        let (problem, own) = (clouds.by_gaps(1.0), &mut solver(Emd::new(), widest()));
        let plan = dense_plan(clouds.solve(own));
        assert_close(own.solution().unwrap().value(), wanted, 1e-14);
        assert!(
            problem.marginal_error(&plan) < 1e-12
                && plan
                    .iter()
                    .zip(&problem.cost)
                    .all(|(mass, cost)| *mass == 0.0 || *cost <= wanted)
        );
        let (n, m) = (problem.a.len(), problem.b.len());
        let (starts, columns): (Vec<_>, Vec<_>) =
            ((0..=n).map(|i| i * m).collect(), (0..n * m).map(|k| k % m).collect());
        for cost in [problem.view(), Matrix::csr(&starts, &columns, &problem.cost, m)] {
            let [source, target] =
                [&problem.a, &problem.b].map(|weights| Measure::new().weights(&weights[..]));
            assert_close(own.solve(&source, &target, Some(cost)).unwrap().value(), wanted, 1e-14);
        }
    });
    let stray = Clouds::uniform(&[0.0, 1.0, 2.0, 50.0], &[0.1, 1.2, 2.3, -70.0], 1);
    assert_close(stray.value(Emd::new().mass(0.5), Options::new().power(INF)), 0.2, 1e-14);
}

#[test]
fn bad_prices_are_named() {
    for bad in [-1.0, f64::NAN] {
        assert_says(
            &Emd::new().source_price(&[1.0, bad][..]).unwrap_err().to_string(),
            &format!("source_price[1] is {bad:?}"),
        );
    }
    let (clouds, options) = (Clouds::random(4, 5, 2, 5), Options::new);
    assert_says(
        &clouds.refusal(priced(&[1.0], &[1.0; 4]), options()),
        "target_price has 4 entries, but the target has 5 points",
    );
    assert_says(
        &clouds.refusal(priced(&[1.0], &[1.0]).mass(0.5), options()),
        "mass is set together with prices",
    );
    let own = &mut Solver::new(Emd::new(), options()).unwrap();
    let refusal =
        own.solve(&clouds.side(0).prices(&[-2.0][..]), &clouds.side(1), None).unwrap_err();
    assert!(
        matches!(&refusal, Error::Input(message) if message.contains("source.prices[0] is -2.0"))
    );
}
