//! What a test can make go wrong.

use std::collections::VecDeque;

/// Faults in force. Set the fields through [`crate::Phone::faults`].
#[derive(Default)]
pub struct Faults {
    /// Links stay open, but nothing is read or sent until this is cleared.
    pub silent: bool,
    /// New connections are closed at once.
    pub offline: bool,
    /// Cuts the link, once, when the phone has sent this many more bytes.
    pub cut_after_sending: Option<usize>,
    /// Cuts the link, once, when the phone has received this many more bytes.
    pub cut_after_receiving: Option<usize>,
    /// Writes to the socket in pieces of this size.
    pub fragment: Option<usize>,
    /// Services that start with one of these are refused, though the banner lists them.
    pub refused_services: Vec<String>,
    /// A push under `Android/data` fails at its ownership step, as on some storage layers.
    pub refuse_fchown: bool,
    /// The size that sync reports of everything, as when 32 bits cannot hold it or the file has changed since.
    pub reported_size: Option<u64>,
    /// Names added, as regular files, to every sync listing.
    pub hostile_names: Vec<Vec<u8>>,
    /// What the next `uiautomator dump` calls meet, one each.
    pub dumps: VecDeque<DumpFault>,
    /// What every dump meets once `dumps` is empty.
    pub every_dump: Option<DumpFault>,
    /// `input` throws the SecurityException of Xiaomi's builds.
    pub deny_injection: bool,
    /// The next `input text` loses this many first letters.
    pub dropped_letters: usize,
    /// The next installs fail with these codes, such as `INSTALL_FAILED_USER_RESTRICTED`.
    pub installs: VecDeque<String>,
    /// The package manager is missing for this many more calls, as early in a boot.
    pub package_manager_missing: usize,
    /// The next `logcat` that is following ends with `Unexpected EOF!`.
    pub drop_log_reader: bool,
    /// Text that `screencap` prints on stderr before the picture.
    pub screencap_noise: Option<String>,
}

/// A way in which `uiautomator dump` misbehaves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DumpFault {
    /// Prints `could not get idle state`, writes nothing and exits 0.
    NotIdle,
    /// Prints `null root node`, writes nothing and exits 0.
    NullRoot,
    /// Another UiAutomation is registered: exits 137 with the trace in the crash buffer.
    AlreadyRegistered,
    /// Gives the launcher's tree, whatever is in front.
    StaleLauncher,
    /// Prints a harmless stack trace first.
    MiuiNoise,
}
