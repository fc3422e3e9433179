import 'json.dart';

/// A request failed.
class ChattreeException implements Exception {
  const ChattreeException(this.code, this.message, {this.deniedCapabilities = const []});

  factory ChattreeException.fromJson(Json json) {
    if (json['type'] == 'permissionDenied') {
      return PermissionDeniedException(json.get('plugin'), json.strings('missingCapabilities'));
    }
    final error = json.get<Json>('error');
    return switch (error.get<String>('code')) {
      final code && ('cancelled' || 'closed') => CancelledException(code, error.get('message')),
      final code => ChattreeException(
        code,
        error.get('message'),
        deniedCapabilities: json.strings('deniedCapabilities'),
      ),
    };
  }

  /// The HTTP API's code, such as `not-found`, `plugin` or `timeout`.
  final String code;

  /// The cause and the remedy, for a person.
  final String message;

  /// What the plugin was denied during the call, which may be why it failed.
  final List<String> deniedCapabilities;

  @override
  String toString() => 'ChattreeException ($code): $message';
}

/// The plugin needs capabilities that it has not been granted.
final class PermissionDeniedException extends ChattreeException {
  PermissionDeniedException(this.plugin, List<String> missing)
    : super(
        'permission-denied',
        '$plugin needs ${missing.join(', ')}, which was declined, revoked or never granted; grant() allows it',
        deniedCapabilities: missing,
      );

  final String plugin;
}

/// The call was cancelled, or its host is closed.
final class CancelledException extends ChattreeException {
  const CancelledException(super.code, super.message);
}

enum ProviderErrorCode {
  failed,
  invalidArgument,
  notFound,
  limitExceeded,
  blocked,
  timeout,
  unsupported,
}

/// Throw it in a provider to fail one request.
final class ProviderException implements Exception {
  const ProviderException(this.message, {this.code = ProviderErrorCode.failed});

  /// The plugin reads it.
  final String message;
  final ProviderErrorCode code;

  Json toJson() => {
    'code': code.name.replaceAllMapped(RegExp('[A-Z]'), (it) => '-${it[0]!.toLowerCase()}'),
    'message': message,
  };

  @override
  String toString() => 'ProviderException (${code.name}): $message';
}
