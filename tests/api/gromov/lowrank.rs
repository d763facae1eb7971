use super::*;
use crate::lowrank::feasible_plan;
use kantor::{GromovStart, Loss, Matrix};

fn low_rank(rank: usize) -> Gromov {
    Gromov::new().algorithm(GromovAlgorithm::LowRank).rank(rank)
}

#[test]
fn the_value_is_the_four_index_sum_at_feasible_factors() {
    for_seeds(64, |seed| {
        let mut pair = Pair::random(seed, 14);
        pair.0.iter_mut().for_each(|network| network.weights = scaled(&network.weights, 1.7));
        let (rank, alpha) =
            (pair.0[0].len().min(pair.0[1].len()).min(3), [1.0, 0.4, 0.0][seed as usize % 3]);
        let start = [GromovStart::Auto, GromovStart::Random][seed as usize / 8 % 2];
        let mut solver = solver(low_rank(rank).fused(alpha).start(start), Options::new());
        let solution = pair.solve(&mut solver);
        assert_eq!(solution.status(), Status::Solved);
        let plan = feasible_plan(solution, [&pair.0[0].weights, &pair.0[1].weights], rank);
        let objective = |plan: &[f64]| {
            alpha * pair.sum(plan, square) + (1.0 - alpha) * pair.linear().price(plan, |c| c)
        };
        assert_close(solution.value() + 1.0, objective(&plan) + 1.0, 1e-12);
        let product: Vec<f64> =
            pair.0[0].weights.iter().flat_map(|a| scaled(&pair.0[1].weights, a / 1.7)).collect();
        assert!(solution.value() <= objective(&product) + 1e-11);
    });
}

#[test]
fn squared_distances_go_as_factors_and_find_matching_clusters() {
    let centres = [[0.0, 0.0], [4.0, 0.0], [1.0, 7.0]];
    let x: Vec<f64> = (0..3000).flat_map(|i| centres[i % 3]).collect();
    let y: Vec<f64> =
        (0..2400).flat_map(|j| [centres[j / 800][1] + 1e6, 3.0, -centres[j / 800][0]]).collect();
    let mut solver =
        solver(low_rank(3).structure_power(2.0), Options::new().tolerance(1e-7).threads(2));
    let huge = Measure::new().points(Matrix::shape(1_000_000, 3));
    assert!(solver.workspace_bytes(&huge, &huge, None).unwrap() < 700_000_000);
    let solution = solver.solve(&cloud(&x, 2), &cloud(&y, 3), None).unwrap();
    assert!(solution.status() == Status::Solved && solution.value() < 1e-3, "{}", solution.value());
}

#[test]
fn a_given_cost_serves_as_features_do() {
    let pair = Pair::generic(0, 14);
    let (method, linear) = (low_rank(2).fused(0.5), pair.linear());
    let mut given = solver(method.clone(), Options::new());
    let solution =
        given.solve(&pair.0[0].measure(), &pair.0[1].measure(), Some(linear.view())).unwrap();
    assert_close(solution.value(), pair.solved(method).0, 1e-9);
    assert_says(&pair.refusal(low_rank(15)), "must be from 1 to");
    assert_says(&pair.refusal(low_rank(2).loss(Loss::Kl)), "takes the square loss");
}
