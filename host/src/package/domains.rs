//! The hosts that a plugin may reach: its manifest's `allowedDomains`, and those that the user adds.

use std::fmt;

use url::Host;

/// In a manifest, says that reaching any host is intended.
pub(super) const ANY_HOST: &str = "*";

/// Any host, or those that match a rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Domains(Option<Vec<Rule>>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rule {
    Exact(String),
    /// Holds the dot and the parent: `.example.com`.
    Subdomains(String),
}

impl Rule {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        let parent = text.strip_prefix("*.");
        let host = Host::parse(parent.unwrap_or(text).trim_end_matches('.'))
            .ok()
            .filter(|host| !host.to_string().contains('*'))
            .ok_or("is not a host; write api.example.com or *.example.com, without a scheme, port or path")?;
        match (parent, host) {
            (None, host) => Ok(Self::Exact(host.to_string())),
            (Some(_), Host::Domain(name)) if psl::domain_str(&name).is_some() => {
                Ok(Self::Subdomains(format!(".{name}")))
            }
            (Some(_), _) => Err(
                "is a wildcard on a public suffix or an address; name a domain of your own, as in *.example.com",
            ),
        }
    }

    fn matches(&self, host: &str) -> bool {
        match self {
            Self::Exact(name) => host == name,
            Self::Subdomains(parent) => host.ends_with(parent),
        }
    }

    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Exact(_), Self::Subdomains(_)) => false,
            (_, Self::Exact(name) | Self::Subdomains(name)) => self.matches(name),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(name) => f.write_str(name),
            Self::Subdomains(parent) => write!(f, "*{parent}"),
        }
    }
}

impl Domains {
    /// A rule that does not parse allows nothing.
    pub(super) fn new(rules: Option<&[String]>) -> Self {
        let rules = rules.filter(|rules| !rules.iter().any(|rule| rule == ANY_HOST));
        Self(rules.map(|rules| rules.iter().filter_map(|rule| Rule::parse(rule).ok()).collect()))
    }

    pub(crate) fn add(&mut self, rule: &str) {
        if let Some(rules) = &mut self.0 {
            rules.extend(Rule::parse(rule));
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.as_ref().is_some_and(Vec::is_empty)
    }

    /// `host` is as `Url::host_str` gives it: in lower case, and in Punycode.
    pub(crate) fn allows(&self, host: &str) -> bool {
        let host = host.trim_end_matches('.');
        self.0.as_ref().is_none_or(|rules| rules.iter().any(|rule| rule.matches(host)))
    }

    /// Whether these allow every host that `other` does.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (None, _) => true,
            (Some(_), None) => false,
            (Some(ours), Some(theirs)) => {
                theirs.iter().all(|rule| ours.iter().any(|our| our.covers(rule)))
            }
        }
    }
}
