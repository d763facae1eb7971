//! The gradients by structures, features and weights, against central differences.

use super::*;
use kantor::Loss;

const STEP: f64 = 1e-5;
type Field = fn(&mut Network) -> &mut Vec<f64>;

/// The moved problems start from the last plan, so that they stay at the same local optimum.
fn check(method: &Gromov, pair: &Pair, normalize: bool) {
    let options = Options::new().tolerance(1e-16).warm_start(true).normalize(normalize);
    let mut solver = solver(method.clone(), options);
    let mut pair = pair.clone();
    pair.0.iter_mut().for_each(|side| side.weights = scaled(&side.weights, 1.5));
    let solution = pair.solve(&mut solver);
    let value = solution.regularized_value().unwrap();
    let inputs: [(Field, _); 3] = [
        (
            |side| &mut side.structure,
            [solution.source_structure_gradient(), solution.target_structure_gradient()],
        ),
        (
            |side| &mut side.features,
            [solution.source_feature_gradient(), solution.target_feature_gradient()],
        ),
        (
            |side| &mut side.weights,
            [solution.source_weight_gradient(), solution.target_weight_gradient()],
        ),
    ];
    let inputs = inputs
        .map(|(field, sides)| (field, sides.map(|side| side.map(|side| entries(Some(side))))));
    let mut random = Random::new(1);
    for (k, (field, slopes)) in inputs.into_iter().enumerate() {
        // Ways of equal totals keep the weights balanced.
        let ways = pair.clone().0.map(|mut side| normalised(random.units(field(&mut side).len())));
        let [up, down] = [STEP, -STEP].map(|step| {
            let mut moved = pair.clone();
            for (side, way) in moved.0.iter_mut().zip(&ways) {
                field(side).iter_mut().zip(way).for_each(|(x, way)| *x += step * way);
            }
            moved.solve(&mut solver).regularized_value().unwrap()
        });
        assert!(slopes[0].is_some());
        let terms =
            || slopes.iter().zip(&ways).flat_map(|(slopes, way)| slopes.iter().flatten().zip(way));
        let got: f64 = terms().map(|(x, way)| x * way).sum();
        let scale: f64 = terms().map(|(x, way)| x.abs() * way).sum();
        // A kink within the step leaves only the difference on its other side.
        let wanted = [0.5 * (up - down), up - value, value - down].map(|rise| rise / STEP);
        assert!(
            wanted.iter().any(|slope| (got - slope).abs() <= 1e-4 * scale),
            "{method:?}, input {k}: {got} for {wanted:?}"
        );
    }
}

#[test]
fn by_structures_features_and_weights() {
    for_seeds(24, |seed| {
        let loss = [Loss::Square, Loss::Kl, Loss::Absolute][seed as usize % 3];
        let method = Gromov::new().fused(0.7).loss(loss).loss_power(2.5);
        let entropic = method.clone().algorithm(GromovAlgorithm::Entropic).epsilon(0.05);
        let relaxed = method.clone().semi_relaxed();
        for method in [method, entropic, relaxed.clone(), relaxed.sparsity(0.01)] {
            check(&method, &Pair::generic(seed, 8), seed % 5 < 2);
        }
    });
}

#[test]
fn by_points() {
    for_seeds(8, |seed| {
        let clouds = Clouds::random(9, 12, 3, seed);
        let method = Gromov::new().structure_power(1.0 + seed as f64 % 2.0);
        crate::gradients::check(method, Options::new().warm_start(true), &clouds, 1e-5);
    });
}
