//! Plain words for the ways in which a server's TLS certificate is refused.

/// What is wrong and what to do, if `error` is the TLS library's refusal of a certificate.
pub fn certificate_fault(error: &str) -> Option<String> {
    let (_, cause) = error.split_once("invalid peer certificate: ")?;
    let explanations = [
        (
            "CaUsedAsEndEntity",
            "is an authority's, as a plain `openssl req -x509` makes it; make it again with \
             `-addext basicConstraints=CA:FALSE` and a subjectAltName",
        ),
        ("UnknownIssuer", "is not signed by an authority that is trusted here"),
        ("BadSignature", "is not signed by an authority that is trusted here"),
        ("UnsupportedCertVersion", "is of X.509 version 1; make it again with a subjectAltName"),
        ("not valid for name", "does not have this host among its subjectAltName entries"),
    ];
    Some(match explanations.iter().find(|(sign, _)| cause.contains(sign)) {
        Some((_, explanation)) => format!("its certificate {explanation} ({cause})"),
        None => format!("its certificate was refused: {cause}"),
    })
}
