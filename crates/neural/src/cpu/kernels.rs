//! Each operation on the CPU.

use quire_numerics::{LANES, Lanes, Matrix, exp, multiply, sigmoid, tanh, vectorized};

use super::memory::{IntegerMatrix, Memory, Workspace};
use super::{recurrence, transformer};
use crate::Activation;
use crate::batch::Shard;
use crate::program::{Lists, Mat, Op, keep_factor};

/// Runs a shard's program, and gives its result.
pub(super) fn run<'a>(
    workspace: &'a mut Workspace,
    weights: &[f32],
    matrices: &[IntegerMatrix],
    shard: &Shard,
) -> &'a [f32] {
    let mut memory = workspace.memory(weights, matrices, &shard.program);
    shard.program.ops.iter().for_each(|op| memory.run(op));
    workspace.result(shard.result)
}

impl Memory<'_> {
    fn factor(&self, matrix: Mat) -> Matrix<'_> {
        let view = Matrix::strided(
            self.read(matrix),
            matrix.rows,
            matrix.columns,
            matrix.stride,
        );
        if matrix.transposed { view.t() } else { view }
    }

    #[inline(always)]
    fn list(&self, lists: Lists, number: usize) -> (&[u32], Option<&[f32]>) {
        let (start, end) = (
            self.given[lists.starts + number] as usize,
            self.given[lists.starts + number + 1] as usize,
        );
        (
            &self.given[lists.items..][start..end],
            lists
                .weights
                .map(|weights| bytemuck::cast_slice(&self.given[weights..][start..end])),
        )
    }

    fn run(&mut self, op: &Op) {
        match *op {
            Op::Multiply { a, b, out } => self.write([out], |memory, [values]| {
                multiply(memory.factor(a), memory.factor(b), values, out.stride)
            }),
            Op::Transpose { from, out } => self.write([out], |memory, [values]| {
                quire_numerics::transpose(memory.factor(from), values)
            }),
            Op::Gather { lists, from, out } => self.write(
                [out],
                #[inline(always)]
                |memory, [values]| memory.gather(lists, from, out, values),
            ),
            Op::Activate {
                values,
                bias,
                activation,
            } => self.write(
                [values],
                #[inline(always)]
                |memory, [all]| {
                    let (all, bias) = (&mut all[..values.rows * values.columns], memory.read(bias));
                    for row in all.chunks_exact_mut(values.columns) {
                        row.iter_mut().zip(bias).for_each(
                            #[inline(always)]
                            |(value, bias)| *value += bias,
                        );
                        match activation {
                            Activation::None => {}
                            Activation::Relu => row.iter_mut().for_each(
                                #[inline(always)]
                                |value| *value = if *value < 0.0 { 0.0 } else { *value },
                            ),
                            Activation::Tanh => row.iter_mut().for_each(
                                #[inline(always)]
                                |value| *value = tanh(*value),
                            ),
                        }
                    }
                },
            ),
            Op::ActivateBack {
                values,
                gradient,
                activation,
            } => self.write(
                [gradient],
                #[inline(always)]
                |memory, [slopes]| {
                    for (slope, &value) in slopes
                        .iter_mut()
                        .zip(&memory.read(values)[..values.rows * values.columns])
                    {
                        *slope *= if activation == Activation::Relu {
                            f32::from(value > 0.0)
                        } else {
                            1.0 - value * value
                        };
                    }
                },
            ),
            Op::SumRows { from, out } => self.write(
                [out],
                #[inline(always)]
                |memory, [sums]| {
                    sums[..from.columns].fill(0.0);
                    for row in memory.read(from).chunks_exact(from.columns).take(from.rows) {
                        sums.iter_mut().zip(row).for_each(
                            #[inline(always)]
                            |(sum, value)| *sum += value,
                        );
                    }
                },
            ),
            Op::Dropout {
                from,
                out,
                rate,
                seed,
                keys,
            } => self.write(
                [out],
                #[inline(always)]
                |memory, [values]| {
                    for row in 0..out.rows {
                        let key = keys.map_or(row as u32, |keys| memory.given[keys + row]);
                        for column in (0..out.columns).step_by(LANES) {
                            let place = row * out.columns + column;
                            let source = from.map_or(
                                Lanes::splat(1.0),
                                #[inline(always)]
                                |from| {
                                    Lanes::load(
                                        &if from == out {
                                            &*values
                                        } else {
                                            memory.read(from)
                                        }[place..],
                                    )
                                },
                            );
                            let mask = Lanes::from_fn(
                                #[inline(always)]
                                |lane| keep_factor(seed, key, (column + lane) as u32, rate),
                            );
                            (source * mask).store(&mut values[place..], out.columns - column);
                        }
                    }
                },
            ),
            Op::MaxPool { lists, from, out } => self.write(
                [out],
                #[inline(always)]
                |memory, [values]| {
                    let source = memory.read(from);
                    for row in 0..out.rows {
                        let members = memory.list(lists, row).0;
                        for column in (0..out.columns).step_by(LANES) {
                            let mut best = Lanes::splat(f32::NEG_INFINITY);
                            for &member in members {
                                best =
                                    Lanes::load(&source[member as usize * from.columns + column..])
                                        .zip(
                                            best,
                                            #[inline(always)]
                                            |a, b| if a > b { a } else { b },
                                        );
                            }
                            best.store(
                                &mut values[row * out.columns + column..],
                                out.columns - column,
                            );
                        }
                    }
                },
            ),
            Op::MaxPoolBack {
                lists,
                from,
                pooled,
                pooled_gradient,
                out,
            } => self.write(
                [out],
                #[inline(always)]
                |memory, [values]| {
                    let (source, maxima, slopes) = (
                        memory.read(from),
                        memory.read(pooled),
                        memory.read(pooled_gradient),
                    );
                    for row in 0..pooled.rows {
                        let members = memory.list(lists, row).0;
                        for column in (0..out.columns).step_by(LANES) {
                            let (best, mut unclaimed) = (
                                Lanes::load(&maxima[row * out.columns + column..]),
                                Lanes::load(&slopes[row * out.columns + column..]),
                            );
                            for &member in members {
                                let place = member as usize * out.columns + column;
                                let claimed = Lanes::load(&source[place..]).zip(
                                    best,
                                    #[inline(always)]
                                    |value, best| if value == best { 1.0 } else { 0.0 },
                                ) * unclaimed;
                                claimed.store(&mut values[place..], out.columns - column);
                                unclaimed = unclaimed - claimed;
                            }
                        }
                    }
                },
            ),
            Op::LookUp {
                tokens,
                matrix,
                out,
            } => transformer::look_up(self, tokens, matrix, out),
            Op::Project(projection) => transformer::project(self, projection),
            Op::Attend {
                starts,
                sequences,
                heads,
                from,
                out,
            } => transformer::attend(self, &self.given[starts..][..=sequences], heads, from, out),
            Op::Normalize {
                values,
                added,
                gain,
                bias,
                epsilon,
            } => transformer::normalize(self, values, [added, gain, bias], epsilon),
            Op::UnitLength { values } => transformer::unit_length(self, values),
            Op::Recur(layer) => recurrence::forward(self, &layer),
            Op::RecurBack {
                layer,
                transposed_weights,
                output_gradient,
                state_gradient,
            } => recurrence::backward(
                self,
                &layer,
                transposed_weights,
                output_gradient,
                state_gradient,
            ),
            Op::Loss {
                logits,
                targets,
                multi_label,
                scale,
                losses,
                gradient,
            } => self.write([losses, gradient], |memory, [losses, slopes]| {
                let rows = memory
                    .read(logits)
                    .chunks(logits.columns)
                    .zip(slopes.chunks_mut(logits.columns))
                    .take(logits.rows);
                for (row, (logits, slopes)) in rows.enumerate() {
                    losses[row] = loss(logits, memory.list(targets, row).0, multi_label, slopes);
                    slopes.iter_mut().for_each(|slope| *slope *= scale);
                }
            }),
        }
    }

    /// Four vectors of columns at a time, so that the sums stay in registers however long a list
    /// is.
    #[inline(always)]
    fn gather(&self, lists: Lists, from: Mat, out: Mat, values: &mut [f32]) {
        let (source, width) = (self.read(from), out.columns);
        for row in 0..out.rows {
            let (members, weights) = self.list(lists, row);
            // A look-up is a copy, and is also the one gather that reads the weights, which have no
            // slack.
            if let ([only], None) = (members, weights) {
                values[row * width..][..width]
                    .copy_from_slice(&source[*only as usize * width..][..width]);
                continue;
            }
            for start in (0..width).step_by(4 * LANES) {
                let mut sums = [Lanes::ZERO; 4];
                for (place, &member) in members.iter().enumerate() {
                    let (weight, terms) = (
                        Lanes::splat(weights.map_or(1.0, |weights| weights[place])),
                        &source[member as usize * width + start..],
                    );
                    for (part, sum) in sums
                        .iter_mut()
                        .enumerate()
                        .filter(|(part, _)| start + part * LANES < width)
                    {
                        *sum = Lanes::load(&terms[part * LANES..]).mul_add(weight, *sum);
                    }
                }
                for (column, sum) in (start..width).step_by(LANES).zip(sums) {
                    sum.store(&mut values[row * width + column..], width - column);
                }
            }
        }
    }
}

/// One row's cross-entropy. Leaves its gradient, the probabilities less the targets, in `slopes`.
pub fn loss(logits: &[f32], classes: &[u32], multi_label: bool, slopes: &mut [f32]) -> f32 {
    let partition = vectorized(
        #[inline(always)]
        || {
            if multi_label {
                slopes.iter_mut().zip(logits).for_each(|(slope, &logit)| {
                    *slope = logit.max(0.0) + quire_numerics::ln(1.0 + exp(-logit.abs()))
                });
                let total = slopes.iter().sum::<f32>();
                slopes
                    .iter_mut()
                    .zip(logits)
                    .for_each(|(slope, &logit)| *slope = sigmoid(logit));
                return total;
            }
            let best = logits.iter().copied().fold(f32::MIN, f32::max);
            // Clamped well above the subnormal numbers.
            slopes
                .iter_mut()
                .zip(logits)
                .for_each(|(slope, &logit)| *slope = exp((logit - best).clamp(-30.0, 0.0)));
            let total: f32 = slopes.iter().sum();
            slopes.iter_mut().for_each(|slope| *slope /= total);
            best + total.ln()
        },
    );
    classes
        .iter()
        .for_each(|&class| slopes[class as usize] -= 1.0);
    partition
        - classes
            .iter()
            .map(|&class| logits[class as usize])
            .sum::<f32>()
}
