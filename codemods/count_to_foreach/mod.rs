//! `count-to-foreach`.

pub(crate) const NAME: &str = "count-to-foreach";

crate::rewrite::codes! {}
