//! Zeebe's rules for its extension elements. They hold even where an extension has no effect.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::Findings;
use crate::Expression;
use crate::feel::Syntax;
use crate::rules;
use crate::xml::tree::{Element, Namespace};

/// What an attribute must hold, if it is there.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// Any text.
    Text,
    /// Static text, or FEEL after `=`.
    Any,
    /// FEEL after `=`.
    Feel,
}

/// An element, its attribute, whether that is required, and its form.
const ATTRIBUTES: &[(&str, &str, bool, Form)] = &[
    ("taskDefinition", "type", true, Form::Any),
    ("taskDefinition", "retries", false, Form::Any),
    ("script", "expression", true, Form::Feel),
    ("script", "resultVariable", true, Form::Text),
    ("calledDecision", "decisionId", true, Form::Any),
    ("calledDecision", "resultVariable", true, Form::Text),
    ("calledDecision", "versionTag", false, Form::Any),
    ("calledElement", "processId", true, Form::Any),
    ("calledElement", "businessId", false, Form::Any),
    ("subscription", "correlationKey", true, Form::Feel),
    ("publishMessage", "correlationKey", true, Form::Text),
    ("loopCharacteristics", "inputCollection", true, Form::Feel),
    ("adHoc", "activeElementsCollection", false, Form::Feel),
    ("assignmentDefinition", "assignee", false, Form::Any),
    ("assignmentDefinition", "candidateUsers", false, Form::Any),
    ("assignmentDefinition", "candidateGroups", false, Form::Any),
    ("taskSchedule", "dueDate", false, Form::Any),
    ("taskSchedule", "followUpDate", false, Form::Any),
    ("priorityDefinition", "priority", false, Form::Any),
    ("linkedResource", "resourceId", true, Form::Text),
    ("linkedResource", "resourceType", true, Form::Text),
    ("agentDefinition", "agentType", true, Form::Text),
    ("userTaskForm", "id", true, Form::Text),
];

/// The extensions that an element may have several of. For a message, that depends on its use.
const REPEATABLE: [&str; 3] = ["userTaskForm", "modelerTemplateIcon", "subscription"];
const BINDINGS: [&str; 3] = ["latest", "deployment", "versionTag"];
const RESERVED_HEADERS: &str = "io.camunda.zeebe:";
const SECRETS: &str = "camunda.secrets.";

pub(super) fn check(findings: &mut Findings<'_>, owner: Element<'_>) {
    let Some(all) = owner.child(Namespace::Bpmn, "extensionElements") else { return };
    let mut seen = BTreeSet::new();
    for extension in all.children(Namespace::Zeebe) {
        let name = extension.name();
        let is_repeatable =
            REPEATABLE.contains(&name) || (owner.name(), name) == ("process", "properties");
        if !seen.insert(name) && !is_repeatable {
            findings.add(extension, format!("it has more than one zeebe:{name}"));
        }
        for element in std::iter::once(extension).chain(extension.children(Namespace::Zeebe)) {
            for &(_, key, is_required, form) in
                ATTRIBUTES.iter().filter(|it| it.0 == element.name())
            {
                if is_required && element.attribute(key).is_none() {
                    findings.add(element, format!("its <{}> has no {key}", element.name()));
                }
                check_expression(findings, element, key, element.attribute(key), form);
            }
            if let Some(cause) = binding_fault(element).or_else(|| fault(owner, all, element)) {
                findings.add(element, cause);
            }
        }
    }
}

pub(super) fn check_expression(
    findings: &mut Findings<'_>,
    place: Element<'_>,
    name: &str,
    text: Option<&str>,
    form: Form,
) {
    let Some(text) = text.filter(|_| form != Form::Text) else { return };
    let parsed = Expression::parse(text);
    if let Some(error) = parsed.as_ref().map_or_else(Some, Expression::camunda_error) {
        findings.add(place, format!("its {name} is not valid FEEL: {error}"));
    } else if form == Form::Feel && parsed.is_ok_and(|it| it.syntax().is_none()) {
        findings.add(place, rules::not_feel(name, text));
    }
}

fn filled<'a>(element: Element<'a>, name: &str) -> Option<&'a str> {
    element.attribute(name).filter(|value| !value.trim().is_empty())
}

fn binding_fault(element: Element<'_>) -> Option<String> {
    let binding = element.attribute("bindingType").unwrap_or("latest");
    let takes_tag = matches!(element.name(), "calledElement" | "calledDecision" | "formDefinition");
    if !BINDINGS.contains(&binding) {
        Some(format!("\"{binding}\" is not a bindingType"))
    } else if takes_tag && (binding == "versionTag") != filled(element, "versionTag").is_some() {
        Some("a versionTag and bindingType=\"versionTag\" go only together".into())
    } else {
        None
    }
}

/// What is wrong with one element in the `extensions` of an `owner`.
fn fault(owner: Element<'_>, extensions: Element<'_>, element: Element<'_>) -> Option<String> {
    let has = |name| extensions.child(Namespace::Zeebe, name).is_some();
    let value = |name| element.attribute(name).unwrap_or_default();
    Some(match (element.name(), owner.name()) {
        ("taskHeaders", _) => return header_fault(element),
        ("formDefinition", _) => {
            let other = if has("userTask") { "externalReference" } else { "formKey" };
            let is_clear = filled(element, "formId").is_some() != filled(element, other).is_some();
            return (!is_clear)
                .then(|| format!("its form needs exactly one of formId and {other}"));
        }
        ("userTaskForm", _) if element.text().is_none() => "its embedded form is empty".into(),
        ("property", "startEvent")
            if value("name") == "publicAccess" && value("value").eq_ignore_ascii_case("true") =>
        {
            "Camunda 8.10 has no public start forms; remove the property publicAccess".into()
        }
        ("property", _) => return secret_fault(value("value"), false),
        ("input" | "output", tag) if tag != "process" && ends_in_comment(value("source")) => {
            "a mapping's source cannot end in a // comment; write /* */".into()
        }
        ("input", _) => return secret_fault(value("source"), true),
        ("jobPriorityDefinition", "scriptTask" | "businessRuleTask") if !has("taskDefinition") => {
            "it has a job priority but no job".into()
        }
        ("jobPriorityDefinition", _)
            if let Some(priority) = element.attribute("priority")
                && !priority.starts_with('=')
                && priority.parse::<i32>().is_err() =>
        {
            format!("its job priority \"{priority}\" is not a whole number or an expression")
        }
        ("conditionalFilter", _)
            if value("variableEvents")
                .split(',')
                .any(|it| !matches!(it.trim(), "" | "create" | "update")) =>
        {
            "its variableEvents may list only create and update".into()
        }
        ("agentDefinition", tag) => match (value("agentType"), tag) {
            ("aiAgentTask" | "external", "serviceTask")
            | ("aiAgentSubProcess" | "external", "adHocSubProcess") => return None,
            (agent, _) => format!("a <{tag}> cannot be an agent of the type \"{agent}\""),
        },
        (name @ ("assignmentDefinition" | "taskSchedule" | "priorityDefinition"), _) => {
            let keys = ATTRIBUTES.iter().filter(|it| it.0 == name).map(|it| it.1);
            let mut texts = keys.filter_map(|key| Some((key, element.attribute(key)?)));
            return texts.find_map(|(key, text)| rules::user_task_fault(key, text));
        }
        _ => return None,
    })
}

/// Zeebe joins an element's mappings into one context, whose end such a comment would hide.
fn ends_in_comment(source: &str) -> bool {
    let is_hidden = |feel| Expression::parse(&format!("=({feel})")).is_err();
    source.contains("//") && source.strip_prefix('=').is_some_and(is_hidden)
}

fn header_fault(headers: Element<'_>) -> Option<String> {
    let mut seen = BTreeSet::new();
    let keys = headers.children(Namespace::Zeebe).map(|it| it.attribute("key").unwrap_or_default());
    keys.into_iter().find_map(|key| match seen.insert(key) {
        _ if key.starts_with(RESERVED_HEADERS) => Some(format!("the header \"{key}\" is reserved")),
        false => Some(format!("two of its headers have the key \"{key}\"")),
        true => None,
    })
}

/// Zeebe fills a secret in only where an expression names it, outside any list.
fn secret_fault(source: &str, is_mapping: bool) -> Option<String> {
    static IN_TEXT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"camunda\.secrets\.[\w-]").expect("the pattern is valid"));
    let expression = Expression::parse(source).ok().filter(|_| source.contains(SECRETS))?;
    let is_quoted = |part: &Syntax| matches!(part, Syntax::String(text) if IN_TEXT.is_match(text));
    if expression.syntax().map_or_else(|| IN_TEXT.is_match(source), |it| it.any(&is_quoted)) {
        return Some(format!("a secret must be an expression, such as ={SECRETS}name, not text"));
    }
    (is_mapping && hides_secret(expression.syntax()?, true))
        .then(|| "a secret cannot stand in a list, or in a context after `if`".into())
}

fn hides_secret(syntax: &Syntax, is_outermost: bool) -> bool {
    let is_secret = |part: &Syntax| {
        matches!(part, Syntax::Path(inner, key)
            if key == "secrets" && **inner == Syntax::Name("camunda".into()))
    };
    match syntax {
        Syntax::Context(entries) if is_outermost => {
            entries.iter().any(|(_, value)| hides_secret(value, true))
        }
        Syntax::List(_) | Syntax::Context(_) => syntax.any(&is_secret),
        Syntax::If(parts) => parts[1..].iter().any(|branch| hides_secret(branch, false)),
        _ => false,
    }
}
