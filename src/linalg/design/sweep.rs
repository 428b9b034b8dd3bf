//! One pass over a design's rows that serves several vectors.

use std::ops::Range;

use super::row_blocks::{RowBlock, RowBlocks, Storage};
use crate::linalg::dense::multi_vector::{MOST_VECTORS, Strip, add_combinations};
use crate::linalg::{axpy, even_group_size, take_front};

/// With fewer rows, finding the columns that vectors share costs more than it saves.
const FEWEST_JOINT_ROWS: usize = 128;

/// Neighbouring vectors, and the columns that any of them uses.
struct Group {
    vectors: Range<usize>,
    columns: Vec<usize>,
    /// Column by column, then vector by vector.
    values: Vec<f64>,
    /// Where each vector's own columns are in `values`. Empty for a lone vector.
    places: Vec<usize>,
}

impl RowBlocks {
    /// Joins vectors that have most of their columns in common.
    fn groups(&self, lists: &[Vec<usize>]) -> Vec<Group> {
        let lone = |v: usize| Group {
            vectors: v..v + 1,
            columns: lists[v].clone(),
            values: vec![0.0; lists[v].len()],
            places: Vec::new(),
        };
        if lists.len() < 2 || self.is_sparse() || self.rows() < FEWEST_JOINT_ROWS {
            return (0..lists.len()).map(lone).collect();
        }
        let (size, mut groups) = (even_group_size(lists.len(), MOST_VECTORS), Vec::new());
        for (first, few) in (0..).step_by(size).zip(lists.chunks(size)) {
            let mut slots = vec![usize::MAX; self.cols()];
            few.iter().flatten().for_each(|&j| slots[j] = 0);
            let columns: Vec<usize> = (0..slots.len()).filter(|&j| slots[j] == 0).collect();
            let (vectors, entries) = (first..first + few.len(), columns.len() * few.len());
            let is_wasteful = entries > 3 * few.iter().map(Vec::len).sum::<usize>();
            if few.len() < 2 || (is_wasteful && self.storage() == Storage::Dense) {
                groups.extend(vectors.map(lone));
                continue;
            }
            columns.iter().enumerate().for_each(|(slot, &j)| slots[j] = slot * few.len());
            let mut places = Vec::new();
            (0..).zip(few).for_each(|(v, list)| places.extend(list.iter().map(|&j| slots[j] + v)));
            groups.push(Group { vectors, columns, values: vec![0.0; entries], places });
        }
        groups
    }

    /// `Σ coefs[i] · column(columns[i])`.
    pub fn combine(&self, columns: &[usize], coefs: &[f64]) -> Vec<f64> {
        self.combinations(&[columns.to_vec()], coefs).remove(0)
    }

    /// Combinations of columns, as [`Self::sweep`] takes them.
    pub fn combinations(&self, used: &[Vec<usize>], coefs: &[f64]) -> Vec<Vec<f64>> {
        let mut vectors = vec![vec![0.0; self.rows()]; used.len()];
        let mut rests: Vec<&mut [f64]> = vectors.iter_mut().map(Vec::as_mut_slice).collect();
        let mut sections: Vec<_> = self.sections().map(|rows| take_front(&mut rests, rows.len())).collect();
        self.sweep(used, coefs, &[], &mut sections, |rests, rows, values| {
            let places = take_front(rests, rows.len()).into_iter();
            places.zip(values.chunks(rows.len())).for_each(|(place, own)| place.copy_from_slice(own));
        });
        vectors
    }

    /// Each vector is a combination of its `used` columns, whose `coefs` come vector by vector.
    /// `respond` gets a section's entry, some of its rows and each vector's values there, and
    /// overwrites them. Returns the products of what it wrote with each vector's `wanted` columns.
    pub fn sweep<P: Send>(
        &self,
        used: &[Vec<usize>],
        mut coefs: &[f64],
        wanted: &[Vec<usize>],
        sections: &mut [P],
        respond: impl Fn(&mut P, Range<usize>, &mut [f64]) + Sync,
    ) -> Vec<f64> {
        let (mut combinations, correlations) = (self.groups(used), self.groups(wanted));
        for Group { vectors, values, places, .. } in &mut combinations {
            let own;
            (own, coefs) = coefs.split_at(used[vectors.clone()].iter().map(Vec::len).sum());
            if vectors.len() == 1 {
                values.iter_mut().zip(own).for_each(|(value, coef)| *value = -coef);
            }
            places.iter().zip(own).for_each(|(&place, &coef)| values[place] = coef);
        }

        let sweep_section = |index: usize, section: &mut P| {
            let (mut buffer, mut sums) =
                (Vec::new(), correlations.iter().map(|group| group.values.clone()).collect::<Vec<_>>());
            for (rows, block) in self.section(index) {
                let stretch =
                    |vectors: &Range<usize>| vectors.start * block.rows()..vectors.end * block.rows();
                buffer.clear();
                buffer.resize(rows.len() * used.len(), 0.0);
                for Group { vectors, columns, values, .. } in &combinations {
                    let out = &mut buffer[stretch(vectors)];
                    match block {
                        RowBlock::Dense(x) if vectors.len() > 1 => {
                            add_combinations(out, Strip::whole(x), columns, values)
                        }
                        RowBlock::Compressed(x) if vectors.len() > 1 => {
                            x.add_combinations(out, columns, values)
                        }
                        _ => block.subtract(out, columns, values),
                    }
                }
                respond(section, rows, &mut buffer);
                for (Group { vectors, columns, .. }, sums) in correlations.iter().zip(&mut sums) {
                    block.add_dots(sums, columns, &buffer[stretch(vectors)]);
                }
            }
            sums
        };
        let (sums, mut products) = (add_up(0, sections, &sweep_section), Vec::new());
        for (Group { vectors, places, .. }, sums) in correlations.iter().zip(sums) {
            if vectors.len() == 1 {
                products.extend_from_slice(&sums);
            }
            products.extend(places.iter().map(|&place| sums[place]));
        }
        products
    }
}

/// Sums over the `sections`, which start at the `first`, in an order that the threads don't change.
fn add_up<P: Send>(
    first: usize,
    sections: &mut [P],
    sums_of: &(impl Fn(usize, &mut P) -> Vec<Vec<f64>> + Sync),
) -> Vec<Vec<f64>> {
    if let [section] = sections {
        return sums_of(first, section);
    }
    let half = sections.len() / 2;
    let (lower, upper) = sections.split_at_mut(half);
    let (mut sums, more) =
        rayon::join(|| add_up(first, lower, sums_of), || add_up(first + half, upper, sums_of));
    sums.iter_mut().zip(&more).for_each(|(sums, more)| axpy(sums, 1.0, more));
    sums
}
