//! Granted folders, through both previews of WASI.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use chattree_host::{Access, AuditAction, ErrorKind, InstallOptions, Request, Runtime};

use super::binaries::{CAT, both_previews, module};
use super::{bare, call, failure, host, host_with};
use crate::support::{TestHost, assert_contains, eventually, files_under};

const QUOTA: u64 = 100_000;

/// A folder beside the home, with `a.txt` in it and `secret.txt` next to it.
fn papers(host: &TestHost) -> PathBuf {
    let folder = host.scratch().canonicalize().unwrap().join("papers");
    fs::create_dir_all(folder.join("inner")).unwrap();
    fs::write(folder.join("a.txt"), "inside").unwrap();
    fs::write(host.scratch().join("secret.txt"), "outside").unwrap();
    folder
}

/// A host with `/tool`, which may write to an empty folder.
async fn with_writer(wasm: Vec<u8>) -> (TestHost, PathBuf) {
    let host = host_with(|limits| limits.access.folder_bytes = QUOTA);
    let (id, folder) = (host.add(&bare("tool", wasm)).await, host.scratch().join("out"));
    fs::create_dir(&folder).unwrap();
    host.grant_access(&id, [Access::WritableFolder(folder.clone())]).unwrap();
    (host, folder)
}

fn make_pipe(folder: &Path) {
    assert!(
        std::process::Command::new("mkfifo").arg(folder.join("pipe")).status().unwrap().success()
    );
}

async fn run(host: &TestHost) -> String {
    host.invoke("/tool").await.unwrap().text().into_owned()
}

fn log(host: &TestHost) -> String {
    host.logs("local.tool", 100).unwrap().join("\n")
}

#[tokio::test]
async fn a_folder_is_readable_from_its_grant_until_it_is_revoked() {
    for wasm in both_previews(CAT) {
        let host = host();
        let (id, folder) = (host.add(&bare("cat", wasm)).await, papers(&host));
        failure(host.invoke("/cat a.txt").await, ErrorKind::Plugin);

        host.grant_access(&id, [Access::Folder(folder.join("inner/.."))]).unwrap();
        assert_eq!(host.reopen().invoke("/cat a.txt").await.unwrap().text(), "inside");
        assert_contains(&host.tools_of(&id).unwrap()[0].description, folder.to_str().unwrap());

        host.revoke_access(&id, [Access::Folder(folder.clone())]).unwrap();
        failure(host.invoke("/cat a.txt").await, ErrorKind::Plugin);
        let audit: Vec<_> = host
            .audit(Some(&id), 2)
            .unwrap()
            .into_iter()
            .map(|it| (it.action, it.detail))
            .collect();
        let detail = format!("the folder {} (read)", folder.display());
        assert_eq!(audit, [(AuditAction::Granted, detail.clone()), (AuditAction::Revoked, detail)]);
    }
}

#[tokio::test]
async fn a_failure_over_a_path_that_was_not_granted_says_so() {
    let host = host();
    let (id, folder) =
        (host.add(&bare("tool", module("(call $exit (i32.const 1))"))).await, papers(&host));
    let fail = async |path: &Path| {
        failure(
            call(&host, "tool", serde_json::json!({"args": ["-v", path]})).await,
            ErrorKind::Plugin,
        )
    };
    assert_contains(
        fail(&folder.join("a.txt")).await,
        "it has no folder; the user can run `chattree grant local.tool --folder",
    );
    host.grant_access(&id, [Access::Folder(folder.join("inner"))]).unwrap();
    assert_contains(
        fail(&folder.join("a.txt")).await,
        &format!("it has only {}/inner;", folder.display()),
    );
    assert_eq!(fail(&folder.join("inner/a.txt")).await, "local.tool exited with status 1");
}

#[tokio::test]
async fn it_has_the_same_path_as_on_the_host() {
    for wasm in both_previews("(call $show_first_folder)") {
        let (host, folder) = with_writer(wasm).await;
        assert_eq!(PathBuf::from(run(&host).await), folder.canonicalize().unwrap());
    }
}

#[tokio::test]
async fn nothing_outside_is_reachable() {
    for wasm in both_previews(CAT) {
        let host = host();
        let (id, folder) = (host.add(&bare("cat", wasm)).await, papers(&host));
        let secret = host.scratch().join("secret.txt");
        for (target, link) in [
            (secret.to_str().unwrap(), "whole"),
            ("../secret.txt", "relative"),
            ("..", "up"),
            ("a.txt", "near"),
        ] {
            symlink(target, folder.join(link)).unwrap();
        }
        make_pipe(&folder);
        host.grant_access(&id, [Access::WritableFolder(folder)]).unwrap();

        let cat = async |path: &str| host.invoke(Request::text("cat", path)).await;
        assert_eq!(cat("near").await.unwrap().text(), "inside");
        for path in [
            "../secret.txt",
            "inner/../../secret.txt",
            secret.to_str().unwrap(),
            "whole",
            "relative",
            "up/secret.txt",
        ] {
            assert_contains(
                failure(cat(path).await, ErrorKind::Plugin),
                "leads out of the plugin's folder",
            );
        }
        assert_contains(failure(cat("pipe").await, ErrorKind::Plugin), "no pipe or device");
    }
}

#[tokio::test]
async fn only_a_writable_folder_changes_and_never_by_a_link() {
    let body = "
        (call $show (call $path_symlink '/etc' (i32.const 3) 'soft'))
        (call $show (call $path_link (i32.const 3) (i32.const 0) 'a.txt' (i32.const 3) 'hard'))
        (call $show (call $path_create_directory (i32.const 3) 'made'))
        (call $show (call $path_unlink_file (i32.const 3) 'a.txt'))
        (if (i32.eqz (call $create 'b.txt')) (then (call $show (call $write (call $opened) 'written'))))";
    for wasm in both_previews(body) {
        let host = host();
        let (id, folder) = (host.add(&bare("tool", wasm)).await, papers(&host));
        host.grant_access(&id, [Access::Folder(folder.clone())]).unwrap();
        assert_eq!(
            (run(&host).await, files_under(&folder)),
            ("xxxx".into(), vec![folder.join("a.txt")])
        );
        assert!(host.tools_of(&id).unwrap()[0].effects.is_read_only);

        host.grant_access(&id, [Access::WritableFolder(folder.clone())]).unwrap();
        assert_eq!(
            (run(&host).await, files_under(&folder)),
            ("xx...".into(), vec![folder.join("b.txt")])
        );
        assert_eq!(fs::read_to_string(folder.join("b.txt")).unwrap(), "written");
        assert_contains(log(&host), "may make no links");
        assert!(!host.tools_of(&id).unwrap()[0].effects.is_read_only);
    }
}

#[tokio::test]
async fn every_way_to_grow_a_folder_ends_at_the_quota() {
    let until_it_fails =
        |step: &str| format!("(loop (br_if 0 (i32.eqz {step}))) (call $show (i32.const 1))");
    let block = "(i32.const 8192) (i32.const 4096)";
    let (far, opened) = ("(i64.const 1000000)", "(call $opened)");
    let ways = [
        until_it_fails(&format!("(call $write {opened} {block})")),
        format!(
            "(call $show (call $fd_pwrite {opened} (call $buffer 'a') (i32.const 1) {far} (i32.const 8)))"
        ),
        format!(
            "(drop (call $fd_seek {opened} {far} (i32.const 0) (i32.const 24))) (call $show (call $write {opened} 'a'))"
        ),
        format!("(call $show (call $fd_filestat_set_size {opened} {far}))"),
        format!(
            "(drop (call $fd_renumber {opened} (i32.const 2))) {}",
            until_it_fails(&format!("(call $write (i32.const 2) {block})"))
        ),
        // With the flag to append.
        format!(
            "(drop (call $path_open (i32.const 3) (i32.const 0) 'file' (i32.const 0) (i64.const 66) (i64.const 0) (i32.const 1) (i32.const 12))) {}",
            until_it_fails(&format!("(call $write {opened} {block})"))
        ),
        // Each name is one letter longer.
        format!(
            "(memory.fill (i32.const 8192) (i32.const 0x61) (i32.const 200)) {}",
            until_it_fails(
                "(call $path_create_directory (i32.const 3) (i32.const 8192) (local.tee $count (i32.add (local.get $count) (i32.const 1))))"
            )
        ),
    ];
    for way in ways {
        for wasm in both_previews(&format!("(drop (call $create 'file')) {way}")) {
            let (host, folder) = with_writer(wasm).await;
            assert_eq!(run(&host).await, "x", "{way}");
            let size = fs::metadata(folder.join("file")).unwrap().len();
            assert!(size + 4096 * folder.read_dir().unwrap().count() as u64 <= QUOTA, "{way}");
            assert_contains(log(&host), "limits.access.folder_bytes");
        }
    }
}

#[tokio::test]
async fn the_quota_holds_over_calls_and_deleting_files_gives_it_back() {
    let body = "
        (if (call $create (i32.const 8192) (call $read (i32.const 0))) (then (call $exit (i32.const 1))))
        (call $exit (call $write (call $opened) (i32.const 8192) (i32.const 40000)))";
    for wasm in both_previews(body) {
        let (host, folder) = with_writer(wasm).await;
        let gone = host.scratch().join("gone");
        fs::create_dir(&gone).unwrap();
        host.grant_access("tool", [Access::WritableFolder(gone.clone())]).unwrap();
        fs::remove_dir(gone).unwrap();
        host.invoke("/tool a").await.unwrap();
        host.invoke("/tool b").await.unwrap();
        let restarted = host.reopen_with(|builder| builder.limits(host.limits().clone()));
        assert_contains(
            failure(restarted.invoke("/tool c").await, ErrorKind::Plugin),
            "quota of 100000 bytes",
        );

        fs::remove_file(folder.join("a")).unwrap();
        fs::remove_file(folder.join("c")).unwrap();
        host.invoke("/tool d").await.unwrap();
        assert_eq!(fs::metadata(folder.join("d")).unwrap().len(), 40_000);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_beside_it_gives_back_nothing_that_a_deleted_file_still_takes() {
    // Without input, it does nothing. With some, it fills a deleted file, and again once `go` exists.
    let fill =
        "(loop (br_if 0 (i32.eqz (call $write (i32.const 4) (i32.const 8192) (i32.const 4096)))))";
    let body = format!(
        "(if (i32.eqz (call $read (i32.const 0))) (then (return)))
         (drop (call $create 'hidden')) (drop (call $path_unlink_file (i32.const 3) 'hidden'))
         {fill} (call $say (i32.const 2) 'full\n')
         (loop (br_if 0 (call $open 'go')))
         (call $show (call $fd_filestat_set_size (i32.const 4) (i64.const 150000)))"
    );
    let (host, folder) = with_writer(module(&body)).await;
    let beside = async {
        eventually("the quota is used up", async || log(&host).contains("full")).await;
        host.invoke("/tool").await.unwrap();
        fs::write(folder.join("go"), "").unwrap();
    };
    let (filled, ()) = tokio::join!(host.invoke("/tool fill"), beside);
    assert_eq!(filled.unwrap().text(), "x");
}

#[tokio::test]
async fn the_times_of_a_pipe_are_not_set_since_that_would_open_it() {
    let touch = |name| {
        format!(
            "(call $show (call $path_filestat_set_times (i32.const 3) (i32.const 1) '{name}' (i64.const 0) (i64.const 0) (i32.const 10)))"
        )
    };
    for wasm in both_previews(&(touch("pipe") + &touch("file"))) {
        let (host, folder) = with_writer(wasm).await;
        make_pipe(&folder);
        fs::write(folder.join("file"), "").unwrap();
        assert_eq!(run(&host).await, "x.");
    }
}

#[tokio::test]
async fn a_guest_holds_few_listings_of_one_folder() {
    let host = host();
    let id = host.add(&bare("tool", include_str!("listings.wat"))).await;
    host.grant_access(&id, [Access::Folder(papers(&host))]).unwrap();
    assert_eq!(host.invoke("/tool-hold false").await.unwrap().text(), "4");
    assert_eq!(host.invoke("/tool-hold true").await.unwrap().text(), "10");
}

#[tokio::test]
async fn open_files_are_limited_and_closing_one_frees_its_place() {
    let open = "(call $show (call $open 'a.txt'))";
    for wasm in
        both_previews(&format!("{} (drop (call $fd_close (i32.const 4))) {open}", open.repeat(4)))
    {
        let host = host_with(|limits| limits.access.open_files = 3);
        let id = host.add(&bare("tool", wasm)).await;
        host.grant_access(&id, [Access::Folder(papers(&host))]).unwrap();
        assert_eq!(run(&host).await, "...x.");
        assert_contains(log(&host), "limits.access.open_files");
    }
}

#[tokio::test]
async fn the_home_and_the_cache_are_refused_when_granted_and_at_each_call() {
    let host = host();
    let (id, folder) = (host.add(&bare("cat", module(CAT))).await, papers(&host));
    fs::create_dir(host.home().join("inner")).unwrap();
    symlink(host.home(), host.scratch().join("alias")).unwrap();
    for (path, expected) in [
        (host.home().to_owned(), "the home"),
        (host.home().join("inner"), "is or lies in"),
        (host.scratch().join("alias"), "the home"),
        (host.scratch().to_owned(), "contains"),
        ("/".into(), "contains"),
        (crate::support::code_cache(), "the cache of compiled code"),
        (folder.join("a.txt"), "it is a file"),
        (folder.join("gone"), "does not exist"),
    ] {
        assert_contains(host.grant_access(&id, [Access::Folder(path)]).unwrap_err(), expected);
    }
    assert_eq!(host.plugin(&id).unwrap().access(), []);

    host.grant_access(&id, [Access::Folder(folder.clone())]).unwrap();
    let runtime =
        Runtime::builder().call_slots(4).cache_dir(folder.join("inner/cache")).build().unwrap();
    let moved = host.reopen_with(|builder| builder.runtime(&runtime));
    assert_contains(
        failure(moved.invoke("/cat a.txt").await, ErrorKind::Usage),
        "the cache of compiled code",
    );
}

#[tokio::test]
async fn a_folder_that_is_gone_or_has_become_a_link_gives_nothing() {
    let host = host();
    let (id, folder) = (host.add(&bare("cat", module(CAT))).await, papers(&host));
    host.grant_access(&id, [Access::Folder(folder.join("inner"))]).unwrap();
    fs::remove_dir(folder.join("inner")).unwrap();
    assert_contains(failure(host.invoke("/cat a.txt").await, ErrorKind::Plugin), "is gone");

    symlink(&folder, folder.join("inner")).unwrap();
    assert_contains(
        failure(host.invoke("/cat a.txt").await, ErrorKind::Usage),
        "has become a link",
    );
    host.revoke_access(&id, [Access::Folder(folder.join("inner"))]).unwrap();
}

#[tokio::test]
async fn another_file_of_the_same_name_inherits_nothing_unasked() {
    let host = host();
    let [first, second] = both_previews(CAT).map(|wasm| bare("cat", wasm));
    let id = host.add(&first).await;
    host.grant_access(&id, [Access::Folder(papers(&host))]).unwrap();
    host.set_setting(&id, "API_KEY", "s3cret-value").unwrap();
    let entrusted =
        || (host.plugin(&id).unwrap().access().len(), host.settings(&id).unwrap().len());

    host.install(&first).await.unwrap();
    host.install_with(&second, InstallOptions::new().keep_grants(true)).await.unwrap();
    assert_eq!(entrusted(), (1, 1));
    host.install(&first).await.unwrap();
    assert_eq!(entrusted(), (0, 0));

    // Nor does one that comes after the first was uninstalled, or that claims the id in a manifest.
    host.set_setting(&id, "API_KEY", "s3cret-value").unwrap();
    host.uninstall(&id).await.unwrap();
    host.install(&second).await.unwrap();
    assert_eq!(entrusted(), (0, 0));
    host.grant_access(&id, [Access::Folder(papers(&host))]).unwrap();
    host.install(&crate::support::package(
        "cat",
        first.wasm(),
        serde_json::json!({"id": "local.cat"}),
    ))
    .await
    .unwrap();
    assert_eq!(entrusted(), (0, 0));
}

#[tokio::test]
async fn an_extension_answers_only_while_its_folders_are_allowed() {
    let host = host();
    let (extension, folder) =
        (host.extension("resident", serde_json::json!([])).await, papers(&host));
    host.grant_access("resident", [Access::WritableFolder(folder.clone())]).unwrap();
    let cache = host.scratch().join("cache");
    symlink(crate::support::code_cache(), &cache).unwrap();
    let runtime = Runtime::builder().call_slots(4).cache_dir(&cache).build().unwrap();
    let other = host.reopen_with(|builder| builder.runtime(&runtime));
    let (probe, keys) = (extension.on(&other), serde_json::json!([["storage.keys"]]));
    probe.try_run(keys.clone()).await.unwrap();

    fs::remove_file(&cache).unwrap();
    symlink(folder.join("inner"), &cache).unwrap();
    assert_contains(probe.try_run(keys).await.unwrap_err(), "the cache of compiled code");
}
