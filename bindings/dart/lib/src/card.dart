import 'json.dart';

/// What a plugin shows. Its name keeps clear of Flutter's `Card`.
final class PluginCard {
  PluginCard.fromJson(Json json)
    : title = json.get('title'),
      subtitle = json.get('subtitle'),
      icon = json.get('icon'),
      badge =
          json['badge'] == null
              ? null
              : BadgeElement._({
                'text': json['badge'],
                'variant': json['badgeColor'],
                'icon': json['badgeIcon'],
              }),
      hideText = json['hideText'] == true,
      elements = json.objects('elements', CardElement.fromJson);

  final String? title;
  final String? subtitle;
  final String? icon;
  final BadgeElement? badge;

  /// Whether to show the card without the result's text.
  final bool hideText;
  final List<CardElement> elements;
}

sealed class CardElement {
  const CardElement._();

  factory CardElement.fromJson(Json json) => switch (json['type']) {
    'text' => TextElement._(json),
    'badge' => BadgeElement._(json),
    'progress' => ProgressElement._(json),
    'key_value' => KeyValueElement._(json),
    'list' => ListElement._(json),
    'divider' => const DividerElement._(),
    'button_row' => ButtonRowElement._(json),
    _ => CustomElement._(json),
  };
}

final class TextElement extends CardElement {
  TextElement._(Json json)
    : content = json.get('content'),
      style = json.get('style'),
      isMarkdown = json.get('markdown'),
      super._();

  final String content;
  final String? style;
  final bool isMarkdown;
}

enum BadgeVariant { neutral, primary, info, success, warning, error, white, mono }

final class BadgeElement extends CardElement {
  BadgeElement._(Json json)
    : text = json.get('text'),
      variant = BadgeVariant.values.byName(json.get('variant')),
      icon = json.get('icon'),
      super._();

  final String text;
  final BadgeVariant variant;
  final String? icon;
}

final class ProgressElement extends CardElement {
  ProgressElement._(Json json)
    : percent = json.get<num>('value').toDouble(),
      label = json.get('label'),
      super._();

  /// From 0 to 100.
  final double percent;
  final String? label;
}

final class KeyValueElement extends CardElement {
  KeyValueElement._(Json json)
    : items = json.objects('items', (it) => (label: it.get('label'), value: it.get('value'))),
      super._();

  final List<({String label, String value})> items;
}

final class ListElement extends CardElement {
  ListElement._(Json json)
    : items = json.objects('items', (it) => (title: it.get('title'), subtitle: it.get('subtitle'))),
      super._();

  final List<({String title, String? subtitle})> items;
}

final class DividerElement extends CardElement {
  const DividerElement._() : super._();
}

final class ButtonRowElement extends CardElement {
  ButtonRowElement._(Json json) : buttons = json.objects('buttons', CardButton._), super._();

  final List<CardButton> buttons;
}

enum ButtonAction { command, url, copy }

enum ButtonVariant { primary, secondary, danger, white, mono }

final class CardButton {
  CardButton._(Json json)
    : label = json.get('label'),
      action = ButtonAction.values.byName(json.get('action')),
      payload = json.get('payload'),
      variant = ButtonVariant.values.byName(json.get('variant')),
      needsConfirmation = json['confirm'] != null,
      question = json['confirm'] is String ? json.get('confirm') : null;

  final String label;
  final ButtonAction action;

  /// The line to invoke, the address to open, or the text to copy.
  final String payload;
  final ButtonVariant variant;

  /// Whether to ask the user first, with [question] if there is one.
  final bool needsConfirmation;
  final String? question;
}

/// Show [fallback], which is Markdown, unless you know [kind].
final class CustomElement extends CardElement {
  CustomElement._(Json json)
    : kind = json.get('kind'),
      data = json['data'],
      fallback = json.get('fallback'),
      super._();

  final String kind;
  final Object? data;
  final String fallback;
}
