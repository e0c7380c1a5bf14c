//! Checks a host's signature against a line of `adbkey.pub`.

use base64::Engine;
use rsa::{BoxedUint, PublicKey};

const BLOB_LEN: usize = 524;

pub(super) fn public_key(line: &str) -> Option<PublicKey> {
    let blob = base64::engine::general_purpose::STANDARD.decode(line.split([' ', '\n']).next()?).ok()?;
    if blob.len() != BLOB_LEN || blob[..4] != 64u32.to_le_bytes() {
        return None;
    }
    let number = BoxedUint::from_le_slice_vartime;
    PublicKey::new(number(&blob[8..264]), number(&blob[520..])).ok()
}

/// The token is signed as if it were already a SHA-1 digest.
pub(super) fn verifies(line: &str, token: &[u8], signature: &[u8]) -> bool {
    public_key(line).is_some_and(|key| key.pkcs1v15_verify_prehash::<sha1::Sha1>(token, signature).is_ok())
}
