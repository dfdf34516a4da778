//! What the repairs to documents have in common.
