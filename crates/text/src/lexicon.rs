//! Numbers for words.

/// Words numbered in the order in which they were added.
#[derive(Clone, Debug, Default)]
pub struct Lexicon {
    /// Each word ended by a line feed, which no word holds.
    lines: String,
    ends: Vec<usize>,
    /// Nearly every word is its own key, which spares a look-up a second miss in the cache.
    short: foldhash::HashMap<[u64; 2], u32>,
    long: foldhash::HashMap<Box<str>, u32>,
}

/// Different for any two words of under 16 bytes. Overlapping reads take the place of a loop.
#[inline]
fn key(word: &str) -> Option<[u64; 2]> {
    let (bytes, length) = (word.as_bytes(), (word.len() as u64) << 56);
    Some(match bytes.len() {
        0 => [0, 0],
        1..4 => [
            u64::from_le_bytes([
                bytes[0],
                bytes[bytes.len() / 2],
                bytes[bytes.len() - 1],
                0,
                0,
                0,
                0,
                0,
            ]),
            length,
        ],
        4..8 => [
            u32::from_le_bytes(*bytes.first_chunk()?).into(),
            u64::from(u32::from_le_bytes(*bytes.last_chunk()?)) | length,
        ],
        8..16 => [
            u64::from_le_bytes(*bytes.first_chunk()?),
            u64::from_le_bytes(*bytes.last_chunk()?) >> 8 | length,
        ],
        _ => return None,
    })
}

impl Lexicon {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline]
    pub fn get(&self, word: &str) -> Option<u32> {
        key(word)
            .map_or_else(|| self.long.get(word), |key| self.short.get(&key))
            .copied()
    }

    #[inline]
    pub fn add(&mut self, word: &str) -> u32 {
        self.get(word).unwrap_or_else(|| {
            let number = self.len() as u32;
            match key(word) {
                Some(key) => self.short.insert(key, number),
                None => self.long.insert(word.into(), number),
            };
            self.lines.extend([word, "\n"]);
            self.ends.push(self.lines.len());
            number
        })
    }

    pub fn word(&self, number: u32) -> Option<&str> {
        let end = self.ends.get(number as usize)?;
        Some(
            &self.lines[number
                .checked_sub(1)
                .map_or(0, |before| self.ends[before as usize])..end - 1],
        )
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|number| self.word(number))
    }

    pub fn to_lines(&self) -> String {
        self.lines.clone()
    }

    pub fn from_lines(lines: &str) -> Self {
        let mut lexicon = Self::default();
        lexicon
            .short
            .reserve(lines.bytes().filter(|&byte| byte == b'\n').count());
        for word in lines.split_terminator('\n') {
            lexicon.add(word);
        }
        lexicon
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_that_differ_in_any_byte_or_in_length_have_their_own_numbers() {
        let variant = |length: usize, odd: usize| {
            (0..length)
                .map(|place| if place == odd { 'b' } else { 'a' })
                .collect::<String>()
        };
        let words: Vec<String> = (0..20)
            .flat_map(|length| (0..=length).map(move |odd| variant(length, odd)))
            .collect();
        let lexicon = Lexicon::from_lines(&(words.join("\n") + "\n"));
        assert!(lexicon.words().eq(&words));
        assert!(
            (0..)
                .zip(&words)
                .all(|(number, word)| lexicon.get(word) == Some(number))
        );
    }
}
