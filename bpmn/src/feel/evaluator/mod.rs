//! Walks a syntax tree, within a budget of work and depth.

mod calls;
mod loops;

use std::cell::Cell;

use super::datum::{Datum, Entries, Range, text_weight};
use super::temporal::Temporal;
use super::{EvaluationError, MAX_NESTING, MAX_VALUE_DEPTH, MAX_WORK_STEPS};
use super::{Operator, Syntax, operators};
use crate::{Text, Value};

pub(crate) type Evaluated<T> = Result<T, EvaluationError>;

/// Leaves room above the deepest expression for functions that call themselves.
const MAX_CALL_DEPTH: usize = MAX_NESTING + 64;

/// Names that an enclosing expression has bound.
enum Frame<'s> {
    One(&'s str, Datum<'s>),
    Many(Entries<'s>),
    /// A filter's item, whose entries can be named directly.
    Item(Datum<'s>),
    /// The value that is being tested.
    Input(Datum<'s>),
}

pub(crate) struct Evaluator<'s> {
    source: &'s str,
    variable: &'s dyn Fn(&str) -> Option<Value>,
    pub now_ms: i64,
    /// A decision lacks the functions that Zeebe adds to FEEL for processes.
    pub is_in_decision: bool,
    frames: Vec<Frame<'s>>,
    depth: usize,
    work_steps: Cell<u64>,
    random_draws: u64,
}

impl<'s> Evaluator<'s> {
    pub(crate) fn new(
        source: &'s str,
        variable: &'s dyn Fn(&str) -> Option<Value>,
        now_ms: i64,
    ) -> Self {
        let (frames, work_steps) = (Vec::new(), Cell::new(0));
        let (depth, random_draws, is_in_decision) = (0, 0, false);
        Evaluator {
            source,
            variable,
            now_ms,
            is_in_decision,
            frames,
            depth,
            work_steps,
            random_draws,
        }
    }

    pub(crate) fn for_decision(
        id: &'s str,
        variable: &'s dyn Fn(&str) -> Option<Value>,
        now_ms: i64,
    ) -> Self {
        Evaluator { is_in_decision: true, ..Evaluator::new(id, variable, now_ms) }
    }

    /// Evaluates to a value that a variable may hold.
    pub(super) fn result(&mut self, syntax: &'s Syntax) -> Evaluated<Value> {
        let datum = self.evaluate(syntax)?;
        self.store(&datum)
    }

    /// What a variable holds of a result.
    pub(crate) fn store(&self, datum: &Datum<'s>) -> Evaluated<Value> {
        let value = datum.to_value();
        // A mapping such as `[x, x]` to `x` in a loop grows past any one evaluation's limits.
        if datum.size().depth > 0 {
            self.work_steps.set(0);
            self.check_stored(&value, 0)?;
        }
        Ok(value)
    }

    fn check_stored(&self, value: &Value, depth: usize) -> Evaluated<()> {
        check_value_depth(depth)?;
        self.spend(if let Value::String(text) = value { text_weight(text.len()) } else { 1 })?;
        let check = |inner| self.check_stored(inner, depth + 1);
        match value {
            Value::List(items) => items.iter().try_for_each(check),
            Value::Object(entries) => entries.values().try_for_each(check),
            _ => Ok(()),
        }
    }

    pub(super) fn spend(&self, steps: u64) -> Evaluated<()> {
        self.work_steps.set(self.work_steps.get().saturating_add(steps));
        if self.work_steps.get() > MAX_WORK_STEPS {
            return Err(EvaluationError(format!("it takes more than {MAX_WORK_STEPS} steps")));
        }
        Ok(())
    }

    /// Random bits that depend only on the source, the clock and the draws before.
    pub(super) fn draw(&mut self) -> u128 {
        self.random_draws += 1;
        let seed = (self.now_ms as u64).rotate_left(24) ^ self.random_draws;
        let source_hash = xxhash_rust::xxh3::xxh3_64(self.source.as_bytes());
        xxhash_rust::xxh3::xxh3_128_with_seed(&seed.to_le_bytes(), source_hash)
    }

    fn descend(&mut self, levels: usize) -> Evaluated<()> {
        self.spend(1)?;
        self.depth += levels;
        if self.depth > MAX_CALL_DEPTH {
            return Err(EvaluationError("its functions call each other too deeply".into()));
        }
        Ok(())
    }

    /// Runs `body` with more names bound. The evaluator stays usable if it fails.
    pub(crate) fn scoped<T>(
        &mut self,
        names: Entries<'s>,
        body: impl FnOnce(&mut Self) -> Evaluated<T>,
    ) -> Evaluated<T> {
        let (frame_count, depth) = (self.frames.len(), self.depth);
        self.frames.push(Frame::Many(names));
        // The callers' stack frames are larger than those of a level of syntax.
        let outcome = self.descend(4).and_then(|()| body(self));
        self.frames.truncate(frame_count);
        self.depth = depth;
        outcome
    }

    /// Binds a name until the innermost `scoped` ends.
    pub(crate) fn bind(&mut self, name: &'s str, value: Datum<'s>) {
        self.frames.push(Frame::One(name, value));
    }

    pub(crate) fn evaluate(&mut self, syntax: &'s Syntax) -> Evaluated<Datum<'s>> {
        self.descend(1)?;
        let datum = self.dispatch(syntax)?;
        self.depth -= 1;
        self.check_size(&datum)?;
        Ok(datum)
    }

    /// Fails for a value that is too deep or too large to be read.
    pub(crate) fn check_size(&self, datum: &Datum<'s>) -> Evaluated<()> {
        let size = datum.size();
        check_value_depth(size.depth)?;
        if size.weight > MAX_WORK_STEPS {
            self.spend(size.weight)?;
        }
        Ok(())
    }

    /// Evaluates a value that will be read in full.
    fn read(&mut self, syntax: &'s Syntax) -> Evaluated<Datum<'s>> {
        let datum = self.evaluate(syntax)?;
        self.spend(datum.size().weight)?;
        Ok(datum)
    }

    fn within(&mut self, frame: Frame<'s>, syntax: &'s Syntax) -> Evaluated<Datum<'s>> {
        self.frames.push(frame);
        let datum = self.evaluate(syntax);
        self.frames.pop();
        datum
    }

    // Each arm with locals is a function of its own, to keep this recursive frame small.
    fn dispatch(&mut self, syntax: &'s Syntax) -> Evaluated<Datum<'s>> {
        match syntax {
            Syntax::Null => Ok(Datum::Null),
            Syntax::Bool(value) => Ok(Datum::Bool(*value)),
            Syntax::Number(number) => Ok(Datum::Number(*number)),
            Syntax::String(text) => Ok(Datum::String(text.clone())),
            Syntax::Temporal(text) => Ok(Temporal::parse(text).into()),
            Syntax::Name(name) if name == Syntax::INPUT => (self.look_up_local(name))
                .ok_or_else(|| EvaluationError("it has a `?` outside a test".into())),
            Syntax::Name(name) => Ok(self.look_up(name).unwrap_or_default()),
            Syntax::Path(value, key) => self.path(value, key),
            Syntax::Filter(list, filter) => self.filter(list, filter),
            Syntax::List(items) => items.iter().map(|item| self.evaluate(item)).collect(),
            Syntax::Context(entries) => self.context(entries),
            Syntax::Range(ends, included) => self.range(&ends[..], *included).map(Datum::from),
            Syntax::Negation(value) => self.evaluate(value).map(|value| operators::negate(&value)),
            Syntax::Binary(operator, operands) => self.binary(*operator, operands),
            Syntax::Between(parts) => self.between(parts),
            Syntax::In(value, tests) => self.test(value, tests),
            Syntax::InstanceOf(value, name) => self.evaluate(value).map(|value| {
                (!value.is_null() && (name == "Any" || name == value.type_name())).into()
            }),
            Syntax::If(parts) => self.conditional(parts),
            Syntax::Loop(kind, lists, body) => self.repeat(*kind, lists, body),
            Syntax::Count(ends) => self.count(ends),
            Syntax::Function(parameters, body) => self.close_over(parameters, body),
            Syntax::Call(function, arguments) => self.call(function, arguments),
        }
    }

    fn look_up_local(&self, name: &str) -> Option<Datum<'s>> {
        self.frames.iter().rev().find_map(|frame| match frame {
            Frame::One(own, value) => (*own == name).then(|| value.clone()),
            Frame::Input(value) => {
                (name == Syntax::INPUT || name == Syntax::IMPLICIT_INPUT).then(|| value.clone())
            }
            Frame::Many(entries) => entries.get(name).cloned(),
            Frame::Item(item) => (item.as_context().and_then(|context| context.get(name)))
                .or_else(|| (name == Syntax::ITEM).then(|| item.clone())),
        })
    }

    pub(crate) fn look_up(&self, name: &str) -> Option<Datum<'s>> {
        self.look_up_local(name).or_else(|| (self.variable)(name).as_ref().map(Datum::from))
    }

    fn path(&mut self, value: &'s Syntax, key: &str) -> Evaluated<Datum<'s>> {
        let value = self.evaluate(value)?;
        if value.as_list().is_some() {
            self.spend(value.size().weight)?;
        }
        Ok(operators::property(&value, key))
    }

    fn filter(&mut self, list: &'s Syntax, filter: &'s Syntax) -> Evaluated<Datum<'s>> {
        let Datum::List(list) = self.evaluate(list)? else { return Ok(Datum::Null) };
        let mut kept = Vec::new();
        // An empty list still has to tell an index, which gives null, from a condition.
        let is_condition = matches!(filter, Syntax::Call(..))
            || matches!(filter, Syntax::Binary(operator, _) if operator.is_comparison());
        let is_probed = list.len() == 0 && !is_condition;
        for (place, item) in list.iter().chain(is_probed.then_some(Datum::Null)).enumerate() {
            match self.within(Frame::Item(item.clone()), filter)? {
                Datum::Number(position) if place == 0 => return Ok(list.at(position).into()),
                Datum::Bool(true) if !is_probed => kept.push(item),
                _ => {}
            }
        }
        Ok(kept.into())
    }

    fn context(&mut self, entries: &'s [(Text, Syntax)]) -> Evaluated<Datum<'s>> {
        let mut built = Entries::new();
        for (key, value) in entries {
            self.frames.push(Frame::Many(built));
            let value = self.evaluate(value)?;
            let Some(Frame::Many(earlier)) = self.frames.pop() else {
                unreachable!("an evaluation that succeeds pops what it pushed")
            };
            built = earlier;
            built.insert(key.clone(), value);
        }
        Ok(built.into())
    }

    fn range(&mut self, ends: &'s [Syntax], included: [bool; 2]) -> Evaluated<Option<Range<'s>>> {
        let ends = [self.read(&ends[0])?, self.read(&ends[1])?];
        Ok(operators::order(&ends[0], &ends[1]).map(|_| Range { ends, included }))
    }

    fn binary(&mut self, operator: Operator, operands: &'s [Syntax; 2]) -> Evaluated<Datum<'s>> {
        let left = self.evaluate(&operands[0])?;
        if let (Operator::Or, Datum::Bool(true)) | (Operator::And, Datum::Bool(false)) =
            (operator, &left)
        {
            return Ok(left);
        }
        let right = self.evaluate(&operands[1])?;
        let weights = [left.size().weight, right.size().weight];
        self.spend(match operator {
            Operator::Add => weights[0] + weights[1],
            Operator::Power => 64,
            _ => weights[0].min(weights[1]),
        })?;
        if operator.is_comparison() && !matches!(operator, Operator::Equal | Operator::NotEqual) {
            check_order(&left, &right)?;
        }
        let result = operators::apply(operator, &left, &right);
        let are_numbers = left.as_number().and(right.as_number()).is_some();
        if operator == Operator::Power && are_numbers && result.is_null() {
            return Err(EvaluationError(format!("{left} ** {right} is not a number")));
        }
        Ok(result)
    }

    fn between(&mut self, parts: &'s [Syntax; 3]) -> Evaluated<Datum<'s>> {
        let value = self.evaluate(&parts[0])?;
        let [low, high] = [self.read(&parts[1])?, self.read(&parts[2])?];
        check_order(&low, &value).and(check_order(&value, &high))?;
        let holds = |less, more| operators::order(less, more).map(|order| order.is_le());
        Ok(operators::decide(false, [holds(&low, &value), holds(&value, &high)]).into())
    }

    fn test(&mut self, value: &'s Syntax, tests: &'s [Syntax]) -> Evaluated<Datum<'s>> {
        let value = self.evaluate(value)?;
        self.passes_any(&value, tests).map(Datum::from)
    }

    pub(super) fn passes_any(
        &mut self,
        value: &Datum<'s>,
        tests: &'s [Syntax],
    ) -> Evaluated<Option<bool>> {
        let mut result = Some(false);
        for test in tests {
            let outcome = self.within(Frame::Input(value.clone()), test)?;
            self.spend(outcome.size().weight)?;
            let answer = match test.reads_input() {
                true => outcome.as_bool(),
                false => operators::passes(value, &outcome),
            };
            result = operators::decide(true, [result, answer]);
            if result == Some(true) {
                break;
            }
        }
        Ok(result)
    }

    fn conditional(&mut self, parts: &'s [Syntax; 3]) -> Evaluated<Datum<'s>> {
        let holds = self.evaluate(&parts[0])?.as_bool() == Some(true);
        self.evaluate(&parts[if holds { 1 } else { 2 }])
    }
}

/// Camunda takes two lists for comparable if the items of each are, and then fails to compare them.
fn check_order(left: &Datum<'_>, right: &Datum<'_>) -> Evaluated<()> {
    let is_sortable = |value: &Datum<'_>| {
        value.as_list().is_some_and(|list| {
            let first = list.get(0).unwrap_or_default();
            list.len() > 0 && list.iter().all(|item| operators::order(&first, &item).is_some())
        })
    };
    if is_sortable(left) && is_sortable(right) {
        return Err(EvaluationError("it asks which of two lists is greater".into()));
    }
    Ok(())
}

fn check_value_depth(depth: usize) -> Evaluated<()> {
    if depth > MAX_VALUE_DEPTH {
        return Err(EvaluationError(format!("its value nests over {MAX_VALUE_DEPTH} levels deep")));
    }
    Ok(())
}
