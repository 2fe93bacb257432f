"""What every HTML report owes its reader, on a phone and on a desk, checked in Chromium."""

import base64
import re

from browsing import chromium

_SMALLEST = """() => Math.min(...[...document.querySelectorAll(".hm-report *")]
    .filter(node => [...node.childNodes].some(child => child.nodeType === Node.TEXT_NODE && child.data.trim()))
    .map(node => parseFloat(getComputedStyle(node).fontSize)))"""
_CHARTS = """charts => charts.map(chart => [...chart.children].filter(image => image.width && image.checkVisibility())
    .map(image => [image.src, image.width / image.naturalWidth]))"""
_SCROLLERS = """all => all.map(box => [
    box.scrollWidth > box.clientWidth + 1, box.querySelector(".sign").getBoundingClientRect().height >= 16])"""
_LINES = "it => Math.round(it.offsetHeight / parseFloat(getComputedStyle(it).lineHeight))"
# Scrolled to its end, a table still shows each row's label, beside room for figures.
_LOST_LABELS = """all => all.flatMap(box => {
    box.scrollLeft = box.scrollWidth;
    const frame = box.getBoundingClientRect();
    return [...box.querySelectorAll("td:first-child")].filter(cell => {
        const {left, width} = cell.getBoundingClientRect();
        return left < frame.left - 1 || (box.scrollLeft > 0 && width > 0.55 * frame.width);
    }).map(cell => cell.innerText);
})"""
# Opened by itself, a chart's text can be measured.
_CUT_OFF = """() => {
    const frame = document.querySelector("svg").getBoundingClientRect();
    return [...document.querySelectorAll("text")].filter(text => {
        const box = text.getBoundingClientRect();
        return box.left < frame.left - 2 || box.right > frame.right + 2;
    }).map(text => text.textContent);
}"""


def read_report(html):
    """Its answer, and how many tables scroll on a phone."""
    with chromium() as browser:
        for width, height in ((1280, 720), (390, 664)):
            page = browser.new_page(viewport={"width": width, "height": height})
            page.set_content(html)
            page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
            box, answer = page.locator(".answer").bounding_box(), page.locator(".answer").text_content()
            assert box["y"] + box["height"] <= height and answer.endswith(".")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(_SMALLEST) >= 11
            scrollers = page.locator(".scrolls").evaluate_all(_SCROLLERS)
            assert scrollers and all(scrolls == says_so for scrolls, says_so in scrollers)
            assert page.locator(".answer strong").evaluate(_LINES) <= 6
            assert page.locator(".scrolls:has(table)").evaluate_all(_LOST_LABELS) == []
            charts = page.locator(".chart").evaluate_all(_CHARTS)
            assert charts
            for ((source, scale),) in charts:
                drawing = base64.b64decode(source.partition(",")[2]).decode()
                points = [float(size) for size in re.findall(r"font(?:-size)?:[^;\"]*?([\d.]+)px", drawing)]
                assert min(points) * 4 / 3 * scale >= 11
                page.set_content(drawing[drawing.index("<svg") :])
                assert page.evaluate(_CUT_OFF) == []
    return answer, sum(scrolls for scrolls, _ in scrollers)
