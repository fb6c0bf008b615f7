//! What the outside writes at a node, as far as declarations, forms, connectors and examples say.

use std::collections::BTreeMap;

use twinrun_bpmn::feel::Syntax;
use twinrun_bpmn::form::{self, Field, Form};
use twinrun_bpmn::model::{Node, NodeKind, Task, Thrown, Trigger};
use twinrun_bpmn::xml::Hints;
use twinrun_bpmn::{Text, Value};

use super::graph::{Graph, Place, fixed_text, has_job};
use super::known::Known;
use super::{Connector, Group};

/// The property in which Camunda's modelers keep an element's example data.
const EXAMPLE_PROPERTY: &str = "camundaModeler:exampleOutputJson";

/// Whether a supply's variables are all that is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Exact,
    /// They are an example, or a client can go round whatever names them.
    Likely,
    /// Any variable may be written.
    Open,
}

/// The variables that come with a start, a job, a form or an event.
#[derive(Clone, Debug)]
pub(crate) struct Supply {
    pub variables: BTreeMap<Text, Known>,
    pub extent: Extent,
    /// The variables that its form or connector reads.
    pub reads: Vec<Text>,
}

fn takes_a_payload(node: &Node) -> bool {
    match (&node.kind, node.trigger()) {
        (NodeKind::Task(Task::User(_) | Task::Receive(_)), _) => true,
        _ if node.starts_process() => true,
        (_, Some(trigger)) => {
            use Trigger::{Conditional, Error, Message, Signal};
            matches!(trigger, Message(_) | Signal(_) | Error(_) | Conditional { .. })
        }
        _ => has_job(node),
    }
}

/// The names under which a team can declare what a node writes: its id, and its job type or the
/// name of its message or signal.
pub(crate) fn declarable_names(node: &Node) -> impl Iterator<Item = Text> {
    let shared = match (&node.kind, node.trigger()) {
        (NodeKind::Task(Task::Job(_, job)), _)
        | (NodeKind::Throw(Thrown::Message(job)) | NodeKind::End(Thrown::Message(job)), _) => {
            Some(&job.job_type)
        }
        (_, Some(Trigger::Signal(name))) => Some(name),
        (NodeKind::Call(call), _) => Some(&call.process_id),
        _ => node.message().map(|message| &message.name),
    };
    [node.id.0.clone()].into_iter().chain(shared.and_then(fixed_text))
}

fn known_of_field(field: &Field) -> Known {
    match field.kind {
        _ if field.path.len() > 1 || field.may_be_hidden => Known::Any,
        form::Kind::List => Known::list_of(Known::Any),
        _ if !field.choices.is_empty() => {
            let blank = (!field.is_required).then_some(Value::Null);
            Known::one_of(field.choices.iter().cloned().chain(blank).map(Known::Value))
        }
        form::Kind::String => Known::Text,
        form::Kind::Number if field.is_required => Known::Number,
        form::Kind::Number => Known::one_of([Known::Number, Known::NULL]),
        form::Kind::Boolean => Known::Boolean,
        form::Kind::Any => Known::Any,
    }
}

impl Supply {
    fn naming(names: impl IntoIterator<Item = Text>, extent: Extent) -> Supply {
        let variables = names.into_iter().map(|name| (name, Known::Any)).collect();
        Supply { variables, extent, reads: Vec::new() }
    }

    /// `None` if nothing comes from outside at this node.
    pub fn at(group: &Group, graph: &Graph, place: Place) -> Option<Supply> {
        let node = Some(graph.node(place)).filter(|node| takes_a_payload(node))?;
        let is_process_start = node.starts_process();
        // Zeebe drops what comes with an error, unless its boundary event has output mappings.
        let drops_payload = node.outputs.is_empty()
            && matches!(node.kind, NodeKind::Boundary { trigger: Trigger::Error(_), .. });
        if drops_payload || is_process_start && matches!(node.trigger(), Some(Trigger::Timer(_))) {
            return Some(Supply::naming([], Extent::Exact));
        }
        let hints = group.hints(graph.model_of(place), &node.id);
        let of_form = hints.and_then(|hints| Supply::of_form(&group.form(hints)?));
        let mut said = of_form
            .or_else(|| Supply::of_connector(&Connector::of(node)?))
            .or_else(|| Supply::of_properties(hints?))
            .unwrap_or(Supply::naming([], Extent::Open));
        // Any client can create an instance without its form.
        if is_process_start && said.extent == Extent::Exact {
            said.extent = Extent::Likely;
        }
        let declarations = &group.declarations;
        let outputs = declarable_names(node).find_map(|name| declarations.outputs.get(&name));
        let inputs = declarations.inputs.get(graph.process(place.process).id());
        Some(match outputs.or(inputs.filter(|_| is_process_start)) {
            Some(names) => {
                Supply { reads: said.reads, ..Supply::naming(names.iter().cloned(), Extent::Exact) }
            }
            None => said,
        })
    }

    /// A form with no fields only shows something, and says nothing of how its task is completed.
    fn of_form(form: &Form) -> Option<Supply> {
        let mut variables = BTreeMap::<Text, Known>::new();
        for field in form.fields.iter().filter(|field| field.is_written) {
            let name = field.path.first()?;
            let other = variables.remove(name);
            variables.insert(
                name.clone(),
                Known::one_of(other.into_iter().chain([known_of_field(field)])),
            );
        }
        let extent = if variables.is_empty() { Extent::Open } else { Extent::Exact };
        let shown = form.fields.iter().filter(|it| !it.is_written).flat_map(|it| it.path.first());
        Some(Supply { variables, extent, reads: form.reads.iter().chain(shown).cloned().collect() })
    }

    fn of_connector(connector: &Connector) -> Option<Supply> {
        connector.says_what_it_writes().then_some(())?;
        let mut supply = Supply::naming(connector.result_variable.clone(), Extent::Exact);
        let mut results =
            Vec::from_iter(connector.result_expression.iter().flat_map(|it| it.syntax()));
        while let Some(result) = results.pop() {
            match result {
                Syntax::Context(entries) => {
                    for (name, value) in entries {
                        let other = supply.variables.remove(name);
                        let known = Known::one_of(other.into_iter().chain([Known::keys_of(value)]));
                        supply.variables.insert(name.clone(), known);
                    }
                }
                Syntax::If(parts) => results.extend(&parts[1..]),
                Syntax::Null => {}
                _ => supply.extent = Extent::Open,
            }
        }
        Some(supply)
    }

    /// An inbound connector is one way to send a message, and example data is only an example.
    fn of_properties(hints: &Hints) -> Option<Supply> {
        let property = |name: &str| hints.properties.get(name).map(Text::as_str);
        let inbound = Connector::configured_by(&|name| {
            property(name).or_else(|| {
                property("inbound.variableMapping").filter(|_| name == "resultExpression")
            })
        });
        if let Some(supply) = inbound.as_ref().and_then(Supply::of_connector) {
            return Some(Supply { extent: Extent::Likely, ..supply });
        }
        let example = Known::Value(serde_json::from_str(property(EXAMPLE_PROPERTY)?).ok()?);
        let variables = example.entries()?.into_iter().map(|(name, it)| (name, it.type_only()));
        Some(Supply { variables: variables.collect(), ..Supply::naming([], Extent::Likely) })
    }
}
