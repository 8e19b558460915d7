//! Rows that repeat one another.
//!
//! A network that meets a row twenty times an epoch learns it by heart, and little about its class.
//! So it meets each once, and what the repeats say of how common a class is goes into the output
//! bias afterwards (logit adjustment, Menon et al. 2021).

use std::hash::{BuildHasher, Hash};

use quire_neural::Examples;

/// The rows without their repeats. Equal inputs with different labels all stay, since there the
/// counts are the evidence.
pub(super) fn once_each<'a>(all: &Examples<'a>) -> Examples<'a> {
    let key = |row: usize| {
        hash((
            all.inputs[row].indices,
            bytemuck::cast_slice::<f32, u32>(all.inputs[row].values),
        ))
    };
    let keys: Vec<u64> = (0..all.inputs.len()).map(key).collect();
    // For each input: its first row, and whether every row of it has the same labels.
    let mut groups = foldhash::HashMap::default();
    for (row, &key) in keys.iter().enumerate() {
        let (first, agrees) = groups.entry(key).or_insert((row, true));
        *agrees &= all.classes[*first] == all.classes[row];
    }
    let kept = (0..keys.len())
        .filter(|&row| matches!(groups[&keys[row]], (first, agrees) if first == row || !agrees));
    let (inputs, classes) = kept.map(|row| (all.inputs[row], all.classes[row])).unzip();
    Examples { inputs, classes }
}

fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// Each class's log odds before any text is read.
pub(super) fn base_rates(examples: &Examples, classes: usize, multi_label: bool) -> Vec<f32> {
    let (mut counts, rows) = (vec![0.0; classes], examples.classes.len() as f32);
    examples
        .classes
        .iter()
        .copied()
        .flatten()
        .for_each(|&class| counts[class as usize] += 1.0);
    counts
        .into_iter()
        .map(|count: f32| {
            ((count + 1.0)
                / if multi_label {
                    rows - count + 1.0
                } else {
                    rows
                })
            .ln()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use quire_neural::Example;

    use super::*;

    #[test]
    fn only_repeats_that_agree_are_dropped() {
        let rows: [(&[u32], &[u32]); 6] = [
            (&[1], &[0]),
            (&[1], &[0]),
            (&[2], &[0]),
            (&[2], &[0]),
            (&[2], &[1]),
            (&[3], &[1]),
        ];
        let (inputs, classes) = rows
            .into_iter()
            .map(|(indices, classes)| {
                (
                    Example {
                        indices,
                        values: &[],
                    },
                    classes,
                )
            })
            .unzip();
        let kept = once_each(&Examples { inputs, classes });
        assert_eq!(
            kept.inputs
                .iter()
                .map(|input| input.indices[0])
                .collect::<Vec<_>>(),
            [1, 2, 2, 2, 3]
        );
    }
}
