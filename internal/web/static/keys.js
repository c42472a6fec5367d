// Keys for going through the queue quickly. Every page works without them.
addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.matches("input, textarea, select")) {
    const sends = key === "Enter" && !event.isComposing && (event.ctrlKey || event.metaKey || (target.matches(".ask textarea") && !event.shiftKey));
    if (key === "Escape") target.blur();
    if (sends) {
      event.preventDefault();
      target.form.requestSubmit(target.form.querySelector("button"));
    }
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const stops = [...document.querySelectorAll("[data-stop]")];
  const at = stops.indexOf(target);
  if (key === "j") stops[at + 1]?.focus();
  else if (key === "k") stops[Math.max(at - 1, 0)]?.focus();
  else if (key === "u") location = "/";
  else if (key === "/") document.getElementById("question").focus();
  else return;
  event.preventDefault();
});

addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
