//! Each kind's flags: the library's settings, and the files that fill some of them in.

use std::path::{Path, PathBuf};

use quire_core::Result;
use quire_features::{
    AutoFeatures, Encoder, FeaturizerSettings, Glove, Style, TextSettings, Tfidf, Tokens,
    VectorSettings, Word2vec, WordList,
};
use quire_tables::Job;

use super::vector_files;

#[derive(clap::Subcommand)]
pub(super) enum Kind {
    /// Counts of word and character n-grams, sized to the data, and a sentence encoder where it pays, for `quire-train auto`
    Auto(WithStopWords<AutoFeatures>),
    /// A pretrained sentence encoder's vector for each text
    Encoder(Encoder),
    /// TF-IDF of word and character n-grams, sparse or reduced by --svd
    Tfidf(WithStopWords<Tfidf>),
    /// Function words, punctuation, casing, spacing and word shapes, with content words masked
    Style {
        /// The words to leave unmasked [default: English function words or, in other languages,
        /// the 60 commonest]
        #[arg(long, value_name = "FILE")]
        function_words: Option<PathBuf>,
    },
    /// word2vec vectors, trained or loaded: pooled, or as sequences
    Word2vec(WithVectorFiles<Word2vec>),
    /// GloVe vectors, trained or loaded: pooled, or as sequences
    Glove(WithVectorFiles<Glove>),
    /// Word or character ids, for a network that learns its own vectors
    Tokens(WithStopWords<Tokens>),
}

#[derive(clap::Args)]
pub(super) struct WithStopWords<S: clap::Args> {
    #[command(flatten)]
    settings: S,
    /// Drop the words in this file
    #[arg(long, value_name = "FILE", help_heading = "Text options")]
    stop_words_file: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct WithVectorFiles<S: clap::Args> {
    /// Also train on this unlabelled text: a file with a text a line, a folder of them, or
    /// Parquet; may be repeated
    #[arg(long, value_name = "PATH")]
    corpus: Vec<PathBuf>,
    /// Load vectors, and train none: GloVe text, word2vec text or binary, or fastText .vec; plain,
    /// .gz or .zip
    #[arg(long, value_name = "FILE", conflicts_with_all = ["corpus", "epochs"])]
    vectors: Option<PathBuf>,
    #[command(flatten)]
    rest: WithStopWords<S>,
}

impl Kind {
    /// The settings, with what their files hold. Adds the fingerprints of corpora and vectors to
    /// `read`.
    pub fn settings(self, read: &mut Vec<String>, job: &Job) -> Result<FeaturizerSettings> {
        Ok(match self {
            Self::Auto(flags) => flags.fill(|auto| &mut auto.text, job)?.into(),
            Self::Encoder(encoder) => encoder.into(),
            Self::Tfidf(flags) => flags.fill(|tfidf| &mut tfidf.text, job)?.into(),
            Self::Style { function_words } => Style {
                function_words: words(function_words.as_deref(), job)?,
            }
            .into(),
            Self::Word2vec(flags) => flags
                .fill(|word2vec| &mut word2vec.vectors, read, job)?
                .into(),
            Self::Glove(flags) => flags.fill(|glove| &mut glove.vectors, read, job)?.into(),
            Self::Tokens(flags) => flags
                .fill(|tokens| &mut tokens.tokenizing.text, job)?
                .into(),
        })
    }
}

fn words(path: Option<&Path>, job: &Job) -> Result<Option<WordList>> {
    path.map(|path| Ok(WordList::new(&quire_ingest::read_text(path, None, job)?)))
        .transpose()
}

impl<S: clap::Args> WithStopWords<S> {
    fn fill(mut self, text: impl FnOnce(&mut S) -> &mut TextSettings, job: &Job) -> Result<S> {
        text(&mut self.settings).extra_stop_words = words(self.stop_words_file.as_deref(), job)?;
        Ok(self.settings)
    }
}

impl<S: clap::Args + Clone + Into<FeaturizerSettings>> WithVectorFiles<S> {
    fn fill(
        self,
        part: fn(&mut S) -> &mut VectorSettings,
        read: &mut Vec<String>,
        job: &Job,
    ) -> Result<S> {
        let mut settings = self
            .rest
            .fill(|settings| &mut part(settings).tokenizing.text, job)?;
        // Before files that may take minutes to read.
        settings.clone().into().check()?;
        let vectors = part(&mut settings);
        vectors.corpus = vector_files::read_corpus(&self.corpus, read, job)?;
        vectors.pretrained = self
            .vectors
            .map(|path| vector_files::read(&path, vectors, read, job))
            .transpose()?;
        Ok(settings)
    }
}
