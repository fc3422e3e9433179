//! wit-bindgen bindings: a module for each interface, with its records and functions.
//!
//! Both worlds share them. A plugin calls [`export_handler!`], and an extension calls
//! [`export_callbacks!`] too. Either may add [`export_catalog!`]. Imports that a guest never calls are
//! left out of its component.

mod error;

pub use described::export_catalog;
pub use described::exports::chattree::plugin::catalog;
pub use error::Error;
pub use extension::chattree::plugin::*;
pub use extension::export_callbacks;
pub use extension::exports::chattree::plugin::callbacks;
pub use plugin::chattree::plugin::*;
pub use plugin::export_handler;
pub use plugin::exports::chattree::plugin::handler;

#[doc(hidden)]
#[allow(unsafe_code, clippy::too_many_arguments, reason = "generated")]
pub mod plugin {
    wit_bindgen::generate!({
        world: "plugin",
        additional_derives: [PartialEq],
        with: { "chattree:plugin/types@1.1.0/error": crate::guest::Error },
        pub_export_macro: true,
        export_macro_name: "export_handler",
        default_bindings_module: "$crate::guest::plugin",
    });
}

#[doc(hidden)]
#[allow(unsafe_code, clippy::too_many_arguments, reason = "generated")]
pub mod extension {
    // wit-bindgen cannot share an export between two worlds, so this is only what `extension` adds
    // to `plugin`. A component's world is the union of those in its module.
    wit_bindgen::generate!({
        path: "wit",
        inline: "
            package chattree:guest;

            world additions {
                import chattree:plugin/channels@1.1.0;
                import chattree:plugin/cron@1.1.0;
                import chattree:plugin/hooks@1.1.0;
                import chattree:plugin/listeners@1.1.0;
                import chattree:plugin/tools@1.1.0;
                import chattree:plugin/values@1.1.0;
                import chattree:plugin/widgets@1.1.0;
                export chattree:plugin/callbacks@1.1.0;
            }
        ",
        world: "chattree:guest/additions",
        additional_derives: [PartialEq],
        generate_all,
        with: {
            "chattree:plugin/calls@1.1.0": crate::guest::plugin::chattree::plugin::calls,
            "chattree:plugin/types@1.1.0": crate::guest::plugin::chattree::plugin::types,
            "chattree:plugin/types@1.1.0/error": crate::guest::Error,
            "chattree:plugin/ui@1.1.0": crate::guest::plugin::chattree::plugin::ui,
        },
        pub_export_macro: true,
        export_macro_name: "export_callbacks",
        default_bindings_module: "$crate::guest::extension",
    });
}

#[doc(hidden)]
#[allow(unsafe_code, reason = "generated")]
pub mod described {
    wit_bindgen::generate!({
        path: "wit",
        inline: "
            package chattree:described;

            world described {
                export chattree:plugin/catalog@1.1.0;
            }
        ",
        world: "chattree:described/described",
        generate_all,
        with: {
            "chattree:plugin/types@1.1.0": crate::guest::plugin::chattree::plugin::types,
            "chattree:plugin/types@1.1.0/error": crate::guest::Error,
        },
        pub_export_macro: true,
        export_macro_name: "export_catalog",
        default_bindings_module: "$crate::guest::described",
    });
}
