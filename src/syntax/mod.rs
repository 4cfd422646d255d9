//! Source text to a syntax tree. Parsing always yields a tree, errors included.

mod names;
pub mod tree;

pub use names::{Function, Special};
