use super::*;
use kantor::{
    Emd, LowRank, LowRankStart, Matrix, Method, Metric, Options, Precision, Sinkhorn,
    SinkhornDivergence, Sliced, Solution, SparSink, Status,
};

/// The scalar results, and for each side the arrays that have a row a point.
struct Results {
    scalars: Vec<f64>,
    sides: [Vec<(&'static str, Vec<f64>)>; 2],
}

fn results(found: Solution<'_>) -> Results {
    assert_eq!(found.status(), Status::Solved);
    let source = [
        ("potential", found.source_potential().map(<[f64]>::to_vec)),
        ("gradient", found.source_gradient().map(|x| entries(Some(x)))),
        ("weight gradient", found.source_weight_gradient().map(|x| entries(Some(x)))),
        ("factor", found.source_factor().map(by_rows)),
        ("plan", found.plan().map(|_| dense_plan(found))),
    ];
    let target = [
        ("potential", found.target_potential().map(<[f64]>::to_vec)),
        ("gradient", found.target_gradient().map(|x| entries(Some(x)))),
        ("weight gradient", found.target_weight_gradient().map(|x| entries(Some(x)))),
        ("factor", found.target_factor().map(by_rows)),
    ];
    let present = |arrays: &[(_, Option<Vec<f64>>)]| {
        arrays.iter().filter_map(|(name, x)| Some((*name, x.clone()?))).collect()
    };
    let scalars = [
        Some(found.value()),
        found.transport_cost(),
        found.epsilon(),
        found.mass(),
        found.distance(),
    ];
    Results {
        scalars: scalars.into_iter().flatten().collect(),
        sides: [present(&source), present(&target)],
    }
}

/// The largest difference, over the largest entry.
fn farthest(got: &[f64], wanted: &[f64]) -> f64 {
    assert_eq!(got.len(), wanted.len());
    let gaps = got.iter().zip(wanted).map(|(x, y)| (x - y).abs());
    gaps.max_by(f64::total_cmp).unwrap_or(0.0)
        / wanted.iter().fold(1e-3, |size, x| x.abs().max(size))
}

#[track_caller]
fn assert_near(name: &str, got: &[f64], wanted: &[f64], tolerance: f64) {
    let error = farthest(got, wanted);
    assert!(error <= tolerance, "{name} is off by {error:e}");
}

/// The seed picks from 1 to 4 ranks, and whether the target is spread. Only `skipped` arrays may differ.
fn agrees<M: Method>(
    method: M,
    options: Options,
    clouds: &Clouds,
    seed: u64,
    (tolerance, skipped): (f64, &[&str]),
) {
    let (ranks, is_spread, random) =
        (1 + seed as usize % 4, seed / 4 % 2 == 1, &mut Random::new(seed));
    let wanted = results(clouds.solve(&mut solver(method.clone(), options.clone())));
    let nudged = std::cell::LazyCell::new(|| {
        let mut other = clouds.clone();
        let nudged = other.weights[0].iter().zip(Random::new(0).units(other.weights[0].len()));
        other.weights[0] = nudged.map(|(weight, u)| weight * (1.0 + 1e-9 * u)).collect();
        results(other.solve(&mut solver(method.clone(), options.clone())))
    });
    let own = clouds.weights.each_ref().map(|weights| shares(weights.len(), ranks, random));
    let found = on_ranks(ranks, |rank| {
        let (source, target) = (
            part(clouds, 0, own[0][rank.rank].clone()),
            part(clouds, 1, own[1][rank.rank].clone()),
        );
        let options = options
            .clone()
            .spread_target(is_spread)
            .spread_gradients(true)
            .threads(1 + rank.rank % 2);
        let mut solver = rank.solver(method.clone(), options);
        results(
            solver.solve(&source, &if is_spread { target } else { clouds.side(1) }, None).unwrap(),
        )
    });
    assert!(found.iter().all(|own| own.scalars == found[0].scalars));
    assert_near("a scalar", &found[0].scalars, &wanted.scalars, tolerance);
    for (side, arrays) in wanted.sides.iter().enumerate() {
        for (k, (name, wanted)) in
            arrays.iter().enumerate().filter(|(_, (name, _))| !skipped.contains(name))
        {
            // Where clusters of equal mass exchange next to none, the last bits decide the potentials.
            let is_potential = ["potential", "weight gradient"].contains(name);
            if is_potential
                && farthest(&nudged.sides[side][k].1, wanted) > 10.0 * tolerance.max(1e-5)
            {
                continue;
            }
            let mut parts = found.iter().map(|own| {
                own.sides[side].iter().find(|array| array.0 == *name).map(|array| array.1.clone())
            });
            if *name == "plan"
                && is_spread
                && found[0].sides[0].iter().all(|array| array.0 != "plan")
            {
                assert!(parts.all(|part| part.is_none()));
            } else if side == 0 || is_spread {
                assert_near(
                    name,
                    &parts.flat_map(Option::unwrap).collect::<Vec<_>>(),
                    wanted,
                    tolerance,
                );
            } else {
                parts.for_each(|part| assert_near(name, &part.unwrap(), wanted, tolerance));
            }
        }
    }
}

fn varied(seed: u64) -> Clouds {
    match seed / 8 % 8 {
        0 => Clouds::random(410, 290, 3, seed),
        _ => Clouds::awkward(seed, 30, 1 + seed as usize % 3),
    }
}

#[test]
fn sinkhorn_gives_the_results_of_one_process() {
    for_seeds(192, |seed| {
        let random = &mut Random::new(!seed);
        let options = [Options::new(), Options::new().memory_limit(0.0)][random.below(2)]
            .clone()
            .tolerance(1e-11);
        let options = match random.below(5) {
            0 => options.metric(Metric::Manhattan).power(1.5),
            1 => options.normalize(true),
            _ => options,
        };
        let method = Sinkhorn::new().relative_epsilon([1.0, 0.2, 0.05][random.below(3)]);
        let method = if random.below(4) == 0 {
            method.penalties(2.0, [0.5, INF][random.below(2)])
        } else {
            method
        };
        agrees(method, options, &varied(seed), seed, (1e-5, &[]));
    });
}

#[test]
fn a_periodic_box_gives_the_results_of_one_process() {
    for_seeds(16, |seed| {
        let clouds = Clouds::random(410, 290, 2, seed);
        let options = Options::new().period(&[1.5, 2.0][..]).unwrap();
        agrees(Emd::new(), options.clone(), &clouds, seed, (1e-9, &[]));
        let options = if seed < 8 { options } else { options.memory_limit(0.0) };
        agrees(Sinkhorn::new().epsilon(0.01), options.tolerance(1e-11), &clouds, seed, (1e-5, &[]));
    });
}

#[test]
fn emd_gives_the_results_of_one_process() {
    for_seeds(24, |seed| {
        let (n, m) = [(150, 130), (40, 900), (2600, 2300)][seed as usize / 8 % 3];
        let method = if seed % 3 == 0 { Emd::new().mass(0.7) } else { Emd::new() };
        let options = if seed % 5 < 2 { Options::new().tolerance(1e-2) } else { Options::new() };
        agrees(method, options, &Clouds::random(n, m, 2, seed), seed, (1e-9, &[]));
    });
    for_seeds(64, |seed| {
        let undetermined = ["potential", "weight gradient", "gradient", "plan"];
        agrees(
            Emd::new(),
            Options::new(),
            &Clouds::awkward(seed, 30, 1 + seed as usize % 5),
            seed,
            (1e-12, &undetermined),
        );
    });
}

#[test]
fn a_stop_on_one_rank_leaves_all_with_one_feasible_emd() {
    let clouds = Clouds::random(2600, 2300, 2, 0);
    let best = clouds.value(Emd::new(), Options::new());
    for (k, seconds) in [0.002, 0.005, 0.01, 0.02, 0.04, 0.08].into_iter().enumerate() {
        let found = on_ranks(2, |rank| {
            let limit = if rank.rank == k % 2 { seconds } else { INF };
            let source = part(&clouds, 0, 1300 * rank.rank..1300 * (rank.rank + 1));
            let mut solver =
                rank.solver(Emd::new(), Options::new().time_limit(limit).grace_time(0.0));
            let found = solver.solve(&source, &clouds.side(1), None).unwrap();
            found.marginal_error().map(|error| (error, found.value(), found.duality_gap().unwrap()))
        });
        assert_eq!(found[0], found[1]);
        assert!(found[0].is_none_or(|(error, value, gap)| error < 1e-13
            && value - gap <= best + 1e-13
            && best <= value + 1e-13));
    }
}

#[test]
fn sinkhorn_is_stable_at_a_small_epsilon_and_in_single_precision() {
    for_seeds(16, |seed| {
        let (clouds, options) = (
            Clouds::random(90, 70, 2, seed),
            Options::new().memory_limit([1e9, 0.0][seed as usize / 8 % 2]),
        );
        agrees(
            Sinkhorn::new().relative_epsilon(5e-4),
            options.clone(),
            &clouds,
            seed,
            (1e-6, &["potential", "weight gradient"]),
        );
        agrees(
            Sinkhorn::new().precision(Precision::Single),
            options.metric(Metric::GreatCircle),
            &clouds.mapped(|x| vec![x[0].sin(), x[1]]),
            seed,
            (1e-4, &[]),
        );
    });
}

#[test]
fn the_weight_gradient_of_a_divergence_is_right_where_clusters_exchange_no_mass() {
    let options = Options::new().tolerance(1e-11).normalize(true);
    agrees(SinkhornDivergence::new().epsilon(1.0), options, &varied(825), 825, (1e-5, &[]));
}

#[test]
fn the_divergence_gives_the_results_of_one_process() {
    for_seeds(96, |seed| {
        let options = Options::new()
            .tolerance(1e-11)
            .memory_limit([1e9, 0.0][seed as usize % 3 / 2])
            .normalize(seed % 5 == 0);
        let method =
            SinkhornDivergence::new().epsilon(1.0).penalty(if seed % 7 == 0 { 3.0 } else { INF });
        agrees(method, options, &varied(seed), seed, (1e-5, &[]));
    });
}

#[test]
fn spar_sink_draws_the_sample_of_one_process() {
    for_most_seeds(48, |seed| {
        let mut clouds = Clouds::random(300, [300, 170][seed as usize / 8 % 2], 2, seed);
        if seed % 3 == 0 {
            clouds = Clouds::uniform(&clouds.points[0], &clouds.points[1], 2);
        }
        // A refined sample follows a rough plan, whose rounding may change a few of its entries.
        let refines = seed % 5 == 0;
        let method = SparSink::new().relative_epsilon(1.0).samples(20_000).refine(refines);
        let likeness = if refines {
            (1e-3, &["plan", "gradient", "potential", "weight gradient"][..])
        } else {
            (1e-5, &[][..])
        };
        agrees(method, Options::new().tolerance(1e-11).seed(seed), &clouds, seed, likeness);
    });
}

#[test]
fn lowrank_finds_the_factors_of_one_process() {
    for_most_seeds(24, |seed| {
        let clouds = Clouds::random(if seed / 8 == 2 { 5000 } else { 150 }, 120, 3, seed);
        let method = LowRank::new()
            .rank(4)
            .start([LowRankStart::KMeans, LowRankStart::Random][seed as usize / 8 % 2]);
        agrees(method, Options::new().seed(seed), &clouds, seed, (1e-3, &["factor", "plan"]));
    });
}

#[test]
fn spread_factors_are_a_plan_of_the_value() {
    let clouds = Clouds::random(60, 45, 2, 0);
    let found = on_ranks(3, |rank| {
        let own = [[0..0, 0..30], [0..41, 30..45], [41..60, 45..45]][rank.rank].clone();
        let mut solver = rank.solver(LowRank::new().rank(5), Options::new().spread_target(true));
        let found = solver
            .solve(&part(&clouds, 0, own[0].clone()), &part(&clouds, 1, own[1].clone()), None)
            .unwrap();
        (
            found.value(),
            found.factor_weights().unwrap().to_vec(),
            [found.source_factor(), found.target_factor()].map(|x| by_rows(x.unwrap())),
        )
    });
    let [q, r] =
        [0, 1].map(|side| found.iter().flat_map(|own| own.2[side].clone()).collect::<Vec<_>>());
    let plan = between(&q, &r, 5, |q, r| (0..5).map(|k| q[k] * r[k] / found[0].1[k]).sum());
    let problem = clouds.dense(squared);
    assert!(problem.marginal_error(&plan) < 1e-12);
    assert_close(found[2].0, problem.price(&plan, |cost| cost), 1e-12);
}

#[test]
fn sliced_gives_the_results_of_one_process() {
    for_seeds(96, |seed| {
        let random = &mut Random::new(!seed);
        let method = [Sliced::new(), Sliced::new(), Sliced::circular(2.0), Sliced::polynomial(3)]
            [random.below(4)]
        .clone();
        let options = Options::new()
            .projections(5)
            .power([2.0, 1.0, 3.5][random.below(3)])
            .normalize(seed % 3 == 0);
        let clouds = Clouds::random(1 + random.below(90), 1 + random.below(90), 3, seed);
        agrees(method.clone(), options.clone(), &clouds, seed, (1e-9, &[]));
        // At ties there are many subgradients.
        agrees(
            method,
            options,
            &Clouds::awkward(seed, 60, 2),
            seed,
            (1e-9, &["gradient", "weight gradient"]),
        );
    });
    for_seeds(8, |seed| {
        let far = Clouds::random(300, 200, 2, seed).mapped(|x| vec![x[0] + 1e12, x[1]]);
        agrees(Sliced::new(), Options::new().projections(4), &far, seed, (1e-9, &[]));
    });
}

#[test]
fn absent_weights_are_uniform_over_all_ranks() {
    let Clouds { points: [x, y], .. } = Clouds::random(50, 40, 2, 1);
    let wanted = Clouds::uniform(&x, &y, 2).value(Sinkhorn::new(), Options::new());
    on_ranks(3, |rank| {
        let [source, target] = [[&x[..14], &y[..70]], [&[], &[]], [&x[14..], &y[70..]]][rank.rank]
            .map(|own| if own.is_empty() { Measure::new() } else { cloud(own, 2) });
        assert_close(
            rank.solver(Sinkhorn::new(), Options::new().spread_target(true))
                .solve(&source, &target, None)
                .unwrap()
                .value(),
            wanted,
            1e-12,
        );
    });
}

#[test]
fn each_rank_may_give_its_rows_of_a_cost() {
    for_seeds(24, |seed| {
        let (problem, ranks) = (
            Dense::random(23, 17, seed)
                .with_cost(|i, j, cost| if (i + 2 * j) % 5 == 0 { INF } else { cost }),
            1 + seed as usize % 4,
        );
        let (wanted, own) =
            (problem.solve(Sinkhorn::new()).unwrap(), shares(23, ranks, &mut Random::new(seed)));
        let found = on_ranks(ranks, |rank| {
            let (own, mut solver) =
                (own[rank.rank].clone(), rank.solver(Sinkhorn::new(), Options::new()));
            let costs = &problem.cost[17 * own.start..17 * own.end];
            let allowed = || (0..costs.len()).filter(|&at| costs[at] < INF);
            let starts: Vec<usize> =
                (0..=own.len()).map(|i| allowed().filter(|at| at / 17 < i).count()).collect();
            let (columns, values): (Vec<_>, Vec<_>) =
                allowed().map(|at| (at % 17, costs[at])).unzip();
            let call = |i: usize, j: usize| costs[17 * i + j];
            let cost = [
                rows(costs, 17).into(),
                Matrix::csr(&starts, &columns, &values, 17),
                Matrix::callback(own.len(), 17, &call),
            ][seed as usize / 4 % 3];
            Answer::from(solver.solve(&Measure::new(), &Measure::new(), Some(cost)).unwrap())
        });
        assert_close(found[0].value, wanted.value, 1e-10);
        assert_all_close(
            &found.iter().flat_map(|own| own.plan.clone()).collect::<Vec<_>>(),
            &wanted.plan,
            1e-8,
        );
    });
}

#[test]
fn a_warm_start_survives_sources_that_change_rank() {
    let clouds = Clouds::random(200, 150, 2, 0);
    for is_spread in [false, true] {
        on_ranks(2, |rank| {
            let (own, target) = (
                rank.rank,
                if is_spread { part(&clouds, 1, even(150, &rank)) } else { clouds.side(1) },
            );
            let mut solver = rank
                .solver(Sinkhorn::new(), Options::new().warm_start(true).spread_target(is_spread));
            let cold = Answer::from(
                solver
                    .solve(&part(&clouds, 0, [0..80, 80..200][own].clone()), &target, None)
                    .unwrap(),
            );
            let moved = part(&clouds, 0, [0..200, 200..200][own].clone());
            let warm = Answer::from(solver.solve(&moved, &target, None).unwrap());
            assert!(
                warm.warm_started && 4 * warm.iterations < cold.iterations,
                "{} after {}",
                warm.iterations,
                cold.iterations
            );
            assert_close(warm.value, cold.value, 1e-12);
            // Potentials that travel with their points serve too, and a rank may know none.
            solver.set_initial_potentials((own == 0).then_some(&warm.f), None).unwrap();
            let given = solver.solve(&moved, &target, None).unwrap();
            assert!(given.warm_started() && 4 * given.iterations() < cold.iterations);
        });
    }
}

#[test]
fn the_truncated_kernel_agrees_with_one_process() {
    let (plain, options) =
        (Sinkhorn::new().epsilon(0.02), Options::new().tolerance(1e-8).memory_limit(1.6e7));
    for (seed, method) in [(1, plain.clone()), (6, plain.clone()), (5, plain.penalties(2.0, 0.5))] {
        let clouds = crate::truncated::large_clouds(seed / 2, 2);
        agrees(
            method,
            options.clone(),
            &clouds,
            seed,
            (1e-5, &["plan", "potential", "weight gradient"]),
        );
    }
}

#[test]
fn a_sparse_cost_takes_about_the_steps_of_one_process() {
    let problem = crate::truncated::particles(1500, 0);
    let wanted = problem.solve_sparse(&mut solver(Sinkhorn::new(), Options::new())).unwrap();
    for found in on_ranks(2, |rank| {
        let own = even(1500, &rank);
        let part = Dense::new(
            &problem.a[own.clone()],
            &problem.b,
            &problem.cost[1500 * own.start..1500 * own.end],
        );
        part.solve_sparse(&mut rank.solver(Sinkhorn::new(), Options::new())).unwrap()
    }) {
        assert!(found.status == Status::Solved && found.iterations < 2 * wanted.iterations);
        assert_close(found.value, wanted.value, 1e-8);
    }
}
