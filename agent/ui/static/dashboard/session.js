import { byId } from "../shared/dom.js";
import { keep, recall } from "../shared/preferences.js";
import { link, route } from "../shared/route.js";
import { Api } from "./api.js";

const WRONG_TOKEN = "That token is not the one this server has.";

/** Resolves to an Api once there is a token: from the sign-in link, from an earlier visit or from the form. */
export async function signIn() {
  byId("sign-out").addEventListener("click", signOut);
  // A sign-in link pasted into an open tab loads nothing by itself.
  addEventListener("hashchange", () => route().token && location.reload());
  addEventListener(
    "storage",
    ({ key, newValue }) => key === "moodwire.token" && !newValue && location.reload(),
  );

  const { token: linked, ...place } = route();
  if (linked) history.replaceState(null, "", link(place));
  let token = [linked, recall("token")].find(Boolean);
  // A stale link must not sign out someone whose own token is good.
  if (linked && (await isRefused(linked))) token = recall("token") ?? linked;
  while (!token || (await isRefused(token))) token = await askForToken(token ? WRONG_TOKEN : "");
  keep("token", token);
  byId("sign-in").hidden = true;
  document.body.toggleAttribute("data-signed-in", true);
  return new Api(token);
}

/** Loading the page again also drops every transcript from its memory. */
function signOut() {
  keep("token", null);
  location.reload();
}

async function isRefused(token) {
  if (!/^[!-~]+$/.test(token)) return true; // it would not fit in a header
  return new Api(token).check().then(
    () => false,
    (error) => error.status === 401,
  );
}

function askForToken(refusal) {
  const [form, input] = [byId("sign-in"), byId("token")];
  form.hidden = false;
  byId("refusal").textContent = refusal;
  input.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      const typed = input.value.trim();
      input.value = "";
      resolve(new URLSearchParams(typed.split("#")[1]).get("token") ?? typed);
    };
  });
}
