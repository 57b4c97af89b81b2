"use strict";

// A link to something that is folded away unfolds it.
function unfold(id) {
  let fold = document.getElementById(id)?.closest("details");
  for (; fold; fold = fold.parentElement.closest("details")) fold.open = true;
}
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  // Inside a notebook's frame, following the link would load the notebook's own page.
  event.preventDefault();
  const id = link.getAttribute("href").slice(1);
  unfold(id);
  document.getElementById(id)?.scrollIntoView();
});
unfold(location.hash.slice(1));

// A figure shrinks to fit a narrow screen, and a tap gives it its full size.
for (const figure of document.querySelectorAll(".zoom")) {
  figure.addEventListener("click", () => figure.classList.toggle("large"));
}
