//! Nothing is left once all instances are canceled, all definitions deleted and all messages
//! expired.

use super::{Verdict, broken, evidence};
use crate::state::Wording;

/// The families that outlive everything: counters, the marks by which a repeat is known, and
/// decisions and forms, which no command deletes.
const LASTING_FAMILIES: [&str; 14] = [
    "FORMS",
    "FORM_KEY_BY_FORM_ID_AND_DEPLOYMENT_KEY",
    "FORM_KEY_BY_FORM_ID_AND_VERSION_TAG",
    "DMN_DECISION_REQUIREMENTS",
    "DMN_DECISION_BY_ID_AND_VERSION",
    "DMN_DECISION_BY_ID_AND_DEPLOYMENT_KEY",
    "DMN_DECISION_BY_ID_AND_VERSION_TAG",
    "KEY",
    "LAST_PROCESSED",
    "BANNED_INSTANCE",
    "PROCESS_VERSION",
    "RECEIVED_DISTRIBUTION",
    "MESSAGE_SUBSCRIPTION_FENCES",
    "PROCESS_SUBSCRIPTION_CLOSINGS",
];

pub(super) fn check(words: Wording) -> Verdict {
    let mut families = words.state.tables();
    families.push(("DEFAULT", &words.state.transient.notes));
    for (name, family) in families {
        if let Some(key) = family.first_key().filter(|_| !LASTING_FAMILIES.contains(&name)) {
            let headline = format!("{name} is not empty once all is canceled, deleted and expired");
            let actual = format!("{}, the first for {}", family.row_count(), words.of(key));
            return broken(name, headline, evidence(format!("the rows of {name}"), "none", actual));
        }
    }
    Ok(())
}
