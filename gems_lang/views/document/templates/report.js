"use strict";

// A link to something that is folded away unfolds it, and the keyboard's focus follows.
function visit(id) {
  const target = document.getElementById(id);
  if (!target) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  target.scrollIntoView();
  (target.querySelector(":scope > summary") ?? target).focus({ preventScroll: true });
}
addEventListener("hashchange", () => visit(decodeURIComponent(location.hash.slice(1))));
visit(decodeURIComponent(location.hash.slice(1)));

function follow(link, event) {
  const hash = link.getAttribute("href");
  // Inside a notebook's frame, following the link would load the notebook's own page.
  if (location.protocol === "about:" || location.hash === hash) {
    event.preventDefault();
    visit(hash.slice(1));
  }
}

async function copy(button, listing) {
  getSelection().selectAllChildren(listing);
  try {
    await navigator.clipboard.writeText(listing.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected: now copy it";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

document.addEventListener("click", (event) => {
  const one = event.target.closest("a, [data-copy], .zoom");
  if (!one) return;
  const listing = one.parentElement.previousElementSibling;
  if (one.matches("[href^='#']")) follow(one, event);
  // What is saved is taken from the page, so that the file holds it only once.
  if (one.matches("[data-image]")) one.href = one.closest("figure").querySelector("img").src;
  if (one.matches("[data-text]")) {
    one.href = `data:text/plain;charset=utf-8,${encodeURIComponent(listing.textContent)}`;
  }
  if (one.matches("[data-copy]")) copy(one, listing);
  // A figure shrinks to fit a narrow screen, and a tap gives it its full size.
  if (one.matches(".zoom")) one.classList.toggle("large");
});

// Paper cannot be clicked, so the findings' outermost folds are printed open.
let opened = [];
addEventListener("beforeprint", () => {
  opened = [...document.querySelectorAll("section:not(#methods, #how-to-repeat-this) > details:not([open])")];
  for (const card of opened) card.open = true;
});
addEventListener("afterprint", () => {
  for (const card of opened) card.open = false;
});
