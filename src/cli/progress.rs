//! The progress bar. Only a terminal gets one, and only once a run has kept its user waiting.

use std::sync::Once;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::options::Options;

const PATIENCE: Duration = Duration::from_millis(400);

pub(super) struct Progress {
    bar: ProgressBar,
    is_wanted: bool,
    reveal: Once,
}

impl Progress {
    pub fn new(options: &Options) -> Self {
        let style = ProgressStyle::with_template("Planning [{bar:30}] {pos}/{len}").expect("the template is valid");
        let bar = ProgressBar::hidden().with_style(style.progress_chars("=> "));
        Progress { bar, is_wanted: !options.quiet && !options.interactive, reveal: Once::new() }
    }

    pub fn show(&self, done: usize, all: usize) {
        if self.is_wanted && self.bar.elapsed() > PATIENCE {
            self.reveal.call_once(|| {
                self.bar.set_length(all as u64);
                // This target draws nothing unless stderr is a terminal.
                self.bar.set_draw_target(ProgressDrawTarget::stderr());
            });
            self.bar.set_position(done as u64);
        }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}
