//! Tells a script's output from the marker that ends it.

use bytes::{Buf, Bytes, BytesMut};

pub enum Piece {
    Bytes(Bytes),
    End(i32),
}

/// None if more must be read to tell output from the marker.
pub fn take_piece(buffer: &mut BytesMut, marker: &[u8]) -> Option<Piece> {
    let output = match memchr::memmem::find(buffer, marker) {
        Some(0) => {
            let digits = memchr::memchr(b'\n', &buffer[marker.len()..])?;
            let code = String::from_utf8_lossy(&buffer[marker.len()..][..digits]).trim().parse().unwrap_or(-1);
            buffer.advance(marker.len() + digits + 1);
            return Some(Piece::End(code));
        }
        Some(start) => start,
        None => memchr::memrchr(b'\n', buffer).filter(|&at| marker.starts_with(&buffer[at..])).unwrap_or(buffer.len()),
    };
    (output > 0).then(|| Piece::Bytes(buffer.split_to(output).freeze()))
}
