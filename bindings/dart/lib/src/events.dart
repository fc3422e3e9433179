import 'card.dart';
import 'json.dart';

/// Something that happened beside calls.
final class Event {
  Event.fromJson(this.json, this.eventId)
    : type = json.get('type'),
      card = json.object('card', PluginCard.fromJson);

  /// Such as `alert`, `card` or `outcome`.
  final String type;

  /// All of it, with the keys of the HTTP API.
  final Map<String, Object?> json;

  /// What an event of the type `card` shows.
  final PluginCard? card;

  /// Give it to `Host.events` to go on from here.
  final String eventId;

  @override
  String toString() => '$json';
}
