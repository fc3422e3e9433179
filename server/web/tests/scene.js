// A home that has been lived in, for screenshots.

import { returning } from "./chattree.js";
import { expect, press, send } from "./fixtures.js";

export function furnish(chattree) {
  chattree.addExample("plugins/agenda", "plugin-agenda");
  chattree.addExample("examples/tally", "tally");
  const widget = [
    returning(1, [
      { text: "● ", style: "Success" },
      { text: "3 sites are up", style: "Muted" },
    ]),
    ["widgets.contribute", "left", "statusBarLeft", null, 1],
  ];
  chattree.addExtension("status", ["ui.contribute"], widget, {
    description: "Shows whether your sites are up.",
  });
  chattree.call("/add-event tomorrow 09:30 Planning meeting");
  chattree.call(
    '/add-event {"start": "tomorrow 19:30", "title": "Dinner", "location": "By the harbour"}',
  );
  chattree.run("allow", "agenda");
}

/** `whileAsking` is called when the dialog of approval is open. */
export async function converse(page, model, whileAsking) {
  model
    .calls("add-event", { start: "tomorrow 14:00", title: "Dentist" })
    .calls("agenda", { day: "tomorrow" });
  model.says("The dentist is in for **14:00**, and nothing clashes with it.");
  await send(page, "Add the dentist tomorrow at 2, and show me the day");
  await expect(page.getByRole("dialog")).toBeVisible();
  await whileAsking?.();
  await press(page, "Allow once");
  await expect(page.getByText("nothing clashes")).toBeVisible();
  await expect(page.locator("chattree-card")).toContainText("Dentist");
  await expect(page.getByText("Working…")).toBeHidden();
}
