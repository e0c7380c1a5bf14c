//! Small things that every layer needs.

use std::{
    any::{Any, TypeId},
    collections::HashMap,
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;

/// Lets the layers above keep their own state in something below them.
#[derive(Default)]
pub(crate) struct TypeMap(Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

impl TypeMap {
    pub(crate) fn get<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let value = self.0.lock().entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default())).clone();
        value.downcast().expect("stored under its own type")
    }
}

/// Runs work that blocks or computes on a worker thread.
pub(crate) async fn offload<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    // With its type erased, tokio's task machinery is compiled once and not for each caller.
    let work: Box<dyn FnOnce() -> Box<dyn Any + Send> + Send> = Box::new(|| Box::new(work()));
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => *value.downcast().expect("what the work returned"),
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

/// The first `limit` characters.
pub(crate) fn first_chars(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}

/// The first `limit` characters, and how much was left out.
pub(crate) fn shortened(text: &str, limit: usize) -> String {
    match crate::secrets::cut(text, limit) {
        start if start.len() < text.len() => format!("{start}[{} more bytes]", text.len() - start.len()),
        whole => whole.into(),
    }
}

/// A size as people read it, such as `1.5 MB`.
pub(crate) fn human_size(bytes: u64) -> String {
    let units = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().find(|(scale, _)| bytes as f64 >= *scale) {
        Some((scale, unit)) => format!("{:.1} {unit}", bytes as f64 / scale),
        None => format!("{bytes} B"),
    }
}

/// A limit as the manual gives it, such as `5 MiB`.
pub(crate) fn limit_size(bytes: u64) -> String {
    if bytes >= 1 << 20 { format!("{} MiB", bytes >> 20) } else { format!("{} KiB", bytes >> 10) }
}

/// `1 file`, `2 files`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Does `work` only if it is `wanted`, for the optional parts of a report.
pub(crate) async fn when<T, E>(wanted: bool, work: impl Future<Output = Result<T, E>>) -> Result<Option<T>, E> {
    if wanted { work.await.map(Some) } else { Ok(None) }
}

/// The SHA-256 of some bytes, in hexadecimal.
pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex(&<sha2::Sha256 as sha2::Digest>::digest(bytes))
}

/// Gives `work` a deadline, whose error says what it was `doing`.
pub(crate) async fn within<T>(
    limit: Duration,
    doing: &str,
    work: impl Future<Output = crate::Result<T>>,
) -> crate::Result<T> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| Err(crate::Error::timeout(doing, limit)))
}
