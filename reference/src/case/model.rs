//! One file of a case: processes (`.bpmn`), decisions (`.dmn`) or a form (`.form`).

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use twinrun_bpmn::dmn::{self, DecisionGraph};
use twinrun_bpmn::form::Form;
use twinrun_bpmn::xml::{self, Dialect, WriteOptions};
use twinrun_bpmn::{Definitions, Refusal, Text, form, rules};

/// A file's name, bytes and graphs. Cheap to clone.
///
/// A file that is made from graphs is written and checked only when someone asks, since many a
/// generated case is never run.
#[derive(Clone, Debug)]
pub struct Model {
    name: Text,
    content: Arc<Content>,
    is_vouched: bool,
}

#[derive(Debug, Default)]
struct Content {
    xml: OnceLock<Arc<[u8]>>,
    definitions: Arc<Definitions>,
    /// Whether `definitions` came first, and `xml` is written from them.
    is_generated: bool,
    /// The decisions that `xml` is written from.
    unchecked_decisions: Option<DecisionGraph>,
    checked: OnceLock<Result<Deployable, Refusal>>,
    has_flawed_xml: OnceLock<bool>,
}

/// What a file that breaks no rule holds.
#[derive(Debug)]
enum Deployable {
    Processes,
    Decisions(Arc<DecisionGraph>),
    Form(Form),
}

fn read_decisions(bytes: &[u8]) -> Result<Deployable, Refusal> {
    dmn::read(bytes).map(|graph| Deployable::Decisions(Arc::new(graph)))
}

impl Model {
    /// Writes linked graphs as a file without a diagram. They may break a deployment rule.
    pub fn new(name: Text, definitions: Definitions) -> Self {
        let definitions = Arc::new(definitions);
        Model::of(name, Content { definitions, is_generated: true, ..Content::default() })
    }

    /// Writes decisions as a file, whose name must end in `.dmn`.
    pub fn of_decisions(name: Text, decisions: &DecisionGraph) -> Self {
        let unchecked_decisions = Some(decisions.clone());
        Model::of(name, Content { unchecked_decisions, ..Content::default() })
    }

    /// Reads a file of the kind that its name says, and keeps its bytes. It may break a deployment
    /// rule.
    pub fn read(name: Text, bytes: &[u8]) -> Result<Self, Refusal> {
        let mut content = Content { xml: Arc::<[u8]>::from(bytes).into(), ..Content::default() };
        if dmn::is_dmn(&name) {
            content.checked = read_decisions(bytes).into();
        } else if form::is_form(&name) {
            content.checked = form::read(bytes).map(Deployable::Form).into();
        } else {
            let (definitions, refusal) = xml::read_stored(bytes)?;
            content.definitions = Arc::new(definitions);
            content.checked = refusal.map_or_else(OnceLock::new, |refusal| Err(refusal).into());
        }
        Ok(Model::of(name, content))
    }

    fn of(name: Text, content: Content) -> Self {
        Model { name, content: Arc::new(content), is_vouched: false }
    }

    fn checked(&self) -> Result<&Deployable, &Refusal> {
        let check = || match self.unchecked_decisions() {
            Some(_) => read_decisions(self.xml()),
            None => rules::check(self.definitions()).map(|()| Deployable::Processes),
        };
        self.content.checked.get_or_init(check).as_ref()
    }

    /// The same file, with its maker's word that it breaks no deployment rule. Only a world that is
    /// [told to](crate::World::trust_vouched_files) takes that word.
    pub fn vouched(self) -> Self {
        Model { is_vouched: true, ..self }
    }

    pub(crate) fn is_vouched(&self) -> bool {
        self.is_vouched
    }

    /// The same file under another name.
    pub fn renamed(&self, name: Text) -> Self {
        Model { name, ..self.clone() }
    }

    /// The file's name, with its extension.
    pub fn name(&self) -> &Text {
        &self.name
    }

    /// The bytes that an engine deploys.
    pub fn xml(&self) -> &Arc<[u8]> {
        self.content.xml.get_or_init(|| match self.unchecked_decisions() {
            Some(decisions) => dmn::write(decisions).as_bytes().into(),
            None => xml::write(self.definitions(), WriteOptions::default()).as_bytes().into(),
        })
    }

    /// Whether the other has the same name and bytes.
    pub(crate) fn is_same_file(&self, other: &Model) -> bool {
        self.name == other.name
            && (Arc::ptr_eq(&self.content, &other.content) || self.xml() == other.xml())
    }

    /// The bytes to put on disk: a file that was read, unchanged; any other, with a diagram.
    pub fn xml_with_diagram(&self) -> Vec<u8> {
        if !self.content.is_generated {
            return self.xml().to_vec();
        }
        // A case that was shrunk on another engine may have left the dialect that it was read in.
        let dialect = Some(self.definitions().dialect);
        let dialect = dialect.filter(|&it| xml::obstacle(self.definitions(), it).is_none());
        let options = WriteOptions { diagram: true, dialect: dialect.unwrap_or_default() };
        xml::write(self.definitions(), options).into_bytes()
    }

    /// The text that an engine with this dialect deploys. A file that is in it already stays as it is.
    pub fn text_in(&self, dialect: Dialect) -> Cow<'_, str> {
        let own =
            if self.content.is_generated { Dialect::Feel } else { self.definitions().dialect };
        match str::from_utf8(self.xml()) {
            Ok(text) if own == dialect || self.definitions().processes.is_empty() => text.into(),
            _ => xml::write(self.definitions(), WriteOptions { diagram: false, dialect }).into(),
        }
    }

    /// Whether it holds processes, and not decisions or a form.
    pub fn is_bpmn(&self) -> bool {
        !dmn::is_dmn(&self.name) && !form::is_form(&self.name)
    }

    /// Its decisions, if it is a `.dmn` that can be deployed.
    pub fn decisions(&self) -> Option<&Arc<DecisionGraph>> {
        let has_no_process = self.definitions().processes.is_empty();
        match has_no_process.then(|| self.checked()) {
            Some(Ok(Deployable::Decisions(graph))) => Some(graph),
            _ => None,
        }
    }

    /// The decisions that it was made from, which may break a rule.
    pub(crate) fn unchecked_decisions(&self) -> Option<&DecisionGraph> {
        self.content.unchecked_decisions.as_ref()
    }

    /// Its form's id, if it is a `.form` that can be deployed.
    pub fn form_id(&self) -> Option<&Text> {
        self.form().map(|form| &form.id)
    }

    /// Its form, if it is a `.form` that can be deployed.
    pub(crate) fn form(&self) -> Option<&Form> {
        // A form is checked as it is read.
        match self.content.checked.get() {
            Some(Ok(Deployable::Form(form))) => Some(form),
            _ => None,
        }
    }

    /// Whether Zeebe refuses its XML for a cause that its graphs do not show, such as the order of
    /// its elements. The writer makes no such XML.
    pub(crate) fn has_flawed_xml(&self) -> bool {
        let is_read = !self.content.is_generated && self.is_bpmn();
        let is_flawed = || is_read && rules::check_file(self.xml()).is_err();
        *self.content.has_flawed_xml.get_or_init(is_flawed)
    }

    /// Its graphs. A file of decisions or a form has no process.
    pub fn definitions(&self) -> &Arc<Definitions> {
        &self.content.definitions
    }

    /// The deployment rules that it breaks, if any.
    pub fn refusal(&self) -> Option<&Refusal> {
        self.checked().err()
    }
}
