//! The text of a device list.

use std::fmt;

/// How far a device is from being usable, or what it is running.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// Android is running and accepts commands.
    Device,
    /// The link is being made.
    Connecting,
    /// Keys are being checked.
    Authorizing,
    /// It waits for its owner to trust this computer.
    Unauthorized,
    /// This user may not open it on USB.
    NoPermissions,
    /// It is known but does not answer.
    Offline,
    /// The server has let go of it.
    Detached,
    /// It is in recovery.
    Recovery,
    /// It waits for an update package.
    Sideload,
    /// It is in rescue mode.
    Rescue,
    /// It is in its bootloader.
    Bootloader,
    /// It answers, but is not Android.
    Host,
}

impl State {
    const WORDS: [(Self, &str); 12] = [
        (Self::Device, "device"),
        (Self::Connecting, "connecting"),
        (Self::Authorizing, "authorizing"),
        (Self::Unauthorized, "unauthorized"),
        (Self::NoPermissions, "no permissions"),
        (Self::Offline, "offline"),
        (Self::Detached, "detached"),
        (Self::Recovery, "recovery"),
        (Self::Sideload, "sideload"),
        (Self::Rescue, "rescue"),
        (Self::Bootloader, "bootloader"),
        (Self::Host, "host"),
    ];

    /// The state that adb calls `word`.
    pub fn from_word(word: &str) -> Option<Self> {
        Self::WORDS.iter().find(|(_, known)| *known == word).map(|(state, _)| *state)
    }

    /// What adb calls this state.
    pub fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(state, _)| *state == self).expect("every state has a word").1
    }

    /// Whether streams can be opened.
    pub fn is_online(self) -> bool {
        matches!(self, Self::Device | Self::Recovery | Self::Sideload | Self::Rescue | Self::Bootloader | Self::Host)
    }

    /// Whether `word` may follow `wait-for-`.
    pub fn is_awaitable(word: &str) -> bool {
        matches!(word, "any" | "disconnect") || Self::from_word(word).is_some_and(Self::is_online)
    }

    /// Whether a device in `state`, or an absent one, ends a wait for `word`.
    pub fn satisfies(state: Option<Self>, word: &str) -> bool {
        match state.filter(|state| state.is_online()) {
            Some(state) => word == "any" || word == state.word(),
            None => word == "disconnect",
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word())
    }
}

/// One line of a device list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    /// The serial, which may hold spaces.
    pub serial: String,
    /// The state.
    pub state: State,
    /// The USB port, such as `1-4`.
    pub usb: Option<String>,
    /// `ro.product.name`.
    pub product: Option<String>,
    /// `ro.product.model`.
    pub model: Option<String>,
    /// `ro.product.device`.
    pub device: Option<String>,
    /// The server's number for the present link.
    pub transport_id: Option<u64>,
}

impl Listed {
    /// A line with nothing but a serial and a state.
    pub fn new(serial: impl Into<String>, state: State) -> Self {
        Self { serial: serial.into(), state, usb: None, product: None, model: None, device: None, transport_id: None }
    }

    /// Reads a short or a long list. A state that we do not know counts as offline.
    pub fn parse_list(text: &str) -> Vec<Self> {
        text.lines().filter_map(Self::parse).collect()
    }

    /// Reads from the right, because a serial may hold spaces and even the word "device".
    fn parse(line: &str) -> Option<Self> {
        let mut listed = Self::new("", State::Offline);
        let mut rest = line.trim_end();
        let (before, word) = loop {
            let (before, word) = rest.rsplit_once([' ', '\t'])?;
            match word.split_once(':') {
                Some(("transport_id", id)) => listed.transport_id = id.parse().ok(),
                Some(("device", name)) => listed.device = Some(name.into()),
                Some(("model", name)) => listed.model = Some(name.into()),
                Some(("product", name)) => listed.product = Some(name.into()),
                Some(("usb", port)) => listed.usb = Some(port.into()),
                // The libusb backend leaves out the label.
                _ if word.starts_with(|first: char| first.is_ascii_digit()) => listed.usb = Some(word.into()),
                _ => break (before, word),
            }
            rest = before;
        };
        let (serial, state) = match rest.split_once(State::NoPermissions.word()) {
            Some((serial, _advice)) => (serial, State::NoPermissions),
            None => (before, State::from_word(word).unwrap_or(State::Offline)),
        };
        Some(Self { serial: serial.trim_end().into(), state, ..listed })
    }

    /// The line, without its newline. Whatever a device calls itself, it stays one line of the same columns.
    pub fn line(&self, long: bool) -> String {
        let serial = self.serial.replace(char::is_control, "_");
        if !long {
            return format!("{serial}\t{}", self.state);
        }
        let mut line = format!("{serial:22} {}", self.state);
        let id = self.transport_id.map(|id| id.to_string());
        let model = self.model.as_deref().map(Self::model_word);
        let labels = ["usb", "product", "model", "device", "transport_id"];
        for (label, value) in labels.into_iter().zip([&self.usb, &self.product, &model, &self.device, &id]) {
            if let Some(value) = value.as_deref().filter(|value| !value.is_empty()) {
                line += &format!(" {label}:{}", value.replace(|c: char| c.is_control() || c.is_whitespace(), "_"));
            }
        }
        line
    }

    /// A model's name as lists show it and `model:` selects it.
    pub fn model_word(model: &str) -> String {
        model.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_long_line_has_the_columns_of_stock_adb() {
        let line = "R5CT                   device usb:1-4 product:dm1q model:SM_S911B device:dm1q transport_id:3";
        let [listed] = &Listed::parse_list(line)[..] else { panic!() };
        assert_eq!((&*listed.serial, listed.usb.as_deref(), listed.transport_id), ("R5CT", Some("1-4"), Some(3)));
        assert_eq!(Listed { model: Some("SM-S911B".into()), ..listed.clone() }.line(true), line);
        assert_eq!(Listed::parse_list(&line.replace("usb:", ""))[0], *listed);
    }

    #[test]
    fn a_serial_with_a_space_and_a_state_of_many_words_are_read_whole() {
        let text = "adb-X-abc (2)._adb-tls-connect._tcp device transport_id:1\r\n\
                    0123\tno permissions (user in plugdev group); see [http://developer.android.com/tools/device.html]\n\
                    4567                   no permissions; see [http://example.com] usb:1-2 transport_id:2\n\
                    89ab\thibernating\n\n";
        let read: Vec<_> =
            Listed::parse_list(text).into_iter().map(|it| format!("{}={}", it.serial, it.state)).collect();
        assert_eq!(
            read,
            [
                "adb-X-abc (2)._adb-tls-connect._tcp=device",
                "0123=no permissions",
                "4567=no permissions",
                "89ab=offline"
            ]
        );
    }

    #[test]
    fn a_device_that_is_not_online_counts_as_disconnected() {
        assert!(State::satisfies(Some(State::Offline), "disconnect") && State::satisfies(None, "disconnect"));
        assert!(State::satisfies(Some(State::Recovery), "any") && !State::satisfies(Some(State::Recovery), "device"));
        assert!(!State::satisfies(Some(State::Unauthorized), "any"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_a_device_calls_itself_cannot_forge_a_line(
            serial in "[a-z0-9:(][ -~]{0,30}[a-z]", name in "(?s).{0,20}", state in 0..12usize, long: bool,
        ) {
            let state = State::WORDS[state].0;
            let listed = Listed { product: Some(name.clone()), model: Some(name), ..Listed::new(&*serial, state) };
            let read: Vec<_> = Listed::parse_list(&listed.line(long)).into_iter().map(|it| (it.serial, it.state)).collect();
            prop_assert_eq!(read, [(serial, state)]);
        }
    }
}
