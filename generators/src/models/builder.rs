//! What every element family builds with: open ends, sequences of blocks, merges and ends.

use twinrun_bpmn::model::{Flow, Node, NodeIndex, NodeKind, Process, Task, Thrown};
use twinrun_bpmn::{ElementId, Expression};

use super::calls::Callee;
use super::decisions::Planned;
use super::triggers::Name;
use crate::Feature::*;
use crate::edit::{id_stem, numbered_id};
use crate::{Choices, Feature};

/// How deep scopes and calls nest.
const MAX_DEPTH: usize = 4;

/// A flow that has its source and still needs a target.
#[derive(Clone)]
pub(super) struct OpenEnd {
    pub source: NodeIndex,
    pub condition: Option<Expression>,
    pub is_default: bool,
}

/// The open ends of a path. None means that the path has ended.
pub(super) type OpenEnds = Vec<OpenEnd>;

/// Where a block is built.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub scope: NodeIndex,
    pub depth: usize,
    /// Whether a join further on waits for this path's token.
    pub is_awaited: bool,
}

/// Adds a block of at most about so many nodes after some open ends, and gives its own.
pub(super) type Block<'a> = fn(&mut Builder<'a>, Place, OpenEnds, usize) -> OpenEnds;

/// Builds the processes of one deployment, one after another.
pub(super) struct Builder<'a> {
    pub choices: &'a mut Choices,
    pub process: Process,
    /// How many names each pool of messages, signals and codes has in this case.
    pub pool_size: usize,
    /// What the boundary events and event subprocesses around the current place wait for.
    pub caught: Vec<Name>,
    /// The variables that the activities around the current place bring with them.
    pub locals: Vec<&'static str>,
    /// The nodes that keep a cycle from spinning, which no further flow may bypass.
    pub unavoidable: Vec<NodeIndex>,
    /// The processes that are called and not yet built.
    pub callees: Vec<Callee>,
    /// The decisions that tasks call, each after those that it requires.
    pub decisions: Vec<Planned>,
    /// How many more nodes the processes that are still to be finished may have.
    pub room: usize,
    pub process_count: usize,
    /// The number in the newest id. Ids are unique across processes, which may share a file.
    pub id_count: usize,
}

impl From<NodeIndex> for OpenEnd {
    fn from(source: NodeIndex) -> Self {
        OpenEnd { source, condition: None, is_default: false }
    }
}

/// The one open end after a node.
pub(super) fn after(node: NodeIndex) -> OpenEnds {
    vec![node.into()]
}

impl Place {
    /// The same scope, on a path that no join waits for.
    pub fn aside(self) -> Place {
        Place { is_awaited: false, ..self }
    }

    /// The inside of a scope that lies here.
    pub fn inside(self, scope: NodeIndex) -> Place {
        Place { scope, depth: self.depth + 1, is_awaited: false }
    }

    pub fn can_nest(self) -> bool {
        self.depth < MAX_DEPTH
    }
}

impl<'a> Builder<'a> {
    pub fn new(choices: &'a mut Choices) -> Self {
        Builder {
            pool_size: choices.one_of([1, 2, 2, 3]),
            choices,
            process: Process::new(ElementId::default()),
            caught: Vec::new(),
            locals: Vec::new(),
            unavoidable: Vec::new(),
            callees: Vec::new(),
            decisions: Vec::new(),
            room: usize::MAX,
            process_count: 0,
            id_count: 0,
        }
    }

    /// Adds a node, and leads the open ends to it.
    pub fn add(&mut self, place: Place, open_ends: OpenEnds, kind: NodeKind) -> NodeIndex {
        self.id_count += 1;
        let id = numbered_id(id_stem(&kind), self.id_count);
        let node = self.process.add_node(Node::new(id, Some(place.scope), kind));
        self.connect(open_ends, node);
        node
    }

    pub fn connect(&mut self, open_ends: OpenEnds, target: NodeIndex) {
        for OpenEnd { source, condition, is_default } in open_ends {
            self.id_count += 1;
            let flow = Flow::new(numbered_id("flow", self.id_count), source, target);
            self.process.add_flow(Flow { condition, is_default, ..flow });
        }
    }

    /// Adds blocks, one after another, until they have about `size` nodes or the path ends.
    pub fn sequence(&mut self, place: Place, mut open_ends: OpenEnds, size: usize) -> OpenEnds {
        let limit = self.spent() + size;
        while !open_ends.is_empty() && self.spent() < limit {
            let room = if self.is_full() { 1 } else { limit - self.spent() };
            open_ends = self.block(place, open_ends, room);
        }
        open_ends
    }

    /// Adds a sequence, and ends it.
    pub fn path(&mut self, place: Place, open_ends: OpenEnds, size: usize) {
        let open_ends = self.sequence(place, open_ends, size);
        self.end(place, open_ends);
    }

    /// The nodes so far, with those promised to called processes.
    fn spent(&self) -> usize {
        self.process.nodes.len() + self.callees.iter().map(|callee| callee.size).sum::<usize>()
    }

    /// Whether blocks have outgrown their sizes so far that only what is needed is still added.
    pub fn is_full(&self) -> bool {
        self.spent() >= self.room
    }

    fn block(&mut self, place: Place, open_ends: OpenEnds, room: usize) -> OpenEnds {
        let fits = |least: usize, weight: usize| if room >= least { weight } else { 0 };
        let nests =
            |least: usize, weight: usize| fits(least, weight * usize::from(place.can_nest()));
        let blocks: [(Feature, usize, Block<'a>); 14] = [
            (ExclusiveGateway, fits(3, 14), Self::exclusive_block),
            (ParallelGateway, fits(3, 14), Self::parallel_block),
            (InclusiveGateway, fits(3, 12), Self::inclusive_block),
            (ImplicitFork, fits(3, 5), Self::implicit_fork),
            (EventBasedGateway, fits(4, 9), Self::event_based_block),
            (Loop, fits(4, 10), Self::loop_block),
            (SubProcess, nests(3, 20), Self::sub_process),
            (CallActivity, nests(3, 16), Self::call_activity),
            (AdHocSubProcess, nests(3, 7), Self::ad_hoc),
            (CatchEvent, 9, Self::catch_event),
            (LinkEvent, fits(2, 3), Self::link_pair),
            (CompensationEvent, self.compensation_weight(), Self::compensation_throw),
            (ErrorEvent, fits(2, self.caught_weight(ErrorEvent)), Self::early_end),
            (TerminateEvent, fits(2, 2), Self::early_end),
        ];
        let total: usize = blocks.iter().map(|&(f, usual, _)| self.choices.weight(f, usual)).sum();
        // Tasks keep their share however many other features a case has: without waits there is
        // no state for a command or a crash to meet.
        let block = match self.choices.below(100) {
            0..8 => Self::throw_event,
            roll if roll < 40 || self.choices.below(total + 12) < 12 => Self::task,
            _ => self.choices.featured(&blocks).unwrap_or(Self::task),
        };
        block(self, place, open_ends, room)
    }

    /// A size for one of the parts of a block that has this much room.
    pub fn share(&mut self, room: usize, parts: usize) -> usize {
        self.choices.between(0, room / parts.max(1))
    }

    /// Lets several open ends carry on as one path.
    pub fn merge(&mut self, place: Place, open_ends: OpenEnds) -> OpenEnds {
        let must_be_implicit =
            self.choices.allows(ImplicitMerge) && !self.choices.allows(ExclusiveGateway);
        if open_ends.len() <= 1 || must_be_implicit || self.choices.uses(ImplicitMerge, 40) {
            return open_ends;
        }
        self.single(place, open_ends)
    }

    /// Makes one open end of several, as a gateway that would otherwise join them needs.
    pub fn single(&mut self, place: Place, mut open_ends: OpenEnds) -> OpenEnds {
        if open_ends.len() <= 1 {
            return open_ends;
        }
        if self.choices.allows(ExclusiveGateway) {
            return after(self.add(place, open_ends, NodeKind::ExclusiveGateway));
        }
        if self.choices.allows(ImplicitMerge) {
            return self.plain_task(place, open_ends);
        }
        for open_end in open_ends.split_off(1) {
            self.end(place, vec![open_end]);
        }
        open_ends
    }

    /// Whether a path here may end without the token that a join waits for.
    pub fn may_leave(&mut self, place: Place) -> bool {
        !place.is_awaited || self.choices.uses(StuckJoin, 15)
    }

    /// Whether end events are forbidden here.
    pub fn is_in_ad_hoc(&self, place: Place) -> bool {
        matches!(self.process[place.scope].kind, NodeKind::AdHoc(_))
    }

    /// Ends a path.
    pub fn end(&mut self, place: Place, open_ends: OpenEnds) {
        let can_stop = open_ends.iter().all(|open_end| self.process[open_end.source].is_activity());
        if self.is_in_ad_hoc(place) && !can_stop {
            self.plain_task(place, open_ends);
        } else if !self.is_in_ad_hoc(place) && !open_ends.is_empty() {
            if can_stop && self.choices.uses(ImplicitEnd, 25) {
                return;
            }
            let thrown = self.ending(place).unwrap_or(Thrown::None);
            self.add(place, open_ends, NodeKind::End(thrown));
        }
    }

    /// Adds a task with nothing on it, or failing that an event that only passes tokens on.
    pub fn plain_task(&mut self, place: Place, open_ends: OpenEnds) -> OpenEnds {
        let passing = self.choices.allows(UndefinedTask).then_some(Task::Undefined);
        let kind =
            self.waiting_task().or(passing).map_or(NodeKind::Throw(Thrown::None), NodeKind::Task);
        after(self.add(place, open_ends, kind))
    }
}
