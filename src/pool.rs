//! The ordered parallel map, for items that each hold much memory.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use rayon::prelude::*;

/// How many results may wait for a slow one before them.
#[derive(Clone, Copy, PartialEq)]
pub enum Backlog {
    /// A few for each thread, after which all threads wait. For many large results that come quickly.
    Bounded,
    Unbounded,
}

/// Each holder is soon done, and a thread that goes to sleep is slow to wake.
fn take<T>(lock: &Mutex<T>) -> MutexGuard<'_, T> {
    let spun = (0..20_000).find_map(|_| lock.try_lock().inspect_err(|_| std::hint::spin_loop()).ok());
    spun.unwrap_or_else(|| lock.lock().expect("no holder of the lock has panicked"))
}

/// Starts the `items` in order, and gives `sink` their results in order, up to its first error. No more
/// are under way than there are threads, whereas rayon's own map starts another whenever a thread waits
/// inside one. `items` and `sink` must not use the thread pool.
pub fn for_each_in_order<T: Send, R: Send, E: Send>(
    items: impl Iterator<Item = T> + Send,
    backlog: Backlog,
    work: impl Fn(T) -> R + Sync,
    sink: impl FnMut(R) -> Result<(), E> + Send,
) -> Result<(), E> {
    let most_workers =
        if backlog == Backlog::Bounded { 32 } else { items.size_hint().1.unwrap_or(usize::MAX) };
    let workers = rayon::current_num_threads().min(most_workers).max(1);
    let (source, waiting, drain) =
        (Mutex::new((items, 0)), Mutex::new(HashMap::new()), Mutex::new((sink, Ok(()))));
    let (handed_on, is_over, is_paused) =
        (AtomicUsize::new(0), AtomicBool::new(false), AtomicBool::new(false));
    let next_item = || {
        crate::cancel::checkpoint();
        let (items, started) = &mut *take(&source);
        is_paused.fetch_or(
            backlog == Backlog::Bounded && *started > handed_on.load(Relaxed) + 4 * workers,
            Relaxed,
        );
        if is_over.load(Relaxed) || is_paused.load(Relaxed) {
            return None;
        }
        let item = items.next();
        is_over.fetch_or(item.is_none(), Relaxed);
        *started += 1;
        Some((*started - 1, item?))
    };
    // The sink may wait long for fresh memory, so a thread that finds it busy goes on with its work.
    let hand_on = || {
        let Ok(mut drain) = drain.try_lock() else { return };
        let (sink, outcome) = &mut *drain;
        let next = || take(&waiting).remove(&handed_on.load(Relaxed));
        while outcome.is_ok()
            && let Some(result) = next()
        {
            *outcome = sink(result);
            is_over.fetch_or(outcome.is_err(), Relaxed);
            handed_on.fetch_add(1, Relaxed);
        }
    };
    // An item stays with one thread, and so in one core's cache.
    let keep_working = |_| {
        while let Some((index, item)) = next_item() {
            let result = work(item);
            take(&waiting).insert(index, result);
            hand_on();
        }
    };
    while !is_over.load(Relaxed) {
        is_paused.store(false, Relaxed);
        (0..workers).into_par_iter().with_max_len(1).for_each(keep_working);
        hand_on();
    }
    std::mem::replace(&mut take(&drain).1, Ok(()))
}

/// The same, with the results collected.
pub fn map_few_at_once<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results = Vec::with_capacity(items.len());
    let Ok(()) = for_each_in_order(items.iter(), Backlog::Unbounded, work, |result| {
        results.push(result);
        Ok::<_, Infallible>(())
    });
    results
}
