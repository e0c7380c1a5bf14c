//! The protocol between an ADB server and its clients: requests, replies and device lists.
//!
//! Text travels framed: its length as four hex digits, then its bytes. A request is one frame, and
//! its status is `OKAY`, or `FAIL` and a frame.

mod listing;
mod mapping;
mod request;

pub use listing::{Listed, State};
pub use mapping::{ListedMapping, MappingRequest};
pub use request::{Request, Target};

use crate::ProtocolError;

/// The port of a server that nobody configured.
pub const DEFAULT_PORT: u16 = 5037;
/// The version that a server must report. On any other, stock adb kills it and starts its own.
pub const VERSION: u32 = 41;
/// The status of a request that was accepted.
pub const OKAY: &[u8; 4] = b"OKAY";
/// The status of a request that failed. A frame with the reason follows.
pub const FAIL: &[u8; 4] = b"FAIL";

/// `text` behind its length.
pub fn frame(text: impl AsRef<[u8]>) -> Result<Vec<u8>, ProtocolError> {
    let text = text.as_ref();
    let len = u16::try_from(text.len())
        .map_err(|_| ProtocolError(format!("{} bytes exceed the 65535 that an ADB server takes", text.len())))?;
    Ok([format!("{len:04x}").as_bytes(), text].concat())
}

/// The length of the text that follows these digits.
pub fn frame_len(digits: &[u8; 4]) -> Result<usize, ProtocolError> {
    let len = digits.iter().try_fold(0, |len, &digit| Some(len * 16 + char::from(digit).to_digit(16)? as usize));
    len.ok_or_else(|| ProtocolError(format!("not a length in the ADB server protocol: \"{}\"", digits.escape_ascii())))
}

/// The reply to a request that failed.
pub fn failure(reason: &str) -> Vec<u8> {
    let reason = &reason[..reason.floor_char_boundary(u16::MAX.into())];
    [&FAIL[..], &frame(reason).expect("cut to fit")].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_have_the_bytes_of_stock_adb() {
        assert_eq!(frame("host:version").unwrap(), b"000chost:version");
        assert_eq!(failure("closed"), b"FAIL0006closed");
        assert_eq!(frame_len(b"fFfF"), Ok(65535));
    }

    #[test]
    fn text_that_does_not_fit_and_lengths_that_are_not_hex_are_refused() {
        assert!(frame([0; 65536]).unwrap_err().0.contains("65535"));
        assert!(frame_len(b"+123").is_err());
        assert!(frame_len(b"GET ").is_err());
    }
}
