//! What each OPEN leads to.

use std::io::{self, Read, Write};
use std::sync::Arc;

use super::link::Link;
use super::shell::{self, Mode, Program};
use super::{Socket, sync};
use crate::device::Device;

type Service = Box<dyn FnOnce(Socket) + Send>;

/// The service of that name, or None to refuse the stream.
pub(super) fn find(link: &Arc<Link>, name: &str) -> Option<Service> {
    let device = link.device.clone();
    if device.faults.lock().refused_services.iter().any(|prefix| name.starts_with(prefix)) {
        return None;
    }
    if let Some(server) = device.daemon.sockets.lock().get(&name.replace("tcp:localhost:", "tcp:")).cloned() {
        return Some(Box::new(move |socket| server(socket)));
    }
    if let Some(target) = link.reverses.lock().get(name).cloned() {
        let link = link.clone();
        return Some(Box::new(move |near| drop(link.open(&target).map(|far| join(&near, &far)))));
    }
    let (kind, argument) = name.split_once(':').unwrap_or((name, ""));
    let options: Vec<&str> = kind.split(',').collect();
    let modern = device.daemon.has("shell_v2");
    let script = || Program::Shell(Some(argument.to_owned()).filter(|script| !script.is_empty()));
    let binder = || Program::Binder(argument.split('\0').filter(|it| !it.is_empty()).map(Into::into).collect());
    let run = |mode, program| -> Option<Service> {
        let device = device.clone();
        Some(Box::new(move |socket| shell::serve(&device, socket, mode, program)))
    };
    match options[..] {
        ["shell"] if !modern => run(Mode { framed: false, terminal: true, crlf: true }, script()),
        ["shell", ..] if modern && name.contains(':') => {
            let framed = options.contains(&"v2");
            let crlf = options.contains(&"pty") || argument.is_empty() && !options.contains(&"raw");
            run(Mode { framed, terminal: crlf || !framed, crlf }, script())
        }
        ["exec"] => run(Mode { framed: false, terminal: device.api >= 24, crlf: false }, script()),
        ["abb" | "abb_exec"] if device.daemon.has(kind) => {
            run(Mode { framed: kind == "abb", terminal: false, crlf: false }, binder())
        }
        ["sync"] => Some(Box::new(move |socket| sync::serve(&device, &socket))),
        ["reverse"] => reverse(link, argument).map(say),
        ["root" | "unroot"] => Some(switch_user(device, kind == "root")),
        ["tcpip"] => Some(match argument.parse::<u16>() {
            Ok(port @ 1..) => {
                device.model.lock().set_property("service.adb.tcp.port", argument);
                restart(device, format!("restarting in TCP mode port: {port}\n"))
            }
            _ => say(format!("invalid port {argument}\n")),
        }),
        ["usb"] => Some(restart(device, "restarting in USB mode\n".into())),
        ["reboot"] => Some(Box::new(move |_socket| device.reboot())),
        ["sink"] => {
            let count = argument.parse().ok()?;
            Some(Box::new(move |socket| drop(io::copy(&mut socket.take(count), &mut io::sink()))))
        }
        ["source"] => {
            let count = argument.parse().ok()?;
            Some(Box::new(move |mut socket| drop(io::copy(&mut io::repeat(0).take(count), &mut socket))))
        }
        _ => None,
    }
}

/// Carries bytes both ways until either end closes.
fn join(one: &Socket, other: &Socket) {
    std::thread::scope(|scope| {
        for (from, to) in [(one, other), (other, one)] {
            scope.spawn(move || {
                drop(io::copy(&mut &*from.0, &mut &*to.0));
                to.0.close();
            });
        }
    });
}

fn say(text: String) -> Service {
    Box::new(move |mut socket| drop(socket.write_all(text.as_bytes())))
}

/// Answers, then drops every link as a restarting adbd does.
fn restart(device: Arc<Device>, text: String) -> Service {
    Box::new(move |socket| {
        say(text)(socket);
        // Time for the host's acknowledgement: arriving after the cut, it would reset the connection unread.
        std::thread::sleep(std::time::Duration::from_millis(20));
        device.daemon.cut_links();
    })
}

fn switch_user(device: Arc<Device>, to_root: bool) -> Service {
    let debuggable = device.model.lock().property("ro.debuggable") == "1";
    let is_root = device.files.lock().as_root;
    match (to_root, is_root) {
        (true, true) => say("adbd is already running as root\n".into()),
        (true, false) if !debuggable => say("adbd cannot run as root in production builds\n".into()),
        (false, false) => say("adbd not running as root\n".into()),
        _ => {
            device.files.lock().as_root = to_root;
            restart(device, format!("restarting adbd as {}\n", if to_root { "root" } else { "non root" }))
        }
    }
}

fn reverse(link: &Link, request: &str) -> Option<String> {
    let counted = |text: &str| format!("{:04x}{text}", text.len());
    let fail = |text: &str| format!("FAIL{}", counted(text));
    let mut reverses = link.reverses.lock();
    Some(match request.split_once(':').unwrap_or((request, "")) {
        ("list-forward", "") => {
            counted(&reverses.iter().map(|(device, host)| format!("host {device} {host}\n")).collect::<String>())
        }
        ("killforward-all", "") => {
            reverses.clear();
            "OKAY".into()
        }
        ("killforward", spec) => {
            reverses.remove(spec).map_or_else(|| fail(&format!("listener '{spec}' not found")), |_| "OKAY".into())
        }
        ("forward", specs) => {
            let rebinding = !specs.starts_with("norebind:");
            let Some((spec, host)) = specs.trim_start_matches("norebind:").split_once(';') else {
                return Some(fail(&format!("bad forward: {specs}")));
            };
            // Before Android 10 a listener keeps the name that it was asked for by, and before 8 even `tcp:0`.
            let (api, picks_port) = (link.device.api, spec.ends_with(":0"));
            if api >= 29 && spec == "tcp:localhost:0" {
                return Some(fail("cannot bind listener: bad port number '0' in 'localhost:0'"));
            }
            let mut spec = if api >= 29 { spec.replace("tcp:localhost:", "tcp:") } else { spec.into() };
            if spec == "tcp:0" && api >= 26 {
                spec = (40_000..).map(|port| format!("tcp:{port}")).find(|spec| !reverses.contains_key(spec))?;
            }
            if link.device.daemon.sockets.lock().contains_key(&spec) {
                return Some(fail("cannot bind listener: Address already in use"));
            }
            match reverses.contains_key(&spec) {
                true if !rebinding => fail("cannot rebind existing socket"),
                replaced => {
                    let tells_port = !replaced && api >= if picks_port { 26 } else { 29 };
                    let port = spec.strip_prefix("tcp:").filter(|_| tells_port).map(counted);
                    reverses.insert(spec, host.into());
                    format!("OKAY{}", port.unwrap_or_default())
                }
            }
        }
        _ => return None,
    })
}
