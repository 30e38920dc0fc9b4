// Calls the server. The routes under the tenant are those of the public API.
import { t } from "./i18n.js";

// session describes who is signed in. It is filled in before any page is shown.
export const session = {};
export const may = (tool) => session.tools.includes(tool);

// query leaves out the values that are empty.
export function query(values) {
  const text = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return text && "?" + text;
}

// route`/users/${id}` escapes each value as one segment.
export const route = (texts, ...values) => String.raw({ raw: texts }, ...values.map(encodeURIComponent));

// The server words its errors in English, so their kind goes first, in the reader's language.
const refusals = { 400: t("That cannot be used:"), 403: t("Not allowed:"), 404: t("Not found:"), 503: t("Try again in a moment:") };

export async function send(method, url, body) {
  const response = await fetch(url, { method, body: body && JSON.stringify(body) })
    .catch(() => Promise.reject(new Error(t("The server is not answering. Try again in a moment."))));
  if (response.ok) return response;
  if (response.status === 401 && session.tenant) location.reload();
  const problem = await response.json().catch(() => ({}));
  const message = [refusals[response.status], problem.message ?? response.statusText].filter(Boolean).join(" ");
  throw Object.assign(new Error(message), { status: response.status });
}

const call = async (method, path, body) => (await send(method, `v1/tenants/${session.tenant}${path}`, body)).json();

export const api = {
  get: (path, values = {}) => call("GET", path + query(values)),
  post: (path, body = {}) => call("POST", path, body),
  put: (path, body) => call("PUT", path, body),
  delete: (path) => call("DELETE", path),
};

export const suggest = async (kind, text) => (await api.get("/console/suggestions", { kind, text })).suggestions;

// reading asks for the passages that the signed-in person may read.
export const reading = () => ({ passages: may("search") });
