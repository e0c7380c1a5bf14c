//! Why a device could not be claimed.

use nusb::ErrorKind;

/// Why a device could not be listed, claimed or reset.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This user may not open the device.
    #[error("this user may not open the USB device: {0}")]
    NoPermission(nusb::Error),
    /// Another program holds the interface.
    #[error("another program holds the USB interface: {0}")]
    Busy(nusb::Error),
    /// The interface is bound to a Windows driver other than WinUSB.
    #[error("the USB interface has no WinUSB driver: {0}")]
    WrongDriver(nusb::Error),
    /// The device left the bus.
    #[error("the USB device is gone: {0}")]
    Gone(nusb::Error),
    /// The interface is not as ADB describes it.
    #[error("the ADB interface lacks a pair of bulk endpoints")]
    NoEndpoints,
    /// Anything else that the system reports.
    #[error(transparent)]
    System(nusb::Error),
}

impl Error {
    /// For a failure to open the device or claim its interface.
    pub(crate) fn claiming(error: nusb::Error) -> Self {
        match true_kind(error.kind(), error.os_error(), cfg!(windows)) {
            ErrorKind::Unsupported if cfg!(windows) => Self::WrongDriver(error),
            ErrorKind::Busy => Self::Busy(error),
            ErrorKind::PermissionDenied => Self::NoPermission(error),
            ErrorKind::Disconnected => Self::Gone(error),
            _ => Self::System(error),
        }
    }
}

/// WinUSB has no permissions to lack: it says "access denied" when the device is open elsewhere.
fn true_kind(kind: ErrorKind, os_code: Option<u32>, windows: bool) -> ErrorKind {
    const ACCESS_DENIED: u32 = 5;
    const SHARING_VIOLATION: u32 = 32;
    if windows && matches!(os_code, Some(ACCESS_DENIED | SHARING_VIOLATION)) { ErrorKind::Busy } else { kind }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn access_denied_means_another_owner_on_windows_only() {
        assert_eq!(true_kind(ErrorKind::Other, Some(5), true), ErrorKind::Busy);
        assert_eq!(true_kind(ErrorKind::Other, Some(5), false), ErrorKind::Other);
        assert_eq!(true_kind(ErrorKind::PermissionDenied, Some(13), false), ErrorKind::PermissionDenied);
    }
}
