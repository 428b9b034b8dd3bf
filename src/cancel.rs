//! Stops a run from another thread.
//!
//! A run that can be cancelled has threads of its own, which know its flag. So any loop can call
//! [`checkpoint`] without being handed anything, and the stack unwinds from there.

use std::cell::OnceCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{Error, Result};

/// A flag that stops the runs which were given it. Its clones share the flag.
///
/// A run stops by unwinding, so in a program built with `panic = "abort"` it fails only at its end.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Returns at once. The runs stop at their next iteration, or once a matrix decomposition under way
    /// has ended, which takes seconds on thousands of terms.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

thread_local!(static OF_THIS_RUN: OnceCell<Cancellation> = const { OnceCell::new() });

/// What a cancelled run unwinds with.
struct Cancelled;

/// Ends the current run if it has been cancelled. Call it in long loops, while no lock is held.
#[inline]
pub fn checkpoint() {
    if cfg!(panic = "unwind") && OF_THIS_RUN.with(|flag| flag.get().is_some_and(Cancellation::is_cancelled)) {
        // Unlike a panic, this prints nothing.
        panic::resume_unwind(Box::new(Cancelled));
    }
}

/// Does `work` on so many threads: the current pool's, if they will do.
pub fn run_on(threads: usize, cancellation: Option<&Cancellation>, work: impl FnOnce() + Send) -> Result<()> {
    if cancellation.is_none() && threads == rayon::current_num_threads() {
        work();
        return Ok(());
    }
    let flag = cancellation.cloned().unwrap_or_default();
    let own = flag.clone();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .start_handler(move |_| _ = OF_THIS_RUN.with(|cell| cell.set(own.clone())))
        .build()
        .map_err(|cause| Error::Failed(format!("cannot start threads: {cause}")))?;
    match panic::catch_unwind(AssertUnwindSafe(|| pool.install(work))) {
        Err(payload) if !payload.is::<Cancelled>() => panic::resume_unwind(payload),
        _ if flag.is_cancelled() => Err(Error::Cancelled),
        _ => Ok(()),
    }
}
