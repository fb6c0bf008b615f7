//! The search over a read model's cases.

use std::sync::Arc;

use strum::IntoEnumIterator;
use twinrun_core::search::{Focus, Scope, Search};
use twinrun_core::{Choices, Error, Failure, Tally, Text};

use crate::database::Database;
use crate::generate::generate;
use crate::judge::{Judge, ROW_CHECKS, Verdict};
use crate::play::Played;
use crate::shrink::CasePasses;
use crate::streams::RecordedLog;
use crate::{Fault, Faults, JobTracking, Projection, ProjectionCase, Promise, Server, Streams};

/// Tests a read model, in scratch databases on a server. Give it to the runner or to [`test`](crate::test).
pub struct ProjectionCheck {
    projection: Arc<dyn Projection>,
    server: Server,
    faults: Faults,
    /// The streams of each recorded log, or why no cases can be made from the contract's streams.
    recorded: Result<Vec<RecordedLog>, String>,
}

impl ProjectionCheck {
    /// Tests this read model. The server's role needs `CREATEDB`.
    pub fn new(projection: impl Projection + 'static, server: Server) -> Self {
        let recorded = match &projection.contract().streams {
            Streams::Shaped(shape) => shape.validate_earlier_values().map(|()| Vec::new()),
            Streams::Recorded(logs) => logs.iter().map(|log| RecordedLog::new(log)).collect(),
        };
        let (projection, faults) = (Arc::new(projection), Faults::default());
        ProjectionCheck { projection, server, faults, recorded }
    }

    /// Tests the job tracking, reader and sweeper of `twinrun-projections`, with these faults on.
    pub fn built_in(server: Server, faults: Faults) -> Self {
        ProjectionCheck { faults, ..ProjectionCheck::new(JobTracking::new(faults), server) }
    }

    /// Whether its handlers are in a user's program, of which each thread starts five processes.
    pub fn has_program(&self) -> bool {
        self.projection.program().is_some()
    }

    /// Each check that the contract calls for, with a number of cases among which some must give it
    /// something to check.
    fn checks(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let contract = self.projection.contract();
        let checks = [
            // However short a run is, it is no pass if it has compared no rows.
            ("rebuild", true, 1),
            ("redelivery", contract.delivery.promise == Promise::AtLeastOnce, 100),
            ("failover", true, 300),
            ("progress", true, 50),
            ("assertions", !contract.assertions.is_empty(), 50),
            ("invariants", contract.sweeping.is_some_and(|it| it.lease_ms.is_some()), 500),
        ];
        checks.into_iter().filter(|check| check.1).map(|(check, _, cases)| (check, cases))
    }

    /// Counts a case that has no new failure for each check that had something to check in it.
    fn count_checks(&self, played: &Played, verdict: &Verdict, tally: &mut Tally) {
        for (check, _) in self.checks().filter(|(check, _)| played.exercised.contains(check)) {
            match verdict {
                _ if !ROW_CHECKS.contains(&check) => tally.count_check(check),
                Verdict::Equal => tally.count_check(check),
                Verdict::Undecided => tally.count_abstention(check),
                Verdict::NotCompared | Verdict::NothingWritten | Verdict::Different(_) => {}
            }
        }
    }
}

/// Counts what a case executed.
fn count_steps(case: &ProjectionCase, played: &Played, tally: &mut Tally) {
    played.coverage.iter().for_each(|feature| tally.count_feature(Text::new_static(feature)));
    for error in &played.retried_errors {
        *tally.retried_errors.entry(error.clone()).or_default() += 1;
    }
    tally.steps.count(case.steps.len() - played.no_ops.len());
    tally.no_op_steps += played.no_ops.len() as u64;
}

/// Whether a failure is one that the caller knows of. Rows are compared without the places of
/// those, so this is for the failures that a case meets as it is played.
fn is_past(failure: &Failure, past: &[Failure]) -> bool {
    past.iter().any(|known| {
        known.is_like(failure)
            && (failure.differs_in.is_subset(&known.differs_in)
                // Version 0.1.0 recorded no handler.
                || (known.differs_in.is_empty() && known.rule == "refused"))
    })
}

impl Search for ProjectionCheck {
    type Case = ProjectionCase;
    type Worker = Database;

    fn worker(&self, number: usize) -> Result<Database, Error> {
        if let Err(cause) = &self.recorded {
            return Err(Error::Unusable(format!("{}: {cause}", self.projection.contract().name)));
        }
        Database::create(&self.server, self.projection.as_ref(), number)
    }

    fn scope(&self, _worker: &Database) -> Scope {
        let contract = self.projection.contract();
        let repeats = contract.delivery.promise == Promise::AtLeastOnce;
        let steps = [
            ("deliver", true),
            ("crash", true),
            ("disconnect", true),
            ("redeliver", repeats),
            ("sweep", contract.sweeping.is_some()),
            ("poll", contract.also_through_reader),
            ("abandon", contract.also_through_reader),
        ];
        let faults = Fault::iter().filter(|&fault| self.faults.has(fault));
        Scope {
            subject: contract.name.clone(),
            faults: faults.map(|fault| fault.to_string()).collect(),
            checks: self.checks().map(|(check, _)| check).collect(),
            checks_not_run: if repeats { Vec::new() } else { vec!["redelivery"] },
            expected_within: self.checks().collect(),
            coverage: steps.iter().filter(|step| step.1).map(|step| step.0.to_owned()).collect(),
        }
    }

    fn generate(&self, seed: u64, number: u64) -> ProjectionCase {
        let recorded = self.recorded.as_deref().unwrap_or_default();
        generate(self.projection.contract(), recorded, &mut Choices::seeded(seed, number))
    }

    fn examine(
        &self,
        database: &mut Database,
        case: &ProjectionCase,
        Focus { only, past, is_written_by_hand, .. }: Focus<'_>,
        tally: &mut Tally,
    ) -> Result<Option<Failure>, Error> {
        let left_out = past.iter().flat_map(|known| known.differs_in.iter().cloned()).collect();
        let (projection, faults) = (&self.projection, self.faults);
        let mut judge = Judge { database, projection, faults, left_out };
        let (mut played, verdict) = match only {
            Some(check) if !ROW_CHECKS.contains(&check) => {
                (judge.play(case)?, Verdict::NotCompared)
            }
            _ => judge.judge(case)?,
        };
        if let Some(step) = played.no_ops.first().filter(|_| is_written_by_hand) {
            let headline =
                format!("step {step} has nothing to act on, or the contract rules it out");
            played.failures.push(Failure::new("expect", "no-target", headline));
        }
        for known in played.failures.extract_if(.., |failure| is_past(failure, past)) {
            // The rows are still compared outside its places, and the other assertions still tried.
            if known.check == "assertions" {
                played.assertions_tried.remove(&known.rule);
            } else if !ROW_CHECKS.contains(&known.check.as_str()) {
                played.exercised.remove(known.check.as_str());
            }
        }
        if !played.assertions_tried.is_empty() {
            played.exercised.insert("assertions");
        }
        // A case comes again for each known bug that it shows, and must count only once.
        if past.is_empty() {
            count_steps(case, &played, tally);
        }
        if played.failures.is_empty() {
            self.count_checks(&played, &verdict, tally);
            let is_spoilt = matches!(verdict, Verdict::NotCompared | Verdict::NothingWritten);
            tally.ended_at_known_bugs += u64::from(is_spoilt && !past.is_empty());
        }
        let mut failures = played.failures.into_iter();
        Ok(failures.find(|failure| only.is_none_or(|check| check == failure.check)))
    }

    fn before_exit(&self) {
        twinrun_postgres::drop_scratch_databases();
    }

    fn shrink(
        &self,
        case: ProjectionCase,
        still_fails: &mut dyn FnMut(&ProjectionCase) -> bool,
    ) -> ProjectionCase {
        twinrun_core::shrink::shrink(CasePasses(self.projection.contract()), case, still_fails)
    }
}
