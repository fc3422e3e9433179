import 'dart:convert';
import 'dart:typed_data';

import 'connection.dart';
import 'errors.dart';
import 'events.dart';
import 'json.dart';
import 'providers.dart';
import 'questions.dart';
import 'responder.dart';
import 'results.dart';

/// An open home, whose tasks and extensions run until it is closed. No method blocks the isolate.
///
/// A failure is a `ChattreeException`. Where a method takes `cancel`, its call is stopped when that
/// future completes, and it throws a `CancelledException`.
final class Host {
  Host._(this._connection, {required bool asks, required bool approves})
    : _asks = asks,
      _approves = approves;

  /// Opens the home in this folder, or for null the one that the `chattree` command uses.
  ///
  /// [consent] is asked when a plugin needs a capability or a model's call needs approval, and
  /// [pickFile] when a plugin wants a file. Those and the [providers] run on this isolate. If one
  /// throws, the plugin is refused, and [onError] is told, which by default writes to stderr.
  ///
  /// [library] is the path of the C library. By default it is `$CHATTREE_LIBRARY`, or else found by its name.
  static Future<Host> open(
    String? home, {
    Consent? consent,
    PickFile? pickFile,
    Providers providers = const Providers(),
    void Function(Object error, StackTrace trace)? onError,
    String? library,
  }) async {
    final connection = await Connection.open(home, library);
    final asks = consent != null || pickFile != null;
    final responder = Responder(connection, onError)..serve(providers);
    if (asks) responder.answerQuestions(consent, pickFile);
    await connection.start();
    return Host._(connection, asks: asks, approves: consent != null);
  }

  final Connection _connection;
  final bool _asks;
  final bool _approves;

  /// Waits for the tasks that are running, and then cancels the calls in progress and ends the streams.
  Future<void> close() => _connection.close();

  /// Installs or updates a plugin from a folder, a package, a `.wasm` file, or an `https://` or
  /// `oci://` address. [force] allows a lower version.
  Future<Plugin> install(
    String source, {
    List<String> grant = const [],
    bool grantAll = false,
    bool force = false,
    Future<void>? cancel,
  }) => _install({'source': source}, null, grant, grantAll, force, cancel);

  /// As [install], for a package that you have in memory, such as an asset.
  Future<Plugin> installBytes(
    Uint8List package, {
    List<String> grant = const [],
    bool grantAll = false,
    bool force = false,
    Future<void>? cancel,
  }) => _install({}, package, grant, grantAll, force, cancel);

  Future<Plugin> _install(
    Map<String, String> source,
    Uint8List? body,
    List<String> grant,
    bool grantAll,
    bool force,
    Future<void>? cancel,
  ) async {
    final query = {...source, 'grant': grant.join(','), 'grantAll': '$grantAll', 'force': '$force'};
    return Plugin.fromJson(
      await _object('POST', '${Uri(path: '/v1/plugins', queryParameters: query)}', body, cancel),
    );
  }

  /// [plugin] is an id or a command. [purge] deletes its data too.
  Future<void> uninstall(String plugin, {bool purge = false}) =>
      request('DELETE', '${_pluginPath(plugin)}?purge=$purge');

  Future<List<Plugin>> plugins() async =>
      (await _object('GET', '/v1/plugins')).objects('items', Plugin.fromJson);

  Future<Plugin> grant(String plugin, String capability) => _changeGrant('PUT', plugin, capability);

  Future<Plugin> revoke(String plugin, String capability) =>
      _changeGrant('DELETE', plugin, capability);

  Future<Plugin> _changeGrant(String method, String plugin, String capability) async =>
      Plugin.fromJson(
        await _object(method, '${_pluginPath(plugin)}/grants/${Uri.encodeComponent(capability)}'),
      );

  /// All enabled tools, with names and schemas that model APIs take.
  Future<List<Tool>> tools() async =>
      (await _object('GET', '/v1/tools?for=model')).objects('items', Tool.fromJson);

  /// Runs a line as a person types it, or a button's command: `/hello World`.
  ///
  /// [session] is that of the HTTP API, such as `{'id': 'chat-7'}`. [grant] holds for this call only.
  Future<Output> invoke(
    String line, {
    Map<String, Object?>? session,
    List<String> grant = const [],
    Future<void>? cancel,
  }) => _invoke({'line': line, 'grant': grant, 'session': session}, cancel);

  /// Runs a model's call of one of [tools], with its [arguments] as a map or as JSON text.
  ///
  /// If the tool can send or change something, `consent` is asked first. With no such callback, approval is up to you.
  Future<Output> callTool(
    String name,
    Object arguments, {
    Map<String, Object?>? session,
    Future<void>? cancel,
  }) async {
    final given = arguments is String ? _parseArguments(arguments) : arguments;
    return _invoke({
      'for': 'model',
      'target': name,
      'arguments': given,
      'askApproval': _approves,
      'session': session,
    }, cancel);
  }

  Future<Output> _invoke(Json call, Future<void>? cancel) async => Output.fromJson(
    await _object('POST', '/v1/invoke', {...call, 'ask': _asks, 'modelText': true}, cancel),
  );

  /// What happens once you listen. [after] is an [Event.eventId] to go on from, or `0` for all that is kept.
  Stream<Event> events({String? after}) =>
      stream('GET', '/v1/events?after=${Uri.encodeQueryComponent(after ?? '')}');

  /// Calls any route of the HTTP API, and gives its JSON. [body] is a [Uint8List], or goes as JSON.
  Future<Object?> request(String method, String path, {Object? body, Future<void>? cancel}) =>
      _connection.request(method, path, body: body, cancel: cancel);

  /// Gets a route that does not give JSON, such as `/metrics`.
  Future<Uint8List> download(String path) => _connection.bytes('GET', path);

  /// Calls a route that gives events, such as `/v1/chat`. Cancelling the subscription cancels the call.
  Stream<Event> stream(String method, String path, {Object? body}) => _connection
      .stream(method, path, body: body)
      .map((event) => Event.fromJson(event.$1, event.$2));

  Future<Json> _object(String method, String path, [Object? body, Future<void>? cancel]) async =>
      await request(method, path, body: body, cancel: cancel) as Json;
}

String _pluginPath(String plugin) => '/v1/plugins/${Uri.encodeComponent(plugin)}';

Object? _parseArguments(String text) {
  try {
    // Some models give no text at all for a tool without arguments.
    return jsonDecode(text.trim().isEmpty ? '{}' : text);
  } on FormatException catch (error) {
    throw ChattreeException(
      'usage',
      'the arguments are not JSON (${error.message}); send one object',
    );
  }
}
