//! `split-foreach`.

pub(crate) const NAME: &str = "split-foreach";

crate::rewrite::codes! {}
