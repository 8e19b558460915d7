//! A set of n-grams as a trie, and counting them in a sequence of symbols.

use std::sync::OnceLock;

use crate::Orders;
use crate::analyzer::START;
use crate::edges::{Edges, ROOT};

/// How many look-ups are put in flight together.
pub(crate) const IN_FLIGHT: usize = 64;

const LONG_TEXT: usize = 1 << 18;

/// Node `n` is the n-gram of node `parents[n]` followed by `symbols[n]`.
///
/// Nodes are in falling order of document frequency, the shorter first. So a node follows its
/// prefix and its suffix, and the first `k` nodes are the `k` commonest.
#[derive(Clone)]
pub struct Ngrams {
    parents: Vec<u32>,
    symbols: Vec<u32>,
    edges: Edges,
    suffixes: OnceLock<Vec<u32>>,
    orders: OnceLock<Vec<u8>>,
}

/// Buffers that counting reuses from text to text.
#[derive(Default)]
pub struct Scratch {
    pub(crate) symbols: Vec<u32>,
    /// The n-gram that starts at each place; the root once it is unknown.
    nodes: Vec<u32>,
    found: Vec<u32>,
    spare: Vec<u32>,
}

impl Ngrams {
    /// Gives nothing unless every node follows its parent.
    pub fn new(parents: Vec<u32>, symbols: Vec<u32>) -> Option<Self> {
        let ordered = parents
            .iter()
            .enumerate()
            .skip(1)
            .all(|(node, &parent)| (parent as usize) < node);
        if parents.is_empty() || parents.len() != symbols.len() || !ordered {
            return None;
        }
        let mut edges = Edges::with_capacity(parents.len());
        let mut homes = [0; IN_FLIGHT];
        for start in (1..parents.len()).step_by(IN_FLIGHT) {
            let nodes = start..parents.len().min(start + IN_FLIGHT);
            nodes
                .clone()
                .zip(&mut homes)
                .for_each(|(node, home)| *home = edges.locate(parents[node], symbols[node]));
            for (node, home) in nodes.zip(homes) {
                edges.child_or_insert(home, parents[node], symbols[node], node as u32);
            }
        }
        Some(Self {
            parents,
            symbols,
            edges,
            suffixes: OnceLock::new(),
            orders: OnceLock::new(),
        })
    }

    /// The number of nodes, the root included.
    pub fn nodes(&self) -> usize {
        self.parents.len()
    }

    /// Each node's n-gram less its last symbol.
    pub fn parents(&self) -> &[u32] {
        &self.parents
    }

    pub fn symbols(&self) -> &[u32] {
        &self.symbols
    }

    /// Each node's n-gram less its first symbol.
    pub fn suffixes(&self) -> &[u32] {
        self.suffixes.get_or_init(|| {
            let mut suffixes = vec![ROOT; self.nodes()];
            for node in (1..self.nodes()).filter(|&node| self.parents[node] != ROOT) {
                suffixes[node] = self
                    .edges
                    .child(suffixes[self.parents[node] as usize], self.symbols[node]);
            }
            suffixes
        })
    }

    /// Each node's length.
    pub fn orders(&self) -> &[u8] {
        self.orders.get_or_init(|| {
            let mut orders = vec![0u8; self.nodes()];
            for node in 1..self.nodes() {
                orders[node] = orders[self.parents[node] as usize].saturating_add(1);
            }
            orders
        })
    }

    pub(crate) fn has_symbol(&self, symbol: u32) -> bool {
        self.edges.child(ROOT, symbol) != ROOT
    }

    /// The node of the start mark, or the root where texts have no marks.
    pub fn start(&self) -> u32 {
        self.edges.child(ROOT, START)
    }

    /// Calls `emit` with each node of the given lengths in `scratch.symbols` and its count, in
    /// rising order.
    pub(crate) fn count(
        &self,
        orders: Orders,
        scratch: &mut Scratch,
        mut emit: impl FnMut(u32, u32),
    ) {
        let Scratch {
            symbols,
            nodes,
            found,
            spare,
        } = scratch;
        nodes.clear();
        nodes.resize(symbols.len(), ROOT);
        found.clear();
        // For a very long text, a counter for each node is far smaller than a list of occurrences.
        let mut counts = vec![
            0u32;
            if symbols.len() > self.nodes().max(LONG_TEXT) {
                self.nodes()
            } else {
                0
            }
        ];
        let mut homes = [0; IN_FLIGHT];
        for order in 1..=orders.longest.min(symbols.len()) {
            nodes.truncate(symbols.len() + 1 - order);
            for (nodes, symbols) in nodes
                .chunks_mut(IN_FLIGHT)
                .zip(symbols[order - 1..].chunks(IN_FLIGHT))
            {
                for ((home, &node), &symbol) in homes.iter_mut().zip(&*nodes).zip(symbols) {
                    *home = self.edges.locate(node, symbol);
                }
                for ((&home, node), &symbol) in homes.iter().zip(nodes).zip(symbols) {
                    if order == 1 || *node != ROOT {
                        *node = self.edges.child_from(home, *node, symbol);
                    }
                }
            }
            if order >= orders.shortest && counts.is_empty() {
                found.extend_from_slice(nodes);
            } else if order >= orders.shortest {
                nodes.iter().for_each(|&node| counts[node as usize] += 1);
            }
        }
        (0..)
            .zip(counts)
            .skip(1)
            .filter(|&(_, count)| count > 0)
            .for_each(|(node, count)| emit(node, count));
        sort(found, spare, self.nodes());
        let unknown = found.partition_point(|&node| node == ROOT);
        found[unknown..]
            .chunk_by(|a, b| a == b)
            .for_each(|run| emit(run[0], run.len() as u32));
    }
}

/// Sorts numbers below `limit`. A radix sort, which wins from about a sentence's worth of n-grams.
fn sort(numbers: &mut Vec<u32>, spare: &mut Vec<u32>, limit: usize) {
    if numbers.len() < 200 {
        return numbers.sort_unstable();
    }
    if numbers.len() < 3000 {
        radix_sort::<256>(numbers, spare, limit)
    } else {
        radix_sort::<1024>(numbers, spare, limit)
    }
}

fn radix_sort<const DIGITS: usize>(numbers: &mut Vec<u32>, spare: &mut Vec<u32>, limit: usize) {
    spare.resize(numbers.len(), 0);
    for shift in (0..limit.next_power_of_two().trailing_zeros()).step_by(DIGITS.ilog2() as usize) {
        let digit = |number: u32| (number >> shift) as usize % DIGITS;
        let mut starts = [0u32; DIGITS];
        numbers
            .iter()
            .for_each(|&number| starts[digit(number)] += 1);
        starts
            .iter_mut()
            .fold(0, |total, start| total + std::mem::replace(start, total));
        for &number in numbers.iter() {
            let start = &mut starts[digit(number)];
            spare[*start as usize] = number;
            *start += 1;
        }
        std::mem::swap(numbers, spare);
    }
}
