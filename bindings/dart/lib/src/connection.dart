/// An open host's requests as futures and streams.
library;

import 'dart:async';
import 'dart:ffi';
import 'dart:isolate';
import 'dart:typed_data';

import 'coding.dart';
import 'errors.dart';
import 'json.dart';
import 'library.dart';

final class Connection implements Finalizable {
  Connection._(this._library, this._host) {
    _open.add(this);
    _library.closer.attach(this, Pointer.fromAddress(_host), detach: this);
  }

  static Future<Connection> open(String? home, String? library) async {
    final path = library ?? Library.defaultPath;
    final host = await Isolate.run(() => Library(path).open(home));
    return Connection._(Library(path), host);
  }

  /// Keeps them from being collected, so that the finalizer runs only when the isolate ends.
  static final _open = <Connection>{};

  final Library _library;
  final int _host;
  Future<void>? _closing;

  /// Streams that are not open yet. Later requests wait for them, so that none of their events is missed.
  final _opening = <Future<void>>{};

  /// Starts tasks and extensions, once the streams that serve them are open.
  Future<void> start() async {
    await Future.wait(_opening);
    await _startElsewhere(_library.path, _host);
  }

  Future<void> close() =>
      _closing ??= () {
        _library.closer.detach(this);
        _open.remove(this);
        return _closeElsewhere(_library.path, _host);
      }();

  Future<Uint8List> bytes(String method, String path, {Object? body, Future<void>? cancel}) async {
    if (_opening.isNotEmpty) await Future.wait(_opening);
    final call = _library.send(_host, method, path, await encodeBody(body));
    // A late cancellation finds the call over, which does no harm.
    cancel?.whenComplete(() => _library.cancel(call)).ignore();
    final reply = await _next(call);
    if (!reply.more) return reply.body;
    _library.cancel(call);
    throw ChattreeException('usage', '$path gives a stream; read it with stream()');
  }

  Future<Object?> request(String method, String path, {Object? body, Future<void>? cancel}) async =>
      decodeBody(await bytes(method, path, body: body, cancel: cancel));

  /// Each event with its id. While the stream is paused, the host keeps them, within its limits.
  Stream<(Json, String)> stream(String method, String path, {Object? body}) {
    final controller = StreamController<(Json, String)>();
    controller.onListen = () async {
      final (opened, cancelled) = (Completer<void>(), Completer<void>());
      var resumed = Completer<void>();
      _opening.add(opened.future);
      controller
        ..onResume = (() => resumed.isCompleted ? null : resumed.complete())
        ..onCancel = cancelled.complete;
      try {
        final int call;
        final Reply first;
        try {
          call = _library.send(_host, method, path, await encodeBody(body));
          cancelled.future.then((_) => _library.cancel(call)).ignore();
          first = await _next(call);
        } finally {
          _opening.remove(opened.future);
          opened.complete();
        }
        if (!first.more) {
          throw ChattreeException('usage', '$path gives no stream; call it with request()');
        }
        for (var reply = await _next(call); reply.more; reply = await _next(call)) {
          controller.add((await decodeBody(reply.body) as Json, reply.eventId));
          if (controller.isPaused) await (resumed = Completer()).future;
        }
      } on CancelledException catch (error, trace) {
        // Closing an open stream or its host is its usual end.
        if (error.code == 'closed') controller.addError(error, trace);
      } catch (error, trace) {
        controller.addError(error, trace);
      }
      unawaited(controller.close());
    };
    return controller.stream;
  }

  /// Throws if the reply is a failure.
  Future<Reply> _next(int call) async {
    final port = ReceivePort();
    _library.postReply(call, port.sendPort);
    final reply = _library.take(await port.first as int);
    if (reply.status < 400) return reply;
    throw ChattreeException.fromJson(await decodeBody(reply.body) as Json);
  }
}

// These are apart from the class, so that their closures take nothing else to the other isolate.

Future<void> _startElsewhere(String library, int host) =>
    Isolate.run(() => Library(library).start(host));

Future<void> _closeElsewhere(String library, int host) =>
    Isolate.run(() => Library(library).close(host));
