//! Takes a run's changes to the files, to patch files or to commits.

mod codes;
mod commit;
mod interruption;
mod lock;
mod patches;
mod readiness;
mod ties;
mod write;

pub(crate) use codes::CODES;
pub(crate) use commit::{commit, is_branch_name};
pub(crate) use patches::write_patches;
pub(crate) use readiness::{decline_for_commits, decline_for_patches};
pub(crate) use write::{point_out_live_writes, write};
