//! What both exact searches keep.

use super::TIE;

/// The best subset so far of each size.
pub(super) struct Records {
    /// The sum of squares to beat. Sizes that no one wants can't be beaten.
    pub to_beat: Vec<f64>,
    pub subsets: Vec<Option<Vec<usize>>>,
}

impl Records {
    pub fn offer(&mut self, size: usize, squares: f64, subset: impl FnOnce() -> Vec<usize>) {
        if self.to_beat.get(size).is_some_and(|&record| squares < record) {
            (self.to_beat[size], self.subsets[size]) = (squares * (1.0 - TIE), Some(subset()));
        }
    }
}
