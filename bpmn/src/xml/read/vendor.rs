//! A node's configuration in a file that we wrote for Camunda 7 or Flowable.

use super::extension::{Reading, Source, required};
use crate::feel::juel;
use crate::model::{
    Binding, Call, JobDefinition, JobTag, Mapping, MultiInstance, Node, NodeKind, Task, UserTask,
};
use crate::xml::dialect::Vendor;
use crate::xml::tree::{Element, Namespace};
use crate::{Definitions, Expression, Problem};

/// A fixed number of repetitions becomes a list of that length.
const MAX_CARDINALITY: usize = 10_000;

/// The text of a condition, a script or a timer: a formula in `${...}`, or else static text.
pub(super) fn expression_of(text: &str, name: &str) -> Reading<Expression> {
    if text.starts_with('=') || text.contains("${") || text.contains("#{") {
        return juel::parse(text).map_err(|cause| format!("its {name} cannot be read: {cause}"));
    }
    // Only a cron expression has a question mark, which stands for any day.
    Ok(Expression::text(&text.replace('?', "*")))
}

/// A model has only one way to pass variables back, so a call must pass all that can matter, or none.
pub(super) fn check_calls<'a>(
    elements: impl Iterator<Item = Element<'a>>,
    definitions: &Definitions,
) -> Vec<Problem> {
    let read = crate::xml::variables_read(definitions);
    let problem = |call: Element<'_>| {
        let passed: Vec<_> = extensions(call, "out").map(|it| it.attribute("target")).collect();
        let missing = read.iter().find(|name| !passed.contains(&Some(name.as_str())))?;
        let cause =
            format!("it passes some variables back, but not {missing}, which the file reads");
        let element = call.attribute("id").map(Into::into);
        (!passed.is_empty()).then_some(Problem { line: call.line(), element, cause })
    };
    elements.filter(|it| it.name() == "callActivity").filter_map(problem).collect()
}

fn extensions<'a>(element: Element<'a>, name: &str) -> impl Iterator<Item = Element<'a>> {
    let all = element.child(Namespace::Bpmn, "extensionElements").into_iter();
    all.flat_map(|it| it.children(Namespace::Other)).filter(move |it| it.name() == name)
}

impl Vendor {
    pub(super) fn attribute<'a>(&self, element: Element<'a>, name: &str) -> Option<&'a str> {
        element.attribute(&self.name(name))
    }

    fn fixed(&self, element: Element<'_>, name: &str) -> Reading<Option<Expression>> {
        self.attribute(element, name).map(|text| expression_of(text, name)).transpose()
    }

    pub(super) fn job(&self, element: Element<'_>) -> Reading<JobDefinition> {
        let waits = self.attribute(element, "type") == Some(self.worker_type);
        let topic = self.fixed(element, "topic")?.filter(|_| waits);
        topic.map(JobDefinition::new).ok_or_else(|| {
            format!("it needs {}=\"{}\" and a topic", self.name("type"), self.worker_type)
        })
    }
}

/// Reads the parameters of `inputOutput`.
pub(super) fn mappings(element: Element<'_>, node: &mut Node) -> Reading<()> {
    let groups = extensions(element, "inputOutput");
    for parameter in groups.flat_map(|group| group.children(Namespace::Other)) {
        let (mappings, text) = match (parameter.name(), parameter.text()) {
            ("inputParameter", Some(text)) => (&mut node.inputs, text),
            ("outputParameter", Some(text)) => (&mut node.outputs, text),
            (other, _) => return Err(format!("its <{other}> cannot be read")),
        };
        let source = expression_of(text, parameter.name())?;
        mappings.push(Mapping { source, target: required(parameter, "name")?.into() });
    }
    Ok(())
}

impl Source<'_, '_> {
    pub(super) fn vendor_task(&self, vendor: &Vendor) -> Reading<NodeKind> {
        let element = self.element;
        Ok(NodeKind::Task(match element.name() {
            "serviceTask" => Task::Job(JobTag::Service, vendor.job(element)?),
            "sendTask" => Task::Job(JobTag::Send, vendor.job(element)?),
            "businessRuleTask" => Task::Job(JobTag::BusinessRule, vendor.job(element)?),
            "scriptTask" => Task::Script {
                expression: self.text_expression(element, "script")?.ok_or("it has no script")?,
                result_variable: required(element, &vendor.name("resultVariable"))?.into(),
            },
            "userTask" => Task::User(Box::new(UserTask {
                is_native: true,
                assignee: vendor.fixed(element, "assignee")?,
                candidate_users: vendor.fixed(element, "candidateUsers")?,
                candidate_groups: vendor.fixed(element, "candidateGroups")?,
                due_date: vendor.fixed(element, "dueDate")?,
                ..UserTask::default()
            })),
            _ => self.task()?,
        }))
    }

    pub(super) fn vendor_call(&self, vendor: &Vendor) -> Reading<NodeKind> {
        let element = self.element;
        let binding = match vendor.attribute(element, "calledElementVersionTag") {
            Some(tag) => Binding::VersionTag(tag.into()),
            None => match vendor.same_deployment {
                (name, value) if vendor.attribute(element, name) == Some(value) => {
                    Binding::Deployment
                }
                _ => Binding::Latest,
            },
        };
        let passes_all = |it: Element<'_>| it.attribute("variables") == Some("all");
        let keeps_name = |it: Element<'_>| {
            it.attribute("source").is_some() && it.attribute("source") == it.attribute("target")
        };
        if !extensions(element, "in").all(passes_all) || !extensions(element, "out").all(keeps_name)
        {
            return Err("it may only pass all variables in, and some out by their names".into());
        }
        let inherits = vendor.pass_all_in.is_some_and(|it| element.flag(&vendor.name(it), false));
        Ok(NodeKind::Call(Call {
            process_id: expression_of(required(element, "calledElement")?, "calledElement")?,
            binding,
            propagate_parent_variables: inherits || extensions(element, "in").next().is_some(),
            propagate_child_variables: extensions(element, "out").next().is_some(),
        }))
    }

    pub(super) fn vendor_loop(&self, vendor: &Vendor) -> Reading<Option<Box<MultiInstance>>> {
        let marker = self.element.child(Namespace::Bpmn, "multiInstanceLoopCharacteristics");
        let Some(marker) = marker else { return Ok(None) };
        let input_collection = match vendor.attribute(marker, "collection") {
            Some(text) if text.ends_with('}') => expression_of(text, "collection")?,
            Some(name) => expression_of(&format!("${{{name}}}"), "collection")?,
            None => {
                let text = marker.child(Namespace::Bpmn, "loopCardinality").and_then(Element::text);
                let length =
                    text.and_then(|it| it.parse().ok()).filter(|&it| it <= MAX_CARDINALITY);
                let length = length.ok_or_else(|| {
                    format!("it needs a collection, or a loopCardinality up to {MAX_CARDINALITY}")
                })?;
                let items: Vec<_> = (1..=length).map(|it: usize| it.to_string()).collect();
                Expression::parse(&format!("=[{}]", items.join(", ")))
                    .map_err(|it| it.to_string())?
            }
        };
        Ok(Some(Box::new(MultiInstance {
            is_sequential: marker.flag("isSequential", false),
            input_collection,
            input_element: vendor.attribute(marker, "elementVariable").map(Into::into),
            output: None,
            completion_condition: self.text_expression(marker, "completionCondition")?,
        })))
    }
}
