//! The ways to write a set of values for one hyper-parameter.

use std::fmt;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::Mistake;
use crate::value::Value;

pub const MOST_VALUES: usize = 10_000;

/// A number that is written without a point when it is whole.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.fract() == 0.0 && self.0.abs() < 1e15 {
            serializer.serialize_i64(self.0 as i64)
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}

/// Log-spaced with `count`, otherwise linear by `step`. Both ends are included.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Span {
    from: Number,
    to: Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<Number>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Grid {
    Auto,
    #[serde(untagged)]
    One(Number),
    #[serde(untagged)]
    List(Vec<Number>),
    #[serde(untagged)]
    Span(Span),
}

/// The values that a hyper-parameter may take.
#[derive(Clone, Copy, Debug)]
pub struct Domain {
    pub key: &'static str,
    pub lowest: f64,
    pub highest: f64,
    pub whole: bool,
}

impl Domain {
    pub fn check(self, value: f64) -> Result<f64, Mistake> {
        if (self.lowest..=self.highest).contains(&value) && (!self.whole || value.fract() == 0.0) {
            return Ok(value + 0.0);
        }
        let show = |value: f64| {
            if value.is_finite() { Value::from(value).to_string() } else { value.to_string() }
        };
        let kind = if self.whole { "a whole number" } else { "a number" };
        let remedy = format!("use {kind} from {} to {}", show(self.lowest), show(self.highest));
        Err(Mistake::new(format!("`{}` cannot be {}", self.key, show(value)), remedy).at(self.key))
    }
}

impl Grid {
    pub fn one(value: f64) -> Self {
        Self::One(Number(value))
    }

    pub fn is_only(&self, value: f64) -> bool {
        match self {
            Self::One(own) => own.0 == value,
            Self::List(all) => !all.is_empty() && all.iter().all(|own| own.0 == value),
            Self::Auto | Self::Span(_) => false,
        }
    }

    /// The whole numbers from 1.
    pub fn up_to(last: usize) -> Self {
        Self::Span(Span { from: Number(1.0), to: Number(last as f64), count: None, step: None })
    }

    /// The distinct values, in the order written.
    pub fn values(&self, domain: Domain) -> Result<Vec<f64>, Mistake> {
        let mistake = |message: &str, remedy: &str| {
            Err(Mistake::new(format!("`{}` {message}", domain.key), remedy).at(domain.key))
        };
        let values = match self {
            Self::Auto => return mistake("has no automatic grid", "give a value, a list or a range"),
            Self::One(value) => vec![value.0],
            Self::List(values) if values.is_empty() => return mistake("has no values", "list at least one"),
            Self::List(values) if values.len() > MOST_VALUES => return Err(too_many().at(domain.key)),
            Self::List(values) => values.iter().map(|value| value.0).collect(),
            Self::Span(span) => {
                domain.check(span.from.0).and(domain.check(span.to.0))?;
                span.values(domain.whole).map_err(|mistake| mistake.at(domain.key))?
            }
        };
        let mut seen = std::collections::HashSet::new();
        let checked: Vec<f64> =
            values.into_iter().map(|value| domain.check(value)).collect::<Result<_, _>>()?;
        Ok(checked.into_iter().filter(|value| seen.insert(value.to_bits())).collect())
    }
}

/// Hyper-parameters by their keys in the spec.
pub type Params = Vec<(&'static str, Value)>;

/// Values for some keys.
pub type Axes = Vec<(&'static str, Vec<Value>)>;

/// The cross product of the axes for which `splits` holds; each result has one value on them.
pub fn cross(axes: Axes, splits: impl Fn(&str) -> bool) -> Vec<Axes> {
    let mut products = vec![Axes::new()];
    for (key, values) in axes {
        let options: Vec<Vec<Value>> =
            if splits(key) { values.into_iter().map(|value| vec![value]).collect() } else { vec![values] };
        products = products
            .iter()
            .flat_map(|axes| options.iter().map(|option| [&axes[..], &[(key, option.clone())]].concat()))
            .collect();
    }
    products
}

/// Such as `lasso[degree=3]`.
pub fn labelled(name: &str, values: &Params) -> String {
    let labels: Vec<String> = values.iter().map(|(key, value)| format!("{key}={value}")).collect();
    if labels.is_empty() { name.into() } else { format!("{name}[{}]", labels.join(",")) }
}

fn too_many() -> Mistake {
    Mistake::new(
        format!("the grid has more than {MOST_VALUES} values"),
        "use fewer, and `refine` to look closer at the best",
    )
}

/// Drops the round-off from a `value` that was reached from `start`, so that 0.1 + 0.2 is reported,
/// and matched, as 0.3. Nearer to 0 than its start, a value has fewer digits that count.
fn tidy(value: f64, start: f64) -> f64 {
    let exponent = |x: f64| libm::log10(x.abs()).floor();
    let cancelled = (exponent(start) - exponent(value)).max(0.0) as usize;
    13usize.checked_sub(cancelled).map_or(0.0, |places| format!("{value:.places$e}").parse().unwrap_or(value))
}

impl Span {
    fn values(self, whole: bool) -> Result<Vec<f64>, Mistake> {
        let (from, to) = (self.from.0, self.to.0);
        match (self.count, self.step.map_or(1.0, |step| step.0)) {
            (Some(_), _) if self.step.is_some() => Err(Mistake::new(
                "a range has both `count` and `step`",
                "keep `count` for log spacing, or `step` for even spacing",
            )),
            (Some(_), _) if from <= 0.0 || to <= 0.0 => Err(Mistake::new(
                "a log-spaced range cannot include 0",
                "use positive ends, or `step` for even spacing",
            )),
            (Some(count), _) if count > MOST_VALUES => Err(too_many()),
            (Some(count), _) if count < 2 => {
                Err(Mistake::new("a range needs a `count` of at least 2", "raise it, or give a single value")
                    .at("count"))
            }
            (Some(count), _) => {
                let (first, last) = (libm::log10(from), libm::log10(to));
                let inner = (1..count - 1)
                    .map(|i| libm::exp10(first + (last - first) * i as f64 / (count - 1) as f64));
                Ok([from]
                    .into_iter()
                    .chain(inner.map(|value| if whole { value.round() } else { tidy(value, value) }))
                    .chain([to])
                    .collect())
            }
            (None, step) if !(step > 0.0 && step.is_finite()) => {
                Err(Mistake::new("`step` must be positive", "the range runs from `from` to `to` either way")
                    .at("step"))
            }
            (None, step) => {
                let steps = ((to - from).abs() / step + 1e-9).floor();
                if steps >= MOST_VALUES as f64 {
                    return Err(too_many());
                }
                if steps == 0.0 && from != to {
                    return Err(Mistake::new(
                        format!("a step of {step} never gets from {from} to {to}"),
                        "set a smaller `step`, or a `count` for log spacing",
                    ));
                }
                let at = |i: usize| from + step.copysign(to - from) * i as f64;
                Ok((0..=steps as usize)
                    .map(|i| if (at(i) - to).abs() < 1e-9 * step { to } else { tidy(at(i), from) })
                    .collect())
            }
        }
    }
}

/// By hand, because a derived untagged enum would hide what is wrong inside a list or a range.
impl<'de> Deserialize<'de> for Grid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(GridVisitor)
    }
}

struct GridVisitor;

impl<'de> Visitor<'de> for GridVisitor {
    type Value = Grid;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, a list, { from, to, count } or { from, to, step }")
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Grid, E> {
        Ok(Grid::one(value as f64))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Grid, E> {
        Ok(Grid::one(value as f64))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Grid, E> {
        Ok(Grid::one(value))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Grid, E> {
        if value == "auto" { Ok(Grid::Auto) } else { Err(E::invalid_type(Unexpected::Str(value), &self)) }
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, values: A) -> Result<Grid, A::Error> {
        Deserialize::deserialize(SeqAccessDeserializer::new(values)).map(Grid::List)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, keys: A) -> Result<Grid, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(keys)).map(Grid::Span)
    }
}
