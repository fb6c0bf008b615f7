//! An engine's state: named column families, in groups.

mod bookkeeping;
mod compare;
mod family;
mod table;

pub use bookkeeping::{Bookkeeping, Note, Transient};
pub use compare::Difference;
pub(crate) use family::families;
pub use family::{Family, Row};
pub use table::{Cell, Lowest, Prefixed, Table, Two};

macro_rules! state {
    ($($field:ident: $group:ty,)*) => {
        /// Everything that an engine knows. Only event appliers and the loop can change it.
        #[derive(Clone, Debug, Default)]
        pub struct State {
            $(#[doc = concat!("See [`", stringify!($group), "`].")] pub $field: $group,)*
            /// See [`Transient`].
            pub transient: Transient,
        }

        impl State {
            /// Visits each family that is compared, with its name.
            #[inline]
            pub fn each<'a>(&'a self, mut visit: impl FnMut(&'static str, &'a dyn Family)) {
                $(self.$field.each(&mut visit);)*
            }

            #[inline]
            pub(crate) fn each_mut(&mut self, mut visit: impl FnMut(&'static str, &mut dyn Family)) {
                $(self.$field.each_mut(&mut visit);)*
            }
        }
    };
}

state! {
    bookkeeping: Bookkeeping,
}
