//! No token appears or vanishes: an element is entered as often as tokens were sent to it.

use std::collections::BTreeMap;

use twinrun_bpmn::model::{Node, NodeKind};
use twinrun_bpmn::{ElementId, Process};
use twinrun_generators::case::{Command, Label};
use twinrun_reference::{ConformanceProfile, Rule};

use super::nodes::Nodes;
use super::window::{self, Window};
use super::{Outcome, broken};

/// An instance ends only by completing, unless a client ends it.
pub(super) fn check_instances(window: &Window, nodes: &Nodes) -> Outcome {
    let created = window.commands().filter_map(|(command, is_accepted)| match command {
        Command::Create { instance, .. } if is_accepted => Some(instance),
        _ => None,
    });
    let mut missing = BTreeMap::<&Label, isize>::new();
    for label in window.before.instances.iter().map(|it| &it.label).chain(created) {
        *missing.entry(label).or_default() += 1;
    }
    let is_process = |id: &ElementId| nodes.processes.iter().any(|process| process.id() == id);
    let completed = window.after.completed.iter().filter(|(_, id)| is_process(id)).map(|it| &it.0);
    for label in window.after.instances.iter().map(|it| &it.label).chain(completed) {
        missing.entry(label).and_modify(|count| *count -= 1);
    }
    match missing.iter().find(|(_, count)| **count > 0) {
        Some(_) if window.has_client_terminations() => Ok(false),
        Some((label, _)) => {
            let about = format!("instance {label}, which no client has ended");
            let evidence = [about, "live or completed".into(), "neither".into()];
            broken("instance-vanishes", window.step, "an instance vanishes", evidence)
        }
        None => Ok(!missing.is_empty()),
    }
}

/// Counts over all instances, for as long as no client has moved a token. Too few entries are
/// judged only for as long as nothing may have been terminated.
pub(super) fn check_flows(
    windows: &[Window],
    nodes: &Nodes,
    profile: &ConformanceProfile,
) -> Outcome {
    let has_own_ways =
        [Rule::Incidents, Rule::ConcurrentTokens].iter().any(|it| profile.waived.contains(it));
    if !profile.sight.scopes || !profile.sight.all_completed || has_own_ways {
        return Ok(false);
    }
    let moves_tokens = |window: &Window| {
        window.commands().any(|(command, _)| match command {
            Command::Create { start_at, .. } => !start_at.is_empty(),
            _ => matches!(command, Command::Modify { .. } | Command::Migrate { .. }),
        })
    };
    let unmoved = &windows[..windows.iter().take_while(|it| !moves_tokens(it)).count()];
    let whole = &unmoved[..unmoved.iter().take_while(|it| !it.may_terminate(nodes)).count()];
    let mut has_checked = false;
    for (windows, is_whole) in [(whole, true), (unmoved, false)] {
        let Some(counts) = Counts::at_end_of(windows, nodes, is_whole) else { continue };
        for process in &nodes.processes {
            for node in &process.nodes {
                has_checked |=
                    counts.check_entries(process, node)? | counts.check_choice(process, node)?;
            }
        }
    }
    Ok(has_checked)
}

/// How often each element has completed, and how often it was entered.
struct Counts<'a> {
    nodes: &'a Nodes<'a>,
    completed: BTreeMap<&'a ElementId, usize>,
    entered: BTreeMap<&'a ElementId, usize>,
    /// Whether nothing was terminated, so that every entry shows.
    is_whole: bool,
    step: usize,
}

impl<'a> Counts<'a> {
    fn at_end_of(windows: &[Window<'a>], nodes: &'a Nodes<'a>, is_whole: bool) -> Option<Self> {
        let last = windows.last()?;
        let mut completed = BTreeMap::new();
        for (_, element) in windows.iter().flat_map(|window| &window.after.completed) {
            *completed.entry(element).or_default() += 1;
        }
        let mut entered = completed.clone();
        window::live(last.after)
            .for_each(|it| *entered.entry(&it.active.element).or_default() += 1);
        Some(Counts { nodes, completed, entered, is_whole, step: last.step })
    }

    fn completed(&self, node: &Node) -> usize {
        self.completed.get(&node.id).copied().unwrap_or(0)
    }

    fn entered(&self, node: &Node) -> usize {
        self.entered.get(&node.id).copied().unwrap_or(0)
    }

    /// Whether each instance with the node's id stands for one token at this node.
    fn is_countable(&self, node: &Node) -> bool {
        let has_inner_instances =
            node.multi_instance.is_some() || matches!(node.kind, NodeKind::AdHoc(_));
        !has_inner_instances && self.nodes.is_unique(&node.id)
    }

    /// Compares a node's entries with what the nodes before it have sent.
    fn check_entries(&self, process: &Process, node: &Node) -> Outcome {
        if node.incoming.is_empty() || !self.is_countable(node) {
            return Ok(false);
        }
        let sources = || node.incoming.iter().map(|&flow| &process[process[flow].source]);
        let sent = sources().map(|source| self.completed(source));
        let most = match node.kind {
            NodeKind::ParallelGateway => sent.min().unwrap_or(0),
            _ => sent.sum(),
        };
        let surely_sends = |source: &&Node| !chooses(source) && self.is_countable(source);
        let least = sources().filter(surely_sends).map(|source| self.completed(source)).sum();
        let least = if node.is_join() { 0 } else { least };
        self.compare(&format!("the entries of {}", node.id), self.entered(node), least, most)
    }

    /// Compares a gateway's completions with the entries of the nodes that only it leads to.
    fn check_choice(&self, process: &Process, gateway: &Node) -> Outcome {
        let targets = || gateway.outgoing.iter().map(|&flow| &process[process[flow].target]);
        let is_own = |target: &Node| target.incoming.len() == 1 && self.is_countable(target);
        if !chooses(gateway) || gateway.outgoing.is_empty() || !self.is_countable(gateway) {
            return Ok(false);
        }
        let entered = targets().filter(|it| is_own(it)).map(|it| self.entered(it)).sum();
        let passed = self.completed(gateway);
        let least = if targets().all(is_own) { passed } else { 0 };
        let most = if gateway.forks() { passed * gateway.outgoing.len() } else { passed };
        self.compare(
            &format!("the entries of the nodes after {}", gateway.id),
            entered,
            least,
            most,
        )
    }

    fn compare(&self, about: &str, entered: usize, least: usize, most: usize) -> Outcome {
        let evidence = |expected| [about.to_owned(), expected, entered.to_string()];
        if entered > most {
            let evidence = evidence(format!("at most {most}, one for each token"));
            return broken("token-appears", self.step, "a token appears from nowhere", evidence);
        }
        if entered < least && self.is_whole {
            let evidence = evidence(format!("at least {least}, one for each token"));
            return broken("token-vanishes", self.step, "a token vanishes", evidence);
        }
        Ok(entered > 0)
    }
}

/// Whether a node may leave out some of its outgoing flows.
fn chooses(node: &Node) -> bool {
    node.takes_conditions() || node.kind == NodeKind::EventBasedGateway
}
