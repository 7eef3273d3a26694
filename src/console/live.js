// Keeps a page current. Everything also works without it.
"use strict";

/** @param {number} ms */
const pause = (ms) => new Promise((done) => setTimeout(done, ms));

/**
 * A card never moves, or a tap meant for one plan could approve the next.
 * @param {Element} shown
 * @param {Element} fresh
 */
function mergeCards(shown, fresh) {
  const waiting = [...fresh.querySelectorAll(".plan")];
  for (const card of shown.querySelectorAll(".plan")) {
    if (waiting.some((other) => other.id === card.id)) continue;
    card.classList.add("settled");
    for (const button of card.querySelectorAll("button")) button.disabled = true;
  }
  shown.append(...waiting.filter((card) => !document.getElementById(card.id)));
}

/** @param {HTMLElement} main */
async function refresh(main) {
  const response = await fetch(location.href);
  if (response.redirected) return location.reload();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("main");
  const [cards, freshCards] = [main, fresh].map((part) => part.querySelector(".cards"));
  if (cards && freshCards) mergeCards(cards, freshCards);
  else if (document.activeElement?.matches("input")) return pause(1000);
  else if (fresh.innerHTML !== main.innerHTML) main.replaceChildren(...fresh.childNodes);
  main.dataset.pulse = fresh.dataset.pulse ?? "";
  document.title = page.title;
}

/** @param {HTMLElement} main */
async function follow(main) {
  const offline = document.getElementById("offline");
  while (main.dataset.pulse) {
    try {
      const response = await fetch(`/live?${main.dataset.pulse}`);
      if (!response.ok) throw new Error(response.statusText);
      if (response.status === 200) await refresh(main);
      offline.hidden = true;
    } catch {
      offline.hidden = false;
      await pause(3000);
    }
  }
}

follow(document.querySelector("main"));
