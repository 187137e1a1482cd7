"""The report as one self-contained HTML page, with no script and no use of the network."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from agent_hooks.base.terminal import printable
from agent_hooks.base.version import __version__
from agent_hooks.evaluate.replay.report import Report
from agent_hooks.evaluate.report import bill_summary, hook_summary, saving, views, wording
from agent_hooks.evaluate.report.page import charts
from replay_corpus.base.secrets import mask_secrets

# The most fixes, and the most breaks, that are listed for a hook. With more, a phone struggles with the page.
_CASES_SHOWN = 2000


def render_page(report: Report) -> str:
    return render(
        "report.html",
        report=report,
        bill_summary=bill_summary,
        hook_summary=hook_summary,
        wording=wording,
        views=views,
        saving=saving,
        charts=charts,
        shown=_CASES_SHOWN,
    )


def render(template: str, **values: object) -> str:
    """A template of this folder, with all its text masked and escaped."""
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        finalize=_cleaned,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(version=__version__, **values)


def _cleaned(value: object) -> object:
    """Every piece of text on the page passes through here before it is escaped."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(mask_secrets(value.replace("\r\n", "\n")))
    return value
