//! Calendars that are folders of `.ics` files.

mod edit;
mod event;
mod observances;
mod rule;
mod rule_text;
mod series;
mod time;
mod versions;
mod zone;

use std::path::PathBuf;
use std::sync::{Arc, Once};
use std::{fmt, fs};

use async_trait::async_trait;

use edit::Editor;
use series::{EventId, Schedule, Series};
use versions::Versions;

use super::Ids;
use super::folder::{self, Files, Format, Root};
use crate::base::text::quoted;
use crate::base::{blocking, random};
use crate::providers::{
    CalendarEvent, CalendarInfo, CalendarProvider, EventChanges, EventQuery, NewEvent, Result,
    UserZone,
};
use crate::{Caller, ServiceError};

const DEFAULT_ID: &str = "default";

/// Calendars in the layout of vdirsyncer and khal: a folder for each, with `.ics` files inside.
///
/// A calendar's id is its folder's name, and it is read-only if the folder is.
#[derive(Clone)]
pub struct VdirCalendars {
    folder: Root,
    preferred: Option<String>,
    files: Arc<Files<Schedule>>,
    stray_warning: Arc<Once>,
    default_warning: Arc<Once>,
}

impl VdirCalendars {
    /// `folder` holds the calendars' folders. It is created with the first event.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: Root::new(folder.into()),
            preferred: None,
            files: Arc::new(Files::new()),
            stray_warning: Arc::new(Once::new()),
            default_warning: Arc::new(Once::new()),
        }
    }

    /// Warns if the folder does not exist when it is read, as a mistyped one would not.
    #[must_use]
    pub fn expect_folder(self) -> Self {
        Self { folder: self.folder.expected(), ..self }
    }

    /// Makes this calendar the default while it exists and is writable, in place of `default`.
    #[must_use]
    pub fn default_calendar(self, id: impl Into<String>) -> Self {
        Self { preferred: Some(id.into()), ..self }
    }

    fn list(&self) -> Result<Vec<(CalendarInfo, PathBuf)>> {
        let mut calendars = Vec::new();
        for (path, metadata) in self.folder.list()? {
            if metadata.is_dir() {
                calendars.push((describe(&path, metadata.permissions().readonly()), path));
            } else if folder::has_extension(&path, Schedule::EXTENSION) {
                let warn = || tracing::warn!("{path:?}: skipped; move it into a calendar's folder");
                self.stray_warning.call_once(warn);
            }
        }
        let is_read_only =
            |id: &str| calendars.iter().find(|(it, _)| it.id == id).map(|(it, _)| it.is_read_only);
        let preferred = self.preferred.clone().filter(|id| is_read_only(id) == Some(false));
        if let Some(id) =
            self.preferred.as_ref().filter(|id| preferred.is_none() && *id != DEFAULT_ID)
        {
            self.default_warning.call_once(|| {
                let folder = &self.folder.path;
                tracing::warn!("{folder:?}: no writable calendar {id:?} to be the default; check the configuration");
            });
        }
        let mut default = preferred.unwrap_or_else(|| DEFAULT_ID.into());
        while is_read_only(&default) == Some(true) {
            default.push_str("-writable");
        }
        if is_read_only(&default).is_none() {
            let path = self.folder.path.join(&default);
            calendars.push((describe(&path, false), path));
        }
        calendars.iter_mut().for_each(|(it, _)| it.is_default = it.id == default);
        Ok(calendars)
    }

    /// Runs `work` on a calendar's folder, off the async workers.
    async fn within<T: Send + 'static>(
        &self,
        id: &str,
        work: impl FnOnce(&Files<Schedule>, PathBuf) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (this, id) = (self.clone(), id.to_owned());
        blocking(move || {
            let found = this.list()?.into_iter().find(|(calendar, _)| calendar.id == id);
            let gone = || ServiceError::NotFound(format!("the calendar {} is gone", quoted(&id)));
            work(&this.files, found.ok_or_else(gone)?.1)
        })
        .await
    }
}

fn versions(files: &[(PathBuf, Arc<Schedule>)]) -> Versions<'_> {
    Versions::of(files.iter().flat_map(|(_, schedule)| &schedule.0))
}

/// The file and the series of an event or an occurrence.
fn find<'a>(files: &'a [(PathBuf, Arc<Schedule>)], id: &str) -> Result<(&'a PathBuf, &'a Series)> {
    let found = EventId::of(id).and_then(|target| {
        files.iter().find_map(|(path, schedule)| Some((path, schedule.find(target.series)?)))
    });
    found.ok_or_else(|| edit::unknown(id))
}

fn describe(path: &std::path::Path, is_read_only: bool) -> CalendarInfo {
    let id = folder::file_name(path);
    let name = fs::read_to_string(path.join("displayname")).unwrap_or_default();
    let name = Some(name.trim_start_matches('\u{feff}').trim()).filter(|name| !name.is_empty());
    CalendarInfo { name: name.unwrap_or(&id).to_owned(), id, is_read_only, is_default: false }
}

#[async_trait]
impl CalendarProvider for VdirCalendars {
    async fn calendars(&self, _: &Caller) -> Result<Vec<CalendarInfo>> {
        let this = self.clone();
        let list = move || {
            let mut calendars = this.list()?;
            // Plugins take the first for the user's own calendar, so those with events lead.
            calendars.sort_by_cached_key(|(info, path)| {
                (!folder::has_files(path, Schedule::EXTENSION), !path.exists(), !info.is_default)
            });
            Ok(calendars.into_iter().map(|(info, _)| info).collect())
        };
        blocking(list).await
    }

    fn keeps_its_order(&self) -> bool {
        true
    }

    async fn events(
        &self,
        _: &Caller,
        zone: &UserZone,
        calendar_id: &str,
        query: EventQuery,
    ) -> Result<Vec<CalendarEvent>> {
        let (zone, id) = (zone.0.clone(), calendar_id.to_owned());
        self.within(calendar_id, move |files, folder| {
            let (files, mut found) = (files.read(&folder)?, Vec::new());
            let versions = versions(&files);
            let superseded = versions.superseded();
            for series in versions.current {
                if found.len() <= query.limit {
                    let is_superseded = |start| superseded.contains(&(&*series.id, start));
                    series.collect(&id, &query, &zone, is_superseded, &mut found)?;
                }
            }
            Ok(found)
        })
        .await
    }

    async fn create(
        &self,
        _: &Caller,
        zone: &UserZone,
        calendar_id: &str,
        event: NewEvent,
    ) -> Result<CalendarEvent> {
        let uid = random::id("");
        let bytes = edit::new_file(&uid, &event, &zone.0);
        let write = move |_: &Files<Schedule>, folder: PathBuf| {
            let path = folder.join(format!("{uid}.ics"));
            folder::create(&path, &bytes).map(|()| Ids::new(&folder::name(&path), []).id(&uid))
        };
        let id = self.within(calendar_id, write).await?;
        let NewEvent { title, start, end, all_day, description, location } = event;
        // iCalendar has no fractions of a second.
        let [start, end] = [start, end].map(|time| time - time.rem_euclid(1000));
        let [description, location] = [description, location].map(|text| event::trimmed(&text?));
        let (calendar_id, title) = (calendar_id.to_owned(), title.trim_end().to_owned());
        Ok(CalendarEvent { id, calendar_id, title, start, end, all_day, description, location })
    }

    async fn update(
        &self,
        _: &Caller,
        zone: &UserZone,
        calendar_id: &str,
        event_id: &str,
        changes: EventChanges,
    ) -> Result<()> {
        let zone = zone.0.clone();
        let id = event_id.to_owned();
        let update = move |files: &Files<Schedule>, folder: PathBuf| {
            let all = files.read(&folder)?;
            let (path, series) = find(&all, &id)?;
            let shares_uid = versions(&all)
                .current
                .iter()
                .any(|it| it.uid == series.uid && it.id != series.id && it.master.is_some());
            let update = |editor: &Editor<'_>| editor.update(&changes, &zone, shares_uid).map(Some);
            files.change(path, |name, bytes| Editor::open(name, bytes, &id, update))
        };
        self.within(calendar_id, update).await
    }

    async fn delete(
        &self,
        _: &Caller,
        _: &UserZone,
        calendar_id: &str,
        event_id: &str,
    ) -> Result<()> {
        let id = event_id.to_owned();
        let delete = move |files: &Files<Schedule>, folder: PathBuf| {
            let all = files.read(&folder)?;
            let ((path, series), versions) = (find(&all, &id)?, versions(&all));
            // Delete the versions that it supersedes first, or they would appear in its place.
            if series.id != id || series.master.is_none() {
                return versions.hidden_by(&id).into_iter().chain([id]).try_for_each(|id| {
                    files.change(find(&all, &id)?.0, |name, bytes| {
                        Editor::open(name, bytes, &id, |it| Ok(it.delete()))
                    })
                });
            }
            let is_removed = |other: &Series| versions.replaces(series, other);
            let others =
                all.iter().filter(|(other, it)| other != path && it.0.iter().any(is_removed));
            others.map(|(other, _)| other).chain([path]).try_for_each(|path| {
                files.change(path, |name, bytes| Ok(edit::without(name, bytes, is_removed)))
            })
        };
        self.within(calendar_id, delete).await
    }
}

impl fmt::Debug for VdirCalendars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VdirCalendars").field("folder", &self.folder.path).finish_non_exhaustive()
    }
}
