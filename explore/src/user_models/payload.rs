//! The variables that clients send, within what forms, connectors and declarations allow.

use twinrun_bpmn::model::NodeIndex;
use twinrun_bpmn::{Process, Text, Value, Variables};
use twinrun_generators::Choices;
use twinrun_reference::case::START_MS;

use super::assumed::RESULT_PREFIX;
use super::graph::Place;
use super::known::Known;
use super::supply::{Extent, Supply};
use super::{Connector, ValueFinder};

impl ValueFinder {
    /// The supply of a node, if that says all that the node writes.
    pub fn exact_supply(&self, place: Place) -> Option<&Supply> {
        self.supply(place).filter(|supply| supply.extent == Extent::Exact)
    }

    /// The variables that an instance starts with: the declared ones, or each that some expression
    /// reads.
    pub fn first(
        &self,
        choices: &mut Choices,
        start: Option<Place>,
        target_values: &Variables,
    ) -> Variables {
        let declared = start.and_then(|start| self.exact_supply(start));
        let is_sent = |name: &&Text| {
            declared.is_none_or(|it| it.variables.contains_key(*name))
                || name.starts_with(RESULT_PREFIX)
        };
        let mut variables =
            self.values(choices, self.first_names.iter().filter(is_sent), target_values);
        variables.retain(|_, value| *value != Value::Null);
        variables
    }

    /// What comes with completing a node's job or user task, or with triggering it.
    pub fn payload(
        &self,
        choices: &mut Choices,
        process: &Process,
        node: NodeIndex,
        target_values: &Variables,
    ) -> Variables {
        if let Some(connector) =
            Connector::of(&process[node]).filter(Connector::says_what_it_writes)
        {
            return self.connector_result(choices, &connector, target_values);
        }
        match self.graph.place(process, node).and_then(|place| self.exact_supply(place)) {
            Some(supply) => {
                let value = |(name, known): (&Text, &Known)| {
                    (name.clone(), self.value_within(choices, name, known, target_values.get(name)))
                };
                supply.variables.iter().map(value).collect()
            }
            None => self.values(choices, &self.written_by(process, node), target_values),
        }
    }

    /// A value that a form's field can have.
    fn value_within(
        &self,
        choices: &mut Choices,
        name: &str,
        known: &Known,
        target_value: Option<&Value>,
    ) -> Value {
        let value = self.value(choices, name, target_value);
        let (sampled, alternatives) = (Known::Value(value.clone()), known.alternatives());
        let fits = |known: &&Known| match known {
            Known::Any => true,
            Known::Value(own) => *own == value,
            _ => value == Value::Null || known.type_only() == sampled.type_only(),
        };
        if alternatives.iter().any(fits) {
            return value;
        }
        // A field is left blank only where that is asked for.
        let is_blank_allowed = target_value.is_some();
        match choices
            .among(alternatives.iter().filter(|it| is_blank_allowed || ***it != Known::NULL))
        {
            Some(Known::Value(value)) => value.clone(),
            Some(Known::Boolean) => choices.chance(50).into(),
            Some(Known::Number) => Value::Int(1),
            Some(Known::List(_)) => vec![value].into(),
            _ => "a".into(),
        }
    }

    fn connector_result(
        &self,
        choices: &mut Choices,
        connector: &Connector,
        target_values: &Variables,
    ) -> Variables {
        let mut variables = Variables::new();
        if let Some(expression) = &connector.result_expression {
            let mut solver = self.solver(choices, Variables::new());
            if let Some(syntax) = expression.syntax() {
                solver.solve(syntax, &target_values.clone().into());
            }
            let target_values = solver.target_values;
            let read = self.values(choices, expression.variable_names(), &target_values);
            let variable = |name: &str| read.get(name).cloned();
            if let Ok(Value::Object(entries)) = expression.evaluate(&variable, START_MS) {
                variables = (*entries).clone();
            }
        }
        variables.extend(self.values(choices, &connector.result_variable, target_values));
        variables
    }
}
