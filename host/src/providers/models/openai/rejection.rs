//! An endpoint's errors, and what each means for the plugin and the user.

use std::time::Duration;

use http::{Response, StatusCode};
use serde_json::Value;

use super::endpoint::Endpoint;
use crate::ServiceError;
use crate::base::text::quoted;

pub(super) struct Rejection {
    status: StatusCode,
    message: String,
    /// The error's `code` and `type`. Servers differ in which of them names the cause.
    labels: [String; 2],
    param: String,
    pub(super) retry_after: Option<Duration>,
}

impl Rejection {
    /// Gateways that have already sent their status report a later failure under 200.
    pub(super) fn of(response: &Response<Vec<u8>>, reply: &Value) -> Option<Self> {
        // Gemini puts its error in a list, and vLLM gives it no wrapper.
        let reply = reply.get(0).unwrap_or(reply);
        let error = match &reply["error"] {
            Value::Null if response.status().is_success() => return None,
            Value::Null if reply.is_object() => reply,
            error => error,
        };
        let field = |name| error[name].as_str().unwrap_or_default().to_owned();
        let wait = |name, per_second: f64| {
            let number: f64 = response.headers().get(name)?.to_str().ok()?.parse().ok()?;
            Duration::try_from_secs_f64(number / per_second).ok()
        };
        Some(Self {
            status: response.status(),
            message: message_of(error),
            labels: [field("code"), field("type")],
            param: field("param"),
            retry_after: wait("retry-after-ms", 1000.0).or_else(|| wait("retry-after", 1.0)),
        })
    }

    fn is(&self, label: &str) -> bool {
        self.labels.iter().any(|own| own == label)
    }

    fn is_out_of_credit(&self) -> bool {
        self.is("insufficient_quota") || self.status == StatusCode::PAYMENT_REQUIRED
    }

    fn is_about_key(&self) -> bool {
        self.status == StatusCode::UNAUTHORIZED || self.is("invalid_api_key")
    }

    /// Servers share no codes for most causes, so the message's text is matched.
    fn mentions(&self, phrases: &[&str]) -> bool {
        let message = self.message.to_lowercase();
        phrases.iter().any(|phrase| message.contains(phrase))
    }

    fn is_bad_request(&self) -> bool {
        matches!(self.status.as_u16(), 400 | 422) && !self.is_about_key()
    }

    /// Whether it refuses the request, and names `key` as the cause.
    pub(super) fn blames(&self, key: &str) -> bool {
        // Gateways pass a model's refusal on under a status of their own.
        let is_refusal = self.is_bad_request() || matches!(self.status.as_u16(), 200 | 500);
        is_refusal && (self.param == key || self.mentions(&[key]))
    }

    pub(super) fn is_unsupported(&self) -> bool {
        self.is("unsupported_parameter")
            || self.mentions(&[
                "not support",
                "unsupported",
                "not allowed",
                "not permitted",
                "unrecognized",
            ])
    }

    /// llama.cpp and Ollama report this under 500.
    pub(super) fn is_too_long(&self) -> bool {
        self.is("context_length_exceeded")
            || self.is_bad_request()
                && self.mentions(&["maximum context length", "prompt is too long"])
            || self.is("exceed_context_size_error")
            || self.status == StatusCode::PAYLOAD_TOO_LARGE
            || self.status == StatusCode::INTERNAL_SERVER_ERROR
                && self.mentions(&[
                    "too large",
                    "too long",
                    "batch size",
                    "context length",
                    "context size",
                ])
    }

    /// Whether fewer or shorter texts might be embedded.
    pub(super) fn may_be_caused_by_input(&self) -> bool {
        // Ollama's model crashes with no explanation on a text that is too long.
        let has_crashed =
            self.status == StatusCode::INTERNAL_SERVER_ERROR && self.message.ends_with("EOF");
        self.is_too_long() || has_crashed || self.is_bad_request() && !self.is_out_of_credit()
    }

    /// Whether the same request could work a moment later.
    pub(super) fn is_transient(&self) -> bool {
        matches!(self.status.as_u16(), 429 | 500 | 502 | 503)
            && !self.is_out_of_credit()
            && !self.is_too_long()
    }

    pub(super) fn explain(&self, endpoint: &Endpoint, model: &str) -> ServiceError {
        use ServiceError::{Failed, InvalidArgument, LimitExceeded, Timeout, Unsupported};

        let status = self.status.as_u16();
        // An error about the key shows a part of it, which `quote` cannot recognise.
        let is_about_key = self.is_about_key();
        let words = match endpoint.quote(&self.message) {
            words if words.is_empty() || is_about_key => String::new(),
            words => format!(": {words}"),
        };
        let say = |what: &str, remedy: &str| {
            format!("{endpoint} {what} (HTTP {status}{words}); {remedy}")
        };
        let later = match self.retry_after.filter(|wait| !wait.is_zero()) {
            Some(wait) => format!("try again in {} s", wait.as_secs_f64().ceil()),
            None => "try again later".to_owned(),
        };
        match status {
            _ if is_about_key && endpoint.has_key() => {
                Failed(say("refused the API key", "correct it in the host's configuration"))
            }
            _ if is_about_key => {
                Failed(say("needs an API key", "set one in the host's configuration"))
            }
            _ if self.is_out_of_credit() => {
                LimitExceeded(say("has no credit left for this account", "check its billing"))
            }
            _ if self.is_too_long() => {
                LimitExceeded(say("found the text too long for its model", "send less"))
            }
            400 | 422 if self.param == "temperature" => {
                InvalidArgument(say("refused the temperature", "leave it out of extra_body"))
            }
            403 => Failed(say("denied access", "check what the API key and the account may use")),
            404 | 501 => Unsupported(say(
                &format!("does not serve the model {} for this", quoted(model)),
                "check the model's name and the URL, which usually ends in /v1, in the host's \
                 configuration",
            )),
            200 => Failed(say("failed after it had taken the request", &later)),
            408 | 504 => Timeout(say("timed out", &later)),
            429 => LimitExceeded(say("is rate-limited", &later)),
            500.. => Failed(say("failed or is overloaded", &later)),
            _ => Failed(say("refused the request", "check the text and the configured model")),
        }
    }
}

/// OpenRouter has the model's own words in `metadata`. Servers written with FastAPI give a `detail`,
/// which may be a list of faulty fields.
fn message_of(error: &Value) -> String {
    let words = [&error["metadata"]["raw"], &error["message"], &error["detail"]]
        .into_iter()
        .find(|words| !words.is_null());
    match words.or(error.is_string().then_some(error)) {
        Some(Value::String(words)) => words.clone(),
        other => other.map(Value::to_string).unwrap_or_default(),
    }
}
