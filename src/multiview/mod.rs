//! Models of several views of data, whose samples are not aligned.

mod descent;
mod fusion;
mod method;
mod options;
mod storing;
mod terms;
mod whitening;

pub use fusion::KernelFusion;
pub use method::Space as ViewSpace;
pub use options::ViewModel;
