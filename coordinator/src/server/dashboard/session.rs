//! The cookie of a browser that has signed in: the time of its expiry, signed with the token.
//!
//! Nothing is stored, so it outlasts a restart, works on a standby, and dies with a change of token.
//! Browsers send a cookie to every port of its host, where another user may listen. So the signature also covers
//! the user of this machine who signed in, and a copy opens nothing for any other.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime},
};

use axum::http::{HeaderMap, header};
use cookie::{Cookie, SameSite};
use latentsweep_proto::Token;

use super::address;
use crate::server::peer::Peer;

const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
const REMEMBERED_SIGN_OUTS: usize = 1000;

pub(crate) struct Sessions {
    token: Token,
    /// All ports of a host share their cookies, so each token has a name of its own.
    cookie_name: String,
    /// What the sign-in link carries. It dies with the process, so an old log opens nothing.
    link_key: Token,
    pub(crate) has_tls: bool,
    signed_out: Mutex<VecDeque<String>>,
}

impl Sessions {
    pub(crate) fn new(token: Token) -> Self {
        let cookie_name = format!("latentsweep-{:.8}", token.sign("cookie name"));
        Self { token, cookie_name, link_key: Token::random(), has_tls: false, signed_out: Mutex::default() }
    }

    pub(crate) fn token(&self) -> &Token {
        &self.token
    }

    /// The path and the query of the link that signs in.
    pub(crate) fn link(&self) -> String {
        address::link(address::SIGN_IN, &[("key", self.link_key.reveal())])
    }

    pub(super) fn is_link_key(&self, key: &str) -> bool {
        self.link_key.is(key.as_bytes())
    }

    pub(crate) fn admits(&self, request: &HeaderMap, peer: &Peer) -> bool {
        self.find(request, || peer.user(), SystemTime::now()).is_some()
    }

    /// Returns the `Set-Cookie` that begins a session.
    pub(super) fn begin(&self, request: &HeaderMap, user: Option<u32>) -> String {
        let expiry = microseconds(SystemTime::now() + LIFETIME);
        self.cookie(request, &format!("{expiry}.{}", self.token.sign(&claim(expiry, user))), LIFETIME)
    }

    /// Returns the `Set-Cookie` that clears the request's session, and refuses copies of it from now on.
    pub(super) fn end(&self, request: &HeaderMap, user: Option<u32>) -> String {
        if let Some(signature) = self.find(request, || user, SystemTime::now()) {
            let mut signed_out = self.signed_out();
            signed_out.push_front(signature);
            signed_out.truncate(REMEMBERED_SIGN_OUTS);
        }
        self.cookie(request, "", Duration::ZERO)
    }

    /// The signature of the request's session, if it has a valid one.
    fn find(&self, request: &HeaderMap, user: impl Fn() -> Option<u32>, now: SystemTime) -> Option<String> {
        // The cookies of other programs on this host need not be text.
        let lines =
            request.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        let cookies = lines.flat_map(Cookie::split_parse).flatten();
        cookies.filter(|cookie| cookie.name() == self.cookie_name).find_map(|cookie| {
            let (expiry, signature) = cookie.value().split_once('.')?;
            let expiry = expiry.parse().ok().filter(|&expiry| expiry > microseconds(now))?;
            let is_valid = self.token.has_signed(&claim(expiry, user()), signature)
                && !self.signed_out().iter().any(|ended| ended == signature);
            is_valid.then(|| signature.to_owned())
        })
    }

    fn cookie(&self, request: &HeaderMap, value: &str, lifetime: Duration) -> String {
        // The origin tells of TLS that a proxy has taken off.
        let is_secure = self.has_tls
            || request.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
        Cookie::build((&self.cookie_name, value))
            .path("/")
            .max_age(lifetime.try_into().unwrap_or_default())
            .http_only(true)
            .same_site(SameSite::Strict)
            .secure(is_secure)
            .to_string()
    }

    fn signed_out(&self) -> MutexGuard<'_, VecDeque<String>> {
        self.signed_out.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn claim(expiry: u128, user: Option<u32>) -> String {
    format!("dashboard session until {expiry} for {user:?}")
}

/// Fine enough to tell sessions apart.
fn microseconds(time: SystemTime) -> u128 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_expires_and_is_secure_under_tls() {
        let sessions = Sessions { has_tls: true, ..Sessions::new(Token::random()) };
        let cookie = sessions.begin(&HeaderMap::new(), Some(7));
        assert!(cookie.contains("; Secure;"), "{cookie}");
        let sent = format!("other=δ; {}", cookie.split(';').next().unwrap());
        let request = HeaderMap::from_iter([(header::COOKIE, sent.into_bytes().try_into().unwrap())]);
        assert!(sessions.find(&request, || Some(7), SystemTime::now() + LIFETIME / 2).is_some());
        assert!(sessions.find(&request, || Some(7), SystemTime::now() + LIFETIME).is_none());
        assert!(
            [Some(8), None]
                .iter()
                .all(|&other| sessions.find(&request, || other, SystemTime::now()).is_none())
        );
    }
}
