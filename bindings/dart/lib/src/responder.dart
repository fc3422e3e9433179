/// Answers the host's questions and requests with the application's callbacks and providers.
library;

import 'dart:async';
import 'dart:io';

import 'connection.dart';
import 'errors.dart';
import 'json.dart';
import 'provider_calls.dart';
import 'providers.dart';
import 'questions.dart';

final class Responder {
  Responder(this._connection, void Function(Object, StackTrace)? onError)
    : _onError = onError ?? ((error, trace) => stderr.writeln('chattree: $error\n$trace'));

  final Connection _connection;
  final void Function(Object, StackTrace) _onError;

  void answerQuestions(Consent? consent, PickFile? pickFile) {
    // By the ids of the questions that have no answer yet.
    final withdrawals = <String, Completer<void>>{};

    Future<void> ask(Json json) async {
      final id = json.get<String>('id');
      if (withdrawals.containsKey(id)) return;
      final question = Question.fromJson(json, (withdrawals[id] = Completer()).future);
      await _answer('/v1/questions/$id', (_) => {'answer': 'no'}, () async {
        try {
          if (question.kind != 'file') {
            return ('', {'answer': (await consent?.call(question) ?? Answer.no).name});
          }
          final file = await pickFile?.call(question);
          return file == null
              ? ('', {'answer': 'no'})
              : ('?name=${Uri.encodeQueryComponent(file.name)}', file.content);
        } finally {
          withdrawals.remove(id);
        }
      });
    }

    Future<void> askAllOpen() async {
      final open = (await _connection.request('GET', '/v1/questions') as Json).objects(
        'items',
        (it) => it,
      );
      open.forEach(ask);
    }

    _connection
        .stream('GET', '/v1/events')
        .listen(
          (event) => switch (event.$1['type']) {
            'question' => ask(event.$1),
            'questionClosed' => withdrawals.remove(event.$1['id'])?.complete(),
            'missed' => askAllOpen().ignore(),
            _ => null,
          },
          onError: _onError,
          onDone: () {
            for (final withdrawal in withdrawals.values) {
              withdrawal.complete();
            }
          },
        );
  }

  void serve(Providers providers) {
    final methods = methodsOf(providers);
    if (methods.isEmpty) return;
    final names = {for (final method in methods.keys) method.split('.').first};
    _connection.stream('GET', '/v1/device/requests?providers=${names.join(',')}').listen((event) {
      final request = event.$1, method = request['method'];
      if (request['type'] != 'request') return;
      // Another exception's text is not for a plugin to read.
      Json failure(Object error) => {
        'error':
            error is ProviderException
                ? error.toJson()
                : {'message': "the application's $method failed"},
      };
      _answer('/v1/device/requests/${request['id']}', failure, () async {
        final run =
            methods[method] ??
            (throw ProviderException(
              'this application has no $method',
              code: ProviderErrorCode.unsupported,
            ));
        final requester = (
          plugin: request.get<String?>('plugin'),
          session: request.get<String>('session'),
        );
        final result = runZoned(
          () => run(request.get('arguments')),
          zoneValues: {requesterKey: requester},
        );
        return ('', {'result': await result});
      });
    }, onError: _onError);
  }

  /// Posts the query and the body that `work` gives, or the `refusal` if that throws or is not accepted.
  Future<void> _answer(
    String path,
    Json Function(Object error) refusal,
    Future<(String, Object)> Function() work,
  ) async {
    try {
      final (query, body) = await work();
      await _post('$path$query', body);
    } catch (error, trace) {
      await _post(path, refusal(error)).catchError(_onError);
      if (error is! ProviderException) _onError(error, trace);
    }
  }

  /// An answer that comes too late is no error.
  Future<void> _post(String path, Object body) async {
    try {
      await _connection.request('POST', path, body: body);
    } on ChattreeException catch (error) {
      if (error is! CancelledException && error.code != 'not-found') rethrow;
    }
  }
}
