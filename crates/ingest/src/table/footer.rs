//! Notices a total or a note below a table: a last row or two, after the table's only gap.

use quire_core::Context;

use crate::rows::Place;

#[derive(Default)]
pub(super) struct Footer {
    rows: usize,
    gaps: usize,
    /// Rows since the last gap, and the first of them.
    since_gap: usize,
    first: Option<Place>,
}

impl Footer {
    pub fn blank(&mut self, within_data: bool) {
        if within_data && self.since_gap > 0 {
            self.gaps += 1;
            self.since_gap = 0;
        }
    }

    pub fn row(&mut self, place: &Place) {
        if self.since_gap == 0 {
            self.first = (self.gaps == 1).then(|| place.clone());
        }
        self.since_gap += 1;
        self.rows += 1;
    }

    /// Whether the next row would be the first after a gap.
    pub fn is_apart(&self) -> bool {
        self.gaps > 0 && self.since_gap == 0
    }

    /// Such a row may as well be data, so it is kept.
    pub fn warn(&mut self, context: &Context) {
        if let Some(place) = self
            .first
            .take()
            .filter(|_| (1..=2).contains(&self.since_gap) && self.rows > 2 * self.since_gap)
        {
            context.warn(format!(
                "{place} stands apart below the table, and was read as data; delete it if it is a \
                 total or a note"
            ));
        }
    }
}
