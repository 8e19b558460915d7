//! The buffers that a program reads and writes.

use std::sync::OnceLock;

use quire_numerics::{LANES, PackedWeights, vectorized};

use crate::program::{Buffer, Mat, Program};
use crate::quantized::Quantized;

/// It is packed only if a product reads it.
pub(super) struct IntegerMatrix {
    pub quantized: Quantized,
    packed: OnceLock<PackedWeights>,
}

impl IntegerMatrix {
    pub fn new(quantized: &Quantized) -> Self {
        Self {
            quantized: quantized.clone(),
            packed: OnceLock::new(),
        }
    }

    pub fn packed(&self) -> &PackedWeights {
        let integers = self.quantized.integers();
        self.packed
            .get_or_init(|| PackedWeights::new(integers, integers.columns()))
    }
}

/// One thread's buffers, which only ever grow.
#[derive(Default)]
pub(super) struct Workspace {
    pub gradient: Vec<f32>,
    work: Vec<Vec<f32>>,
    pub scratch: Vec<f32>,
    pub bytes: Vec<u8>,
}

/// What an operation may read.
pub(super) struct Memory<'a> {
    weights: &'a [f32],
    pub matrices: &'a [IntegerMatrix],
    pub given: &'a [u32],
    pub space: &'a mut Workspace,
}

impl Workspace {
    /// Grows the buffers to what `program` needs.
    pub fn memory<'a>(
        &'a mut self,
        weights: &'a [f32],
        matrices: &'a [IntegerMatrix],
        program: &'a Program,
    ) -> Memory<'a> {
        self.work
            .resize_with(self.work.len().max(program.work.len()), Vec::new);
        for (buffer, &length) in self.work.iter_mut().zip(&program.work) {
            if buffer.len() < length + LANES {
                // The slack lets a whole vector be read at any element.
                *buffer = vec![0.0; length + length / 8 + LANES];
            }
        }
        Memory {
            weights,
            matrices,
            given: &program.given,
            space: self,
        }
    }

    pub fn result(&self, matrix: Mat) -> &[f32] {
        let Mat {
            buffer: Buffer::Work(number),
            rows,
            columns,
            ..
        } = matrix
        else {
            unreachable!("a result is computed")
        };
        &self.work[number][..rows * columns]
    }
}

impl Memory<'_> {
    /// From the matrix's first element to the end of its buffer.
    #[inline(always)]
    pub fn read(&self, matrix: Mat) -> &[f32] {
        let buffer = match matrix.buffer {
            Buffer::Weights => self.weights,
            Buffer::Given => bytemuck::cast_slice(self.given),
            Buffer::Gradient => &self.space.gradient,
            Buffer::Work(number) => &self.space.work[number],
        };
        &buffer[matrix.offset..]
    }

    /// Takes the buffers of `written` out for the time of `work`, so that it can read any other.
    #[inline(always)]
    pub fn write<const N: usize>(
        &mut self,
        written: [Mat; N],
        work: impl FnOnce(&Self, [&mut [f32]; N]),
    ) {
        let mut buffers = written.map(|matrix| std::mem::take(self.buffer(matrix)));
        let mut offsets = written.iter().map(|matrix| matrix.offset);
        let slices = buffers.each_mut().map(|buffer| {
            buffer
                .get_mut(offsets.next().unwrap_or(0)..)
                .unwrap_or_default()
        });
        vectorized(
            #[inline(always)]
            || work(self, slices),
        );
        // In reverse, so that of two matrices in one buffer, the one that got it gives it back
        // last.
        written
            .into_iter()
            .zip(buffers)
            .rev()
            .for_each(|(matrix, buffer)| *self.buffer(matrix) = buffer);
    }

    fn buffer(&mut self, matrix: Mat) -> &mut Vec<f32> {
        match matrix.buffer {
            Buffer::Work(number) => &mut self.space.work[number],
            Buffer::Gradient => &mut self.space.gradient,
            _ => unreachable!("weights and given data are only read"),
        }
    }
}
