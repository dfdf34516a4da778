//! `jsonencode`.

pub(crate) const NAME: &str = "jsonencode";

crate::rewrite::codes! {}
