use super::*;
use crate::gromov::Network;
use kantor::{
    Barycenter, Barycenter1d, CancelToken, Emd, FreeBarycenter, GraphModel, Method, Model, Options,
    Sinkhorn, Sliced, SlicedBarycenter, Solver, Status,
};

fn samples(count: usize, d: usize) -> Vec<Vec<f64>> {
    let mut random = Random::new(5);
    (0..count).map(|k| random.normals(d * (6 + k % 7), 0.1 * k as f64)).collect()
}

fn bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|x| x.to_bits()).collect()
}

#[test]
fn pairs_are_shared_and_every_rank_gets_all_the_values() {
    fn check<M: Method>(method: M) {
        let mut samples = samples(23, 2);
        samples[9][3] = f64::NAN;
        let all: Vec<_> = samples.iter().map(|x| cloud(x, 2)).collect();
        for (ranks, right) in [(1, None), (3, None), (4, Some(&all[..3]))] {
            let wanted = solver(method.clone(), Options::new()).pairwise(&all, right).unwrap();
            on_ranks(ranks, |rank| {
                let options = Options::new().threads(1 + rank.rank % 2);
                let found = rank.solver(method.clone(), options).pairwise(&all, right).unwrap();
                for (got, wanted) in found.values().iter().zip(wanted.values()) {
                    assert!((got - wanted).abs() <= 1e-12 || (got.is_nan() && wanted.is_nan()));
                }
                assert_eq!(
                    (found.statuses(), found.epsilon()),
                    (wanted.statuses(), wanted.epsilon())
                );
                let [got, wanted] = [&found, &wanted].map(|own| own.first_failure().unwrap());
                assert_eq!(
                    got.1.to_string(),
                    format!("on rank {}: {}", wanted.0 % ranks, wanted.1)
                );
            });
        }
    }
    check(Emd::new());
    check(Sinkhorn::new());
    check(Sliced::new());
}

#[test]
fn barycenters_have_the_bits_of_one_process() {
    fn check<M: Model>(method: M, d: usize) {
        let samples = samples(5, d);
        let all: Vec<_> = samples.iter().map(|x| cloud(x, d)).collect();
        let fit = |mut solver: Solver<M>| {
            let found = solver.fit(&all).unwrap();
            (
                found.status(),
                found.value(),
                bits(found.weights().unwrap()),
                bits(&by_rows(found.points().unwrap())),
            )
        };
        let wanted = fit(solver(method.clone(), Options::new()));
        for ranks in [2, 3, 7] {
            on_ranks(ranks, |rank| {
                assert_eq!(fit(rank.solver(method.clone(), Options::new())), wanted)
            });
        }
    }
    check(Barycenter::new(), 2);
    check(Barycenter::new().debiased(true), 2);
    check(FreeBarycenter::new(), 2);
    check(SlicedBarycenter::new(), 2);
    check(Barycenter1d::new(), 1);
}

#[test]
fn models_of_graphs_have_the_bits_of_one_process() {
    let mut random = Random::new(1);
    let graphs: Vec<_> = (0..19).map(|k| Network::random(4 + k % 4, false, &mut random)).collect();
    let all: Vec<_> = graphs.iter().map(Network::measure).collect();
    for method in crate::learn::kinds() {
        let fit = |mut solver: Solver<GraphModel>| {
            let found = solver.fit(&all).unwrap();
            let plans: Vec<_> = (0..19).map(|k| found.plan_of(k).map(by_rows)).collect();
            let outcome = crate::learn::outcome(found);
            let next = solver.update(&all[..5]).ok().map(crate::learn::outcome);
            ((outcome, next, solver.save().unwrap()), plans)
        };
        let (wanted, plans) = fit(solver(method.clone(), Options::new()));
        let found = on_ranks(3, |rank| fit(rank.solver(method.clone(), Options::new())));
        assert!(found.iter().all(|own| own.0 == wanted), "{method:?}");
        for (k, plan) in plans.into_iter().enumerate() {
            assert_eq!(
                found.iter().filter_map(|own| own.1[k].clone()).collect::<Vec<_>>(),
                Vec::from_iter(plan)
            );
        }
    }
}

#[test]
fn unlike_collections_and_stops_end_alike_on_all_ranks() {
    let samples = samples(30, 2);
    let all: Vec<_> = samples.iter().map(|x| cloud(x, 2)).collect();
    fn check<M: Method>(
        method: M,
        all: &[Measure<'_>],
        call: impl Fn(&mut Solver<M>, &[Measure<'_>]) -> Result<Status, kantor::Error> + Sync,
    ) {
        on_ranks(3, |rank| {
            let (own, token, mut solver) =
                (rank.rank, CancelToken::new(), rank.solver(method.clone(), Options::new()));
            assert_says(
                &call(&mut solver, &all[own / 2..][..29]).unwrap_err().to_string(),
                "differs from that of rank 0",
            );
            solver.set_cancel((own == 1).then(|| token.clone()));
            token.cancel();
            assert_eq!(
                (call(&mut solver, all), solver.stopping_rank()),
                (Ok(Status::Cancelled), Some(1))
            );
            token.reset();
            assert_eq!(
                (call(&mut solver, all), solver.stopping_rank()),
                (Ok(Status::Solved), None)
            );
        });
    }
    check(Emd::new(), &all, |solver, all| Ok(solver.pairwise(all, None)?.statuses()[1].unwrap()));
    check(Barycenter::new(), &all, |solver, all| Ok(solver.fit(all)?.status()));
    check(FreeBarycenter::new(), &all, |solver, all| Ok(solver.fit(all)?.status()));
    check(GraphModel::gdl().epochs(1.0), &all, |solver, all| Ok(solver.fit(all)?.status()));
    check(GraphModel::kmeans(), &all, |solver, all| Ok(solver.fit(all)?.status()));
}
