//! Why an iteration may end early.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Halt {
    OutOfIterations,
    /// Round-off prevents progress.
    Stuck,
}

/// Linear solves left for the current fit.
pub(super) struct Budget(pub usize);

impl Budget {
    pub fn spend(&mut self) -> Result<(), Halt> {
        self.0 = self.0.checked_sub(1).ok_or(Halt::OutOfIterations)?;
        Ok(())
    }
}
