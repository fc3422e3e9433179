//! Tells the linker how the library is found, and what it exports.

fn main() {
    let arguments: &[&str] = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux" | "android") => &[
            "-Wl,-soname,libchattree_c.so",
            // wasmtime's signal handlers stay for the life of the process, so it must never be unloaded.
            "-Wl,-z,nodelete",
            // rustc would also export the unmangled functions of dependencies.
            "-Wl,--exclude-libs,ALL",
        ],
        Ok("macos") => &["-Wl,-install_name,@rpath/libchattree_c.dylib"],
        _ => &[],
    };
    arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-cdylib={argument}"));
    println!("cargo::rerun-if-changed=build.rs");
}
