//! Packets, the stream state that they drive, and the shell protocol inside them.
#![no_main]

use std::time::Instant;

use adb_proto::{
    banner::Banner,
    connection::{Connection, Event, Read},
    handshake::Agreement,
    packet::{Command, Packet},
    shell::Decoder,
};
use bytes::BytesMut;

const COMMANDS: [Command; 5] = [Command::Okay, Command::Write, Command::Close, Command::Open, Command::Connect];

libfuzzer_sys::fuzz_target!(|input: (bool, Vec<(u8, u8, u8, &[u8])>, &[u8])| {
    let (delayed_ack, packets, wire) = input;
    let mut buffer = BytesMut::from(wire);
    while let Ok(Some(_)) = Packet::decode(&mut buffer) {}

    let (banner, now) = (Banner::parse(wire), Instant::now());
    let agreed = Agreement { banner, max_payload: 4096, device_max_payload: 4096, checksums: false, delayed_ack };
    let (mut connection, mut decoder) = (Connection::new(now, agreed, 0), Decoder::default());
    let streams = [(); 2].map(|()| connection.open(now, b"shell:").unwrap());
    let ids: Vec<u32> = std::iter::from_fn(|| connection.poll_transmit()).map(|open| open.arg0).chain([0, 9]).collect();
    for (command, remote, local, payload) in packets {
        let (command, local) = (COMMANDS[usize::from(command) % 5], ids[usize::from(local) % ids.len()]);
        if connection.handle_packet(now, Packet::new(command, remote.into(), local, payload.to_vec())).is_err() {
            return;
        }
        while let Some(event) = connection.poll_event() {
            if let Event::Incoming(incoming) = event {
                connection.accept(incoming);
            }
        }
        drop(connection.write(streams[0], payload));
        if let Read::Data(mut data) = connection.read(streams[1]) {
            while !data.is_empty() && decoder.decode(&mut data).is_ok() {}
        }
        while connection.poll_transmit().is_some() {}
    }
});
