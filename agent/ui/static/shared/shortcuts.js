/**
 * Single keys, which are ignored while the reader types or a dialog is open.
 * @param {Record<string, (event: KeyboardEvent) => unknown>} actions
 */
export function shortcuts(actions) {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    if (document.querySelector(":is(input, textarea, select):focus, dialog[open]")) return;
    event.preventDefault();
    actions[event.key](event);
  });
}
