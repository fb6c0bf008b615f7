//! Which files are deployed together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use smol_str::format_smolstr;
use twinrun_bpmn::form::{self, Form};
use twinrun_bpmn::model::Platform;
use twinrun_bpmn::xml::{Hints, read_hints};
use twinrun_bpmn::{ElementId, Text};
use twinrun_reference::case::Model;

use super::graph::fixed_text;
use super::library::{Library, LookAlike, Resource, definitions_of, references_of};
use super::{ValueFinder, assumed, uses};
use crate::Declarations;

/// A file, with everything that it calls. No id of a process or a decision occurs in it twice.
#[derive(Clone, Debug, Default)]
pub struct Group {
    /// The file itself, then the models, decisions and forms that it needs, then stand-ins for
    /// what is assumed. Their names differ.
    pub models: Vec<Model>,
    /// For each model but the stand-ins, its place among the files that were given.
    pub files: Vec<usize>,
    /// The other files that bear on its result: its callers, and those that a wrong id resembles.
    pub related: BTreeSet<usize>,
    /// What it needs and no file defines, or none that can be deployed beside the rest.
    pub assumed: Vec<(Resource, Text)>,
    /// The file's own processes that another process among the given files calls by name.
    pub called: BTreeSet<ElementId>,
    /// What the team has said of its processes.
    pub declarations: Arc<Declarations>,
    /// What each assumed id may have been meant to name.
    pub(crate) look_alikes: BTreeMap<Text, LookAlike>,
    /// The variables that the files of its callers read.
    pub(crate) read_by_callers: BTreeSet<Text>,
    /// The hints of each model, by element.
    hints: Vec<BTreeMap<ElementId, Hints>>,
}

impl Group {
    /// One group for each of these deployable files that has a process, in their order. Of several
    /// files that define what it needs, the nearest in the folder tree is taken.
    pub fn all(files: &[(&Path, &Model)]) -> Vec<Group> {
        let library = Library::new(files);
        let has_process = |&file: &usize| !files[file].1.definitions().processes.is_empty();
        let owners = (0..files.len()).filter(has_process);
        let mut groups: BTreeMap<_, _> =
            owners.map(|own| (own, Group::around(own, &library))).collect();
        let calls: Vec<_> = groups.values().flat_map(|group| group.calls(files)).collect();
        for (caller, callee, id) in calls {
            let group = groups.get_mut(&callee).expect("a called file has a process");
            group.called.insert(id);
            if caller != callee && group.related.insert(caller) {
                group.read_by_callers.extend(uses::names_read(files[caller].1));
            }
        }
        groups.into_values().collect()
    }

    /// Each call by name from its own file to another process: the two files, and the called id.
    fn calls(&self, files: &[(&Path, &Model)]) -> Vec<(usize, usize, ElementId)> {
        let mut calls = Vec::new();
        for (process, resource, id) in references_of(&self.models[0]) {
            let Some(id) = fixed_text(id).filter(|id| *id != process.id().0) else { continue };
            let wanted = (resource, id.clone());
            let defines = |&&file: &&usize| definitions_of(files[file].1).contains(&wanted);
            if let (Resource::Process, Some(&callee)) = (resource, self.files.iter().find(defines))
            {
                calls.push((self.files[0], callee, ElementId(id)));
            }
        }
        calls
    }

    fn around(own: usize, library: &Library<'_>) -> Group {
        let mut group = Group::default();
        let mut defined = group.add(own, library.model(own));
        let mut next = 0;
        while let Some(&user) = group.files.get(next) {
            for needed in group.needs_of(next) {
                if defined.contains(&needed) {
                    continue;
                }
                match library.nearest(user, &needed, &defined) {
                    Some(file) => defined.extend(group.add(file, library.model(file))),
                    None if assumed::can_stand_in_for(&needed) => {
                        if let Some(look_alike) = library.look_alike(user, &needed) {
                            group.related.insert(look_alike.file);
                            group.look_alikes.insert(needed.1.clone(), look_alike);
                        }
                        defined.insert(needed.clone());
                        group.assumed.push(needed);
                    }
                    None => {}
                }
            }
            next += 1;
        }
        group.models = group.models_assuming(&group.assumed);
        group
    }

    /// Adds a file, and gives what that defines.
    fn add(&mut self, file: usize, model: &Model) -> BTreeSet<(Resource, Text)> {
        self.models.push(model.renamed(free_name(&self.models, model.name())));
        self.files.push(file);
        let definitions = model.definitions();
        let may_have_hints = !definitions.processes.is_empty()
            && (definitions.platform == Platform::Camunda8
                || !definitions.message_flows.is_empty());
        let hints = may_have_hints.then(|| read_hints(model.xml()).expect("it was read before"));
        self.hints.push(hints.unwrap_or_default());
        definitions_of(model)
    }

    /// The processes, decisions and forms that one of its models names.
    fn needs_of(&self, model: usize) -> BTreeSet<(Resource, Text)> {
        let finder = std::cell::LazyCell::new(|| ValueFinder::new(self));
        let mut needs = BTreeSet::new();
        for (_, resource, id) in references_of(&self.models[model]) {
            let ids = fixed_text(id).map_or_else(|| finder.texts(id), |id| [id].into());
            needs.extend(ids.into_iter().map(|id| (resource, id)));
        }
        let forms = self.hints[model].values().filter_map(|hints| hints.form_id.clone());
        needs.extend(forms.map(|id| (Resource::Form, id)));
        needs
    }

    /// Its files, with stand-ins for just these.
    pub(crate) fn models_assuming(&self, assumed: &[(Resource, Text)]) -> Vec<Model> {
        let mut models = self.models[..self.files.len()].to_vec();
        for stand_in in assumed::models(assumed, &models) {
            models.push(stand_in.renamed(free_name(&models, stand_in.name())));
        }
        models
    }

    /// The ids of the assumed processes and decisions.
    pub fn assumed_calls(&self) -> Vec<ElementId> {
        let calls = self.assumed.iter().filter(|(resource, _)| *resource != Resource::Form);
        calls.map(|(_, id)| ElementId(id.clone())).collect()
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.models[0].definitions().platform == Platform::Plain
    }

    pub(crate) fn hints(&self, model: usize, element: &ElementId) -> Option<&Hints> {
        self.hints.get(model)?.get(element)
    }

    /// An element's form, if the files hold it.
    pub(crate) fn form(&self, hints: &Hints) -> Option<Form> {
        if let Some(json) = &hints.embedded_form {
            return form::read(json.as_bytes()).ok();
        }
        let id = hints.form_id.as_ref()?;
        form::read(self.models.iter().find(|model| model.form_id() == Some(id))?.xml()).ok()
    }
}

fn free_name(models: &[Model], wanted: &str) -> Text {
    let is_free = |name: &Text| models.iter().all(|model| !model.name().eq_ignore_ascii_case(name));
    let numbered = (2..).map(|number| format_smolstr!("{number}-{wanted}"));
    [wanted.into()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
}
