//! `diagnose`.

pub(crate) const NAME: &str = "diagnose";

crate::rewrite::codes! {}
