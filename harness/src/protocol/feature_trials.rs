//! Tries each feature alone on an engine, to tell its adapter's author which ones work.

use twinrun_core::protocol::self_test::{FeatureOutcome, FeatureTrial};
use twinrun_generators::{Feature, Features, trials};

use crate::search::{Focus, Search};
use crate::{Error, Harness, Tally, Worker};

/// Which features `twinrun adapter check` tries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum FeaturesToTry {
    /// None.
    None,
    /// Those that the adapter declares.
    #[default]
    Declared,
    /// Also the elements and commands that it does not declare.
    All,
}

pub(super) fn try_features(
    harness: &Harness,
    worker: &mut Worker,
    which: FeaturesToTry,
) -> Result<Vec<FeatureTrial>, Error> {
    let declared = harness.features();
    let is_tried = |feature: &Feature| match which {
        FeaturesToTry::None => false,
        FeaturesToTry::Declared => declared.has(*feature),
        FeaturesToTry::All => declared.has(*feature) || Features::without_schedules().has(*feature),
    };
    let trial = |feature: Feature| {
        let needed = feature.with_companions(declared).without(feature);
        let lacking = needed.iter().find(|&it| !declared.has(it) && which != FeaturesToTry::All);
        let (outcome, cause) = match lacking {
            Some(other) => (FeatureOutcome::Untried, Some(format!("it goes with {other}"))),
            None => try_feature(harness, worker, feature)?,
        };
        let (name, is_declared) = (feature.to_string(), declared.has(feature));
        Ok(FeatureTrial { name, is_declared, outcome, cause })
    };
    Features::all().iter().filter(is_tried).map(trial).collect()
}

fn try_feature(
    harness: &Harness,
    worker: &mut Worker,
    feature: Feature,
) -> Result<(FeatureOutcome, Option<String>), Error> {
    let mut untried = Some("no case that uses it could be judged".to_owned());
    for case in trials(feature, harness.features(), harness.restrictions()) {
        let mut tally = Tally::default();
        if let Some(failure) = harness.examine(worker, &case, Focus::ALL, &mut tally)? {
            let cause = format!("{}: {}", failure.check, failure.headline);
            return Ok((FeatureOutcome::Fails, Some(cause)));
        }
        if let Some((cause, _)) = tally.unsupported.pop_first() {
            return Ok((FeatureOutcome::Untried, Some(cause)));
        }
        if tally.checks.contains_key("reference") {
            untried = None;
        }
    }
    Ok((if untried.is_some() { FeatureOutcome::Untried } else { FeatureOutcome::Works }, untried))
}
