//! Lets solvers on one design share their passes over its rows.
//!
//! A pass over a large design waits on memory, and serves six solvers in little more time than one.
//! So the solver is `async`: it pauses at each pass, until the others have come to theirs.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use rayon::prelude::*;

use super::pass::Pass;

/// Where a solver leaves a pass to be made, and finds it again.
#[derive(Clone, Default)]
pub(super) struct Tray<'a>(Arc<Mutex<Option<Pass<'a>>>>);

impl<'a> Tray<'a> {
    fn swap(&self, pass: Option<Pass<'a>>) -> Option<Pass<'a>> {
        std::mem::replace(&mut self.0.lock().expect("no holder of the lock has panicked"), pass)
    }

    pub async fn make(&self, pass: Pass<'a>) -> Pass<'a> {
        let mut pass = Some(pass);
        poll_fn(|_| self.swap(pass.take()).map_or(Poll::Pending, Poll::Ready)).await
    }
}

/// Runs solvers to their ends. Each must wait for nothing but its tray.
pub(super) fn run<'a, T: Send>(
    solvers: impl IntoIterator<Item = (Tray<'a>, impl Future<Output = T> + Send)>,
) -> Vec<T> {
    let mut solvers: Vec<_> =
        solvers.into_iter().map(|(tray, solver)| (tray, Box::pin(solver), None)).collect();
    loop {
        solvers.par_iter_mut().with_max_len(1).for_each(|(_, solver, outcome)| {
            if outcome.is_none()
                && let Poll::Ready(value) = solver.as_mut().poll(&mut Context::from_waker(Waker::noop()))
            {
                *outcome = Some(value);
            }
        });
        let (trays, mut passes): (Vec<_>, Vec<_>) =
            solvers.iter().filter_map(|(tray, ..)| Some((tray, tray.swap(None)?))).unzip();
        if passes.is_empty() {
            return solvers.into_iter().filter_map(|(.., outcome)| outcome).collect();
        }
        Pass::make_all(&mut passes);
        trays.into_iter().zip(passes).for_each(|(tray, pass)| _ = tray.swap(Some(pass)));
    }
}
