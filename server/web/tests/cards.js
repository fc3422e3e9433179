// A card with every element and style.

const BADGES = ["neutral", "primary", "info", "success", "warning", "error", "white", "mono"];
const BUTTONS = ["primary", "secondary", "danger", "white", "mono"];
const STYLES = ["title", "subtitle", "body", "caption", "code"];

export const EVERYTHING = {
  title: "Trip to Lisbon",
  subtitle: "14 to 16 May",
  icon: "calendar",
  badge: "Confirmed",
  badgeColor: "success",
  badgeIcon: "check",
  elements: [
    ...STYLES.map((style) => ({
      type: "text",
      content: `In the style ${style}`,
      style,
      markdown: false,
    })),
    {
      type: "text",
      content: "Some **Markdown**:\n\n| Day | Cost |\n|---|--:|\n| Friday | 80 |",
      markdown: true,
    },
    ...BADGES.map((variant, at) => ({
      type: "badge",
      text: variant,
      variant,
      icon: ["note", "alarm", "🌧️", "unknown"][at],
    })),
    { type: "progress", value: 65, label: "Packing" },
    {
      type: "key_value",
      items: [
        { label: "Flight", value: "TP 1351" },
        { label: "Hotel", value: "Two nights, with breakfast" },
      ],
    },
    { type: "divider" },
    {
      type: "list",
      items: [{ title: "Passport", subtitle: "In the top drawer" }, { title: "Charger" }],
    },
    { type: "custom", kind: "org.example.map", data: {}, fallback: "*No map here*" },
    {
      type: "button_row",
      buttons: BUTTONS.map((variant) => ({
        label: variant,
        action: "command",
        payload: `/echo ${variant}`,
        variant,
      })),
    },
  ],
};

export const withButtons = (...buttons) => ({
  title: "Choices",
  elements: [{ type: "button_row", buttons }],
});
