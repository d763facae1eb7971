use super::*;
use kantor::{Error, Hold};

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, Error>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn a_bad_graph_is_named_and_the_model_is_kept() {
    let (graphs, good) = (generic(6, false, 0), Network::random(3, false, &mut Random::new(0)));
    let faults = [
        (
            Network { features: vec![0.0; 9], ..good.clone() },
            "measures[5].features has 3 columns, but the model has 2",
        ),
        (
            Network { features: vec![0.0, 0.0, 0.0, f64::NAN, 0.0, 0.0], ..good.clone() },
            "measures[5].features[1, 1] is NaN",
        ),
        (Network { weights: vec![1.0; 3], ..good.clone() }, "measures[5].weights total 3.0"),
        (good.mapped(|_| INF), "measures[5].structure[0, 0] is inf"),
        (good.mapped(|_| 1e200), "largest entry of measures[5].structure"),
    ];
    let mut solver = solver(GraphModel::gdl().epochs(2.0).batch_size(2), Options::new());
    assert_refused(solver.transform(&measures(&graphs)), "no model yet");
    assert_refused(solver.update(&measures(&graphs)), "no model yet");
    assert_refused(solver.save(), "no model yet");
    solver.fit(&measures(&graphs)).unwrap();
    let saved = solver.save();
    for (graph, words) in &faults {
        let all = [measures(&graphs[..5]), vec![graph.measure()]].concat();
        for (all, words) in [(&all[..], *words), (&[], "measures is empty")] {
            assert_refused(solver.fit(all), words);
            assert_refused(solver.update(all), words);
            assert_refused(solver.transform(all), words);
            assert!(solver.solution().is_none() && solver.save() == saved);
        }
    }
    solver.transform(&measures(&graphs)).unwrap();
    assert_eq!(solver.save(), saved);
    solver.set_method(GraphModel::factorization()).unwrap();
    assert_refused(solver.transform(&measures(&graphs)), "gw_factorization must first be fitted");
}

#[test]
fn options_that_disagree_are_refused() {
    let graphs = generic(3, false, 0);
    let fit = |method, options| {
        Solver::new(method, options)
            .and_then(|mut solver| solver.fit(&measures(&graphs)).map(|_| ()))
    };
    let with_start = |method: GraphModel| method.initial_structure(rows(&[0.0; 4], 2)).unwrap();
    assert_refused(
        fit(GraphModel::barycenter().sparsity(1.0), Options::new()),
        "gw_barycenter has no use",
    );
    assert_refused(
        fit(GraphModel::fused_barycenter().hold(Hold::Features), Options::new()),
        "initial_features is not",
    );
    assert_refused(
        fit(with_start(GraphModel::barycenter()), sized(3)),
        "by initial_structure it has 2",
    );
    assert_refused(fit(with_start(GraphModel::gdl()), Options::new()), "take 8 x 2");
    assert_refused(fit(GraphModel::kmeans().clusters(4), Options::new()), "only 3 measures");
    assert_refused(fit(GraphModel::compression(), Options::new()), "takes one");
    assert_refused(fit(GraphModel::barycenter(), sized(1 << 29)), "at most 10000");
    let bare = [Measure::new().structure(rows(&[0.0], 1))];
    assert_refused(
        solver(GraphModel::fused_barycenter(), Options::new()).fit(&bare),
        "features is absent",
    );
    assert_refused(
        fitted(GraphModel::barycenter(), Options::new(), &graphs).update(&bare),
        "does not serve",
    );
}

#[test]
fn normalize_scales_any_weights() {
    let graphs = generic(3, false, 0);
    let heavy: Vec<_> = graphs
        .iter()
        .map(|graph| Network { weights: scaled(&graph.weights, 8.0), ..graph.clone() })
        .collect();
    let [plain, other] = [&graphs, &heavy].map(|graphs| {
        fitted(GraphModel::barycenter(), Options::new().normalize(true), graphs).save()
    });
    assert_eq!(plain, other);
}
