//! `type-variables`.

pub(crate) const NAME: &str = "type-variables";

crate::rewrite::codes! {}
