//! The model generator: the files of one case.
//!
//! No model spins for ever without a wait. Flows lead forward, except that a loop leads back
//! through a task that waits, and a retry through a boundary event that needs a client or the
//! clock. A trigger that the models can fire again and again is followed by such a task, and a
//! process only calls later ones.

mod activities;
mod ad_hoc;
mod boundaries;
mod builder;
mod calls;
mod compensation;
mod crossing;
mod decisions;
mod events;
mod expressions;
mod gateways;
mod links;
mod listeners;
mod loops;
mod mappings;
mod multi_instance;
mod rows;
mod scopes;
mod tasks;
mod timers;
mod triggers;
mod undeployable;
mod versions;

use smol_str::format_smolstr;
use twinrun_bpmn::dmn::DecisionGraph;
use twinrun_bpmn::model::{NodeKind, Task};
use twinrun_bpmn::xml::Dialect;
use twinrun_bpmn::{Definitions, Process};

use crate::case::Model;
use crate::{Choices, Feature};
use builder::Builder;

const FORM_ID: &str = "form_1";

/// The files of a case, by the part that they play.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// What the first deployment holds.
    pub first: Vec<Model>,
    /// What later steps may deploy: other versions, and files that break a rule.
    pub later: Vec<Model>,
}

/// Generates files whose first deployment has about `size` flow nodes.
pub fn generate(choices: &mut Choices, size: usize) -> Files {
    let mut builder = Builder::new(choices);
    let mut processes = builder.processes(size);
    if builder.choices.dialect.stands_alone() {
        processes = mappings::without_unread_first_values(processes);
    }
    let planned = std::mem::take(&mut builder.decisions);
    let has_new_decisions =
        !planned.is_empty() && builder.choices.uses(Feature::SeveralVersions, 40);
    let later_decisions = has_new_decisions.then(|| builder.changed_decisions(&planned));
    let decisions: Vec<_> = planned.into_iter().map(|it| it.decision).collect();
    let later = versions::of(choices, &processes, size / 2);
    let has_broken_file = choices.uses(Feature::UndeployableFile, 25);
    let broken = has_broken_file.then(|| undeployable::from(choices, &processes)).flatten();
    let mut nodes = processes.iter().flat_map(|process| &process.nodes);
    let links_form =
        nodes.any(|it| matches!(&it.kind, NodeKind::Task(Task::User(task)) if task.form.is_some()));
    // Many other engines look for a called process only in the caller's file.
    let first = if choices.chance(50) || choices.dialect != Dialect::Feel {
        vec![processes]
    } else {
        processes.into_iter().map(|process| vec![process]).collect()
    };
    let dialect = if choices.dialect.stands_alone() { choices.dialect } else { Dialect::Feel };
    let mut number = 0;
    let mut file = |processes: Vec<Process>| {
        number += 1;
        let definitions = Definitions { processes, dialect, ..Definitions::default() };
        Model::new(format_smolstr!("model_{number}.bpmn"), definitions)
    };
    let first = first.into_iter().map(|processes| file(processes).vouched()).collect();
    let later = later.into_iter().map(|process| file(vec![process]).vouched()).collect();
    let mut files = Files { first, later };
    files.later.extend(broken.map(file));
    let dmn = |name: &str, decisions| {
        Model::of_decisions(name.into(), &DecisionGraph::new("decisions", decisions)).vouched()
    };
    if !decisions.is_empty() {
        files.first.push(dmn("decisions_1.dmn", decisions));
    }
    files.later.extend(later_decisions.map(|decisions| dmn("decisions_2.dmn", decisions)));
    if links_form || choices.uses(Feature::Form, 4) {
        files.first.push(form(1));
        if choices.has(Feature::SeveralVersions) {
            files.later.push(form(2));
        }
    }
    files
}

/// One version of the form. Only the first has a tag.
fn form(version: usize) -> Model {
    let field =
        format!(r#"{{"type": "number", "id": "field_1", "key": "x", "label": "{version}"}}"#);
    let tag = if version == 1 {
        format!(r#""versionTag": "{}", "#, calls::VERSION_TAG)
    } else {
        String::new()
    };
    let text = format!(r#"{{"id": "{FORM_ID}", {tag}"type": "default", "components": [{field}]}}"#);
    Model::read(format_smolstr!("form_{version}.form"), text.as_bytes())
        .expect("any form can be read")
}
