//! Connects a WIT interface to its service. This is the only way in, for components and the
//! adapter alike, and the one place that names each function's capability.

use crate::base::{CapabilitySet, Needs};

/// A function of the contract, and the capabilities behind it.
pub(crate) struct Operation {
    pub(super) name: &'static str,
    /// Checked before the service sees the call.
    pub(crate) needs: Needs,
    /// Checked by the service itself, because the need depends on the arguments, or because the
    /// function works without them.
    pub(crate) may_use: CapabilitySet,
}

impl Operation {
    /// As the WIT spells it: `ui.show-alert`.
    pub(crate) fn wit_name(&self) -> String {
        self.name.replace('_', "-")
    }
}

/// Implements an interface's generated trait for `Imports` from a table of its functions:
///
/// ```text
/// bind!(network {
///     async fn send(request: Request) -> Result<Response> = [NetworkHttp] or_maybe [NetworkLocal];
/// });
/// ```
///
/// `[A & B]` takes both capabilities, `[A | B]` either, and `[]` none. Each function gets a tracing
/// span, is timed, counts as an effect unless `updates` lists it, is checked, and is handed to the
/// service's method of the same name, with the caller first. Only `async` functions can ask the
/// user for consent or reach a provider, whose panic becomes the function's error.
macro_rules! bind {
    ($interface:ident {
        $($mode:tt fn $name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)? = $needs:tt $(or_maybe [$($maybe:ident),+])?;)+
    }) => {
        pub(crate) const OPERATIONS: &[$crate::services::Operation] = &[$(
            $crate::services::Operation {
                name: concat!(stringify!($interface), ".", stringify!($name)),
                needs: bind!(@needs $needs),
                may_use: $crate::base::CapabilitySet::of(&[$($($crate::Capability::$maybe),+)?]),
            },
        )+];

        impl chattree_wit::host::$interface::Host for $crate::services::Imports {
            $(bind!(@function $mode $interface $name($($argument: $type),*) ($($output)?) $needs);)+
        }
    };
    (@function sync $interface:ident $name:ident($($argument:ident: $type:ty),*) ($($output:ty)?) $needs:tt) => {
        fn $name(&mut self, $($argument: $type),*) $(-> $output)? {
            const NAME: &str = concat!(stringify!($interface), ".", stringify!($name));
            let _timer = self.caller.time_host_call(NAME);
            bind!(@note_effect self.caller, NAME);
            let _span = tracing::trace_span!("host_call", function = NAME).entered();
            bind!(@unless_free $needs self.caller.require_now(const { bind!(@needs $needs) }, NAME)?);
            self.services.$interface.$name(&self.caller, $($argument),*)
        }
    };
    (@function async $interface:ident $name:ident($($argument:ident: $type:ty),*) ($($output:ty)?) $needs:tt) => {
        async fn $name(&mut self, $($argument: $type),*) $(-> $output)? {
            const NAME: &str = concat!(stringify!($interface), ".", stringify!($name));
            let _timer = self.caller.time_host_call(NAME);
            bind!(@note_effect self.caller, NAME);
            let work = async {
                bind!(@guarded $needs self.caller, NAME, self.services.$interface.$name(&self.caller, $($argument),*))
            };
            tracing::Instrument::instrument(work, tracing::trace_span!("host_call", function = NAME)).await
        }
    };
    (@note_effect $caller:expr, $name:expr) => {
        if const { $crate::services::updates::is_other_effect($name) } {
            $caller.reads().note_effect();
        }
    };
    (@guarded [] $caller:expr, $name:expr, $work:expr) => {
        $work.await
    };
    (@guarded $needs:tt $caller:expr, $name:expr, $work:expr) => {{
        $caller.require(const { bind!(@needs $needs) }, $name).await?;
        $crate::base::panics::contain($name, $work).await
    }};
    (@unless_free [] $check:expr) => {};
    (@unless_free $needs:tt $check:expr) => {
        $check
    };
    (@needs [$($all:ident)&*]) => {
        $crate::base::Needs::All($crate::base::CapabilitySet::of(&[$($crate::Capability::$all),*]))
    };
    (@needs [$($any:ident)|+]) => {
        $crate::base::Needs::Any($crate::base::CapabilitySet::of(&[$($crate::Capability::$any),+]))
    };
}

pub(super) use bind;
