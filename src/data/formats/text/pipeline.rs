//! Overlaps reading a file, parsing it and using the rows.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use rayon::prelude::*;

use crate::error::Mistake;

/// Each holder is soon done, and a thread that goes to sleep is slow to wake.
fn take<T>(lock: &Mutex<T>) -> MutexGuard<'_, T> {
    let spun = (0..20_000).find_map(|_| lock.try_lock().inspect_err(|_| std::hint::spin_loop()).ok());
    spun.unwrap_or_else(|| lock.lock().expect("no holder of the lock has panicked"))
}

/// `work` runs in parallel on the pieces that `fetch` gives until it has no more, and `sink` gets
/// the results in order. The mistake returned is the first in the file. `fetch` and `sink` must
/// not use the thread pool.
pub fn pipeline<Piece: Send, T: Send>(
    fetch: impl FnMut() -> Result<Option<Piece>, Mistake> + Send,
    work: impl Fn(Piece) -> Result<T, Mistake> + Sync,
    sink: impl FnMut(T) -> Result<(), Mistake> + Send,
) -> Result<(), Mistake> {
    let workers = rayon::current_num_threads().min(32);
    let (source, waiting, drain) =
        (Mutex::new((fetch, 0)), Mutex::new(HashMap::new()), Mutex::new((sink, Ok(()))));
    let (handed_on, is_over, is_paused) =
        (AtomicUsize::new(0), AtomicBool::new(false), AtomicBool::new(false));
    let next_piece = || {
        let (fetch, fetched) = &mut *take(&source);
        // Far ahead of a slow piece, all stop and wait for it, which bounds the memory.
        is_paused.fetch_or(*fetched > handed_on.load(Relaxed) + 4 * workers, Relaxed);
        if is_over.load(Relaxed) || is_paused.load(Relaxed) {
            return None;
        }
        let piece = fetch().transpose();
        is_over.fetch_or(!matches!(piece, Some(Ok(_))), Relaxed);
        *fetched += 1;
        Some((*fetched - 1, piece?))
    };
    // The sink may wait long for fresh memory, so a thread that finds it busy goes on with its work.
    let hand_on = || {
        let Ok(mut drain) = drain.try_lock() else { return };
        let (sink, outcome) = &mut *drain;
        let next = || -> Option<Result<T, Mistake>> { take(&waiting).remove(&handed_on.load(Relaxed)) };
        while outcome.is_ok()
            && let Some(result) = next()
        {
            *outcome = result.and_then(&mut *sink);
            is_over.fetch_or(outcome.is_err(), Relaxed);
            handed_on.fetch_add(1, Relaxed);
        }
    };
    // A piece stays with one thread, and so in one core's cache.
    let keep_working = |_| {
        while let Some((index, piece)) = next_piece() {
            let result = piece.and_then(&work);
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
