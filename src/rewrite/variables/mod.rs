//! What the repairs to variables have in common.
