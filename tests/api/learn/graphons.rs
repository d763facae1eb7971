use super::*;
use kantor::GraphBuilder;
use kantor::faer::Mat;

type Graphon = fn(f64, f64) -> f64;
const GRAPHONS: [Graphon; 2] = [|x, y| x * y, |x, y| (x - y).abs()];

fn from_graphon(graphon: Graphon, n: usize, random: &mut Random) -> Network {
    let places = random.units(n);
    drawn(n, random, |i, k| graphon(places[i], places[k]))
}

/// On a fine grid, with no reordering.
fn error(steps: &Network, graphon: Graphon) -> f64 {
    let (place, block) =
        (|i: usize| (i as f64 + 0.5) / 300.0, |i: usize| (2 * i + 1) * steps.len() / 600);
    let squares = Network::of(300, |(i, k)| {
        square(steps.at(block(i), block(k)), graphon(place(i), place(k)))
    });
    squares.structure.iter().sum::<f64>().sqrt() / 300.0
}

#[test]
fn graphons_are_found_from_unaligned_graphs() {
    for_seeds(1, |seed| {
        for graphon in GRAPHONS {
            let mut random = Random::new(seed);
            let graphs = [(); 10].map(|()| from_graphon(graphon, 200, &mut random));
            let steps = atom(&fitted(GraphModel::graphon(), Options::new().threads(2), &graphs), 0);
            assert!(
                steps.len() == 26 && error(&steps, graphon) <= 0.03,
                "{}",
                error(&steps, graphon)
            );
        }
    });
}

#[test]
fn a_mixture_separates_two_graphons() {
    for_most_seeds(1, |seed| {
        let mut random = Random::new(seed);
        let graphs: Vec<_> =
            (0..16).map(|k| from_graphon(GRAPHONS[k % 2], 60 + k, &mut random)).collect();
        let solver = fitted(GraphModel::graphon().clusters(2), Options::new(), &graphs);
        let labels = solver.solution().unwrap().labels().unwrap();
        assert_same_groups(labels, |k| k % 2);
        assert!((0..2).all(|k| error(&atom(&solver, labels[k]), GRAPHONS[k]) < 0.07));
    });
}

#[test]
fn the_shares_of_a_mixture_are_free() {
    for_most_seeds(2, |seed| {
        let (mut random, kinds) = (Random::new(seed), [GRAPHONS[0], |_, _| 0.6]);
        let graphs: Vec<_> =
            (0..20).map(|k| from_graphon(kinds[k / 18], 60, &mut random)).collect();
        let solver = fitted(GraphModel::graphon().clusters(2), Options::new(), &graphs);
        let labels = solver.solution().unwrap().labels().unwrap();
        assert_same_groups(labels, |k| k / 18);
        let rare = atom(&solver, labels[19]).structure;
        assert_close(dot(&rare, &uniform(rare.len())), 0.6, 0.05);
    });
}

#[test]
fn smoothing_solves_its_normal_equations_and_loops_do_not_count() {
    for_seeds(1, |seed| {
        let graphs = [from_graphon(GRAPHONS[0], 40, &mut Random::new(seed)).mapped(|x| 0.5 + x)];
        let [rough, smooth] = [0.0, 0.7].map(|smoothing| {
            atom(&fitted(GraphModel::graphon().smoothing(smoothing), sized(5), &graphs), 0)
        });
        let laplacian = |w: &Network| {
            Network::of(5, |(j, l)| {
                4.0 * w.at(j, l)
                    - w.at(j.saturating_sub(1), l)
                    - w.at((j + 1).min(4), l)
                    - w.at(j, l.saturating_sub(1))
                    - w.at(j, (l + 1).min(4))
            })
        };
        let bent = laplacian(&laplacian(&smooth));
        assert_all_close(
            &Network::of(5, |(j, l)| smooth.at(j, l) + 0.7 * bent.at(j, l)).structure,
            &rough.structure,
            1e-12,
        );
        let clique = [Network::of(12, |(i, k)| f64::from(i != k))];
        assert_all_close(
            &atom(&fitted(GraphModel::graphon(), sized(3), &clique), 0).structure,
            &[1.0; 9],
            1e-9,
        );
    });
}

fn sample(graphon: Measure<'_>, nodes: usize, seed: u64) -> Result<Network, kantor::Error> {
    let (graph, mut dense) =
        (GraphBuilder::new().sample(nodes, seed).build(&graphon, None)?, Mat::zeros(nodes, nodes));
    graph.write_to(dense.as_mut())?;
    Ok(Network::of(nodes, |at| dense[at]))
}

#[test]
fn samples_have_the_blocks_and_chances_of_their_graphon() {
    for chances in [[1.0, 0.3, 0.3, 0.05], [1.0, 0.6, 0.0, 0.05]] {
        let graphon = Measure::new().structure(rows(&chances, 2)).weights(&[1.0, 3.0][..]);
        let graph = sample(graphon, 800, 0).unwrap();
        let is_light =
            |i: usize| usize::from((0..800).map(|k| graph.at(i, k)).sum::<f64>() < 250.0);
        let (blocks, mut sums, mut pairs) =
            ((0..800).map(is_light).collect::<Vec<_>>(), [0.0; 4], [0.0; 4]);
        for (i, k) in (0..800).flat_map(|i| (0..800).map(move |k| (i, k))) {
            assert!(
                graph.at(i, i) == 0.0
                    && (chances[1] != chances[2] || graph.at(i, k) == graph.at(k, i))
            );
            sums[2 * blocks[i] + blocks[k]] += graph.at(i, k);
            pairs[2 * blocks[i] + blocks[k]] += f64::from(i != k);
        }
        assert_all_close(&[0, 1, 2, 3].map(|at| sums[at] / pairs[at]), &chances, 0.006);
        assert!((550..650).contains(&blocks.iter().sum::<usize>()) && !blocks.is_sorted());
        let [first, again, other] =
            [1, 1, 2].map(|seed| sample(graphon, 30, seed).unwrap().structure);
        assert!(first == again && first != other);
    }
}

#[test]
fn a_sample_that_cannot_be_drawn_is_refused() {
    let refusal = |chance: f64, nodes| {
        GraphBuilder::new()
            .sample(nodes, 0)
            .build(&Measure::new().structure(&[chance][..]), None)
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(1.5, 9).contains("structure[0, 0] is 1.5"));
    assert!(refusal(0.5, 100_000_000).contains("5.0e15 entries"));
}
