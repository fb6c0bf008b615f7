//! Reads decision tables.

use super::logic::source_of;
use super::{Reader, all, children};
use crate::Text;
use crate::dmn::{Aggregation, HitPolicy, Input, Output, Rule, Table};
use crate::feel::UnaryTests;
use crate::xml::tree::{Element, Namespace};

impl<'a> Reader<'a, '_> {
    pub(super) fn table(&mut self, element: Element<'a>) -> Option<Table> {
        let hit_policy = self.hit_policy(element);
        let inputs = all(children(element, "input").map(|input| self.input(input)));
        let outputs = all(children(element, "output").map(|output| self.output(output)));
        let rules = all(children(element, "rule").map(|rule| self.rule(rule)));
        let table =
            Table { hit_policy: hit_policy?, inputs: inputs?, outputs: outputs?, rules: rules? };
        let cause = match &table.outputs[..] {
            [] => "the table has no output",
            [_, _, ..] if table.hit_policy.aggregation().is_some() => {
                "a table with an aggregation may have only one output"
            }
            several @ [_, _, ..] if several.iter().any(|output| output.name.is_none()) => {
                "each output needs a name when a table has several"
            }
            _ => return Some(table),
        };
        self.refuse(element, cause)
    }

    fn hit_policy(&mut self, table: Element<'a>) -> Option<HitPolicy> {
        let name = table.attribute("hitPolicy").unwrap_or("UNIQUE");
        let Some(policy) = HitPolicy::ALL.into_iter().find(|policy| policy.name() == name) else {
            return self.refuse(table, format!("`{name}` is not a hit policy"));
        };
        let wanted = table.attribute("aggregation");
        let mut aggregations = HitPolicy::ALL.into_iter().map(HitPolicy::aggregation);
        match (policy, aggregations.find(|it| it.map(Aggregation::name) == wanted)) {
            (_, None) => self.refuse(table, "the aggregation is not SUM, MIN, MAX or COUNT"),
            (HitPolicy::Collect(_), Some(aggregation)) => Some(HitPolicy::Collect(aggregation)),
            _ => Some(policy),
        }
    }

    fn input(&mut self, element: Element<'a>) -> Option<Input> {
        let Some(value) = element.child(Namespace::Dmn, "inputExpression") else {
            return self.refuse(element, "the input has no expression");
        };
        // Zeebe never parses the declared values, so a mistake in them is no reason to refuse.
        let allowed = element.child(Namespace::Dmn, "inputValues");
        Some(Input {
            expression: self.expression(value)?,
            type_name: value.attribute("typeRef").map(Text::from),
            allowed: allowed.and_then(|allowed| UnaryTests::parse(source_of(allowed)).ok()),
        })
    }

    fn output(&mut self, element: Element<'a>) -> Option<Output> {
        let default = match element.child(Namespace::Dmn, "defaultOutputEntry") {
            Some(entry) => Some(self.expression(entry)?),
            None => None,
        };
        let declared = element.child(Namespace::Dmn, "outputValues");
        Some(Output {
            name: element.attribute("name").map(Text::from),
            priorities: declared.map(|values| source_of(values).into()),
            default,
        })
    }

    fn rule(&mut self, element: Element<'a>) -> Option<Rule> {
        let tests = all(children(element, "inputEntry").map(|entry| self.tests(entry)));
        let results = all(children(element, "outputEntry").map(|entry| self.expression(entry)))?;
        if results.is_empty() {
            return self.refuse(element, "the rule has no output entry");
        }
        Some(Rule { line: element.line(), tests: tests?, results })
    }

    fn tests(&mut self, entry: Element<'a>) -> Option<UnaryTests> {
        if entry.child(Namespace::Dmn, "text").is_none() {
            return self.refuse(entry, "<inputEntry> has no <text>");
        }
        match UnaryTests::parse(self.feel_in(entry)?) {
            Ok(tests) => Some(tests),
            Err(error) => self.refuse(entry, format!("<inputEntry> is not valid FEEL: {error}")),
        }
    }
}
