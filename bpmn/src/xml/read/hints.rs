//! What a file says about its data beside what an engine executes: forms and properties.

use std::collections::BTreeMap;

use super::extension::extension_of;
use crate::xml::encoding;
use crate::xml::tree::{Element, Namespace, Tree};
use crate::{ElementId, Refusal, Text};

/// How a `formKey` begins that names a form in the same file.
const EMBEDDED_FORM_PREFIX: &str = "camunda-forms:bpmn:";

/// What one process or flow node says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    /// The id of the deployed form that it links to.
    pub form_id: Option<Text>,
    /// The JSON of its form, if the file holds that itself.
    pub embedded_form: Option<Text>,
    /// Its `zeebe:property` elements, which hold example data and inbound connectors.
    pub properties: BTreeMap<Text, Text>,
    /// Whether it is a process that is marked as executable.
    pub is_executable: bool,
}

/// Reads the hints of each element that has any.
pub fn read_hints(bytes: &[u8]) -> Result<BTreeMap<ElementId, Hints>, Refusal> {
    let text = encoding::decode(bytes)?;
    let tree = Tree::parse(&text)?;
    let forms = tree.elements(Namespace::Zeebe).filter(|it| it.name() == "userTaskForm");
    let forms: BTreeMap<_, _> =
        forms.filter_map(|form| Some((form.attribute("id")?, form.text()?))).collect();
    let hints = tree.elements(Namespace::Bpmn).filter_map(|element| {
        let hints = Some(hints_of(element, &forms)).filter(|it| *it != Hints::default())?;
        Some((element.attribute("id")?.into(), hints))
    });
    Ok(hints.collect())
}

fn hints_of(element: Element<'_>, forms: &BTreeMap<&str, &str>) -> Hints {
    let form = extension_of(element, "formDefinition");
    let key = form.and_then(|it| it.attribute("formKey")?.strip_prefix(EMBEDDED_FORM_PREFIX));
    let properties = extension_of(element, "properties").into_iter();
    let properties = properties
        .flat_map(|all| all.children(Namespace::Zeebe))
        .filter_map(|it| Some((it.attribute("name")?.into(), it.attribute("value")?.into())));
    Hints {
        form_id: form.and_then(|it| it.attribute("formId")).map(Into::into),
        embedded_form: key.and_then(|key| forms.get(key)).map(|&json| json.into()),
        properties: properties.collect(),
        is_executable: element.flag("isExecutable", false),
    }
}
