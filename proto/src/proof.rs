//! How a coordinator proves that it knows the token, before a client shows it.
//!
//! Both sides derive one TLS key from the token, so the handshake is the proof. Where TLS ends at a certificate of
//! the user's, perhaps on a proxy, the coordinator signs a challenge instead.

use rcgen::{CertificateParams, DnType, KeyPair};

use crate::Token;

/// The name in the derived certificate, which holds at any address.
pub(crate) const SERVER_NAME: &str = "latentsweep.invalid";

/// The request's header that asks for a proof, and the reply's that gives it.
pub const CHALLENGE_HEADER: &str = "latentsweep-challenge";
pub const PROOF_HEADER: &str = "latentsweep-proof";

/// What precedes the 32 bytes of an Ed25519 key in PKCS #8, as RFC 8410 lays it out.
const KEY_PREFIX: [u8; 16] = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];

/// A self-signed certificate and its key, as PEM.
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Token {
    /// The same for everyone who has this token.
    pub fn identity(&self) -> Identity {
        let derive = || -> Result<_, rcgen::Error> {
            let key = KeyPair::try_from([&KEY_PREFIX[..], &self.mac("TLS key")].concat())?;
            let mut certificate = CertificateParams::new([SERVER_NAME.to_owned()])?;
            certificate.distinguished_name.push(DnType::CommonName, SERVER_NAME);
            Ok(Identity { certificate: certificate.self_signed(&key)?.pem(), key: key.serialize_pem() })
        };
        derive().expect("any 32 bytes are an Ed25519 key")
    }

    /// Anyone may ask for this, so the prefix keeps it apart from all else that the token signs.
    pub fn proof(&self, challenge: &str) -> String {
        self.sign(&format!("proof for {challenge}"))
    }
}
