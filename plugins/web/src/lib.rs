//! Reads a web page as Markdown, in parts if it is long.

mod html;
mod table;

use std::time::Duration;

use chattree_sdk::network::{Request, Response};
use chattree_sdk::{Error, Output, Result, Tool, parts};
use encoding_rs::{Encoding, UTF_8};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

chattree_sdk::tools!(Tool::new("web", read));

const ACCEPT: &str = "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5";
/// Leaves some of the call's time to convert the page.
const TIMEOUT: Duration = Duration::from_secs(20);
/// How far into a page browsers look for its encoding.
const HEAD_BYTES: usize = 1024;

/// Reads a web page, or a text or JSON file, as Markdown. A long one comes in parts. It needs the
/// address: it cannot search, log in or run scripts.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Read {
    /// Such as https://example.com/page
    url: String,
    /// Which part of a long page to read. The first by default.
    #[schemars(range(min = 1))]
    part: Option<usize>,
}

fn read(Read { url, part }: Read) -> Result<Output> {
    // After a slash command, the part follows the address.
    let typed = url.trim().rsplit_once(' ').and_then(|(url, part)| Some((url, part.parse().ok()?)));
    let (url, part) = typed.unwrap_or((url.trim(), part.unwrap_or(1)));
    let url = parse(url)?;
    let response = Request::get(url.as_str()).header("accept", ACCEPT).timeout(TIMEOUT).send()?;
    let url = response.redirected_to().map_or(Ok(url), parse)?;
    if response.status >= 300 {
        let advice = match response.status {
            404 | 410 => "check the address",
            401 | 403 => "it wants a login, or lets only browsers in",
            _ => "try again later",
        };
        return Err(Error::failed(format!("{url} answered {}; {advice}", response.status)));
    }
    let text = to_markdown(&response, &url)?;
    if text.trim().is_empty() {
        return Err(Error::failed(format!(
            "{url} has no text; it may need scripts, and so a browser"
        )));
    }
    Ok(Output::text(format!("From <{url}>\n\n{}", parts::pick(&text, part)?)).for_model())
}

fn parse(address: &str) -> Result<Url> {
    let scheme = if address.contains("://") { "" } else { "https://" };
    Url::parse(&format!("{scheme}{address}")).map_err(|error| {
        Error::invalid_argument(format!(
            "that is not an address ({error}); write https://example.com/page"
        ))
    })
}

fn to_markdown(response: &Response, url: &Url) -> Result<String> {
    let content_type = response.header("content-type").unwrap_or("text/html").to_ascii_lowercase();
    let kind = content_type.split(';').next().unwrap_or_default().trim();
    let is_html = kind.contains("html");
    if !is_html
        && !kind.starts_with("text/")
        && !["json", "xml", "yaml", "script"].iter().any(|it| kind.ends_with(it))
    {
        return Err(Error::failed(format!("{url} is {kind}, and only pages and text can be read")));
    }
    let head = String::from_utf8_lossy(&response.body[..response.body.len().min(HEAD_BYTES)]);
    let encoding =
        charset(&content_type).or_else(|| charset(&head.to_ascii_lowercase()).filter(|_| is_html));
    let (text, ..) = encoding.unwrap_or(UTF_8).decode(&response.body);
    if is_html { html::to_markdown(&text, url) } else { Ok(text.into_owned()) }
}

/// The encoding that a Content-Type or a `<meta>` tag in `text` names.
fn charset(text: &str) -> Option<&'static Encoding> {
    let value = text.split_once("charset=")?.1.trim_start_matches(['"', '\'']);
    Encoding::for_label(value.split(['"', '\'', ';', ' ', '/', '>']).next()?.as_bytes())
}
