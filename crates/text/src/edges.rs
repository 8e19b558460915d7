//! The edges of a trie, (node, symbol) to child, in a flat hash table.
//!
//! N-gram counting is bound by cache misses. A general map takes two for each look-up and cannot overlap
//! them; this takes one, and lets callers issue a text's loads together before resolving any.

use crate::ngrams::ROOT;

/// An edge; the root is no one's child, so it marks an empty slot.
#[derive(Clone, Copy, Default)]
pub(crate) struct Slot {
    parent: u32,
    symbol: u32,
    child: u32,
}

#[derive(Clone)]
pub(crate) struct Edges {
    slots: Vec<Slot>,
    filled: usize,
}

impl Edges {
    pub fn with_capacity(edges: usize) -> Self {
        Self { slots: vec![Slot::default(); edges * 5 / 2 + 8], filled: 0 }
    }

    #[inline]
    fn home(&self, parent: u32, symbol: u32) -> usize {
        let key = (u64::from(parent) << 32 | u64::from(symbol)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = (key ^ key >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        ((u128::from(mixed) * self.slots.len() as u128) >> 64) as usize
    }

    /// Loads the slot where a search would start, with no branch to stall the loads that follow.
    #[inline]
    pub fn touch(&self, parent: u32, symbol: u32) -> u32 {
        self.slots[self.home(parent, symbol)].child
    }

    #[inline]
    fn find(&self, parent: u32, symbol: u32) -> usize {
        let mut place = self.home(parent, symbol);
        loop {
            let slot = self.slots[place];
            if (slot.parent == parent) & (slot.symbol == symbol) | (slot.child == ROOT) {
                return place;
            }
            place = if place + 1 == self.slots.len() { 0 } else { place + 1 };
        }
    }

    /// The child, or the root where there is none.
    #[inline]
    pub fn child(&self, parent: u32, symbol: u32) -> u32 {
        self.slots[self.find(parent, symbol)].child
    }

    /// The child, which becomes `new_child` where there was none.
    #[inline]
    pub fn child_or_insert(&mut self, parent: u32, symbol: u32, new_child: u32) -> u32 {
        let place = self.find(parent, symbol);
        if self.slots[place].child != ROOT {
            return self.slots[place].child;
        }
        self.slots[place] = Slot { parent, symbol, child: new_child };
        self.filled += 1;
        if self.filled * 2 > self.slots.len() {
            self.grow();
        }
        new_child
    }

    #[cold]
    fn grow(&mut self) {
        let old = std::mem::replace(self, Self::with_capacity(self.filled * 2));
        for slot in old.slots.into_iter().filter(|slot| slot.child != ROOT) {
            self.child_or_insert(slot.parent, slot.symbol, slot.child);
        }
    }
}
