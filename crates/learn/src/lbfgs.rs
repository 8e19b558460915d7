//! Minimises a smooth convex function by L-BFGS (Nocedal and Wright 2006, algorithm 7.4).

use std::collections::VecDeque;

use quire_core::Result;
use quire_numerics::dot;

const REMEMBERED: usize = 10;
/// A step must bring this share of the fall that its slope promises.
const ENOUGH: f64 = 1e-4;

fn add_scaled(sums: &mut [f32], factor: f32, terms: &[f32]) {
    sums.iter_mut()
        .zip(terms)
        .for_each(|(sum, term)| *sum += factor * term);
}

/// At most `steps` from `point`. `measure` gives the function's value and gradient.
pub(crate) fn minimise(
    mut point: Vec<f32>,
    steps: usize,
    measure: impl Fn(&[f32]) -> Result<(f64, Vec<f32>)>,
) -> Result<Vec<f32>> {
    let (mut value, mut gradient) = measure(&point)?;
    // Newest first: a move, the change in the gradient, and their product.
    let mut history = VecDeque::<(Vec<f32>, Vec<f32>, f32)>::new();
    for _ in 0..steps {
        let mut direction = Vec::from_iter(gradient.iter().map(|slope| -slope));
        let mut shares = Vec::new();
        for (moved, change, curvature) in &history {
            shares.push(dot(moved, &direction) / curvature);
            add_scaled(&mut direction, -shares[shares.len() - 1], change);
        }
        let scale = match history.front() {
            Some((_, change, curvature)) => curvature / dot(change, change),
            None => dot(&gradient, &gradient).sqrt().recip(),
        };
        direction.iter_mut().for_each(|part| *part *= scale);
        for ((moved, change, curvature), share) in history.iter().zip(shares).rev() {
            let correction = share - dot(change, &direction) / curvature;
            add_scaled(&mut direction, correction, moved);
        }
        let (mut slope, mut tried) = (f64::from(dot(&gradient, &direction)), point.clone());
        let mut found = loop {
            // No fall that is left would show above the rounding.
            if slope.is_nan() || -slope <= 1e-6 * value.abs() {
                return Ok(point);
            }
            tried.copy_from_slice(&point);
            add_scaled(&mut tried, 1.0, &direction);
            let found = measure(&tried)?;
            if found.0 <= value + ENOUGH * slope {
                break found;
            }
            direction.iter_mut().for_each(|part| *part /= 2.0);
            slope /= 2.0;
        };
        let mut change = found.1.clone();
        add_scaled(&mut change, -1.0, &gradient);
        let curvature = dot(&direction, &change);
        if curvature > 0.0 {
            history.push_front((direction, change, curvature));
            history.truncate(REMEMBERED);
        }
        (point, value, gradient) = (tried, found.0, std::mem::take(&mut found.1));
    }
    Ok(point)
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_finds_the_bottom_of_a_narrow_bowl() {
        let curvatures = [1.0, 30.0, 900.0, 5.0];
        let bowl = |point: &[f32]| {
            let slopes = Vec::from_iter(
                point
                    .iter()
                    .zip(curvatures)
                    .map(|(x, curvature)| curvature * (x - 2.0)),
            );
            let value: f32 = slopes
                .iter()
                .zip(point)
                .map(|(slope, x)| slope * (x - 2.0) / 2.0)
                .sum();
            Ok((f64::from(value), slopes))
        };
        let found = super::minimise(vec![0.0; 4], 30, bowl).unwrap();
        assert!(found.iter().all(|x| (x - 2.0).abs() < 1e-3), "{found:?}");
    }
}
