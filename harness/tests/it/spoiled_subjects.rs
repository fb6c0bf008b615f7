//! The rules that no planted fault breaks first, each on a subject that is spoiled from outside.

use twinrun::builtin::BuiltIn;
use twinrun::subject::log::Log;
use twinrun::subject::{Declaration, Pace, Progress, Ticket};
use twinrun::{Halt, Harness, Subject};
use twinrun_core::Tally;
use twinrun_core::search::Search;
use twinrun_generators::case::{Command, Model, Settings};
use twinrun_generators::observation::{Handle, Observation};
use twinrun_generators::{Feature, Features};

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    NeverIdle,
    Silent,
    Bans,
    RefusesForSize,
    ForgetsMessageIds,
    ClockDrifts,
}

struct Spoiled {
    engine: BuiltIn,
    flaw: Flaw,
    resets: i64,
    has_byte_limit: bool,
}

impl Subject for Spoiled {
    fn declaration(&self) -> Declaration {
        let features = Features::without_schedules().with(Feature::BatchBytes);
        Declaration { features, audits: false, ..self.engine.declaration() }
    }

    fn reset(&mut self, settings: &Settings) -> Result<(), Halt> {
        self.resets += 1;
        self.has_byte_limit = settings.batch_limit_bytes < u32::MAX;
        self.engine.reset(settings)
    }

    fn submit(
        &mut self,
        ticket: Ticket,
        mut command: Command<Handle>,
        models: &[Model],
    ) -> Result<(), Halt> {
        if let (Flaw::ForgetsMessageIds, Command::PublishMessage { id, .. }) =
            (self.flaw, &mut command)
        {
            *id = "".into();
        }
        self.engine.submit(ticket, command, models)
    }

    fn set_clock(&mut self, now_ms: i64) -> Result<(), Halt> {
        self.engine.set_clock(now_ms + if self.flaw == Flaw::ClockDrifts { self.resets } else { 0 })
    }

    fn run(&mut self, pace: Pace) -> Result<Progress, Halt> {
        use twinrun_generators::transcript::{RejectionType, Reply};
        let mut progress = self.engine.run(pace)?;
        match self.flaw {
            Flaw::NeverIdle => progress.gave_up = true,
            Flaw::Silent => progress.replies.retain(|(ticket, _)| ticket.0 != 2),
            Flaw::RefusesForSize if self.has_byte_limit => {
                for (_, reply) in progress.replies.iter_mut().filter(|(ticket, _)| ticket.0 == 2) {
                    *reply = Reply::Rejected(RejectionType::ExceededBatchRecordSize);
                }
            }
            _ => {}
        }
        Ok(progress)
    }

    fn observe(&mut self) -> Result<Observation, Halt> {
        let observation = self.engine.observe()?;
        Ok(Observation { has_ban: observation.has_ban || self.flaw == Flaw::Bans, ..observation })
    }

    fn log(&mut self) -> Option<&mut dyn Log> {
        self.engine.log()
    }
}

/// The rule of the first failure, with one check alone.
fn broken_rule(check: &'static str, flaw: Flaw) -> String {
    let spoiled =
        move || Spoiled { engine: BuiltIn::new(), flaw, resets: 0, has_byte_limit: false };
    let harness = Harness::new(spoiled).only_checks([check]);
    let mut worker = harness.worker(0).unwrap();
    let mut examine = |number| {
        let case = harness.generate(1, number);
        harness
            .examine(&mut worker, &case, twinrun_core::search::Focus::ALL, &mut Tally::default())
            .unwrap()
    };
    let failure = (1..=5_000).find_map(&mut examine).expect("no case fails");
    assert_eq!(failure.check, check);
    failure.rule
}

#[test]
fn progress_needs_rest_replies_and_a_cause_for_bans_and_refusals() {
    assert_eq!(broken_rule("progress", Flaw::NeverIdle), "idle");
    assert_eq!(broken_rule("progress", Flaw::Silent), "reply");
    assert_eq!(broken_rule("progress", Flaw::Bans), "ban");
    assert_eq!(broken_rule("progress", Flaw::RefusesForSize), "size");
}

#[test]
fn redelivery_finds_a_message_that_counts_twice() {
    assert_eq!(broken_rule("redelivery", Flaw::ForgetsMessageIds), "message");
}

#[test]
fn rerun_finds_a_log_that_depends_on_earlier_cases() {
    assert_eq!(broken_rule("rerun", Flaw::ClockDrifts), "rerun");
}
