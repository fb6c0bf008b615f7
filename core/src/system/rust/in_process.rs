//! An [`EventSourced`] type as a subject: a leader, a lagging follower, a log and snapshots.

use std::rc::Rc;

use super::commands::Commands;
use super::earlier::{Earlier, EarlierState};
use super::log::{EARLIER_MARK, Recorded, Replica, Store};
use super::{EventSourced, NOW_MS, json};
use crate::checks::Fact;
use crate::clock::{REPLICA_AHEAD_MS, START_MS};
use crate::log::{Log, Recovery, State};
use crate::system::{Declaration, Reply, Role, Schedule, Settings, SystemSubject};
use crate::{Choices, Error, Failure, Halt, Violation};

/// A rule's name, and whether a state keeps it.
type Invariant<S> = (&'static str, fn(&S) -> bool);

/// Runs an [`EventSourced`] type in this process.
pub struct InProcess<S: EventSourced> {
    pub(super) name: String,
    pub(super) invariants: Vec<Invariant<S>>,
    pub(super) is_once_only: Option<fn(&S::Command) -> bool>,
    pub(super) earlier: Option<Earlier>,
    commands: Box<dyn Commands<S>>,
    now_ms: i64,
    leader: S,
    /// The leader, while the case is still on the earlier release.
    earlier_leader: Option<Box<dyn EarlierState>>,
    /// A copy of the leader's state after the last step.
    view: Recorded<S>,
    follower: Replica<S>,
    pub(super) store: Store<S>,
    /// The replica that the checks feed.
    pub(super) replica: Replica<S>,
}

/// Has a state process a command, and applies its events.
pub(super) fn process<S: EventSourced>(state: &mut S, command: S::Command) -> Result<Reply, Halt> {
    let events = match state.process(command) {
        Ok(events) => events,
        Err(reason) => return Ok(Reply::Rejected(reason.to_string())),
    };
    let bytes = serde_json::to_vec(&events)
        .map_err(|error| Error::Unusable(format!("an event cannot be written as JSON: {error}")))?;
    if !S::APPLIES_ITS_EVENTS {
        events.into_iter().for_each(|event| state.apply(event));
    }
    Ok(Reply::Accepted(bytes.into()))
}

/// Applies the events of one entry, under the clock of a replica.
pub(super) fn replay<S: EventSourced>(state: &mut S, events: &[u8]) -> Result<(), String> {
    let events: Vec<S::Event> = serde_json::from_slice(events)
        .map_err(|error| format!("it cannot read an event: {error}"))?;
    let now_ms = NOW_MS.replace(NOW_MS.get() + REPLICA_AHEAD_MS);
    events.into_iter().for_each(|event| state.apply(event));
    NOW_MS.set(now_ms);
    Ok(())
}

impl<S: EventSourced> InProcess<S> {
    pub(super) fn new(commands: Box<dyn Commands<S>>) -> Self {
        let path = std::any::type_name::<S>().split('<').next().unwrap_or_default();
        InProcess {
            name: path.rsplit("::").next().unwrap_or_default().to_owned(),
            invariants: Vec::new(),
            is_once_only: None,
            earlier: None,
            commands,
            now_ms: START_MS,
            leader: S::default(),
            earlier_leader: None,
            view: Recorded::Current(Rc::default()),
            follower: Replica::default(),
            store: Store::default(),
            replica: Replica::default(),
        }
    }

    fn copy_leader(&mut self) {
        self.view = match self.earlier.as_ref().zip(self.earlier_leader.as_ref()) {
            Some((earlier, leader)) => Recorded::Earlier(Rc::new(earlier.shared(leader.json()))),
            None => Recorded::Current(Rc::new(self.leader.clone())),
        };
    }

    /// Lets a replica replay the rest of the log, and become the leader.
    fn take_over(&mut self, mut successor: Replica<S>, recovery: Recovery) -> Result<(), Halt> {
        self.catch_up(&mut successor, usize::MAX, recovery)?;
        self.leader = successor.state;
        self.earlier_leader = None;
        self.copy_leader();
        Ok(())
    }

    /// Has one of the system's own replicas replay up to this many entries, and notes its state.
    fn catch_up(
        &mut self,
        replica: &mut Replica<S>,
        most: usize,
        recovery: Recovery,
    ) -> Result<(), Halt> {
        for entry in self.store.entries.iter().skip(replica.position).take(most) {
            replica.replay(&entry.bytes).map_err(|reason| {
                let check = if recovery == Recovery::Upgraded { "upgrade" } else { "replay" };
                let headline = format!("replay stopped at position {}", replica.position + 1);
                Failure::new(check, "stopped", headline).with_details([reason])
            })?;
        }
        let state = replica.recorded(self.earlier.as_ref());
        self.store.reported.push((recovery, replica.position, state));
        Ok(())
    }
}

impl<S: EventSourced> SystemSubject for InProcess<S> {
    type Command = S::Command;
    type View = Recorded<S>;

    fn declaration(&self) -> Declaration {
        let always = ["advance", "replay", "snapshot", "restart", "failover"];
        let repeat = self.is_once_only.map(|_| "repeat");
        let upgrade = self.earlier.as_ref().map(|_| "upgrade");
        Declaration {
            name: self.name.clone(),
            schedules: always.into_iter().chain(repeat).chain(upgrade).map(str::to_owned).collect(),
            audits: !self.invariants.is_empty(),
            draws_from_state: self.commands.sees_state(),
            ..Declaration::default()
        }
    }

    fn reset(&mut self, settings: Settings) -> Result<(), Halt> {
        self.set_clock(START_MS)?;
        (self.leader, self.follower) = Default::default();
        let earlier = self.earlier.as_ref().filter(|_| settings.earlier_release);
        self.earlier_leader = earlier.map(|earlier| (earlier.start)());
        self.store.clear();
        self.copy_leader();
        Ok(())
    }

    fn draw(&mut self, choices: &mut Choices) -> Result<Option<S::Command>, Halt> {
        if self.earlier_leader.is_none() || !self.commands.sees_state() {
            return Ok(self.commands.draw(&self.leader, choices)?);
        }
        // A strategy knows only the current release's state, so that one follows the earlier log.
        let mut current = Replica::<S>::default();
        let _stopped = self.store.entries.iter().try_for_each(|entry| current.replay(&entry.bytes));
        Ok(self.commands.draw(&current.state, choices)?)
    }

    fn small_commands(&mut self) -> Vec<S::Command> {
        self.commands.small()
    }

    fn submit(&mut self, command: &S::Command) -> Result<Reply, Halt> {
        NOW_MS.set(self.now_ms);
        let reply = match &mut self.earlier_leader {
            Some(leader) => leader.process(serde_json::to_value(command).unwrap_or_default())?,
            None => process(&mut self.leader, command.clone())?,
        };
        self.copy_leader();
        if let Reply::Accepted(events) = &reply {
            let bytes = match self.earlier_leader {
                Some(_) => [EARLIER_MARK, events].concat().into(),
                None => events.clone(),
            };
            self.store.append(bytes, self.view.clone());
        }
        Ok(reply)
    }

    fn is_repeatable(&self, command: &S::Command) -> bool {
        self.is_once_only.is_some_and(|is_once_only| is_once_only(command))
    }

    fn set_clock(&mut self, now_ms: i64) -> Result<(), Halt> {
        self.now_ms = now_ms;
        NOW_MS.set(now_ms);
        Ok(())
    }

    /// The earlier release only processes. Its log is all that the current one gets from it.
    fn schedule(&mut self, schedule: Schedule) -> Result<bool, Halt> {
        let is_upgrade = schedule == Schedule::Upgrade {};
        if self.earlier_leader.is_some() != is_upgrade {
            return Ok(false);
        }
        let has_upgraded =
            self.store.entries.first().is_some_and(|it| it.is_from_earlier_release());
        let or_upgraded = |recovery| if has_upgraded { Recovery::Upgraded } else { recovery };
        match schedule {
            Schedule::Replay { entries } => {
                let mut follower = std::mem::take(&mut self.follower);
                let most = entries.map_or(usize::MAX, |count| count as usize);
                self.catch_up(&mut follower, most, or_upgraded(Recovery::Replayed))?;
                self.follower = follower;
            }
            Schedule::Snapshot { of: Role::Leader } => {
                self.store.snapshot(&self.leader, self.store.entries.len())?;
            }
            Schedule::Snapshot { of: Role::Follower } => {
                self.store.snapshot(&self.follower.state, self.follower.position)?;
            }
            Schedule::Failover {} => {
                let follower = std::mem::take(&mut self.follower);
                self.take_over(follower, or_upgraded(Recovery::TookOver))?;
            }
            Schedule::Restart {} | Schedule::Upgrade {} => {
                let restored = Replica::start(self.store.snapshots.last(), &self.store)?;
                self.take_over(restored, or_upgraded(Recovery::TookOver))?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn view(&mut self) -> Result<Recorded<S>, Halt> {
        Ok(self.view.clone())
    }

    fn facts(view: &Recorded<S>) -> Vec<Fact> {
        facts_of(&view.rows())
    }

    fn reply_in_words(reply: &Reply) -> String {
        match reply {
            Reply::Accepted(events) => match super::log::describe::<S>(events).join("; ") {
                events if events.is_empty() => "accepted, with no event".to_owned(),
                events => format!("accepted, with {events}"),
            },
            Reply::Rejected(reason) => format!("rejected: {reason}"),
        }
    }

    fn audit(&mut self) -> Result<Option<Violation>, Halt> {
        let is_broken = |(_, holds): &&Invariant<S>| !holds(&self.leader);
        let broken =
            self.invariants.iter().filter(|_| self.earlier_leader.is_none()).find(is_broken);
        Ok(broken.map(|(name, _)| Violation {
            rule: (*name).to_owned(),
            headline: format!("the state breaks the rule \"{name}\""),
            details: facts_of(&json::rows(&self.leader)).into_iter().map(|(_, it)| it).collect(),
        }))
    }

    fn log(&mut self) -> Option<&mut dyn Log> {
        Some(self)
    }
}

fn facts_of(state: &State) -> Vec<Fact> {
    let fact = |(family, key, value): (&str, &str, _)| {
        let name = if key.is_empty() { family.to_owned() } else { format!("{family} {key}") };
        (family.into(), format!("{name} is {value}"))
    };
    state.rows().map(fact).collect()
}
