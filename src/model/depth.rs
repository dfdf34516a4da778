//! Room on the stack for code that nests deeply.

/// Runs one step of a recursion that is as deep as the user's code makes it.
pub(crate) fn deeply<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 8 << 20, step)
}
