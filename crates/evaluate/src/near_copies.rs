//! Finds texts that share most of their character runs, by MinHash (Broder 1997) with banding.

use quire_numerics::vectorized;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

/// The least share of their runs that near copies have in common (Jaccard's index).
pub const LEAST_LIKENESS: f32 = 0.8;
const RUN_BYTES: usize = 5;
/// Two texts at the least likeness agree in some band 99 times in 100.
const BANDS: usize = 8;
const BAND_HASHES: usize = 4;
/// A band that very many texts share is boilerplate, and only its first few are tried.
const MOST_TRIED: usize = 16;

/// For each of `queries`, the likest of `known` and how like it is, where that is enough.
pub(crate) fn find(known: &[&str], queries: &[&str]) -> Vec<Option<(usize, f32)>> {
    let entries =
        |(place, text): (usize, &&str)| bands(&runs(text)).map(|band| (band, place as u32));
    let mut index: Vec<(u64, u32)> = known
        .par_iter()
        .enumerate()
        .flat_map_iter(entries)
        .collect();
    index.par_sort_unstable();
    let likest = |text: &&str| {
        let own = runs(text);
        let sharing = |band: u64| {
            let first = index.partition_point(|entry| entry.0 < band);
            index[first..]
                .iter()
                .take_while(move |entry| entry.0 == band)
                .take(MOST_TRIED)
                .map(|entry| entry.1 as usize)
        };
        let mut candidates: Vec<usize> = bands(&own).into_iter().flat_map(sharing).collect();
        candidates.sort_unstable();
        candidates.dedup();
        let own = distinct(own);
        let evaluation = candidates
            .into_iter()
            .map(|place| (place, likeness(&own, &distinct(runs(known[place])))));
        evaluation
            .filter(|found| found.1 >= LEAST_LIKENESS)
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
    };
    queries.par_iter().map(likest).collect()
}

/// Hashes of the runs of a text, with case and white space folded. A shorter text is one run.
fn runs(text: &str) -> Vec<u32> {
    let folded = quire_text::normalize::folded(text);
    folded
        .windows(RUN_BYTES.min(folded.len()).max(1))
        .map(|run| xxh3_64(run) as u32)
        .collect()
}

fn bands(runs: &[u32]) -> [u64; BANDS] {
    let multipliers: [u32; BANDS * BAND_HASHES] =
        std::array::from_fn(|hash| xxh3_64(&[hash as u8]) as u32 | 1);
    let mut least = [u32::MAX; BANDS * BAND_HASHES];
    vectorized(
        #[inline(always)]
        || {
            for &run in runs {
                least
                    .iter_mut()
                    .zip(&multipliers)
                    .for_each(|(least, multiplier)| {
                        *least = run.wrapping_mul(*multiplier).min(*least)
                    });
            }
        },
    );
    std::array::from_fn(|band| {
        xxh3_64(bytemuck::cast_slice(
            &least[band * BAND_HASHES..][..BAND_HASHES],
        ))
    })
}

fn distinct(mut runs: Vec<u32>) -> Vec<u32> {
    runs.sort_unstable();
    runs.dedup();
    runs
}

/// NaN for two empty texts, which are like nothing.
fn likeness(a: &[u32], b: &[u32]) -> f32 {
    let shared = a.iter().filter(|run| b.binary_search(run).is_ok()).count();
    shared as f32 / (a.len() + b.len() - shared) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_is_near_and_a_shared_half_is_not() {
        let text = |words: std::ops::Range<u32>| {
            words
                .map(|word| format!("{:x} ", word * 7919))
                .collect::<String>()
        };
        let known = [text(500..560), text(0..60), String::new()];
        let queries = [text(1..61).to_uppercase(), text(30..90), String::new()];
        let found = find(
            &known.each_ref().map(String::as_str),
            &queries.each_ref().map(String::as_str),
        );
        assert_eq!(
            Vec::from_iter(found.iter().map(|found| found.map(|found| found.0))),
            [Some(1), None, None]
        );
    }
}
