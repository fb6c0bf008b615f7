//! A defect is played only on request, and the judge names it.

use twinrun_reference::case::{CaseRef, Settings};
use twinrun_reference::observation::Sight;
use twinrun_reference::transcript::{Happening, TranscriptEntry};
use twinrun_reference::{ConformanceProfile, Defect, World, defect_behind, judge};

use super::judge::{last_shown, mismatch};
use super::*;

/// What the world shows with every defect on.
fn with_defects(model: &Model, commands: &[Command<Target>]) -> Vec<TranscriptEntry> {
    let mut world = World::new(std::slice::from_ref(model), Settings::default());
    world.play_defects(Defect::all());
    let mut entries = Vec::new();
    for (step, command) in [deploy()].iter().chain(commands).enumerate() {
        let sent = Happening::Sent { command: command.clone(), reply: world.send(command) };
        assert!(world.settle(1000));
        let happenings = [sent, Happening::Idle(world.observe())];
        entries.extend(happenings.map(|happening| TranscriptEntry { step, happening }));
    }
    entries
}

/// The defect behind the mismatch, or the step of one that no defect explains.
fn cause(model: &Model, entries: &[TranscriptEntry]) -> Result<Defect, usize> {
    let case = CaseRef { models: std::slice::from_ref(model), ..CaseRef::default() };
    let profile = ConformanceProfile { sight: Sight::FULL, waived: Default::default() };
    let mismatch = mismatch(judge(case, entries, &profile));
    defect_behind(case, entries, &profile, &mismatch).map_err(|unexplained| unexplained.step)
}

fn branch_that_leaves() -> Model {
    let boundary = r#"<boundaryEvent id="left" attachedToRef="a">
        <messageEventDefinition messageRef="m"/></boundaryEvent>"#;
    let nodes = [start(), service("a"), boundary.into(), node("inclusiveGateway", "join", "")];
    model(&nodes, "start>a>join start>join")
}

#[test]
fn a_join_whose_branch_leaves_hangs() {
    let model = branch_that_leaves();
    let entries = with_defects(&model, &[create(), publish(0)]);
    assert_eq!(cause(&model, &entries), Ok(Defect::InclusiveJoinHangs));
}

#[test]
fn a_surplus_token_stays_at_its_join() {
    let gateways = [node("exclusiveGateway", "merge", ""), node("inclusiveGateway", "join", "")];
    let nodes = [&[start(), service("b")], &gateways[..]].concat();
    let model = model(&nodes, "start>merge>join start>merge start>b>join");
    let entries = with_defects(&model, &[create(), complete("b")]);
    assert_eq!(cause(&model, &entries), Ok(Defect::InclusiveJoinSurplusToken));
}

#[test]
fn a_defect_hides_no_later_mismatch() {
    let model = branch_that_leaves();
    let mut entries = with_defects(&model, &[create(), publish(0), create()]);
    last_shown(&mut entries).completed.clear();
    assert_eq!(cause(&model, &entries), Err(3));
}

#[test]
fn a_trigger_that_was_taken_excuses_no_mismatch() {
    let listener = r#"<zeebe:executionListeners>
        <zeebe:executionListener eventType="start" type="work"/></zeebe:executionListeners>"#;
    let subprocess = format!(
        r#"<subProcess id="sub"><startEvent id="begin"/>{}
             <endEvent id="stop"><terminateEventDefinition/></endEvent>{}{}
             <subProcess id="handler" triggeredByEvent="true">{}
               <startEvent id="on_m" isInterrupting="false">
                 <messageEventDefinition messageRef="m"/></startEvent>{}{}
             </subProcess></subProcess>"#,
        service("a"),
        flow("to_a", "begin", "a", ""),
        flow("to_stop", "a", "stop", ""),
        extensions(listener),
        service("b"),
        flow("to_b", "on_m", "b", ""),
    );
    let model = model(&[start(), subprocess], "start>sub");
    let cause_of_lost_completions = |commands: &[Command<Target>]| {
        let mut entries = with_defects(&model, commands);
        last_shown(&mut entries).completed.clear();
        cause(&model, &entries)
    };
    let waiting = [create(), publish(0), complete("a")];
    assert_eq!(cause_of_lost_completions(&waiting), Ok(Defect::HandlerTakesWrongTrigger));
    let taken = [create(), publish(0), complete("handler"), complete("a")];
    assert_eq!(cause_of_lost_completions(&taken), Err(4));
}
