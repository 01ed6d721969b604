"""Carries `pangrad.dialects.install()` into child processes, which find this folder on PYTHONPATH.

pangrad is imported only if the child imports a framework, and a Python that lacks pangrad is left as it is.
"""

import os
import sys


class InstallOnFirstUse:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> object:
        if name not in os.environ.get("PANGRAD_DIALECTS", "").split(","):
            return None
        from importlib.util import find_spec

        if find_spec("pangrad") is None:
            return None
        from pangrad.dialects import finder

        finder.install_as_the_parent_did()
        return finder.PublicFinder.find_spec(name)


def run_hidden_sitecustomize() -> None:
    """Python imports only the first `sitecustomize` on its path, and the user's system may have one too."""
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, InstallOnFirstUse)  # type: ignore[arg-type]
    run_hidden_sitecustomize()
