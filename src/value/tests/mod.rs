//! Tests of values through their public face.

mod numbers;
mod strings;
