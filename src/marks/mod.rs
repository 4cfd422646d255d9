//! Marks: named moments and spans.

/// A moment or a span, as a profile keeps it.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Mark {
    /// Nanoseconds since marking started; a program may name an earlier moment.
    pub began: i64,
    /// Nanoseconds; 0 for an instant.
    pub duration: i64,
    pub group: String,
    pub name: String,
    pub message: String,
}
