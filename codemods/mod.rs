//! The codemods. Each has a folder with its source and the README that `tf-mod explain` prints.

use crate::rewrite::Code;

pub(crate) mod count_to_foreach;
pub(crate) mod diagnose;
pub(crate) mod env_to_tfvars;
pub(crate) mod fix_container_definitions;
pub(crate) mod jsonencode;
pub(crate) mod merge_foreach;
pub(crate) mod rename;
pub(crate) mod select_by_var;
pub(crate) mod split_foreach;
pub(crate) mod template_file;
pub(crate) mod type_variables;
pub(crate) mod unwrap_interpolation;

/// Each codemod's name, README and finding codes.
pub(crate) const MANUALS: &[(&str, &str, &[Code])] = &[
    (merge_foreach::NAME, include_str!("merge_foreach/README.md"), merge_foreach::CODES),
    (rename::NAME, include_str!("rename/README.md"), rename::CODES),
    (count_to_foreach::NAME, include_str!("count_to_foreach/README.md"), count_to_foreach::CODES),
    (split_foreach::NAME, include_str!("split_foreach/README.md"), split_foreach::CODES),
    (select_by_var::NAME, include_str!("select_by_var/README.md"), select_by_var::CODES),
    (type_variables::NAME, include_str!("type_variables/README.md"), type_variables::CODES),
    (unwrap_interpolation::NAME, include_str!("unwrap_interpolation/README.md"), unwrap_interpolation::CODES),
    (env_to_tfvars::NAME, include_str!("env_to_tfvars/README.md"), env_to_tfvars::CODES),
    (diagnose::NAME, include_str!("diagnose/README.md"), diagnose::CODES),
    (template_file::NAME, include_str!("template_file/README.md"), template_file::CODES),
    (
        fix_container_definitions::NAME,
        include_str!("fix_container_definitions/README.md"),
        fix_container_definitions::CODES,
    ),
    (jsonencode::NAME, include_str!("jsonencode/README.md"), jsonencode::CODES),
];
