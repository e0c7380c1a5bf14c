use std::io::{Read, Write};
use std::net::TcpStream;

use adb_proto::packet::{Command, Header, Packet};
use base64::Engine;

use crate::Phone;

/// A host that sends and expects one packet at a time, with checksums and no `delayed_ack`.
struct Host(TcpStream);

impl Host {
    fn greet(phone: &Phone) -> (Self, Packet) {
        let mut host = Self(TcpStream::connect(phone.address()).unwrap());
        host.send(Command::Connect, 0x0100_0000, 1 << 20, b"host::");
        let answer = host.receive().unwrap();
        (host, answer)
    }

    fn send(&mut self, command: Command, arg0: u32, arg1: u32, payload: &[u8]) {
        let packet = Packet::new(command, arg0, arg1, payload.to_vec()).with_checksum();
        // A cut link shows in what is received.
        let _ = self.0.write_all(&[&packet.header(), payload].concat());
    }

    fn receive(&mut self) -> Option<Packet> {
        let mut header = [0; 24];
        self.0.read_exact(&mut header).ok()?;
        let header = Header::decode(&header).unwrap();
        let mut payload = vec![0; header.payload_len];
        self.0.read_exact(&mut payload).ok().map(|()| header.with_payload(payload.into()))
    }

    /// All that a service answers to `input`, escaped. None if the link is cut first.
    fn call(phone: &Phone, service: &str, input: &[u8]) -> Option<String> {
        let (mut host, _) = Self::greet(phone);
        host.send(Command::Open, 7, 0, format!("{service}\0").as_bytes());
        let (id, mut output) = (host.receive()?.arg0, Vec::new());
        if id == 0 {
            return Some("refused".into());
        }
        if !input.is_empty() {
            host.send(Command::Write, 7, id, input);
        }
        loop {
            match host.receive()? {
                Packet { command: Command::Close, .. } => return Some(output.escape_ascii().to_string()),
                Packet { command: Command::Write, payload, .. } => {
                    output.extend(payload);
                    host.send(Command::Okay, 7, id, &[]);
                }
                _ => {}
            }
        }
    }
}

fn sync(phone: &Phone, records: &[(&str, &str)]) -> String {
    let record =
        |(id, data): &(&str, &str)| [id.as_bytes(), &(data.len() as u32).to_le_bytes(), data.as_bytes()].concat();
    Host::call(phone, "sync:", &records.iter().chain(&[("QUIT", "")]).flat_map(record).collect::<Vec<_>>()).unwrap()
}

#[test]
fn an_old_device_has_only_a_pty_shell_and_exec() {
    let phone = Phone::builder().api(22).start();
    phone.faults().fragment = Some(1);
    let answers = ["shell:echo a", "exec:echo a", "shell,v2,raw:echo a"].map(|it| Host::call(&phone, it, &[]).unwrap());
    assert_eq!(answers, [r"a\r\n", r"a\n", "refused"]);
}

#[test]
fn a_wrong_checksum_ends_the_link_and_is_recorded() {
    let phone = Phone::builder().api(22).start();
    let (mut host, _) = Host::greet(&phone);
    host.0.write_all(&[&Packet::new(Command::Open, 1, 0, "x\0").header()[..], b"x\0"].concat()).unwrap();
    assert_eq!(host.receive(), None);
    assert_eq!(phone.take_unknown(), ["protocol breach: Open with a wrong checksum"]);
}

#[test]
fn an_untrusted_key_waits_for_the_prompt() {
    let phone = Phone::builder().require_key().start();
    let (mut host, first) = Host::greet(&phone);
    host.send(Command::Auth, 2, 0, &[1; 256]);
    let second = host.receive().unwrap();
    assert!(second.command == Command::Auth && second.payload != first.payload);
    let blob = [&[64, 0, 0, 0][..], &[0xff; 516], &65_537u32.to_le_bytes()].concat();
    host.send(
        Command::Auth,
        3,
        0,
        format!("{} a@b\0", base64::engine::general_purpose::STANDARD.encode(blob)).as_bytes(),
    );
    while phone.prompt().is_none() {
        assert!(phone.take_unknown().is_empty());
        std::thread::yield_now();
    }
    assert!(phone.accept_prompt());
    assert_eq!(host.receive().unwrap().command, Command::Connect);
}

#[test]
fn a_failed_push_ends_the_stream_and_has_already_removed_the_old_file() {
    let phone = Phone::start();
    phone.write_file("/sdcard/f", "old");
    phone.files().free_space = Some(2);
    let answer = sync(&phone, &[("SEND", "/sdcard/f,33188"), ("DATA", "new"), ("DONE", ""), ("STAT", "/")]);
    assert!(answer.starts_with("FAIL") && answer.ends_with("No space left on device"), "{answer}");
    assert_eq!(phone.read_file("/sdcard/f"), None);
}

#[test]
fn only_android_9_cannot_make_folders_for_a_push() {
    for (api, expected) in [(27, "OKAY"), (28, "secure_mkdirs failed"), (29, "OKAY")] {
        let phone = Phone::builder().api(api).start();
        assert!(sync(&phone, &[("SEND", "/sdcard/a/b,33188"), ("DONE", "")]).contains(expected));
    }
}

#[test]
fn a_listing_can_hold_hostile_names() {
    let phone = Phone::start();
    phone.faults().hostile_names.push("../escape".into());
    assert!(sync(&phone, &[("LIST", "/sdcard/Download")]).contains("../escapeDONE"));
}

#[test]
fn a_cut_happens_once_in_either_direction() {
    let phone = Phone::start();
    phone.faults().cut_after_sending = Some(5000);
    assert_eq!(Host::call(&phone, "source:9000", &[]), None);
    phone.faults().cut_after_receiving = Some(5000);
    assert_eq!(Host::call(&phone, "sink:9000", &[0; 9000]), None);
    assert_eq!(Host::call(&phone, "sink:9000", &[0; 9000]).unwrap(), "");
}

#[test]
fn root_needs_a_debuggable_build() {
    let phone = Phone::start();
    assert!(Host::call(&phone, "root:", &[]).unwrap().contains("production builds"));
    phone.model().set_property("ro.debuggable", "1");
    assert_eq!(Host::call(&phone, "root:", &[]).unwrap(), r"restarting adbd as root\n");
    assert_eq!(phone.shell("id -u").text(), "0\n");
}

#[test]
fn device_sockets_can_be_reached_and_can_reach_the_host() {
    let phone = Phone::start();
    phone.listen("tcp:80", |mut socket| socket.write_all(b"hello").unwrap());
    assert_eq!(["tcp:80", "tcp:81"].map(|it| Host::call(&phone, it, &[]).unwrap()), ["hello", "refused"]);
    let (mut host, _) = Host::greet(&phone);
    host.send(Command::Open, 1, 0, b"reverse:forward:tcp:90;tcp:91\0");
    while host.receive().unwrap().command != Command::Close {}
    std::thread::scope(|scope| {
        scope.spawn(|| phone.connect("tcp:90").unwrap().write_all(b"back").unwrap());
        let open = host.receive().unwrap();
        host.send(Command::Okay, 2, open.arg0, &[]);
        assert_eq!([open.payload, host.receive().unwrap().payload], ["tcp:91\0", "back"]);
    });
}
