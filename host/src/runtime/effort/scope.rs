//! The effort of a module's or a component's sections, apart from its functions' code.

use wasmparser::{
    ComponentAlias, ComponentExternalKind, ComponentInstance, ComponentOuterAliasKind,
    ComponentTypeRef, ElementItems, Payload,
};

use super::type_sizes::TypeSizes;
use super::{FUNCTION, VALUE};

/// An export of a module.
const ITEM: u64 = 2;
/// wasmtime builds an image of a memory's first 16 MiB, however little data is in them.
const IMAGE_PAGES: u64 = 256;
const IMAGE_PAGE: u64 = 300;

/// A module or a component that is being read.
#[derive(Default)]
pub(super) struct Scope {
    /// The effort of each instance of it. wasmtime works through every instance while it compiles.
    pub(super) per_instance: u64,
    /// The most that `per_instance` is for any module, and any component, inside it.
    pub(super) costliest_module: u64,
    pub(super) costliest_component: u64,
    pub(super) is_component: bool,
    pub(super) types: TypeSizes,
    pub(super) receives_components: bool,
    pub(super) instantiates_components: bool,
    pub(super) functions: u64,
    /// Exports and tables' elements, each of which may need a trampoline.
    pub(super) references: u64,
    /// Globals and segments, which wasmtime compiles into one function that sets the instance up.
    pub(super) globals: u64,
    pub(super) setup: u64,
}

impl Scope {
    /// Takes note of a section, and gives the effort that is known from it alone.
    pub(super) fn add(&mut self, payload: &Payload<'_>) -> wasmparser::Result<u64> {
        let mut once = 0;
        let mut each_instance = 0;
        match payload {
            Payload::TypeSection(types) => {
                let bytes = types.range().len() as u64;
                once = u64::from(types.count()) * FUNCTION + bytes * VALUE;
            }
            Payload::ImportSection(imports) => each_instance = imports.range().len() as u64,
            Payload::FunctionSection(functions) => self.functions = functions.count().into(),
            Payload::ExportSection(exports) => {
                self.references += u64::from(exports.count());
                each_instance = u64::from(exports.count()) * ITEM;
            }
            Payload::MemorySection(memories) => {
                for memory in memories.clone() {
                    once += memory?.initial.min(IMAGE_PAGES) * IMAGE_PAGE;
                }
            }
            Payload::TableSection(tables) => {
                for table in tables.clone() {
                    once += table?.ty.initial.min(1 << 20) / 20;
                }
            }
            Payload::GlobalSection(globals) => {
                self.globals += u64::from(globals.count());
                self.setup += globals.range().len() as u64 * 5;
            }
            Payload::ElementSection(segments) => {
                for segment in segments.clone() {
                    let segment = segment?;
                    let (count, weight) = match segment.items {
                        ElementItems::Functions(items) => (items.count(), 12),
                        ElementItems::Expressions(_, items) => (items.count(), 50),
                    };
                    self.references += u64::from(count);
                    self.setup += FUNCTION + u64::from(count) * weight;
                    if let wasmparser::ElementKind::Active { offset_expr, .. } = segment.kind {
                        self.setup += offset_expr.get_binary_reader().bytes_remaining() as u64 * 5;
                    }
                }
            }
            Payload::DataSection(segments) => {
                for segment in segments.clone() {
                    self.setup += FUNCTION;
                    if let wasmparser::DataKind::Active { offset_expr, .. } = segment?.kind {
                        self.setup += offset_expr.get_binary_reader().bytes_remaining() as u64 * 5;
                    }
                }
            }
            _ => {
                each_instance = self
                    .add_component_section(payload)?
                    .saturating_add(self.walks_of_types(payload))
            }
        }
        self.per_instance = self.per_instance.saturating_add(each_instance);
        Ok(once.saturating_add(each_instance))
    }

    /// The effort of walking the largest type so far, for each use of a type that the section may hold.
    fn walks_of_types(&self, payload: &Payload<'_>) -> u64 {
        let uses = match payload {
            Payload::ComponentCanonicalSection(functions) => functions.count().into(),
            Payload::ComponentImportSection(imports) => imports.count().into(),
            Payload::ComponentExportSection(exports) => exports.count().into(),
            // An instance's arguments and a type's parts take a few bytes each.
            Payload::ComponentInstanceSection(instances) => instances.range().len() as u64 / 4,
            Payload::ComponentTypeSection(types) => types.range().len() as u64 / 32,
            _ => 0,
        };
        uses.saturating_mul(self.types.largest) / 3
    }

    /// Gives the effort that the section adds to each instance of the component.
    fn add_component_section(&mut self, payload: &Payload<'_>) -> wasmparser::Result<u64> {
        let bytes = payload.as_section().map_or(0, |(_, range)| range.len() as u64);
        Ok(match payload {
            Payload::ComponentCanonicalSection(functions) => {
                u64::from(functions.count()) * 4 * FUNCTION
            }
            Payload::InstanceSection(instances) => {
                let mut effort = bytes;
                for instance in instances.clone() {
                    if matches!(instance?, wasmparser::Instance::Instantiate { .. }) {
                        effort += FUNCTION + self.costliest_module;
                    }
                }
                effort
            }
            Payload::ComponentInstanceSection(instances) => {
                let mut effort = bytes;
                for instance in instances.clone() {
                    if matches!(instance?, ComponentInstance::Instantiate { .. }) {
                        self.instantiates_components = true;
                        effort = effort.saturating_add(FUNCTION + self.costliest_component);
                    }
                }
                effort
            }
            Payload::ComponentImportSection(imports) => {
                for import in imports.clone() {
                    self.receives_components |=
                        matches!(import?.ty, ComponentTypeRef::Component(_));
                }
                bytes
            }
            Payload::ComponentAliasSection(aliases) => {
                for alias in aliases.clone() {
                    self.receives_components |= matches!(
                        alias?,
                        ComponentAlias::Outer { kind: ComponentOuterAliasKind::Component, .. }
                            | ComponentAlias::InstanceExport {
                                kind: ComponentExternalKind::Component,
                                ..
                            }
                    );
                }
                bytes
            }
            Payload::ComponentTypeSection(_) | Payload::ComponentExportSection(_) => bytes,
            _ => 0,
        })
    }
}
