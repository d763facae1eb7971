//! Reference values on public data sets, found through `KANTOR_DATA`.

use crate::support::*;
use kantor::{Emd, Matrix, Measure, Options, Sinkhorn, Status};
use std::io::Read;
use std::path::{Path, PathBuf};

/// The tests that call it are ignored, unless `make test` finds the variable set.
pub fn data_folder() -> PathBuf {
    std::env::var_os("KANTOR_DATA").expect("KANTOR_DATA names the folder of the data sets").into()
}

pub fn numbers(path: &Path) -> Vec<f64> {
    let (mut file, mut text) = (std::fs::File::open(path).unwrap(), String::new());
    match path.extension().is_some_and(|extension| extension == "gz") {
        true => flate2::read::GzDecoder::new(file).read_to_string(&mut text).unwrap(),
        false => file.read_to_string(&mut text).unwrap(),
    };
    text.lines()
        .flat_map(|line| line.split(','))
        .map(|number| number.trim().parse().unwrap())
        .collect()
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn dotmark_meets_the_reference_values() {
    let data = data_folder();
    let table = std::fs::read_to_string(data.join("../reference/dotmark_emd.csv")).unwrap();
    let mut solver = solver(Emd::new(), Options::new().normalize(true).threads(2));
    assert_eq!(table.lines().count(), 41);
    for line in table.lines().skip(1) {
        let [class, side, source, target, value] = line.split(',').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let [a, b] = [source, target]
            .map(|image| numbers(&data.join(format!("dotmark/{class}/data{side}_{image}.csv"))));
        let counts = [side.parse().unwrap(); 2];
        let grid = Measure::new().points(Matrix::grid(&counts, None, None));
        let solution = solver.solve(&grid.weights(&a[..]), &grid.weights(&b[..]), None).unwrap();
        assert_eq!(solution.status(), Status::Solved);
        assert_close(solution.value(), value.parse().unwrap(), 1e-11);
    }
}

#[test]
#[ignore = "needs KANTOR_DATA"]
fn usps_to_mnist_meets_the_reference_values() {
    let data = data_folder();
    let [x, y] =
        ["usps", "mnist"].map(|name| numbers(&data.join(format!("usps_mnist/{name}_X.csv.gz"))));
    let (source, target, options) = (cloud(&x, 256), cloud(&y, 256), Options::new().threads(2));
    let mut exact = solver(Emd::new(), options.clone());
    assert_close(exact.solve(&source, &target, None).unwrap().value(), 25.820332915924652, 1e-13);
    for (epsilon, transport_cost, value) in
        [(5.0, 33.6139255909, 36.2150813295), (1.0, 27.4245638754, 30.7917454838)]
    {
        let mut entropic = solver(Sinkhorn::new().epsilon(epsilon), options.clone());
        let solution = entropic.solve(&source, &target, None).unwrap();
        assert_eq!(solution.status(), Status::Solved);
        assert_close(solution.transport_cost().unwrap(), transport_cost, 1e-9);
        assert_close(solution.value(), value, 1e-11);
    }
}
