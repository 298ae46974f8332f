/** How JavaScript prints an object. */
export const OBJECT_AS_TEXT = "[object Object]";

export class PrintedObject extends Error {
  /** Such as `data.order.items[0]`. */
  readonly path: string;

  constructor(path: string) {
    super(`${path} is an object`);
    this.path = path;
  }
}

/** A copy of `value` whose objects throw when an output or any filter turns one into text. */
export function withUnprintableObjects<T>(value: T, path: string): T {
  if (Array.isArray(value)) return value.map((item, index) => withUnprintableObjects(item, `${path}[${index}]`)) as T;
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  const fields = Object.entries(value).map(([key, field]) => [key, withUnprintableObjects(field, `${path}.${key}`)]);
  return Object.defineProperty(Object.fromEntries(fields), Symbol.toPrimitive, {
    value(hint: string): number {
      // Comparing or sorting objects prints nothing.
      if (hint === "number") return Number.NaN;
      throw new PrintedObject(path);
    },
  });
}
