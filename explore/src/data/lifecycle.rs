//! What a node does to the variables as a token enters and leaves it.

use twinrun_bpmn::Value;
use twinrun_bpmn::model::{Edge, Mapping, MultiInstance, NodeIndex, NodeKind, Thrown, Trigger};

use super::propagation::{Next, Propagation};
use super::scopes::{Held, Outside, Scopes};
use super::suspects;
use super::writes::{has_execution_listener, mappings, root_of};
use crate::user_models::engine_names::{AD_HOC_ELEMENTS_NAME, COUNTER_NAMES};
use crate::user_models::graph::{Place, Vertex, holds_tokens, throws_compensation, waits};
use crate::user_models::known::Known;
use crate::user_models::requirement::Requirement;
use crate::user_models::uses::{self, Use};

/// The whole variable after a mapping has set it or an entry of it. `before` is what it held.
fn mapped(mapping: &Mapping, value: Held, before: Option<&Held>, unwritten: Known) -> Held {
    let Some((_, path)) = mapping.target.split_once('.') else { return value };
    let known = before.map_or(&unwritten, |held| &held.known).with_entry(path, &value.known);
    let doubt = value.doubt.max(before.and_then(|held| held.doubt));
    Held { known, doubt, ..value }
}

impl Propagation<'_> {
    fn disturb(&self, place: Place, scopes: &mut Scopes, waits: bool) {
        let process = self.graph.process(place.process);
        self.interference[place.process].apply(process, place.node, scopes, waits);
    }

    /// The values at some moment while a scope is active, or after some of an activity's items.
    fn during(&self, place: Place, scopes: &Scopes) -> Scopes {
        let mut scopes = scopes.clone();
        self.interference[place.process].within(place.node).apply(&mut scopes, true);
        scopes
    }

    pub fn enter(&mut self, place: Place, mut outer: Scopes, next: &mut Next) {
        let node = self.graph.node(place);
        if self.calls.is_empty() {
            self.visited.insert(place);
        }
        self.disturb(place, &mut outer, false);
        for event in node.boundaries.iter().map(|&event| place.beside(event)) {
            // A boundary event's expressions are evaluated partly inside its activity.
            let mut subscribing = outer.clone();
            node.inputs.iter().for_each(|it| subscribing.forget(root_of(&it.target), place));
            if has_execution_listener(node) {
                subscribing.open_to(Outside::Worker);
            }
            self.examine_configuration(event, &subscribing);
            let has_inner_writes =
                node.is_scope() || node.multi_instance.is_some() || has_execution_listener(node);
            let scopes = match self.graph.node(event).trigger() {
                Some(Trigger::Compensation { .. }) => {
                    self.during(place.beside(NodeIndex::PROCESS), &outer)
                }
                _ if has_inner_writes => self.during(place, &outer),
                _ => outer.clone(),
            };
            next.push((Vertex::Entry(event), scopes));
        }
        match &node.multi_instance {
            Some(marker) => self.enter_items(place, marker, outer, next),
            None => {
                outer.open_scope();
                self.activate(place, outer, next);
            }
        }
    }

    /// The first item sees the values from before, and a later one also what the others have written.
    fn enter_items(
        &mut self,
        place: Place,
        marker: &MultiInstance,
        outer: Scopes,
        next: &mut Next,
    ) {
        self.examine(place, &marker.input_collection, Some(&Requirement::Collection), &outer);
        let collection = outer.compute(&marker.input_collection, place);
        let later = self.during(place, &outer);
        let has_items =
            matches!(&collection.known, Known::Value(Value::List(items)) if !items.is_empty());
        if !has_items || collection.doubt.is_some() {
            self.leave(place, later.clone(), next);
        }
        for mut inner in [outer, later] {
            inner.open_scope();
            for output in marker.output.iter() {
                inner.set_local(&output.collection, Held::new(Known::Any, place));
                if let Some(name) = output.element.root_name() {
                    inner.set_local(name, Held::with_origin(Known::NULL, ([].into(), None)));
                }
            }
            for name in COUNTER_NAMES {
                inner.set_local(name, Held::new(Known::Number, place));
            }
            if let Some(name) = &marker.input_element {
                inner
                    .set_local(name, Held { known: collection.known.item(), ..collection.clone() });
            }
            self.activate(place, inner, next);
        }
    }

    /// `inner` has the node's own scope.
    fn activate(&mut self, place: Place, mut inner: Scopes, next: &mut Next) {
        let (process, node) = (self.graph.process(place.process), self.graph.node(place));
        for input in mappings(node).0 {
            self.examine(place, &input.source, None, &inner);
            let name = root_of(&input.target);
            // Whether an entry is merged into an outer variable of that name depends on the release.
            let unwritten = if inner.known(name) == Known::NULL { Known::NULL } else { Known::Any };
            let before = inner.locals().find(|(own, _)| *own == name).map(|(_, held)| held);
            let held = mapped(input, inner.compute(&input.source, place), before, unwritten);
            inner.set_local(name, held);
        }
        if has_execution_listener(node) {
            inner.open_to(Outside::Worker);
        }
        if !matches!(node.kind, NodeKind::Start { .. } | NodeKind::Boundary { .. }) {
            self.examine_configuration(place, &inner);
        }
        if let NodeKind::AdHoc(_) = node.kind {
            inner.set_local(AD_HOC_ELEMENTS_NAME, Held::new(Known::Any, place));
            inner = self.during(place, &inner);
            self.subscribe_subprocesses(place, &inner, next);
        }
        let entered = process.while_active(place.node).filter(|&(edge, child)| {
            edge == Edge::Enter && process[child].kind != NodeKind::EventSubProcess
        });
        next.extend(entered.map(|(_, child)| (Vertex::Entry(place.beside(child)), inner.clone())));
        let ends_by_its_content = node.is_scope() && !matches!(node.kind, NodeKind::AdHoc(_));
        if !ends_by_its_content && !matches!(node.kind, NodeKind::End(Thrown::Error(_))) {
            next.push((Vertex::Exit(place), inner));
        }
    }

    /// Examines a node's job, timer, message and so on.
    fn examine_configuration(&mut self, place: Place, scopes: &Scopes) {
        let graph = self.graph;
        for (expression, usage) in uses::on_entry(graph.process(place.process), graph.node(place)) {
            match usage {
                // A conditional event waits for variables that are not set yet.
                Use::As(Requirement::Collection | Requirement::AwaitedCondition) => {}
                Use::As(requirement) => self.examine(place, expression, Some(&requirement), scopes),
                Use::Code => self.examine(place, expression, Some(&Requirement::Name), scopes),
                _ => {}
            }
        }
    }

    fn subscribe_subprocesses(&mut self, scope: Place, scopes: &Scopes, next: &mut Next) {
        let process = self.graph.process(scope.process);
        let children = process[scope.node].children.iter().copied();
        let subprocesses =
            children.filter(|&child| process[child].kind == NodeKind::EventSubProcess);
        let mut during = None;
        for subprocess in subprocesses {
            let children = process[subprocess].children.iter().map(|&child| scope.beside(child));
            for start in
                children.filter(|it| matches!(process[it.node].kind, NodeKind::Start { .. }))
            {
                self.examine_configuration(start, scopes);
            }
            let during = during.get_or_insert_with(|| self.during(scope, scopes));
            next.push((Vertex::Entry(scope.beside(subprocess)), during.clone()));
        }
    }

    pub fn exit(&mut self, place: Place, mut before: Scopes, next: &mut Next) {
        let (graph, node) = (self.graph, self.graph.node(place));
        let has_waited = waits(node)
            || holds_tokens(node)
            || graph.is_catcher(place)
            || throws_compensation(node);
        self.disturb(place, &mut before, has_waited);
        let outputs = mappings(node).1;
        // A start event's payload may reach its scope whatever the mappings are.
        let keeps_result = !outputs.is_empty() && !matches!(node.kind, NodeKind::Start { .. });
        for mut inner in self.results(place, &before, keeps_result) {
            let mut after = if keeps_result { before.clone() } else { inner.clone() };
            // The mappings of an item write from the item's own scope.
            if node.multi_instance.is_none() {
                after.close_scope();
            }
            self.readings.result_extent = self.finder.supply(place).map(|supply| supply.extent);
            for output in outputs {
                self.examine(place, &output.source, None, &inner);
                let (name, value) = (root_of(&output.target), inner.compute(&output.source, place));
                let held = mapped(output, value, inner.get(name), inner.known(name));
                after.set(name, held.clone());
                inner.set_local(name, held);
            }
            self.readings.result_extent = None;
            if has_execution_listener(node) {
                [&mut inner, &mut after].into_iter().for_each(|it| it.open_to(Outside::Worker));
            }
            for (expression, usage) in uses::on_collecting(node) {
                let requirement =
                    if let Use::As(requirement) = &usage { Some(requirement) } else { None };
                self.examine(place, expression, requirement, &inner);
            }
            if let Some(marker) = &node.multi_instance {
                let list = marker.output.as_ref().map(|output| &output.collection);
                self.suspect(place, list.and_then(|list| suspects::in_collection(list, &inner)));
                after.close_scope();
            }
            if let (NodeKind::Start { .. }, Some(scope)) = (&node.kind, node.parent) {
                self.subscribe_subprocesses(place.beside(scope), &after, next);
            }
            self.leave(place, after, next);
        }
    }

    /// Sends the token on, once the node's own scope is gone.
    fn leave(&mut self, place: Place, mut after: Scopes, next: &mut Next) {
        let (process, node) = (self.graph.process(place.process), self.graph.node(place));
        for output in node.multi_instance.iter().flat_map(|marker| &marker.output) {
            let item = output.element.syntax().map_or(Known::Any, Known::keys_of);
            after.set(&output.collection, Held::new(Known::list_of(item), place));
        }
        for (flows, scopes) in self.choose_flows(place, after) {
            for (edge, following) in process.after_completing(place.node) {
                let (target, mut scopes) = (&process[following], scopes.clone());
                if edge == Edge::Leave || target.is_join() {
                    self.disturb(place, &mut scopes, true);
                    self.interference[place.process].apply_behind(place.node, &mut scopes);
                }
                match edge {
                    Edge::Flow(flow) if !flows.contains(&flow) => {}
                    Edge::Leave if node.is_for_compensation => {}
                    Edge::Leave => next.push((Vertex::Exit(place.beside(following)), scopes)),
                    _ => next.push((Vertex::Entry(place.beside(following)), scopes)),
                }
            }
        }
    }
}
