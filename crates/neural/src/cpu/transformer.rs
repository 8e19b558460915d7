//! A transformer's operations on the CPU. Each row is rounded on its own scale and integer sums are
//! exact, so a sequence's vector does not depend on its batch.

use quire_numerics::{LANES, Lanes, Matrix, dot, gelu, multiply, range, rough_exp, to_bytes};

use super::memory::Memory;
use crate::program::{Mat, Projection};

/// The queries whose scores are held at once.
const QUERIES: usize = 64;

pub(super) fn look_up(memory: &mut Memory, tokens: usize, matrix: usize, out: Mat) {
    memory.write(
        [out],
        #[inline(always)]
        |memory, [values]| {
            let tokens = &memory.given[tokens..][..out.rows];
            for (row, &token) in values.chunks_exact_mut(out.columns).zip(tokens) {
                memory.matrices[matrix]
                    .quantized
                    .read_row(token as usize, row);
            }
        },
    );
}

pub(super) fn project(memory: &mut Memory, op: Projection) {
    let Projection { from, out, .. } = op;
    let mut bytes = std::mem::take(&mut memory.space.bytes);
    bytes.resize(bytes.len().max(from.rows * from.columns), 0);
    memory.write(
        [out],
        #[inline(always)]
        |memory, [values]| {
            let (matrix, bytes) = (
                &memory.matrices[op.matrix],
                &mut bytes[..from.rows * from.columns],
            );
            let (mut smoothed, mut grids) =
                (vec![0.0; from.columns], Vec::with_capacity(from.rows));
            let rows = memory.read(from).chunks_exact(from.columns);
            for (row, bytes) in rows.zip(bytes.chunks_exact_mut(from.columns)) {
                for ((smoothed, value), factor) in
                    smoothed.iter_mut().zip(row).zip(memory.read(op.smoothing))
                {
                    *smoothed = value * factor;
                }
                grids.push(to_bytes(&smoothed, bytes));
            }
            let (values, packed) = (&mut values[..out.rows * out.columns], matrix.packed());
            packed.multiply(bytes, bytemuck::cast_slice_mut(values));
            let (scales, biases) = (matrix.quantized.scales(), memory.read(op.bias));
            for (row, grid) in values.chunks_exact_mut(out.columns).zip(grids) {
                packed.to_floats(row, grid, scales);
                for (value, bias) in row.iter_mut().zip(biases) {
                    *value = if op.gelu {
                        gelu(*value + bias)
                    } else {
                        *value + bias
                    };
                }
            }
        },
    );
    memory.space.bytes = bytes;
}

pub(super) fn attend(memory: &mut Memory, starts: &[u32], heads: usize, from: Mat, out: Mat) {
    let (width, depth) = (out.columns, out.columns / heads);
    let mut scratch = std::mem::take(&mut memory.space.scratch);
    memory.write(
        [out],
        #[inline(always)]
        |memory, [values]| {
            for ends in starts.windows(2) {
                let (first, length) = (ends[0] as usize, (ends[1] - ends[0]) as usize);
                let padded = length.next_multiple_of(LANES);
                scratch.resize(scratch.len().max((depth + QUERIES) * padded), 0.0);
                let (keys, scores) = scratch.split_at_mut(depth * padded);
                keys.fill(0.0);
                for head in 0..heads {
                    let own = &memory.read(from)[first * from.columns + head * depth..];
                    // The products want each of a key's numbers in a row of its own.
                    for (token, key) in own[width..].chunks(from.columns).take(length).enumerate() {
                        for (row, &number) in keys.chunks_exact_mut(padded).zip(key) {
                            row[token] = number;
                        }
                    }
                    for start in (0..length).step_by(QUERIES) {
                        let count = QUERIES.min(length - start);
                        let queries = Matrix::strided(
                            &own[start * from.columns..],
                            count,
                            depth,
                            from.columns,
                        );
                        multiply(queries, Matrix::new(keys, depth, padded), scores, padded);
                        let (mut totals, out) = (
                            [0.0; QUERIES],
                            &mut values[(first + start) * width + head * depth..],
                        );
                        for (row, total) in
                            scores.chunks_exact_mut(padded).zip(&mut totals[..count])
                        {
                            row[length..].fill(f32::MIN);
                            *total = exponentiate(row);
                        }
                        multiply(
                            Matrix::strided(scores, count, length, padded),
                            Matrix::strided(&own[2 * width..], length, depth, from.columns),
                            out,
                            width,
                        );
                        // There are fewer of these to divide than there were scores.
                        for (row, total) in out.chunks_mut(width).zip(&totals[..count]) {
                            let share = total.recip();
                            row[..depth].iter_mut().for_each(
                                #[inline(always)]
                                |value| *value *= share,
                            );
                        }
                    }
                }
            }
        },
    );
    memory.space.scratch = scratch;
}

/// A softmax of a whole number of vectors, but for the division by the total, which it gives.
#[inline(always)]
fn exponentiate(row: &mut [f32]) -> f32 {
    let ([_, best], mut totals) = (range(row), Lanes::ZERO);
    for chunk in row.as_chunks_mut::<LANES>().0 {
        *chunk = (Lanes(*chunk) - best).map(rough_exp).0;
        totals += Lanes(*chunk);
        Lanes::end_of_step();
    }
    std::hint::black_box(totals).sum()
}

pub(super) fn normalize(
    memory: &mut Memory,
    values: Mat,
    [added, gain, bias]: [Mat; 3],
    epsilon: f32,
) {
    let width = values.columns;
    let shares = vec![(width as f32).recip(); width];
    memory.write(
        [values],
        #[inline(always)]
        |memory, [all]| {
            let rows = all.chunks_exact_mut(width).take(values.rows);
            for (row, added) in rows.zip(memory.read(added).chunks_exact(width)) {
                row.iter_mut().zip(added).for_each(
                    #[inline(always)]
                    |(value, added)| *value += added,
                );
                let mean = dot(row, &shares);
                row.iter_mut().for_each(
                    #[inline(always)]
                    |value| *value -= mean,
                );
                let factor = (dot(row, row) / width as f32 + epsilon).sqrt().recip();
                for ((value, gain), &bias) in
                    row.iter_mut().zip(memory.read(gain)).zip(memory.read(bias))
                {
                    *value = (*value * factor).mul_add(*gain, bias);
                }
            }
        },
    );
}

pub(super) fn unit_length(memory: &mut Memory, values: Mat) {
    memory.write(
        [values],
        #[inline(always)]
        |_, [all]| {
            all.chunks_exact_mut(values.columns)
                .take(values.rows)
                .for_each(quire_numerics::to_unit_length)
        },
    );
}
