//! The ways in which a stream may be compressed as a whole.

use std::io::{self, Read};

#[derive(Clone, Copy)]
pub(crate) enum Codec {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
}

impl Codec {
    /// The codec of a stream that begins with this `head`, if it has one.
    pub fn of(head: &[u8]) -> Option<Codec> {
        match head {
            [0x1f, 0x8b, ..] => Some(Codec::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(Codec::Bzip2),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Codec::Xz),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Codec::Zstd),
            _ => None,
        }
    }

    /// What a `packed` stream holds. Parallel packers write several streams in a row, and all are read.
    pub fn decoder<'a>(self, packed: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Codec::Gzip => Box::new(flate2::read::MultiGzDecoder::new(packed)),
            Codec::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(packed)),
            Codec::Xz => Box::new(lzma_rust2::XzReader::new(io::BufReader::new(packed), true)),
            Codec::Zstd => Box::new(zstd::Decoder::new(packed)?),
        })
    }
}
