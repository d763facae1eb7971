//! The default starts, against planted matchings and brute force.

use super::*;
use kantor::Loss;

fn distances(points: &[f64], d: usize) -> Network {
    Network::of(points.len() / d, |(i, k)| {
        squared(&points[i * d..][..d], &points[k * d..][..d]).sqrt()
    })
}

/// The objective of the matching of each node `i` with `order[i]`.
fn matched([first, second]: &[Network; 2], order: &[usize]) -> f64 {
    let n = order.len();
    let terms = Network::of(n, |(i, k)| square(first.at(i, k), second.at(order[i], order[k])));
    dot(&terms.structure, &uniform(n * n))
}

#[track_caller]
fn assert_found(copies: [Network; 2], method: Gromov, random: &mut Random) {
    let planted = matched(&copies, &(0..copies[0].len()).collect::<Vec<_>>());
    let [first, second] = copies;
    let found = Pair([first, second.shuffled(random)]).solved(method).0;
    assert!(found <= planted * (1.0 + 1e-6), "{found:e} for {planted:e}");
}

#[test]
fn a_noisy_copy_of_a_cloud_is_matched_at_every_size() {
    for_seeds(32, |seed| {
        let (n, d) = (
            [20, 63, 64, 65, 100, 128, 129, 200][seed as usize % 8],
            [3, 10, 20, 50][seed as usize / 8 % 4],
        );
        let mut random = Random::new(seed);
        let points = random.units(n * d);
        let noisy: Vec<f64> =
            points.iter().zip(random.normals(n * d, 0.0)).map(|(x, z)| x + 0.01 * z).collect();
        assert_found([distances(&points, d), distances(&noisy, d)], Gromov::new(), &mut random);
    });
}

#[test]
fn a_graph_with_a_few_edges_changed_is_matched() {
    for_seeds(8, |seed| {
        let (n, mut random) = ([40, 64, 100, 200][seed as usize % 4], Random::new(seed));
        let graph = Network::random(n, false, &mut random).mapped(|x| f64::from(x < 0.3));
        let mut changed = Network::of(n, |(i, k)| graph.at(i, k));
        for [i, k] in [(); 3].map(|()| [random.below(n), random.below(n)]) {
            (changed.structure[i * n + k], changed.structure[k * n + i]) =
                (1.0 - graph.at(i, k), 1.0 - graph.at(i, k));
        }
        assert_found(
            [Network::of(n, |(i, k)| graph.at(i, k)), changed],
            Gromov::new(),
            &mut random,
        );
    });
}

#[test]
fn up_to_seven_nodes_no_permutation_is_better() {
    fn least(pair: &[Network; 2], order: &mut [usize], fixed: usize) -> f64 {
        let orders = (fixed..order.len()).map(|k| {
            order.swap(fixed, k);
            let value = least(pair, order, fixed + 1);
            order.swap(fixed, k);
            value
        });
        orders.reduce(f64::min).unwrap_or_else(|| matched(pair, order))
    }
    for_seeds(60, |seed| {
        let (n, mut random) = (4 + seed as usize % 4, Random::new(seed));
        let pair = Pair([(); 2].map(|()| distances(&random.units(2 * n), 2)));
        let best = least(&pair.0, &mut (0..n).collect::<Vec<_>>(), 0);
        assert!(pair.solved(Gromov::new()).0 <= best * (1.0 + 1e-9));
    });
}

#[test]
fn three_weighted_points_are_turned_round() {
    let weighted = |points: [f64; 3], weights: [f64; 3]| Network {
        weights: weights.to_vec(),
        ..distances(&points, 1)
    };
    let pair = Pair([
        weighted([0.0, 3.0, 5.0], [0.4, 0.4, 0.2]),
        weighted([0.0, 1.0, 5.0], [0.2, 0.4, 0.4]),
    ]);
    assert_close(pair.solved(Gromov::new()).0, 0.48, 1e-12);
}

#[test]
fn the_semi_relaxed_value_is_never_above_the_balanced_one() {
    for_seeds(24, |seed| {
        let pair = Pair::random(seed, 40);
        for method in [Gromov::new(), Gromov::new().fused(0.5)] {
            assert!(pair.solved(method.clone().semi_relaxed()).0 <= pair.solved(method).0 + 1e-12);
        }
    });
}

#[test]
fn the_kl_loss_takes_zeros() {
    let line = distances(&[0.0, 1.0, 3.0], 1);
    assert!(Pair([line.clone(), line]).solved(Gromov::new().loss(Loss::Kl)).0.abs() < 1e-13);
    let against = |a: f64, b: f64| {
        Pair([a, b].map(|x| Network::of(1, |_| x))).solved(Gromov::new().loss(Loss::Kl)).0
    };
    assert_close(against(0.0, 2.0), 2.0, 1e-14);
    assert_close(against(2.0, 0.0), 2.0 * (1e18f64.ln() - 1.0), 1e-14);
}
