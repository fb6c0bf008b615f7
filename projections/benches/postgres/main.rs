//! The stores and the job counter, each beside its plain rival.
//!
//! ```text
//! scripts/with-postgres cargo bench -p twinrun-projections [-- appends replay counter]
//! ```
#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

mod appends;
mod counter;
mod replay;

use twinrun_postgres::Scratch;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A process that does not wait.
const MODEL: &str = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" id="all" targetNamespace="urn:twinrun"
    xmlns:modeler="http://camunda.org/schema/modeler/1.0" modeler:executionPlatform="Camunda Cloud">
  <process id="quick" isExecutable="true">
    <startEvent id="start"/><task id="task"/><endEvent id="end"/>
    <sequenceFlow id="to_task" sourceRef="start" targetRef="task"/>
    <sequenceFlow id="to_end" sourceRef="task" targetRef="end"/>
  </process>
</definitions>"#;

fn url() -> Outcome<String> {
    Ok(std::env::var("TWINRUN_POSTGRES").map_err(|_| "run this under scripts/with-postgres")?)
}

fn scratch() -> Outcome<Scratch> {
    Ok(Scratch::create(&url()?.parse()?)?)
}

fn main() -> Outcome {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let all = [
        ("appends", appends::run as fn() -> Outcome),
        ("replay", replay::run),
        ("counter", counter::run),
    ];
    let mut chosen =
        all.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name));
    chosen.try_for_each(|(_, run)| run())
}
