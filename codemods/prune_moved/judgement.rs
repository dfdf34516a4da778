//! What the evidence says of one block.

/// What the evidence says of a module's statements.
pub(super) struct Judgement {
    /// For each statement of the index, whether it is still needed.
    pub is_pending: Vec<bool>,
    /// Why deleting the others needs `--unsafe`.
    pub doubt: Option<String>,
}
