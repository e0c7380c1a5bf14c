//! Runs the handshake over a packet source and sink, with its deadlines.

use std::time::Duration;

use adb_proto::{
    handshake::{Agreement, Handshake, Offer, Step},
    packet::MAX_PAYLOAD,
};
use tokio::time::{Instant, timeout_at};

use super::{PacketSink, PacketSource};
use crate::{Code, Error, Result, transport::keys::Keys};

/// How long a device may take over each step of connecting.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);
/// A refusal is silent, so the wait for approval ends some time, and the next call asks again.
const APPROVAL_PATIENCE: Duration = Duration::from_secs(120);

/// adbd overshoots a window by up to one payload, so small payloads keep other streams responsive.
pub(crate) const SMALL_PAYLOADS: Offer = Offer { max_payload: 64 << 10, delayed_ack: true };
/// Without delayed acks a stream moves one payload a round trip, so it needs large ones.
pub(crate) const LARGE_PAYLOADS: Offer = Offer { max_payload: MAX_PAYLOAD, delayed_ack: true };

/// How a handshake ended.
pub(crate) enum Outcome {
    Online {
        agreed: Agreement,
        /// The device would be faster with [`LARGE_PAYLOADS`], and connecting again will not prompt its user.
        wants_large_payloads: bool,
    },
    /// `STLS` has been answered. Start TLS and call [`complete`] again inside it.
    StartTls,
}

/// Answers the device until it is online. The caller has sent the hello.
pub(crate) async fn complete(
    handshake: &mut Handshake,
    (source, sink): (&mut impl PacketSource, &mut impl PacketSink),
    keys: &Keys,
    prompted: &(dyn Fn() + Sync),
) -> Result<Outcome> {
    let mut deadline = Instant::now() + PATIENCE;
    loop {
        let packet = match timeout_at(deadline, source.receive()).await {
            Ok(Err(_)) | Err(_) if handshake.is_awaiting_approval() => return Err(unauthorized()),
            Err(_) => return Err(no_answer()),
            Ok(received) => received?,
        };
        match packet.map(|packet| handshake.handle(packet)).transpose()? {
            None | Some(Step::Skip) => {}
            Some(Step::Challenge(_)) if handshake.is_awaiting_approval() => return Err(unauthorized()),
            Some(Step::Challenge(token)) => {
                sink.send(&[handshake.answer(&token, &keys.load().await?, &Keys::owner())?]).await?;
                deadline = Instant::now() + PATIENCE;
                if handshake.is_awaiting_approval() {
                    prompted();
                    deadline += APPROVAL_PATIENCE;
                }
            }
            Some(Step::StartTls(answer)) => return sink.send(&[answer]).await.map(|()| Outcome::StartTls),
            Some(Step::Online(agreed)) => {
                let held_back = !agreed.delayed_ack && agreed.max_payload < agreed.device_max_payload.min(MAX_PAYLOAD);
                return Ok(Outcome::Online {
                    agreed,
                    wants_large_payloads: held_back && !handshake.is_awaiting_approval(),
                });
            }
        }
    }
}

pub(crate) fn unauthorized() -> Error {
    Error::new(Code::DeviceUnauthorized, "the device has not authorized this computer's key")
        .with_hint("unlock the device, accept the debugging prompt with \"Always allow\", and try again")
}

pub(crate) fn no_answer() -> Error {
    Error::new(Code::DeviceOffline, format!("no answer to the ADB handshake within {} s", PATIENCE.as_secs()))
        .with_hint("wake the device and check that debugging is on, and that this is its ADB port")
}
