//! Connects compiled code to the host's functions, and words what is missing.

use std::sync::OnceLock;

use chattree_adapter::LegacyModule;
use chattree_wit::host::{callbacks, handler};
use wasmtime::component::{self, Component};
use wasmtime::{Engine, Linker, Module};

use super::program::{Code, LinkedComponent, invalid};
use super::wasi::{preview1, preview2};
use super::{Program, Sandbox};
use crate::base::text::prefix;
use crate::{Error, PluginKind, Result, services};

pub(crate) const WRONG_WORLD: &str =
    "build it for the `plugin` or `extension` world of chattree:plugin@1";

const WRONG_IMPORT: &str = "a plugin may import chattree:plugin@1 and WASI 0.2 only, so remove that import or upgrade the host";

/// An engine's linkers. Each is made at first need, as most processes use only one.
pub(super) struct Linkers {
    pub(super) engine: Engine,
    for_modules: OnceLock<Linker<Sandbox>>,
    for_wasi_modules: OnceLock<Linker<Sandbox>>,
    for_components: OnceLock<component::Linker<Sandbox>>,
}

impl Linkers {
    pub(super) fn new(engine: Engine) -> Self {
        Self {
            engine,
            for_modules: OnceLock::new(),
            for_wasi_modules: OnceLock::new(),
            for_components: OnceLock::new(),
        }
    }

    pub(super) fn module(&self, module: &Module, kind: PluginKind) -> Result<Program> {
        let needs_wasi = module.imports().any(|import| import.module() == preview1::MODULE);
        let linker = if needs_wasi { &self.for_wasi_modules } else { &self.for_modules }
            .get_or_init(|| {
                let mut linker = Linker::new(&self.engine);
                chattree_adapter::add_to_linker(&mut linker)
                    .and_then(|()| {
                        if needs_wasi { preview1::add_to_linker(&mut linker) } else { Ok(()) }
                    })
                    .expect("each name is defined once");
                linker
            });
        let code = match kind {
            PluginKind::Legacy => Code::Legacy(
                LegacyModule::new(linker, module).map_err(|error| invalid(&error.problems))?,
            ),
            _ => Code::CommandModule(linker.instantiate_pre(module).map_err(|error| {
                invalid(&[format!("{error:#}; a command may import WASI preview 1 only")])
                    .with_source(error)
            })?),
        };
        Program::new(code, &module.resources_required())
    }

    pub(super) fn component(&self, component: &Component, kind: PluginKind) -> Result<Program> {
        let linker = self.for_components.get_or_init(|| {
            let mut linker = component::Linker::new(&self.engine);
            services::add_to_linker(&mut linker, |sandbox: &mut Sandbox| &mut sandbox.imports)
                .and_then(|()| preview2::add_to_linker(&mut linker))
                .expect("each name is defined once");
            linker
        });
        let pre = linker
            .instantiate_pre(component)
            .map_err(|error| self.unlinkable(component, &error).with_source(error))?;
        let resources = component
            .resources_required()
            .ok_or_else(|| invalid(&["it imports a core module; link that in".into()]))?;
        if kind.is_foreign() {
            return Program::new(Code::ForeignComponent(pre), &resources);
        }
        let wrong_exports = |error: wasmtime::Error| {
            invalid(&[format!("{error:#}; {WRONG_WORLD}")]).with_source(error)
        };
        let handler = handler::GuestIndices::new(&pre).map_err(wrong_exports)?;
        let callbacks = (kind == PluginKind::Extension)
            .then(|| callbacks::GuestIndices::new(&pre))
            .transpose()
            .map_err(wrong_exports)?;
        Program::new(
            Code::Component(Box::new(LinkedComponent { pre, handler, callbacks })),
            &resources,
        )
    }

    /// Builds an error that lists every missing import, since wasmtime reports only the first.
    fn unlinkable(&self, component: &Component, error: &wasmtime::Error) -> Error {
        let component_type = component.component_type();
        let imports = component_type.imports(&self.engine);
        let needed = imports.filter(|(_, import)| !self.is_only_types(&import.ty));
        let mut problems = missing_imports(needed.map(|(name, _)| name));
        if problems.is_empty() {
            problems.push(format!("{error:#}; {WRONG_IMPORT}"));
        }
        invalid(&problems)
    }

    /// wasmtime needs nothing from the host for such an import.
    fn is_only_types(&self, item: &component::types::ComponentItem) -> bool {
        use component::types::ComponentItem::{ComponentInstance, Type};
        match item {
            ComponentInstance(it) => {
                it.exports(&self.engine).all(|(_, it)| matches!(it.ty, Type(_)))
            }
            item => matches!(item, Type(_)),
        }
    }
}

/// A problem for each of a component's imports that is from a package that the host lacks.
pub(super) fn missing_imports<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let is_ours = |name: &str| {
        name.starts_with("chattree:plugin/") && name.contains("@1.") || preview2::provides(name)
    };
    let problem = |name: &str| {
        let (shown, (interface, version)) =
            (prefix(name, 200), name.split_once('@').unwrap_or((name, "")));
        if preview2::provides(&format!("{interface}@0.2.0")) && !version.is_empty() {
            let version = prefix(version, 40);
            format!(
                "it imports `{shown}` from WASI {version}, and this host has WASI 0.2; build it for that (wasip2)"
            )
        } else if name.starts_with("wasi:") || name.starts_with("chattree:") {
            format!("it imports `{shown}`, which this host lacks; {WRONG_IMPORT}")
        } else {
            format!(
                "it imports `{shown}`, which this host lacks; remove that import, or plug in a component \
                 that exports it, with `wac plug`"
            )
        }
    };
    names.filter(|name| !is_ours(name)).map(problem).collect()
}
