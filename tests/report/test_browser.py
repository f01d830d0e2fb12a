"""The reports, as Chromium shows and prints them."""

import pytest
from report_cases import CASES, CROSSES, HOSTILE, TRAIT

DESKTOP, PHONE, A4_INSIDE_MARGINS = 1200, 360, 680


@pytest.fixture(scope="module")
def browser(program):
    chromium = program("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, run_of):
    """Open a case's report offline. Any message, error, dialog or other request fails the test."""
    page, events = browser.new_page(offline=True), []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda what: events.append(getattr(what, "url", what)))
    reports = []

    def open_report(case):
        result, out = run_of(case)
        reports.append((out / "report.html").as_uri())
        page.goto(reports[-1])
        return page, result

    yield open_report
    page.close()
    assert events == reports


def overflow(page, width, selector):
    page.set_viewport_size({"width": width, "height": 800})
    return page.eval_on_selector_all(
        selector, "all => Math.max(...all.map(each => each.scrollWidth - each.clientWidth))"
    )


def column(page, number):
    """That column of the searchable table, in the rows that can be seen."""
    return page.eval_on_selector_all(
        f"section:has(input) td:nth-child({number})",
        "cells => cells.filter(cell => cell.checkVisibility()).map(cell => cell.textContent)",
    )


@pytest.mark.parametrize("case", CASES)
def test_a_report_is_whole_fits_the_screen_and_paper_and_keeps_names_as_text(opened, case):
    page, result = opened(case)
    words = result.page()
    assert page.title() == page.text_content("h1") == words.title
    assert page.text_content(".answer") == words.answer and TRAIT in words.answer
    assert {"Convergence", "Methods"} <= set(page.locator("h2").all_text_contents())
    assert page.locator("[role=alert]").count() == (not result.converged)
    assert page.locator("script").count() == 1
    widths = page.eval_on_selector_all("img", "plots => plots.map(plot => plot.naturalWidth)")
    assert len(widths) == 1 + len(words.illustrations) and min(widths) > 0
    shown = page.eval_on_selector_all("td", "cells => cells.map(cell => cell.textContent)")
    sections = [words.findings, *words.highlights, *words.details]
    assert shown == [cell for section in sections for cell in section.cells.to_numpy().flat]
    if case in CROSSES:
        assert case == f"cross-{result.loci['chrom'].nunique()}-{len(words.findings.cells)}"
    # Only on a phone may a plot or table scroll, and then within its own frame.
    assert overflow(page, PHONE, "html") == 0
    assert overflow(page, DESKTOP, "html, .frame") == 0
    page.emulate_media(media="print")
    assert overflow(page, A4_INSIDE_MARGINS, "html, .frame") == 0


def test_any_of_thousands_of_genes_can_be_found(opened):
    page, result = opened("cross-5-50")
    genes = result.genes
    assert len(genes) > 2000 and column(page, 2) == genes["gene_id"][:100].tolist()
    # The longest IDs are part of no other.
    longest = genes["gene_id"][genes["gene_id"].str.len() == genes["gene_id"].str.len().max()]
    last, middle = longest.iloc[-1], longest.iloc[len(longest) // 2]
    for words, found in {
        last.upper(): [last],
        f"kinase {middle} ": [middle],
        "no such gene": [],
    }.items():
        page.fill("input", words)
        assert column(page, 2) == found
        assert f"{len(found)} of {len(genes):,} rows" in page.text_content("output")
    page.fill("input", "")
    page.select_option("select", "3")
    own = genes["gene_id"][genes["region"] == 3].tolist()
    assert len(own) > 100 and column(page, 2) == own[:100]
    page.click("button")
    assert column(page, 2) == own
    page.select_option("select", "")
    assert column(page, 2) == genes["gene_id"].tolist()


@pytest.mark.parametrize("case", ["expression", "fit"])
def test_hostile_names_are_searched_as_text(opened, case):
    page, _ = opened(case)
    for name in ["$x^$", "../x"]:
        page.fill("input", name)
        assert name in column(page, 2) and HOSTILE[0] not in column(page, 2)


def test_on_paper_the_methods_come_before_a_long_list(opened):
    page, _ = opened("cross-5-5")
    page.emulate_media(media="print")
    methods, genes = (page.get_by_role("heading", name=name) for name in ("Methods", "Genes in"))
    assert methods.bounding_box()["y"] < genes.bounding_box()["y"]
    assert page.is_hidden("input") and "the first 100 are shown" in page.inner_text("output")
    assert page.pdf().startswith(b"%PDF")
