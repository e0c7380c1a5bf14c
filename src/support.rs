//! Small things that every layer needs.

use std::time::Duration;

/// Runs work that blocks or computes on a worker thread.
pub(crate) async fn offload<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down and will drop this task too.
        Err(_) => std::future::pending().await,
    }
}

pub(crate) fn random() -> u64 {
    getrandom::u64().expect("the system has randomness")
}

/// Text from a device with its control characters spelled out, so that it stays one line and cannot drive a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars().fold(String::with_capacity(text.len()), |mut printable, c| {
        if c.is_control() {
            printable.extend(c.escape_debug())
        } else {
            printable.push(c)
        }
        printable
    })
}

pub(crate) fn serialize_millis<S: serde::Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(duration.as_millis() as u64)
}
