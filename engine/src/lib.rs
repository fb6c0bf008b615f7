//! An embeddable event-sourced workflow engine with Camunda 8 semantics.
