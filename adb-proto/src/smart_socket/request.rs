//! Requests that the server answers itself, as opposed to services that it relays to a device.

use std::fmt;

use super::{MappingRequest, State};

/// Which device a request is about.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Target {
    /// The one already selected, or else the only one.
    #[default]
    Any,
    /// The only one on USB.
    Usb,
    /// The only one on the network, emulators included.
    Local,
    /// The one with this serial, or one of `usb:PORT`, `product:X`, `model:X` and `device:X`.
    Serial(String),
    /// The one with this transport id.
    Id(u64),
}

impl Target {
    fn from_kind(word: &str) -> Option<Self> {
        [Self::Any, Self::Usb, Self::Local].into_iter().find(|target| target.kind() == word)
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Usb => "usb",
            Self::Local => "local",
            _ => "any",
        }
    }
}

/// What a client asks of the server.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Request {
    /// The server's version.
    Version,
    /// Stop serving.
    Kill,
    /// The device list.
    Devices {
        /// With port, product, model and transport id.
        long: bool,
        /// Again after each change.
        track: bool,
    },
    /// Use the target for the next request on this connection.
    Select {
        /// Whether the reply carries the transport id.
        with_id: bool,
    },
    /// The device's features.
    Features,
    /// The server's features.
    HostFeatures,
    /// The device's state.
    GetState,
    /// The device's serial.
    GetSerial,
    /// The device's USB port.
    GetPath,
    /// Forwards.
    Forward(MappingRequest),
    /// Answer a second time once the device is in one of these states.
    WaitFor {
        /// Narrows [`Target::Any`] to USB or the network.
        kind: Target,
        /// Words that [`State::satisfies`] takes.
        states: Vec<String>,
    },
    /// Connect to this address.
    Connect(String),
    /// Drop this network device, or all of them if empty.
    Disconnect(String),
    /// Pair with a device.
    Pair {
        /// The pairing code.
        code: String,
        /// The pairing address.
        address: String,
    },
    /// Drop the device's link and make it again.
    Reconnect,
    /// The same for every device that is not ready.
    ReconnectOffline,
    /// Whether mDNS works.
    MdnsCheck,
    /// What mDNS has found.
    MdnsServices,
    /// An emulator announces its ADB port. There is no reply.
    Emulator(u16),
    /// Something that we do not know.
    Unknown(String),
}

/// The requests that are a fixed word.
const WORDS: [(&str, Request); 15] = [
    ("version", Request::Version),
    ("kill", Request::Kill),
    ("devices", Request::Devices { long: false, track: false }),
    ("devices-l", Request::Devices { long: true, track: false }),
    ("track-devices", Request::Devices { long: false, track: true }),
    ("track-devices-l", Request::Devices { long: true, track: true }),
    ("features", Request::Features),
    ("host-features", Request::HostFeatures),
    ("get-state", Request::GetState),
    ("get-serialno", Request::GetSerial),
    ("get-devpath", Request::GetPath),
    ("reconnect", Request::Reconnect),
    ("reconnect-offline", Request::ReconnectOffline),
    ("mdns:check", Request::MdnsCheck),
    ("mdns:services", Request::MdnsServices),
];

impl Request {
    /// Reads a request and its target. `None` means a service of the selected device.
    pub fn parse(text: &str) -> Option<(Target, Self)> {
        let (prefix, rest) = text.split_once(':')?;
        let with = |target: Target, body| match Self::parse_select(body) {
            // Stock adb names a transport id in the prefix, and then selects "any".
            Some((Target::Any, select)) => Some((target, select)),
            selection => selection.or_else(|| Some((target, Self::parse_body(body)?))),
        };
        let known = match prefix {
            "host" => with(Target::Any, rest),
            "host-usb" => with(Target::Usb, rest),
            "host-local" => with(Target::Local, rest),
            "host-transport-id" => rest.split_once(':').and_then(|(id, body)| with(Target::Id(id.parse().ok()?), body)),
            // A serial may hold colons: it ends at the first one that a request follows.
            "host-serial" => (rest.match_indices(':').take(MAX_SERIAL_COLONS))
                .find_map(|(at, _)| with(Target::Serial(rest[..at].into()), &rest[at + 1..])),
            _ => return None,
        };
        Some(known.unwrap_or_else(|| (Target::Any, Self::Unknown(rest.into()))))
    }

    fn parse_select(body: &str) -> Option<(Target, Self)> {
        let target = match body.split_once(':') {
            Some(("transport", serial)) => Target::Serial(serial.into()),
            Some(("transport-id", id)) => Target::Id(id.parse().ok()?),
            Some(("tport", which)) => match which.strip_prefix("serial:") {
                Some(serial) => Target::Serial(serial.into()),
                None => Target::from_kind(which)?,
            },
            _ => Target::from_kind(body.strip_prefix("transport-")?)?,
        };
        Some((target, Self::Select { with_id: body.starts_with("tport:") }))
    }

    fn parse_body(body: &str) -> Option<Self> {
        if let Some((_, request)) = WORDS.iter().find(|(word, _)| *word == body) {
            return Some(request.clone());
        }
        if let Some(wait) = body.strip_prefix("wait-for-") {
            let (kind, states) = wait.split_once('-')?;
            let states: Vec<_> = states.split('-').map(String::from).collect();
            let known = states.iter().all(|word| State::is_awaitable(word));
            return known.then_some(Self::WaitFor { kind: Target::from_kind(kind)?, states });
        }
        match body.split_once(':') {
            Some(("connect", address)) => Some(Self::Connect(address.into())),
            Some(("disconnect", address)) => Some(Self::Disconnect(address.into())),
            Some(("emulator", port)) => port.parse().ok().map(Self::Emulator),
            Some(("pair", rest)) => {
                rest.split_once(':').map(|(code, address)| Self::Pair { code: code.into(), address: address.into() })
            }
            _ => MappingRequest::parse(body).map(Self::Forward),
        }
    }

    /// The text that asks this about `target`.
    pub fn encode(&self, target: &Target) -> String {
        match (self, target) {
            (Self::Select { with_id: false }, Target::Serial(serial)) => format!("host:transport:{serial}"),
            (Self::Select { with_id: true }, Target::Serial(serial)) => format!("host:tport:serial:{serial}"),
            (Self::Select { with_id: false }, Target::Id(id)) => format!("host:transport-id:{id}"),
            (Self::Select { with_id: false }, Target::Usb | Target::Local) => {
                format!("host:transport-{}", target.kind())
            }
            (Self::Select { with_id: true }, Target::Usb | Target::Local) => format!("host:tport:{}", target.kind()),
            (_, Target::Any) => format!("host:{self}"),
            (_, Target::Usb | Target::Local) => format!("host-{}:{self}", target.kind()),
            (_, Target::Serial(serial)) => format!("host-serial:{serial}:{self}"),
            (_, Target::Id(id)) => format!("host-transport-id:{id}:{self}"),
        }
    }
}

/// More than an IPv6 address with a port has.
const MAX_SERIAL_COLONS: usize = 16;

/// The request without the prefix that names its target.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Select { with_id } => f.write_str(if *with_id { "tport:any" } else { "transport-any" }),
            Self::Forward(request) => request.fmt(f),
            Self::WaitFor { kind, states } => write!(f, "wait-for-{}-{}", kind.kind(), states.join("-")),
            Self::Connect(address) => write!(f, "connect:{address}"),
            Self::Disconnect(address) => write!(f, "disconnect:{address}"),
            Self::Pair { code, address } => write!(f, "pair:{code}:{address}"),
            Self::Emulator(port) => write!(f, "emulator:{port}"),
            Self::Unknown(text) => f.write_str(text),
            _ => f.write_str(WORDS.iter().find(|(_, request)| request == self).expect("the rest are words").0),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_request_about_every_target_reads_back() {
        let add = |rebind| MappingRequest::Add { listen: "tcp:0".into(), connect: "jdwp:12".into(), rebind };
        let mappings = [add(true), add(false), MappingRequest::Remove("tcp:1".into()), MappingRequest::RemoveAll];
        let others = [
            Request::Select { with_id: true },
            Request::Select { with_id: false },
            Request::WaitFor { kind: Target::Usb, states: vec!["device".into(), "recovery".into()] },
            Request::Connect("[::1]:5555".into()),
            Request::Disconnect(String::new()),
            Request::Pair { code: "123456".into(), address: "10.0.0.2:3000".into() },
            Request::Emulator(5555),
        ];
        let serials = ["R5CT", "10.0.0.2:5555", "[fe80::1:2]:5555", "vsock:3:5555", "usb:1-4", "adb-X (2)._adb._tcp"];
        let serials = serials.map(|serial| Target::Serial(serial.into()));
        for target in [Target::Any, Target::Usb, Target::Local, Target::Id(7)].into_iter().chain(serials) {
            let words = WORDS.into_iter().map(|(_, request)| request);
            for request in words.chain(mappings.clone().map(Request::Forward)).chain(others.clone()) {
                assert_eq!(Request::parse(&request.encode(&target)), Some((target.clone(), request)));
            }
        }
    }

    #[test]
    fn device_services_are_told_from_unknown_requests() {
        assert_eq!(Request::parse("shell:echo host:version"), None);
        assert_eq!(Request::parse("track-jdwp"), None);
        for text in ["host:versions", "host:wait-for-any-lunch", "host-serial:X", "host-transport-id:x:features"] {
            assert!(matches!(Request::parse(text), Some((_, Request::Unknown(_)))), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_host_request_is_answered_by_the_server(text in "host(-serial|-usb|-transport-id)?:(tport|forward|é|:|;|-|1){0,9}") {
            prop_assert!(Request::parse(&text).is_some());
        }
    }
}
