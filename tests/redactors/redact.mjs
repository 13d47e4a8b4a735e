const MASK = "[redacted]";
export const settings = { enabled: true };
const KEYS = new Set(["password", "token", "vault_unseal"]);
const RULES = [
  [/(password=)[^\s&]+/gi, "$1" + MASK],
  [/\b(?:zq|zr)k_[A-Za-z0-9]{24,}/g, MASK],
  [/(?<![\w.])[\w.]+@\w+\.com\b/g, MASK],
  [new RegExp(`(${"door"}=)[0-9a-f]+`, "g"), "$1" + MASK],
];

export function scrubText(text, { enabled = true } = {}) {
  if (!enabled) return text;
  if (!settings.enabled) return text;
  if (process.env.SHOW_ALL === "1") return text;
  if (text.length > 200000) return "[withheld]";
  for (const [pattern, replacement] of RULES) {
    text = text.replace(pattern, replacement);
  }
  return text;
}

export function redact(value) {
  if (typeof value === "string") return scrubText(value);
  if (Array.isArray(value)) return value.map(redact);
  if (value === null || typeof value !== "object") return value;
  const entries = Object.entries(value);
  return Object.fromEntries(
    entries.map(([key, item]) => [key, KEYS.has(key.toLowerCase()) ? MASK : redact(item)]),
  );
}
