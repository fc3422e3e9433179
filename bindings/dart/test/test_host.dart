// The package, from a new project. `tests/bindings` prepares the folder and runs this.
// ignore_for_file: always_declare_return_types

import 'dart:async';
import 'dart:convert';
import 'dart:io';
import 'dart:isolate';
import 'dart:typed_data';

import 'package:chattree/chattree.dart';

final nine = DateTime.utc(2027, 1, 4, 9), ten = DateTime.utc(2027, 1, 4, 10);

/// What the providers were asked: a method's name, and then its arguments.
final calls = <List<Object?>>[];

T note<T>(List<Object?> call, T result) {
  calls.add(call);
  return result;
}

void expect(Object? given, Object? expected) {
  final [a, b] = [
    for (final it in [given, expected])
      jsonEncode(
        it,
        toEncodable:
            (it) =>
                it is DateTime ? it.toIso8601String().replaceAll('.000', '') : (it as Enum).name,
      ),
  ];
  if (a != b) throw StateError('expected $b, got $a');
}

Future<ChattreeException> failure(Future<Object?> call) => call.then(
  (result) => throw StateError('it gave $result'),
  onError: (Object error) => error as ChattreeException,
);

String steps(List<Object?> step) => '/probe ${jsonEncode([step])}';

final class Calendar extends CalendarProvider {
  @override
  calendars() =>
      note(['calendar.calendars'], [const CalendarInfo(id: 'work', name: 'Work', isDefault: true)]);
  @override
  events(calendar, start, end) async => note(
    ['calendar.events', calendar, start, end],
    [CalendarEvent(id: 'e1', title: 'Tea', start: nine.toLocal(), end: ten, location: 'Café')],
  );
  @override
  create(calendar, it) => note([
    'calendar.create',
    calendar,
    [it.title, it.start, it.end, it.allDay, it.description, it.location],
  ], 'e1');
  @override
  update(calendar, id, it) => note([
    'calendar.update',
    calendar,
    id,
    [it.title, it.start, it.end, it.allDay, it.description, it.location],
  ], null);
  @override
  delete(calendar, id) => note(['calendar.delete', calendar, id], null);
}

final class Device
    implements
        CameraProvider,
        ClipboardProvider,
        CompletionProvider,
        LocationProvider,
        NotifierProvider,
        OpenerProvider {
  @override
  capture(facing, quality) =>
      note(['camera.capture', facing, quality], (name: 'me.png', content: Uint8List(3)));
  @override
  read() => note(['clipboard.read'], 'Tea');
  @override
  write(text) => note(['clipboard.write', text], null);
  @override
  complete(prompt, system, tokens, temperature) => note(
    ['completion.complete', prompt, system, tokens, temperature],
    (text: 'Yes', modelId: 'tiny', isLocal: true),
  );
  @override
  current(accuracy) => note([
    'location.current',
    accuracy,
  ], DevicePosition(40.5, -3.5, accuracyMeters: 7.5, time: nine));
  @override
  access() =>
      note(['location.access'], (serviceEnabled: true, permission: SystemPermission.deniedForever));
  @override
  show(id, title, body) => note(['notifier.show', id, title, body], null);
  @override
  withdraw(id) => note(['notifier.withdraw', id], null);
  @override
  open(uri) => note(['opener.open', uri], null);
}

final class Contacts extends ContactsProvider {
  @override
  search(query, limit) => note(
    ['contacts.search', query, limit],
    [
      const ContactInfo(id: 'c1', displayName: 'Ada', phones: ['1']),
    ],
  );
  @override
  create(name, phones, emails) => note(['contacts.create', name, phones, emails], 'c1');
  @override
  update(id, name, phones, emails) => note(['contacts.update', id, name, phones, emails], null);
}

final class Notes extends NotesProvider {
  final Note tea = (id: 'n1', title: 'Tea', content: 'Green', createdAt: nine, updatedAt: ten);
  @override
  search(query, limit) => note(['notes.search', query, limit], [tea]);
  @override
  get(id) => note(['notes.get', id], tea);
  @override
  countCreated(plugin) => note(['notes.countCreated', plugin], 0);
  @override
  create(plugin, title, content) => note(['notes.create', plugin, title, content], tea);
  @override
  update(id, title, content) => note(['notes.update', id, title, content], tea);
  @override
  delete(id) => note(['notes.delete', id], true);
}

final class Reminders extends RemindersProvider {
  final Reminder tea = (id: 'r1', title: 'Tea', scheduledAt: nine, completed: false);
  @override
  upcoming(pendingOnly, limit) => note(['reminders.upcoming', pendingOnly, limit], [tea]);
  @override
  get(id) => note(['reminders.get', id], tea);
  @override
  countCreated(plugin) => note(['reminders.countCreated', plugin], 0);
  @override
  create(plugin, title, time) => note(['reminders.create', plugin, title, time], 'r1');
  @override
  update(id, title, time) => note(['reminders.update', id, title, time], tea);
  @override
  complete(id) => note(['reminders.complete', id], tea);
  @override
  delete(id) => note(['reminders.delete', id], true);
}

final class Faulty implements ClipboardProvider {
  @override
  read() => throw StateError('a secret');
  @override
  write(text) =>
      throw ProviderException(
        'not now, ${providerRequester?.plugin}',
        code: ProviderErrorCode.limitExceeded,
      );
}

Future<void> runsEveryMethodOfEveryProvider() async {
  final device = Device();
  final host = await Host.open(
    'home',
    providers: Providers(
      calendar: Calendar(),
      camera: device,
      clipboard: device,
      completion: device,
      contacts: Contacts(),
      location: device,
      notes: Notes(),
      notifier: device,
      opener: device,
      reminders: Reminders(),
    ),
  );
  await host.install('probe', grantAll: true);
  Object? values(Object? it) => it is Map ? it.values.map(values).toList() : it;
  for (final it in jsonDecode(File('providers.json').readAsStringSync()) as List) {
    final {'step': List<Object?> step, 'requests': List<Object?> requests, 'gives': Object? gives} =
        it as Map;
    calls.clear();
    final [{'Ok': Object? given} as Map] = (await host.invoke(steps(step))).data as List;
    expect(calls, [
      for (final [method, arguments, _] in requests.cast<List<Object?>>())
        [method, ...values(arguments) as List],
    ]);
    expect(gives is Map ? {for (final key in gives.keys) key: (given as Map)[key]} : given, gives);
  }
  await host.close();
}

Future<void> runsALegacyPluginWithATypedCard() async {
  final host = await Host.open('home');
  expect(
    (await host.install('tally', grantAll: true)).capabilities['storage.private'],
    GrantState.granted,
  );
  await host.invoke('/tally add tea 2');
  final elements = (await host.invoke('/tally')).card!.elements;
  expect(
    elements.whereType<KeyValueElement>().single.items.single == (label: 'tea', value: '2'),
    true,
  );

  await host.install('examples/hello');
  final hello = (await host.tools()).singleWhere((tool) => tool.name == 'hello');
  final key = (hello.inputSchema['properties'] as Map).keys.single as String;
  expect((await host.callTool('hello', {key: 'Wörld'})).modelText, 'Hello, Wörld');
  expect((await host.callTool('hello', jsonEncode({key: 'Ada'}))).text, 'Hello, Ada');
  expect((await failure(host.callTool('hello', '{broken'))).code, 'usage');
  expect((hello.toOpenAi()['function'] as Map)['parameters'], hello.inputSchema);
  expect((await failure(host.invoke('/missing'))).code, 'not-found');
  await host.close();
  expect((await failure(host.plugins())).code, 'closed');
}

Future<void> answersConsentAndServesACalendar() async {
  final questions = StreamController<Question>(), asked = StreamIterator(questions.stream);
  var answer = Completer<Answer>();
  final host = await Host.open(
    'home',
    providers: Providers(calendar: Calendar()),
    consent: (question) {
      questions.add(question);
      return answer.future;
    },
  );
  await host.install('agenda', grant: ['chattree.reminders.read']);

  // The dialog hears of a cancelled call, which shows that the plugin has been stopped.
  final cancel = Completer<void>();
  final cancelled = failure(host.invoke('/agenda', cancel: cancel.future));
  await asked.moveNext();
  cancel.complete();
  expect(await cancelled is CancelledException, true);
  await asked.current.withdrawn;

  answer = Completer()..complete(Answer.no);
  expect((await failure(host.invoke('/agenda')) as PermissionDeniedException).deniedCapabilities, [
    'calendar.read',
  ]);
  answer = Completer()..complete(Answer.once);
  final card = (await host.invoke('/agenda 2027-01-04')).card!;
  expect(card.elements.whereType<ListElement>().first.items.single.title.contains('Tea'), true);
  await host.close();
}

Future<void> readsEveryKindOfCardElement() async {
  final host = await Host.open('home');
  final badge = {'text': 'New', 'style': 'Success'};
  final card = {
    'title': 'Tea',
    'badge': badge,
    'hide_text': true,
    'elements': [
      {
        'Text': {'content': '*hot*', 'markdown': true},
      },
      {'Badge': badge},
      {
        'Progress': {'percent': 40},
      },
      {
        'KeyValues': [
          {'label': 'Cups', 'value': '2'},
        ],
      },
      {
        'Items': [
          {'title': 'Green'},
        ],
      },
      'Divider',
      {
        'Buttons': [
          {
            'label': 'More',
            'action': {'Command': '/tally add tea'},
            'style': 'Danger',
            'confirm': 'Sure?',
          },
        ],
      },
      {
        'Custom': {'kind': 'org.example.pot', 'data': '[1]', 'fallback': 'A pot'},
      },
    ],
  };
  final event = host.events().firstWhere((event) => event.card != null);
  await host.invoke(steps(['ui.render', card]));
  final shown = (await event).card!;
  expect([shown.title, shown.badge?.variant, shown.hideText], ['Tea', 'success', true]);
  expect(
    [
      for (final element in shown.elements)
        switch (element) {
          TextElement(:final content, :final isMarkdown) => [content, isMarkdown],
          BadgeElement(:final text) => text,
          ProgressElement(:final percent) => percent,
          KeyValueElement(items: [final item, ...]) => item.value,
          ListElement(items: [final item, ...]) => item.title,
          ButtonRowElement(buttons: [final it, ...]) => [
            it.action,
            it.payload,
            it.variant,
            it.question,
          ],
          CustomElement(:final data, :final fallback) => [data, fallback],
          _ => element is DividerElement,
        },
    ],
    [
      ['*hot*', true],
      'New',
      40.0,
      '2',
      'Green',
      true,
      ['command', '/tally add tea', 'danger', 'Sure?'],
      [
        [1],
        'A pot',
      ],
    ],
  );
  await host.close();
}

Future<void> keepsItsIsolateRunning() async {
  final host = await Host.open('home');
  // The timer could not fire if the call blocked, and the plugin would run out of time instead.
  final spin = host.invoke(
    steps(['spin']),
    cancel: Future.delayed(const Duration(milliseconds: 300)),
  );
  expect((await failure(spin)).code, 'cancelled');
  final large = await host.invoke(
    steps([
      'return',
      {
        'Ok': {
          'content': {
            'Text': {
              r'$repeat': ['x', 500000],
            },
          },
          'audience': 'User',
          'files': <Object>[],
        },
      },
    ]),
  );
  expect(large.text.length, 500000);
  expect((await host.invoke('/probe ${' ' * 500000}[["count"]]')).data, [1]);
  await host.close();
}

Future<void> streamsEventsFromTheMomentOfListening() async {
  final host = await Host.open('home');
  final events = host.events().where((event) => event.type == 'alert');
  final alerts = events.map((event) => event.json['message']).take(2).toList();
  for (final message in ['One', 'Two']) {
    await host.invoke(
      steps([
        'ui.show-alert',
        {'message': message, 'severity': 'Info'},
      ]),
    );
  }
  expect(await alerts, ['One', 'Two']);
  final ended = host.events().drain<void>();
  await host.close();
  await ended;
}

Future<void> tellsAPluginOfAProviderExceptionAndNoOther() async {
  final error = Completer<Object>();
  final host = await Host.open(
    'home',
    providers: Providers(clipboard: Faulty()),
    onError: (it, _) => error.complete(it),
  );
  expect((await host.invoke(steps(['clipboard.write', '']))).data, [
    {
      'Err': {'LimitExceeded': 'not now, org.example.probe'},
    },
  ]);
  expect((await host.invoke(steps(['clipboard.read']))).data, [
    {
      'Err': {'Failed': "the application's clipboard.read failed"},
    },
  ]);
  expect(await error.future is StateError, true);
  await host.close();
  expect((await failure(Host.open('providers.json'))).code, 'home');
  expect(
    (await failure(Host.open('home', library: 'missing.so'))).message.contains('CHATTREE_LIBRARY'),
    true,
  );
}

/// Each has one thread for callbacks.
int openHosts() =>
    Directory('/proc/self/task').listSync().where((thread) {
      try {
        return File('${thread.path}/comm').readAsStringSync() == 'chattree-reply\n';
      } on FileSystemException {
        return false;
      }
    }).length;

/// As at a hot restart of Flutter.
Future<void> outlivesAnIsolateThatEndsWithACallInProgress() async {
  await Isolate.run(() async {
    final host = await Host.open('home', consent: (_) => Answer.no);
    host.invoke(steps(['spin'])).ignore();
    await host.plugins();
    expect(openHosts(), 1);
  });
  for (var waits = 0; openHosts() > 0; waits++) {
    expect(waits < 1000, true);
    await Future<void>.delayed(const Duration(milliseconds: 100));
  }
  final host = await Host.open('home');
  expect((await host.invoke('/hello again')).text, 'Hello, again');
  await host.close();
}

Future<void> main() async {
  // Without this, Dart would exit with 0 if a future never completed.
  exitCode = 1;
  await runsEveryMethodOfEveryProvider();
  await runsALegacyPluginWithATypedCard();
  await answersConsentAndServesACalendar();
  await readsEveryKindOfCardElement();
  await keepsItsIsolateRunning();
  await streamsEventsFromTheMomentOfListening();
  await tellsAPluginOfAProviderExceptionAndNoOther();
  await outlivesAnIsolateThatEndsWithACallInProgress();
  exitCode = 0;
  print('passed');
}
