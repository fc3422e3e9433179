//! No byte of one call's memory reaches the next, however its instance was made and reset.

use chattree_host::users::{UserChange, Users};
use chattree_host::{ErrorKind, Host, Package, Runtime};
use serde_json::json;
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::Resolve;

use super::legacy;
use crate::support::{TestHost, package, repository};

/// Enough pages for the host to make its instances ahead of their calls.
pub(crate) const LARGE: u32 = 64;
const MAX_PAGES: u32 = 96;

/// Grows its memory to the limit, traps if any word holds the mark or its data is gone, and then fills all of
/// it with the mark. `$answer` is zeroed again, which reads as empty text. `before` runs first.
fn filler(pages: u32, before: &str) -> String {
    let end = MAX_PAGES << 16;
    format!(
        r#"(memory (export "memory") {pages})
        (data (i32.const 40000) "data")
        (func $fill (result i32) (local $at i32)
          (drop (memory.grow (i32.sub (i32.const {MAX_PAGES}) (memory.size))))
          {before}
          (if (i32.ne (i32.load (i32.const 40000)) (i32.const 0x61746164)) (then unreachable))
          (loop $words
            (if (i64.eq (i64.load (local.get $at)) (i64.const 0xa5a5a5a5a5a5a5a5)) (then unreachable))
            (br_if $words (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const {end}))))
          (memory.fill (i32.const 0) (i32.const 0xa5) (i32.const {end}))
          (memory.fill (i32.const 0) (i32.const 0) (i32.const 256))
          (i32.const 0))"#
    )
}

/// A component of a module with these items, whose `$fill` answers a call.
pub(crate) fn component(items: &str) -> Vec<u8> {
    let text = format!(
        r#"(module {items}
          (global $next (mut i32) (i32.const 1024))
          (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32)
            (global.get $next)
            (global.set $next (i32.add (global.get $next) (i32.const 1024))))
          (func (export "chattree:plugin/handler@1.1.0#invoke") (param i32) (result i32) (call $fill)))"#
    );
    let (mut module, mut wit) = (wat::parse_str(text).unwrap(), Resolve::new());
    let (contract, _) = wit.push_dir(repository().join("wit/wit")).unwrap();
    let world = wit.packages[contract].worlds["plugin"];
    embed_component_metadata(&mut module, &wit, world, StringEncoding::UTF8).unwrap();
    ComponentEncoder::default().module(&module).unwrap().encode().unwrap()
}

fn fillers(before: &str) -> [(&'static str, Package); 3] {
    let run = r#"(func (export "run") (param i32 i32) (result i32) (call $fill))"#;
    [
        ("legacy", legacy("legacy", &format!("(module {} {run})", filler(1, before)), json!({}))),
        ("small", package("small", component(&filler(17, before)), json!({}))),
        ("large", package("large", component(&filler(LARGE, before)), json!({}))),
    ]
}

#[tokio::test]
async fn a_call_that_fills_its_memory_leaves_none_of_it_to_any_user() {
    // With one slot, every call takes the memory of the one before. A larger pool makes instances ahead.
    for (slots, pagemap_scan) in [(1, false), (1, true), (256, false), (256, true)] {
        let runtime =
            Runtime::builder().call_slots(slots).extension_slots(0).pagemap_scan(pagemap_scan);
        let server = TestHost::with(|builder| builder.runtime(&runtime.build().unwrap()));
        let users = Users::new(&server);
        let mut homes = Vec::new();
        for name in ["ada", "bob"] {
            let user = users.put(&name.parse().unwrap(), UserChange::default()).await.unwrap();
            homes.push(users.open(&user).await.unwrap());
        }
        let hosts: [&Host; 2] = [homes[0].host(), homes[1].host()];
        for (command, plugin) in fillers("") {
            for host in hosts {
                host.install(&plugin).await.unwrap();
            }
            for user in [0, 0, 0, 1, 1, 1, 0, 1] {
                let called = hosts[user].invoke(&*format!("/{command}")).await;
                called
                    .unwrap_or_else(|error| panic!("{slots} slots, scan {pagemap_scan}: {error}"));
            }
        }
    }
}

#[tokio::test]
async fn the_fillers_would_notice_one_marked_word() {
    let host = TestHost::new();
    let last = (MAX_PAGES << 16) - 8;
    let mark = format!("(i64.store (i32.const {last}) (i64.const 0xa5a5a5a5a5a5a5a5))");
    for (command, plugin) in fillers(&mark) {
        host.add(&plugin).await;
        assert_eq!(host.invoke(&*format!("/{command}")).await.unwrap_err().kind(), ErrorKind::Trap);
    }
}
