//! A parallel map for items that each hold much memory.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

/// Starts the items in order, and never has more under way than there are threads. A plain
/// parallel map would start another whenever a thread waits inside one.
pub fn map_few_at_once<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        Some((index, work(items.get(index)?)))
    };
    let workers = 0..rayon::current_num_threads().min(items.len());
    let mut done: Vec<(usize, R)> =
        workers.into_par_iter().with_max_len(1).flat_map_iter(|_| std::iter::from_fn(take)).collect();
    done.sort_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}
