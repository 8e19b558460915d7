//! Reads word vectors: GloVe text, word2vec text and binary, and fastText's .vec.

use quire_core::{Context, Error, Result};
use quire_text::Lexicon;
use rayon::prelude::*;

use super::vectors::Vectors;

const FORMATS: &str = "give GloVe text, word2vec text or binary, or fastText's .vec (not its .bin)";

/// Each word's bytes, and the vectors one after another.
type Parsed<'a> = (Vec<&'a [u8]>, Vec<f32>);

impl Vectors {
    /// The first `limit` words of a file of GloVe text, word2vec text or binary, or fastText's
    /// `.vec`.
    pub fn parse(bytes: &[u8], limit: Option<usize>, context: &Context) -> Result<Self> {
        context.install(|| {
            parse(bytes, limit.unwrap_or(usize::MAX))
                .map_err(|cause| Error::data(cause).hint(FORMATS))
        })
    }
}

fn parse(bytes: &[u8], limit: usize) -> Result<Vectors, String> {
    let bytes = bytes
        .strip_prefix(b"\xef\xbb\xbf")
        .unwrap_or(bytes)
        .trim_ascii_start();
    let first_end = memchr::memchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1);
    let first = std::str::from_utf8(&bytes[..first_end])
        .unwrap_or_default()
        .split_ascii_whitespace();
    let header = first
        .map(str::parse)
        .collect::<Result<Vec<usize>, _>>()
        .ok()
        .and_then(|numbers| <[usize; 2]>::try_from(numbers).ok());
    let body = if header.is_some() {
        &bytes[first_end..]
    } else {
        bytes
    };
    // A word may end in a number, and a line may be damaged, so most lines decide.
    let mut runs: Vec<usize> = lines(body)
        .take(20)
        .map(|(_, line)| trailing_numbers(line))
        .collect();
    runs.sort_unstable();
    let usual = runs.get(runs.len().saturating_sub(1) / 2).copied();
    let dimensions = header.map(|[_, dimensions]| dimensions).or(usual);
    if usual > dimensions || !bytes.contains(&b'\n') && bytes.trim_ascii_end().contains(&b'\r') {
        return Err("its lines hold more numbers than its header says, or end in CR alone".into());
    }
    let dimensions = dimensions
        .filter(|dimensions| (1..=body.len() / 2).contains(dimensions))
        .ok_or("it holds no word vectors")?;
    let is_text = lines(body)
        .next()
        .is_some_and(|(_, line)| trailing_numbers(line) >= dimensions);
    let (words, mut values) = if is_text {
        from_text(body, dimensions, limit, 1 + usize::from(header.is_some()))?
    } else {
        from_binary(body, dimensions, limit)?
    };
    if let Some([promised, _]) = header.filter(|[promised, _]| words.len() < limit.min(*promised)) {
        return Err(format!(
            "it is cut short: its header promises {promised} vectors, and it holds {}",
            words.len()
        ));
    }

    let mut lexicon = Lexicon::default();
    for (row, word) in words.iter().enumerate() {
        // A token cut in the middle of a character must neither stop the load nor pass for another.
        let word = std::str::from_utf8(word).map_or_else(
            |_| word.iter().map(|&byte| char::from(byte)).collect(),
            std::borrow::Cow::from,
        );
        let before = lexicon.len();
        if lexicon.add(&word) as usize == before && before < row {
            values.copy_within(
                row * dimensions..(row + 1) * dimensions,
                before * dimensions,
            );
        }
    }
    values.truncate(lexicon.len() * dimensions);
    if !values
        .iter()
        .fold(true, |all, value| all & value.is_finite())
    {
        return Err("a value is NaN or infinite".into());
    }
    Ok(Vectors::new(lexicon, dimensions, values))
}

/// Lines that are not blank, with their numbers from 0.
fn lines(body: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let ends = memchr::memchr_iter(b'\n', body).chain([body.len()]);
    ends.scan(0, |start, end| {
        Some(body[std::mem::replace(start, end + 1)..end].trim_ascii_end())
    })
    .enumerate()
    .filter(|(_, line)| !line.is_empty())
}

/// Takes the last field off a line, if it is a number and something stands before it.
#[inline]
fn pop_number(line: &mut &[u8]) -> Option<f32> {
    let start = line
        .iter()
        .rposition(|&byte| byte == b' ' || byte == b'\t')?;
    let number = fast_float2::parse(&line[start + 1..]).ok()?;
    *line = &line[..start];
    Some(number)
}

fn trailing_numbers(mut line: &[u8]) -> usize {
    std::iter::from_fn(|| pop_number(&mut line)).count()
}

/// Numbers are read from the right, so that a word may hold spaces.
fn from_text(
    body: &[u8],
    dimensions: usize,
    limit: usize,
    first_line: usize,
) -> Result<Parsed<'_>, String> {
    let mut lines: Vec<(usize, &[u8])> = lines(body).take(limit).collect();
    let complain = |number: usize| {
        format!(
            "line {} is not a word and {dimensions} numbers",
            number + first_line
        )
    };
    if let Some((number, _)) = lines.iter().find(|(_, line)| line.len() < 2 * dimensions) {
        return Err(complain(*number));
    }
    let mut values = vec![0.0; lines.len() * dimensions];
    let parse_line = |(values, (number, line)): (&mut [f32], &mut (usize, &[u8]))| {
        values
            .iter_mut()
            .rev()
            .try_for_each(|value| pop_number(line).map(|found| *value = found))
            .is_none()
            .then_some(*number)
    };
    match values
        .par_chunks_mut(dimensions)
        .zip(&mut lines)
        .filter_map(parse_line)
        .min()
    {
        Some(number) => Err(complain(number)),
        None => Ok((
            lines
                .into_iter()
                .map(|(_, word)| {
                    Some(word.trim_ascii_end())
                        .filter(|word| !word.is_empty())
                        .unwrap_or(word)
                })
                .collect(),
            values,
        )),
    }
}

/// A word, a space and little-endian floats; some writers end each vector with a line feed.
fn from_binary(mut body: &[u8], dimensions: usize, limit: usize) -> Result<Parsed<'_>, String> {
    let (mut words, mut values) = (Vec::new(), Vec::new());
    while words.len() < limit && !body.trim_ascii_start().is_empty() {
        let record = memchr::memchr(b' ', body).and_then(|space| {
            Some((
                &body[..space],
                body[space + 1..].split_at_checked(4 * dimensions)?,
            ))
        });
        let record = record
            .map(|(word, rest)| (word.trim_ascii_start(), rest))
            .filter(|(word, _)| !word.contains(&b'\n'));
        let (word, (vector, rest)) =
            record.ok_or_else(|| format!("vector {} is damaged or cut short", words.len() + 1))?;
        words.push(word);
        values.extend(
            vector
                .as_chunks::<4>()
                .0
                .iter()
                .map(|&bytes| f32::from_le_bytes(bytes)),
        );
        body = rest;
    }
    Ok((words, values))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> (Vec<String>, Vec<f32>) {
        let vectors = parse(bytes, usize::MAX).unwrap();
        (
            vectors.words().map(String::from).collect(),
            vectors.values().to_vec(),
        )
    }

    #[test]
    fn every_layout_gives_the_same_table() {
        let expected = (
            vec!["1990".to_owned(), "café".to_owned()],
            vec![0.5, -1.0, 2.0, 1e-3],
        );
        assert_eq!(read("1990 0.5 -1\r\ncafé  2 1e-3\r\n".as_bytes()), expected);
        assert_eq!(
            read(b"3 2\n1990 0.5 -1 \n1990 7 7 \ncaf\xe9 2 1e-3 \n"),
            expected
        );
        for end in [&b""[..], b"\n"] {
            let vector = |values: &[f32]| {
                values
                    .iter()
                    .flat_map(|value| value.to_le_bytes())
                    .collect::<Vec<_>>()
            };
            assert_eq!(
                read(
                    &[
                        b"2 2\n1990 ",
                        &*vector(&expected.1[..2]),
                        end,
                        "café ".as_bytes(),
                        &vector(&expected.1[2..]),
                        end
                    ]
                    .concat()
                ),
                expected
            );
        }
    }

    #[test]
    fn a_word_may_hold_spaces() {
        assert_eq!(
            read("a 1 2\n. . . 3 4\n\u{a0} 5 6\n".as_bytes()).0,
            ["a", ". . .", "\u{a0}"]
        );
    }

    #[test]
    fn damage_is_refused() {
        for damaged in [
            &b"3 2\na 1 2\nb 3 4\n"[..],
            b"2 2\na 1 2\nb 3\n",
            b"a 1 nan\n",
            b"a 1 2 3\nb 1 2\nc 1 2 3\n",
            b"2 1\na 1 2\nb 3 4\n",
            b"a 1 2\rb 3 4\r",
            b"9 99999999999\na 1\n",
            b"",
            b"just some text\n",
        ] {
            assert!(
                parse(damaged, usize::MAX).is_err(),
                "{}",
                String::from_utf8_lossy(damaged)
            );
        }
    }
}
