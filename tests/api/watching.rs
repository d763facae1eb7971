//! What progress, the report and the message of an early stop tell.

use crate::support::*;
use kantor::{Emd, Gromov, Measure, Options, Phase, Sinkhorn, Sliced, Status};

#[test]
fn the_report_names_the_route_and_accounts_for_every_iteration() {
    let mut random = Random::new(0);
    let [x, y] = [600, 400].map(|len| random.normals(len, 0.0));
    let (source, target) = (cloud(&x, 2), cloud(&y, 2));
    for (limit, route) in [(f64::INFINITY, "dense kernel"), (0.0, "online kernel")] {
        let mut solver = solver(Sinkhorn::new().epsilon(0.01), Options::new().memory_limit(limit));
        assert!(solver.report().is_none());
        let iterations = solver.solve(&source, &target, None).unwrap().iterations();
        let report = solver.report().unwrap();
        let (phases, counts): (Vec<_>, Vec<_>) =
            report.phases().map(|(phase, _, count)| (phase, count)).unzip();
        assert_eq!(phases, [Phase::Setup, Phase::Annealing, Phase::Sweeps, Phase::Results]);
        assert!(counts[1] > 0 && counts[1] + counts[2] == iterations, "{report}");
        assert!(report.to_string().starts_with(&format!("{route}, 1 thread: setup 0")), "{report}");
        assert!(solver.stop_message().is_none());
    }
    let mut exact = solver(Emd::new(), Options::new());
    let pivots = exact.solve(&source, &target, None).unwrap().iterations();
    let report = exact.report().unwrap();
    assert_eq!(report.route(), Some("multiscale simplex"));
    assert!(
        report.phases().any(|(phase, _, count)| phase == Phase::Pivots && count == pivots),
        "{report}"
    );

    let mut sliced = solver(Sliced::new(), Options::new());
    sliced.solve(&source, &target, None).unwrap();
    assert!(sliced.report().unwrap().to_string().ends_with("s, 100 iterations"));

    let mut gromov = solver(Gromov::new(), Options::new());
    gromov.solve(&cloud(&x[..80], 2), &cloud(&y[..70], 2), None).unwrap();
    assert!(
        gromov
            .report()
            .unwrap()
            .phases()
            .any(|(phase, _, count)| phase == Phase::Start && count > 0)
    );
}

#[test]
fn an_early_stop_says_why_and_what_would_help() {
    let (problem, none) = (Dense::clouds(40, 30, 2, 0), Measure::new());
    let mut solver = solver(Sinkhorn::new(), Options::new().max_iterations(2));
    let status = solver.solve(&none, &none, Some(rows(&problem.cost, 30).into())).unwrap().status();
    let message = solver.stop_message().unwrap().to_string();
    assert_eq!(status, Status::IterationLimit);
    for words in
        ["reached max_iterations (2)", "marginal error of", "raise max_iterations", "epsilon"]
    {
        assert!(message.contains(words), "{message}");
    }
}
