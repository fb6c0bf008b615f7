//! A finding's steps, in the labels of the diagram.

use std::collections::BTreeMap;

use twinrun_bpmn::model::Platform;
use twinrun_bpmn::{ElementId, Text, Value};
use twinrun_generators::Case;
use twinrun_generators::case::describe;
use twinrun_generators::case::{Action, Command, Step, Target};

/// The name of each node and flow that has one, by its id.
struct Labels<'a>(BTreeMap<&'a str, String>);

/// Each step as a sentence. An element with no label keeps its id.
pub fn of(case: &Case) -> Vec<String> {
    let mut labels = Labels(BTreeMap::new());
    // Two files may use one id, and the first file is the one that was explored.
    for process in case.models.iter().rev().flat_map(|model| &model.definitions().processes) {
        let nodes = process.nodes.iter().map(|node| (&node.id, &node.name));
        for (id, name) in nodes.chain(process.flows.iter().map(|flow| (&flow.id, &flow.name))) {
            let words: Vec<_> = name.iter().flat_map(|name| name.split_whitespace()).collect();
            if !words.is_empty() {
                labels.0.insert(id.as_str(), words.join(" "));
            }
        }
    }
    let is_plain = case.models.iter().any(|it| it.definitions().platform == Platform::Plain);
    let sentence = |step: &Step| match &step.action {
        Action::Client(command) => {
            describe::step(&labels.put_into(command.clone(), is_plain).into())
        }
        _ => describe::step(step),
    };
    case.steps.iter().map(sentence).collect()
}

impl Labels<'_> {
    fn quoted(&self, id: &str) -> Text {
        self.0.get(id).map_or_else(|| id.into(), |label| format!("\"{label}\"").into())
    }

    fn put_into(&self, command: Command<Target>, is_plain: bool) -> Command<Target> {
        let relabel = |id: &mut ElementId| id.0 = self.quoted(id.as_str());
        let target = |_, mut target: Target| {
            target.element.iter_mut().for_each(relabel);
            Some(target)
        };
        let mut command = command.resolve(target).expect("every target has a replacement");
        match &mut command {
            Command::Create { process, .. } => relabel(process),
            Command::ActivateAdHoc { elements, .. } => elements.iter_mut().for_each(relabel),
            // A plain model's messages are named by their events, and its decisions by their flows.
            Command::PublishMessage { name, .. } if is_plain => *name = self.quoted(name),
            Command::CompleteJob { variables, .. } if is_plain => {
                if let Some(Value::String(flow)) = variables.get_mut("flow")
                    && let Some(label) = self.0.get(flow.as_str())
                {
                    *flow = label.into();
                }
            }
            _ => {}
        }
        command
    }
}
