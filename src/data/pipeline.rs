//! Overlaps reading a file, parsing it and using the rows.

use rayon::prelude::*;

use crate::error::Mistake;

/// `work` runs in parallel on the pieces that `fetch` gives until it has no more, and `sink` gets
/// the results in order. The mistake returned is the first in the file.
pub fn pipeline<Piece: Send, T: Send>(
    mut fetch: impl FnMut() -> Result<Option<Piece>, Mistake> + Send,
    work: impl Fn(Piece) -> Result<T, Mistake> + Sync,
    mut sink: impl FnMut(T) -> Result<(), Mistake> + Send,
) -> Result<(), Mistake> {
    let batch = (2 * rayon::current_num_threads()).clamp(4, 32);
    let (mut pieces, mut done) = (Vec::<Result<Piece, Mistake>>::new(), Vec::<Result<T, Mistake>>::new());
    let mut is_over = false;
    while !(is_over && pieces.is_empty() && done.is_empty()) {
        // One thread hands on the last batch and fetches the next, then helps with this one.
        let turn_over = || {
            done.into_iter().try_for_each(|result| sink(result?))?;
            let mut fetched = Vec::new();
            while !is_over && fetched.len() < batch {
                let piece = fetch().transpose();
                is_over = !matches!(piece, Some(Ok(_)));
                fetched.extend(piece);
            }
            Ok(fetched)
        };
        let (fetched, results) = rayon::join(turn_over, || {
            pieces.into_par_iter().with_max_len(1).map(|piece| work(piece?)).collect()
        });
        (pieces, done) = (fetched?, results);
    }
    Ok(())
}
