//! A hint to the optimiser.

/// Marks a case as rare, so that the common one is laid out straight. `cold_path` alone is lost when the optimiser
/// merges the two, which also makes the common case pay for the rare one's tests.
#[inline(always)]
pub fn rarely<T>(case: impl FnOnce() -> T) -> T {
    std::hint::cold_path();
    std::hint::black_box(());
    case()
}
