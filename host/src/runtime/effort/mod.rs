//! Estimates what compiling a binary will cost, before any of that is spent.
//!
//! Cranelift cannot be interrupted, and its time and memory grow with the square of some shapes of
//! code, so a few hundred bytes of package can keep it busy for hours. This validates the binary in
//! one pass and adds up an *effort*, in about microseconds of one core. The weights were fitted to the
//! worst shapes that we know, so ordinary code compiles faster than its estimate.

mod function;

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use wasmparser::types::Types;
use wasmparser::{
    ComponentAlias, ComponentExternalKind, ComponentInstance, ComponentOuterAliasKind,
    ComponentTypeRef, ElementItems, Parser, Payload, ValidPayload, Validator, WasmFeatures,
};

use super::program::{invalid, not_compiled};
use crate::limits::LoadingLimits;
use crate::{Error, Result};

/// Any function, and likewise each trampoline that leads into one or out of one.
const FUNCTION: u64 = 250;
/// Passing one argument or result.
const VALUE: u64 = 8;
/// An import, an export, an alias or the like.
const ITEM: u64 = 2;
/// wasmtime builds an image of a memory's first 16 MiB, however little data is in them.
const IMAGE_PAGES: u64 = 256;
const IMAGE_PAGE: u64 = 300;

/// A binary that is valid and within the limits.
pub(super) struct Estimate {
    pub(super) effort: u64,
    pub(super) types: Types,
}

/// Fails if the binary is invalid, or would cost more than `limits` allow.
pub(super) fn estimate(wasm: &[u8], limits: &LoadingLimits) -> Result<Estimate> {
    let mut tally = Tally { limits, total: 0, scopes: Vec::new() };
    // wasmtime refuses the features that it lacks, in its own words.
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let mut types = None;
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload.map_err(not_compiled)?;
        tally.add_section(&payload)?;
        match validator.payload(&payload).map_err(not_compiled)? {
            ValidPayload::Func(function, body) => {
                let (index, validator) =
                    (function.index, function.into_validator(Default::default()));
                let effort = function::effort(validator, &body, micros(limits.function_ms));
                tally.add_function(
                    format_args!("its function {index}"),
                    effort.map_err(not_compiled)?,
                )?;
            }
            ValidPayload::End(outermost) => types = Some(outermost),
            _ => {}
        }
    }
    require_proportion(wasm, tally.total, limits)?;
    let types = types.ok_or_else(|| invalid(&["it is cut short; build it again".into()]))?;
    Ok(Estimate { effort: tally.total, types })
}

struct Tally<'a> {
    limits: &'a LoadingLimits,
    total: u64,
    /// The module or component that is being read, after those around it.
    scopes: Vec<Scope>,
}

#[derive(Default)]
struct Scope {
    /// The effort of each instance of it. wasmtime works through every instance while it compiles.
    per_instance: u64,
    /// The most that `per_instance` is for any module, and any component, inside it.
    costliest_module: u64,
    costliest_component: u64,
    is_component: bool,
    receives_components: bool,
    instantiates_components: bool,
    functions: u64,
    /// Exports and tables' elements, each of which may need a trampoline.
    references: u64,
    /// Globals and segments, which wasmtime compiles into one function that sets the instance up.
    globals: u64,
    setup: u64,
}

impl Tally<'_> {
    fn add(&mut self, effort: u64) -> Result<()> {
        self.total = self.total.saturating_add(effort);
        match self.total <= micros(self.limits.total_ms) {
            true => Ok(()),
            false => Err(too_costly("it", self.total, self.limits.total_ms, "total_ms")),
        }
    }

    fn add_function(&mut self, what: impl std::fmt::Display, effort: u64) -> Result<()> {
        match effort <= micros(self.limits.function_ms) {
            true => self.add(effort),
            false => Err(too_costly(what, effort, self.limits.function_ms, "function_ms")),
        }
    }

    fn add_section(&mut self, payload: &Payload<'_>) -> Result<()> {
        match payload {
            Payload::Version { encoding, .. } => {
                let is_component = *encoding == wasmparser::Encoding::Component;
                self.scopes.push(Scope { is_component, ..Scope::default() });
                self.add(FUNCTION)
            }
            Payload::End(_) => self.end_scope(),
            _ => {
                let effort = self.scopes.last_mut().map_or(Ok(0), |scope| scope.add(payload));
                self.add(effort.map_err(not_compiled)?)
            }
        }
    }

    fn end_scope(&mut self) -> Result<()> {
        let Some(scope) = self.scopes.pop() else { return Ok(()) };
        let setup = scope.setup.saturating_add(scope.globals.saturating_pow(2) / 200);
        self.add_function("its globals, tables and data", setup)?;
        self.add(scope.references.min(scope.functions) * FUNCTION)?;
        let Some(outer) = self.scopes.last_mut() else { return Ok(()) };
        // Such a component can be applied to itself, which no sum over the binary can follow.
        if scope.receives_components && scope.instantiates_components {
            let problem = "a component inside it instantiates another that it was handed, which can cost any amount to compile; instantiate components where they are defined";
            return Err(invalid(&[problem.into()]));
        }
        let (module, component) = match scope.is_component {
            true => (scope.costliest_module, scope.costliest_component.max(scope.per_instance)),
            false => (scope.per_instance, 0),
        };
        outer.costliest_module = outer.costliest_module.max(module);
        outer.costliest_component = outer.costliest_component.max(component);
        Ok(())
    }
}

impl Scope {
    /// Takes note of a section, and gives the effort that is known from it alone.
    fn add(&mut self, payload: &Payload<'_>) -> wasmparser::Result<u64> {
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
            _ => each_instance = self.add_component_section(payload)?,
        }
        self.per_instance = self.per_instance.saturating_add(each_instance);
        Ok(once.saturating_add(each_instance))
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

/// Refuses a binary that costs far more than its size when packed would suggest. Repetition packs to
/// almost nothing, so a tiny package could otherwise take all that the largest may.
fn require_proportion(wasm: &[u8], effort: u64, limits: &LoadingLimits) -> Result<()> {
    let allowed_ms = |packed_bytes: usize| {
        limits.ms_per_kib.saturating_mul(packed_bytes as u64 / 1024).saturating_add(limits.base_ms)
    };
    let mut packer = DeflateEncoder::new(Vec::new(), Compression::fast());
    // Packing stops as soon as it has shown enough, which for most binaries is before it starts.
    for piece in wasm.chunks(64 * 1024) {
        if effort <= micros(allowed_ms(packer.get_ref().len())) {
            return Ok(());
        }
        packer.write_all(piece).map_err(not_compiled)?;
    }
    let allowed_ms = allowed_ms(packer.finish().map_err(not_compiled)?.len());
    match effort <= micros(allowed_ms) {
        true => Ok(()),
        false => Err(too_costly("for its size when packed, it", effort, allowed_ms, "ms_per_kib")),
    }
}

fn micros(millis: u64) -> u64 {
    millis.saturating_mul(1000)
}

fn too_costly(what: impl std::fmt::Display, effort: u64, allowed_ms: u64, limit: &str) -> Error {
    invalid(&[format!(
        "{what} would take too long to compile: an estimated {} ms or more, where {allowed_ms} are allowed; \
         build it with optimisation and smaller functions, or raise limits.loading.{limit}",
        effort.div_ceil(1000)
    )])
}
