//! The two bulk endpoints, as a source and a sink of packets.

use std::{io, time::Duration};

use adb_proto::packet::Packet;
use nusb::{
    Endpoint,
    transfer::{Buffer, Bulk, EndpointDirection, In, Out, TransferError},
};
use tokio::time::{Instant, timeout};

use crate::framing::{Deframer, transfers};

/// How long the pipe must stay empty to count as drained.
const QUIET: Duration = Duration::from_millis(15);
/// A stream that nobody closed can go on for as long as its credit lasts.
const DRAIN_LIMIT: Duration = Duration::from_secs(3);
/// Enough queued to keep the bus busy, and little enough that an urgent packet does not wait long.
const QUEUED_BYTES: usize = 128 << 10;
const QUEUED_TRANSFERS: usize = 64;

/// Packets from the device, beginning with its answer to the handshake.
pub struct Reader {
    endpoint: Endpoint<Bulk, In>,
    deframer: Deframer,
}

impl Reader {
    pub(crate) fn new(endpoint: Endpoint<Bulk, In>) -> Self {
        Self { deframer: Deframer::new(endpoint.max_packet_size()), endpoint }
    }

    /// Discards what the last owner left unread. adbd cannot see a client exit, and may drop the
    /// link if a handshake arrives while it is still trying to write.
    pub async fn drain(&mut self) -> io::Result<()> {
        let end = Instant::now() + DRAIN_LIMIT;
        while Instant::now() < end
            && let Ok(transfer) = timeout(QUIET, self.next_transfer()).await
        {
            transfer?;
            self.deframer.forget_answer();
        }
        Ok(())
    }

    /// The next packet. Cancel safe. After an error the reader is of no more use.
    pub async fn read(&mut self) -> io::Result<Packet> {
        loop {
            if let Some(packet) = self.next_transfer().await? {
                return Ok(packet);
            }
        }
    }

    async fn next_transfer(&mut self) -> io::Result<Option<Packet>> {
        self.post_reads();
        let bytes = complete(&mut self.endpoint).await?.into_vec();
        let packet = self.deframer.handle_transfer(bytes)?;
        // The device can send on while the caller deals with this packet.
        self.post_reads();
        Ok(packet)
    }

    fn post_reads(&mut self) {
        while let Some(len) = self.deframer.poll_read() {
            self.endpoint.submit(Buffer::new(len));
        }
    }
}

/// Packets to the device. Dropping it abandons what is queued, so [`flush`](Self::flush) first.
pub struct Writer {
    endpoint: Endpoint<Bulk, Out>,
    queued_bytes: usize,
}

impl Writer {
    pub(crate) fn new(endpoint: Endpoint<Bulk, Out>) -> Self {
        Self { endpoint, queued_bytes: 0 }
    }

    /// Waits for room, then queues the packet. Cancel safe: a packet is queued whole or not at all.
    pub async fn write(&mut self, packet: &Packet) -> io::Result<()> {
        while self.queued_bytes > QUEUED_BYTES || self.endpoint.pending() > QUEUED_TRANSFERS {
            self.complete_one().await?;
        }
        for transfer in transfers(packet, self.endpoint.max_packet_size()) {
            self.queued_bytes += transfer.len();
            self.endpoint.submit(transfer.into());
        }
        Ok(())
    }

    /// Waits until the device has taken everything queued. Cancel safe.
    pub async fn flush(&mut self) -> io::Result<()> {
        while self.endpoint.pending() > 0 {
            self.complete_one().await?;
        }
        Ok(())
    }

    async fn complete_one(&mut self) -> io::Result<()> {
        self.queued_bytes -= complete(&mut self.endpoint).await?.len();
        Ok(())
    }
}

/// The oldest transfer's buffer. A halt is cleared, so that the next link starts on a working endpoint.
async fn complete<D: EndpointDirection>(endpoint: &mut Endpoint<Bulk, D>) -> io::Result<Buffer> {
    if endpoint.pending() == 0 {
        return Err(io::Error::new(io::ErrorKind::BrokenPipe, "the USB pipe has already failed"));
    }
    let completion = endpoint.next_complete().await;
    let Err(error) = completion.status else { return Ok(completion.buffer) };
    if error == TransferError::Stall {
        endpoint.cancel_all();
        while endpoint.pending() > 0 {
            endpoint.next_complete().await;
        }
        endpoint.clear_halt().await?;
    }
    let cause = match error {
        // Pulling the cable usually shows as a fault, before the system knows that the device is gone.
        TransferError::Fault | TransferError::Disconnected => "the USB device was unplugged or restarted".to_owned(),
        other => format!("a USB transfer failed: {other}"),
    };
    Err(io::Error::new(io::ErrorKind::ConnectionAborted, cause))
}
