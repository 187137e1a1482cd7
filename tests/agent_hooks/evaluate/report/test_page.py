import html
import json
import os
import re
import shutil
import subprocess

import pytest
from support import command

pytestmark = pytest.mark.usefixtures("toy_plugin")

HOSTILE = '</dd></details><script>document.title = "owned"</script><img src=x onerror="alert(1)"> {{ 7 * 7 }} \x1b[2J'
SECRET = "sk-ant-api03-" + "a1B2c3D4" * 6
ODD_FILE = "src/<b>[red]x.py"


@pytest.fixture
def page(record, tmp_path):
    record(6)
    record(1, name="odd", prompt=f"{HOSTILE} with {SECRET}", edits=[ODD_FILE])
    path = tmp_path / "report.html"
    command("replay-eval", "--hook", "toy", "--hook", "useless", "--html", path)
    return path


def test_the_page_holds_verdicts_curves_and_each_change_with_its_session(page):
    text = html.unescape(page.read_text())
    for expected in (
        "Fixes (25)",
        "Breaks (6)",
        "By size",
        "<polyline",
        "odd-0.jsonl",
        ODD_FILE,
        "not proof",
    ):
        assert expected in text
    assert sorted(re.findall(r'class="hook (\w+)"', text)) == ["fail", "pass"]


def test_text_from_logs_stays_text_and_secrets_are_masked(page):
    text = page.read_text()
    assert not re.search(r"<script|<img|<b>|\x1b|https?:|url\(|@import", text)
    assert "{{ 7 * 7 }}" in text
    assert SECRET[8:] not in text


def test_the_json_report_quotes_no_prompt(record, replay):
    record(6, prompt="a private prompt")
    assert "a private prompt" not in json.dumps(replay("--hook", "toy"))


PROBE = """<!doctype html><iframe id="frame" src="report.html" style="width: {width}px; height: 800px"></iframe>
<pre id="facts"></pre><script>
frame.onload = () => {{
  const view = frame.contentWindow, page = view.document;
  const prompt = [...page.querySelectorAll(".prompt")].find(each => each.textContent.includes("owned"));
  const before = prompt.checkVisibility();
  for (const summary of page.querySelectorAll("summary")) summary.click();
  facts.textContent = JSON.stringify({{
    opens: [before, prompt.checkVisibility()],
    prompt: prompt.textContent,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    background: view.getComputedStyle(page.body).backgroundColor,
    active: page.querySelectorAll("script, img").length,
    requests: view.performance.getEntriesByType("resource").length,
  }});
}};
</script>"""


@pytest.mark.browser
@pytest.mark.parametrize(("width", "dark"), [(1200, False), (360, True)])
def test_the_page_in_chromium(page, tmp_path, width, dark):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert chromium, "this test needs Chromium on PATH"
    probe = tmp_path / "probe.html"
    probe.write_text(PROBE.format(width=width))
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", "--allow-file-access-from-files"),
        f"--user-data-dir={tmp_path / 'profile'}",
        f"--blink-settings=preferredColorScheme={0 if dark else 1}",
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    dom = subprocess.run(
        [chromium, *flags, "--dump-dom", probe.as_uri()], capture_output=True, text=True, timeout=90
    )
    facts = json.loads(html.unescape(re.search(r'<pre id="facts">(.*?)</pre>', dom.stdout, re.S)[1]))
    assert facts["opens"] == [False, True]
    assert facts["prompt"].startswith(HOSTILE[:-4])
    assert (facts["overflow"], facts["active"], facts["requests"]) == (0, 0, 0)
    assert (int(re.search(r"\d+", facts["background"])[0]) < 64) == dark
