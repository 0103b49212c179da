//! Declaring tools, so that each argument is named once and a typo in its name does not compile.

use serde::Serialize;

/// The arguments of a built-in tool, as a struct.
pub trait ToolArguments: Serialize {
    /// The tool's name.
    const TOOL: &str;
}

/// Defines a struct for each tool's arguments, and the function `tools()`, which lists the tools.
///
/// ```text
/// tools! {
///     toolset Kb;
///     /// What a model reads about the tool. Example: {"functor": "owns"}
///     Reads "prolog_schema" => schema(Schema { functor: text("Only this name").required() }).in_namespace();
/// }
///
/// async fn schema(client: Client, given: Schema) -> Result<Reply> { … }
/// ```
///
/// `text` and its like are the constructors of [`Param`](super::Param), and each decides its field's type. An argument
/// that is not given is empty, 0 or false; where that would be ambiguous, write `name as Option<T>: …`.
/// A last field `..name: Other` takes in all the arguments of another tool.
/// With `toolset Fol, through tool;` that function builds each tool, in place of [`Tool::typed`](super::Tool::typed).
macro_rules! tools {
    (toolset $toolset:ident; $($rows:tt)+) => {
        $crate::tools::declare::tools! { toolset $toolset, through $crate::tools::Tool::typed; $($rows)+ }
    };
    (toolset $toolset:ident, through $build:path; $(
        $(#[doc = $description:literal])+
        $effect:ident $name:literal => $handler:ident($arguments:ident {
            $($field:ident $(as $type:ty)?: $kind:ident $about:tt $(.$rule:ident $value:tt)*),* $(,)?
            $(..$rest:ident: $other:ident)?
        }) $(.$setting:ident $with:tt)*;
    )+) => {
        $(
            #[doc = concat!("The arguments of `", $name, "`.")]
            #[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
            #[serde(default)]
            pub struct $arguments {
                $(pub $field: $crate::tools::declare::field!($kind $($type)?),)*
                $(#[serde(flatten)] pub $rest: $other,)?
            }

            impl $arguments {
                fn params() -> Vec<$crate::tools::Param> {
                    let own = [$($crate::tools::declare::param!($field $kind $about) $(.$rule $value)*),*];
                    own.into_iter()$(.chain($other::params()))?.collect()
                }
            }

            impl $crate::tools::declare::ToolArguments for $arguments {
                const TOOL: &str = $name;
            }
        )+

        pub(in $crate::tools) fn tools() -> Vec<$crate::tools::Tool> {
            use $crate::tools::{Effect, Toolset};
            vec![$(
                $build(Toolset::$toolset, Effect::$effect, concat!($($description),+).trim(), $handler)
                    .params($arguments::params())
                    $(.$setting $with)*
            ),+]
        }
    };
}

macro_rules! param {
    ($field:ident $kind:ident ($($about:expr),+)) => {
        $crate::tools::Param::$kind(stringify!($field), $($about),+)
    };
}

#[rustfmt::skip]
macro_rules! field {
    (text) => { String };
    (text_or_list) => { Vec<String> };
    (when) => { String };
    (choice) => { String };
    (limit) => { u64 };
    (size) => { u64 };
    (count) => { u64 };
    (number) => { f64 };
    (flag) => { bool };
    (texts) => { Vec<String> };
    (objects) => { Vec<serde_json::Value> };
    ($kind:ident $type:ty) => { $type };
}

pub(super) use {field, param, tools};
