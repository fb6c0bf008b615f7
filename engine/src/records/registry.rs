//! The macros that declare value types and their intents.

/// Declares the commands or the events of one value type: a variant for each intent. A variant's
/// place is its number in the log, so new ones go at the end.
macro_rules! intents {
    ($(#[$doc:meta])* pub enum $name:ident { $($variants:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(strum::IntoStaticStr, strum::VariantNames)]
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        #[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
        pub enum $name { $($variants)* }
    };
}

/// Wraps the enums that `intents!` declared, one for each value type.
macro_rules! value_types {
    ($(#[$doc:meta])* pub enum $name:ident { $($variant:ident($intents:ty),)* }) => {
        $crate::records::intents! {
            $(#[$doc])*
            ///
            /// As JSON it reads `{"VALUE_TYPE": {"INTENT": value}}`.
            pub enum $name {
                $(#[doc = concat!("An intent of the value type `", stringify!($variant), "`.")] $variant($intents),)*
            }
        }

        impl $name {
            /// The kind of entity, such as `JOB`.
            pub fn value_type(&self) -> &'static str {
                self.into()
            }

            /// The verb, such as `COMPLETE` or `COMPLETED`.
            pub fn intent(&self) -> &'static str {
                match *self {
                    $($name::$variant(ref intent) => intent.into(),)*
                }
            }

            /// Every value type with each of its intents.
            pub fn all_intents() -> impl Iterator<Item = (&'static str, &'static str)> {
                use strum::VariantNames;
                const INTENTS: &[&[&str]] = &[$(<$intents>::VARIANTS),*];
                Self::VARIANTS.iter().zip(INTENTS).flat_map(|(&value_type, intents)| {
                    intents.iter().map(move |&intent| (value_type, intent))
                })
            }
        }

        $(impl From<$intents> for $name {
            fn from(intent: $intents) -> Self {
                $name::$variant(intent)
            }
        })*
    };
}

pub(crate) use intents;
pub(super) use value_types;
