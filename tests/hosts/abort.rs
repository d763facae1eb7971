//! A program for `panic = "abort"`, in which a stop cuts the first pass short.

use kantor::{Matrix, Measure, Options, Sinkhorn, Solver};

fn main() {
    let cost = |i: usize, j: usize| (i * j % 11) as f64;
    let options = Options::new().time_limit(0.0).grace_time(0.0).threads(2);
    let (mut solver, none) = (Solver::new(Sinkhorn::new(), options).unwrap(), Measure::new());
    let found = solver.solve(&none, &none, Some(Matrix::callback(3000, 3000, &cost)));
    println!("{:?}", found.map(|solution| solution.status()));
}
