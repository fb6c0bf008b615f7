//! What commands do to definitions, messages and whole instances: a few steps, and a snapshot of
//! the log.

mod decisions;
mod definitions;
mod handshake;
mod instances;
mod large_files;
mod messages;
mod scene;

/// Declares a test for each number of partitions with its steps.
macro_rules! scenes {
    ($($name:ident: $partitions:literal, $steps:expr;)*) => {
        $(#[test]
        fn $name() {
            let mut scene = $crate::commands::scene::Scene::new($partitions);
            let steps: fn(&mut $crate::commands::scene::Scene) = $steps;
            steps(&mut scene);
            insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
                insta::assert_snapshot!(scene.finish());
            });
        })*
    };
}

use scenes;
