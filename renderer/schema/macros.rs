//! The macros that declarations are written with.

/// Declares a [`Choice`](super::Choice). Each variant has one line of help, and its name.
macro_rules! choice {
    ($(#[$outer:meta])* $visibility:vis enum $enum:ident {
        $(#[doc = $help:literal] $(#[$inner:meta])* $variant:ident = $name:literal,)*
    }) => {
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        $visibility enum $enum {
            $(#[doc = $help] $(#[$inner])* #[serde(rename = $name)] $variant,)*
        }

        impl $crate::schema::Choice for $enum {
            const ALL: &[Self] = &[$(Self::$variant),*];
            const NAMES: &[&str] = &[$($name),*];

            fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }

            fn help(self) -> &'static str {
                [$($help),*][self as usize].trim()
            }
        }
    };
}

/// Declares a struct that serde fills from a table, with its `Default` and its `keys()`.
///
/// A key is its help, and then `"name" field: Type = default, values, rule: value;`. The default and the rules
/// are optional. The values are a [`Values`](super::Values), and each rule sets that field of the
/// [`Key`](super::Key). Structs under `with` add their own keys, and fields under `also` have none.
macro_rules! declare {
    ($(#[$outer:meta])* $visibility:vis struct $struct:ident {
        $($(#[doc = $help:literal])+ $key:literal $field:ident: $type:ty $(= $default:expr)?, $values:expr
            $(, $rule:ident: $setting:expr)*;)*
    } $(with { $($(#[$group_doc:meta])* $group:ident: $group_type:ty;)* })?
      $(also { $($(#[$other_doc:meta])* $other:ident: $other_type:ty $(= $other_default:expr)?;)* })?) => {
        $(#[$outer])*
        #[derive(Clone, Debug, serde::Deserialize)]
        #[serde(default)]
        $visibility struct $struct {
            $($(#[doc = $help])+ #[serde(rename = $key)] pub $field: $type,)*
            $($($(#[$group_doc])* #[serde(flatten)] pub $group: $group_type,)*)?
            $($($(#[$other_doc])* #[serde(skip)] pub $other: $other_type,)*)?
        }

        impl Default for $struct {
            fn default() -> Self {
                Self {
                    $($field: declare!(@first $($default,)? Default::default()),)*
                    $($($group: Default::default(),)*)?
                    $($($other: declare!(@first $($other_default,)? Default::default()),)*)?
                }
            }
        }

        impl $struct {
            pub(crate) fn keys() -> &'static [$crate::schema::Key] {
                #[allow(unused_imports)]
                use $crate::schema::{Absence::*, Choice as _, Key, Values::*, json, usual::*};
                static KEYS: std::sync::LazyLock<Vec<Key>> = std::sync::LazyLock::new(|| {
                    let own = [$(Key {
                        $($rule: $setting.into(),)*
                        ..Key::new(
                            [$key, stringify!($field), concat!($($help),+)],
                            declare!(@first $(json(&{ let value: $type = $default; value }),)? ().into()),
                            const { $values },
                        )
                    }),*];
                    [&own[..] $($(, <$group_type>::keys())*)?].concat()
                });
                &KEYS
            }
        }
    };
    (@first $first:expr $(, $rest:expr)?) => { $first };
}

pub(crate) use {choice, declare};
