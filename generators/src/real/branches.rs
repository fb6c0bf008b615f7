//! The ways that an exclusive or inclusive gateway can go, whatever its variables hold.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::feel::{Operator, Syntax};
use twinrun_bpmn::model::{FlowIndex, Node, NodeKind};
use twinrun_bpmn::{Process, Text, Value, Variables};

use super::shape::as_number;
use super::solver::{field, overlay};
use crate::case::START_MS;

/// The most combinations of values that are tried on one gateway's conditions.
const MAX_VALUATIONS: usize = 512;
/// Up to this many open conditions of an inclusive gateway are combined in every way.
pub(crate) const MAX_COMBINED: usize = 5;

#[derive(Debug)]
pub(crate) struct Branches {
    /// Each set of flows that it may take at once. No flow that it can take is missing.
    pub outcomes: Vec<Vec<FlowIndex>>,
    /// Whether values of the expected types may leave it with no flow to take.
    pub may_find_none: bool,
}

/// Each name or path that conditions read, with the literals that they compare it with.
type Literals = BTreeMap<Vec<Text>, BTreeSet<Value>>;

fn keys(syntax: &Syntax) -> Option<Vec<Text>> {
    match syntax {
        Syntax::Name(name) => Some(vec![name.clone()]),
        Syntax::Path(outer, key) => Some([keys(outer)?, vec![key.clone()]].concat()),
        _ => None,
    }
}

/// `None` unless the condition only compares variables with literals, so that a few values stand
/// for all.
fn collect(syntax: &Syntax, literals: &mut Literals) -> Option<()> {
    let (path, literal) = match syntax {
        Syntax::Bool(_) => return Some(()),
        Syntax::Binary(Operator::And | Operator::Or, operands) => {
            return operands.iter().try_for_each(|operand| collect(operand, literals));
        }
        Syntax::Call(function, arguments) if **function == Syntax::Name("not".into()) => {
            return arguments.iter().try_for_each(|(_, negand)| collect(negand, literals));
        }
        Syntax::Binary(operator, operands) if operator.is_comparison() => {
            let [left, right] = &**operands;
            let (path, literal) =
                keys(left).map(|it| (it, right)).or_else(|| Some((keys(right)?, left)))?;
            let is_ordered = !matches!(operator, Operator::Equal | Operator::NotEqual);
            let literal = match literal {
                Syntax::Number(number) => Value::from(*number),
                Syntax::Bool(truth) => Value::Bool(*truth),
                Syntax::String(text) if !is_ordered => Value::String(text.clone()),
                _ => return None,
            };
            (path, literal)
        }
        _ => (keys(syntax)?, Value::Bool(true)),
    };
    as_number(&literal).is_none_or(|number| number.abs() < 1e12).then_some(())?;
    literals.entry(path).or_default().insert(literal);
    Some(())
}

/// One value from each class that the comparisons can tell apart.
fn representatives(literals: &BTreeSet<Value>) -> BTreeSet<Value> {
    let mut numbers: Vec<_> = literals.iter().filter_map(as_number).collect();
    numbers.sort_by(f64::total_cmp);
    let between = numbers.windows(2).map(|pair| pair[0].midpoint(pair[1]));
    let beyond = numbers
        .first()
        .map(|low| low - 1.0)
        .into_iter()
        .chain(numbers.last().map(|high| high + 1.0));
    let opposites = literals.iter().filter_map(|literal| match literal {
        Value::Bool(truth) => Some(Value::Bool(!truth)),
        Value::String(_) => Some("\0other".into()),
        _ => None,
    });
    let others = between.chain(beyond).map(Value::from).chain(opposites).chain([Value::Null]);
    literals.iter().cloned().chain(others).collect()
}

/// Every combination of representatives, and whether it has no null.
fn valuations(conditions: &[Option<&Syntax>]) -> Option<Vec<(Value, bool)>> {
    let mut literals = Literals::new();
    conditions.iter().flatten().try_for_each(|condition| collect(condition, &mut literals))?;
    let paths: Vec<_> = literals.keys().collect();
    paths.windows(2).all(|pair| !pair[1].starts_with(pair[0])).then_some(())?;
    literals.iter().try_fold(
        vec![(Value::from(Variables::new()), true)],
        |so_far, (path, literals)| {
            let values = representatives(literals);
            (so_far.len() * values.len() <= MAX_VALUATIONS).then_some(())?;
            let nest = |value, key: &Text| Value::from(Variables::from([(key.clone(), value)]));
            let combined = values.iter().flat_map(|value| {
                let nested = path.iter().rev().fold(value.clone(), nest);
                so_far.iter().map(move |(rest, is_full)| {
                    (overlay(Some(rest), &nested), *is_full && *value != Value::Null)
                })
            });
            Some(combined.collect())
        },
    )
}

fn truth(condition: Option<&Syntax>, variables: &Value) -> Option<bool> {
    let Some(condition) = condition else { return Some(true) };
    match condition.evaluate(&|name| field(variables, name).cloned(), START_MS) {
        Ok(Value::Bool(truth)) => Some(truth),
        _ => None,
    }
}

/// Each way for conditions to come out, where nothing is known of those that are not literals.
fn guesses(conditions: &[Option<&Syntax>], is_exclusive: bool) -> Vec<Vec<Option<bool>>> {
    let fixed = |condition: &Option<&Syntax>| match condition {
        None => Some(true),
        Some(Syntax::Bool(truth)) => Some(*truth),
        Some(_) => None,
    };
    let open: Vec<_> =
        (0..conditions.len()).filter(|&at| fixed(&conditions[at]).is_none()).collect();
    let sets: Vec<Vec<usize>> = if is_exclusive || open.len() > MAX_COMBINED {
        open.iter().map(|&at| vec![at]).chain([Vec::new(), open.clone()]).collect()
    } else {
        let subset = |bits: usize| {
            (0..open.len()).filter(|bit| bits >> bit & 1 == 1).map(|bit| open[bit]).collect()
        };
        (0..1 << open.len()).map(subset).collect()
    };
    let row = |set: Vec<usize>| {
        (0..conditions.len()).map(|at| fixed(&conditions[at]).or(Some(set.contains(&at)))).collect()
    };
    sets.into_iter().map(row).collect()
}

impl Branches {
    pub fn of(process: &Process, gateway: &Node) -> Branches {
        let is_exclusive = gateway.kind == NodeKind::ExclusiveGateway;
        let (default, flows): (Vec<FlowIndex>, Vec<_>) =
            gateway.outgoing.iter().partition(|&&flow| process[flow].is_default);
        let conditions: Vec<_> = flows
            .iter()
            .map(|&flow| process[flow].condition.as_ref().and_then(|it| it.syntax()))
            .collect();
        let rows: Vec<(Vec<_>, bool)> = match valuations(&conditions) {
            Some(valuations) => {
                let truths = |values: &Value| {
                    conditions.iter().map(|&condition| truth(condition, values)).collect()
                };
                valuations.iter().map(|(values, is_full)| (truths(values), *is_full)).collect()
            }
            None => guesses(&conditions, is_exclusive).into_iter().map(|row| (row, true)).collect(),
        };
        let (mut outcomes, mut may_find_none) = (BTreeSet::new(), false);
        for (truths, is_expected) in rows {
            let first_true =
                truths.iter().position(|&truth| truth == Some(true)).filter(|_| is_exclusive);
            let tried = &truths[..first_true.map_or(truths.len(), |at| at + 1)];
            let taken: Vec<_> = flows
                .iter()
                .zip(tried)
                .filter(|(_, truth)| **truth == Some(true))
                .map(|(&flow, _)| flow)
                .collect();
            may_find_none |= taken.is_empty() && default.is_empty() && is_expected;
            // A default flow that only guards against bad data is not dead.
            if taken.is_empty() || !tried.contains(&None) {
                outcomes.insert(if taken.is_empty() { default.clone() } else { taken });
            }
        }
        Branches {
            outcomes: outcomes.into_iter().filter(|flows| !flows.is_empty()).collect(),
            may_find_none,
        }
    }
}
