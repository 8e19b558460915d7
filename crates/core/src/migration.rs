//! Brings descriptions that an earlier release wrote into today's layout, as they are loaded. No
//! other code knows an earlier layout. Tensors keep their bytes and their names.

use serde_json::{Value, json};

/// The number of values in the tensor of a name.
type Length<'a> = &'a dyn Fn(&str) -> Option<usize>;

/// Version 1 left it to the history to say what a table holds.
pub(crate) fn table(description: &mut Value, version: u64) {
    if version > 1 {
        return;
    }
    let settings = &description["settings"];
    let content = match description["stage"].as_str().unwrap_or_default() {
        "" => json!("unknown"),
        "pair" => json!("pairs"),
        "train --out-of-fold" => json!("out_of_fold"),
        "evaluate --audit" => json!("audit"),
        "predict" => json!({
            "predictions": { "top": !settings["top"].is_null(), "explanation": settings["explain"] == true }
        }),
        _ => json!("documents"),
    };
    let drew = |step: &Value| step["stage"] == "split" && step["settings"]["drawn"] == true;
    let split_drawn = drew(description)
        || description["history"]
            .as_array()
            .into_iter()
            .flatten()
            .any(drew);
    description["content"] = content;
    description["split_drawn"] = split_drawn.into();
}

/// Gives nothing where the content is not as its version lays it out.
pub(crate) fn saved(kind: &str, content: &mut Value, version: u64, length: Length) -> Option<()> {
    match (version, kind) {
        (1, "featurizer") => *content = featurizer(content.take(), length)?,
        (1, "model") => model(content, length)?,
        _ => {}
    }
    Some(())
}

fn take(object: &mut Value, field: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(field)
}

fn rename(object: &mut Value, old: &str, new: &str) -> Option<()> {
    object[new] = take(object, old)?;
    Some(())
}

/// The name and the content of an enum's variant.
fn variant(value: Value) -> Option<(String, Value)> {
    let Value::Object(fields) = value else {
        return None;
    };
    fields.into_iter().next()
}

/// Version 1 had flat tensors only.
fn reshape(tensor: &mut Value, columns: usize, length: Length) -> Option<()> {
    let rows = length(tensor["tensor"].as_str()?)?
        .checked_div(columns)
        .unwrap_or(0);
    tensor["shape"] = json!([rows, columns]);
    Some(())
}

/// A projection was a flat tensor beside its number of columns.
fn projection(projection: &mut Value, length: Length) -> Option<()> {
    if !projection.is_null() {
        let columns = projection["dimensions"].as_u64()? as usize;
        *projection = take(projection, "matrix")?;
        reshape(projection, columns, length)?;
    }
    Some(())
}

/// Version 1 held one kind of featurizer, which read `text` and might make several views.
fn featurizer(mut old: Value, length: Length) -> Option<Value> {
    let view =
        |name: &str, fitted: Value| json!({ "name": name, "source": "text", "fitted": fitted });
    let (kind, mut fitted) = variant(take(&mut old, "fitted")?)?;
    let repeatable = fitted["files"].as_array().is_none_or(Vec::is_empty);
    let views = match kind.as_str() {
        "auto" | "style" => {
            let counts = |old: &Value| {
                let name = old[0].as_str()?;
                let counted = name.strip_prefix("features_")?;
                Some(view(
                    name,
                    json!({ "counts": { "counted": counted, "terms": old[1] } }),
                ))
            };
            fitted["views"]
                .as_array()?
                .iter()
                .map(counts)
                .collect::<Option<_>>()?
        }
        "tfidf" => {
            projection(fitted.get_mut("svd")?, length)?;
            projection(fitted.pointer_mut("/steps/components")?, length)?;
            vec![view("features", json!({ "tfidf": fitted }))]
        }
        _ => {
            projection(fitted.pointer_mut("/vectors/table")?, length)?;
            if let Some(components) = fitted.pointer_mut("/output/pooled/steps/components") {
                projection(components, length)?;
            }
            take(&mut fitted, "files")?;
            vec![view("features", json!({ "embedding": fitted }))]
        }
    };
    let (kind, mut settings) = variant(take(&mut old, "settings")?)?;
    if settings.get("stop_words_file").is_some() {
        rename(&mut settings, "stop_words_file", "extra_stop_words")?;
    }
    if ["tfidf", "word2vec", "glove"].contains(&kind.as_str()) {
        settings
            .as_object_mut()?
            .insert("seed".into(), old["seed"].clone());
    }
    let recipe =
        json!({ "kind": kind, "settings": settings, "source": "text", "repeatable": repeatable });
    Some(json!({ "views": views, "recipes": [recipe], "fitted_on": old["fitted_on"] }))
}

fn model(model: &mut Value, length: Length) -> Option<()> {
    let (inputs, old) = variant(take(model, "inputs")?)?;
    model["featurizer"] = if inputs == "text" {
        featurizer(old, length)?
    } else {
        let view = |column: &Value| {
            let given = json!({ "shape": column["shape"], "width": column["width"] });
            json!({ "name": column["name"], "source": column["name"], "fitted": { "given": given } })
        };
        json!({ "views": Vec::from_iter(old.as_array()?.iter().map(view)), "recipes": [] })
    };
    let stage = model["history"].as_array()?.last()?["stage"].as_str()?;
    model["kind"] = stage.strip_prefix("train ")?.into();

    let (head, mut old) = variant(take(model, "head")?)?;
    model["head"] = if head == "labels" {
        let (kind, fitted) = classifier(take(&mut old, "classifier")?)?;
        json!({ "classifier": { "scorer": { kind: fitted }, "rule": old["decision"] } })
    } else {
        verifier(&mut old, length)?;
        json!({ "verifier": old })
    };
    Some(())
}

/// A stack or a network, with which of the two it is.
fn classifier(old: Value) -> Option<(String, Value)> {
    let (kind, mut fitted) = variant(old)?;
    if kind == "network" {
        rename(fitted.get_mut("architecture")?, "several", "multi_label")?;
        rename(&mut fitted, "recipe", "hyperparameters")?;
        return Some((kind, fitted));
    }
    rename(
        fitted.pointer_mut("/combiner/design")?,
        "several",
        "multi_label",
    )?;
    for member in fitted.get_mut("members")?.as_array_mut()? {
        rename(member, "column", "view")?;
        member["member"] = json!({ "kind": "linear", "state": take(member, "weights")? });
    }
    Some((kind, fitted))
}

fn verifier(verifier: &mut Value, length: Length) -> Option<()> {
    if let Some(perceptron) = verifier.pointer_mut("/method/perceptron") {
        perceptron["network"] = classifier(take(perceptron, "network")?)?.1;
        return Some(());
    }
    let mixture = verifier.pointer_mut("/method/mixture")?;
    mixture["attribution"] = classifier(take(mixture, "attribution")?)?.1;
    rename(mixture, "columns", "views")?;
    rename(mixture, "judges", "experts")?;
    rename(mixture, "reach", "domain")?;
    let space = mixture.get_mut("space")?;
    let width = length(space["scales"]["tensor"].as_str()?)?;
    ["trends", "directions"]
        .iter()
        .try_for_each(|matrix| reshape(space.get_mut(matrix)?, width, length))
}
