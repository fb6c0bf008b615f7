//! The search over a read model's cases.

use std::sync::Arc;

use strum::IntoEnumIterator;
use twinrun_core::Choices;
use twinrun_core::Text;
use twinrun_core::search::{Focus, Scope, Search};
use twinrun_core::{Error, Failure, Tally};

use crate::database::Database;
use crate::judge::Judge;
use crate::{
    Fault, Faults, JobTracking, Projection, ProjectionCase, Promise, Server, generate, shrink,
};

/// Tests a read model, in scratch databases on a server. Give it to the runner or to [`test`](crate::test).
pub struct ProjectionCheck {
    projection: Arc<dyn Projection>,
    server: Server,
    faults: Faults,
}

impl ProjectionCheck {
    /// Tests this read model. The server's role needs `CREATEDB`.
    pub fn new(projection: impl Projection + 'static, server: Server) -> Self {
        ProjectionCheck { projection: Arc::new(projection), server, faults: Faults::default() }
    }

    /// Tests the job tracking, reader and sweeper of `twinrun-projections`, with these faults on.
    pub fn built_in(server: Server, faults: Faults) -> Self {
        ProjectionCheck { faults, ..ProjectionCheck::new(JobTracking::new(faults), server) }
    }

    /// Each check, whether the contract gives it anything to do, and the step that it needs.
    fn checks(&self) -> [(&'static str, bool, Option<&'static str>); 6] {
        let contract = self.projection.contract();
        [
            ("rebuild", true, None),
            ("redelivery", contract.delivery.promise == Promise::AtLeastOnce, Some("redeliver")),
            ("failover", true, Some("crash")),
            ("progress", true, None),
            ("assertions", !contract.assertions.is_empty(), None),
            (
                "invariants",
                contract.sweeping.is_some_and(|it| it.lease_ms.is_some()),
                Some("sweep"),
            ),
        ]
    }
}

impl Search for ProjectionCheck {
    type Case = ProjectionCase;
    type Worker = Database;

    fn worker(&self, _number: usize) -> Result<Database, Error> {
        Database::create(&self.server, self.projection.as_ref())
    }

    fn scope(&self, _worker: &Database) -> Scope {
        let contract = self.projection.contract();
        let repeats = contract.delivery.promise == Promise::AtLeastOnce;
        let steps = [
            ("deliver", true),
            ("crash", true),
            ("redeliver", repeats),
            ("sweep", contract.sweeping.is_some()),
            ("poll", contract.also_through_reader),
            ("abandon", contract.also_through_reader),
        ];
        let faults = Fault::iter().filter(|&fault| self.faults.has(fault));
        Scope {
            subject: contract.name.clone(),
            faults: faults.map(|fault| fault.to_string()).collect(),
            checks: self.checks().iter().filter(|check| check.1).map(|check| check.0).collect(),
            checks_not_run: if repeats { Vec::new() } else { vec!["redelivery"] },
            expected_within: Default::default(),
            coverage: steps.iter().filter(|step| step.1).map(|step| step.0.to_owned()).collect(),
        }
    }

    fn generate(&self, seed: u64, number: u64) -> ProjectionCase {
        generate::generate(self.projection.contract(), &mut Choices::seeded(seed, number))
    }

    fn examine(
        &self,
        database: &mut Database,
        case: &ProjectionCase,
        Focus { only, .. }: Focus<'_>,
        tally: &mut Tally,
    ) -> Result<Option<Failure>, Error> {
        let played =
            Judge { database, projection: &self.projection, faults: self.faults }.judge(case)?;
        for (check, applies, needed) in self.checks() {
            if applies && needed.is_none_or(|step| played.coverage.contains(step)) {
                tally.count_check(check);
            }
        }
        played.coverage.iter().for_each(|feature| tally.count_feature(Text::new_static(feature)));
        tally.steps.count(case.steps.len() - played.no_ops);
        tally.no_op_steps += played.no_ops as u64;
        Ok(played
            .failures
            .into_iter()
            .find(|failure| only.is_none_or(|check| check == failure.check)))
    }

    fn before_exit(&self) {
        twinrun_postgres::drop_scratch_databases();
    }

    fn shrink(
        &self,
        case: ProjectionCase,
        still_fails: &mut dyn FnMut(&ProjectionCase) -> bool,
    ) -> ProjectionCase {
        shrink::shrink(self.projection.contract(), case, still_fails)
    }
}
