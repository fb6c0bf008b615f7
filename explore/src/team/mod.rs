//! What a team says of its processes: their inputs, their workers' outputs, and rules.

mod items;
mod judge;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Deserialize;
use twinrun_bpmn::{ElementId, Process, Text};
use twinrun_reference::case::Model;

pub(crate) use judge::findings;
pub(crate) use watch::{Progress, Watch};

use crate::user_models::Group;
use crate::user_models::graph::Graph;
use crate::user_models::near_miss::nearest;
use crate::user_models::supply::declarable_names;

/// The tables `inputs`, `outputs` and `rule` of `twinrun.toml`.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// All the variables that an instance starts with, by process id.
    pub inputs: BTreeMap<ElementId, BTreeSet<Text>>,
    /// All the variables that come from outside at an element, by its id or job type, the name of
    /// its message or signal, or the id of an assumed process.
    pub outputs: BTreeMap<Text, BTreeSet<Text>>,
    /// What must hold on all paths.
    pub rules: Vec<Rule>,
}

/// What must hold of one element in every instance of a process.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "WrittenRule")]
pub struct Rule {
    /// The process.
    pub process: ElementId,
    /// An element of that process, or of one that it calls.
    pub element: ElementId,
    /// What is asked of the element.
    pub demand: Demand,
}

/// What a rule asks of its element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Demand {
    /// It starts only after this one has completed.
    OnlyAfter(ElementId),
    /// It completes at most this often.
    AtMost(u32),
    /// It and this one do not both complete.
    NeverWith(ElementId),
    /// After it has completed, this one completes before the instance ends.
    AlwaysFollowedBy(ElementId),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRule {
    process: ElementId,
    element: ElementId,
    only_after: Option<ElementId>,
    at_most: Option<u32>,
    never_with: Option<ElementId>,
    always_followed_by: Option<ElementId>,
}

impl TryFrom<WrittenRule> for Rule {
    type Error = &'static str;

    fn try_from(written: WrittenRule) -> Result<Self, Self::Error> {
        let demands = [
            written.only_after.map(Demand::OnlyAfter),
            written.at_most.map(Demand::AtMost),
            written.never_with.map(Demand::NeverWith),
            written.always_followed_by.map(Demand::AlwaysFollowedBy),
        ];
        let mut demands = demands.into_iter().flatten();
        match (demands.next(), demands.next()) {
            (Some(demand), None) if demand.other() == Some(&written.element) => {
                Err("a rule must name two different elements")
            }
            (Some(demand), None) => {
                Ok(Rule { process: written.process, element: written.element, demand })
            }
            _ => Err(
                "a rule needs exactly one of only_after, at_most, never_with and always_followed_by",
            ),
        }
    }
}

impl Demand {
    fn other(&self) -> Option<&ElementId> {
        use Demand::{AlwaysFollowedBy, AtMost, NeverWith, OnlyAfter};
        match self {
            OnlyAfter(other) | NeverWith(other) | AlwaysFollowedBy(other) => Some(other),
            AtMost(_) => None,
        }
    }
}

/// The demand as the file has it.
impl fmt::Display for Demand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Demand::OnlyAfter(other) => write!(f, "only_after = \"{other}\""),
            Demand::AtMost(count) => write!(f, "at_most = {count}"),
            Demand::NeverWith(other) => write!(f, "never_with = \"{other}\""),
            Demand::AlwaysFollowedBy(other) => write!(f, "always_followed_by = \"{other}\""),
        }
    }
}

/// The end of a message that offers the nearest of some names, if one is near.
fn offer<'a>(name: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, names).map(|(_, near)| format!("; did you mean {near}?")).unwrap_or_default()
}

impl Declarations {
    /// Says so if it names a process, a job type or a message that none of these files has.
    pub fn check_names(&self, models: &[&Model]) -> Result<(), String> {
        let processes = || models.iter().flat_map(|model| &model.definitions().processes);
        let ids: BTreeSet<_> = processes().map(Process::id).collect();
        let of_rules = self.rules.iter().map(|rule| ("a rule", &rule.process));
        let mut named = of_rules.chain(self.inputs.keys().map(|id| ("[inputs]", id)));
        if let Some((part, id)) = named.find(|(_, id)| !ids.contains(id)) {
            let offer = offer(id.as_str(), ids.iter().map(|id| id.as_str()));
            return Err(format!("{part} names the process {id}, which no model has{offer}"));
        }
        let nodes =
            processes().flat_map(|process| &process.nodes).filter(|_| !self.outputs.is_empty());
        let names: BTreeSet<_> = nodes.flat_map(declarable_names).collect();
        match self.outputs.keys().find(|name| !names.contains(*name)) {
            Some(name) => Err(format!(
                "[outputs] names {name}, which is no element, job type, message or signal of any model{}",
                offer(name, names.iter().map(Text::as_str))
            )),
            None => Ok(()),
        }
    }
}

impl Group {
    /// The team's rules for the processes of its own file.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        let processes = &self.models[0].definitions().processes;
        self.declarations
            .rules
            .iter()
            .filter(|rule| processes.iter().any(|it| *it.id() == rule.process))
    }

    /// Says so if one of these rules names an element that its process lacks.
    pub fn check_rules(&self) -> Result<(), String> {
        let graph = std::cell::LazyCell::new(|| Graph::new(&self.models));
        self.rules().try_for_each(|rule| Watch::new(&graph, rule).map(drop))
    }
}
