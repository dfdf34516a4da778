//! The finding codes about files and repositories.

crate::edit::codes! {
    Declined:
        BRANCH_EXISTS = "branch-exists",
        NOT_A_REPOSITORY = "not-a-repository",
        SPARSE_CHECKOUT = "sparse-checkout",
        UNCOMMITTED_CHANGES = "uncommitted-changes",
        UNFINISHED_OPERATION = "unfinished-operation",
        UNTRACKED_FILE = "untracked-file";
    Caveat: INTERRUPTED_WRITE = "interrupted-write";
}
