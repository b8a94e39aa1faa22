//! The memory limit. It is kept by counting allocations, which works alike on every system, whereas
//! macOS enforces none of the limits that it offers.
#![allow(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    process,
    sync::atomic::{AtomicIsize, Ordering::Relaxed},
};

use crate::OUT_OF_MEMORY;

const NO_LIMIT: isize = 0;

static LIMIT: AtomicIsize = AtomicIsize::new(NO_LIMIT);
/// The bytes that have been allocated since the first limit was set, less those freed since.
static ALLOCATED: AtomicIsize = AtomicIsize::new(0);

/// The system's allocator, with the memory limit of a child. The program must make it its
/// `#[global_allocator]`. In any process but a child it counts nothing.
pub struct Allocator;

pub fn set_limit(bytes: u64) {
    let limit = isize::try_from(bytes).unwrap_or(isize::MAX);
    LIMIT.store(limit.max(1), Relaxed);
}

/// Counts a change in the allocated bytes, and ends the process if it would pass the limit.
#[inline]
fn count(change: isize) {
    let limit = LIMIT.load(Relaxed);
    if limit == NO_LIMIT {
        return;
    }
    let allocated = ALLOCATED.fetch_add(change, Relaxed).saturating_add(change);
    if allocated > limit {
        // Exiting may allocate. Failing the allocation instead would abort, which looks like a crash.
        LIMIT.store(NO_LIMIT, Relaxed);
        process::exit(OUT_OF_MEMORY);
    }
}

// SAFETY: Each method passes its arguments on to the system's allocator, and `count` never unwinds.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed());
        unsafe { System.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed());
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size.cast_signed() - layout.size().cast_signed());
        unsafe { System.realloc(pointer, layout, size) }
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-layout.size().cast_signed());
        unsafe { System.dealloc(pointer, layout) }
    }
}
