use proptest::prelude::*;

use super::*;
use crate::banner::Banner;

const REMOTE: u32 = 77;

/// A scripted device on a simulated clock.
struct Script {
    host: Connection,
    now: Instant,
}

impl Script {
    fn new(delayed_ack: bool, max_payload: usize) -> Self {
        let checksums = max_payload == 4096;
        let agreed = Agreement {
            banner: Banner::default(),
            max_payload,
            device_max_payload: max_payload,
            checksums,
            delayed_ack,
        };
        let now = Instant::now();
        Self { host: Connection::new(now, agreed, u32::MAX), now }
    }

    fn send(&mut self, command: Command, remote: u32, id: StreamId, payload: &[u8]) {
        let packet = Packet::new(command, remote, id.0, payload.to_vec()).with_checksum();
        self.host.handle_packet(self.now, packet).unwrap();
    }

    fn sent(&mut self) -> Vec<(Command, usize)> {
        std::iter::from_fn(|| self.host.poll_transmit()).map(|packet| (packet.command, packet.payload.len())).collect()
    }

    fn open(&mut self, credit: &[u8]) -> StreamId {
        let id = self.host.open(self.now, b"sync:").unwrap();
        assert_eq!(self.host.poll_transmit().unwrap().payload, "sync:\0");
        self.send(Command::Okay, REMOTE, id, credit);
        assert_eq!(self.host.opened(id), Some(true));
        id
    }
}

#[test]
fn an_old_device_gets_one_small_checksummed_write_per_okay() {
    let mut script = Script::new(false, 4096);
    let id = script.open(b"");
    assert_eq!(script.host.write(id, &[1; 10_000]), Ok(10_000));
    assert_eq!(script.host.poll_transmit().unwrap().checksum, 4096);
    assert_eq!(script.sent(), []);
    script.send(Command::Okay, REMOTE, id, b"");
    script.send(Command::Okay, REMOTE, id, b"");
    assert_eq!(script.sent(), [(Command::Write, 4096)]);
    assert!(script.host.handle_packet(script.now, Packet::new(Command::Write, REMOTE, id.0, "x")).is_err());
}

#[test]
fn a_recovery_is_sent_no_payload_that_fills_its_last_usb_packet() {
    let mut script = Script::new(true, 1 << 20);
    script.host.agreed.banner.mode = "recovery".into();
    let id = script.open(&u32::MAX.wrapping_shr(1).to_le_bytes());
    assert_eq!(script.host.write(id, &[1; 1024]), Ok(1024));
    assert_eq!(script.sent(), [(Command::Write, 1023), (Command::Write, 1)]);
}

#[test]
fn data_is_acknowledged_when_it_is_read() {
    let mut script = Script::new(false, 1 << 20);
    let id = script.open(b"");
    script.send(Command::Write, REMOTE, id, b"hi");
    assert_eq!(script.sent(), []);
    assert_eq!(script.host.read(id), Read::Data("hi".into()));
    assert_eq!(script.sent(), [(Command::Okay, 0)]);
    script.send(Command::Write, REMOTE, id, b"");
    assert_eq!((script.host.read(id), script.sent()), (Read::Blocked, vec![(Command::Okay, 0)]));
}

#[test]
fn credit_limits_sending_and_control_packets_go_first() {
    let mut script = Script::new(true, 8192);
    let id = script.open(&10_000i32.to_le_bytes());
    script.host.write(id, &[0; 30_000]).unwrap();
    script.host.open(script.now, b"x").unwrap();
    assert_eq!(script.sent(), [(Command::Open, 2), (Command::Write, 8192), (Command::Write, 8192)]);
    script.send(Command::Okay, REMOTE, id, &8192i32.to_le_bytes());
    assert_eq!(script.sent(), [(Command::Write, 8192)]);
}

#[test]
fn a_close_delivers_what_came_before_it_and_fails_writers() {
    let mut script = Script::new(false, 1 << 20);
    let id = script.open(b"");
    script.send(Command::Write, REMOTE, id, b"last");
    script.send(Command::Close, 0, id, b"");
    assert_eq!(script.host.write(id, b"x"), Err(Closed));
    assert_eq!([script.host.read(id), script.host.read(id)], [Read::Data("last".into()), Read::End]);
}

#[test]
fn late_packets_of_a_finished_stream_do_not_answer_the_next() {
    let mut script = Script::new(false, 1 << 20);
    let old = script.open(b"");
    script.host.close(old);
    let new = script.host.open(script.now, b"x").unwrap();
    script.send(Command::Write, REMOTE, old, b"late");
    script.send(Command::Close, REMOTE, old, b"");
    assert_eq!(script.host.opened(new), None);
    script.send(Command::Close, 0, new, b"");
    assert_eq!(script.host.opened(new), Some(false));
}

#[test]
fn a_cancelled_open_is_closed_when_it_is_accepted() {
    let mut script = Script::new(false, 1 << 20);
    let id = script.host.open(script.now, b"x").unwrap();
    script.host.close(id);
    script.send(Command::Okay, REMOTE, id, b"");
    assert_eq!(script.sent(), [(Command::Open, 2), (Command::Close, 0)]);
}

#[test]
fn an_overlong_service_is_refused_before_it_can_hang_the_link() {
    let mut script = Script::new(false, 4096);
    assert!(script.host.open(script.now, &[b'a'; 4095]).is_ok());
    assert_eq!(script.host.open(script.now, &[b'a'; 4096]), Err(TooLong { len: 4096, limit: 4095 }));
}

#[test]
fn silence_draws_a_probe_and_then_ends_the_link_within_ten_seconds() {
    let mut script = Script::new(false, 1 << 20);
    script.host.handle_timeout(script.host.poll_timeout()).unwrap();
    assert_eq!(script.sent()[0].0, Command::Open);
    let end = script.host.poll_timeout();
    assert!(end - script.now < Duration::from_secs(10));
    assert_eq!(script.host.handle_timeout(end), Err(Silent));
    script.host.handle_activity(end);
    assert_eq!(script.host.handle_timeout(end), Ok(()));
}

#[test]
fn a_device_that_ignores_flow_control_cannot_fill_memory() {
    let mut script = Script::new(true, 1 << 20);
    let id = script.open(&[1, 0, 0, 0]);
    let packet = Packet::new(Command::Write, REMOTE, id.0, vec![0; 1 << 20]);
    assert!((0..16).any(|_| script.host.handle_packet(script.now, packet.clone()).is_err()));
}

#[test]
fn the_window_grows_to_fill_a_long_link_and_stays_small_on_a_short_one() {
    let settled_window = |round_trip: Duration| {
        let mut gauge = Gauge::default();
        let mut now = Instant::now();
        for _ in 0..2000 {
            let window = gauge.window(round_trip, RECEIVE_SLACK) as f64;
            now += Duration::from_secs_f64(65536.0 / f64::min(40e6, window / round_trip.as_secs_f64()));
            gauge.record(now, 65536, round_trip);
        }
        gauge.window(round_trip, RECEIVE_SLACK)
    };
    assert!(settled_window(Duration::from_micros(500)) <= 256 << 10);
    assert!((1_600_000..3_200_000).contains(&settled_window(Duration::from_millis(40))));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn stray_packets_leave_a_stream_untouched(
        delayed_ack: bool,
        strays in prop::collection::vec((0usize..4, 1u32..5, 0u32..5, any::<Vec<u8>>()), 0..30),
    ) {
        let mut script = Script::new(delayed_ack, 1 << 20);
        let id = script.open(&[1, 0, 0, 0]);
        for (command, remote, local, payload) in strays {
            let command = [Command::Okay, Command::Write, Command::Close, Command::Open][command];
            script.send(command, remote, StreamId(local), &payload);
        }
        script.send(Command::Write, REMOTE, id, b"ours");
        prop_assert_eq!(script.host.read(id), Read::Data("ours".into()));
    }
}
