import 'dart:convert';

import 'card.dart';
import 'json.dart';

/// A call's result.
final class Output {
  Output.fromJson(Json json)
    : _text = json.get('text'),
      _modelText = json.get('modelText'),
      card = json.object('card', PluginCard.fromJson),
      data = json['data'],
      isForUser = json['audience'] == 'user',
      files = json.objects('files', PluginFile.fromJson),
      deniedCapabilities = json.strings('deniedCapabilities');

  final String? _text;
  final String? _modelText;

  /// Markdown, or the JSON of [data].
  late final String text = _text ?? jsonEncode(data);

  /// What to give a model. It spells out a card, and is never blank.
  String get modelText => _modelText ?? (text.trim().isEmpty ? '(no text)' : text);

  final PluginCard? card;
  final Object? data;

  /// Whether the plugin means it to be shown as it is, and not to be read by the model.
  final bool isForUser;
  final List<PluginFile> files;

  /// Show these to the user, since a plugin may answer as if nothing had been denied.
  final List<String> deniedCapabilities;

  @override
  String toString() => modelText;
}

/// A file that a plugin attached. It is kept for a limited time, so copy what you need.
final class PluginFile {
  PluginFile.fromJson(Json json)
    : name = json.get('name'),
      path = json.get('path'),
      size = json.get('size'),
      mimeType = json.get('mimeType');

  final String name;
  final String path;
  final int size;
  final String mimeType;
}

enum GrantState { granted, revoked, undecided }

/// An installed plugin.
final class Plugin {
  Plugin.fromJson(Json json)
    : id = json.get('id'),
      name = json.get('name'),
      version = json.get('version'),
      description = json.get('description'),
      isEnabled = json.get('enabled'),
      commands = json.strings('commands'),
      capabilities = Map.fromEntries(
        json.objects(
          'capabilities',
          (it) => MapEntry(it.get('name'), GrantState.values.byName(it.get('state'))),
        ),
      );

  final String id;
  final String name;
  final String version;
  final String description;
  final bool isEnabled;

  /// Without the slash.
  final List<String> commands;

  /// All that it declares.
  final Map<String, GrantState> capabilities;
}

/// A tool, as a model must see it.
final class Tool {
  Tool.fromJson(Json json)
    : name = json.get('name'),
      description = json.get('description'),
      inputSchema = json.get('inputSchema'),
      plugin = json.get('plugin'),
      needsApproval = json.get('needsApproval');

  final String name;
  final String description;
  final Map<String, Object?> inputSchema;
  final String plugin;

  /// Whether it can send or change something, and the user has not allowed it for good.
  final bool needsApproval;

  /// As an entry of `tools` in OpenAI's Chat Completions, which Ollama and most others share.
  Map<String, Object?> toOpenAi() => {
    'type': 'function',
    'function': {'name': name, 'description': description, 'parameters': inputSchema},
  };
}
