//! The edges of a trie, (node, symbol) to child, in a flat hash table.
//!
//! N-gram counting is bound by cache misses. A general map takes two for each look-up and cannot
//! overlap them; this takes one, and lets callers issue a text's loads together before resolving
//! any.

/// The empty n-gram.
pub const ROOT: u32 = 0;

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
        Self {
            slots: vec![Slot::default(); edges * 3 + 8],
            filled: 0,
        }
    }

    /// Where the search for an edge starts. Asks for that slot from memory, to have it when it is
    /// needed.
    #[inline]
    pub fn locate(&self, parent: u32, symbol: u32) -> usize {
        let mixed =
            (u64::from(symbol) << 32 | u64::from(parent)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        let home = ((u128::from(mixed) * self.slots.len() as u128) >> 64) as usize;
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads nor faults, whatever
        // the address.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(self.slots.as_ptr().wrapping_add(home).cast());
        }
        home
    }

    #[inline]
    fn find(&self, mut place: usize, parent: u32, symbol: u32) -> usize {
        loop {
            let slot = self.slots[place];
            if (slot.parent ^ parent) | (slot.symbol ^ symbol) == 0 || slot.child == ROOT {
                return place;
            }
            place = if place + 1 == self.slots.len() {
                0
            } else {
                place + 1
            };
        }
    }

    /// The child, or the root where there is none.
    #[inline]
    pub fn child(&self, parent: u32, symbol: u32) -> u32 {
        self.child_from(self.locate(parent, symbol), parent, symbol)
    }

    #[inline]
    pub fn child_from(&self, home: usize, parent: u32, symbol: u32) -> u32 {
        self.slots[self.find(home, parent, symbol)].child
    }

    /// The child, which becomes `new_child` where there was none. There must be room for it.
    #[inline]
    pub fn child_or_insert(
        &mut self,
        home: usize,
        parent: u32,
        symbol: u32,
        new_child: u32,
    ) -> u32 {
        let place = self.find(home, parent, symbol);
        if self.slots[place].child == ROOT {
            self.slots[place] = Slot {
                parent,
                symbol,
                child: new_child,
            };
            self.filled += 1;
            return new_child;
        }
        self.slots[place].child
    }

    /// Makes room for `more` edges, which moves every home.
    pub fn reserve(&mut self, more: usize) {
        if (self.filled + more) * 2 > self.slots.len() {
            let old = std::mem::replace(self, Self::with_capacity((self.filled + more) * 2));
            for Slot {
                parent,
                symbol,
                child,
            } in old.slots.into_iter().filter(|slot| slot.child != ROOT)
            {
                self.child_or_insert(self.locate(parent, symbol), parent, symbol, child);
            }
        }
    }
}
