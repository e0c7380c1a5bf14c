//! The one error type: a stable code, the cause, and the next step.

use std::{collections::BTreeMap, fmt, io};

use serde::{Deserialize, Serialize};

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of failure an [`Error`] is. Codes never change, so programs may match on them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Code {
    /// No link to the device could be made.
    ConnectFailed,
    /// Wireless pairing failed.
    PairingFailed,
    /// The link ended while it was in use.
    ConnectionLost,
    /// The peer sent something that ADB does not allow.
    ProtocolError,
    /// Another program holds the USB interface.
    UsbBusy,
    /// This user may not open the USB device.
    UsbNoPermission,
    /// A command on the device failed.
    CommandFailed,
    /// No device was found.
    NoDevices,
    /// The named device was not found.
    DeviceNotFound,
    /// Several devices are ready and none was named.
    MultipleDevices,
    /// The device does not trust this computer's key.
    DeviceUnauthorized,
    /// The device is known but does not answer.
    DeviceOffline,
    /// The operation needs root.
    RootRequired,
    /// The device lacks what the operation needs.
    Unsupported,
    /// An argument is malformed, missing or out of range.
    ArgsInvalid,
    /// A file on this computer does not exist.
    LocalFileNotFound,
    /// Reading or writing a file on this computer failed.
    LocalIoFailed,
    /// A path is outside what may be read or changed.
    PathNotAllowed,
    /// The named file, job or other item does not exist.
    NotFound,
    /// The named baseline does not exist.
    BaselineNotFound,
    /// A setting that the operation needs is missing.
    NotConfigured,
    /// The package manager refused an install.
    InstallFailed,
    /// The package is not installed.
    PackageNotFound,
    /// The app has no process.
    AppNotRunning,
    /// The app died.
    AppCrashed,
    /// The device refused access.
    PermissionDenied,
    /// The operation ran, but reading it back showed something else.
    VerifyFailed,
    /// The UI tree could not be read.
    UiDumpFailed,
    /// Nothing on the screen matches.
    ElementNotFound,
    /// The element that a ref named is gone.
    StaleTarget,
    /// Several elements match.
    AmbiguousTarget,
    /// An assertion about the screen does not hold.
    AssertionFailed,
    /// The user declined.
    ApprovalDenied,
    /// The user could not be asked.
    ApprovalUnavailable,
    /// The operator's settings forbid the call.
    PolicyBlocked,
    /// Too many calls in a minute.
    RateLimited,
    /// A documented limit was passed.
    LimitReached,
    /// The deadline passed.
    Timeout,
    /// The caller cancelled.
    Cancelled,
    /// A program on this computer is missing.
    HostToolNotFound,
    /// A build failed.
    BuildFailed,
    /// OBS refused or failed.
    ObsFailed,
    /// Data does not match its hash or format.
    IntegrityFailed,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A failure: its [`Code`], what happened, and what to do next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Error {
    code: Code,
    message: String,
    hint: Option<String>,
    #[serde(skip)]
    lack: Option<Box<Lack>>,
}

/// What an `UNSUPPORTED` error is about.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Lack {
    pub capability: String,
    pub platform: Option<String>,
}

impl Error {
    /// An error whose `message` names the cause.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None, lack: None }
    }

    /// Adds the next step.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Says what was being done, ahead of the cause.
    pub fn context(mut self, doing: impl fmt::Display) -> Self {
        self.message = format!("{doing}: {}", self.message);
        self
    }

    /// Adds lines that show the state of things, after the cause.
    pub(crate) fn with_detail(mut self, detail: impl fmt::Display) -> Self {
        self.message = format!("{}\n{detail}", self.message);
        self
    }

    /// The kind of failure.
    pub fn code(&self) -> Code {
        self.code
    }

    /// What happened.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do next.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    #[cfg(feature = "cli")]
    pub(crate) fn without_hint(mut self) -> Self {
        self.hint = None;
        self
    }

    /// The command, service or feature that an `UNSUPPORTED` error found missing, if it is known.
    pub fn missing_capability(&self) -> Option<&str> {
        self.lack.as_ref().map(|lack| &*lack.capability)
    }

    pub(crate) fn platform(&self) -> Option<&str> {
        self.lack.as_ref()?.platform.as_deref()
    }

    /// An `UNSUPPORTED` error that names what is missing.
    pub(crate) fn lacking(capability: &str, message: impl Into<String>) -> Self {
        Self::new(Code::Unsupported, message).with_lack(Lack { capability: capability.into(), platform: None })
    }

    pub(crate) fn with_lack(self, lack: Lack) -> Self {
        Self { lack: Some(lack.into()), ..self }
    }

    /// Keeps the cause within `limit` characters.
    pub(crate) fn shortened(mut self, limit: usize) -> Self {
        let kept = crate::first_chars(&self.message, limit);
        if kept.len() < self.message.len() {
            self.message = format!("{kept}\n[{} more bytes left out]", self.message.len() - kept.len());
        }
        self
    }

    /// Stands for a panic, whose message has gone to stderr.
    pub(crate) fn panicked() -> Self {
        Self::new(Code::CommandFailed, "adbwire itself failed, and the action may have run in part")
            .with_hint("please report this, with what the server printed on stderr")
    }

    /// Whether the device could not be reached, as while it reboots or its cable is out.
    pub(crate) fn is_outage(&self) -> bool {
        use Code::*;
        matches!(self.code, ConnectionLost | ConnectFailed | DeviceOffline | DeviceNotFound | NoDevices | Timeout)
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::ArgsInvalid, message)
    }

    pub(crate) fn lost(cause: impl fmt::Display) -> Self {
        Self::new(Code::ConnectionLost, format!("the link to the device was lost: {cause}")).with_hint(
            "check the cable or network. The next call reconnects; an action that was under way may have run",
        )
    }

    pub(crate) fn timeout(doing: &str, limit: std::time::Duration) -> Self {
        Self::new(Code::Timeout, format!("{doing} did not finish within {} s", limit.as_secs_f32()))
            .with_hint("what was started may have had an effect. Check, and allow more time if it needs it")
    }

    /// A failure in the device's own words, whose code follows the reason that they give.
    pub(crate) fn from_device(words: String) -> Self {
        let says = |reasons: &[&str]| reasons.iter().any(|reason| words.contains(reason));
        let code = if says(&["No such file or directory"]) {
            Code::NotFound
        } else if says(&["Permission denied", "not permitted", "Read-only file system", "SecurityException"]) {
            Code::PermissionDenied
        } else {
            Code::CommandFailed
        };
        Self::new(code, words)
    }

    /// A failure on a file of this computer.
    pub(crate) fn local(path: &std::path::Path, error: io::Error) -> Self {
        error.downcast::<Self>().unwrap_or_else(|error| {
            let missing = error.kind() == io::ErrorKind::NotFound;
            let code = if missing { Code::LocalFileNotFound } else { Code::LocalIoFailed };
            Self::new(code, format!("{}: {error}", path.display()))
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, "\nNext: {hint}"))
    }
}

impl std::error::Error for Error {}

impl From<adb_proto::ProtocolError> for Error {
    fn from(error: adb_proto::ProtocolError) -> Self {
        Self::new(Code::ProtocolError, error.0).with_hint(
            "the next call reconnects. If this repeats, check that the address is an ADB port, or try another cable",
        )
    }
}

/// For errors from a [`Stream`](crate::Stream) or a socket, not from local files.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast::<Self>().unwrap_or_else(|error| match error.kind() {
            io::ErrorKind::InvalidData => adb_proto::ProtocolError(error.to_string()).into(),
            io::ErrorKind::QuotaExceeded => Self::new(Code::LimitReached, error.to_string()),
            io::ErrorKind::UnexpectedEof => Self::lost("it ended in the middle of an answer"),
            _ => Self::lost(error),
        })
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// The parts of a report that could not be read, each with its reason. Their fields are `None`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unread(pub BTreeMap<String, String>);

impl Unread {
    /// The value, or `None` with the reason noted under `part`.
    pub fn note<T>(&mut self, part: &str, reading: Result<T>) -> Option<T> {
        reading.map_err(|error| self.0.insert(part.into(), format!("{}: {}", error.code, error.message))).ok()
    }

    /// Whether everything was read.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
