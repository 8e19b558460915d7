//! An encoder that is ready to save, or to turn texts into vectors.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use quire_core::{Error, Result, Tensor, cut_by_cost};
use quire_neural::Transformer;
use serde::{Deserialize, Serialize};
use tokenizers::{EncodeOptions, Override, Tokenizer, TruncationParams};

/// Far more than any token, so that cutting a huge text here changes none that is read.
const BYTES_FOR_TOKEN: usize = 64;
/// English has over four, and enciphered English under three.
const LEAST_BYTES_IN_TOKEN: usize = 3;
/// A few seconds of multiplications.
const QUICK_PRODUCTS: usize = 500_000_000_000;
/// For each thread.
const TIMED_TOKENS: usize = 800;

/// How a text becomes tokens.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Reading {
    /// The model's `tokenizer.json`.
    pub tokenizer: Tensor<u8>,
    pub prefix: String,
    pub lower_case: bool,
    /// In tokens, with the tokenizer's own marks.
    pub longest: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FittedEncoder {
    name: String,
    reading: Reading,
    transformer: Transformer,
    /// The letters and digits of the training texts, in lower case.
    alphabet: String,
    #[serde(skip)]
    started: Arc<OnceLock<Result<Started>>>,
}

struct Started {
    tokenizer: Tokenizer,
    encoder: quire_neural::Encoder,
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
}

impl FittedEncoder {
    pub(super) fn new(name: String, reading: Reading, transformer: Transformer) -> Self {
        Self {
            name,
            reading,
            transformer,
            alphabet: String::new(),
            started: Arc::default(),
        }
    }

    /// Notes the alphabet of `texts`, and fails now if it cannot read them.
    pub(super) fn knowing(mut self, texts: &[&str]) -> Result<Self> {
        let sample = texts.iter().step_by(texts.len().div_ceil(5000));
        let alphabet: BTreeSet<char> = sample.flat_map(|text| letters(text).take(200)).collect();
        self.alphabet = alphabet.into_iter().collect();
        self.tokens(texts[0])?;
        Ok(self)
    }

    /// Its name on the hub, or its folder's.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn width(&self) -> usize {
        self.transformer.width()
    }

    /// It has a vector for any text, but training has said nothing of one in another script.
    pub(crate) fn knows(&self, text: &str) -> bool {
        letters(text).any(|letter| self.alphabet.contains(letter))
    }

    fn started(&self) -> Result<&Started> {
        // The tokenizer builds its tables with rayon. On the caller's pool it could wait for a
        // thread that is waiting here for it, so this has a pool of its own, entered from outside.
        let start = || {
            let pool =
                rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads().min(2));
            let pool = pool.build().map_err(Error::internal)?;
            let both = || {
                pool.join(
                    || tokenizers::from_bytes(&*self.reading.tokenizer),
                    || quire_neural::Encoder::new(&self.transformer),
                )
            };
            let (tokenizer, encoder) = std::thread::scope(|scope| scope.spawn(both).join())
                .map_err(|_| Error::internal("the encoder did not start"))?;
            let tokenizer = tokenizer.map_err(|cause| {
                Error::data(format!("its tokenizer.json cannot be read: {cause}"))
            })?;
            Ok(Started { tokenizer, encoder })
        };
        self.started
            .get_or_init(start)
            .as_ref()
            .map_err(Error::clone)
    }

    fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        self.first_tokens(text, self.reading.longest)
    }

    fn first_tokens(&self, text: &str, count: usize) -> Result<Vec<u32>> {
        let (
            Reading {
                prefix, lower_case, ..
            },
            text,
        ) = (&self.reading, text.trim());
        let mut text = [
            prefix,
            &text[..text.floor_char_boundary(count * BYTES_FOR_TOKEN)],
        ]
        .concat();
        if *lower_case {
            text = text.to_lowercase();
        }
        let mut options = EncodeOptions::default().with_padding(Override::Off);
        options.truncation = TruncationParams::new(count).into();
        let encoded = self.started()?.tokenizer.encode(text, &options).wait();
        let ids = encoded.map_err(|cause| Error::data(format!("its tokenizer failed: {cause}")))?
            [0]
        .ids()
        .to_vec();
        if !(1..=count).contains(&ids.len())
            || ids
                .iter()
                .any(|&id| id as usize >= self.transformer.vocabulary())
        {
            return Err(Error::data("its tokenizer does not fit its weights"));
        }
        Ok(ids)
    }

    /// Whether it reads only the start of this text.
    pub(crate) fn truncates(&self, text: &str) -> bool {
        let longest = self.reading.longest;
        // No token is less than a byte, and a few marks are added.
        let may_be_long = text.len() + self.reading.prefix.len() + 4 > longest;
        let has_more = || {
            self.first_tokens(text, longest + 1)
                .is_ok_and(|ids| ids.len() > longest)
        };
        text.trim().len() > longest * BYTES_FOR_TOKEN || may_be_long && has_more()
    }

    /// Whether it reads the texts in words and large pieces. It spells out a cipher or a code.
    pub(super) fn recognises(&self, texts: &[&str]) -> Result<bool> {
        let (marks, mut tokens, mut bytes) = (self.tokens("")?.len(), 0, 0);
        for text in texts.iter().step_by(texts.len().div_ceil(200)) {
            let start = &text[..text.floor_char_boundary(100)];
            tokens += self.tokens(start)?.len().saturating_sub(marks);
            bytes += start.len();
        }
        Ok(bytes >= LEAST_BYTES_IN_TOKEN * tokens)
    }

    /// Each text's vector. Texts that come to the same tokens are encoded once.
    pub fn encode(&self, texts: &[&str]) -> Result<Vec<f32>> {
        let (mut distinct, width) = (IndexSet::new(), self.width());
        let place = |text: &&str| Ok(distinct.insert_full(self.tokens(text)?).0);
        let places = texts.iter().map(place).collect::<Result<Vec<_>>>()?;
        let sequences = Vec::from_iter(distinct.iter().map(Vec::as_slice));
        let vectors = self.started()?.encoder.encode(&sequences);
        let rows = Vec::from_iter(
            places
                .iter()
                .map(|place| &vectors[place * width..][..width]),
        );
        Ok(rows.concat())
    }

    /// About how long all of `texts` would take, from the time of a few. It is only for telling the
    /// user, and is nothing where that is surely short.
    pub fn expected_time(&self, texts: &[&str]) -> Result<Duration> {
        let sample = Vec::from_iter(
            texts
                .iter()
                .step_by(texts.len().div_ceil(500).max(1))
                .copied(),
        );
        let lengths = sample
            .iter()
            .map(|text| Ok(self.tokens(text)?.len()))
            .collect::<Result<Vec<_>>>()?;
        let tokens = lengths.iter().sum::<usize>() * texts.len() / sample.len().max(1);
        if tokens * self.transformer.products_per_token() < QUICK_PRODUCTS {
            return Ok(Duration::ZERO);
        }
        let timed = cut_by_cost(
            lengths.len(),
            TIMED_TOKENS * rayon::current_num_threads(),
            |row| lengths[row],
        )
        .swap_remove(0);
        // The first call packs the weights.
        self.encode(&[""])?;
        let start = Instant::now();
        self.encode(&sample[timed.clone()])?;
        Ok(start
            .elapsed()
            .mul_f64(tokens as f64 / lengths[timed].iter().sum::<usize>() as f64))
    }
}
