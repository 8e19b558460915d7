//! LSTM and GRU layers on the CPU: one product and two passes over the gates for each step.
//!
//! LSTM: c = f c′ + i g and h = o tanh c. GRU: n = tanh(x + r q) and h = n + z (h′ − n), where q is
//! the carried state's product for the new gate. A prime marks the step before.

use quire_numerics::{LANES, Lanes, Matrix, multiply, sigmoid, tanh};

use super::memory::Memory;
use crate::Cell;
use crate::program::{Mat, Recurrence};

/// The rows of one step, and of the step that the direction took before it.
#[derive(Clone, Copy)]
struct Step {
    first: usize,
    rows: usize,
    earlier_first: usize,
    /// How many of the rows, from the first, have a step before.
    carried: usize,
}

fn steps(memory: &Memory, layer: &Recurrence, direction: usize) -> Vec<Step> {
    let mut spans: Vec<_> = memory.given[layer.starts..][..=layer.steps]
        .windows(2)
        .map(|ends| (ends[0] as usize, (ends[1] - ends[0]) as usize))
        .collect();
    if direction == 1 {
        spans.reverse();
    }
    let earlier = [(0, 0)].into_iter().chain(spans.iter().copied());
    spans
        .iter()
        .zip(earlier)
        .map(|(&(first, rows), (earlier_first, earlier_rows))| Step {
            first,
            rows,
            earlier_first,
            carried: rows.min(earlier_rows),
        })
        .collect()
}

/// Lets a closure carry `#[inline(always)]`, which only an argument can.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}

#[inline(always)]
fn load(values: &[f32], place: usize) -> Lanes {
    Lanes::load(&values[place..])
}

/// Zero for a sequence's first step.
#[inline(always)]
fn load_if(carried: bool, values: &[f32], place: usize) -> Lanes {
    if carried {
        load(values, place)
    } else {
        Lanes::ZERO
    }
}

/// A direction's share of a row of parameters, with slack.
fn padded(memory: &Memory, parameter: Mat, direction: usize, span: usize) -> Vec<f32> {
    [
        &memory.read(parameter)[direction * span..][..span],
        &[0.0; LANES],
    ]
    .concat()
}

pub(super) fn forward(memory: &mut Memory, layer: &Recurrence) {
    let (units, span, is_lstm) = (
        layer.units,
        layer.cell.gates() * layer.units,
        layer.cell == Cell::Lstm,
    );
    let (width, gate_width) = (layer.directions * units, layer.directions * span);
    let mut products = std::mem::take(&mut memory.space.scratch);
    products.resize(products.len().max(layer.sequences * span + LANES), 0.0);
    // s σ(s x) − s + 1 is the sigmoid for s = 1 and tanh for s = 2, so one short loop serves every
    // gate but a GRU's new one. Short loops let the processor overlap their long chains of
    // arithmetic.
    let squashed = if is_lstm { span } else { 2 * units };
    let stretches: Vec<f32> = (0..span + LANES)
        .map(|column| if column / units == 2 { 2.0 } else { 1.0 })
        .collect();
    let zeros = vec![0.0; span + LANES];
    memory.write(
        [layer.gates, layer.cells, layer.previous, layer.output],
        #[inline(always)]
        |memory, [gates, cells, previous, output]| {
            let mask = layer.mask.map(|mask| memory.read(mask));
            for direction in 0..layer.directions {
                let weights = Matrix::new(
                    memory.read(layer.weights.row_band(direction, layer.directions)),
                    units,
                    span,
                );
                let mut bias = padded(memory, layer.bias, direction, span);
                let state_bias = layer.state_bias.map_or_else(
                    || zeros.clone(),
                    |bias| padded(memory, bias, direction, span),
                );
                bias[..squashed]
                    .iter_mut()
                    .zip(&state_bias)
                    .for_each(|(bias, more)| *bias += more);
                for Step {
                    first,
                    rows,
                    earlier_first,
                    carried,
                } in steps(memory, layer, direction)
                {
                    let (start, earlier_start) = (
                        first * width + direction * units,
                        earlier_first * width + direction * units,
                    );
                    for row in 0..rows {
                        let given = &mut previous[start + row * width..][..units];
                        if row >= carried {
                            given.fill(0.0);
                            continue;
                        }
                        given.copy_from_slice(&output[earlier_start + row * width..][..units]);
                        if let Some(mask) = mask {
                            given
                                .iter_mut()
                                .zip(&mask[row * width + direction * units..])
                                .for_each(
                                    #[inline(always)]
                                    |(given, factor)| *given *= factor,
                                );
                        }
                    }
                    multiply(
                        Matrix::strided(&previous[start..], carried, units, width),
                        weights,
                        &mut products,
                        span,
                    );
                    let product = |row: usize| {
                        if row < carried {
                            &products[row * span..]
                        } else {
                            &zeros
                        }
                    };
                    for row in 0..rows {
                        let (gates, products) = (
                            &mut gates[(first + row) * gate_width + direction * span..],
                            product(row),
                        );
                        for column in (0..squashed).step_by(LANES) {
                            let (sum, stretch) = (
                                load(gates, column) + load(&bias, column) + load(products, column),
                                load(&stretches, column),
                            );
                            ((sum * stretch).map(sigmoid) * stretch - (stretch - 1.0))
                                .store(&mut gates[column..], squashed - column);
                        }
                    }
                    for row in 0..rows {
                        let (gates, products) = (
                            &mut gates[(first + row) * gate_width + direction * span..],
                            product(row),
                        );
                        for unit in (0..units).step_by(LANES) {
                            let (place, earlier, count) = (
                                start + row * width + unit,
                                earlier_start + row * width + unit,
                                units - unit,
                            );
                            let (cell, state) = if is_lstm {
                                let c = load(gates, units + unit)
                                    * load_if(row < carried, cells, earlier)
                                    + load(gates, unit) * load(gates, 2 * units + unit);
                                (c, load(gates, 3 * units + unit) * c.map(tanh))
                            } else {
                                let (new, z) = (2 * units + unit, load(gates, units + unit));
                                let q = load(products, new) + load(&state_bias, new);
                                let n =
                                    (load(gates, new) + load(&bias, new) + load(gates, unit) * q)
                                        .map(tanh);
                                n.store(&mut gates[new..], count);
                                (q, n + z * (load_if(row < carried, output, earlier) - n))
                            };
                            cell.store(&mut cells[place..], count);
                            state.store(&mut output[place..], count);
                        }
                    }
                }
            }
        },
    );
    memory.space.scratch = products;
}

pub(super) fn backward(
    memory: &mut Memory,
    layer: &Recurrence,
    transposed_weights: Mat,
    output_gradient: Mat,
    state_gradient: Mat,
) {
    let (units, span, one) = (
        layer.units,
        layer.cell.gates() * layer.units,
        Lanes::splat(1.0),
    );
    let (width, gate_width, room) = (
        layer.directions * units,
        layer.directions * span,
        layer.sequences * units + LANES,
    );
    let mut scratch = std::mem::take(&mut memory.space.scratch);
    scratch.resize(scratch.len().max(2 * room), 0.0);
    memory.write(
        [layer.gates, state_gradient],
        #[inline(always)]
        |memory, [gates, state_slopes]| {
            let (cells, output, slopes) = (
                memory.read(layer.cells),
                memory.read(layer.output),
                memory.read(output_gradient),
            );
            let mask = layer.mask.map(|mask| memory.read(mask));
            for direction in 0..layer.directions {
                let weights = Matrix::new(
                    memory.read(transposed_weights.row_band(direction, layer.directions)),
                    span,
                    units,
                );
                // What the later step sends back: through the weights, and directly (dc, or a GRU's
                // z dh).
                scratch[..2 * room].fill(0.0);
                let (through, direct) = scratch.split_at_mut(room);
                for Step {
                    first,
                    rows,
                    earlier_first,
                    carried,
                } in steps(memory, layer, direction).into_iter().rev()
                {
                    for row in 0..rows {
                        for unit in (0..units).step_by(LANES) {
                            let (column, count, own) =
                                (direction * units + unit, units - unit, row * units + unit);
                            let (place, earlier, gate_place) = (
                                (first + row) * width + column,
                                (earlier_first + row) * width + column,
                                (first + row) * gate_width + direction * span + unit,
                            );
                            let back = if let Some(mask) = mask {
                                load(through, own) * load(mask, row * width + column)
                            } else {
                                load(through, own)
                            };
                            let gate = inlined(
                                #[inline(always)]
                                |gate: usize| load(gates, gate_place + gate * units),
                            );
                            let (values, sent) = if layer.cell == Cell::Lstm {
                                let (i, f, g, o) = (gate(0), gate(1), gate(2), gate(3));
                                let (dh, squashed) = (
                                    (load(slopes, place) + back).map(flushed),
                                    load(cells, place).map(tanh),
                                );
                                let dc = (load(direct, own) + dh * o * (one - squashed * squashed))
                                    .map(flushed);
                                let df =
                                    dc * load_if(row < carried, cells, earlier) * f * (one - f);
                                (
                                    [
                                        dc * g * i * (one - i),
                                        df,
                                        dc * i * (one - g * g),
                                        dh * squashed * o * (one - o),
                                    ],
                                    dc * f,
                                )
                            } else {
                                let (r, z, n) = (gate(0), gate(1), gate(2));
                                let dh =
                                    (load(slopes, place) + back + load(direct, own)).map(flushed);
                                let dn = dh * (one - z) * (one - n * n);
                                let (dr, dz) = (
                                    dn * load(cells, place) * r * (one - r),
                                    dh * (load_if(row < carried, output, earlier) - n)
                                        * z
                                        * (one - z),
                                );
                                for (gate, value) in [dr, dz, dn * r].into_iter().enumerate() {
                                    value.store(
                                        &mut state_slopes[gate_place + gate * units..],
                                        count,
                                    );
                                }
                                ([dr, dz, dn, dn], dh * z)
                            };
                            for (gate, value) in
                                values.into_iter().enumerate().take(layer.cell.gates())
                            {
                                value.store(&mut gates[gate_place + gate * units..], count);
                            }
                            sent.store(&mut direct[own..], count);
                        }
                    }
                    let source = if layer.cell == Cell::Lstm {
                        &*gates
                    } else {
                        &*state_slopes
                    };
                    multiply(
                        Matrix::strided(
                            &source[first * gate_width + direction * span..],
                            carried,
                            span,
                            gate_width,
                        ),
                        weights,
                        through,
                        units,
                    );
                }
            }
        },
    );
    memory.space.scratch = scratch;
}

/// A gradient that has faded over many steps would become subnormal, and slow every product that
/// reads it.
#[inline(always)]
fn flushed(slope: f32) -> f32 {
    if slope.abs() < 1e-18 { 0.0 } else { slope }
}
