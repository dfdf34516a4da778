//! `env-to-tfvars`.

pub(crate) const NAME: &str = "env-to-tfvars";

crate::rewrite::codes! {}
