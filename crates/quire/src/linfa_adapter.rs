//! linfa's `Fit` and `Predict`, over a column of texts.

use std::collections::BTreeMap;
use std::fmt;

use linfa::dataset::{AsSingleTargets, DatasetBase, Label};
use linfa::traits::{Fit, PredictInplace};
use ndarray::{Array1, ArrayBase, Data, Ix2};
use quire_core::{Context, Documents, Error, Labels};
use quire_learn::{Estimator, Model};

/// An [`Estimator`] that linfa can fit and cross-validate. The records are one column of texts.
///
/// ```
/// use linfa::prelude::*;
/// use ndarray::array;
/// use quire::{Auto, Context, LinfaEstimator};
///
/// let texts = array![
///     ["Refund my card"],
///     ["I was charged twice"],
///     ["The app crashes"],
///     ["It crashes at login"]
/// ];
/// let dataset = Dataset::new(texts, array![7, 7, 3, 3]);
/// let model = LinfaEstimator::new(Auto::default(), Context::new()).fit(&dataset)?;
/// assert_eq!(
///     model.predict(&array![["Charged twice"], ["It crashes"]]),
///     array![7, 3]
/// );
/// # Ok::<(), quire::LinfaError>(())
/// ```
pub struct LinfaEstimator<E> {
    settings: E,
    context: Context,
}

/// A model whose answers have the type of its dataset's targets.
pub struct LinfaModel<L> {
    pub model: Model,
    targets: BTreeMap<String, L>,
    context: Context,
}

/// An error of either library.
#[derive(Debug)]
pub enum LinfaError {
    Quire(Error),
    Linfa(linfa::Error),
}

impl<E: Estimator> LinfaEstimator<E> {
    pub fn new(settings: E, context: Context) -> Self {
        Self { settings, context }
    }
}

fn texts<D: Data<Elem: AsRef<str>>>(records: &ArrayBase<D, Ix2>) -> Result<Vec<&str>, Error> {
    if records.ncols() != 1 {
        return Err(
            Error::usage(format!("the records have {} columns", records.ncols()))
                .hint("give one, of texts"),
        );
    }
    Ok(records.iter().map(AsRef::as_ref).collect())
}

impl<E, D, T> Fit<ArrayBase<D, Ix2>, T, LinfaError> for LinfaEstimator<E>
where
    E: Estimator,
    D: Data<Elem: AsRef<str>>,
    T: AsSingleTargets<Elem: Label + fmt::Display>,
{
    type Object = LinfaModel<T::Elem>;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix2>, T>) -> Result<Self::Object, LinfaError> {
        if dataset.weights().is_some() {
            return Err(Error::usage("Quire takes no weights for rows")
                .hint("give a dataset without them")
                .into());
        }
        let (texts, targets) = (
            texts(dataset.records())?,
            dataset.targets.as_single_targets(),
        );
        let names = Vec::from_iter(
            targets
                .iter()
                .map(|target| target.to_string().trim().to_owned()),
        );
        let model = self.settings.fit(
            &Documents::new(&texts).with_labels(Labels::single(&names)),
            &self.context,
        )?;
        if model.is_verifier() {
            return Err(Error::usage("a verifier gives no labels")
                .hint("fit it with `Estimator::fit`")
                .into());
        }
        Ok(LinfaModel {
            model,
            targets: names.into_iter().zip(targets.iter().cloned()).collect(),
            context: self.context.clone(),
        })
    }
}

/// # Panics
///
/// The trait has no room for an error, so records of several columns, or a cancelled context,
/// panic.
impl<L: Label, D: Data<Elem: AsRef<str>>> PredictInplace<ArrayBase<D, Ix2>, Array1<L>>
    for LinfaModel<L>
{
    fn predict_inplace(&self, records: &ArrayBase<D, Ix2>, targets: &mut Array1<L>) {
        let answers = texts(records).and_then(|texts| self.model.predict(&texts, &self.context));
        let answers = answers.unwrap_or_else(|error| panic!("{error}"));
        let target =
            |row| self.targets[answers.label(row).expect("every row gets one label")].clone();
        *targets = (0..answers.len()).map(target).collect();
    }

    fn default_target(&self, records: &ArrayBase<D, Ix2>) -> Array1<L> {
        Array1::default(records.nrows())
    }
}

impl From<Error> for LinfaError {
    fn from(error: Error) -> Self {
        Self::Quire(error)
    }
}

impl From<linfa::Error> for LinfaError {
    fn from(error: linfa::Error) -> Self {
        Self::Linfa(error)
    }
}

impl fmt::Display for LinfaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quire(error) => error.fmt(f),
            Self::Linfa(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for LinfaError {}
