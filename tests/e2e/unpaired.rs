//! Wireless debugging with a key that the device does not know. The rig's adbd takes any key, so a listener plays it.

use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    sync::mpsc::{Receiver, channel},
};

use adb_proto::packet::{Command, Packet};
use rustls::{
    RootCertStore, ServerConnection,
    pki_types::{CertificateDer, pem::PemObject},
    server::WebPkiClientVerifier,
};

use crate::prelude::*;

fn receive(socket: &mut TcpStream) -> Command {
    let (mut received, mut byte) = (bytes::BytesMut::new(), [0]);
    // A byte at a time, since what follows the packet is TLS's.
    loop {
        socket.read_exact(&mut byte).unwrap();
        received.extend(byte);
        if let Some(packet) = Packet::decode(&mut received).unwrap() {
            return packet.command;
        }
    }
}

/// Its address, and why it ended each handshake. In TLS 1.3 the client has finished its own by then, and learns of
/// the refusal on its first read: from an alert, or from the end of the connection if that overtakes the alert.
fn refusing_device(sends_alert: bool) -> (String, Receiver<rustls::Error>) {
    let mut trusted = RootCertStore::empty();
    trusted.add(CertificateDer::from_pem_file(format!("{}/ca.pem", tls::TLS)).unwrap()).unwrap();
    let clients =
        WebPkiClientVerifier::builder_with_provider(trusted.into(), rustls_graviola::default_provider().into());
    let config = tls::server(clients.build().unwrap());
    let (listener, (refused, refusals)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            assert_eq!(receive(&mut socket), Command::Connect);
            socket.write_all(&Packet::new(Command::StartTls, 0x0100_0000, 0, "").header()).unwrap();
            assert_eq!(receive(&mut socket), Command::StartTls);
            let mut connection = ServerConnection::new(config.clone()).unwrap();
            let refusal = loop {
                while connection.wants_write() {
                    connection.write_tls(&mut socket).unwrap();
                }
                assert_ne!(connection.read_tls(&mut socket).unwrap(), 0);
                if let Err(error) = connection.process_new_packets() {
                    break error;
                }
            };
            drop(refused.send(refusal));
            if sends_alert {
                connection.write_tls(&mut socket).unwrap();
            }
        }
    });
    (address, refusals)
}

#[test]
fn a_refused_certificate_is_told_to_pair() {
    for sends_alert in [true, false] {
        let (address, refusals) = refusing_device(sends_alert);
        let host = Host::with(&address);
        assert_has!(host.run(&["shell", "true"]).fails("DEVICE_UNAUTHORIZED"), "not paired", "adbwire pair");
        assert!(matches!(refusals.try_recv(), Ok(rustls::Error::InvalidCertificate(_))));
        assert_has!(host.run(&["devices"]).ok(), format!("{address}\tunauthorized"));
        let refusal = host.trusting_mcp().fails("adb_connect", json!({"host": address}), "DEVICE_UNAUTHORIZED");
        assert_has!(refusal, "not paired", "adb_pair");
    }
}
