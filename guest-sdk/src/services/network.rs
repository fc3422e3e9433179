//! HTTP and HTTPS. Needs `network.http`, and `network.local` for loopback and private addresses.
//!
//! ```
//! use chattree_sdk::network::Request;
//!
//! # fn example() -> chattree_sdk::Result {
//! #[derive(serde::Deserialize)]
//! struct Weather {
//!     celsius: f64,
//! }
//!
//! let weather: Weather = Request::get("https://example.org/weather")
//!     .query("city", "São Paulo")
//!     .bearer_auth("token")
//!     .send()?
//!     .error_for_status()?
//!     .json()?;
//! # Ok(()) }
//! ```

use std::borrow::Cow;
use std::fmt::Display;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::bindings::network;
use crate::{Error, Header, Result, json};

/// How much of a refusal's body its error quotes, in characters.
const EXCERPT: usize = 200;

/// A request that is being built.
#[derive(Clone, Debug, PartialEq)]
#[must_use = "a request does nothing until it is sent"]
pub struct Request(network::Request);

impl Request {
    /// A request with any method.
    pub fn new(method: impl Into<String>, url: impl Into<String>) -> Self {
        Self(network::Request {
            method: method.into(),
            url: url.into(),
            headers: Vec::new(),
            body: Vec::new(),
            timeout_ms: None,
        })
    }

    /// A GET request.
    pub fn get(url: impl Into<String>) -> Self {
        Self::new("GET", url)
    }

    /// A POST request.
    pub fn post(url: impl Into<String>) -> Self {
        Self::new("POST", url)
    }

    /// A PUT request.
    pub fn put(url: impl Into<String>) -> Self {
        Self::new("PUT", url)
    }

    /// A PATCH request.
    pub fn patch(url: impl Into<String>) -> Self {
        Self::new("PATCH", url)
    }

    /// A DELETE request.
    pub fn delete(url: impl Into<String>) -> Self {
        Self::new("DELETE", url)
    }

    /// Adds a parameter to the URL, escaped.
    pub fn query(mut self, name: &str, value: impl Display) -> Self {
        let url = &mut self.0.url;
        let fragment = url.split_off(url.find('#').unwrap_or(url.len()));
        if !url.contains('?') {
            url.push('?');
        }
        let query_start = url.find('?').map_or(0, |mark| mark + 1);
        form_urlencoded::Serializer::for_suffix(&mut *url, query_start)
            .append_pair(name, &value.to_string());
        url.push_str(&fragment);
        self
    }

    /// Adds a header, after any of the same name.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.headers.push(Header { name: name.into(), value: value.into() });
        self
    }

    /// Adds `Authorization: Bearer <token>`.
    pub fn bearer_auth(self, token: impl Display) -> Self {
        self.header("authorization", format!("Bearer {token}"))
    }

    /// Sets the body, of up to 4 MiB.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.0.body = body.into();
        self
    }

    /// Sets a JSON body, and its content type unless one is set.
    pub fn json(self, value: &(impl Serialize + ?Sized)) -> Result<Self> {
        Ok(self.typed_body("application/json", json::encode(value)?))
    }

    /// Sets a form as the body, and its content type unless one is set.
    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.typed_body("application/x-www-form-urlencoded", body)
    }

    /// 30 s by default and 60 s at most. The call's deadline applies too.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.0.timeout_ms = Some(timeout.as_millis().try_into().unwrap_or(u32::MAX));
        self
    }

    /// Sends the request and follows up to 5 redirects. Any status is a success.
    ///
    /// Errors: those of [`network::send`].
    pub fn send(&self) -> Result<Response> {
        let network::Response { status, headers, body } = network::send(&self.0)?;
        Ok(Response { status, headers, body })
    }

    fn typed_body(self, content_type: &str, body: String) -> Self {
        match find(&self.0.headers, "content-type") {
            Some(_) => self.body(body),
            None => self.header("content-type", content_type).body(body),
        }
    }
}

/// A server's answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    /// Such as 200.
    pub status: u16,
    /// Names are in lower case; the values of a repeated name keep their order.
    pub headers: Vec<Header>,
    /// With gzip already decoded.
    pub body: Vec<u8>,
}

impl Response {
    /// The first value of a header, whatever the case of its name.
    pub fn header(&self, name: &str) -> Option<&str> {
        find(&self.headers, name)
    }

    /// The address that answered, if the request was redirected.
    pub fn redirected_to(&self) -> Option<&str> {
        self.header("chattree-final-url")
    }

    /// The body as UTF-8, with what is not valid replaced.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// The body, read as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        json::decode(&self.body, "the response")
    }

    /// Turns a status of 400 or more into an [`Error::Failed`] that quotes the start of the body.
    pub fn error_for_status(self) -> Result<Self> {
        if self.status < 400 {
            return Ok(self);
        }
        let excerpt: String = self.text().trim().chars().take(EXCERPT).collect();
        let separator = if excerpt.is_empty() { "" } else { ": " };
        Err(Error::Failed(format!("the server answered {}{separator}{excerpt}", self.status)))
    }
}

fn find<'a>(headers: &'a [Header], name: &str) -> Option<&'a str> {
    let header = headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
    Some(&header.value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn query_is_escaped_and_goes_before_the_fragment() {
        for (url, expected) in [
            ("/a", "/a?q=x%26y%3D%C3%A9+%23"),
            ("/a?", "/a?q=x%26y%3D%C3%A9+%23"),
            ("/a?n=1#top", "/a?n=1&q=x%26y%3D%C3%A9+%23#top"),
            ("/a#why?", "/a?q=x%26y%3D%C3%A9+%23#why?"),
        ] {
            assert_eq!(Request::get(url).query("q", "x&y=é #").0.url, expected);
        }
    }

    #[test]
    fn body_sets_its_content_type_unless_there_is_one() {
        let form = Request::post("/").form(&[("a", "1 2"), ("b", "&")]).0;
        assert_eq!(form.body, b"a=1+2&b=%26");
        assert_eq!(find(&form.headers, "content-type"), Some("application/x-www-form-urlencoded"));

        let typed = Request::post("/").header("Content-Type", "text/json").json(&[1]).unwrap().0;
        assert_eq!((typed.body, typed.headers.len()), (b"[1]".to_vec(), 1));
    }

    #[test]
    fn refusal_quotes_the_start_of_the_body() {
        let response = |status| Response { status, headers: vec![], body: "é".repeat(999).into() };
        assert!(response(399).error_for_status().is_ok());
        let expected = format!("the server answered 400: {}", "é".repeat(EXCERPT));
        assert_eq!(response(400).error_for_status(), Err(Error::Failed(expected)));
    }
}
