//! Divides a plan's jobs among processes that never talk to each other.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::str::FromStr;

use super::{Plan, Sample, SampleId};
use crate::models::Needs;

/// One of several shares of a plan's jobs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    index: usize,
    count: usize,
}

/// Reads `I/N`, where I counts from 0.
impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        numbers
            .filter(|shard| shard.index < shard.count && shard.count <= 1_000_000)
            .ok_or_else(|| "write I/N, with I from 0 to N − 1 and N up to a million, as in 0/8".into())
    }
}

/// Jobs of one sample that a process is to run.
pub struct Share {
    pub id: SampleId,
    /// The indices of a model and of its path, for each path job that is its own. `None` for all.
    pub paths: Option<Vec<(usize, usize)>>,
}

impl Plan<'_> {
    /// Whole samples if they are many, and otherwise groups of jobs that share statistics. The
    /// costliest goes first, each to the shard with the least work so far (Graham 1969).
    pub(crate) fn shares(&self, shard: Shard) -> Vec<Share> {
        let samples = self.samples();
        // A dataset's samples are alike, so its final one stands for them all.
        let groups_of = |&id: &SampleId| {
            let (sample, mut groups, mut places) =
                (Sample::new(self, id), Vec::<(Vec<(usize, usize)>, f64)>::new(), HashMap::new());
            for (m, model) in sample.dataset.models.iter().enumerate() {
                for (p, path) in model.paths.iter().enumerate() {
                    let place = match sample.group_of(path) {
                        (_, Needs::Rows) => groups.len(),
                        group => *places.entry(group).or_insert(groups.len()),
                    };
                    groups.resize(groups.len().max(place + 1), (Vec::new(), 0.0));
                    groups[place].0.push((m, p));
                    groups[place].1 += 1e4 + path.cost(&sample.shape(path));
                }
            }
            groups
        };
        let groups: Vec<_> = samples.iter().filter(|id| id.is_final).map(groups_of).collect();
        let mut units = Vec::new();
        for (index, id) in samples.iter().enumerate() {
            let groups = groups[id.dataset].iter();
            if samples.len() >= 4 * shard.count {
                units.push((index, None, groups.map(|(_, cost)| cost).sum()))
            } else {
                units.extend(groups.map(|(paths, cost)| (index, Some(paths), *cost)))
            }
        }
        // Rounded, so that no CPU's last digit can change the order.
        let rounded = |cost: f64| (cost as f32) as u128;
        units.sort_by_key(|&(.., cost)| Reverse(rounded(cost)));
        let mut loads: BinaryHeap<Reverse<(u128, usize)>> =
            (0..shard.count.min(units.len())).map(|index| Reverse((0, index))).collect();
        units.retain(|&(.., cost)| {
            loads.peek_mut().is_some_and(|mut lightest| {
                lightest.0.0 += rounded(cost);
                lightest.0.1 == shard.index
            })
        });
        units.sort_by_key(|&(index, ..)| index);
        units
            .chunk_by(|a, b| a.0 == b.0)
            .map(|own| Share {
                id: samples[own[0].0],
                paths: own[0].1.map(|_| own.iter().flat_map(|unit| unit.1).flatten().copied().collect()),
            })
            .collect()
    }
}
