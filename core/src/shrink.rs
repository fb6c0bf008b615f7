//! The one loop that shrinks every kind of case. A kind of case supplies only its [`Passes`].

use std::collections::BTreeSet;

/// When a pass gets its turn. Passes are listed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// These passes run in rounds, for as long as a round finds a smaller case.
    Main,
    /// These costly ones run only when the main ones are stuck. A success starts a new round.
    Fallback,
    /// These run once, at the very end, even when the tries are used up.
    Tidy,
}

/// The ways to make one kind of case smaller.
pub trait Passes {
    /// The kind of case.
    type Case;

    /// The stage of the pass with this number, from 0, or `None` after the last pass.
    fn stage(&self, pass: usize) -> Option<Stage>;

    /// The variants that a pass offers next, in the order in which they are tried, or `None` when
    /// it has no more. `done_count` says how many of its offers for this case are done with, and
    /// the pass moves it past the offer that it returns.
    fn offer(
        &mut self,
        pass: usize,
        best: &Self::Case,
        done_count: &mut usize,
    ) -> Option<Vec<Self::Case>>;

    /// A number that is equal for equal cases, so that none is tried twice.
    fn fingerprint(&self, case: &Self::Case) -> u64;

    /// The most variants that are made before the best is tidied.
    fn max_variants(&self) -> usize;

    /// Whether a variant may be tried at all.
    fn admits(&self, _variant: &Self::Case) -> bool {
        true
    }

    /// Learns that this variant is now the best.
    fn note_best(&mut self, _best: &Self::Case) {}
}

/// The smallest variant of `case` that was found to still fail. Bounded and deterministic.
pub fn shrink<P: Passes>(
    passes: P,
    case: P::Case,
    still_fails: &mut dyn FnMut(&P::Case) -> bool,
) -> P::Case {
    let mut shrinker = Shrinker::new(passes, case);
    while let Some(variant) = shrinker.next() {
        if still_fails(&variant) {
            shrinker.accept(variant);
        }
    }
    shrinker.best
}

/// Gives variants of the best case so far. A variant that is not accepted counts as passing.
#[derive(Clone, Debug)]
pub struct Shrinker<P: Passes> {
    passes: P,
    best: P::Case,
    pass: usize,
    done_count: usize,
    has_improved: bool,
    /// The variants of the last offer that are still to come.
    offered: std::vec::IntoIter<P::Case>,
    seen: BTreeSet<u64>,
}

impl<P: Passes> Shrinker<P> {
    /// Starts from a case that fails.
    pub fn new(passes: P, case: P::Case) -> Self {
        let seen = BTreeSet::from([passes.fingerprint(&case)]);
        let offered = Vec::new().into_iter();
        Shrinker { passes, best: case, pass: 0, done_count: 0, has_improved: false, offered, seen }
    }

    /// Takes the last variant as the new best.
    pub fn accept(&mut self, variant: P::Case) {
        self.passes.note_best(&variant);
        self.best = variant;
        self.has_improved = true;
        self.offered = Vec::new().into_iter();
        // The next offer has moved up into the place of the one that was taken.
        self.done_count = self.done_count.saturating_sub(1);
    }

    /// The smallest case that is known to fail.
    pub fn best(&self) -> &P::Case {
        &self.best
    }

    fn begin_next_pass(&mut self) {
        let ends_round = self.passes.stage(self.pass) != Some(Stage::Tidy)
            && self.passes.stage(self.pass + 1) != Some(Stage::Main);
        let starts_again = ends_round && std::mem::take(&mut self.has_improved);
        self.pass = if starts_again { 0 } else { self.pass + 1 };
        self.done_count = 0;
    }

    /// The next variant, which may be one that has come before.
    fn candidate(&mut self) -> Option<P::Case> {
        while self.seen.len() > self.passes.max_variants()
            && self.passes.stage(self.pass)? != Stage::Tidy
        {
            (self.pass, self.done_count, self.offered) = (self.pass + 1, 0, Vec::new().into_iter());
        }
        loop {
            if let Some(variant) = self.offered.next() {
                return Some(variant);
            }
            self.passes.stage(self.pass)?;
            match self.passes.offer(self.pass, &self.best, &mut self.done_count) {
                Some(variants) => self.offered = variants.into_iter(),
                None => self.begin_next_pass(),
            }
        }
    }
}

impl<P: Passes> Iterator for Shrinker<P> {
    type Item = P::Case;

    fn next(&mut self) -> Option<P::Case> {
        loop {
            let variant = self.candidate()?;
            if self.seen.insert(self.passes.fingerprint(&variant)) && self.passes.admits(&variant) {
                return Some(variant);
            }
        }
    }
}
