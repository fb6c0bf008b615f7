//! Where variables and their entries are read, and whether they were set by then.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::feel::{Operator, Syntax};
use twinrun_bpmn::{Expression, Text};

use super::propagation::Site;
use super::scopes::{Doubt, Held, Outside, Scopes};
use crate::user_models::engine_names::is_set_by_the_engine;
use crate::user_models::graph::Place;
use crate::user_models::known::Known;
use crate::user_models::near_miss::likeness;
use crate::user_models::requirement::Requirement;
use crate::user_models::supply::Extent;

/// The name under which a cluster's own variables are read.
const CLUSTER_NAME: &str = "camunda";

/// What all the visits of one site have found of one variable, or of one entry.
#[derive(Default)]
pub(super) struct Reading {
    /// Whether the model had written it on some path.
    pub is_set: bool,
    /// Who may have written it on the paths where the model had not.
    pub unset: BTreeSet<Outside>,
    /// The similar names that were set then.
    pub alike: BTreeSet<Text>,
    /// Whether it must be set, and its writer is on another path.
    pub races_its_writer: bool,
    /// The nodes that made the object, for an entry, or the writers that it races.
    pub writers: BTreeSet<Place>,
    /// Whether the engine itself uses the value, and does not only pass it on.
    pub is_used: bool,
    /// Whether null would raise an incident.
    pub must_be_set: bool,
    /// For an output mapping, how much is known of the result that it is meant to read.
    pub result_extent: Option<Extent>,
}

#[derive(Default)]
pub(super) struct Readings {
    /// By a variable's name or an entry's dotted path.
    pub by_path: BTreeMap<Text, BTreeMap<Site, Reading>>,
    /// Each name and path that is read other than in a result, and where.
    pub mentions: BTreeMap<Text, BTreeSet<Place>>,
    /// The paths that some expression tests for null, and so expects to be unset at times.
    pub optional: BTreeSet<Text>,
    /// Set while the output mappings of a node with a payload are examined.
    pub result_extent: Option<Extent>,
}

fn dotted(path: &[&Text]) -> Text {
    Vec::from_iter(path.iter().map(|key| key.as_str())).join(".").into()
}

/// What an expression tests for null, if it is such a test.
fn tested_for_null(syntax: &Syntax) -> Option<&Syntax> {
    match syntax {
        Syntax::Call(function, arguments) => {
            let tests = ["is defined", "get or else"].contains(&function.root_name()?.as_str());
            arguments.first().filter(|_| tests).map(|(_, argument)| argument)
        }
        Syntax::Binary(Operator::Equal | Operator::NotEqual, sides)
            if sides.contains(&Syntax::Null) =>
        {
            sides.iter().find(|side| **side != Syntax::Null)
        }
        Syntax::InstanceOf(value, _) => Some(value),
        _ => None,
    }
}

/// The variables and entries that an expression reads for certain.
#[derive(Default)]
struct Paths<'a> {
    read: Vec<Vec<&'a Text>>,
    optional: Vec<Text>,
    /// The names that it binds. A loop's name has the path of its list, whose entries it reads.
    bound: Vec<(&'a Text, Option<Vec<&'a Text>>)>,
}

impl<'a> Paths<'a> {
    fn collect(&mut self, syntax: &'a Syntax) {
        let tested =
            tested_for_null(syntax).and_then(Syntax::as_path).and_then(|it| self.unbound(it));
        self.optional.extend(tested.map(|path| dotted(&path)));
        let outer_count = self.bound.len();
        match syntax {
            _ if let Some(path) = syntax.as_path() => self.read.extend(self.unbound(path)),
            // A name in a filter may be an entry of the item.
            Syntax::Filter(list, _) => self.collect(list),
            Syntax::Context(entries) => {
                for (key, value) in entries {
                    self.collect(value);
                    self.bound.push((key, None));
                }
            }
            Syntax::Loop(_, lists, body) => {
                for (name, list) in lists {
                    self.collect(list);
                    self.bound.push((name, list.as_path().and_then(|path| self.unbound(path))));
                }
                self.collect(body);
            }
            Syntax::Function(parameters, body) => {
                self.bound.extend(parameters.iter().map(|name| (name, None)));
                self.collect(body);
            }
            Syntax::Call(_, arguments) => arguments.iter().for_each(|(_, it)| self.collect(it)),
            _ => syntax.for_each_child(&mut |child| self.collect(child)),
        }
        self.bound.truncate(outer_count);
    }

    /// The same path from a variable, if it starts at one or at an item of one.
    fn unbound(&self, path: Vec<&'a Text>) -> Option<Vec<&'a Text>> {
        match self.bound.iter().rfind(|(name, _)| *name == path[0]) {
            Some((_, list)) => Some([list.as_deref()?, &path[1..]].concat()),
            None => Some(path),
        }
    }
}

impl Readings {
    pub fn note(
        &mut self,
        site: Site,
        expression: &Expression,
        requirement: Option<&Requirement>,
        scopes: &Scopes,
    ) {
        self.note_some(site, expression, requirement, scopes, expression.variable_names());
    }

    /// Notes what an expression reads of these variables.
    pub fn note_some(
        &mut self,
        site: Site,
        expression: &Expression,
        requirement: Option<&Requirement>,
        scopes: &Scopes,
        names: &[Text],
    ) {
        let mut paths = Paths::default();
        expression.syntax().into_iter().for_each(|syntax| paths.collect(syntax));
        self.optional.extend(paths.optional);
        let is_variable = |name: &Text| {
            names.contains(name) && name != CLUSTER_NAME && !is_set_by_the_engine(name)
        };
        for path in paths.read.iter().filter(|path| is_variable(path[0])) {
            for length in (1..=path.len()).filter(|_| self.result_extent.is_none()) {
                self.mentions.entry(dotted(&path[..length])).or_default().insert(site.0);
            }
            let (name, held) = (path[0], scopes.get(path[0]));
            let must_be_set = || {
                requirement.is_some_and(|requirement| {
                    let mut without = scopes.clone();
                    without.set(name, Held::new(Known::NULL, site.0));
                    !requirement.may_be_met_by(&without.evaluate(expression))
                })
            };
            let reading = self.at(name.clone(), site);
            reading.is_used |= requirement.is_some();
            match held {
                Some(held) if held.known != Known::NULL || !held.writers.is_empty() => {
                    reading.is_set = true;
                    if held.may_be_unset && must_be_set() {
                        reading.races_its_writer = true;
                        reading.writers.extend(&held.writers);
                    }
                    self.note_entries(site, path, held);
                }
                _ => {
                    reading.unset.insert(if held.is_some() {
                        Outside::Nobody
                    } else {
                        scopes.outside
                    });
                    let names = scopes.visible().map(|(other, _)| other);
                    reading
                        .alike
                        .extend(names.filter(|other| likeness(name, other).is_some()).cloned());
                    reading.must_be_set |= must_be_set();
                }
            }
        }
    }

    fn at(&mut self, path: Text, site: Site) -> &mut Reading {
        let reading = self.by_path.entry(path).or_default().entry(site).or_default();
        reading.result_extent = self.result_extent;
        reading
    }

    /// Goes down a path for as long as the keys of its objects are known.
    fn note_entries(&mut self, site: Site, path: &[&Text], held: &Held) {
        let mut known = held.known.clone();
        for (depth, &key) in path.iter().enumerate().skip(1) {
            // A path into a list reads the entry of each item.
            let holders = Known::one_of(known.alternatives().into_iter().map(|it| {
                if matches!(it.type_only(), Known::List(_)) { it.item() } else { it.clone() }
            }));
            let alternatives = holders.alternatives().into_iter().filter(|it| **it != Known::NULL);
            let objects: Option<Vec<_>> = alternatives.map(Known::entries).collect();
            let keys: BTreeSet<_> = objects.iter().flatten().flat_map(BTreeMap::keys).collect();
            let reading = self.at(dotted(&path[..=depth]), site);
            if !keys.is_empty() && !keys.contains(key) {
                let is_replaceable = held.doubt == Some(Doubt::Replaceable);
                reading.unset.insert(if is_replaceable {
                    Outside::Worker
                } else {
                    Outside::Nobody
                });
                reading
                    .alike
                    .extend(keys.into_iter().filter(|it| likeness(key, it).is_some()).cloned());
                reading.writers.extend(&held.writers);
                return;
            }
            reading.is_set = true;
            known = known.entry(key);
        }
    }

    /// Whether some expression tests this path for null, or one that leads through it.
    pub fn is_optional(&self, path: &str) -> bool {
        let is_within = |tested: &Text| {
            tested.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.optional.iter().any(is_within)
    }
}
