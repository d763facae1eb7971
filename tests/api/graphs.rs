//! Structures from graphs, against closed forms and brute force.

use crate::gromov::Network;
use crate::support::*;
use kantor::faer::MatMut;
use kantor::{EdgeWeight, GraphBuilder, Matrix, Measure, Representation, ThreadPool};

fn built(builder: &GraphBuilder, measure: Measure<'_>) -> Vec<f64> {
    let graph = builder.build(&measure, ThreadPool::new(2).ok().as_ref()).unwrap();
    let n = graph.degree_weights().len();
    let mut out = vec![f64::NAN; n * n];
    graph.write_to(MatMut::from_row_major_slice_mut(&mut out, n, n)).unwrap();
    out
}

fn making(representation: Representation) -> GraphBuilder {
    GraphBuilder::new().representation(representation)
}

fn weighted(seed: u64) -> Network {
    let mut random = Random::new(seed);
    Network::random(1 + random.below(30), seed % 2 == 1, &mut random)
        .mapped(|x| if x < 0.25 { x } else { 0.0 })
}

#[test]
fn shortest_paths_equal_floyd_and_warshall() {
    for_seeds(30, |seed| {
        let (graph, is_unit) = (weighted(seed), seed % 3 == 0);
        let (n, (starts, columns, values)) = (graph.len(), graph.compressed());
        let mut wanted = Network::of(n, |(i, k)| match graph.at(i, k) {
            _ if i == k => 0.0,
            0.0 => INF,
            length => {
                if is_unit {
                    1.0
                } else {
                    length
                }
            }
        });
        for via in 0..n {
            wanted =
                Network::of(n, |(i, k)| wanted.at(i, k).min(wanted.at(i, via) + wanted.at(via, k)));
        }
        let builder = making(Representation::ShortestPaths).edge_weight(if is_unit {
            EdgeWeight::Unit
        } else {
            EdgeWeight::Given
        });
        match builder.build(&graph.measure(), None) {
            Ok(_) => assert!(!wanted.structure.contains(&INF)),
            Err(error) => assert_says(&error.to_string(), "disconnected"),
        }
        let sparse = Measure::new().structure(Matrix::csr(&starts, &columns, &values, n));
        for measure in [graph.measure(), sparse] {
            let got = built(&builder.clone().unreachable(99.0), measure);
            assert_all_close(&got, &wanted.mapped(|x| x.min(99.0)).structure, 1e-14);
        }
    });
}

#[test]
fn laplacians_heat_kernels_and_degrees_meet_their_definitions() {
    for_seeds(20, |seed| {
        let (graph, is_normalized) = (weighted(seed), seed % 4 >= 2);
        let n = graph.len();
        let even = Network::of(n, |(i, k)| graph.at(i, k).midpoint(graph.at(k, i)));
        let degrees: Vec<f64> = even.structure.chunks(n).map(|row| row.iter().sum()).collect();
        let outward = |i: usize| (0..n).filter(|&k| k != i).map(|k| even.at(i, k)).sum::<f64>();
        let laplacian = Network::of(n, |(i, k)| {
            let entry = if i == k { outward(i) } else { -even.at(i, k) };
            if is_normalized && entry != 0.0 {
                entry / (outward(i) * outward(k)).sqrt()
            } else {
                entry
            }
        });
        let make = |representation| {
            built(
                &making(representation).normalized_laplacian(is_normalized).heat_time(0.7),
                graph.measure(),
            )
        };
        assert_eq!(make(Representation::Adjacency), graph.structure);
        assert_all_close(&make(Representation::Laplacian), &laplacian.structure, 1e-14);
        let series = (1..40).rev().fold(vec![0.0; n * n], |tail, order| {
            let product = between(&laplacian.structure, &tail, n, dot);
            Network::of(n, |(i, k)| f64::from(i == k) - 0.7 / f64::from(order) * product[i * n + k])
                .structure
        });
        assert_all_close(&make(Representation::HeatKernel), &series, 1e-12);
        let weights =
            if degrees.iter().any(|&x| x > 0.0) { normalised(degrees) } else { uniform(n) };
        assert_all_close(
            GraphBuilder::new().build(&graph.measure(), None).unwrap().degree_weights(),
            &weights,
            1e-15,
        );
    });
}

#[test]
fn neighbours_are_the_nearest_in_either_direction() {
    for_seeds(10, |seed| {
        let (n, count) = (5 + 20 * (seed as usize % 10), 1 + seed as usize % 4);
        let points = Random::new(seed).normals(3 * n, 0.0);
        let apart = between(&points, &points, 3, |x, y| squared(x, y).sqrt());
        let is_near = |i: usize, k: usize| {
            apart[i * n..][..n].iter().filter(|&&x| x < apart[i * n + k]).count() <= count
        };
        let wanted =
            Network::of(n, |(i, k)| f64::from(is_near(i, k) || is_near(k, i)) * apart[i * n + k]);
        let builder = GraphBuilder::new().neighbors(count);
        assert_eq!(
            built(&builder, cloud(&points, 3)),
            wanted.mapped(|x| f64::from(x > 0.0)).structure
        );
        let longest = wanted.structure.iter().copied().fold(0.0, f64::max);
        let lengths =
            built(&builder.edge_weight(EdgeWeight::Distance).rescale(true), cloud(&points, 3));
        assert_all_close(&lengths, &scaled(&wanted.structure, 1.0 / longest), 1e-14);
    });
}

#[test]
fn bad_graphs_are_refused() {
    let refusal = |builder: GraphBuilder, measure: Measure<'_>| {
        builder.build(&measure, None).unwrap_err().to_string()
    };
    let (negative, ring) = (Network::of(2, |_| -1.0), Network::cycle(4));
    assert_says(&refusal(GraphBuilder::new(), negative.measure()), "measure.structure[0, 0]");
    assert_says(
        &refusal(GraphBuilder::new().edge_weight(EdgeWeight::Distance), ring.measure()),
        "points",
    );
    assert_says(&refusal(GraphBuilder::new().heat_time(-1.0), ring.measure()), "heat_time");
    let starts = vec![0; 10_002];
    let large = Measure::new().structure(Matrix::csr(&starts, &[], &[], 10_001));
    assert_says(&refusal(making(Representation::HeatKernel), large), "10000");
}
