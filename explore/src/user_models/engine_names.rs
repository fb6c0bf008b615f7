//! The variables that the engine sets itself.

/// The numbers that the items of a multi-instance activity see.
pub(crate) const COUNTER_NAMES: [&str; 5] = [
    "loopCounter",
    "numberOfInstances",
    "numberOfActiveInstances",
    "numberOfCompletedInstances",
    "numberOfTerminatedInstances",
];

/// What an ad-hoc subprocess can activate.
pub(crate) const AD_HOC_ELEMENTS_NAME: &str = "adHocSubProcessElements";

pub(crate) fn is_set_by_the_engine(name: &str) -> bool {
    COUNTER_NAMES.contains(&name) || name == AD_HOC_ELEMENTS_NAME
}
