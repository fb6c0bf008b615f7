//! The twinrun command line.

fn main() {}
