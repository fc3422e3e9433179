import 'dart:async';
import 'dart:typed_data';

import 'json.dart';

typedef Consent = FutureOr<Answer> Function(Question question);

/// Gives null if the user cancels.
typedef PickFile = FutureOr<({String name, Uint8List content})?> Function(Question question);

enum Answer { once, always, no }

/// What a call waits on, with its deadline paused.
final class Question {
  Question.fromJson(Json json, this.withdrawn)
    : text = json.get('text'),
      kind = json.get('kind'),
      plugin = json.get('plugin'),
      session = json.get('session'),
      capabilities = json.strings('capabilities'),
      tool = json.get('tool'),
      arguments = json['arguments'],
      extensions = json.strings('extensions');

  /// The whole question, for a person.
  final String text;

  /// `consent` to capabilities, `approval` of a model's call, `confirmation` for a hook, or `file`.
  final String kind;
  final String plugin;

  /// The id that came with the call, or empty.
  final String session;

  /// For consent.
  final List<String> capabilities;

  /// For approval: the tool, and what it would get.
  final String? tool;
  final Object? arguments;

  /// For a file: the endings that the plugin wants, without a dot. Empty for any.
  final List<String> extensions;

  /// Completes if the call ends before you answer, so that you can close your dialog.
  final Future<void> withdrawn;
}
