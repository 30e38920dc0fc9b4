// One question, asked as two people.
import { api, query, reading, route, suggest } from "../api.js";
import { h, icon } from "../dom.js";
import { day, labelled, noticeText } from "../format.js";
import { field, form, input, picker, required, select, submit } from "../forms.js";
import { t } from "../i18n.js";
import { avatar, badge, button, card, empty, header, loaded, notice, passage, refresh, small, toast, twoLines } from "../widgets.js";
import { explain, failedCheck, showWhy } from "./why.js";

const topK = 5;
const savedSuite = "console";

export default async function ask(_, values) {
  const [users, agents] = await Promise.all([suggest("user"), suggest("agent")]);
  const top = header(t("Side by side"), t("Ask one question as two people, on any date. Each search is recorded in the audit trail."));
  if (!users.length || !agents.length) return [top, card(null, empty(t("First add some people, and an agent that can search.")))];
  const go = (asked) => {
    history.pushState(null, "", "#/ask" + query(asked));
    refresh();
  };
  const agentChoice = agents.length > 20
    ? picker("agent", "agent", values.agent, required)
    : select("agent", values.agent, agents.map((agent) => [agent.id, agent.name || agent.id]), required);
  return [
    top,
    card(null, form(go, { class: "ask" },
      h(".question", input("question", values.question, required, { placeholder: t("Ask a question"), "aria-label": t("Ask a question") }), submit(t("Ask"))),
      field(t("First person"), picker("user", "a", values.a ?? users[0]?.id, required)),
      field(t("Second person"), picker("user", "b", values.b ?? users[1]?.id, required)),
      field(t("Through agent"), agentChoice),
      field(t("On date"), input("as_of", values.as_of, { type: "date", title: t("Leave it empty for now.") })))),
    values.question ? loaded(() => compare(values)) : empty(t("Each person gets only what they may read, in the version that is in force. Ask something to see the difference.")),
  ];
}

async function compare({ question, a, b, agent, as_of }) {
  const sides = await Promise.all([a, b].map(async (user) => {
    const asker = { user, agent, as_of };
    const [answer, named] = await Promise.all([api.post("/console/ask", { ...asker, question, top_k: topK, ...reading() }), suggest("user", user)]);
    return { ...answer, asker, name: named.find((each) => each.id === user)?.name || user };
  }));
  await Promise.all(sides.map(async (side, i) => {
    const paths = new Set(sides[1 - i].hits.map((hit) => hit.path).filter((path) => !side.hits.some((hit) => hit.path === path)));
    side.absent = await Promise.all([...paths].map(async (path) => ({ path, why: await explain(side.asker, path) })));
  }));
  return [
    sides.some((side) => side.degraded) && notice("warn", t("The embedder is failing, so these results are by keyword only.")),
    h(".columns", sides.map((side, i) => column(question, side, sides[1 - i]))),
  ];
}

// barred returns the documents that only the other person gets, since a rule and not the ranking keeps them from this one.
const barred = (side) => side.absent.filter(({ why }) => !why.allowed);

function column(question, side, other) {
  const save = button(t("Save as trap case"), () => saveCase(question, side), small, icon("plus"),
    { disabled: side.hits.length + barred(side).length === 0 });
  const absence = ({ path, why }) => h(".absent.row.spread", { class: !why.allowed && "barred", title: why.reason },
    h(".row", h("code", path), why.allowed ? badge(t("Ranked lower")) : badge(failedCheck(why), "bad")), whyButton(side, path));
  return card([h(".row", avatar(side.name), twoLines(h("h2", side.name), side.asker.user)), save], { class: "side" },
    barred(side).length > 0 && [h("h3.band", t("Kept from this person")), barred(side).map(absence)],
    side.hits.map((hit) => found(hit, side, barred(other).some(({ path }) => path === hit.path))),
    side.hits.length === 0 && empty(side.refused ? t("The search is refused: this person is disabled, or the agent cannot search.") : t("Nothing came back.")),
    side.absent.filter(({ why }) => why.allowed).map(absence),
    form(({ path }) => showWhy(side.asker, path), { class: "row foot" },
      picker("document", "path", "", required, { placeholder: t("Expected another document? Type its path"), "aria-label": t("Path") }),
      h("button", { type: "submit" }, t("Explain"))));
}

const whyButton = (side, path) => button(t("Why?"), () => showWhy(side.asker, path), { class: "link" });

function found(hit, side, only) {
  // A passage that starts with a heading goes by it.
  const [, heading, rest] = hit.text.match(/^#+ (.+)\n+(\S[^]*)/) ?? [];
  return h("article.hit", { class: only && "only" },
    h(".row.spread",
      h(".row", h("strong", heading || hit.title || hit.path.split("/").pop()), only && badge(t("Only this person"), "good")),
      h(".row.score", h("meter", { value: hit.score }), hit.score.toFixed(2))),
    passage(rest ?? hit.text),
    hit.notices.map((text) => notice("warn", noticeText(text))),
    h(".row.spread",
      h(".row.sub", h("code", hit.path), labelled(hit.version) && badge(hit.version), hit.effective_from && t("from {0}", day(hit.effective_from))),
      whyButton(side, hit.path)));
}

// saveCase pins what is on the screen: the best hit must come back, and what a rule keeps from this person must not.
async function saveCase(question, side) {
  const { user, agent, as_of } = side.asker;
  await api.post(route`/eval/suites/${savedSuite}/cases`, {
    name: [user, agent, as_of, [...question].slice(0, 60).join("")].filter(Boolean).join(" · "),
    ...side.asker,
    question,
    must: side.hits.slice(0, 1).map(({ path, version }) => ({ path, version })),
    must_not: barred(side).map(({ path }) => ({ path })),
  });
  toast([t("Saved as a trap case."), " ", h("a", { href: route`#/suites/${savedSuite}` }, t("Open the suite"))]);
}
