//! Threads, reuse, pairs and stopping, for the methods that go to scale.

use crate::support::*;
use kantor::{
    Badmm, Barycenter, CancelToken, Emd, FreeBarycenter, Gromov, GromovAlgorithm, LowRank, Method,
    Model, Options, Proximal, Quadratic, Sinkhorn, SinkhornDivergence, SlicedBarycenter, Solver,
    SparSink, Status, Stochastic,
};

fn cancelled<M: Method>(method: M, options: Options) -> Solver<M> {
    let (mut solver, token) = (solver(method, options), CancelToken::new());
    token.cancel();
    solver.set_cancel(Some(token));
    solver
}

fn check<M: Method>(method: M, options: Options) {
    let (clouds, other, options) = (
        Clouds::random(560, 300, 2, 0),
        Clouds::random(560, 300, 2, 1),
        options.max_iterations(25),
    );
    let run = |solver: &mut Solver<M>, clouds: &Clouds| {
        let solution = solver.solve(&clouds.side(0), &clouds.side(1), None).unwrap();
        (solution.value(), solution.status(), solution.plan().map(|_| dense_plan(solution)))
    };
    let (alone, mut reused) = (
        run(&mut solver(method.clone(), options.clone()), &clouds),
        solver(method.clone(), options.clone().threads(3)),
    );
    run(&mut reused, &other);
    assert!(run(&mut reused, &clouds) == alone, "{method:?}");
    let stopped = run(&mut cancelled(method.clone(), options.clone()), &clouds);
    assert!(
        stopped.0.is_finite() && stopped.1 == Status::Cancelled,
        "{method:?}: {} {:?}",
        stopped.0,
        stopped.1
    );

    let small = Clouds::random(20, 30, 2, 2);
    let measures = [small.side(0), small.side(1)];
    let values = reused.pairwise(&measures, None).unwrap();
    for (at, &value) in values.values().iter().enumerate() {
        let own = reused.solve(&measures[at / 2], &measures[at % 2], None).unwrap();
        // The pair below the diagonal may be a mirror image.
        if at != 2 || own.status() == Status::Solved {
            assert_close(value, own.value(), if at == 2 { 1e-7 } else { 0.0 });
        }
    }
}

#[test]
fn any_threads_and_any_history_give_the_same_bits() {
    let entropic = Sinkhorn::new().epsilon(0.5);
    check(entropic.clone(), Options::new().memory_limit(0.0));
    check(entropic.clone().penalties(1.0, 2.0), Options::new());
    check(entropic.mass(0.95), Options::new().memory_limit(0.0).power(1.0));
    check(Emd::new().mass(0.5), Options::new());
    check(SinkhornDivergence::new().epsilon(0.5), Options::new());
    check(Proximal::new().epsilon(0.5), Options::new());
    check(Badmm::new().epsilon(5.0), Options::new());
    check(Quadratic::new().epsilon(50.0), Options::new());
    check(Stochastic::new().epsilon(1.0), Options::new());
    check(SparSink::new().epsilon(0.5).refine(true), Options::new());
    check(LowRank::new(), Options::new());
    check(LowRank::new(), Options::new().power(1.0));
    check(Gromov::new().algorithm(GromovAlgorithm::LowRank), Options::new());
}

#[test]
fn so_do_fits() {
    fn check<M: Model>(method: M) {
        let run = |solver: &mut Solver<M>, seed| {
            let clouds = Clouds::random(70, 90, 2, seed);
            let solution = solver.fit(&[clouds.side(0), clouds.side(1), clouds.side(1)]).unwrap();
            (
                solution.status(),
                solution.value(),
                solution.weights().unwrap().to_vec(),
                solution.points().unwrap().to_owned(),
            )
        };
        let mut reused = solver(method.clone(), Options::new().threads(3));
        run(&mut reused, 1);
        assert!(run(&mut reused, 0) == run(&mut solver(method.clone(), Options::new()), 0));
        let stopped = run(&mut cancelled(method, Options::new()), 0);
        assert!(stopped.0 == Status::Cancelled && stopped.1.is_finite());
        assert_close(stopped.2.iter().sum(), 1.0, 1e-13);
    }
    check(Barycenter::new().relative_epsilon(0.002));
    check(Barycenter::new().debiased(true));
    check(FreeBarycenter::new());
    check(SlicedBarycenter::new());
}
