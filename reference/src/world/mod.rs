//! Everything that an engine holds, as plain data.

mod children;
mod choice_points;
mod definition;
mod element;
mod element_table;
mod fingerprint;
mod footprint;
mod id;
mod mapping;
mod observe;
mod open_writes;
mod outdated;
mod queue;
mod value_limit;
mod variables;
mod waiting_joins;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;
use std::rc::Rc;

use twinrun_bpmn::model::NodeIndex;
use twinrun_bpmn::{ElementId, Text, Variables};

use children::Children;
pub(super) use choice_points::ChoicePoints;
pub use definition::Definition;
pub(super) use element::{
    Detail, Element, Interruption, Phase, ProcessDetail, Progress, Role, UserTaskState, Wait,
};
use element_table::ElementTable;
pub(super) use footprint::{Access, Footprint, Resource, Trace};
pub(super) use id::{Id, Identity, digest, unordered};
use outdated::Outdated;
pub(super) use queue::{Queue, Work};
use value_limit::{MAX_GENERATED_BYTES, ValueLimit};
pub(super) use variables::{OrIncident, evaluate_alone};

use super::commands::{Catalogue, Expected, ResourceId};
use super::defect::{Defects, Mishaps};
use super::events::{Mailbox, Signal, StartTimer};
use super::rule::{Rule, Rules};
use super::situations::Notes;
use crate::case::{Command, Label, Model, START_MS, Settings, Target};
use crate::observation::{AwaitedEvent, Handle};
use crate::transcript::Reply;

/// One state that an engine may be in. A clone shares what neither side changes.
///
/// Its own methods take the steps in one right order: first in, first out, in batches.
#[derive(Clone, Debug)]
pub struct World {
    pub(super) models: Rc<[Model]>,
    /// Whether a file that its maker vouches for is deployed without a check.
    pub(super) trusts_makers: bool,
    pub(super) settings: Settings,
    value_limit: ValueLimit,
    pub(super) now_ms: i64,
    pub(super) catalogue: Rc<Catalogue>,
    /// The versions of each decision and form, oldest first: the deployment, and the file's place in
    /// `models`.
    pub(super) resources: Rc<BTreeMap<ResourceId, Vec<(Id, usize)>>>,
    elements: ElementTable,
    pub(super) roots: BTreeMap<Handle, Id>,
    pub(super) mailboxes: BTreeMap<(Text, Text), Rc<Mailbox>>,
    pub(super) start_locks: BTreeSet<(ElementId, Text)>,
    /// The variables that the conditions of migrated instances name.
    pub(super) migrated_conditions: BTreeSet<Text>,
    pub(super) start_timers: Vec<StartTimer>,
    /// The instance that holds each subscription to a signal.
    pub(super) signal_waits: BTreeMap<(Text, Id), Id>,
    /// The broadcasts that may not have reached every partition.
    pub(super) broadcasts_in_flight: Vec<Rc<Signal>>,
    /// The root instances that another engine may yet have to hand a signal to, each with the
    /// signals that it awaited when that one was broadcast.
    pub(super) overtaking_signals: BTreeSet<(Id, Text)>,
    pub(super) queue: Queue,

    /// What completed since the last observation, and whether every engine shows it.
    pub(super) completed: Vec<(Label, ElementId, bool)>,
    pub(super) results: Vec<(Label, Variables)>,
    /// The answers since the last observation, by the number of the request.
    pub(super) replies: Vec<(usize, Reply)>,
    pub(super) requests: usize,

    /// Whether an error was injected that no reply has shown.
    pub(super) has_injected_error: bool,
    /// Steps must read this through [`World::waives`], so that `rules_asked` is complete.
    pub(super) waived: Rules,
    /// The rules that this world or any clone of it has asked about, if the judge wants to know.
    pub(super) rules_asked: Option<Rc<Cell<Rules>>>,
    pub(super) relied_on: Cell<Rules>,
    pub(super) defects: Defects,
    pub(super) defects_played: Cell<Defects>,
    /// The defects that may have shown since the last observation, though they are not played.
    pub(super) suspects: Cell<Defects>,
    pub(super) mishaps: Mishaps,
    /// Whether the likely order is Zeebe's, which takes flows from the last and starts or stops the
    /// children of an instance one by one. Every other order is still allowed.
    pub(super) has_zeebes_order: bool,
    /// What a path may still see of each variable of a scope, where variables need not be shared.
    outdated: Outdated,
    /// The variables of scopes that have their value only by one of Camunda's rules.
    pub(super) open_writes: BTreeSet<(Id, Text, Rule)>,
    pub(super) choices: Option<ChoicePoints>,
    /// The situations that it has met, if someone wants to know.
    pub(super) notes: Option<Notes>,
    trace: RefCell<Option<Trace>>,
    origin: Id,
    last_id: Id,
    last_age: i64,
}

impl World {
    /// An engine with nothing deployed, which can be asked to deploy these files.
    pub fn new(models: &[Model], settings: Settings) -> Self {
        World {
            models: models.into(),
            trusts_makers: false,
            settings,
            value_limit: ValueLimit::new(settings),
            now_ms: START_MS,
            catalogue: Rc::default(),
            resources: Rc::default(),
            elements: ElementTable::new(),
            roots: BTreeMap::new(),
            mailboxes: BTreeMap::new(),
            start_locks: BTreeSet::new(),
            migrated_conditions: BTreeSet::new(),
            start_timers: Vec::new(),
            signal_waits: BTreeMap::new(),
            broadcasts_in_flight: Vec::new(),
            overtaking_signals: BTreeSet::new(),
            queue: Queue::default(),
            completed: Vec::new(),
            results: Vec::new(),
            replies: Vec::new(),
            requests: 0,
            has_injected_error: false,
            waived: Rules::default(),
            rules_asked: None,
            relied_on: Cell::default(),
            defects: Defects::default(),
            defects_played: Cell::default(),
            suspects: Cell::default(),
            mishaps: Mishaps::default(),
            has_zeebes_order: false,
            outdated: Outdated::default(),
            open_writes: BTreeSet::new(),
            choices: None,
            notes: None,
            trace: RefCell::new(None),
            origin: Id::NONE,
            last_id: Id::NONE,
            last_age: 0,
        }
    }

    /// From now on, deploys each [vouched](Model::vouched) file without checking it. This makes a
    /// walk cheaper. The judge trusts no file, so a wrong claim spoils a path but no verdict.
    ///
    /// Such files are generated and need no large values. So if there is one, a value is
    /// [oversized](World::has_oversized_value) from 64 KiB.
    pub fn trust_vouched_files(&mut self) {
        self.trusts_makers = true;
        if self.models.iter().any(Model::is_vouched) {
            self.value_limit.max_bytes = MAX_GENERATED_BYTES;
        }
    }

    /// Processes a command at once, and leaves its follow-ups queued. `None` if it has no target.
    pub fn send(&mut self, command: &Command<Target>) -> Option<Reply> {
        if !self.submit(command, Expected::Anything) {
            return None;
        }
        self.perform(self.queue.last_ready());
        self.replies.pop().map(|(_, reply)| reply)
    }

    /// Moves the clock forward. What becomes due waits for [`World::settle`].
    pub fn advance(&mut self, ms: i64) {
        self.set_clock(self.now_ms.saturating_add(ms));
    }

    /// The clock.
    pub fn now_ms(&self) -> i64 {
        self.now_ms
    }

    /// Takes the next queued step, if there is one. It runs no sweep.
    pub fn step(&mut self) -> bool {
        self.queue.has_ready() && !self.has_oversized_value() && self.perform(0)
    }

    /// Finishes the current batch or does the next, if there is one. It runs no sweep.
    pub fn batch(&mut self) -> bool {
        let had_work = self.step();
        while self.queue.is_in_batch() && self.step() {}
        had_work
    }

    /// Takes steps and runs sweeps until none is left. False if that takes over `max_steps`, or
    /// builds an [oversized value](World::has_oversized_value).
    pub fn settle(&mut self, max_steps: usize) -> bool {
        for _ in 0..max_steps {
            if !self.queue.has_ready() {
                self.queue.sweep(None);
            }
            if !self.step() {
                break;
            }
        }
        let is_idle = self.is_idle();
        if is_idle {
            self.forget_work_in_flight();
        }
        is_idle
    }

    /// Whether nothing is queued or due, and no value was too large to go on.
    pub fn is_idle(&self) -> bool {
        self.queue.len() == 0 && !self.has_oversized_value()
    }

    /// The worlds that one internal step can lead to: each step that may come next, in each way.
    pub fn successors(&self) -> Vec<World> {
        let mut worlds = Vec::new();
        for (place, _) in self.enabled() {
            let mut choices = Some(ChoicePoints::default());
            while choices.is_some() {
                let mut world = self.clone();
                world.choices = choices;
                world.perform(place);
                choices = world.choices.take().and_then(ChoicePoints::following);
                worlds.push(world);
            }
        }
        worlds
    }

    /// Forgets what only matters while an engine is busy.
    pub(super) fn forget_work_in_flight(&mut self) {
        self.broadcasts_in_flight.clear();
        self.overtaking_signals.clear();
        self.expire_messages();
    }

    /// Derives the next fresh ids from `origin`.
    pub(super) fn name_after(&mut self, origin: Id) {
        self.origin = origin;
        self.last_id = Id::of((origin, "origin"));
    }

    /// The name that the current step's new names derive from.
    pub(super) fn step_id(&self) -> Id {
        self.origin
    }

    pub(super) fn fresh_id(&mut self) -> Id {
        self.last_id.0 = self.last_id.0.wrapping_add(1);
        self.last_id
    }

    pub(super) fn fresh_identity(&mut self) -> Identity {
        self.last_age += 1;
        let mut id = self.fresh_id();
        // A step that is named after its scope can come twice, and then derives the same names.
        while self.is_live(id) {
            id = self.fresh_id();
        }
        Identity { id, age: Handle(self.last_age) }
    }

    /// An element instance, if it is live.
    pub(super) fn find(&self, id: Id) -> Option<&Element> {
        self.touch(Access::Read, Resource::Element(id));
        self.elements.get(id)
    }

    pub(super) fn edit(&mut self, id: Id) -> &mut Element {
        if self.is_traced() {
            let element = self.untraced(id);
            self.touch(Access::Write, Resource::Element(id));
            self.touch(Access::Add, Resource::Named(&element.label, Some(&element.node().id)));
            if element.parent.is_none() {
                self.touch(Access::Add, Resource::Named(&element.label, None));
            }
        }
        self.untraced_mut(id)
    }

    /// Reads an element instance without recording the access. Use it only for fields that never
    /// change, or after touching a resource that stands for what is read.
    pub(super) fn untraced(&self, id: Id) -> &Element {
        self.elements.get(id).expect("the element instance is live")
    }

    pub(super) fn untraced_mut(&mut self, id: Id) -> &mut Element {
        let element = self.elements.get_mut(id).expect("the element instance is live");
        let element = Rc::make_mut(element);
        element.fingerprint.take();
        element
    }

    pub(super) fn is_live(&self, id: Id) -> bool {
        self.elements.get(id).is_some()
    }

    /// How many element instances and tokens in flight it holds.
    pub(super) fn size(&self) -> usize {
        self.elements.len()
    }

    /// Every element instance and token in flight, in no particular order.
    pub(super) fn all_elements(&self) -> impl Iterator<Item = &Element> {
        self.elements.iter()
    }

    /// An instance's definition and node, which outlive a borrow of the world.
    pub(super) fn place(&self, id: Id) -> (Rc<Definition>, NodeIndex) {
        let element = &self[id];
        (element.definition.clone(), element.index)
    }

    /// An instance and everything in it, parents first and oldest first.
    pub(super) fn subtree(&self, top: Id, crosses_calls: bool) -> Vec<Id> {
        let mut found = vec![top];
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            let children = self.untraced(id).children.ids();
            found.extend(children.filter(|&&id| crosses_calls || !self.untraced(id).is_process()));
            next += 1;
        }
        found
    }

    pub(super) fn insert(&mut self, element: Element) -> Id {
        let id = element.id;
        match element.parent {
            Some(parent) => {
                let mut siblings = self.untraced(parent).children.ids();
                debug_assert!(
                    siblings.next_back().is_none_or(|&it| self.untraced(it).age < element.age)
                );
                self.untraced_mut(parent).children.push(id);
            }
            None => _ = self.roots.insert(element.age, id),
        }
        debug_assert!(element.fingerprint.get().is_none());
        self.elements.insert(Rc::new(element));
        if self.is_traced() {
            self.edit(id);
        }
        id
    }

    /// A token for a node, which is yet to be inserted into this scope.
    pub(super) fn child_of(&mut self, scope: Id, node: NodeIndex) -> Element {
        let name = self.fresh_identity();
        let Element { label, definition, .. } = self.untraced(scope);
        Element {
            parent: Some(scope),
            ..Element::new(name, label.clone(), definition.clone(), node)
        }
    }

    /// Removes an instance or a token, and closes the subscriptions that it still has.
    pub(super) fn remove(&mut self, id: Id) -> Rc<Element> {
        // A migration during an end listener subscribes after the completion has unsubscribed.
        if !self.untraced(id).waits.is_empty() {
            self.close_all_waits(id);
        }
        if self.is_traced() {
            self.edit(id);
        }
        let element = self.elements.remove(id).expect("the element instance is live");
        match element.parent {
            Some(parent) => self.untraced_mut(parent).children.remove(id),
            None => _ = self.roots.remove(&element.age),
        }
        // Only a defect leaves subscriptions open here.
        for wait in &element.waits {
            if let AwaitedEvent::Signal { name } = &wait.awaited {
                self.signal_waits.remove(&(name.clone(), wait.id));
            }
        }
        if !element.is_token() {
            self.admit_next_token(&element);
            self.trace_split(&element);
        }
        element
    }

    /// Makes a change that leaves no mark if it fails.
    pub(super) fn all_or_nothing<E>(
        &mut self,
        change: impl FnOnce(&mut World) -> Result<(), E>,
    ) -> Result<(), E> {
        let before = self.clone();
        change(self).inspect_err(|_| {
            let (trace, defects_played) = (self.trace.clone(), self.defects_played.clone());
            let (suspects, choices) = (self.suspects.clone(), self.choices.take());
            let value_limit = self.value_limit.clone();
            *self = World { trace, defects_played, suspects, choices, value_limit, ..before };
        })
    }
}

impl Index<Id> for World {
    type Output = Element;

    fn index(&self, id: Id) -> &Element {
        self.find(id).expect("the element instance is live")
    }
}
