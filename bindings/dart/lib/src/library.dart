/// The C library's functions. Only [Library.open], [Library.start] and [Library.close] block.
library;

import 'dart:convert';
import 'dart:ffi';
import 'dart:io';
import 'dart:isolate';
import 'dart:typed_data';

import 'errors.dart';
import 'json.dart';

typedef Reply = ({int status, bool more, Uint8List body, String eventId});

final class _Reply extends Struct {
  @Uint16()
  external int status;
  @Bool()
  external bool more;
  external Pointer<Uint8> body;
  @Size()
  external int length;
  external Pointer<Uint8> eventId;
}

typedef _Bytes = Pointer<Uint8>;

final _c = Platform.isWindows ? DynamicLibrary.open('ucrtbase.dll') : DynamicLibrary.process();
final _calloc = _c.lookupFunction<_Bytes Function(Size, Size), _Bytes Function(int, int)>('calloc');
final _free = _c.lookupFunction<Void Function(_Bytes), void Function(_Bytes)>('free');
final _strlen = _c.lookupFunction<Size Function(_Bytes), int Function(_Bytes)>('strlen');

final class Library {
  Library(this.path) : _library = _load(path);

  static String get defaultPath =>
      Platform.environment['CHATTREE_LIBRARY'] ??
      switch (Platform.operatingSystem) {
        'windows' => 'chattree_c.dll',
        'macos' => 'libchattree_c.dylib',
        _ => 'libchattree_c.so',
      };

  static DynamicLibrary _load(String path) {
    try {
      return DynamicLibrary.open(path);
    } on ArgumentError catch (error) {
      throw ChattreeException(
        'usage',
        "${error.message}; give Host.open the path of chattree's C library, or set CHATTREE_LIBRARY",
      );
    }
  }

  final String path;
  final DynamicLibrary _library;

  late final _open = _library.lookupFunction<
    Pointer<_Reply> Function(_Bytes, Pointer<Uint64>),
    Pointer<_Reply> Function(_Bytes, Pointer<Uint64>)
  >('chattree_open');
  late final start = _library.lookupFunction<Void Function(Uint64), void Function(int)>(
    'chattree_start',
  );
  late final close = _library.lookupFunction<Void Function(Uint64), void Function(int)>(
    'chattree_close',
  );
  late final _send = _library.lookupFunction<
    Uint64 Function(Uint64, _Bytes, _Bytes, _Bytes, Size),
    int Function(int, _Bytes, _Bytes, _Bytes, int)
  >('chattree_send');
  late final _post = _library.lookupFunction<
    Void Function(Uint64, Pointer<Void>, Int64),
    void Function(int, Pointer<Void>, int)
  >('chattree_post_reply');
  late final cancel = _library.lookupFunction<Void Function(Uint64), void Function(int)>(
    'chattree_cancel',
  );
  late final _freeReply = _library
      .lookupFunction<Void Function(Pointer<_Reply>), void Function(Pointer<_Reply>)>(
        'chattree_free',
      );

  /// Takes a host's number as its token, which is passed in the same way as a pointer.
  late final closer = NativeFinalizer(_library.lookup('chattree_close'));

  int open(String? home) => _withCopies([_text(home ?? ''), Uint8List(8)], (copies) {
    final host = copies[1].cast<Uint64>();
    final failure = _open(home == null ? nullptr : copies[0], host);
    if (failure == nullptr) return host.value;
    throw ChattreeException.fromJson(jsonDecode(utf8.decode(take(failure.address).body)) as Json);
  });

  int send(int host, String method, String path, List<int> body) => _withCopies([
    _text(method),
    _text(path),
    body,
  ], (copies) => _send(host, copies[0], copies[1], copies[2], body.length));

  /// Has the address of the call's next reply sent to `port`.
  void postReply(int call, SendPort port) =>
      _post(call, NativeApi.postCObject.cast(), port.nativePort);

  /// Copies the reply at this address, and frees it.
  Reply take(int address) {
    final pointer = Pointer<_Reply>.fromAddress(address);
    final _Reply(:status, :more, :body, :length, :eventId) = pointer.ref;
    final reply = (
      status: status,
      more: more,
      body: Uint8List.fromList(body.asTypedList(length)),
      eventId: utf8.decode(eventId.asTypedList(_strlen(eventId))),
    );
    _freeReply(pointer);
    return reply;
  }
}

List<int> _text(String text) =>
    text.contains('\x00')
        ? throw ArgumentError.value(text, null, 'It has a NUL character')
        : utf8.encode(text);

/// Calls `use` with native copies of `sources`, each followed by a zero.
T _withCopies<T>(List<List<int>> sources, T Function(List<_Bytes>) use) {
  final copies = [for (final bytes in sources) _calloc(bytes.length + 1, 1)];
  try {
    if (copies.contains(nullptr)) throw const OutOfMemoryError();
    for (final (index, bytes) in sources.indexed) {
      copies[index].asTypedList(bytes.length).setAll(0, bytes);
    }
    return use(copies);
  } finally {
    copies.forEach(_free);
  }
}
