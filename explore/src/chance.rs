//! The nodes that a random value steers. Another engine draws other values, so no step past one
//! of them can be foreseen.

use std::collections::BTreeSet;

use twinrun_bpmn::Expression;
use twinrun_bpmn::model::{NodeKind, Task};

use crate::user_models::graph::{Graph, Place, Vertex};
use crate::user_models::known;
use crate::user_models::uses::Use;

/// The nodes whose conditions, timers, keys or collections come from a random value. Variables are
/// followed by name alone.
pub(crate) fn steered_places(graph: &Graph) -> BTreeSet<Place> {
    let (mut random_names, mut steered) = (BTreeSet::<&str>::new(), BTreeSet::new());
    loop {
        let count_before = random_names.len();
        for place in graph.places() {
            let vertices = [Vertex::Entry(place), Vertex::Exit(place)];
            for (expression, usage) in vertices.into_iter().flat_map(|vertex| graph.uses(vertex)) {
                match usage {
                    _ if !is_random(expression, &random_names) => {}
                    Use::Into(target) | Use::IntoItem(target) => {
                        random_names.extend(target.split('.').next());
                    }
                    // An event's expressions are evaluated as its activity or scope starts.
                    _ => _ = steered.insert(graph.host(place).unwrap_or(place)),
                }
            }
            if let NodeKind::Task(Task::Decision { result_variable, .. }) = &graph.node(place).kind
                && let Some(decision) = graph.decision(place)
                && decision.expressions().iter().any(|it| is_random(it, &random_names))
            {
                random_names.insert(result_variable);
            }
        }
        if random_names.len() == count_before {
            return steered;
        }
    }
}

fn is_random(expression: &Expression, random_names: &BTreeSet<&str>) -> bool {
    expression.syntax().is_some_and(known::is_random)
        || expression.variable_names().iter().any(|name| random_names.contains(name.as_str()))
}
