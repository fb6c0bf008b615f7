//! Decision tables, and which of their rules match.

use super::HitPolicy;
use crate::feel::{Datum, Entries, Evaluated, Evaluator, UnaryTests};
use crate::{Expression, Text};

/// A decision table.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// How the results of the matching rules become one.
    pub hit_policy: HitPolicy,
    /// The input columns.
    pub inputs: Vec<Input>,
    /// The output columns. With more than one, a rule's result is a context.
    pub outputs: Vec<Output>,
    /// The rows.
    pub rules: Vec<Rule>,
}

/// An input column.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// The value that its entries test.
    pub expression: Expression,
    /// Its declared type, which Zeebe does not check.
    pub type_name: Option<Text>,
    /// Its declared values, which Zeebe does not check either.
    pub allowed: Option<UnaryTests>,
}

/// An output column.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// Its key in a result. A table's only output needs none.
    pub name: Option<Text>,
    /// Its declared values with commas between them, the highest priority first.
    pub priorities: Option<Text>,
    /// Its value when no rule matches.
    pub default: Option<Expression>,
}

/// A row of a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// The line in the file, from 1; 0 if it was not read from one.
    pub line: u32,
    /// One entry for each input.
    pub tests: Vec<UnaryTests>,
    /// One entry for each output.
    pub results: Vec<Expression>,
}

impl Input {
    /// A column that declares no type and no values.
    pub fn new(expression: Expression) -> Self {
        Input { expression, type_name: None, allowed: None }
    }
}

impl Output {
    /// A column with no declared values and no default.
    pub fn new(name: impl Into<Text>) -> Self {
        Output { name: Some(name.into()), priorities: None, default: None }
    }

    pub(super) fn key(&self) -> Text {
        self.name.clone().unwrap_or_default()
    }
}

impl Rule {
    /// A rule that was not read from a file.
    pub fn new(tests: Vec<UnaryTests>, results: Vec<Expression>) -> Self {
        Rule { line: 0, tests, results }
    }

    /// Whether it matches every input.
    pub fn matches_all(&self) -> bool {
        self.tests.iter().all(UnaryTests::passes_all)
    }
}

/// A matching rule's index, and its outputs by name.
pub(super) type Hit<'s> = (usize, Entries<'s>);

impl Table {
    /// Whether it has a result of its own for when no rule matches.
    pub fn has_default(&self) -> bool {
        self.outputs.iter().any(|output| output.default.is_some())
    }

    pub(super) fn evaluate<'s>(&'s self, evaluator: &mut Evaluator<'s>) -> Evaluated<Datum<'s>> {
        let hits = self.hits(evaluator)?;
        self.conclude(hits, evaluator)
    }

    /// The table's result, given the rules that match.
    pub(super) fn conclude<'s>(
        &'s self,
        hits: Vec<Hit<'s>>,
        evaluator: &mut Evaluator<'s>,
    ) -> Evaluated<Datum<'s>> {
        if !hits.is_empty() {
            return self.hit_policy.combine(hits, &self.outputs);
        }
        let mut defaults = Entries::new();
        for output in &self.outputs {
            if let Some(default) = &output.default {
                defaults.insert(output.key(), default.evaluate_with(evaluator)?);
            }
        }
        Ok(super::hit_policy::result_of(defaults))
    }

    pub(super) fn hits<'s>(&'s self, evaluator: &mut Evaluator<'s>) -> Evaluated<Vec<Hit<'s>>> {
        let values = self.inputs.iter().map(|input| input.expression.evaluate_with(evaluator));
        let values = values.collect::<Evaluated<Vec<_>>>()?;
        let mut hits = Vec::new();
        'rules: for (index, rule) in self.rules.iter().enumerate() {
            for (tests, value) in rule.tests.iter().zip(&values) {
                if tests.passes(value, evaluator)? != Some(true) {
                    continue 'rules;
                }
            }
            hits.push(self.hit(index, evaluator)?);
            if self.hit_policy == HitPolicy::First {
                break;
            }
        }
        Ok(hits)
    }

    pub(super) fn hit<'s>(
        &'s self,
        index: usize,
        evaluator: &mut Evaluator<'s>,
    ) -> Evaluated<Hit<'s>> {
        let mut results = Entries::new();
        for (output, result) in self.outputs.iter().zip(&self.rules[index].results) {
            results.insert(output.key(), result.evaluate_with(evaluator)?);
        }
        Ok((index, results))
    }
}
