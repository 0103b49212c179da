//! Matrix products, with the bounds checks that `matrixmultiply` leaves to its caller.

/// A matrix within a slice.
#[derive(Clone, Copy)]
pub struct View<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    /// From one row to the next, and from one column to the next.
    steps: [usize; 2],
}

impl<'a> View<'a> {
    /// The first `columns` of each row, where rows start `row_step` apart.
    pub fn new(values: &'a [f32], rows: usize, columns: usize, row_step: usize) -> Self {
        assert!(rows > 0 && columns <= row_step && (rows - 1) * row_step + columns <= values.len());
        Self { values, rows, columns, steps: [row_step, 1] }
    }

    /// The whole slice, in rows of this length.
    pub fn of_rows(values: &'a [f32], columns: usize) -> Self {
        Self::new(values, values.len() / columns, columns, columns)
    }

    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, steps: [self.steps[1], self.steps[0]], ..self }
    }
}

/// Adds `scale * left * right` to a matrix whose rows start `row_step` apart.
pub fn add_product(sum: &mut [f32], row_step: usize, scale: f32, left: View<'_>, right: View<'_>) {
    assert_eq!(left.columns, right.rows);
    View::new(sum, left.rows, right.columns, row_step);
    let [[left_row, left_column], [right_row, right_column]] =
        [left.steps, right.steps].map(|steps| steps.map(usize::cast_signed));
    // SAFETY: `View::new` has checked that each of the three lies within its slice, and that no two rows overlap.
    #[rustfmt::skip]
    unsafe {
        matrixmultiply::sgemm(
            left.rows, left.columns, right.columns, scale,
            left.values.as_ptr(), left_row, left_column,
            right.values.as_ptr(), right_row, right_column,
            1.0, sum.as_mut_ptr(), row_step.cast_signed(), 1,
        );
    };
}
