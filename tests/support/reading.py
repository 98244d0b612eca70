"""Cases for tests of the HTML report, and the parts of its page."""

POLITE = [{"kind": "contains", "value": "Hello"}]


def case(name, **keys):
    return {"name": name, "task": f"Hello {name}", "assertions": POLITE, **keys}


def listed(page):
    return page.locator(".grid tbody th a")


def total(page, title):
    return page.locator(".totals div", has=page.get_by_text(title, exact=True)).locator("dd")


def part(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def open_case(page, name):
    """Returns the first of the trials that are then shown."""
    listed(page).filter(has_text=name).click()
    page.locator("#trial h1", has_text=name).wait_for()
    return page.locator("article").first
