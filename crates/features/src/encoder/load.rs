//! Reads a model as sentence-transformers saves one, or a plain BERT, which gets mean pooling.

use std::collections::HashMap;
use std::path::Path;

use quire_core::{Context, Error, Fault, IoContext, Result};
use quire_hub::Failure;
use quire_neural::{Activation, BertConfig, TokenPooling, Transformer};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::files::Files;
use super::fitted::{FittedEncoder, Reading};

const SUPPORTED: &str = "Quire runs BERT and RoBERTa models with GELU and absolute positions, from \
    model.safetensors and tokenizer.json, followed by mean or CLS pooling, dense layers and normalising";

/// An entry of `modules.json`.
#[derive(Deserialize)]
struct Module {
    path: String,
    #[serde(rename = "type")]
    class: String,
}

impl Module {
    fn kind(&self) -> &str {
        let own = self.class.strip_prefix("sentence_transformers.");
        own.and_then(|path| path.rsplit('.').next())
            .unwrap_or(&self.class)
    }

    fn file(&self, name: &str) -> String {
        match self.path.as_str() {
            "" => name.to_owned(),
            folder => format!("{folder}/{name}"),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SentenceConfig {
    max_seq_length: Option<usize>,
    do_lower_case: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Prompts {
    prompts: HashMap<String, String>,
    default_prompt_name: Option<String>,
}

#[derive(Deserialize)]
struct DenseConfig {
    out_features: usize,
    bias: bool,
    activation_function: String,
}

pub(super) fn load(
    mut files: Files,
    prefix: Option<String>,
    texts: &[&str],
    context: &Context,
) -> Result<FittedEncoder, Failure> {
    let outcome = read(&mut files, prefix, context).and_then(|encoder| Ok(encoder.knowing(texts)?));
    let placed = |mut error: Error| {
        if error.fault != Fault::Cancelled {
            error.message = format!("cannot load the encoder {}: {}", files.name, error.message);
        }
        match error.fault {
            Fault::Data => error.hint(SUPPORTED),
            Fault::Io if error.hints.is_empty() => {
                error.hint("try again, or give --encoder a folder that holds the model")
            }
            _ => error,
        }
    };
    outcome.map_err(|failure| match failure {
        Failure::Unavailable(error) => Failure::Unavailable(placed(error)),
        Failure::Broken(error) => Failure::Broken(placed(error)),
    })
}

fn refusal(fault: impl Into<String>) -> Failure {
    Error::data(fault).into()
}

/// The small files come first, so that a model is refused before its weights are fetched.
fn read(
    files: &mut Files,
    prefix: Option<String>,
    context: &Context,
) -> Result<FittedEncoder, Failure> {
    let at_root = files.json::<Value>("config.json")?;
    let plain = || {
        vec![Module {
            path: String::new(),
            class: "Transformer".into(),
        }]
    };
    let modules = files
        .json::<Vec<Module>>("modules.json")?
        .unwrap_or_else(plain);
    let (base, pooling, finish) = match &modules[..] {
        [base] if base.class == "Transformer" => (base, None, &[][..]),
        [base, pooling, finish @ ..]
            if [base.kind(), pooling.kind()] == ["Transformer", "Pooling"]
                && finish
                    .iter()
                    .all(|module| ["Dense", "Normalize"].contains(&module.kind())) =>
        {
            (base, Some(pooling), finish)
        }
        _ => {
            let kinds = Vec::from_iter(modules.iter().map(Module::kind));
            return Err(refusal(format!("its modules are {}", kinds.join(", "))));
        }
    };
    let config = if base.path.is_empty() {
        at_root
    } else {
        files.json(&base.file("config.json"))?
    };
    let Some(config) = config else {
        return Err(match files.is_folder() {
            true => refusal("it has no config.json"),
            false => Failure::Unavailable(
                Error::usage("there is no such folder, and no such model on the hub")
                    .hint("a name is its owner and the model, as in intfloat/e5-small-v2"),
            ),
        });
    };
    let model_type = config["model_type"].as_str().unwrap_or("unknown");
    if !BertConfig::is_known_type(model_type) {
        return Err(refusal(format!("its type is {model_type}")));
    }
    let bert = BertConfig::deserialize(&config)
        .map_err(|cause| refusal(format!("its config.json cannot be read: {cause}")))?;
    bert.check()?;

    let Prompts {
        mut prompts,
        default_prompt_name,
    } = files
        .json("config_sentence_transformers.json")?
        .unwrap_or_default();
    let origin = config["_name_or_path"].as_str().unwrap_or_default();
    let prefix = prefix
        .or_else(|| prompts.remove(&default_prompt_name?))
        .or_else(|| {
            [&files.name, origin]
                .into_iter()
                .any(is_e5)
                .then(|| "query: ".into())
        })
        .unwrap_or_default();
    let pooling = match pooling {
        Some(module) => read_pooling(files, module, !prefix.is_empty())?,
        None => TokenPooling::Mean,
    };
    let sentence: SentenceConfig = files
        .json(&base.file("sentence_bert_config.json"))?
        .unwrap_or_default();
    let mut longest = sentence.max_seq_length;
    if longest.is_none() {
        let config: Value = files
            .json(&base.file("tokenizer_config.json"))?
            .unwrap_or_default();
        longest = config["model_max_length"]
            .as_f64()
            .map(|length| length as usize);
    }

    let tokenizer = files.require(&base.file("tokenizer.json"))?;
    let weights = files.require(&base.file("model.safetensors"))?;
    let mut transformer = with_tensors(&weights, context, |tensors| {
        Transformer::from_bert(&bert, pooling, &|name| values(tensors, name))
    })?;
    for module in finish {
        match module.kind() {
            "Dense" => add_dense(files, module, &mut transformer, context)?,
            _ => transformer.add_unit_length(),
        }
    }
    let reading = Reading {
        tokenizer: std::fs::read(&tokenizer).reading(&tokenizer)?.into(),
        prefix,
        lower_case: sentence.do_lower_case,
        longest: longest.unwrap_or(usize::MAX).min(transformer.longest()),
    };
    Ok(FittedEncoder::new(files.name.clone(), reading, transformer))
}

/// E5 was trained with a prefix that its files do not give.
fn is_e5(name: &str) -> bool {
    let model = name
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or(name);
    model
        .split(['-', '_'])
        .any(|word| word.eq_ignore_ascii_case("e5"))
}

fn read_pooling(
    files: &mut Files,
    module: &Module,
    has_prefix: bool,
) -> Result<TokenPooling, Failure> {
    let config: Map<String, Value> = files.json(&module.file("config.json"))?.unwrap_or_default();
    if has_prefix && config.get("include_prompt") == Some(&false.into()) {
        return Err(refusal("its pooling leaves the prefix out"));
    }
    // Older files have a flag for each mode, and newer ones name the modes.
    let flagged = config
        .iter()
        .filter(|(_, on)| **on == true)
        .filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
    let modes: Vec<&str> = match config.get("pooling_mode") {
        Some(Value::Array(modes)) => modes.iter().filter_map(Value::as_str).collect(),
        Some(Value::String(mode)) => vec![mode],
        _ => flagged.collect(),
    };
    match modes[..] {
        ["mean" | "mean_tokens"] => Ok(TokenPooling::Mean),
        ["cls" | "cls_token"] => Ok(TokenPooling::First),
        [] => Err(refusal("it names no pooling")),
        _ => Err(refusal(format!("its pooling is {}", modes.join(" and ")))),
    }
}

fn add_dense(
    files: &mut Files,
    module: &Module,
    transformer: &mut Transformer,
    context: &Context,
) -> Result<(), Failure> {
    let config: DenseConfig = files
        .json(&module.file("config.json"))?
        .ok_or_else(|| refusal("its dense layer has no config.json"))?;
    let activation = match config.activation_function.rsplit('.').next() {
        Some("Identity") => Activation::None,
        Some("Tanh") => Activation::Tanh,
        Some("ReLU") => Activation::Relu,
        _ => {
            return Err(refusal(format!(
                "its dense layer ends in {}",
                config.activation_function
            )));
        }
    };
    let path = files.require(&module.file("model.safetensors"))?;
    Ok(with_tensors(&path, context, |tensors| {
        let (weights, outputs) = (values(tensors, "linear.weight")?, config.out_features);
        let fits = outputs > 0 && outputs.checked_mul(transformer.width()) == Some(weights.len());
        let bias = match config.bias {
            true => values(tensors, "linear.bias")?,
            false => vec![0.0; outputs.min(weights.len())],
        };
        if !fits || bias.len() != outputs {
            return Err(Error::data("its dense layer does not fit the layer before"));
        }
        transformer.add_dense(&weights, &bias, activation);
        Ok(())
    })?)
}

fn with_tensors<T>(
    path: &Path,
    context: &Context,
    work: impl FnOnce(&SafeTensors) -> Result<T>,
) -> Result<T> {
    // The file, a copy of its largest tensor, and the integers.
    let size = path.metadata().reading(path)?.len() as usize;
    context.reserve(
        2 * size,
        "loading it",
        "use a smaller encoder, or --encoder none",
    )?;
    let bytes = std::fs::read(path).reading(path)?;
    work(&SafeTensors::deserialize(&bytes).map_err(|cause| Error::damaged(path.display(), cause))?)
}

/// A model that was saved with its training head has a prefix, and the oldest have other names for
/// a norm's weights.
fn values(tensors: &SafeTensors, name: &str) -> Result<Vec<f32>> {
    let old = name
        .replace("Norm.weight", "Norm.gamma")
        .replace("Norm.bias", "Norm.beta");
    let mut spellings = ["", "bert.", "roberta."]
        .into_iter()
        .flat_map(|prefix| [name, &old].map(|name| format!("{prefix}{name}")));
    let tensor = spellings
        .find_map(|name| tensors.tensor(&name).ok())
        .ok_or_else(|| Error::data(format!("it has no tensor {name}")))?;
    let (bytes, halves) = (tensor.data(), tensor.data().as_chunks::<2>().0.iter());
    match tensor.dtype() {
        Dtype::F32 => Ok(bytemuck::pod_collect_to_vec(bytes)),
        Dtype::F16 => Ok(halves
            .map(|&half| half::f16::from_le_bytes(half).into())
            .collect()),
        Dtype::BF16 => Ok(halves
            .map(|&half| half::bf16::from_le_bytes(half).into())
            .collect()),
        other => Err(Error::data(format!("its weights are {other:?}"))),
    }
}
