//! Source text to a syntax tree. Parsing always yields a tree, errors included.

mod names;
pub mod path;
pub mod source;
pub mod tree;

pub use names::{Function, Special};

/// The longest source line, XECUTE text or indirection, in bytes.
pub const MAX_LINE: usize = 8192;

/// How many characters of a name count.
pub const MAX_NAME: usize = 31;
