//! A counting allocator sees nothing after `reserve`, and as many bytes as were stated before it.
#![allow(unsafe_code)]

#[allow(dead_code)]
#[path = "api/support.rs"]
mod support;

use kantor::faer::Mat;
use kantor::{
    AmortizedMaxSliced, Badmm, Barycenter, Barycenter1d, Conditional, Emd, FreeBarycenter,
    Gaussian, GaussianBarycenter, GraphModel, Gromov, GromovAlgorithm, GromovStart, Interpolation,
    LowRank, Matrix, Measure, Method, Model, Options, Precision, Proximal, Quadratic, Sinkhorn,
    SinkhornDivergence, SinkhornLpl1, Sliced, SlicedBarycenter, SlicedGromov, Solver, SparSink,
    Status, Stochastic, Wasserstein1d,
};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ops::ControlFlow;
use support::*;

struct Counting;

thread_local! {
    static TAKEN: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

// SAFETY: it only counts, and leaves the rest to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        TAKEN.set((TAKEN.get().0 + 1, TAKEN.get().1 + layout.size()));
        // SAFETY: the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The number and the bytes of the allocations that `work` makes on this thread.
fn taken(work: impl FnOnce()) -> (usize, usize) {
    TAKEN.set((0, 0));
    work();
    TAKEN.get()
}

fn reserved<M: Method>(
    method: M,
    options: Options,
    source: Measure<'_>,
    target: Measure<'_>,
    cost: Option<Matrix<'_>>,
) -> Solver<M> {
    let mut solver = solver(method, options);
    solver.set_progress(|_| ControlFlow::Continue(()));
    let mut stated = 0;
    assert_eq!(taken(|| stated = solver.workspace_bytes(&source, &target, cost).unwrap()).0, 0);
    assert_eq!(taken(|| solver.reserve(&source, &target, cost).unwrap()).1 as u64, stated);
    solver
}

fn solves_in_reserved_space<M: Method>(method: M, options: Options) {
    let (options, none) = (options.warm_start(true), Measure::new());
    let points = |n| none.points(Matrix::shape(n, 3));
    let mut dense =
        reserved(method.clone(), options.clone(), none, none, Some(Matrix::shape(300, 300)));
    let mut sparse = reserved(
        method.clone(),
        options.clone(),
        none,
        none,
        Some(Matrix::sparse_shape(300, 300, 90_000)),
    );
    let mut from_points = reserved(method, options, points(300), points(300), None);
    let takes_potentials = dense.set_initial_potentials(None, None).is_ok();
    for seed in 0..25 {
        let problem =
            if seed == 0 { Dense::clouds(300, 300, 2, 0) } else { Dense::awkward(seed, 300) };
        let (n, m) = (problem.a.len(), problem.b.len());
        let (source, target) = (none.weights(&problem.a[..]), none.weights(&problem.b[..]));
        let (x, y, d) = (
            Random::new(seed).units(3 * n),
            Random::new(seed + 1).units(3 * m),
            1 + seed as usize % 3,
        );
        let (starts, columns): (Vec<_>, Vec<_>) =
            ((0..=n).map(|i| i * m).collect(), (0..n * m).map(|k| k % m).collect());
        let (by_columns, entry) =
            (Mat::from_fn(n, m, |i, j| problem.cost[i * m + j]), |i: usize, j: usize| {
                problem.cost[i * m + j]
            });
        let (mut plan, mut image) = (Mat::zeros(n, m), Mat::zeros(n, 3));
        let mut solve = |solver: &mut Solver<M>, source, target, cost| {
            let found = solver.solve(&source, &target, cost).unwrap().plan().unwrap();
            found.write_to(plan.as_mut()).unwrap();
            found.apply(rows(&y, 3), image.as_mut()).unwrap();
            assert!(found.nonzeros() > 0);
        };
        let count = taken(|| {
            if takes_potentials {
                dense.set_initial_potentials(Some(&x[..n]), None).unwrap();
            }
            solve(&mut dense, source, target, Some(problem.view()));
            solve(
                &mut sparse,
                source,
                target,
                Some(Matrix::csr(&starts, &columns, &problem.cost, m)),
            );
            solve(&mut dense, source, target, Some(by_columns.as_ref().into()));
            solve(&mut dense, source, target, Some(Matrix::callback(n, m, &entry)));
            solve(
                &mut from_points,
                source.points(rows(&x[..n * d], d)),
                target.points(rows(&y[..m * d], d)),
                None,
            );
        });
        assert_eq!(count, (0, 0), "seed {seed}");
    }
}

#[test]
fn nothing_is_allocated_after_reserve() {
    solves_in_reserved_space(Emd::new(), Options::new());
    solves_in_reserved_space(Sinkhorn::new().relative_epsilon(0.002), Options::new());
    solves_in_reserved_space(Sinkhorn::new().precision(Precision::Single), Options::new());
    let brief = || Options::new().max_iterations(3);
    solves_in_reserved_space(Emd::new().mass(0.5), Options::new());
    solves_in_reserved_space(Sinkhorn::new().mass(0.5), brief());
    solves_in_reserved_space(Sinkhorn::new().penalties(1e290, 1e290), brief());
    solves_in_reserved_space(Proximal::new(), brief());
    solves_in_reserved_space(Badmm::new(), brief());
    solves_in_reserved_space(Quadratic::new(), brief());
    solves_in_reserved_space(Stochastic::new(), brief());
}

#[test]
fn patches_and_flows_on_a_grid_allocate_nothing_after_reserve() {
    let points = |n| Measure::new().points(Matrix::shape(n, 3));
    for (method, tolerance) in
        [(Emd::new(), 1e-9), (Emd::new(), 0.02), (Emd::new().mass(0.6), 1e-9)]
    {
        let mut solver =
            reserved(method, Options::new().tolerance(tolerance), points(2500), points(4000), None);
        for (n, m, d) in [(2500, 4000, 3), (2500, 1200, 2), (7, 4000, 2)] {
            let clouds = Clouds::random(n, m, d, 0);
            assert_eq!(taken(|| assert!(clouds.solve(&mut solver).value() > 0.0)), (0, 0));
        }
    }
    let (counts, weights) = ([30, 20], [0, 1].map(|seed| Random::new(seed).weights(600)));
    let [source, target] = weights.each_ref().map(|weights| {
        Measure::new().weights(&weights[..]).points(Matrix::grid(&counts, None, None))
    });
    let options = Options::new().metric(kantor::Metric::Manhattan).power(1.0);
    let mut solver = reserved(Emd::new(), options, source, target, None);
    assert_eq!(
        taken(|| assert!(solver.solve(&source, &target, None).unwrap().value() > 0.0)),
        (0, 0)
    );
}

#[test]
fn with_threads_only_entering_the_pool_allocates() {
    let (problem, none) = (Dense::clouds(600, 600, 2, 1), Measure::new());
    let mut solver = reserved(
        Sinkhorn::new().epsilon(0.002),
        Options::new().threads(2),
        none,
        none,
        Some(problem.view()),
    );
    problem.solve_on(&mut solver).unwrap();
    let (count, _) = taken(|| {
        let solution = solver.solve(&none, &none, Some(problem.view())).unwrap();
        assert!(solution.status() == Status::Solved && solution.iterations() > 64);
    });
    assert!(count <= 3, "{count} allocations");
}

#[test]
fn memory_grows_as_stated() {
    fn bytes<M: Method>(method: M, cost: Matrix<'_>) -> f64 {
        solver(method, Options::new())
            .workspace_bytes(&Measure::new(), &Measure::new(), Some(cost))
            .unwrap() as f64
    }
    for n in [1000, 100_000] {
        let (square, linear) = ((n * n) as f64, 2.0 * n as f64 * 1024.0);
        // Sinkhorn keeps room for a start from exact transport.
        let (dense, sparse) = (Matrix::shape(n, n), Matrix::sparse_shape(n, n, 5 * n));
        let exact = bytes(Emd::new(), dense);
        assert!(exact < linear);
        assert!(bytes(Sinkhorn::new(), dense) < 8.0 * square + 1.1 * linear + exact);
        let single = Sinkhorn::new().precision(Precision::Single);
        assert!(bytes(single, dense) < 4.0 * square + 1.1 * linear + exact);
        assert!(bytes(Sinkhorn::new(), sparse) < linear + bytes(Emd::new(), sparse));
    }
}

#[test]
fn methods_on_clouds_allocate_nothing_after_reserve() {
    fn check<M: Method>(method: M, d: usize) {
        let largest = Measure::new().points(Matrix::shape(300, d));
        let mut solver =
            reserved(method.clone(), Options::new().projections(10), largest, largest, None);
        for seed in 0..6 {
            let clouds = Clouds::awkward(seed, 300, (d - seed as usize % 2).max(1));
            let mut out = Mat::zeros(300, d);
            let count = taken(|| {
                let solution = clouds.solve(&mut solver);
                for gradient in [solution.source_gradient(), solution.target_weight_gradient()] {
                    let (rows, cols) = gradient.unwrap().shape();
                    gradient.unwrap().write_to(out.submatrix_mut(0, 0, rows, cols)).unwrap();
                }
            });
            assert_eq!(count, (0, 0), "{method:?}, seed {seed}");
        }
    }
    // The buffer that faer keeps for each thread is no part of a workspace.
    Clouds::random(2, 2, 2, 0).value(Gaussian::new(), Options::new());
    for_cloud_methods!(|method| check(method, 4));
    check(Gaussian::new(), 200);
    check(Wasserstein1d::new(), 1);
    check(Emd::new(), 3);
    check(Sinkhorn::new(), 3);
    check(SlicedGromov::new(), 3);
    check(Gromov::new(), 3);
    check(Sinkhorn::new(), 8);
    check(SinkhornDivergence::new(), 8);
    check(Conditional::new(), 3);
    check(AmortizedMaxSliced::new(), 3);
    check(SinkhornLpl1::new(), 3);
}

#[test]
fn sliced_memory_does_not_multiply_points_by_directions() {
    let [few, many] = [10, 10_000].map(|projections| {
        let cloud = Measure::new().points(Matrix::shape(100_000, 32));
        solver(Sliced::new(), Options::new().projections(projections))
            .workspace_bytes(&cloud, &cloud, None)
            .unwrap()
    });
    assert!(few < 200_000 * 8 * (32 + 13) && many - few < 10_000 * 8 * (32 + 4));
}

#[test]
fn gromov_allocates_nothing_after_reserve() {
    use GromovAlgorithm::*;
    const N: usize = 70;
    Clouds::random(2, 2, 2, 0).value(Gaussian::new(), Options::new());
    let (plain, relaxed) = (Gromov::new().fused(0.9), Gromov::new().fused(0.9).semi_relaxed());
    let starts = [GromovStart::Auto, GromovStart::Spectral, GromovStart::Degree];
    let methods = starts
        .map(|start| plain.clone().start(start))
        .into_iter()
        .chain([Entropic, Proximal, Badmm].map(|algorithm| plain.clone().algorithm(algorithm)))
        .chain([relaxed.clone().sparsity(0.01), relaxed.algorithm(MirrorDescent)])
        .chain([plain.clone().mass(0.7), plain.clone().penalties(1.0, 1.0)]);
    let factored = |factor| Matrix::factored(factor, factor).unwrap();
    let values = Random::new(0).units(N * N);
    let ends: Vec<usize> = (0..=N).map(|i| 2 * i).collect();
    let columns: Vec<usize> = (0..N).flat_map(|i| [i / 2, i / 2 + 1]).collect();
    for (method, form) in methods.flat_map(|method| [0, 1, 2].map(|form| (method.clone(), form))) {
        let graph = |n: usize| {
            let structure = match form {
                0 => rows(&values[..n * n], n).into(),
                1 => Matrix::csr(&ends[..=n], &columns[..2 * n], &values[..2 * n], n),
                _ => factored(rows(&values[..3 * n], 3)),
            };
            Measure::new().structure(structure).features(rows(&values[n..3 * n], 2))
        };
        let options = Options::new().restarts(1).max_iterations(40);
        let mut solver = reserved(method.clone(), options, graph(N), graph(N), None);
        let mut out = Mat::zeros(N, N);
        for (n, m) in [(N, N), (N, 65), (9, N), (30, 2)] {
            let count = taken(|| {
                let solution = solver.solve(&graph(n), &graph(m), None).unwrap();
                solution.plan().unwrap().write_to(out.submatrix_mut(0, 0, n, m)).unwrap();
                let gradient = solution.source_structure_gradient().unwrap();
                gradient.write_to(out.submatrix_mut(0, 0, n, n)).unwrap();
            });
            assert_eq!(count, (0, 0), "{method:?}, form {form}, {n} x {m}");
        }
    }
}

#[test]
fn the_cost_of_wide_points_is_kept_within_the_limit_and_the_reserve() {
    let (points, shape) = (Random::new(0).units(600 * 70), Matrix::shape(300, 70));
    let largest = Measure::new().points(shape);
    let bytes = |options: Options| {
        solver(Emd::new(), options).workspace_bytes(&largest, &largest, None).unwrap()
    };
    let kept = |limit: f64| {
        bytes(Options::new().memory_limit(limit)) - bytes(Options::new().memory_limit(0.0))
    };
    assert_eq!([1e9, 1e6].map(|limit| kept(limit) / 1000), [720, 250]);
    for limit in [1e9, 1e6] {
        let options = Options::new().memory_limit(limit);
        let mut solver = reserved(Emd::new(), options, largest, largest, None);
        for (n, m) in [(300, 300), (100, 200), (5, 7), (300, 290)] {
            let (source, target) =
                (cloud(&points[..70 * n], 70), cloud(&points[70 * 300..][..70 * m], 70));
            let count = taken(|| assert!(solver.solve(&source, &target, None).is_ok()));
            assert_eq!(count, (0, 0), "{n} x {m}");
        }
    }
}

#[test]
fn outliers_in_a_given_cost_allocate_nothing_after_reserve() {
    let (problem, none) = (Clouds::with_outliers(300, 340, 0).dense(squared), Measure::new());
    let options = Options::new().tolerance(1e-6).max_iterations(400);
    let shape = Some(Matrix::shape(350, 350));
    let mut solver = reserved(Sinkhorn::new().epsilon(0.01), options, none, none, shape);
    let [source, target] = [&problem.a, &problem.b].map(|own| none.weights(&own[..]));
    let count = taken(|| {
        let found = solver.solve(&source, &target, Some(problem.view())).unwrap();
        assert_eq!(found.status(), Status::Solved);
    });
    assert_eq!(count, (0, 0));
}

#[test]
fn prices_periods_and_penalties_allocate_nothing_after_reserve() {
    fn check<M: Method>(method: M, options: Options, most: usize) {
        let (points, largest) =
            (Random::new(0).units(4 * most), Measure::new().points(Matrix::shape(most, 2)));
        let mut solver = reserved(method.clone(), options.warm_start(true), largest, largest, None);
        let mut out = Mat::zeros(most, 2);
        for (n, m) in [(most, most), (most, most), (90, most), (20, 3)] {
            let (source, target) =
                (cloud(&points[..2 * n], 2), cloud(&points[2 * most..][..2 * m], 2));
            let count = taken(|| {
                let gradient = solver.solve(&source, &target, None).unwrap().source_gradient();
                gradient.inspect(|own| own.write_to(out.subrows_mut(0, n)).unwrap());
            });
            assert_eq!(count, (0, 0), "{method:?}, {n} x {m}");
        }
    }
    Clouds::random(2, 2, 2, 0).value(Gaussian::new(), Options::new());
    let priced = |price: f64| {
        Emd::new().source_price(&[price][..]).unwrap().target_price(&[price][..]).unwrap()
    };
    let in_box = || Options::new().period(&[1.0, 1.0][..]).unwrap();
    check(priced(1e-3), in_box(), 1500);
    check(priced(1.0), Options::new(), 200);
    check(priced(0.1), Options::new().power(INF), 200);
    check(Emd::new(), in_box(), 200);
    check(Sinkhorn::new().epsilon(2e-4), in_box().tolerance(1e-4), 1500);
    check(LowRank::new().penalties(1.0, 1.0), Options::new(), 200);
}

#[test]
fn pairs_of_graphs_allocate_by_size_and_not_by_pair() {
    let values = Random::new(0).units(1000);
    let graphs: Vec<Measure<'_>> = (0..60)
        .map(|k| (k, 5 + k * 7 % 13))
        .map(|(k, n)| {
            Measure::new().structure(rows(&values[k..][..n * n], n)).features(&values[k..][..n])
        })
        .collect();
    let mut solver = solver(Gromov::new().fused(0.5), Options::new());
    let mut count = |len: usize| taken(|| drop(solver.pairwise(&graphs[..len], None).unwrap())).0;
    // The first call grows the workspace to the largest pair.
    count(60);
    assert_eq!([count(60), count(2)], [3, 3], "the values, and the statuses in two forms");
}

#[test]
fn a_sparse_or_factored_structure_is_never_made_dense() {
    let (n, m, tall) = (1_000_000, 20, Matrix::shape(1_000_000, 4));
    let target = Measure::new().structure(Matrix::shape(m, m));
    for structure in [Matrix::sparse_shape(n, n, 5 * n), Matrix::factored(tall, tall).unwrap()] {
        let source = Measure::new().structure(structure);
        let bytes = solver(Gromov::new().semi_relaxed(), Options::new())
            .workspace_bytes(&source, &target, None)
            .unwrap();
        assert!(bytes < (n * (8 * 8 * m + 2000)) as u64, "{bytes}");
    }
}

#[test]
fn gromov_between_large_clouds_takes_linear_memory() {
    let [small, large] = [5000, 10_000].map(|n| {
        let side = Measure::new().points(Matrix::shape(n, 3));
        solver(Gromov::new(), Options::new()).workspace_bytes(&side, &side, None).unwrap()
    });
    assert!(large < small * 21 / 10, "{small} and {large}");
}

#[test]
fn routes_for_large_problems_allocate_nothing_after_reserve() {
    fn check<M: Method>(method: M, options: Options, largest: usize) {
        let shape = Measure::new().points(Matrix::shape(largest, 3));
        let mut solver = reserved(method.clone(), options.max_iterations(12), shape, shape, None);
        for (n, m, d) in [(largest, largest - 7, 3), (30, largest, 2), (40, 25, 3)] {
            let (clouds, mut image) = (Clouds::random(n, m, d, 0), Mat::zeros(n, d));
            let count = taken(|| {
                let solution = solver.solve(&clouds.side(0), &clouds.side(1), None).unwrap();
                solution.plan().inspect(|plan| {
                    plan.apply(rows(&clouds.points[1], d), image.as_mut()).unwrap()
                });
                solution
                    .source_gradient()
                    .inspect(|gradient| gradient.write_to(image.as_mut()).unwrap());
            });
            assert_eq!(count, (0, 0), "{method:?}, {n} x {m}");
        }
    }
    Clouds::random(2, 2, 2, 0).value(Gaussian::new(), Options::new());
    // Only the largest problem is past this limit.
    let tight = || Options::new().memory_limit(5e5);
    check(Sinkhorn::new(), tight(), 300);
    check(SinkhornDivergence::new(), tight(), 300);
    check(SinkhornDivergence::new().penalty(1.0), Options::new(), 300);
    check(SparSink::new().refine(true).penalties(1.0, 2.0), Options::new(), 600);
    check(LowRank::new(), Options::new(), 600);
    check(LowRank::new().cost_rank(16), Options::new().power(1.0), 2100);
    check(
        Gromov::new().algorithm(GromovAlgorithm::LowRank).structure_power(2.0),
        Options::new(),
        600,
    );

    let grid = |counts| Measure::new().points(Matrix::grid(counts, None, None));
    let mut by_axes =
        reserved(Sinkhorn::new(), Options::new(), grid(&[40, 30]), grid(&[40, 30]), None);
    for counts in [&[40, 30], &[5, 9]] {
        assert_eq!(
            taken(|| _ = by_axes.solve(&grid(counts), &grid(&[33, 12]), None).unwrap()),
            (0, 0)
        );
    }
}

#[test]
fn truncated_kernels_and_features_allocate_nothing_after_reserve() {
    fn check<M: Method>(method: M, sizes: &[(usize, usize, usize)]) {
        let [source, target] =
            [sizes[0].0, sizes[0].1].map(|len| Measure::new().points(Matrix::shape(len, 3)));
        let mut solver =
            reserved(method.clone(), Options::new().tolerance(1e-3), source, target, None);
        for &(n, m, d) in sizes {
            let (mut clouds, mut image) = (Clouds::random(n, m, d, 0), Mat::zeros(n, d));
            // Far outliers bring the start from exact transport.
            clouds.points[0][..d * (n / 100)]
                .iter_mut()
                .for_each(|x| *x *= if d == 2 { 30.0 } else { 1.0 });
            let count = taken(|| {
                let solution = clouds.solve(&mut solver);
                solution.plan().unwrap().apply(rows(&clouds.points[1], d), image.as_mut()).unwrap();
                solution.source_gradient().unwrap().write_to(image.as_mut()).unwrap();
            });
            assert_eq!(count, (0, 0), "{method:?}, {n} x {m}");
        }
    }
    Clouds::random(2, 2, 2, 0).value(Gaussian::new(), Options::new());
    let sizes = [(1500, 4200, 3), (1400, 1600, 2), (9, 4100, 3), (40, 25, 1)];
    check(Sinkhorn::new().epsilon(0.01), &sizes);
    check(Sinkhorn::new().epsilon(0.01), &[(12, 4200, 3), (9, 4100, 2)]);
    check(SparSink::new().epsilon(0.3), &sizes[..1]);
    check(Gromov::new(), &sizes);
    check(
        Gromov::new().structure_power(2.0).algorithm(GromovAlgorithm::Entropic),
        &[(1500, 1450, 3), (300, 20, 2)],
    );

    let (counts, pixels) = ([48, 40], [0, 1].map(|seed| Random::new(seed).weights(1920)));
    let [source, target] = pixels.each_ref().map(|weights| {
        Measure::new().weights(&weights[..]).points(Matrix::grid(&counts, None, None))
    });
    let mut sharp = reserved(Sinkhorn::new().epsilon(1.0), Options::new(), source, target, None);
    assert_eq!(taken(|| _ = sharp.solve(&source, &target, None).unwrap()), (0, 0));

    let (ends, ones): (Vec<usize>, _) = ((0..=200).map(|i| 2 * i).collect(), [1.0; 400]);
    let columns: Vec<usize> = (0..200).flat_map(|i| [i / 2, i / 2 + 1]).collect();
    let graph = |n: usize| {
        Measure::new().structure(Matrix::csr(&ends[..=n], &columns[..2 * n], &ones[..2 * n], n))
    };
    let mut solver =
        reserved(Gromov::new(), Options::new().memory_limit(1e6), graph(200), graph(200), None);
    for (n, m) in [(200, 190), (9, 200)] {
        assert_eq!(taken(|| _ = solver.solve(&graph(n), &graph(m), None).unwrap()), (0, 0));
    }
}

#[test]
fn a_repeated_fit_allocates_nothing() {
    fn check<M: Model>(method: M, d: usize) {
        let (mut solver, [first, second]) = (
            solver(method.clone(), Options::new()),
            [(60, 0), (50, 1)].map(|(n, seed)| Clouds::random(n, n + 5, d, seed)),
        );
        assert!(taken(|| _ = solver.fit(&[first.side(0), first.side(1)]).unwrap()).0 > 0);
        assert_eq!(
            taken(|| _ = solver.fit(&[second.side(0), second.side(1)]).unwrap()),
            (0, 0),
            "{method:?}"
        );
    }
    check(Barycenter::new().debiased(true), 2);
    check(FreeBarycenter::new(), 2);
    check(SlicedBarycenter::new(), 2);
    check(Barycenter1d::new(), 1);
    check(GaussianBarycenter::new(), 3);
    check(Interpolation::new(), 2);
}

#[test]
fn a_reserved_stream_of_graphs_allocates_nothing() {
    let mut random = Random::new(0);
    let graphs: Vec<_> =
        [5, 6, 90, 7, 64, 20].map(|n| (n, random.units(n * n), random.units(2 * n))).into();
    let measures: Vec<_> = graphs
        .iter()
        .map(|(n, structure, features)| {
            Measure::new().structure(rows(structure, *n)).features(rows(features, 2))
        })
        .collect();
    let largest = Measure::new().structure(Matrix::shape(90, 90)).features(Matrix::shape(90, 2));
    for method in [
        GraphModel::gdl().learn_weights(true),
        GraphModel::gdl(),
        GraphModel::srgw_dictionary().complete(true),
        GraphModel::factorization(),
    ] {
        let method = method.batch_size(3).clusters(2).epochs(1.0);
        let [mut first, mut loaded] = [(); 2].map(|()| solver(method.clone(), Options::new()));
        first.fit(&measures[..2]).unwrap();
        loaded.load(&first.save().unwrap()).unwrap();
        for mut solver in [first, loaded] {
            solver.reserve(&largest, &largest, None).unwrap();
            for batch in measures.chunks(1).chain(measures.windows(3)) {
                assert_eq!(taken(|| _ = solver.update(batch).unwrap()), (0, 0), "{method:?}");
                assert_eq!(taken(|| _ = solver.transform(batch).unwrap()), (0, 0), "{method:?}");
            }
        }
    }
}
