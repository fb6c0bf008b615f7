//! The results that a decision can give, whatever its inputs.

use std::collections::BTreeSet;

use crate::dmn::{Aggregation, DecisionGraph, HitPolicy, Logic, Table};
use crate::feel::{Evaluator, Operator, Syntax};
use crate::{Expression, Value};

/// The most rules whose combinations are listed, for a policy that gathers results.
const MAX_COMBINED_RULES: usize = 8;

impl DecisionGraph {
    /// A set that holds every result of a decision, or `None` if no small set is known to.
    ///
    /// It holds null unless a rule matches everything or the table has defaults, since an input
    /// can be missing or of another type.
    pub fn outputs(&self, id: &str) -> Option<BTreeSet<Value>> {
        match &self.find(id)?.logic {
            Logic::Table(table) => of_table(table),
            Logic::Literal(literal) => of_syntax(literal.syntax()?),
            _ => None,
        }
    }
}

fn is_constant(syntax: &Syntax) -> bool {
    // Only these calls are sure to read no clock, draw nothing and use no knowledge model.
    let is_conversion = |function: &Syntax| {
        matches!(function, Syntax::Name(name)
            if ["date", "time", "date and time", "duration"].contains(&name.as_str()))
    };
    syntax.free_names().is_empty()
        && !syntax
            .any(&|part| matches!(part, Syntax::Call(function, _) if !is_conversion(function)))
}

fn of_syntax(syntax: &Syntax) -> Option<BTreeSet<Value>> {
    let truths = || Some([Value::Null, true.into(), false.into()].into());
    match syntax {
        _ if is_constant(syntax) => Some(syntax.evaluate(&|_| None, 0).into_iter().collect()),
        Syntax::If(parts) => Some(&of_syntax(&parts[1])? | &of_syntax(&parts[2])?),
        Syntax::Binary(Operator::And | Operator::Or, _) | Syntax::Between(_) | Syntax::In(..) => {
            truths()
        }
        Syntax::Binary(operator, _) if operator.is_comparison() => truths(),
        _ => None,
    }
}

fn of_table(table: &Table) -> Option<BTreeSet<Value>> {
    let defaults = table.outputs.iter().filter_map(|output| output.default.as_ref());
    let mut results = table.rules.iter().flat_map(|rule| &rule.results).chain(defaults);
    if !results.all(|result| Expression::syntax(result).is_some_and(is_constant)) {
        return None;
    }
    let rules = 0..table.rules.len();
    let always: Vec<_> = rules.clone().filter(|&rule| table.rules[rule].matches_all()).collect();
    let mut combinations: Vec<Vec<usize>> = match table.hit_policy {
        HitPolicy::First => {
            let last = always.first().copied().unwrap_or(usize::MAX);
            rules.take_while(|&rule| rule <= last).map(|rule| vec![rule]).collect()
        }
        HitPolicy::Unique
        | HitPolicy::Any
        | HitPolicy::Priority
        | HitPolicy::Collect(Some(Aggregation::Min | Aggregation::Max)) => {
            rules.map(|rule| vec![rule]).collect()
        }
        _ if rules.len() > MAX_COMBINED_RULES => return None,
        _ => (1..1_usize << rules.len())
            .map(|set| rules.clone().filter(|rule| set >> rule & 1 == 1).collect::<Vec<_>>())
            .filter(|set| always.iter().all(|rule| set.contains(rule)))
            .collect(),
    };
    if always.is_empty() {
        combinations.push(Vec::new());
    }
    let result = |matching: Vec<usize>| {
        let mut evaluator = Evaluator::for_decision("", &|_| None, 0);
        let hits = matching.into_iter().map(|rule| table.hit(rule, &mut evaluator));
        let result = table.conclude(hits.collect::<Result<_, _>>().ok()?, &mut evaluator).ok()?;
        evaluator.store(&result).ok()
    };
    Some(combinations.into_iter().filter_map(result).collect())
}
