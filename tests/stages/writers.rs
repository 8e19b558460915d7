//! Made-up writers, who draw on the same words and differ only in their habits.

use serde_json::{Value, json};

use crate::corpus::Random;

/// How a sentence opens, joins, pauses, goes on and ends.
const HABITS: [[&str; 4]; 5] = [
    ["The", "THE", "A", "this"],
    ["and", "but", "or", "with"],
    [", ", " , ", "; ", " - "],
    ["of", "in", "by", "for"],
    [". ", "! ", "... ", ".  "],
];

/// A writer keeps each habit three times in four.
fn sentence(random: &mut Random, writer: usize) -> String {
    let mut own = Random(500 + writer as u64);
    let [opening, join, pause, link, end] = HABITS.map(|choices| {
        let usual = own.below(4);
        choices[if random.below(3) == 0 {
            random.below(4)
        } else {
            usual
        }]
    });
    let [a, b, c, d] = [(); 4].map(|()| random.filler(1));
    format!("{opening} {a} {join} {b}{pause}{c} {link} {d}{end}")
}

/// Three sentences by `writer`.
pub fn letter(random: &mut Random, writer: usize) -> String {
    String::from_iter((0..3).map(|_| sentence(random, writer)))
        .trim_end()
        .to_owned()
}

/// Letters that take the writers w0, w1... in turn.
pub fn writers(count: usize, letters_each: usize) -> Vec<Value> {
    let mut random = Random(4);
    let row = |row: usize| {
        let writer = row % count;
        json!({ "id": format!("r{row}"), "text": letter(&mut random, writer), "label": format!("w{writer}") })
    };
    (0..count * letters_each).map(row).collect()
}
