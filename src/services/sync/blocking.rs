//! Lets a worker thread, which also compresses and touches the disk, use a stream as plain reads and writes.

use std::{
    io::{self, BufRead, Read, Write},
    time::Duration,
};

use bytes::Buf;
use futures_util::FutureExt;
use tokio::{io::AsyncWriteExt, runtime::Handle};
use tokio_util::sync::CancellationToken;

use crate::{
    Code, Error, Result,
    transport::stream::{Reader, Writer},
};

/// Half of a stream. Its calls fail once the caller has gone, or after too long without progress.
pub(crate) struct Blocking<H> {
    half: H,
    waiter: Waiter,
    /// Buffers write again as they are dropped, and must not each wait out the same stall.
    failed_write: Option<Error>,
}

struct Waiter {
    runtime: Handle,
    abandoned: CancellationToken,
    patience: Duration,
}

/// Runs `work` on a worker thread and gives the half back.
pub(super) async fn run<H: Send + 'static, T: Send + 'static>(
    half: H,
    patience: Duration,
    work: impl FnOnce(&mut Blocking<H>) -> T + Send + 'static,
) -> (H, T) {
    let abandoned = CancellationToken::new();
    let _until_dropped = abandoned.clone().drop_guard();
    let waiter = Waiter { runtime: Handle::current(), abandoned, patience };
    let mut blocking = Blocking { half, waiter, failed_write: None };
    crate::offload(move || {
        let result = work(&mut blocking);
        (blocking.half, result)
    })
    .await
}

impl Waiter {
    fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> io::Result<T> {
        let cancelled = || Err(Error::new(Code::Cancelled, "the transfer was cancelled"));
        let stalled = || Err(Error::timeout("waiting for the transfer to move", self.patience));
        let mut work = std::pin::pin!(work);
        let result = if self.abandoned.is_cancelled() {
            cancelled()
        } else if let Some(result) = work.as_mut().now_or_never() {
            result
        } else {
            let waited = self.abandoned.run_until_cancelled(async { tokio::time::timeout(self.patience, work).await });
            self.runtime.block_on(waited).map_or_else(cancelled, |result| result.unwrap_or_else(|_| stalled()))
        };
        Ok(result?)
    }
}

impl BufRead for Blocking<Reader> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.half.buffer.is_empty() && !self.waiter.wait(self.half.fill())? {
            return Err(Error::lost("the transfer ended early").into());
        }
        Ok(&self.half.buffer)
    }

    fn consume(&mut self, count: usize) {
        self.half.buffer.advance(count);
    }
}

impl Read for Blocking<Reader> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl Write for Blocking<Writer> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        if let Some(error) = &self.failed_write {
            return Err(error.clone().into());
        }
        let written = self.waiter.wait(async { Ok(self.half.write(data).await?) });
        written.map_err(|error| self.failed_write.insert(error.into()).clone().into())
    }

    /// The link sends what it has without being asked.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
