// A component with its own WIT, whose functions are exported outside any interface.

export async function fetchText(url) {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`status ${response.status}`);
    return await response.text();
  } catch (error) {
    // A thrown string becomes the result's error, whereas an Error traps.
    throw error.message;
  }
}

export function describe({ tag, val }) {
  switch (tag) {
    case "circle":
      return `a circle of radius ${val}`;
    case "square":
      return `a square of side ${val}`;
    default:
      return "a point";
  }
}

export function next(n) {
  return BigInt.asUintN(64, n + 1n);
}
