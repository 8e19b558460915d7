//! Gives each part its share of every class, rarest class first (Sechidis et al. 2011).

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

/// Rows that go to one part together.
#[derive(Default)]
pub(crate) struct Unit {
    pub rows: usize,
    /// One entry for each class of each row.
    pub strata: Vec<u32>,
    pub part: Option<u8>,
}

/// Fills in the part of each unit that has none.
pub(crate) fn place(units: &mut [Unit], strata: usize, shares: &[f64], seed: u64) {
    let mut totals = vec![0usize; strata];
    units
        .iter()
        .flat_map(|unit| &unit.strata)
        .for_each(|&stratum| totals[stratum as usize] += 1);
    let rarest = |unit: &Unit| {
        unit.strata
            .iter()
            .map(|&stratum| (totals[stratum as usize], stratum as usize))
            .min()
            .unwrap_or_default()
    };

    let mut order: Vec<usize> = (0..units.len()).collect();
    order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
    // Large units go first, so that small ones can even out what they overshoot.
    order.sort_by_cached_key(|&unit| {
        let (total, _) = rarest(&units[unit]);
        (
            units[unit].part.is_none(),
            total,
            units[unit].rows == 1 || units[unit].rows * 50 < total,
        )
    });

    let equal_parts = shares.iter().all(|&share| share == shares[0]);
    let (mut filled, mut rows) = (
        vec![vec![0usize; shares.len()]; strata],
        vec![0usize; shares.len()],
    );
    for unit in order {
        let unit = &mut units[unit];
        let (_, stratum) = rarest(unit);
        let size = unit
            .strata
            .iter()
            .filter(|&&found| found as usize == stratum)
            .count();
        // Sainte-Laguë's rule: the part that would be least full, counting half of what is added.
        let fullness = |part: usize| {
            (
                (filled[stratum][part] as f64 + size as f64 / 2.0) / shares[part],
                rows[part] as f64 / shares[part],
            )
        };
        let emptiest = (0..shares.len())
            .filter(|&part| shares[part] > 0.0)
            .min_by(|&a, &b| {
                fullness(a)
                    .partial_cmp(&fullness(b))
                    .expect("shares are positive")
            });
        let untrained = !equal_parts && filled[stratum][0] == 0;
        let part = *unit.part.get_or_insert(if untrained {
            0
        } else {
            emptiest.unwrap_or_default() as u8
        }) as usize;
        unit.strata
            .iter()
            .for_each(|&stratum| filled[stratum as usize][part] += 1);
        rows[part] += unit.rows;
    }
}
