// A courtesy only: the service enforces the wait, and the page works without this script.
const button = document.getElementById("resend");
const label = button.textContent;
const readyAt = Date.now() + 1000 * button.dataset.wait;

function tick() {
  const left = Math.ceil((readyAt - Date.now()) / 1000);
  button.disabled = left > 0;
  button.textContent = left > 0 ? `${label} in ${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}` : label;
  if (left > 0) setTimeout(tick, 250);
}
tick();
