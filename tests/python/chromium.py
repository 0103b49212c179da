"""Starts the Chromium that is on PATH, for the page's tests and its benchmark."""

import shutil

from playwright.sync_api import Browser, Page, Playwright, expect

PATIENCE_MS = 30_000


def launch(playwright: Playwright) -> Browser:
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "chromium is not on PATH: run scripts/install-tools test"
    expect.set_options(timeout=PATIENCE_MS)
    return playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


def settle(page: Page) -> None:
    """Waits until the screen at the present address has drawn all its parts."""
    page.evaluate(
        """async (patience) => {
          const isDrawn = () => document.querySelector("main")?.dataset.address === location.hash;
          const deadline = Date.now() + patience;
          while (!isDrawn() || document.querySelector("[aria-busy]")) {
            if (Date.now() > deadline) throw new Error(`${location.hash} is still loading`);
            await new Promise((resolve) => setTimeout(resolve, 5));
          }
        }""",
        PATIENCE_MS,
    )
