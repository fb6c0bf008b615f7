//! The forms in which engines read a model.

use crate::model::{Node, NodeKind, Task};

/// The form in which an engine reads a model.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    serde::Serialize,
    serde::Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Dialect {
    /// Camunda 8's, with FEEL after `=`.
    #[default]
    Feel,
    /// Standard BPMN with expressions in Python, beside Camunda 8's extensions.
    Python,
    /// The same in JavaScript.
    JavaScript,
    /// That of Camunda 7 and its forks, such as Operaton and CIB seven.
    #[serde(rename = "camunda-7")]
    #[strum(serialize = "camunda-7")]
    Camunda7,
    /// Flowable's.
    Flowable,
}

/// What an engine with expressions in JUEL adds to standard BPMN. Such engines give most
/// attributes the same names, each under its own prefix.
pub(super) struct Vendor {
    pub prefix: &'static str,
    pub namespace: &'static str,
    /// The platform and release by which its modeler knows a file.
    pub platform: Option<(&'static str, &'static str)>,
    /// The attributes that every process needs.
    pub of_process: &'static [(&'static str, &'static str)],
    /// The `type` of a task that waits for a worker, and the elements that can have it.
    pub worker_type: &'static str,
    pub worker_elements: &'static [&'static str],
    /// The elements that pass a variable into and out of a called process.
    pub pass_in: &'static str,
    pub pass_out: &'static str,
    /// The attribute that passes every variable in. Without one, `pass_in` says `variables="all"`.
    pub pass_all_in: Option<&'static str>,
    /// The attribute and value that bind a call to its own deployment.
    pub same_deployment: (&'static str, &'static str),
    pub has_version_tags: bool,
    pub has_mappings: bool,
}

const CAMUNDA_7: Vendor = Vendor {
    prefix: "camunda",
    namespace: "http://camunda.org/schema/1.0/bpmn",
    platform: Some(("Camunda Platform", "7.24.0")),
    of_process: &[("historyTimeToLive", "180")],
    worker_type: "external",
    worker_elements: &["serviceTask", "sendTask", "businessRuleTask", "messageEventDefinition"],
    pass_in: "camunda:in",
    pass_out: "camunda:out",
    pass_all_in: None,
    same_deployment: ("calledElementBinding", "deployment"),
    has_version_tags: true,
    has_mappings: true,
};

const FLOWABLE: Vendor = Vendor {
    prefix: "flowable",
    namespace: "http://flowable.org/bpmn",
    platform: None,
    of_process: &[],
    worker_type: "external-worker",
    worker_elements: &["serviceTask"],
    pass_in: "flowable:in",
    pass_out: "flowable:out",
    pass_all_in: Some("inheritVariables"),
    same_deployment: ("sameDeployment", "true"),
    has_version_tags: false,
    has_mappings: false,
};

/// The attribute by which a file that we wrote names its dialect. Without it, a file of these
/// engines is read as plain BPMN, since it may hold much that we cannot follow.
pub(super) const DIALECT_ATTRIBUTE: &str = "twinrun:dialect";

/// The correlation key of a message that is matched by its name alone.
pub const NO_KEY: &str = "=\"\"";

impl Dialect {
    pub(super) fn vendor(self) -> Option<&'static Vendor> {
        match self {
            Dialect::Feel | Dialect::Python | Dialect::JavaScript => None,
            Dialect::Camunda7 => Some(&CAMUNDA_7),
            Dialect::Flowable => Some(&FLOWABLE),
        }
    }

    /// Whether its files hold nothing of Camunda 8. They have no correlation keys, and they are
    /// read back from what the engine itself reads.
    pub fn stands_alone(self) -> bool {
        self.vendor().is_some()
    }

    /// Whether this node can have input mappings.
    pub fn has_inputs_at(self, node: &Node) -> bool {
        let applies = node.is_activity()
            && !matches!(node.kind, NodeKind::Task(Task::Undefined | Task::Manual));
        self.vendor().is_none_or(|vendor| vendor.has_mappings && applies)
    }

    /// Whether this node can have output mappings. Camunda 7 refuses them in a loop. At other
    /// elements it writes the result around the mappings, where Camunda 8 gives it only to them.
    pub fn has_outputs_at(self, node: &Node) -> bool {
        let applies = node.multi_instance.is_none()
            && matches!(
                node.kind,
                NodeKind::Task(Task::Job(..) | Task::User(_)) | NodeKind::SubProcess
            );
        self.vendor().is_none_or(|vendor| vendor.has_mappings && applies)
    }

    /// The `language` of an expression, where that must be said.
    pub(super) fn language(self) -> Option<&'static str> {
        matches!(self, Dialect::Python | Dialect::JavaScript).then(|| self.into())
    }
}

impl Vendor {
    /// The name of one of its attributes, with the prefix.
    pub fn name(&self, attribute: &str) -> String {
        format!("{}:{attribute}", self.prefix)
    }
}
