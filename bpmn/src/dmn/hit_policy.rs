//! How the results of a table's matching rules become one.

use super::Output;
use super::table::Hit;
use crate::feel::{Datum, Entries, Evaluated, EvaluationError, Number, same};

/// A table's hit policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HitPolicy {
    /// One rule's result. It fails if several match.
    Unique,
    /// The first rule's result.
    First,
    /// The result that comes first among the outputs' declared values.
    Priority,
    /// The rules' common result. It fails if they differ.
    Any,
    /// All results, in the order of the rules.
    RuleOrder,
    /// All results, in the order of the outputs' declared values.
    OutputOrder,
    /// All results, or one number made from them.
    Collect(Option<Aggregation>),
}

/// What `COLLECT` makes of the results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregation {
    /// Their sum.
    Sum,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// How many there are, equal ones included.
    Count,
}

impl Aggregation {
    /// How a file names it.
    pub fn name(self) -> &'static str {
        match self {
            Aggregation::Sum => "SUM",
            Aggregation::Min => "MIN",
            Aggregation::Max => "MAX",
            Aggregation::Count => "COUNT",
        }
    }
}

impl HitPolicy {
    /// Every policy, with every aggregation.
    pub const ALL: [HitPolicy; 11] = [
        HitPolicy::Unique,
        HitPolicy::First,
        HitPolicy::Priority,
        HitPolicy::Any,
        HitPolicy::RuleOrder,
        HitPolicy::OutputOrder,
        HitPolicy::Collect(None),
        HitPolicy::Collect(Some(Aggregation::Sum)),
        HitPolicy::Collect(Some(Aggregation::Min)),
        HitPolicy::Collect(Some(Aggregation::Max)),
        HitPolicy::Collect(Some(Aggregation::Count)),
    ];

    /// How a file names it.
    pub fn name(self) -> &'static str {
        match self {
            HitPolicy::Unique => "UNIQUE",
            HitPolicy::First => "FIRST",
            HitPolicy::Priority => "PRIORITY",
            HitPolicy::Any => "ANY",
            HitPolicy::RuleOrder => "RULE ORDER",
            HitPolicy::OutputOrder => "OUTPUT ORDER",
            HitPolicy::Collect(_) => "COLLECT",
        }
    }

    /// Its aggregation, if it has one.
    pub fn aggregation(self) -> Option<Aggregation> {
        if let HitPolicy::Collect(aggregation) = self { aggregation } else { None }
    }

    /// Whether a table fails when both of these rules match.
    pub(super) fn forbids<'s>(self, first: &Hit<'s>, second: &Hit<'s>) -> bool {
        self == HitPolicy::Unique
            || self == HitPolicy::Any && !same(&first.1.clone().into(), &second.1.clone().into())
    }

    /// The result of one or more hits.
    pub(super) fn combine<'s>(
        self,
        mut hits: Vec<Hit<'s>>,
        outputs: &[Output],
    ) -> Evaluated<Datum<'s>> {
        if let Some(other) = hits[1..].iter().find(|other| self.forbids(&hits[0], other)) {
            let how = if self == HitPolicy::Any { " with different results" } else { "" };
            let (first, second, name) = (hits[0].0 + 1, other.0 + 1, self.name());
            let cause = format!("rules {first} and {second} both match{how}, which {name} forbids");
            return Err(EvaluationError(cause));
        }
        if matches!(self, HitPolicy::Priority | HitPolicy::OutputOrder) {
            hits.sort_by_cached_key(|(_, results)| rank(results, outputs));
        }
        let mut results = hits.into_iter().map(|(_, results)| result_of(results));
        match self {
            HitPolicy::Collect(Some(aggregation)) => aggregate(aggregation, results.collect()),
            HitPolicy::RuleOrder | HitPolicy::OutputOrder | HitPolicy::Collect(None) => {
                Ok(results.collect())
            }
            _ => Ok(results.next().into()),
        }
    }
}

/// A single output stands for itself, and several form a context.
pub(super) fn result_of(mut outputs: Entries<'_>) -> Datum<'_> {
    match outputs.len() {
        0 | 1 => outputs.pop_first().map(|(_, only)| only).into(),
        _ => outputs.into(),
    }
}

/// Zeebe joins each output's place among its declared values into a text, and sorts by that. So the
/// eleventh value comes before the third, and a value that is not declared comes last.
fn rank(results: &Entries<'_>, outputs: &[Output]) -> String {
    let place = |output: &Output| {
        let text = match results.get(&output.key())? {
            Datum::String(text) => text.to_string(),
            Datum::Number(number) => number.to_string(),
            _ => return None,
        };
        let declared = output.priorities.as_ref()?.split(',').enumerate();
        let equal = declared.filter(|(_, value)| value.trim().replace(['"', '\''], "") == text);
        equal.last().map(|(place, _)| place.to_string())
    };
    outputs.iter().map(|output| place(output).unwrap_or_else(|| "_".into())).collect()
}

fn aggregate(aggregation: Aggregation, results: Vec<Datum<'_>>) -> Evaluated<Datum<'_>> {
    let mut numbers = results.iter().filter_map(Datum::as_number);
    let other = results.iter().find(|result| result.as_number().is_none());
    match (aggregation, other) {
        (Aggregation::Count, _) => Ok(results.len().into()),
        (_, Some(other)) => {
            let name = aggregation.name();
            Err(EvaluationError(format!("{name} needs numbers, but a rule gives {other}")))
        }
        (Aggregation::Sum, None) => Ok(numbers.try_fold(Number::from(0), Number::plus).into()),
        (Aggregation::Min, None) => Ok(numbers.min().into()),
        (Aggregation::Max, None) => Ok(numbers.max().into()),
    }
}
