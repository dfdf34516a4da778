//! `unwrap-interpolation`.

pub(crate) const NAME: &str = "unwrap-interpolation";

crate::rewrite::codes! {}
