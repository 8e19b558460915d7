//! Scaling and PCA of dense features, fitted on the training rows.

use linfa::DatasetBase;
use linfa::traits::Fit;
use linfa_preprocessing::linear_scaling::LinearScaler;
use linfa_reduction::Pca;
use ndarray::{Array2, Axis};
use quire_core::{Context, DenseRows, Error, Result, Tensor, catching, check};
use serde::{Deserialize, Serialize};

use crate::projection::Projection;

/// What is done to dense features once they are made.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[cfg_attr(
    feature = "clap",
    command(next_help_heading = "Options of dense features")
)]
pub struct DenseSettings {
    /// Scale each dimension: --scale for mean 0 and variance 1, or as in --scale=min-max
    #[cfg_attr(feature = "clap", arg(long, value_enum, num_args = 0..=1, require_equals = true, default_missing_value = "standard"))]
    pub scale: Option<Scaling>,
    /// Then keep the first N principal components
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub pca: Option<usize>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Scaling {
    Standard,
    MinMax,
    MaxAbs,
}

/// ((x - offsets) × scales), then the projection. Without offsets it changes nothing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct DenseSteps {
    offsets: Tensor<f32>,
    scales: Tensor<f32>,
    components: Option<Projection>,
}

impl DenseSettings {
    pub(crate) fn check(&self) -> Result<()> {
        check::count("--pca", self.pca, 4096)
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.scale.is_none() && self.pca.is_none()
    }

    pub(crate) fn fit(
        &self,
        training: impl FnOnce() -> Vec<DenseRows>,
        context: &Context,
    ) -> Result<DenseSteps> {
        if self.is_idle() {
            return Ok(DenseSteps::default());
        }
        let rows = DatasetBase::from(matrix(&training())?);
        let width = rows.records.ncols();
        let scaler = self.scale.map(|scaling| match scaling {
            Scaling::Standard => LinearScaler::standard().fit(&rows),
            Scaling::MinMax => LinearScaler::min_max().fit(&rows),
            Scaling::MaxAbs => LinearScaler::max_abs().fit(&rows),
        });
        let (mut offsets, scales) = match scaler.transpose().map_err(Error::internal)? {
            Some(scaler) => (scaler.offsets().clone(), scaler.scales().clone()),
            None => (ndarray::Array1::zeros(width), ndarray::Array1::ones(width)),
        };
        let mut components = None;
        if let Some(wanted) = self.pca {
            offsets = rows
                .records
                .mean_axis(Axis(0))
                .expect("there are training rows");
            components = Some(principal_components(
                (rows.records - &offsets) * &scales,
                wanted,
                context,
            )?);
        }
        let narrow =
            |values: ndarray::Array1<f64>| values.into_iter().map(|value| value as f32).collect();
        Ok(DenseSteps {
            offsets: narrow(offsets),
            scales: narrow(scales),
            components,
        })
    }
}

fn principal_components(
    centred: Array2<f64>,
    wanted: usize,
    context: &Context,
) -> Result<Projection> {
    let (rows, width) = centred.dim();
    let count = wanted.min(width).min(rows.saturating_sub(1).max(1));
    if count < wanted {
        context.notice(format!(
            "--pca {wanted} is more than {rows} rows of {width} dimensions allow; keeping {count}"
        ));
    }
    let components = components(&centred, count)?;
    let kept =
        centred.dot(&components.t()).pow2().sum() / centred.pow2().sum().max(f64::MIN_POSITIVE);
    context.notice(format!(
        "PCA to {count} dimensions explains {:.2}% of the variance",
        100.0 * kept
    ));
    Ok(Projection::new(
        count,
        components.t().iter().map(|&entry| entry as f32).collect(),
    ))
}

pub(crate) fn matrix(batches: &[DenseRows]) -> Result<Array2<f64>> {
    let values: Vec<f64> = batches
        .iter()
        .flat_map(|batch| batch.values.iter().copied().map(f64::from))
        .collect();
    Array2::from_shape_vec((values.len() / batches[0].width, batches[0].width), values)
        .map_err(Error::internal)
}

/// The first `count` principal directions, one a row.
pub(crate) fn components(centred: &Array2<f64>, count: usize) -> Result<Array2<f64>> {
    let iterative = (10 * count <= centred.nrows().min(centred.ncols()))
        .then(|| iterative_components(centred, count));
    iterative
        .flatten()
        .or_else(|| exact_components(centred, count))
        .ok_or_else(|| Error::data("the features are not finite"))
}

/// linfa's solver is right only for far fewer components than dimensions, and gives fewer where the
/// rank is low.
fn iterative_components(centred: &Array2<f64>, count: usize) -> Option<Array2<f64>> {
    let fitted = catching(|| {
        Ok(Pca::params(count)
            .fit(&DatasetBase::from(centred.view()))
            .ok())
    });
    Some(fitted.ok()??.components().clone()).filter(|components| {
        components.nrows() == count && components.iter().all(|entry| entry.is_finite())
    })
}

fn exact_components(centred: &Array2<f64>, count: usize) -> Option<Array2<f64>> {
    let scatter: Vec<f64> = centred.t().dot(centred).into_iter().collect();
    let pairs = quire_numerics::eigen(&scatter, centred.ncols())?;
    Some(Array2::from_shape_fn(
        (count, centred.ncols()),
        |(component, dimension)| pairs[component].1[dimension],
    ))
}

impl DenseSteps {
    pub fn width(&self, before: usize) -> usize {
        self.components
            .as_ref()
            .map_or(before, Projection::dimensions)
    }

    pub fn apply(&self, rows: DenseRows) -> DenseRows {
        if self.offsets.is_empty() {
            return rows;
        }
        let mut values = Vec::new();
        for row in rows.rows() {
            let scaled = row
                .iter()
                .zip(self.offsets.iter().zip(&*self.scales))
                .map(|(value, (offset, scale))| (value - offset) * scale);
            match &self.components {
                Some(components) => components.apply(scaled.enumerate(), &mut values),
                None => values.extend(scaled),
            }
        }
        DenseRows::new(self.width(rows.width), values)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    /// Proves the range in which linfa is trusted, against faer's full decomposition.
    #[test]
    fn the_iterative_solver_keeps_as_much_variance_as_the_exact() {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        for (rows, width, count) in [
            (200, 10, 1),
            (200, 20, 2),
            (400, 100, 10),
            (50, 300, 5),
            (500, 300, 30),
        ] {
            let data = Array2::from_shape_fn((rows, width), |(_, column)| {
                (random.random::<f64>() - 0.5) / (1.0 + column as f64).sqrt()
            });
            let centred = &data - &data.mean_axis(Axis(0)).unwrap();
            let kept = |components: Option<Array2<f64>>| {
                centred.dot(&components.unwrap().t()).pow2().sum()
            };
            let ratio = kept(iterative_components(&centred, count))
                / kept(exact_components(&centred, count));
            assert!((ratio - 1.0).abs() < 1e-3, "{width} to {count}: {ratio}");
        }
    }
}
