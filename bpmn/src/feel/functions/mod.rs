//! Camunda's built-in functions: how a call finds one and hands it its arguments.

mod boolean;
mod context;
mod conversion;
mod list;
mod number;
mod range;
mod string;
mod time;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use super::datum::{Context, Datum, List};
use super::evaluator::{Evaluated, Evaluator};
use super::{EvaluationError, Number, Syntax, Temporal};
use crate::Text;

/// A signature and a body, which gives `None` for arguments that do not suit it.
///
/// In the signature, `?` marks a parameter that may be left out and `...` one that repeats.
/// A call runs the first row of its name that takes its arguments.
type Builtin = (&'static str, Body);
type Body = for<'c, 's> fn(&mut Call<'c, 's>) -> Option<Datum<'s>>;

/// One list of parameters that a function takes.
pub(super) struct Overload {
    parameters: Vec<&'static str>,
    repeats_last: bool,
    body: Body,
}

static BY_NAME: LazyLock<BTreeMap<&str, Vec<Overload>>> = LazyLock::new(|| {
    let tables = [
        boolean::ALL,
        context::ALL,
        conversion::ALL,
        list::ALL,
        number::ALL,
        range::ALL,
        string::ALL,
        time::ALL,
    ];
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for &(signature, body) in tables.into_iter().flatten() {
        let mut parts = signature.split(['(', ',', ')']).filter(|part| !part.is_empty());
        let name = parts.next().unwrap_or_default();
        let parameters: Vec<_> = parts.map(|part| part.trim_matches([' ', '?', '.'])).collect();
        let least = parameters.len() - signature.matches('?').count();
        for count in least..=parameters.len() {
            let (parameters, repeats_last) =
                (parameters[..count].to_vec(), signature.contains("..."));
            by_name.entry(name).or_default().push(Overload { parameters, repeats_last, body });
        }
    }
    by_name
});

/// These never read their arguments' contents, so a long list costs them nothing.
const CONSTANT_TIME: [&str; 4] = ["count", "is empty", "is defined", "get or else"];

/// Zeebe adds these to FEEL, but not in decisions.
const ONLY_IN_PROCESSES: [&str; 2] = ["cycle", "fromAi"];

/// One call of a built-in function.
struct Call<'c, 's> {
    evaluator: &'c mut Evaluator<'s>,
    name: &'c str,
    arguments: &'c [Datum<'s>],
    failure: Option<EvaluationError>,
}

/// Arguments of the wrong types give null.
pub(super) fn call<'s>(
    evaluator: &mut Evaluator<'s>,
    function: &str,
    overload: &Overload,
    names: &[&str],
    arguments: Vec<Datum<'s>>,
) -> Evaluated<Datum<'s>> {
    if evaluator.is_in_decision && ONLY_IN_PROCESSES.contains(&function) {
        return Ok(Datum::Null);
    }
    if !CONSTANT_TIME.contains(&function) {
        arguments.iter().try_for_each(|argument| evaluator.spend(argument.size().weight))?;
    }
    let Some(arguments) = overload.arrange(names, arguments) else { return Ok(Datum::Null) };
    let mut call = Call { evaluator, name: function, arguments: &arguments, failure: None };
    let result = (overload.body)(&mut call);
    call.failure.map_or(Ok(result.into()), Err)
}

/// The first overload of a function that takes this many arguments, or arguments of these names.
pub(super) fn find(
    function: &str,
    argument_count: usize,
    names: &[&str],
) -> Option<&'static Overload> {
    BY_NAME.get(function)?.iter().find(|Overload { parameters, repeats_last, .. }| match names {
        [] if *repeats_last => argument_count >= parameters.len(),
        [] => argument_count == parameters.len(),
        _ => names.iter().all(|name| parameters.contains(name)),
    })
}

/// The names, sorted, of the calls that suit no built-in function and no name that is bound.
pub(super) fn unknown_calls(syntax: &Syntax) -> Vec<Text> {
    let (mut unknown, mut bound) = (BTreeSet::new(), BTreeSet::new());
    let mut pending = vec![syntax];
    while let Some(syntax) = pending.pop() {
        match syntax {
            Syntax::Context(named) | Syntax::Loop(_, named, _) => {
                bound.extend(named.iter().map(|(name, _)| name));
            }
            Syntax::Function(parameters, _) => bound.extend(parameters),
            Syntax::Call(function, arguments) if let Syntax::Name(name) = &**function => {
                let names: Vec<_> = arguments.iter().filter_map(|it| it.0.as_deref()).collect();
                if find(name, arguments.len(), &names).is_none() {
                    unknown.insert(name);
                }
            }
            _ => {}
        }
        syntax.for_each_child(&mut |child| pending.push(child));
    }
    unknown.difference(&bound).map(|&name| name.clone()).collect()
}

impl Overload {
    /// The arguments by position. A parameter that repeats becomes one list.
    fn arrange<'s>(&self, names: &[&str], mut arguments: Vec<Datum<'s>>) -> Option<Vec<Datum<'s>>> {
        if !names.is_empty() {
            return arrange(&self.parameters, names, arguments);
        }
        if self.repeats_last && !matches!(arguments[..], [Datum::List(_)]) {
            let repeated = arguments.split_off(self.parameters.len() - 1);
            arguments.push(repeated.into());
        }
        Some(arguments)
    }
}

/// Puts named arguments in the order of the parameters. One that is left out is null.
pub(super) fn arrange<'s>(
    parameters: &[&str],
    names: &[&str],
    arguments: Vec<Datum<'s>>,
) -> Option<Vec<Datum<'s>>> {
    if names.is_empty() {
        return Some(arguments);
    }
    let mut by_name: BTreeMap<_, _> = names.iter().zip(arguments).collect();
    let arranged = parameters.iter().map(|name| by_name.remove(name).into()).collect();
    by_name.is_empty().then_some(arranged)
}

/// The index of a position, which counts from 1, or from -1 at the end. It may lie outside.
fn index(position: i64, length: usize) -> i64 {
    if position > 0 { position - 1 } else { position + length as i64 }
}

impl<'c, 's> Call<'c, 's> {
    fn any(&self, place: usize) -> Option<&'c Datum<'s>> {
        self.arguments.get(place)
    }

    fn text(&self, place: usize) -> Option<&'c str> {
        self.any(place)?.as_text().map(|text| text.as_str())
    }

    fn number(&self, place: usize) -> Option<Number> {
        self.any(place)?.as_number()
    }

    fn whole(&self, place: usize) -> Option<i64> {
        self.number(place)?.truncated()
    }

    fn temporal(&self, place: usize) -> Option<&'c Temporal> {
        self.any(place)?.as_temporal()
    }

    fn list(&self, place: usize) -> Option<&'c List<'s>> {
        self.any(place)?.as_list()
    }

    fn context(&self, place: usize) -> Option<&'c Context<'s>> {
        self.any(place)?.as_context()
    }

    fn items(&self, place: usize) -> Option<Vec<Datum<'s>>> {
        Some(self.list(place)?.iter().collect())
    }

    /// Fails the whole evaluation. Camunda does so for a few bad arguments, and gives null for most.
    fn fail<T>(&mut self, cause: &str) -> Option<T> {
        self.attempt(Err(EvaluationError(format!("{}() {cause}", self.name))))
    }

    /// Keeps a failure, which ends the whole evaluation once the body has returned.
    fn attempt<T>(&mut self, outcome: Evaluated<T>) -> Option<T> {
        outcome.map_err(|failure| self.failure = Some(failure)).ok()
    }

    /// Pays in advance for work that the size of the arguments does not bound.
    fn spend(&mut self, steps: u64) -> Option<()> {
        self.attempt(self.evaluator.spend(steps))
    }
}
