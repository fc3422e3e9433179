//! The temporary folders that a scenario grants its plugin. `{NAME}` stands for the path of each.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use chattree_host::Access;
use serde::Deserialize;
use serde_json::{Map, Value};

/// How much of a file an expectation sees.
const SHOWN_BYTES: u64 = 1 << 20;

/// The keys of `folders.NAME`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table with `from`, `files` or `writable`")]
pub(super) struct Folder {
    /// A folder whose files are copied into it.
    pub(super) from: Option<PathBuf>,
    files: BTreeMap<String, String>,
    writable: bool,
}

impl Folder {
    /// The name of a file that would not be inside the folder.
    pub(super) fn stray_file(&self) -> Option<&str> {
        self.files.keys().map(String::as_str).find(|name| !is_inside(name))
    }
}

pub(super) fn is_inside(name: &str) -> bool {
    !name.is_empty()
        && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

/// Each folder's name and grant.
pub(super) struct Folders(Vec<(String, Access)>);

impl Folders {
    pub(super) fn create(root: &Path, folders: &[(String, Folder)]) -> io::Result<Self> {
        let create = |(name, folder): &(String, Folder)| {
            let path = root.canonicalize()?.join("folders").join(name);
            fs::create_dir_all(&path)?;
            let place = |name: &str| {
                let file = path.join(name);
                fs::create_dir_all(file.parent().unwrap_or(&path)).map(|()| file)
            };
            for (name, source) in
                folder.from.as_deref().map(files_in).transpose()?.unwrap_or_default()
            {
                // Unlike `fs::copy`, this leaves the copy of a read-only file writable.
                io::copy(&mut File::open(source)?, &mut File::create(place(&name)?)?)?;
            }
            for (name, text) in &folder.files {
                fs::write(place(name)?, text)?;
            }
            Ok((
                name.clone(),
                if folder.writable { Access::WritableFolder(path) } else { Access::Folder(path) },
            ))
        };
        folders.iter().map(create).collect::<io::Result<_>>().map(Self)
    }

    pub(super) fn access(&self) -> Vec<Access> {
        self.0.iter().map(|(_, access)| access.clone()).collect()
    }

    fn paths(&self) -> impl Iterator<Item = (&String, &Path)> {
        self.0.iter().filter_map(|(name, access)| Some((name, access.folder()?)))
    }

    /// The paths that the plugin uses.
    fn sandbox_paths(&self) -> impl Iterator<Item = (&String, PathBuf)> {
        self.0
            .iter()
            .filter_map(|(name, access)| Some((name, access.in_sandbox().folder()?.into())))
    }

    /// `text` with each `{NAME}` replaced by its path.
    pub(super) fn with_paths(&self, text: &str) -> String {
        self.sandbox_paths().fold(text.to_owned(), |text, (name, path)| {
            text.replace(&format!("{{{name}}}"), &path.to_string_lossy())
        })
    }

    pub(super) fn json_with_paths(&self, json: &Value) -> Value {
        let mut json = json.clone();
        change_strings(&mut json, &|text| self.with_paths(text));
        json
    }

    /// The other way round, so that an expectation need not know where a folder is.
    pub(super) fn hide_paths(&self, json: &mut Value) {
        let mut paths: Vec<_> = self.sandbox_paths().collect();
        // `in` must not take the start of `inbox`.
        paths.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        for (name, path) in paths {
            change_strings(json, &|text| {
                text.replace(&*path.to_string_lossy(), &format!("{{{name}}}"))
            });
        }
    }

    /// For each folder, its files' text by their paths.
    pub(super) fn contents(&self) -> io::Result<Value> {
        let read = |(name, path): (String, PathBuf)| {
            let mut bytes = Vec::new();
            File::open(path)?.take(SHOWN_BYTES).read_to_end(&mut bytes)?;
            Ok((name, String::from_utf8_lossy(&bytes).into()))
        };
        let folder =
            |path| files_in(path)?.into_iter().map(read).collect::<io::Result<Map<_, _>>>();
        self.paths().map(|(name, path)| Ok((name.clone(), Value::from(folder(path)?)))).collect()
    }
}

/// The plain files at any depth, by their `/`-separated names. Links are not followed.
fn files_in(root: &Path) -> io::Result<BTreeMap<String, PathBuf>> {
    let (mut files, mut unread) = (BTreeMap::new(), vec![(String::new(), root.to_owned())]);
    while let Some((start, folder)) = unread.pop() {
        for entry in folder.read_dir()? {
            let entry = entry?;
            let (name, kind) =
                (format!("{start}{}", entry.file_name().to_string_lossy()), entry.file_type()?);
            if kind.is_dir() {
                unread.push((name + "/", entry.path()));
            } else if kind.is_file() {
                files.insert(name, entry.path());
            }
        }
    }
    Ok(files)
}

fn change_strings(json: &mut Value, change: &impl Fn(&str) -> String) {
    match json {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| change_strings(item, change)),
        Value::Object(members) => members.values_mut().for_each(|it| change_strings(it, change)),
        _ => {}
    }
}
