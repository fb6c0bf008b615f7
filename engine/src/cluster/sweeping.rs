//! Running sweeps, whole or a few steps at a time.

use std::collections::VecDeque;

use super::{Engine, Observer};
use crate::records::Origin;
use crate::{Error, InterPartitionCommand, PartitionId, Sweep};

/// A sweep that has read its partition's state, and has not yet acted on all that it found.
pub(super) struct OpenSweep {
    partition: PartitionId,
    sweep: Sweep,
    rest: VecDeque<SweepStep>,
}

enum SweepStep {
    /// Writes a command to the partition's log, or sends it to another.
    Submit(InterPartitionCommand),
    /// Marks the command with this key and intent as in flight.
    #[cfg(feature = "faults")]
    Mark(crate::Key, &'static str),
}

impl<O: Observer> Engine<O> {
    /// Runs a sweep on every partition that is not paused, and says whether it found anything. If
    /// one of its kind is under way, that one ends first.
    pub fn sweep(&mut self, sweep: Sweep) -> Result<bool, Error> {
        let mut has_found = false;
        for partition in self.partitions() {
            if self.leader_mut(partition).is_paused() {
                continue;
            }
            if let Some(open) = self.take_open_sweep(partition, sweep) {
                has_found = true;
                self.continue_sweep(open, usize::MAX)?;
            }
            if let Some(open) = self.begin_sweep(partition, sweep) {
                has_found = true;
                self.continue_sweep(open, usize::MAX)?;
            }
        }
        Ok(has_found)
    }

    /// Takes a sweep at most this many steps further on every partition that is not paused, and
    /// says whether it had anything to do. Its first step reads the state. Each later one writes or
    /// sends a command, which may be out of date by then, to whichever leader is in office.
    pub fn sweep_part(&mut self, sweep: Sweep, steps: usize) -> Result<bool, Error> {
        let mut has_found = false;
        for partition in self.partitions() {
            if steps == 0 || self.leader_mut(partition).is_paused() {
                continue;
            }
            let open = self.take_open_sweep(partition, sweep).map(|open| (open, steps));
            let open = open.or_else(|| Some((self.begin_sweep(partition, sweep)?, steps - 1)));
            if let Some((open, steps)) = open {
                has_found = true;
                self.continue_sweep(open, steps)?;
            }
        }
        Ok(has_found)
    }

    fn take_open_sweep(&mut self, partition: PartitionId, sweep: Sweep) -> Option<OpenSweep> {
        let is_it = |open: &OpenSweep| (open.partition, open.sweep) == (partition, sweep);
        let index = self.open_sweeps.iter().position(is_it)?;
        Some(self.open_sweeps.swap_remove(index))
    }

    /// This network is in one process, so nothing is gained by waiting before a resend.
    fn begin_sweep(&mut self, partition: PartitionId, sweep: Sweep) -> Option<OpenSweep> {
        let leader = self.leader_mut(partition);
        let mut rest = VecDeque::new();
        for send in leader.sweep(sweep, true) {
            #[cfg(feature = "faults")]
            let mark = (leader.config().faults.has(crate::Fault::SweepMarksAfterWriting)
                && send.to == partition)
                .then(|| SweepStep::Mark(send.key, send.command.intent()));
            rest.push_back(SweepStep::Submit(send));
            #[cfg(feature = "faults")]
            rest.extend(mark);
        }
        (!rest.is_empty()).then_some(OpenSweep { partition, sweep, rest })
    }

    fn continue_sweep(&mut self, mut open: OpenSweep, steps: usize) -> Result<(), Error> {
        for step in open.rest.drain(..steps.min(open.rest.len())) {
            match step {
                SweepStep::Submit(send) if send.to == open.partition => {
                    self.write(send.to, send.key, send.command, Origin::Sweep)?;
                }
                SweepStep::Submit(send) => self.effects.sends.push_back(send),
                #[cfg(feature = "faults")]
                SweepStep::Mark(key, intent) => {
                    self.leader_mut(open.partition).marked_in_flight.push((key, intent));
                }
            }
        }
        if !open.rest.is_empty() {
            self.open_sweeps.push(open);
        }
        Ok(())
    }
}
