//! The models of unaligned views, on views with planted relations.

use crate::support::*;
use kantor::{KernelFusion, Measure, Options, Sinkhorn, Sliced, Solution, Status, ViewModel};

/// Points, and their columns.
type View = (Vec<f64>, usize);

/// A random affine image in `d` columns of `n` draws from a law in the plane.
fn drawn(n: usize, d: usize, law: fn(&mut Random) -> [f64; 2], random: &mut Random) -> View {
    let map = random.normals(3 * d, 0.0);
    let point = |_| {
        let [x, y] = law(random);
        map.chunks(3).map(|row| dot(row, &[x, y, 1.0])).collect::<Vec<_>>()
    };
    ((0..n).flat_map(point).collect(), d)
}

fn corners(random: &mut Random) -> [f64; 2] {
    [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]][random.below(3)].map(|x| x + 0.1 * random.unit())
}

fn ring(random: &mut Random) -> [f64; 2] {
    (std::f64::consts::TAU * random.unit()).sin_cos().into()
}

fn measures(views: &[View]) -> Vec<Measure<'_>> {
    views.iter().map(|(points, d)| cloud(points, *d)).collect()
}

fn models() -> Vec<ViewModel> {
    [ViewModel::cca(), ViewModel::gcca(), ViewModel::hierarchical(0), ViewModel::hierarchical(2)]
        .into_iter()
        .flat_map(|model| [model.clone(), model.max_sliced(true)])
        .collect()
}

fn few() -> Options {
    Options::new().projections(10).restarts(1)
}

/// Each mapped view is white, and is what its map gives.
fn assert_white(solution: Solution<'_>, views: &[View]) {
    for (s, (points, d)) in views.iter().enumerate() {
        let (mapped, n) = (solution.mapped(s).unwrap(), points.len() / d);
        let covariance = by_rows((mapped.transpose() * mapped).as_ref());
        assert_all_close(&scaled(&covariance, 1.0 / n as f64), &[1.0, 0.0, 0.0, 1.0], 1e-8);
        assert!(mapped.sum().abs() < 1e-7);
        let linear = by_rows((rows(points, *d) * solution.map_of(s).unwrap().transpose()).as_ref());
        let offsets = solution.map_offset_of(s).unwrap().iter().cycle();
        let wanted: Vec<f64> = linear.iter().zip(offsets).map(|(x, offset)| x + offset).collect();
        assert_all_close(&by_rows(mapped), &wanted, 1e-8);
    }
}

#[test]
fn every_model_descends_among_white_maps() {
    for_most_seeds(4, |seed| {
        let mut random = Random::new(seed);
        let views = [(40, 3), (55, 5), (31, 2)].map(|(n, d)| (random.units(n * d), d));
        for model in models() {
            let mut solver = solver(model.clone(), few().seed(seed));
            let fitted = solver.fit(&measures(&views)).unwrap();
            assert_eq!(fitted.status(), Status::Solved, "{model:?}");
            assert_white(fitted, &views);
            let (history, value) = (fitted.loss_history().unwrap(), fitted.value());
            assert!(history.is_sorted_by(|p, q| p >= q) && value <= history[0], "{model:?}");
            let again = solver.transform(&measures(&views)).unwrap();
            assert_white(again, &views);
            // The last bits can decide which maximum a search finds.
            let is_max = model == model.clone().max_sliced(true);
            assert_close(again.value(), value, if is_max { 0.2 } else { 1e-7 });
        }
    });
}

#[test]
fn the_objective_is_that_of_sliced_and_sinkhorn() {
    let mut random = Random::new(0);
    let views = [(40, 3), (55, 5), (31, 2), (20, 4)].map(|(n, d)| (random.units(n * d), d));
    for (model, references) in [
        (ViewModel::cca(), 0),
        (ViewModel::gcca(), 1),
        (ViewModel::hierarchical(0), 0),
        (ViewModel::hierarchical(2).balanced(true), 2),
        (ViewModel::hierarchical(3), 3),
    ] {
        let mut solver = solver(model, few());
        let found = solver.fit(&measures(&views)).unwrap();
        let columns = if references > 0 { references } else { 4 };
        let value = |at: usize| {
            let other = if references > 0 {
                found.reference(at % columns)
            } else {
                found.mapped(at % columns)
            };
            Clouds::uniform(
                &by_rows(found.mapped(at / columns).unwrap()),
                &by_rows(other.unwrap()),
                2,
            )
            .value(Sliced::new(), few().orthogonal(true))
        };
        let values: Vec<f64> = (0..4 * columns).map(value).collect();
        assert_all_close(&by_rows(found.view_values().unwrap()), &values, 1e-12);
        let Some(epsilon) = found.epsilon() else {
            assert_close(
                found.value(),
                values.iter().sum::<f64>() / if references > 0 { 4.0 } else { 12.0 },
                1e-12,
            );
            continue;
        };
        if references == 3 {
            let kernel: Vec<f64> = values.iter().map(|value| (-value / epsilon).exp()).collect();
            let plan = kernel.chunks(3).flat_map(|row| scaled(&normalised(row.to_vec()), 0.25));
            assert_all_close(
                &by_rows(found.view_plan().unwrap()),
                &plan.collect::<Vec<_>>(),
                1e-12,
            );
            let softmins =
                kernel.chunks(3).map(|row| -epsilon * (row.iter().sum::<f64>() / 3.0).ln());
            assert_close(found.value(), softmins.sum::<f64>() / 4.0, 1e-10);
            continue;
        }
        let wanted = Dense::new(&uniform(4), &uniform(columns), &values)
            .with_cost(|s, t, value| if references == 0 && s == t { INF } else { value })
            .solve(Sinkhorn::new().epsilon(epsilon))
            .unwrap();
        assert_close(found.value(), wanted.value, 1e-8);
        assert_all_close(&by_rows(found.view_plan().unwrap()), &wanted.plan, 1e-7);
    }
}

#[test]
fn shuffled_affine_images_are_brought_together() {
    for_seeds(6, |seed| {
        let mut random = Random::new(seed);
        let x: Vec<f64> =
            (0..150).flat_map(|_| [random.unit().powi(4), (2.0 * random.unit()).round()]).collect();
        let map = random.normals(10, 0.0);
        let y: Vec<f64> =
            x.chunks(2).rev().flat_map(|x| map.chunks(2).map(|row| 5.0 + dot(row, x))).collect();
        let mut solver = solver(ViewModel::cca(), Options::new().restarts(15).tolerance(1e-6));
        let found = solver.fit(&[cloud(&x, 2), cloud(&y, 5)]).unwrap();
        let [first, second] =
            [found.mapped(0).unwrap(), found.mapped(1).unwrap().reverse_rows()].map(by_rows);
        assert_all_close(&first, &second, 1e-3);
    });
}

#[test]
fn hierarchical_transport_groups_related_views() {
    for_seeds(3, |seed| {
        let mut random = Random::new(seed);
        let views = [
            (300, 3, corners as fn(&mut _) -> _),
            (280, 4, ring),
            (260, 2, ring),
            (240, 6, corners),
            (310, 5, corners),
            (250, 3, ring),
        ]
        .map(|(n, d, law)| drawn(n, d, law, &mut random));
        for references in [0, 2] {
            let mut solver = solver(
                ViewModel::hierarchical(references),
                Options::new().projections(20).restarts(9).seed(seed),
            );
            let groups = solver.fit(&measures(&views)).unwrap().labels().unwrap();
            let with_first: Vec<bool> = groups.iter().map(|&group| group == groups[0]).collect();
            assert_eq!(
                with_first,
                [true, false, false, true, true, false],
                "{references}: {groups:?}"
            );
        }
    });
}

#[test]
fn groups_of_views_may_differ_in_size() {
    let mut random = Random::new(0);
    let laws = [corners as fn(&mut _) -> _, ring, ring, ring, ring, ring];
    let views = laws.map(|law| drawn(250, 3, law, &mut random));
    let mut solver = solver(ViewModel::hierarchical(2), Options::new());
    let groups = solver.fit(&measures(&views)).unwrap().labels().unwrap();
    assert!(groups[1..].iter().all(|&group| group != groups[0]), "{groups:?}");
}

#[test]
fn constant_and_collinear_columns_and_units_change_nothing() {
    let mut random = Random::new(2);
    let views = [drawn(60, 2, corners, &mut random), drawn(50, 2, corners, &mut random)];
    let padded =
        views[0].0.chunks(2).flat_map(|x| [0.1, 1e9 * x[0], 0.0, 1e-9 * x[1], 3.0 * x[0] - x[1]]);
    let padded = [(padded.collect(), 5), views[1].clone()];
    let mut solver =
        solver(ViewModel::cca(), Options::new().restarts(15).tolerance(1e-8).projections(400));
    let wanted = solver.fit(&measures(&views)).unwrap().value();
    let found = solver.fit(&measures(&padded)).unwrap();
    assert_white(found, &padded);
    // The maps may differ by a rotation, which meets other directions.
    assert_close(found.value(), wanted, 0.02);
    let message = crate::support::solver(ViewModel::cca().components(3), few())
        .fit(&measures(&padded))
        .unwrap_err()
        .to_string();
    assert_says(
        &message,
        "components is 3, but the centred points of measures[0] have a rank of only 2",
    );
}

#[test]
fn bad_views_are_refused_and_the_model_is_kept() {
    let mut random = Random::new(0);
    let views = [(30, 3), (20, 4)].map(|(n, d)| (random.units(n * d), d));
    let [x, y] = measures(&views)[..] else { unreachable!() };
    for model in models() {
        let mut solver = solver(model, few());
        assert_says(&solver.transform(&[x, y]).unwrap_err().to_string(), "no model yet");
        let wanted = by_rows(solver.fit(&[x, y]).unwrap().mapped(1).unwrap());
        assert_says(&solver.fit(&[x]).unwrap_err().to_string(), "at least two");
        assert_says(
            &solver.fit(&[x, cloud(&[1.0; 8], 2)]).unwrap_err().to_string(),
            "rank of only 0",
        );
        assert_says(
            &solver.fit(&[x, cloud(&[1.0, f64::NAN], 1)]).unwrap_err().to_string(),
            "measures[1].points[1, 0]",
        );
        assert_says(&solver.transform(&[x]).unwrap_err().to_string(), "has 2 views");
        assert_says(
            &solver.transform(&[y, x]).unwrap_err().to_string(),
            "has 4 columns, but that view had 3",
        );
        let one = solver.transform(&[x, cloud(&views[1].0[..4], 4)]).unwrap().mapped(1).unwrap();
        assert_all_close(&by_rows(one), &wanted[..2], 1e-10);
    }
    let message = solver(KernelFusion::new(), Options::new()).fit(&[x]).unwrap_err().to_string();
    assert_says(&message, "at least two views");
}

#[test]
fn threads_change_no_bit() {
    let mut random = Random::new(0);
    let views = [(300, 3), (200, 4), (250, 6)].map(|(n, d)| (random.units(n * d), d));
    let [one, two] = [1, 2].map(|threads| {
        let mut linear = solver(ViewModel::hierarchical(2), few().threads(threads));
        let mut fusion = solver(KernelFusion::new(), Options::new().threads(threads));
        [linear.fit(&measures(&views)), fusion.fit(&measures(&views))]
            .map(|found| found.unwrap().value())
    });
    assert_eq!(one, two);
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn fusion_finds_digits_in_classes_of_unequal_sizes() {
    let data = crate::real_data::data_folder().join("mfeat");
    let digits: Vec<usize> = (0..200).chain(200..270).chain(400..430).collect();
    let views = [("mfeat-pix.csv", 240), ("mfeat-fac.csv.gz", 216)].map(|(file, d)| {
        let all = crate::real_data::numbers(&data.join(file));
        (digits.iter().flat_map(|i| all[i * d..][..d].to_vec()).collect(), d)
    });
    for balanced in [false, true] {
        let mut solver = solver(KernelFusion::new().clusters(3).balanced(balanced), Options::new());
        let labels = solver.fit(&measures(&views)).unwrap().labels_of(0).unwrap();
        let pairs = (0..300).flat_map(|i| (0..i).map(move |k| (i, k)));
        let wrong = pairs
            .filter(|&(i, k)| (labels[i] == labels[k]) != (digits[i] / 200 == digits[k] / 200));
        assert_eq!(wrong.count() < 300 * 299 / 2 / 25, !balanced);
    }
}

#[test]
fn fusion_finds_the_clusters_of_each_view() {
    for_seeds(6, |seed| {
        let mut random = Random::new(seed);
        // Point i is in cluster i % 3, and the last column is constant.
        let mut view = |n: usize, d: usize| {
            let entry = |at: usize| {
                if at % d == d - 1 {
                    7.0
                } else {
                    f64::from(at / d % 3 == at % d) + 0.3 * random.unit()
                }
            };
            ((0..n * d).map(entry).collect(), d)
        };
        let (views, new) = ([view(60, 4), view(90, 3), view(45, 4)], [view(75, 4)]);
        let assert_found = |solution: Solution<'_>, s: usize| {
            let labels = solution.labels_of(s).unwrap();
            assert_eq!(labels, labels[..3].repeat(labels.len() / 3));
            assert_eq!(labels[..3].iter().map(|label| 1 << label).sum::<usize>(), 7);
        };
        let mut solver = solver(KernelFusion::new().clusters(3), Options::new());
        let fitted = solver.fit(&measures(&views)).unwrap();
        (0..3).for_each(|s| assert_found(fitted, s));
        let kernel = by_rows(fitted.structure().unwrap());
        assert!(kernel[0] > 0.5 && kernel[1].abs() < 1e-6, "{kernel:?}");
        assert_found(solver.transform(&measures(&new)).unwrap(), 0);
    });
}
