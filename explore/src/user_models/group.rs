//! Which files are deployed together.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use smol_str::format_smolstr;
use twinrun_bpmn::model::NodeKind;
use twinrun_bpmn::{ElementId, Expression, Process, Text};

use super::graph::fixed_text;
use super::{ValueFinder, assumed};
use twinrun_reference::case::Model;

/// A file, with everything that it calls. No process id occurs in it twice.
#[derive(Clone, Debug)]
pub struct Group {
    /// The file itself, then the files that it calls, then one for the assumed processes, if there
    /// are any. Their names differ.
    pub models: Vec<Model>,
    /// For each model but the assumed one, its place among the files that were given.
    pub files: Vec<usize>,
    /// The called processes that no file defines, or none that can be deployed beside the rest.
    pub assumed: Vec<ElementId>,
    /// The file's own processes that another process among the given files calls by name.
    pub called: BTreeSet<ElementId>,
}

type File<'a> = (&'a Path, &'a Model);

fn process_ids(model: &Model) -> impl Iterator<Item = &ElementId> {
    model.definitions().processes.iter().map(|process| process.id())
}

fn calls(process: &Process) -> impl Iterator<Item = &Expression> {
    process.nodes.iter().filter_map(|node| {
        if let NodeKind::Call(call) = &node.kind { Some(&call.process_id) } else { None }
    })
}

impl Group {
    /// One group for each of these deployable files, in their order. Of several files that define
    /// a called process, the nearest to the caller in the folder tree is taken.
    pub fn all(files: &[(&Path, &Model)]) -> Vec<Group> {
        let mut definers = BTreeMap::<_, Vec<_>>::new();
        for (number, (_, model)) in files.iter().enumerate() {
            process_ids(model).for_each(|id| definers.entry(id).or_default().push(number));
        }
        let mut groups: Vec<_> =
            (0..files.len()).map(|own| Group::around(own, files, &definers)).collect();
        for (caller, (_, model)) in files.iter().enumerate() {
            for process in &model.definitions().processes {
                for id in calls(process)
                    .filter_map(fixed_text)
                    .map(ElementId)
                    .filter(|id| id != process.id())
                {
                    let mut members = groups[caller].files.iter().copied();
                    if let Some(callee) =
                        members.find(|&file| process_ids(files[file].1).any(|own| *own == id))
                    {
                        groups[callee].called.insert(id);
                    }
                }
            }
        }
        groups
    }

    fn around(
        own: usize,
        files: &[File<'_>],
        definers: &BTreeMap<&ElementId, Vec<usize>>,
    ) -> Group {
        let mut group = Group {
            models: vec![files[own].1.clone()],
            files: vec![own],
            assumed: Vec::new(),
            called: BTreeSet::new(),
        };
        let mut defined: BTreeSet<_> = process_ids(files[own].1).cloned().collect();
        let mut next = 0;
        while let Some(&caller) = group.files.get(next) {
            next += 1;
            for id in group.called_ids(files[caller].1) {
                if defined.contains(&id) {
                    continue;
                }
                let candidates = definers.get(&id).into_iter().flatten().copied();
                let fitting = candidates
                    .filter(|&file| process_ids(files[file].1).all(|id| !defined.contains(id)));
                match fitting.min_by_key(|&file| distance(files[caller].0, files[file].0)) {
                    Some(file) => {
                        defined.extend(process_ids(files[file].1).cloned());
                        group
                            .models
                            .push(files[file].1.renamed(group.free_name(files[file].1.name())));
                        group.files.push(file);
                    }
                    None if assumed::is_valid_id(id.as_str()) => {
                        defined.insert(id.clone());
                        group.assumed.push(id);
                    }
                    None => {}
                }
            }
        }
        if !group.assumed.is_empty() {
            group.models.push(assumed::model(
                group.free_name("assumed.bpmn"),
                &group.assumed,
                &group.models,
            ));
        }
        group
    }

    fn called_ids(&self, caller: &Model) -> BTreeSet<ElementId> {
        let finder = std::cell::LazyCell::new(|| ValueFinder::new(&self.models));
        let ids = caller
            .definitions()
            .processes
            .iter()
            .flat_map(calls)
            .flat_map(|id| fixed_text(id).map_or_else(|| finder.texts(id), |id| [id].into()));
        ids.map(ElementId).collect()
    }

    fn free_name(&self, wanted: &str) -> Text {
        let is_free =
            |name: &Text| self.models.iter().all(|model| !model.name().eq_ignore_ascii_case(name));
        let numbered = (2..).map(|number| format_smolstr!("{number}-{wanted}"));
        [wanted.into()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }
}

/// More folders in common come first, then the shorter path.
fn distance(from: &Path, to: &Path) -> (Reverse<usize>, usize) {
    let shared = from.components().zip(to.components()).take_while(|(one, other)| one == other);
    (Reverse(shared.count()), to.components().count())
}
