interface Unused {
  field: string;
}

export function shout(text: Unused["field"]): never {
  throw new RangeError(`cannot shout ${text}`);
}
