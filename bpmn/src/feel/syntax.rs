//! The syntax tree of a FEEL expression.

use std::collections::BTreeSet;

use super::evaluator::Evaluator;
use super::{EvaluationError, Number};
use crate::{Text, Value};

/// A parsed FEEL expression. Parentheses and comments leave no trace.
#[derive(Clone, Debug, PartialEq)]
pub enum Syntax {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number, with its sign.
    Number(Number),
    /// A string, its escapes resolved.
    String(Text),
    /// `@"2020-04-06"`: a date, time or duration.
    Temporal(Text),
    /// A variable.
    Name(Text),
    /// `value.key`.
    Path(Box<Syntax>, Text),
    /// `list[index]` or `list[condition]`.
    Filter(Box<Syntax>, Box<Syntax>),
    /// `[a, b]`.
    List(Vec<Syntax>),
    /// `{key: value}`. Later entries see earlier ones.
    Context(Vec<(Text, Syntax)>),
    /// `[1..5)`, as a test or an argument: its two ends, and whether each is included.
    Range(Box<[Syntax; 2]>, [bool; 2]),
    /// `-value`.
    Negation(Box<Syntax>),
    /// `left operator right`.
    Binary(Operator, Box<[Syntax; 2]>),
    /// `value between low and high`.
    Between(Box<[Syntax; 3]>),
    /// `value in (test, test)`. A test such as `< 5` reads as `? < 5`.
    In(Box<Syntax>, Vec<Syntax>),
    /// `value instance of type`.
    InstanceOf(Box<Syntax>, Text),
    /// `if condition then a else b`.
    If(Box<[Syntax; 3]>),
    /// `for`, `some` or `every`: each name with its list, then the body. No list sees the names.
    Loop(LoopKind, Vec<(Text, Syntax)>, Box<Syntax>),
    /// `1..5` as the list of a loop: the numbers from one end to the other, in steps of 1.
    Count(Box<[Syntax; 2]>),
    /// `function(a, b) body`.
    Function(Vec<Text>, Box<Syntax>),
    /// A function, mostly a [`Syntax::Name`], with its arguments and their names.
    Call(Box<Syntax>, Vec<(Option<Text>, Syntax)>),
}

/// An operator between two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `or`.
    Or,
    /// `and`.
    And,
    /// `=`.
    Equal,
    /// `!=`.
    NotEqual,
    /// `<`.
    Less,
    /// `<=`.
    LessOrEqual,
    /// `>`.
    Greater,
    /// `>=`.
    GreaterOrEqual,
    /// `+`.
    Add,
    /// `-`.
    Subtract,
    /// `*`.
    Multiply,
    /// `/`.
    Divide,
    /// `**`.
    Power,
}

/// What a loop makes of its body's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopKind {
    /// `for`: their list.
    For,
    /// `some`: whether one is true.
    Some,
    /// `every`: whether all are true.
    Every,
}

impl Operator {
    /// How FEEL writes it.
    pub fn symbol(self) -> &'static str {
        match self {
            Operator::Or => "or",
            Operator::And => "and",
            Operator::Equal => "=",
            Operator::NotEqual => "!=",
            Operator::Less => "<",
            Operator::LessOrEqual => "<=",
            Operator::Greater => ">",
            Operator::GreaterOrEqual => ">=",
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
            Operator::Power => "**",
        }
    }

    /// Whether it is `=`, `!=`, `<`, `<=`, `>` or `>=`.
    pub fn is_comparison(self) -> bool {
        use Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
    }
}

impl Syntax {
    /// The name of the value that `in` tests.
    pub const INPUT: &str = "?";
    /// Camunda's other name for that value. A range or a `< 5` that stands alone tests it.
    pub const IMPLICIT_INPUT: &str = "cellInput";
    /// The name of the item that a filter tests.
    pub const ITEM: &str = "item";
    /// The name of what a `for` loop has returned so far.
    pub const PARTIAL: &str = "partial";

    /// Visits the expressions directly inside it, in source order.
    pub fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Syntax)) {
        use Syntax as S;
        match self {
            S::Null | S::Bool(_) | S::Number(_) | S::String(_) | S::Temporal(_) | S::Name(_) => {}
            S::Path(inner, _)
            | S::Negation(inner)
            | S::InstanceOf(inner, _)
            | S::Function(_, inner) => visit(inner),
            S::Filter(list, filter) => [&**list, filter].into_iter().for_each(visit),
            S::List(items) => items.iter().for_each(visit),
            S::Context(entries) => entries.iter().for_each(|(_, value)| visit(value)),
            S::Range(two, _) | S::Binary(_, two) | S::Count(two) => two.iter().for_each(visit),
            S::Between(three) | S::If(three) => three.iter().for_each(visit),
            S::In(value, tests) => [&**value].into_iter().chain(tests).for_each(visit),
            S::Loop(_, lists, body) => {
                lists.iter().map(|(_, list)| list).chain([&**body]).for_each(visit);
            }
            S::Call(function, arguments) => {
                visit(function);
                arguments.iter().for_each(|(_, argument)| visit(argument));
            }
        }
    }

    /// Evaluates this part of an expression on its own.
    pub fn evaluate(
        &self,
        variable: &dyn Fn(&str) -> Option<Value>,
        now_ms: i64,
    ) -> Result<Value, EvaluationError> {
        Evaluator::new("", variable, now_ms).result(self)
    }

    /// The name that it starts at, if it is a plain name or a path from one.
    pub fn root_name(&self) -> Option<&Text> {
        match self {
            Syntax::Name(name) => Some(name),
            Syntax::Path(inner, _) => inner.root_name(),
            _ => None,
        }
    }

    /// That name and the keys after it, if it is a plain name or a path from one.
    pub fn as_path(&self) -> Option<Vec<&Text>> {
        match self {
            Syntax::Name(name) => Some(vec![name]),
            Syntax::Path(inner, key) => Some([inner.as_path()?, vec![key]].concat()),
            _ => None,
        }
    }

    /// The names that it reads and does not bind itself, sorted.
    pub fn free_names(&self) -> BTreeSet<Text> {
        let mut names = BTreeSet::new();
        let without = |syntax: &Syntax, bound: &str| {
            let mut names = syntax.free_names();
            names.remove(bound);
            names
        };
        match self {
            Syntax::Name(name) => drop(names.insert(name.clone())),
            Syntax::Context(entries) => {
                // Going backwards, an entry hides its name from exactly what has been collected.
                for (name, value) in entries.iter().rev() {
                    names.remove(name);
                    names.extend(value.free_names());
                }
            }
            Syntax::Loop(kind, lists, body) => {
                names = without(body, if *kind == LoopKind::For { Syntax::PARTIAL } else { "" });
                names.retain(|name| lists.iter().all(|(bound, _)| bound != name));
                names.extend(lists.iter().flat_map(|(_, list)| list.free_names()));
            }
            Syntax::Filter(list, filter) => {
                names = without(filter, Syntax::ITEM);
                names.extend(list.free_names());
            }
            Syntax::In(value, tests) => {
                names = value.free_names();
                names.extend(tests.iter().flat_map(Syntax::free_names_of_test));
            }
            Syntax::Function(parameters, body) => {
                names = body.free_names();
                parameters.iter().for_each(|parameter| _ = names.remove(parameter));
            }
            Syntax::Call(function, arguments) if matches!(**function, Syntax::Name(_)) => {
                names.extend(arguments.iter().flat_map(|(_, argument)| argument.free_names()));
            }
            _ => self.for_each_child(&mut |child| names.extend(child.free_names())),
        }
        names
    }

    /// The names that it reads as a test, beside the tested value.
    pub fn free_names_of_test(&self) -> BTreeSet<Text> {
        let mut names = self.free_names();
        names.retain(|name| name != Syntax::INPUT && name != Syntax::IMPLICIT_INPUT);
        names
    }

    /// Whether it reads `?`, other than in the tests of an `in` of its own.
    pub fn reads_input(&self) -> bool {
        match self {
            Syntax::Name(name) => name == Syntax::INPUT,
            Syntax::In(value, _) => value.reads_input(),
            _ => {
                let mut found = false;
                self.for_each_child(&mut |child| found = found || child.reads_input());
                found
            }
        }
    }

    /// Whether the name occurs anywhere in it.
    pub fn mentions(&self, name: &str) -> bool {
        self.any(&|part| matches!(part, Syntax::Name(own) if own == name))
    }

    /// Whether it, or a part at any depth, passes the test.
    pub fn any(&self, test: &dyn Fn(&Syntax) -> bool) -> bool {
        let mut found = test(self);
        self.for_each_child(&mut |child| found = found || child.any(test));
        found
    }
}
