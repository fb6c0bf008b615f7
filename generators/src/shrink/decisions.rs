//! Variants with fewer and simpler decisions.

use twinrun_bpmn::Expression;
use twinrun_bpmn::dmn::{Decision, DecisionGraph, HitPolicy, Logic, Table};
use twinrun_bpmn::feel::UnaryTests;

use super::offers::Offers;
use crate::case::Model;

pub(super) fn simplify(offers: &mut Offers<'_>) {
    for (file, model) in offers.case.models.iter().enumerate() {
        let Some(graph) = model.decisions() else { continue };
        let mut offer = |change: &dyn Fn(&mut DecisionGraph)| {
            offers.offer(|case| {
                let mut graph = DecisionGraph::clone(graph);
                change(&mut graph);
                let changed = Model::of_decisions(model.name().clone(), &graph);
                (changed.refusal().is_none() && changed.xml() != model.xml())
                    .then(|| case.models[file] = changed)
            });
        };
        for (place, decision) in graph.decisions.iter().enumerate().rev() {
            if graph.decisions.len() > 1 {
                offer(&|graph| drop_decision(graph, place));
            }
            simpler(decision, &mut |change| offer(&|graph| change(&mut graph.decisions[place])));
        }
    }
}

/// Offers one change of a part of a file.
type Offer<'a, T> = &'a mut dyn FnMut(&dyn Fn(&mut T));

fn drop_decision(graph: &mut DecisionGraph, place: usize) {
    let gone = graph.decisions.remove(place).id;
    graph.decisions.iter_mut().for_each(|decision| decision.requires.retain(|id| *id != gone));
}

fn one() -> Expression {
    Expression::parse("=1").expect("a number parses")
}

fn simpler(decision: &Decision, offer: Offer<Decision>) {
    offer(&|decision| decision.logic = Logic::Literal(one()));
    offer(&|decision| decision.requires.clear());
    offer(&|decision| decision.version_tag = None);
    if let Logic::Table(table) = &decision.logic {
        simpler_table(table, &mut |change| {
            offer(&|decision| {
                if let Logic::Table(table) = &mut decision.logic {
                    change(table);
                }
            });
        });
    }
}

fn simpler_table(table: &Table, offer: Offer<Table>) {
    let spare = |count: usize| (0..count).rev().filter(move |_| count > 1);
    for rule in spare(table.rules.len()) {
        offer(&|table| drop(table.rules.remove(rule)));
    }
    for column in spare(table.inputs.len()) {
        offer(&|table| {
            table.inputs.remove(column);
            table.rules.iter_mut().for_each(|rule| drop(rule.tests.remove(column)));
        });
    }
    for column in spare(table.outputs.len()) {
        offer(&|table| {
            table.outputs.remove(column);
            table.rules.iter_mut().for_each(|rule| drop(rule.results.remove(column)));
        });
    }
    offer(&|table| table.hit_policy = HitPolicy::First);
    offer(&|table| table.outputs.iter_mut().for_each(|output| output.default = None));
    offer(&|table| table.outputs.iter_mut().for_each(|output| output.priorities = None));
    let any = UnaryTests::parse("-").expect("a dash parses");
    for rule in 0..table.rules.len() {
        for column in 0..table.inputs.len() {
            offer(&|table| table.rules[rule].tests[column] = any.clone());
        }
        for column in 0..table.outputs.len() {
            offer(&|table| table.rules[rule].results[column] = one());
        }
    }
}
