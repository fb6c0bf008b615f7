//! From decisions to a DMN 1.3 file, with a diagram.

use super::markup::Markup;
use crate::dmn::{Aggregation, DecisionGraph, Function, Logic, Table};
use crate::xml::{CAMUNDA_8, DMN_NAMESPACE, MODELER_NAMESPACE, ZEEBE_NAMESPACE};
use crate::{Expression, Text};

const SHAPE_WIDTH: usize = 180;
const SHAPE_HEIGHT: usize = 80;
/// How far each shape lies to the right of the one before, and above it.
const SHAPE_STEP: [usize; 2] = [240, 120];

struct Writer<'g> {
    graph: &'g DecisionGraph,
    xml: Markup,
    id_count: usize,
    /// Each requirement's id, with the ids of what is required and of what requires it.
    edges: Vec<(String, &'g Text, &'g Text)>,
}

/// Writes a `.dmn` file that Camunda Modeler opens and Zeebe deploys.
pub fn write(graph: &DecisionGraph) -> String {
    let mut writer = Writer { graph, xml: Markup::new(2048, true), id_count: 0, edges: Vec::new() };
    let root = writer.xml.open("definitions");
    for (name, value) in [
        ("xmlns", DMN_NAMESPACE),
        ("xmlns:dmndi", "https://www.omg.org/spec/DMN/20191111/DMNDI/"),
        ("xmlns:dc", "http://www.omg.org/spec/DMN/20180521/DC/"),
        ("xmlns:di", "http://www.omg.org/spec/DMN/20180521/DI/"),
        ("xmlns:zeebe", ZEEBE_NAMESPACE),
        ("xmlns:modeler", MODELER_NAMESPACE),
        ("id", &graph.id),
        ("name", &graph.name),
        ("namespace", "http://camunda.org/schema/1.0/dmn"),
        ("modeler:executionPlatform", CAMUNDA_8),
    ] {
        root.attribute(name, value);
    }
    writer.elements();
    writer.diagram();
    writer.xml.close();
    writer.xml.finish()
}

impl<'g> Writer<'g> {
    /// The modeler needs an id on every part of a table.
    fn open_with_id(&mut self, name: &'static str) -> String {
        self.id_count += 1;
        let id = format!("{}_{name}_{}", self.graph.id, self.id_count);
        self.xml.open(name).attribute("id", &id);
        id
    }

    fn elements(&mut self) {
        for knowledge in &self.graph.knowledge {
            let element = self.xml.open("businessKnowledgeModel");
            element.attribute("id", &knowledge.id).attribute("name", &knowledge.name);
            self.function("encapsulatedLogic", &knowledge.function);
            let tags = ["knowledgeRequirement", "requiredKnowledge"];
            self.requirements(tags, &knowledge.id, &knowledge.knowledge);
            self.xml.close();
        }
        for decision in &self.graph.decisions {
            let (id, result_type) = (&decision.id, decision.result_type.as_deref());
            self.xml.open("decision").attribute("id", id).attribute("name", &decision.name);
            if let Some(tag) = &decision.version_tag {
                self.xml.open("extensionElements").open("zeebe:versionTag");
                self.xml.attribute("value", tag).close().close();
            }
            // The modeler's editor of literal expressions needs a variable.
            let is_table = matches!(decision.logic, Logic::Table(_));
            if !is_table || decision.result_name != *id || result_type.is_some() {
                self.named("variable", &decision.result_name, result_type);
            }
            self.requirements(
                ["informationRequirement", "requiredDecision"],
                id,
                &decision.requires,
            );
            self.requirements(
                ["knowledgeRequirement", "requiredKnowledge"],
                id,
                &decision.knowledge,
            );
            self.logic(&decision.logic);
            self.xml.close();
        }
    }

    fn requirements(&mut self, tags: [&'static str; 2], owner: &'g Text, required: &'g [Text]) {
        for source in required {
            let id = self.open_with_id(tags[0]);
            self.xml.open(tags[1]).attribute("href", &format!("#{source}")).close().close();
            self.edges.push((id, source, owner));
        }
    }

    fn named(&mut self, tag: &'static str, name: &str, type_name: Option<&str>) {
        self.open_with_id(tag);
        self.xml.attribute("name", name).optional("typeRef", type_name).close();
    }

    fn text(&mut self, tag: &'static str, text: &str, type_name: Option<&str>) {
        self.open_with_id(tag);
        self.xml.optional("typeRef", type_name).open("text").close_with_text(text);
        self.xml.close();
    }

    fn expression(&mut self, tag: &'static str, expression: &Expression, type_name: Option<&str>) {
        let source = expression.source();
        self.text(tag, source.strip_prefix('=').unwrap_or(source), type_name);
    }

    fn function(&mut self, tag: &'static str, function: &Function) {
        self.open_with_id(tag);
        for (name, type_name) in function.parameters.iter().zip(&function.parameter_types) {
            self.named("formalParameter", name, type_name.as_deref());
        }
        self.logic(&function.body);
        self.xml.close();
    }

    fn list(&mut self, tag: &'static str, items: &[Logic]) {
        self.open_with_id(tag);
        items.iter().for_each(|item| self.logic(item));
        self.xml.close();
    }

    fn logic(&mut self, logic: &Logic) {
        match logic {
            Logic::Table(table) => self.table(table),
            Logic::Literal(literal) => self.expression("literalExpression", literal, None),
            Logic::List(items) => self.list("list", items),
            Logic::Function(function) => self.function("functionDefinition", function),
            Logic::Context(entries, result) => {
                self.open_with_id("context");
                let named = entries.iter().map(|(name, value)| (Some(name), value));
                for (name, value) in named.chain(result.as_deref().map(|result| (None, result))) {
                    self.xml.open("contextEntry");
                    name.into_iter().for_each(|name| self.named("variable", name, None));
                    self.logic(value);
                    self.xml.close();
                }
                self.xml.close();
            }
            Logic::Relation(columns, rows) => {
                self.open_with_id("relation");
                columns.iter().for_each(|name| self.named("column", name, None));
                rows.iter().for_each(|cells| self.list("row", cells));
                self.xml.close();
            }
            Logic::Invocation(name, arguments) => {
                self.open_with_id("invocation");
                self.text("literalExpression", name, None);
                for (parameter, argument) in arguments {
                    self.xml.open("binding");
                    self.named("parameter", parameter, None);
                    self.expression("literalExpression", argument, None);
                    self.xml.close();
                }
                self.xml.close();
            }
        }
    }

    fn table(&mut self, table: &Table) {
        self.open_with_id("decisionTable");
        self.xml.attribute("hitPolicy", table.hit_policy.name());
        self.xml.optional("aggregation", table.hit_policy.aggregation().map(Aggregation::name));
        for input in &table.inputs {
            self.open_with_id("input");
            self.expression("inputExpression", &input.expression, input.type_name.as_deref());
            input.allowed.iter().for_each(|it| self.text("inputValues", it.source(), None));
            self.xml.close();
        }
        for output in &table.outputs {
            self.open_with_id("output");
            self.xml.optional("name", output.name.as_deref());
            output.priorities.iter().for_each(|it| self.text("outputValues", it, None));
            output.default.iter().for_each(|it| self.expression("defaultOutputEntry", it, None));
            self.xml.close();
        }
        for rule in &table.rules {
            self.open_with_id("rule");
            rule.tests.iter().for_each(|it| self.text("inputEntry", it.source(), None));
            rule.results.iter().for_each(|it| self.expression("outputEntry", it, None));
            self.xml.close();
        }
        self.xml.close();
    }

    /// The shapes rise like stairs, so that each requirement can run along and then up without
    /// crossing one.
    fn diagram(&mut self) {
        let knowledge = self.graph.knowledge.iter().map(|it| &it.id);
        let ids: Vec<_> = knowledge.chain(self.graph.decisions.iter().map(|it| &it.id)).collect();
        let corner = |id: &Text| {
            let place = ids.iter().position(|other| *other == id).unwrap_or_default();
            [SHAPE_STEP[0] * (place + 1), SHAPE_STEP[1] * (ids.len() - place)]
        };
        self.xml.open("dmndi:DMNDI").open("dmndi:DMNDiagram");
        for &id in &ids {
            let [x, y] = corner(id);
            self.xml.open("dmndi:DMNShape").attribute("dmnElementRef", id).open("dc:Bounds");
            self.numbers(&[("x", x), ("y", y), ("width", SHAPE_WIDTH), ("height", SHAPE_HEIGHT)]);
            self.xml.close();
        }
        for (id, source, target) in std::mem::take(&mut self.edges) {
            let (from, to) = (corner(source), corner(target));
            let (level, middle) = (from[1] + SHAPE_HEIGHT / 2, to[0] + SHAPE_WIDTH / 2);
            let (start, end) = match from[0] < to[0] {
                true => (from[0] + SHAPE_WIDTH, to[1] + SHAPE_HEIGHT),
                false => (from[0], to[1]),
            };
            self.xml.open("dmndi:DMNEdge").attribute("dmnElementRef", &id);
            for (x, y) in [(start, level), (middle, level), (middle, end)] {
                self.xml.open("di:waypoint");
                self.numbers(&[("x", x), ("y", y)]);
            }
            self.xml.close();
        }
        self.xml.close().close();
    }

    /// Gives the open element these attributes, and closes it.
    fn numbers(&mut self, attributes: &[(&str, usize)]) {
        for (name, number) in attributes {
            self.xml.attribute(name, &number.to_string());
        }
        self.xml.close();
    }
}
