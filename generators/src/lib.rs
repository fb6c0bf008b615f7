//! Generated BPMN models and paths for twinrun, and the reference model that judges them.
