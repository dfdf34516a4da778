//! `select-by-var`.

pub(crate) const NAME: &str = "select-by-var";

crate::rewrite::codes! {}
