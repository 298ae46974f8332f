import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import path from "node:path";

export const isRoot = process.getuid?.() === 0;

const versionedFolders = (parent) =>
  existsSync(parent)
    ? readdirSync(parent)
        .sort((a, b) => Number(b) - Number(a))
        .map((version) => path.join(parent, version, "bin"))
    : [];

const PROGRAMS = {
  postgres: {
    names: ["postgres"],
    folders: () => versionedFolders("/usr/lib/postgresql"),
    apt: "postgresql",
    brew: "postgresql",
  },
  chromium: {
    // The shell runs the tests a quarter faster than the whole browser.
    names: ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "Google Chrome", "Chromium"],
    folders: () => ["/Applications/Google Chrome.app/Contents/MacOS", "/Applications/Chromium.app/Contents/MacOS"],
    apt: "chromium-headless-shell",
    brew: "--cask google-chrome",
  },
  promtool: { names: ["promtool"], folders: () => [], apt: "prometheus", brew: "prometheus" },
  postfix: { names: ["postfix"], folders: () => ["/usr/sbin"], apt: "postfix", brew: "postfix" },
  pgbouncer: { names: ["pgbouncer"], folders: () => ["/usr/sbin"], apt: "pgbouncer", brew: "pgbouncer" },
  swaks: { names: ["swaks"], folders: () => [], apt: "swaks", brew: "swaks" },
  django: { names: ["django-admin"], folders: () => ["/usr/bin"], apt: "python3-django" },
  php: { names: ["php"], folders: () => [], apt: "php-cli" },
  phpMailers: {
    names: ["Mailer/autoload.php"],
    folders: () => ["/usr/share/php/Symfony/Component"],
    apt: "php-symfony-mailer libphp-phpmailer",
  },
  ruby: { names: ["ruby"], folders: () => [], apt: "ruby" },
  rubyMail: { names: ["ruby-mail"], folders: () => ["/usr/share/doc"], apt: "ruby-mail" },
};

function find(names, extraFolders = []) {
  const folders = [...extraFolders, ...(process.env.PATH ?? "").split(path.delimiter)];
  return folders.flatMap((folder) => names.map((name) => path.join(folder, name))).find((file) => existsSync(file));
}

export const findProgram = (program) => find(PROGRAMS[program].names, PROGRAMS[program].folders());

const mayInstall = isRoot && find(["apt-get"]) !== undefined;

const aptInstall = (packages) => [
  "sh",
  ["-c", `apt-get update -qq; apt-get install -y -qq --no-install-recommends ${packages.join(" ")}`],
  { stdio: "inherit", env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } },
];

/** Installs those that are missing, as root on Debian. It runs in another process, so the caller may work meanwhile. */
export async function installPrograms(programs) {
  const missing = programs.filter((program) => !findProgram(program)).map((program) => PROGRAMS[program].apt);
  if (missing.length > 0 && mayInstall) await once(spawn(...aptInstall(missing)), "exit");
}

/** The path of a program that the tests need. As root on Debian it is installed; otherwise the command is named. */
export function ensureProgram(program) {
  const { apt, brew } = PROGRAMS[program];
  if (!findProgram(program) && mayInstall) spawnSync(...aptInstall([apt]));
  const found = findProgram(program);
  if (found) return found;
  const command = process.platform === "darwin" && brew ? `brew install ${brew}` : `sudo apt-get install ${apt}`;
  console.error(`This needs ${program}, and may not install it here. Run: ${command}`);
  process.exit(1);
}
