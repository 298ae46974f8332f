import { z } from "zod";

/** Undefined for anything that is not JSON, such as a gateway's HTML error page. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A field that providers leave out, set to null or give in another type. None of those may lose the whole page. */
export const maybe = <T>(shape: z.ZodType<T>): z.ZodType<T | undefined> => shape.optional().catch(undefined);

/** Optional text. Ids and codes come as numbers too. */
export const text = maybe(z.union([z.string().min(1), z.number().transform(String)]));

/** A loose object read from a reply's body; every field is undefined if the body is something else. */
export function lenient<Shape extends z.ZodRawShape>(
  shape: Shape,
): (body: string) => Partial<z.output<z.ZodObject<Shape>>> {
  const schema = z.compile(z.object(shape));
  return (body) => schema.safeParse(parseJson(body)).data ?? {};
}
