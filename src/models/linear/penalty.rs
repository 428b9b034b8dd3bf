//! A spec's words for the penalties, and what each means for a design's terms.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::find_column;
use crate::error::{Mistake, excerpt};
use crate::models::family::Shape;
use crate::solver::Penalty;
use crate::solver::penalty::{ElasticNet, FoldedConcave, SparseGroup};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("enum" = ["none", "l1", "lasso", "l2", "ridge", "elasticnet", "group", "mcp", "scad"]))]
pub enum PenaltyKind {
    None,
    #[serde(alias = "lasso")]
    L1,
    #[serde(alias = "ridge")]
    L2,
    ElasticNet,
    Group,
    Mcp,
    Scad,
}

impl PenaltyKind {
    pub fn is_elastic_net(self) -> bool {
        matches!(self, Self::None | Self::L1 | Self::L2 | Self::ElasticNet)
    }

    pub fn is_concave(self) -> bool {
        matches!(self, Self::Mcp | Self::Scad)
    }
}

/// Whose meaning `alpha` has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Convention {
    #[default]
    Sklearn,
    Glmnet,
    Textbook,
}

/// A penalty with its settings, but for its strength. Terms and columns go by name.
#[derive(Clone, Debug)]
pub struct PenaltyChoice {
    pub kind: PenaltyKind,
    /// The `gamma` of MCP or SCAD, or the `l1_ratio` of a group lasso.
    pub setting: f64,
    /// What multiplies the penalty of some terms.
    pub factors: BTreeMap<String, f64>,
    /// The power of an adaptive penalty.
    pub adaptive: Option<f64>,
    /// Columns that share a group.
    pub groups: BTreeMap<String, Vec<String>>,
    pub is_positive: bool,
    pub bounds: BTreeMap<String, [f64; 2]>,
}

/// The same, by term.
pub(super) struct TermPenalties {
    pub factors: Vec<f64>,
    /// Equal within a group. Empty without groups.
    pub groups: Vec<usize>,
    /// In the data's units. Empty without limits.
    pub bounds: Vec<[f64; 2]>,
}

impl PenaltyChoice {
    pub(super) const NONE: Self = Self {
        kind: PenaltyKind::None,
        setting: 0.0,
        factors: BTreeMap::new(),
        adaptive: None,
        groups: BTreeMap::new(),
        is_positive: false,
        bounds: BTreeMap::new(),
    };

    pub(super) fn is_bounded(&self) -> bool {
        self.is_positive || !self.bounds.is_empty()
    }

    pub(super) fn by_term(&self, shape: &Shape<'_>) -> Result<TermPenalties, Mistake> {
        let usual = [if self.is_positive { 0.0 } else { f64::NEG_INFINITY }, f64::INFINITY];
        let factors = by_term(shape, "penalty_factor", &self.factors, 1.0)?;
        let bounds =
            if self.is_bounded() { by_term(shape, "bounds", &self.bounds, usual)? } else { Vec::new() };
        let groups = if self.kind == PenaltyKind::Group { self.group_terms(shape)? } else { Vec::new() };
        let mut firsts = vec![None; groups.len()];
        for (term, &group) in groups.iter().enumerate().filter(|&(term, _)| factors[term] > 0.0) {
            let first = *firsts[group].get_or_insert(term);
            if factors[first] != factors[term] {
                let names = shape.expansion.names(&shape.data.columns);
                let message = format!(
                    "`{}` and `{}` share a group, but not their factor",
                    excerpt(&names[first]),
                    excerpt(&names[term])
                );
                return Err(Mistake::new(
                    message,
                    "give them the same one, or 0 to leave a term out of its group",
                )
                .at("penalty_factor"));
            }
        }
        Ok(TermPenalties { factors, groups, bounds })
    }

    fn group_terms(&self, shape: &Shape<'_>) -> Result<Vec<usize>, Mistake> {
        let names: Vec<String> = shape.data.columns.iter().map(|column| column.name.clone()).collect();
        let (find, mut of_columns) = (find_column(&names), (0..names.len()).collect::<Vec<_>>());
        for (group, (title, members)) in (names.len()..).zip(&self.groups) {
            for (i, name) in members.iter().enumerate() {
                let here = |mistake: Mistake| mistake.in_entry(title, i).at("groups");
                let column = find(name).map_err(here)?;
                if std::mem::replace(&mut of_columns[column], group) != column {
                    return Err(here(Mistake::new(
                        format!("`{}` is in a group already", excerpt(name)),
                        "list each column once",
                    )));
                }
            }
        }
        Ok(shape.expansion.groups(&of_columns))
    }

    /// `groups` go by column, and the rows have this total `weight`.
    pub(super) fn for_solver(
        &self,
        groups: &[Option<usize>],
        outputs: usize,
        weight: f64,
    ) -> Box<dyn Penalty> {
        match self.kind {
            PenaltyKind::Group => Box::new(SparseGroup::new(self.setting, &groups.repeat(outputs))),
            PenaltyKind::Mcp => Box::new(FoldedConcave::mcp(self.setting, weight)),
            PenaltyKind::Scad => Box::new(FoldedConcave::scad(self.setting, weight)),
            PenaltyKind::None | PenaltyKind::L1 | PenaltyKind::L2 | PenaltyKind::ElasticNet => {
                Box::new(ElasticNet)
            }
        }
    }
}

/// Spreads the values that a `key` gives to some named terms or categories.
fn by_term<T: Copy>(
    shape: &Shape<'_>,
    key: &str,
    named: &BTreeMap<String, T>,
    usual: T,
) -> Result<Vec<T>, Mistake> {
    let mut values = vec![usual; shape.width()];
    if !named.is_empty() {
        let find = shape.expansion.finder(&shape.data.columns);
        for (name, &value) in named {
            let terms = find(name).map_err(|mistake| mistake.at(name).at(key))?;
            terms.into_iter().for_each(|j| values[j] = value);
        }
    }
    Ok(values)
}

/// The same by a solver's column.
pub(super) struct ColumnPenalties {
    pub factors: Vec<f64>,
    /// `None` for a column that is free or constant, and so in no group.
    pub groups: Vec<Option<usize>>,
    /// For the scaled coefficients.
    pub bounds: Vec<[f64; 2]>,
}

impl TermPenalties {
    /// The columns are these `terms`, each times its entry of `inverse_scales`, and then any `intercept`.
    pub fn by_column(&self, terms: &[usize], inverse_scales: &[f64], intercept: bool) -> ColumnPenalties {
        let columns = || terms.iter().copied().zip(inverse_scales.iter().copied());
        let group = |(j, inverse): (usize, f64)| {
            self.groups.get(j).copied().filter(|_| inverse > 0.0 && self.factors[j] > 0.0)
        };
        let range = |(j, inverse): (usize, f64)| {
            Some(self.bounds.get(j)?.map(|limit| if inverse > 0.0 { limit / inverse } else { 0.0 }))
        };
        let unlimited = (intercept && !self.bounds.is_empty()).then_some([f64::NEG_INFINITY, f64::INFINITY]);
        ColumnPenalties {
            factors: terms.iter().map(|&j| self.factors[j]).chain(intercept.then_some(0.0)).collect(),
            groups: columns().map(group).chain(intercept.then_some(None)).collect(),
            bounds: columns().filter_map(range).chain(unlimited).collect(),
        }
    }
}
