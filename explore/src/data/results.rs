//! What comes back to a node: from a script, a decision, a called process or the outside.

use twinrun_bpmn::model::{Call, NodeIndex, NodeKind, Task};
use twinrun_bpmn::{Text, Variables};
use twinrun_core::clock::START_MS;

use super::propagation::Propagation;
use super::scopes::{Doubt, Held, Outside, Scopes};
use super::suspects::Suspect;
use crate::user_models::decision::CalledDecision;
use crate::user_models::graph::{Place, fixed_text};
use crate::user_models::known::Known;
use crate::user_models::supply::Extent;

/// Values are followed through this many calls within calls.
const MAX_CALL_DEPTH: usize = 4;

impl Propagation<'_> {
    /// The values once a node has its result. With `is_local`, the result stays in the node's scope.
    pub fn results(&mut self, place: Place, before: &Scopes, is_local: bool) -> Vec<Scopes> {
        let node = self.graph.node(place);
        let with = |mut scopes: Scopes, variables: Vec<(Text, Held)>| {
            for (name, held) in variables {
                if is_local { scopes.set_local(&name, held) } else { scopes.set(&name, held) }
            }
            scopes
        };
        let is_process_start = node.starts_process();
        let mut scopes = before.clone();
        let variables = match (&node.kind, self.finder.supply(place)) {
            (NodeKind::Task(Task::Script { expression, result_variable }), _) => {
                self.examine(place, expression, None, before);
                vec![(result_variable.clone(), before.compute(expression, place))]
            }
            (NodeKind::Task(Task::Decision { result_variable, .. }), _) => {
                let decision = self.graph.decision(place).filter(|it| !it.is_assumed());
                let result = decision.map(|decision| self.decide(place, decision, before));
                vec![(result_variable.clone(), result.unwrap_or(Held::new(Known::Any, place)))]
            }
            (NodeKind::Call(call), _) => {
                let ends = self.follow_call(place, call, before);
                if !is_local && !call.propagate_child_variables {
                    return Vec::from_iter((!ends.is_empty()).then_some(scopes));
                }
                let returned = ends.into_iter().map(|end| {
                    let mut scopes = before.clone();
                    if end.outside > before.outside
                        || end.outside > Outside::Nobody && !call.propagate_parent_variables
                    {
                        scopes.open_to(end.outside);
                    }
                    let variables = end.visible().map(|(name, held)| (name.clone(), held.clone()));
                    let mut scopes = with(scopes, variables.collect());
                    // What was passed in can come back past the call's own scope.
                    before
                        .locals()
                        .filter(|_| !is_local)
                        .for_each(|(name, _)| scopes.forget(name, place));
                    scopes
                });
                return returned.collect();
            }
            (_, Some(_)) if is_process_start && !self.calls.is_empty() => Vec::new(),
            (_, Some(supply)) => {
                match supply.extent {
                    Extent::Exact => {}
                    Extent::Likely => scopes.open_to(Outside::Unlikely),
                    Extent::Open if is_process_start => scopes.open_to(Outside::Starter),
                    Extent::Open => scopes.open_to(Outside::Worker),
                }
                let doubt = (supply.extent != Extent::Exact).then_some(Doubt::Replaceable);
                let held = |known: &Known| Held { doubt, ..Held::new(known.clone(), place) };
                supply.variables.iter().map(|(name, known)| (name.clone(), held(known))).collect()
            }
            _ => Vec::new(),
        };
        vec![with(scopes, variables)]
    }

    /// The variables with which the called process can end.
    fn follow_call(&mut self, place: Place, call: &Call, before: &Scopes) -> Vec<Scopes> {
        let callee = self.graph.callees(place).pop().filter(|&callee| {
            let mut callers = self.calls.iter().chain([&place]);
            fixed_text(&call.process_id).is_some() && callers.all(|caller| caller.process != callee)
        });
        let Some(process) =
            callee.filter(|_| self.calls.len() < MAX_CALL_DEPTH && self.may_follow_a_call())
        else {
            let mut unknown = before.clone();
            unknown.forget_all();
            return vec![unknown];
        };
        let passes_all = call.propagate_parent_variables;
        let mut first = Scopes::new(if passes_all { before.outside } else { Outside::Nobody });
        let passed =
            if passes_all { Vec::from_iter(before.visible()) } else { before.locals().collect() };
        passed.into_iter().for_each(|(name, held)| first.set(name, held.clone()));
        self.calls.push(place);
        let ends = self.follow(Place { process, node: NodeIndex::PROCESS }, &first);
        self.calls.pop();
        ends
    }

    /// Evaluates the decision for each choice of inputs, if all of them are known.
    fn decide(&mut self, place: Place, called: &CalledDecision, scopes: &Scopes) -> Held {
        let names = &called.names_read;
        for expression in called.expressions() {
            self.readings.note_some(self.site(place), expression, None, scopes, names);
        }
        let certain = scopes.without(names, |held| held.doubt == Some(Doubt::Replaceable));
        for name in names {
            let earlier = self.decision_inputs.remove(&(place, name.clone()));
            let known = Known::one_of(earlier.into_iter().chain([certain.known(name)]));
            self.decision_inputs.insert((place, name.clone()), known);
        }
        let mut results = Vec::new();
        for case in certain.cases(names) {
            let values = names.iter().map(|name| match case.known(name) {
                Known::Value(value) if called.is_repeatable => Some((name.clone(), value)),
                _ => None,
            });
            let Some(values) = values.collect::<Option<Variables>>() else {
                return Held::new(called.result.clone(), place);
            };
            match called.graph().evaluate(&called.id, &|name| values.get(name).cloned(), START_MS) {
                Ok(value) => results.push(Known::Value(value)),
                Err(error) => {
                    self.suspect(place, Some(Suspect::new(error.to_string(), names, &case)))
                }
            }
        }
        let (mut writers, doubt) = certain.origin_of(names);
        writers.insert(place);
        Held::with_origin(Known::one_of(results), (writers, doubt))
    }
}
