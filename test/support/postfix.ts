import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import path from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { freePort } from "../../scripts/postgres.js";
import { ensureProgram, isRoot } from "../../scripts/programs.js";
import { folderForTest } from "./processes";

/** Only root can start Postfix. */
export const canRunPostfix = isRoot;

const NOBODY = 65_534;

/** No `smtp` or `relay` service is among them, so no mail can leave this machine. */
const SERVICES = `
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
error unix - - n - - error
retry unix - - n - - error
local unix - n n - - local
virtual unix - n n - - virtual
anvil unix - - n - 1 anvil
proxymap unix - - n - - proxymap
postlog unix-dgram n - n - 1 postlogd
`;

/** Postfix's policy protocol: a request's attributes, one on a line, and an action in answer. */
async function servePolicy(policy) {
  const server = createServer(async (socket) => {
    let request = {};
    for await (const line of createInterface({ input: socket.on("error", () => {}) })) {
      const [, name, value] = /^(\w+)=(.*)/.exec(line) ?? [];
      if (name) request[name] = value;
      else {
        socket.write(`action=${policy(request) ?? "DUNNO"}\n\n`);
        request = {};
      }
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

/**
 * A Postfix of its own on the loopback address, until the running test ends. It delivers mail for example.com to a
 * folder, and asks no DNS. `policy` is asked at each RCPT, as a greylisting service is. `settings` go into main.cf, and `aliases` is
 * the aliases file of relay.example.com.
 */
export async function postfixForTest({ policy = (_request) => undefined, settings = {}, aliases = "" } = {}) {
  const folder = folderForTest();
  chmodSync(folder, 0o755);
  const [config, queue, mail, log] = ["config", "queue", "mail", "log"].map((name) => path.join(folder, name));
  for (const made of [config, queue, mail]) mkdirSync(made);
  chownSync(mail, NOBODY, NOBODY);
  const port = await freePort();
  const aliasFile = path.join(config, "aliases");
  const main = {
    compatibility_level: "3.6",
    queue_directory: queue,
    data_directory: path.join(folder, "data"),
    maillog_file: log,
    maillog_file_prefixes: folder,
    myhostname: "relay.example.com",
    inet_interfaces: "127.0.0.1",
    inet_protocols: "ipv4",
    mydestination: "$myhostname",
    alias_maps: `hash:${aliasFile}`,
    alias_database: "$alias_maps",
    default_transport: "error:nothing leaves this machine",
    relay_transport: "$default_transport",
    smtpd_peername_lookup: "no",
    smtpd_error_sleep_time: "0",
    in_flow_delay: "0",
    smtpd_relay_restrictions: "reject_unauth_destination",
    smtpd_recipient_restrictions: `check_policy_service inet:127.0.0.1:${await servePolicy(policy)}`,
    virtual_mailbox_domains: "example.com",
    virtual_mailbox_base: mail,
    virtual_mailbox_maps: "static:all/",
    virtual_uid_maps: `static:${NOBODY}`,
    virtual_gid_maps: `static:${NOBODY}`,
    ...settings,
  };
  const lines = Object.entries(main).map(([name, value]) => `${name} = ${value}\n`);
  writeFileSync(path.join(config, "main.cf"), lines.join(""));
  writeFileSync(path.join(config, "master.cf"), `127.0.0.1:${port} inet n - n - - smtpd${SERVICES}`);
  writeFileSync(aliasFile, `${aliases}\n`);
  execFileSync(path.join(path.dirname(ensureProgram("postfix")), "postalias"), ["-c", config, `hash:${aliasFile}`]);

  const readLog = () => (existsSync(log) ? readFileSync(log, "utf8") : "");
  const control = (command) => execFileSync(ensureProgram("postfix"), ["-c", config, command], { stdio: "ignore" });
  try {
    control("start");
  } catch {
    throw new Error(`Postfix did not start:\n${readLog()}`);
  }
  onTestFinished(() => void control("abort"));
  const inbox = path.join(mail, "all/new");
  return {
    url: `smtp://127.0.0.1:${port}`,
    log: readLog,
    /** Each mail that was delivered, whole. */
    delivered: () =>
      (existsSync(inbox) ? readdirSync(inbox) : []).map((name) => readFileSync(path.join(inbox, name), "utf8")),
  };
}
