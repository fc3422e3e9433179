//! Every function of the `imports` world, by name.

/// Defines `call`, which runs the named function and gives none for a name that it lacks. Each
/// parameter is written as the way in which the bindings take it.
macro_rules! table {
    ($($interface:ident::$function:ident($($parameter:ident),*);)*) => {
        #[allow(clippy::unit_arg, reason = "a function without a result gives null")]
        pub(crate) fn call(
            name: &str,
            arguments: &mut $crate::arguments::Arguments,
        ) -> serde_json::Result<Option<Box<serde_json::value::RawValue>>> {
            Ok(Some(match name.replace('-', "_").as_str() {
                $(concat!(stringify!($interface), ".", stringify!($function)) => {
                    serde_json::value::to_raw_value(&$crate::api::$interface::$function(
                        $(table!(@$parameter arguments)),*
                    ))?
                })*
                _ => return Ok(None),
            }))
        }
    };
    (@text $arguments:ident) => { &$arguments.text()? };
    (@maybe_text $arguments:ident) => { $arguments.value::<Option<String>>()?.as_deref() };
    (@json $arguments:ident) => { &$arguments.json()? };
    (@bytes $arguments:ident) => { &$arguments.bytes()? };
    (@list $arguments:ident) => { &$arguments.list()? };
    (@record $arguments:ident) => { &$arguments.value()? };
    (@value $arguments:ident) => { $arguments.value()? };
}

table! {
    ai::complete(record);
    ai::embed(text);
    ai::search(text, value, value);
    ai::index_document(text, text, text);
    ai::remove_document(text);
    bus::publish(text, json);
    calendar::calendars();
    calendar::events(maybe_text, value, value);
    calendar::create(maybe_text, record);
    calendar::update(maybe_text, text, record);
    calendar::delete(maybe_text, text);
    camera::capture(value, value);
    clipboard::read();
    clipboard::has_text();
    clipboard::write(text);
    contacts::search(text, value);
    contacts::create(text, list, list);
    contacts::update(text, record);
    context::read();
    context::history(value);
    core::get_manifest();
    core::get_session();
    core::log(value, text, list);
    core::now();
    core::random_bytes(value);
    database::query(text, list);
    database::execute(text, list);
    database::transaction(list);
    database::tables();
    email::configure(record);
    email::inbox(value);
    email::read(text);
    email::send(record);
    email::disconnect();
    files::pick(maybe_text, list);
    files::read(text);
    files::write(text, bytes);
    location::current(value);
    location::permission_status();
    network::send(record);
    notes::search(text, value);
    notes::get(text);
    notes::create(text, text);
    notes::update(text, maybe_text, maybe_text);
    notes::delete(text);
    notifications::send(text, maybe_text);
    notifications::cancel(value);
    notifications::notify(value, text, text);
    notifications::play_sound(text);
    notifications::get_status();
    notifications::subscribe();
    notifications::open_settings();
    notifications::get_active(record, value);
    notifications::get_recent(record);
    notifications::reply(text, text);
    notifications::dismiss(text);
    notifications::invoke_action(record, maybe_text);
    open::url(text);
    open::app(text);
    reminders::list_reminders(value, value);
    reminders::get(text);
    reminders::create(text, value);
    reminders::update(text, maybe_text, value);
    reminders::complete(text);
    reminders::delete(text);
    scheduler::schedule(record);
    scheduler::cancel(text);
    scheduler::list_tasks();
    scheduler::status(text);
    settings::get_all();
    settings::set(text, json);
    share::text(text, maybe_text);
    share::file(text, maybe_text);
    storage::get(text);
    storage::set(text, text);
    storage::compare_and_set(text, maybe_text, maybe_text);
    storage::delete(text);
    storage::has(text);
    storage::keys();
    ui::render(record);
    ui::show_alert(record);
    ui::validate(record);
    websocket::connect(record);
    websocket::send(text, record);
    websocket::receive(text, value, value);
    websocket::status(text);
    websocket::list_sockets();
    websocket::close(text, value, maybe_text);
}
