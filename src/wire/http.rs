//! The little of HTTP that comes before a WebSocket: the head of one request, and of its response.

use std::io::Read;

use super::{WireError, malformed};

const MAX_HEAD: usize = 64 << 10;
const MAX_HEADERS: usize = 128;

#[derive(Debug, Default)]
pub struct Head {
    /// A request's target.
    pub path: String,
    /// A response's status.
    pub status: u16,
    headers: Vec<(String, String)>,
}

/// `host:port`, as in a `Host` header.
pub fn authority(host: &str, port: u16) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

pub fn encode<'a>(first_line: &str, headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<u8> {
    let headers = String::from_iter(headers.into_iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    format!("{first_line}\r\n{headers}\r\n").into_bytes()
}

impl Head {
    pub fn read_request(stream: &mut impl Read) -> Result<Self, WireError> {
        read(stream, |bytes, headers| {
            let mut request = httparse::Request::new(headers);
            Ok(request.parse(bytes)?.is_complete().then(|| Self {
                path: request.path.unwrap_or_default().to_owned(),
                ..Self::of(request.headers)
            }))
        })
    }

    pub fn read_response(stream: &mut impl Read) -> Result<Self, WireError> {
        read(stream, |bytes, headers| {
            let mut response = httparse::Response::new(headers);
            Ok(response
                .parse(bytes)?
                .is_complete()
                .then(|| Self { status: response.code.unwrap_or_default(), ..Self::of(response.headers) }))
        })
    }

    fn of(headers: &[httparse::Header<'_>]) -> Self {
        let owned =
            |it: &httparse::Header<'_>| (it.name.to_owned(), String::from_utf8_lossy(it.value).into_owned());
        Self { headers: headers.iter().map(owned).collect(), ..Self::default() }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(it, _)| it.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

/// Reads byte by byte, because what follows the head belongs to another protocol.
fn read(
    stream: &mut impl Read,
    parse: impl for<'a> Fn(&'a [u8], &mut [httparse::Header<'a>]) -> Result<Option<Head>, httparse::Error>,
) -> Result<Head, WireError> {
    let mut bytes = Vec::new();
    while bytes.len() < MAX_HEAD {
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        bytes.extend(byte);
        if byte == *b"\n" || bytes.len() == 1 {
            match parse(&bytes, &mut [httparse::EMPTY_HEADER; MAX_HEADERS]) {
                Ok(Some(head)) => return Ok(head),
                Ok(None) => {}
                Err(error) => return malformed(format!("the answer is not HTTP ({error})")),
            }
        }
    }
    malformed(format!("an HTTP head exceeds {MAX_HEAD} bytes"))
}
