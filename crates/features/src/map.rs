//! Places on a flat map, for a report.

use quire_core::{Context, DenseRows, Result};
use quire_text::Orders;

use crate::fitting::Fitting;
use crate::tfidf::{self, Tfidf};
use crate::{dense, svd};

const DIMENSIONS: usize = 16;

/// TF-IDF, reduced by SVD and then by PCA.
pub fn of_texts(texts: &[&str], context: &Context) -> Result<Vec<[f64; 2]>> {
    let (words, chars) = (
        Orders::up_to(1),
        Orders {
            shortest: 3,
            longest: 3,
        },
    );
    let settings = Tfidf {
        words,
        chars,
        max_features: Some(5000),
        ..Tfidf::default()
    };
    let fitted = settings.fit_sparse(&Fitting {
        labels: None,
        texts,
        context,
    })?;
    let rows = fitted.weigh(texts);
    let (projection, _) = svd::fit(
        &Vec::from_iter(rows.rows()),
        fitted.sparse_width(),
        DIMENSIONS,
        0,
        context,
    )?;
    of_vectors(&tfidf::project(&projection, &rows))
}

/// The first two principal components of the rows' directions. Their lengths say more of size than
/// of meaning.
pub fn of_vectors(rows: &DenseRows) -> Result<Vec<[f64; 2]>> {
    let mut directions = dense::matrix(std::slice::from_ref(rows))?;
    for mut row in directions.rows_mut() {
        row /= row.dot(&row).sqrt().max(f64::MIN_POSITIVE);
    }
    let centred = &directions - directions.sum_axis(ndarray::Axis(0)) / directions.nrows() as f64;
    let places = centred.dot(&dense::components(&centred, rows.width.min(2))?.t());
    Ok(places
        .rows()
        .into_iter()
        .map(|place| [0, 1].map(|axis| place.get(axis).copied().unwrap_or(0.0)))
        .collect())
}
