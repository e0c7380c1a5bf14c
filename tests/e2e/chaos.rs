//! Seeded faults at random points of every kind of transfer: nothing hangs, no file is lost, and no success is false.
//!
//! `ADBWIRE_FAULT_RUNS=10000 cargo test --test e2e chaos -- --nocapture` is the long run.

use std::{
    collections::BTreeMap,
    io::{Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use adbwire::{
    Device,
    android::logs::{LogEvent, Start},
};
use futures_util::StreamExt;
use simulated_phone::{Apk, NOTES};

use crate::prelude::*;

const HEADER: usize = 24;
const APP: &str = "org.sample.app";
const LOG_LINES: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Cut,
    Pause,
    Silence,
    Fragment,
    Corrupt,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    Shell,
    Push,
    Pull,
    Install,
    Log,
    Frames,
}

#[derive(Debug)]
struct Plan {
    job: Job,
    api: u32,
    fault: Fault,
    from_device: bool,
    /// The fault strikes this packet of the link, at this byte of it.
    packet: usize,
    byte: usize,
    size: usize,
    struck: AtomicBool,
    /// Set when a byte was changed that the protocol has no check for, so that no client could tell.
    undetectable: AtomicBool,
}

impl Plan {
    fn from(seed: usize) -> Self {
        let bytes = noise(1000 + seed);
        let mut numbers = bytes[800..].chunks(4).map(|bytes| u32::from_le_bytes(bytes.try_into().unwrap()) as usize);
        let mut below = |limit: usize| numbers.next().unwrap() % limit;
        let fault =
            [Fault::Cut, Fault::Cut, Fault::Pause, Fault::Silence, Fault::Fragment, Fault::Corrupt, Fault::Corrupt]
                [below(7)];
        let (reach, spread) = ([4, 12, 40][below(3)], [HEADER, 64, 70_000][below(3)]);
        Self {
            job: [Job::Shell, Job::Push, Job::Pull, Job::Install, Job::Log, Job::Frames][below(6)],
            api: [22, 26, 30, 34][below(4)],
            fault,
            from_device: fault == Fault::Corrupt || below(2) == 0,
            packet: below(reach),
            byte: below(spread),
            size: 1 + below(300_000),
            struck: false.into(),
            undetectable: false.into(),
        }
    }

    fn carry(&self, mut from: TcpStream, mut to: TcpStream, from_device: bool) -> std::io::Result<()> {
        for number in 0.. {
            let mut packet = vec![0; HEADER];
            from.read_exact(&mut packet)?;
            packet.resize(HEADER + u32::from_le_bytes(packet[12..16].try_into().unwrap()) as usize, 0);
            from.read_exact(&mut packet[HEADER..])?;
            if from_device != self.from_device || number != self.packet || self.struck.swap(true, Ordering::Relaxed) {
                to.write_all(&packet)?;
                continue;
            }
            let at = self.byte % packet.len();
            to.write_all(&packet[..at])?;
            match self.fault {
                Fault::Cut => break,
                Fault::Silence => return std::io::copy(&mut from, &mut std::io::sink()).map(drop),
                Fault::Pause => std::thread::sleep(Duration::from_millis(100)),
                Fault::Fragment => {}
                Fault::Corrupt => {
                    // Stream ids have no check. Lengths and payloads have a checksum only before Android 9.
                    let is_checked = matches!(at, ..4 | 20..HEADER) || at >= 12 && self.api < 28 && number > 0;
                    self.undetectable.store(!is_checked, Ordering::Relaxed);
                    packet[at] ^= 1 << (self.size % 8);
                }
            }
            let piece = if self.fault == Fault::Fragment { 1 + self.size % 50 } else { packet.len() };
            packet[at..].chunks(piece).try_for_each(|piece| to.write_all(piece))?;
        }
        Ok(())
    }
}

async fn relay(listener: tokio::net::TcpListener, device: SocketAddr, plan: Arc<Plan>) {
    while let Ok((host, _)) = listener.accept().await {
        let ends = [host.into_std().unwrap(), TcpStream::connect(device).unwrap()];
        ends[0].set_nonblocking(false).unwrap();
        for from_device in [false, true] {
            let [from, to] = [from_device, !from_device].map(|end| ends[usize::from(end)].try_clone().unwrap());
            to.set_nodelay(true).unwrap();
            let plan = plan.clone();
            std::thread::spawn(move || {
                drop(plan.carry(from.try_clone().unwrap(), to.try_clone().unwrap(), from_device));
                [from, to].iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
            });
        }
    }
}

/// Whether what a successful job left is right.
async fn attempt(plan: &Plan, device: &Device, phone: &Phone, host: &Host) -> adbwire::Result<bool> {
    let content = noise(plan.size);
    phone.write_file("/sdcard/new", content.clone());
    Ok(match plan.job {
        Job::Shell => device.shell("cat /sdcard/new; exit 7").await.map(|it| it.stdout == content && it.exit == 7)?,
        Job::Push => {
            device.push(host.write("new", &content), "/sdcard/old").await?;
            phone.read_file("/sdcard/old") == Some(content)
        }
        Job::Pull => {
            device.pull("/sdcard/new", host.project().join("old")).await.map(|_| host.read("old") == content)?
        }
        Job::Install => {
            device.apps().install(host.write("app.apk", Apk::new(APP).padding(plan.size).build())).await?;
            phone.model().packages.contains_key(APP)
        }
        Job::Log => {
            (0..LOG_LINES).for_each(|number| phone.model().log(NOTES, 'I', "Chaos", &number.to_string()));
            let (mut log, mut next) = (device.logs().follow().start(Start::Oldest).await?, 0);
            while next < LOG_LINES {
                // A stream cannot tell a packet that went astray from a quiet log.
                match tokio::time::timeout(Duration::from_secs(20), log.next()).await.ok().flatten().transpose()? {
                    Some(LogEvent::Entry(entry)) if entry.tag != "Chaos" => {}
                    Some(LogEvent::Entry(entry)) if entry.message == next.to_string() => next += 1,
                    _ => return Ok(false),
                }
            }
            true
        }
        Job::Frames => {
            let pixels = noise(64 * 64 * 4).chunks(4).flat_map(|it| [it[0], it[1], it[2], 255]).collect::<Vec<_>>();
            let picture = adbwire::android::screen::Frame::new(64, 64, pixels.clone().into())?;
            let (png, raw) = (picture.to_png(), [&[64, 0, 0, 0, 64, 0, 0, 0, 1, 0, 0, 0], &pixels[..]].concat());
            phone.handle("screencap", move |process, words| {
                process.out(if words.contains(&"-p") { &png } else { &raw })
            });
            let frames: Vec<_> = device.screen().frames().unchanged(true).stream().take(3).collect().await;
            frames.into_iter().collect::<Result<Vec<_>, _>>()?.iter().all(|frame| frame.picture == picture)
        }
    })
}

async fn run(seed: usize) -> (Fault, &'static str) {
    let plan = Arc::new(Plan::from(seed));
    let (phone, listener) = (Phone::builder().api(plan.api).start(), TcpListener::bind("127.0.0.1:0").unwrap());
    let host = Host::with(listener.local_addr().unwrap());
    listener.set_nonblocking(true).unwrap();
    let relay = tokio::spawn(relay(listener.try_into().unwrap(), phone.address(), plan.clone()));
    phone.write_file("/sdcard/old", "old");
    host.write("old", "old");
    let client = host.client();
    let job = async {
        let device = client.only_device().await?.with_timeout(Duration::from_secs(2));
        attempt(&plan, &device, &phone, &host).await
    };
    // An install waits 180 s for its verdict.
    let ended = tokio::time::timeout(Duration::from_secs(200), job).await;
    let ended = ended.unwrap_or_else(|_| panic!("seed {seed} hangs: {plan:?}"));
    let is_whole = |file: Vec<u8>| file == b"old" || file == noise(plan.size);
    let (on_phone, on_host) = (phone.read_file("/sdcard/old").expect("the phone's file is kept"), host.read("old"));
    relay.abort();
    // A damaged acknowledgement makes the client overrun a window, which the phone notes.
    phone.take_unknown();
    let outcome = match ended {
        _ if !plan.struck.load(Ordering::Relaxed) => "ended before the fault",
        Err(_) => "failed",
        Ok(true) => "succeeded",
        Ok(false) => "was misled by damage that ADB has no check for",
    };
    if !plan.undetectable.load(Ordering::Relaxed) {
        assert!(ended != Ok(false), "seed {seed} reports a false success: {plan:?}");
        assert!(is_whole(on_phone) && is_whole(on_host), "seed {seed} damages a file: {plan:?}");
    }
    (plan.fault, outcome)
}

#[tokio::test(flavor = "multi_thread")]
async fn no_fault_causes_a_hang_a_lost_file_or_a_false_success() {
    let runs = std::env::var("ADBWIRE_FAULT_RUNS").map_or(100, |runs| runs.parse().unwrap());
    let mut runs = futures_util::stream::iter(0..runs).map(|seed| tokio::spawn(run(seed))).buffer_unordered(32);
    let mut tally = BTreeMap::<_, usize>::new();
    while let Some(outcome) = runs.next().await {
        *tally.entry(outcome.unwrap()).or_default() += 1;
    }
    tally.iter().for_each(|((fault, outcome), count)| println!("{fault:?}: {count} {outcome}"));
    assert!(tally.contains_key(&(Fault::Cut, "failed")) && tally.contains_key(&(Fault::Fragment, "succeeded")));
}
