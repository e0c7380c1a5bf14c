//! A progress bar on stderr, drawn only on a terminal.

use indicatif::{ProgressBar, ProgressStyle};

use crate::Progress;

/// Cleared when dropped.
pub(super) struct Bar(ProgressBar);

impl Bar {
    pub fn of_bytes(label: &str) -> Self {
        Self::new(label, "{msg:30!} {wide_bar} {decimal_bytes}/{decimal_total_bytes} {decimal_bytes_per_sec}")
    }

    pub fn of_work(label: &str) -> Self {
        Self::new(label, "{msg} {wide_bar} {percent}% {elapsed}")
    }

    fn new(label: &str, template: &str) -> Self {
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        Self(ProgressBar::no_length().with_style(style).with_message(crate::printable(label)))
    }

    pub fn observer(&self) -> impl Fn(Progress) + Send + Sync + 'static {
        let bar = self.0.clone();
        move |Progress { done, total }| {
            if bar.length() != Some(total) {
                bar.set_length(total);
            }
            bar.set_position(done);
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
