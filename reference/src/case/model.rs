//! One `.bpmn` file of a case.

use std::borrow::Cow;
use std::sync::Arc;

use twinrun_bpmn::xml::{self, Dialect, WriteOptions};
use twinrun_bpmn::{Definitions, Refusal, Text, rules};

/// A file's name, bytes and graphs. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Model {
    name: Text,
    xml: Arc<[u8]>,
    definitions: Arc<Definitions>,
    refusal: Option<Arc<Refusal>>,
    is_generated: bool,
}

impl Model {
    /// Writes linked graphs as a file without a diagram. They may break a deployment rule.
    pub fn new(name: Text, definitions: Definitions) -> Self {
        let xml = xml::write(&definitions, WriteOptions::default()).into_bytes().into();
        Model::assemble(name, xml, definitions, true)
    }

    /// Reads a file, and keeps its bytes. It may break a deployment rule.
    pub fn read(name: Text, bytes: &[u8]) -> Result<Self, Refusal> {
        let (definitions, refusal) = xml::read_stored(bytes)?;
        let model = Model::assemble(name, bytes.into(), definitions, false);
        Ok(Model { refusal: refusal.map(Arc::new).or(model.refusal), ..model })
    }

    fn assemble(name: Text, xml: Arc<[u8]>, definitions: Definitions, is_generated: bool) -> Self {
        let refusal = rules::check(&definitions).err().map(Arc::new);
        Model { name, xml, definitions: Arc::new(definitions), refusal, is_generated }
    }

    /// The same file under another name.
    pub fn renamed(&self, name: Text) -> Self {
        Model { name, ..self.clone() }
    }

    /// The file's name, with its `.bpmn`.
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

    /// Its graphs.
    pub fn definitions(&self) -> &Arc<Definitions> {
        &self.definitions
    }

    /// The deployment rules that it breaks, if any.
    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_deref()
    }
}
