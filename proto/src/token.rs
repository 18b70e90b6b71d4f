//! The shared secret that guards a coordinator.

use std::{fmt, str::FromStr};

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

const MAX_TOKEN_BYTES: usize = 1024;

/// A bearer token. It has no `Display`, and its `Debug` hides it, so it cannot reach a log.
#[derive(Clone)]
pub struct Token(String);

#[derive(Debug, thiserror::Error)]
#[error("a token is 1 to {MAX_TOKEN_BYTES} printable ASCII characters on one line, with no spaces")]
pub struct TokenError;

impl Token {
    pub fn random() -> Self {
        Self(hex::encode(rand::random::<[u8; 32]>()))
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
        let mac = Hmac::<Sha256>::new_from_slice(self.0.as_bytes()).expect("HMAC takes a key of any length");
        hex::encode(mac.chain_update(message).finalize().into_bytes())
    }

    pub fn has_signed(&self, message: &str, signature: &str) -> bool {
        self.sign(message).as_bytes().ct_eq(signature.as_bytes()).into()
    }

    pub(crate) fn header(&self) -> String {
        format!("Bearer {}", self.0)
    }
}

impl FromStr for Token {
    type Err = TokenError;

    /// Ignores the line ending that editors add to a token file.
    fn from_str(text: &str) -> Result<Self, TokenError> {
        let token = text.trim();
        let valid =
            (1..=MAX_TOKEN_BYTES).contains(&token.len()) && token.bytes().all(|byte| byte.is_ascii_graphic());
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
        let token: Token = "secret\r\n".parse().unwrap();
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
        let (token, message) = ("Jefe".parse::<Token>().unwrap(), "what do ya want for nothing?");
        let signature = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";
        assert!(token.has_signed(message, signature));
        assert!(!token.has_signed("what", signature) && !token.has_signed(message, ""));
    }

    #[test]
    fn a_token_that_no_header_could_carry_is_refused() {
        for text in ["", "\n", "two\nlines", "a b", "δ", &"x".repeat(1025)] {
            assert!(text.parse::<Token>().is_err(), "{text:?}");
        }
    }
}
