//! What the variables can hold at one point of one path.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use twinrun_bpmn::{Text, Value};

use crate::user_models::graph::Place;
use crate::user_models::known::Known;

/// At most this many variables of a scope are followed, so that a long path costs only its length.
const MAX_VARIABLES: usize = 256;
/// Of a larger value only the type is kept.
const MAX_VALUE_SIZE: usize = 20_000;
/// The most sets of values that one expression is evaluated with.
const MAX_CASES: usize = 64;
/// The most nodes that a value is traced back to.
const MAX_WRITERS: usize = 16;

/// Who may have written a variable that the model itself has not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outside {
    Nobody,
    /// Only someone who goes round a start form, or sends more than the example data.
    Unlikely,
    Starter,
    Worker,
}

/// Why a value that would raise an incident is not certain to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    /// It is null only for some inputs, as a field that is left blank is.
    Blank,
    /// A worker may have replaced it.
    Replaceable,
}

#[derive(Clone, Debug)]
pub(super) struct Held {
    pub known: Known,
    /// The nodes that computed it. A variable that its scope only reserves has none.
    pub writers: BTreeSet<Place>,
    pub doubt: Option<Doubt>,
    /// Whether only another path writes it, which may not have got that far.
    pub may_be_unset: bool,
}

type Frame = BTreeMap<Text, Rc<Held>>;

#[derive(Clone, Debug)]
pub(super) struct Scopes {
    /// The process's variables first, and the innermost scope's last.
    frames: Vec<Rc<Frame>>,
    pub outside: Outside,
}

impl Held {
    pub fn new(known: Known, writer: Place) -> Self {
        Held::with_origin(known, ([writer].into(), None))
    }

    /// A value with the origin that [`Scopes::origin_of`] gives.
    pub fn with_origin(known: Known, (writers, doubt): (BTreeSet<Place>, Option<Doubt>)) -> Self {
        Held { known, writers, doubt, may_be_unset: false }
    }

    /// Whether it only stands in until someone has the real value.
    fn is_placeholder(&self) -> bool {
        self.known.alternatives().into_iter().any(|known| match known {
            Known::Value(Value::String(text)) => text.is_empty(),
            Known::Value(Value::List(items)) => items.is_empty(),
            Known::Value(Value::Object(entries)) => entries.is_empty(),
            Known::Value(value) => {
                matches!(value, Value::Null | Value::Bool(false) | Value::Int(0))
            }
            _ => false,
        })
    }

    fn holding(&self, known: Known, doubt: Option<Doubt>) -> Rc<Held> {
        let doubt = doubt.filter(|_| known != Known::Any);
        Rc::new(Held { known, doubt, writers: self.writers.clone(), ..*self })
    }
}

impl Scopes {
    /// A process instance with no variables.
    pub fn new(outside: Outside) -> Self {
        Scopes { frames: vec![Rc::default()], outside }
    }

    pub fn open_scope(&mut self) {
        self.frames.push(Rc::default());
    }

    pub fn close_scope(&mut self) {
        self.frames.pop();
    }

    pub fn get(&self, name: &str) -> Option<&Held> {
        self.frames.iter().rev().find_map(|frame| frame.get(name)).map(Rc::as_ref)
    }

    /// What a name gives, also if the model has not written it.
    pub fn known(&self, name: &str) -> Known {
        self.get(name).map_or_else(|| self.unwritten(), |held| held.known.clone())
    }

    fn unwritten(&self) -> Known {
        if self.outside == Outside::Nobody { Known::NULL } else { Known::Any }
    }

    /// The variables of the innermost scope.
    pub fn locals(&self) -> impl Iterator<Item = (&Text, &Held)> {
        self.frames.last().into_iter().flat_map(|it| it.iter()).map(|(name, held)| (name, &**held))
    }

    /// The variables of all scopes. Of two with one name, the one that hides the other comes later.
    pub fn visible(&self) -> impl Iterator<Item = (&Text, &Held)> {
        self.frames.iter().flat_map(|frame| frame.iter()).map(|(name, held)| (name, &**held))
    }

    fn put(&mut self, depth: usize, name: &str, mut held: Held) {
        if self.frames[depth].len() >= MAX_VARIABLES && !self.frames[depth].contains_key(name) {
            return self.forget_all();
        }
        if held.known.alternatives().contains(&&Known::Failure) {
            held.known = Known::Any;
        } else if held.known.size() > MAX_VALUE_SIZE {
            held.known = held.known.type_only();
        }
        held.doubt = held.doubt.filter(|_| held.known != Known::Any);
        held.writers = held.writers.into_iter().take(MAX_WRITERS).collect();
        Rc::make_mut(&mut self.frames[depth]).insert(name.into(), Rc::new(held));
    }

    /// Sets a variable of the innermost scope.
    pub fn set_local(&mut self, name: &str, held: Held) {
        self.put(self.frames.len() - 1, name, held);
    }

    /// Sets a variable in the nearest scope that has it, or else in the process.
    pub fn set(&mut self, name: &str, held: Held) {
        let holder = self.frames.iter().rposition(|frame| frame.contains_key(name));
        self.put(holder.unwrap_or(0), name, held);
    }

    /// Notes that another path may have written a variable, in any scope.
    pub fn forget(&mut self, name: &str, writer: Place) {
        let may_be_unset = self.get(name).is_none();
        for depth in 0..self.frames.len() {
            if self.frames[depth].get(name).map_or(depth == 0, |held| held.known != Known::Any) {
                self.put(depth, name, Held { may_be_unset, ..Held::new(Known::Any, writer) });
            }
        }
    }

    pub fn forget_all(&mut self) {
        self.outside = Outside::Worker;
        self.change_each(&|held| {
            (held.known != Known::Any).then(|| held.holding(Known::Any, None))
        });
    }

    /// Notes that someone outside may have written any variable.
    pub fn open_to(&mut self, outside: Outside) {
        self.outside = self.outside.max(outside);
        self.change_each(&|held| match held.is_placeholder() {
            true => Some(held.holding(Known::Any, None)),
            false if held.known == Known::Any || held.doubt == Some(Doubt::Replaceable) => None,
            false => Some(held.holding(held.known.clone(), Some(Doubt::Replaceable))),
        });
    }

    fn change_each(&mut self, change: &dyn Fn(&Held) -> Option<Rc<Held>>) {
        for frame in &mut self.frames {
            let changes =
                frame.iter().filter_map(|(name, held)| Some((name.clone(), change(held)?)));
            for (name, held) in Vec::from_iter(changes) {
                Rc::make_mut(frame).insert(name, held);
            }
        }
    }

    /// The same with nothing known of those among these variables that pass the test.
    pub fn without(&self, names: &[Text], test: fn(&Held) -> bool) -> Scopes {
        let mut scopes = self.clone();
        for name in names {
            if let Some(held) = self.get(name).filter(|held| test(held)) {
                scopes.set(name, Held { known: Known::Any, ..held.clone() });
            }
        }
        scopes
    }

    /// One set of values for each way to choose among the alternatives of these variables.
    pub fn cases(&self, names: &[Text]) -> Vec<Scopes> {
        let mut cases = vec![self.clone()];
        for name in names {
            let Some(held @ Held { known: Known::OneOf(all), .. }) = self.get(name) else {
                continue;
            };
            if cases.len() * all.len() > MAX_CASES {
                continue;
            }
            let chosen = |case: &Scopes, known: &Known| {
                let mut case = case.clone();
                let doubt = held.doubt.max((*known == Known::NULL).then_some(Doubt::Blank));
                case.set(name, Held::with_origin(known.clone(), (held.writers.clone(), doubt)));
                case
            };
            cases = cases
                .iter()
                .flat_map(|case| all.iter().map(move |known| chosen(case, known)))
                .collect();
        }
        cases
    }

    /// The nodes that computed these variables, and the strongest doubt of any.
    pub fn origin_of(&self, names: &[Text]) -> (BTreeSet<Place>, Option<Doubt>) {
        let read = || names.iter().filter_map(|name| self.get(name));
        let writers = read().filter(|held| held.known != Known::Any).flat_map(|held| &held.writers);
        (writers.copied().collect(), read().filter_map(|held| held.doubt).max())
    }

    /// Whether the same is known in both, whichever nodes wrote it.
    pub fn knows_the_same_as(&self, other: &Scopes) -> bool {
        let is_same = |(own, other): (&Rc<Frame>, &Rc<Frame>)| {
            let content = |frame| {
                Frame::iter(frame).map(|(name, it)| (name, &it.known, it.doubt, it.may_be_unset))
            };
            Rc::ptr_eq(own, other) || own.len() == other.len() && content(own).eq(content(other))
        };
        self.outside == other.outside && self.frames.iter().zip(&other.frames).all(is_same)
    }

    /// What holds on either path. With `widens`, only the type is kept of what differs.
    pub fn or(&self, other: &Scopes, widens: bool) -> Scopes {
        let mut merged =
            Scopes { frames: self.frames.clone(), outside: self.outside.max(other.outside) };
        for (depth, (own, theirs)) in self.frames.iter().zip(&other.frames).enumerate() {
            for name in BTreeSet::from_iter(own.keys().chain(theirs.keys())) {
                let both = [(own.get(name), self), (theirs.get(name), other)];
                let [first, second] = both.map(|(held, scopes)| match held {
                    Some(held) => held.known.clone(),
                    None if depth == 0 => scopes.unwritten(),
                    None => Known::Any,
                });
                let known = Known::one_of([first.clone(), second]);
                let known = if widens && known != first { known.type_only() } else { known };
                let helds = || both.iter().filter_map(|(held, _)| *held);
                let writers = helds().flat_map(|held| &held.writers).copied().collect();
                let doubt = helds().filter_map(|held| held.doubt).max();
                let may_be_unset = helds().any(|held| held.may_be_unset);
                merged.put(depth, name, Held { known, writers, doubt, may_be_unset });
            }
        }
        merged
    }
}
