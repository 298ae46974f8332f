const resolved = (document, node) =>
  node?.$ref
    ? node.$ref
        .split("/")
        .slice(1)
        .reduce((part, key) => part[key], document)
    : node;

/** A schema as the plain shapes that it allows, one for each type. */
function shapesOf(document, schema) {
  const node = resolved(document, schema) ?? {};
  const options = node.anyOf ?? node.oneOf;
  if (options) return options.flatMap((option) => shapesOf(document, option));
  const parts = [node, ...(node.allOf ?? []).flatMap((part) => shapesOf(document, part))];
  const merged = Object.assign({}, ...parts, {
    properties: Object.assign({}, ...parts.map((part) => part.properties)),
  });
  return [merged.type].flat().map((type) => ({ ...merged, type }));
}

const valuesOf = (shape) => shape.enum ?? ("const" in shape ? [shape.const] : undefined);
const tighter = (old, now) =>
  ["maxLength", "maxItems", "maximum"].some((limit) => now[limit] < (old[limit] ?? Number.POSITIVE_INFINITY)) ||
  ["minLength", "minItems", "minimum"].some((limit) => now[limit] > (old[limit] ?? 0));

/** What a program written against the document `released` would find broken in `current`. */
export function breaksBetween(released, current) {
  function shapeBreaks(old, now, at, isInput) {
    const [oldRequired, nowRequired] = [old.required ?? [], now.required ?? []];
    const lostValues = valuesOf(now)
      ? (valuesOf(old) ?? (isInput ? ["any text"] : [])).filter((value) => !valuesOf(now).includes(value))
      : [];
    return [
      ...lostValues.map((value) => `${at} lost the value ${value}`),
      ...(isInput && tighter(old, now) ? [`${at} has a tighter limit`] : []),
      ...(isInput
        ? nowRequired.filter((name) => !oldRequired.includes(name)).map((name) => `${at}.${name} is now required`)
        : oldRequired
            .filter((name) => now.properties?.[name] && !nowRequired.includes(name))
            .map((name) => `${at}.${name} may now be missing`)),
      ...Object.entries(old.properties ?? {}).flatMap(([name, field]) =>
        now.properties?.[name]
          ? schemaBreaks(field, now.properties[name], `${at}.${name}`, isInput)
          : `${at}.${name} is gone`,
      ),
      ...(old.items ? schemaBreaks(old.items, now.items, `${at}[]`, isInput) : []),
    ];
  }

  function schemaBreaks(oldSchema, nowSchema, at, isInput) {
    const candidates = shapesOf(current, nowSchema);
    return shapesOf(released, oldSchema).flatMap((old) => {
      const tried = candidates
        .filter(({ type }) => !type || type === old.type)
        .map((now) => shapeBreaks(old, now, at, isInput));
      return tried.sort((a, b) => a.length - b.length)[0] ?? `${at} is no longer of type ${old.type}`;
    });
  }

  const contentBreaks = (old, now, at, isInput) =>
    Object.entries(old?.content ?? {}).flatMap(([type, { schema }]) =>
      now?.content?.[type] ? schemaBreaks(schema, now.content[type].schema, at, isInput) : `${at} as ${type} is gone`,
    );

  function operationBreaks(old, now, at, takesInput) {
    if (!now) return `${at} is gone`;
    const named = (operation, name) => operation.parameters?.find((parameter) => parameter.name === name);
    const scopes = ({ security = [] }) => security.map((scheme) => JSON.stringify(scheme));
    return [
      ...(old.parameters ?? []).flatMap(({ name, schema }) =>
        named(now, name)
          ? schemaBreaks(schema, named(now, name).schema, `${at} ${name}`, takesInput)
          : `${at} ${name} is gone`,
      ),
      ...(now.parameters ?? [])
        .filter(({ name, required }) => required && !named(old, name)?.required)
        .map(({ name }) => `${at} ${name} is now required`),
      ...scopes(old)
        .filter((scope) => !scopes(now).includes(scope))
        .map((scope) => `${at} no longer admits ${scope}`),
      ...(now.requestBody?.required && !old.requestBody?.required ? [`${at} now needs a body`] : []),
      ...contentBreaks(old.requestBody, now.requestBody, `${at} body`, takesInput),
      ...Object.entries(old.responses ?? {}).flatMap(([status, answer]) =>
        now.responses[status]
          ? contentBreaks(
              resolved(released, answer),
              resolved(current, now.responses[status]),
              `${at} ${status}`,
              false,
            )
          : `${at} ${status} is gone`,
      ),
    ];
  }

  return ["paths", "webhooks"].flatMap((section) =>
    Object.entries(released[section]).flatMap(([name, methods]) =>
      Object.entries(methods).flatMap(([method, old]) =>
        operationBreaks(old, current[section][name]?.[method], `${method.toUpperCase()} ${name}`, section === "paths"),
      ),
    ),
  );
}
