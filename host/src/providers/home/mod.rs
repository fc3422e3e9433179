//! The default notes and reminders, which are kept in the home.

mod notes;
mod reminders;

pub(crate) use notes::HomeNotes;
pub(crate) use reminders::HomeReminders;
