//! How large a component's types are when written out.
//!
//! A type can name an earlier one twice, so twenty definitions make a million nodes. wasmparser and
//! wasmtime walk all of them each time that a function or an instance of that type is used.

use std::collections::HashMap;

use wasmparser::component_types::{
    ComponentAnyTypeId, ComponentDefinedType, ComponentEntityType, ComponentItem, ComponentValType,
};
use wasmparser::types::TypesRef;

/// The types of one component, as far as they have been validated.
#[derive(Default)]
pub(super) struct TypeSizes {
    /// The nodes in the largest.
    pub(super) largest: u64,
    known: HashMap<ComponentAnyTypeId, u64>,
    /// How many of its types, functions and instances have been looked at.
    seen: [u32; 3],
}

impl TypeSizes {
    /// Takes in what the last section has added.
    pub(super) fn update(&mut self, types: TypesRef<'_>) {
        let counts = [
            types.component_type_count(),
            types.component_function_count(),
            types.component_instance_count(),
        ];
        let seen = std::mem::replace(&mut self.seen, counts);
        let added = (seen[0]..counts[0])
            .map(|index| types.component_any_type_at(index))
            .chain((seen[1]..counts[1]).map(|index| types.component_function_at(index).into()))
            .chain((seen[2]..counts[2]).map(|index| types.component_instance_at(index).into()));
        for id in added {
            self.largest = self.size(types, id).max(self.largest);
        }
    }

    /// The validator has limited both the depth and the size.
    fn size(&mut self, types: TypesRef<'_>, id: ComponentAnyTypeId) -> u64 {
        if let Some(size) = self.known.get(&id) {
            return *size;
        }
        let size = parts(types, id).into_iter().fold(1, |sum: u64, part| {
            sum.saturating_add(part.map_or(1, |part| self.size(types, part)))
        });
        self.known.insert(id, size);
        size
    }
}

/// The types that a type is made of, with none for each that has no parts of its own.
fn parts(types: TypesRef<'_>, id: ComponentAnyTypeId) -> Vec<Option<ComponentAnyTypeId>> {
    let value = |ty: &ComponentValType| match ty {
        ComponentValType::Primitive(_) => None,
        ComponentValType::Type(id) => Some((*id).into()),
    };
    let item = |item: &ComponentItem| match &item.ty {
        ComponentEntityType::Module(_) => None,
        ComponentEntityType::Value(ty) => value(ty),
        ComponentEntityType::Type { referenced, .. } => Some(*referenced),
        ComponentEntityType::Func(id) => Some((*id).into()),
        ComponentEntityType::Instance(id) => Some((*id).into()),
        ComponentEntityType::Component(id) => Some((*id).into()),
    };
    match id {
        ComponentAnyTypeId::Resource(_) => Vec::new(),
        ComponentAnyTypeId::Func(id) => {
            types[id].params.iter().map(|(_, ty)| ty).chain(&types[id].result).map(value).collect()
        }
        ComponentAnyTypeId::Instance(id) => types[id].exports.values().map(item).collect(),
        ComponentAnyTypeId::Component(id) => {
            types[id].imports.values().chain(types[id].exports.values()).map(item).collect()
        }
        ComponentAnyTypeId::Defined(id) => {
            use ComponentDefinedType::*;
            match &types[id] {
                Primitive(_) | Own(_) | Borrow(_) => Vec::new(),
                Flags(names) | Enum(names) => vec![None; names.len()],
                Record(record) => record.fields.values().map(value).collect(),
                Variant(variant) => {
                    variant.cases.values().map(|case| value(case.ty.as_ref()?)).collect()
                }
                Tuple(tuple) => tuple.types.iter().map(value).collect(),
                List { element: ty, .. }
                | FixedLengthList { element: ty, .. }
                | Option { ty, .. } => vec![value(ty)],
                Map { key, value: ty, .. } => vec![value(key), value(ty)],
                Result { ok, err, .. } => ok.iter().chain(err).map(value).collect(),
                Future { ty, .. } | Stream { ty, .. } => ty.iter().map(value).collect(),
            }
        }
    }
}
