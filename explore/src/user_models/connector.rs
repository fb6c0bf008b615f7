//! What a Camunda connector writes and throws, as its task headers say.

use twinrun_bpmn::feel::Syntax;
use twinrun_bpmn::model::{Node, NodeKind, Task, Thrown};
use twinrun_bpmn::{Expression, Text, Value};

use super::inference::constant;

/// The headers that a connector's runtime acts on. Its endpoints are never read, let alone called.
#[derive(Clone, Debug, Default)]
pub(crate) struct Connector {
    /// The variable that gets the whole response.
    pub result_variable: Option<Text>,
    /// A context made from the response, whose entries become variables.
    pub result_expression: Option<Expression>,
    /// Turns a response or a failure into a BPMN error.
    pub error_expression: Option<Expression>,
}

impl Connector {
    /// The connector headers of a node's job, if it has any that parse.
    pub fn of(node: &Node) -> Option<Connector> {
        let (NodeKind::Task(Task::Job(_, job))
        | NodeKind::Throw(Thrown::Message(job))
        | NodeKind::End(Thrown::Message(job))) = &node.kind
        else {
            return None;
        };
        Connector::configured_by(&|name| {
            let values = job.headers.iter().filter(|(key, _)| key == name);
            values.map(|(_, value)| value.trim()).find(|value| !value.is_empty())
        })
    }

    /// The connector that has these headers or properties, if any of them parse.
    pub fn configured_by<'a>(header: &dyn Fn(&str) -> Option<&'a str>) -> Option<Connector> {
        // The runtime takes these as FEEL with or without the `=`.
        let feel = |name: &str| {
            Expression::parse(&format!("={}", header(name)?.trim_start_matches('='))).ok()
        };
        let connector = Connector {
            result_variable: header("resultVariable").map(Text::from),
            result_expression: feel("resultExpression"),
            error_expression: feel("errorExpression"),
        };
        (connector.says_what_it_writes() || connector.error_expression.is_some())
            .then_some(connector)
    }

    /// Whether its job writes only its result variable and its result expression's entries.
    pub fn says_what_it_writes(&self) -> bool {
        self.result_variable.is_some() || self.result_expression.is_some()
    }

    /// The code of each `bpmnError` that it can throw; `None` for one that depends on the response.
    pub fn error_codes(&self) -> Vec<Option<Text>> {
        let mut codes = Vec::new();
        let mut pending =
            Vec::from_iter(self.error_expression.as_ref().and_then(Expression::syntax));
        while let Some(syntax) = pending.pop() {
            if let Syntax::Call(function, arguments) = syntax
                && function.root_name().is_some_and(|name| name == "bpmnError")
            {
                codes.push(match arguments.first().and_then(|(_, code)| constant(code)) {
                    Some(Value::String(code)) => Some(code),
                    _ => None,
                });
            }
            syntax.for_each_child(&mut |child| pending.push(child));
        }
        codes.sort();
        codes.dedup();
        codes
    }
}

#[cfg(test)]
mod tests {
    use twinrun_bpmn::model::{JobDefinition, JobTag};

    use super::*;

    #[test]
    fn a_connector_throws_the_codes_that_its_header_names() {
        let task = |headers| {
            let job = JobDefinition { headers, ..JobDefinition::new(Expression::text("work")) };
            Node::new("task".into(), None, NodeKind::Task(Task::Job(JobTag::Service, job)))
        };
        let throws =
            r#"if error.code = "404" then bpmnError("GONE", "") else bpmnError(error.code, "")"#;
        let connector = Connector::of(&task(vec![("errorExpression".into(), throws.into())]));
        assert_eq!(connector.unwrap().error_codes(), [None, Some("GONE".into())]);
        assert!(Connector::of(&task(Vec::new())).is_none());
    }
}
