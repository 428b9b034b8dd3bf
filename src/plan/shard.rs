//! Divides a plan's jobs among processes that never talk to each other.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::str::FromStr;

use rayon::prelude::*;

use super::{Plan, Sample, SampleId};
use crate::store::Cache;

/// What a job costs beyond its arithmetic, in the units of a path's cost.
const OVERHEAD: f64 = 1e4;

/// One of several shares of a plan's jobs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// The most shards that a plan can be divided into.
    pub const MOST: usize = 1_000_000;

    pub(crate) fn index(self) -> usize {
        self.index
    }
}

/// Reads `I/N`, where I counts from 0.
impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        numbers
            .filter(|shard| shard.index < shard.count && shard.count <= Self::MOST)
            .ok_or_else(|| "write I/N, with I from 0 to N − 1 and N up to a million, as in 0/8".into())
    }
}

/// Jobs of one sample that a process is to run.
pub struct Share {
    pub id: SampleId,
    /// The indices of a model and of its path, for each path job that is its own. `None` for all.
    pub paths: Option<Vec<(usize, usize)>>,
}

impl Share {
    fn has(&self, model: usize, path: usize) -> bool {
        self.paths.as_ref().is_none_or(|own| own.contains(&(model, path)))
    }

    /// A tuning job goes with its paths, unless they lie in several shards.
    fn has_tuning(&self, model: usize, paths: usize) -> bool {
        (0..paths).all(|path| self.has(model, path))
    }
}

/// Path jobs of one sample that share statistics.
struct Group {
    paths: Vec<(usize, usize)>,
    cost: u128,
}

/// What goes to a shard in one piece: a group, or else a whole sample.
struct Unit<'a> {
    sample: usize,
    group: Option<&'a Group>,
    cost: u128,
    shard: usize,
}

/// Gives out the costliest first, each to the shard with the least work so far (Graham 1969).
fn balance(units: &mut [Unit<'_>], shards: usize) {
    units.sort_by_key(|unit| Reverse(unit.cost));
    let mut loads: BinaryHeap<_> = (0..shards.min(units.len())).map(|shard| Reverse((0, shard))).collect();
    for unit in units {
        if let Some(mut lightest) = loads.peek_mut() {
            let Reverse((load, shard)) = &mut *lightest;
            *load += unit.cost;
            unit.shard = *shard;
        }
    }
}

impl Plan {
    /// How many jobs a shard has.
    pub fn jobs_of(&self, shard: Shard) -> usize {
        let of_share = |share: &Share| -> usize {
            let of_model = |(m, paths): (usize, usize)| {
                (0..paths).filter(|&p| share.has(m, p)).count() + usize::from(share.has_tuning(m, paths))
            };
            let models = &self.datasets[share.id.dataset].models;
            models.iter().map(|model| model.paths.len()).enumerate().map(of_model).sum()
        };
        self.shares(shard).iter().map(of_share).sum()
    }

    pub(crate) fn shares(&self, shard: Shard) -> Vec<Share> {
        self.divide(shard.count).into_iter().nth(shard.index).unwrap_or_default()
    }

    /// Those of `count` shards that have a job which the cache lacks, in order.
    pub(crate) fn unfinished_shards(&self, count: usize, cache: &Cache) -> Vec<usize> {
        let is_done = |share: &Share| {
            self.tunings(share.id).iter().enumerate().all(|(m, tuning)| {
                let has_paths = || {
                    tuning
                        .paths
                        .iter()
                        .enumerate()
                        .all(|(p, job)| !share.has(m, p) || cache.contains(job.key))
                };
                match cache.contains(tuning.key) {
                    true => !share.id.is_final || has_paths(),
                    false => !share.has_tuning(m, tuning.paths.len()) && has_paths(),
                }
            })
        };
        let shards = self.divide(count).into_par_iter().enumerate();
        shards.filter(|(_, shares)| !shares.iter().all(is_done)).map(|(index, _)| index).collect()
    }

    /// The shares of each shard that gets any. A sample stays whole unless it is over a quarter of
    /// a shard's work.
    fn divide(&self, count: usize) -> Vec<Vec<Share>> {
        let samples = self.samples();
        // A dataset's samples are alike, so its final one stands for them all.
        let groups: Vec<_> =
            samples.iter().filter(|id| id.is_final).map(|&id| groups(&Sample::new(self, id))).collect();
        let costs: Vec<u128> =
            groups.iter().map(|groups| groups.iter().map(|group| group.cost).sum()).collect();
        let largest_whole = samples.iter().map(|id| costs[id.dataset]).sum::<u128>() / (4 * count as u128);
        let mut units = Vec::new();
        for (sample, id) in samples.iter().enumerate() {
            let whole = Unit { sample, group: None, cost: costs[id.dataset], shard: 0 };
            match &groups[id.dataset][..] {
                groups @ [_, _, ..] if whole.cost > largest_whole => {
                    units.extend(groups.iter().map(|group| Unit {
                        group: Some(group),
                        cost: group.cost,
                        ..whole
                    }));
                }
                _ => units.push(whole),
            }
        }
        balance(&mut units, count);
        units.sort_by_key(|unit| (unit.shard, unit.sample));
        let share = |own: &[Unit<'_>]| Share {
            id: samples[own[0].sample],
            paths: own[0].group.map(|_| {
                own.iter().flat_map(|unit| unit.group).flat_map(|group| &group.paths).copied().collect()
            }),
        };
        let shards = units.chunk_by(|a, b| a.shard == b.shard);
        shards.map(|own| own.chunk_by(|a, b| a.sample == b.sample).map(share).collect()).collect()
    }
}

fn groups(sample: &Sample<'_>) -> Vec<Group> {
    let cost = |&(m, p): &(usize, usize)| {
        let path = &sample.dataset.models[m].paths[p];
        // Rounded, so that no CPU's last digit can change the order, and capped so that sums fit.
        (OVERHEAD + path.cost(&sample.shape(path))).min(1e24) as f32 as u128
    };
    sample
        .path_groups()
        .into_iter()
        .map(|paths| Group { cost: paths.iter().map(cost).sum(), paths })
        .collect()
}
