//! Lets the folds share their passes over one design.
//!
//! A pass over a large design waits on memory, and serves six folds in little more time than one. So a
//! method is `async`: it pauses at each pass, until the others have come to theirs. There is no runtime.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use rayon::prelude::*;

/// How many strengths a fold may be ahead of the slowest.
const MOST_LEAD: usize = 1;

/// Where a method leaves the pass that it wants made, and finds it again.
pub struct Mailbox<P>(Arc<Mutex<Option<P>>>);

impl<P> Mailbox<P> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }

    fn swap(&self, pass: Option<P>) -> Option<P> {
        std::mem::replace(&mut self.0.lock().expect("no holder of the lock has panicked"), pass)
    }

    /// Pauses until the pass has been made.
    pub async fn request(&self, pass: P) -> P {
        let mut pass = Some(pass);
        poll_fn(|_| self.swap(pass.take()).map_or(Poll::Pending, Poll::Ready)).await
    }
}

/// Runs tasks to their ends. Each must wait for nothing but its mailbox, which `make_all` serves. `progress` tells
/// how far a pass's task has come. One that is well ahead waits, or the last task would end up working alone.
pub fn run<P: Send, T: Send>(
    tasks: impl IntoIterator<Item = (Mailbox<P>, impl Future<Output = T> + Send)>,
    progress: impl Fn(&P) -> usize,
    make_all: impl Fn(&mut [P]),
) -> Vec<T> {
    let mut tasks: Vec<_> =
        tasks.into_iter().map(|(mailbox, task)| (mailbox, Box::pin(task), None, None)).collect();
    loop {
        tasks.par_iter_mut().with_max_len(1).for_each(|(mailbox, task, pass, outcome)| {
            if outcome.is_none() && pass.is_none() {
                match task.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                    Poll::Ready(value) => *outcome = Some(value),
                    Poll::Pending => *pass = mailbox.swap(None),
                }
            }
        });
        let slowest =
            tasks.iter().filter_map(|(_, _, pass, _)| pass.as_ref()).map(&progress).min().unwrap_or(0);
        let (mailboxes, mut passes): (Vec<_>, Vec<_>) = tasks
            .iter_mut()
            .filter_map(|(mailbox, _, pass, _)| {
                Some((&*mailbox, pass.take_if(|own| progress(own) <= slowest + MOST_LEAD)?))
            })
            .unzip();
        if passes.is_empty() {
            return tasks.into_iter().filter_map(|(.., outcome)| outcome).collect();
        }
        make_all(&mut passes);
        mailboxes.into_iter().zip(passes).for_each(|(mailbox, pass)| _ = mailbox.swap(Some(pass)));
    }
}

/// Runs a task that never pauses.
pub fn run_alone<T: Send>(task: impl Future<Output = T> + Send) -> T {
    run([(Mailbox::<()>::new(), task)], |_| 0, |_| ()).remove(0)
}
