//! Why a file cannot be read.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SyntaxError {
    pub offset: usize,
    pub message: String,
    /// Whether the text may be valid, and is only too large or too deep.
    pub is_past_limit: bool,
}

impl SyntaxError {
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        SyntaxError { offset, message: message.into(), is_past_limit: false }
    }
}
