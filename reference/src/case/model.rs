//! One file of a case: processes (`.bpmn`), decisions (`.dmn`) or a form (`.form`).

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use twinrun_bpmn::dmn::{self, DecisionGraph};
use twinrun_bpmn::form::Form;
use twinrun_bpmn::xml::{self, Dialect, WriteOptions};
use twinrun_bpmn::{Definitions, Refusal, Text, form, rules};

/// A file's name, bytes and graphs. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Model {
    name: Text,
    xml: Arc<[u8]>,
    definitions: Arc<Definitions>,
    decisions: Option<Arc<DecisionGraph>>,
    form: Option<Arc<Form>>,
    refusal: Option<Arc<Refusal>>,
    has_flawed_xml: Arc<OnceLock<bool>>,
    is_generated: bool,
}

impl Model {
    /// Writes linked graphs as a file without a diagram. They may break a deployment rule.
    pub fn new(name: Text, definitions: Definitions) -> Self {
        let xml = xml::write(&definitions, WriteOptions::default()).into_bytes().into();
        Model::assemble(name, xml, definitions, true)
    }

    /// Writes decisions as a file, whose name must end in `.dmn`.
    pub fn of_decisions(name: Text, decisions: &DecisionGraph) -> Self {
        Model::without_processes(name, dmn::write(decisions).as_bytes())
    }

    /// Reads a `.dmn` or a `.form`.
    fn without_processes(name: Text, bytes: &[u8]) -> Self {
        let (mut decisions, mut linked) = (None, None);
        let outcome = if dmn::is_dmn(&name) {
            dmn::read(bytes).map(|graph| decisions = Some(Arc::new(graph)))
        } else {
            form::read(bytes).map(|form| linked = Some(Arc::new(form)))
        };
        Model {
            name,
            xml: bytes.into(),
            definitions: Arc::default(),
            decisions,
            form: linked,
            refusal: outcome.err().map(Arc::new),
            has_flawed_xml: Arc::new(false.into()),
            is_generated: false,
        }
    }

    /// Reads a file of the kind that its name says, and keeps its bytes. It may break a deployment
    /// rule.
    pub fn read(name: Text, bytes: &[u8]) -> Result<Self, Refusal> {
        if dmn::is_dmn(&name) || form::is_form(&name) {
            return Ok(Model::without_processes(name, bytes));
        }
        let (definitions, refusal) = xml::read_stored(bytes)?;
        let model = Model::assemble(name, bytes.into(), definitions, false);
        Ok(Model { refusal: refusal.map(Arc::new).or(model.refusal), ..model })
    }

    fn assemble(name: Text, xml: Arc<[u8]>, definitions: Definitions, is_generated: bool) -> Self {
        Model {
            name,
            xml,
            refusal: rules::check(&definitions).err().map(Arc::new),
            definitions: Arc::new(definitions),
            decisions: None,
            form: None,
            has_flawed_xml: Arc::default(),
            is_generated,
        }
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
        &self.xml
    }

    /// The bytes to put on disk: a file that was read, unchanged; any other, with a diagram.
    pub fn xml_with_diagram(&self) -> Vec<u8> {
        if !self.is_generated {
            return self.xml.to_vec();
        }
        // A case that was shrunk on another engine may have left the dialect that it was read in.
        let dialect = Some(self.definitions.dialect);
        let dialect = dialect.filter(|&it| xml::obstacle(&self.definitions, it).is_none());
        let options = WriteOptions { diagram: true, dialect: dialect.unwrap_or_default() };
        xml::write(&self.definitions, options).into_bytes()
    }

    /// The text that an engine with this dialect deploys. A file that is in it already stays as it is.
    pub fn text_in(&self, dialect: Dialect) -> Cow<'_, str> {
        let own = if self.is_generated { Dialect::Feel } else { self.definitions.dialect };
        match str::from_utf8(&self.xml) {
            Ok(text) if own == dialect || self.definitions.processes.is_empty() => text.into(),
            _ => xml::write(&self.definitions, WriteOptions { diagram: false, dialect }).into(),
        }
    }

    /// Whether it holds processes, and not decisions or a form.
    pub fn is_bpmn(&self) -> bool {
        !dmn::is_dmn(&self.name) && !form::is_form(&self.name)
    }

    /// Its decisions, if it is a `.dmn` that can be deployed.
    pub fn decisions(&self) -> Option<&Arc<DecisionGraph>> {
        self.decisions.as_ref()
    }

    /// Its form's id, if it is a `.form` that can be deployed.
    pub fn form_id(&self) -> Option<&Text> {
        self.form().map(|form| &form.id)
    }

    /// Its form, if it is a `.form` that can be deployed.
    pub(crate) fn form(&self) -> Option<&Form> {
        self.form.as_deref()
    }

    /// Whether Zeebe refuses its XML for a cause that its graphs do not show, such as the order of
    /// its elements. The writer makes no such XML.
    pub(crate) fn has_flawed_xml(&self) -> bool {
        let is_flawed = || !self.is_generated && rules::check_file(&self.xml).is_err();
        *self.has_flawed_xml.get_or_init(is_flawed)
    }

    /// Its graphs. A file of decisions or a form has no process.
    pub fn definitions(&self) -> &Arc<Definitions> {
        &self.definitions
    }

    /// The deployment rules that it breaks, if any.
    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_deref()
    }
}
