//! BPMN models for twinrun: the graph, XML in and out, deployment rules and FEEL.
