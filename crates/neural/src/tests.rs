//! Every layer against finite differences.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Activation::{self, Relu, Tanh};
use crate::Layer::*;
use crate::*;

const CLASSES: usize = 3;
const OUTPUT: Layer = Dense {
    units: CLASSES,
    activation: Activation::None,
};

/// Between them they hold every layer, in both losses. `units` is the width of the recurrent ones.
fn architectures(units: usize) -> Vec<Architecture> {
    let recurrent = |cell, bidirectional| Recurrent {
        cell,
        units,
        bidirectional,
        dropout: 0.2,
    };
    let tokens = |vocabulary, frozen| Input::Tokens {
        vocabulary,
        dimensions: 5,
        frozen,
    };
    let convolution = |activation| Convolution {
        filters: 18,
        width: 3,
        activation,
    };
    let hidden = |activation| Dense {
        units: 17,
        activation,
    };
    [
        (
            Input::Dense { width: 7 },
            vec![
                Dropout { rate: 0.2 },
                hidden(Tanh),
                hidden(Relu),
                Dropout { rate: 0.3 },
                OUTPUT,
            ],
            false,
        ),
        (
            Input::Sparse {
                width: 40,
                units: 70,
            },
            vec![Bias { activation: Tanh }, OUTPUT],
            true,
        ),
        (
            Input::Sparse {
                width: 40,
                units: CLASSES,
            },
            vec![Bias {
                activation: Activation::None,
            }],
            false,
        ),
        (
            tokens(6, false),
            vec![
                recurrent(Cell::Lstm, false),
                recurrent(Cell::Lstm, true),
                FinalState,
                OUTPUT,
            ],
            false,
        ),
        (
            tokens(400, false),
            vec![
                SpatialDropout { rate: 0.3 },
                recurrent(Cell::Lstm, true),
                GlobalMaxPool,
                OUTPUT,
            ],
            true,
        ),
        (
            tokens(6, false),
            vec![
                convolution(Tanh),
                MaxPool { width: 2 },
                recurrent(Cell::Gru, true),
                GlobalMaxPool,
                OUTPUT,
            ],
            false,
        ),
        (
            tokens(400, true),
            vec![
                convolution(Relu),
                recurrent(Cell::Gru, false),
                recurrent(Cell::Gru, false),
                FinalState,
                OUTPUT,
            ],
            false,
        ),
    ]
    .into_iter()
    .map(|(input, layers, multi_label)| Architecture {
        input,
        layers,
        multi_label,
    })
    .collect()
}

struct Case {
    architecture: Architecture,
    weights: Vec<f32>,
    rows: Vec<(Vec<u32>, Vec<f32>, Vec<u32>)>,
}

impl Case {
    fn new(architecture: Architecture, rows: usize, longest: usize) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
        let weights = architecture
            .initial_weights(1)
            .iter()
            .map(|weight| weight + 0.1 * (random.random::<f32>() - 0.5))
            .collect();
        let row = |number: usize| {
            let indices: Vec<u32> = match architecture.input {
                Input::Dense { .. } => Vec::new(),
                Input::Sparse { width, .. } => (0..width as u32)
                    .filter(|_| random.random_bool(0.2))
                    .collect(),
                Input::Tokens { vocabulary, .. } => (0..number * 7 % longest)
                    .map(|_| random.random_range(0..vocabulary as u32))
                    .collect(),
            };
            let values = (0..if let Input::Dense { width } = architecture.input {
                width
            } else {
                indices.len()
            })
                .map(|_| random.random::<f32>() - 0.5);
            let classes = (0..CLASSES as u32).filter(|&class| {
                if architecture.multi_label {
                    (number >> class) % 2 == 1
                } else {
                    number % CLASSES == class as usize
                }
            });
            (indices, values.collect(), classes.collect())
        };
        Self {
            rows: (0..rows).map(row).collect(),
            weights,
            architecture,
        }
    }

    fn examples(&self) -> Examples<'_> {
        let (inputs, classes) = self
            .rows
            .iter()
            .map(|(indices, values, classes)| (Example { indices, values }, classes.as_slice()))
            .unzip();
        Examples { inputs, classes }
    }

    fn gradient(&self, weights: &[f32], seed: Option<u64>) -> (f64, Vec<f32>) {
        let Examples { inputs, classes } = self.examples();
        gradient(&self.architecture, weights, &inputs, &classes, seed)
    }

    fn logits(&self, examples: &[Example]) -> Vec<f32> {
        Predictor::new(&self.architecture, self.weights.clone().into()).logits(examples)
    }
}

/// The length of the difference, against that of `expected`.
fn distance(found: &[f32], expected: &[f32]) -> f32 {
    let length = |values: &mut dyn Iterator<Item = f32>| {
        values.map(|value| value * value).sum::<f32>().sqrt()
    };
    length(&mut found.iter().zip(expected).map(|(a, b)| a - b))
        / length(&mut expected.iter().copied())
}

/// Along each parameter's own gradient, the loss must change by that gradient's length.
#[test]
fn gradients_match_finite_differences() {
    const STEP: f32 = 3e-3;
    for (case, seed) in architectures(19)
        .into_iter()
        .map(|architecture| Case::new(architecture, 9, 12))
        .flat_map(|case| {
            let case = std::rc::Rc::new(case);
            [(case.clone(), None), (case, Some(5))]
        })
    {
        let (_, slopes) = case.gradient(&case.weights, seed);
        let table = Some(case.architecture.table()).filter(|_| case.architecture.trains_table());
        for parameter in case
            .architecture
            .parameters()
            .into_iter()
            .flatten()
            .chain(table)
        {
            let length = slopes[parameter.span()]
                .iter()
                .map(|slope| slope * slope)
                .sum::<f32>()
                .sqrt();
            let loss_at = |distance: f32| {
                let mut weights = case.weights.clone();
                parameter
                    .span()
                    .for_each(|place| weights[place] += distance * slopes[place] / length);
                case.gradient(&weights, seed).0
            };
            let measured = ((loss_at(STEP) - loss_at(-STEP)) / f64::from(2.0 * STEP)) as f32;
            assert!(
                (measured - length).abs() < 0.03 * length + 3e-5,
                "{:?} {parameter:?}: {measured} against {length}",
                case.architecture
            );
        }
    }
}

#[test]
fn a_row_s_logits_do_not_depend_on_its_batch() {
    for case in architectures(19)
        .into_iter()
        .map(|architecture| Case::new(architecture, 30, 12))
    {
        let inputs = case.examples().inputs;
        let alone: Vec<f32> = inputs
            .iter()
            .flat_map(|&example| case.logits(&[example]))
            .collect();
        assert!(
            distance(&alone, &case.logits(&inputs)) < 1e-5,
            "{:?}",
            case.architecture
        );
    }
}

/// Many sequences that start at once in the backward direction, odd widths, and batches of one.
#[test]
fn any_shape_of_batch_runs() {
    for architecture in [1, 16, 33].into_iter().flat_map(architectures) {
        for (rows, longest) in [(1, 1), (1, 9), (2, 8), (60, 1), (60, 2), (60, 3), (300, 4)] {
            let mut case = Case::new(architecture.clone(), rows, longest);
            if matches!(architecture.input, Input::Tokens { .. }) {
                case.rows[0].0.extend([1; 3]);
            }
            let (loss, slopes) = case.gradient(&case.weights, Some(1));
            assert!(
                loss > 0.0 && slopes.iter().all(|slope| slope.is_finite()),
                "{architecture:?}"
            );
            assert!(
                case.logits(&case.examples().inputs)
                    .iter()
                    .all(|logit| logit.is_finite())
            );
        }
    }
}
