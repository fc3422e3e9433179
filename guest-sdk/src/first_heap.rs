//! The allocator of the feature `first-heap`.
//!
//! std's allocator grows the memory for its first byte, and the host then changes the memory's protection
//! twice in every call. This one starts in a block of the initial memory, so a small call never grows it.
#![allow(unsafe_code, reason = "an allocator hands out raw memory")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const BLOCK_BYTES: usize = 64 * 1024;
/// Anything larger would soon use the block up.
const MAX_ALLOCATION_BYTES: usize = BLOCK_BYTES / 4;

/// Hands the block out from its start, and takes back only what it gave last. All else is left to std.
struct FirstHeap {
    used: AtomicUsize,
    block: UnsafeCell<[u8; BLOCK_BYTES]>,
}

// SAFETY: `used` is atomic, and each byte of the block has one owner at a time.
unsafe impl Sync for FirstHeap {}

#[cfg(not(test))]
#[global_allocator]
static HEAP: FirstHeap = FirstHeap::new();

impl FirstHeap {
    const fn new() -> Self {
        Self { used: AtomicUsize::new(0), block: UnsafeCell::new([0; BLOCK_BYTES]) }
    }

    fn start(&self) -> *mut u8 {
        self.block.get().cast()
    }

    /// None for memory of std's allocator.
    fn offset_of(&self, pointer: *mut u8) -> Option<usize> {
        Some(pointer.addr().wrapping_sub(self.start().addr())).filter(|it| *it < BLOCK_BYTES)
    }

    /// Moves the end of what is used to `to`, if it is at `from` and the block has room.
    fn move_end(&self, from: usize, to: usize) -> bool {
        to <= BLOCK_BYTES && self.used.compare_exchange(from, to, Relaxed, Relaxed).is_ok()
    }
}

// SAFETY: ranges of the block are aligned as asked, lie within it, and never overlap while they are in use.
// Every other pointer comes from `System`, and goes back to it with the layout that it was given.
unsafe impl GlobalAlloc for FirstHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let used = self.used.load(Relaxed);
        let offset = used + (self.start().addr() + used).wrapping_neg() % layout.align();
        if layout.size() <= MAX_ALLOCATION_BYTES && self.move_end(used, offset + layout.size()) {
            return self.start().wrapping_add(offset);
        }
        // SAFETY: the caller promises the same of `layout`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        match self.offset_of(pointer) {
            Some(offset) => _ = self.move_end(offset + layout.size(), offset),
            // SAFETY: a pointer outside the block came from `System`.
            None => unsafe { System.dealloc(pointer, layout) },
        }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let Some(offset) = self.offset_of(pointer) else {
            // SAFETY: a pointer outside the block came from `System`.
            return unsafe { System.realloc(pointer, layout, size) };
        };
        if self.move_end(offset + layout.size(), offset + size) {
            return pointer;
        }
        // SAFETY: the caller promises that `size` makes a valid layout, and that `pointer` has
        // `layout.size()` bytes. A new allocation cannot overlap those.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(pointer, layout.size().min(size));
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allocations_are_aligned_and_keep_their_bytes_in_the_block_and_beyond() {
        let (mut in_block, mut beyond) = (0, 0);
        for seed in 0..50 {
            let (heap, mut random) = (FirstHeap::new(), fastrand::Rng::with_seed(seed));
            let mut live: Vec<(*mut u8, Layout, u8)> = Vec::new();
            for step in 0..400 {
                let bits = random.u32(1..16);
                let size = random.usize(1..1 << bits);
                let old = (random.bool() && !live.is_empty())
                    .then(|| live.remove(live.len() - 1 - random.usize(..live.len().min(3))));
                let align = old.map_or(1 << random.u32(..8), |(_, layout, _)| layout.align());
                // SAFETY: each pointer is used with the layout that it has, and only while it is live.
                unsafe {
                    let holds = |pointer: *mut u8, size, mark| {
                        std::slice::from_raw_parts(pointer, size).iter().all(|byte| *byte == mark)
                    };
                    let layout = Layout::from_size_align(size, align).unwrap();
                    let pointer = match old {
                        None => heap.alloc(layout),
                        Some((pointer, old, _)) if random.bool() => {
                            heap.dealloc(pointer, old);
                            continue;
                        }
                        Some((pointer, old, mark)) => {
                            let pointer = heap.realloc(pointer, old, size);
                            assert!(holds(pointer, old.size().min(size), mark));
                            pointer
                        }
                    };
                    assert!(pointer.addr().is_multiple_of(align));
                    pointer.write_bytes(step as u8, size);
                    live.push((pointer, layout, step as u8));
                    let mut latest = live.iter().rev().take(8);
                    assert!(latest.all(|(it, layout, mark)| holds(*it, layout.size(), *mark)));
                    match heap.offset_of(pointer) {
                        Some(offset) => {
                            assert!(offset + size <= BLOCK_BYTES);
                            in_block += 1;
                        }
                        None => beyond += 1,
                    }
                }
            }
        }
        assert!(in_block > 1000 && beyond > 1000, "{in_block} and {beyond}");
    }
}
