//! The host's RSA key, in the forms that adb and adbd use.

use std::str::FromStr;

use base64::{Engine, prelude::BASE64_STANDARD};
use rsa::{
    BoxedUint,
    pkcs1::DecodeRsaPrivateKey,
    pkcs1v15::{Signature, SigningKey},
    pkcs8::{DecodePrivateKey, EncodePrivateKey, EncodePublicKey, LineEnding},
    traits::{PrivateKeyParts, PublicKeyParts},
};
use sha2::{Digest, Sha256};
use x509_cert::{
    builder::{Builder, CertificateBuilder, profile::cabf::Root},
    der::Encode,
    name::Name,
    serial_number::SerialNumber,
    spki::SubjectPublicKeyInfoOwned,
    time::{Time, Validity},
};

use crate::{ProtocolError, u32_at};

const MODULUS_BITS: u32 = 2048;
const MODULUS_LEN: usize = MODULUS_BITS as usize / 8;

/// Text that does not hold a key that adbd would take.
#[derive(Debug, thiserror::Error)]
#[error("not an unencrypted 2048-bit RSA private key in PEM form")]
pub struct InvalidKey;

/// An RSA-2048 key, as kept in `adbkey`.
#[derive(Clone)]
pub struct Key(rsa::PrivateKey);

impl Key {
    /// Makes a new key. Takes a few hundred milliseconds.
    pub fn generate() -> Self {
        Self(rsa::PrivateKey::new(&mut getrandom::SysRng, MODULUS_BITS as usize).expect("the system has randomness"))
    }

    /// Reads PKCS#8 or PKCS#1 PEM, also as an editor or a CI secret store leaves it.
    pub fn from_pem(pem: &str) -> Result<Self, InvalidKey> {
        let pem = pem.trim_start_matches('\u{feff}').trim();
        let key = rsa::PrivateKey::from_pkcs8_pem(pem).ok().or_else(|| rsa::PrivateKey::from_pkcs1_pem(pem).ok());
        key.filter(|key| key.size() == MODULUS_LEN).map(Self).ok_or(InvalidKey)
    }

    /// The content of `adbkey`.
    pub fn to_pem(&self) -> String {
        self.0.to_pkcs8_pem(LineEnding::LF).expect("a valid key encodes").to_string()
    }

    /// The key as PKCS#8 DER, for a TLS library.
    ///
    /// The larger prime comes first. With the other order, graviola fails on a few signatures in a hundred.
    pub fn to_der(&self) -> Vec<u8> {
        let mut primes = self.primes();
        primes.sort_by(|one, other| other.cmp(one));
        self.with_primes(primes).to_pkcs8_der().expect("a valid key encodes").as_bytes().to_vec()
    }

    /// Signs an `AUTH` token, which adbd treats as a ready SHA-1 digest.
    pub fn sign_token(&self, token: &[u8]) -> Result<Vec<u8>, ProtocolError> {
        self.0
            .pkcs1v15_sign_prehash::<sha1::Sha1>(token)
            .map_err(|_| ProtocolError::new(format!("an AUTH token of {} bytes, not 20", token.len())))
    }

    /// The content of `adbkey.pub`: Android's 524-byte form in base64, then `owner`.
    pub fn public_line(&self, owner: &str) -> String {
        let modulus = self.0.n();
        let little_endian = |number: &BoxedUint| {
            let mut bytes = number.to_le_bytes().into_vec();
            bytes.resize(MODULUS_LEN, 0);
            bytes
        };
        let modulus_bytes = little_endian(modulus);
        // Each Newton step doubles the number of correct low bits, starting from three.
        let low_word = u32_at(&modulus_bytes, 0);
        let inverse = (0..4).fold(low_word, |x, _| x.wrapping_mul(2u32.wrapping_sub(low_word.wrapping_mul(x))));
        let r_squared = (BoxedUint::one_with_precision(3 * MODULUS_BITS) << (2 * MODULUS_BITS)).rem_vartime(modulus);
        let blob = [
            &(MODULUS_BITS / 32).to_le_bytes()[..],
            &inverse.wrapping_neg().to_le_bytes(),
            &modulus_bytes,
            &little_endian(&r_squared),
            &little_endian(self.0.e())[..4],
        ];
        format!("{} {owner}", BASE64_STANDARD.encode(blob.concat()))
    }

    /// How adbd names this key when it asks for a TLS certificate.
    pub fn fingerprint(&self) -> String {
        let der = self.0.as_public_key().to_public_key_der().expect("a valid key encodes");
        Sha256::digest(der.as_bytes()).iter().map(|byte| format!("{byte:02X}")).collect()
    }

    /// A self-signed certificate in DER. adbd looks only at its public key, so it never expires.
    pub fn certificate(&self) -> Vec<u8> {
        let build = || -> Result<_, Box<dyn std::error::Error>> {
            let builder = CertificateBuilder::new(
                // `true` adds the digitalSignature key usage, without which BoringSSL refuses the certificate.
                Root::new(true, Name::from_str("CN=Adb,O=Android,C=US")?)?,
                SerialNumber::from(1u32),
                Validity::new(Time::try_from(std::time::UNIX_EPOCH)?, Time::INFINITY),
                SubjectPublicKeyInfoOwned::from_key(self.0.as_public_key())?,
            )?;
            Ok(builder.build::<_, Signature>(&SigningKey::<Sha256>::new(self.0.clone()))?.to_der()?)
        };
        build().expect("a valid key and fixed names encode")
    }

    fn primes(&self) -> Vec<BoxedUint> {
        self.0.primes().iter().map(|prime| prime.clone().get()).collect()
    }

    fn with_primes(&self, primes: Vec<BoxedUint>) -> rsa::PrivateKey {
        let (modulus, public, private) = (self.0.n().clone().get(), self.0.e().clone(), self.0.d().clone());
        rsa::PrivateKey::from_components(modulus, public, private, primes).expect("the same key")
    }
}

impl std::fmt::Debug for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Key({})", self.fingerprint())
    }
}

#[cfg(test)]
pub(crate) static TEST_KEY: std::sync::LazyLock<Key> = std::sync::LazyLock::new(Key::generate);

#[cfg(test)]
mod tests {
    use rsa::pkcs1::EncodeRsaPrivateKey;

    use super::*;

    #[test]
    fn tls_gets_the_larger_prime_first_whichever_way_the_key_was_saved() {
        let swapped = Key(TEST_KEY.with_primes(TEST_KEY.primes().into_iter().rev().collect()));
        for key in [&*TEST_KEY, &swapped] {
            let for_tls = Key(rsa::PrivateKey::from_pkcs8_der(&key.to_der()).unwrap());
            assert!(for_tls.primes()[0] > for_tls.primes()[1] && for_tls.fingerprint() == key.fingerprint());
        }
    }

    #[test]
    fn the_public_line_is_one_line_holding_androids_blob() {
        let line = TEST_KEY.public_line("me@host");
        let (encoded, owner) = line.split_once(' ').unwrap();
        let blob = BASE64_STANDARD.decode(encoded).unwrap();
        assert_eq!((blob.len(), owner, u32_at(&blob, 0), u32_at(&blob, 520)), (524, "me@host", 64, 65537));
        assert_eq!(u32_at(&blob, 4).wrapping_mul(u32_at(&blob, 8)), u32::MAX);
    }

    #[test]
    fn a_key_reads_the_same_however_it_was_saved() {
        let pem = TEST_KEY.to_pem();
        let pkcs1 = TEST_KEY.0.to_pkcs1_pem(LineEnding::LF).unwrap().to_string();
        for saved in [pkcs1, format!("\u{feff}{}", pem.replace('\n', "\r\n")), format!("\n{pem}\n\n"), pem] {
            assert_eq!(Key::from_pem(&saved).unwrap().fingerprint(), TEST_KEY.fingerprint());
        }
        assert!(Key::from_pem(&TEST_KEY.public_line("me")).is_err());
    }

    #[test]
    fn the_token_is_signed_without_hashing() {
        let signature = TEST_KEY.sign_token(&[7; 20]).unwrap();
        TEST_KEY.0.as_public_key().pkcs1v15_verify_prehash::<sha1::Sha1>(&[7; 20], &signature).unwrap();
        assert!(TEST_KEY.sign_token(&[7; 3]).is_err());
    }
}
