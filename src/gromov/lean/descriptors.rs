//! A few numbers for each node of a graph, which tell of its surroundings and not of its index.

use crate::geometry::Structure;

/// The degree, a few of the neighbours' degrees in their order, and means of those over longer walks.
const QUANTILES: usize = 3;
const WALKS: usize = 2;
pub const WIDTH: usize = 1 + QUANTILES + WALKS;

/// Writes a row for each node. A change of a few edges moves each number by about as much in every row.
pub fn describe(structure: &Structure, spare: &mut [f64], out: &mut [f64]) {
    let links = |i: usize| {
        structure
            .sparse
            .iter()
            .flat_map(move |rows| rows.row(i))
            .map(|(k, x)| (k, x.abs()))
            .filter(|(_, x)| *x > 0.0)
    };
    let count = (0..structure.len).flat_map(links).count();
    let unit = count as f64
        / crate::geometry::or_one((0..structure.len).flat_map(links).map(|(_, x)| x).sum());
    let out = out.as_chunks_mut::<WIDTH>().0;
    // A degree varies as its root, which the root of the degree evens out.
    (0..structure.len).for_each(|i| {
        out[i] = [(0.5 * unit * links(i).map(|(_, x)| x).sum::<f64>()).sqrt(); WIDTH]
    });
    for i in 0..structure.len {
        let len =
            spare.iter_mut().zip(links(i)).map(|(degree, (k, _))| *degree = out[k][0]).count();
        spare[..len].sort_unstable_by(f64::total_cmp);
        for part in (0..QUANTILES).filter(|_| len > 0) {
            let run = &spare[part * len / QUANTILES..((part + 1) * len).div_ceil(QUANTILES)];
            out[i][1 + part] =
                run.iter().map(|x| x.ln_1p()).sum::<f64>() / (run.len() as f64).sqrt();
        }
    }
    for column in 1 + QUANTILES..WIDTH {
        for i in 0..structure.len {
            let [sum, total] = links(i).fold([0.0; 2], |[sum, total], (k, x)| {
                [sum + x * out[k][if column == 1 + QUANTILES { 2 } else { column - 1 }], total + x]
            });
            out[i][column] = if total > 0.0 { sum / total } else { 0.0 };
        }
    }
    // One graph may have more edges throughout.
    for column in 0..WIDTH {
        let mean = out.iter().map(|row| row[column]).sum::<f64>() / out.len() as f64;
        out.iter_mut().for_each(|row| row[column] -= mean);
    }
}
