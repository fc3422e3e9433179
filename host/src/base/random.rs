//! Randomness from the operating system.

/// Fills `bytes` with cryptographically secure random values.
pub(crate) fn fill(bytes: &mut [u8]) {
    // Panicking is right here: without entropy, handles and nonces would be guessable, and no input
    // can cause this failure.
    getrandom::fill(bytes).expect("the operating system has a random number generator");
}

/// `prefix` and 32 unguessable hex digits.
pub(crate) fn id(prefix: &str) -> String {
    let mut bytes = [0; 16];
    fill(&mut bytes);
    format!("{prefix}{}", hex::encode(bytes))
}
