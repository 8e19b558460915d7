"""report.html in headless Chromium, with markup wherever a user's text can go."""

import re
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PHONE = {"width": 375, "height": 700}

# Any of these that is taken for markup makes a <mark>, which the report itself never has.
LABEL = "<mark>a</mark> &amp; "
TEXT = "</td></svg><mark>\"t'</mark><script>alert(1)</script> "
ID = '"><mark>'
COLUMN = "<mark>by</mark>"
VALUE = "<img src=x><mark>"
MODEL = "<mark>mlp"
UNBROKEN = "w" * 150


def marked_up(tickets, classes):
    """Some labels are wrong, and some test rows copy a training row, so that the audit has things to show."""
    rows = tickets.to_pylist()
    rows += [row | {"id": f"copy {row['id']}", "split": "test", "label": "other"} for row in rows[1:4]]
    for number, row in enumerate(rows):
        part = number // 4 % classes
        row["label"] = LABEL + (UNBROKEN if row["label"] == "other" else f"{row['label']} {9 + part}")
        row |= {
            "id": ID + row["id"],
            "text": f"{TEXT}{UNBROKEN} {row['text']}",
            COLUMN: f"{VALUE}{number % 3}",
        }
    return pa.Table.from_pylist(rows)


def classifiers(quire, folder):
    commands = [
        "featurize tfidf split.parquet -o linear.parquet",
        "train linear linear.parquet --out-of-fold folds.parquet -o linear.safetensors",
        "predict linear.safetensors split.parquet -o linear.predictions.parquet",
        "featurize word2vec split.parquet --dimensions 16 --epochs 2 -o mlp.parquet",
        "train mlp mlp.parquet --epochs 3 --find-lr -o mlp.safetensors",
        f"predict mlp.safetensors split.parquet -o {MODEL}.predictions.parquet",
        (
            f"evaluate linear.predictions.parquet {MODEL}.predictions.parquet --model linear.safetensors"
            f" --model mlp.safetensors --out-of-fold folds.parquet --by {COLUMN} --report report.html"
        ),
    ]
    for command in commands:
        quire(*command.split(), cwd=folder)


def verifier(quire, folder):
    commands = [
        "featurize auto split.parquet -o features.parquet",
        "train verifier features.parquet --pairs 1000 -o model.safetensors",
        "pair split.parquet --pairs 400 -o pairs.parquet",
        f"predict model.safetensors pairs.parquet -o {MODEL}.predictions.parquet",
        f"evaluate {MODEL}.predictions.parquet --model model.safetensors --by label_a --report report.html",
    ]
    for command in commands:
        quire(*command.split(), cwd=folder)


REPORTS = {"few classes": (classifiers, 1), "many classes": (classifiers, 4), "pairs": (verifier, 1)}


@pytest.fixture(scope="module", params=REPORTS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def report(kind, quire, tickets, tmp_path_factory):
    (write, classes), folder = REPORTS[kind], tmp_path_factory.mktemp("report")
    pq.write_table(marked_up(tickets, classes), folder / "split.parquet")
    write(quire, folder)
    return folder / "report.html"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.fail("these tests need chromium on PATH", pytrace=False)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def page(browser, report):
    """The report with every part unfolded. Any test fails if the page complains or asks for anything."""
    page, events = browser.new_page(offline=True), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda found: events.append(found))
    page.on("request", lambda request: events.append(request.url))
    page.goto(report.as_uri())
    page.eval_on_selector_all("details", "parts => parts.forEach(part => part.open = true)")
    yield page
    page.close()
    assert events == [report.as_uri()]


def test_it_opens_with_the_verdict_and_refers_to_nothing_outside(page):
    assert re.search("95% interval .* baseline", page.locator("p").first.inner_text())
    targets = page.eval_on_selector_all(
        "[href], [src]", "all => all.map(each => each.getAttribute('href') ?? each.getAttribute('src'))"
    )
    assert all(target == "data:," or page.locator(target).count() == 1 for target in targets)


def test_markup_is_shown_literally(page, kind):
    assert page.locator("mark, img").count() == 0
    assert page.locator("script").count() == 1
    shown = page.inner_text("body")
    expected = [LABEL, TEXT, MODEL] + ([] if kind == "pairs" else [ID, COLUMN, VALUE])
    assert [text for text in expected if text not in shown] == []


def column_after_click(heading):
    heading.click()
    return heading.evaluate(
        "th => Array.from(th.closest('table').tBodies[0].rows, row => row.cells[th.cellIndex].textContent)"
    )


def natural(name):
    """Class 9 comes before class 10."""
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


@pytest.mark.parametrize(("title", "key"), [("Rows", int), ("Precision", float), ("Class", natural)])
def test_sorting_works_both_ways(page, kind, title, key):
    table = page.locator(".classes table").first
    if kind == "pairs":
        table = page.locator("table", has_text="label_a").first
        title = {"Precision": "AUC", "Class": "label_a"}.get(title, title)
    rows = set(table.locator("tbody tr").all_text_contents())
    heading = table.locator("th", has_text=title)
    for order in ("ascending", "descending"):
        values = [key(cell) for cell in column_after_click(heading)]
        assert values[0] != values[-1]
        assert values == sorted(values, reverse=order == "descending")
        assert heading.get_attribute("aria-sort") == order
    assert set(table.locator("tbody tr").all_text_contents()) == rows


def test_nothing_overflows_a_phone(page):
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_every_chart_labels_both_axes(page, kind):
    expected = {"Calibration", "Automation"} | (
        {"ROC curve", "Precision and recall"}
        if kind == "pairs"
        else {"Learning curves", "Loss by learning rate", "Lengths"}
        | {"A map of the documents", "A map of the word vectors"}
    )
    assert set(page.locator("figcaption").all_text_contents()) == expected
    for chart in page.locator("svg").all():
        texts = chart.locator(":scope > text:not(.word)").evaluate_all(
            "all => all.map(text => [text.textContent, text.getBoundingClientRect().toJSON()])"
        )
        boxes = [box for text, box in texts if re.search("[A-Za-z]{3}", text)]
        assert sorted(box["height"] > box["width"] for box in boxes) == [False, True]


def brightness(page, selector, style):
    colour = page.locator(selector).first.evaluate("(part, style) => getComputedStyle(part)[style]", style)
    return sum(map(float, re.findall(r"[\d.]+", colour)[:3])) / (3 * 255)


def test_dark_mode_swaps_ink_and_paper(page):
    for scheme, sign in (("light", 1), ("dark", -1)):
        page.emulate_media(color_scheme=scheme)
        for paper in ("body", ".verdict"):
            for ink in (("p", "color"), ("td", "color"), ("svg text", "fill")):
                assert sign * (brightness(page, paper, "backgroundColor") - brightness(page, *ink)) > 0.4
