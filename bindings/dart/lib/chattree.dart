/// Runs sandboxed WebAssembly plugins in your own process.
///
/// ```dart
/// final host = await Host.open('home');
/// await host.install('examples/hello');
/// print((await host.invoke('/hello World')).text);
/// await host.close();
/// ```
///
/// All text in results, events and exceptions may come from a plugin.
library;

export 'src/card.dart';
export 'src/errors.dart';
export 'src/events.dart';
export 'src/host.dart';
export 'src/providers.dart' hide requesterKey;
export 'src/questions.dart';
export 'src/results.dart';
