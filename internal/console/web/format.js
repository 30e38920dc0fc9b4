// Spells values for people.
import { locale, t } from "./i18n.js";

export const number = (n) => n.toLocaleString(locale);

// The server gives times in the tenant's zone, which is how they are shown.
export const day = (time) => time.slice(0, 10);
export const moment = (time) => time.slice(0, 16).replace("T", " ");

export function duration(seconds) {
  if (seconds == null) return "–";
  const units = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
  const [unit, size] = units.find(([, size]) => seconds >= size) ?? units.at(-1);
  return (seconds / size).toLocaleString(locale, { style: "unit", unit, maximumFractionDigits: seconds < 10 * size ? 1 : 0 });
}

// A version without a label goes by its start.
export const labelled = (version) => !/^\d{4}-\d\d-\d\dT/.test(version);
export const versionName = (version) => (labelled(version) ? version : moment(version));

export const splitList = (text) => text.split(/[,;，；、\n]/).map((item) => item.trim()).filter(Boolean);

const notices = {
  review_overdue: (time) => t("Last updated on {0}, and due for review.", time),
  sync_overdue: (time) => t("Its source is past its target, so changes since {0} may be missing.", time),
  source_failing: (time) => t("Its source cannot be scanned, so changes since {0} may be missing.", time),
  fetch_failed: () => t("It could not be fetched from its source, so there may be a newer version."),
  deletion_held: () => t("Its source no longer lists it, and its deletion waits for approval."),
};

// noticeText spells a hit's notice from its code, and the time in it.
export const noticeText = (text) => notices[text.split(":")[0]]?.(moment(text.match(/\d{4}-[\d:T-]+/)?.[0] ?? "")) ?? text;

export const roleNames = { administrator: t("Administrator"), evaluator: t("Evaluator"), auditor: t("Auditor") };

// Each state that the API names, with its word and its colour.
export const states = {
  searchable: [t("Searchable"), "good"],
  keyword_only: [t("Keyword only"), "warn"],
  pending: [t("Indexing"), "info"],
  failing: [t("Failing"), "bad"],
  unreadable: [t("Unreadable"), "bad"],
  not_in_force: [t("Not in force")],
  current: [t("In force"), "good"],
  scheduled: [t("Scheduled"), "info"],
  draft: [t("Draft"), "warn"],
  replaced: [t("Replaced")],
  expired: [t("Expired")],
  repealed: [t("Repealed")],
  pass: [t("Passed"), "good"],
  fail: [t("Failed"), "bad"],
  toothless: [t("Toothless"), "warn"],
  leak: [t("Leak"), "bad"],
  stale: [t("Stale"), "bad"],
  missing: [t("Missing"), "bad"],
  error: [t("Error"), "bad"],
  review_due: [t("Review overdue"), "warn"],
  takes_effect: [t("Takes effect"), "info"],
  expires: [t("Expires"), "warn"],
};
