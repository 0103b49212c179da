//! The frames between the daemon and its children: a length, a kind, then the body.

use std::io::{self, Read};

use tokio::io::{AsyncRead, AsyncReadExt};

pub const HEADER_BYTES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Kind {
    /// To a child: JSON for `handle/2`.
    Request,
    /// To a parent: empty, and carries the socket that the new fork is to serve.
    Fork,
    /// JSON from `send/1`.
    Event,
    /// JSON that ends a call, or that greets the daemon.
    Reply,
    /// Printed text.
    Output,
    /// Empty: the call printed more than is kept.
    OutputCut,
    /// From a worker: JSON from `ask/2`. It waits for the answer, in a frame of the same kind.
    Ask,
}

pub fn header(kind: Kind, length: usize) -> [u8; HEADER_BYTES] {
    let [a, b, c, d] = u32::try_from(length).unwrap_or(u32::MAX).to_le_bytes();
    [a, b, c, d, kind as u8]
}

/// The kind and the body's length.
pub fn parse_header([a, b, c, d, kind]: [u8; HEADER_BYTES]) -> Option<(Kind, usize)> {
    let kinds = [Kind::Request, Kind::Fork, Kind::Event, Kind::Reply, Kind::Output, Kind::OutputCut, Kind::Ask];
    Some((*kinds.get(usize::from(kind))?, u32::from_le_bytes([a, b, c, d]) as usize))
}

pub fn whole(kind: Kind, body: &[u8]) -> Vec<u8> {
    [&header(kind, body.len()), body].concat()
}

/// A whole request frame.
pub fn request(body: &impl serde::Serialize) -> Vec<u8> {
    let mut frame = vec![0; HEADER_BYTES];
    serde_json::to_writer(&mut frame, body).expect("requests are plain data with text keys");
    let length = frame.len() - HEADER_BYTES;
    frame[..HEADER_BYTES].copy_from_slice(&header(Kind::Request, length));
    frame
}

/// Reads the body that follows a header.
pub fn read_body(mut socket: impl Read, header: [u8; HEADER_BYTES]) -> io::Result<(Kind, Vec<u8>)> {
    let (kind, length) = parse_header(header).ok_or(io::ErrorKind::InvalidData)?;
    let mut body = vec![0; length];
    socket.read_exact(&mut body).map(|()| (kind, body))
}

/// The next frame's body, whatever its kind.
pub fn read(mut socket: impl Read) -> io::Result<Vec<u8>> {
    let mut header = [0; HEADER_BYTES];
    socket.read_exact(&mut header)?;
    Ok(read_body(socket, header)?.1)
}

/// As [`read`], for the daemon. If it is cancelled, a part of the frame is lost.
pub async fn read_async(socket: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut header = [0; HEADER_BYTES];
    socket.read_exact(&mut header).await?;
    let mut body = vec![0; parse_header(header).ok_or(io::ErrorKind::InvalidData)?.1];
    socket.read_exact(&mut body).await.map(|_| body)
}
