/**
 * A browser allows six connections to one host, and every link in a Slack alert opens another tab.
 * So a hidden tab lets go of its feed when another tab starts one, and takes over when a tab closes.
 * @param {import("./feed.js").Feed} feed
 */
export function shareBetweenTabs(feed) {
  const tabs = new BroadcastChannel("moodwire");
  let since = 0;
  const follow = () => {
    since = Date.now() + Math.random(); // of two tabs that start together, exactly one gives way
    feed.start();
    tabs.postMessage({ since });
  };
  tabs.onmessage = ({ data }) => {
    if (data.isClosing) follow();
    else if (document.hidden && data.since > since) feed.pause();
  };
  document.addEventListener("visibilitychange", () => document.hidden || follow());
  addEventListener("pagehide", () => {
    tabs.postMessage({ isClosing: true });
    feed.pause();
  });
  addEventListener("pageshow", ({ persisted }) => persisted && follow());
  follow();
}
