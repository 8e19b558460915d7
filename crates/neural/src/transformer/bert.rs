//! Builds a transformer from the weights of a BERT or RoBERTa model, by the names that Hugging
//! Face's transformers gives them.

use quire_core::{Error, Result};
use serde::Deserialize;

use super::model::{Block, Linear, Norm, TokenPooling, Transformer};
use crate::Parameter;
use crate::quantized::Quantized;

/// The part of `config.json` that says how to read the weights.
#[derive(Clone, Debug, Deserialize)]
pub struct BertConfig {
    pub model_type: String,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub max_position_embeddings: usize,
    pub hidden_act: String,
    pub layer_norm_eps: Option<f32>,
    pub pad_token_id: Option<usize>,
    pub position_embedding_type: Option<String>,
}

/// Gives a tensor's values by its name, such as `embeddings.LayerNorm.bias`.
pub type TensorSource<'a> = &'a dyn Fn(&str) -> Result<Vec<f32>>;

impl BertConfig {
    /// These count positions from past the padding token's id.
    const ROBERTAS: [&str; 3] = ["roberta", "xlm-roberta", "camembert"];

    pub fn is_known_type(model_type: &str) -> bool {
        model_type == "bert" || Self::ROBERTAS.contains(&model_type)
    }

    fn first_position(&self) -> usize {
        match self.model_type.as_str() {
            "bert" => 0,
            _ => self.pad_token_id.unwrap_or(1).saturating_add(1),
        }
    }

    pub fn check(&self) -> Result<()> {
        let positions = self
            .position_embedding_type
            .as_deref()
            .unwrap_or("absolute");
        let sizes = [
            self.hidden_size,
            self.intermediate_size,
            self.num_attention_heads,
        ];
        let fault = if self.hidden_act != "gelu" {
            format!("its activation is {}", self.hidden_act)
        } else if positions != "absolute" {
            format!("its positions are {positions}")
        } else if sizes.iter().any(|size| !(1..=1 << 16).contains(size))
            || !self.hidden_size.is_multiple_of(self.num_attention_heads)
            || self.first_position() >= self.max_position_embeddings
        {
            "the sizes in its config.json are at odds".into()
        } else {
            return Ok(());
        };
        Err(Error::data(fault))
    }
}

struct Builder<'a> {
    source: TensorSource<'a>,
    width: usize,
    floats: Vec<f32>,
    matrices: Vec<Quantized>,
}

impl Transformer {
    pub fn from_bert(
        config: &BertConfig,
        pooling: TokenPooling,
        source: TensorSource,
    ) -> Result<Self> {
        config.check()?;
        let (width, hidden, heads) = (
            config.hidden_size,
            config.intermediate_size,
            config.num_attention_heads,
        );
        let mut builder = Builder {
            source,
            width,
            floats: Vec::new(),
            matrices: Vec::new(),
        };
        let tokens = builder.read("embeddings.word_embeddings.weight", None, width)?;
        builder.matrices.push(Quantized::new(&tokens, width));
        drop(tokens);
        let positions = builder.positions(config)?;
        let first_norm = builder.norm("embeddings.LayerNorm")?;
        let mut blocks: Vec<Block> = Vec::new();
        for layer in 0..config.num_hidden_layers {
            let name = |part: &str| format!("encoder.layer.{layer}.{part}");
            let before = blocks.last().map_or(first_norm, |block| block.norm);
            let attention_norm = builder.norm(&name("attention.output.LayerNorm"))?;
            let mut joined = [Vec::new(), Vec::new()];
            // Attention's 1 / √(head width) goes into the queries.
            let shrink = ((width / heads) as f32).sqrt().recip();
            for (part, factor) in [("query", shrink), ("key", 1.0), ("value", 1.0)] {
                let own = builder.layer(&name(&format!("attention.self.{part}")), width, width)?;
                for (all, own) in joined.iter_mut().zip(own) {
                    all.extend(own.iter().map(|value| value * factor));
                }
            }
            let attention_out = builder.layer(&name("attention.output.dense"), width, width)?;
            let expand = builder.layer(&name("intermediate.dense"), hidden, width)?;
            let contract = builder.layer(&name("output.dense"), width, hidden)?;
            blocks.push(Block {
                attention_in: builder.linear(joined, Some(before)),
                attention_out: builder.linear(attention_out, None),
                attention_norm,
                expand: builder.linear(expand, Some(attention_norm)),
                contract: builder.linear(contract, None),
                norm: builder.norm(&name("output.LayerNorm"))?,
            });
        }
        Ok(Self {
            heads,
            epsilon: config.layer_norm_eps.unwrap_or(1e-12),
            floats: builder.floats.into(),
            matrices: builder.matrices,
            positions,
            first_norm,
            blocks,
            pooling,
            finish: Vec::new(),
        })
    }
}

impl Builder<'_> {
    fn read(&self, name: &str, rows: Option<usize>, columns: usize) -> Result<Vec<f32>> {
        let values = (self.source)(name)?;
        let rows = rows.unwrap_or(values.len() / columns).max(1);
        if rows.checked_mul(columns) != Some(values.len()) {
            return Err(Error::data(format!(
                "{name} does not have the size that config.json gives"
            )));
        }
        if !values
            .iter()
            .fold(true, |all, value| all & value.is_finite())
        {
            return Err(Error::data(format!(
                "{name} holds a number that is not finite"
            )));
        }
        Ok(values)
    }

    /// The weights, with a row for each output, and the bias.
    fn layer(&self, name: &str, outputs: usize, inputs: usize) -> Result<[Vec<f32>; 2]> {
        Ok([
            self.read(&format!("{name}.weight"), Some(outputs), inputs)?,
            self.read(&format!("{name}.bias"), Some(1), outputs)?,
        ])
    }

    fn keep(&mut self, values: &[f32], columns: usize) -> Parameter {
        let offset = self.floats.len();
        self.floats.extend(values);
        Parameter {
            offset,
            rows: values.len() / columns,
            columns,
        }
    }

    /// Every token is of the first type, so that type's vector is added to each position's.
    fn positions(&mut self, config: &BertConfig) -> Result<Parameter> {
        let (width, rows) = (self.width, Some(config.max_position_embeddings));
        let mut positions = self.read("embeddings.position_embeddings.weight", rows, width)?;
        let types = self.read("embeddings.token_type_embeddings.weight", None, width)?;
        for (value, term) in positions.iter_mut().zip(types[..width].iter().cycle()) {
            *value += term;
        }
        Ok(self.keep(&positions[config.first_position() * width..], width))
    }

    fn norm(&mut self, name: &str) -> Result<Norm> {
        let [gain, bias] = self.layer(name, self.width, 1)?;
        Ok(Norm {
            gain: self.keep(&gain, self.width),
            bias: self.keep(&bias, self.width),
        })
    }

    /// A few inputs are far larger than the rest, and would leave those few of a byte's steps. So
    /// they are shrunk, and their weights grown to match (Xiao et al. 2023, SmoothQuant). The norm
    /// that the inputs come `after` says which they are.
    fn linear(&mut self, [mut weights, bias]: [Vec<f32>; 2], after: Option<Norm>) -> Linear {
        let inputs = weights.len() / bias.len();
        let size = |input: usize| {
            after.map_or(1.0, |Norm { gain, bias }| {
                let [gain, bias] = [gain, bias].map(|of| self.floats[of.offset + input].abs());
                (3.0 * gain + bias).max(0.01).sqrt()
            })
        };
        let sizes = Vec::from_iter((0..inputs).map(size));
        for row in weights.chunks_mut(inputs) {
            row.iter_mut()
                .zip(&sizes)
                .for_each(|(weight, size)| *weight *= size);
        }
        self.matrices.push(Quantized::of_weights(&weights, inputs));
        Linear {
            matrix: self.matrices.len() - 1,
            smoothing: self.keep(
                &Vec::from_iter(sizes.iter().map(|size| size.recip())),
                inputs,
            ),
            bias: self.keep(&bias, bias.len()),
        }
    }
}
