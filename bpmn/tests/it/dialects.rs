//! Models in the dialects of Camunda 7 and Flowable.

use twinrun_bpmn::xml::{self, Dialect, WriteOptions};
use twinrun_bpmn::{Definitions, Expression, Refusal};

const OF_CAMUNDA_7: &str =
    r#"xmlns:camunda="http://camunda.org/schema/1.0/bpmn" xmlns:twinrun="urn:twinrun""#;

fn read(root: &str, nodes: &str) -> Result<Definitions, Refusal> {
    let file = format!(
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" {root}>
           <process id="p" isExecutable="true"><startEvent id="start"/>{nodes}</process></definitions>"#
    );
    xml::read(file.as_bytes())
}

fn read_camunda_7(nodes: &str) -> Result<Definitions, Refusal> {
    read(&format!(r#"{OF_CAMUNDA_7} twinrun:dialect="camunda-7""#), nodes)
}

fn read_camunda_8(nodes: &str) -> Definitions {
    read(r#"xmlns:zeebe="http://camunda.org/schema/zeebe/1.0""#, nodes).unwrap()
}

fn flow_with(condition: &str) -> String {
    format!(
        r#"<exclusiveGateway id="g"/><sequenceFlow id="f" sourceRef="g" targetRef="start">
           <conditionExpression><![CDATA[{condition}]]></conditionExpression></sequenceFlow>"#
    )
}

fn feel_of(juel: &str) -> Result<Expression, Refusal> {
    Ok(read_camunda_7(&flow_with(juel))?.processes[0].flows[0].condition.clone().unwrap())
}

#[test]
fn a_plain_formula_goes_into_juel_and_back() {
    for (feel, juel) in [
        ("=not(ok)", "${!ok}"),
        ("=not(x > 1)", "${!(x > 1)}"),
        ("=ok or x = 0", "${ok || (x == 0)}"),
        ("=x + y * 2 > -1 and y != 2", "${((x + (y * 2)) > (-1)) && (y != 2)}"),
        (r#"=key = "a}\"&&\\""#, r#"${key == "a}\"&&\\"}"#),
        ("=numberOfCompletedInstances >= 1", "${nrOfCompletedInstances >= 1}"),
    ] {
        let expression = Expression::parse(feel).unwrap();
        assert_eq!(expression.print(Dialect::Flowable).unwrap(), juel);
        assert_eq!(feel_of(juel).unwrap().syntax(), expression.syntax(), "{juel}");
    }
    assert_eq!(feel_of("#{!ok&&key=='a'}").unwrap().source(), "=not(ok) and key = \"a\"");
}

#[test]
fn what_means_something_else_in_juel_is_neither_written_nor_read() {
    for feel in ["=x / 2", "=key + \"a\"", "=empty", "=[1]", "=loopCounter", "=0.5"] {
        assert_eq!(Expression::parse(feel).unwrap().print(Dialect::Camunda7), None, "{feel}");
    }
    for juel in ["${x / 2}", "${bean.call()}", "${f(x)}", "${'open}", "a ${x}", "${!}", "${}", "=x"]
    {
        let refusal = feel_of(juel).unwrap_err().to_string();
        assert!(refusal.contains("conditionExpression cannot be read"), "{juel}: {refusal}");
    }
}

#[test]
fn an_obstacle_is_named() {
    let task = |job_type| {
        format!(
            r#"<sendTask id="t"><extensionElements><zeebe:taskDefinition type="{job_type}"/>
               </extensionElements></sendTask>"#
        )
    };
    for (nodes, dialect, obstacle) in [
        (task("work"), Dialect::Camunda7, None),
        (task("work"), Dialect::Flowable, Some("a job at this kind of element")),
        // Camunda 8 takes this as text, and the other engines would run it.
        (task("${bean.call()}"), Dialect::Camunda7, Some("a computed attribute")),
        (task("=kind"), Dialect::Python, None),
    ] {
        assert_eq!(xml::obstacle(&read_camunda_8(&nodes), dialect), obstacle, "{nodes}");
    }
}

#[test]
fn a_call_that_passes_back_only_some_of_what_is_read_is_refused() {
    let call = r#"<callActivity id="c" calledElement="q"><extensionElements>
                  <camunda:out source="x" target="x"/></extensionElements></callActivity>"#;
    assert!(read_camunda_7(&format!("{call}{}", flow_with("${x > 1}"))).is_ok());
    let refusal = read_camunda_7(&format!("{call}{}", flow_with("${x > y}"))).unwrap_err();
    assert!(refusal.to_string().contains("but not y"), "{refusal}");
}

#[test]
fn a_users_own_file_of_camunda_7_is_still_plain_bpmn() {
    let definitions = read(OF_CAMUNDA_7, &flow_with("${bean.call()}")).unwrap();
    assert_eq!(definitions.platform, twinrun_bpmn::model::Platform::Plain);
}

#[test]
fn python_gets_scripts_and_loops_in_standard_elements() {
    let definitions = read_camunda_8(
        r#"<scriptTask id="s"><extensionElements><zeebe:script expression="=x + 1" resultVariable="y"/>
           </extensionElements><multiInstanceLoopCharacteristics><extensionElements>
           <zeebe:loopCharacteristics inputCollection="=items"/></extensionElements>
           </multiInstanceLoopCharacteristics></scriptTask>"#,
    );
    let text = xml::write(&definitions, WriteOptions { diagram: false, dialect: Dialect::Python });
    assert!(text.contains("<script>y = x + 1</script>"), "{text}");
    assert!(text.contains(">len(items)</loopCardinality>"), "{text}");
}
