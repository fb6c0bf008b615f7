//! Cases as a proptest strategy.

use proptest::prelude::Rng;
use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use twinrun_core::shrink::Shrinker;

use crate::generate::USUAL_NUMBER;
use crate::shrink::CasePasses;
use crate::{Case, Options, generate};

/// A proptest strategy for whole cases. It shrinks them by their
/// [smaller variants](crate::smaller), as proptest's combinators shrink graphs badly.
#[derive(Clone, Debug, Default)]
pub struct Cases(pub Options);

/// A case and the search for a smaller one.
#[derive(Clone, Debug)]
pub struct CaseTree {
    shrinker: Shrinker<CasePasses>,
    /// The variant that is being tried.
    variant: Option<Case>,
}

impl Strategy for Cases {
    type Tree = CaseTree;
    type Value = Case;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let case = generate(runner.rng().next_u64(), USUAL_NUMBER, &self.0);
        let passes = CasePasses::new(&case, self.0.features);
        Ok(CaseTree { shrinker: Shrinker::new(passes, case), variant: None })
    }
}

impl ValueTree for CaseTree {
    type Value = Case;

    fn current(&self) -> Case {
        self.variant.as_ref().unwrap_or(self.shrinker.best()).clone()
    }

    /// Proptest calls this when the current case fails.
    fn simplify(&mut self) -> bool {
        if let Some(variant) = self.variant.take() {
            self.shrinker.accept(variant);
        }
        self.variant = self.shrinker.next();
        self.variant.is_some()
    }

    /// Proptest calls this when the current case passes. After the last variant the current case
    /// is the best one again.
    fn complicate(&mut self) -> bool {
        let was_variant = self.variant.is_some();
        if was_variant {
            self.variant = self.shrinker.next();
        }
        was_variant
    }
}

/// Lets `any::<Case>()` stand for [`Cases`].
impl proptest::arbitrary::Arbitrary for Case {
    type Parameters = Options;
    type Strategy = Cases;

    fn arbitrary_with(options: Options) -> Cases {
        Cases(options)
    }
}
