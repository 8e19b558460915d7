//! A transformer's weights, and the program that it writes for a batch.

use quire_core::Tensor;
use serde::{Deserialize, Serialize};

use crate::batch::Shard;
use crate::program::{Buffer, Mat, Op, Program, Projection, RowLists};
use crate::quantized::Quantized;
use crate::{Activation, Parameter};

/// What stands for a whole sequence.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenPooling {
    Mean,
    /// The first token, which BERT calls CLS.
    First,
}

/// An encoder of the BERT family, with its large matrices as 8-bit integers.
#[derive(Clone, Serialize, Deserialize)]
pub struct Transformer {
    pub(super) heads: usize,
    pub(super) epsilon: f32,
    /// Every [`Parameter`] lies here.
    pub(super) floats: Tensor<f32>,
    /// The tokens' vectors, and then the matrix of each [`Linear`].
    pub(super) matrices: Vec<Quantized>,
    pub(super) positions: Parameter,
    pub(super) first_norm: Norm,
    pub(super) blocks: Vec<Block>,
    pub(super) pooling: TokenPooling,
    pub(super) finish: Vec<Finish>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Norm {
    pub gain: Parameter,
    pub bias: Parameter,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Linear {
    pub matrix: usize,
    pub smoothing: Parameter,
    pub bias: Parameter,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Block {
    /// To queries, keys and values, side by side.
    pub attention_in: Linear,
    pub attention_out: Linear,
    pub attention_norm: Norm,
    pub expand: Linear,
    pub contract: Linear,
    pub norm: Norm,
}

/// A step after pooling.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Finish {
    Dense {
        weights: Parameter,
        bias: Parameter,
        activation: Activation,
    },
    UnitLength,
}

fn weights(parameter: Parameter) -> Mat {
    Mat::of(Buffer::Weights, parameter)
}

impl Transformer {
    /// How many token ids it knows.
    pub fn vocabulary(&self) -> usize {
        self.matrices[0].scales().len()
    }

    /// The most tokens in a sequence.
    pub fn longest(&self) -> usize {
        self.positions.rows
    }

    /// The length of a sequence's vector.
    pub fn width(&self) -> usize {
        let of_dense = |step: &Finish| match step {
            Finish::Dense { bias, .. } => Some(bias.columns),
            Finish::UnitLength => None,
        };
        let last = self.finish.iter().rev().find_map(of_dense);
        last.unwrap_or(self.positions.columns)
    }

    /// About how many multiplications a token costs.
    pub fn products_per_token(&self) -> usize {
        let sizes = self.matrices[1..].iter().map(|each| each.integers().len());
        sizes.sum()
    }

    /// Ends with a dense layer, whose `weights` have a row for each output.
    pub fn add_dense(&mut self, weights: &[f32], bias: &[f32], activation: Activation) {
        let (rows, columns, offset) = (self.width(), bias.len(), self.floats.len());
        let mut turned = vec![0.0; weights.len()];
        quire_numerics::transpose(
            quire_numerics::Matrix::new(weights, columns, rows),
            &mut turned,
        );
        self.floats = [&self.floats[..], &turned, bias].concat().into();
        self.finish.push(Finish::Dense {
            weights: Parameter {
                offset,
                rows,
                columns,
            },
            bias: Parameter {
                offset: offset + turned.len(),
                rows: 1,
                columns,
            },
            activation,
        });
    }

    /// Ends by scaling each vector to length 1.
    pub fn add_unit_length(&mut self) {
        self.finish.push(Finish::UnitLength);
    }

    /// The sequences lie end to end, with no padding. None may be empty. Every block uses the same
    /// four buffers, which so stay in the cache.
    pub(super) fn write(&self, sequences: &[&[u32]]) -> Shard {
        let mut program = Program::default();
        let places = RowLists::new(sequences.iter().map(|tokens| 0..tokens.len() as u32));
        let (rows, width) = (places.items.len(), self.positions.columns);
        let hidden = self
            .blocks
            .first()
            .map_or(0, |block| block.expand.bias.columns);
        let [states, added, mixed, wide] = [width, width, width, hidden.max(3 * width)]
            .map(|columns| program.matrix(rows, columns));
        let [attended, expanded] = [3 * width, hidden].map(|columns| Mat {
            columns,
            stride: columns,
            ..wide
        });
        let (tokens, starts) = (
            program.give(&sequences.concat()),
            program.give(&places.starts),
        );
        let positions = program.lists(&RowLists::new(places.items.iter().map(|&place| [place])));
        let project = |from, linear: Linear, gelu, out| {
            Op::Project(Projection {
                from,
                matrix: linear.matrix,
                smoothing: weights(linear.smoothing),
                bias: weights(linear.bias),
                gelu,
                out,
            })
        };
        let normalize = |norm: Norm| Op::Normalize {
            values: states,
            added,
            gain: weights(norm.gain),
            bias: weights(norm.bias),
            epsilon: self.epsilon,
        };
        program.ops.extend([
            Op::LookUp {
                tokens,
                matrix: 0,
                out: states,
            },
            Op::Gather {
                lists: positions,
                from: weights(self.positions),
                out: added,
            },
            normalize(self.first_norm),
        ]);
        for block in &self.blocks {
            program.ops.extend([
                project(states, block.attention_in, false, attended),
                Op::Attend {
                    starts,
                    sequences: sequences.len(),
                    heads: self.heads,
                    from: attended,
                    out: mixed,
                },
                project(mixed, block.attention_out, false, added),
                normalize(block.attention_norm),
                project(states, block.expand, true, expanded),
                project(expanded, block.contract, false, added),
                normalize(block.norm),
            ]);
        }
        let result = self.pool(&mut program, &places.starts, states);
        Shard {
            program,
            result,
            members: Vec::from_iter(0..sequences.len()),
        }
    }

    fn pool(&self, program: &mut Program, starts: &[u32], states: Mat) -> Mat {
        let pooled = starts.windows(2).map(|ends| match self.pooling {
            TokenPooling::Mean => ends[0]..ends[1],
            TokenPooling::First => ends[0]..ends[0] + 1,
        });
        let mut members = RowLists::new(pooled.clone());
        let shares =
            pooled.flat_map(|rows| std::iter::repeat_n(1.0 / rows.len() as f32, rows.len()));
        members.weights = shares.collect();
        let (lists, mut values) = (
            program.lists(&members),
            program.matrix(members.len(), states.columns),
        );
        program.ops.push(Op::Gather {
            lists,
            from: states,
            out: values,
        });
        for step in &self.finish {
            match *step {
                Finish::Dense {
                    weights: matrix,
                    bias,
                    activation,
                } => {
                    let out = program.matrix(values.rows, bias.columns);
                    program.ops.extend([
                        Op::Multiply {
                            a: values,
                            b: weights(matrix),
                            out,
                        },
                        Op::Activate {
                            values: out,
                            bias: weights(bias),
                            activation,
                        },
                    ]);
                    values = out;
                }
                Finish::UnitLength => program.ops.push(Op::UnitLength { values }),
            }
        }
        values
    }
}
