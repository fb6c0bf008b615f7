//! A case in words.

mod decisions;
mod model;
mod step;

use crate::Case;
use crate::case::Settings;

pub use step::step;

/// A case's models, unusual settings and steps.
pub(crate) fn case(case: &Case) -> Vec<(&'static str, Vec<String>)> {
    let number = |(number, each)| format!("{number}. {}", step(each));
    let mut steps: Vec<_> = (1..).zip(&case.steps).map(number).collect();
    if steps.is_empty() {
        steps.push("none but the deployment".to_owned());
    }
    vec![
        ("model", model::models(&case.models)),
        ("engine", settings(case.settings)),
        ("steps", steps),
    ]
}

fn settings(settings: Settings) -> Vec<String> {
    let usual = Settings::default();
    let Settings { batch_limit, batch_limit_bytes: bytes, partitions, earlier_release } = settings;
    let unusual = [
        (batch_limit != usual.batch_limit).then(|| format!("batch limit {batch_limit}")),
        (bytes != usual.batch_limit_bytes).then(|| format!("batches of {bytes} bytes")),
        (partitions != usual.partitions).then(|| format!("{partitions} partitions")),
        earlier_release.then(|| "starts as the earlier release".to_owned()),
    ];
    let unusual: Vec<_> = unusual.into_iter().flatten().collect();
    if unusual.is_empty() { unusual } else { vec![unusual.join(", ")] }
}
