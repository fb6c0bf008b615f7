//! The ways that an exclusive or inclusive gateway can go, whatever its variables hold.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::Process;
use twinrun_bpmn::feel::Syntax;
use twinrun_bpmn::model::{FlowIndex, Node, NodeKind};

use super::valuations::{self, Valuation};

/// Up to this many open conditions of an inclusive gateway are combined in every way.
pub(crate) const MAX_COMBINED: usize = 5;

#[derive(Debug)]
pub(crate) struct Branches {
    /// Each set of flows that it may take at once. No flow that it can take is missing.
    pub outcomes: Vec<Vec<FlowIndex>>,
    /// Whether values of the expected types may leave it with no flow to take.
    pub may_find_none: bool,
    /// Such values, in words.
    pub gap: Option<String>,
    /// For each flow, those that are taken in its place while its own condition is true.
    pub winners: BTreeMap<FlowIndex, BTreeSet<FlowIndex>>,
}

/// The flows of a gateway but its default, in the order in which their conditions are tried.
pub(crate) fn tried_flows(process: &Process, gateway: &Node) -> Vec<FlowIndex> {
    let mut flows =
        Vec::from_iter(gateway.outgoing.iter().copied().filter(|&it| !process[it].is_default));
    // Zeebe starts at the last flow in the file.
    if gateway.kind == NodeKind::ExclusiveGateway {
        flows.reverse();
    }
    flows
}

/// Each way for conditions to come out, where nothing is known of those that are not literals.
fn guesses(conditions: &[Option<&Syntax>], is_exclusive: bool) -> Vec<Valuation> {
    let fixed = |condition: &Option<&Syntax>| match condition {
        None => Some(true),
        Some(Syntax::Bool(truth)) => Some(*truth),
        Some(_) => None,
    };
    let open: Vec<_> =
        (0..conditions.len()).filter(|&at| fixed(&conditions[at]).is_none()).collect();
    let sets: Vec<Vec<usize>> = if is_exclusive || open.len() > MAX_COMBINED {
        open.iter().map(|&at| vec![at]).chain([Vec::new(), open.clone()]).collect()
    } else {
        let subset = |bits: usize| {
            (0..open.len()).filter(|bit| bits >> bit & 1 == 1).map(|bit| open[bit]).collect()
        };
        (0..1 << open.len()).map(subset).collect()
    };
    let row = |set: Vec<usize>| {
        let truths =
            (0..conditions.len()).map(|at| fixed(&conditions[at]).or(Some(set.contains(&at))));
        Valuation { truths: truths.collect(), is_expected: true, words: None }
    };
    sets.into_iter().map(row).collect()
}

impl Branches {
    pub fn of(process: &Process, gateway: &Node) -> Branches {
        let is_exclusive = gateway.kind == NodeKind::ExclusiveGateway;
        let flows = tried_flows(process, gateway);
        let default =
            Vec::from_iter(gateway.outgoing.iter().copied().filter(|&it| process[it].is_default));
        let conditions: Vec<_> = flows
            .iter()
            .map(|&flow| process[flow].condition.as_ref().and_then(|it| it.syntax()))
            .collect();
        let rows =
            valuations::all(&conditions).unwrap_or_else(|| guesses(&conditions, is_exclusive));
        let (mut outcomes, mut may_find_none, mut gap) = (BTreeSet::new(), false, None);
        let mut winners = BTreeMap::<_, BTreeSet<_>>::new();
        for Valuation { truths, is_expected, words } in rows {
            let first_true =
                truths.iter().position(|&truth| truth == Some(true)).filter(|_| is_exclusive);
            let tried = &truths[..first_true.map_or(truths.len(), |at| at + 1)];
            let taken: Vec<_> = flows
                .iter()
                .zip(tried)
                .filter(|(_, truth)| **truth == Some(true))
                .map(|(&flow, _)| flow)
                .collect();
            let true_flows = flows.iter().zip(&truths).filter(|(_, truth)| **truth == Some(true));
            for &loser in true_flows.map(|(flow, _)| flow).chain(&default) {
                winners.entry(loser).or_default().extend(taken.iter().filter(|&&it| it != loser));
            }
            if taken.is_empty() && default.is_empty() && is_expected {
                (may_find_none, gap) = (true, gap.or(words));
            }
            // A default flow that only guards against bad data is not dead.
            if taken.is_empty() || is_expected || !tried.contains(&None) {
                outcomes.insert(if taken.is_empty() { default.clone() } else { taken });
            }
        }
        Branches {
            outcomes: outcomes.into_iter().filter(|flows| !flows.is_empty()).collect(),
            may_find_none,
            gap,
            winners,
        }
    }
}
