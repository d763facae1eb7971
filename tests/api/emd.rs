use crate::support::*;
use kantor::{Emd, Error, Options, Status};

fn best_assignment(cost: &[f64], n: usize, row: usize, taken: u32) -> f64 {
    let free = (0..n).filter(|j| taken & 1 << j == 0);
    free.map(|j| cost[row * n + j] + best_assignment(cost, n, row + 1, taken | 1 << j))
        .reduce(f64::min)
        .unwrap_or(0.0)
}

#[test]
fn small_problems_match_brute_force() {
    // Integer weights make an assignment among the units of mass.
    for_seeds(300, |seed| {
        let mut random = Random::new(seed);
        let (n, m, units) = (1 + random.below(5), 1 + random.below(5), 1 + random.below(7));
        let mut owners = |len| (0..units).map(|_| random.below(len)).collect::<Vec<_>>();
        let (sources, targets) = (owners(n), owners(m));
        let counts = |owners: &[usize], len| {
            (0..len).map(|i| owners.iter().filter(|&&o| o == i).count() as f64).collect()
        };
        let cost: Vec<f64> = random
            .units(n * m)
            .iter()
            .map(|&u| if u < 0.15 { INF } else { (u * 9.0).floor() - 3.0 })
            .collect();
        let expanded: Vec<f64> =
            (0..units * units).map(|k| cost[sources[k / units] * m + targets[k % units]]).collect();
        let problem = Dense { a: counts(&sources, n), b: counts(&targets, m), cost };
        match best_assignment(&expanded, units, 0, 0) {
            INF => assert!(matches!(problem.solve(Emd::new()), Err(Error::Infeasible(_)))),
            best => assert_eq!(problem.exact().value, best),
        }
    });
}

fn certify_awkward(seed: u64, largest: usize) {
    let problem = Dense::awkward(seed, largest);
    problem.exact();
    problem.certify_exact(&problem.solve_sparse(&mut solver(Emd::new(), Options::new())).unwrap());
}

#[test]
fn awkward_small_problems_are_certified() {
    for_seeds(1500, |seed| certify_awkward(seed, 24));
}

#[test]
fn awkward_shortlisted_problems_are_certified() {
    for_seeds(150, |seed| certify_awkward(seed, 250));
}

// In these, weights span 40 orders of magnitude, and huge finite costs mask some pairs.
#[test]
fn the_rounding_of_weights_on_a_masked_pair_leaves_no_huge_potentials() {
    [6742, 9409, 34985, 40493, 44732].into_iter().for_each(|seed| certify_awkward(seed, 24));
}

#[test]
fn huge_potentials_do_not_excuse_a_gap() {
    for seed in [18054, 84760] {
        let problem = Dense::awkward(seed, 24);
        let answer = problem.solve(Emd::new()).unwrap();
        let is_proven = answer.gap.abs() <= 1e-9 * problem.price(&answer.plan, f64::abs);
        assert_eq!(answer.status, if is_proven { Status::Solved } else { Status::Stalled });
        // With those pairs forbidden, the same value is proven.
        let mask = problem.cost.iter().copied().fold(0.0, f64::max);
        let forbidden = problem.with_cost(|_, _, c| if c == mask { INF } else { c });
        assert_close(answer.value, forbidden.exact().value, 1e-10);
    }
}

#[test]
fn the_value_survives_transposing_permuting_and_shifting() {
    for_seeds(10, |seed| {
        let (mut problem, mut random) = (Dense::clouds(90, 130, 2, seed), Random::new(seed));
        (problem.a, problem.b) = (random.weights(90), random.weights(130));
        let value = problem.exact().value;
        assert_close(problem.transposed().exact().value, value, 1e-13);
        let mut reversed = problem.with_cost(|i, j, _| problem.cost[(89 - i) * 130 + j]);
        reversed.a.reverse();
        assert_close(reversed.exact().value, value, 1e-13);
        let shifts = random.units(90);
        let shifted = problem.with_cost(|i, _, c| c + shifts[i] - 7.0);
        assert_close(shifted.exact().value, value + dot(&problem.a, &shifts) - 7.0, 1e-13);
    });
}

const SIZES: [usize; 2] = [20, 150];

#[test]
fn the_value_scales_with_the_mass() {
    for n in SIZES {
        let mut random = Random::new(1);
        let problem =
            Dense { a: random.weights(n), b: random.weights(n), ..Dense::random(n, n, 1) };
        let value = problem.exact().value;
        for mass in [1e8, 1e-8, 1e250, 1e-250] {
            let heavy =
                Dense::new(&scaled(&problem.a, mass), &scaled(&problem.b, mass), &problem.cost);
            assert_close(heavy.solve(Emd::new()).unwrap().value, mass * value, 1e-13);
        }
        let rounded = |weights: &[f64]| weights.iter().map(|&x| f64::from(x as f32)).collect();
        assert_close(
            Dense { a: rounded(&problem.a), b: rounded(&problem.b), ..problem }.exact().value,
            value,
            1e-6,
        );
    }
}

#[test]
fn the_plan_does_not_depend_on_the_scale_of_the_cost() {
    for n in SIZES {
        let problem = Dense::random(n, n, 2);
        let plain = problem.exact();
        for factor in [1e-15, 1e15, 1e-280, 1e280] {
            let answer = problem.with_cost(|_, _, c| c * factor).exact();
            assert_close(answer.value, factor * plain.value, 1e-12);
            assert_eq!(answer.plan, plain.plan);
        }
    }
}

#[test]
fn a_huge_unused_entry_changes_nothing() {
    for n in SIZES {
        let problem = Dense::random(n, n, 3);
        let plain = problem.exact();
        for huge in [1e16, 1e300, INF] {
            for spacing in [1, 3, n * n] {
                let unused = |k: usize| plain.plan[k] == 0.0 && k % spacing == spacing / 2;
                let answer =
                    problem.with_cost(|i, j, c| if unused(i * n + j) { huge } else { c }).exact();
                assert_close(answer.value, plain.value, 1e-14);
            }
        }
    }
}

#[test]
fn rounding_of_the_weights_does_not_cross_between_blocks() {
    for (n, m) in [(21, 33), (150, 210)] {
        let problem = Dense::random(n, m, 4);
        let blocked = |huge| problem.with_cost(|i, j, c| if i % 3 == j % 3 { c } else { huge });
        let value = blocked(100.0).exact().value;
        for huge in [1e16, 1e300, INF] {
            assert_close(blocked(huge).exact().value, value, 1e-13);
        }
    }
}

#[test]
fn a_light_outlier_does_not_blur_the_rest() {
    for n in SIZES {
        let problem = Dense::random(n, n, 5);
        let weights = [uniform(n), vec![1e-12]].concat();
        let entry = |i, j| if i < n && j < n { problem.cost[i * n + j] } else { 1e12 };
        let cost = (0..(n + 1) * (n + 1)).map(|k| entry(k / (n + 1), k % (n + 1))).collect();
        let answer = Dense { a: weights.clone(), b: weights, cost }.solve(Emd::new()).unwrap();
        assert_eq!(answer.status, Status::Solved);
        assert_close(answer.value, problem.exact().value + 1.0, 1e-13);
    }
}

#[test]
fn negative_costs_are_costs() {
    assert_eq!(Dense::new(&uniform(2), &uniform(2), &[-5.0, -4.0, -4.0, -5.0]).exact().value, -5.0);
}

#[test]
fn degenerate_problems_end_at_an_optimum() {
    assert_eq!(Dense::new(&[1.0; 3], &[2.0, 1.0, 0.0], &[0.0; 9]).exact().value, 0.0);
    for n in SIZES {
        assert_close(Dense::random(n, n + 1, 0).with_cost(|_, _, _| 3.0).exact().value, 3.0, 1e-14);
        let duplicates = Dense::random(n, n, 0).with_cost(|i, j, _| (i % 5).abs_diff(j % 5) as f64);
        assert_eq!(duplicates.exact().value, 0.0);
    }
    // Each point of a grid moves by (1, 2), and under the Manhattan metric very many plans tie.
    let grid = |dx, dy| {
        (0..400).flat_map(|k| [(k / 20 + dx) as f64, (k % 20 + dy) as f64]).collect::<Vec<_>>()
    };
    let manhattan = |x: &[f64], y: &[f64]| (x[0] - y[0]).abs() + (x[1] - y[1]).abs();
    let solve = |cost: Vec<f64>| Dense::new(&uniform(400), &uniform(400), &cost).exact().value;
    assert_close(solve(between(&grid(0, 0), &grid(1, 2), 2, squared)), 5.0, 1e-14);
    assert_close(solve(scaled(&between(&grid(0, 0), &grid(1, 2), 2, manhattan), 0.1)), 0.3, 1e-14);
}

#[test]
fn equal_uniform_measures_give_a_permutation() {
    for n in [3, 20, 49, 333] {
        let mut problem = Dense::clouds(n, n, 2, 6);
        for factor in [1.0, 1.0 + 3e-5] {
            problem.b = scaled(&problem.b, factor);
            let plan = problem.exact().plan;
            assert_eq!(plan.iter().filter(|&&mass| mass != 0.0).count(), n);
        }
    }
}

#[test]
fn odd_sizes_are_solved() {
    for (n, m) in [(1, 1), (1, 77), (77, 1), (5, 960), (960, 5), (997, 1009)] {
        let pivots = Dense::clouds(n, m, 2, 7).exact().iterations;
        assert!(pivots <= 20 * (n + m) as u64, "{pivots} pivots at {n} x {m}");
    }
}

#[test]
fn an_iteration_limit_gives_a_feasible_plan_and_an_honest_gap() {
    for (n, seed) in [(20, 0), (20, 1), (20, 2), (150, 3)] {
        let problem = Dense::random(n, n, seed);
        let best = problem.exact().value;
        let answer =
            problem.solve_on(&mut solver(Emd::new(), Options::new().max_iterations(5))).unwrap();
        assert_eq!((answer.status, answer.iterations), (Status::IterationLimit, 5));
        assert!(problem.marginal_error(&answer.plan) < 1e-14);
        problem.assert_dual_feasible(&answer);
        assert!(answer.value >= best - 1e-15 && answer.value - answer.gap <= best + 1e-15);
    }
}

#[test]
fn a_warm_start_saves_pivots_and_is_still_certified() {
    let (mut problem, mut random) = (Dense::clouds(300, 280, 2, 8), Random::new(9));
    let mut warm = solver(Emd::new(), Options::new().warm_start(true));
    let cold = problem.solve_on(&mut warm).unwrap();
    assert!(!cold.warm_started);
    problem.cost.iter_mut().for_each(|cost| *cost *= 1.0 + 1e-4 * random.unit());
    let again = problem.solve_on(&mut warm).unwrap();
    problem.certify_exact(&again);
    assert!(
        again.warm_started && again.iterations * 4 < cold.iterations,
        "{} pivots",
        again.iterations
    );
    assert!(!Dense::random(300, 281, 0).solve_on(&mut warm).unwrap().warm_started);
}

#[test]
fn a_warm_start_from_an_unrelated_problem_is_certified() {
    for_seeds(100, |seed| {
        let problem = Dense::awkward(seed, 90);
        let other = Dense::random(problem.a.len(), problem.b.len(), seed);
        let mut warm = solver(Emd::new(), Options::new().warm_start(true));
        for problem in [&other.with_cost(|_, _, c| c * 1e20), &problem, &other, &problem, &problem]
        {
            problem.certify_exact(&problem.solve_on(&mut warm).unwrap());
        }
    });
}

#[test]
fn rounding_on_a_huge_cost_does_not_reach_the_value() {
    [18054, 22609].into_iter().for_each(|seed| certify_awkward(seed, 24));
    let (problem, mut warm) =
        (Dense::awkward(1503, 90), solver(Emd::new(), Options::new().warm_start(true)));
    let cold = problem.exact().value;
    for seed in 0..60 {
        Dense::random(problem.a.len(), problem.b.len(), seed).solve_on(&mut warm).unwrap();
        assert_close(problem.solve_on(&mut warm).unwrap().value, cold, 1e-9);
    }
}

#[test]
fn given_potentials_are_a_start_only() {
    let problem = Dense::clouds(200, 220, 3, 10);
    let (mut solver, mut known) = (solver(Emd::new(), Options::new()), problem.exact());
    (known.f[3], known.g[5]) = (f64::NAN, f64::NAN);
    let wild = scaled(&Random::new(0).normals(220, 0.0), 1e30);
    for (f, g) in
        [(Some(&known.f[..]), Some(&known.g[..])), (Some(&known.f), None), (None, Some(&wild))]
    {
        solver.set_initial_potentials(f, g).unwrap();
        let answer = problem.solve_on(&mut solver).unwrap();
        problem.certify_exact(&answer);
        assert!(answer.warm_started);
    }
    assert_eq!(problem.solve_on(&mut solver).unwrap(), problem.exact());
}

#[test]
fn small_assignments_are_certified_under_ties_masks_and_any_scale() {
    for_seeds(600, |seed| {
        let n = 1 + seed as usize % 36;
        let (scale, mask) =
            ([1.0, 1e-15, 1e15][seed as usize % 3], [1e16, 1e300][seed as usize % 2]);
        let problem = Dense::random(n, n, seed).with_cost(|i, j, c| match seed % 5 {
            0 => (3.0 * c).floor() * scale,
            1 if i != j && c > 0.5 => (mask * scale).min(1e300),
            2 => (i * j) as f64 * scale,
            _ => (c - 0.3) * scale,
        });
        assert_eq!(problem.exact().plan.iter().filter(|&&mass| mass > 0.0).count(), n);
    });
}

#[test]
fn wide_points_give_the_same_answer_whether_or_not_their_cost_is_kept() {
    let price = &[30.0][..];
    let priced = Emd::new().source_price(price).unwrap().target_price(price).unwrap();
    for_seeds(12, |seed| {
        let clouds = Clouds::awkward(seed, 250, 16 + seed as usize);
        let answer = |method: &Emd, options: Options| {
            let mut solver = solver(method.clone(), options);
            let solution = clouds.solve(&mut solver);
            (solution.value(), solution.distance(), Answer::from(solution))
        };
        clouds.dense(squared).certify_exact(&answer(&Emd::new(), Options::new()).2);
        for method in [&Emd::new(), &Emd::new().mass(0.6), &priced] {
            let (kept, computed) =
                (answer(method, Options::new()), answer(method, Options::new().memory_limit(0.0)));
            assert_close(kept.0, computed.0, 1e-12);
            assert_close(kept.1.unwrap(), computed.1.unwrap(), 1e-12);
        }
    });
    let tiny = Clouds::random(90, 80, 20, 0).mapped(|x| scaled(x, 1e-170));
    assert_says(&tiny.refusal(Emd::new(), Options::new()), "underflows");
}
