//! Why a join's flow stays empty, why a gateway never takes a flow, and when Zeebe is to blame.

use std::collections::BTreeSet;

use twinrun_bpmn::model::FlowIndex;

use crate::finding::{Finding, label, quoted};
use crate::joins::upstream;
use crate::moves::MoveKind;
use crate::run::Run;
use crate::search::Search;
use crate::user_models::graph::{Graph, Place};

/// Which flow into a join stays empty in a state, and what has turned its token away.
pub(super) fn of_empty_flow(search: &Search<'_>, state: usize, join: Place) -> String {
    let (graph, process) = (search.graph, search.graph.process(join.process));
    let parked = search.states[state].world.parked_tokens();
    let filled: BTreeSet<_> =
        parked.filter(|(_, it, _)| it.id() == process.id()).map(|(_, _, flow)| flow).collect();
    let Some(&empty) = process[join.node].incoming.iter().find(|flow| !filled.contains(flow))
    else {
        return "it does not fire".into();
    };
    let upstream = upstream(process, empty);
    let leads_there =
        |flow: &FlowIndex| *flow == empty || upstream.contains(&process[*flow].target);
    let name = |node| label(graph, join.beside(node));
    let turned_away = search.ancestry(state).find_map(|state| {
        let step = &state.origin.as_ref()?.1;
        if let MoveKind::Choose(outcome) = step.kind
            && step.place.process == join.process
            && upstream.contains(&step.place.node)
            && !graph.branches[&step.place].outcomes[outcome].iter().any(leads_there)
        {
            return Some(format!(" once {} has chosen another way", name(step.place.node)));
        }
        let events = state
            .completed
            .iter()
            .filter(|it| it.process == join.process && graph.interrupts(**it));
        events.filter(|event| !upstream.contains(&event.node)).find_map(|&event| {
            let host = graph.host(event).filter(|host| upstream.contains(&host.node))?;
            Some(format!(" once {} has interrupted {}", name(event.node), name(host.node)))
        })
    });
    format!(
        "the flow from {} stays empty{}",
        name(process[empty].source),
        turned_away.unwrap_or_default()
    )
}

/// Why a gateway takes a flow under no data.
pub(super) fn of_dead_flow(graph: &Graph, gateway: Place, flow: FlowIndex) -> String {
    let process = graph.process(gateway.process);
    let condition = |flow: FlowIndex| match &process[flow].condition {
        Some(condition) => quoted(condition),
        None => format!(
            "the flow to {}, which has no condition,",
            label(graph, gateway.beside(process[flow].target))
        ),
    };
    let winners = graph.branches[&gateway].winners.get(&flow).into_iter().flatten();
    let winners = Vec::from_iter(winners.map(|&winner| condition(winner))).join(" or ");
    match (process[flow].is_default, winners.is_empty()) {
        (true, _) => format!("it is the default, and {winners} is always true"),
        (false, true) => format!("{} is never true", condition(flow)),
        (false, false) => format!(
            "whenever {} is true, so is {winners}, and Zeebe takes the last true flow in the file",
            condition(flow)
        ),
    }
}

/// Says so if the finding's case ends as it does only because of a bug of Zeebe's.
pub(super) fn blame_the_engine(finding: &mut Finding) {
    let Some(case) = &finding.case else { return };
    let actions = || case.steps.iter().map(|step| step.action.clone());
    let (own, usual) =
        (Run::of(&case.models, actions()), Run::on_the_built_in_engine(&case.models, actions()));
    let outcome = |run: &Run| {
        let mut expectation = run.expectation();
        expectation
            .waiting
            .values_mut()
            .chain(expectation.incidents.values_mut())
            .for_each(|it| it.sort());
        (expectation, run.world.parked_tokens().count())
    };
    finding.depends_on_engine = outcome(&own) != outcome(&usual);
    for defect in own.world.defects_played().into_iter().filter(|_| finding.depends_on_engine) {
        finding.message += &format!(
            ". The cause is a bug of Zeebe's: {}",
            defect.description().trim_end_matches('.')
        );
    }
}
