//! `--search`: seeded random variations on the given settings (Bergstra and Bengio 2012).

use quire_neural::{Architecture, Hyperparameters, Input, Layer};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Trial 0 is what was given, so a search never validates worse than none. Returns what was changed
/// too.
pub(super) fn trial(
    number: usize,
    mut architecture: Architecture,
    mut hyperparameters: Hyperparameters,
) -> (Architecture, Hyperparameters, String) {
    if number == 0 {
        return (architecture, hyperparameters, "as given".into());
    }
    let mut random =
        Xoshiro256PlusPlus::seed_from_u64(hyperparameters.seed ^ (number as u64) << 40);
    hyperparameters.rate *= 5f32.powf(random.random_range(-1.0..1.0));
    hyperparameters.weight_decay = if random.random_bool(0.5) {
        10f32.powf(random.random_range(-3.0..-0.5))
    } else {
        hyperparameters.weight_decay
    };
    let (width, dropout) = (
        2f32.powf(random.random_range(-1.0..1.0)),
        random.random_range(-0.2..0.2f32),
    );
    let widen = |units: &mut usize| *units = ((*units as f32 * width).round() as usize).max(1);
    let (_, hidden) = architecture
        .layers
        .split_last_mut()
        .expect("a network has an output layer");
    if let Input::Sparse { units, .. } = &mut architecture.input
        && !hidden.is_empty()
    {
        widen(units);
    }
    for layer in hidden {
        match layer {
            Layer::Dense { units, .. }
            | Layer::Recurrent { units, .. }
            | Layer::Convolution { filters: units, .. } => widen(units),
            Layer::Dropout { rate } | Layer::SpatialDropout { rate } if *rate > 0.0 => {
                *rate = (*rate + dropout).clamp(0.0, 0.9)
            }
            _ => {}
        }
    }
    let changes = format!(
        "rate {:.2e}, weight decay {:.3}, widths x{width:.2}, dropout {dropout:+.2}",
        hyperparameters.rate, hyperparameters.weight_decay
    );
    (architecture, hyperparameters, changes)
}
