/// A request of `/v1/device/requests` as a call of a provider's method, and its result as JSON.
library;

import 'dart:async';

import 'coding.dart';
import 'json.dart';
import 'providers.dart';

typedef Method = FutureOr<Object?> Function(Json arguments);

/// By names such as `calendar.events`.
Map<String, Method> methodsOf(Providers providers) => {
  if (providers.calendar case final calendar?) ..._calendar(calendar),
  if (providers.camera case final camera?)
    'camera.capture': (it) async {
      final photo = await camera.capture(
        CameraFacing.values.asNameMap()[it['facing']],
        it.get('quality'),
      );
      return photo == null ? null : {'name': photo.name, 'content': Base64Bytes(photo.content)};
    },
  if (providers.clipboard case final clipboard?) ...{
    'clipboard.read': (_) => clipboard.read(),
    'clipboard.write': (it) => _done(clipboard.write(it.get('text'))),
  },
  if (providers.completion case final model?)
    'completion.complete': (it) async {
      final temperature = it.get<num?>('temperature')?.toDouble();
      final (:text, :modelId, :isLocal) = await model.complete(
        it.get('prompt'),
        it.get('systemPrompt'),
        it.get('maxTokens'),
        temperature,
      );
      return {'text': text, 'modelId': modelId, 'isLocal': isLocal};
    },
  if (providers.contacts case final contacts?) ..._contacts(contacts),
  if (providers.location case final location?) ..._location(location),
  if (providers.notes case final notes?) ..._notes(notes),
  if (providers.notifier case final notifier?) ...{
    'notifier.show': (it) => _done(notifier.show(it.get('id'), it.get('title'), it.get('body'))),
    'notifier.withdraw': (it) => _done(notifier.withdraw(it.get('id'))),
  },
  if (providers.opener case final opener?) 'opener.open': (it) => _done(opener.open(it.get('uri'))),
  if (providers.reminders case final reminders?) ..._reminders(reminders),
};

/// A `void` method may still return something, which need not be JSON.
Future<Null> _done(FutureOr<void> work) async {
  await work;
  return null;
}

String? _time(DateTime? time) => time?.toUtc().toIso8601String();

Map<String, Method> _calendar(CalendarProvider calendar) => {
  'calendar.calendars':
      (_) async => [
        for (final it in await calendar.calendars())
          {'id': it.id, 'name': it.name, 'isDefault': it.isDefault, 'isReadOnly': it.isReadOnly},
      ],
  'calendar.events':
      (it) async => [
        for (final event in await calendar.events(
          it.get('calendarId'),
          it.time('start')!,
          it.time('end')!,
        ))
          {
            'id': event.id,
            'title': event.title,
            'start': _time(event.start),
            'end': _time(event.end),
            'allDay': event.allDay,
            'description': event.description,
            'location': event.location,
          },
      ],
  'calendar.create': (it) {
    final (:title, :start, :end, :allDay, :description, :location) = _changes(it.get('event'));
    return calendar.create(it.get('calendarId'), (
      title: title!,
      start: start!,
      end: end!,
      allDay: allDay!,
      description: description,
      location: location,
    ));
  },
  'calendar.update':
      (it) =>
          _done(calendar.update(it.get('calendarId'), it.get('id'), _changes(it.get('changes')))),
  'calendar.delete': (it) => _done(calendar.delete(it.get('calendarId'), it.get('id'))),
};

EventChanges _changes(Json it) => (
  title: it.get('title'),
  start: it.time('start'),
  end: it.time('end'),
  allDay: it.get('allDay'),
  description: it.get('description'),
  location: it.get('location'),
);

Map<String, Method> _contacts(ContactsProvider contacts) => {
  'contacts.search':
      (it) async => [
        for (final contact in await contacts.search(it.get('query'), it.get('limit')))
          {
            'id': contact.id,
            'displayName': contact.displayName,
            'phones': contact.phones,
            'emails': contact.emails,
          },
      ],
  'contacts.create':
      (it) => contacts.create(it.get('displayName'), it.strings('phones'), it.strings('emails')),
  'contacts.update': (it) {
    List<String>? given(String key) => it[key] == null ? null : it.strings(key);
    return _done(
      contacts.update(it.get('id'), it.get('displayName'), given('phones'), given('emails')),
    );
  },
};

Map<String, Method> _location(LocationProvider location) => {
  'location.current': (it) async {
    final position = await location.current(PositionAccuracy.values.asNameMap()[it['accuracy']]);
    return {
      'latitude': position.latitude,
      'longitude': position.longitude,
      'accuracyMeters': position.accuracyMeters,
      'time': _time(position.time),
      'provider': position.provider,
    };
  },
  'location.access': (_) async {
    final (:serviceEnabled, :permission) = await location.access();
    return {'serviceEnabled': serviceEnabled, 'permission': permission.name};
  },
};

Map<String, Method> _notes(NotesProvider notes) {
  Json? json(Note? note) =>
      note == null
          ? null
          : {
            'id': note.id,
            'title': note.title,
            'content': note.content,
            'createdAt': _time(note.createdAt),
            'updatedAt': _time(note.updatedAt),
          };
  return {
    'notes.search':
        (it) async => (await notes.search(it.get('query'), it.get('limit'))).map(json).toList(),
    'notes.page':
        (it) async => (await notes.page(it.get('after'), it.get('limit'))).map(json).toList(),
    'notes.get': (it) async => json(await notes.get(it.get('id'))),
    'notes.countCreated': (it) => notes.countCreated(it.get('plugin')),
    'notes.create':
        (it) async =>
            json(await notes.create(it.get('plugin'), it.get('title'), it.get('content'))),
    'notes.update':
        (it) async => json(await notes.update(it.get('id'), it.get('title'), it.get('content'))),
    'notes.delete': (it) => notes.delete(it.get('id')),
  };
}

Map<String, Method> _reminders(RemindersProvider reminders) {
  Json? json(Reminder? it) =>
      it == null
          ? null
          : {
            'id': it.id,
            'title': it.title,
            'scheduledAt': _time(it.scheduledAt),
            'completed': it.completed,
          };
  return {
    'reminders.upcoming':
        (it) async =>
            (await reminders.upcoming(it.get('pendingOnly'), it.get('limit'))).map(json).toList(),
    'reminders.get': (it) async => json(await reminders.get(it.get('id'))),
    'reminders.countCreated': (it) => reminders.countCreated(it.get('plugin')),
    'reminders.create':
        (it) => reminders.create(it.get('plugin'), it.get('title'), it.time('scheduledAt')),
    'reminders.update':
        (it) async =>
            json(await reminders.update(it.get('id'), it.get('title'), it.time('scheduledAt'))),
    'reminders.complete': (it) async => json(await reminders.complete(it.get('id'))),
    'reminders.delete': (it) => reminders.delete(it.get('id')),
  };
}
