//! The finding codes about files and repositories.

crate::rewrite::codes! {
    Caveat: OLD_ADDRESS = "old-address";
}
