//! Expressions over a small pool of variables, whose names say their types: `x` and `y` are
//! numbers, `ok` is a boolean, `key` a string, `items` a list and `order` an object. `result` and
//! `copy` hold anything, and `fix` is missing until a client sets it to resolve an incident.

use smol_str::format_smolstr;
use twinrun_bpmn::Expression;
use twinrun_bpmn::xml::Dialect;

use super::builder::Builder;
use crate::Feature::*;

/// Conditions that every dialect can say.
const PLAIN_CONDITIONS: [&str; 14] = [
    "=ok",
    "=not(ok)",
    "=x > 0",
    "=x > 1",
    "=x < 2",
    "=x = 1",
    "=y >= 1",
    "=y != 2",
    "=x <= y",
    "=x + y > 2",
    "=key = \"a\"",
    "=ok or x = 0",
    "=x > 0 and y < 2",
    "=true",
];

const RICH_CONDITIONS: [&str; 10] = [
    "=x in [1..2]",
    "=count(items) > 1",
    "=some i in items satisfies i = 2",
    "=every i in items satisfies i != x",
    "=order.total = 1",
    "=is defined(result)",
    "=result = null",
    "=if ok then x > 0 else y = 0",
    "=key in (\"a\", \"c\")",
    "=list contains(items, x)",
];

/// Sets of conditions of which exactly one is true.
const PARTITIONS: [&[&str]; 7] = [
    &["=ok", "=not(ok)"],
    &["=x > 1", "=x <= 1"],
    &["=y = 0", "=y != 0"],
    &["=key = \"a\"", "=key != \"a\""],
    &["=x < 1", "=x = 1", "=x > 1"],
    &["=x < y", "=x = y", "=x > y"],
    &["=ok and y > 0", "=ok and y <= 0", "=not(ok)"],
];

/// Targets, each with a value of its type.
const PLAIN_ASSIGNMENTS: [(&str, &str); 9] = [
    ("x", "=x + 1"),
    ("x", "=y"),
    ("x", "=x"),
    ("x", "=1"),
    ("y", "=x"),
    ("y", "=2"),
    ("ok", "=not(ok)"),
    ("ok", "=x > y"),
    ("key", "=\"b\""),
];

const RICH_ASSIGNMENTS: [(&str, &str); 12] = [
    ("y", "=count(items)"),
    ("x", "=if ok then 0 else 2"),
    ("items", "=[x, y]"),
    ("items", "=for i in 1..2 return i + 1"),
    ("order", "={total: x, tag: key}"),
    ("order.total", "=y"),
    ("order.note.text", "=key"),
    ("result", "=order.total"),
    ("result", "=x / 3"),
    ("result", "=items[1]"),
    ("result", "=key + \"-\" + string(x)"),
    ("result", "=date(\"2025-01-31\") + duration(\"P1D\")"),
];

pub(super) fn feel(source: &str) -> Expression {
    Expression::parse(source).expect("the generator's own expressions parse")
}

impl Builder<'_> {
    /// The expression, which now and then fails until a variable is set or changed.
    pub fn fallible(&mut self, source: &str) -> Expression {
        // Resolving an incident is most likely to go wrong in an activity that counts its children.
        let percent = if self.locals.is_empty() { 7 } else { 22 };
        if !self.choices.uses(Incident, percent) {
            return feel(source);
        }
        let holds = self.choices.one_of(["fix != null", "fix != null", "x != 1"]);
        feel(&format!("=assert({}, {holds})", &source[1..]))
    }

    /// An attribute's expression, which may also give the wrong type until a variable is set.
    pub fn attribute(&mut self, source: &str) -> Expression {
        if !self.choices.uses(Incident, 5) {
            return self.fallible(source);
        }
        let wrong = self.choices.one_of(["null", "true", "[1]", "-1", "101"]);
        feel(&format!("=if fix = null then {wrong} else {}", &source[1..]))
    }

    /// An attribute that is this text, as static text or by way of an expression.
    pub fn text(&mut self, text: &str) -> Expression {
        if self.choices.uses(ComputedAttribute, 10) {
            return self.attribute(&format_smolstr!("=\"{text}\""));
        }
        Expression::text(text)
    }

    /// An attribute that is this number, perhaps with a fraction.
    pub fn number(&mut self, number: usize, may_have_fraction: bool) -> Expression {
        let source = format_smolstr!("={number}");
        if self.choices.uses(ComputedAttribute, 20) {
            let fraction =
                if may_have_fraction { self.choices.one_of(["", "", ".75"]) } else { "" };
            return self.attribute(&format_smolstr!("{source}{fraction}"));
        }
        Expression::text(&source[1..])
    }

    pub fn condition(&mut self) -> Expression {
        let source = if self.choices.uses(RichExpression, 15) {
            self.choices.one_of(RICH_CONDITIONS)
        } else if self.choices.uses(Incident, 1) {
            "=fix"
        } else {
            self.choices.one_of(PLAIN_CONDITIONS)
        };
        feel(source)
    }

    /// Two or three conditions of which exactly one is true.
    pub fn partition(&mut self) -> Vec<Expression> {
        self.choices.one_of(PARTITIONS).iter().map(|source| feel(source)).collect()
    }

    /// A variable or a path, and a value for it.
    pub fn assignment(&mut self) -> (&'static str, Expression) {
        // Each engine has its own names for what a loop sets.
        let knows_locals = self.choices.dialect == Dialect::Feel;
        if knows_locals && !self.locals.is_empty() && self.choices.chance(55) {
            let local =
                self.locals[self.locals.len() - 1 - self.choices.small(self.locals.len() - 1)];
            let target = self.choices.one_of(["result", "copy"]);
            return (target, self.fallible(&format_smolstr!("={local}")));
        }
        let (target, source) = if self.choices.uses(RichExpression, 30) {
            self.choices.one_of(RICH_ASSIGNMENTS)
        } else {
            self.choices.one_of(PLAIN_ASSIGNMENTS)
        };
        (target, self.fallible(source))
    }
}
