"""time_screens.py SMALL LARGE SCREEN...: for tests/bench/ui.rs, times each screen at the addresses of two pages.

Prints a line for each: the median seconds at SMALL and at LARGE, and those of the first visit at LARGE.
"""

import statistics
import sys

from chromium import launch, settle
from playwright.sync_api import Page, sync_playwright

ROUNDS = 7
# From following a link until every part of the screen is laid out.
VISIT = """(screen) => new Promise((resolve) => {
  const [main, began] = [document.querySelector("main"), performance.now()];
  const observer = new MutationObserver(() => {
    if (main.dataset.address !== location.hash || document.querySelector("[aria-busy]")) return;
    observer.disconnect();
    main.getBoundingClientRect();
    resolve((performance.now() - began) / 1000);
  });
  observer.observe(main, { attributes: true, subtree: true });
  location.hash = screen;
})"""


def visit(page: Page, screen: str) -> float:
    page.evaluate(VISIT, "/proof")
    seconds: float = page.evaluate(VISIT, screen)
    failures = page.locator("main [role=alert]").all_text_contents()
    assert not failures, (screen, failures)
    return seconds


def main(small: str, large: str, *screens: str) -> None:
    with sync_playwright() as playwright:
        browser = launch(playwright)
        pages = [browser.new_page(), browser.new_page()]
        for page, address in zip(pages, [small, large], strict=True):
            page.goto(f"{address}#/nowhere")
            settle(page)
        for screen in screens:
            first, *rounds = [[visit(page, screen) for page in pages] for _ in range(1 + ROUNDS)]
            print(*map(statistics.median, zip(*rounds, strict=True)), first[1])


if __name__ == "__main__":
    main(*sys.argv[1:])
