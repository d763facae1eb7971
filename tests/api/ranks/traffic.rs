//! The messages of an iteration, against the formulas of the manual.

use super::*;
use kantor::{Options, Sinkhorn};

const N: usize = 96;
const M: usize = 160;
const D: usize = 3;

/// On rank 0, over ten late iterations: the reductions and their numbers, and the messages and their bytes.
fn ten_iterations(ranks: usize, options: &Options) -> [usize; 4] {
    let clouds = Clouds::random(N, M, D, 0);
    let count = |iterations: u64| {
        let is_spread = *options == options.clone().spread_target(true);
        let records = on_ranks(ranks, |rank| {
            let (source, record) = (part(&clouds, 0, even(N, &rank)), rank.record.clone());
            let target = part(&clouds, 1, if is_spread { even(M, &rank) } else { 0..M });
            // Too warm to anneal, so that no change of stage falls among the ten.
            let mut solver = rank.solver(
                Sinkhorn::new().relative_epsilon(0.08),
                options.clone().max_iterations(iterations).tolerance(1e-14),
            );
            assert_eq!(solver.solve(&source, &target, None).unwrap().iterations(), iterations);
            record.lock().unwrap().clone()
        });
        let Record { reduced, sent, .. } = &records[0];
        [
            reduced.len(),
            reduced.iter().map(Vec::len).sum(),
            sent.len(),
            sent.iter().map(|message| message.1.len()).sum(),
        ]
    };
    let [before, after] = [19, 29].map(count);
    std::array::from_fn(|k| after[k] - before[k])
}

#[test]
fn an_iteration_sends_what_the_manual_says() {
    for ranks in [2, 4, 16] {
        // A step that is shortened makes a second sweep, without choosing a direction again.
        let expect =
            |options: Options, choosing: usize, [meetings, long, messages, bytes]: [usize; 4]| {
                let (found, each) = (
                    ten_iterations(ranks, &options),
                    [meetings + long, 8 * meetings + M * long, messages, bytes],
                );
                let with = |retries: usize| {
                    std::array::from_fn(|k| {
                        (10 + retries) * each[k] - retries * choosing * [1, 8, 0, 0][k]
                    })
                };
                assert!(
                    (0..3).any(|retries| found == with(retries)),
                    "{found:?} on {ranks} ranks, for {each:?}"
                );
            };
        expect(Options::new(), 0, [2, 1, 0, 0]);
        expect(Options::new().memory_limit(0.0), 0, [2, 1, 0, 0]);
        expect(Options::new().spread_target(true), 20, [25, 2, 0, 0]);
        let ring = [2 * (ranks - 1), 8 * (D + 1) * (N + M) * (ranks - 1) / ranks];
        expect(Options::new().spread_target(true).memory_limit(0.0), 19, [26, 0, ring[0], ring[1]]);
    }
}
