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
/// Rows with one name are tried in turn.
type Builtin = (&'static str, Body);
type Body = for<'c, 's> fn(&mut Call<'c, 's>) -> Option<Datum<'s>>;

struct Overload {
    parameters: Vec<&'static str>,
    argument_counts: std::ops::RangeInclusive<usize>,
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
        let most = if signature.contains("...") { usize::MAX } else { parameters.len() };
        let overload = Overload { parameters, argument_counts: least..=most, body };
        by_name.entry(name).or_default().push(overload);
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
    arguments: &'c [Datum<'s>],
    failure: Option<EvaluationError>,
}

/// An unknown function, or arguments that suit none of its forms, give null.
pub(super) fn call<'s>(
    evaluator: &mut Evaluator<'s>,
    function: &str,
    names: &[&str],
    arguments: Vec<Datum<'s>>,
) -> Evaluated<Datum<'s>> {
    if evaluator.is_in_decision && ONLY_IN_PROCESSES.contains(&function) {
        return Ok(Datum::Null);
    }
    if !CONSTANT_TIME.contains(&function) {
        arguments.iter().try_for_each(|argument| evaluator.spend(argument.size().weight))?;
    }
    for overload in BY_NAME.get(function).into_iter().flatten() {
        let mut arranged = if names.is_empty() { Vec::new() } else { arguments.clone() };
        if !overload.takes(arguments.len(), names)
            || arrange(overload.parameters.iter().copied(), names, &mut arranged).is_none()
        {
            continue;
        }
        let arguments = if names.is_empty() { &arguments } else { &arranged };
        let mut call = Call { evaluator, arguments, failure: None };
        match ((overload.body)(&mut call), call.failure) {
            (_, Some(failure)) => return Err(failure),
            (Some(result), None) => return Ok(result),
            (None, None) => {}
        }
    }
    Ok(Datum::Null)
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
                let mut overloads = BY_NAME.get(name.as_str()).into_iter().flatten();
                if !overloads.any(|overload| overload.takes(arguments.len(), &names)) {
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
    fn takes(&self, argument_count: usize, names: &[&str]) -> bool {
        self.argument_counts.contains(&argument_count)
            && names.iter().all(|name| self.parameters.contains(name))
    }
}

/// Puts named arguments in the order of the parameters. Either all are named or none is.
pub(super) fn arrange<'p>(
    parameters: impl Iterator<Item = &'p str>,
    names: &[&str],
    arguments: &mut Vec<Datum<'_>>,
) -> Option<()> {
    if !names.is_empty() {
        let by_name: BTreeMap<_, _> = names.iter().copied().zip(arguments.iter()).collect();
        let arranged =
            parameters.take(arguments.len()).map(|name| by_name.get(name).copied().cloned());
        *arguments = arranged.collect::<Option<_>>()?;
    }
    Some(())
}

/// The index of a position, which counts from 1, or from -1 at the end.
pub(super) fn index(position: i64, length: usize) -> Option<usize> {
    let distance = usize::try_from(position.unsigned_abs()).ok()?;
    (1..=length)
        .contains(&distance)
        .then(|| if position > 0 { distance - 1 } else { length - distance })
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

    /// The items of the only argument if it is a list, else the arguments themselves.
    fn items(&self) -> Vec<Datum<'s>> {
        match self.arguments {
            [Datum::List(list)] => list.iter().collect(),
            arguments => arguments.to_vec(),
        }
    }

    /// The indexes from a start position and a length, which may be left out, as arguments 1 and 2.
    fn span(&self, length: usize) -> Option<std::ops::Range<usize>> {
        let start = match self.whole(1)? {
            position if position > length as i64 => length,
            position => index(position, length)?,
        };
        let count =
            if self.any(2).is_some() { usize::try_from(self.whole(2)?).ok()? } else { length };
        Some(start..length.min(start.saturating_add(count)))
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
