//! What an engine cannot take, beyond the features that it lacks.

mod exclusion;

use twinrun_bpmn::model::{Node, NodeKind};
use twinrun_bpmn::xml::{self, Dialect, NO_KEY};
use twinrun_bpmn::{Definitions, Expression};

pub use self::exclusion::Exclusion;
use crate::case::{Action, Command};
use crate::generate::from_choices;
use crate::{Case, Choices, Options};

/// How often a case is drawn afresh before one that the engine cannot take is counted as such.
const MAX_DRAWS: usize = 30;

/// What an engine cannot take, beyond the features that it lacks. The default restricts nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Restrictions {
    /// The form in which it reads models.
    pub dialect: Dialect,
    /// The combinations that it does not have.
    pub exclusions: Vec<Exclusion>,
    /// Whether it matches a message by its name alone.
    pub ignores_keys: bool,
    /// Its clock moves only in multiples of this. 0 and 1 both mean any millisecond.
    pub clock_resolution_ms: u32,
}

impl Restrictions {
    /// No restriction at all.
    pub const NONE: Restrictions = Restrictions {
        dialect: Dialect::Feel,
        exclusions: Vec::new(),
        ignores_keys: false,
        clock_resolution_ms: 0,
    };

    /// As [`generate`](crate::generate()), for an engine with these restrictions.
    pub fn generate(&self, seed: u64, number: u64, options: &Options) -> Case {
        let mut choices = Choices::seeded(seed, number);
        self.draw(&mut choices, |choices| from_choices(choices, number, options))
    }

    /// The first case of these choices to which there is no objection, or else the last one drawn.
    pub(crate) fn draw(&self, choices: &mut Choices, make: impl Fn(&mut Choices) -> Case) -> Case {
        self.restrict(choices);
        let mut case = self.on_ticks(make(choices));
        for _ in 1..MAX_DRAWS {
            if self.objection(&case).is_none() {
                break;
            }
            case = self.on_ticks(make(choices));
        }
        case
    }

    /// Has these choices make models of the kind that the engine reads.
    pub(crate) fn restrict(&self, choices: &mut Choices) {
        choices.dialect = self.dialect;
        choices.has_keys = !self.ignores_keys;
    }

    /// Why the engine cannot take a case, if it cannot. The words hold nothing of the case.
    pub fn objection(&self, case: &Case) -> Option<String> {
        if let Some(exclusion) = self.exclusions.iter().find(|it| it.applies_to(case)) {
            return Some(format!("the engine excludes `{exclusion}`"));
        }
        if self.ignores_keys && has_key(case) {
            return Some("the engine has no correlation keys".to_owned());
        }
        let is_between_ticks =
            |it| matches!(it, &Action::Advance { ms } if ms % self.tick_ms() != 0);
        if case.steps.iter().any(|step| is_between_ticks(&step.action)) {
            return Some(format!("the engine's clock moves in steps of {} ms", self.tick_ms()));
        }
        let obstacle = self.dialect.stands_alone().then(|| obstacle(case, self.dialect))??;
        Some(format!("the dialect {} cannot say {obstacle}", self.dialect))
    }

    fn tick_ms(&self) -> i64 {
        self.clock_resolution_ms.max(1).into()
    }

    /// The case with each instant moved back to a tick. What came just before a due time still does.
    pub(crate) fn on_ticks(&self, mut case: Case) -> Case {
        let mut behind_ms = 0;
        case.steps.retain_mut(|step| {
            let Action::Advance { ms } = &mut step.action else { return true };
            let wanted_ms = behind_ms + *ms;
            behind_ms = wanted_ms % self.tick_ms();
            *ms = wanted_ms - behind_ms;
            *ms > 0 || behind_ms == 0
        });
        case
    }
}

fn has_key(case: &Case) -> bool {
    let messages = case.processes().flat_map(|process| &process.nodes).filter_map(Node::message);
    let mut keys = messages.filter_map(|it| it.correlation_key.as_ref().map(Expression::source));
    keys.any(|key| key != NO_KEY)
        || case.steps.iter().any(|step| match &step.action {
            Action::Client(
                Command::PublishMessage { key, .. } | Command::CorrelateMessage { key, .. },
            ) => !key.is_empty(),
            _ => false,
        })
}

fn obstacle(case: &Case, dialect: Dialect) -> Option<&'static str> {
    let files = || case.models.iter().map(|model| &**model.definitions());
    if case.models.iter().any(|model| model.refusal().is_some()) {
        return Some("a file that breaks Camunda 8's rules of deployment");
    }
    files().find_map(|file| xml::obstacle(file, dialect)).or_else(|| {
        let loses = files().any(|caller| files().any(|callee| loses_variables(caller, callee)));
        loses.then_some("calls across files that read different variables")
    })
}

/// A call passes back only what its own file reads. So a variable is lost on its way up through a
/// file that does not read it.
fn loses_variables(caller: &Definitions, callee: &Definitions) -> bool {
    fn called(file: &Definitions) -> impl Iterator<Item = &str> {
        file.processes.iter().flat_map(|it| &it.nodes).filter_map(|node| match &node.kind {
            NodeKind::Call(call) => Some(call.process_id.source()),
            _ => None,
        })
    }
    called(callee).next().is_some()
        && called(caller).any(|id| callee.processes.iter().any(|it| it.id().as_str() == id))
        && !xml::variables_read(caller).is_subset(&xml::variables_read(callee))
}
