//! `rename`.

pub(crate) const NAME: &str = "rename";

crate::rewrite::codes! {}
