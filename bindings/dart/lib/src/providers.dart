import 'dart:async';
import 'dart:typed_data';

import 'errors.dart';

/// What your application is for plugins. Each takes the place of what the home has configured.
///
/// The host has checked capabilities and limits before it calls one. Throw a [ProviderException] to
/// tell the plugin why a request failed. A method that you do not override is `unsupported`.
final class Providers {
  const Providers({
    this.calendar,
    this.camera,
    this.clipboard,
    this.completion,
    this.contacts,
    this.location,
    this.notes,
    this.notifier,
    this.opener,
    this.reminders,
  });

  final CalendarProvider? calendar;
  final CameraProvider? camera;
  final ClipboardProvider? clipboard;
  final CompletionProvider? completion;
  final ContactsProvider? contacts;
  final LocationProvider? location;
  final NotesProvider? notes;
  final NotifierProvider? notifier;
  final OpenerProvider? opener;
  final RemindersProvider? reminders;
}

/// In a provider's method: whom it serves. `plugin` is null for the host's own notification, and `session` is
/// the id that came with the call, or empty.
({String? plugin, String session})? get providerRequester =>
    Zone.current[requesterKey] as ({String? plugin, String session})?;

/// Where the zone of a provider's method keeps [providerRequester].
final requesterKey = Object();

Never _unsupported(String work) =>
    throw ProviderException('this application cannot $work', code: ProviderErrorCode.unsupported);

final class CalendarInfo {
  const CalendarInfo({
    required this.id,
    required this.name,
    this.isDefault = false,
    this.isReadOnly = false,
  });

  final String id;
  final String name;
  final bool isDefault;
  final bool isReadOnly;
}

/// An event, or one occurrence of a series. [end] is the first moment after it.
final class CalendarEvent {
  const CalendarEvent({
    required this.id,
    required this.title,
    required this.start,
    required this.end,
    this.allDay = false,
    this.description,
    this.location,
  });

  final String id;
  final String title;
  final DateTime start;
  final DateTime end;
  final bool allDay;
  final String? description;
  final String? location;
}

typedef NewEvent =
    ({
      String title,
      DateTime start,
      DateTime end,
      bool allDay,
      String? description,
      String? location,
    });

/// What is null stays as it is. A new start without an end keeps the duration.
typedef EventChanges =
    ({
      String? title,
      DateTime? start,
      DateTime? end,
      bool? allDay,
      String? description,
      String? location,
    });

/// You get times in UTC.
abstract class CalendarProvider {
  FutureOr<Iterable<CalendarInfo>> calendars();

  /// Those that overlap the range, in any order.
  FutureOr<Iterable<CalendarEvent>> events(String calendarId, DateTime start, DateTime end);

  /// Gives the new id.
  FutureOr<String> create(String calendarId, NewEvent event) => _unsupported('add events');

  FutureOr<void> update(String calendarId, String id, EventChanges changes) =>
      _unsupported('change events');

  FutureOr<void> delete(String calendarId, String id) => _unsupported('delete events');
}

enum CameraFacing { front, rear }

abstract class CameraProvider {
  /// Null if the user cancels. The name's ending gives the media type, and [quality] runs from 1 to 100.
  FutureOr<({String name, Uint8List content})?> capture(CameraFacing? facing, int? quality);
}

abstract class ClipboardProvider {
  FutureOr<String?> read();

  FutureOr<void> write(String text);
}

abstract class CompletionProvider {
  /// `isLocal` says whether the model ran on the user's own machine.
  FutureOr<({String text, String modelId, bool isLocal})> complete(
    String prompt,
    String? systemPrompt,
    int maxTokens,
    double? temperature,
  );
}

final class ContactInfo {
  const ContactInfo({
    required this.id,
    required this.displayName,
    this.phones = const [],
    this.emails = const [],
  });

  final String id;
  final String displayName;
  final List<String> phones;
  final List<String> emails;
}

abstract class ContactsProvider {
  /// By name, phone or address. An empty query matches all.
  FutureOr<Iterable<ContactInfo>> search(String query, int limit);

  /// Gives the new id.
  FutureOr<String> create(String displayName, List<String> phones, List<String> emails) =>
      _unsupported('add contacts');

  /// What is null stays as it is.
  FutureOr<void> update(
    String id,
    String? displayName,
    List<String>? phones,
    List<String>? emails,
  ) => _unsupported('change contacts');
}

enum PositionAccuracy { low, medium, high }

enum SystemPermission { granted, denied, deniedForever }

final class DevicePosition {
  const DevicePosition(
    this.latitude,
    this.longitude, {
    this.accuracyMeters,
    this.time,
    this.provider,
  });

  final double latitude;
  final double longitude;
  final double? accuracyMeters;

  /// Now by default.
  final DateTime? time;

  /// What measured it, such as `gps`.
  final String? provider;
}

abstract class LocationProvider {
  FutureOr<DevicePosition> current(PositionAccuracy? accuracy);

  /// Whether the system lets the application find its position.
  FutureOr<({bool serviceEnabled, SystemPermission permission})> access() => (
    serviceEnabled: true,
    permission: SystemPermission.granted,
  );
}

typedef Note = ({String id, String title, String content, DateTime createdAt, DateTime updatedAt});

abstract class NotesProvider {
  /// Best first. An empty query gives those that changed last.
  FutureOr<Iterable<Note>> search(String query, int limit);

  FutureOr<Note?> get(String id);

  /// For semantic search: the notes that follow the id [after], in an order that edits do not change.
  FutureOr<Iterable<Note>> page(String? after, int limit) => _unsupported('list notes');

  /// How many of the notes that [plugin] created still exist. The host caps that number.
  FutureOr<int> countCreated(String plugin) => _unsupported('add notes');

  FutureOr<Note> create(String plugin, String title, String content) => _unsupported('add notes');

  /// What is null stays as it is. Gives null if there is no such note.
  FutureOr<Note?> update(String id, String? title, String? content) => _unsupported('change notes');

  /// Gives whether there was one.
  FutureOr<bool> delete(String id) => _unsupported('delete notes');
}

abstract class NotifierProvider {
  /// [id] is null for the host's own, such as a reminder that is due.
  FutureOr<void> show(int? id, String title, String body);

  FutureOr<void> withdraw(int id) => _unsupported('withdraw notifications');
}

abstract class OpenerProvider {
  FutureOr<void> open(String uri);
}

typedef Reminder = ({String id, String title, DateTime? scheduledAt, bool completed});

/// Your application raises them when they fall due.
abstract class RemindersProvider {
  /// Pending ones first, and each group soonest first.
  FutureOr<Iterable<Reminder>> upcoming(bool pendingOnly, int limit);

  FutureOr<Reminder?> get(String id);

  /// How many of the reminders that [plugin] created still exist. The host caps that number.
  FutureOr<int> countCreated(String plugin) => _unsupported('add reminders');

  /// Gives the new id.
  FutureOr<String> create(String plugin, String title, DateTime? scheduledAt) =>
      _unsupported('add reminders');

  /// What is null stays as it is. Gives null if there is no such reminder.
  FutureOr<Reminder?> update(String id, String? title, DateTime? scheduledAt) =>
      _unsupported('change reminders');

  FutureOr<Reminder?> complete(String id) => _unsupported('complete reminders');

  /// Gives whether there was one.
  FutureOr<bool> delete(String id) => _unsupported('delete reminders');
}
