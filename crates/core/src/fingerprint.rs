//! Hashes by which files know each other.

use std::io::{self, Read};

use xxhash_rust::xxh3::Xxh3;

/// A running hash of content, which says nothing of where the content lies.
#[derive(Clone, Default)]
pub struct Fingerprint(Xxh3);

impl Fingerprint {
    pub fn add(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.update(bytes);
        self
    }

    pub fn add_all(&mut self, mut content: impl Read) -> io::Result<&mut Self> {
        let mut buffer = vec![0; 1 << 18];
        loop {
            match content.read(&mut buffer)? {
                0 => return Ok(self),
                length => self.add(&buffer[..length]),
            };
        }
    }

    pub fn number(&self) -> u128 {
        self.0.digest128()
    }

    pub fn hex(&self) -> String {
        format!("{:032x}", self.number())
    }
}
