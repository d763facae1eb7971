//! Transport between Gaussians, in closed form.

mod graded;
mod method;
mod moments;

pub use method::{Gaussian, MAX_DIMENSION, size as gaussian_size};
pub use moments::{Moments, singular_vectors};
