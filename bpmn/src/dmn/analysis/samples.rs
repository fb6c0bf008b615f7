//! Sample values for the variables that a decision reads, made from its constants.

use std::collections::{BTreeMap, BTreeSet};

use crate::dmn::{Decision, Logic};
use crate::feel::{Operator, Syntax};
use crate::{Text, Value, Variables};

/// How many combinations of values are made for one column.
const MAX_SAMPLES: usize = 4096;

/// A variable's name, and the keys that lead into it.
pub(super) type Path = Vec<Text>;

/// Values for some paths.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Assignment(BTreeMap<Path, Value>);

impl Assignment {
    pub(super) fn new() -> Self {
        Assignment::default()
    }

    /// Both together, unless they disagree, or one holds a value where the other leads deeper.
    pub(super) fn merged(&self, other: &Assignment) -> Option<Assignment> {
        let mut merged = self.clone();
        for (path, value) in &other.0 {
            let clashes = |(own, held): (&Path, &Value)| {
                (own.starts_with(path) || path.starts_with(own)) && (own, held) != (path, value)
            };
            if self.0.iter().any(clashes) {
                return None;
            }
            merged.0.insert(path.clone(), value.clone());
        }
        Some(merged)
    }

    pub(super) fn restricted_to(&self, paths: &BTreeSet<&Path>) -> Assignment {
        let kept = self.0.iter().filter(|(path, _)| paths.contains(path));
        Assignment(kept.map(|(path, value)| (path.clone(), value.clone())).collect())
    }

    pub(super) fn to_variables(&self) -> Variables {
        let mut variables = Variables::new();
        self.0.iter().for_each(|(path, value)| put(&mut variables, path, value));
        variables
    }
}

fn put(variables: &mut Variables, path: &[Text], value: &Value) {
    let Some((key, deeper)) = path.split_first() else { return };
    let slot = variables.entry(key.clone()).or_insert_with(|| Variables::new().into());
    match slot {
        Value::Object(inner) if !deeper.is_empty() => {
            put(std::sync::Arc::make_mut(inner), deeper, value);
        }
        _ => *slot = value.clone(),
    }
}

/// What one column of a table, or a whole literal expression, reads and compares with.
#[derive(Default)]
struct Group {
    paths: BTreeSet<Path>,
    constants: BTreeSet<Value>,
    is_whole: bool,
    /// Whether it tests one path against constants, so that its samples stand for all values.
    is_exact: bool,
}

pub(super) struct Sampler {
    groups: Vec<Group>,
    /// The ways to give each path a value. For a required decision's result, they set its inputs.
    options: BTreeMap<Path, Vec<Assignment>>,
}

impl Sampler {
    /// `required` has each required decision's result name, and inputs that give its results.
    pub(super) fn new<'a>(
        decision: &Decision,
        required: impl Iterator<Item = (&'a Text, &'a [Assignment])>,
    ) -> Self {
        let required: BTreeMap<_, _> = required.collect();
        let mut groups = groups_of(&decision.logic);
        let mut options = BTreeMap::new();
        for path in groups.iter().flat_map(|group| &group.paths).collect::<BTreeSet<_>>() {
            let readers = || groups.iter().filter(|group| group.paths.contains(path));
            let ways = required.get(&path[0]).map(|inputs| inputs.to_vec()).unwrap_or_else(|| {
                let constants = readers().flat_map(|group| &group.constants).collect();
                let values = around(&constants, readers().any(|group| group.is_whole));
                values.into_iter().map(|value| Assignment([(path.clone(), value)].into())).collect()
            });
            options.insert(path.clone(), ways);
        }
        for group in &mut groups {
            group.is_exact &= group.paths.iter().all(|path| !required.contains_key(&path[0]));
        }
        Sampler { groups, options }
    }

    /// The samples of a column, and whether they stand for all of its values.
    pub(super) fn for_group(&self, index: usize) -> (Vec<Assignment>, bool) {
        let group = &self.groups[index];
        let mut samples = vec![Assignment::new()];
        for options in group.paths.iter().map(|path| &self.options[path]) {
            let combined =
                samples.iter().flat_map(|sample| options.iter().map(|it| sample.merged(it)));
            samples = combined.take(MAX_SAMPLES).flatten().collect();
        }
        let is_exact = group.is_exact && samples.len() < MAX_SAMPLES;
        (samples, is_exact)
    }

    /// The paths that the samples of the later columns set.
    pub(super) fn paths_after(&self, index: usize) -> BTreeSet<&Path> {
        let read: BTreeSet<_> = self.groups[index + 1..].iter().flat_map(|it| &it.paths).collect();
        let options = read.into_iter().flat_map(|path| &self.options[path]);
        options.flat_map(|option| option.0.keys()).collect()
    }
}

fn groups_of(logic: &Logic) -> Vec<Group> {
    let Logic::Table(table) = logic else {
        let mut group = Group::default();
        match logic {
            Logic::Literal(literal) if let Some(syntax) = literal.syntax() => group.add(syntax),
            _ => group.paths.extend(logic.free_names().into_iter().map(|name| vec![name])),
        }
        return vec![group];
    };
    let columns = table.inputs.iter().enumerate().map(|(column, input)| {
        let entries = table.rules.iter().filter_map(|rule| rule.tests.get(column));
        let tests = entries.chain(&input.allowed).flat_map(|entry| entry.tests());
        let value = input.expression.syntax();
        let mut group = Group {
            is_whole: matches!(input.type_name.as_deref(), Some("integer" | "long")),
            is_exact: value.and_then(Syntax::as_path).is_some() && tests.clone().all(is_plain_test),
            ..Group::default()
        };
        value.into_iter().chain(tests.clone()).for_each(|syntax| group.add(syntax));
        // With 0 and 1 for the other variables, a sum or a product takes each constant in turn.
        if group.paths.len() > 1 && value.into_iter().chain(tests).any(|it| it.any(&wants_numbers))
        {
            group.constants.extend([Value::Int(0), Value::Int(1)]);
        }
        group
    });
    columns.collect()
}

/// Whether it calculates, or compares by order.
fn wants_numbers(syntax: &Syntax) -> bool {
    use Operator::{And, Equal, NotEqual, Or};
    match syntax {
        Syntax::Binary(operator, _) => !matches!(operator, And | Or | Equal | NotEqual),
        _ => matches!(syntax, Syntax::Range(..)),
    }
}

/// Whether a test is for equality with constants, or for the order of numbers.
fn is_plain_test(test: &Syntax) -> bool {
    let is_number = |end: &Syntax| matches!(end, Syntax::Number(_));
    match test {
        Syntax::Null | Syntax::Bool(_) | Syntax::Number(_) | Syntax::String(_) => true,
        Syntax::List(items) => items.iter().all(is_plain_test),
        Syntax::Range(ends, _) => ends.iter().all(is_number),
        Syntax::Binary(operator, operands) => {
            operator.is_comparison()
                && operands[0] == Syntax::Name(Syntax::INPUT.into())
                && matches!(operands[1], Syntax::Number(_) | Syntax::Bool(_))
        }
        _ => false,
    }
}

impl Group {
    fn add(&mut self, syntax: &Syntax) {
        let free = syntax.free_names_of_test();
        let mut pending = vec![syntax];
        while let Some(part) = pending.pop() {
            match (part.as_path(), part) {
                (Some(path), _) if free.contains(path[0]) => {
                    self.paths.insert(path.into_iter().cloned().collect());
                }
                (_, Syntax::Bool(truth)) => _ = self.constants.insert((*truth).into()),
                (_, Syntax::Number(number)) => _ = self.constants.insert((*number).into()),
                (_, Syntax::String(text) | Syntax::Temporal(text)) => {
                    self.constants.insert(text.clone().into());
                }
                _ => part.for_each_child(&mut |child| pending.push(child)),
            }
        }
    }
}

/// The constants, and values between and beside them. Those that read best come first.
fn around(constants: &BTreeSet<&Value>, is_whole: bool) -> Vec<Value> {
    let mut numbers = Vec::new();
    let (mut values, mut others) = (Vec::new(), Vec::new());
    for &constant in constants {
        match constant {
            Value::Int(whole) => numbers.push(*whole as f64),
            Value::Float(float) => numbers.push(float.0),
            Value::String(text) => others.extend(times_beside(text)),
            _ => {}
        }
        values.push(constant.clone());
    }
    numbers.sort_by(f64::total_cmp);
    values.extend(numbers.iter().rev().map(|number| Value::from(number.floor() + 1.0)));
    values.extend(numbers.iter().rev().map(|number| Value::from(number.ceil() - 1.0)));
    values.extend(numbers.windows(2).map(|pair| Value::from(pair[0].midpoint(pair[1]))));
    let has_texts = values.iter().any(|value| matches!(value, Value::String(_)));
    if has_texts && others.is_empty() {
        let mut unused = (1..).map(|count| Value::from(Text::from("other ".repeat(count).trim())));
        others.extend(unused.find(|text| !constants.contains(text)));
    }
    values.extend(others);
    if numbers.is_empty() && !has_texts {
        values.extend([true, false].map(Value::from));
    }
    let mut seen = BTreeSet::new();
    values.retain(|it| !(is_whole && matches!(it, Value::Float(_))) && seen.insert(it.clone()));
    values
}

/// The nearest dates, times or durations, if the text is one.
fn times_beside(text: &Text) -> Vec<Value> {
    let shift = |operator, step: &str| {
        let operands = [text.clone(), step.into()].map(Syntax::Temporal);
        let shifted = Syntax::Binary(operator, Box::new(operands)).evaluate(&|_| None, 0).ok()?;
        matches!(&shifted, Value::String(other) if other != text).then_some(shifted)
    };
    let nearest = |operator| ["PT1S", "P1D", "P1M"].iter().find_map(|step| shift(operator, step));
    [Operator::Add, Operator::Subtract].into_iter().filter_map(nearest).collect()
}
