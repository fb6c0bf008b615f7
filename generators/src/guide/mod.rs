//! Chooses each case from several candidates, by what they meet in the reference model.
//!
//! Walking the reference model costs a small part of running a case on any engine. So the guide
//! walks several cases, takes the one whose situations earlier cases have met least, and lets its
//! path go on for as long as it meets rare ones. No subject has a say in this.

mod candidate;
mod experience;
mod rounds;

use std::cmp::Reverse;
use std::sync::OnceLock;

use self::candidate::{Candidate, Draft};
use self::experience::{Experience, Lesson};
use crate::{Case, Choices, Options, Restrictions};

/// The cases of one seed. Each depends only on the seed and its number, in whatever order and on
/// however many threads they are asked for.
///
/// ```
/// use twinrun_generators::{Guide, Options, Restrictions};
///
/// let guide = Guide::new(7, Options::default(), Restrictions::NONE, Guide::USUAL_CANDIDATES);
/// assert!(!guide.case(1).models.is_empty());
/// ```
pub struct Guide {
    seed: u64,
    options: Options,
    restrictions: Restrictions,
    candidate_count: usize,
    rounds: Vec<Round>,
}

#[derive(Default)]
struct Round {
    /// What all earlier rounds have taught.
    experience: OnceLock<Experience>,
    /// What each of its own teachers has met.
    lessons: OnceLock<Vec<OnceLock<Lesson>>>,
}

impl Guide {
    /// The number of candidates for an engine that runs in this process. More would cost more than
    /// they find.
    pub const USUAL_CANDIDATES: usize = 4;
    /// The number for an engine on which a case costs far more than its candidates.
    pub const CANDIDATES_IF_SLOW: usize = 16;

    /// A guide that chooses each case from so many candidates. With one, it gives the cases of
    /// [`Restrictions::generate`].
    pub fn new(
        seed: u64,
        options: Options,
        restrictions: Restrictions,
        candidate_count: usize,
    ) -> Self {
        let rounds = (0..rounds::COUNT).map(|_| Round::default()).collect();
        Guide { seed, options, restrictions, candidate_count, rounds }
    }

    /// Whether it was made with these.
    pub fn is_for(&self, seed: u64, options: &Options, restrictions: &Restrictions) -> bool {
        (self.seed, &self.options, &self.restrictions) == (seed, options, restrictions)
    }

    /// The case with this number, from 1.
    pub fn case(&self, number: u64) -> Case {
        if self.candidate_count <= 1 {
            return self.restrictions.generate(self.seed, number, &self.options);
        }
        let mut case = None;
        self.lesson(number, &mut case);
        case.unwrap_or_else(|| self.choose(number).0)
    }

    /// What a case teaches, if it is one that does. If the case is made for that, it is left in
    /// `made`.
    fn lesson(&self, number: u64, made: &mut Option<Case>) -> Option<&Lesson> {
        let round = rounds::of(number);
        let place = rounds::teachers(round).position(|it| it == number)?;
        let empty = || rounds::teachers(round).map(|_| OnceLock::new()).collect();
        Some(self.rounds[round].lessons.get_or_init(empty)[place].get_or_init(|| {
            let (case, lesson) = self.choose(number);
            *made = Some(case);
            lesson
        }))
    }

    fn experience(&self, round: usize) -> &Experience {
        self.rounds[round].experience.get_or_init(|| {
            let Some(earlier) = round.checked_sub(1) else { return Experience::default() };
            let lessons = rounds::teachers(earlier).filter_map(|it| self.lesson(it, &mut None));
            self.experience(earlier).after(lessons)
        })
    }

    fn choose(&self, number: u64) -> (Case, Lesson) {
        let experience = self.experience(rounds::of(number));
        let seeds = &mut Choices::seeded(self.seed, number);
        let draft = |place| {
            let mut choices = Choices::seeded(seeds.below(usize::MAX) as u64, number);
            choices.may_be_costly = place == 0;
            self.restrictions.restrict(&mut choices);
            Draft::new(choices, number, &self.options)
        };
        let mut drafts: Vec<_> = (0..self.candidate_count).map(draft).collect();
        let walk = |draft| Candidate::walk(draft, experience);
        let mut candidates: Vec<_> = drafts.iter_mut().map(walk).collect();
        candidates.sort_by_cached_key(|candidate| Reverse(candidate.rank()));
        (candidates.into_iter().map(Candidate::finish))
            .map(|(case, lesson)| (self.restrictions.on_ticks(case), lesson))
            .find(|(case, _)| self.restrictions.objection(case).is_none())
            .unwrap_or_else(|| {
                (self.restrictions.generate(self.seed, number, &self.options), Lesson::new())
            })
    }
}
