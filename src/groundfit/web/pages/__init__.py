"""The one table of pages, in the order of the menu."""

from collections.abc import Mapping

from groundfit.messages import Message, phrase, tr
from groundfit.service.projects.contents import reading_form
from groundfit.web.desk import Desk
from groundfit.web.page import Page
from groundfit.web.pages import (
    backfill,
    data,
    design,
    explain,
    fit,
    grout,
    later,
    papers,
    pipeline,
    plan,
    predict,
    predict_sheet,
    section,
    shared,
    slope,
)

MENU: tuple[tuple[Message, tuple[Page, ...]], ...] = (
    (phrase("Learn"), (data.PAGE, fit.PAGE, explain.PAGE, papers.PAGE)),
    (phrase("Decide"), (predict.PAGE, predict_sheet.PAGE, design.PAGE, plan.PAGE)),
    (phrase("Follow up"), (later.CHECK, later.FORECAST)),
    (
        phrase("Engineering"),
        (backfill.PAGE, pipeline.PAGE, section.PAGE, slope.PAGE, grout.SPACING, grout.REACH, grout.JET),
    ),
)
PAGES = {page.name: page for _, pages in MENU for page in pages}


def page_of(task: str) -> str:
    return next((page.name for page in PAGES.values() if task in (own.name for own in page.tasks)), "data")


def shared_labels() -> dict[str, str]:
    """A message on any page may send the user back to how the table is read, the model fitted, or a section started."""
    labels = {"template": f"{section.PAGE.title} › {tr('Template sheet')}"}
    labels["update"] = tr("Also refit with these tests added")
    for page, form in ((fit.PAGE, fit.form(None, {})), (data.PAGE, data.corrections(None, {}))):
        labels |= {name: f"{page.title} › {label}" for name, label in form.labels({}).items()}
    return labels


def shared_choices(desk: Desk, page: Page) -> dict[str, Mapping[str, str]]:
    """The menus of those controls. Only a page that reads the table in use names its columns."""
    reading = desk.values(reading_form(desk.contents.table))
    corrections = data.PAGE.form(desk, reading) if page in (fit.PAGE, papers.PAGE) else data.corrections(None, {})
    choices = fit.form(None, {}).choices({}) | corrections.choices(reading)
    if page.needs == "model":
        choices["free"] = shared.headers(desk.model.schema.inputs)
    return choices


def command_names() -> dict[str, str]:
    """Where the app does what each command does."""
    names = {task.name: str(task.title or page.title) for page in PAGES.values() for task in page.tasks}
    return names | {"inspect": str(data.PAGE.title), "compare": tr("Compare several")}
