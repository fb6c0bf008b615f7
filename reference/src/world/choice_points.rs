//! The choices within one step, such as which of two subscriptions gets a message.

use super::World;
use crate::Rule;

/// Counts through the ways to take one step, as an odometer does, with one digit for each choice.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChoicePoints {
    /// Each choice so far, and how many options it had.
    made: Vec<(usize, usize)>,
    next: usize,
    /// If present, makes each choice in place of the odometer.
    dice: Option<fastrand::Rng>,
}

impl ChoicePoints {
    pub fn at_random(dice: fastrand::Rng) -> Self {
        ChoicePoints { dice: Some(dice), ..ChoicePoints::default() }
    }

    /// The next way to take the step that made these choices.
    pub fn following(mut self) -> Option<ChoicePoints> {
        self.made.truncate(self.next);
        while let Some((choice, options)) = self.made.pop() {
            if choice + 1 < options {
                self.made.push((choice + 1, options));
                return Some(ChoicePoints { next: 0, ..self });
            }
        }
        None
    }
}

impl World {
    /// Picks one of several right options; by default the first.
    pub(crate) fn choose(&mut self, options: usize) -> usize {
        let Some(choices) = self.choices.as_mut().filter(|_| options > 1) else { return 0 };
        if let Some(dice) = &mut choices.dice {
            return dice.u64(..options as u64) as usize;
        }
        if choices.next == choices.made.len() {
            choices.made.push((0, options));
        }
        choices.next += 1;
        choices.made[choices.next - 1].0
    }

    /// Picks one of two right ways, of which Zeebe takes the one that is `true`.
    pub(crate) fn does_as_zeebe(&mut self) -> bool {
        (self.choose(2) == 1) != self.has_zeebes_order
    }

    /// Whether a rule is waived. Ask only where that can make a difference: a mismatch is judged
    /// again for each rule that was asked about.
    pub(crate) fn waives(&self, rule: Rule) -> bool {
        if let Some(asked) = &self.rules_asked {
            asked.set(asked.get() | rule);
        }
        self.waived.contains(rule)
    }

    /// Whether a rule matters here and is waived. `matters` may be skipped, so it must leave no
    /// mark, not even in the trace.
    pub(crate) fn waives_where(&self, rule: Rule, matters: impl FnOnce() -> bool) -> bool {
        (self.waived.contains(rule) || self.rules_asked.is_some()) && matters() && self.waives(rule)
    }

    /// Notes that BPMN alone does not say what happens from here.
    pub(crate) fn rely_on(&self, rule: Rule) {
        self.relied_on.set(self.relied_on.get() | rule);
    }
}
