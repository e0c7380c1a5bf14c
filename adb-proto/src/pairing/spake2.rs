//! SPAKE2 as BoringSSL does it, which is neither RFC 9382 nor the `spake2` crate.
//!
//! BoringSSL's masks have small-order parts, which it cancels by leaving its scalars unreduced.
//! curve25519-dalek always reduces, so we use the masks' prime-order parts and get the same bytes.

use curve25519_dalek::{EdwardsPoint, Scalar, edwards::CompressedEdwardsY};
use sha2::{Digest, Sha512};

use crate::ProtocolError;

const CLIENT_NAME: &[u8] = b"adb pair client\0";
const SERVER_NAME: &[u8] = b"adb pair server\0";
const CLIENT_MASK: &[u8; 32] = b"\x93\x25\x81\xb4\x09\x22\x26\x52\x49\x9d\x92\xcd\xec\xe3\x94\xa3\
                                 \xae\x5e\x1c\xb8\x5c\xb8\x70\xac\x30\x30\xbb\xe4\x77\x11\x2e\xd1";
const SERVER_MASK: &[u8; 32] = b"\x2d\x80\x3a\xe3\xe8\x0a\xdc\x51\xca\xb5\x76\x48\xe5\xbe\xcb\x4b\
                                 \xef\x79\xf4\x5f\xd1\x30\xca\x4f\x49\x7d\xdb\x62\x3b\x76\xce\x84";

/// Which end of a pairing this is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The computer.
    Host,
    /// The device.
    Device,
}

/// One side of a key agreement.
pub struct Spake2 {
    role: Role,
    secret: Scalar,
    password_hash: [u8; 64],
    their_mask: EdwardsPoint,
    message: [u8; 32],
}

impl Spake2 {
    /// Starts an agreement. `random` must be secret and used once.
    pub fn new(role: Role, password: &[u8], random: &[u8; 64]) -> Self {
        let secret = Scalar::from_bytes_mod_order_wide(random);
        let password_hash: [u8; 64] = Sha512::digest(password).into();
        let password = Scalar::from_bytes_mod_order_wide(&password_hash);
        let mask = |point: &[u8; 32]| CompressedEdwardsY(*point).decompress().expect("a curve point") * password;
        let (ours, theirs) = if role == Role::Host { (CLIENT_MASK, SERVER_MASK) } else { (SERVER_MASK, CLIENT_MASK) };
        let message = (EdwardsPoint::mul_base(&secret).mul_by_cofactor() + mask(ours)).compress().0;
        Self { role, secret, password_hash, their_mask: mask(theirs), message }
    }

    /// What to send to the peer.
    pub fn message(&self) -> &[u8; 32] {
        &self.message
    }

    /// The key, which equals the peer's only if the passwords do.
    pub fn finish(self, theirs: &[u8]) -> Result<[u8; 64], ProtocolError> {
        let point = CompressedEdwardsY::from_slice(theirs).ok().and_then(|point| point.decompress());
        let point = point.ok_or_else(|| ProtocolError::new("the peer's SPAKE2 message is not a curve point"))?;
        let shared = ((point - self.their_mask).mul_by_cofactor() * self.secret).compress().0;
        let ours = &self.message[..];
        let (client, server) = if self.role == Role::Host { (ours, theirs) } else { (theirs, ours) };
        let mut transcript = Sha512::new();
        for item in [CLIENT_NAME, SERVER_NAME, client, server, &shared, &self.password_hash] {
            transcript.update((item.len() as u64).to_le_bytes());
            transcript.update(item);
        }
        Ok(transcript.finalize().into())
    }
}
