//! Expressions that would raise an incident, given what their variables can hold.

use std::collections::BTreeSet;

use twinrun_bpmn::feel::Syntax;
use twinrun_bpmn::model::TimerKind;
use twinrun_bpmn::{Expression, Text, Variables};

use super::scopes::{Doubt, Outside, Scopes};
use crate::finding::{abridged, quoted};
use crate::user_models::graph::Place;
use crate::user_models::known::Known;
use crate::user_models::requirement::Requirement;

/// An incident that the values on some path would raise. A real run has yet to take that path.
pub(super) struct Suspect {
    /// What is wrong, as the second half of a sentence.
    pub cause: String,
    /// The variables that the expression reads, where their whole value is known.
    pub values: Variables,
    /// The nodes that computed what it reads.
    pub writers: BTreeSet<Place>,
    /// The variables that it reads and that nothing has written on this path.
    pub unset: Vec<Text>,
    pub doubt: Option<Doubt>,
}

impl Suspect {
    /// A suspect for what reads these variables.
    pub fn new(cause: String, names: &[Text], scopes: &Scopes) -> Self {
        let values = names.iter().filter_map(|name| match &scopes.get(name)?.known {
            Known::Value(value) => Some((name.clone(), value.clone())),
            _ => None,
        });
        let unset = names
            .iter()
            .filter(|name| scopes.outside == Outside::Nobody && scopes.get(name).is_none());
        let (writers, doubt) = scopes.origin_of(names);
        Suspect { cause, values: values.collect(), writers, unset: unset.cloned().collect(), doubt }
    }
}

/// Dates and durations are both known only as strings, so their functions are looked at by name.
fn wrong_kind_of_time(syntax: &Syntax, requirement: Option<&Requirement>) -> Option<&'static str> {
    let (Syntax::Call(function, _), Some(Requirement::Timer(kind))) = (syntax, requirement) else {
        return None;
    };
    match (function.root_name()?.as_str(), kind) {
        ("duration", TimerKind::Date) => Some("a duration"),
        ("date" | "date and time", TimerKind::Duration) => Some("a date"),
        _ => None,
    }
}

/// A suspect if the expression can fail, or can give what does not meet the requirement.
pub(super) fn in_expression(
    expression: &Expression,
    requirement: Option<&Requirement>,
    scopes: &Scopes,
) -> Option<Suspect> {
    // The deployment rules have already checked static text.
    let (syntax, names) = (expression.syntax()?, expression.variable_names());
    // `=PT1H` reads a variable of that name.
    if let (Syntax::Name(name), Some(timer @ Requirement::Timer(_))) = (syntax, requirement)
        && scopes.get(name).is_none()
        && timer.may_be_met_by(&Known::Value(name.clone().into()))
    {
        let cause = format!("{} reads a variable, as it has no quotes", quoted(expression));
        return Some(Suspect { unset: vec![name.clone()], ..Suspect::new(cause, names, scopes) });
    }
    let suspects = scopes.cases(names).into_iter().filter_map(|case| {
        let known = case.evaluate_once(expression).unwrap_or_else(|| case.evaluate(expression));
        let is_wrong = |known: &&Known| {
            **known == Known::Failure || requirement.is_some_and(|it| !it.may_be_met_by(known))
        };
        let wrong =
            known.alternatives().into_iter().filter(is_wrong).min_by_key(|it| **it == Known::NULL);
        let given = wrong
            .map(Known::words)
            .or_else(|| wrong_kind_of_time(syntax, requirement).map(str::to_owned))?;
        let mut cause = match requirement.filter(|_| wrong != Some(&Known::Failure)) {
            Some(requirement) => format!(
                "{} gives {}, but {}",
                quoted(expression),
                abridged(&given),
                requirement.words()
            ),
            None => format!("{} fails", quoted(expression)),
        };
        if let Some(function) = expression.unknown_calls().first() {
            cause += &format!("; FEEL has no function {function} with these arguments");
        }
        let mut suspect = Suspect::new(cause, names, &case);
        if matches!(known, Known::OneOf(_)) && wrong == Some(&Known::NULL) {
            suspect.doubt = suspect.doubt.max(Some(Doubt::Blank));
        }
        Some(suspect)
    });
    suspects.min_by_key(|suspect| suspect.doubt)
}

/// A suspect for a gateway at which no condition is true.
pub(super) fn in_gap(names: &[Text], scopes: &Scopes) -> Suspect {
    let mut suspect =
        Suspect::new("it has no default flow, and no condition is true".into(), names, scopes);
    let facts =
        Vec::from_iter(suspect.values.iter().map(|(name, value)| format!("{name} is {value}")));
    if !facts.is_empty() {
        suspect.cause += &format!(" when {}", abridged(&facts.join(" and ")));
    }
    suspect
}

/// A suspect for a multi-instance activity whose items have replaced the list of their results.
pub(super) fn in_collection(name: &Text, scopes: &Scopes) -> Option<Suspect> {
    let known = scopes.known(name);
    if Requirement::Collection.may_be_met_by(&known) {
        return None;
    }
    let cause = format!("its output collection {name} has become {}", abridged(&known.words()));
    Some(Suspect::new(cause, std::slice::from_ref(name), scopes))
}
