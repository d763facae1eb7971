//! Saving and loading the maps and the models of views.

use crate::support::*;
use kantor::{
    BarycentricMap, Error, KernelFusion, Measure, Model, Options, SavedModel, Solution, Solver,
    ViewModel,
};

type Transform<M> = for<'s> fn(&'s mut Solver<M>, &[Measure<'_>]) -> Result<Solution<'s>, Error>;
type Results = (Vec<Option<Vec<f64>>>, Vec<Option<Vec<usize>>>, u64);

fn results(found: Solution<'_>) -> Results {
    let mapped =
        (0..3).map(|s| found.mapped(s).map(by_rows)).chain([found.view_plan().map(by_rows)]);
    let labels = (0..3).map(|s| found.labels_of(s).map(<[usize]>::to_vec));
    (mapped.collect(), labels.collect(), found.value().to_bits())
}

/// `bare` has default options, which the saved ones must replace.
fn round_trip<M: SavedModel + Model>(method: M, bare: M, views: usize, transform: Transform<M>) {
    let mut random = Random::new(0);
    let [old, new] =
        [40, 25].map(|n| (0..views).map(|s| random.units(3 * (n + s))).collect::<Vec<_>>());
    let [old, new] =
        [&old, &new].map(|views| views.iter().map(|points| cloud(points, 3)).collect::<Vec<_>>());
    let mut saved = solver(method, Options::new().projections(7).seed(3).restarts(0));
    assert_says(&saved.save().unwrap_err().to_string(), "no model yet");
    saved.fit(&old).unwrap();
    let (bytes, mut loaded) = (saved.save().unwrap(), solver(bare, Options::new()));
    loaded.load(&bytes).unwrap();
    assert_eq!(
        results(transform(&mut loaded, &new).unwrap()),
        results(transform(&mut saved, &new).unwrap())
    );
    for at in 0..bytes.len() {
        assert_says(&loaded.load(&bytes[..at]).unwrap_err().to_string(), "truncated");
    }
    assert_eq!(loaded.save().unwrap(), bytes);
    let words = [0, 1, 3, u64::MAX, 1 << 40, 1e300f64.to_bits(), (-1f64).to_bits()];
    for (at, word) in
        (7..(bytes.len() / 8 - 1).min(40)).flat_map(|at| words.map(|word| (8 * at, word)))
    {
        let mut forged =
            [&bytes[..at], &word.to_le_bytes(), &bytes[at + 8..bytes.len() - 8]].concat();
        forged.extend(u64::from(crc32fast::hash(&forged)).to_le_bytes());
        if loaded.load(&forged).is_ok() {
            transform(&mut loaded, &new).ok();
        }
    }
}

#[test]
fn a_loaded_model_transforms_bit_for_bit_and_forged_words_never_panic() {
    round_trip(
        BarycentricMap::new(),
        BarycentricMap::new(),
        2,
        Solver::<BarycentricMap>::transform,
    );
    round_trip(ViewModel::cca().components(1), ViewModel::cca(), 2, Solver::<ViewModel>::transform);
    round_trip(
        ViewModel::gcca().max_sliced(true),
        ViewModel::gcca(),
        3,
        Solver::<ViewModel>::transform,
    );
    round_trip(
        ViewModel::hierarchical(0),
        ViewModel::hierarchical(0),
        3,
        Solver::<ViewModel>::transform,
    );
    round_trip(
        ViewModel::hierarchical(2).balanced(true),
        ViewModel::hierarchical(0),
        3,
        Solver::<ViewModel>::transform,
    );
    round_trip(
        KernelFusion::new().clusters(3).neighbors(5),
        KernelFusion::new(),
        3,
        Solver::<KernelFusion>::transform,
    );
}
