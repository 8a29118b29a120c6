import { byId } from "../shared/dom.js";
import { keep, recall } from "../shared/preferences.js";
import { link, route } from "../shared/route.js";
import { Api, hasStatus } from "./api.js";

const WRONG_TOKEN = "That token is not the one this server has.";

/** Resolves to an Api once there is a token: from the sign-in link, from an earlier visit or from the form. */
export async function signIn() {
  byId("sign-out").addEventListener("click", signOut);
  // A sign-in link pasted into an open tab loads nothing by itself.
  addEventListener("hashchange", () => route().token && location.reload());
  // Another tab has signed out, or has signed in while this one asks for the token.
  addEventListener("storage", ({ key, newValue }) => {
    if (key === "moodwire.token" && (!newValue || !byId("sign-in").hidden)) location.reload();
  });

  const { token: linked, ...place } = route();
  // The form's advice is to open the sign-in link, which knows nothing of where the reader was going.
  if (linked)
    history.replaceState(null, "", Object.keys(place).length ? link(place) : (recall("wanted") ?? "#"));
  let token = linked ?? recall("token");
  // A stale link must not sign out someone whose own token is good.
  if (linked && (await isRefused(linked))) token = recall("token") ?? linked;
  while (!token || (await isRefused(token))) token = await askForToken(token ? WRONG_TOKEN : "");
  keep("wanted", null);
  keep("token", token);
  byId("sign-in").hidden = true;
  document.body.toggleAttribute("data-signed-in", true);
  return new Api(token);
}

/** Loading the page again also drops every transcript from its memory. */
function signOut() {
  keep("token", null);
  history.replaceState(null, "", "#");
  location.reload();
}

/** @param {string} token */
async function isRefused(token) {
  if (!/^[!-~]+$/.test(token)) return true; // it would not fit in a header
  return new Api(token).check().then(
    () => false,
    (error) => hasStatus(error, 401),
  );
}

/** @param {string} refusal @returns {Promise<string>} */
function askForToken(refusal) {
  const [form, input] = [byId("sign-in"), byId("token", "input")];
  if (location.hash) keep("wanted", link(route()));
  form.hidden = false;
  form.ariaBusy = null;
  byId("refusal").textContent = refusal;
  input.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      const typed = input.value.trim();
      input.value = "";
      form.ariaBusy = "true";
      resolve(new URLSearchParams(typed.split("#")[1]).get("token") ?? typed);
    };
  });
}
