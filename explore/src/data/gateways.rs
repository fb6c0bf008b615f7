//! The flows that a gateway can take with what its variables can hold.

use std::collections::BTreeSet;

use twinrun_bpmn::model::{FlowIndex, NodeKind};
use twinrun_bpmn::{Text, Value};

use super::propagation::Propagation;
use super::scopes::{Doubt, Scopes};
use super::suspects;
use crate::user_models::branches::tried_flows;
use crate::user_models::graph::Place;
use crate::user_models::known::Known;
use crate::user_models::requirement::Requirement;

/// What all the tokens that came to one gateway can do there.
#[derive(Default)]
pub(super) struct Passage {
    pub taken: BTreeSet<FlowIndex>,
    /// Whether some values may leave it with no flow. A decision's gap has a note of its own.
    pub may_find_none: bool,
    /// The nodes that computed what its conditions read.
    pub writers: BTreeSet<Place>,
    /// Each variable that its conditions read, with a value that it can hold.
    pub values: BTreeSet<(Text, Known)>,
}

/// How the conditions come out for one set of values.
#[derive(Default)]
struct Outcome {
    flows: Vec<FlowIndex>,
    surely_takes_one: bool,
    has_wrong_type: bool,
}

impl Propagation<'_> {
    /// Each set of flows that a node may take, with the values under which it does.
    pub fn choose_flows(&mut self, place: Place, scopes: Scopes) -> Vec<(Vec<FlowIndex>, Scopes)> {
        let (graph, process, node) =
            (self.graph, self.graph.process(place.process), self.graph.node(place));
        if !graph.branches.contains_key(&place) {
            return vec![(node.outgoing.clone(), scopes)];
        }
        let conditions = || {
            tried_flows(process, node)
                .into_iter()
                .filter_map(|flow| process[flow].condition.as_ref())
        };
        for condition in conditions() {
            self.readings.note(self.site(place), condition, Some(&Requirement::Condition), &scopes);
        }
        let names: BTreeSet<_> = conditions().flat_map(|it| it.variable_names()).cloned().collect();
        let names = Vec::from_iter(names);
        // A value that a worker may have replaced can make a suspect, but it rules out no flow.
        if scopes.origin_of(&names).1 == Some(Doubt::Replaceable) {
            scopes.cases(&names).iter().for_each(|case| _ = self.outcome(place, case));
        }
        let mut choices = Vec::new();
        for case in
            scopes.without(&names, |held| held.doubt == Some(Doubt::Replaceable)).cases(&names)
        {
            let outcome = self.outcome(place, &case);
            let (writers, doubt) = case.origin_of(&names);
            if outcome.flows.is_empty() && !outcome.has_wrong_type && !names.is_empty() {
                self.suspect(place, Some(suspects::in_gap(&names, &case)));
            }
            // Once the incident is mended, any flow may be taken.
            let (flows, after) = match outcome.has_wrong_type {
                true => (node.outgoing.clone(), case.without(&names, |_| true)),
                false => (outcome.flows, case.clone()),
            };
            if self.calls.is_empty() {
                let is_decisions_gap = self.is_null_from_a_noted_gap(&writers, doubt);
                let passage = self.gateways.entry(place).or_default();
                passage.taken.extend(&flows);
                passage.may_find_none |= !outcome.surely_takes_one && !is_decisions_gap;
                passage.writers.extend(writers);
                passage.values.extend(names.iter().map(|name| (name.clone(), case.known(name))));
            }
            choices.push((flows, after));
        }
        choices
    }

    fn outcome(&mut self, place: Place, case: &Scopes) -> Outcome {
        let (process, node) = (self.graph.process(place.process), self.graph.node(place));
        let mut outcome = Outcome::default();
        for flow in tried_flows(process, node) {
            let condition = process[flow].condition.as_ref();
            let suspect = condition
                .and_then(|it| suspects::in_expression(it, Some(&Requirement::Condition), case));
            outcome.has_wrong_type |= suspect.is_some();
            self.suspect(place, suspect);
            let known = condition.map_or(Known::Value(true.into()), |it| case.evaluate(it));
            if known != Known::Value(Value::Bool(false)) {
                outcome.flows.push(flow);
            }
            outcome.surely_takes_one |= known == Known::Value(Value::Bool(true));
            if outcome.surely_takes_one && node.kind == NodeKind::ExclusiveGateway {
                break;
            }
        }
        if !outcome.surely_takes_one {
            outcome.flows.extend(node.outgoing.iter().filter(|&&flow| process[flow].is_default));
        }
        outcome
    }
}
