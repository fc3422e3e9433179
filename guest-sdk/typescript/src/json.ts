/** As `JSON.stringify`, but sets and maps keep their content, and what has no JSON is `null`. */
export function stringify(value: unknown): string {
  const plain = (_: string, member: unknown): unknown => {
    if (member instanceof Set) return [...member];
    if (member instanceof Map) return Object.fromEntries(member);
    if (typeof member !== "bigint") return member;
    return Number.isSafeInteger(Number(member)) ? Number(member) : String(member);
  };
  return JSON.stringify(value, plain) ?? "null";
}
