import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createSecretKey,
  hkdfSync,
  type KeyObject,
  randomBytes,
  scryptSync,
} from "node:crypto";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { fewRandomBytes } from "./random";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const SALT_BYTES = 16;

/** Encrypted bytes that remember, for the type checker alone, what they open to. */
export type Sealed<T> = Buffer & { readonly opensTo?: T };

/** Each kind of value hashes apart, so equal text in two columns cannot be linked. */
export type HashKind =
  | "address"
  | "local-part"
  | "mailbox"
  | "sender"
  | "tag"
  | "code"
  | "account"
  | "reference"
  | "key"
  | "token"
  | "content";

export interface Vault {
  seal<T>(value: T): Sealed<T>;
  /** As `seal`, compressing what is worth it. */
  sealCompressed<T>(value: T): Sealed<T>;
  open<T>(sealed: Sealed<T>): T;
  /** A keyed hash, for finding a row by a value that is stored sealed or not at all. */
  hash(kind: HashKind, value: string): string;
  /** A secret for another part of the program. It stays the same when SENDLEDGER_SECRET is rotated. */
  derive(purpose: string): string;
}

function encrypt(key: KeyObject | Buffer, plain: Buffer): Buffer {
  const nonce = fewRandomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce);
  return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

function decrypt(key: KeyObject | Buffer, sealed: Buffer): Buffer {
  const decipher = createDecipheriv(CIPHER, key, sealed.subarray(0, NONCE_BYTES));
  decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
  const plain = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
  decipher.final();
  return plain;
}

// The format is the first byte of the plain text, where the cipher vouches for it. Each is below a space, with which no
// value of 0.1.0 begins: that release wrote bare JSON.
const FIRST_PRINTABLE = 0x20;
/** JSON in UTF-8. */
const JSON_FORMAT = 0x09;

/** The same, compressed with Brotli. */
const BROTLI_FORMAT = 0x01;
/** Below this there is little to gain. Above it are attachments, which barely shrink and whose size must stay in view. */
const WORTH_COMPRESSING = { from: 4096, to: 256 * 1024 };
/** The default quality is meant for files that are compressed once, and is too slow for intake. */
const BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 18 } };

const encode = (value: unknown): Buffer => Buffer.from(String.fromCharCode(JSON_FORMAT) + JSON.stringify(value));

function decode<T>(plain: Buffer): T {
  const format = plain.readUInt8();
  if (format === JSON_FORMAT || format >= FIRST_PRINTABLE) return JSON.parse(plain.toString());
  if (format === BROTLI_FORMAT) return decode(brotliDecompressSync(plain.subarray(1)));
  throw new Error(`A value is sealed in format ${format}, which a newer Sendledger wrote. Upgrade this one.`);
}

export function createVault(dataKey: Buffer): Vault {
  const subkey = (purpose: string): Buffer => Buffer.from(hkdfSync("sha256", dataKey, "", purpose, 32));
  const sealKey = createSecretKey(subkey("seal"));
  const hashKey = createSecretKey(subkey("hash"));
  return {
    seal: (value) => encrypt(sealKey, encode(value)),
    sealCompressed(value) {
      const plain = encode(value);
      const compressed = plain.length >= WORTH_COMPRESSING.from && plain.length <= WORTH_COMPRESSING.to;
      const packed = compressed ? Buffer.concat([Buffer.of(BROTLI_FORMAT), brotliCompressSync(plain, BROTLI)]) : plain;
      return encrypt(sealKey, packed);
    },
    open: (sealed) => decode(decrypt(sealKey, sealed)),
    hash: (kind, value) => createHmac("sha256", hashKey).update(`${kind}:${value}`).digest("base64url").slice(0, 22),
    derive: (purpose) => subkey(`derive:${purpose}`).toString("base64url"),
  };
}

export const newDataKey = (): Buffer => randomBytes(32);

export function wrapDataKey(dataKey: Buffer, secret: string): Buffer {
  const salt = randomBytes(SALT_BYTES);
  return Buffer.concat([salt, encrypt(scryptSync(secret, salt, 32), dataKey)]);
}

/** Null if the secret is not the one that wrapped the key. */
export function unwrapDataKey(wrapped: Buffer, secret: string): Buffer | null {
  try {
    return decrypt(scryptSync(secret, wrapped.subarray(0, SALT_BYTES), 32), wrapped.subarray(SALT_BYTES));
  } catch {
    return null;
  }
}
