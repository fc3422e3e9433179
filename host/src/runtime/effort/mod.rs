//! Estimates what compiling a binary will cost, before any of that is spent.
//!
//! Cranelift cannot be interrupted, and its time and memory grow with the square of some shapes of
//! code, so a few hundred bytes of package can keep it busy for hours. This validates the binary in
//! one pass and adds up an *effort*, in about microseconds of one core. The weights were fitted to the
//! worst shapes that we know, so ordinary code compiles faster than its estimate.

mod function;
mod scope;
mod type_sizes;

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use wasmparser::types::Types;
use wasmparser::{Parser, Payload, ValidPayload, Validator, WasmFeatures};

use super::program::{invalid, not_compiled};
use crate::limits::LoadingLimits;
use crate::{Error, Result};
use scope::Scope;

/// Any function, and likewise each trampoline that leads into one or out of one.
const FUNCTION: u64 = 250;
/// Passing one argument or result.
const VALUE: u64 = 8;

/// A binary that is valid and within the limits.
pub(super) struct Estimate {
    pub(super) effort: u64,
    pub(super) types: Types,
}

/// Fails if the binary is invalid, or would cost more than `limits` allow.
pub(super) fn estimate(wasm: &[u8], limits: &LoadingLimits) -> Result<Estimate> {
    walk(wasm, limits, true)
}

/// A component's types, without a look at its code. It fails if they alone are far too costly.
pub(crate) fn component_types(wasm: &[u8]) -> Result<Types> {
    walk(wasm, &LoadingLimits::default(), false).map(|estimate| estimate.types)
}

fn walk(wasm: &[u8], limits: &LoadingLimits, with_modules: bool) -> Result<Estimate> {
    let mut tally = Tally { limits, total: 0, scopes: Vec::new() };
    // wasmtime refuses the features that it lacks, in its own words.
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let (mut proportion, mut types) = (Proportion::new(wasm, limits), None);
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload.map_err(not_compiled)?;
        refuse_shared_memory(&payload)?;
        let is_in_module = tally.scopes.last().is_some_and(|scope| !scope.is_component);
        if with_modules || !is_in_module || matches!(payload, Payload::End(_)) {
            tally.add_section(&payload)?;
        }
        proportion.require(tally.total)?;
        match validator.payload(&payload).map_err(not_compiled)? {
            ValidPayload::Func(function, body) if with_modules => {
                let (index, validator) =
                    (function.index, function.into_validator(Default::default()));
                let effort = function::effort(validator, &body, micros(limits.function_ms));
                tally.add_function(
                    format_args!("its function {index}"),
                    effort.map_err(not_compiled)?,
                )?;
            }
            ValidPayload::End(outermost) => types = Some(outermost),
            _ => tally.note_types(&validator),
        }
    }
    let types = types.ok_or_else(|| invalid(&["it is cut short; build it again".into()]))?;
    Ok(Estimate { effort: tally.total, types })
}

/// wasmtime would compile such a binary, and refuse it only at each call.
fn refuse_shared_memory(payload: &Payload<'_>) -> Result<()> {
    match payload {
        Payload::MemorySection(memories)
            if memories.clone().into_iter().flatten().any(|it| it.shared) =>
        {
            Err(invalid(&[
                "it has a shared memory, which is for threads; build it without threads".into(),
            ]))
        }
        _ => Ok(()),
    }
}

struct Tally<'a> {
    limits: &'a LoadingLimits,
    total: u64,
    /// The module or component that is being read, after those around it.
    scopes: Vec<Scope>,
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

    fn note_types(&mut self, validator: &Validator) {
        let component = self.scopes.last_mut().filter(|scope| scope.is_component);
        if let Some((scope, types)) = component.zip(validator.types(0)) {
            scope.types.update(types);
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
        outer.types.largest = outer.types.largest.max(scope.types.largest);
        outer.costliest_module = outer.costliest_module.max(module);
        outer.costliest_component = outer.costliest_component.max(component);
        Ok(())
    }
}

/// Refuses a binary that costs far more than its size when packed would suggest. Repetition packs to
/// almost nothing, so a tiny package could otherwise take all that the largest may.
struct Proportion<'a> {
    limits: &'a LoadingLimits,
    unpacked: std::slice::Chunks<'a, u8>,
    packer: DeflateEncoder<Vec<u8>>,
}

impl<'a> Proportion<'a> {
    fn new(wasm: &'a [u8], limits: &'a LoadingLimits) -> Self {
        let packer = DeflateEncoder::new(Vec::new(), Compression::fast());
        Self { limits, unpacked: wasm.chunks(64 * 1024), packer }
    }

    /// Packs only as much as it takes to allow `effort`, which for most binaries is nothing.
    fn require(&mut self, effort: u64) -> Result<()> {
        loop {
            let packed_kib = self.packer.get_ref().len() as u64 / 1024;
            let allowed_ms = self
                .limits
                .ms_per_kib
                .saturating_mul(packed_kib)
                .saturating_add(self.limits.base_ms);
            if effort <= micros(allowed_ms) {
                return Ok(());
            }
            let refusal =
                || too_costly("for its size when packed, it", effort, allowed_ms, "ms_per_kib");
            let piece = self.unpacked.next().ok_or_else(refusal)?;
            self.packer
                .write_all(piece)
                .and_then(|()| self.packer.flush())
                .map_err(not_compiled)?;
        }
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
