//! An emulator's two ports: a console, and a simulated phone.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
};

use simulated_phone::Phone;

/// Serves until it is told to `kill`.
pub fn be_emulator(port: u16, name: &str) {
    let _phone = Phone::builder().port(port + 1).start();
    for mut socket in TcpListener::bind(("127.0.0.1", port)).unwrap().incoming().flatten() {
        drop(socket.write_all(b"Android Console\r\nOK\r\n"));
        match BufReader::new(&socket).lines().next().and_then(Result::ok).as_deref() {
            Some("avd name") => drop(write!(socket, "{name}\r\nOK\r\n")),
            Some("kill") => return,
            _ => {}
        }
    }
}
