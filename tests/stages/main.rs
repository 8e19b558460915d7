//! The real binaries, end to end, on small fixtures and seeded corpora.

mod archives;
mod corpus;
mod workdir;

mod auto;
mod bad_rows;
mod dense;
mod errors;
mod evaluate;
mod featurize;
mod folders_and_lines;
mod inspect;
mod linear;
mod mail;
mod mutations;
mod networks;
mod pipeline;
mod predict;
mod refusals;
mod reuters;
mod split;
mod table;
mod threads;
mod tokens;
mod vectors;
