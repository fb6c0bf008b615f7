//! The manual's commands and links. `docs/testing.md` says how a page marks what is to be run.

mod links;
mod page;

use page::follow;

use super::workspace::{Workspace, repository};

/// Each row is a test, what it needs, and the page that it follows in an empty folder.
macro_rules! pages {
    ($($name:ident $(($needs:literal))?: $page:literal;)*) => {$(
        #[test]
        $(#[ignore = $needs])?
        fn $name() {
            let here = Workspace::new();
            follow($page, &here.path(""));
        }
    )*};
}

pages! {
    first_model: "docs/first-model.md";
    first_adapter("needs Python and PyPI"): "docs/first-adapter.md";
    first_system("needs Python"): "docs/first-system.md";
    temporal("needs Java"): "docs/temporal.md";
    projections("needs PostgreSQL and PyPI"): "docs/projections.md";
    triage: "docs/triage.md";
    nightly: "docs/nightly.md";
    generators: "docs/generators.md";
    stores: "docs/stores.md";
    testing: "docs/testing.md";
}

#[test]
#[ignore = "needs Java"]
fn readme() {
    follow("README.md", &repository());
}
