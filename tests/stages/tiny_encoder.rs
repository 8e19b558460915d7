//! A BERT of two small layers with random weights, as sentence-transformers would save it.

use serde_json::{Map, Value, json};

use crate::corpus::{Random, class_word};
use crate::workdir::Workdir;

pub const WIDTH: usize = 32;
/// In tokens.
pub const LONGEST: usize = 40;
const POSITIONS: usize = 64;

/// Writes the folder `tiny`. Its tokens are the words of the first five classes, and letters.
pub fn write(dir: &Workdir) {
    let letters = ('a'..='z').flat_map(|letter| [letter.to_string(), format!("##{letter}")]);
    let words = (0..20).map(|number| class_word(number / 4, number % 4));
    let tokens = ["[UNK]", "[CLS]", "[SEP]"]
        .map(String::from)
        .into_iter()
        .chain(letters)
        .chain(words);
    let vocabulary: Map<String, Value> = tokens
        .zip(0..)
        .map(|(token, id)| (token, id.into()))
        .collect();
    let module = |path, kind| json!({ "path": path, "type": format!("sentence_transformers.models.{kind}") });
    let files = [
        (
            "config.json",
            json!({
                "model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "intermediate_size": 2 * WIDTH,
                "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": POSITIONS,
            }),
        ),
        (
            "modules.json",
            json!([
                module("", "Transformer"),
                module("pool", "Pooling"),
                module("unit", "Normalize")
            ]),
        ),
        (
            "pool/config.json",
            json!({ "pooling_mode_mean_tokens": true }),
        ),
        (
            "sentence_bert_config.json",
            json!({ "max_seq_length": LONGEST }),
        ),
        (
            "tokenizer.json",
            json!({
                "version": "1.0", "added_tokens": [], "normalizer": { "type": "Lowercase" },
                "pre_tokenizer": { "type": "BertPreTokenizer" },
                "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2] },
                "model": {
                    "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                    "max_input_chars_per_word": 100, "vocab": vocabulary,
                },
            }),
        ),
    ];
    for (name, content) in files {
        dir.write(&format!("tiny/{name}"), content.to_string());
    }
    dir.write("tiny/model.safetensors", weights(vocabulary.len()));
}

fn weights(tokens: usize) -> Vec<u8> {
    // A name, a shape, and the middle and the reach of the values.
    let mut tensors = Vec::new();
    for (name, rows, reach) in [
        ("word", tokens, 1.0),
        ("position", POSITIONS, 0.1),
        ("token_type", 2, 0.1),
    ] {
        tensors.push((
            format!("embeddings.{name}_embeddings.weight"),
            vec![rows, WIDTH],
            0.0,
            reach,
        ));
    }
    let mut norms = vec!["embeddings".to_owned()];
    for layer in (0..2).map(|layer| format!("encoder.layer.{layer}")) {
        let square = ["self.query", "self.key", "self.value", "output.dense"]
            .map(|part| (format!("attention.{part}"), WIDTH, WIDTH));
        let feed_forward = [
            ("intermediate.dense".into(), 2 * WIDTH, WIDTH),
            ("output.dense".into(), WIDTH, 2 * WIDTH),
        ];
        for (part, outputs, inputs) in square.into_iter().chain(feed_forward) {
            tensors.push((
                format!("{layer}.{part}.weight"),
                vec![outputs, inputs],
                0.0,
                0.1,
            ));
            tensors.push((format!("{layer}.{part}.bias"), vec![outputs], 0.0, 0.1));
        }
        norms.extend([
            format!("{layer}.attention.output"),
            format!("{layer}.output"),
        ]);
    }
    for norm in norms {
        tensors.push((format!("{norm}.LayerNorm.weight"), vec![WIDTH], 1.0, 0.2));
        tensors.push((format!("{norm}.LayerNorm.bias"), vec![WIDTH], 0.0, 0.1));
    }
    let (mut header, mut data, mut random) = (Map::new(), Vec::new(), Random(7));
    for (name, shape, middle, reach) in tensors {
        let start = data.len();
        for _ in 0..shape.iter().product() {
            let value: f32 = middle + reach * (random.below(2001) as f32 / 1000.0 - 1.0);
            data.extend(value.to_le_bytes());
        }
        header.insert(
            name,
            json!({ "dtype": "F32", "shape": shape, "data_offsets": [start, data.len()] }),
        );
    }
    let header = Value::from(header).to_string();
    [
        &(header.len() as u64).to_le_bytes(),
        header.as_bytes(),
        &data,
    ]
    .concat()
}
