//! Processes, embedded subprocesses and event subprocesses.

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::{MultiInstance, NodeIndex, NodeKind, Process, Trigger};

use super::builder::{Builder, OpenEnds, Place, after};
use super::expressions::feel;
use super::triggers::{Catch, Name, Position};
use crate::Feature::*;
use crate::edit::NONE_START;

impl Builder<'_> {
    /// Builds one process. `depth` is how deep it is called; a called one has a none start event.
    pub fn build_process(&mut self, id: ElementId, size: usize, depth: usize) -> Process {
        self.process = Process::new(id);
        self.unavoidable.clear();
        let place = Place { scope: NodeIndex::PROCESS, depth, is_awaited: false };
        let (open_ends, starts_itself) = self.start_events(place);
        let open_ends = self.merge(place, open_ends);
        let open_ends = self.row(place, open_ends);
        // An event subprocess could throw the signal again ahead of the task that waits.
        let names = (!starts_itself).then(Vec::new);
        if depth == 0
            && self.choices.allows(SubProcess)
            && self.choices.uses(ParallelMultiInstance, 9)
        {
            self.doubled_body(place, open_ends, size, names);
        } else {
            self.body(place, open_ends, size, names);
        }
        self.crossing_flows();
        for index in (0..self.process.nodes.len() as u32).map(NodeIndex) {
            self.event_mappings(index);
            self.listeners(index);
        }
        self.process.link();
        self.room = self.room.saturating_sub(self.process.nodes.len());
        std::mem::replace(&mut self.process, Process::new(ElementId::default()))
    }

    /// Adds a process's start events. Also says whether the models can fire one of them.
    fn start_events(&mut self, place: Place) -> (OpenEnds, bool) {
        let (mut open_ends, mut names, mut starts_itself) = (Vec::new(), Vec::new(), false);
        let count = if self.choices.uses(TypedStart, if place.depth == 0 { 25 } else { 6 }) {
            1 + self.choices.small(1)
        } else {
            0
        };
        for _ in 0..count {
            let Some(Catch { name, trigger, .. }) = self.catch(Position::ProcessStart, &mut names)
            else {
                continue;
            };
            let restarts = name.kind == SignalEvent && self.fires_from_within(name);
            let lacks_variables = restarts || matches!(trigger, Trigger::Timer(_));
            let can_map = self.choices.allows(OutputMapping) || self.choices.dialect.stands_alone();
            if lacks_variables && !can_map && !self.choices.allows(Incident) {
                continue;
            }
            let start =
                self.add(place, Vec::new(), NodeKind::Start { trigger, interrupting: true });
            if lacks_variables && can_map && !self.choices.uses(Incident, 10) {
                self.map_first_values(start);
            }
            open_ends.extend(if restarts {
                self.add_unavoidable_wait(place, after(start))
            } else {
                after(start)
            });
            starts_itself |= restarts;
        }
        if open_ends.is_empty() || place.depth > 0 || self.choices.chance(50) {
            open_ends.push(self.add(place, Vec::new(), NONE_START).into());
        }
        (open_ends, starts_itself)
    }

    pub fn sub_process(&mut self, place: Place, open_ends: OpenEnds, room: usize) -> OpenEnds {
        self.activity(place, open_ends, room, NodeKind::SubProcess, Vec::new())
    }

    pub fn sub_process_body(&mut self, place: Place, size: usize, names: Vec<Name>) {
        let start = self.add(place, Vec::new(), NONE_START);
        self.body(place, after(start), size.saturating_sub(2), Some(names));
    }

    /// Builds a scope's path and its event subprocesses, whose triggers must not repeat `names`.
    /// Without `names` it gets none.
    fn body(&mut self, place: Place, open_ends: OpenEnds, size: usize, names: Option<Vec<Name>>) {
        self.with_event_sub_processes(place, size, names, |this, size| {
            this.path(place, open_ends, size)
        });
    }

    /// Builds the body in a scope that runs twice side by side, so that whatever the body uses is
    /// used by two live instances of one scope.
    fn doubled_body(
        &mut self,
        place: Place,
        open_ends: OpenEnds,
        size: usize,
        names: Option<Vec<Name>>,
    ) {
        let scope = self.add(place, open_ends, NodeKind::SubProcess);
        self.process[scope].multi_instance = Some(Box::new(MultiInstance {
            is_sequential: false,
            input_collection: feel("=[1, 2]"),
            input_element: None,
            output: None,
            completion_condition: None,
        }));
        self.locals.push("loopCounter");
        let start = self.add(place.inside(scope), Vec::new(), NONE_START);
        self.body(place.inside(scope), after(start), size, names);
        self.locals.pop();
        self.end(place, after(scope));
    }

    /// Chooses a scope's event subprocesses first, so that `content` knows what it may throw.
    pub fn with_event_sub_processes(
        &mut self,
        place: Place,
        size: usize,
        names: Option<Vec<Name>>,
        content: impl FnOnce(&mut Self, usize),
    ) {
        let is_nested = self.process[place.scope].kind == NodeKind::EventSubProcess;
        let position = if self.is_in_ad_hoc(place) { Position::InAdHoc } else { Position::OnScope };
        let mut catches = Vec::new();
        if let Some(mut names) = names
            && place.can_nest()
            && !self.is_full()
            && self.choices.uses(EventSubProcess, if is_nested { 5 } else { 40 })
        {
            let tries = 0..=self.choices.small(2);
            catches.extend(tries.filter_map(|_| self.catch(position, &mut names)));
        }
        // Camunda's linter lets no event subprocess interrupt an ad-hoc subprocess.
        if self.is_in_ad_hoc(place) {
            catches.retain(|catch| !catch.interrupting);
        }
        let caught_outside = self.caught.len();
        self.caught.extend(catches.iter().map(|catch| catch.name));
        content(self, size.saturating_sub(3 * catches.len()).max(size.min(2)));
        self.caught.truncate(caught_outside);
        for catch in catches {
            let size = self.choices.small(size.min(8) / 2);
            self.event_sub_process(place, catch, size);
        }
    }

    fn event_sub_process(&mut self, place: Place, catch: Catch, size: usize) {
        let Catch { name, trigger, interrupting } = catch;
        let scope = self.add(place, Vec::new(), NodeKind::EventSubProcess);
        let inside = place.inside(scope);
        let start = self.add(inside, Vec::new(), NodeKind::Start { trigger, interrupting });
        if !interrupting && self.fires_from_within(name) {
            let open_ends = self.add_unavoidable_wait(inside, after(start));
            self.body(inside, open_ends, size.saturating_sub(1), None);
        } else {
            self.body(inside, after(start), size, Some(Vec::new()));
        }
    }
}
