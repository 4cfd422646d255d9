//! The profile.

pub mod samples;
