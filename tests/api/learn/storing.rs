use super::refusals::assert_refused;
use super::*;

#[test]
fn a_loaded_model_transforms_and_learns_bit_for_bit() {
    for_seeds(1, |seed| {
        let (graphs, later) = (generic(9, false, seed), generic(7, true, 1));
        let bare = [
            GraphModel::gdl(),
            GraphModel::gdl(),
            GraphModel::srgw_dictionary(),
            GraphModel::factorization(),
        ];
        for (k, method) in kinds().into_iter().enumerate() {
            let mut saved = fitted(method.clone(), Options::new().tolerance(1e-3), &graphs);
            let mut loaded =
                solver(bare.get(k).cloned().unwrap_or(method), Options::new().seed(5).threads(2));
            loaded.load(&saved.save().unwrap()).unwrap();
            for _ in 0..3 {
                let [first, second] = [&mut saved, &mut loaded].map(|solver| {
                    let embedded = outcome(solver.transform(&measures(&later)).unwrap());
                    (
                        embedded,
                        solver.update(&measures(&later)).map(outcome).ok(),
                        solver.save().unwrap(),
                    )
                });
                assert!(first == second && first.1.is_some() == (k < 4));
            }
        }
    });
}

#[test]
fn damaged_bytes_are_refused_and_the_model_is_kept() {
    let mut solver =
        fitted(GraphModel::gdl().atoms(2).epochs(1.0), sized(2), &generic(3, false, 0));
    let bytes = solver.save().unwrap();
    let changed = |at: usize, byte: u8| [&bytes[..at], &[byte], &bytes[at + 1..]].concat();
    for at in 0..bytes.len() {
        assert_refused(solver.load(&bytes[..at]), "truncated");
        assert_refused(solver.load(&changed(at, bytes[at] ^ 1 << (at % 8))), "cannot be loaded");
    }
    assert_refused(solver.load(&changed(300, !bytes[300])), "checksum");
    assert_refused(solver.load(&changed(8, 4)), "format 4, from a later release");
    assert_refused(solver.load(b"a,b\n1,2\n"), "do not begin as a saved model");
    let other = fitted(GraphModel::barycenter(), sized(2), &generic(3, false, 0)).save().unwrap();
    assert_refused(solver.load(&other), "of the method \"gw_barycenter\"");
    assert_eq!(solver.save().unwrap(), bytes);
}

#[test]
fn forged_words_under_a_right_checksum_never_panic() {
    let graphs = generic(4, false, 0);
    for method in kinds() {
        let mut solver = fitted(method, sized(2), &graphs);
        let (bytes, mut refused) = (solver.save().unwrap(), 0);
        let words = [0, 1, 3, u64::MAX, 1 << 40, 1e300f64.to_bits(), (-1f64).to_bits()];
        for (at, word) in (7..bytes.len() / 8 - 1).flat_map(|at| words.map(|word| (8 * at, word))) {
            let mut forged =
                [&bytes[..at], &word.to_le_bytes(), &bytes[at + 8..bytes.len() - 8]].concat();
            forged.extend(u64::from(crc32fast::hash(&forged)).to_le_bytes());
            if solver.load(&forged).is_err() {
                refused += 1;
            } else if let Ok(solution) = solver.transform(&measures(&graphs[..1])) {
                assert!(solution.value().is_finite());
                solver.update(&measures(&graphs[..1])).ok();
            }
        }
        assert!(refused > 40);
    }
}

#[test]
fn files_of_format_1_load_whole() {
    for_seeds(1, |seed| {
        use GraphModel as M;
        // The second entry of each first atom, as it was saved.
        let files = [
            ("gw_barycenter", M::barycenter(), 0.7663584865371307),
            ("fgw_barycenter", M::fused_barycenter(), 0.648870464338356),
            ("compression", M::compression(), 0.6052577603343618),
            ("graph_kmeans", M::kmeans(), 0.6764757326080086),
            ("graphon", M::graphon(), 0.5604177236737755),
            ("gdl", M::gdl(), 0.6291616296661988),
            ("srgw_dictionary", M::srgw_dictionary(), 0.8372335397154183),
            ("gw_factorization", M::factorization(), 0.9178674071056062),
        ];
        for (name, method, entry) in files {
            let bytes = std::fs::read(format!(
                "{}/tests/fixtures/{name}.format1",
                env!("CARGO_MANIFEST_DIR")
            ))
            .unwrap();
            let mut solver = solver(method, Options::new());
            solver.load(&bytes).unwrap();
            assert_eq!(
                (atom(&solver, 0).structure[1], solver.save().unwrap()),
                (entry, bytes),
                "{name}"
            );
            // The models were fitted to graphs of this kind.
            assert!(
                solver.transform(&measures(&generic(4, false, seed))).unwrap().value() < 0.2,
                "{name}"
            );
        }
    });
}
