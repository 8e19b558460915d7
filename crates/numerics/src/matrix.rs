//! Matrix products and eigenvectors, by faer, over plain slices.

use faer::linalg::solvers::Solve;
use faer::{Accum, Mat, MatMut, MatRef, Par};

/// A view of a row-major matrix, or of its transpose.
#[derive(Clone, Copy)]
pub struct Matrix<'a>(MatRef<'a, f32>);

impl<'a> Matrix<'a> {
    pub fn new(values: &'a [f32], rows: usize, columns: usize) -> Self {
        Self::strided(values, rows, columns, columns)
    }

    /// Each row starts `stride` after the last.
    pub fn strided(values: &'a [f32], rows: usize, columns: usize, stride: usize) -> Self {
        Self(MatRef::from_row_major_slice_with_stride(
            values, rows, columns, stride,
        ))
    }

    pub fn t(self) -> Self {
        Self(self.0.transpose())
    }
}

/// `out = a b`. The rows of `out` start `stride` apart.
pub fn multiply(a: Matrix, b: Matrix, out: &mut [f32], stride: usize) {
    // faer's kernels want columns contiguous, so this is (a b)ᵀ = bᵀ aᵀ.
    let out =
        MatMut::from_column_major_slice_with_stride_mut(out, b.0.ncols(), a.0.nrows(), stride);
    faer::linalg::matmul::matmul(
        out,
        Accum::Replace,
        b.0.transpose(),
        a.0.transpose(),
        1.0,
        Par::Seq,
    );
}

/// Writes the transpose of `matrix`, row after row.
pub fn transpose(matrix: Matrix, out: &mut [f32]) {
    let (rows, columns) = matrix.0.shape();
    MatMut::from_column_major_slice_mut(&mut out[..rows * columns], rows, columns)
        .copy_from(matrix.0);
}

/// Solves `symmetric x = b` for each row `b` of `sides`, in place. Gives nothing unless the matrix is
/// positive definite.
pub fn solve_positive(symmetric: &[f32], size: usize, sides: &mut [f32]) -> Option<()> {
    let factors = MatRef::from_column_major_slice(symmetric, size, size)
        .llt(faer::Side::Lower)
        .ok()?;
    let count = sides.len() / size;
    factors.solve_in_place(MatMut::from_column_major_slice_mut(sides, size, count));
    Some(())
}

/// The eigenvalues of a symmetric matrix, falling, each with its unit vector. A vector's largest
/// entry is positive, which settles its sign. Gives nothing where the matrix is not finite.
pub fn eigen(symmetric: &[f64], size: usize) -> Option<Vec<(f64, Vec<f64>)>> {
    let solved = Mat::from_fn(size, size, |row, column| symmetric[row * size + column])
        .self_adjoint_eigen(faer::Side::Lower)
        .ok()?;
    let pair = |index: usize| {
        let vector = solved.U().col(index);
        let largest = vector.iter().fold(0.0, |largest: f64, &entry| {
            if entry.abs() > largest.abs() {
                entry
            } else {
                largest
            }
        });
        (
            solved.S()[index],
            vector
                .iter()
                .map(|entry| entry * largest.signum())
                .collect(),
        )
    };
    Some((0..size).rev().map(pair).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_honour_transposes_and_strides() {
        let (a, b) = (
            [1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
            [1.0, 0.0, 9.0, 2.0, 1.0, 9.0],
        );
        let mut out = [1.0; 9];
        multiply(
            Matrix::new(&a, 2, 3).t(),
            Matrix::strided(&b, 2, 2, 3),
            &mut out,
            3,
        );
        assert_eq!(out, [9.0, 4.0, 1.0, 12.0, 5.0, 1.0, 15.0, 6.0, 1.0]);
    }

    #[test]
    fn eigenvalues_fall() {
        let pairs = eigen(&[2.0, 1.0, 1.0, 2.0], 2).unwrap();
        assert!((pairs[0].0 - 3.0).abs() < 1e-12 && (pairs[1].0 - 1.0).abs() < 1e-12);
        assert!(
            pairs[0]
                .1
                .iter()
                .all(|entry| (entry - 0.5f64.sqrt()).abs() < 1e-12)
        );
    }
}
