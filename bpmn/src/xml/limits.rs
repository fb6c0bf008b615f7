//! The largest file that is read. Past any of these it is refused.

/// The size of a file.
pub const FILE_BYTES: usize = 32 << 20;
/// The XML elements in a file.
pub const XML_ELEMENTS: usize = 1_000_000;
/// How deep XML elements nest.
pub const XML_DEPTH: usize = 256;
/// The attributes of one XML element, and the namespace declarations in force at it.
pub const ATTRIBUTES: usize = 128;
/// The flow nodes in a file.
pub const FLOW_NODES: usize = 100_000;
/// The keys in the path of a form's field.
pub const FORM_PATH_KEYS: usize = 64;
/// How deep the contexts, lists and tables of a decision nest.
pub const LOGIC_DEPTH: usize = 32;
/// How deep subprocesses nest.
pub const SCOPE_DEPTH: usize = 64;
