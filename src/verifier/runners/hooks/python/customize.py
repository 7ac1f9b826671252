"""Python imports this at start-up, as `sitecustomize` and `usercustomize`: a project may shadow one of them."""

import os
import sys


def run_shadowed_module():
    from importlib.machinery import PathFinder

    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec(__name__, [folder for folder in sys.path if os.path.abspath(folder) != here])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


if sys.version_info >= (3, 6):
    import assay_startup  # noqa: F401

    run_shadowed_module()
