//! What every method on points has in common.

use crate::for_cloud_methods;
use crate::support::*;
use kantor::faer::Mat;
use kantor::{
    CancelToken, Gaussian, Hcp, MaxSliced, Measure, Method, Options, Sliced, Status, Subspaces,
    Wasserstein1d,
};

fn options() -> Options {
    Options::new().projections(20)
}

#[test]
fn layouts_give_the_result_of_a_packed_copy() {
    fn check<M: Method>(method: M) {
        let clouds = Clouds::random(37, 50, 3, 1)
            .mapped(|x| x.iter().map(|&x| f64::from(x as f32)).collect());
        let mut solver = solver(method, options());
        let wanted = clouds.solve(&mut solver).value();
        let narrow = Mat::from_fn(37, 3, |i, k| clouds.points[0][3 * i + k] as f32);
        let reversed = Mat::from_fn(50, 3, |j, k| clouds.points[1][3 * (49 - j) + k]);
        let (source, target) = (
            clouds.side(0).points(narrow.as_ref()),
            clouds.side(1).points(reversed.reverse_rows()),
        );
        assert_eq!(solver.solve(&source, &target, None).unwrap().value(), wanted);
    }
    for_cloud_methods!(check);
}

#[test]
fn an_offset_changes_nothing() {
    fn check<M: Method>(method: M) {
        let far = Clouds::random(37, 50, 3, 2).mapped(|x| x.iter().map(|x| x + 1e9).collect());
        let near = far.mapped(|x| x.iter().map(|x| x - 1e9).collect());
        assert_close(far.value(method.clone(), options()), near.value(method, options()), 1e-9);
    }
    check(Sliced::new());
    check(MaxSliced::new());
    check(Hcp::new());
    check(Hcp::new().subspaces(Subspaces::Mean));
    check(Gaussian::new());
}

#[test]
fn a_cloud_is_at_zero_from_itself_and_the_value_scales_with_the_mass() {
    fn check<M: Method>(method: M) {
        for seed in 0..8 {
            let (mut clouds, mut solver) =
                (Clouds::awkward(seed, 30, 3), solver(method.clone(), options()));
            let value = clouds.solve(&mut solver).value();
            clouds.weights = clouds.weights.each_ref().map(|weights| scaled(weights, 1e8));
            assert_close(clouds.solve(&mut solver).value(), 1e8 * value, 1e-6);
            let solution = solver.solve(&clouds.side(0), &clouds.side(0), None).unwrap();
            assert!(
                solution.status() == Status::Solved && (0.0..1e-18).contains(&solution.value()),
                "{method:?}"
            );
        }
    }
    for_cloud_methods!(check);
}

#[test]
fn threads_change_no_bit() {
    fn check<M: Method>(method: M, d: usize) {
        let clouds = Clouds::random(9000 / d, 8500 / d, d, 3);
        let [one, three] = [1, 3].map(|threads| {
            let mut solver = solver(method.clone(), options().threads(threads));
            let solution = clouds.solve(&mut solver);
            (
                solution.value(),
                entries(solution.target_gradient()),
                entries(solution.source_weight_gradient()),
            )
        });
        assert!(one == three, "{method:?}");
    }
    for_cloud_methods!(|method| check(method, 4));
    check(Wasserstein1d::new(), 1);
}

#[test]
fn each_pair_equals_its_own_solve() {
    fn check<M: Method>(method: M, d: usize) {
        let mut all: Vec<Clouds> = (0..5).map(|seed| Clouds::awkward(seed, 40, d)).collect();
        all[3].points[0][0] = f64::NAN;
        all[4].weights[0] = scaled(&all[4].weights[0], 1.00001);
        let measures: Vec<Measure<'_>> = all.iter().map(|clouds| clouds.side(0)).collect();
        let mut solver = solver(method.clone(), options().threads(2));
        for right in [None, Some(&measures[1..])] {
            let values = solver.pairwise(&measures, right).unwrap().values().to_vec();
            let pairs = measures
                .iter()
                .flat_map(|left| right.unwrap_or(&measures).iter().map(move |right| (left, right)));
            for ((left, right), got) in pairs.zip(values) {
                match solver.solve(left, right, None) {
                    Ok(own) => assert!(
                        (got - own.value()).abs() <= 1e-8 * got + 1e-20,
                        "{method:?}: {got} for {own:?}"
                    ),
                    Err(_) => assert!(got.is_nan()),
                }
            }
        }
    }
    for_cloud_methods!(|method| check(method, 3));
    check(Wasserstein1d::new(), 1);
}

#[test]
fn bad_input_is_named_and_a_stop_is_reported() {
    fn check<M: Method>(method: M) {
        let mut clouds = Clouds::random(6, 5, 3, 0);
        let (mut solver, token) = (solver(method.clone(), options()), CancelToken::new());
        let message =
            solver.solve(&clouds.side(0), &cloud(&[0.0; 4], 2), None).unwrap_err().to_string();
        assert_says(&message, "source.points has 3 columns and target.points has 2");
        token.cancel();
        solver.set_cancel(Some(token));
        let stopped = solver.solve(&clouds.side(0), &clouds.side(1), None).unwrap();
        assert!(stopped.status() == Status::Cancelled && stopped.value() > 0.0);
        assert_eq!(entries(stopped.source_gradient()).len(), 18);
        clouds.weights[1] = scaled(&clouds.weights[1], 1.1);
        assert_says(&clouds.refusal(method.clone(), options()), "normalize");
        clouds.points[1][7] = INF;
        assert_says(&clouds.refusal(method, options()), "target.points[2, 1] is inf");
    }
    for_cloud_methods!(check);
}
