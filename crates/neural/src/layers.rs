//! Each layer's forward operations, and the backward ones that undo them. Every gradient is derived
//! here.

use rand::{RngCore, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::packing::{Packing, Touched};
use crate::program::{Buffer, Mat, Op, Program, Recurrence, RowLists};
use crate::{Activation, Architecture, Cell, Example, Input, Layer, Parameter};

pub(crate) struct Targets<'a> {
    pub classes: Vec<&'a [u32]>,
    /// One over the rows of the whole batch.
    pub scale: f32,
}

/// What flows between layers.
#[derive(Clone, Copy)]
struct Value {
    data: Mat,
    /// Where the next layer leaves the gradient, if anything before it needs one.
    gradient: Option<Mat>,
}

struct Writer {
    program: Program,
    /// In the order of the layers; it runs in reverse.
    backward: Vec<Op>,
    learning: bool,
    dropout_seeds: Option<Xoshiro256PlusPlus>,
    value: Value,
    /// While tokens have not been looked up, `value` has a row for each distinct token, and this
    /// says which each real row is. So a product with the embedding is taken once a token, not
    /// once a use.
    pending: Option<Vec<u32>>,
    packing: Option<Packing>,
    /// Of the last recurrent layer.
    directions: usize,
}

/// The program for `examples`, longest first, and the matrix of its logits or losses.
pub(crate) fn write(
    architecture: &Architecture,
    examples: &[Example],
    touched: &Touched,
    truth: Option<Targets>,
    seed: Option<u64>,
) -> (Program, Mat) {
    let mut writer = Writer::reading(architecture, examples, touched, truth.is_some(), seed);
    for (layer, parameters) in architecture.layers.iter().zip(architecture.parameters()) {
        match *layer {
            Layer::Dense { activation, .. } => {
                writer.multiply(parameters[0]);
                writer.activate(parameters[1], activation);
            }
            Layer::Bias { activation } => writer.activate(parameters[0], activation),
            Layer::Dropout { rate } => writer.dropout(rate, false),
            Layer::SpatialDropout { rate } => writer.dropout(rate, true),
            Layer::Convolution {
                width, activation, ..
            } => {
                writer.convolve(parameters[0], width);
                writer.activate(parameters[1], activation);
            }
            Layer::MaxPool { width } => writer.max_pool(Some(width as u32)),
            Layer::GlobalMaxPool => writer.max_pool(None),
            Layer::Recurrent {
                cell,
                units,
                dropout,
                ..
            } => writer.recur(cell, units, dropout, &parameters),
            Layer::FinalState => writer.final_state(),
        }
    }
    let Writer {
        mut program,
        backward,
        value,
        ..
    } = writer;
    let Some((truth, gradient)) = truth.zip(value.gradient) else {
        return (program, value.data);
    };
    let targets = program.lists(&RowLists::new(
        truth.classes.iter().map(|classes| classes.iter().copied()),
    ));
    let losses = program.matrix(examples.len(), 1);
    program.ops.push(Op::Loss {
        logits: value.data,
        targets,
        multi_label: architecture.multi_label,
        scale: truth.scale,
        losses,
        gradient,
    });
    program.ops.extend(backward.into_iter().rev());
    (program, losses)
}

fn weights(parameter: Parameter) -> Mat {
    Mat::of(Buffer::Weights, parameter)
}

fn gradient_of(parameter: Parameter) -> Mat {
    Mat::of(Buffer::Gradient, parameter)
}

impl Writer {
    fn reading(
        architecture: &Architecture,
        examples: &[Example],
        touched: &Touched,
        learning: bool,
        seed: Option<u64>,
    ) -> Self {
        let (mut program, table) = (Program::default(), architecture.table());
        let value = if let Input::Dense { width } = architecture.input {
            let values = examples
                .iter()
                .flat_map(|example| example.values)
                .chain(&[0.0; quire_numerics::LANES]);
            let values: Vec<u32> = values.map(|value| value.to_bits()).collect();
            Value {
                data: Mat::of(
                    Buffer::Given,
                    Parameter {
                        offset: program.give(&values),
                        rows: examples.len(),
                        columns: width,
                    },
                ),
                gradient: None,
            }
        } else {
            let (lists, data) = (
                program.lists(&RowLists::new(touched.rows.iter().map(|&row| [row]))),
                program.matrix(touched.rows.len(), table.columns),
            );
            program.ops.push(Op::Gather {
                lists,
                from: weights(table),
                out: data,
            });
            Value {
                data,
                gradient: (learning && architecture.trains_table()).then(|| {
                    gradient_of(Parameter {
                        rows: data.rows,
                        ..table
                    })
                }),
            }
        };
        let dropout_seeds = seed.map(Xoshiro256PlusPlus::seed_from_u64);
        let mut writer = Self {
            program,
            backward: Vec::new(),
            learning,
            dropout_seeds,
            value,
            pending: None,
            packing: None,
            directions: 1,
        };
        match architecture.input {
            Input::Dense { .. } => {}
            Input::Sparse { .. } => {
                let mut lists = RowLists::new(
                    examples
                        .iter()
                        .map(|example| example.indices.iter().map(|&index| touched.place(index))),
                );
                lists.weights = examples
                    .iter()
                    .flat_map(|example| &example.values[..example.indices.len()])
                    .copied()
                    .collect();
                writer.gather(&lists, table.columns);
            }
            Input::Tokens { .. } => {
                let packing = Packing::new(
                    examples
                        .iter()
                        .map(|example| example.indices.len() as u32)
                        .collect(),
                );
                writer.pending = Some(
                    packing
                        .rows()
                        .map(|(sequence, step)| {
                            touched.place(examples[sequence].indices[step as usize])
                        })
                        .collect(),
                );
                writer.packing = Some(packing);
            }
        }
        writer
    }

    /// Starts a new value, and returns the one that it is made from.
    fn advance(&mut self, rows: usize, columns: usize, needs_gradient: bool) -> (Value, Value) {
        let next = Value {
            data: self.program.matrix(rows, columns),
            gradient: needs_gradient.then(|| self.program.matrix(rows, columns)),
        };
        (std::mem::replace(&mut self.value, next), next)
    }

    /// Sums rows of the value, read as rows of `columns`.
    fn gather(&mut self, lists: &RowLists, columns: usize) {
        let (from, to) = self.advance(lists.len(), columns, self.value.gradient.is_some());
        let (forward, source) = (self.program.lists(lists), from.data.with_columns(columns));
        self.program.ops.push(Op::Gather {
            lists: forward,
            from: source,
            out: to.data,
        });
        if let Some((out, from)) = from.gradient.zip(to.gradient) {
            let lists = self.program.lists(&lists.inverted(source.rows));
            self.backward.push(Op::Gather {
                lists,
                from,
                out: out.with_columns(columns),
            });
        }
    }

    fn look_up(&mut self) {
        if let Some(tokens) = self.pending.take() {
            self.gather(
                &RowLists::new(tokens.into_iter().map(|token| [token])),
                self.value.data.columns,
            );
        }
    }

    /// y = x W, so dW = xᵀ dy and dx = dy Wᵀ.
    fn multiply(&mut self, parameter: Parameter) {
        if self
            .pending
            .as_ref()
            .is_some_and(|tokens| 10 * self.value.data.rows > 8 * tokens.len())
        {
            self.look_up();
        }
        let (x, y) = self.advance(self.value.data.rows, parameter.columns, self.learning);
        self.program.ops.push(Op::Multiply {
            a: x.data,
            b: weights(parameter),
            out: y.data,
        });
        if let Some(dy) = y.gradient {
            self.backward.push(Op::Multiply {
                a: x.data.t(),
                b: dy,
                out: gradient_of(parameter),
            });
            self.backward.extend(x.gradient.map(|dx| Op::Multiply {
                a: dy,
                b: weights(parameter).t(),
                out: dx,
            }));
        }
    }

    fn activate(&mut self, bias: Parameter, activation: Activation) {
        self.look_up();
        let values = self.value.data;
        self.program.ops.push(Op::Activate {
            values,
            bias: weights(bias),
            activation,
        });
        if let Some(gradient) = self.value.gradient {
            self.backward.push(Op::SumRows {
                from: gradient,
                out: gradient_of(bias),
            });
            self.backward.extend(
                (activation != Activation::None).then_some(Op::ActivateBack {
                    values,
                    gradient,
                    activation,
                }),
            );
        }
    }

    fn dropout_seed(&mut self, rate: f32) -> Option<u32> {
        self.dropout_seeds
            .as_mut()
            .filter(|_| rate > 0.0)
            .map(RngCore::next_u32)
    }

    fn dropout(&mut self, rate: f32, by_sequence: bool) {
        let Some(seed) = self.dropout_seed(rate) else {
            return;
        };
        self.look_up();
        let sequences = self
            .packing
            .as_ref()
            .filter(|_| by_sequence)
            .map(|packing| {
                packing
                    .rows()
                    .map(|(sequence, _)| sequence as u32)
                    .collect::<Vec<_>>()
            });
        let keys = sequences.map(|keys| self.program.give(&keys));
        // The layer before may need its own output again, but the gradient can be masked where it
        // lies.
        let (from, out) = (
            self.value.data,
            self.program
                .matrix(self.value.data.rows, self.value.data.columns),
        );
        self.program.ops.push(Op::Dropout {
            from: Some(from),
            out,
            rate,
            seed,
            keys,
        });
        self.backward
            .extend(self.value.gradient.map(|out| Op::Dropout {
                from: Some(out),
                out,
                rate,
                seed,
                keys,
            }));
        self.value.data = out;
    }

    /// One product gives every row's contribution through every tap, and each step then sums its
    /// own.
    fn convolve(&mut self, parameter: Parameter, width: usize) {
        self.multiply(parameter);
        let (tokens, packing) = (
            self.pending.take(),
            self.packing
                .as_ref()
                .expect("a convolution follows a sequence"),
        );
        let source = |row: u32| tokens.as_ref().map_or(row, |tokens| tokens[row as usize]);
        let taps = |(sequence, step): (usize, u32)| {
            (0..(packing.lengths[sequence] - step).min(width as u32))
                .map(move |tap| source(packing.row(sequence, step + tap)) * width as u32 + tap)
        };
        self.gather(
            &RowLists::new(packing.rows().map(taps)),
            parameter.columns / width,
        );
    }

    /// Over windows of `width` steps, or over each whole sequence.
    fn max_pool(&mut self, width: Option<u32>) {
        self.look_up();
        let packing = self.packing.take().expect("pooling follows a sequence");
        let window = width.unwrap_or(packing.lengths[0]);
        let pooled = Packing::new(
            packing
                .lengths
                .iter()
                .map(|length| length.div_ceil(window))
                .collect(),
        );
        let steps = |(sequence, step): (usize, u32)| {
            let packing = &packing;
            (step * window..packing.lengths[sequence].min((step + 1) * window))
                .map(move |step| packing.row(sequence, step))
        };
        let windows = RowLists::new(pooled.rows().map(steps));
        let lists = self.program.lists(&windows);
        let (from, to) = self.advance(
            windows.len(),
            self.value.data.columns,
            self.value.gradient.is_some(),
        );
        self.program.ops.push(Op::MaxPool {
            lists,
            from: from.data,
            out: to.data,
        });
        let back = |(out, pooled_gradient)| Op::MaxPoolBack {
            lists,
            from: from.data,
            pooled: to.data,
            pooled_gradient,
            out,
        };
        self.backward
            .extend(from.gradient.zip(to.gradient).map(back));
        self.packing = width.map(|_| pooled);
    }

    /// The inputs of all steps are multiplied at once, and so are the sums behind the weights'
    /// gradient. Only the carried state's product is taken step by step.
    fn recur(&mut self, cell: Cell, units: usize, dropout: f32, parameters: &[Parameter]) {
        self.multiply(parameters[0]);
        self.look_up();
        let (gates, directions) = (self.value.data, parameters[2].rows / units);
        let (rows, width, mask_seed) = (gates.rows, directions * units, self.dropout_seed(dropout));
        // The backward pass turns the gates into their gradient where they lie.
        let products = self.value.gradient.map(|gradient| gradient.buffer);
        for op in self.backward.iter_mut().rev().take(2) {
            match op {
                Op::Multiply { a: factor, .. }
                | Op::Multiply { b: factor, .. }
                | Op::Gather { from: factor, .. }
                    if Some(factor.buffer) == products =>
                {
                    factor.buffer = gates.buffer
                }
                _ => {}
            }
        }
        if let Some(Buffer::Work(unused)) = products {
            self.program.work[unused] = 0;
        }
        let (_, output) = self.advance(rows, width, self.learning);
        let (program, packing) = (
            &mut self.program,
            self.packing
                .as_ref()
                .expect("a recurrent layer follows a sequence"),
        );
        let mask = mask_seed.map(|seed| {
            let out = program.matrix(packing.lengths.len(), width);
            program.ops.push(Op::Dropout {
                from: None,
                out,
                rate: dropout,
                seed,
                keys: None,
            });
            out
        });
        let layer = Recurrence {
            cell,
            units,
            directions,
            starts: program.give(&packing.starts),
            steps: packing.starts.len() - 1,
            sequences: packing.lengths.len(),
            gates,
            bias: weights(parameters[1]),
            weights: weights(parameters[2]),
            state_bias: parameters.get(3).copied().map(weights),
            mask,
            cells: program.matrix(rows, width),
            previous: program.matrix(rows, width),
            output: output.data,
        };
        program.ops.push(Op::Recur(layer));
        self.directions = directions;
        let Some(output_gradient) = output.gradient else {
            return;
        };

        let state_gradient = if cell == Cell::Gru {
            program.matrix(rows, gates.columns)
        } else {
            gates
        };
        let transposed_weights = program.matrix(gates.columns, units);
        self.backward.push(Op::SumRows {
            from: gates,
            out: gradient_of(parameters[1]),
        });
        self.backward
            .extend(parameters.get(3).map(|&bias| Op::SumRows {
                from: state_gradient,
                out: gradient_of(bias),
            }));
        for direction in 0..directions {
            // The forward direction's first step was given no state, and adds nothing.
            let skipped = if direction == 0 {
                layer.sequences.min(rows - 1)
            } else {
                0
            };
            let [a, b] = [layer.previous, state_gradient]
                .map(|all| all.column_band(direction, directions).below(skipped));
            let a = a.t();
            self.backward.push(Op::Multiply {
                a,
                b,
                out: gradient_of(parameters[2]).row_band(direction, directions),
            });
        }
        self.backward.push(Op::RecurBack {
            layer,
            transposed_weights,
            output_gradient,
            state_gradient,
        });
        let transpose = |direction| Op::Transpose {
            from: layer.weights.row_band(direction, directions),
            out: transposed_weights.row_band(direction, directions),
        };
        self.backward.extend((0..directions).map(transpose));
    }

    /// The forward direction ends at a sequence's last step, and the backward one at its first.
    fn final_state(&mut self) {
        let (packing, directions) = (
            self.packing
                .take()
                .expect("a final state follows a sequence"),
            self.directions as u32,
        );
        let ends = |(sequence, &length): (usize, &u32)| {
            [
                packing.row(sequence, length - 1) * directions,
                packing.row(sequence, 0) * directions + 1,
            ]
        };
        let lists = RowLists::new(
            packing
                .lengths
                .iter()
                .enumerate()
                .map(ends)
                .flat_map(|ends| ends.into_iter().take(directions as usize))
                .map(|row| [row]),
        );
        let width = self.value.data.columns;
        self.gather(&lists, width / self.directions);
        self.value = Value {
            data: self.value.data.with_columns(width),
            gradient: self
                .value
                .gradient
                .map(|gradient| gradient.with_columns(width)),
        };
    }
}
