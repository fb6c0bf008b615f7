//! A group's models without their data: each wait is a job or a message, and so is each decision.

use twinrun_bpmn::model::{
    AdHoc, Binding, JobDefinition, JobTag, Listener, ListenerEvent, Message, NodeKind, Platform,
    Task, Thrown, Trigger,
};
use twinrun_bpmn::{Definitions, Expression, Process, Text};

use crate::run::deployed;
use crate::user_models::graph::{Graph, Place, fixed_text};
use crate::user_models::{Group, ValueFinder};
use twinrun_reference::World;
use twinrun_reference::case::Model;

/// The variable in which a gateway's job lists the flows to take, by their indexes.
pub(super) const FLOWS: &str = "flows";
/// The correlation key of every message that an instance waits for.
pub(super) const KEY: &str = "any";

/// Its nodes and flows keep the ids and indexes of the real ones.
pub(super) struct Skeleton {
    /// A world in which it is deployed.
    pub world: World,
    /// Why the real models may do something that it cannot.
    pub doubt: Option<&'static str>,
}

/// The message that stands for an event.
pub(super) fn message_name(event: Place) -> Text {
    smol_str::format_smolstr!("{}.{}", event.process, event.node.0)
}

fn feel(source: &str) -> Option<Expression> {
    Expression::parse(&format!("={source}")).ok()
}

impl Skeleton {
    pub fn new(group: &Group, finder: &ValueFinder) -> Self {
        let mut doubt = None;
        let models = group.models.iter().filter(|model| model.is_bpmn()).map(|model| {
            let mut processes = model.definitions().processes.clone();
            processes.iter_mut().for_each(|process| strip(process, finder, &mut doubt));
            Model::new(
                model.name().clone(),
                Definitions { platform: Platform::Plain, processes, ..Definitions::default() },
            )
        });
        let models: Vec<_> = models.collect();
        if models.iter().any(|model| model.refusal().is_some()) {
            doubt = Some("it cannot be searched without its data");
        }
        Skeleton { world: deployed(&models, group.models[0].definitions().platform), doubt }
    }

    /// The nodes that any search of it has activated.
    pub fn reached(&self, graph: &Graph) -> impl Iterator<Item = Place> {
        self.world.definitions().flat_map(move |definition| {
            let nodes = definition.process().indexed_nodes().map(|(node, _)| node);
            let reached = nodes.filter(|&node| definition.has_reached(node));
            reached.filter_map(|node| graph.place(definition.process(), node))
        })
    }
}

fn strip(process: &mut Process, finder: &ValueFinder, doubt: &mut Option<&'static str>) {
    let job = || JobDefinition::new(Expression::text("any"));
    let mut fix = |expression: &mut Expression| {
        let text = fixed_text(expression).or_else(|| {
            *doubt = Some("it computes a called process's id, or a code that it throws");
            finder.texts(expression).pop_first()
        });
        *expression = Expression::text(text.as_deref().unwrap_or("unknown"));
    };
    for (index, flow) in process.flows.iter_mut().enumerate() {
        if process.nodes[flow.source.0 as usize].takes_conditions() {
            (flow.condition, flow.is_default) = (feel(&format!("{index} in {FLOWS}")), false);
        }
    }
    let places: Vec<_> =
        process.indexed_nodes().filter_map(|(node, _)| finder.graph.place(process, node)).collect();
    for (node, place) in process.nodes.iter_mut().zip(places) {
        (node.inputs, node.outputs, node.listeners, node.multi_instance) = Default::default();
        let is_process_start =
            matches!(node.kind, NodeKind::Start { .. }) && !finder.graph.is_catcher(place);
        let message = || Message {
            name: Expression::text(&message_name(place)),
            correlation_key: feel(&format!("\"{KEY}\"")).filter(|_| !is_process_start),
        };
        if finder.graph.branches.contains_key(&place) {
            node.listeners.push(Listener { event: ListenerEvent::Start, job: job() });
        }
        match &mut node.kind {
            NodeKind::Task(task) => {
                *task = match task {
                    Task::Receive(_) => Task::Receive(message()),
                    Task::Undefined
                    | Task::Manual
                    | Task::Script { .. }
                    | Task::Decision { .. } => Task::Undefined,
                    _ => Task::Job(JobTag::Service, job()),
                };
            }
            NodeKind::AdHoc(ad_hoc) => **ad_hoc = AdHoc::default(),
            NodeKind::Call(call) => {
                fix(&mut call.process_id);
                call.binding = Binding::Latest;
            }
            NodeKind::Start { trigger, .. }
            | NodeKind::Catch(trigger)
            | NodeKind::Boundary { trigger, .. } => {
                use Trigger::{Conditional, Signal, Timer};
                if matches!(
                    trigger,
                    Trigger::Message(_) | Timer(_) | Signal(_) | Conditional { .. }
                ) {
                    *trigger = Trigger::Message(message());
                }
            }
            NodeKind::Throw(thrown) | NodeKind::End(thrown) => match thrown {
                Thrown::Message(work) => *work = job(),
                // Anyone may broadcast a signal, so its catch events are free anyway.
                Thrown::Signal(_) => *thrown = Thrown::None,
                Thrown::Error(code) | Thrown::Escalation(code) => fix(code),
                _ => {}
            },
            _ => {}
        }
    }
}
