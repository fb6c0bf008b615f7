//! A combination of elements and steps that an engine does not have.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::VariantNames;
use twinrun_bpmn::model::{Node, NodeKind, Process};
use twinrun_bpmn::node_kinds;

use crate::case::{Action, Command, Schedule, Target};
use crate::{Case, has_twin_flows};

/// What only a whole case can have, beside its steps.
const OF_CASE: [&str; 5] = ["loop", "twin-flows", "advance", "start-at", "local-variables"];

/// A combination that no case may have, such as `boundary-event on multi-instance`.
///
/// Each side is one word or several joined by `+`, all of which describe one element. A word is the
/// name of a feature, of a kind of element, or of a part of a signature. Around `with`, a word may
/// also name a step. A side can stand alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Exclusion {
    left: Side,
    right: Option<(Relation, Side)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Side(Vec<&'static str>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Relation {
    /// The left is the right, or a boundary event of it.
    On,
    /// The left lies in the right at any depth, also by way of a call.
    In,
    /// A flow leads from the right to the left.
    After,
    /// Both are somewhere in the case.
    With,
}

/// A node, and the process that it lies in.
type Located<'a> = (&'a Process, &'a Node);

fn nodes(case: &Case) -> impl Iterator<Item = Located<'_>> {
    case.processes().flat_map(|process| process.nodes.iter().map(move |node| (process, node)))
}

fn commands(case: &Case) -> impl Iterator<Item = &Command<Target>> {
    case.steps.iter().filter_map(|step| match &step.action {
        Action::Client(command) => Some(command),
        _ => None,
    })
}

impl Side {
    fn parse(text: &str, is_of_case: bool) -> Result<Self, String> {
        let of_case = [&OF_CASE[..], Command::<Target>::VARIANTS, Schedule::VARIANTS].concat();
        let word = |word: &str| {
            let of_element = node_kinds::all_words().find(|it| *it == word);
            match (of_element, of_case.iter().find(|it| **it == word)) {
                (Some(word), _) => Ok(word),
                (_, Some(word)) if is_of_case && *word == text => Ok(*word),
                (_, Some(_)) => {
                    Err(format!("`{word}` is no element, so it can only stand by `with`"))
                }
                (None, None) => Err(format!("`{word}` names no kind of element or step")),
            }
        };
        text.split('+').map(word).collect::<Result<_, _>>().map(Side)
    }

    fn describes(&self, (process, node): Located<'_>) -> bool {
        self.0.iter().all(|word| node_kinds::words(process, node).any(|it| it == *word))
    }

    fn occurs_in(&self, case: &Case) -> bool {
        match self.0[..] {
            ["loop"] => nodes(case).any(|(it, node)| node.parent.is_none() && it.has_loop()),
            ["twin-flows"] => has_twin_flows(case),
            ["start-at"] => commands(case)
                .any(|it| matches!(it, Command::Create { start_at, .. } if !start_at.is_empty())),
            ["local-variables"] => commands(case).any(|it| {
                matches!(it, Command::SetVariables { at, local: true, .. } if at.element.is_some())
            }),
            [word] if case.steps.iter().any(|step| step.action.name() == word) => true,
            _ => nodes(case).any(|it| self.describes(it)),
        }
    }

    fn encloses(&self, case: &Case, inner: Located<'_>) -> bool {
        let (mut open, mut entered) = (vec![inner], BTreeSet::new());
        while let Some((process, node)) = open.pop() {
            let calls_it = |(_, other): &Located<'_>| match &other.kind {
                NodeKind::Call(call) => call.process_id.source() == process.id().as_str(),
                _ => false,
            };
            let around: Vec<_> = match node.parent {
                Some(parent) => vec![(process, &process[parent])],
                None if entered.insert(process.id()) => nodes(case).filter(calls_it).collect(),
                None => Vec::new(),
            };
            if around.iter().any(|&it| self.describes(it)) {
                return true;
            }
            open.extend(around);
        }
        false
    }
}

impl Exclusion {
    /// Whether a case has this combination.
    pub fn applies_to(&self, case: &Case) -> bool {
        let Some((relation, right)) = &self.right else { return self.left.occurs_in(case) };
        let mut lefts = nodes(case).filter(|&it| self.left.describes(it));
        match relation {
            Relation::With => self.left.occurs_in(case) && right.occurs_in(case),
            Relation::In => lefts.any(|it| right.encloses(case, it)),
            Relation::On => lefts.any(|(process, node)| {
                right.describes((process, node))
                    || matches!(node.kind, NodeKind::Boundary { attached_to, .. }
                        if right.describes((process, &process[attached_to])))
            }),
            Relation::After => lefts.any(|(process, node)| {
                let mut sources = node.incoming.iter().map(|&flow| &process[process[flow].source]);
                sources.any(|source| right.describes((process, source)))
            }),
        }
    }
}

impl FromStr for Exclusion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || match text.split_whitespace().collect::<Vec<_>>()[..] {
            [alone] => Ok(Exclusion { left: Side::parse(alone, true)?, right: None }),
            [left, relation, right] => {
                let unknown = |_| format!("`{relation}` is none of on, in, after and with");
                let relation = relation.parse().map_err(unknown)?;
                let side = |text| Side::parse(text, relation == Relation::With);
                Ok(Exclusion { left: side(left)?, right: Some((relation, side(right)?)) })
            }
            _ => Err("it is not of the form `boundary-event on multi-instance`".to_owned()),
        };
        parse().map_err(|cause: String| format!("the exclusion `{text}` cannot be read: {cause}"))
    }
}

impl fmt::Display for Exclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.left.0.join("+"))?;
        let Some((relation, right)) = &self.right else { return Ok(()) };
        write!(f, " {relation} {}", right.0.join("+"))
    }
}

impl TryFrom<String> for Exclusion {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Exclusion> for String {
    fn from(exclusion: Exclusion) -> Self {
        exclusion.to_string()
    }
}
