//! Serves `wasi:config/store` with the plugin's variables, as other hosts of components do.

use wasmtime::StoreContextMut;
use wasmtime::component::{ComponentType, Linker, Lower};

use super::Sandbox;

/// The proposal has no release, and these two drafts are the same.
pub(super) const INTERFACES: [&str; 2] =
    ["wasi:config/store@0.2.0-draft", "wasi:config/store@0.2.0-rc.1"];

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "the type must match the WIT's, and nothing here fails")]
enum Error {
    #[component(name = "upstream")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

pub(super) fn add_to_linker(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    type Context<'a> = StoreContextMut<'a, Sandbox>;
    for name in INTERFACES {
        let mut interface = linker.instance(name)?;
        interface.func_wrap("get", |mut store: Context<'_>, (key,): (String,)| {
            let found = store.data_mut().wasi().variables.iter().find(|(name, _)| *name == key);
            Ok((Ok::<_, Error>(found.map(|(_, value)| value.clone())),))
        })?;
        interface.func_wrap("get-all", |mut store: Context<'_>, (): ()| {
            Ok((Ok::<_, Error>(store.data_mut().wasi().variables.clone()),))
        })?;
    }
    Ok(())
}
