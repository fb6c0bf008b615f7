//! What the elements do: a small model, a few steps, and a snapshot of the log.

mod events;
mod gateways;
mod log_text;
mod scale;
mod scopes;
pub mod script;
mod tasks;

/// Declares a test for each model with its steps.
macro_rules! scripts {
    ($($name:ident: $model:expr, $steps:expr;)*) => {
        $(#[test]
        fn $name() {
            let log = $crate::elements::script::check($model, &$steps);
            insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
                insta::assert_snapshot!(log);
            });
        })*
    };
}

use scripts;
