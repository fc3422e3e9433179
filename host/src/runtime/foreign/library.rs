//! Calls one function of a component that has a WIT of its own.

use std::borrow::Cow;

use chattree_adapter::Fault;
use chattree_wit::host::calls::{Content, Trigger};
use serde_json::json;
use wasmtime::component::types::ComponentFunc;
use wasmtime::component::{ComponentExportIndex, InstancePre, Type, Val};
use wasmtime::{Store, ThrownException, Trap, WasmBacktrace};

use super::{
    Outcome, Sandbox, answer, failure, from_json, of_host, to_json, too_large, wrong_arguments,
};
use crate::base::{off_worker_if_large, text};
use crate::{Error, Json};

/// An error's text is cut here, to leave room for what follows it.
const ERROR_BYTES: usize = 6 * 1024;

pub(super) async fn call(
    pre: &InstancePre<Sandbox>,
    store: &mut Store<Sandbox>,
    index: &ComponentExportIndex,
    signature: &ComponentFunc,
    trigger: &Trigger,
) -> Outcome {
    let parameters: Vec<_> = signature.params().collect();
    let json = arguments(&parameters, trigger).map_err(wrong_arguments)?;
    let imports = &store.data().imports;
    let (max_values, max_bytes) =
        (imports.services.limits.call.json_nodes, imports.caller.plugin().budget.payload_bytes);
    let arguments =
        off_worker_if_large(&json, || from_json::arguments(&json, &parameters, max_values))
            .map_err(|problem| wrong_arguments(problem.to_string()))?;

    store.data_mut().open_wasi().map_err(of_host)?;
    // wasmtime counts each value that it copies out of the guest, and each byte of its strings.
    let result_bytes = max_values.saturating_mul(size_of::<Val>()).saturating_add(max_bytes);
    store.set_hostcall_fuel(store.hostcall_fuel().max(result_bytes));
    let instance = pre.instantiate_async(&mut *store).await?;
    let function = instance.get_func(&mut *store, index).expect("its component exports it");
    let mut results = vec![Val::Bool(false); signature.results().len()];
    function
        .call_async(&mut *store, &arguments, &mut results)
        .await
        .map_err(|error| explain(error, max_values))?;
    drop(arguments);

    let data = |value: &Val| to_json::write(value, max_bytes).ok_or_else(|| too_large(store));
    let result = match results.pop() {
        Some(Val::Result(result)) => result.map(|ok| ok.map(|it| *it)),
        value => Ok(value),
    };
    let message = match result {
        Ok(Some(Val::String(text))) => return answer(Content::Text(text)),
        Ok(Some(value)) => return answer(Content::Data(data(&value)?)),
        Ok(None) => return answer(Content::Data("null".into())),
        Err(None) => String::new(),
        Err(Some(error)) => match *error {
            Val::String(text) | Val::Enum(text) | Val::Variant(text, None) => text,
            value => data(&value)?,
        },
    };
    let imports = &store.data().imports;
    let message = match message.trim() {
        "" => format!("{} failed, and gave no reason", imports.caller.plugin_id()),
        _ => imports.services.logs.without_secrets(imports.caller.plugin(), message),
    };
    failure(store, text::prefix(&message, ERROR_BYTES))
}

/// An error that arose outside the guest's code is about the values that cross over.
fn explain(error: wasmtime::Error, max_values: usize) -> Fault {
    if error.is::<Trap>()
        || error.is::<WasmBacktrace>()
        || error.is::<ThrownException>()
        || error.is::<Error>()
    {
        return error.into();
    }
    Fault::Abi(format!(
        "its result cannot be taken ({}); if that has more than {max_values} values, ask for less, or \
         raise limits.call.json_nodes",
        error.root_cause()
    ))
}

/// The arguments as a JSON object. Text is the value of the one parameter that needs a value, or else
/// it is that object itself.
fn arguments<'a>(
    parameters: &[(&str, Type)],
    trigger: &'a Trigger,
) -> Result<Cow<'a, str>, String> {
    let text = match trigger {
        Trigger::Arguments(json) => return Ok(json.into()),
        Trigger::Task(task) => return Ok(task.payload.as_deref().unwrap_or("{}").into()),
        Trigger::Text(text) => text,
        Trigger::Event(event) => &event.data,
        Trigger::Installed | Trigger::Updated(_) => "",
    };
    let required: Vec<_> =
        parameters.iter().filter(|(_, ty)| !matches!(ty, Type::Option(_))).collect();
    let only = match (&required[..], parameters) {
        ([(name, ty)], _) => Some((name, ty.clone())),
        ([], [(name, Type::Option(option))]) if !text.is_empty() => Some((name, option.ty())),
        _ => None,
    };
    let json = || off_worker_if_large(text, || text.parse::<Json>().ok());
    Ok(match only {
        Some((name, Type::String | Type::Char)) => json!({*name: text}).to_string().into(),
        _ if text.trim().is_empty() => "{}".into(),
        _ => match (json(), only) {
            (Some(json), only)
                if json.as_str().starts_with('{')
                    && only.as_ref().is_none_or(|(name, ty)| !is_value_of(&json, name, ty)) =>
            {
                json.as_str().to_owned().into()
            }
            (Some(json), Some((name, _))) => {
                format!("{{{}:{}}}", json!(name), json.as_str()).into()
            }
            (None, Some((name, _))) => json!({*name: text.trim()}).to_string().into(),
            _ if parameters.is_empty() => return Err("it takes none, and no text".into()),
            _ => {
                let members: Vec<_> =
                    parameters.iter().map(|(name, _)| format!("\"{name}\": …")).collect();
                let members = members.join(", ");
                return Err(format!(
                    "it takes no plain text, but a JSON object: {{{}}}",
                    text::prefix(&members, 400)
                ));
            }
        },
    })
}

/// Whether an object is the value of the parameter `name`, rather than the arguments that hold it.
fn is_value_of(object: &Json, name: &str, ty: &Type) -> bool {
    matches!(ty, Type::Record(_) | Type::Variant(_) | Type::Result(_))
        && from_json::object(object.as_str()).is_some_and(|members| !members.contains_key(name))
}
