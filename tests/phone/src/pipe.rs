//! What a file descriptor can stand for.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::process::{SIGPIPE, Task};
use crate::{Errno, Stop};

const CAPACITY: usize = 256 << 10;
/// How long a blocked command may take to notice a signal.
const SIGNAL_DELAY: Duration = Duration::from_millis(50);

/// An open file, pipe or terminal. It closes when the last descriptor is dropped.
pub(crate) trait Channel: Send + Sync {
    fn read(&self, _buffer: &mut [u8], _task: &Task) -> Result<usize, Stop> {
        Err(Errno::BadDescriptor.into())
    }

    fn write(&self, _bytes: &[u8], _task: &Task) -> Result<(), Stop> {
        Err(Errno::BadDescriptor.into())
    }
}

/// `/dev/null`.
pub(crate) struct Null;

impl Channel for Null {
    fn read(&self, _: &mut [u8], _: &Task) -> Result<usize, Stop> {
        Ok(0)
    }

    fn write(&self, _: &[u8], _: &Task) -> Result<(), Stop> {
        Ok(())
    }
}

/// `/dev/zero`.
pub(crate) struct Zeros;

impl Channel for Zeros {
    fn read(&self, buffer: &mut [u8], _: &Task) -> Result<usize, Stop> {
        buffer.fill(0);
        Ok(buffer.len())
    }
}

/// A descriptor that is not open.
pub(crate) struct Closed;

impl Channel for Closed {}

/// Keeps all that is written.
#[derive(Default)]
pub(crate) struct Capture(Mutex<Vec<u8>>);

impl Capture {
    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.0.lock())
    }
}

impl Channel for Capture {
    fn write(&self, bytes: &[u8], _: &Task) -> Result<(), Stop> {
        self.0.lock().extend_from_slice(bytes);
        Ok(())
    }
}

#[derive(Default)]
struct Queue {
    bytes: VecDeque<u8>,
    one_end_closed: bool,
}

struct End(Arc<(Mutex<Queue>, Condvar)>);

/// The reading and the writing end of a new pipe.
pub(crate) fn pipe() -> (Arc<dyn Channel>, Arc<dyn Channel>) {
    let shared = Arc::<(Mutex<Queue>, Condvar)>::default();
    (Arc::new(End(shared.clone())), Arc::new(End(shared)))
}

impl Channel for End {
    fn read(&self, buffer: &mut [u8], task: &Task) -> Result<usize, Stop> {
        let (queue, changed) = &*self.0;
        let mut queue = queue.lock();
        while queue.bytes.is_empty() && !queue.one_end_closed {
            changed.wait_for(&mut queue, SIGNAL_DELAY);
            task.check()?;
        }
        changed.notify_all();
        Ok(queue.bytes.read(buffer).expect("memory is readable"))
    }

    fn write(&self, bytes: &[u8], task: &Task) -> Result<(), Stop> {
        let (queue, changed) = &*self.0;
        for piece in bytes.chunks(CAPACITY) {
            let mut queue = queue.lock();
            while queue.bytes.len() >= CAPACITY && !queue.one_end_closed {
                changed.wait_for(&mut queue, SIGNAL_DELAY);
                task.check()?;
            }
            if queue.one_end_closed {
                return Err(Stop::Signal(SIGPIPE));
            }
            queue.bytes.extend(piece);
            changed.notify_all();
        }
        Ok(())
    }
}

impl Drop for End {
    fn drop(&mut self) {
        self.0.0.lock().one_end_closed = true;
        self.0.1.notify_all();
    }
}
