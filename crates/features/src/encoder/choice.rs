//! The default encoders, and which suits some texts.

use quire_hub::Pin;
use whatlang::{Detector, Lang, Script};

/// E5 lacks the first.
const FILES: [&str; 7] = [
    "config_sentence_transformers.json",
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "tokenizer.json",
    "model.safetensors",
];

const ENGLISH: Pin = Pin {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    commit: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    files: &FILES,
    checksums: &[(
        "model.safetensors",
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    )],
};

/// It is better than the first at tone, and makes other mistakes.
const SECOND_ENGLISH: Pin = Pin {
    name: "intfloat/e5-small-v2",
    commit: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    files: FILES.split_at(1).1,
    checksums: &[(
        "model.safetensors",
        "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
    )],
};

const MULTILINGUAL: Pin = Pin {
    name: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    commit: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    files: &FILES,
    checksums: &[
        (
            "model.safetensors",
            "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        ),
        (
            "tokenizer.json",
            "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        ),
    ],
};

const SAMPLED_TEXTS: usize = 300;
/// Short texts are joined into passages of this many bytes, whose language can be told.
const PASSAGE_BYTES: usize = 400;

pub(super) fn pin_of(name: &str) -> Option<Pin> {
    [ENGLISH, SECOND_ENGLISH, MULTILINGUAL]
        .into_iter()
        .find(|pin| pin.name == name)
}

/// In the order in which to try them. The multilingual one is five times the download and twice the
/// work, so it is taken only where a fifth of the passages are surely not English. Names, keywords
/// and codes are surely no language.
pub(super) fn for_texts(texts: &[&str]) -> &'static [Pin] {
    let sample = texts.iter().step_by(texts.len().div_ceil(SAMPLED_TEXTS));
    let distinct: indexmap::IndexSet<_> = sample
        .map(|text| &text[..text.floor_char_boundary(PASSAGE_BYTES)])
        .collect();
    let starts = Vec::from_iter(distinct);
    let passages = quire_core::cut_by_cost(starts.len(), PASSAGE_BYTES, |row| starts[row].len());
    let foreign = passages
        .iter()
        .filter(|rows| is_foreign(&starts[rows.start..rows.end].join(" ")));
    match 5 * foreign.count() > passages.len() {
        true => &[MULTILINGUAL],
        false => &[ENGLISH, SECOND_ENGLISH],
    }
}

/// Danish is never surely not Norwegian, so the runner-up is left out unless it is English.
fn is_foreign(passage: &str) -> bool {
    let Some(best) = whatlang::detect(passage).filter(|best| best.lang() != Lang::Eng) else {
        return false;
    };
    let runner_up = Detector::with_denylist(vec![best.lang()]).detect_lang(passage);
    let rest = Detector::with_denylist(Vec::from_iter(runner_up.filter(|&lang| lang != Lang::Eng)));
    best.script() != Script::Latin
        || rest
            .detect(passage)
            .is_some_and(|found| found.is_reliable())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_language_picks_the_encoder() {
        let cases: [(&[&str], Pin); 7] = [
            (
                &["my card was charged twice", "how do I reset the alarm"],
                ENGLISH,
            ),
            (
                &[
                    "card charged twice",
                    "password reset",
                    "senior account manager",
                    "refund pending",
                    "back pain",
                ],
                ENGLISH,
            ),
            (
                &[
                    "De rekening is in januari twee keer betaald",
                    "Ik wil weten of het pakket gisteren was verzonden",
                    "Mijn wachtwoord werkt niet meer",
                ],
                MULTILINGUAL,
            ),
            (
                &[
                    "Meine Karte wurde in der Filiale doppelt belastet",
                    "Wie kann ich das Passwort ändern",
                ],
                MULTILINGUAL,
            ),
            (
                &[
                    "mi tarjeta no funciona desde ayer por la tarde",
                    "quiero cambiar la clave de mi cuenta",
                    "me han cobrado dos veces el mismo pedido",
                    "todavía no ha llegado el paquete",
                    "cómo puedo cancelar la suscripción",
                    "necesito una copia de la factura",
                ],
                MULTILINGUAL,
            ),
            (&["我的卡被扣了两次款", "怎么重置密码"], MULTILINGUAL),
            (&["карта не работает", "my card"], MULTILINGUAL),
        ];
        for (texts, expected) in cases {
            assert_eq!(for_texts(texts)[0].name, expected.name, "{}", texts[0]);
        }
    }
}
