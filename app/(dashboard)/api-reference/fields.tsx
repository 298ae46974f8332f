import type { ReactNode } from "react";
import type { Schema } from "@/app/api/_http/openapi";

export type Named = Record<string, Schema>;

const nameOf = ({ $ref }: Schema): string | undefined => $ref?.split("/").at(-1);
const choicesOf = ({ anyOf, oneOf }: Schema): Schema[] | undefined => (anyOf ?? oneOf) as Schema[] | undefined;

function typeOf(schema: Schema): string {
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.type === "array") return `list of ${typeOf(schema.items as Schema)}`;
  return (
    nameOf(schema) ??
    choicesOf(schema)?.map(typeOf).join(" | ") ??
    schema.format ??
    [schema.type ?? "any"].flat().join(" | ")
  );
}

/** The object inside a reference, a list or a nullable. */
function objectIn(schema: Schema, named: Named): Schema | undefined {
  if (schema.properties) return schema;
  const inner = [named[nameOf(schema) ?? ""], schema.items as Schema | undefined, ...(choicesOf(schema) ?? [])];
  return inner.map((one) => one && objectIn(one, named)).find(Boolean);
}

/** Descriptions mark code with backticks. */
export function Prose({ text }: { text: string }): ReactNode {
  return text.split("`").map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece));
}

export function FieldRow({
  name,
  schema,
  note,
  named,
}: {
  name: string;
  schema: Schema;
  note?: string;
  named: Named;
}): ReactNode {
  return (
    <li className="wrap-anywhere grid gap-0.5 py-1.5">
      <p className="flex flex-wrap items-baseline gap-x-2 text-xs">
        <code className="font-semibold">{name}</code>
        <span className="text-muted">
          {typeOf(schema)}
          {schema.default !== undefined && `, default ${JSON.stringify(schema.default)}`}
        </span>
        {note && <span className="text-warn">{note}</span>}
      </p>
      {schema.description && (
        <p className="text-muted">
          <Prose text={schema.description} />
        </p>
      )}
      {objectIn(schema, named) && (
        <details className="border-l pl-3">
          <summary className="text-muted text-xs">Its fields</summary>
          <Fields schema={schema} named={named} />
        </details>
      )}
    </li>
  );
}

export function Fields({
  schema,
  named,
  markRequired,
}: {
  schema: Schema;
  named: Named;
  markRequired?: boolean;
}): ReactNode {
  const { properties = {}, required = [] } = objectIn(schema, named) ?? {};
  return (
    <ul className="divide-y">
      {Object.entries(properties).map(([name, field]) => (
        <FieldRow
          key={name}
          name={name}
          schema={field as Schema}
          named={named}
          note={markRequired && required.includes(name) ? "required" : undefined}
        />
      ))}
    </ul>
  );
}
