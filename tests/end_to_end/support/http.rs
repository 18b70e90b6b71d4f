//! Plain HTTP/1.1 requests, sent exactly as a test words them.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
};

use super::PATIENCE;

pub(crate) struct Response {
    pub(crate) status: u16,
    headers: Vec<String>,
    pub(crate) body: Vec<u8>,
}

/// The status and the body.
pub(crate) fn get(url: &str, path: &str, token: Option<&str>) -> (u16, String) {
    let authorization = token.map(|token| format!("Authorization: Bearer {token}"));
    let response = send(url, &format!("GET {path}"), authorization.as_deref().as_slice(), b"");
    (response.status, response.text())
}

/// `request` is the method and the path. `Host` is that of `url`, unless `headers` has one.
pub(crate) fn send(url: &str, request: &str, headers: &[&str], body: &[u8]) -> Response {
    let address = url.trim_start_matches("http://");
    let mut head = format!("{request} HTTP/1.1\r\nContent-Length: {}\r\n", body.len());
    if !headers.iter().any(|header| header.starts_with("Host:")) {
        head += &format!("Host: {address}\r\n");
    }
    head.extend(headers.iter().chain(&[""]).map(|line| format!("{line}\r\n")));
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
    Response::read(&mut BufReader::new(stream))
}

impl Response {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let mut pairs = self.headers.iter().filter_map(|line| line.split_once(':'));
        pairs.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    fn read(stream: &mut impl BufRead) -> Self {
        let status = line(stream).split(' ').nth(1).unwrap().parse().unwrap();
        let headers = std::iter::repeat_with(|| line(stream)).take_while(|line| !line.is_empty()).collect();
        let mut response = Self { status, headers, body: Vec::new() };
        if let Some(length) = response.header("content-length") {
            stream.take(length.parse().unwrap()).read_to_end(&mut response.body).unwrap();
            return response;
        }
        while let length @ 1.. = u64::from_str_radix(&line(stream), 16).unwrap() {
            stream.take(length).read_to_end(&mut response.body).unwrap();
            line(stream);
        }
        response
    }
}

fn line(stream: &mut impl BufRead) -> String {
    stream.lines().next().expect("the response ended early").unwrap()
}
