// One run of a suite, compared with another.
import { api, query, reading, route, send } from "../api.js";
import { h, icon } from "../dom.js";
import { moment, number, versionName } from "../format.js";
import { select } from "../forms.js";
import { t } from "../i18n.js";
import { badge, button, card, dialog, facts, header, notice, pagedTable, passage, row, state, tabs, tile, twoLines } from "../widgets.js";

const pageSize = 50;

// inPages pages through a list that is at hand.
export const inPages = (list, line) => async (token) => {
  const end = Number(token) + pageSize;
  return { items: list.slice(end - pageSize, end).map(line), next: end < list.length && end };
};

// download fetches the file first, so that a refusal is shown and not saved.
export const download = (label, path, ...more) => button(label, async () => {
  const href = URL.createObjectURL(await (await send("GET", "download/" + path)).blob());
  h("a", { href, download: decodeURIComponent(path.split("?")[0].split("/").pop()) }).click();
  URL.revokeObjectURL(href);
}, icon("download"), more);

export function outcomes({ cases, passed, failed, toothless }) {
  const part = (tone, n) => n > 0 && h("span", { class: tone, style: { flexGrow: n } });
  return h(".row", h(".bar", part("good", passed), part("warn", toothless), part("bad", failed)), t("{0} of {1} passed", passed, cases));
}

export function change(since) {
  if (!since) return "–";
  const changes = [
    since.broken > 0 && badge(t("{0} broken", since.broken), "bad"), since.fixed > 0 && badge(t("{0} fixed", since.fixed), "good"),
    since.added > 0 && badge(t("{0} added", since.added)), since.removed > 0 && badge(t("{0} removed", since.removed)),
  ].filter(Boolean);
  return h(".row", changes.length ? changes : h("span.sub", t("No change")));
}

const spelt = (finding) => twoLines([state(finding.kind), " ", finding.message], finding.cause);
const changed = (result) => result.previous && result.previous !== result.outcome;
const views = [
  ["", t("All"), () => true],
  ["fail", t("Failed"), (result) => result.outcome === "fail"],
  ["toothless", t("Toothless"), (result) => result.outcome === "toothless"],
  ["changed", t("Changed"), changed],
];

export default async function run(id, { with: other, view = "" }) {
  const shown = await api.get(route`/eval/runs/${id}`, { compare_with: other, ...reading() });
  const others = (await api.get("/eval/runs", { suite: shown.suite })).runs.filter((each) => each.id !== id);
  const here = (values) => route`#/runs/${id}` + query({ with: other, view, ...values });
  const [now, then] = [shown.summary, shown.change?.summary];
  const figure = (label, name, spell, tone) => tile(label, spell(now[name]), then && t("was {0}", spell(then[name])), now[name] > 0 && tone);
  const ratio = (value) => (now.ranked ? value.toFixed(2) : "–");
  const order = ["fail", "toothless", "pass"];
  const results = shown.cases.filter((views.find(([name]) => name === view) ?? views[0])[2]).sort((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome));
  return [
    header([h("a", { href: route`#/suites/${shown.suite}` }, shown.suite), icon("next"), moment(shown.started_at)], null,
      download(t("Report"), route`run/${id}.html` + query({ with: other })), download("JUnit", route`run/${id}.xml`)),
    card(null, h(".pad.row.spread.verdict", outcomes(now), others.length > 0 && h("label.row", change(shown.change), h("span.sub", t("compared with")),
      select("with", shown.change?.run ?? "", [...(shown.change ? [] : [["", "–"]]), ...others.map((each) => [each.id, `${moment(each.started_at)} · ${each.summary.passed}/${each.summary.cases}`])],
        { onchange: (event) => location.assign(here({ with: event.target.value })) })))),
    now.degraded > 0 && notice("warn", t("The embedder is failing, so these results are by keyword only.")),
    h(".tiles",
      figure(t("Leaks"), "leaks", number, "bad"), figure(t("Stale hits"), "stale_hits", number, "bad"), figure(t("Toothless"), "toothless", number, "warn"),
      figure(t("Recall"), "recall", ratio), figure("MRR", "mrr", ratio), figure("nDCG", "ndcg", ratio),
      figure(t("Latency, p95"), "latency_p95_ms", (ms) => `${ms.toFixed(1)} ms`)),
    tabs(view, ...views.map(([name, label, test]) => [name, [label, " ", badge(number(shown.cases.filter(test).length))], here({ view: name })])),
    card(null, await pagedTable([t("Result"), t("Case"), t("Asked as"), t("Finding")], inPages(results, (result) => row([
      h(".row", changed(result) && [state(result.previous), "→"], state(result.outcome)),
      h(".case", twoLines(h("strong", result.name), result.question)), twoLines(result.user, result.agent),
      result.findings.slice(0, 2).map(spelt),
    ], () => showCase(result))), t("Nothing matches."))),
  ];
}

function showCase(result) {
  dialog(result.name, h(".stack",
    facts([t("Result"), state(result.outcome)], [t("Question"), result.question || h("code", result.question_from)],
      [t("Asked as"), result.user], [t("Through agent"), result.agent], [t("On date"), result.as_of]),
    result.findings.map((finding) => notice(finding.kind === "toothless" ? "warn" : "bad", spelt(finding))),
    result.armed_by.length > 0 && [h("h3", t("The trap is armed")), result.armed_by.map((text) => h("p", text))],
    result.hits.length > 0 && [h("h3", t("What came back")), result.hits.map((hit, i) =>
      h("", h(".row", h("strong", i + 1), h("code", hit.path), hit.version && badge(versionName(hit.version))), passage(hit.text)))]), "drawer");
}
