//! Which checks run on a subject.

use std::collections::BTreeSet;

use super::{Capabilities, Check, Concern, Domain, TWINS_ONE_IN};
use crate::Error;
use crate::search::Scope;

/// The checks that a user asks for.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The names of the only checks to run. Without them, all run that the subject supports.
    pub only: Option<Vec<String>>,
    /// The names of checks not to run.
    pub left_out: Vec<String>,
}

type Checks<D> = Vec<Box<dyn Check<D>>>;

impl Selection {
    /// The wanted checks that a subject supports, in the order in which they judge, and the scope
    /// of a run with them. `generated` is the part of its capabilities that generated cases use.
    pub(super) fn apply<D: Domain>(
        &self,
        own: Checks<D>,
        name: &str,
        declared: &Capabilities,
        generated: &Capabilities,
    ) -> Result<(Checks<D>, Scope), Error> {
        let mut checks = super::shared();
        checks.extend(own);
        checks.sort_by_key(|check| check.concern());
        self.verify_names(&checks.iter().map(|check| check.name()).collect::<Vec<_>>())?;
        let is_in = |names: &[String], name| names.iter().any(|it| it == name);
        checks.retain(|check| {
            self.only.as_ref().is_none_or(|only| is_in(only, check.name()))
                && !is_in(&self.left_out, check.name())
        });

        let mut scope = Scope { subject: name.to_owned(), ..Scope::default() };
        let has_model = checks.iter().any(|check| check.has_model());
        for check in &checks {
            let is_supported = check.supports(declared);
            let list = if is_supported { &mut scope.checks } else { &mut scope.checks_not_run };
            list.push(check.name());
            let enough = match (self.only.is_some(), check.supports(generated)) {
                (true, true) => check.expected_within().or(Some(super::VERY_MANY_CASES)),
                (true, false) => Some(1),
                (false, true) if has_model && check.concern() == Concern::Twins => {
                    check.expected_within().map(|cases| cases * TWINS_ONE_IN as u64)
                }
                (false, true) => check.expected_within(),
                (false, false) => None,
            };
            scope.expected_within.extend(enough.map(|cases| (check.name(), cases)));
        }
        checks.retain(|check| check.supports(declared));
        if checks.is_empty() {
            let checks = scope.checks_not_run.join(", ");
            return Err(Error::Unusable(format!("{name} supports none of the checks {checks}")));
        }
        Ok((checks, scope))
    }

    fn verify_names(&self, names: &[&str]) -> Result<(), Error> {
        let mut seen = BTreeSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(**name)) {
            return Err(Error::Unusable(format!("two checks are named {name:?}; rename yours")));
        }
        let mut named = self.only.iter().flatten().chain(&self.left_out);
        if let Some(name) = named.find(|name| !seen.contains(name.as_str())) {
            let known = names.join(", ");
            return Err(Error::Unusable(format!("no check {name:?}; the checks are {known}")));
        }
        Ok(())
    }
}
