//! Digests, by which ranks tell that they hold the same options and inputs.

use crate::input::{Kind, Matrix, Measure};
use crate::numeric::product_signature;
use crate::runtime::{Error, Ranks, Result};
use std::fmt::{self, Debug, Write};
use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Default)]
pub struct Digest(DefaultHasher);

impl Write for Digest {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write(text.as_bytes());
        Ok(())
    }
}

impl Digest {
    pub fn of(value: &dyn Debug) -> u64 {
        let mut digest = Self::default();
        write!(digest, "{value:?}").expect("a digest takes any text");
        digest.finish()
    }

    pub fn finish(&self) -> u64 {
        self.0.finish()
    }

    pub fn add_measure(&mut self, measure: &Measure<'_>) {
        for matrix in
            [measure.weights, measure.points, measure.structure, measure.features, measure.prices]
        {
            matrix.map(|matrix| matrix.size()).hash(&mut self.0);
            matrix.into_iter().for_each(|matrix| self.add_matrix(matrix));
        }
    }

    fn add_reals(&mut self, values: impl Iterator<Item = f64>) {
        values.for_each(|x| self.0.write_u64(x.to_bits()));
    }

    fn add_matrix(&mut self, matrix: Matrix<'_>) {
        match matrix.0 {
            Kind::F64(dense) => {
                self.add_reals(dense.row_iter().flat_map(|row| row.iter().copied()))
            }
            Kind::F32(dense) => {
                self.add_reals(dense.row_iter().flat_map(|row| row.iter().map(|&x| x.into())))
            }
            Kind::Factored(left, right) => {
                [left, right].into_iter().for_each(|factor| self.add_matrix(factor.into()))
            }
            Kind::Sparse(sparse) => {
                for indices in [sparse.starts, sparse.indices] {
                    self.add_reals((0..indices.len()).map(|at| indices.get(at) as f64));
                }
                self.add_reals((0..sparse.values.len()).map(|at| sparse.values.get(at)));
            }
            Kind::Grid(grid) => {
                self.add_reals((0..grid.counts.len()).map(|axis| grid.counts.get(axis) as f64));
                self.add_reals(
                    [grid.origin, grid.spacing].into_iter().flatten().flatten().copied(),
                );
            }
            Kind::Packed(..) | Kind::Blocks { .. } | Kind::Shape { .. } => {}
        }
    }
}

/// Fails unless dense products round alike on all ranks. `KANTOR_SIMD` does not bind faer.
pub fn check_products(ranks: Ranks<'_>) -> Result<()> {
    if !ranks.exist() {
        return Ok(());
    }
    ranks.same(product_signature()?, || {
        Error::Option(text!(
            "its processor rounds dense products otherwise than that of rank 0, and this call needs \
             the same bits on every rank; run it on ranks with one kind of processor"
        ))
    })
}
