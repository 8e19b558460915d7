//! Places on a flat map, for a report.

use tables::{DenseRows, Result, flags};

use crate::{dense, svd, tfidf};

const DIMENSIONS: usize = 16;

/// TF-IDF, reduced by SVD and then by PCA.
pub fn of_texts(texts: &[&str]) -> Result<Vec<[f64; 2]>> {
    let fitted = flags::settings::<tfidf::Settings>(&["--chars=3-3", "--words=1-1", "--max-features=5000"])
        .fit_sparse(texts)?;
    let rows = fitted.weigh(texts);
    let (projection, _) = svd::fit(&Vec::from_iter(rows.rows()), fitted.width(), DIMENSIONS, 0)?;
    of_vectors(&tfidf::project(&projection, &rows))
}

/// The first two principal components of the rows' directions. Their lengths say more of size than of meaning.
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
