/// Reading the API's JSON.
library;

typedef Json = Map<String, Object?>;

extension Members on Json {
  /// The member, whose type is inferred from where it goes.
  T get<T>(String key) => this[key] as T;

  /// Empty if the member is missing.
  List<String> strings(String key) => [...?get<List<Object?>?>(key)?.cast()];

  /// Empty if the member is missing.
  List<T> objects<T>(String key, T Function(Json) read) => [
    ...?get<List<Object?>?>(key)?.cast<Json>().map(read),
  ];

  T? object<T>(String key, T Function(Json) read) => this[key] == null ? null : read(get(key));

  DateTime? time(String key) => this[key] == null ? null : DateTime.parse(get(key));
}
