//! Wireless pairing, inside TLS: each side sends a SPAKE2 message, then its identity under the agreed key.

mod spake2;

use aes_gcm::{Aes128Gcm, KeyInit, aead::Aead};
use hkdf::Hkdf;
use sha2::Sha256;
pub use spake2::Role;
use spake2::Spake2;

use crate::ProtocolError;

/// The label under which TLS exports the keying material that ties the code to the connection.
pub const EXPORT_LABEL: &[u8] = b"adb-label\0";
/// Size of a message's header.
pub const HEADER_LEN: usize = 6;

const VERSION: u8 = 1;
const MAX_PAYLOAD: usize = 16384;
const PEER_INFO_LEN: usize = 8192;
/// Each direction counts its messages from zero, and sends only one.
const NONCE: [u8; 12] = [0; 12];

/// The two messages, in the order in which they are exchanged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Message {
    /// The key agreement.
    Spake2 = 0,
    /// The encrypted identity.
    PeerInfo = 1,
}

impl Message {
    /// The length of the payload that follows `header`, which must announce this message.
    pub fn payload_len(self, header: &[u8; HEADER_LEN]) -> Result<usize, ProtocolError> {
        let [version, kind, length @ ..] = *header;
        let length = u32::from_be_bytes(length) as usize;
        if version == VERSION && kind == self as u8 && (1..=MAX_PAYLOAD).contains(&length) {
            return Ok(length);
        }
        Err(ProtocolError::new(format!("not the pairing message {self:?}: \"{}\"", header.escape_ascii())))
    }

    fn frame(self, payload: &[u8]) -> Vec<u8> {
        [&[VERSION, self as u8][..], &(payload.len() as u32).to_be_bytes(), payload].concat()
    }
}

/// A pairing before its key is agreed.
pub struct Pairing {
    role: Role,
    spake2: Spake2,
}

impl Pairing {
    /// Starts with the code, what TLS exported under [`EXPORT_LABEL`], and fresh random bytes.
    pub fn new(role: Role, code: &str, exported: &[u8; 64], random: &[u8; 64]) -> Self {
        Self { role, spake2: Spake2::new(role, &[code.as_bytes(), exported].concat(), random) }
    }

    /// Our [`Message::Spake2`], with its header.
    pub fn message(&self) -> Vec<u8> {
        Message::Spake2.frame(self.spake2.message())
    }

    /// Takes the payload of the peer's [`Message::Spake2`]. A wrong code does not show yet.
    pub fn agree(self, payload: &[u8]) -> Result<Cipher, ProtocolError> {
        let mut key = [0; 16];
        Hkdf::<Sha256>::new(None, &self.spake2.finish(payload)?)
            .expand(b"adb pairing_auth aes-128-gcm key", &mut key)
            .expect("16 bytes is within HKDF's limit");
        Ok(Cipher { role: self.role, aes: Aes128Gcm::new(&key.into()) })
    }
}

/// A pairing whose key is agreed. The host's identity is its public key line, and the device's is its GUID.
pub struct Cipher {
    role: Role,
    aes: Aes128Gcm,
}

impl Cipher {
    /// Our [`Message::PeerInfo`], with its header.
    pub fn seal(&self, identity: &str) -> Result<Vec<u8>, ProtocolError> {
        let mut info = [&[self.role as u8], identity.as_bytes()].concat();
        if info.len() >= PEER_INFO_LEN {
            return Err(ProtocolError::new("the identity is too long for pairing"));
        }
        info.resize(PEER_INFO_LEN, 0);
        Ok(Message::PeerInfo.frame(&self.aes.encrypt(&NONCE.into(), &info[..]).expect("within AES-GCM's limit")))
    }

    /// The identity in the payload of the peer's [`Message::PeerInfo`], or `None` if its code differs from ours.
    pub fn open(&self, payload: &[u8]) -> Result<Option<String>, ProtocolError> {
        let Ok(info) = self.aes.decrypt(&NONCE.into(), payload) else { return Ok(None) };
        // Both directions share key and nonce, so only the kind tells the peer's message from an echo of ours.
        if info.len() != PEER_INFO_LEN || info[0] != 1 - self.role as u8 {
            return Err(ProtocolError::new("the peer's identity is of the wrong kind or size"));
        }
        let text = info[1..].split(|byte| *byte == 0).next().unwrap_or_default();
        Ok(Some(String::from_utf8_lossy(text).into_owned()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn hex(bytes: &[u8]) -> String {
        bytes.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    fn sides(host_code: &str, device_code: &str) -> (Pairing, Pairing) {
        let exported = std::array::from_fn(|at| at as u8);
        let host = Pairing::new(Role::Host, host_code, &exported, &[0x11; 64]);
        (host, Pairing::new(Role::Device, device_code, &exported, &[0x22; 64]))
    }

    fn ciphers((host, device): (Pairing, Pairing)) -> (Cipher, Cipher) {
        let (to_device, to_host) = (host.message(), device.message());
        (host.agree(&to_host[HEADER_LEN..]).unwrap(), device.agree(&to_device[HEADER_LEN..]).unwrap())
    }

    #[test]
    fn every_step_matches_the_vector_checked_against_boringssl() {
        let (host, device) = sides("123456", "123456");
        assert_eq!(
            hex(&host.message()),
            "010000000020e24a22e895375f3449ee318faf0a57b6cbdc7e2cac90354f2e988316099c6615"
        );
        assert_eq!(hex(device.spake2.message()), "e972fae2cb51943c37f0f2f1ad744fa092ea8802051e338df70f70a91f1e967b");
        assert_eq!(
            hex(&host.spake2.finish(device.spake2.message()).unwrap()),
            "e64b8c8a760d86d048bcf7dfa0c8140eb81948ff49524cc8eba15950cb73ff7d\
             69a068d424db0bfa9487bb887759275f1e1bd496277b00fc204739eb1dedd9e0"
        );
        let (host, device) = ciphers(sides("123456", "123456"));
        let sealed = device.seal("adb-TEST-abcdef").unwrap();
        assert!(hex(&sealed).starts_with("010100002010bfb84f4bbf6e279dfaf929e4fa7e9666"));
        assert!(hex(&sealed).ends_with("8c566eb61fa7ac7c3afd955df5eaa6c3"));
        assert_eq!(host.open(&sealed[HEADER_LEN..]).unwrap().unwrap(), "adb-TEST-abcdef");
    }

    #[test]
    fn a_wrong_code_shows_when_the_identity_is_opened() {
        let (host, device) = ciphers(sides("123456", "654321"));
        assert_eq!(host.open(&device.seal("guid").unwrap()[HEADER_LEN..]), Ok(None));
    }

    #[test]
    fn an_echo_of_our_own_identity_proves_nothing() {
        let (host, _) = ciphers(sides("123456", "654321"));
        assert!(host.open(&host.seal("key").unwrap()[HEADER_LEN..]).is_err());
    }

    #[test]
    fn a_header_must_have_the_right_kind_and_a_bounded_length() {
        assert_eq!(Message::PeerInfo.payload_len(&[1, 1, 0, 0, 0x20, 0x10]), Ok(8208));
        for header in [[2, 1, 0, 0, 0, 1], [1, 0, 0, 0, 0, 1], [1, 1, 0, 0, 0, 0], [1, 1, 0, 0, 0x40, 1]] {
            assert!(Message::PeerInfo.payload_len(&header).is_err());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 16, ..crate::seeded() })]

        #[test]
        fn noise_never_yields_an_identity(message in prop::collection::vec(any::<u8>(), 31..34), info: Vec<u8>) {
            if let Ok(cipher) = Pairing::new(Role::Host, "1", &[0; 64], &[1; 64]).agree(&message) {
                prop_assert_eq!(cipher.open(&info), Ok(None));
            }
        }
    }
}
