//! Parallel maps for items that each hold much memory.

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

/// The same, but `sink` gets each result in order as soon as it can, so that few are ever held.
pub fn for_each_in_order<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    sink: impl FnMut(&T, R) + Send,
) {
    let queue = std::sync::Mutex::new((0, std::collections::HashMap::new(), sink));
    map_few_at_once(&(0..items.len()).collect::<Vec<_>>(), |&index| {
        let result = work(&items[index]);
        let (next, waiting, sink) = &mut *queue.lock().expect("no holder of the lock has panicked");
        waiting.insert(index, result);
        while let Some(result) = waiting.remove(next) {
            sink(&items[*next], result);
            *next += 1;
        }
    });
}
