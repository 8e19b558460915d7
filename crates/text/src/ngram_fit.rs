//! Finds the n-grams of a corpus that are common enough, one length at a time.
//!
//! An n-gram is in no more documents than its prefix, so only those that pass are grown. N-grams
//! with different first symbols share no node, which lets shards count apart. Nodes are numbered by
//! what they are and where they first occur, so the result does not depend on the sharding.

use quire_core::{Context, Result};
use rayon::prelude::*;

use crate::Corpus;
use crate::analyzer::BREAK;
use crate::edges::{Edges, ROOT};
use crate::ngrams::IN_FLIGHT;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The fewest documents that an n-gram must be in.
    pub min_documents: u32,
    /// The rarest n-grams, the longest first, are dropped to stay within this many.
    pub max_ngrams: usize,
}

/// Parallel lists, the root first.
pub(crate) struct Found {
    pub parents: Vec<u32>,
    pub symbols: Vec<u32>,
    pub document_frequency: Vec<u32>,
}

/// An occurrence of an n-gram that may yet grow.
#[derive(Clone, Copy)]
struct Cursor {
    next: u32,
    document: u32,
    node: u32,
}

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    /// The place of its last symbol at its first occurrence.
    first: u32,
    documents: u32,
    last_document: u32,
}

struct Shard {
    cursors: Vec<Cursor>,
    nodes: Vec<Node>,
    /// Where the nodes of each length start, and where the last end.
    levels: Vec<usize>,
}

/// The place of a group of equally common and long n-grams: lower ranks are kept first.
fn rank(documents: u32, order: usize) -> u64 {
    u64::from(u32::MAX - documents) << 8 | order as u64
}

pub(crate) fn find(
    corpus: &Corpus,
    longest: usize,
    limits: Limits,
    context: &Context,
) -> Result<Found> {
    let mut shards = Shard::deal(corpus, 4 * rayon::current_num_threads());
    let mut worst = rank(limits.min_documents, 255);
    let mut sizes = std::collections::BTreeMap::<u64, usize>::new();
    for order in 1..=longest {
        let grow = |shard: &mut Shard| {
            context
                .check_cancelled()
                .map(|()| shard.grow(corpus, order, worst))
        };
        let grown: Vec<_> = shards.par_iter_mut().map(grow).collect::<Result<_>>()?;
        for (documents, size) in grown.into_iter().flatten() {
            *sizes.entry(rank(documents, order)).or_default() += size;
        }
        let mut total = 0;
        if let Some((&over, _)) = sizes.iter().find(|(_, size)| {
            total += **size;
            total > limits.max_ngrams
        }) {
            worst = worst.min(over - 1);
        }
    }
    shards
        .iter_mut()
        .for_each(|shard| shard.cursors = Vec::new());
    Ok(number(corpus, &shards, worst))
}

impl Shard {
    fn deal(corpus: &Corpus, count: usize) -> Vec<Self> {
        let shard_of = |symbol: u32| {
            ((u64::from(symbol.wrapping_mul(0x9e37_79b9)) * count as u64) >> 32) as usize
        };
        let mut sizes = vec![0; count];
        corpus
            .symbols
            .iter()
            .for_each(|&symbol| sizes[shard_of(symbol)] += 1);
        let mut cursors: Vec<Vec<Cursor>> = sizes.into_iter().map(Vec::with_capacity).collect();
        let mut start = 0;
        for (document, &end) in (0..).zip(&corpus.ends) {
            for next in start..end {
                cursors[shard_of(corpus.symbols[next as usize])].push(Cursor {
                    next,
                    document,
                    node: ROOT,
                });
            }
            start = end;
        }
        let root = Node {
            parent: ROOT,
            first: 0,
            documents: u32::MAX,
            last_document: 0,
        };
        cursors
            .into_iter()
            .map(|cursors| Self {
                cursors,
                nodes: vec![root],
                levels: vec![1],
            })
            .collect()
    }

    /// Counts the n-grams of length `order`, and returns how many there are of each document
    /// frequency.
    fn grow(&mut self, corpus: &Corpus, order: usize, worst: u64) -> foldhash::HashMap<u32, usize> {
        let Self {
            cursors,
            nodes,
            levels,
        } = self;
        let level = nodes.len();
        let parents = level - levels[levels.len().saturating_sub(2)].min(level);
        let grows: Vec<bool> = nodes
            .iter()
            .map(|node| rank(node.documents, order) <= worst)
            .collect();
        let mut edges = Edges::with_capacity((3 * parents).min(cursors.len()));
        cursors.retain(|cursor| {
            grows[cursor.node as usize] & (corpus.symbols[cursor.next as usize] != BREAK)
        });
        let mut homes = [0; IN_FLIGHT];
        for batch in cursors.chunks_mut(IN_FLIGHT) {
            edges.reserve(batch.len());
            for (home, cursor) in homes.iter_mut().zip(&*batch) {
                *home = edges.locate(cursor.node, corpus.symbols[cursor.next as usize]);
            }
            for (&home, cursor) in homes.iter().zip(batch.iter_mut()) {
                let Cursor {
                    next,
                    document,
                    node: parent,
                } = *cursor;
                let node = edges.child_or_insert(
                    home,
                    parent,
                    corpus.symbols[next as usize],
                    nodes.len() as u32,
                );
                if node as usize == nodes.len() {
                    nodes.push(Node {
                        parent,
                        first: next,
                        documents: 0,
                        last_document: u32::MAX,
                    });
                }
                *cursor = Cursor {
                    next: next + 1,
                    document,
                    node,
                };
            }
            for cursor in batch {
                let counted = &mut nodes[cursor.node as usize];
                counted.documents += u32::from(counted.last_document != cursor.document);
                counted.last_document = cursor.document;
            }
        }
        levels.push(nodes.len());
        let mut sizes = foldhash::HashMap::default();
        nodes[level..]
            .iter()
            .for_each(|node| *sizes.entry(node.documents).or_default() += 1);
        sizes
    }
}

fn number(corpus: &Corpus, shards: &[Shard], worst: u64) -> Found {
    let mut kept: Vec<(u64, u32, u32, u32)> = Vec::new();
    for (index, shard) in (0..).zip(shards) {
        for (order, level) in (1..).zip(shard.levels.windows(2)) {
            let ranked = (level[0]..level[1]).map(|local| {
                let node = shard.nodes[local];
                (rank(node.documents, order), node.first, index, local as u32)
            });
            kept.extend(ranked.filter(|entry| entry.0 <= worst));
        }
    }
    // The runs of one shard and length are already in order of first occurrence, which a stable
    // sort exploits.
    kept.par_sort_by_key(|&(rank, first, ..)| (rank, first));
    let mut numbers: Vec<Vec<u32>> = shards
        .iter()
        .map(|shard| vec![ROOT; shard.nodes.len()])
        .collect();
    let mut found = Found {
        parents: vec![ROOT],
        symbols: vec![BREAK],
        document_frequency: vec![corpus.ends.len() as u32],
    };
    for (_, first, shard, local) in kept {
        let (node, numbers) = (
            shards[shard as usize].nodes[local as usize],
            &mut numbers[shard as usize],
        );
        numbers[local as usize] = found.parents.len() as u32;
        found.parents.push(numbers[node.parent as usize]);
        found.symbols.push(corpus.symbols[first as usize]);
        found.document_frequency.push(node.documents);
    }
    found
}
