//! Puts off Ctrl-C while a repository is between two states.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// While this lives, a request to stop is only noted. Git and its hooks still obey it.
#[derive(Default)]
pub(super) struct Interruption {
    is_requested: Arc<AtomicBool>,
    is_over: Arc<AtomicBool>,
}

impl Interruption {
    pub fn put_off() -> Self {
        let interruption = Interruption::default();
        for signal in [SIGINT, SIGTERM] {
            // A signal that cannot be caught ends the run, as it would have anyway.
            let _ = flag::register_conditional_default(signal, interruption.is_over.clone())
                .and_then(|_| flag::register(signal, interruption.is_requested.clone()));
        }
        interruption
    }

    pub fn is_requested(&self) -> bool {
        self.is_requested.load(Ordering::SeqCst)
    }
}

impl Drop for Interruption {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::SeqCst);
    }
}
