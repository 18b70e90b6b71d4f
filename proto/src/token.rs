//! The shared secret that guards a coordinator.

use std::{fmt, str::FromStr};

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// Anyone who connects sees the derived key, and can test guesses against it at leisure.
const MIN_TOKEN_BYTES: usize = 32;
const MAX_TOKEN_BYTES: usize = 1024;

/// A bearer token. It has no `Display`, and its `Debug` hides it, so it cannot reach a log.
#[derive(Clone)]
pub struct Token(String);

#[derive(Debug, thiserror::Error)]
#[error(
    "a token is {MIN_TOKEN_BYTES} to {MAX_TOKEN_BYTES} printable ASCII characters with no spaces, since a short one \
     can be guessed; `openssl rand -hex 32` makes one"
)]
pub struct TokenError;

impl Token {
    pub fn random() -> Self {
        Self(hex::encode(rand::random::<[u8; 32]>()))
    }

    /// The token that opens only `/metrics`. It is a plain hash, which a shell or a Helm chart can compute.
    pub fn for_metrics(&self) -> Self {
        Self(hex::encode(Sha256::digest(format!("latentsweep metrics {}", self.0))))
    }

    /// The secret itself, for the place where it is kept or the header that carries it.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// Whether the value of an `authorization` header carries this token.
    pub fn admits(&self, header: &[u8]) -> bool {
        let Some((scheme, offered)) = header.split_at_checked("Bearer ".len()) else { return false };
        scheme.eq_ignore_ascii_case(b"Bearer ") && self.is(offered)
    }

    pub fn is(&self, offered: &[u8]) -> bool {
        // Comparing digests keeps even the token's length out of the timing.
        Sha256::digest(offered)[..].ct_eq(&Sha256::digest(&self.0)).into()
    }

    /// HMAC-SHA-256 in hexadecimal: proof of having held the token, which does not give the token away.
    pub fn sign(&self, message: &str) -> String {
        hex::encode(self.mac(message))
    }

    pub fn has_signed(&self, message: &str, signature: &str) -> bool {
        self.sign(message).as_bytes().ct_eq(signature.as_bytes()).into()
    }

    pub(crate) fn mac(&self, message: &str) -> [u8; 32] {
        let mac = Hmac::<Sha256>::new_from_slice(self.0.as_bytes()).expect("HMAC takes a key of any length");
        mac.chain_update(message).finalize().into_bytes().into()
    }
}

impl FromStr for Token {
    type Err = TokenError;

    /// Ignores the line ending that editors add to a token file.
    fn from_str(text: &str) -> Result<Self, TokenError> {
        let token = text.trim();
        let valid = (MIN_TOKEN_BYTES..=MAX_TOKEN_BYTES).contains(&token.len())
            && token.bytes().all(|byte| byte.is_ascii_graphic());
        valid.then(|| Self(token.to_owned())).ok_or(TokenError)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Token(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_token_is_admitted() {
        let token = Token("secret".into());
        assert!(token.admits(b"Bearer secret") && token.admits(b"bearer secret"));
        for wrong in
            ["", "secret", "Bearer ", "Bearer secre", "Bearer secrets", "Bearer SECRET", "Basic  secret"]
        {
            assert!(!token.admits(wrong.as_bytes()), "{wrong}");
        }
        assert!(!format!("{token:?}").contains("secret"));
    }

    #[test]
    fn signatures_are_those_of_rfc_4231() {
        let (token, message) = (Token("Jefe".into()), "what do ya want for nothing?");
        let signature = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";
        assert!(token.has_signed(message, signature));
        assert!(!token.has_signed("what", signature) && !token.has_signed(message, ""));
    }

    #[test]
    fn a_token_that_is_short_or_that_no_header_could_carry_is_refused() {
        let long = "x".repeat(32);
        assert!(format!("{long}\r\n").parse::<Token>().unwrap().is(long.as_bytes()));
        let spoilt = ["\nx", " x", "δ", &"x".repeat(993)].map(|end| format!("{long}{end}"));
        for text in spoilt.iter().map(String::as_str).chain(["", "\n", &long[1..]]) {
            assert!(text.parse::<Token>().is_err(), "{text:?}");
        }
    }
}
