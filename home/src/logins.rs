//! The logins that `docker login` and `oras login` keep, in Docker's file or with its helpers.

use std::io::ErrorKind::NotFound;
use std::path::PathBuf;

use chattree_host::{Error, ErrorKind, RegistryLogin, Result};
use docker_credential::{CredentialRetrievalError, DockerCredential, get_credential_from_reader};
use serde_json::{Map, Value};

use crate::environment::variable;

/// What Docker calls Docker Hub among its logins.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";
/// What every helper prints, by Docker's protocol, when it has no login for a registry.
const UNKNOWN_TO_HELPER: &str = "credentials not found";

pub(crate) fn from_docker(registry: &str) -> Result<Option<RegistryLogin>> {
    let Some(path) = config_path() else { return Ok(None) };
    let unusable = |problem: &str| {
        Error::new(ErrorKind::Usage, format!("the one in {} {problem}", path.display()))
    };
    let config = match std::fs::read_to_string(&path) {
        Err(error) if error.kind() == NotFound => return Ok(None),
        Err(error) => return Err(unusable(&format!("cannot be read ({error})")).with_source(error)),
        Ok(config) => config,
    };
    let mut config: Map<String, Value> =
        serde_json::from_str(config.trim_start_matches('\u{feff}'))
            .map_err(|_| unusable("is malformed"))?;
    // Docker asks only the helper if it has one, whereas the library would take a leftover entry first.
    if config.get("credsStore").and_then(Value::as_str).is_some_and(|it| !it.is_empty()) {
        config.remove("auths");
    }
    let config = Value::from(config).to_string();
    let registry = if registry == "docker.io" { DOCKER_HUB } else { registry };
    // A helper's output stays out of the message, since it may hold the password.
    use CredentialRetrievalError::*;
    match get_credential_from_reader(config.as_bytes(), registry) {
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            Ok(Some(RegistryLogin::Password(user, password)))
        }
        Ok(DockerCredential::IdentityToken(token)) => Ok(Some(RegistryLogin::IdentityToken(token))),
        Err(NoCredentialConfigured) => Ok(None),
        Err(HelperFailure { stdout, .. }) if stdout.contains(UNKNOWN_TO_HELPER) => Ok(None),
        Err(HelperCommunicationError | HelperFailure { .. } | MalformedHelperResponse) => {
            Err(unusable("is with a docker-credential helper that is missing or has failed"))
        }
        Err(_) => Err(unusable("is malformed")),
    }
}

fn config_path() -> Option<PathBuf> {
    let in_home = || Some(std::env::home_dir()?.join(".docker"));
    Some(variable("DOCKER_CONFIG").map(PathBuf::from).or_else(in_home)?.join("config.json"))
}
