//! Small files, written tersely.

use twinrun_bpmn::{Definitions, Refusal, rules, xml};

pub const BPMN: &str = "http://www.omg.org/spec/BPMN/20100524/MODEL";

/// What the events of a test may refer to.
const SHARED: &str = r#"
<message id="m" name="m"><extensionElements><z:subscription correlationKey="=k"/></extensionElements></message>
<message id="keyless" name="keyless"/><signal id="s" name="s"/>
<error id="e" errorCode="e"/><error id="computed" errorCode="=code"/><escalation id="x" escalationCode="x"/>"#;

/// A Camunda 8 file of one process, whose content starts on line 2.
pub fn camunda(content: &str) -> String {
    format!(
        r#"<definitions xmlns="{BPMN}" xmlns:z="http://camunda.org/schema/zeebe/1.0"><process id="p" isExecutable="true">
{}</process>{SHARED}</definitions>"#,
        expand(content)
    )
}

/// A plain file of one process.
pub fn plain(content: &str) -> String {
    let content = expand(content);
    format!(r#"<definitions xmlns="{BPMN}"><process id="p">{content}</process></definitions>"#)
}

/// `[a b]` is a flow from `a` to `b` with the id `a_b`, and `[a b =x]` has a condition too.
/// `{...}` holds extension elements.
fn expand(content: &str) -> String {
    let content = content.replace('{', "<extensionElements>").replace('}', "</extensionElements>");
    let mut parts = content.split('[');
    let mut expanded = parts.next().unwrap().to_owned();
    for part in parts {
        let (flow, rest) = part.split_once(']').unwrap();
        let words: Vec<_> = flow.splitn(3, ' ').collect();
        let (from, to) = (words[0], words[1]);
        expanded +=
            &format!(r#"<sequenceFlow id="{from}_{to}" sourceRef="{from}" targetRef="{to}">"#);
        if let Some(condition) = words.get(2) {
            expanded += &format!("<conditionExpression>{condition}</conditionExpression>");
        }
        expanded += "</sequenceFlow>";
        expanded += rest;
    }
    expanded
}

pub fn deploy(file: impl AsRef<[u8]>) -> Result<Definitions, Refusal> {
    let definitions = xml::read(file.as_ref())?;
    rules::check(&definitions).map(|()| definitions)
}
