//! The reference values of POT on public data, which must be met or bettered.

use super::*;
use crate::real_data::{data_folder, numbers};
use kantor::{EdgeWeight, GraphBuilder, Metric, Representation};
use std::path::Path;

/// The first graphs of a set, with their attributes or else one-hot labels.
pub fn tu_graphs(data: &Path, name: &str, features: &str, count: usize) -> Vec<Network> {
    let read = |part: &str| {
        let path = data.join(format!("tu/{name}/{name}_{part}.txt"));
        numbers(&if path.exists() { path } else { path.with_extension("txt.gz") })
    };
    let (arcs, owners, mut values) = (read("A"), read("graph_indicator"), read(features));
    if features == "node_labels" {
        values = values
            .iter()
            .flat_map(|&label| (0..7).map(move |k| f64::from(label == f64::from(k))))
            .collect();
    }
    let d = values.len() / owners.len();
    let graph = |owner: usize| {
        let [first, end] = [owner, owner + 1].map(|k| owners.partition_point(|&x| x <= k as f64));
        let mut network = Network::of(end - first, |_| 0.0);
        for arc in arcs.chunks(2).filter(|arc| (first..end).contains(&(arc[0] as usize - 1))) {
            let [i, k] = [0, 1].map(|end| arc[end] as usize - 1 - first);
            network.structure[i * (end - first) + k] = 1.0;
        }
        Network { features: values[first * d..end * d].to_vec(), ..network }
    };
    (0..count).map(graph).collect()
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn fused_on_molecules() {
    let data = data_folder();
    for (name, features, wanted) in
        [("MUTAG", "node_labels", 0.18299), ("BZR", "node_attributes", 0.67258)]
    {
        let graphs = tu_graphs(&data, name, features, 60);
        let measures: Vec<_> = graphs.iter().map(Network::measure).collect();
        let all = solver(Gromov::new().fused(0.5), Options::new().threads(2))
            .pairwise(&measures, None)
            .unwrap();
        assert!(all.statuses().iter().all(|&status| status == Some(Status::Solved)));
        let mean = all.values().iter().sum::<f64>() / (60.0 * 59.0);
        assert!((0.9 * wanted..=wanted).contains(&mean), "{name}: {mean}");
    }
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn a_subgraph_of_the_emails_is_placed_better_than_by_gw() {
    let arcs = numbers(&data_folder().join("partition/eu_email_edges.csv"));
    let mut whole = Network::of(300, |_| 0.0);
    for arc in arcs.chunks(2).filter(|arc| arc[0].max(arc[1]) < 300.0) {
        whole.structure[(300.0 * arc[0] + arc[1]) as usize] = 1.0;
    }
    let pair =
        Pair([Network::of(150, |(i, k)| whole.at(i, k)), whole.shuffled(&mut Random::new(0))]);
    let [balanced, relaxed] =
        [Gromov::new(), Gromov::new().semi_relaxed()].map(|method| pair.solved(method).0);
    assert!(relaxed < 0.04 && relaxed < balanced, "{relaxed}, {balanced}");
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn bunny_to_spot() {
    let data = data_folder();
    let pair =
        Pair([("bunny_vertices.csv.gz", 35), ("spot_vertices.csv", 2)].map(|(file, step)| {
            let all = numbers(&data.join("meshes").join(file));
            let points: Vec<&[f64]> = all.chunks(3).step_by(step).collect();
            let apart = Network::of(1000, |(i, k)| squared(points[i], points[k]).sqrt());
            let largest = apart.structure.iter().copied().fold(0.0, f64::max);
            apart.mapped(|x| x / largest)
        }));
    let (value, plan) = pair.solved(Gromov::new());
    let used: Vec<usize> = (0..plan.len()).filter(|&at| plan[at] > 0.0).collect();
    let term = |p: usize, q: usize| {
        plan[p]
            * plan[q]
            * square(pair.0[0].at(p / 1000, q / 1000), pair.0[1].at(p % 1000, q % 1000))
    };
    assert_close(
        value,
        used.iter().flat_map(|&p| used.iter().map(move |&q| term(p, q))).sum(),
        1e-10,
    );
    assert!(value <= 0.010908, "{value}");
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn the_two_views_of_snare_seq_align() {
    const N: usize = 1047;
    let data = data_folder();
    let views = ["atac", "rna"].map(|view| {
        let values = numbers(&data.join(format!("scot/snare_{view}.csv")));
        let rows = values.chunks(values.len() / N);
        rows.flat_map(|row| scaled(row, 1.0 / dot(row, row).sqrt())).collect::<Vec<f64>>()
    });
    // The cosine of centred rows is their correlation. The reference counts a cell among its 110.
    let builder = GraphBuilder::new()
        .metric(Metric::Cosine)
        .neighbors(109)
        .edge_weight(EdgeWeight::Unit)
        .representation(Representation::ShortestPaths)
        .rescale(true);
    let graphs_of = |centring: f64| {
        views.each_ref().map(|view| {
            let rows = view.chunks(view.len() / N);
            let centred: Vec<f64> = rows
                .flat_map(|row| {
                    let mean = dot(row, &uniform(row.len()));
                    row.iter().map(move |x| x - centring * mean)
                })
                .collect();
            builder.build(&cloud(&centred, centred.len() / N), None).unwrap()
        })
    };
    let method = Gromov::new().algorithm(GromovAlgorithm::Entropic);
    let mut solver = solver(method.clone(), Options::new().threads(2));
    let types = numbers(&data.join("scot/snare_labels.txt"));
    // Without centring, the product plan leads to an optimum that exchanges the cell types.
    let [plain, centred] = [0.0, 1.0].map(graphs_of);
    let [plain, centred] = [&plain, &centred]
        .map(|graphs| graphs.each_ref().map(|graph| Measure::new().structure(graph.structure())));
    for [source, target] in [plain, centred] {
        let solution = solver.solve(&source, &target, None).unwrap();
        let kept =
            solution.matching().unwrap().iter().zip(&types).filter(|&(&j, &own)| types[j] == own);
        assert!(solution.status() == Status::Solved && kept.count() > 9 * N / 10);
    }
    let [source, target] = centred;
    solver.set_method(method.epsilon(1e-3)).unwrap();
    let solution = solver.solve(&source, &target, None).unwrap();
    assert_eq!(solution.status(), Status::Solved);
    let (rna, d) = (&views[1], views[1].len() / N);
    let mut mapped = vec![0.0; N * d];
    let out = kantor::faer::MatMut::from_row_major_slice_mut(&mut mapped, N, d);
    solution.plan().unwrap().apply(rows(rna, d), out).unwrap();
    let apart = between(&scaled(&mapped, N as f64), rna, d, squared);
    let closer =
        (0..N * N).flat_map(|at| [at / N, at % N].map(|own| apart[at] < apart[own * (N + 1)]));
    let share = closer.filter(|&is_closer| is_closer).count() as f64 / (2 * N * (N - 1)) as f64;
    assert!((0.14..=0.1496).contains(&share), "{share}");
}
