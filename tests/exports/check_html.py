"""The HTML page, in headless Chromium."""

import time

import made_reports as made
import pytest
from harness import ROOT
from saved import FIXTURE, output_of, save
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

SCREENSHOTS = ROOT / "build" / "screenshots"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "window-size=1200,900"):
        options.add_argument(f"--{flag}")
    options.add_argument("--disable-background-networking")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return "\n".join(found.get_property("textContent") for found in self.all(selector))

    def boxes(self):
        return {box.get_property("textContent"): box for box in self.all("#flame button")}

    def share(self, name):
        boxes = self.boxes()
        return boxes[name].rect["width"] / boxes["all"].rect["width"]

    def shoot(self, name, width=1200):
        self.driver.set_window_size(width, 900)
        height = self.driver.execute_script("return document.documentElement.scrollHeight")
        self.driver.set_window_size(width, height + 150)
        SCREENSHOTS.mkdir(exist_ok=True)
        self.driver.save_screenshot(str(SCREENSHOTS / f"{name}.png"))
        assert self.driver.execute_script("return document.body.scrollWidth <= innerWidth")


@pytest.fixture
def open_page(browser, tmp_path):
    def load(*reports):
        paths = [
            save(tmp_path / f"{i}.json", one) if isinstance(one, dict) else one
            for i, one in enumerate(reports)
        ]
        output_of("report", *paths, "-o", tmp_path / "page.html")
        browser.set_window_size(1200, 900)
        browser.get((tmp_path / "page.html").as_uri())
        return Page(browser)

    yield load
    assert browser.get_log("browser") == []  # no error, and no request that the policy blocked
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_the_page_tells_the_story(open_page):
    page = open_page(made.story())
    page.shoot("story")

    assert "The OOM killer ended PID 4312 at 9m00s" in page.text(".kill")
    assert page.text(".finding h3") == made.LEAK["summary"]
    assert "load data.py:7" in page.text(".finding .python")
    assert len(page.all("#memory polyline")) == 3
    assert page.text("#memory text.limit") == "cgroup limit, 2.0 GB"
    assert len(page.all("#memory svg .event")) == len(made.EVENTS)
    assert "OOM killer" in page.text("#memory svg .oom-kill title")
    assert "tvm.pooled on cuda:1, since attach\n12.0 MB\n~300 MB" in page.text("#pools td")
    assert "probe-failed" in page.text("#blind-spots")
    page.shoot("story-narrow", width=520)
    assert max(row.rect["height"] for row in page.all("tr")) < 100

    page.all("#memory-range")[0].send_keys("The 1m00s")
    assert len(page.all("#memory svg .event")) == 1
    assert len(page.all("#memory circle")) == 2 + 2 + 2


def test_names_stay_text(open_page):
    page = open_page(made.story(host=made.HOSTILE))

    assert {"</script><b>", made.HOSTILE} <= set(page.boxes())
    assert made.HOSTILE in page.text(".finding li")
    assert (page.all("b"), len(page.all("script"))) == ([], 2)


def test_the_flame_graph_zooms_and_searches(open_page):
    page = open_page(made.story())
    assert page.share("decode_frame") == pytest.approx(1200 / 1682, abs=0.002)

    page.all("#flame-search")[0].send_keys("TVM::")
    assert page.text("#flame .match") == "tvm::Alloc(unsigned long)"
    assert page.text("#flame-matched") == "Matched: 312 MB, 18.5%"

    page.boxes()["Serve.run"].click()
    assert (page.share("Serve.run"), "decode_frame" in page.boxes()) == (1, False)
    page.shoot("zoomed")
    page.all("#flame-reset")[0].click()
    assert "decode_frame" in page.boxes()

    page.all("#flame-view")[0].send_keys("pool")
    assert page.text("#flame-detail").startswith("all: 12.0 MB")
    assert "[tvm.pooled]" in page.boxes()


def test_a_real_report(open_page):
    page = open_page(FIXTURE)
    page.shoot("real")

    assert all(page.all(part) for part in (".kill", ".finding polyline", "#flame .python"))


def test_the_interpreter_is_folded_until_it_is_asked_for(open_page):
    page = open_page(FIXTURE)
    assert "load_batch" in page.text(".finding .stack")
    assert "_PyEval" not in page.text(".finding .stack") + page.text("#flame")

    page.all("#flame-unfold")[0].click()
    assert "_PyEval_EvalFrameDefault" in page.boxes()


def test_merged_reports(open_page):
    page = open_page(made.story("gpu-1"), made.story("gpu-2", "2026-01-31T04:03:00Z"))
    page.shoot("merged")

    assert "gpu-2 4312" in page.text("#workers")
    assert "in 2 of 2 reports" in page.text(".finding")


def test_an_empty_report(open_page):
    page = open_page(made.report([], []))

    assert "Too early to tell" in page.text("#verdict")
    assert "See the blind spots" in page.text("#stacks")


def test_a_month_at_the_size_limit(open_page):
    page = open_page(made.long_run(workers=1000, sites=100, stacks=8000))
    start = time.monotonic()
    page.driver.refresh()
    print(f"loaded in {time.monotonic() - start:.1f} s")
    page.shoot("month")

    assert "[other]" in page.boxes()
    assert len(page.all("#workers tbody tr")) == 20
    page.all("#workers button")[0].click()
    assert len(page.all("#workers tbody tr")) == 100
