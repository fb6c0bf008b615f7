//! Parallel and inclusive joins.

use std::collections::BTreeSet;

use twinrun_bpmn::Process;
use twinrun_bpmn::model::{FlowIndex, NodeIndex, NodeKind, Thrown, Trigger};

use crate::world::{Access, Element, Id, Phase, Resource, Work, World, unordered};
use crate::{Defect, Rule};

/// Whether a join fires.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fires {
    No,
    Yes,
    /// By BPMN's rule, but not by Camunda's.
    Perhaps,
}

/// The tokens that wait on this flow into this join, by name and not by arrival.
fn tokens_on(scope: &Element, join: NodeIndex, flow: FlowIndex) -> impl Iterator<Item = Id> {
    let tokens = scope.parked.range((join, flow, Id(0))..=(join, flow, Id(u64::MAX)));
    tokens.map(|&(_, _, token)| token)
}

fn token_on(scope: &Element, join: NodeIndex, flow: FlowIndex) -> Option<Id> {
    tokens_on(scope, join, flow).next()
}

/// The first join that holds a token, or the first after this one.
fn next_join(scope: &Element, after: Option<NodeIndex>) -> Option<NodeIndex> {
    let token = match after {
        None => scope.parked.first(),
        Some(join) => scope.parked.range((NodeIndex(join.0 + 1), FlowIndex(0), Id(0))..).next(),
    };
    token.map(|&(join, ..)| join)
}

/// For each node, whether a path from it leads along one of `flows` without passing the join.
fn upstream(process: &Process, join: NodeIndex, flows: &[FlowIndex]) -> Vec<bool> {
    upstream_by(process, join, flows, true)
}

/// Like [`upstream`]. BPMN's own paths do not lead from an activity to its boundary events.
fn upstream_by(
    process: &Process,
    join: NodeIndex,
    flows: &[FlowIndex],
    passes_boundaries: bool,
) -> Vec<bool> {
    let mut is_upstream = vec![false; process.nodes.len()];
    let mut pending: Vec<_> = flows.iter().map(|&flow| process[flow].source).collect();
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut is_upstream[index.0 as usize], true) || index == join {
            continue;
        }
        let node = &process[index];
        pending.extend(node.incoming.iter().map(|&flow| process[flow].source));
        match (&node.kind, node.parent) {
            (NodeKind::Boundary { attached_to, .. }, _) if passes_boundaries => {
                pending.push(*attached_to)
            }
            (NodeKind::Catch(Trigger::Link(name)), Some(scope)) => {
                pending.extend(process[scope].children.iter().filter(|&&sibling| {
                    matches!(&process[sibling].kind, NodeKind::Throw(Thrown::Link(it)) if it == name)
                }));
            }
            _ => {}
        }
    }
    is_upstream
}

impl World {
    /// In an idle world: whether a parallel join holds a token, and has an empty flow that none
    /// can reach.
    pub fn has_stuck_join(&self) -> bool {
        let is_stuck = |scope: &Element, join: NodeIndex| {
            let process = scope.definition.process();
            let is_dead = |flow: &FlowIndex| {
                let is_upstream = upstream(process, join, &[*flow]);
                let children = scope.children.ids().map(|&child| self.untraced(child).index);
                let parked = scope.parked.iter().map(|token| token.0).filter(|&at| at != join);
                !children.chain(parked).any(|node| is_upstream[node.0 as usize])
            };
            let incoming = process[join].incoming.iter();
            process[join].kind == NodeKind::ParallelGateway
                && incoming.filter(|&&flow| token_on(scope, join, flow).is_none()).any(is_dead)
        };
        self.all_elements().any(|scope| {
            let joins: BTreeSet<_> = scope.parked.iter().map(|token| token.0).collect();
            joins.into_iter().any(|join| is_stuck(scope, join))
        })
    }

    /// Whether inclusive joins are tested once for each token that arrives, and at no other time.
    fn tests_joins_only_on_arrival(&self) -> bool {
        self.has_defect(Defect::InclusiveJoinHangs)
            && self.has_defect(Defect::InclusiveJoinSurplusToken)
    }

    /// Sends a new token along a flow.
    pub(super) fn take_flow(&mut self, token: Element, flow: FlowIndex) {
        if token.node().is_join() {
            self.suspect_if_dormant(Defect::DroppedTokensStay);
            self.suspect_if_dormant(Defect::ModifyEntersClosedScope);
        }
        let is_inclusive_join =
            token.node().kind == NodeKind::InclusiveGateway && token.node().is_join();
        match token.parent {
            // Zeebe counts a token as arrived once its flow is taken.
            Some(scope) if is_inclusive_join && self.tests_joins_only_on_arrival() => {
                token.definition.reach(token.index);
                self.untraced_mut(scope).parked.insert((token.index, flow, token.id));
                self.push(Work::Join { scope, gateway: token.index });
            }
            _ => drop(self.queue_token(Element { phase: Phase::Queued(Some(flow)), ..token })),
        }
    }

    /// Zeebe keeps one count of a scope's tokens, and lowers it also for what came by no flow. An
    /// interrupting event subprocess sets it to 0, even where a modification has activated it.
    pub(super) fn miscount_tokens(&mut self, id: Id) {
        if !self.has_defect(Defect::JoinTokenUncounted) {
            return;
        }
        let element = self.untraced(id);
        let (node, Some(scope)) = (element.node(), element.scope()) else { return };
        let interrupts = |&child: &NodeIndex| {
            matches!(
                element.definition.process()[child].kind,
                NodeKind::Start { interrupting: true, .. }
            )
        };
        let is_counted = match node.kind {
            NodeKind::Start { .. } => false,
            NodeKind::EventSubProcess => node.children.iter().any(interrupts),
            NodeKind::Catch(_) => !node.incoming.is_empty(),
            _ => true,
        };
        if element.phase == Phase::Queued(None) {
            self.touch(Access::Write, Resource::Tokens(scope));
        }
        let is_miscounted = is_counted && element.phase == Phase::Queued(None);
        let mut siblings = self.untraced(scope).children.ids();
        let lost = match node.kind {
            NodeKind::EventSubProcess => usize::MAX,
            _ if node.is_join() => node.incoming.len(),
            _ => 1,
        };
        let is_handler = node.kind == NodeKind::EventSubProcess;
        if is_miscounted && !is_handler && siblings.any(|&it| self.untraced(it).is_token()) {
            self.untraced_mut(scope).is_miscounted = true;
        }
        let Element { parked, uncounted, .. } = self.untraced(scope);
        if is_miscounted && parked.len() > *uncounted && self.plays(Defect::JoinTokenUncounted) {
            let scope = self.edit(scope);
            scope.uncounted = scope.parked.len().min(scope.uncounted.saturating_add(lost));
        }
    }

    /// A token arrives at a join.
    pub(super) fn park(&mut self, id: Id, flow: FlowIndex) {
        let token = self.remove(id);
        let Some(scope) = token.parent else { return };
        self.causes(id);
        self.touch(Access::Read, Resource::Element(scope));
        // The join fires with whichever token arrives first on a flow, so the search must try each
        // order of arrival.
        self.touch(Access::Write, Resource::Arrival(scope, flow.0));
        if self.has_defect(Defect::JoinTokenUncounted) {
            self.touch(Access::Add, Resource::Tokens(scope));
        }
        self.untraced_mut(scope).parked.insert((token.index, flow, id));
        token.definition.reach(token.index);
        if token.node().kind == NodeKind::ParallelGateway {
            self.queue_join_if_ready(scope, token.index);
        } else {
            self.recheck_joins(scope);
        }
    }

    /// Tests every inclusive join that holds a token.
    pub(crate) fn recheck_joins(&mut self, id: Id) {
        let is_defective = self.tests_joins_only_on_arrival();
        if is_defective {
            // Whether a join ever fires then depends on whether its test comes before this move.
            self.touch(Access::Add, Resource::Tokens(id));
        }
        let mut last = None;
        while let Some(join) = next_join(self.untraced(id), last) {
            last = Some(join);
            if self.untraced(id).definition.process()[join].kind != NodeKind::InclusiveGateway {
                continue;
            }
            if !is_defective {
                self.queue_join_if_ready(id, join);
            } else if self.is_overlooked(id, join)
                && !self.has_played(Defect::InclusiveJoinSurplusToken)
            {
                self.note_played(Defect::InclusiveJoinHangs);
            }
        }
    }

    /// Whether a join could fire, and no test of it is queued.
    fn is_overlooked(&self, id: Id, join: NodeIndex) -> bool {
        let tests_it = |work: &Work| matches!(*work, Work::Join { scope, gateway } if (scope, gateway) == (id, join));
        !self.queue.iter().any(|queued| tests_it(&queued.work))
            && self.without_trace(|| self.fires(id, join)) == Fires::Yes
    }

    fn queue_join_if_ready(&mut self, scope: Id, gateway: NodeIndex) {
        let step = Id::of((scope, gateway));
        if self.fires(scope, gateway) != Fires::No
            && self.queue.iter().all(|queued| queued.id != step)
        {
            self.push_first(step, Work::Join { scope, gateway });
        }
    }

    fn fires(&self, id: Id, join: NodeIndex) -> Fires {
        let scope = self.untraced(id);
        let process = scope.definition.process();
        let is_filled = |flow: &FlowIndex| token_on(scope, join, *flow).is_some();
        // From the end, since tokens tend to arrive in the order of the flows.
        if process[join].incoming.iter().rev().all(is_filled) {
            return Fires::Yes;
        }
        if process[join].kind == NodeKind::ParallelGateway {
            return Fires::No;
        }
        self.touch(Access::Read, Resource::Tokens(id));
        let incoming = process[join].incoming.iter().copied();
        if !incoming.clone().any(|flow| is_filled(&flow)) {
            return Fires::No;
        }
        let empty = incoming.clone().filter(|flow| !is_filled(flow));
        let mut awaited = scope.definition.awaited.borrow_mut();
        let (flows, is_upstream) = awaited.entry(join).or_default();
        if !empty.clone().eq(flows.iter().copied()) {
            *flows = empty.collect();
            *is_upstream = upstream(process, join, flows);
        }
        let blockers = || self.leads_along(scope, join, flows, is_upstream);
        if !blockers().any(|blocks| blocks) {
            return Fires::Yes;
        }
        let all_fill_too = |blockers: Vec<bool>| {
            let filled: Vec<_> = incoming.clone().filter(is_filled).collect();
            let is_upstream = upstream(process, join, &filled);
            let fills = self.leads_along(scope, join, &filled, &is_upstream);
            blockers.into_iter().zip(fills).all(|(blocks, fills)| !blocks || fills)
        };
        if self.waives(Rule::JoinsAwaitBoundaries) {
            let is_upstream = upstream_by(process, join, flows, false);
            let by_flows: Vec<_> = self.leads_along(scope, join, flows, &is_upstream).collect();
            if !blockers().eq(by_flows.iter().copied()) && all_fill_too(by_flows) {
                self.rely_on(Rule::JoinsAwaitBoundaries);
            }
        }
        let is_excused =
            self.waives(Rule::InclusiveJoinWaits) && all_fill_too(blockers().collect());
        if is_excused { Fires::Perhaps } else { Fires::No }
    }

    /// For each child of a scope and each other join that holds tokens, whether it can come along
    /// one of these flows into a join. `is_upstream` is [`upstream`] of those flows.
    fn leads_along(
        &self,
        scope: &Element,
        join: NodeIndex,
        flows: &[FlowIndex],
        is_upstream: &[bool],
    ) -> impl Iterator<Item = bool> {
        let children = scope.children.ids().map(|&child| self.untraced(child));
        let moving = children.map(move |child| match child.phase {
            Phase::Queued(Some(flow)) if child.index == join => flows.contains(&flow),
            _ if child.index == join && self.tests_joins_only_on_arrival() => false,
            _ => is_upstream[child.index.0 as usize],
        });
        let waiting =
            std::iter::successors(next_join(scope, None), |&it| next_join(scope, Some(it)));
        moving.chain(waiting.filter(move |&it| it != join).map(|it| is_upstream[it.0 as usize]))
    }

    /// By BPMN's rule a join may fire before another token has chosen among its flows, and not
    /// after. So the order matters when such a token leaves the node where it chooses.
    pub(crate) fn trace_split(&self, gone: &Element) {
        if !self.is_traced() {
            return;
        }
        let (process, node) = (gone.definition.process(), gone.node());
        let Some(scope) = gone.scope().map(|scope| self.untraced(scope)) else { return };
        let has_two_ways_into = |&join: &NodeIndex| {
            let leads_along = |flow: &&FlowIndex| {
                upstream(process, join, std::slice::from_ref(flow))[gone.index.0 as usize]
            };
            process[join].kind == NodeKind::InclusiveGateway
                && process[join].incoming.iter().filter(leads_along).nth(1).is_some()
        };
        let chooses_before_join = || {
            node.outgoing.len() + node.boundaries.len() > 1
                && !scope.is_empty()
                && scope.node().children.iter().any(has_two_ways_into)
        };
        if self.waives_where(Rule::InclusiveJoinWaits, chooses_before_join) {
            self.touch(Access::Add, Resource::Tokens(scope.id));
        }
    }

    /// Whether a live instance of a join can reach one of that join's empty flows.
    fn could_refill_itself(&self, id: Id, join: NodeIndex) -> bool {
        let scope = self.untraced(id);
        let process = scope.definition.process();
        let mut children = scope.children.ids().map(|&child| self.untraced(child));
        let mut empty =
            process[join].incoming.iter().filter(|&&flow| token_on(scope, join, flow).is_none());
        children.any(|child| child.index == join && !child.is_token())
            && empty.any(|&flow| upstream(process, join, &[flow])[join.0 as usize])
    }

    /// Uses one token of each flow that has one, and activates the gateway.
    pub(crate) fn join(&mut self, id: Id, join: NodeIndex) {
        if self.find(id).is_none_or(|scope| scope.parked.is_empty()) {
            return;
        }
        let (definition, _) = self.place(id);
        let is_defective = self.tests_joins_only_on_arrival()
            && definition.process()[join].kind == NodeKind::InclusiveGateway;
        if is_defective {
            self.touch(Access::Write, Resource::Tokens(id));
        }
        let mut children = self.untraced(id).children.ids();
        if is_defective && children.any(|&it| self.untraced(it).phase == Phase::Queued(None)) {
            self.suspect(Defect::InclusiveJoinFiresEarly);
        }
        if is_defective && self.untraced(id).uncounted > 0 {
            self.suspect(Defect::JoinTokenUncounted);
        }
        match self.fires(id, join) {
            Fires::Yes => {}
            Fires::Perhaps if self.choose(2) == 1 => {}
            _ => return,
        }
        if is_defective && self.could_refill_itself(id, join) {
            self.note_played(Defect::InclusiveJoinFiresEarly);
        }
        let mut used = Vec::new();
        for &flow in &definition.process()[join].incoming {
            if let Some(token) = token_on(self.untraced(id), join, flow) {
                // With several tokens on the flow, any of them would do. Recording a dependency on
                // the one that is used would hide the races between its path and what follows the
                // join.
                if !is_defective && tokens_on(self.untraced(id), join, flow).nth(1).is_none() {
                    self.needs(token);
                }
                self.untraced_mut(id).parked.remove(&(join, flow, token));
                used.push(token);
            }
        }
        self.name_after(Id(unordered(&used)));
        if is_defective && self.is_overlooked(id, join) {
            self.note_played(Defect::InclusiveJoinSurplusToken);
        }
        let scope = self.untraced_mut(id);
        scope.uncounted = scope.uncounted.min(scope.parked.len());
        let gateway = self.child_of(id, join);
        let gateway = self.insert(gateway);
        used.iter().for_each(|&token| self.comes_after(gateway, token));
        self.forget_unseen_values(gateway);
        self.edit(gateway).phase = Phase::Activating;
        self.enter(gateway);
        if !is_defective {
            self.queue_join_if_ready(id, join);
        }
    }
}
