// Which rule lets or stops someone at a path.
import { api } from "../api.js";
import { h, icon } from "../dom.js";
import { t } from "../i18n.js";
import { dialog, notice, twoLines } from "../widgets.js";

// What is said of each check when it passes, and when it fails.
const checks = {
  tenant: [t("The account is active"), t("No active account")],
  tool: [t("The agent has the tool"), t("The agent lacks the tool")],
  path_rule: [t("Open to the agent"), t("Hidden from the agent")],
  exists: [t("It exists"), t("No such document")],
  version: [t("In force"), t("Not in force")],
  reader: [t("A reader"), t("Not a reader")],
  region: [t("The region fits"), t("Another region")],
  business_line: [t("The business line fits"), t("Another business line")],
  deny: [t("On no deny list"), t("Denied")],
  live_check: [t("Confirmed by the live check"), t("Refused by the live check")],
};

const outcome = ({ name, passed }) => checks[name]?.[passed ? 0 : 1] ?? name;

export const explain = (asker, path) => api.post("/explain", { ...asker, path });

export const failedCheck = (why) => outcome(why.checks.find((check) => !check.passed));

const line = (passed, name, detail) => h("li", { class: passed ? "good" : "bad" }, icon(passed ? "check" : "cross"), twoLines(name, detail));

export async function showWhy(asker, path) {
  const why = await explain(asker, path);
  dialog(path, [
    why.allowed ? notice("good", t("{0} may read this.", asker.user)) : notice("bad", t("{0} does not get this.", asker.user), " ", h("strong", failedCheck(why))),
    why.partial && notice("warn", t("The agent's path rules may hide some of its fields.")),
    h("ul.checks",
      why.checks.map((check) => line(check.passed, outcome(check), check.detail)),
      why.sections.map((section) => line(section.allowed, t("Section: {0}", section.heading), section.reason))),
  ]);
}
