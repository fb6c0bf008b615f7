//! Deploying decisions, and calling them.

use twinrun_bpmn::Expression;
use twinrun_bpmn::dmn::{self, Decision, DecisionGraph, Logic};
use twinrun_engine::Key;
use twinrun_engine::records::{Content, Deployment, DeploymentCommand, IncidentCommand, Resource};

use super::scene::{Scene, newest};
use super::scenes;
use crate::elements::script::file;

/// Calls the decision `d` by each binding.
const CALLER: &str = r#"<startEvent id="start"/>
    <businessRuleTask id="latest"><x><z:calledDecision decisionId="d" resultVariable="latest"/></x></businessRuleTask>
    <businessRuleTask id="own"><x><z:calledDecision decisionId="d" resultVariable="own" bindingType="deployment"/></x></businessRuleTask>
    <businessRuleTask id="tagged"><x><z:calledDecision decisionId="d" resultVariable="tagged" bindingType="versionTag" versionTag="t"/></x></businessRuleTask>
    start -> latest -> own -> tagged"#;

const PLAIN_CALLER: &str = r#"<startEvent id="start"/>
    <businessRuleTask id="task"><x><z:calledDecision decisionId="d" resultVariable="result"/></x></businessRuleTask>
    start -> task"#;

fn resource(name: &str, text: String) -> Resource {
    Resource { resource_name: name.into(), resource: Content(text.into_bytes().into()) }
}

/// A file whose decision `d` is this expression.
fn decision(name: &str, source: &str, tag: Option<&str>) -> Resource {
    let logic = Logic::Literal(Expression::parse(source).unwrap());
    let decision = Decision { version_tag: tag.map(Into::into), ..Decision::new("d", logic) };
    resource(name, dmn::write(&DecisionGraph::new("graph", vec![decision])))
}

fn deploy(scene: &mut Scene, resources: Vec<Resource>) {
    scene.run(Key::NONE, DeploymentCommand::Create(Deployment { resources }));
}

fn resolve(scene: &mut Scene) {
    let task = scene.engine.state().element_instance(scene.key("task")).unwrap();
    let (incident, _) = task.incidents().next().unwrap();
    scene.run(incident, IncidentCommand::Resolve);
}

scenes! {
    each_binding_finds_its_version_of_a_decision: 1, |scene| {
        deploy(scene, vec![resource("p.bpmn", file(CALLER)), decision("d.dmn", "=1", Some("t"))]);
        deploy(scene, vec![decision("d.dmn", "=2", Some("t"))]);
        deploy(scene, vec![decision("d.dmn", "=3", None)]);
        scene.forget_log();
        scene.create(newest("p"));
    };

    a_missing_or_failing_decision_is_an_incident_until_a_good_one_is_deployed: 1, |scene| {
        scene.deploy(PLAIN_CALLER);
        scene.create(newest("p"));
        for source in ["=assert(1, false)", "=1"] {
            deploy(scene, vec![decision("d.dmn", source, None)]);
            resolve(scene);
        }
    };

    decisions_reach_every_partition_unless_they_repeat_or_clash: 2, |scene| {
        deploy(scene, vec![decision("d.dmn", "=1", None)]);
        deploy(scene, vec![decision("d.dmn", "=1", None)]);
        deploy(scene, vec![decision("d.dmn", "=2", None), decision("e.dmn", "=2", None)]);
        deploy(scene, vec![resource("d.dmn", "<definitions/>".into())]);
    };

    a_changed_form_makes_its_deployment_a_new_one: 1, |scene| {
        for form in [r#"{"id": "f"}"#, r#"{"id": "f"}"#, r#"{"id": "f", "components": []}"#] {
            deploy(scene, vec![resource("p.bpmn", file(PLAIN_CALLER)), resource("f.form", form.into())]);
        }
    };
}
