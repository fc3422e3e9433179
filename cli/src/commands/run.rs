//! `chattree run`.

use std::path::{Path, PathBuf};
use std::pin::pin;

use async_trait::async_trait;
use chattree_host::providers::FilePicker;
use chattree_host::{Caller, ErrorKind, Host, Request, ServiceError, Trace};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::Context;
use super::call_log::CallLog;
use super::context::session;
use super::selection::{AccessFlags, GrantFlags, declared};
use crate::failure::{Failure, Result};
use crate::terminal::{Console, event, output, prompts};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A folder, a package, a .wasm file, or an installed plugin's command, alias or id
    plugin: String,
    /// The text for the plugin. Put -- before text that starts with -
    #[arg(group = "input", allow_negative_numbers = true)]
    text: Vec<String>,
    /// Read the text from a file, or from stdin for -
    #[arg(long, value_name = "PATH", group = "input")]
    input_file: Option<PathBuf>,
    /// Make a structured call with this JSON object, as a model would
    #[arg(long, value_name = "JSON", group = "input")]
    args: Option<String>,
    /// Check --args against the tool's schema first, as a model's arguments are
    #[arg(long, requires = "args")]
    validate: bool,
    /// Call another of the plugin's tools, or a library's function
    #[arg(long, value_name = "COMMAND")]
    tool: Option<String>,
    /// The chat's language, such as es
    #[arg(long, value_name = "CODE")]
    lang: Option<String>,
    /// The file to hand over when the plugin asks for one
    #[arg(long, value_name = "PATH")]
    pick: Option<PathBuf>,
    #[command(flatten)]
    grants: GrantFlags,
    #[command(flatten)]
    access: AccessFlags,
    /// Show each host call with its time, and the fuel and memory used
    #[arg(long)]
    trace: bool,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let console = &context.console;
    if let Some(path) = args.pick.as_ref().filter(|path| !path.is_file()) {
        return Err(Failure::usage(format!("--pick: {} is not a file", path.display())));
    }
    let host = context.host_with(|providers| {
        let providers = prompts::add_providers(console, providers);
        match &args.pick {
            Some(path) => providers.picker(FixedPicker(path.clone())),
            None => providers,
        }
    })?;
    let target = context.resolve_to_run(&host, &args.plugin).await?;
    let plugin = host.plugin_for(&target).await?;
    let grants = args.grants.select(&plugin.manifest().id, &declared(&plugin))?;
    host.grant_temporarily(plugin.id(), grants)?;
    let access = args.access.select();
    if !access.is_empty() {
        host.grant_access_temporarily(plugin.id(), access)?;
    }

    let trace = args.trace.then(Trace::new);
    let mut request = request(&host, target, &args).await?;
    if let Some(trace) = &trace {
        request = request.trace(trace);
    }
    let activity = format!("Running {}", plugin.manifest().name);
    let log = CallLog::begin(&host, &plugin);
    let outcome =
        console.busy(&activity, showing_events(console, &host, host.invoke(request))).await;
    host.stop_extensions().await;
    if let Some(log) = log.filter(|_| outcome.is_err()) {
        log.show(console);
    }
    if let Some(trace) = &trace {
        console.note(&output::trace(console.stderr(), trace));
    }

    let result = outcome.map_err(|error| context.with_remedy(error, &plugin))?;
    context.show_result(&result, &plugin)
}

async fn request(host: &Host, target: String, args: &Args) -> Result<Request> {
    let mut request = match (&args.args, &args.input_file) {
        (Some(json), _) => {
            let arguments = json.parse().map_err(|error| {
                Failure::usage(format!(
                    "--args is not JSON ({error}); give an object, such as '{{\"input\": \"text\"}}'"
                ))
            })?;
            let request = Request::json_arguments(target, arguments);
            if args.validate { request.validate() } else { request }
        }
        (_, Some(path)) => {
            Request::text(target, read_text(path, host.limits().call.max_payload_bytes).await?)
        }
        _ => Request::text(target, args.text.join(" ")),
    };
    if let Some(tool) = &args.tool {
        request = request.tool(tool);
    }
    Ok(request.session(session("cli", args.lang.as_deref())))
}

/// A file's text, or stdin's for `-`, without a byte order mark.
pub(super) async fn read_text(path: &Path, max_bytes: usize) -> Result<String> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "stdin".into() } else { path.display().to_string() };
    let unreadable = |error| Failure::usage(format!("{name} cannot be read: {error}"));
    let source: Box<dyn AsyncRead + Unpin> = match is_stdin {
        true => Box::new(tokio::io::stdin()),
        false => Box::new(tokio::fs::File::open(path).await.map_err(unreadable)?),
    };
    let mut bytes = Vec::new();
    let mut source = source.take((max_bytes as u64).saturating_add(1));
    source.read_to_end(&mut bytes).await.map_err(unreadable)?;
    if bytes.len() > max_bytes {
        let message = format!("{name} has more than {max_bytes} bytes; send less");
        return Err(Failure::new(ErrorKind::InputTooLarge, message));
    }
    let text = std::str::from_utf8(&bytes).map_err(|error| {
        Failure::usage(format!("{name} is not text ({error}); save it as UTF-8"))
    })?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text).to_owned())
}

/// Makes calls, and shows host events as they come.
pub(super) async fn showing_events<T>(
    console: &Console,
    host: &Host,
    calls: impl Future<Output = T>,
) -> T {
    let show = |event| event::show(console, &event);
    let mut events = host.events();
    let mut call = pin!(async {
        let outcome = calls.await;
        // What the call has published would be lost with the process.
        host.flush().await;
        outcome
    });
    let outcome = loop {
        tokio::select! {
            biased;
            Some(event) = events.next() => show(event),
            outcome = &mut call => break outcome,
        }
    };
    std::iter::from_fn(|| events.try_next()).for_each(show);
    outcome
}

/// Answers every request for a file with `--pick`.
struct FixedPicker(PathBuf);

#[async_trait]
impl FilePicker for FixedPicker {
    async fn pick(
        &self,
        _: &Caller,
        _: Option<&str>,
        _: &[String],
    ) -> Result<Option<PathBuf>, ServiceError> {
        Ok(Some(self.0.clone()))
    }
}
