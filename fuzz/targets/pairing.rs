//! The peer's messages during pairing.
#![no_main]

use adb_proto::pairing::{Message, Pairing, Role};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((header, payload)) = data.split_first_chunk() else { return };
    drop([Message::Spake2, Message::PeerInfo].map(|message| message.payload_len(header)));
    let (key, sealed) = payload.split_at(payload.len().min(32));
    drop(Pairing::new(Role::Host, "123456", &[1; 64], &[2; 64]).agree(key).map(|cipher| cipher.open(sealed)));
});
