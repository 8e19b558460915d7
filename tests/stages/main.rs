//! The real binaries, end to end, on small fixtures and seeded corpora.

mod archives;
mod corpus;
mod workdir;
mod writers;

mod auto;
mod bad_rows;
mod commands_page;
mod dense;
mod errors;
mod etl;
mod evaluate;
mod explain;
mod faults;
mod featurize;
mod folders_and_lines;
mod formats;
mod inspect;
mod library;
mod linear;
mod mail;
mod mutations;
mod networks;
mod pairs;
mod pipeline;
mod predict;
mod refusals;
mod report;
mod reuters;
mod split;
mod style;
mod table;
mod threads;
mod tokens;
mod vectors;
mod verifier;
