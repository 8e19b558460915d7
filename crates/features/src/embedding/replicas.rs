//! Stochastic gradient descent on a shared table, in parallel and repeatably.
//!
//! In each round a fixed number of replicas train on their own copies of the rows that they touch,
//! and the changes are then merged in a fixed order. So threads never race, and their number does
//! not matter.

use quire_numerics::{Lanes, vectorized};
use rayon::prelude::*;

/// How quickly a row settles: each update closes about this share, times the rate, of its way.
const CURVATURE: f32 = 0.2;

pub(super) struct Replica {
    /// In lanes.
    width: usize,
    /// For each row of the table, its place here, or `ABSENT`.
    place_of: Vec<u32>,
    /// For each place: its row, and how many updates it has had.
    touched: Vec<(u32, u32)>,
    pub values: Vec<Lanes>,
}

const ABSENT: u32 = u32::MAX;

impl Replica {
    pub fn new(rows: usize, width: usize) -> Self {
        Self {
            width,
            place_of: vec![ABSENT; rows],
            touched: Vec::new(),
            values: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        self.touched
            .drain(..)
            .for_each(|(row, _)| self.place_of[row as usize] = ABSENT);
        self.values.clear();
    }

    /// Where in `values` this replica's copy of `row` starts. It is about to get `updates` updates.
    #[inline(always)]
    pub fn borrow(&mut self, table: &[Lanes], row: usize, updates: u32) -> usize {
        if self.place_of[row] == ABSENT {
            self.place_of[row] = self.touched.len() as u32;
            self.touched.push((row as u32, 0));
            self.values
                .extend_from_slice(&table[row * self.width..][..self.width]);
        }
        self.touched[self.place_of[row] as usize].1 += updates;
        self.place_of[row] as usize * self.width
    }
}

/// Adds the replicas' changes to the table. A row that each replica has already moved most of its
/// way would overshoot, so the sum is scaled to how far all the updates in turn would have taken
/// it.
pub(super) fn merge(table: &mut [Lanes], replicas: &[Replica], rate: f32) {
    // Two replicas can at worst swing a row about its resting place, so they need little holding
    // back.
    let (width, curvature) = (
        replicas[0].width,
        CURVATURE * ((replicas.len() - 1) as f32 / 7.0).min(1.0).powi(2),
    );
    let piece_rows = (table.len() / width).div_ceil(4 * rayon::current_num_threads());
    table
        .par_chunks_mut(piece_rows * width)
        .enumerate()
        .for_each(|(piece, table)| {
            let rows = piece * piece_rows..piece * piece_rows + table.len() / width;
            let progress =
                |updates: u32| 1.0 - quire_numerics::exp(-curvature * rate * updates as f32);
            let mut change = vec![Lanes::ZERO; width];
            vectorized(
                #[inline(always)]
                || {
                    for (number, replica) in replicas.iter().enumerate() {
                        for &(row, _) in &replica.touched {
                            let row = row as usize;
                            if !rows.contains(&row)
                                || replicas[..number]
                                    .iter()
                                    .any(|earlier| earlier.place_of[row] != ABSENT)
                            {
                                continue;
                            }
                            let own = &mut table[(row - rows.start) * width..][..width];
                            let (mut updates, mut apart, mut copies) = (0, 0.0, 0.0);
                            change.fill(Lanes::ZERO);
                            for other in replicas[number..]
                                .iter()
                                .filter(|other| other.place_of[row] != ABSENT)
                            {
                                let place = other.place_of[row] as usize;
                                updates += other.touched[place].1;
                                apart += progress(other.touched[place].1);
                                copies += 1.0;
                                Lanes::add_scaled(
                                    &mut change,
                                    1.0,
                                    &other.values[place * width..][..width],
                                );
                            }
                            Lanes::add_scaled(&mut change, -copies, own);
                            Lanes::add_scaled(
                                own,
                                if apart > 1e-3 {
                                    progress(updates) / apart
                                } else {
                                    1.0
                                },
                                &change,
                            );
                        }
                    }
                },
            );
        });
}
