use super::*;
use crate::real_data::{data_folder, numbers};
use kantor::{Partition, PartitionMatrix};

fn labels(method: Partition, options: Options, measure: Measure<'_>) -> Vec<usize> {
    let mut solver = solver(method, options);
    let solution = solver.fit(&[measure]).unwrap();
    assert_eq!(solution.status(), Status::Solved);
    solution.labels().unwrap().to_vec()
}

fn adjacency(graph: &Network) -> Measure<'_> {
    Measure::new().structure(rows(&graph.structure, graph.len()))
}

fn planted(seed: u64) -> Network {
    drawn(150, &mut Random::new(seed), |i, k| if i % 3 == k % 3 { 0.4 } else { 0.03 })
}

#[test]
fn three_planted_blocks_are_found_among_six() {
    for_seeds(10, |seed| {
        let graph = planted(seed);
        for matrix in
            [PartitionMatrix::Auto, PartitionMatrix::Adjacency, PartitionMatrix::HeatKernel]
        {
            for method in [
                Partition::new().clusters(6),
                Partition::new(),
                Partition::new().clusters(3).balanced(true),
            ] {
                let found =
                    labels(method.representation(matrix), Options::new(), adjacency(&graph));
                assert!(
                    found.iter().enumerate().all(|(i, &label)| label == i % 3),
                    "{seed}, {matrix:?}: {found:?}"
                );
            }
        }
    });
}

#[test]
fn the_value_is_the_semi_relaxed_sum_less_a_constant() {
    for_seeds(1, |seed| {
        let graph = drawn(30, &mut Random::new(seed), |_, _| 0.3);
        let mut solver = solver(Partition::new().clusters(3), Options::new());
        let solution = solver.fit(&[adjacency(&graph)]).unwrap();
        let (labels, total) = (solution.labels().unwrap(), graph.structure.iter().sum::<f64>());
        let shares: Vec<f64> =
            graph.structure.chunks(30).map(|row| row.iter().sum::<f64>() / total).collect();
        let divided =
            Network::of(30, |(i, k)| graph.at(i, k) / (2.0 * total * shares[i] * shares[k]));
        let plan: Vec<f64> =
            (0..90).map(|at| f64::from(labels[at / 3] == at % 3) * shares[at / 3]).collect();
        let [sum, constant] = [1.0, 0.0].map(|entry| {
            objective(&divided, &Network::of(3, |(j, l)| entry * f64::from(j == l)), &plan, 1.0)
        });
        assert_close(solution.value(), sum - constant, 1e-12);
        assert_all_close(
            solution.target_weights().unwrap(),
            &Dense::new(&shares, &[0.0; 3], &plan).sums(&plan).1,
            1e-14,
        );
    });
}

#[test]
fn form_direction_loops_scale_and_threads_change_nothing() {
    let graph = drawn(1200, &mut Random::new(0), |i, k| if i % 4 == k % 4 { 0.02 } else { 0.005 });
    let wanted = labels(Partition::new().clusters(4), Options::new(), adjacency(&graph));
    let arcs =
        Network::of(
            1200,
            |(i, k)| if i == k { 5.0 } else { 1e200 * graph.at(i, k) * f64::from(i < k) },
        );
    let (starts, columns, values) = arcs.compressed();
    let sparse = Measure::new().structure(Matrix::csr(&starts, &columns, &values, 1200));
    assert_eq!(labels(Partition::new().clusters(4), Options::new().threads(3), sparse), wanted);
}

#[test]
fn balanced_clusters_are_of_one_size() {
    for_seeds(1, |seed| {
        let graph =
            drawn(90, &mut Random::new(seed), |i, k| if (i < 70) == (k < 70) { 0.4 } else { 0.02 });
        let [free, balanced] = [false, true].map(|balanced| {
            labels(
                Partition::new().clusters(2).balanced(balanced),
                Options::new(),
                adjacency(&graph),
            )
        });
        assert_eq!([free, balanced].map(|labels| labels.iter().sum::<usize>()), [20, 45]);
    });
}

#[test]
fn bare_graphs_are_partitioned_and_bad_ones_refused() {
    let of =
        |graph: &Network| labels(Partition::new().clusters(9), Options::new(), adjacency(graph));
    assert_eq!(of(&Network::of(1, |_| 0.0)), [0]);
    assert_eq!(of(&Network::of(3, |_| 0.0)), [0; 3]);
    assert_eq!(of(&Network::of(5, |_| 1.0)), [0; 5]);
    assert_eq!(
        of(&Network::of(8, |(i, k)| f64::from(i / 3 == k / 3 && i < 6))),
        [0, 0, 0, 1, 1, 1, 2, 2]
    );
    let refusal = |graphs: &[Network]| {
        solver(Partition::new(), Options::new()).fit(&measures(graphs)).unwrap_err().to_string()
    };
    assert!(
        refusal(&[Network::of(2, |(i, _)| -(i as f64))])
            .contains("measures[0].structure[1, 0] is -1.0")
    );
    assert!(refusal(&[Network::cycle(3), Network::cycle(3)]).contains("takes one"));
    let mut stopped = solver(Partition::new(), Options::new().time_limit(0.0));
    assert_eq!(stopped.fit(&[adjacency(&planted(0))]).unwrap().status(), Status::TimeLimit);
}

/// Adjusted mutual information, over the greater entropy (Vinh, Epps and Bailey).
fn adjusted_information(first: &[usize], second: &[usize]) -> f64 {
    let (n, mut table) = (first.len(), [[0; 100]; 100]);
    first.iter().zip(second).for_each(|(&p, &q)| table[p][q] += 1);
    let sizes = [first, second].map(|labels| {
        (0..100).map(|c| labels.iter().filter(|&&label| label == c).count()).collect::<Vec<_>>()
    });
    let term = |both: usize, a: usize, b: usize| {
        if both == 0 {
            0.0
        } else {
            both as f64 / n as f64 * ((n * both) as f64 / (a * b) as f64).ln()
        }
    };
    let factorial: Vec<f64> = (0..=n)
        .scan(0.0, |sum, k| Some(*sum + (k.max(1) as f64).ln()).inspect(|own| *sum = *own))
        .collect();
    let choose = |all: usize, some: usize| factorial[all] - factorial[some] - factorial[all - some];
    let (mut mutual, mut expected) = (0.0, 0.0);
    for (row, &a) in table.iter().zip(&sizes[0]) {
        for (&both, &b) in row.iter().zip(&sizes[1]) {
            mutual += term(both, a, b);
            let chance = |both| (choose(a, both) + choose(n - a, b - both) - choose(n, b)).exp();
            expected += ((a + b).saturating_sub(n)..=a.min(b))
                .map(|both| chance(both) * term(both, a, b))
                .sum::<f64>();
        }
    }
    let [left, right] = sizes.map(|sizes| sizes.iter().map(|&a| term(a, a, a)).sum::<f64>());
    (mutual - expected) / (left.max(right) - expected)
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn real_networks_beat_the_reference_partitions() {
    let data = data_folder();
    // The better of srGW from its best start, and Louvain.
    for (name, clusters, wanted) in [
        ("eu_email", 42, 0.481),
        ("wikipedia", 15, 0.421),
        ("amazon", 12, 0.684),
        ("village", 12, 0.881),
    ] {
        let [truth, arcs] = ["labels.txt", "edges.csv"].map(|part| {
            numbers(&data.join(format!("partition/{name}_{part}")))
                .iter()
                .map(|&x| x as usize)
                .collect::<Vec<_>>()
        });
        let (n, mut random) = (truth.len(), Random::new(0));
        let (mut graph, mut places) = (Network::of(n, |_| 0.0), (0..n).collect::<Vec<_>>());
        (0..n).for_each(|i| places.swap(i, random.below(i + 1)));
        arcs.chunks(2).for_each(|arc| graph.structure[places[arc[0]] * n + places[arc[1]]] = 1.0);
        let found = labels(Partition::new().clusters(clusters), Options::new(), adjacency(&graph));
        let score =
            adjusted_information(&truth, &places.iter().map(|&i| found[i]).collect::<Vec<_>>());
        assert!((wanted..0.95).contains(&score), "{name}: {score}");
        let [generous, unset] = [Partition::new().clusters(100), Partition::new()].map(|method| {
            let found = labels(method, Options::new(), adjacency(&graph));
            adjusted_information(&truth, &places.iter().map(|&i| found[i]).collect::<Vec<_>>())
        });
        assert!(generous >= unset - 0.01, "{name}: {generous} against {unset}");
    }
}
