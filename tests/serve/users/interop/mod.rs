//! Users, with other people's programs.

#[cfg(target_os = "linux")]
mod shards;

use super::sharing_probe;
use crate::cli::BINARY;
use crate::cli::resident::node;
use crate::support::assert_contains;

#[test]
#[ignore = "interop"]
fn the_official_mcp_client_finds_the_issuer_signs_in_and_calls_a_tool() {
    let cli = sharing_probe("", &[]);
    let seen = node(&cli, include_str!("sign_in.mjs"), &[BINARY, cli.home().to_str().unwrap()]);
    assert_eq!(seen["text"], "[1]");
    assert_contains(&seen["resource"], "/v1/users/ada/mcp");
}
