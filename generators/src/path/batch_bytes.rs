//! Cases that meet the limit on a batch's bytes: a low limit, and large values that no model reads.

use twinrun_bpmn::Value;

use crate::Feature::{AwaitResult, BatchBytes};
use crate::case::{Action, Command, Settings};
use crate::{Case, Choices};

/// Past this, the values that fill a batch would make a case slow.
const MAX_LIMIT_BYTES: usize = 40 << 10;
const NAMES: [&str; 6] = ["bulk_1", "bulk_2", "bulk_3", "bulk_4", "bulk_5", "bulk_6"];

/// Now and then lowers a case's limit to what its deployments need, and adds values to its
/// commands of which three or four overfill a batch.
pub(crate) fn lower_batch_bytes(choices: &mut Choices, case: &mut Case) {
    if case.settings.partitions > 1 || !choices.uses(BatchBytes, 4) {
        return;
    }
    // A file is logged once for each process in it.
    let files =
        case.models.iter().map(|it| it.xml().len() * it.definitions().processes.len().max(1));
    let limit_bytes = (files.sum::<usize>() + (1 << 10)).max(Settings::MIN_BATCH_BYTES as usize);
    if limit_bytes > MAX_LIMIT_BYTES {
        return;
    }
    case.settings.batch_limit_bytes = limit_bytes as u32;
    let (percent, most) = choices.one_of([(0, 0), (28, 3), (28, 4), (40, 2), (40, 2)]);
    let large_value = Value::from("x".repeat(limit_bytes * percent / 100).as_str());
    for step in &mut case.steps {
        // A result holds all of an instance's variables, however many commands brought them.
        if let Action::Client(Command::Create { await_result, .. }) = &mut step.action {
            *await_result |= choices.allows(AwaitResult);
        }
        let (variables, count) = match &mut step.action {
            Action::Client(
                Command::Create { variables, .. } | Command::SetVariables { variables, .. },
            ) => (variables, most - choices.small(most)),
            Action::Client(Command::CompleteJob { variables, .. }) if !variables.is_empty() => {
                (variables, choices.between(0, most / 2))
            }
            _ => continue,
        };
        let first = choices.below(NAMES.len());
        let names = NAMES.iter().cycle().skip(first).take(count);
        variables.extend(names.map(|&name| (name.into(), large_value.clone())));
    }
}
