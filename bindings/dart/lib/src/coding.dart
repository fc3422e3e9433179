/// JSON to and from bytes. What is large is done on another isolate, so that no frame is late.
library;

import 'dart:convert';
import 'dart:isolate';
import 'dart:typed_data';

const _largeBytes = 256 * 1024;

/// Bytes that go into JSON as base64.
final class Base64Bytes {
  const Base64Bytes(this.bytes);

  final Uint8List bytes;

  String toJson() => base64Encode(bytes);
}

/// Null is no body, and bytes go as they are.
Future<List<int>> encodeBody(Object? body) async {
  if (body is Uint8List?) return body ?? const [];
  List<int> encode() => JsonUtf8Encoder().convert(body);
  return _roughSize(body) < _largeBytes ? encode() : await Isolate.run(encode);
}

Future<Object?> decodeBody(Uint8List body) async {
  Object? decode() => body.isEmpty ? null : utf8.decoder.fuse(json.decoder).convert(body);
  return body.length < _largeBytes ? decode() : await Isolate.run(decode);
}

int _roughSize(Object? value) => switch (value) {
  String() => value.length,
  Base64Bytes() => value.bytes.length,
  Map<Object?, Object?>() => _roughSize(value.values),
  Iterable<Object?>() => value.fold(0, (size, item) => size + _roughSize(item) + 8),
  _ => 0,
};
