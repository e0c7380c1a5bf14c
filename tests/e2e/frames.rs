use std::{io::Read, time::SystemTime};

use crate::prelude::*;

const STILL: [u8; 16] = [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 9, 9, 9, 255];

fn small_phone() -> Phone {
    let phone = Phone::start();
    phone.model().physical_size = (216, 480);
    phone
}

/// Makes the screen one pixel of this shade.
fn show(phone: &Phone, shade: u8) {
    phone.handle("screencap", move |process, _| process.out(STILL.map(|byte| if byte == 9 { shade } else { byte })));
}

/// The response's head, in lower case, and the rest of it.
fn get(address: &str, path: &str, headers: &[&str]) -> (String, impl Read + use<>) {
    let Response { head, body, .. } = request(address, "GET", path, headers, "");
    (head, body)
}

#[test]
fn files_are_numbered_after_those_in_the_folder() {
    let phone = small_phone();
    let host = Host::with(phone.serial());
    host.write("out/000007.jpg", "earlier");
    let printed = host.run(&["frames", "--out", "out", "--count", "2", "--all", "--max-size", "100"]).ok();
    assert_eq!(printed.replace('\\', "/"), "out/000008.jpg\nout/000009.jpg\n");
    assert_eq!(host.read("out/000007.jpg"), b"earlier");
    assert!(host.read("out/000009.jpg").starts_with(b"\xff\xd8"));
    host.run(&["frames", "--out", "out", "--fps", "0"]).fails("--fps");
}

#[tokio::test(flavor = "multi_thread")]
async fn only_changes_arrive_even_across_a_cut_link() {
    let phone = Phone::start();
    let device = Host::with(phone.serial()).client().only_device().await.unwrap();
    show(&phone, 1);
    let mut frames = device.screen().frames().stream();
    assert_eq!(frames.next().await.unwrap().unwrap().picture.pixels()[0], 1);
    eventually("more captures", || phone.count("screencap") > 10);
    let waiting = tokio::time::timeout(std::time::Duration::ZERO, frames.next()).await;
    assert!(waiting.is_err(), "an unchanged frame was yielded");
    phone.cut_links();
    show(&phone, 2);
    assert_eq!(frames.next().await.unwrap().unwrap().picture.pixels()[0], 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_consumer_gets_the_newest_frame_and_no_backlog() {
    let phone = Phone::start();
    let device = Host::with(phone.serial()).client().only_device().await.unwrap();
    show(&phone, 1);
    let mut frames = device.screen().frames().unchanged(true).stream();
    eventually("unread frames", || phone.count("screencap") > 10);
    let (moment, count) = (SystemTime::now(), phone.count("screencap"));
    eventually("newer frames", || phone.count("screencap") > count + 12);
    assert!(frames.next().await.unwrap().unwrap().time > moment);
}

#[test]
fn mjpeg_needs_the_token_or_the_one_time_code() {
    let phone = small_phone();
    let host = Host::with(phone.serial());
    let server = Running::start(&mut host.command(&["frames", "--mjpeg", "0", "--all"]));
    let invitation = server.line();
    let rest = invitation.strip_prefix("http://").unwrap();
    let (address, with_code) = rest.split_at(rest.find('/').unwrap());
    assert!(address.starts_with("127.0.0.1:"));
    let token_file = host.data().join("auth-token");
    let bearer = format!("Authorization: Bearer {}", std::fs::read_to_string(&token_file).unwrap().trim());
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&token_file.metadata().unwrap()) & 0o777, 0o600);

    let status = |path, headers: &[&str]| get(address, path, headers).0[9..12].to_owned();
    assert_eq!(status("/health", &[]), "200");
    assert_eq!(status("/stream", &[]), "401");
    assert_eq!(status("/?code=0", &["Authorization: Bearer wrong"]), "401");
    assert_eq!(status("/health", &["Origin: http://other.test"]), "403");
    assert_eq!(status("/", &[&bearer, "Host: other.test"]), "403");
    assert_eq!(status("/", &[&bearer, &format!("Origin: http://{address}")]), "200");

    let head = get(address, with_code, &[]).0;
    assert_has!(head, "200", "httponly; samesite=strict");
    assert_eq!(status(with_code, &[]), "401");
    let cookie = head.split_once("set-").unwrap().1.split(';').next().unwrap();
    let (head, body) = get(address, "/stream", &[cookie]);
    assert_has!(head, "multipart/x-mixed-replace; boundary=frame");
    let mut bytes = Vec::new();
    body.take(100_000).read_to_end(&mut bytes).unwrap();
    let between = b"\xff\xd9\r\n--frame\r\nContent-Type: image/jpeg\r\n\r\n\xff\xd8";
    assert!(bytes.starts_with(&between[4..]) && bytes.windows(between.len()).any(|window| window == between));
}
