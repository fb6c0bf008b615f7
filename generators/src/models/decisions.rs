//! Decisions, and the business rule tasks that call them.

use smol_str::format_smolstr;
use twinrun_bpmn::Text;
use twinrun_bpmn::dmn::{Decision, HitPolicy, Input, Logic, Output, Rule, Table};
use twinrun_bpmn::feel::UnaryTests;
use twinrun_bpmn::model::{Binding, Task};

use super::builder::Builder;
use super::calls::VERSION_TAG;
use super::expressions::feel;
use crate::Feature::{self, Incident};

const MAX_DECISIONS: usize = 4;

/// A decision of the case's `.dmn` file.
#[derive(Clone)]
pub(super) struct Planned {
    pub decision: Decision,
    /// Whether every version gives a number for any input, so that conditions may read its result.
    gives_number: bool,
}

/// What the cells of a column can say about one type.
struct Cells {
    /// Tests of which exactly one passes.
    partition: &'static [&'static str],
    overlapping: &'static [&'static str],
}

const NUMBER: Cells = Cells {
    partition: &["< 1", "[1..2]", "> 2"],
    overlapping: &["-", "-", "1", "<= 1", ">= 1", "]0..3[", "0, 2", "not(1)", "> y", "? != 2"],
};
const BOOLEAN: Cells =
    Cells { partition: &["true", "false"], overlapping: &["-", "true", "false"] };
const STRING: Cells = Cells {
    partition: &["\"a\"", "not(\"a\")"],
    overlapping: &["-", "\"a\"", "\"a\", \"b\"", "not(\"b\")"],
};

const COLUMNS: [(&str, &Cells); 5] =
    [("=x", &NUMBER), ("=y", &NUMBER), ("=x + y", &NUMBER), ("=ok", &BOOLEAN), ("=key", &STRING)];

/// The results that a table's priorities list, and then one that they cannot.
const RESULTS: [&str; 5] = ["=0", "=1", "=2", "=3", "=x + 1"];

impl Builder<'_> {
    /// A task that calls a new decision, one that is called already, or one that is missing.
    pub fn decision_task(&mut self) -> Task {
        if !self.choices.allows(Feature::Decision) || self.choices.uses(Incident, 4) {
            let (decision_id, result_variable) = (self.text("missing"), "result".into());
            return Task::Decision { decision_id, binding: Binding::Latest, result_variable };
        }
        let is_new = self.decisions.is_empty()
            || self.decisions.len() < MAX_DECISIONS && self.choices.chance(60);
        let place =
            if is_new { self.add_decision() } else { self.choices.below(self.decisions.len()) };
        let binding = self.binding();
        let Planned { decision, gives_number } = &mut self.decisions[place];
        if let Binding::VersionTag(_) = binding {
            decision.version_tag = Some(VERSION_TAG.into());
        }
        let result_variable = if *gives_number && self.choices.chance(70) { "x" } else { "result" };
        let id = decision.id.clone();
        Task::Decision {
            decision_id: self.text(&id),
            binding,
            result_variable: result_variable.into(),
        }
    }

    /// Adds a decision, often with another that it requires, and gives its place.
    fn add_decision(&mut self) -> usize {
        if self.decisions.is_empty() && self.choices.chance(35) {
            self.plan(true, None);
        }
        let numbers = self.decisions.iter().filter(|it| it.gives_number);
        let required = self.choices.among(numbers).map(|it| it.decision.id.clone());
        let gives_number = self.choices.chance(30);
        self.plan(gives_number, required);
        self.decisions.len() - 1
    }

    fn plan(&mut self, gives_number: bool, required: Option<Text>) {
        let id = format_smolstr!("decision_{}", self.decisions.len() + 1);
        let logic = self.logic(gives_number, required.as_ref());
        let decision = Decision { requires: Vec::from_iter(required), ..Decision::new(id, logic) };
        self.decisions.push(Planned { decision, gives_number });
    }

    /// The same decisions with other logic, of which some have lost their tag.
    pub fn changed_decisions(&mut self, decisions: &[Planned]) -> Vec<Decision> {
        let mut change = |Planned { decision, gives_number }: &Planned| Decision {
            logic: self.logic(*gives_number, decision.requires.first()),
            version_tag: decision.version_tag.clone().filter(|_| self.choices.chance(50)),
            ..decision.clone()
        };
        decisions.iter().map(&mut change).collect()
    }

    fn logic(&mut self, gives_number: bool, required: Option<&Text>) -> Logic {
        if self.choices.chance(75) {
            return Logic::Table(self.table(gives_number, required));
        }
        Logic::Literal(match required {
            Some(required) => self.fallible(&format!("={required} + 1")),
            None if gives_number => self.fallible("=x + y"),
            None => self.assignment().1,
        })
    }

    fn table(&mut self, gives_number: bool, required: Option<&Text>) -> Table {
        use HitPolicy::{Any, Collect, OutputOrder, Priority, RuleOrder, Unique};
        let gives_list =
            |policy: &HitPolicy| matches!(policy, RuleOrder | OutputOrder | Collect(None));
        let policies = HitPolicy::ALL.into_iter().filter(|it| !(gives_number && gives_list(it)));
        let hit_policy = self.choices.among(policies).unwrap_or(Unique);
        let is_ranked = matches!(hit_policy, Priority | OutputOrder);

        let mut columns = Vec::from_iter(required.map(|id| (feel(&format!("={id}")), &NUMBER)));
        while columns.is_empty() || columns.len() < 2 && self.choices.chance(40) {
            let (source, cells) = self.choices.one_of(COLUMNS);
            columns.push((feel(source), cells));
        }
        let aggregates = hit_policy.aggregation().is_some();
        let names: &[&str] = if gives_number || aggregates || self.choices.chance(70) {
            &["total"]
        } else {
            &["total", "rank"]
        };
        let mut output = |name: &&str| Output {
            priorities: is_ranked.then(|| self.choices.one_of(["3,2,1,0", "1,3,0,2"]).into()),
            default: self.choices.chance(20).then(|| feel("=0")),
            ..Output::new(*name)
        };
        let outputs: Vec<_> = names.iter().map(&mut output).collect();

        // Rules that overlap fail these two policies.
        let must_part = matches!(hit_policy, Unique | Any) && !self.choices.uses(Incident, 30);
        let first_tests = if must_part { columns[0].1.partition } else { &[] };
        let count = if must_part { first_tests.len() } else { self.choices.between(1, 4) };
        let mut rules = Vec::new();
        for number in 0..count {
            // A table that must give a number has no gap.
            let takes_all = gives_number && (must_part || number + 1 == count);
            let mut tests: Vec<_> = (columns.iter())
                .map(|(_, cells)| {
                    if takes_all {
                        "-"
                    } else {
                        cells.overlapping[self.choices.below(cells.overlapping.len())]
                    }
                })
                .collect();
            tests[0] = first_tests.get(number).unwrap_or(&tests[0]);
            let tests = tests
                .iter()
                .map(|it| UnaryTests::parse(it).expect("the generator's own tests parse"));
            let choices = RESULTS.len() - usize::from(is_ranked);
            let results = names.iter().map(|_| feel(RESULTS[self.choices.below(choices)]));
            rules.push(Rule::new(tests.collect(), results.collect()));
        }
        if hit_policy == Any && self.choices.chance(50) {
            rules.push(rules[0].clone());
        }
        let inputs = columns.into_iter().map(|(expression, _)| Input::new(expression)).collect();
        Table { hit_policy, inputs, outputs, rules }
    }
}
