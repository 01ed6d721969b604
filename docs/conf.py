"""The manual as a site: `make docs`."""

import sys
from importlib.metadata import version as version_of

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

import pangrad
from pangrad import cli, train

project = "pangrad"
release = version_of("pangrad")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_title = "pangrad"
html_show_copyright = html_copy_source = False
myst_heading_anchors = 3  # as GitHub makes them, so that one link serves both
smartquotes = False  # which would turn --option into a dash

default_role = "code"  # docstrings put names in single backticks
add_module_names = False
toc_object_entries_show_parents = "hide"
autodoc_default_options = {"members": True}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
napoleon_use_param = False  # which would repeat a line that describes several arguments
autodoc_typehints = "none"  # they name internal aliases

# These are attributes of the package, and autodoc imports what it describes.
for name in ("random", "autograd", "deferred"):
    sys.modules[f"pangrad.{name}"] = getattr(pangrad, name)
# It would pass over the names that are imported on first use.
for module in (pangrad, train):
    vars(module).update({name: getattr(module, name) for name in module.__all__})


class CommandHelp(SphinxDirective):
    """What `pangrad COMMAND --help` prints."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        text = cli.parser_of(self.arguments[0]).format_help()
        return [nodes.literal_block(text, text, language="text")]


def setup(app: Sphinx) -> None:
    app.add_directive("command-help", CommandHelp)
