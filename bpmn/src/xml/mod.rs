//! BPMN 2.0 XML, in and out.

mod dialect;
mod encoding;
pub mod limits;
mod read;
mod tree;
mod validation;
mod write;

pub use dialect::{Dialect, NO_KEY};
pub(crate) use encoding::decode;
pub use read::dmn::read as read_dmn;
pub use read::{Hints, read, read_diagram, read_hints, read_stored};
pub(crate) use validation::validate;
pub use write::dmn::write as write_dmn;
pub use write::{WriteOptions, obstacle, variables_read, write};

const BPMN_NAMESPACE: &str = "http://www.omg.org/spec/BPMN/20100524/MODEL";
const BPMNDI_NAMESPACE: &str = "http://www.omg.org/spec/BPMN/20100524/DI";
const DC_NAMESPACE: &str = "http://www.omg.org/spec/DD/20100524/DC";
const DI_NAMESPACE: &str = "http://www.omg.org/spec/DD/20100524/DI";
const ZEEBE_NAMESPACE: &str = "http://camunda.org/schema/zeebe/1.0";
const MODELER_NAMESPACE: &str = "http://camunda.org/schema/modeler/1.0";
/// DMN 1.3, which Camunda's modelers write.
const DMN_NAMESPACE: &str = "https://www.omg.org/spec/DMN/20191111/MODEL/";
/// DMN 1.1 to 1.5.
const DMN_NAMESPACES: [&str; 6] = [
    "http://www.omg.org/spec/DMN/20151101/dmn.xsd",
    "http://www.omg.org/spec/DMN/20151101/dmn11.xsd",
    "http://www.omg.org/spec/DMN/20180521/MODEL/",
    DMN_NAMESPACE,
    "https://www.omg.org/spec/DMN/20211108/MODEL/",
    "https://www.omg.org/spec/DMN/20230324/MODEL/",
];
/// The `executionPlatform` by which a file declares Camunda 8.
const CAMUNDA_8: &str = "Camunda Cloud";

/// Whether XML 1.0 has no way to hold this character, not even as a reference.
fn is_forbidden(character: char) -> bool {
    matches!(character, ..' ' | '\u{fffe}' | '\u{ffff}') && !matches!(character, '\t' | '\n' | '\r')
}
