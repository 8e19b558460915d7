//! The one place that chooses an engine.

use quire_core::Tensor;

use crate::architecture::Architecture;
use crate::cpu::Cpu;
use crate::engine::Engine;
use crate::quantized::Quantized;

pub(crate) fn start(
    architecture: &Architecture,
    weights: Tensor<f32>,
    moments: [Vec<f32>; 2],
) -> Box<dyn Engine> {
    Box::new(Cpu::new(architecture, weights, moments))
}

pub(crate) fn start_quantized(weights: Tensor<f32>, matrices: &[Quantized]) -> Box<dyn Engine> {
    Box::new(Cpu::quantized(weights, matrices))
}
