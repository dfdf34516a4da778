//! The codemods. Each has a folder with its source, its arguments and the pages that
//! `tf-mod explain` prints, and submits a `Description` of itself.

mod add_count;
mod count_to_foreach;
mod diagnose;
mod env_to_tfvars;
mod extract_local;
mod extract_module;
mod extract_variable;
mod fix_container_definitions;
mod inline;
mod jsonencode;
mod merge_foreach;
mod move_blocks;
mod prune_moved;
mod rekey;
mod remove_count;
mod remove_unused;
mod rename;
mod select_by_var;
mod split_foreach;
mod template_file;
mod type_variables;
mod unwrap_interpolation;
