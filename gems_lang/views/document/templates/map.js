(() => {
  "use strict";
  const { models, strategies } = JSON.parse(document.getElementById("map-data").textContent);
  const [map, ring, panel] = ["points", "ring", "chosen"].map((id) => document.getElementById(id));
  // The best models are drawn last, on top.
  const places = [...map.querySelectorAll("use")].reverse().map((mark) => ({
    x: mark.x.baseVal.value,
    y: mark.y.baseVal.value,
  }));
  const OVERLAP = 1;
  let chosen = 0;

  function show(index) {
    chosen = (index + models.length) % models.length;
    const model = models[chosen];
    const name = `Strategy ${model.strategy}.`;
    const texts = { ...model, name, description: strategies[model.strategy - 1] };
    for (const field of panel.querySelectorAll("[data-field]")) {
      field.textContent = texts[field.dataset.field];
      field.hidden = !field.textContent;
    }
    panel.querySelector("a").href = `#strategy-${model.strategy}`;
    ring.setAttribute("cx", places[chosen].x);
    ring.setAttribute("cy", places[chosen].y);
  }

  // The nearest point is taken, so that a finger need not be exact.
  map.addEventListener("click", (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
    const gaps = places.map(({ x, y }) => Math.hypot(x - at.x, y - at.y));
    const reach = Math.min(...gaps) + OVERLAP;
    const near = [...gaps.keys()].filter((index) => gaps[index] <= reach);
    show(near[(near.indexOf(chosen) + 1) % near.length]);
  });
  // An arrow key moves to the nearest point that lies that way.
  const WAYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  map.addEventListener("keydown", (event) => {
    const way = WAYS[event.key];
    if (!way || event.altKey || event.metaKey) return;
    event.preventDefault();
    const costs = places.map(({ x, y }) => {
      const [dx, dy] = [x - places[chosen].x, y - places[chosen].y];
      const ahead = dx * way[0] + dy * way[1];
      return ahead > OVERLAP ? ahead + 3 * Math.abs(dx * way[1] - dy * way[0]) : Infinity;
    });
    const least = Math.min(...costs);
    if (least < Infinity) show(costs.indexOf(least));
  });
  for (const button of panel.querySelectorAll("[data-step]")) {
    button.addEventListener("click", () => show(chosen + Number(button.dataset.step)));
  }
  show(0);
})();
