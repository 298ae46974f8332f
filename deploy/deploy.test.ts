import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { readEnvironment } from "@/lib/settings/environment";
import { resolveSettings } from "@/lib/settings/settings";

const read = (name) => readFileSync(path.join(import.meta.dirname, name), "utf8");

test("the settings take no API key by SMTP in the clear, as they are or with SMTP turned on", () => {
  const environment = readEnvironment({ SENDLEDGER_HOST: "0.0.0.0", SENDLEDGER_URL: "https://ledger.test" });
  const smtpOf = (text) => resolveSettings(parse(text), environment).smtp;
  expect(smtpOf(read("sendledger.yaml"))).toBeUndefined();
  expect(smtpOf(read("sendledger.yaml").replace(/^# (?=smtp:| {2})/gm, ""))).toMatchObject({
    allowPlain: false,
    tls: { cert: expect.stringMatching(/tls\/tls\.crt$/), key: expect.stringMatching(/tls\/tls\.key$/) },
  });
});

test("all of Sendledger is one unit, which stops whole before a new version starts", () => {
  const manifests = readdirSync(path.join(import.meta.dirname, "kubernetes")).map((name) => `kubernetes/${name}`);
  expect(parse(read("kustomization.yaml")).resources).toEqual(manifests);
  const withPods = manifests
    .flatMap((name) => parseAllDocuments(read(name)).map((document) => document.toJS()))
    .filter(({ spec }) => spec.template);
  expect(withPods).toMatchObject([{ kind: "Deployment", spec: { strategy: { type: "Recreate" } } }]);
  expect(Object.keys(parse(read("compose.yaml")).services)).toEqual(["sendledger", "postgres"]);
});

test("the settings' key and, in Kubernetes, the settings are in mounted folders, which a reload sees change", () => {
  const [, keyFile] = /\$\{file:(.*)\}/.exec(read("sendledger.yaml"));
  expect(parse(read("compose.yaml")).services.sendledger.volumes).toContain(`./secrets:${path.dirname(keyFile)}:ro`);
  const [{ env, volumeMounts }] = parse(read("kubernetes/deployment.yaml")).spec.template.spec.containers;
  expect(volumeMounts).toContainEqual({ name: "secrets", mountPath: path.dirname(keyFile) });
  expect(volumeMounts).toContainEqual({ name: "settings", mountPath: path.dirname(env[0].value) });
  expect(parse(read("kustomization.yaml")).configMapGenerator[0].options).toEqual({ disableNameSuffixHash: true });
});
