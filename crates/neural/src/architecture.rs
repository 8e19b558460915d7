//! What a network is made of, and where its weights lie.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    None,
    Relu,
    Tanh,
}

/// Gates are in PyTorch's order: input, forget, cell, output; or reset, update, new.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cell {
    Lstm,
    Gru,
}

impl Cell {
    pub(crate) fn gates(self) -> usize {
        if self == Self::Lstm { 4 } else { 3 }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Dense {
        width: usize,
    },
    /// Each row is the weighted sum of its features' rows of the table.
    Sparse {
        width: usize,
        units: usize,
    },
    /// Each token is its row of the table.
    Tokens {
        vocabulary: usize,
        dimensions: usize,
        frozen: bool,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Dense {
        units: usize,
        activation: Activation,
    },
    /// The rest of a dense layer whose product was a sparse input's.
    Bias {
        activation: Activation,
    },
    Dropout {
        rate: f32,
    },
    /// Drops the same channels at every step of a sequence.
    SpatialDropout {
        rate: f32,
    },
    /// Each step sees itself and the next `width - 1`, which are zero past the end.
    Convolution {
        filters: usize,
        width: usize,
        activation: Activation,
    },
    /// The last window may be short.
    MaxPool {
        width: usize,
    },
    /// `dropout` drops the same units of the carried state at every step.
    Recurrent {
        cell: Cell,
        units: usize,
        bidirectional: bool,
        dropout: f32,
    },
    GlobalMaxPool,
    /// The state in which each direction of the recurrent layer before it ends.
    FinalState,
}

/// The last layer gives one logit for each class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Architecture {
    pub input: Input,
    pub layers: Vec<Layer>,
    /// Sigmoid outputs with binary cross-entropy, and not a softmax.
    pub multi_label: bool,
}

/// A row-major matrix within the vector of all weights. Inputs go down, and outputs across.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Parameter {
    pub offset: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Parameter {
    pub fn span(self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.rows * self.columns
    }
}

impl Architecture {
    /// Each layer's parameters. The input's table follows them all, since only its touched rows are
    /// updated.
    pub fn parameters(&self) -> Vec<Vec<Parameter>> {
        let mut offset = 0;
        let mut place = |(rows, columns): (usize, usize)| {
            offset += rows * columns;
            Parameter {
                offset: offset - rows * columns,
                rows,
                columns,
            }
        };
        let mut width = match self.input {
            Input::Dense { width }
            | Input::Sparse { units: width, .. }
            | Input::Tokens {
                dimensions: width, ..
            } => width,
        };
        let shapes = |layer: &Layer| match *layer {
            Layer::Dense { units, .. } => {
                vec![(std::mem::replace(&mut width, units), units), (1, units)]
            }
            Layer::Bias { .. } => vec![(1, width)],
            Layer::Convolution {
                filters,
                width: steps,
                ..
            } => {
                vec![
                    (std::mem::replace(&mut width, filters), steps * filters),
                    (1, filters),
                ]
            }
            Layer::Recurrent {
                cell,
                units,
                bidirectional,
                ..
            } => {
                let (directions, gates) = (1 + usize::from(bidirectional), cell.gates() * units);
                let mut shapes = vec![
                    (
                        std::mem::replace(&mut width, directions * units),
                        directions * gates,
                    ),
                    (1, directions * gates),
                    (directions * units, gates),
                ];
                // A GRU's reset gate scales the carried state's bias, so that one cannot be folded
                // into the other.
                shapes.extend((cell == Cell::Gru).then_some((1, directions * gates)));
                shapes
            }
            _ => Vec::new(),
        };
        self.layers
            .iter()
            .map(shapes)
            .map(|shapes| shapes.into_iter().map(&mut place).collect())
            .collect()
    }

    /// Empty for dense input.
    pub fn table(&self) -> Parameter {
        let offset = self
            .parameters()
            .iter()
            .flatten()
            .last()
            .map_or(0, |last| last.span().end);
        let (rows, columns) = match self.input {
            Input::Dense { .. } => (0, 0),
            Input::Sparse { width, units } => (width, units),
            Input::Tokens {
                vocabulary,
                dimensions,
                ..
            } => (vocabulary, dimensions),
        };
        Parameter {
            offset,
            rows,
            columns,
        }
    }

    pub(crate) fn trains_table(&self) -> bool {
        matches!(
            self.input,
            Input::Sparse { .. } | Input::Tokens { frozen: false, .. }
        )
    }

    /// About how many numbers a pass keeps for one row, or for one step of a sequence.
    pub fn values_per_step(&self) -> usize {
        let of_layer = |layer: &Layer| match *layer {
            Layer::Dense { units, .. } => 2 * units,
            Layer::Convolution { filters, .. } => 3 * filters,
            Layer::Recurrent {
                cell,
                units,
                bidirectional,
                ..
            } => (cell.gates() + 4) * units * (1 + usize::from(bidirectional)),
            _ => 0,
        };
        let input = match self.input {
            Input::Dense { width } => width,
            Input::Sparse { units, .. } => units,
            Input::Tokens { dimensions, .. } => 4 * dimensions,
        };
        input + self.layers.iter().map(of_layer).sum::<usize>()
    }

    /// How many weights there are.
    pub fn size(&self) -> usize {
        self.table().span().end
    }

    /// How many of them, from the first, training may change.
    pub fn trained_size(&self) -> usize {
        if self.trains_table() {
            self.size()
        } else {
            self.table().offset
        }
    }

    /// The bias of the logits.
    pub fn output_bias(&self) -> Parameter {
        *self
            .parameters()
            .iter()
            .flatten()
            .last()
            .expect("a network ends in a layer with a bias")
    }

    /// Glorot's uniform weights, zero biases and output weights, and forget gates that start open.
    pub fn initial_weights(&self, seed: u64) -> Vec<f32> {
        let (mut weights, mut random) = (
            vec![0.0; self.size()],
            Xoshiro256PlusPlus::seed_from_u64(seed),
        );
        let mut fill = |weights: &mut [f32], limit: f32| {
            weights.fill_with(|| (2.0 * random.random::<f32>() - 1.0) * limit)
        };
        for (layer, parameters) in self.layers.iter().zip(self.parameters()) {
            if let [product, _, ..] = parameters[..] {
                fill(
                    &mut weights[product.span()],
                    (6.0 / (product.rows + product.columns) as f32).sqrt(),
                );
            }
            if let Layer::Recurrent { cell, units, .. } = *layer {
                fill(
                    &mut weights[parameters[2].span()],
                    (units as f32).sqrt().recip(),
                );
                weights[parameters[1].span()]
                    .chunks_mut(cell.gates() * units)
                    .for_each(|bias| bias[units..2 * units].fill(f32::from(cell == Cell::Lstm)));
            }
        }
        // Random logits are noise, and the quickest way to be rid of it is to silence every unit
        // before them.
        if let Some([product, _]) = self.parameters().last().map(Vec::as_slice) {
            weights[product.span()].fill(0.0);
        }
        let limit = match self.input {
            // A small alphabet's vectors are seen often enough to be moved from anywhere; a rare
            // word's are not.
            Input::Tokens { vocabulary, .. } if vocabulary < 1000 => 1.5,
            _ if self.layers.len() == 1 => 0.0,
            _ => 0.1,
        };
        fill(&mut weights[self.table().span()], limit);
        weights
    }
}
