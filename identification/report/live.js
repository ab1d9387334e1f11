// A live page reloads itself, and tells its age by the reader's own clock.
(() => {
  const RELOAD_MS = 10000;
  const { readAt, expires } = document.getElementById("live").dataset;
  const [verdict, stale, age] = ["verdict", "stale", "age"].map((id) => document.getElementById(id));

  function inWords(seconds) {
    if (seconds < 120) return `${Math.max(Math.round(seconds), 0)} s`;
    return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
  }

  function tick() {
    const now = Date.now() / 1000;
    age.textContent = readAt ? `The last window closed ${inWords(now - readAt)} ago.` : "No window has closed yet.";
    if (now > expires && stale.hidden) {
      stale.hidden = false;
      verdict.className = "verdict bad";
      verdict.firstElementChild.prepend("Out of date: ");
      document.getElementById("next").hidden = true;
      document.body.classList.add("distrusted");
    }
  }

  tick();
  setInterval(tick, 1000);
  setTimeout(() => location.reload(), RELOAD_MS);
})();
