import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { createSecureContext } from "node:tls";
import type { SMTPServerOptions } from "smtp-server";
import { rootCause, SettingsError } from "@/lib/base/errors";
import type { SmtpIntake } from "@/lib/settings/smtp-intake";

export interface Tuning {
  options: SMTPServerOptions;
  allowPlain: boolean;
  /** Tells one certificate from another, for a person. Null without TLS. */
  certificate: string | null;
}

function readCertificate({ tls }: SmtpIntake): Pick<Tuning, "options" | "certificate"> {
  // Left on, STARTTLS would use the library's own certificate, whose key is public.
  if (!tls) return { options: { disabledCommands: ["STARTTLS"] }, certificate: null };
  try {
    const pair = { cert: readFileSync(tls.cert), key: readFileSync(tls.key) };
    createSecureContext(pair);
    const { fingerprint256, validTo } = new X509Certificate(pair.cert);
    return {
      options: { ...pair, disabledCommands: [] },
      certificate: `${fingerprint256.slice(0, 11)}, valid until ${validTo}`,
    };
  } catch (error) {
    throw new SettingsError(`smtp.tls must name a certificate and its key, in PEM: ${rootCause(error).message}`);
  }
}

/** The part of the listener that comes from the settings, and that a reload can change. */
export function readTuning(settings: SmtpIntake): Tuning {
  const { allowPlain, maxConnections, idleTimeout } = settings;
  const { options, certificate } = readCertificate(settings);
  return {
    allowPlain,
    certificate,
    options: {
      ...options,
      authRequiredMessage: `5.7.0 Sign in first${allowPlain ? "" : ", over TLS"}: the user is a stream's name, and the password an API key.`,
      allowInsecureAuth: allowPlain,
      maxClients: maxConnections,
      socketTimeout: idleTimeout,
    },
  };
}
