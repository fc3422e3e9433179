//! The effort of a module's or a component's sections, apart from its functions' code.

use wasmparser::{
    ComponentAlias, ComponentExternalKind, ComponentInstance, ComponentOuterAliasKind,
    ComponentTypeRef, ConstExpr, Data, DataKind, DataSectionReader, ElementItems,
    GlobalSectionReader, Operator, Payload, TableInit, TypeRef,
};

use super::function::allocates;
use super::type_sizes::TypeSizes;
use super::{FUNCTION, VALUE};
use crate::runtime::engine::PAGE_BYTES;

/// An export of a module.
const ITEM: u64 = 2;
/// An object that is made while an instance is set up.
const ALLOCATION: u64 = 600;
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
    /// The bytes that each memory starts with, unless it is imported.
    pub(super) memories: Vec<Option<u64>>,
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
            Payload::ImportSection(imports) => {
                each_instance = imports.range().len() as u64;
                for import in imports.clone().into_imports() {
                    self.memories.extend(matches!(import?.ty, TypeRef::Memory(_)).then_some(None));
                }
            }
            Payload::FunctionSection(functions) => self.functions = functions.count().into(),
            Payload::ExportSection(exports) => {
                self.references += u64::from(exports.count());
                each_instance = u64::from(exports.count()) * ITEM;
            }
            Payload::MemorySection(memories) => {
                for memory in memories.clone() {
                    let memory = memory?;
                    once += memory.initial.min(IMAGE_PAGES) * IMAGE_PAGE;
                    self.memories
                        .push(Some(memory.initial.saturating_mul(memory.page_size().into())));
                }
            }
            Payload::TableSection(tables) => {
                for table in tables.clone() {
                    let table = table?;
                    once += table.ty.initial.min(1 << 20) / 20;
                    if let TableInit::Expr(first) = table.init {
                        self.setup += allocations(&first)? * ALLOCATION;
                    }
                }
            }
            Payload::GlobalSection(globals) => {
                self.globals += u64::from(globals.count());
                self.setup = self.setup.saturating_add(globals.range().len() as u64 * 5);
                self.setup = self.setup.saturating_add(objects_in_globals(globals)?);
            }
            Payload::ElementSection(segments) => {
                for segment in segments.clone() {
                    let segment = segment?;
                    let (count, weight) = match segment.items {
                        ElementItems::Functions(items) => (items.count(), 12),
                        ElementItems::Expressions(_, items) => {
                            for item in items.clone() {
                                self.setup += allocations(&item?)? * ALLOCATION;
                            }
                            (items.count(), 50)
                        }
                    };
                    self.references += u64::from(count);
                    self.setup += FUNCTION + u64::from(count) * weight;
                    if let wasmparser::ElementKind::Active { offset_expr, .. } = segment.kind {
                        self.setup += offset_expr.get_binary_reader().bytes_remaining() as u64 * 5;
                    }
                }
            }
            Payload::DataSection(segments) if self.makes_image(segments)? => {
                once = u64::from(segments.count()) * ITEM;
            }
            Payload::DataSection(segments) => {
                for segment in segments.clone() {
                    self.setup += FUNCTION;
                    if let DataKind::Active { offset_expr, .. } = segment?.kind {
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

    /// Whether wasmtime turns the data into an image of the memory, and so compiles no code for its
    /// segments. Go emits up to 100,000 of them.
    fn makes_image(&self, segments: &DataSectionReader<'_>) -> wasmparser::Result<bool> {
        let [Some(memory_bytes)] = self.memories[..] else { return Ok(false) };
        let (mut bytes, mut end) = (0, 0);
        for segment in segments.clone() {
            let Data { kind: DataKind::Active { offset_expr, .. }, data, .. } = segment? else {
                return Ok(false);
            };
            let mut offset = offset_expr.get_operators_reader();
            let (Operator::I32Const { value }, Operator::End) = (offset.read()?, offset.read()?)
            else {
                return Ok(false);
            };
            bytes += data.len() as u64;
            end = end.max(u64::from(value.cast_unsigned()) + data.len() as u64);
        }
        Ok(end <= memory_bytes && end < (2 * bytes).max(IMAGE_PAGES * PAGE_BYTES))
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

/// The effort of the objects that globals start with. Cranelift's analysis of aliases takes about the
/// cube of their number.
fn objects_in_globals(globals: &GlobalSectionReader<'_>) -> wasmparser::Result<u64> {
    let (mut references, mut allocating, mut objects) = (0_u64, 0, 0);
    for global in globals.clone() {
        let global = global?;
        let count = allocations(&global.init_expr)?;
        references += u64::from(global.ty.content_type.is_reference_type());
        allocating += count.min(1);
        objects += count;
    }
    Ok(references.saturating_mul(allocating).saturating_mul(objects) / 30 + objects * ALLOCATION)
}

fn allocations(expression: &ConstExpr<'_>) -> wasmparser::Result<u64> {
    let mut operators = expression.get_operators_reader().into_iter();
    operators.try_fold(0, |count, operator| Ok(count + u64::from(allocates(&operator?))))
}
