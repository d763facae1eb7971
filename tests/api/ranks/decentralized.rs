use super::*;
use kantor::{Decentralized, Options, Sinkhorn, Solution, Status};

/// The sides of `clouds`, cut among agents.
struct Agents {
    clouds: Clouds,
    own: [Vec<Range<usize>>; 2],
}

impl Agents {
    fn random(counts: [usize; 2], d: usize, seed: u64) -> Self {
        let mut random = Random::new(!seed);
        let own = counts.map(|count| {
            let mut end = 0;
            (0..count)
                .map(|_| {
                    let len = 3 + random.below(25);
                    end += len;
                    end - len..end
                })
                .collect::<Vec<_>>()
        });
        let [n, m] = own.each_ref().map(|side| side.last().unwrap().end);
        Self { clouds: Clouds::random(n, m, d, seed), own }
    }

    fn measures(&self) -> Vec<Measure<'_>> {
        (0..2)
            .flat_map(|side| {
                self.own[side].iter().map(move |own| part(&self.clouds, side, own.clone()))
            })
            .collect()
    }

    fn masses(&self, side: usize) -> Vec<f64> {
        self.own[side]
            .iter()
            .map(|own| self.clouds.weights[side][own.clone()].iter().sum())
            .collect()
    }

    fn method(&self) -> Decentralized {
        Decentralized::new().source_agents(self.own[0].len())
    }

    fn value(&self, method: Decentralized, options: Options) -> f64 {
        let mut solver = solver(method, options);
        let found = solver.fit(&self.measures()).unwrap();
        assert_eq!(found.status(), Status::Solved);
        found.value()
    }
}

fn of_agents(agents: Range<usize>, read: impl Fn(usize) -> Vec<f64>) -> Vec<f64> {
    agents.flat_map(read).collect()
}

#[test]
fn exact_kernels_and_a_matching_protocol_give_sinkhorn() {
    for_seeds(20, |seed| {
        let counts = [1 + seed as usize % 10, 1 + 3 * seed as usize % 7];
        let agents = Agents::random(counts, 2, seed);
        let wanted =
            Answer::from(agents.clouds.solve(&mut solver(Sinkhorn::new(), Options::new())));
        let mut solver = solver(
            agents.method().partners(1 + seed as usize % 3),
            Options::new().tolerance(1e-10).seed(seed),
        );
        let found = solver.fit(&agents.measures()).unwrap();
        assert_eq!(found.status(), Status::Solved);
        assert_close(found.epsilon().unwrap(), wanted.epsilon.unwrap(), 1e-12);
        assert_close(found.value(), wanted.value, 1e-10);
        assert_close(found.transport_cost().unwrap(), wanted.transport_cost, 1e-7);
        let (plan, potential) =
            (|k| by_rows(found.plan_of(k).unwrap()), |k| found.potential_of(k).unwrap().to_vec());
        let (sources, targets) = (0..counts[0], counts[0]..counts[0] + counts[1]);
        assert_all_close(&of_agents(sources.clone(), plan), &wanted.plan, 1e-8);
        assert_all_close(
            &by_rows(rows(&of_agents(targets.clone(), plan), wanted.f.len()).transpose()),
            &wanted.plan,
            1e-8,
        );
        assert_all_close(
            &[of_agents(sources, potential), of_agents(targets, potential)].concat(),
            &[wanted.f, wanted.g].concat(),
            1e-5,
        );
    });
}

#[test]
fn the_error_of_a_sketch_falls_as_its_bits_grow() {
    let agents = Agents::random([4, 4], 10, 0);
    let (method, exact) =
        (agents.method().epsilon(2.0), agents.value(agents.method().epsilon(2.0), Options::new()));
    let errors = [50, 400, 3200].map(|bits| {
        (0..6)
            .map(|seed| {
                (agents.value(method.clone().bits(bits), Options::new().seed(seed)) / exact - 1.0)
                    .abs()
                    / 6.0
            })
            .sum::<f64>()
    });
    assert!(
        errors[0] > 2.0 * errors[1] && errors[1] > 2.0 * errors[2] && errors[2] < 0.005,
        "{errors:?}"
    );
}

#[test]
fn a_protocol_moves_the_value_by_no_more_than_its_mismatch_allows() {
    for_seeds(30, |seed| {
        let (agents, mut random) = (Agents::random([3, 4], 2, seed), Random::new(seed));
        let matching = between(&agents.masses(0), &agents.masses(1), 1, |a, b| a[0] * b[0]);
        let is_cut = |at: usize| seed % 2 == 0 && at % 5 == 1;
        let protocol =
            normalised(
                matching
                    .iter()
                    .enumerate()
                    .map(|(at, x)| {
                        if is_cut(at) { 0.0 } else { x * (1.0 + seed as f64 * 0.2 * random.unit()) }
                    })
                    .collect(),
            );
        let mismatch: f64 = protocol.iter().zip(&matching).map(|(x, y)| (x - y).abs()).sum();
        let (all, mut central) = (
            agents.measures(),
            solver(Sinkhorn::new().epsilon(1.0), Options::new().normalize(true)),
        );
        let pairs = central.pairwise(&all[..3], Some(&all[3..])).unwrap();
        let value = agents.value(
            agents.method().epsilon(1.0).protocol(rows(&protocol, 4)).unwrap(),
            Options::new(),
        );
        let moved = (value - agents.clouds.solve(&mut central).value()).abs();
        assert!(
            moved <= mismatch * pairs.values().iter().copied().fold(0.0, f64::max)
                && (moved > 1e-6 || mismatch < 0.01)
        );
        // Each pair solved by itself is feasible, but holds the pair's mass fixed.
        assert!(value <= dot(&protocol, pairs.values()) + 1e-6);
    });
}

fn summary(found: Solution<'_>) -> (Status, u64, Option<u64>) {
    (found.status(), found.iterations(), found.bytes_sent())
}

#[test]
fn agents_as_ranks_send_only_sketches_potentials_and_scalars() {
    const BITS: usize = 128;
    let (agents, protocol) =
        (Agents::random([2, 4], 11, 3), [1.0, 2.0, 1.0, 0.0, 0.0, 1.0, 1.0, 3.0]);
    for bits in [0, BITS] {
        let (method, all) = (
            agents.method().protocol(rows(&protocol, 4)).unwrap().partners(1).bits(bits),
            agents.measures(),
        );
        let mut together = solver(method.clone(), Options::new());
        let wanted = together.fit(&all).unwrap();
        let (value, counts) = (wanted.value(), summary(wanted));
        let records = on_ranks(6, |rank| {
            let (own, record, mut solver) =
                (rank.rank, rank.record.clone(), rank.solver(method.clone(), Options::new()));
            let found = solver.fit(&all[own..=own]).unwrap();
            assert_eq!(summary(found), counts);
            assert_close(found.value(), value, 1e-12);
            (
                record.lock().unwrap().clone(),
                by_rows(found.plan_of(0).unwrap()),
                found.potential_of(0).unwrap().to_vec(),
            )
        });
        assert_eq!(
            records
                .iter()
                .flat_map(|own| &own.0.sent)
                .map(|message| message.1.len() as u64)
                .sum::<u64>(),
            counts.2.unwrap()
        );
        for (k, (record, plan, potential)) in records.iter().enumerate() {
            assert_all_close(plan, &by_rows(wanted.plan_of(k).unwrap()), 1e-12);
            let (side, own) = if k < 2 {
                (0, agents.own[0][k].clone())
            } else {
                (1, agents.own[1][k - 2].clone())
            };
            let (points, weights) = (
                &agents.clouds.points[side][11 * own.start..11 * own.end],
                &agents.clouds.weights[side][own.clone()],
            );
            assert!(
                record.reduced.iter().all(|numbers| numbers.len() <= 8)
                    && record.gathered.iter().all(|bytes| bytes.len() <= 24)
            );
            let leaks = record
                .sent
                .iter()
                .any(|message| reals(&message.1).iter().any(|x| points.contains(x)));
            assert_eq!(leaks, bits == 0);
            for other in (0..6).filter(|_| bits > 0) {
                let messages: Vec<_> = record
                    .sent
                    .iter()
                    .filter(|message| message.0 == other)
                    .map(|message| reals(&message.1))
                    .collect();
                let talks =
                    (k < 2) != (other < 2) && protocol[4 * k.min(other) + k.max(other) - 2] > 0.0;
                assert_eq!(talks, !messages.is_empty());
                let Some((sketch, potentials)) = messages.split_first() else { continue };
                let norms: Vec<f64> = points.chunks(11).map(|x| dot(x, x).sqrt()).collect();
                assert_all_close(
                    &sketch.chunks(1 + BITS / 64).map(|words| words[0]).collect::<Vec<_>>(),
                    &norms,
                    1e-12,
                );
                assert!(potentials.iter().all(|message| message.len() == own.len()));
                let last = potentials.last().unwrap().iter().zip(potential).zip(weights);
                let shifts: Vec<f64> = last
                    .map(|((sent, potential), weight)| {
                        sent - potential - wanted.epsilon().unwrap() * weight.ln()
                    })
                    .collect();
                assert_all_close(&shifts, &vec![shifts[0]; own.len()], 1e-10);
            }
        }
    }
}

#[test]
fn bad_agents_and_protocols_are_named_and_stops_are_honest() {
    let agents = Agents::random([2, 2], 2, 0);
    let (all, with) = (agents.measures(), |chances: &[f64], cols| {
        Decentralized::new().protocol(rows(chances, cols))
    });
    let refusal = |method, all: &[Measure<'_>]| {
        solver(method, Options::new()).fit(all).unwrap_err().to_string()
    };
    assert_says(&with(&[1.0, -1.0], 2).unwrap_err().to_string(), "protocol[0, 1] is -1");
    assert_says(
        &refusal(with(&[1.0, 0.0, 1.0, 0.0], 2).unwrap(), &all),
        "agent [3] nobody to talk to",
    );
    assert_says(
        &refusal(with(&[1.0, 1.0], 1).unwrap(), &all),
        "protocol is 2 x 1, but there are 2 source agents and 2",
    );
    assert_says(&refusal(Decentralized::new(), &all[..1]), "each side needs at least one");
    assert_says(
        &refusal(Decentralized::new(), &[all[0], cloud(&[0.0], 1)]),
        "agent [1] have 1 columns",
    );
    on_ranks(4, |rank| {
        let (own, mut solver) =
            (rank.rank, rank.solver(Decentralized::new().partners(1), Options::new()));
        let broken = [if own == 3 { cloud(&[0.0, f64::NAN], 2) } else { all[own] }];
        assert_says(
            &solver.fit(&broken).unwrap_err().to_string(),
            "on rank 3: measures[0].points[0, 1] is NaN",
        );
        solver.set_options(Options::new().time_limit(if own == 1 { 0.0 } else { INF })).unwrap();
        assert_eq!(solver.fit(&all[own..=own]).unwrap().status(), Status::TimeLimit);
        solver.set_options(Options::new().max_iterations(6)).unwrap();
        let found = solver.fit(&all[own..=own]).unwrap();
        assert!(
            (found.status(), found.iterations()) == (Status::IterationLimit, 6)
                && found.marginal_error().unwrap() > 1e-6
        );
    });
    let mut tiny = solver(Decentralized::new().epsilon(1e-30), Options::new().max_iterations(200));
    assert_ne!(tiny.fit(&all).unwrap().status(), Status::Solved);
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn usps_and_mnist_are_within_a_percent_of_sinkhorn() {
    let data = crate::real_data::data_folder();
    let [x, y] = ["usps", "mnist"].map(|name| {
        crate::real_data::numbers(&data.join(format!("usps_mnist/{name}_X.csv.gz")))[..256 * 600]
            .to_vec()
    });
    let all: Vec<_> = [&x, &y]
        .into_iter()
        .flat_map(|side| side.chunks(256 * 60))
        .map(|own| cloud(own, 256))
        .collect();
    let wanted = Clouds::uniform(&x, &y, 256).value(Sinkhorn::new(), Options::new());
    assert_close(
        solver(Decentralized::new(), Options::new()).fit(&all).unwrap().value(),
        wanted,
        1e-8,
    );
}
