//! Multi-instance activities.

use twinrun_bpmn::model::{MultiInstance, NodeIndex, Output};

use super::builder::Builder;
use super::expressions::feel;
use crate::Feature::*;

const COLLECTIONS: [&str; 8] =
    ["=items", "=items", "=items", "=[1, 2]", "=[1, 2]", "=[\"a\", \"b\", \"a\"]", "=[1]", "=[]"];

const COMPLETION_CONDITIONS: [&str; 7] = [
    "=numberOfCompletedInstances >= 1",
    "=numberOfCompletedInstances = 2",
    "=numberOfActiveInstances = 1",
    "=numberOfInstances - numberOfTerminatedInstances = 2",
    "=loopCounter = 2",
    "=ok",
    "=x > 1",
];

/// Nested loop markers multiply tokens, and with them the outcomes of a race.
const MAX_NESTED: usize = 2;

impl Builder<'_> {
    /// Now and then gives an activity a loop marker.
    pub fn multi_instance(&mut self, activity: NodeIndex) {
        if self.locals.iter().filter(|&&local| local == "loopCounter").count() >= MAX_NESTED {
            return;
        }
        let is_sequential = self.choices.chance(50);
        let feature = if is_sequential { SequentialMultiInstance } else { ParallelMultiInstance };
        if !self.choices.uses(feature, if is_sequential { 14 } else { 20 }) {
            return;
        }
        self.locals.push("loopCounter");
        let input_element = self.choices.chance(80).then(|| {
            self.locals.push("item");
            "item".into()
        });
        let collection = self.choices.one_of(COLLECTIONS);
        let input_collection =
            if self.choices.chance(25) { self.fallible(collection) } else { feel(collection) };
        let output = self.output_collection();
        let completion_condition = self.choices.uses(CompletionCondition, 20).then(|| {
            let condition = self.choices.one_of(COMPLETION_CONDITIONS);
            self.fallible(condition)
        });
        let marker = MultiInstance {
            is_sequential,
            input_collection,
            input_element,
            output,
            completion_condition,
        };
        self.process[activity].multi_instance = Some(marker.into());
    }

    pub fn output_collection(&mut self) -> Option<Output> {
        if !self.choices.uses(OutputCollection, 60) {
            return None;
        }
        let element = match self.choices.below(4) {
            0 => feel("=result"),
            1 => feel(self.choices.one_of(["=item", "=loopCounter", "=copy", "=order.total"])),
            2 => self.fallible("=[loopCounter, x]"),
            _ => self.assignment().1,
        };
        self.locals.push("results");
        Some(Output { collection: "results".into(), element })
    }
}
